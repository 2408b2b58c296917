"""Reads the rules on intake answers, and takes consents and forms back from packets."""

from dataclasses import replace

from annotator.base.errors import AnswerError
from annotator.base.words import quoted, suggestion
from annotator.model.intake import Requirement
from annotator.model.settings_reader import Section
from annotator.model.tasks import MAX_TOKEN
from annotator.questions.base import read_trigger
from annotator.questions.form import NO_TASK, Form
from annotator.store import intakes
from annotator.store.file import File
from annotator.store.key import ledger


def read_rule(section: Section, form: Form) -> Requirement:
    """Read one of the intake's `rules` from the settings."""
    questions = form.intake.questions
    name = section.text("question")
    if name not in questions:
        section.refuse(f"{quoted(name)} is not an intake question. {suggestion(name, questions)}")
    where = None
    if section.get("where") is not None:
        inner = section.section("where")
        where = read_trigger(inner, inner.text("metadata"), None)
    if same_as := section.text("same_as", ""):
        section.finish()
        return Requirement(name, None, same_as, where)
    return Requirement(name, read_trigger(section, name, questions[name]), "", where)


def collect_forms(study: File, form: Form, packet: File, owner: str, rater: str) -> int:
    """Store the intake forms of `owner` in a packet as those of `rater`, and return how many revisions were new."""
    new = [intake for intake in intakes.every(packet, owner) if not intakes.exists(study, intake.id)]
    consent_texts = {"", *(text.strip() for text in ledger.consent_texts(study))} if new else set()
    for intake in new:
        if intake.consent not in consent_texts:
            raise AnswerError("Its consent text is not this study's.")
        if max(len(intake.id), len(intake.created)) > MAX_TOKEN or not 0 < intake.revision < 2**31:
            raise AnswerError("Its bookkeeping is not this study's.")
        checked = form.intake_form.nest(form.intake_form.check(intake.answers, NO_TASK))
        intakes.append(study, replace(intake, rater=rater, answers=checked))
    return len(new)
