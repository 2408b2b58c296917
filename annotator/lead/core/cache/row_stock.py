"""Keeps the cache's rows of the items that were worked out, as codes, so that arrays can copy them for twins."""

from array import array
from collections.abc import Hashable, Sequence
from itertools import accumulate, chain, repeat
from typing import Any

import numpy as np

from annotator.stats.codes import CodedColumn, Codes
from annotator.store.key.cache_blocks import Row

NO_TASK = -1
_BYTES_OF_CODE = 4
_BYTES_OF_TERM = 150  # Apart from its characters.


def _taken(numbers: "array[int]", places: Codes) -> Codes:
    return np.frombuffer(numbers, np.intc)[places].astype(np.intp)


class _Column:
    """A column that grows, in which each value is kept once."""

    def __init__(self) -> None:
        self._codes = array("i")
        self._terms: list[Any] = []
        self._code_of: dict[Hashable, int] = {}
        self.size = 0  # About how many bytes it takes.

    def extend(self, cells: Sequence[Hashable]) -> None:
        """Append some rows."""
        new = [cell for cell in dict.fromkeys(cells) if cell not in self._code_of]
        self._code_of.update(zip(new, range(len(self._terms), len(self._terms) + len(new)), strict=True))
        self._terms += new
        self._codes.extend(map(self._code_of.__getitem__, cells))
        characters = sum(len(cell) for cell in new if isinstance(cell, str))
        self.size += _BYTES_OF_CODE * len(cells) + _BYTES_OF_TERM * len(new) + characters

    def rows(self, rows: Codes) -> CodedColumn[Any]:
        """Return some rows as a distinct column."""
        column = CodedColumn(_taken(self._codes, rows), self._terms, unique=True).distinct()
        return CodedColumn(column.codes, list(column.terms), unique=True)


class RowStock:
    """The rows of one table, for items that are numbered from 0 in the order of adding."""

    def __init__(self, width: int, rater_column: int | None) -> None:
        self._columns = [_Column() for _ in range(width)]
        self._rater_column = rater_column
        self._starts = array("i", [0])  # The first row of each item, and of the next to come.
        self._task_places = array("i")

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        return sum(column.size for column in self._columns)

    def extend(self, rows: Sequence[Sequence[Row]], task_places: Sequence[dict[Hashable, int]]) -> None:
        """Add the rows of some items. For each, `task_places` has the place of each rater's task among the item's."""
        width = len(self._columns)
        sizes = list(map(len, rows))
        cells = list(chain.from_iterable(chain.from_iterable(rows)))
        if len(cells) != sum(sizes) * width:
            raise ValueError(f"A row does not have {width} values.")
        for number, column in enumerate(self._columns):
            column.extend(cells[number::width])
        self._starts.extend(accumulate(sizes, initial=self._starts.pop()))
        if self._rater_column is not None:
            for_each_row = chain.from_iterable(map(repeat, task_places, sizes))
            self._task_places.extend(map(dict.get, for_each_row, cells[self._rater_column :: width], repeat(NO_TASK)))

    def rows_of(self, items: Codes) -> tuple[Codes, Codes]:
        """Return the rows of some items, one item after the other, and for each row its item's place in `items`."""
        starts = _taken(self._starts, items)
        sizes = _taken(self._starts, items + 1) - starts
        owners = np.repeat(np.arange(len(items)), sizes)
        first_of_owner = np.cumsum(sizes) - sizes
        return np.arange(len(owners)) + (starts - first_of_owner)[owners], owners

    def columns(self, rows: Codes) -> list[CodedColumn[Any]]:
        """Return the cells of some rows."""
        return [column.rows(rows) for column in self._columns]

    def task_places(self, rows: Codes) -> Codes:
        """Return for some rows the place of their task among their item's, or `NO_TASK`."""
        return _taken(self._task_places, rows)
