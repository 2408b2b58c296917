"""Puts the units that raters were dealt into their queues, in drawn orders."""

import random
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple, TypeAlias

from annotator.base.progress import advance
from annotator.lead.assignment import newcomer_spacing, run_spacing
from annotator.lead.assignment.balance import Slots, UnitNeed
from annotator.lead.assignment.newcomer_spacing import Queued
from annotator.lead.core import system_states
from annotator.lead.core.pairing import pairs_stay_together
from annotator.lead.core.runs import Runs
from annotator.lead.core.settings import Settings
from annotator.model.tasks import SEEN_CASE, Rater, random_ids
from annotator.store.file import File
from annotator.store.key import units
from annotator.store.key.items import Item
from annotator.store.key.units import NewTask
from annotator.store.queue import Queue


class Grant(NamedTuple):
    """A unit that is dealt to a rater, who is named by their place in the team."""

    item: Item
    need: UnitNeed
    rater: int


# An item's number, with the id of an unsent task of it or the index of a grant.
_Entry: TypeAlias = tuple[int, str | int]


class QueueWriter:
    """Adds new tasks to the queues of a team. It works inside a transaction of the study."""

    def __init__(
        self,
        file: File,
        settings: Settings,
        team: list[Rater],
        seats: Collection[str],
        rng: random.Random,
        *,
        runs: Runs,
        spaced_units: set[int],
    ) -> None:
        """The queues of the `seats` have an order of their own, so new tasks only follow it."""
        self._file = file
        self._settings = settings
        self._team = team
        self._seats = seats
        self._rng = rng
        self._runs = runs
        self._spaced_units = spaced_units

    def write(self, grants: list[Grant], slots: Slots, exposed: Collection[tuple[int, str]]) -> None:
        """Add a task for each grant. It is marked if its unit and its rater's id are among the `exposed`."""
        orders, positions = self._draw(grants, slots)
        task_ids = random_ids(len(grants))

        def new_task(index: int) -> NewTask:
            item, need, number = grants[index]
            rater = self._team[number].id
            return NewTask(task_ids[index], item, need.unit, rater, orders[index], need.purpose, positions[index])

        # Keys are stored unit by unit, as they are read, and each unit's in the order of the team.
        by_unit = sorted(range(len(grants)), key=lambda index: (grants[index].need.unit, grants[index].rater))
        units.add_tasks(self._file, map(new_task, by_unit))
        if exposed:
            seen = [task.id for task in map(new_task, by_unit) if (task.unit, task.rater) in exposed]
            units.mark_seen(self._file, seen, SEEN_CASE)

    def _draw(self, grants: list[Grant], slots: Slots) -> tuple[list[tuple[str, ...]], list[int]]:
        """Draw each grant's order of slots and its position. Unsent tasks are moved to new positions among them."""
        # Slots are balanced in one random order and tasks are queued in another, so that no rhythm shows.
        turns = list(range(len(grants)))
        self._rng.shuffle(turns)
        orders = [grant.need.systems for grant in grants]
        raters = [grant.rater for grant in grants]
        items = [grant.item.id for grant in grants]
        fresh: dict[int, list[_Entry]] = defaultdict(list)
        for index in turns:
            orders[index] = slots.draw(raters[index], orders[index])
            fresh[raters[index]].append((items[index], index))
        positions = [0] * len(grants)
        for number in sorted(fresh):
            advance(number, len(self._team))
            rater = self._team[number].id
            # New tasks mix with those not sent yet: a run of them at the end would give a late system away.
            unsent = [] if rater in self._seats else units.unsent(self._file, rater)
            entries: list[_Entry] = [*unsent, *fresh[number]]
            queue = self._spaced(rater, entries, grants) or self._shuffled(entries)
            for position, (_, task) in enumerate(queue, Queue(self._file, rater).end()):
                if isinstance(task, str):
                    advance()
                    units.move(self._file, task, position)
                else:
                    positions[task] = position
        return orders, positions

    def _spaced(self, rater: str, entries: list[_Entry], grants: list[Grant]) -> list[_Entry]:
        """Order tasks so that a newcomer's outputs stay apart. Return nothing if no unit of theirs asks for that."""
        spaced_units = self._spaced_units
        if not spaced_units:
            return []
        unsent = units.unsent_units(self._file, rater)
        shown = []
        for _, task in entries:
            if isinstance(task, str):
                shown.append(unsent[task])
            else:
                need = grants[task].need
                shown.append((need.unit, self._runs.systems(need.systems)))
        if spaced_units.isdisjoint(unit for unit, _ in shown):
            return []
        spaced_systems = {system for unit, systems in shown if unit in spaced_units for system in systems}
        newcomer = max(spaced_systems, key=system_states.in_order_added(self._file).index, default="")
        queued = [Queued(item, newcomer in systems) for (item, _), (_, systems) in zip(entries, shown, strict=True)]
        return [entries[index] for index in newcomer_spacing.order(queued, self._rng)]

    def _shuffled(self, entries: list[_Entry]) -> list[_Entry]:
        """Shuffle tasks. An item's pairs stay together, and its runs apart."""
        self._rng.shuffle(entries)
        if pairs_stay_together(self._settings, self._runs):
            shown = sorted({item for item, _ in entries})
            place = {item: rank for rank, item in enumerate(self._rng.sample(shown, len(shown)))}
            return sorted(entries, key=lambda entry: place[entry[0]])
        return run_spacing.apart(entries) if self._runs else entries
