"""Alpha with one rater taken out of a team, or put in.

Most items were rated like many others. One of them stands for all that the change leaves alone, so the work for a
rater grows with that rater's items.
"""

from dataclasses import dataclass, replace

import numpy as np

from annotator.stats.alpha import Ratings, sparse_alpha
from annotator.stats.alpha_intervals import MIN_ITEMS, DisagreementParts
from annotator.stats.codes import Mask, how_many, renumbered
from annotator.stats.distances import Ints


@dataclass(frozen=True, slots=True)
class CondensedRatings:
    """Pairable ratings, in which each item stands for a number of like items."""

    ratings: Ratings
    copies: Ints  # By item.

    @property
    def count(self) -> int:
        """The number of ratings that they stand for."""
        return int(self.copies[self.ratings.items].sum())

    def alpha(self) -> float | None:
        """Return their alpha, or None where it is undefined."""
        if how_many(self.ratings.codes) < 2:
            return None
        unfolded = self.ratings.unfolded()
        return sparse_alpha(unfolded, self.copies[unfolded.items].astype(np.float64))

    def interval(self, point: float) -> tuple[float, float] | None:
        """Return alpha's default interval, or None for too few items."""
        if self.copies.sum() < MIN_ITEMS:
            return None
        return DisagreementParts.of_alpha(self.ratings, self.copies).interval(point)


def _kinds(groups: Ints, members: Ints, size: int) -> Ints:
    """Number `size` groups so that those with the same members, in any order, share a number.

    A group's hash is the sum of a random 64-bit number for each member.
    """
    numbers = np.random.default_rng(0).integers(2**64, size=members.max(initial=0) + 1, dtype=np.uint64)
    hashes = np.zeros(size, np.uint64)
    np.add.at(hashes, groups, numbers[members])
    return np.unique(hashes, return_inverse=True)[1]


class TeamRatings:
    """Ratings with the rater of each. `counted` marks the raters who are on the team."""

    def __init__(self, ratings: Ratings, raters: Ints, counted: Mask) -> None:
        self._ratings = ratings
        self._raters = raters
        self._inside = counted[raters]
        units = ratings.units[self._inside]
        unit_kinds = _kinds(units, ratings.codes[self._inside], int(ratings.units.max()) + 1)
        self._item_kinds = _kinds(ratings.items[self._inside], unit_kinds[units], int(ratings.items.max()) + 1)
        _, first_items, self._copies = np.unique(self._item_kinds, return_index=True, return_counts=True)
        # The ratings of the first item of each kind.
        self._examples = np.flatnonzero(self._inside & np.isin(ratings.items, first_items))

    def as_it_is(self) -> CondensedRatings:
        """Return the team's ratings."""
        return self._condensed(self._inside)

    def without(self, rater: int) -> CondensedRatings:
        """Return the team's ratings less those of one rater."""
        return self._condensed(self._inside & (self._raters != rater))

    def joined_by(self, rater: int) -> CondensedRatings:
        """Return the team's ratings and those of one more rater."""
        return self._condensed(self._inside | (self._raters == rater))

    def _condensed(self, kept: Mask) -> CondensedRatings:
        """Return some of the ratings: the items that differ from the team's, and one example of each other kind."""
        ratings = self._ratings
        is_changed = np.zeros(len(self._item_kinds), bool)
        is_changed[ratings.items[kept != self._inside]] = True
        changed = np.flatnonzero(kept & is_changed[ratings.items])
        unchanged_copies = self._copies - np.bincount(self._item_kinds[is_changed], minlength=len(self._copies))
        example_copies = unchanged_copies[self._item_kinds[ratings.items[self._examples]]]
        examples = self._examples[example_copies > 0]

        rows = np.concatenate([changed, examples])
        copies = np.concatenate([np.ones(len(changed), np.int64), example_copies[example_copies > 0]])
        # An example may be a changed item too, so the two get numbers of their own.
        is_example = np.arange(len(rows)) >= len(changed)
        units = renumbered(2 * ratings.units[rows] + is_example)[1]
        items = 2 * ratings.items[rows] + is_example
        is_paired = np.bincount(units)[units] > 1
        paired = replace(ratings, units=units, items=items, codes=ratings.codes[rows]).pairable()
        item_copies = np.zeros(how_many(paired.items), np.int64)
        item_copies[paired.items] = copies[is_paired]
        return CondensedRatings(paired, item_copies)
