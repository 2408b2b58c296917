"""Figures that are functions of sums over items, such as an F1 or an edit rate, and their 95% intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from annotator.stats.alpha_intervals import DRAWS, MIN_ITEMS
from annotator.stats.distances import Floats

Sums: TypeAlias = Any  # A Counter of floats by name, which its type does not allow for.
Totals: TypeAlias = Mapping[str, Floats]


@dataclass(frozen=True, slots=True)
class RatioFigure:
    name: str
    of: Callable[[Totals], Floats]  # For many sets of totals at once. It gives NaN where it is undefined.
    needs: tuple[str, ...]  # An item bears on it if its sum of the first is not 0.
    lowest: float = 0.0


def share(name: str, part: str, whole: str) -> RatioFigure:
    return RatioFigure(name, lambda totals: totals[part] / totals[whole], (whole, part))


def nominal_alpha(name: str, unequal: str, values: Sequence[str]) -> RatioFigure:
    """Of pairs of values, from how many pairs are unequal and how often each value stands in one."""

    def of(totals: Totals) -> Floats:
        n = 2 * totals["pairs"]
        return np.asarray(1 - (n - 1) * 2 * totals[unequal] / (n**2 - sum(totals[one] ** 2 for one in values)))

    return RatioFigure(name, of, ("pairs", unequal, *values), -1.0)


def time_alpha(name: str, labels: Sequence[str]) -> RatioFigure:
    """Nominal alpha on moments too short to count, with observed and expected disagreement summed over the labels."""

    def of(totals: Totals) -> Floats:
        expected = sum(2 * totals[f"yes {one}"] * (1 - totals[f"yes {one}"] / totals["time"]) for one in labels)
        return np.asarray(1 - sum(totals[f"split {one}"] for one in labels) / (expected + 0 * totals["time"]))

    return RatioFigure(name, of, ("time", *(f"{what} {one}" for one in labels for what in ("yes", "split"))), -1.0)


def estimate(
    figure: RatioFigure, items: Sequence[Sums], method: str
) -> tuple[float, tuple[float, float] | None] | None:
    """The figure and its interval. None where it is undefined."""
    table = np.array([[one[key] for key in figure.needs] for one in items if one[figure.needs[0]]], dtype=float)
    if not len(table):
        return None

    def of(totals: Floats) -> Floats:
        with np.errstate(all="ignore"):
            found = figure.of(dict(zip(figure.needs, np.atleast_2d(totals).T, strict=True)))
        return found[np.isfinite(found)]

    if not len(points := of(table.sum(axis=0))):
        return None
    point = float(points[0])
    if len(table) < MIN_ITEMS:
        return point, None
    if method == "bootstrap":
        random = np.random.default_rng(0)
        draws = of(np.array([table[random.integers(len(table), size=len(table))].sum(axis=0) for _ in range(DRAWS)]))
        return point, (float(np.quantile(draws, 0.025)), float(np.quantile(draws, 0.975)))
    left = of(table.sum(axis=0) - table)
    return point, wilson(point, float(left.var() * (len(table) - 1)) if len(left) else 0.0, len(table), figure.lowest)


def wilson(point: float, variance: float, items: int, lowest: float) -> tuple[float, float]:
    """Wilson's interval, for the number of trials that would give the jackknife's variance.

    A sample with no disagreement has no variance, and would claim certainty. It counts one trial for each item.
    """
    from scipy.special import stdtrit

    t = float(stdtrit(items - 1, 0.975))
    span = 1 - lowest
    p = (point - lowest) / span
    variance = variance / span**2
    if not 0 <= p <= 1:  # An error rate can pass 1.
        return max(point - t * span * variance**0.5, min(lowest, point)), point + t * span * variance**0.5
    trials = p * (1 - p) / variance if variance > 1e-18 and 0 < p < 1 else items
    centre = p + t**2 / (2 * trials)
    half = t * (p * (1 - p) / trials + t**2 / (4 * trials**2)) ** 0.5
    low, high = (lowest + span * (centre + way * half) / (1 + t**2 / trials) for way in (-1, 1))
    return min(max(low, lowest), point), max(min(high, 1.0), point)
