"""Text that stands for a number, a boolean or a date, so that a cell can be written back with the type that it had."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from enum import StrEnum

from annotator.formats.table.rows import TypedNumber

_LONGEST = 40
_FORMS = re.compile(
    r"(?P<number>-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?)"
    r"|(?P<boolean>true|false|TRUE|FALSE)"
    r"|(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2}(?: [0-9:.+-]{8,})?|[0-9]{2}:[0-9]{2}:[0-9.]{2,})"
)


class CellType(StrEnum):
    """What a cell holds, where that is not text."""

    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"  # A day, a time of day, or both.


def apparent_type(text: str) -> CellType | None:
    """Return the type that a text is spelt as. A number with leading zeros, such as 007, is only text."""
    match = _FORMS.fullmatch(text) if len(text) <= _LONGEST else None
    return CellType(str(match.lastgroup)) if match else None


def other_than_text(cells: Iterable[object]) -> list[int]:
    """Return the indexes of the cells that are empty, are no plain string, or are spelt as another type."""
    return [
        index
        for index, cell in enumerate(cells)
        if type(cell) is not str or not cell or (len(cell) <= _LONGEST and _FORMS.fullmatch(cell))
    ]


class TypedText(str):
    """The text of a cell that its file held as a number, a boolean or a date."""

    __slots__ = ()

    @property
    def value(self) -> int | float | bool | date | time | str:
        """The value that the text stands for, or the plain text if it spells none."""
        cell_type = apparent_type(self)
        if cell_type is CellType.NUMBER:
            return int(self) if self.lstrip("-").isdecimal() else TypedNumber(str(self))
        if cell_type is CellType.BOOLEAN:
            return self.lower() == "true"
        if cell_type is CellType.DATE:
            with suppress(ValueError):
                if " " in self:
                    return datetime.fromisoformat(self)
                return time.fromisoformat(self) if ":" in self else date.fromisoformat(self)
        return str(self)

    @property
    def json_value(self) -> int | float | bool | str:
        """The value as JSON can hold it, which leaves a date as text."""
        value = self.value
        return str(self) if isinstance(value, date | time) else value
