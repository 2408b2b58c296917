"""Where a placement stands, what its next batch would cost, and how the systems' scores have moved."""

from dataclasses import dataclass
from enum import StrEnum

from annotator.base.words import count
from annotator.lead.analysis.systems.records import Interval, ScoreKind


def share_shown(showing: int, tasks: int) -> str:
    """Give the share of tasks that show the system being placed."""
    return f"{showing:,} of the {count(tasks, 'task')} ({showing / tasks:.0%})"


class OpponentResult(StrEnum):
    """How the system that is being placed stands against one opponent."""

    BETTER = "better"
    WORSE = "worse"
    HIGHER = "higher"  # This and the next are for a score that has no better end.
    LOWER = "lower"
    WITHIN_MARGIN = "within the margin"
    OPEN = "open"
    HIDDEN = "hidden"  # Results by system are hidden until the study is closed.


class PlacementState(StrEnum):
    """Whether another batch can go out, or why not."""

    READY = "ready"
    WAITING = "waiting"  # Most of the last batch is still out.
    SETTLED = "settled"
    SPENT = "spent"
    OUT_OF_ITEMS = "out of items"
    STOPPED = "stopped"
    OPPONENTS_RETIRED = "opponents retired"  # Every comparison that is still open is with a retired system.


@dataclass(frozen=True, slots=True)
class Opponent:
    """One comparison, from the side of the system that is being placed. What is hidden or unknown is None."""

    name: str
    finding: OpponentResult
    wins: int | None = None  # This and the next two are of direct comparisons.
    ties: int | None = None
    losses: int | None = None
    difference: float | None = None  # The system's score minus the opponent's.
    interval: Interval | None = None
    next_batch: int | None = None  # Its judgments in the next batch.
    out_of_items: bool = False  # It is open, and no item can take another judgment for it.
    retired: bool = False
    chosen: bool = True  # If not, it was an opponent earlier, and gets no batches.
    settled_at: int | None = None  # The batch at which it was settled, if today's interval no longer shows that.

    @property
    def record_text(self) -> str:
        """The wins, ties and losses, or a dash."""
        return "–" if self.wins is None else f"{self.wins:,} · {self.ties:,} · {self.losses:,}"

    @property
    def finding_text(self) -> str:
        """The finding, with the reason why an open comparison gets no more judgments."""
        text = self.finding.capitalize()
        if self.settled_at:
            text = f"{text}, settled at batch {self.settled_at}"
        if self.retired:
            return f"{text}, retired"
        if self.finding is OpponentResult.OPEN and not self.chosen:
            return f"{text}, no longer chosen"
        return f"{text}, out of items" if self.out_of_items else text

    @property
    def next_batch_text(self) -> str:
        """Its judgments in the next batch, in words."""
        if self.next_batch is None:
            return "–"
        return f"{self.next_batch:,}" if self.next_batch else "none"


@dataclass(frozen=True, slots=True)
class BatchCost:
    """The size of a batch."""

    judgments: int = 0
    mixed_in: int = 0  # Those of them that show only older systems.
    hours: float = 0.0  # Of all raters together.
    note: str = ""  # What is mixed in and why, in a sentence.
    repeats: int = 0  # Those mixed in that their rater has judged before.
    alone: int = 0  # Those that show only the system that is being placed.


@dataclass(frozen=True, slots=True)
class Placement:
    """Where one system's placement stands."""

    system: str
    question: str
    measure: ScoreKind
    state: PlacementState
    headline: str  # The findings, in a sentence or two.
    detail: str  # How much of the budget is in, and what comes next.
    budget: int
    spent: int  # The judgments that were given out.
    judged: int  # Those of them that are in.
    mixed_in: int  # Those of them, in or not, that do not show the system.
    batches: int
    margin: float | None
    automatic: bool
    is_new: bool  # The system had no other work when the placement began.
    hidden: bool  # Results by system are hidden, and so are the findings and the shares of the next batch.
    opponents: tuple[Opponent, ...]  # The best first, or by name while results are hidden.
    next_batch: BatchCost  # While the last batch is out, what the next would be on the judgments so far.
    limited_by_sample: bool = False  # It has run out of items, and the plan's sample leaves some out.

    @property
    def can_continue(self) -> bool:
        """Whether the next batch can go out now."""
        return self.state is PlacementState.READY


@dataclass(frozen=True, slots=True)
class PlacementPreview:
    """What placing a system would cost."""

    system: str
    budget: int  # The one that was asked for, or else a proposal.
    judgments: int  # The most that is still to be given out: the rest of the budget, if the items allow.
    hours: float  # Of all raters together, like the next hours.
    all_pairs_judgments: int  # For every item against every opponent, at the plan's overlap.
    all_pairs_hours: float
    first_batch: BatchCost
    opponents: tuple[Opponent, ...]
    margin_unit: str  # What a margin is given in, such as "percentage points of win rate".
    summary: str
    limited_by_sample: bool = False  # The plan's sample may run out before the budget does.

    def __str__(self) -> str:
        return self.summary


@dataclass(frozen=True, slots=True)
class ProgressPoint:
    """One system's score."""

    system: str
    score: float | None
    interval: Interval | None
    judgments: int
    retired: bool
    waiting: bool  # It was added, and has no work yet.
    group: int = 1  # Scores compare only within a group.


@dataclass(frozen=True, slots=True)
class ScoreProgress:
    """The systems' scores on one question, in the order in which the systems were added."""

    question: str
    measure: ScoreKind
    systems: tuple[ProgressPoint, ...]
