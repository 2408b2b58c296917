"""Balances which rater gets which unit, and which output gets which slot."""

import heapq
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add

import numpy as np

from annotator.base.progress import advance
from annotator.lead.core.runs import NO_RUNS, Runs
from annotator.model.settings import Purpose
from annotator.model.values import SLOTS


@dataclass(slots=True)
class UnitNeed:
    """A unit that wants more raters. Raters are numbers here."""

    unit: int
    systems: tuple[str, ...]  # The names of its outputs.
    count: int
    present: list[int]  # Who has it.
    barred: set[int]  # They, and whoever else may not get it.
    met: set[int]  # Who had it in an earlier round, and gets it only for want of others.
    system: str = ""  # Of its output, where it has just one.
    purpose: Purpose = Purpose.PLANNED  # Of its new tasks.
    chosen: list[int] = field(default_factory=list)
    # Where a rater meets each item only once: who was dealt any unit of the item. Its needs share this set.
    dealt_item: set[int] | None = None

    def closed_to(self) -> set[int]:
        """Return the raters who may not get the unit, counting those who were just dealt it."""
        return self.barred.union(self.dealt_item or self.chosen)

    def give_to(self, rater: int) -> None:
        """Deal the unit to a rater."""
        self.chosen.append(rater)
        if self.dealt_item is not None:
            self.dealt_item.add(rater)

    def hand_on(self, place: int, rater: int) -> None:
        """Deal the unit to a rater instead of the one at this place in `chosen`."""
        if self.dealt_item is not None:
            self.dealt_item.remove(self.chosen[place])
            self.dealt_item.add(rater)
        self.chosen[place] = rater


class Dealer:
    """Gives each rater a quota that levels the loads, then fills the quotas with raters who have shared least."""

    def __init__(self, raters: int, rng: random.Random) -> None:
        self._rng = rng
        self._load = [0] * raters
        self._shared = [[0] * raters for _ in range(raters)]
        self._returned = [0] * raters

    def note_returned(self, rater: int) -> None:
        """Count a task that was taken back. Where loads cannot be equal, the odd one goes to whoever had more."""
        self._returned[rater] += 1

    def note(self, rater: int, others: Sequence[int]) -> None:
        """Count a task towards a rater's load, and as shared with the `others` who have its unit."""
        self._load[rater] += 1
        for other in others:
            self._shared[rater][other] += 1
            self._shared[other][rater] += 1

    def deal(self, items: list[list[UnitNeed]]) -> None:
        """Fill in each need's `chosen`. The units of one item go to the same raters, as far as the quotas allow."""
        raters = len(self._load)
        needs = [need for item in items for need in item]
        chances = [len(needs)] * raters  # The units that each rater could still be given.
        for need in needs:
            for rater in need.barred:
                chances[rater] -= 1
        quota = self._quotas(sum(min(need.count, raters - len(need.barred)) for need in needs), chances)
        noise = np.random.default_rng(self._rng.getrandbits(64))
        # Units that few can take go first, while those few have room.
        self._rng.shuffle(items)
        for number, item in enumerate(sorted(items, key=lambda item: -max(len(need.barred) for need in item))):
            advance(number, len(items))
            on_item: set[int] = set()
            for need in item:
                self._fill(need, on_item, quota, chances, noise)
                on_item.update(need.chosen)
        self._level(needs)

    def _fill(
        self, need: UnitNeed, on_item: set[int], quota: list[int], chances: list[int], noise: np.random.Generator
    ) -> None:
        """Choose a unit's raters, and count it off their quotas and off the chances of all who could have had it."""
        closed = need.closed_to()
        # The raters who suit the unit equally, by how well. Lower is better, and the first key weighs most.
        tiers: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for rater, left in enumerate(quota):
            if rater not in closed:
                is_urgent = left > 0 and left >= chances[rater]
                excess = 0 if left > 0 else 1 - left
                tiers[rater in need.met, not is_urgent, excess, rater not in on_item].append(rater)
                chances[rater] -= 1
        for tie_breaks in noise.random((min(need.count, len(quota) - len(closed)), len(quota))).tolist():
            best = min(tiers)
            others = need.present + need.chosen
            if len(tiers[best]) == 1:
                taker = tiers[best][0]
            else:
                candidates = self._least_shared(tiers[best], others)
                taker = min(candidates, key=lambda rater: (-quota[rater], tie_breaks[rater]))
            tiers[best].remove(taker)
            if not tiers[best]:
                del tiers[best]
            self.note(taker, others)
            need.give_to(taker)
            quota[taker] -= 1

    def _least_shared(self, candidates: list[int], others: list[int]) -> list[int]:
        """Return the candidates who have shared the fewest units with the others."""
        if not others:
            return candidates
        shared = [0] * len(candidates)
        for other in others:
            shared = list(map(add, shared, map(self._shared[other].__getitem__, candidates)))
        least = min(shared)
        return [rater for rater, count in zip(candidates, shared, strict=True) if count == least]

    def _quotas(self, tasks: int, limits: Sequence[int]) -> list[int]:
        """Share out a number of tasks so that the loads are level, and no rater gets more than their limit."""
        quota = [0] * len(self._load)
        heap = [
            (load, self._rng.random() - self._returned[rater], rater)
            for rater, load in enumerate(self._load)
            if limits[rater]
        ]
        heapq.heapify(heap)
        for _ in range(tasks):
            load, tie_break, rater = heapq.heappop(heap)
            quota[rater] += 1
            if quota[rater] < limits[rater]:
                heapq.heappush(heap, (load + 1, tie_break, rater))
        return quota

    def _level(self, needs: list[UnitNeed]) -> None:
        """Move new tasks from the busier raters to the less busy, where barred raters upset the quotas."""
        moved = True
        while moved and max(self._load) - min(self._load) > 1:
            moved = False
            for need, place in _places(needs):
                giver = need.chosen[place]
                lighter = [rater for rater, load in enumerate(self._load) if load < self._load[giver] - 1]
                closed = need.closed_to() if lighter else set()
                if takers := [rater for rater in lighter if rater not in closed]:
                    taker = min(takers, key=lambda rater: (rater in need.met, self._load[rater]))
                    need.hand_on(place, taker)
                    self._load[giver] -= 1
                    self._load[taker] += 1
                    moved = True


