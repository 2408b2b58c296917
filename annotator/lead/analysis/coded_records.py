"""Records of which there may be a million: arrays of codes, which become objects only where they are looked at."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np

from annotator.stats.codes import Codes, Column, Mask

T = TypeVar("T")


@dataclass(frozen=True, slots=True, eq=False)
class Coded(Sequence[T]):
    shapes: Column[T]  # A record that is like the row's, but for its item, rater and time.
    items: Column[str]
    raters: Column[str]
    _record: Callable[[int], T]
    _places: Codes

    @staticmethod
    def made(shapes: Column[T], items: Column[str], raters: Column[str], record: Callable[[int], T]) -> "Coded[T]":
        known: dict[int, T] = {}

        def once(place: int) -> T:
            return known[place] if place in known else known.setdefault(place, record(place))

        return Coded(shapes, items, raters, once, np.arange(len(shapes)))

    @staticmethod
    def of(records: Sequence[Any], shape: Callable[[Any], Hashable] = id) -> "Coded[Any]":
        """`shape` gives all that a reader of `shapes` looks at."""
        if isinstance(records, Coded):
            return records
        places = np.arange(len(records))
        items, raters = (Column.of(getattr(one, name, "") for one in records).in_order() for name in ("item", "rater"))
        return Coded(Column(places, records).distinct(shape), items, raters, records.__getitem__, places)

    def only(self, rows: Mask | Codes) -> "Coded[T]":
        columns = self.shapes.only(rows), self.items.only(rows), self.raters.only(rows)
        return Coded(*columns, self._record, self._places[rows])

    def where(self, test: Callable[[T], object]) -> "Coded[T]":
        """The test may look at the shape alone."""
        return self.only(self.shapes.where(test))

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[T]:
        return map(self._record, self._places.tolist())

    @overload
    def __getitem__(self, at: int) -> T: ...
    @overload
    def __getitem__(self, at: slice) -> list[T]: ...
    def __getitem__(self, at: int | slice) -> T | list[T]:
        if isinstance(at, slice):
            return list(map(self._record, self._places[at].tolist()))
        return self._record(int(self._places[at]))
