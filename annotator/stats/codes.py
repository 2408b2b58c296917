"""Values as small whole numbers, which arrays can count, join and sort."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.intp]
Mask = NDArray[np.bool_]
T = TypeVar("T", covariant=True)
U = TypeVar("U")


def renumbered(numbers: NDArray[Any]) -> tuple[Codes, Codes]:
    """Return the distinct numbers in order, and each number's place among them.

    It is `np.unique`, without the sort where that can be spared.
    """
    if not len(numbers):
        return np.zeros(0, np.intp), np.zeros(0, np.intp)
    if numbers.min() >= 0 and (size := int(numbers.max()) + 1) <= 4 * len(numbers):
        present = np.zeros(size, bool)
        present[numbers] = True
        if present.all():
            return np.arange(size), numbers.astype(np.intp, copy=False)
        return np.flatnonzero(present), (np.cumsum(present) - 1)[numbers]
    if (numbers[1:] >= numbers[:-1]).all():
        first = starts(numbers)
        return numbers[first], np.cumsum(first) - 1
    order = np.argsort(numbers, kind="stable")  # Quick where they are nearly in order, as they are by item.
    ordered = numbers[order]
    places = np.empty(len(numbers), np.intp)
    first = starts(ordered)
    places[order] = np.cumsum(first) - 1
    return ordered[first], places


def starts(*columns: NDArray[Any]) -> Mask:
    """Mark each row that differs from the one before it in any column, and the first."""
    differs = np.ones(len(columns[0]), bool)
    differs[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return differs


def crossed(first: Codes, second: Codes) -> Codes:
    """Return a code for each row, the same for the same combination of two codes."""
    return renumbered(first * (second.max(initial=0) + 1) + second)[1]


def first_rows(codes: Codes) -> Codes:
    """Return the first row of each code. Codes are numbered from 0, with no gaps."""
    rows = np.full(codes.max(initial=-1) + 1, len(codes), np.intp)
    np.minimum.at(rows, codes, np.arange(len(codes)))
    return rows


def in_order_met(codes: Codes) -> Codes:
    """Number the distinct codes anew from 0, in the order of their first rows."""
    codes = renumbered(codes)[1]
    return np.argsort(np.argsort(first_rows(codes)))[codes]


def how_many(numbers: NDArray[Any]) -> int:
    """Count the distinct numbers."""
    return len(renumbered(numbers)[0])


@dataclass(frozen=True, slots=True)
class CodedColumn(Generic[T]):
    """A value for each row, as a place in `terms`. Terms may repeat, or be unused, unless it is `distinct`."""

    codes: Codes
    terms: Sequence[T]
    unique: bool = False  # No term is there twice, which saves looking.

    @staticmethod
    def of(values: Iterable[U]) -> "CodedColumn[U]":
        """Code some values as a distinct column, with the terms in the order of their first rows."""
        rows = list(values)
        places = dict(zip(dict.fromkeys(rows), count()))
        return CodedColumn(np.fromiter(map(places.__getitem__, rows), np.intp, len(rows)), list(places), unique=True)

    @staticmethod
    def joined(parts: Sequence["CodedColumn[U]"]) -> "CodedColumn[U]":
        """Return the rows of several columns, one column after another."""
        offsets = np.cumsum([0, *(len(part.terms) for part in parts)])
        codes = [part.codes + offset for part, offset in zip(parts, offsets, strict=False)]
        terms = list(chain.from_iterable(part.terms for part in parts))
        return CodedColumn(np.concatenate([np.zeros(0, np.intp), *codes]), terms)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> T:
        return self.terms[self.codes.item(row)]

    def only(self, rows: Mask | Codes) -> "CodedColumn[T]":
        """Return some of the rows, with the same terms."""
        return CodedColumn(self.codes[rows], self.terms, self.unique)

    def distinct(self, key: Callable[[T], Hashable] | None = None) -> "CodedColumn[T]":
        """Return the column with each term once, and only those in use.

        With a key, one term stands for all that share it.
        """
        used, codes = renumbered(self.codes)
        terms = self.terms if len(used) == len(self.terms) else [self.terms[code] for code in used.tolist()]
        if self.unique and key is None:
            return CodedColumn(codes, terms, unique=True)
        merged = CodedColumn.of(terms if key is None else map(key, terms))
        if len(merged.terms) == len(terms):
            return CodedColumn(codes, terms, unique=key is None)
        firsts = np.unique(merged.codes, return_index=True)[1]
        return CodedColumn(merged.codes[codes], [terms[first] for first in firsts.tolist()], unique=key is None)

    def in_order(self) -> "CodedColumn[T]":
        """Return the column distinct and with its terms sorted, so that the order of the rows changes no code."""
        column: CodedColumn[Any] = self.distinct()
        order = sorted(range(len(column.terms)), key=column.terms.__getitem__)
        places = np.empty(len(order), np.intp)
        places[order] = np.arange(len(order))
        return CodedColumn(places[column.codes], [column.terms[code] for code in order], unique=True)

    def as_met(self) -> "CodedColumn[T]":
        """Return the column distinct and with its terms in the order of their first rows, as `of` would give it."""
        column = self.distinct()
        order = np.argsort(first_rows(column.codes))
        places = np.empty(len(order), np.intp)
        places[order] = np.arange(len(order))
        return CodedColumn(places[column.codes], [column.terms[code] for code in order.tolist()], unique=True)

    def by_group(self, groups: Codes) -> "CodedColumn[tuple[T, ...]]":
        """Return a row for each group, with the values of its rows. Groups are numbered from 0, with no gaps."""
        codes = self.codes[np.argsort(groups, kind="stable")].tolist()
        ends = np.cumsum(np.bincount(groups)).tolist()
        combinations = CodedColumn.of(tuple(codes[start:end]) for start, end in pairwise([0, *ends]))
        return combinations.map(lambda members: tuple(map(self.terms.__getitem__, members)))

    def counter(self) -> Counter[T]:
        """Count the rows of each value, in the order of their first rows."""
        return Counter(dict(self.as_met().counted()))

    def map(self, function: Callable[[T], U]) -> "CodedColumn[U]":
        """Apply a function to each row's value. It is called once for a term, and not for each row."""
        return CodedColumn(self.codes, [function(term) for term in self.terms])

    def exploded(self: "CodedColumn[Sequence[U]]") -> tuple[Codes, "CodedColumn[U]"]:
        """Make a row of each member of a row's term. Return the row that each came from, and the new column."""
        sizes = np.array([len(term) for term in self.terms], np.intp)
        row_sizes = sizes[self.codes]
        rows = np.repeat(np.arange(len(row_sizes)), row_sizes)
        shift = (np.cumsum(sizes) - sizes)[self.codes] - (np.cumsum(row_sizes) - row_sizes)
        return rows, CodedColumn(np.arange(len(rows)) + shift[rows], list(chain(*self.terms)))

    def groups(self) -> dict[T, Codes]:
        """Return the rows of each term."""
        column = self.distinct()
        order = np.argsort(column.codes.astype(np.min_scalar_type(len(column.terms))), kind="stable")
        return dict(zip(column.terms, np.split(order, np.cumsum(np.bincount(column.codes))), strict=False))

    def array(self, function: Callable[[T], object] | None = None, kind: Any = object) -> NDArray[Any]:
        """Return each row's value, or a function of it, in an array of the dtype `kind`."""
        values = self.terms if function is None else map(function, self.terms)
        return np.fromiter(values, kind, len(self.terms))[self.codes]

    def where(self, test: Callable[[T], object]) -> Mask:
        """Mark the rows whose value passes a test."""
        return self.array(lambda term: bool(test(term)), bool)

    def values(self) -> list[T]:
        """Return each row's value."""
        if len(self.codes) * 8 < len(self.terms):
            return list(map(self.terms.__getitem__, self.codes.tolist()))
        return list(self.array().tolist())

    def counted(self) -> Iterable[tuple[T, int]]:
        """Yield each term that is in use, with the number of its rows."""
        times = np.bincount(self.codes, minlength=len(self.terms)).tolist()
        return ((term, number) for term, number in zip(self.terms, times, strict=True) if number)
