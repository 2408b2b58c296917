"""The parts of a study's settings that do not depend on a question type."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal, get_args

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.model.cases import Reason
from annotator.model.values import NOT_APPLICABLE, Value

HIDDEN_REFERENCE = "hidden-reference"  # The system that a MUSHRA test adds.


class Kind(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    CODE = "code"
    CHAT = "chat"
    LIST = "list"
    IMAGE = "image"
    AUDIO = "audio"

    @property
    def is_media(self) -> bool:
        return self in _MEDIUM_KINDS

    @property
    def is_structured(self) -> bool:
        """Whether it is stored as JSON in a text."""
        return self in (Kind.CHAT, Kind.LIST)


MediumKind = Literal[Kind.IMAGE, Kind.AUDIO]
_MEDIUM_KINDS: tuple[MediumKind, ...] = get_args(MediumKind)


def medium_kind(media_type: str) -> MediumKind:
    """Return the kind that a media type such as "image/png" belongs to."""
    for kind in _MEDIUM_KINDS:
        if media_type.startswith(f"{kind}/"):
            return kind
    raise InputError(f"A medium has the unknown type {quoted(media_type)}. Use a newer version of Annotator.")


class Direction(StrEnum):
    AUTO = "auto"
    LTR = "ltr"
    RTL = "rtl"


class Better(StrEnum):
    """Which end of a scale is the good one."""

    HIGHER = "higher"
    LOWER = "lower"


class Show(StrEnum):
    ONE = "one"
    PAIR = "pair"
    ALL = "all"


class Visibility(StrEnum):
    """Whether raters get a part of the transcripts."""

    AUTO = "auto"  # Unless it tells systems apart.
    SHOW = "show"
    HIDE = "hide"


class GridUse(StrEnum):
    """Whether raters get the grid, where the form suits it."""

    OFFER = "offer"
    START = "start"
    OFF = "off"


class Pairs(StrEnum):
    ALL = "all"
    SAMPLE = "sample"
    BASELINE = "baseline"


class RunPairs(StrEnum):
    """Which runs are shown together, where a system has several of one item."""

    MATCHED = "matched"  # Each run with one run of each other system.
    CROSSED = "crossed"  # Each run with every run of each other system.
    WITHIN = "within"  # Only runs of the same system.
    ALL = "all"


class About(StrEnum):
    ITEM = "item"
    OUTPUT = "output"
    COMPARISON = "comparison"


def unit_noun(show: str | None) -> str:
    """Return what users call a unit, given how outputs are shown, or None if the study has no outputs.

    The noun for what one question is about is its `About`.
    """
    if show is None:
        return About.ITEM.value
    return About.OUTPUT.value if show == "one" else About.COMPARISON.value


class OnDisagreement(StrEnum):
    EXPERT = "expert"
    EXTRA_RATER = "extra_rater"
    MERGE = "merge"


class Rule(StrEnum):
    """How answers merge, where a question type offers a choice."""

    VOTES = "votes"
    MEAN = "mean"
    MEDIAN = "median"
    WORST = "worst"  # The bad end of a scale, or the last option that is not good.
    VOTES_THEN_WORST = "votes-then-worst"  # The worst of the commonest answers.
    DAWID_SKENE = "dawid-skene"


class MergeMethod(StrEnum):
    """How labels are made from votes alone."""

    MAJORITY = "majority"
    DAWID_SKENE = "dawid-skene"
    UNSMOOTHED = "dawid-skene-unsmoothed"  # As in the paper, for comparing with other tools. Of tables only.


class Level(StrEnum):
    """How far apart two answers are, for alpha."""

    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    INTERVAL = "interval"
    RATIO = "ratio"
    MASI = "masi"
    JACCARD = "jaccard"
    KENDALL = "kendall"
    MIRRORED = "mirrored"  # Nominal, on the winner of a pair, whichever system is listed first.
    GRADED = "graded"  # Ordinal, on how much better the winner is, and mirrored likewise.
    # These have measures of their own, and no alpha on whole answers.
    TEXT = "text"
    TRANSCRIPT = "transcript"
    SPANS = "spans"
    BOXES = "boxes"
    POLYGONS = "polygons"
    SEGMENTS = "segments"

    @property
    def of_pairs(self) -> bool:
        return self in (Level.MIRRORED, Level.GRADED)

    @property
    def has_classes(self) -> bool:
        """Whether answers come from one short list, so that a rater's confusions can be counted."""
        return self in (Level.NOMINAL, Level.ORDINAL) or self.of_pairs

    @cached_property
    def has_alpha(self) -> bool:
        return list(Level).index(self) < list(Level).index(Level.TEXT)


