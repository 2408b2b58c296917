"""Pairs the things of one list with those of another."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from annotator.stats.distances import Floats


def equal(first: Sequence[Hashable], second: Sequence[Hashable]) -> NDArray[np.bool_]:
    """Return a matrix that marks where a value of the first list equals one of the second."""
    codes: dict[Hashable, int] = {}
    rows = np.array([codes.setdefault(value, len(codes)) for value in first], dtype=int)
    columns = np.array([codes.setdefault(value, len(codes)) for value in second], dtype=int)
    return np.asarray(rows[:, None] == columns)


def best(scores: Floats, allowed: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Match rows to columns by the Hungarian method: the most allowed pairs, and of those the highest total score."""
    if not allowed.any():
        return []
    if allowed.sum(axis=0).max() == allowed.sum(axis=1).max() == 1:
        return [(int(row), int(column)) for row, column in np.argwhere(allowed)]
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(np.where(allowed, 2 * min(scores.shape) + scores, 0), maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if allowed[row, column]]
