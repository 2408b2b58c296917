"""Which system is better, and whether that is significant."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from annotator.lead.analysis.systems.score_records import Scoring, Setting
from annotator.model import intervals

Interval = tuple[float, float]
FEW_PAIRS = 15  # Up to this many, all differences are shown unasked.


class Basis(StrEnum):
    """What a ranking is computed from."""

    JUDGMENTS = "judgments"  # The planned ones, so that no one person decides the close comparisons.
    LABELS = "labels"


class Resampling(StrEnum):
    """What an interval takes as sampled, and so what it speaks for."""

    ITEMS = "items"
    BOTH = "both"


class LookMethod(StrEnum):
    """How differences are tested, given that results can be looked at many times."""

    ONE_LOOK = "one_look"  # A table, or an automatic verdict: Tukey's test at 5%.
    INTERIM = "interim"  # Before the planned end: a strict confidence sequence.
    PLANNED_END = "planned_end"  # Tukey's test at 4%.
    EXTENDED = "extended"  # The strict sequence, together with the findings of the planned end.
    OPEN_ENDED = "open_ended"  # No pair has a planned size: a confidence sequence at 5%.


@dataclass(frozen=True, slots=True)
class Looks:
    """Which method applied to a ranking's differences."""

    method: LookMethod = LookMethod.ONE_LOOK
    planned: int | None = None  # The judgments of the plan, as it stood at the first look.
    judged: int | None = None  # Those that the plan's systems have now.
    unplanned: tuple[str, ...] = ()  # Systems outside that plan. Their pairs are open-ended, whatever `method` says.
    stalled: bool = False  # The work that is left cannot bring the planned end.
    end_lost: bool = False  # The judgments or labels of the planned end no longer stand, so only the sequence applies.
    stored: bool = True  # False if the study could not be written, and so does not know of this look.


@dataclass(frozen=True, slots=True)
class RankingMethod:
    """How a ranking is made. What is left empty takes its usual value."""

    question: str = ""
    on: Basis | None = None
    keep_excluded: bool = False
    style: bool = False  # Of comparisons: hold length and formatting equal.
    baseline: str = ""  # Of comparisons: win rates against this system alone.
    scoring: Scoring = field(default_factory=Scoring)
    passing: str = ""  # Of an automatic verdict: the values that pass, with commas, or a threshold such as ">=0.5".


@dataclass(frozen=True, slots=True)
class ScoreKind:
    """What a score is, and how it is shown."""

    name: str
    title: str  # Of a column or an axis.
    meaning: str = ""  # A sentence on how it is computed and read.
    higher_is_better: bool = True
    percent: bool = False  # Scores run from 0 to 1, and are shown as percentages.
    digits: int = 2  # As shown.
    has_direction: bool = True  # If not, nobody said which way is better, and the highest score merely comes first.
    answer: str = ""  # Of a rate: the answer that it counts, in quotes.

    @property
    def form(self) -> str:
        """The format of a score, such as ".1%"."""
        return f".{self.digits}{'%' if self.percent else 'f'}"

    def text(self, value: float | None) -> str:
        """Return a score as it is shown, or a dash for none."""
        if value is None:
            return "–"
        return intervals.number(value, self.form)

    def span(self, interval: Interval | None) -> str:
        """Return an interval as it is shown, or a dash for none."""
        return intervals.span(interval, self.form) or "–"


