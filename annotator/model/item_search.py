"""Looking items up: what to look for, and what comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from annotator.model.cases import FinalLabel, Status
from annotator.model.runs import OutputDetails
from annotator.model.tasks import Flag, Media, Task


@dataclass(frozen=True, slots=True)
class Disagreement:
    """Two answers to a question that raters gave for the same target, and for how many targets they did."""

    question: str
    answers: str
    times: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class LabelChoice:
    """One of a question's final labels, by the caption that the label distribution gives it."""

    question: str
    label: str


@dataclass(frozen=True, slots=True)
class Filter:
    """What to look for. An item must meet every part that is given."""

    text: str = ""
    status: Status | None = None
    flag: Flag | None = None
    metadata: tuple[tuple[str, str], ...] = ()
    rater: str = ""
    parting: Disagreement | None = None  # With no `answers`, any two that differ.
    items: frozenset[str] | None = None  # Their ids.
    about: str = ""  # What those have in common, in words.
    label: LabelChoice | None = None
    output: tuple[str, str] | None = None  # The system and the run to show of the first match. It narrows nothing.
    verdicts_of: tuple[str, str] | None = None  # The judge and the question whose verdicts to show beside the labels.


@dataclass(frozen=True, slots=True)
class ItemLine:
    """One item, as a row of the list of items."""

    id: str
    headline: str
    picture: Media | None
    statuses: tuple[Status, ...]
    judgments: int
    flags: tuple[Flag, ...]
    labels: Mapping[str, str]  # The final labels in words, by question.


@dataclass(frozen=True, slots=True)
class Happening:
    """One line of an item's history."""

    when: str
    who: str
    what: str  # judged, revised or skipped; a ruling's outcome; or a deed of the lead, whose `who` is empty.
    answers: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    note: str = ""


@dataclass(frozen=True, slots=True)
class ItemDetail:
    """All that is known of an item. It is for the lead, and names systems."""

    id: str
    task: Task
    systems: tuple[str, ...]  # The names of the outputs in the task's slots, as `system#run` where they have runs.
    metadata: Mapping[str, Any]
    labels: tuple[FinalLabel, ...]
    history: tuple[Happening, ...]
    excluded: bool
    escalated: bool
    outputs: tuple[OutputDetails, ...] = ()  # The system, the run and the metadata of each.
