"""Mixes practice, hidden gold and hidden repeats into raters' queues.

Gold and repeats come an item at a time, as ordinary tasks do, so that a lone pair among runs of pairs tells nothing.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from annotator.base.progress import advance
from annotator.lead.assignment import newcomer_spacing, practice_units, run_spacing
from annotator.lead.core import gold, item_history, newcomer_units, placements
from annotator.lead.core.context import Context
from annotator.lead.core.examples.lesson_writer import LessonWriter
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.core.pairing import Pairer, Systems, pairs_stay_together
from annotator.lead.core.runs import Runs
from annotator.model.cases import UnitDeed
from annotator.model.results import Assigned
from annotator.model.settings import Purpose
from annotator.model.tasks import Rater
from annotator.store.file import File
from annotator.store.key import lead_decisions, seats, units
from annotator.store.key.item_records import KeyedTask
from annotator.store.key.items import Item
from annotator.store.queue import Queue

_APART = 0.5  # Of the queue, between the places that are drawn for a task and for its repeat.
_FEWEST_FOR_REPEATS = 12  # Groups of tasks. Among fewer, a repeat would only test memory.
_HIDDEN = (Purpose.GOLD, Purpose.REPEAT)


@dataclass(slots=True)
class _TaskGroup:
    """Tasks that follow each other in a queue: the pairs of one item, or else one task."""

    item: Item
    shown: list[tuple[Systems, Systems]] = field(default_factory=list)  # Each unit's systems, and their order.
    unsent: list[str] = field(default_factory=list)
    repeatable: bool = True
    position: int = 0


@dataclass(slots=True)
class _Share:
    """The tasks that one rater has, in groups by their item and, unless pairs stay together, their unit."""

    groups: dict[Purpose, dict[tuple[int, Systems], _TaskGroup]] = field(default_factory=lambda: defaultdict(dict))
    met: set[int] = field(default_factory=set)  # The items that they have, had, or may know the ruling on.
    unfit: set[int] = field(default_factory=set)  # Those that they declined, or are not eligible for.
    with_gold: int = 0
    batch_repeats: list[tuple[Item, Systems]] = field(default_factory=list)  # Those due, with the first order.

    def tasks(self, purpose: Purpose) -> int:
        """Count the rater's tasks of one purpose."""
        return sum(len(group.shown) for group in self.groups[purpose].values())

    def unsent(self, purpose: Purpose) -> int:
        """Count those of them that are not sent or begun yet."""
        return sum(len(group.unsent) for group in self.groups[purpose].values())

    def room(self, purpose: Purpose) -> int:
        """Return how many hidden tasks can be added. A packet with too few ordinary ones would give them away."""
        return self.unsent(Purpose.PLANNED) // 2 - self.unsent(purpose)


def mix(file: File, context: Context, team: list[Rater], rng: random.Random, result: Assigned) -> None:
    """Add the control tasks that are due, withdraw those that no longer are, and count both in `result`."""
    plan = context.settings.plan
    has_repeats = plan.repeat_rate or any(draw.is_repeat for draw in placements.draws(file))
    if plan.practice or plan.gold_rate or has_repeats or units.any_hidden(file):
        histories = item_history.everything(file, context.settings.form)
        _Mixer(file, context, team, rng, histories).finish(result)


def mix_practice(file: File, context: Context, team: list[Rater], rng: random.Random, result: Assigned) -> None:
    """Do as `mix`, but for practice only. It is for a study with a hub, whose pool has the gold and the repeats."""
    if numbers := lead_decisions.items_with(file, UnitDeed.PRACTICE):
        histories = item_history.numbered(file, context.settings.form, numbers)
        _Mixer(file, context, team, rng, histories).finish(result)


def _lacks_repeat(task: KeyedTask, others: list[KeyedTask]) -> bool:
    """Tell whether a task is a judged one of the plan, whose rater was never given its unit again."""
    is_repeated = any(other.rater == task.rater and other.purpose is Purpose.REPEAT for other in others)
    return task.purpose is Purpose.PLANNED and bool(task.revisions) and task.position is not None and not is_repeated


