"""The units that can take another judgment, and random draws among them."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product

from annotator.lead.core import item_history, run_pairing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.pairing import can_show, sample_rank
from annotator.lead.core.placements import Draw
from annotator.model.settings import Pairing, Purpose, RunPairs
from annotator.store.file import File
from annotator.store.key import hubs, items, units
from annotator.store.key.item_records import POOL
from annotator.store.key.items import Item

Names = tuple[str, ...]  # Of systems or of outputs, in order.


@dataclass(slots=True)
class _Unit:
    """How far one unit is."""

    judged: int = 0
    raters: int = 0  # Those who judged it, have it, or are due to get it.
    has_room: bool = True
    is_closed: bool = False
    was_used: bool = False  # It had a rater when the study was read.
    barred: set[str] = field(default_factory=set)  # Who cannot be given it. Like the next, by the raters' ids.
    can_repeat: set[str] = field(default_factory=set)
    has_repeated: set[str] = field(default_factory=set)
    is_to_repeat: set[str] = field(default_factory=set)


@dataclass(slots=True)
class _Item:
    """An item's units, and how often each output is shown."""

    item: Item
    runs: dict[str, list[str]]  # The names of each system's outputs.
    room: float  # How many more tasks the team can take of it.
    free: set[str]  # Who can take one.
    units: dict[Names, _Unit] = field(default_factory=dict)
    showings: Counter[str] = field(default_factory=Counter)  # By output.
    meetings: Counter[Names] = field(default_factory=Counter)  # By the systems of a unit.

    def note(self, outputs: Names, raters: int) -> None:
        self.meetings[tuple(sorted(self.item.outputs[name].system for name in outputs))] += raters
        for name in outputs:
            self.showings[name] += raters

    def showings_of(self, system: str) -> int:
        return sum(self.showings[name] for name in self.runs.get(system, ()))


def _sample(file: File, context: Context) -> set[int] | None:
    """Return the items of the plan's sample, also those that it has yet to draw. Return None if it takes all."""
    size = context.settings.plan.items
    if not size:
        return None
    drawn = units.drawn_items(file)
    excluded = items.excluded(file)
    sample = items.given_out(file) if drawn else set()
    room = size - len(drawn - excluded)
    if room <= 0:
        return sample
    ranks = {
        item.id: sample_rank(context.seed, item.name)
        for item in items.every(file)
        if item.id not in drawn and item.id not in excluded and can_show(context.settings, item)
    }
    return sample.union(sorted(ranks, key=ranks.__getitem__)[:room])


