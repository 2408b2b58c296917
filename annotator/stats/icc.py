"""The six intraclass correlations of Shrout and Fleiss (1979), with 95% intervals."""

import numpy as np

from annotator.stats.distances import Floats, Ints, sums
from annotator.stats.kappas import Estimate, beyond_chance, with_left_out

_NONE = 1e-12


def f_interval(between: float, error: float, added: float, k: float, dfs: tuple[float, float]) -> tuple[float, float]:
    """The classical interval from mean squares. `added` is what the raters' levels add to the denominator."""
    from scipy.special import fdtri

    scaled = between / fdtri(*dfs, 0.975), between * fdtri(*dfs[::-1], 0.975)
    low, high = (float((one - error) / (one + (k - 1) * error + added)) for one in scaled)
    return low, high


def _forms(
    between: Floats, error: Floats, added: Floats, k: Floats, dfs: tuple[float, float], values: Floats, count: Floats
) -> tuple[Estimate | None, Estimate | None]:
    """For one rater, and for the mean of k.

    The F interval takes units as independent and errors as normal. Ratings are often neither, so each end is the
    farther of that and the jackknife over items.
    """
    shares = np.unique(values, return_counts=True)[1] / len(values)
    whole = (between + (k - 1) * error + added) / k
    if not (found := beyond_chance(error + added / k, whole, count / 2, float(1 - shares @ shares))):
        return None, None
    (point, interval) = found
    many = float(k[0])
    if interval and error[0] > _NONE and between[0] > _NONE:
        ends = [*interval, *filter(np.isfinite, f_interval(between[0], error[0], added[0], many, dfs))]
        interval = min(ends), max(ends)

    def stepped(one: float) -> float:
        return many * one / (1 + (many - 1) * one)

    floor = -1 / (many - 1) + 1e-6  # Where the figure for a mean falls without end.
    of_mean = (stepped(interval[0]), stepped(interval[1])) if interval and interval[0] > floor else None
    return (point, interval), (stepped(point), of_mean) if point > floor else None


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1))


def _at_least_one(counts: Floats) -> Floats:
    return np.maximum(counts, 1)


def _squares(units: Ints, items: Ints, values: Floats) -> tuple[Floats, ...]:
    """The numbers of units and ratings, the part of the grand mean, and the sums of squares between and within."""
    sizes = sums(units)[units]
    totals = sums(units, values)[units]
    n, count, total, squares, of_units = (
        with_left_out(sums(items, part))
        for part in (1 / sizes, np.ones(len(values)), values, values**2, (totals / sizes) ** 2)
    )
    grand = total**2 / _at_least_one(count)
    return n, count, grand, np.maximum(of_units - grand, 0), np.maximum(squares - of_units, 0)


def one_way(units: Ints, items: Ints, values: Floats) -> dict[str, Estimate | None]:
    """ICC(1,1) and ICC(1,k), of two units or more. Where their numbers of ratings differ, k is the usual k0."""
    n, count, _, between, within = _squares(units, items, values := _standard(values))
    k = (count - with_left_out(sums(items, sums(units)[units])) / _at_least_one(count)) / _at_least_one(n - 1)
    dfs = _at_least_one(n - 1), _at_least_one(count - n)
    found = _forms(between / dfs[0], within / dfs[1], 0 * n, _at_least_one(k), (dfs[0][0], dfs[1][0]), values, count)
    return dict(zip(("icc_1_1", "icc_1_k"), found, strict=True))


def two_way(units: Ints, items: Ints, raters: Ints, values: Floats) -> dict[str, Estimate | None]:
    """ICC(2,·) and ICC(3,·), of two units or more that every rater rated. All are numbered from 0."""
    n, count, grand, between, within = _squares(units, items, values := _standard(values))
    k = int(raters.max()) + 1
    by_rater = with_left_out(sums(items * k + raters, values, (len(n) - 1) * k).reshape(-1, k))
    levels = np.maximum((by_rater**2).sum(axis=1) / _at_least_one(n) - grand, 0)
    df = _at_least_one(n - 1)
    ks = np.full(len(n), float(k))
    between = between / df
    error = np.maximum(within - levels, 0) / (df * (k - 1))
    levels = levels / (k - 1)
    added = k * (levels - error) / _at_least_one(n)
    # Satterthwaite's degrees of freedom, for a denominator that joins two mean squares.
    r = (between[0] - error[0]) / max(between[0] + (k - 1) * error[0] + added[0], _NONE)
    a = k * r * levels[0]
    b = (n[0] * (1 + (k - 1) * r) - k * r) * error[0]
    joined = max((a + b) ** 2 / max(a**2 / (k - 1) + b**2 / (df[0] * (k - 1)), _NONE), 1)
    absolute = _forms(between, error, added, ks, (df[0], joined), values, count)
    consistent = _forms(between, error, 0 * n, ks, (df[0], df[0] * (k - 1)), values, count)
    return dict(zip(("icc_2_1", "icc_2_k", "icc_3_1", "icc_3_k"), (*absolute, *consistent), strict=True))
