"""Notices blank and repeated rows, so that the lead hears why a table has fewer items than rows."""

from dataclasses import replace
from pathlib import Path

from annotator.base.words import count
from annotator.formats.table.rows import TableRow

_MOST_NAMED = 5


class _Tally:
    """Counts rows of one kind, and keeps the places of the first few."""

    def __init__(self) -> None:
        self.rows = 0
        self._places: list[str] = []
        self._has_more = False

    def add(self, row: TableRow, rows: int) -> None:
        """Count some rows at the place of `row`."""
        self.rows += rows
        if len(self._places) < _MOST_NAMED:
            self._places.append(replace(row, source=Path(row.source).name).place)
        else:
            self._has_more = True

    @property
    def places(self) -> str:
        return "; ".join([*self._places, "and more"] if self._has_more else self._places)


class RowsWithoutItems:
    """Counts the rows that make no item of their own."""

    def __init__(self) -> None:
        self._blank = _Tally()
        self._repeated = _Tally()

    def note_blanks_above(self, row: TableRow) -> None:
        """Count the blank rows just above a row, if there are any."""
        if row.blanks_above:
            self._blank.add(replace(row, line=row.line - row.blanks_above), row.blanks_above)

    def note_repeat(self, row: TableRow) -> None:
        """Count a row that stands for the item of an earlier row."""
        self._repeated.add(row, 1)

    def notices(self) -> list[str]:
        """Return a message for each kind of row that was met."""
        notices = []
        if self._blank.rows:
            notices.append(f"Skipped {count(self._blank.rows, 'blank row')} ({self._blank.places}).")
        if self._repeated.rows:
            notices.append(
                f"Found {count(self._repeated.rows, 'row')} with the same item as an earlier row "
                f"({self._repeated.places}). Such rows share one item and its labels."
            )
        return notices