@dataclass(frozen=True, slots=True)
class SystemStanding:
    """One system's row."""

    name: str
    score: float | None  # None where `note` says why.
    interval: Interval | None
    rank: int | None
    ranks: tuple[int, int] | None  # The best and the worst that the significant differences leave open.
    items: int
    units: int  # Outputs or comparisons with a counted answer.
    judgments: int  # The counted answers, or labels.
    raters: int
    missing: Mapping[str, int]  # By the keys of `MISSING`.
    missing_share: float | None  # Of the answers that came back, or of all labels.
    figures: Mapping[str, float] = field(default_factory=dict)  # By the names of `SystemRanking.figures`.
    group: int = 1  # Scores compare only within a group. There are several where comparisons do not connect.
    configuration: Mapping[str, object] = field(default_factory=dict)
    note: str = ""
    unadjusted: float | None = None  # The plain mean, where the score is a mean that allows for items and raters.
    behind: frozenset[str] = field(default=frozenset(), repr=False)  # The ids of its items.

    @property
    def rank_range(self) -> str:
        """The best and the worst possible rank, as text."""
        if not self.ranks:
            return "–"
        best, worst = self.ranks
        return str(best) if best == worst else f"{best}–{worst}"

    @property
    def missing_text(self) -> str:
        """The missing answers by cause, in words."""
        return ", ".join(f"{number:,} {MISSING[why]}" for why, number in self.missing.items())

    @property
    def missing_percent(self) -> str:
        """The missing share as text."""
        if not self.missing_share:
            return "0%" if self.missing_share == 0 else "–"
        return "< 1%" if self.missing_share < 0.01 else f"{self.missing_share:.0%}"

    @property
    def configured(self) -> str:
        """The configuration as one line."""
        return ", ".join(f"{key}: {value}" for key, value in self.configuration.items())


MISSING = {
    "skipped": "skipped",
    "declined": "declined",
    "not_applicable": "not applicable",
    "blank": "blank",
    "pending": "pending",
    "open": "in open cases",
    "ambiguous": "ruled ambiguous",
}


@dataclass(frozen=True, slots=True)
class GapAtEnd:
    """A difference as the final test had it, on the planned judgments alone."""

    difference: float  # Negative if the system that is ahead now was behind then.
    interval: Interval
    p: float  # Of a lead by the system that is ahead now.


@dataclass(frozen=True, slots=True)
class SystemDifference:
    """The tested difference between two systems' scores."""

    better: str  # The one that is ranked ahead, also where the score has no direction.
    worse: str
    difference: float  # The lead of the better one, so never negative.
    interval: Interval  # On the same data as `difference`. It holds for all pairs at once, and for all looks.
    p: float  # Corrected for the number of pairs, and in a study for the looks.
    real: bool
    # About how many more units with either system give an 80% chance to settle it, if the gap is what it seems.
    # None where it is settled, or where the gap is too small for any such figure.
    units_needed: int | None
    at_planned_end: GapAtEnd | None = None  # Only where the study has gone on since.

    @property
    def kept_finding(self) -> GapAtEnd | None:
        """The gap at the planned end, if the difference is significant by that alone."""
        return self.at_planned_end if self.real and self.interval[0] <= 0 else None

    @property
    def p_text(self) -> str:
        return "< 0.001" if self.p < 0.001 else f"{self.p:.3f}"

    @property
    def verdict(self) -> str:
        """Whether the difference is significant, in words."""
        if self.kept_finding:
            return "Significant at the planned end"
        return "Significant" if self.real else "Too close to call"

    @property
    def units_needed_text(self) -> str:
        """How many more units might settle it, in words."""
        if self.real:
            return "–"
        return f"about {self.units_needed:,}" if self.units_needed else "very many"


@dataclass(frozen=True, slots=True)
class Meeting:
    """The direct comparisons of two systems, from the side of the first."""

    system: str
    opponent: str
    wins: int
    ties: int
    losses: int
    items: int
    win_rate: float  # A tie is half a win.
    interval: Interval | None
    behind: frozenset[str] = field(default=frozenset(), repr=False)


@dataclass(frozen=True, slots=True)
class Effect:
    """What influences a comparison besides the systems: the slot, or a trait of style."""

    name: str
    title: str
    points: float  # Of Bradley-Terry score: for the first slot, or for one standard deviation of the trait.
    interval: Interval | None
    comparisons: int
    sentence: str

    @property
    def real(self) -> bool:
        """Whether its interval stays clear of 0."""
        return self.interval is not None and (self.interval[0] > 0 or self.interval[1] < 0)


@dataclass(frozen=True, slots=True)
class PassFigure:
    """pass@k or pass^k."""

    value: float | None  # None where no item has k judged runs.
    interval: Interval | None
    bounds: Interval | None  # The value if every undecided run fails, and if every one passes. None without any.


