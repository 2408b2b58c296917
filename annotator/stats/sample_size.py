"""How an interval of alpha narrows with more items, and an interval for the change between two alphas."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from annotator.stats.alpha import Ratings, sparse_alpha
from annotator.stats.alpha_intervals import jackknife

Interval = tuple[float, float]
_EDGE = 1 - 1e-9
_MOST_ITEMS = 10**9
_COPIED = 2000  # Items, past which the padding no longer shows.
_GROUPS = 100  # Past so many items, they are left out in groups.


class Outlook:
    """The intervals to expect if further items are like those of a pilot, in which raters parted at least once.

    The pilot is copied up to about the size in question and given its interval, so that the padding, which widens
    a small sample's interval, fades as it will in fact. From there the error falls with the root of the size.
    """

    def __init__(self, pilot: Ratings, point: float) -> None:
        self._pilot = pilot
        self._point = point
        self._items = int(pilot.items.max()) + 1
        self._intervals: dict[int, Interval] = {}

    def _interval(self, copies: int) -> Interval:
        if copies not in self._intervals:
            pilot = self._pilot
            nth = np.arange(copies)[:, None]
            units = (pilot.units + nth * (pilot.units.max() + 1)).ravel()
            items = (pilot.items + nth * (pilot.items.max() + 1)).ravel()
            copied = replace(pilot, units=units, items=items, codes=np.tile(pilot.codes, copies))
            self._intervals[copies] = jackknife(copied, self._point)
        return self._intervals[copies]

    def precision_with(self, items: float) -> float:
        """Return half the width of the interval to expect with so many items."""
        from scipy.special import stdtrit

        copies = max(int(min(items, _COPIED)) // self._items, 1)
        known = copies * self._items
        low, high = np.arctanh(np.clip(self._interval(copies), -_EDGE, _EDGE))
        half = (high - low) / 2 * np.sqrt(known / items) * stdtrit(items - 1, 0.975) / stdtrit(known - 1, 0.975)
        centre = (low + high) / 2
        return float(np.tanh(centre + half) - np.tanh(centre - half)) / 2

    def items_for(self, precision: float) -> int:
        """Return the fewest items that give a precision, counting the pilot's."""
        sizes = range(self._items, _MOST_ITEMS)
        return self._items + bisect_left(sizes, True, key=lambda items: self.precision_with(items) <= precision)


def _step(ratings: Ratings) -> float:
    """Return how far alpha falls when one agreeing pair of ratings becomes a disagreeing one."""
    copies = 2 if ratings.level.of_pairs else 1
    totals = ratings.unfolded().totals()
    return float(2 * copies * (totals.sum() - 1) / (totals.sum() ** 2 - totals @ totals))


def change_interval(before: Ratings, after: Ratings, change: float) -> Interval | None:
    """Return the 95% interval of the change between two alphas on the same items, by leaving items out of both.

    As with one alpha, a small sample may lack the items that got better, or those that got worse, and would claim a
    certainty that it does not have. So the variance takes in half a pair of each kind.
    """
    from scipy.special import stdtrit

    earlier = before.unfolded()
    later = after.unfolded()
    groups = min(_GROUPS, int(before.items.max()) + 1)
    changes = []
    for group in range(groups):
        old = sparse_alpha(earlier, (earlier.items % groups != group).astype(np.float64))
        new = sparse_alpha(later, (later.items % groups != group).astype(np.float64))
        if old is None or new is None:  # All that varies lies in this one item.
            return None
        changes.append(new - old)
    variance = (groups - 1) * np.var(changes) + (_step(before) ** 2 + _step(after) ** 2) / 2
    half = float(stdtrit(groups - 1, 0.975) * np.sqrt(variance))
    return max(change - half, -2), min(change + half, 2)
