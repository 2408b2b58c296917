"""The rows of the results cache that say what happened to each task and unit, for the counts of a report."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.model.cases import Outcome, UnitDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_SUGGESTION, RaterKind, counting
from annotator.model.values import to_json
from annotator.store.key.cache_blocks import Row
from annotator.store.key.item_records import POOL, KeyedTask

JUDGED = "judged"
SKIPPED = "skipped"
UNDONE = "undone"
OUTDATED = "outdated"  # Judged, and then voided by a correction.


class TaskFacts(NamedTuple):
    """What became of a person's task. Only a judged one has more than its state."""

    state: str
    purpose: str = ""
    flags: Sequence[str] = ()
    suggested: bool = False
    source: str | None = None  # The file that it was imported from.
    sent: bool = False
    scripted: bool = False  # It has no time on task, which the window always records.
    shuffled: bool = False
    day: str = ""
    guideline: int | None = None


class RulingFacts(NamedTuple):
    """The ruling that stands on a unit."""

    outcome: str
    expert: str
    adjudicators: Sequence[str]  # Who ruled on the unit other than for an audit, now or earlier.
    audited: bool
    had_rated: bool
    by_packet: bool
    changed_since: bool
    answered_first: bool
    exclusion_reason: str


class UnitFacts(NamedTuple):
    """What became of a unit."""

    judged: bool
    systems: Sequence[str]
    pooled: int
    practice: bool
    feedback: bool
    ruling: Sequence[Any] | None  # The fields of `RulingFacts`.


_encoded = lru_cache(4096)(to_json)  # Most tasks and units are like many others.


def _is_rating(task: KeyedTask) -> bool:
    return task.rater.kind is RaterKind.PERSON and task.purpose is not Purpose.CASE


def _is_judged(task: KeyedTask) -> bool:
    judgment = counting(task.revisions)
    return judgment is not None and not judgment.skipped and _is_rating(task)


def _task_facts(task: KeyedTask) -> TaskFacts | None:
    """Return what became of a task, or None if it was withdrawn before anyone did it."""
    judgment = counting(task.revisions)
    if judgment is None:
        return None if task.withdrawn else TaskFacts(UNDONE)
    if judgment.skipped:
        return TaskFacts(SKIPPED)
    # By position, which is quicker: this runs for every task of a study.
    return TaskFacts(
        JUDGED,
        task.purpose,
        judgment.flags,
        judgment.seen == SEEN_SUGGESTION,
        task.source,
        task.sent,
        judgment.seconds is None,
        len(task.order) > 1,
        judgment.created[:10],
        judgment.guideline,
    )


def of_tasks(history: ItemHistory) -> Iterator[Row]:
    """Yield the facts and the rater's name for each task that a person had to rate."""
    for record in history.units:
        for task in filter(_is_judged, record.unit.outdated):
            yield _encoded(TaskFacts(OUTDATED)), task.rater.name
        for task in record.unit.tasks:
            if _is_rating(task) and (facts := _task_facts(task)):
                yield _encoded(facts), task.rater.name


def _ruling_facts(record: UnitRecord) -> RulingFacts:
    unit = record.unit
    audits = {mark.detail["ruling"] for mark in unit.marks if mark.deed is UnitDeed.AUDITED}
    last = record.decisions[-1]
    return RulingFacts(
        outcome=last.ruling.outcome,
        expert=last.expert.name,
        adjudicators=tuple(decision.expert.name for decision in record.decisions if decision.ruling.id not in audits),
        audited=last.ruling.id in audits,
        had_rated=last.ruling.had_rated,
        by_packet=any(task.sent for task in unit.tasks if task.id == last.ruling.task),
        changed_since=record.changed_since(last.ruling),
        answered_first=unit.last(UnitDeed.FIRST_ANSWER) is not None,
        exclusion_reason=last.ruling.reason if last.ruling.outcome is Outcome.EXCLUDED else "",
    )


def of_units(history: ItemHistory) -> Iterator[Row]:
    """Yield the facts of each unit."""
    outputs = history.item.outputs
    for record in history.units:
        unit = record.unit
        deeds = {mark.deed for mark in unit.marks}
        facts = UnitFacts(
            judged=any(map(_is_judged, unit.tasks)),
            systems=tuple([outputs[name].system for name in unit.systems]),
            pooled=sum(task.rater is POOL for task in record.waiting),
            practice=UnitDeed.PRACTICE in deeds,
            feedback=UnitDeed.FEEDBACK in deeds,
            ruling=_ruling_facts(record) if record.decisions else None,
        )
        yield (_encoded(facts),)


def of_exclusion(history: ItemHistory) -> Iterator[Row]:
    """Yield the lead's reason for excluding an item, if it is excluded."""
    if history.exclusion:
        yield (history.exclusion.reason,)
