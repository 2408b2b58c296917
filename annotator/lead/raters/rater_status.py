"""Sets a rater aside, takes them back, or admits them without the pass mark. Each deals the tasks anew."""

from collections.abc import Mapping
from typing import Any

from annotator.base.errors import InputError
from annotator.base.words import listed, quoted
from annotator.lead.assignment import assign_tasks, practice_units
from annotator.lead.core import raters
from annotator.lead.raters.records import AsideCategory
from annotator.model.cases import RaterDeed
from annotator.model.reports import Assigned
from annotator.model.tasks import Rater, RaterKind
from annotator.questions.text import check_text
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, ledger, marks, units
from annotator.store.queue import Queue


def person(file: File, name: str) -> Rater:
    if (rater := raters.named(file, name)).kind is not RaterKind.PERSON:
        raise InputError(f"{quoted(rater.name)} is a {rater.kind}, and never counts as a rater. Name a person.")
    return rater


def _team(file: File, without: Rater) -> list[str]:
    return [one.id for one in open_half.raters(file) if one.active and one.id != without.id]


def _deal(file: File, joining: list[str]) -> Assigned:
    """Deal the tasks anew. A decision about a rater never fails for lack of raters or items."""
    if items.count(file) and any(rater.active for rater in open_half.raters(file)):
        return assign_tasks.assign(file, None, rebalance=False, joining=joining, may_be_short=True)
    return Assigned({})


def set_aside(file: File, name: str, reason: str, category: AsideCategory | str) -> Assigned:
    """Leave their judgments out of every figure and label. The reason is private, and the category is published."""
    if category not in list(AsideCategory):
        offered = listed(known.value for known in AsideCategory)
        raise InputError(f"{quoted(category)} is no category for setting a rater aside. Use one of: {offered}.")
    if not (reason := check_text(reason).strip()):
        raise InputError("To set a rater aside, give a reason.")
    with file.writing():
        rater = person(file, name)
        if rater.id in marks.set_aside(file):
            raise InputError(f"{quoted(rater.name)} is set aside already.")
        marks.add_to_rater(file, rater.id, RaterDeed.SET_ASIDE, reason)
        ledger.record(file, "set_aside", rater=rater.name, reason=reason, category=AsideCategory(category).value)
        open_half.set_team(file, _team(file, rater))
        units.withdraw_all(file, rater.id)
        return _deal(file, [])


def category_of(detail: Mapping[str, Any]) -> AsideCategory:
    """Return the category of an event that set a rater aside."""
    return AsideCategory(detail.get("category", AsideCategory.UNSPECIFIED))


def categories(file: File) -> dict[str, AsideCategory]:
    """Return, by name, the category under which each rater was last set aside."""
    return {detail["rater"]: category_of(detail) for _, detail in ledger.details(file, "set_aside")}


def take_back(file: File, name: str) -> Assigned:
    """Their judgments count again. One who was ever given tasks is on the team again."""
    with file.writing():
        rater = person(file, name)
        if rater.id not in marks.set_aside(file):
            raise InputError(f"{quoted(rater.name)} is not set aside.")
        marks.add_to_rater(file, rater.id, RaterDeed.TAKEN_BACK, "")
        ledger.record(file, "take_back", rater=rater.name)
        joining = [rater.id] if Queue(file, rater.id).end() > 1 else []
        open_half.set_team(file, _team(file, rater) + joining)
        return _deal(file, joining)


def admit(file: File, name: str) -> Assigned:
    with file.writing():
        rater = person(file, name)
        if rater.id in marks.set_aside(file):
            raise InputError(f"{quoted(rater.name)} is set aside. Take them back first.")
        if rater.id in marks.admitted(file):
            raise InputError(f"{quoted(rater.name)} is admitted already.")
        marks.add_to_rater(file, rater.id, RaterDeed.ADMITTED, "")
        ledger.record(file, "admit", rater=rater.name)
        practice_units.refresh(file)
        return _deal(file, [rater.id])