class ValueType(StrEnum):
    """How an answer is written in one cell of a table."""

    NUMBER = "number"
    TEXT = "text"
    JSON = "JSON"


class MarkUnit(StrEnum):
    """What the position of a mark is counted in. A change to the subject that shifts these moves its marks."""

    CHARACTERS = "characters"
    PIXELS = "pixels"
    SECONDS = "seconds"


class Purpose(StrEnum):
    PLANNED = "planned"
    TIE_BREAK = "tie_break"
    GOLD = "gold"
    REPEAT = "repeat"
    PRACTICE = "practice"
    CASE = "case"


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    kind: Kind
    caption: str
    required: bool = True
    language: str = ""  # Of code, for highlighting. Of prose, for splitting it into sentences.
    direction: Direction = Direction.AUTO
    experts_only: bool = False
    show_points: bool = False  # Whether raters get the points of a list's entries.
    show_tags: bool = False


@dataclass(frozen=True, slots=True)
class Outputs:
    kind: Kind
    show: Show
    language: str = ""
    direction: Direction = Direction.AUTO
    reasoning: Visibility = Visibility.AUTO
    system_prompts: Visibility = Visibility.AUTO


@dataclass(frozen=True, slots=True)
class RatingOptions:
    """How the rating screen behaves."""

    grid: GridUse
    submit_on_key: bool
    must_listen: bool
    match_loudness: bool
    waveforms: bool


@dataclass(frozen=True, slots=True)
class Controls:
    """Outputs that are made from a field of each item, for MUSHRA."""

    reference: str = ""
    anchors: tuple[int, ...] = ()

    @property
    def systems(self) -> dict[str, int]:
        """The cut-off of each in hertz, by its name. The hidden reference has none."""
        return {HIDDEN_REFERENCE: 0} | {f"anchor-{hertz}": hertz for hertz in self.anchors} if self.reference else {}


@dataclass(frozen=True, slots=True)
class Pairing:
    pairs: Pairs = Pairs.ALL
    per_item: int = 0
    baseline: str = ""
    runs: RunPairs = RunPairs.MATCHED


@dataclass(frozen=True, slots=True)
class Trigger:
    """A condition on an answer, or on a key of the metadata: one of some values, or a range."""

    name: str
    values: tuple[Value, ...] = ()
    at_least: float | None = None
    at_most: float | None = None
    gaps: tuple[tuple[float, float], ...] = ()  # Between neighbouring points among the values, where a mean can lie.

    def matches(self, value: Value) -> bool:
        if isinstance(value, list):
            return any(map(self.matches, value))
        if isinstance(value, dict):  # A mark, by its label and attributes, or a graded win, by its winner.
            return any(self.matches(part) for key, part in value.items() if isinstance(part, str) and key != "text")
        if value is None or value is NOT_APPLICABLE:
            return False
        if any(low < value < high for low, high in self.gaps):
            return True
        if self.values:
            # Metadata from a CSV file is text, so 3 must meet "3" and true must meet "TRUE".
            return any(
                value == wanted or str(value) == str(wanted) or (isinstance(wanted, bool) and _says(value, wanted))
                for wanted in self.values
            )
        try:
            number = float(value)
        except (TypeError, ValueError):
            return False
        return (self.at_least is None or number >= self.at_least) and (self.at_most is None or number <= self.at_most)


def _says(value: Value, truth: bool) -> bool:
    return str(value).lower() == str(truth).lower()


@dataclass(frozen=True, slots=True)
class Plan:
    overlap: int
    on_disagreement: OnDisagreement
    route: frozenset[Reason]
    answer_triggers: tuple[Trigger, ...]
    metadata_triggers: tuple[Trigger, ...]
    items: int  # The most that are given out; 0 for all.
    suggestions: bool  # Whether answers start from those that came with the items.
    overlap_share: float  # Of the items. The others get one judgment.
    lead_by: int  # The votes by which an answer must lead before no extra rater is called.
    max_raters: int  # For one unit, with the extra ones.
    practice: int
    pass_mark: float
    gold_rate: float  # Hidden gold tasks for each ordinary one.
    repeat_rate: float
    audit_rate: float  # Of the settled units.
    answer_first: bool  # Whether experts answer before they see reasons and votes. Audits switch it on.
    feedback: bool
    once_per_item: bool  # Whether a rater gets at most one unit of an item, repeats aside.