class _Mixer:
    """Surveys items for the tasks that each rater has, and then adds the control tasks that are lacking."""

    def __init__(
        self, file: File, context: Context, team: list[Rater], rng: random.Random, histories: Iterable[ItemHistory]
    ) -> None:
        self._file = file
        self._team = team
        self._rng = rng
        self._context = context
        self._form = context.settings.form
        self._plan = context.settings.plan
        self._seats = seats.every(file)  # Their ordinary tasks stand in a balanced order, which stays.
        self._runs = Runs.of(file)
        paired = pairs_stay_together(context.settings, self._runs)
        spaced_units = newcomer_units.every(file)
        self._spaced = {  # The raters whose ordinary tasks were ordered to hide a newcomer. That order stays too.
            rater.id
            for rater in (team if spaced_units else ())
            if any(unit in spaced_units for unit, _ in units.unsent_units(file, rater.id).values())
        }
        self._in_pairs = paired and not (self._seats or self._spaced or self._plan.once_per_item)
        self._shares = {rater.id: _Share() for rater in team}
        self._gold_pool: list[tuple[Item, list[Systems], int]] = []  # With the units to show, and how many have gold.
        self._pairer = Pairer(context.settings, (), rng, context.held_back)
        self._stale: list[KeyedTask] = []  # Undone control tasks that must be withdrawn.
        self._batch_repeats = {
            (draw.rater, draw.item, draw.outputs) for draw in placements.draws(file) if draw.is_repeat
        }
        self._lesson_writer = LessonWriter(file, self._form)
        self._experts = units.experts(file)
        practice = practice_units.chosen(file, context.settings)
        with_gold = [(history, record, unit_gold) for history, record, unit_gold in practice if unit_gold]
        self._practice = with_gold[: self._plan.practice]
        for history in histories:
            self._survey(history)

    def _key(self, item: Item, systems: Systems) -> tuple[int, Systems]:
        return item.id, () if self._in_pairs else systems

    def _should_stay(self, task: KeyedTask, others: list[KeyedTask], *, blind: bool, in_batch: bool) -> bool:
        """Tell whether an undone hidden task or practice should stay."""
        if task.rater.id not in self._shares:
            return False
        if task.purpose is Purpose.PRACTICE:
            return self._plan.practice > 0
        if task.purpose is Purpose.GOLD:
            return blind and self._plan.gold_rate > 0
        twins = (other for other in others if other.rater == task.rater and other.purpose is Purpose.PLANNED)
        alive = any(twin.round == task.round and (twin.revisions or not twin.withdrawn) for twin in twins)
        return blind and alive and (in_batch or self._plan.repeat_rate > 0)

    def _survey(self, history: ItemHistory) -> None:
        """Note an item's tasks in their raters' shares, and whether it can serve as hidden gold."""
        item = history.item
        blind = history.blind
        gold_by_unit = {record.unit.systems: gold.of(self._form, item, record) for record in history.units}
        ruled = any(unit_gold and unit_gold.decision for unit_gold in gold_by_unit.values())
        met = history.met() | self._experts if ruled else history.met()
        for rater in met & self._shares.keys():
            self._shares[rater].met.add(item.id)
        unfit = {rater for record in history.units for rater in record.declined if rater in self._shares}
        if self._context.settings.requirements:
            unfit |= {rater for rater in self._shares if not self._context.eligible(rater, item.metadata)}
        for rater in unfit:
            self._shares[rater].unfit.add(item.id)
        for record in history.units:
            unit_gold = gold_by_unit[record.unit.systems]
            usable = blind and not (record.excluded or self._context.is_retired(record))
            for task in record.unit.tasks:
                undone = not (task.revisions or task.withdrawn)
                share = self._shares.get(task.rater.id)
                in_batch = (task.rater.id, item.id, record.unit.systems) in self._batch_repeats
                if (
                    share
                    and in_batch
                    and usable
                    and task.rater.id not in unfit
                    and _lacks_repeat(task, record.unit.tasks)
                ):
                    share.batch_repeats.append((item, task.order))
                stale = not self._should_stay(task, record.unit.tasks, blind=usable, in_batch=in_batch)
                stale |= task.rater.id in unfit
                stale |= task.purpose is not Purpose.REPEAT and not any(gold_by_unit.values())  # Its gold has lapsed.
                if undone and task.purpose in (*_HIDDEN, Purpose.PRACTICE) and stale:
                    self._stale.append(task)
                elif share and task.position is not None and (undone or task.revisions):
                    purpose = Purpose.PLANNED if task.purpose is Purpose.TIE_BREAK else task.purpose
                    group = share.groups[purpose].setdefault(self._key(item, record.unit.systems), _TaskGroup(item))
                    group.shown.append((record.unit.systems, task.order))
                    group.position = task.position
                    if undone and not (task.sent or task.drafted):
                        group.unsent.append(task.id)
                    group.repeatable &= usable and task.purpose is Purpose.PLANNED and record.unit.round == 1
                    group.repeatable &= task.rater.id not in unfit
                    if unit_gold and (purpose is Purpose.GOLD or (purpose is Purpose.PLANNED and item.gold)):
                        share.with_gold += 1
        if self._plan.gold_rate:
            in_use = self._context.without_retired(history)
            shown, number = gold.to_hide(self._form, in_use, gold_by_unit, self._pairer, self._in_pairs)
            if number:
                self._gold_pool.append((item, shown, number))

    def _add(self, rater: Rater, item: Item, orders: Sequence[Systems], purpose: Purpose) -> list[str]:
        """Queue a task for each order, shuffled, and return their ids."""
        task_ids = []
        for order in self._rng.sample(orders, len(orders)):
            unit = units.ensure(self._file, item, order, planned=False)
            position = Queue(self._file, rater.id).end()
            task_ids.append(units.add_task(self._file, item, unit, rater.id, order, purpose, position=position))
        key = self._key(item, tuple(sorted(orders[0])))
        self._shares[rater.id].groups[purpose].setdefault(key, _TaskGroup(item)).unsent += task_ids
        return task_ids

    def _random_order(self, systems: Systems) -> Systems:
        return tuple(self._rng.sample(systems, len(systems)))

    def _add_practice(self, rater: Rater) -> int:
        """Give a rater the practice that they lack, and return the number of new tasks."""
        share = self._shares[rater.id]
        added = 0
        for history, record, unit_gold in self._practice:
            item = history.item
            if item.id in share.unfit or (unit_gold.decision and item.id in share.met):
                continue
            if self._key(item, record.unit.systems) in share.groups[Purpose.PRACTICE]:
                continue
            order = self._random_order(record.unit.systems)
            (task,) = self._add(rater, item, [order], Purpose.PRACTICE)
            units.set_lesson(self._file, task, self._lesson_writer.lesson(item, record, unit_gold, order, 0))
            added += 1
        return added

    def _add_gold(self, rater: Rater) -> tuple[int, bool]:
        """Give a rater hidden gold up to the plan's rate. Return the number of new tasks, and whether gold ran out."""
        share = self._shares[rater.id]
        added = 0
        room = share.room(Purpose.GOLD)
        lacking = math.ceil(self._plan.gold_rate * share.tasks(Purpose.PLANNED) - 1e-9) - share.with_gold
        for item, shown, number in self._rng.sample(self._gold_pool, len(self._gold_pool)):
            if lacking <= 0 or added >= room:
                break
            if item.id not in share.met and item.id not in share.unfit:
                added += len(self._add(rater, item, [self._random_order(systems) for systems in shown], Purpose.GOLD))
                lacking -= number
        return added, lacking > 0 and added < room

    def _add_repeats(self, rater: Rater) -> int:
        """Give a rater repeats up to the plan's rate, each in a new order. Return the number of new tasks."""
        share = self._shares[rater.id]
        added = 0
        planned = share.groups[Purpose.PLANNED]
        if len(planned) < _FEWEST_FOR_REPEATS:
            return 0
        wanted = round(self._plan.repeat_rate * share.tasks(Purpose.PLANNED))
        lacking = min(wanted - share.tasks(Purpose.REPEAT), share.room(Purpose.REPEAT))
        free = [group for key, group in planned.items() if group.repeatable and key not in share.groups[Purpose.REPEAT]]
        if places := self._fixed_places(rater):
            free = [group for group in free if places.get(group.position, 0) < 1 - _APART]
        for group in self._rng.sample(free, len(free)):
            if added >= lacking:
                break
            orders = []
            for systems, before in group.shown:
                order = self._random_order(systems)
                while order == before and len(systems) > 1:
                    order = self._random_order(systems)
                orders.append(order)
            added += len(self._add(rater, group.item, orders, Purpose.REPEAT))
        return added

    def _add_batch_repeats(self, rater: Rater) -> int:
        """Give a rater the repeats that batches drew for them, with the sides changed, and count them."""
        share = self._shares[rater.id]
        for item, order in share.batch_repeats:
            self._add(rater, item, [order[::-1]], Purpose.REPEAT)
        return len(share.batch_repeats)

    def _fixed_places(self, rater: Rater) -> dict[int, float]:
        """Map the position of each ordinary unsent task to a place from 0 to 1, if the rater's order must stay."""
        if rater.id not in self._seats and rater.id not in self._spaced:
            return {}
        positions = sorted(
            group.position for group in self._shares[rater.id].groups[Purpose.PLANNED].values() if group.unsent
        )
        return {position: (rank + 0.5) / len(positions) for rank, position in enumerate(positions)}

    def _arrange(self, rater: Rater) -> None:
        """Reorder a rater's unsent tasks by drawn places. Practice goes first, and a repeat well after its twin."""
        groups = self._shares[rater.id].groups
        rng = self._rng
        places: list[tuple[float, list[str]]] = [
            (-rng.random(), group.unsent) for group in groups[Purpose.PRACTICE].values()
        ]
        places += [(rng.random(), group.unsent) for group in groups[Purpose.GOLD].values()]
        fixed_places = self._fixed_places(rater)
        for key, group in groups[Purpose.PLANNED].items():
            if repeat := groups[Purpose.REPEAT].get(key):
                first = (fixed_places.get(group.position) or rng.uniform(0, 1 - _APART)) if group.unsent else 0
                second = rng.uniform(first + _APART, max(first + _APART, 1))
                if not group.unsent and (rater.id, *key) in self._batch_repeats:
                    second = rng.random()  # It hides a new system, which comes from the start of the queue.
                places += [(first, group.unsent), (second, repeat.unsent)]
            else:
                places.append((fixed_places.get(group.position) or rng.random(), group.unsent))
        queue = [task for _, tasks in sorted(places) for task in rng.sample(tasks, len(tasks))]
        if (self._runs or rater.id in self._spaced) and rater.id not in self._seats:
            practice = self._shares[rater.id].unsent(Purpose.PRACTICE)
            item_of = {task: item for item, task in units.unsent(self._file, rater.id)}
            apart = newcomer_spacing.apart if rater.id in self._spaced else run_spacing.apart
            spaced = apart([(item_of[task], task) for task in queue[practice:]])
            queue[practice:] = [task for _, task in spaced]
        for position, task in enumerate(queue, Queue(self._file, rater.id).end()):
            advance()
            units.move(self._file, task, position)

    def finish(self, result: Assigned) -> None:
        """Withdraw the stale control tasks, add the new ones, and count both in `result`."""
        units.withdraw(self._file, (task.id for task in self._stale))
        for task in self._stale:
            result.withdrawn[task.rater.name] = result.withdrawn.get(task.rater.name, 0) + 1
        short = []
        counts = dict.fromkeys(("practice", "hidden gold", "hidden repeats"), 0)
        for rater in self._team:
            practice = self._add_practice(rater)
            hidden, ran_out = self._add_gold(rater)
            repeats = self._add_batch_repeats(rater) + self._add_repeats(rater)
            for name, number in zip(counts, (practice, hidden, repeats), strict=True):
                counts[name] += number
                result.given[rater.name] += number
            if ran_out:
                short.append(rater.name)
            if result.given[rater.name]:
                self._arrange(rater)
        practice_units.refresh(self._file)
        if mixed := ", ".join(f"{name} {number:,}" for name, number in counts.items() if number):
            result.notices.append(f"The new tasks include: {mixed}.")
        if short:
            result.notices.append(
                f"There is too little gold for its rate, for {', '.join(short)}. Add some, or make rulings gold."
            )
