"""Raters' consents and intake answers: as a table for the lead, and as groups to slice results by."""

from collections import defaultdict
from typing import Any

from annotator.lead.checks.pii_masking import SecretFinder
from annotator.lead.core import settings as stored_settings
from annotator.lead.core.redaction import pseudonyms
from annotator.lead.core.redaction.person_names import NameFinder, known_people
from annotator.lead.core.settings import Settings
from annotator.model.intake import BY_RATER, Enrolled, Groups
from annotator.model.tasks import RaterKind
from annotator.model.values import NOT_APPLICABLE
from annotator.store import intakes, open_half
from annotator.store.file import File
from annotator.store.key import lead_decisions

_NOT_SAID = "(not said)"


def enrolled(file: File) -> list[Enrolled]:
    """Return the consent and answers of the team, and of everyone else whose consent or form came back."""
    settings = stored_settings.load(file)
    form = settings.form.intake_form
    consent = settings.form.intake.consent
    people = []
    for rater in open_half.raters(file):
        returned = intakes.every(file, rater.id)
        if rater.kind is not RaterKind.PERSON or not (returned or rater.active):
            continue
        consented = min((intake.created for intake in returned if consent and intake.consent == consent), default=None)
        answers = returned[-1].answers if returned else {}
        in_words = {name: form.describe(name, value) for name, value in answers.items() if value is not None}
        people.append(
            Enrolled(
                rater=rater.name,
                consented=consented,
                outdated=bool(consent and not consented and any(intake.consent for intake in returned)),
                answers=in_words if answers else None,
                eligible=all(rule.admits(answers or None, {}) for rule in settings.requirements if rule.of_all_items),
            )
        )
    return people


def columns(file: File) -> list[str]:
    """Return the columns of the table."""
    asked = stored_settings.load(file).form.intake.questions
    return ["rater", "consented", "standing", *(f"{BY_RATER}{name}" for name in asked)]


def rows(file: File, *, nameless: bool = False) -> list[dict[str, Any]]:
    """Return a row for each person.

    `nameless` rows are under the pseudonyms of reports and releases, and lack the times, which could name people.
    """
    aliases = pseudonyms.of_study(file) if nameless else {}
    blank = dict.fromkeys(columns(file))
    table = []
    for person in enrolled(file):
        row = blank.copy()
        row["rater"] = aliases.get(person.rater, person.rater)
        row["consented"] = bool(person.consented) if nameless else person.consented
        row["standing"] = person.standing
        for name, words in (person.answers or {}).items():
            row[f"{BY_RATER}{name}"] = words
        table.append(row)
    if not nameless:
        return table
    names = NameFinder(known_people(file))
    secrets = SecretFinder()
    questions = stored_settings.load(file).form.intake.questions
    typed = [f"{BY_RATER}{name}" for name, question in questions.items() if question.is_free_text]
    for row in table:
        for column in typed:
            if isinstance(text := row[column], str):
                row[column] = names.replace(secrets.mask_all(text, column.removeprefix(BY_RATER)), "[name]")
    return sorted(table, key=lambda row: str(row["rater"]))


def groups(file: File, settings: Settings) -> dict[str, Groups]:
    """Group the raters by each intake question, under the name that asks for that slicing.

    Only raters whose judgments count make a group large enough.
    """
    questions = {
        name: question for name, question in settings.form.intake.questions.items() if question.level.has_alpha
    }
    if not questions:
        return {}
    signed = intakes.latest(file)
    counted = open_half.who_judged(file) - lead_decisions.set_aside(file).keys()
    people = [rater for rater in open_half.raters(file) if rater.kind is RaterKind.PERSON and rater.id in counted]
    slicings = {}
    for name, question in questions.items():
        members: dict[str, set[str]] = defaultdict(set)
        for rater in people:
            value = signed[rater.id].answers.get(name) if rater.id in signed else None
            if value is None or value is NOT_APPLICABLE:
                members[_NOT_SAID].add(rater.name)
            elif isinstance(value, list) and value:
                for option in value:
                    members[question.describe([option])].add(rater.name)
            else:
                members[question.describe(value)].add(rater.name)
        named = {words: frozenset(names) for words, names in members.items() if len(names) >= settings.least_group}
        slicings[f"{BY_RATER}{name}"] = Groups(named, len(named) < len(members), settings.least_group)
    return slicings
