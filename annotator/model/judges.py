"""How a model judge compares with the people, on one question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from enum import StrEnum
from typing import Any

from annotator.base.errors import InputError
from annotator.model import intervals
from annotator.model.sources import TableFile

EPSILON = 0.1  # The strictest of the three margins that the test's authors give.
MIN_TEST_ITEMS = 30
NEAR_ALPHA = 0.8  # The share of the raters' alpha that a judge's must reach.
# How far a judge's recall of a rare answer may lie below a rater's: where that is significant, and in any case.
RECALL_GAP = 0.2
WIDE_RECALL_GAP = 0.4
SCORE_GAP = 0.05  # Of the scale. A judge's score of a system that is this near to the raters' is near enough.
RARE_SHARE = 0.25  # Of the raters' answers. An answer that they give less often is rare.


class PassingNeededError(InputError):
    """An automatic verdict has values that are neither a pass nor a failure, such as a partial reward."""


@dataclass(frozen=True, slots=True)
class Verdicts:
    """A file of verdicts, and how to read it."""

    table: TableFile
    judge: str = ""  # Where the file names none. Empty takes the file's name.
    columns: Mapping[str, str] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)  # What the judge wrote, and what that stands for.


@dataclass(frozen=True, slots=True)
class JudgeTestOptions:
    """What the user decides about the comparison."""

    epsilon: float = EPSILON
    unparsable: str | None = None  # The value that such a verdict scores as. None scores it as wrong.
    own: Mapping[str, str] = field(default_factory=dict)  # Each judge's own system.
    rate_of: str | None = None  # The option of a choice whose rate is a system's score.
    random_sample: bool = False  # The user vouches that people judged a random sample.


@dataclass(frozen=True, slots=True)
class Offer:
    """The judges, raters, systems and values that a comparison can be set up with."""

    judges: tuple[str, ...] = ()
    raters: tuple[str, ...] = ()
    systems: tuple[str, ...] = ()
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)  # For each question that a judge answered.
    choices: frozenset[str] = frozenset()  # Those of the questions whose values are options.
    sealed: bool = False
    metadata: tuple[str, ...] = ()  # The keys of the outputs' metadata that could be taken as a judge.
    pass_questions: Mapping[str, str] = field(default_factory=dict)  # The prompts of those that such a key can answer.


class JudgeStanding(StrEnum):
    """Whether a judge can replace a rater."""

    PASSES = "passes"
    FAILS = "fails"
    UNTESTED = "untested"  # The people's answers cannot show it.


class Shortfall(StrEnum):
    """Why a judge that took the alternative annotator test is not shown to be able to replace a rater."""

    TEST = "test"
    RATERS_AT_CHANCE = "raters_at_chance"
    LOW_ALPHA = "low_alpha"
    UNCERTAIN_ALPHA = "uncertain_alpha"
    RARE_ANSWER = "rare_answer"
    PICKED_BY_VERDICT = "picked_by_verdict"
    KIND_OF_PART = "kind_of_part"
    SYSTEM_SCORE = "system_score"


@dataclass(frozen=True, slots=True)
class JudgeFigure:
    """A figure about a judge, with its interval and its denominator."""

    value: float | None  # None where it is undefined.
    interval: tuple[float, float] | None
    count: int  # Its denominator.
    share: bool = False

    @property
    def form(self) -> str:
        """The format of its value and its interval."""
        return ".2%" if self.share else ".3f"

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        bounds = intervals.span(self.interval, self.form) or intervals.NO_INTERVAL
        return f"{intervals.number(self.value, self.form)} ({bounds})"


def _lies_below(figure: JudgeFigure | None, bound: float) -> bool:
    """Tell whether the whole of a figure's interval is below a bound."""
    return bool(figure and figure.interval and figure.interval[1] < bound)


@dataclass(frozen=True, slots=True)
class VerdictCount:
    """A number of verdicts of some kind, with their items."""

    what: str
    number: int
    items: frozenset[str]


