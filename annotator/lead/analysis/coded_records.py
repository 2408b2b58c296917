"""Records of which there may be a million: arrays of codes, which become objects only where they are looked at."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

import numpy as np

from annotator.stats.codes import CodedColumn, Codes, Mask

T = TypeVar("T")


@dataclass(frozen=True, slots=True, eq=False)
class CodedRecords(Sequence[T]):
    """A sequence of records, with their items, their raters and all the rest as three coded columns."""

    shapes: CodedColumn[T]  # A record that is like the row's, but for its item, rater and time.
    items: CodedColumn[str]
    raters: CodedColumn[str]
    _record: Callable[[int], T]
    _places: Codes

    @staticmethod
    def lazy(
        shapes: CodedColumn[T], items: CodedColumn[str], raters: CodedColumn[str], record: Callable[[int], T]
    ) -> "CodedRecords[T]":
        """Return records that the function `record` builds from their row, when each is first looked at."""
        known: dict[int, T] = {}

        def once(place: int) -> T:
            if place not in known:
                known[place] = record(place)
            return known[place]

        return CodedRecords(shapes, items, raters, once, np.arange(len(shapes)))

    @staticmethod
    def of(records: Sequence[Any], shape: Callable[[Any], Hashable] = id) -> "CodedRecords[Any]":
        """Code records that exist already. `shape` gives all that a reader of `shapes` looks at."""
        if isinstance(records, CodedRecords):
            return records
        places = np.arange(len(records))
        items = CodedColumn.of(getattr(record, "item", "") for record in records).in_order()
        raters = CodedColumn.of(getattr(record, "rater", "") for record in records).in_order()
        shapes = CodedColumn(places, records).distinct(shape)
        return CodedRecords(shapes, items, raters, records.__getitem__, places)

    def only(self, rows: Mask | Codes) -> "CodedRecords[T]":
        """Return some of the rows."""
        return CodedRecords(
            shapes=self.shapes.only(rows),
            items=self.items.only(rows),
            raters=self.raters.only(rows),
            _record=self._record,
            _places=self._places[rows],
        )

    def where(self, test: Callable[[T], object]) -> "CodedRecords[T]":
        """Return the records that pass a test, which may look at the shape alone."""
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
