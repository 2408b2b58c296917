"""Records of which there may be a million: arrays of codes, which become objects only where they are looked at."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np

from annotator.stats.codes import CodedColumn, Codes, Mask

T = TypeVar("T")


@dataclass(frozen=True, slots=True, eq=False)
class CodedRecords(Sequence[T]):
    shapes: CodedColumn[T]  # A record that is like the row's, but for its item, rater and time.
    items: CodedColumn[str]
    raters: CodedColumn[str]
    _record: Callable[[int], T]
    _places: Codes

    @staticmethod
    def made(
        shapes: CodedColumn[T], items: CodedColumn[str], raters: CodedColumn[str], record: Callable[[int], T]
    ) -> "CodedRecords[T]":
        known: dict[int, T] = {}

        def once(place: int) -> T:
            return known[place] if place in known else known.setdefault(place, record(place))

        return CodedRecords(shapes, items, raters, once, np.arange(len(shapes)))

    @staticmethod
    def of(records: Sequence[Any], shape: Callable[[Any], Hashable] = id) -> "CodedRecords[Any]":
        """`shape` gives all that a reader of `shapes` looks at."""
        if isinstance(records, CodedRecords):
            return records
        places = np.arange(len(records))
        items, raters = (
            CodedColumn.of(getattr(one, name, "") for one in records).in_order() for name in ("item", "rater")
        )
        return CodedRecords(CodedColumn(places, records).distinct(shape), items, raters, records.__getitem__, places)

    def only(self, rows: Mask | Codes) -> "CodedRecords[T]":
        columns = self.shapes.only(rows), self.items.only(rows), self.raters.only(rows)
        return CodedRecords(*columns, self._record, self._places[rows])

    def where(self, test: Callable[[T], object]) -> "CodedRecords[T]":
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