@dataclass(frozen=True, slots=True)
class ClassScore:
    """A judge's precision, recall and F1 for one label."""

    label: str
    precision: JudgeFigure
    recall: JudgeFigure
    f1: JudgeFigure
    items: frozenset[str]  # Where the label or the verdict is this one, and the other is not.


@dataclass(frozen=True, slots=True)
class Beside:
    """A figure of the judge, and the people's on the same units."""

    name: str
    judge: JudgeFigure
    people: JudgeFigure
    difference: JudgeFigure | None = None
    items: frozenset[str] = frozenset()

    @property
    def differs(self) -> bool:
        interval = self.difference.interval if self.difference else None
        return interval is not None and not interval[0] <= 0 <= interval[1]


@dataclass(frozen=True, slots=True)
class TagScore:
    """How a judge does on the parts that have one tag."""

    tag: str
    scores: Mapping[str, JudgeFigure]  # Against the labels, by the keys of SCORES.
    macro_f1: Beside | None
    items: frozenset[str]  # Where it differs from the label of such a part.


@dataclass(frozen=True, slots=True)
class MissedPart:
    """A part that a judge gets wrong, in all the outputs that have a part with its words."""

    text: str
    wrong: int
    compared: int
    verdict: str  # With the label, its commonest mistake.
    label: str
    items: frozenset[str]


@dataclass(frozen=True, slots=True)
class RareAnswer:
    """Where a rater gave a rare answer: how often the judge gave it too, and how often another rater did."""

    label: str
    judge: JudgeFigure
    people: JudgeFigure
    difference: JudgeFigure | None  # None where no two raters share a target.
    missed: bool = False  # The judge's recall lies too far below a rater's.
    items: frozenset[str] = frozenset()  # Where the judge did not give it.

    @property
    def shortfall(self) -> float:
        """How far the judge's recall lies below another rater's."""
        return (self.people.value or 0) - (self.judge.value or 0)


@dataclass(frozen=True, slots=True)
class Duel:
    """The judge in place of one rater, both scored against the other raters."""

    rater: str  # A real name, for the lead alone.
    judge_as_good: JudgeFigure
    rater_lead: JudgeFigure  # What the test holds against epsilon.
    p: float
    won: bool


@dataclass(frozen=True, slots=True)
class AltTest:
    """The alternative annotator test of Calderon, Reichart and Dror (2025)."""

    epsilon: float
    scoring: str  # "accuracy" or "neg_rmse".
    winning_rate: float
    advantage: JudgeFigure
    duels: tuple[Duel, ...]

    @property
    def passed(self) -> bool:
        return self.winning_rate >= 0.5


@dataclass(frozen=True, slots=True)
class Powered:
    """A system's score by the people, by the judge, and by the judge with the people's correction."""

    system: str  # Empty for a question about the item.
    people: JudgeFigure
    judge: JudgeFigure
    powered: JudgeFigure  # Undefined where people checked too few of some verdict.
    weight: float  # Lambda: how much of the judge is used, from 0 to 1. It is 1 in a stratified estimate.


@dataclass(frozen=True, slots=True)
class WrongVerdict:
    """An output on which an automatic verdict and the people's label differ."""

    item: str
    system: str  # Empty while results by system are hidden, as is the run.
    run: str
    verdict: str  # As the benchmark wrote it.
    false_pass: bool  # The verdict passes it and people fail it. Otherwise it is the other way round.


@dataclass(frozen=True, slots=True)
class VerdictErrors:
    """How often a benchmark's automatic verdict is wrong, where people's labels are taken as right."""

    headline: str
    wrong: JudgeFigure  # Of all outputs with a verdict and a label.
    false_passes: JudgeFigure  # Of those that people failed.
    false_failures: JudgeFigure  # Of those that people passed.
    wrong_passes: JudgeFigure  # The false passes, of those that the verdict passed.
    wrong_failures: JudgeFigure  # The false failures, of those that the verdict failed.
    outputs: tuple[WrongVerdict, ...]


