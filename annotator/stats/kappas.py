"""Fleiss's and Cohen's kappa, AC1 and raw agreement, each with a 95% interval that leaves out one item at a time."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from annotator.stats import distances
from annotator.stats.alpha import Ratings, gwet_ac1
from annotator.stats.alpha_intervals import MIN_ITEMS
from annotator.stats.distances import Floats, Ints, sums
from annotator.stats.ratio_estimates import wilson

Estimate: TypeAlias = tuple[float, tuple[float, float] | None]
_PADDING = 0.5
_EDGE = 1 - 1e-12
_NONE = 1e-12


def renumbered(ids: Ints) -> Ints:
    """Number the distinct ids from 0, in their order."""
    return np.unique(ids, return_inverse=True)[1]


def with_left_out(parts: Floats) -> Floats:
    """Return the sum of the items' parts, and then the sum without each in turn."""
    total = parts.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - parts])


def _padded(totals: Floats, pad: Floats) -> Floats:
    """Add the pseudo-pairs to each total, and append the first total without each pseudo-pair in turn."""
    padded = totals + pad.sum()
    return np.concatenate([padded, padded[0] - pad])


def beyond_chance(observed: Floats, expected: Floats, pairs: Floats, unequal: float) -> Estimate | None:
    """Estimate one less the ratio of two mean disagreements.

    Each array is of all items, and then of all but each in turn.

    `pairs` is half the number of ratings, and `unequal` the chance that two differ. The interval is padded as alpha's
    is, with half an agreeing and half a disagreeing pair. None where no disagreement is to be expected.
    """
    from scipy.special import stdtrit

    if not unequal > _NONE or not expected[0] > 0:
        return None
    point = float(1 - observed[0] / expected[0])
    items = len(observed) - 1
    if items < MIN_ITEMS:
        return point, None
    mean_distance = expected[0] / unequal
    pad_observed = _PADDING * np.array([0, mean_distance])
    pad_expected = _PADDING * np.array([2 * mean_distance - expected[0], mean_distance])
    observed = _padded(observed * pairs, pad_observed)
    expected = _padded(expected * pairs, pad_expected)
    z = np.arctanh(np.clip(1 - np.maximum(observed, pad_observed.sum() / 4) / expected, -_EDGE, _EDGE))
    variance = ((z[1:] - z[1 : items + 1].mean()) ** 2).sum() * (items - 1) / items
    half_width = stdtrit(items - 1, 0.975) * np.sqrt(variance)
    return point, (min(float(np.tanh(z[0] - half_width)), point), max(float(np.tanh(z[0] + half_width)), point))


def _bounded(values: Floats, items: int, lowest: float) -> Estimate:
    """Return the first value with Wilson's interval, whose variance is the jackknife's of the other values."""
    point = float(values[0])
    if items < MIN_ITEMS:
        return point, None
    return point, wilson(point, float(values[1:].var() * (len(values) - 2)), items, lowest)


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return np.asarray(with_left_out(parts) / np.maximum(with_left_out(wholes), _NONE))


def _unit_weights(ratings: Ratings) -> Floats:
    return np.asarray(1 / sums(ratings.units)[ratings.units])


def _unequal_in_units(ratings: Ratings, size: int = 0) -> Floats:
    """Return the share of unequal pairs among pairable ratings, averaged over units."""
    weights = _unit_weights(ratings)
    shares = ratings.disagreement(distances.Nominal()) * weights
    return _ratio(sums(ratings.items, shares, size), sums(ratings.items, weights, size))


