"""Chooses a batch: how many judgments each comparison gets, and what is mixed in."""

import math
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, combinations

from annotator.lead.core.placements import Draw, StoredPlacement
from annotator.lead.leaderboard.findings import Findings
from annotator.lead.leaderboard.unit_pool import Names, UnitPool

_USUAL_BATCHES = 4
_SMALLEST_BATCH = 20
_LARGEST_BATCH = 200
_MIX_OF_PAIRS = 1 / 6
_MIX_OF_OUTPUTS = 1 / 3  # As for linking tasks: one earlier output for two of the new system.
_NEAR = 0.02  # Of the largest weight. A comparison below it waits until the nearer ones have no room.
_SETTLED_WEIGHT = 1e-6  # Of two older systems that differ significantly, so that they come last.
_MIXED_REACH = 3  # Older systems are compared with those up to so many places away.


@dataclass(slots=True)
class PlacementBatch:
    """The draws of one batch."""

    draws: list[Draw] = field(default_factory=list)
    by_opponent: Counter[str] = field(default_factory=Counter)
    out_of_items: set[str] = field(default_factory=set)  # The open opponents that could get nothing.


def size_of(placement: StoredPlacement) -> int:
    """Return the most judgments that the next batch may have."""
    usual = min(max(math.ceil(placement.budget / _USUAL_BATCHES), _SMALLEST_BATCH), _LARGEST_BATCH)
    return max(min(placement.batch_size or usual, placement.budget - placement.spent), 0)


def spread(weights: Mapping[Names, float], number: int, rng: random.Random) -> list[Names]:
    """Share out `number` judgments in proportion to weights, by systematic sampling.

    Each key gets its share rounded up or down, and too few judgments for all keys fall evenly along their order.
    """
    keys = list(weights)
    ends = list(accumulate(weights.values()))
    start = rng.random()
    places = (bisect_right(ends, (start + step) * ends[-1] / number) for step in range(number))
    chosen = [keys[min(place, len(keys) - 1)] for place in places]
    rng.shuffle(chosen)
    return chosen


class BatchChooser:
    """Draws one batch from a pool."""

    def __init__(self, placement: StoredPlacement, pool: UnitPool, findings: Findings, rng: random.Random) -> None:
        self._placement = placement
        self._system = placement.system
        self._pool = pool
        self._findings = findings
        self._rng = rng
        self._batch = PlacementBatch()

    def of_pairs(self, open_opponents: Sequence[str], older: Sequence[str]) -> PlacementBatch:
        """Compare the system with its open opponents, and `older` systems with each other. Both come best first."""
        system = self._system
        self._batch.out_of_items = {name for name in open_opponents if not self._pool.has_room((system, name))}
        weights: dict[Names, float] = {
            (system, name): self._findings.doubt(system, name)
            for name in open_opponents
            if name not in self._batch.out_of_items
        }
        size = size_of(self._placement)
        mix = self._mix(_MIX_OF_PAIRS)
        wanted = size - self._places_to_mix(size, mix)
        own = self._nearest_first(weights, wanted)
        to_mix = round(own * (size - wanted) / wanted) if own else 0
        mixed = self._mix_in(self._older_pairs(older), to_mix)
        self._nearest_first(weights, size - own - mixed)
        return self._batch

    def of_outputs(self, open_opponents: Sequence[str]) -> PlacementBatch:
        """Have the system's outputs rated, and its open opponents' outputs of the same items."""
        system = self._system
        pool = self._pool
        if not pool.has_room((system,)):
            self._batch.out_of_items = {
                name for name in open_opponents if not pool.has_room((name,), unused_only=True, beside=system)
            }
        if len(self._batch.out_of_items) == len(open_opponents):
            return self._batch
        weights: dict[Names, float] = {(name,): self._findings.doubt(system, name) for name in open_opponents}
        size = size_of(self._placement)
        # An old system is no less known than its opponent, so the two get equal parts.
        mix = self._mix(_MIX_OF_OUTPUTS if self._placement.is_new else 1 / 2)
        wanted = size - self._places_to_mix(size, mix)
        own = self._nearest_first({(system,): 1.0}, wanted)
        to_link = round(own * (size - wanted) / wanted) if own else 0
        links = self._mix_in(weights, to_link, beside=system)
        own += self._nearest_first({(system,): 1.0}, size - own - links)
        self._fill(weights, size - own - links, unused_only=True, beside=system)
        return self._batch

    def _mix(self, usual: float) -> float:
        return usual if self._placement.mix is None else self._placement.mix

    def _places_to_mix(self, size: int, mix: float) -> int:
        """Count the places for other systems. Unless the lead set the share, each rater has one, up to half of all."""
        fewest = min(len(self._pool.raters), size // 2) if self._placement.mix is None else 0
        return max(math.floor(size * mix), fewest)

    def _mix_in(self, weights: Mapping[Names, float], number: int, beside: str | None = None) -> int:
        """Give each rater their share of `number` units of other systems, and count them. Repeats fill a share up."""
        own = Counter(draw.rater for draw in self._batch.draws if draw.rater)
        if not own:
            return self._nearest_first(weights, number, beside)
        shares = dict.fromkeys(own, 0)
        for _ in range(number):
            shares[min(own, key=lambda rater: (shares[rater] / own[rater], -own[rater]))] += 1
        before = len(self._batch.draws)
        for rater, share in shares.items():
            for _ in range(share - self._nearest_first(weights, share, beside, rater)):
                if repeat := self._pool.draw_repeat(rater, self._system, self._rng):
                    self._batch.draws.append(repeat)
        return len(self._batch.draws) - before

    def _older_pairs(self, older: Sequence[str]) -> dict[Names, float]:
        """Weigh the pairs of older systems that stand near each other, so that the open ones get the judgments."""
        return {
            (first, second): self._findings.doubt(first, second)
            * (_SETTLED_WEIGHT if self._findings.is_significant(first, second) else 1)
            for (place, first), (other_place, second) in combinations(enumerate(older), 2)
            if other_place - place <= _MIXED_REACH
        }

    def _nearest_first(
        self, weights: Mapping[Names, float], number: int, beside: str | None = None, rater: str | None = None
    ) -> int:
        """Draw up to `number` units, and count them: new ones, then further raters, and only then far comparisons."""
        drawn = 0
        rest = dict(weights)
        while rest and drawn < number:
            least = _NEAR * max(rest.values())
            near = {systems: weight for systems, weight in rest.items() if weight >= least}
            drawn += self._fill(near, number - drawn, unused_only=True, beside=beside, rater=rater)
            drawn += self._fill(near, number - drawn, unused_only=False, beside=beside, rater=rater)
            rest = {systems: weight for systems, weight in rest.items() if systems not in near}
        return drawn

    def _fill(
        self,
        weights: Mapping[Names, float],
        number: int,
        *,
        unused_only: bool,
        beside: str | None,
        rater: str | None = None,
    ) -> int:
        """Draw up to `number` units in proportion to weights, and count them. What one lacks goes to the others."""
        drawn = 0
        rest = dict(weights)
        while rest and drawn < number:
            for systems in spread(rest, number - drawn, self._rng):
                if systems not in rest:
                    continue
                draw = self._pool.draw(
                    systems, self._system, self._rng, unused_only=unused_only, beside=beside, rater=rater
                )
                if draw is None:
                    del rest[systems]
                    continue
                drawn += 1
                self._batch.draws.append(draw)
                if self._system in systems or beside:
                    self._batch.by_opponent.update(name for name in systems if name != self._system)
        return drawn