@dataclass(frozen=True, slots=True)
class JudgeReport:
    """All figures about one judge on one question."""

    judge: str
    question: str
    standing: JudgeStanding
    headline: str
    shortfalls: tuple[Shortfall, ...] = ()
    verdicts: int = 0
    unparsable: int = 0
    counts: tuple[VerdictCount, ...] = ()
    scores: Mapping[str, JudgeFigure] = field(default_factory=dict)  # By the keys of SCORES.
    classes: tuple[ClassScore, ...] = ()
    rare_answers: tuple[RareAnswer, ...] = ()  # The largest shortfall first.
    agreement: tuple[Beside, ...] = ()
    test: AltTest | None = None
    biases: tuple[Beside, ...] = ()
    flips: JudgeFigure | None = None  # How often its verdict changed with the order.
    estimated: str = ""  # What `estimates` are of, such as "Win rate".
    estimates: tuple[Powered, ...] = ()
    random_sample: bool = False  # The plan or the user says so, and the verdicts do not contradict it.
    picked_by_verdict: bool = False  # People checked some verdicts of a judge far more often than others.
    stratified: bool = False  # The estimates are stratified by verdict.
    notes: tuple[str, ...] = ()
    automatic: VerdictErrors | None = None  # Where the judge is a key of the outputs' metadata.
    # The rest is of a question that is asked for each part.
    part_noun: str = ""  # What one is called, such as "criterion".
    macro_f1: Beside | None = None  # Against each rater, beside the raters' against each other.
    tags: tuple[TagScore, ...] = ()
    missed_parts: tuple[MissedPart, ...] = ()  # The most missed first.

    @property
    def has_shown_fault(self) -> bool:
        """Whether the judge falls short beyond sampling error, and not only for want of items."""
        if {Shortfall.KIND_OF_PART, Shortfall.SYSTEM_SCORE}.intersection(self.shortfalls):
            return True
        if self.standing is not JudgeStanding.FAILS or Shortfall.PICKED_BY_VERDICT in self.shortfalls:
            return False
        if Shortfall.LOW_ALPHA in self.shortfalls:
            alphas = self.agreement[1]
            if _lies_below(alphas.difference, (NEAR_ALPHA - 1) * (alphas.people.value or 0)):
                return True
        return any(answer.missed and _lies_below(answer.difference, -RECALL_GAP) for answer in self.rare_answers)

    @property
    def beside_raters(self) -> tuple[Beside, ...]:
        """The judge's agreement with the raters, and its macro F1 if it has one."""
        return (*self.agreement, self.macro_f1) if self.macro_f1 else self.agreement

    @property
    def alpha(self) -> JudgeFigure | None:
        """The judge's agreement with the raters beyond chance, if they share a target."""
        return self.agreement[1].judge if self.agreement else None


@dataclass(frozen=True, slots=True)
class Judged:
    """The reports on all judges."""

    reports: tuple[JudgeReport, ...]  # By question, and the best judge first.
    notes: tuple[str, ...] = ()


SCORES = {
    "accuracy": "Matches the label (accuracy)",
    "first_error": "First-error accuracy, if a missing verdict is no error (lenient)",
    "first_error_strict": "First-error accuracy, if a missing verdict is wrong (strict)",
    "kappa": "Matches beyond chance (Cohen’s kappa)",
    "precision": "Its verdicts that are right (macro precision)",
    "recall": "The labels that it finds (macro recall)",
    "f1": "Both in one (macro F1)",
    "mae": "Mean distance from the label (MAE)",
    "rmse": "With large errors weighing more (RMSE)",
    "offset": "Mean verdict less mean label",
    "pearson": "Rises with the label (Pearson)",
    "spearman": "Orders as the labels do (Spearman)",
}


def as_plain(record: object) -> Any:
    """Return a record as values that JSON has, without the items behind the counts."""
    if is_dataclass(record):
        names = [attribute.name for attribute in fields(record) if attribute.name != "items"]
        return {name: as_plain(getattr(record, name)) for name in names}
    if isinstance(record, Mapping):
        return {key: as_plain(value) for key, value in record.items()}
    return list(map(as_plain, record)) if isinstance(record, Sequence) and not isinstance(record, str) else record