@dataclass(frozen=True, slots=True)
class PassRate:
    """How often one system passes, given k runs of an item."""

    system: str
    k: int
    pass_at_k: PassFigure  # At least one of the k passes.
    pass_hat_k: PassFigure  # All k pass.
    items: int  # Those with k judged runs or more.
    runs: int  # The judged runs of those items.
    items_left_out: int  # Those with fewer.
    undecided: int  # The system's runs that are disputed, skipped or without a verdict.
    behind: frozenset[str] = field(default=frozenset(), repr=False)


@dataclass(frozen=True, slots=True)
class PassRates:
    """pass@k and pass^k of each system, for every k up to its number of runs."""

    rows: tuple[PassRate, ...]  # In the order of the ranking, and then by k.
    basis: str  # What they mean and what makes a run pass, in sentences.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Share:
    """One system's share of its parts with an answer, or of its outputs that first fail at a place."""

    system: str
    label: str
    share: float
    interval: Interval | None
    among: int  # The parts or the outputs that it is a share of.
    behind: frozenset[str] = field(default=frozenset(), repr=False)  # The items that add to it.


@dataclass(frozen=True, slots=True)
class Breakdown:
    """How the answers for each system's parts divide: by answer, or by the place of the first failure."""

    title: str
    label_title: str  # Of the column of `Share.label`.
    among_title: str  # Of the column of `Share.among`.
    rows: tuple[Share, ...]
    basis: str


@dataclass(frozen=True, slots=True)
class OutputScore:
    """The score that one output's parts come to."""

    item: str
    system: str
    run: str
    score: float | None  # A weighted one is not clipped. None where `note` says why.
    parts: int  # Those that it rests on.
    note: str = ""


@dataclass(frozen=True, slots=True)
class SystemRanking:
    """The systems' scores on one question, with their differences and denominators."""

    question: str
    prompt: str
    measure: ScoreKind
    method: RankingMethod  # With the choices that were made.
    summary: str  # The finding, in a sentence or two.
    basis: str  # What it stands on and what its intervals speak for, in sentences.
    systems: tuple[SystemStanding, ...] = ()  # The best first.
    differences: tuple[SystemDifference, ...] = ()
    items: int = 0
    units: int = 0
    judgments: int = 0
    raters: int = 0
    left_out: Mapping[str, int] = field(default_factory=dict)  # Answers or labels, by the words for why.
    figures: tuple[ScoreKind, ...] = ()  # Further columns.
    head_to_head: tuple[Meeting, ...] = ()  # Each pair that met, from both sides.
    slot: Effect | None = None
    style: tuple[Effect, ...] = ()
    notes: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()  # Those of the notes that could overturn the finding.
    settings: tuple[Setting, ...] = ()  # Those that bear on the score, for controls.
    follows: str = ""  # The question on whose answer this one depends, so that only some outputs were asked it.
    controls: tuple[str, ...] = ()  # Systems that are there only as a check on the raters.
    unpaired: bool = False  # The systems had different items, which the scores do not allow for.
    unlinked: str = ""  # Why some systems cannot be compared, in a sentence.
    automatic: bool = False  # It rests on a program's verdicts, and on no person's answers.
    pass_rates: PassRates | None = None  # Where systems have several runs, which pass or fail.
    part: str = ""  # What one part is called, if the question is asked for each.
    breakdown: Breakdown | None = None
    looks: Looks = Looks()

    @property
    def counted(self) -> str:
        """What `judgments` counts, as the title of a column."""
        return "Verdicts" if self.automatic else (self.method.on or Basis.JUDGMENTS).capitalize()

    @property
    def says_better(self) -> bool:
        """Whether a system that is ranked ahead can be called better.

        It cannot on a dependent question: a system with many mild faults would beat one with a single grave fault.
        """
        return self.measure.has_direction and not self.follows

    @property
    def adjustment_shows(self) -> bool:
        """Whether any score differs from its plain mean in the digits that are shown."""
        text = self.measure.text
        return any(row.unadjusted is not None and text(row.unadjusted) != text(row.score) for row in self.systems)

    def system(self, name: str) -> SystemStanding:
        """Return the row of the system that has this name."""
        return {standing.name: standing for standing in self.systems}[name]


@dataclass(frozen=True, slots=True)
class Slice:
    """The ranking within one value of the metadata, or one group of raters."""

    value: str
    items: frozenset[str]
    ranking: SystemRanking | None  # None where it is withheld, as `note` says.
    note: str = ""
