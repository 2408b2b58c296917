"""Picks cases out, and gives them to experts."""

from collections.abc import Iterable, Mapping

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import quoted, suggestion
from annotator.formats.table.rows import as_text, find_column
from annotator.lead.adjudication import case_rulings
from annotator.lead.core import raters, settings
from annotator.model.cases import Case, Reason, UnitDeed
from annotator.model.experts import ConfusedPair
from annotator.model.settings_reader import Section
from annotator.rater import case_groups
from annotator.store.file import File
from annotator.store.key import items, lead_decisions, ledger


def _matches_metadata(file: File, case: Case, where: Mapping[str, object]) -> bool:
    item = items.of_unit(file, case.id)
    metadata = item.metadata if item else {}
    for key, wanted in where.items():
        value = metadata.get(find_column(key, metadata) or "")
        values = value if isinstance(value, list) else [value]
        if as_text(wanted) not in map(as_text, values):
            return False
    return True


def select(
    file: File,
    cases: list[Case],
    reason: str | None,
    question: str | None,
    where: Mapping[str, object],
    expert: str | None,
) -> list[Case]:
    """Return the cases that have a reason, a disputed question, some metadata and an expert, where each is passed."""
    questions = settings.load(file).form.questions
    wanted = Section({}, "cases").member("reason", Reason, reason) if reason else None
    if question and question not in questions:
        raise InputError(f"{quoted(question)} is not a question of {file.path}. {suggestion(question, questions)}")
    name = raters.named(file, expert).name if expert else None
    return [
        case
        for case in cases
        if wanted in (None, *case.brief.reasons)
        and (not question or question in case.disputed)
        and (expert is None or case.expert == name)
        and (not where or _matches_metadata(file, case, where))
    ]


def give(file: File, units: list[int], to: str | None) -> int:
    """Give cases to an expert, or with None back to anyone. Return how many changed hands."""
    with file.writing():
        expert = None if to is None else raters.ensure(file, to)
        changed = 0
        for done, case in enumerate(case_rulings.open_cases(file, units)):
            advance(done, len(units))
            if not case.brief.rulings and case.expert != (expert and expert.name):  # A conflict is the lead's.
                lead_decisions.add_to_unit(file, case.id, UnitDeed.GIVEN, expert=expert and expert.id)
                changed += 1
        if changed:
            ledger.record(file, "give_cases", expert=expert and expert.name, cases=changed)
    return changed


def confused_pairs(file: File, cases: Iterable[Case]) -> list[ConfusedPair]:
    """Group cases by their two answers. Where experts answer first there are none: a pair would tell those."""
    study_settings = settings.load(file)
    return [] if study_settings.plan.answer_first else case_groups.confused_pairs(study_settings.form, cases)