class UnitPool:
    """One reading of a study's units. A draw changes the pool, and not the study."""

    def __init__(self, file: File, context: Context) -> None:
        self._context = context
        self._items: dict[int, _Item] = {}
        self._possible: dict[Names, list[tuple[_Item, Names]]] = {}
        self._drawn: list[Draw] = []
        # Those for whom draws are made. A hub's raters claim their tasks, so no one can be chosen.
        self.raters = [] if hubs.exists(file) else sorted(context.team)
        self.with_work: set[str] = set()  # The systems that a planned unit shows.
        self.outside_sample = 0  # The items that only the plan's sample keeps from being used.
        sample = _sample(file, context)
        excluded = items.excluded(file)
        for history in item_history.everything(file, context.settings.form):
            is_usable = history.blind and (sample is None or history.item.id in sample)
            if history.blind and not is_usable and history.item.id not in excluded:
                self.outside_sample += 1
            free = self._free(history)
            room = self._room(history, free) if is_usable else 0
            entry = _Item(history.item, run_pairing.by_system(history.item), room, free)
            for record in history.units:
                unit = entry.units[record.unit.systems] = self._unit(record)
                if is_usable and not unit.is_closed:
                    unit.can_repeat = self._can_repeat(record)
                entry.note(record.unit.systems, unit.raters)
                if record.unit.planned:
                    self.with_work.update(history.item.outputs[name].system for name in record.unit.systems)
            self._items[history.item.id] = entry

    def _promised(self, record: UnitRecord) -> int:
        """Count a unit's tasks that have no rater yet."""
        return max(self._context.due(record), 0) + sum(task.rater is POOL for task in record.waiting)

    def _free(self, history: ItemHistory) -> set[str]:
        context = self._context
        able = {rater for rater in context.team if context.eligible(rater, history.item.metadata)}
        if history.units:
            able -= history.units[0].declined
        return able - history.met() if context.settings.plan.once_per_item else able

    def _room(self, history: ItemHistory, free: set[str]) -> float:
        context = self._context
        if not context.team:  # A preview may come before the team is named.
            return float("inf")
        if context.settings.plan.once_per_item:
            return len(free) - sum(map(self._promised, history.units))
        return float("inf") if free else 0

    def _can_repeat(self, record: UnitRecord) -> set[str]:
        """Return the raters who judged a unit in a task of their own, and were not given it again."""
        if record.unit.round > 1:
            return set()
        tasks = (opinion.task for opinion in record.opinions)
        judged = {task.rater.id for task in tasks if task.purpose is Purpose.PLANNED and task.position is not None}
        again = {task.rater.id for task in record.unit.tasks if task.purpose is Purpose.REPEAT}
        return judged - again - record.experts - self._context.unfit(record)

    def _unit(self, record: UnitRecord) -> _Unit:
        context = self._context
        judged = context.judged(record)
        raters = judged + len(record.waiting) + max(context.due(record), 0)
        has_rater = not context.team or len(context.team - context.barred(record)) > self._promised(record)
        is_closed = context.closed(record)
        has_room = has_rater and raters < context.settings.plan.max_raters and not (is_closed or record.experts)
        unit = _Unit(judged, raters, has_room, is_closed, was_used=raters > 0, barred=context.barred(record))
        for task in record.unit.tasks:
            if task.purpose is Purpose.REPEAT and task.revisions:
                unit.has_repeated.add(task.rater.id)
            elif task.purpose is Purpose.REPEAT and not task.withdrawn:
                unit.is_to_repeat.add(task.rater.id)
        return unit

    def item(self, number: int) -> Item:
        """Return the item that has this number."""
        return self._items[number].item

    def count_judged(self, draws: Iterable[Draw]) -> int:
        """Count the draws whose judgments are in."""
        return sum(
            draw.rater in unit.has_repeated if draw.is_repeat else unit.judged >= draw.raters
            for draw in draws
            if (unit := self._unit_of(draw))
        )

    def count_out(self, draws: Iterable[Draw]) -> int:
        """Count the draws whose judgments can still come. One of an excluded or erased item cannot."""
        return sum(
            draw.rater in unit.is_to_repeat
            if draw.is_repeat
            else not unit.is_closed and unit.judged < min(draw.raters, unit.raters)
            for draw in draws
            if (unit := self._unit_of(draw))
        )

    def _unit_of(self, draw: Draw) -> _Unit | None:
        entry = self._items.get(draw.item)
        return entry.units.get(draw.outputs) if entry else None

    def _units_of(self, systems: Names) -> list[tuple[_Item, Names]]:
        """Return every unit that shows exactly these systems, whether the study has it yet or not."""
        if systems not in self._possible:
            self._possible[systems] = [
                (entry, outputs)
                for entry in self._items.values()
                if all(system in entry.runs for system in systems)
                for outputs in self._outputs(entry, systems)
            ]
        return self._possible[systems]

    def _outputs(self, entry: _Item, systems: Names) -> list[Names]:
        every = [tuple(sorted(outputs)) for outputs in product(*(entry.runs[system] for system in systems))]
        if len(every) == 1 or len(systems) == 1 or self._context.settings.pairing.runs is not RunPairs.MATCHED:
            return every
        had = [outputs for outputs, unit in entry.units.items() if unit.was_used]
        matched = set(run_pairing.pairs(Pairing(runs=RunPairs.MATCHED), entry.item, had, []))
        return [outputs for outputs in every if outputs in matched]

    def count_units(self, systems: Collection[str]) -> int:
        """Count the units of these systems that no one has had yet."""
        return len(self._open(tuple(sorted(systems)), unused_only=True, beside=None))

    def has_room(self, systems: Collection[str], *, unused_only: bool = False, beside: str | None = None) -> bool:
        """Tell whether `draw` would find a unit."""
        return bool(self._open(tuple(sorted(systems)), unused_only=unused_only, beside=beside))

    def _open(self, systems: Names, *, unused_only: bool, beside: str | None) -> list[tuple[_Item, Names, int]]:
        """Return the units that can take a judgment, each with the raters that it has."""
        open_units = []
        for entry, outputs in self._units_of(systems):
            unit = entry.units.get(outputs)
            if entry.room < 1 or (beside and not entry.showings_of(beside)):
                continue
            if unit is None or (unit.has_room and not (unused_only and unit.raters)):
                open_units.append((entry, outputs, unit.raters if unit else 0))
        return open_units

    def draw(
        self,
        systems: Collection[str],
        placed: str,
        rng: random.Random,
        *,
        unused_only: bool,
        beside: str | None = None,
        rater: str | None = None,
    ) -> Draw | None:
        """Draw a unit of these systems, or return None if none has room. `beside` keeps to the items of that system.

        All units are equally likely among those with the fewest raters, on the items where the `placed` system was
        shown least. That spreads its judgments over as many items as possible, and depends on no answer.
        The unit is one that `rater` can take. Without one, it is for whoever has least of the batch.
        """
        names = tuple(sorted(systems))
        open_units = self._open(names, unused_only=unused_only, beside=beside)
        if rater:
            open_units = [unit for unit in open_units if rater in self._takers(unit[0], unit[1])]
        if not open_units:
            return None
        uses = [(raters, entry.meetings[names], 0) for entry, _, raters in open_units]
        if placed in names:
            uses = [(raters, entry.meetings[names], entry.showings_of(placed)) for entry, _, raters in open_units]
        fewest = min(uses)
        least_used = [unit for unit, used in zip(open_units, uses, strict=True) if used == fewest]
        entry, outputs, raters = rng.choice(least_used)
        if rater is None and (takers := self._takers(entry, outputs)):
            loads = Counter(draw.rater for draw in self._drawn)
            rater = min(rng.sample(takers, len(takers)), key=loads.__getitem__)
        unit = entry.units.setdefault(outputs, _Unit())
        unit.raters += 1
        unit.has_room = False  # One batch asks for one judgment of it.
        entry.room -= 1
        entry.note(outputs, 1)
        draw = Draw(entry.item.id, outputs, raters + 1, 1 / len(least_used), mixed_in=placed not in names, rater=rater)
        self._drawn.append(draw)
        return draw

    def _takers(self, entry: _Item, outputs: Names) -> list[str]:
        unit = entry.units.get(outputs)
        free = entry.free - unit.barred if unit else entry.free
        if self._context.settings.plan.once_per_item:
            free = free - {draw.rater for draw in self._drawn if draw.item == entry.item.id}
        return [rater for rater in self.raters if rater in free]

    def draw_repeat(self, rater: str, placed: str, rng: random.Random) -> Draw | None:
        """Draw a unit without the `placed` system for a rater to judge again, or return None if they have none."""
        taken = {(draw.item, draw.outputs) for draw in self._drawn if draw.rater == rater}
        judged = [
            (number, outputs, unit.raters)
            for number, entry in self._items.items()
            for outputs, unit in entry.units.items()
            if rater in unit.can_repeat
            and (number, outputs) not in taken
            and all(entry.item.outputs[name].system != placed for name in outputs)
        ]
        if not judged:
            return None
        draw = Draw(*rng.choice(judged), 1 / len(judged), mixed_in=True, rater=rater, is_repeat=True)
        self._drawn.append(draw)
        return draw

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Put back what a block draws, so that one placement's next batch does not depend on another's."""
        try:
            yield
        finally:
            for draw in self._drawn:
                if draw.is_repeat:
                    continue
                entry = self._items[draw.item]
                entry.units[draw.outputs].raters -= 1
                entry.units[draw.outputs].has_room = True
                entry.room += 1
                entry.note(draw.outputs, -1)
            self._drawn.clear()
