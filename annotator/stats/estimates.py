"""Means, shares and medians of answers that come in items, their 95% intervals, and tests on them."""

from dataclasses import dataclass, replace

import numpy as np

from annotator.stats.codes import renumbered
from annotator.stats.distances import Floats, Ints, sums

_Z = 1.959963984540054


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean whose variance takes the item, not the answer, as what was sampled."""

    value: float
    variance: float
    items: int
    answers: int

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Return the difference between two samples that have no item in common."""
        return Estimate(
            self.value - other.value,
            self.variance + other.variance,
            self.items + other.items,
            self.answers + other.answers,
        )

    def widened(self, variance: float) -> "Estimate":
        """Return the estimate with more variance."""
        return replace(self, variance=self.variance + variance)

    @property
    def trials(self) -> float:
        """For a share: how many independent trials would vary as much. With no variance, one for each item."""
        if self.variance < 1e-18:
            return self.items
        return min(self.value * (1 - self.value) / self.variance, self.answers)

    def wilson(self) -> tuple[float, float]:
        """Return Wilson's interval of a share."""
        p = self.value
        n = self.trials
        centre = p + _Z**2 / (2 * n)
        half = _Z * (p * (1 - p) / n + _Z**2 / (4 * n**2)) ** 0.5
        low = (centre - half) / (1 + _Z**2 / n)
        high = (centre + half) / (1 + _Z**2 / n)
        return min(max(low, 0.0), p), max(min(high, 1.0), p)

    def student(self, step: float = 0.0) -> tuple[float, float] | None:
        """Return Student's interval, or None for fewer than three items.

        One more item that lies `step` off keeps equal values from claiming certainty.
        """
        from scipy.special import stdtrit

        if self.items < 3:
            return None
        variance = self.variance * self.items / (self.items - 1) + (step / self.items) ** 2
        half = float(stdtrit(self.items - 1, 0.975)) * variance**0.5
        return self.value - half, self.value + half

    def above_zero(self) -> float:
        """Return the one-sided p of a mean difference. The variance is taken about zero, as in McNemar's test."""
        from scipy.special import ndtr

        variance = self.variance + self.value**2 / self.items
        return float(ndtr(-self.value / variance**0.5)) if variance > 1e-18 else 1.0

    def above(self, chance: float) -> float:
        """Return the one-sided p of a share: the binomial tail, for its number of trials."""
        from scipy.special import betainc

        hits = self.value * self.trials
        return float(betainc(hits, self.trials - hits + 1, chance)) if hits > 0 else 1.0

    def turned(self, way: float) -> "Estimate":
        """Return the estimate with its sign changed, if `way` is negative."""
        return replace(self, value=-self.value) if way < 0 else self


def mean(values: Floats, items: Ints, answers: int | None = None, weights: Floats | None = None) -> Estimate:
    """Estimate the mean of one value or more.

    Where an answer gives several values, `answers` says how many answers there are.
    """
    weights = np.ones(len(values)) if weights is None else weights
    value = float(np.average(values, weights=weights))
    groups = renumbered(items)[1]
    deviations = sums(groups, (values - value) * weights) / weights.sum()
    return Estimate(value, float(deviations @ deviations), len(deviations), answers or len(values))


def halves(values: Floats, items: Ints, places: Ints, weights: Floats | None = None) -> Estimate | None:
    """Estimate the mean of the later half less that of the earlier.

    An item stands where it was first met. With fewer than four items there is no estimate.
    """
    distinct_items, groups = renumbered(items)
    if len(distinct_items) < 4:
        return None
    first = np.full(len(distinct_items), places.max())
    np.minimum.at(first, groups, places)
    late = (np.argsort(np.argsort(first, kind="stable")) >= len(distinct_items) / 2)[groups]
    weights = np.ones(len(values)) if weights is None else weights
    later, earlier = (mean(values[half], items[half], weights=weights[half]) for half in (late, ~late))
    return later - earlier


def median_interval(values: Floats, items: Ints) -> tuple[float, float] | None:
    """Return Woodruff's interval: the quantiles at the bounds of the share that lies below the median."""
    below = mean((values < np.median(values)).astype(np.float64), items)
    if below.items < 6:
        return None
    half = min(_Z * 0.5 / below.trials**0.5, 0.5)
    low = np.quantile(values, 0.5 - half, method="lower")
    high = np.quantile(values, 0.5 + half, method="higher")
    return float(low), float(high)


def longest_run(codes: Ints) -> tuple[int, int, float]:
    """Return the start and length of the longest run of one code, and a bound on the chance of so long a run."""
    starts = np.flatnonzero(np.diff(codes, prepend=codes[0] - 1))
    lengths = np.diff(starts, append=len(codes))
    length = int(lengths.max())
    n = len(codes)
    counts = np.unique(codes, return_counts=True)[1]
    taken = np.arange(length)
    chance = sum(float(np.prod((count - taken) / (n - taken))) for count in counts[counts >= length])
    return int(starts[lengths.argmax()]), length, min((n - length + 1) * chance, 1.0)


def holm(p: Floats) -> Floats:
    """Adjust p-values so that the chance of any false finding among them stays within the level (Holm 1979)."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted
