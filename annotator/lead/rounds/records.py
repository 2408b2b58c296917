"""A pilot's forecast, the choice of units to send again, and agreement by guideline version and by round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypedDict

from annotator.base.words import count, duration
from annotator.model.results import Agreement, Assigned

PILOT_ITEMS = 40
PRECISION = 0.05


@dataclass(frozen=True, slots=True)
class ItemsNeeded:
    """What one question needs, beyond the items that are given out. The counts are None where no one can tell."""

    agreement: Agreement
    precision: float | None = None  # Half the width of its interval at present.
    more_items: int | None = None  # Whether or not the study has so many.
    more_units: int | None = None
    with_all: float | None = None  # The precision to expect once every item of the study is judged.
    note: str = ""


@dataclass(frozen=True, slots=True)
class RaterShare:
    """One rater's part of the further work."""

    rater: str
    tasks: int
    seconds_each: float | None
    timed: int  # The tasks that their pace rests on. With none, it is the team's.
    hours: float | None


@dataclass(frozen=True, slots=True)
class Forecast:
    """The further work that a wanted precision of alpha needs."""

    precision: float  # The one that is wanted.
    items: int  # That could be given out in all.
    given: int
    back: int  # Of those, the items that need no more planned judgments in the first round.
    questions: tuple[ItemsNeeded, ...]
    more_items: int | None  # For the question that needs most, as far as the study has items.
    more_units: int
    more_tasks: int  # With the tie-breaks, gold and repeats to expect.
    lacking_items: int  # How many it needs beyond those.
    hours: float | None
    raters: tuple[RaterShare, ...]
    outdated: bool  # Whether most of the answers that it rests on were given under earlier guideline versions.

    def __str__(self) -> str:
        if not self.given:
            return "No item is given out yet. Start a pilot."
        if self.more_items is None:
            return "There is no forecast yet, since no question has enough to go by."
        wanted = f"±{self.precision:g}"
        sentences = []
        if self.lacking_items:
            sentences.append(f"The study has about {count(self.lacking_items, 'item')} too few for {wanted}.")
        elif not self.more_items:
            sentences.append(f"The items that are given out are enough for {wanted}.")
        if self.more_items:
            work = count(self.more_tasks, "task")
            more = count(self.more_items, "more item")
            if self.lacking_items:
                sentences.append(f"It has {more}, which come to {work}.")
            else:
                sentences.append(f"For {wanted}, give out about {more}, which come to {work}.")
            if self.hours is None:
                sentences.append("No task was timed, so the hours are not known.")
            else:
                sentences.append(f"At the measured pace that is {duration(self.hours * 3600)} in all.")
            if self.outdated:
                sentences.append("This rests on an earlier guideline. If raters agree more now, fewer items will do.")
        return " ".join(sentences)


@dataclass(frozen=True, slots=True)
class Sampled:
    """What came of starting a pilot, or of extending it."""

    given: int
    items: int
    assigned: Assigned

    def __str__(self) -> str:
        return f"The sample holds {self.given:,} of {count(self.items, 'item')}. {self.assigned}"


class UnitChoice(TypedDict, total=False):
    """Which units go again. They must meet every part that is given."""

    earlier: bool  # Judged under an earlier guideline version.
    changed: bool  # Judged before the questions last changed.
    labels: Sequence[str]  # Given one of these by a rater or a ruling. Each is a value or a caption.
    disputed: str | bool  # In this question, or in any.
    answers: str  # Between these two, as in "cat against dog".
    cause: str  # Of a ruling.
    items: Sequence[str]
    sample: int  # So many items, drawn from the rest.


class Obstacle(StrEnum):
    """Why a unit cannot go again."""

    EXAMPLE = "example"
    FEEDBACK = "feedback"
    EXCLUDED = "excluded"
    UNJUDGED = "unjudged"
    UNPLANNED = "unplanned"
    NO_RATERS = "no_raters"


OBSTACLES = {
    Obstacle.EXAMPLE: "Shown to raters with the answer, as an example or for practice",
    Obstacle.FEEDBACK: "Locked, since raters were told the ruling",
    Obstacle.EXCLUDED: "Excluded from the study",
    Obstacle.UNJUDGED: "Not yet judged in the present round",
    Obstacle.UNPLANNED: "Outside the plan, with imported judgments only",
    Obstacle.NO_RATERS: "Too few raters are left who have not seen the case",
}


@dataclass(frozen=True, slots=True)
class HeldBackUnits:
    """Units that were chosen and cannot go again."""

    obstacle: Obstacle
    units: int
    items: tuple[str, ...]

    def __str__(self) -> str:
        return f"Work on {count(len(self.items), 'item')} cannot go again. {OBSTACLES[self.obstacle]}."


@dataclass(frozen=True, slots=True)
class Selection:
    """The units that a choice would send again, and those that it cannot."""

    units: int
    items: tuple[str, ...]
    tasks: int
    held: tuple[HeldBackUnits, ...]
    barred: Mapping[str, int]  # For each rater who saw cases, the units that they will not get.
    fair: bool  # Whether the new round's agreement can be set against the earlier one's.
    notes: tuple[str, ...]

    def __str__(self) -> str:
        counts = f"Work on {count(len(self.items), 'item')}"
        first = f"{counts} can go again, as {count(self.tasks, 'task')}." if self.units else "Nothing can go again."
        return " ".join([first, *map(str, self.held), *self.notes])


@dataclass(frozen=True, slots=True)
class SentAgain:
    """What came of starting a new round."""

    selection: Selection
    assigned: Assigned

    def __str__(self) -> str:
        return f"Started a new round on {count(len(self.selection.items), 'item')}. {self.assigned}"


@dataclass(frozen=True, slots=True)
class VersionAgreement:
    """Agreement among the answers of one round that were given under one guideline version."""

    guideline: int | None  # None for judgments that were imported without one.
    round: int
    fair: bool  # False where units were picked to go again, and do not stand for the study.
    items: tuple[str, ...]
    questions: tuple[Agreement, ...]


@dataclass(frozen=True, slots=True)
class RoundChange:
    """One question in two rounds, on the same units. The difference is given only where it means something."""

    before: Agreement
    after: Agreement
    difference: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class Round:
    """The units that one action sent into their second round, or their third, and so on."""

    sending: int  # Counts those actions. A round that was imported has 0, and no guideline version.
    round: int
    guideline: int | None
    reason: str
    items: tuple[str, ...]
    units: int
    waiting: int  # The units that still lack planned judgments.
    fair: bool
    questions: tuple[RoundChange, ...]
    notes: tuple[str, ...]
