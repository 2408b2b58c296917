"""Figures that are functions of sums over items, such as an F1 or an edit rate, and their 95% intervals."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from annotator.stats.distances import Floats


Sums: TypeAlias = Any  # A Counter of floats by name, which its type does not allow for.
Totals: TypeAlias = "Mapping[str, Floats]"
_UNSEEN = 1.96**2  # Items. With so many, full agreement gets Wilson's usual bound.


@dataclass(frozen=True, slots=True)
class RatioFigure:
    """A figure that is a function of named sums over items."""

    name: str
    of: Callable[[Totals], Floats]  # For many sets of totals at once. It gives NaN where it is undefined.
    needs: tuple[str, ...]  # An item bears on it if its sum of the first is not 0.
    lowest: float = 0.0


def share(name: str, part: str, whole: str) -> RatioFigure:
    """Return the figure that is the sum `part` over the sum `whole`."""
    return RatioFigure(name, lambda totals: totals[part] / totals[whole], (whole, part))


def nominal_alpha(name: str, unequal: str, values: Sequence[str]) -> RatioFigure:
    """Return nominal alpha over pairs of values, from how many are unequal and how often each value is in one."""

    def of(totals: Totals) -> Floats:
        import numpy as np

        n = 2 * totals["pairs"]
        return np.asarray(1 - (n - 1) * 2 * totals[unequal] / (n**2 - sum(totals[value] ** 2 for value in values)))

    return RatioFigure(name, of, ("pairs", unequal, *values), -1.0)


def time_alpha(name: str, labels: Sequence[str]) -> RatioFigure:
    """Return nominal alpha on moments too short to count, with the disagreements summed over the labels."""

    def of(totals: Totals) -> Floats:
        import numpy as np

        expected = sum(2 * totals[f"yes {label}"] * (1 - totals[f"yes {label}"] / totals["time"]) for label in labels)
        return np.asarray(1 - sum(totals[f"split {label}"] for label in labels) / (expected + 0 * totals["time"]))

    return RatioFigure(name, of, ("time", *(f"{what} {label}" for label in labels for what in ("yes", "split"))), -1.0)


def estimate(
    figure: RatioFigure, items: Sequence[Sums], method: str
) -> tuple[float, tuple[float, float] | None] | None:
    """Return the figure and its interval, or None where it is undefined."""
    import numpy as np

    bearing = [item for item in items if item[figure.needs[0]]]
    table = np.array([[item[key] for key in figure.needs] for item in bearing], dtype=float)
    if not len(table):
        return None

    def of(totals: Floats) -> Floats:
        with np.errstate(all="ignore"):
            values = figure.of(dict(zip(figure.needs, np.atleast_2d(totals).T, strict=True)))
        return values[np.isfinite(values)]

    points = of(table.sum(axis=0))
    if not len(points):
        return None
    from annotator.stats import alpha_intervals

    point = float(points[0])
    if len(table) < alpha_intervals.MIN_ITEMS:
        return point, None
    if method == "bootstrap":
        random = np.random.default_rng(0)
        draws = of(
            np.array(
                [table[random.integers(len(table), size=len(table))].sum(axis=0) for _ in range(alpha_intervals.DRAWS)]
            )
        )
        return point, (float(np.quantile(draws, 0.025)), float(np.quantile(draws, 0.975)))
    left_out = of(table.sum(axis=0) - table)
    variance = float(left_out.var() * (len(table) - 1)) if len(left_out) else 0.0
    return point, wilson(point, variance, len(table), figure.lowest)


def wilson(point: float, variance: float, items: int, lowest: float) -> tuple[float, float]:
    """Return Wilson's interval, for the number of trials that would give the jackknife's variance.

    A sample with hardly any disagreement has hardly any variance, and would claim certainty. So the interval
    reaches at least as far as about four more items at either end would move the figure.
    """
    from scipy.special import stdtrit

    t = float(stdtrit(items - 1, 0.975))
    span = 1 - lowest
    p = (point - lowest) / span
    variance = variance / span**2
    if not 0 <= p <= 1:  # An error rate can pass 1.
        return max(point - t * span * variance**0.5, min(lowest, point)), point + t * span * variance**0.5
    low = p * items / (items + _UNSEEN)
    high = low + _UNSEEN / (items + _UNSEEN)
    if variance > 1e-18 and 0 < p < 1:
        trials = p * (1 - p) / variance
        centre = p + t**2 / (2 * trials)
        half = t * (p * (1 - p) / trials + t**2 / (4 * trials**2)) ** 0.5
        low = min(low, (centre - half) / (1 + t**2 / trials))
        high = max(high, (centre + half) / (1 + t**2 / trials))
    return min(lowest + span * max(low, 0), point), max(lowest + span * min(high, 1), point)
