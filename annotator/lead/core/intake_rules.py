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
    questions = form.intake.questions
    if (name := section.text("question")) not in questions:
        section.refuse(f"{quoted(name)} is not an intake question. {suggestion(name, questions)}")
    where = None
    if section.get("where") is not None:
        inner = section.section("where")
        where = read_trigger(inner, inner.text("metadata"), None)
    if same_as := section.text("same_as", ""):
        section.finish()
        return Requirement(name, None, same_as, where)
    return Requirement(name, read_trigger(section, name, questions[name]), "", where)


def take(study: File, form: Form, packet: File, owner: str, rater: str) -> int:
    """What the packet of `owner` has, as that of `rater`. Gives the number of new revisions."""
    new = [one for one in intakes.every(packet, owner) if not intakes.exists(study, one.id)]
    texts = {"", *(text.strip() for text in ledger.consent_texts(study))} if new else set()
    for one in new:
        if one.consent not in texts:
            raise AnswerError("Its consent text is not this study's.")
        if max(len(one.id), len(one.created)) > MAX_TOKEN or not 0 < one.revision < 2**31:
            raise AnswerError("Its bookkeeping is not this study's.")
        checked = form.intake_form.nest(form.intake_form.check(one.answers, NO_TASK))
        intakes.append(study, replace(one, rater=rater, answers=checked))
    return len(new)
