"""Data files on their way into a study: what they hold, what each column is for, and the work that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, TypedDict

from annotator.model.corrections import CorrectionOptions
from annotator.model.parts import Each
from annotator.model.settings import Kind

# What a column is for. A field's role is FIELD and its name; a column with no role is metadata.
ID = "id"
SYSTEM = "system"
RUN = "run"
OUTPUT = "output"
OWN_OUTPUT = "own_output"  # Of the system that the column is named for, or that follows after a colon.
FIELD = "field:"
TABLE_PATTERNS = "*.csv *.tsv *.jsonl *.ndjson *.json *.gz *.xlsx *.parquet *.txt *.eval *.traj *.xml"


@dataclass(frozen=True, slots=True)
class SourceColumn:
    """A column of a data file, with some of its cells."""

    name: str  # With dots for nested keys.
    kind: Kind
    examples: tuple[str, ...]  # One for each of the first rows.
    has_calls: bool = False  # It holds transcripts with tool calls.
    keys: frozenset[str] = frozenset()  # Of its cells that are objects, as those of `outputs` are.
    is_sparse: bool = False  # Some rows lack it, as those of JSON can.
    list_of: str = ""  # What a column of the kind LIST lists: criteria, passages or claims.

    @property
    def is_content(self) -> bool:
        """Whether it holds media or running text, and not names, ids, dates or numbers."""
        filled = [example for example in self.examples if example]
        return self.kind is not Kind.TEXT or 2 * sum(map(is_prose, filled)) > len(filled)


def is_prose(text: str) -> bool:
    """Tell whether a cell looks like running text."""
    letters = sum(map(str.isalpha, text))
    return (letters > 8 and len(text.split()) > 2) or (letters > 5 and not text.isascii())


class Layout(StrEnum):
    """Where the raters are in a table of ratings."""

    LONG = "long"  # A row for each rating.
    RATER_COLUMNS = "rater-columns"
    RATER_ROWS = "rater-rows"


@dataclass(frozen=True, slots=True)
class TableFile:
    """Where rows come from, and what cannot be told from their file."""

    path: Path
    _: KW_ONLY
    encoding: str | None = None
    header: Sequence[str] | None = None  # The columns of a file that names none. Empty gives `column 1`, `column 2`, …
    sheet: str | None = None
    records: str | None = None  # The dotted path of the list in a JSON file.
    format: str | None = None  # An ending without its dot, in place of the file's own.
    layout: str | None = None  # Of a table of ratings: a `Layout`.
    files: tuple[Path, ...] = ()  # Several files of ratings that are read together. The path is then their folder.
    recode: Mapping[str, str] | None = None  # What values of ratings mean. An empty meaning is a missing value.
    most_rows: int | None = None  # Reading stops there, where only the file's head is of interest.
    # With either of these, the path is only a name for messages.
    data: bytes | None = field(default=None, repr=False)
    frame: Any = field(default=None, repr=False, compare=False)

    @property
    def in_memory(self) -> bool:
        return self.data is not None or self.frame is not None

    @property
    def folder(self) -> Path:
        """Where its media paths start."""
        return self.path.absolute() if self.path.is_dir() else self.path.absolute().parent

    @property
    def how(self) -> dict[str, Any]:
        """Its keywords, to read it the same way again."""
        return {
            key: getattr(self, key) for key in ("encoding", "header", "sheet", "records", "format", "data", "frame")
        }


class ReadOptions(TypedDict, total=False):
    """The keywords of a `TableFile` that callers give."""

    encoding: str | None
    header: Sequence[str] | None
    sheet: str | None
    records: str | None
    format: str | None


class RatingTableOptions(ReadOptions, total=False):
    """How to read a table of ratings."""

    layout: str | None
    recode: Mapping[str, str] | None


class AddOptions(ReadOptions, total=False):
    """How to read a table, and what callers choose when they add it."""

    per_system: bool
    run_column: str | None
    join: str | None
    sample: int | None
    strata: Sequence[str]
    seed: int
    skip_bad: bool
    update: bool
    keep_judgments: bool
    reason: str
    dry_run: bool


class Join(StrEnum):
    """How an output finds its item."""

    ID = "id"
    TEXT = "text"  # By the fields that its row repeats.
    LINE = "line"  # The nth row belongs to the nth row of the items' file.


@dataclass(frozen=True, slots=True)
class SampleOptions:
    """How to draw a sample of the items."""

    size: int
    strata: tuple[str, ...] = ()  # Columns. Each combination of their values keeps its share.
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Batch:
    """Files from one folder that have the same columns."""

    paths: tuple[Path, ...]
    columns: tuple[SourceColumn, ...]
    roles: Mapping[str, str] = field(default_factory=dict)
    how: Mapping[str, Any] = field(default_factory=dict)  # The keywords of `TableFile` that it was read with.
    per_system: bool = False  # Its paths are folders, each of one system's files.
    notes: tuple[str, ...] = ()  # On how its files were read.
    sheets: tuple[str, ...] = ()  # Of a workbook that has several to choose from.

    def having(self, role: str) -> list[SourceColumn]:
        """Return the columns that have a role."""
        return [column for column in self.columns if self.roles.get(column.name, "").startswith(role)]


@dataclass(frozen=True, slots=True)
class Source(TableFile):
    """How one table becomes items or outputs."""

    id_column: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # By field, `outputs.SYSTEM`, `gold.QUESTION` or `output`.
    system: str | None = None  # Of every output in the file.
    system_column: str | None = None
    run_column: str | None = None  # It tells apart the rows that one system has for one item.
    joins: bool = False  # Its rows add outputs to items that exist, and make none.
    keep_empty: bool = False
    outside_media: bool = False
    hidden: frozenset[str] = frozenset()  # Columns that are metadata, even if named as a field or as outputs.
    sparse: frozenset[str] = frozenset()  # Columns that are known to be there, though some rows lack them.
    join: Join | None = None  # Unless it is set, by id where rows have one, and else by text.
    sample: SampleOptions | None = None  # Drawn once, over all the sources that have it.
    skip_bad: bool = False
    update: CorrectionOptions | None = None  # With it, a row that differs from its item corrects the item.
    # Other ways to read a row, in the export of a study whose files had different columns.
    alternatives: tuple["Source", ...] = ()

    @property
    def by_system(self) -> bool:
        """Whether each row holds one system's output, so that an item spans several rows."""
        return self.system is not None or self.system_column is not None

    @property
    def is_long(self) -> bool:
        """Whether it can have several rows for one item: one for each system, or for each run."""
        return self.system_column is not None or self.run_column is not None


