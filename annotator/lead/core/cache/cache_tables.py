"""The tables of the results cache, and what their cells hold.

A cell is a number or a text. What many items share is one text of JSON, which a reader parses once.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from annotator.model.cases import FinalLabel, Status
from annotator.model.values import Target, Value, answers_from_json, to_json
from annotator.store.key.items import Item


class CacheTable(Enum):
    """A table of the cache, with its columns. `ItemRows` has a method of the same name for each."""

    NAMES = ("name",)
    COUNTS = ("Counts",)
    WORK = ("rater", "state", "seconds", "whether it is in a packet")
    PLAN = ("UnitWork",)
    TASK_FACTS = ("TaskFacts", "rater's name")
    UNIT_FACTS = ("UnitFacts",)
    EXCLUSIONS = ("the lead's reason",)
    PARTINGS = ("question and answers",)
    AGREEMENT = ("Compared", "rater")
    ANSWERS = ("Answered", "rater's name", "time")
    LABELS = ("label",)
    CASES = ("unit", "brief", "contents", "judgments seen", "expert", "doubt by votes")
    BALLOTS = ("question", "ballot of the item", "rater", "class")
    DOUBTS = ("question", "ballot of the case", "rater", "class", "unit")
    RATER_TASKS = ("rater", "place in the queue", "seconds", "page of the grid", "answers on screen")
    RATER_ANSWERS = ("rater", "place in the queue", "Target", "value")
    RATER_SCORES = ("rater", "place in the queue", "Scored", "score")
    RATER_LEFT_OUT = ("rater", "why")

    @property
    def width(self) -> int:
        return len(self.value)

    @cached_property
    def method_name(self) -> str:
        return f"_{self.name.lower()}"


class ItemCounts(NamedTuple):
    """What one item adds to the study's progress."""

    statuses: Sequence[str]
    cases: Sequence[Sequence[str]]  # The reasons for each.
    units: int
    given: bool  # Whether any unit is planned.
    untouched: bool  # None is, and some could be.
    covered: bool  # It is untouched, but imported judgments leave no task to give out.
    unassigned: bool
    pooled: int
    excluded: bool
    drawn: bool | None  # Whether the plan's sample took it. None where it can be no part of one.
    as_drawn: bool  # Whether people judged the units that are planned, and no others.
    outside_sample: bool  # Whether the plan's sample passed it over, and no person has worked on it.


class UnitWork(NamedTuple):
    """The judgments that the plan has of one unit, and still wants. Tie-breaks and later rounds are no part of it."""

    systems: Sequence[str]
    done: int  # Those that stand: neither outdated nor set aside.
    owed: int  # The tasks that are out, and those that someone on the team could still be given.
    lost: int  # Those that it will never get, because raters skipped it or an expert settled it first.
    again: int  # Grows each time that the unit is sent again, and with each judgment of a later round.


class AgreementAnswer(NamedTuple):
    """An answer as agreement takes it."""

    question: str
    left_out: str  # Why, if it is. Then there is nothing more to it.
    systems: tuple[str, ...] = ()
    value: Value = None
    unsure: bool = False
    suggested: bool = False
    extent: tuple[float, ...] = ()
    lacked_label: bool = False  # A rater of its target was not offered the label that another chose.
    part: int | None = None


class Answered(NamedTuple):
    """An answer as the analyses take it."""

    question: str
    systems: tuple[str, ...]
    kind: str
    state: str
    value: Value
    shown: tuple[str, ...]
    ordered: bool
    apart: str
    unsure: bool
    suggested: bool
    raw: str
    not_offered: Sequence[str] = ()
    part: int | None = None


class CaseRow(NamedTuple):
    """A row of the table `CASES`."""

    unit: int
    brief: str
    contents: str
    saw: str
    expert: str | None
    doubt: float


def case_contents(item: Item, expert_order: Sequence[str]) -> str:
    """Return the cell that lists the contents which a case shows."""
    return to_json([item.content, *(item.outputs[system].content for system in expert_order)])


def label_of(text: str, item: str = "") -> FinalLabel:
    """Decode a cell of the table `LABELS`."""
    question, systems, part, status, value, votes, *origin, not_offered, voters = answers_from_json(text)
    label = FinalLabel(item, Target(question, tuple(systems), part), Status(status), value, tuple(votes), *origin)
    return replace(label, not_offered=tuple(not_offered), voters=tuple(voters)) if not_offered or voters else label