def _unequal_by_chance(ratings: Ratings) -> Floats:
    """Return the chance that two values differ, where each unit weighs the same."""
    weights = _unit_weights(ratings)
    width = len(ratings.domain)
    cells, place = np.unique(ratings.items * width + ratings.codes, return_inverse=True)
    cell_weights = sums(place, weights)
    totals = ratings.totals(weights)
    lost = sums(cells // width, cell_weights * (2 * totals[cells % width] - cell_weights))
    squares = totals @ totals - np.concatenate([[0], lost])
    return np.asarray(1 - squares / np.maximum(with_left_out(sums(ratings.items, weights)), _NONE) ** 2)


def raw(paired: Ratings) -> Estimate:
    """Estimate the raw agreement of pairable ratings."""
    return _bounded(1 - _unequal_in_units(paired), int(paired.items.max()) + 1, 0)


def fleiss(paired: Ratings) -> Estimate | None:
    """Estimate Fleiss's (1971) kappa, which with two raters is Scott's pi.

    Units may differ in their number of ratings.
    """
    if len(np.unique(paired.codes)) < 2:
        return None
    unfolded = paired.unfolded()
    chance = _unequal_by_chance(unfolded)
    return beyond_chance(_unequal_in_units(unfolded), chance, with_left_out(sums(paired.items)) / 2, chance[0])


def ac1(ratings: Ratings) -> Estimate | None:
    """Estimate Gwet's AC1. It takes all ratings, since those with no second one count towards the values' shares."""
    point = gwet_ac1(ratings)
    if point is None:
        return None
    ratings = Ratings(ratings.units, renumbered(ratings.items), ratings.codes, ratings.domain, ratings.level)
    kept = sums(ratings.units)[ratings.units] > 1
    items = ratings.items[kept]
    paired = Ratings(renumbered(ratings.units[kept]), items, ratings.codes[kept], ratings.domain, ratings.level)
    if len(np.unique(items)) < MIN_ITEMS:
        return point, None
    chance = _unequal_by_chance(ratings.unfolded()) / (len(ratings.domain) - 1)
    values = 1 - _unequal_in_units(paired, int(ratings.items.max()) + 1) / (1 - chance)
    return _bounded(values, len(np.unique(items)), -1)


@dataclass(frozen=True, slots=True)
class Couples:
    """One entry for each two ratings of one unit, as places in the ratings. The first rater has the lower number."""

    first: Ints
    second: Ints
    pairs: Ints  # The same for the same two raters.

    @classmethod
    def of(cls, units: Ints, raters: Ints) -> "Couples":
        """Find every two ratings that share a unit."""
        order = np.lexsort((raters, units))
        places = np.arange(len(order))
        gap = 0
        by_gap = [np.zeros((2, 0), dtype=np.int64)]
        while len(places):
            gap += 1
            places = places[places + gap < len(order)]
            places = places[units[order[places]] == units[order[places + gap]]]
            by_gap.append(np.stack([order[places], order[places + gap]]))
        first, second = np.concatenate(by_gap, axis=1)
        return cls(first, second, raters[first] * (raters.max(initial=0) + 1) + raters[second])

    def only(self, kept: NDArray[np.bool_] | Ints) -> "Couples":
        """Return some of the couples."""
        return Couples(self.first[kept], self.second[kept], self.pairs[kept])


def cohen(ratings: Ratings, couples: Couples, costs: Floats | None = None) -> Estimate | None:
    """Estimate Cohen's (1960) kappa, or with the symmetric `costs` of disagreeing, weighted kappa (1968).

    Several pairs of raters are pooled: observed and expected disagreement are each summed over them. Where all raters
    rate all units, that is Conger's (1980) kappa.
    """
    x = ratings.codes[couples.first]
    y = ratings.codes[couples.second]
    width = len(ratings.domain)
    if len(np.unique([x, y])) < 2:
        return None
    pairs = renumbered(couples.pairs)
    items = renumbered(ratings.items[couples.first])
    copies = 1
    if ratings.level.of_pairs:
        turned = ratings.exchanged()
        x = np.r_[x, turned[x]]
        y = np.r_[y, turned[y]]
        pairs = np.tile(pairs, 2)
        items = np.tile(items, 2)
        copies = 2
    n = sums(pairs)
    # How often each rater of each pair gave each value, kept sparse since there may be thousands of both.
    cells, place = np.unique(np.r_[pairs * width + x, pairs * width + y], return_inverse=True)
    at_x, at_y = np.split(place, 2)
    x_unequal = n[pairs] - sums(at_y, size=len(cells))[at_x]
    y_unequal = n[pairs] - sums(at_x, size=len(cells))[at_y]
    distance: distances.Distance
    if costs is None:
        distance = distances.Nominal()
        apart = (x != y).astype(float)
        x_against = x_unequal
        y_against = y_unequal
    else:
        table = costs
        distance = distances.Tabulated(lambda a, b: table[a, b])
        apart = table[x, y]
        x_counts = sums(pairs * width + x, size=len(n) * width).reshape(-1, width)
        y_against = (x_counts @ table)[pairs, y]
        y_counts = sums(pairs * width + y, size=len(n) * width).reshape(-1, width)
        x_against = (y_counts @ table)[pairs, x]
    crossed = sums(pairs, x_against)
    # What each item takes from each pair's expected disagreement when it is left out.
    size = int(items.max()) + 1
    groups, group = np.unique(pairs * size + items, return_inverse=True)
    inside = distance.within(np.tile(group, 2), np.r_[x, y]) - distance.within(group, x) - distance.within(group, y)
    pair = groups // size
    rest = n[groups // size] - sums(group)
    left = (crossed[pair] - sums(group, x_against + y_against) + inside / 2) / np.maximum(rest, 1)
    expected = (crossed / n).sum() - np.concatenate([[0], sums(groups % size, (crossed / n)[pair] - left)])
    counts = np.maximum(with_left_out(sums(items)), _NONE)
    rated = len(np.unique([couples.first, couples.second]))
    return beyond_chance(
        with_left_out(sums(items, apart)) / counts,
        expected / counts,
        counts * rated / (2 * copies * len(couples.pairs)),
        float((x_unequal / n[pairs]).mean()),
    )
