"""Distances between coded values, summed in the two ways that alpha needs, without items x values x values arrays."""

from collections.abc import Callable, Hashable, Sequence
from itertools import permutations
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Pairwise: TypeAlias = Callable[[Ints, Ints], Floats]

_BLOCK = 1_000_000  # Distances held in memory at once.


class Distance(Protocol):
    """A distance between the codes of values."""

    def within(self, groups: Ints, codes: Ints) -> Floats:
        """Return, for each group, the sum of distances over all ordered pairs of its values."""

    def against(self, totals: Floats) -> Floats:
        """Return, for each code, the sum of its distances to `totals[code]` copies of every code."""


def sums(groups: Ints, weights: NDArray[np.float64] | Ints | None = None, size: int = 0) -> Floats:
    """Sum the weights of each group, or with none count its entries. The result has `size` entries or more."""
    return np.bincount(groups, weights, size).astype(np.float64)


def _cells(groups: Ints, codes: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the distinct (group, code) cells in order of group, and how often each occurs."""
    width = int(codes.max()) + 1
    cells, counts = np.unique(groups * width + codes, return_counts=True)
    return cells // width, cells % width, counts.astype(np.float64)


class Nominal:
    """The distance that is 0 between equal values, and 1 between any others."""

    def within(self, groups: Ints, codes: Ints) -> Floats:
        rows = int(groups.max()) + 1
        width = int(codes.max()) + 1
        if rows * width <= 4 * len(codes):  # A table of counts is then quicker than a sort.
            table = sums(groups * width + codes, size=rows * width).reshape(rows, width)
            return np.asarray(np.einsum("ij->i", table) ** 2 - np.einsum("ij,ij->i", table, table))
        group, _, counts = _cells(groups, codes)
        return sums(groups) ** 2 - sums(group, counts**2)

    def against(self, totals: Floats) -> Floats:
        return np.asarray(totals.sum() - totals)


class Squared:
    """Squared difference: interval alpha on values, and ordinal alpha on mid-ranks."""

    def __init__(self, positions: Floats) -> None:
        # Centred, so that large values with small differences keep their digits.
        self._positions = positions - np.median(positions)

    def within(self, groups: Ints, codes: Ints) -> Floats:
        values = self._positions[codes]
        sizes = sums(groups)
        means = sums(groups, values) / sizes
        return 2 * sizes * sums(groups, (values - means[groups]) ** 2)

    def against(self, totals: Floats) -> Floats:
        squares = (self._positions - np.average(self._positions, weights=totals)) ** 2
        return np.asarray(totals.sum() * squares + totals @ squares)


class Tabulated:
    """Any distance that can be computed for two arrays of codes."""

    def __init__(self, between: Pairwise) -> None:
        self._between = between

    def within(self, groups: Ints, codes: Ints) -> Floats:
        group, code, counts = _cells(groups, codes)
        result = np.zeros(int(group[-1]) + 1)
        first = np.arange(len(group))
        for gap in range(1, len(group)):
            first = first[first + gap < len(group)]
            first = first[group[first] == group[first + gap]]
            if not len(first):
                break
            second = first + gap
            pairs = counts[first] * counts[second] * self._between(code[first], code[second])
            result += 2 * sums(group[first], pairs, len(result))
        return result

    def against(self, totals: Floats) -> Floats:
        codes = np.arange(len(totals))
        blocks = np.array_split(codes, min(len(codes), len(codes) ** 2 // _BLOCK + 1))
        return np.concatenate([self._between(block[:, None], codes[None, :]) @ totals for block in blocks])


def mid_ranks(totals: Floats) -> Floats:
    """Return the middle rank of each value, from the counts of the values in ascending order."""
    return np.cumsum(totals) - totals / 2


def ratio(values: Floats) -> Tabulated:
    """Return Krippendorff's ratio distance: the square of a difference over its sum."""

    def between(a: Ints, b: Ints) -> Floats:
        total = values[a] + values[b]
        return np.asarray(((values[a] - values[b]) / np.where(total == 0, 1, total)) ** 2)

    return Tabulated(between)


def _shared(first: Sequence[frozenset[Hashable]], second: Sequence[frozenset[Hashable]]) -> Pairwise:
    """Return a function that counts the members that a coded set of `first` shares with one of `second`."""
    column = {member: number for number, member in enumerate(frozenset().union(*first, *second))}

    def bits(sets: Sequence[frozenset[Hashable]]) -> NDArray[np.uint8]:
        table = np.zeros((len(sets), len(column) + 1), dtype=bool)
        for row, members in enumerate(sets):
            table[row, [column[member] for member in members]] = True
        return np.packbits(table, axis=1).T

    columns = list(zip(bits(first), bits(second), strict=True))
    return lambda a, b: np.asarray(sum(np.bitwise_count(x[a] & y[b]).astype(np.float64) for x, y in columns))


def of_sets(sets: Sequence[frozenset[Hashable]], *, masi: bool) -> Tabulated:
    """Return the Jaccard distance, or MASI (Passonneau 2006), which also weighs containment. Two empty sets agree."""
    shared = _shared(sets, sets)
    sizes = np.array([len(members) for members in sets], dtype=np.float64)

    def between(a: Ints, b: Ints) -> Floats:
        both = shared(a, b)
        either = sizes[a] + sizes[b] - both
        similarity = both / np.maximum(either, 1)
        if masi:
            similarity = similarity * np.where(both == np.minimum(sizes[a], sizes[b]), 2 / 3, 1 / 3)
        return np.where(both == either, 0.0, 1 - similarity)

    return Tabulated(between)


def kendall(rankings: Sequence[Sequence[Hashable]]) -> Tabulated:
    """Return the Kendall distance: the share of pairs that two rankings put in opposite orders.

    A place may be a tuple of things that tie.

    A tie against an order counts half. Only pairs that both rank count, and with none the distance is a half.
    """
    ranked: list[frozenset[Hashable]] = []  # Each ranking's ordered pairs.
    above: list[frozenset[Hashable]] = []  # Of those, the pairs whose first stands above their second.
    for ranking in rankings:
        position: dict[Hashable, int] = {}
        for number, place in enumerate(ranking):
            for name in place if isinstance(place, tuple) else [place]:
                position[name] = number
        pairs = list(permutations(position, 2))
        ranked.append(frozenset(pairs))
        above.append(frozenset(pair for pair in pairs if position[pair[0]] < position[pair[1]]))
    common = _shared(ranked, ranked)
    held = _shared(above, ranked)
    same = _shared(above, above)

    def between(a: Ints, b: Ints) -> Floats:
        # Each ordered pair that one has as "above" and the other has not adds half a pair.
        pairs = common(a, b)
        return np.where(pairs > 0, (held(a, b) + held(b, a) - 2 * same(a, b)) / np.maximum(pairs, 1), 0.5)

    return Tabulated(between)
