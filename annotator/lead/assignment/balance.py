"""Who gets which unit, and which output gets which slot, so that neither favours anyone."""

import heapq
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from annotator.base.progress import advance


@dataclass(slots=True)
class UnitNeed:
    """A unit that wants more raters. Raters are numbers here."""

    unit: int
    systems: tuple[str, ...]
    count: int
    present: list[int]  # Who has it.
    barred: set[int]  # They, and whoever else may not get it.
    met: set[int]  # Who had it in an earlier round, and gets it only for want of others.
    chosen: list[int] = field(default_factory=list)
    rivals: list["UnitNeed"] = field(default_factory=list, repr=False, compare=False)  # No rater may get two of them.

    def closed_to(self) -> set[int]:
        return self.barred.union(*(rival.chosen for rival in self.rivals))


class Dealer:
    """Gives each rater a quota that levels the loads, then fills the quotas with raters who have shared least."""

    def __init__(self, raters: int, chance: random.Random) -> None:
        self._chance = chance
        self._load = np.zeros(raters, dtype=np.int64)
        self._shared = np.zeros((raters, raters), dtype=np.int64)
        self._returned = [0] * raters

    def note_returned(self, rater: int) -> None:
        """Where loads cannot be equal, the odd task stays with whoever had more."""
        self._returned[rater] += 1

    def note(self, rater: int, others: Sequence[int]) -> None:
        self._load[rater] += 1
        for other in others:
            self._shared[rater, other] += 1
            self._shared[other, rater] += 1

    def deal(self, items: list[list[UnitNeed]]) -> None:
        """Fills in `chosen`. The units of one item go to the same raters, as far as the quotas allow."""
        raters = len(self._load)
        needs = [need for item in items for need in item]
        chances = np.full(raters, len(needs))  # The units that each rater could still be given.
        for need in needs:
            for rater in need.barred:
                chances[rater] -= 1
        quota = self._quotas(sum(min(need.count, raters - len(need.barred)) for need in needs), chances)
        noise = np.random.default_rng(self._chance.getrandbits(64))
        # Units that few can take go first, while those few have room.
        self._chance.shuffle(items)
        for number, item in enumerate(sorted(items, key=lambda item: -max(len(need.barred) for need in item))):
            advance(number, len(items))
            on_item = np.zeros(raters, dtype=bool)
            for need in item:
                free = np.ones(raters, dtype=bool)
                free[list(closed := need.closed_to())] = False
                eligible = free.copy()
                met = np.zeros(raters, dtype=bool)
                met[list(need.met)] = True
                for _ in range(min(need.count, raters - len(closed))):
                    others = need.present + need.chosen
                    shared = self._shared[others].sum(axis=0)
                    urgent = (quota >= chances) & (quota > 0)
                    keys = (noise.random(raters), -quota, shared, ~on_item, np.maximum(1 - quota, 0), ~urgent)
                    rater = int(np.lexsort((*keys, met, ~free))[0])
                    self.note(rater, others)
                    need.chosen.append(rater)
                    quota[rater] -= 1
                    free[rater] = False
                    on_item[rater] = True
                chances -= eligible
        self._level(needs)

    def _quotas(self, tasks: int, limits: Sequence[int] | np.ndarray) -> np.ndarray:
        quota = [0] * len(self._load)
        heap = [
            (int(load), self._chance.random() - self._returned[rater], rater)
            for rater, load in enumerate(self._load)
            if limits[rater]
        ]
        heapq.heapify(heap)
        for _ in range(tasks):
            load, luck, rater = heapq.heappop(heap)
            quota[rater] += 1
            if quota[rater] < limits[rater]:
                heapq.heappush(heap, (load + 1, luck, rater))
        return np.array(quota)

    def _level(self, needs: list[UnitNeed]) -> None:
        """Where barred raters upset the quotas, hands new tasks from the busier to the less busy."""
        moved = True
        while moved and np.ptp(self._load) > 1:
            moved = False
            for need, place in _places(needs):
                giver = need.chosen[place]
                lighter = np.flatnonzero(self._load < self._load[giver] - 1).tolist()
                closed = need.closed_to().union(need.chosen) if lighter else set()
                if takers := [rater for rater in lighter if rater not in closed]:
                    need.chosen[place] = taker = min(takers, key=lambda one: (one in need.met, int(self._load[one])))
                    self._load[giver] -= 1
                    self._load[taker] += 1
                    moved = True


def _places(needs: list[UnitNeed]) -> list[tuple[UnitNeed, int]]:
    """First those of raters who have met the unit, since nothing is lost by handing them on."""
    places = ((need, place) for need in needs for place in range(len(need.chosen)))
    return sorted(places, key=lambda one: one[0].chosen[one[1]] not in one[0].met)


class Slots:
    """Draws orders that put each system in each slot equally often, for each rater and over all."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._orders: Counter[tuple[int, tuple[str, ...]]] = Counter()
        self._own: Counter[tuple[int, str, int]] = Counter()
        self._all: Counter[tuple[str, int]] = Counter()
        self._of_unit: Counter[tuple[int | None, tuple[str, ...]]] = Counter()

    def note(self, rater: int, order: tuple[str, ...], unit: int | None = None) -> None:
        """Where a `unit` is given, its two orders are evened out too."""
        if len(order) > 1:
            self._of_unit[unit, order] += unit is not None
            self._orders[rater, order] += 1
            for slot, system in enumerate(order):
                self._own[rater, system, slot] += 1
                self._all[system, slot] += 1

    def draw(self, rater: int, systems: tuple[str, ...], unit: int | None = None) -> tuple[str, ...]:
        if len(systems) < 2:
            return systems
        order = self._pair(rater, systems, unit) if len(systems) == 2 else self._several(rater, systems)
        self.note(rater, order, unit)
        return order

    def _pair(self, rater: int, systems: tuple[str, ...], unit: int | None) -> tuple[str, ...]:
        def cost(order: tuple[str, ...]) -> tuple[int, int, int, int, float]:
            own = sum(self._own[rater, system, slot] for slot, system in enumerate(order))
            overall = sum(self._all[system, slot] for slot, system in enumerate(order))
            return self._orders[rater, order], self._of_unit[unit, order], own, overall, self._chance.random()

        return min(permutations(systems), key=cost)

    def _several(self, rater: int, systems: tuple[str, ...]) -> tuple[str, ...]:
        from scipy.optimize import linear_sum_assignment

        slots = range(len(systems))
        # The noise over a whole order stays below one showing, so it only breaks ties.
        costs = [
            [self._own[rater, one, slot] + self._chance.random() / len(slots) for one in systems] for slot in slots
        ]
        return tuple(systems[index] for index in linear_sum_assignment(costs)[1])
