"""How the lead's own table was laid out, so that an export can give it back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from annotator.model.corrections import ValueGroup


class RowRole(StrEnum):
    """What a column can hold besides a part of an item."""

    ID = "id"
    SYSTEM = "row_system"  # The system of a row that holds one output.
    RUN = "row_run"
    OUTPUT = "row_output"
    OUTPUT_DETAILS = "output_details"
    EMPTY_OUTPUTS = "empty_outputs"


class ItemPart(NamedTuple):
    """What one column holds. Without a name, outputs, gold or suggestions are all in one cell, as an object."""

    group: ValueGroup | RowRole
    name: str = ""


@dataclass(slots=True)
class SourceLayout:
    """The columns of one source, in its own order. It holds no cell of any item."""

    columns: dict[str, ItemPart] = field(default_factory=dict)
    format: str = ""  # As `table_reader.format_of` names it.
    sheet: str | None = None  # Of a workbook.
    has_semicolons: bool = False  # Of a CSV file.
    id_column: str | None = None  # It can hold a field too.
    system: str | None = None  # Of every output, in one system's file.
    # By column and by the type that a text is spelt as: whether such cells had that type, or were text.
    typed: dict[str, dict[str, bool]] = field(default_factory=dict)
    embedded: list[str] = field(default_factory=list)  # The columns whose media were in the file itself.

    @property
    def is_long(self) -> bool:
        """Whether it has a row for each output, with a column that names the system or the run."""
        return any(part.group in (RowRole.SYSTEM, RowRole.RUN) for part in self.columns.values())

    def column_of(self, group: RowRole) -> str | None:
        """Return the first column that holds a part of this group, if any does."""
        return next((column for column, part in self.columns.items() if part.group is group), None)

    def add_columns(self, header: Iterable[str], parts: Mapping[str, ItemPart]) -> None:
        """Add the columns among `parts` that it lacks, each after the one that it follows in a header."""
        order = list(self.columns)
        place = 0
        for column in header:
            if column in self.columns:
                place = order.index(column) + 1
            elif column in parts:
                order.insert(place, column)
                place += 1
        known = {**parts, **self.columns}
        self.columns = {column: known[column] for column in order}


@dataclass(frozen=True, slots=True)
class RowNote:
    """What one row of a source held that its item does not. Most rows need none."""

    source: int
    position: int
    item: int
    system: str | None = None  # The name of the row's one output.
    cells: Mapping[str, Any] = field(default_factory=dict)  # Those that may yet turn out to describe the output.
    # Cells that the study stores in another spelling. Each has a checksum of that, which a correction breaks.
    spellings: Mapping[str, tuple[int, Any]] = field(default_factory=dict)
    other_type: tuple[str, ...] = ()  # The columns in which its cell is the exception to `SourceLayout.typed`.
