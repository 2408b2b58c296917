"""Raters' consents and intake answers: as a table for the lead, and as groups to slice results by."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from annotator.lead.checks.published_details import SecretFinder
from annotator.lead.core import settings as stored_settings
from annotator.lead.core.redaction import pseudonyms
from annotator.lead.core.redaction.person_names import NameFinder, known_people
from annotator.lead.core.settings import Settings
from annotator.lead.export import rater_sheets
from annotator.model.intake import BY_RATER, Enrolled, Groups
from annotator.model.tasks import RaterKind
from annotator.model.values import NOT_APPLICABLE
from annotator.store import intakes, open_half
from annotator.store.file import File
from annotator.store.key import marks

_NOT_SAID = "(not said)"


def enrolled(file: File) -> list[Enrolled]:
    """Of the team, and of everyone else whose consent or form came back."""
    settings = stored_settings.load(file)
    found = []
    form = settings.form.intake_form
    text = settings.form.intake.consent
    for rater in open_half.raters(file):
        own = intakes.every(file, rater.id)
        if rater.kind is RaterKind.PERSON and (own or rater.active):
            when = min((one.created for one in own if text and one.consent == text), default=None)
            answers = own[-1].answers if own else {}
            found.append(
                Enrolled(
                    rater.name,
                    when,
                    bool(text and not when and any(one.consent for one in own)),
                    {name: form.describe(name, one) for name, one in answers.items() if one is not None}
                    if answers
                    else None,
                    all(rule.admits(answers or None, {}) for rule in settings.requirements if rule.of_all_items),
                )
            )
    return found


def columns(file: File) -> list[str]:
    asked = stored_settings.load(file).form.intake.questions
    return ["rater", "consented", "standing", *(f"{BY_RATER}{name}" for name in asked)]


def rows(file: File, *, nameless: bool = False) -> list[dict[str, Any]]:
    """`nameless` rows are under the pseudonyms of reports and releases, and lack the times, which could name people."""
    called = pseudonyms.of_study(file) if nameless else {}
    blank = dict.fromkeys(columns(file))
    found = [
        blank
        | {"rater": called.get(one.rater, one.rater), "standing": one.standing}
        | {"consented": bool(one.consented) if nameless else one.consented}
        | {f"{BY_RATER}{name}": words for name, words in (one.answers or {}).items()}
        for one in enrolled(file)
    ]
    if not nameless:
        return found
    names = NameFinder(known_people(file))
    secrets = SecretFinder()
    questions = stored_settings.load(file).form.intake.questions
    typed = [f"{BY_RATER}{name}" for name, question in questions.items() if question.type == "text"]
    for row in found:
        for column in typed:
            if isinstance(text := row[column], str):
                row[column] = names.replace(secrets.mask_all(text, column.removeprefix(BY_RATER)), "[name]")
    return sorted(found, key=lambda row: str(row["rater"]))


def write(file: File, path: Path, *, nameless: bool, replace: bool) -> None:
    with file.writing():  # So that the columns and the rows are of one moment.
        rater_sheets.write(file, "intake", path, columns(file), rows(file, nameless=nameless), replace=replace)


def groups(file: File, settings: Settings) -> dict[str, Groups]:
    """By the name that asks for each slicing. Only those whose judgments count make a group large enough."""
    questions = {name: one for name, one in settings.form.intake.questions.items() if one.level.has_alpha}
    if not questions:
        return {}
    signed = intakes.latest(file)
    counted = open_half.who_judged(file) - marks.set_aside(file).keys()
    people = [one for one in open_half.raters(file) if one.kind is RaterKind.PERSON and one.id in counted]
    found = {}
    for name, question in questions.items():
        members: dict[str, set[str]] = defaultdict(set)
        for rater in people:
            value = signed[rater.id].answers.get(name) if rater.id in signed else None
            if value is None or value is NOT_APPLICABLE:
                members[_NOT_SAID].add(rater.name)
            else:
                for part in ([one] for one in value) if isinstance(value, list) and value else [value]:
                    members[question.describe(part)].add(rater.name)
        named = {words: frozenset(names) for words, names in members.items() if len(names) >= settings.least_group}
        found[f"{BY_RATER}{name}"] = Groups(named, len(named) < len(members), settings.least_group)
    return found
