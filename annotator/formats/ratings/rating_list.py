"""Many ratings in little memory, which can be read by the row or down a column."""

from array import array
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, overload

from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.table.rows import TableRow, as_text


@dataclass(frozen=True, slots=True, eq=False)
class _Shape:
    """What many ratings have in common: all but their line and their cells."""

    source: str
    typed: bool
    unit: str
    names: tuple[str, ...]  # Of the cells.
    columns: Mapping[str, str]

    def place_of(self, column: str | None) -> int | None:
        return self.names.index(column) if column and column in self.names else None

    def rating(self, line: int, cells: tuple[Any, ...]) -> RatingRow:
        by_name = dict(zip(self.names, cells, strict=True))
        return RatingRow(TableRow(self.source, line, by_name, self.typed, self.unit), self.columns)


class RatingList(Sequence[RatingRow]):
    """A list of ratings that keeps each text once, and builds a RatingRow only when one is asked for."""

    def __init__(self, ratings: Iterable[RatingRow] = ()) -> None:
        self._known_shapes: dict[Hashable, _Shape] = {}
        self._shapes: list[_Shape] = []
        self._lines = array("q")
        self._cells: list[tuple[Any, ...]] = []
        texts: dict[str, str] = {}
        shared = texts.setdefault
        shape = None
        for rating in ratings:
            shape = self._shape_of(rating, shape)
            cells = [shared(cell, cell) if type(cell) is str else cell for cell in rating.row.cells.values()]
            self._shapes.append(shape)
            self._lines.append(rating.row.line)
            self._cells.append(tuple(cells))

    @classmethod
    def of(cls, ratings: Iterable[RatingRow]) -> "RatingList":
        """Return ratings as a RatingList, without copying those that are one."""
        return ratings if isinstance(ratings, RatingList) else cls(ratings)

    def _shape_of(self, rating: RatingRow, likely: _Shape | None) -> _Shape:
        row = rating.row
        names = tuple(row.cells)
        if (
            likely
            and likely.columns is rating.columns
            and likely.names == names
            and (likely.source, likely.typed, likely.unit) == (row.source, row.typed, row.unit)
        ):
            return likely
        key = (row.source, row.typed, row.unit, names, tuple(rating.columns.items()))
        if key not in self._known_shapes:
            self._known_shapes[key] = _Shape(row.source, row.typed, row.unit, names, rating.columns)
        return self._known_shapes[key]

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[RatingRow]:
        return map(_Shape.rating, self._shapes, self._lines, self._cells)

    @overload
    def __getitem__(self, place: int) -> RatingRow: ...

    @overload
    def __getitem__(self, place: slice) -> "RatingList": ...

    def __getitem__(self, place: int | slice) -> "RatingRow | RatingList":
        if not isinstance(place, slice):
            return self._shapes[place].rating(self._lines[place], self._cells[place])
        part = RatingList()
        part._shapes = self._shapes[place]
        part._lines = self._lines[place]
        part._cells = self._cells[place]
        return part

    def __setitem__(self, place: int, rating: RatingRow) -> None:
        self._shapes[place] = self._shape_of(rating, self._shapes[place])
        self._lines[place] = rating.row.line
        self._cells[place] = tuple(rating.row.cells.values())

    def columns_with_roles(self) -> set[str]:
        """Return the columns that play a role in any rating."""
        return {name for shape in set(self._shapes) for name in shape.columns.values()}

    def change_roles(self, change: Callable[[Mapping[str, str]], Mapping[str, str]]) -> None:
        """Give each rating the column of each role that `change` makes of its present ones."""
        changed = {shape: replace(shape, columns=change(shape.columns)) for shape in set(self._shapes)}
        self._shapes = [changed[shape] for shape in self._shapes]

    def texts(self, role: str) -> list[str]:
        """Return each rating's text in a role, with any spaces around it."""
        return self._texts({shape: shape.place_of(shape.columns.get(role)) for shape in set(self._shapes)})

    def texts_in(self, column: str) -> list[str]:
        """Return each rating's text in a column, with any spaces around it."""
        return self._texts({shape: shape.place_of(column) for shape in set(self._shapes)})

    def _texts(self, places: Mapping[_Shape, int | None]) -> list[str]:
        distinct = set(places.values())
        if distinct <= {None}:
            return [""] * len(self)
        if len(distinct) == 1:
            cells = list(map(itemgetter(*distinct), self._cells))
        else:
            pairs = zip(map(places.__getitem__, self._shapes), self._cells, strict=True)
            cells = ["" if place is None else row[place] for place, row in pairs]
        return cells if set(map(type, cells)) == {str} else list(map(as_text, cells))

    def keys_without(self, roles: Collection[str]) -> list[Hashable]:
        """Return a key for each rating. Those with one key have the same cells in every role but these."""
        keys: list[Hashable] = []
        start = 0
        for shape, run in groupby(self._shapes):
            rows = self._cells[start : start + len(list(run))]
            start += len(rows)
            wanted = {column for role, column in shape.columns.items() if role not in roles}
            columns = [_keys([row[place] for row in rows]) for place, name in enumerate(shape.names) if name in wanted]
            keys += zip([shape] * len(rows), *columns, strict=True)
        return keys


def _keys(cells: list[Any]) -> list[Any]:
    """Return keys that tell apart `1`, `1.0`, `true` and `"1"`, and that a list can have too."""
    return [cell if type(cell) is str else (type(cell), as_text(cell)) for cell in cells]
