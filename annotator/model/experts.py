"""What an audit found, what a budget merged, cases that can be ruled together, and rulings that came back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from annotator.base.messages import Message, joined
from annotator.base.words import count, listed
from annotator.model.cases import Case
from annotator.model.results import SPLIT_OR_KEEP, Receipt, new_judgments_in_words
from annotator.model.tasks import Content
from annotator.model.values import Answers, Cell, Value

NOT_COVERED = (
    "The audit covers what raters settled without an expert. It says nothing of cases, "
    "and takes the expert to be right."
)


class AuditOmission(StrEnum):
    """Why a unit that was drawn for the audit is not in its estimate."""

    OPEN = "open"
    AMBIGUOUS = "ambiguous"
    EXCLUDED = "excluded"
    HAD_RATED = "expert_had_rated"
    JUDGED_AGAIN = "judged_again"


@dataclass(frozen=True, slots=True)
class ErrorRate:
    """Of settled units, the share with a wrong label: for one question, or with `question` None for any."""

    question: str | None
    checked: int
    wrong: int
    share: float | None  # None, like the intervals, until a unit is checked.
    interval: tuple[float, float] | None  # Exact, at 95%.
    unaudited: int  # Settled units that no expert has ruled on.
    remaining: int | None  # How many of those have a wrong label, by estimate.
    remaining_interval: tuple[int, int] | None
    items: tuple[str, ...] = field(default=(), repr=False)  # Where a label was found wrong.


@dataclass(frozen=True, slots=True)
class Audit:
    """The error rates that an audit of settled units found."""

    rate: float  # The plan's `audit_rate`.
    overall: ErrorRate
    questions: tuple[ErrorRate, ...]
    left_out: Mapping[AuditOmission, int]
    swayed: int  # Checked units where the first answer went against a label, and the ruling kept them all.
    not_blind: int  # Checked units that a script ruled with no first answer.


@dataclass(frozen=True, slots=True)
class Merges:
    """The cases that lie outside the budget."""

    cases: int
    drawn: int  # Those where the votes were tied, so that a draw chose a label.
    items: tuple[str, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        if not self.cases:
            return "No case is merged for want of an expert."
        return f"Merged without an expert: {count(self.cases, 'case')}, {self.drawn:,} of them by a draw."


@dataclass(frozen=True, slots=True)
class Budgeted:
    """What came of setting the experts' budget of cases."""

    budget: int | None
    open: int
    fixed: int  # Open cases that no merge can settle, audits among them.
    merged: Merges

    def __str__(self) -> str:
        sentences = [f"Open cases: {self.open:,}."]
        if self.budget is not None and self.open > self.budget:
            sentences.append(f"That is over the budget, since {count(self.fixed, 'case')} cannot be merged.")
        return " ".join([*sentences, str(self.merged)])


@dataclass(frozen=True, slots=True)
class Tile:
    """A case with one disputed cell, and the little that must be seen to answer it."""

    case: Case
    cell: Cell
    contents: tuple[tuple[str, Content], ...]  # Each with its field's name, its slot, or #3 for the third part.

    def answers(self, value: Value) -> Answers:
        """Return the answers of a ruling that gives the disputed cell this value."""
        answer = {self.cell.part: value} if self.cell.part else value
        return {self.cell.question: {self.cell.slot: answer} if self.cell.slot else answer}


@dataclass(frozen=True, slots=True)
class ConfusedPair:
    """Short cases in which raters disagree between the same two answers to one question."""

    question: str
    values: tuple[Value, Value]
    tiles: tuple[Tile, ...]


@dataclass(frozen=True, slots=True)
class RulingsReceipt(Receipt):
    """What came of an expert's packet. Its `conflicts` are the cases that another expert decided otherwise."""

    rulings: int = 0
    undone: int = 0  # Rulings that the study had, and that the expert has since withdrawn.
    changed: int = 0  # Rulings made on judgments that have changed since.

    @property
    def is_news(self) -> bool:
        return bool(self.new or self.intake or self.rulings or self.undone)

    @property
    def remarkable(self) -> bool:
        return bool(self.conflicts or self.changed or self.erased or self.undone or self.unusable or self.outdated)

    def _remarks(self) -> list[str]:
        remarks = (
            (self.undone, f"Withdrawn by the expert: {count(self.undone, 'earlier ruling')}."),
            (self.conflicts, f"Another expert decided otherwise on {count(self.conflicts, 'case')}, now open for you."),
            (self.changed, f"Kept and marked: {count(self.changed, 'ruling')} on judgments that have since changed."),
            (self.outdated, f"Kept, but not counted: {count(self.outdated, 'ruling')} on items corrected since."),
            (self.erased, f"Left out: {count(self.erased, 'case')} of erased items. Delete this file."),
        )
        return [words for number, words in remarks if number]

    def __str__(self) -> str:
        new = count(self.rulings, "new ruling") if self.is_news else "nothing new"
        sentences = [f"{self.path}: {new} from {self.rater}.", *self._remarks()]
        if self.unusable:
            sentences.append(
                f"Unusable: {count(self.unusable, 'ruling')} of {self.rater} on cases that this study never sent. "
                "It looks like an older copy of the one that did. Keep the file, and collect it into a newer copy."
            )
        return " ".join(sentences)


@dataclass(frozen=True, slots=True)
class CopyReceipt(RulingsReceipt):
    """What came of collecting another copy of the study."""

    unusable_by: Mapping[str, int] = field(default_factory=dict)  # By the name of the rater or the expert.
    shared: tuple[str, ...] = ()  # The raters of whose packets it brought a second copy.

    @property
    def remarkable(self) -> bool:
        return True

    def __str__(self) -> str:
        new = f"{count(self.rulings, 'new ruling')} and {new_judgments_in_words(self.new, self.revised)}"
        sentences = [f"{self.path}: {new if self.is_news else 'nothing new'} from this copy.", *self._remarks()]
        if self.shared:
            raters = listed(dict.fromkeys(self.shared), 8)
            sentences += [Message("Two people may have used the packet of {0}.", raters), SPLIT_OR_KEEP]
        if self.unusable:
            whose = ", ".join(f"{name} {number:,}" for name, number in self.unusable_by.items())
            sentences.append(
                f"Unusable: {self.unusable:,} of its judgments and rulings ({whose}), on tasks, items or options "
                "that only that copy has. Keep the file."
            )
        return joined(sentences)