def _places(needs: list[UnitNeed]) -> list[tuple[UnitNeed, int]]:
    """Return each place in a `chosen`, first those of raters who met the unit: handing them on loses nothing."""
    places = ((need, place) for need in needs for place in range(len(need.chosen)))
    first = []
    rest = []
    for need, place in places:
        if need.chosen[place] in need.met:
            first.append((need, place))
        else:
            rest.append((need, place))
    return first + rest


class Slots:
    """Draws orders that put each system in each slot equally often, for each rater and over all."""

    def __init__(self, rng: random.Random, runs: Runs = NO_RUNS) -> None:
        self._rng = rng
        self._runs = runs
        self._rater_orders: dict[tuple[int, tuple[str, ...]], int] = defaultdict(int)
        self._unit_orders: dict[tuple[int | None, tuple[str, ...]], int] = defaultdict(int)
        # How often a system was in each slot.
        self._rater_slots: dict[tuple[int, str], list[int]] = defaultdict(lambda: [0] * len(SLOTS))
        self._overall_slots: dict[str, list[int]] = defaultdict(lambda: [0] * len(SLOTS))

    def note(self, rater: int, order: tuple[str, ...], unit: int | None = None) -> None:
        """Count an order that a rater was shown. Where a `unit` is passed, its two orders are evened out too."""
        if len(order) > 1:
            if unit is not None:
                self._unit_orders[unit, order] += 1
            systems = self._runs.systems(order)
            self._rater_orders[rater, systems] += 1
            for slot, system in enumerate(systems):
                self._rater_slots[rater, system][slot] += 1
                self._overall_slots[system][slot] += 1

    def draw(self, rater: int, systems: tuple[str, ...], unit: int | None = None) -> tuple[str, ...]:
        """Draw and count the order in which a rater sees these systems."""
        if len(systems) < 2:
            return systems
        order = self._order_pair(rater, systems, unit) if len(systems) == 2 else self._order_several(rater, systems)
        self.note(rater, order, unit)
        return order

    def _order_pair(self, rater: int, names: tuple[str, ...], unit: int | None) -> tuple[str, ...]:
        """Choose the order that was shown less. Of the counts that differ, the first decides, and else chance."""
        swapped = names[::-1]
        first, second = self._runs.systems(names)
        of_rater = self._rater_slots
        overall = self._overall_slots
        chance = self._rng.random() - self._rng.random()
        excess = (
            self._rater_orders[rater, (first, second)] - self._rater_orders[rater, (second, first)]
            or self._unit_orders.get((unit, names), 0) - self._unit_orders.get((unit, swapped), 0)
            or _lean(of_rater[rater, first]) - _lean(of_rater[rater, second])
            or _lean(overall[first]) - _lean(overall[second])
            or chance
        )
        return swapped if excess > 0 else names

    def _order_several(self, rater: int, systems: tuple[str, ...]) -> tuple[str, ...]:
        from scipy.optimize import linear_sum_assignment

        slots = range(len(systems))
        makers = self._runs.systems(systems)
        # The noise over a whole order stays below one showing, so it only breaks ties.
        costs = [
            [self._rater_slots[rater, system][slot] + self._rng.random() / len(slots) for system in makers]
            for slot in slots
        ]
        return tuple(systems[index] for index in linear_sum_assignment(costs)[1])


def _lean(times_in_slot: list[int]) -> int:
    """Return how much more often a system was in the first slot than in the second."""
    return times_in_slot[0] - times_in_slot[1]
