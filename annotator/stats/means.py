"""Weighted means of several systems at once, with their joint covariance and 95% intervals.

The variance is the jackknife's, leaving out one item at a time. Over raters too, it is that over items plus that over
raters, less that over their pairs, which both hold (Cameron, Gelbach and Miller 2011).
"""

import math
from dataclasses import dataclass

import numpy as np

from annotator.stats.alpha_intervals import MIN_ITEMS
from annotator.stats.distances import Floats, Ints, sums

_NOTHING = 1e-18
_UNSEEN = 2


@dataclass(frozen=True, slots=True)
class AnswerArrays:
    """A row for each answer, with codes from 0 and no gaps. A mean is the sum of `parts` over that of `weights`."""

    systems: Ints
    items: Ints
    raters: Ints
    parts: Floats
    weights: Floats


@dataclass(frozen=True, slots=True)
class Range:
    """Where values can lie, and the usual `step` between two that differ."""

    low: float = -math.inf
    high: float = math.inf
    step: float = 1.0
    far: float | None = None  # How far out a rare value can lie, where the range has no end. 0 where none can.


SHARE = Range(0, 1, far=0)


def edit_rate(length: float) -> Range:
    """Return the range of an edit rate, for texts of this mean length.

    Edits come a few at a time, and at worst a whole text is wrong.
    """
    return Range(0, step=min(2 / max(length, 1), 1), far=1)


@dataclass(frozen=True, slots=True)
class Means:
    """Each system's mean, and the numbers of items and raters that it rests on."""

    values: Floats
    intervals: Floats  # Rows of low and high, of NaN where a system has too few items.
    covariance: Floats
    freedom: Floats  # Degrees of freedom, for each system.
    items: Ints
    raters: Ints


def _jackknife(sample: AnswerArrays, groups: Ints, values: Floats) -> tuple[Floats, Ints]:
    """Return the covariance from leaving out one group at a time, and how many groups each system stands in."""
    from scipy.sparse import csr_array

    size = len(values)
    keys, cells = np.unique(groups * size + sample.systems, return_inverse=True)
    rows, systems = np.divmod(keys, size)
    counts = np.bincount(systems, minlength=size)
    rest = sums(sample.systems, sample.weights)[systems] - sums(cells, sample.weights)
    residuals = sums(cells, sample.parts - values[sample.systems] * sample.weights)
    moves = np.divide(residuals, rest, out=np.zeros(len(keys)), where=rest > 1e-9) * np.sqrt(1 - 1 / counts[systems])
    table = csr_array((moves, (rows, systems)), shape=(rows[-1] + 1, size))
    return (table.T @ table).toarray(), counts


def _positive(matrix: Floats) -> Floats:
    """Clip a matrix's eigenvalues at 0. A difference of covariances can give some contrast a variance below zero."""
    roots, vectors = np.linalg.eigh(matrix)
    return np.asarray((vectors * roots.clip(0)) @ vectors.T)


def estimate(sample: AnswerArrays, within: Range, *, over_raters: bool = False) -> Means:
    """Estimate each system's mean. Each system needs some weight."""
    from scipy.special import stdtrit

    values = sums(sample.systems, sample.parts) / sums(sample.systems, sample.weights)
    covariance, items = _jackknife(sample, sample.items, values)
    by_rater, raters = _jackknife(sample, sample.raters, values)
    freedom = np.maximum(items - 1.0, 1)
    if over_raters:
        pairs = np.unique(sample.items * (sample.raters.max() + 1) + sample.raters, return_inverse=True)[1]
        by_item = covariance
        several = raters > 1
        covariance = _positive(by_item + (by_rater - _jackknife(sample, pairs, values)[0]) * np.outer(several, several))
        item_variance = np.diag(by_item)
        rater_variance = np.diag(by_rater)
        variance = np.maximum.reduce([np.diag(covariance), item_variance, rater_variance])
        np.fill_diagonal(covariance, variance)
        spread = item_variance**2 / freedom + rater_variance**2 / np.maximum(raters - 1, 1)
        welch = np.divide(variance**2, spread, out=freedom.copy(), where=spread > _NOTHING**2)
        freedom = np.clip(welch, np.where(several, np.minimum(raters - 1, freedom), freedom).clip(1), freedom)
        freedom[raters == 2] = 1  # Two raters who happen to be alike would pass for proof that raters do not differ.
    t = stdtrit(freedom, 0.975)
    intervals = _intervals(values, np.diag(covariance), items, t, within)
    if within.far != 0:
        least = _least_reach(sample, values, items, within)
        intervals = values[:, None] + np.maximum(np.abs(intervals - values[:, None]), least) * [-1, 1]
    intervals = intervals.clip(within.low, within.high)
    intervals[items < MIN_ITEMS] = np.nan
    # Nor may a gap that never varied claim certainty: each system takes in one more item, half a step off.
    covariance = covariance + np.diag((within.step / 2 / items) ** 2)
    return Means(values=values, intervals=intervals, covariance=covariance, freedom=freedom, items=items, raters=raters)


def _least_reach(sample: AnswerArrays, values: Floats, items: Ints, within: Range) -> Floats:
    """Return how far each interval must reach at least, downwards and upwards.

    A small sample often lacks the rare answers that lie far out, and then it looks surer than it is.

    So an interval reaches at least as far as two more answers at that end of the range would move the mean. Where most
    answers sit at an end, raters agree on the rare bad output too, and it takes two more items.
    """
    answers = np.bincount(sample.systems)
    at_end = sum(
        np.isclose(sample.parts, end * sample.weights) for end in (within.low, within.high) if math.isfinite(end)
    )
    piled = 2 * sums(sample.systems, at_end + np.zeros(len(sample.parts))) > answers
    reach = np.abs(values[:, None] - [within.low, within.high])
    reach = np.where(np.isfinite(reach), reach, within.far or within.step)
    return np.asarray(reach * _UNSEEN / (np.where(piled, items, answers)[:, None] + _UNSEEN))


def _intervals(values: Floats, variances: Floats, items: Ints, t: Floats, within: Range) -> Floats:
    """Return intervals whose variance shrinks towards the ends of the range, as a share's does in Wilson's interval."""
    if math.isinf(within.low):
        return values[:, None] + np.outer(t * np.sqrt(variances), [-1, 1])
    above_low = (values - within.low).clip(0)
    bend = 1 / (within.high - within.low)
    room = (above_low * (1 - bend * above_low)).clip(0)
    # Answers that never vary count as one trial for each item.
    varies = (variances > _NOTHING) & (room > _NOTHING)
    k = t**2 * np.divide(variances, room, out=within.step / items, where=varies)
    ends = (above_low + k / 2)[:, None] + np.outer(np.sqrt(k * room + k**2 / 4), [-1, 1])
    ends = within.low + ends / (1 + k * bend)[:, None]
    return np.column_stack([np.minimum(ends[:, 0], values), np.maximum(ends[:, 1], values)])
