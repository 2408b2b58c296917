"""Pairs the things of one list with those of another."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from annotator.stats.distances import Floats


def equal(first: Sequence[Hashable], second: Sequence[Hashable]) -> NDArray[np.bool_]:
    codes: dict[Hashable, int] = {}
    a, b = (np.array([codes.setdefault(one, len(codes)) for one in side], dtype=int) for side in (first, second))
    return np.asarray(a[:, None] == b)


def best(scores: Floats, allowed: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The most pairs that are allowed, and of those the highest total score, by the Hungarian method."""
    if not allowed.any():
        return []
    if allowed.sum(axis=0).max() == allowed.sum(axis=1).max() == 1:
        return [(int(row), int(column)) for row, column in np.argwhere(allowed)]
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(np.where(allowed, 2 * min(scores.shape) + scores, 0), maximize=True)
    return [(int(row), int(column)) for row, column in zip(rows, columns, strict=True) if allowed[row, column]]