@dataclass(frozen=True, slots=True)
class Survey:
    """How much there is to judge."""

    items: Mapping[frozenset[str], int]  # How many items have just the outputs with these names.
    field_seconds: float  # To take in one item's fields.
    output_seconds: float  # To take in one output.
    begun: bool = False  # Tasks were sent or answered, so the questions and the pairs are fixed.
    given: int = 0  # How many items were given out.
    # Where a study's items differ in their systems: those of each, in the order in which a sample takes them.
    ranked: Sequence[frozenset[str]] = ()
    runs: Mapping[str, str] = field(default_factory=dict)  # The system of each output's name that has a run.
    parts: Mapping[Each, float] = field(default_factory=dict)  # The mean number in one field or output.
    notices: Sequence[str] = ()  # What the lead should know of the rows before they become items.

    @property
    def systems(self) -> tuple[str, ...]:
        return tuple(sorted({self.runs.get(name, name) for names in self.items for name in names}))


@dataclass(frozen=True, slots=True)
class Workload:
    """The work that a plan needs."""

    items: int
    units: int
    judgments: int
    raters: int
    seconds_each: float

    @property
    def judgments_per_rater(self) -> int:
        return -(-self.judgments // max(self.raters, 1))

    @property
    def hours_per_rater(self) -> float:
        return self.judgments_per_rater * self.seconds_each / 3600
