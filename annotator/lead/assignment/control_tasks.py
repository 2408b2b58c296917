"""Mixes practice, hidden gold and hidden repeats into raters' queues.

Gold and repeats come an item at a time, as ordinary tasks do, so that a lone pair among runs of pairs tells nothing.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from annotator.base.progress import advance
from annotator.lead.assignment import practice_units
from annotator.lead.core import gold, item_history
from annotator.lead.core.context import Context
from annotator.lead.core.examples.lesson_writer import LessonWriter
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.core.pairing import Pairer, Systems
from annotator.model.cases import UnitDeed
from annotator.model.reports import Assigned
from annotator.model.settings import Purpose, Show
from annotator.model.tasks import Rater
from annotator.store.file import File
from annotator.store.key import marks, seats, units
from annotator.store.key.item_records import Showing
from annotator.store.key.items import Item
from annotator.store.queue import Queue

_APART = 0.5  # Of the queue, between the places that are drawn for a task and for its repeat.
_FEWEST_FOR_REPEATS = 12  # Runs of tasks. Among fewer, a repeat would only test memory.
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
    """What one rater has. Runs are found by their item and, unless pairs stay together, their unit."""

    runs: dict[Purpose, dict[tuple[int, Systems], _TaskGroup]] = field(default_factory=lambda: defaultdict(dict))
    met: set[int] = field(default_factory=set)  # The items that they have, had, or may know the ruling on.
    unfit: set[int] = field(default_factory=set)  # Those that they declined, or are not eligible for.
    with_gold: int = 0

    def tasks(self, purpose: Purpose) -> int:
        return sum(len(run.shown) for run in self.runs[purpose].values())

    def unsent(self, purpose: Purpose) -> int:
        return sum(len(run.unsent) for run in self.runs[purpose].values())

    def room(self, purpose: Purpose) -> int:
        """Hidden tasks go out only among ordinary ones. A packet of nothing else would give them away."""
        return self.unsent(Purpose.PLANNED) // 2 - self.unsent(purpose)


def mix(file: File, context: Context, team: list[Rater], chance: random.Random, result: Assigned) -> None:
    plan = context.settings.plan
    if plan.practice or plan.gold_rate or plan.repeat_rate or units.any_hidden(file):
        _Mixer(file, context, team, chance, item_history.everything(file, context.settings.form)).finish(result)


def mix_practice(file: File, context: Context, team: list[Rater], chance: random.Random, result: Assigned) -> None:
    """For a study with a hub, whose pool has the gold and the repeats."""
    if numbers := marks.items_with(file, UnitDeed.PRACTICE):
        _Mixer(file, context, team, chance, item_history.numbered(file, context.settings.form, numbers)).finish(result)


class _Mixer:
    def __init__(
        self, file: File, context: Context, team: list[Rater], chance: random.Random, surveyed: Iterable[ItemHistory]
    ) -> None:
        self._file = file
        self._team = team
        self._chance = chance
        self._context = context
        self._form = context.settings.form
        self._plan = context.settings.plan
        self._seats = seats.every(file)  # Their ordinary tasks stand in a balanced order, which stays.
        paired = bool(self._form.outputs and self._form.outputs.show is Show.PAIR)
        self._in_pairs = paired and not (self._seats or self._plan.once_per_item)
        self._shares = {rater.id: _Share() for rater in team}
        self._pool: list[tuple[Item, list[Systems], int]] = []  # With the units to show, and how many have gold.
        self._pairer = Pairer(context.settings, (), chance)
        self._stale = list[Showing]()
        self._teacher = LessonWriter(file, self._form)
        self._experts = units.experts(file)
        self._practice = [one for one in practice_units.chosen(file, context.settings) if one[2]][: self._plan.practice]
        for dossier in surveyed:
            self._survey(dossier)

    def _key(self, item: Item, systems: Systems) -> tuple[int, Systems]:
        return item.id, () if self._in_pairs else systems

    def _wanted(self, task: Showing, others: list[Showing], *, blind: bool) -> bool:
        """Whether a hidden task or practice that is not done yet should stay."""
        if task.rater.id not in self._shares:
            return False
        if task.purpose is Purpose.PRACTICE:
            return self._plan.practice > 0
        if task.purpose is Purpose.GOLD:
            return blind and self._plan.gold_rate > 0
        first = (one for one in others if one.rater == task.rater and one.purpose is Purpose.PLANNED)
        alive = any(one.round == task.round and (one.revisions or not one.withdrawn) for one in first)
        return blind and alive and self._plan.repeat_rate > 0

    def _survey(self, dossier: ItemHistory) -> None:
        item = dossier.item
        blind = dossier.blind
        with_gold = {record.unit.systems: gold.of(self._form, item, record) for record in dossier.units}
        ruled = any(right and right.decision for right in with_gold.values())
        for rater in (dossier.met() | (self._experts if ruled else set())) & self._shares.keys():
            self._shares[rater].met.add(item.id)
        unfit = {rater for record in dossier.units for rater in record.declined if rater in self._shares}
        if self._context.settings.requirements:
            unfit |= {one for one in self._shares if not self._context.eligible(one, item.metadata)}
        for rater in unfit:
            self._shares[rater].unfit.add(item.id)
        for record in dossier.units:
            right = with_gold[record.unit.systems]
            usable = blind and not record.excluded
            for task in record.unit.tasks:
                undone = not (task.revisions or task.withdrawn)
                share = self._shares.get(task.rater.id)
                stale = not self._wanted(task, record.unit.tasks, blind=usable) or task.rater.id in unfit
                stale |= task.purpose is not Purpose.REPEAT and not any(with_gold.values())  # Its gold has lapsed.
                if undone and task.purpose in (*_HIDDEN, Purpose.PRACTICE) and stale:
                    self._stale.append(task)
                elif share and task.position is not None and (undone or task.revisions):
                    purpose = Purpose.PLANNED if task.purpose is Purpose.TIE_BREAK else task.purpose
                    run = share.runs[purpose].setdefault(self._key(item, record.unit.systems), _TaskGroup(item))
                    run.shown.append((record.unit.systems, task.order))
                    run.position = task.position
                    run.unsent += [task.id] * (undone and not (task.sent or task.drafted))
                    run.repeatable &= usable and task.purpose is Purpose.PLANNED and record.unit.round == 1
                    run.repeatable &= task.rater.id not in unfit
                    share.with_gold += bool(right) and (
                        purpose is Purpose.GOLD or (purpose is Purpose.PLANNED and bool(item.gold))
                    )
        if self._plan.gold_rate:
            shown, number = gold.to_hide(self._form, dossier, with_gold, self._pairer, self._in_pairs)
            self._pool += [(item, shown, number)] * bool(number)

    def _add(self, rater: Rater, item: Item, orders: Sequence[Systems], purpose: Purpose) -> list[str]:
        made = []
        for order in self._chance.sample(orders, len(orders)):
            unit = units.ensure(self._file, item, order, planned=False)
            position = Queue(self._file, rater.id).end()
            made.append(units.add_task(self._file, item, unit, rater.id, order, purpose, position=position))
        key = self._key(item, tuple(sorted(orders[0])))
        self._shares[rater.id].runs[purpose].setdefault(key, _TaskGroup(item)).unsent += made
        return made

    def _drawn(self, systems: Systems) -> Systems:
        return tuple(self._chance.sample(systems, len(systems)))

    def _practise(self, rater: Rater) -> int:
        added = 0
        for dossier, record, right in self._practice:
            if (
                right
                and dossier.item.id not in self._shares[rater.id].unfit
                and not (right.decision and dossier.item.id in self._shares[rater.id].met)
                and self._key(dossier.item, record.unit.systems) not in self._shares[rater.id].runs[Purpose.PRACTICE]
            ):
                order = self._drawn(record.unit.systems)
                (task,) = self._add(rater, dossier.item, [order], Purpose.PRACTICE)
                units.set_lesson(self._file, task, self._teacher.lesson(dossier.item, record, right, order, 0))
                added += 1
        return added

    def _hide_gold(self, rater: Rater) -> tuple[int, bool]:
        """Gives the number of new tasks, and whether gold ran out."""
        share = self._shares[rater.id]
        added = 0
        room = share.room(Purpose.GOLD)
        lacking = math.ceil(self._plan.gold_rate * share.tasks(Purpose.PLANNED) - 1e-9) - share.with_gold
        for item, shown, number in self._chance.sample(self._pool, len(self._pool)):
            if lacking <= 0 or added >= room:
                break
            if item.id not in share.met and item.id not in share.unfit:
                added += len(self._add(rater, item, [self._drawn(systems) for systems in shown], Purpose.GOLD))
                lacking -= number
        return added, lacking > 0 and added < room

    def _repeat(self, rater: Rater) -> int:
        share = self._shares[rater.id]
        added = 0
        planned = share.runs[Purpose.PLANNED]
        room = share.room(Purpose.REPEAT)
        lacking = min(round(self._plan.repeat_rate * share.tasks(Purpose.PLANNED)) - share.tasks(Purpose.REPEAT), room)
        free = [run for key, run in planned.items() if run.repeatable and key not in share.runs[Purpose.REPEAT]]
        if rater.id in self._seats:
            places = self._places(rater)
            free = [run for run in free if places.get(run.position, 0) < 1 - _APART]
        for run in self._chance.sample(free, len(free)) if len(planned) >= _FEWEST_FOR_REPEATS else ():
            if added >= lacking:
                break
            orders = []
            for systems, before in run.shown:
                while (order := self._drawn(systems)) == before and len(systems) > 1:
                    pass
                orders.append(order)
            added += len(self._add(rater, run.item, orders, Purpose.REPEAT))
        return added

    def _places(self, rater: Rater) -> dict[int, float]:
        """For a seat: from the position of each ordinary unsent task to a place from 0 to 1."""
        positions = sorted(run.position for run in self._shares[rater.id].runs[Purpose.PLANNED].values() if run.unsent)
        return {position: (rank + 0.5) / len(positions) for rank, position in enumerate(positions)}

    def _arrange(self, rater: Rater) -> None:
        """Draws a place from 0 to 1 for each unsent run. Practice goes first, and a repeat well after its twin."""
        runs = self._shares[rater.id].runs
        chance = self._chance
        places: list[tuple[float, list[str]]] = [
            (-chance.random(), run.unsent) for run in runs[Purpose.PRACTICE].values()
        ]
        places += [(chance.random(), run.unsent) for run in runs[Purpose.GOLD].values()]
        kept = self._places(rater) if rater.id in self._seats else {}
        for key, run in runs[Purpose.PLANNED].items():
            if repeat := runs[Purpose.REPEAT].get(key):
                first = (kept.get(run.position) or chance.uniform(0, 1 - _APART)) if run.unsent else 0
                places += [(first, run.unsent), (chance.uniform(first + _APART, max(first + _APART, 1)), repeat.unsent)]
            else:
                places.append((kept.get(run.position) or chance.random(), run.unsent))
        queue = (task for _, tasks in sorted(places) for task in chance.sample(tasks, len(tasks)))
        for position, task in enumerate(queue, Queue(self._file, rater.id).end()):
            advance()
            units.move(self._file, task, position)

    def finish(self, result: Assigned) -> None:
        units.withdraw(self._file, (task.id for task in self._stale))
        for task in self._stale:
            result.withdrawn[task.rater.name] = result.withdrawn.get(task.rater.name, 0) + 1
        short = []
        counts = dict.fromkeys(("practice", "hidden gold", "hidden repeats"), 0)
        for rater in self._team:
            practice = self._practise(rater)
            (hidden, ran_out) = self._hide_gold(rater)
            repeats = self._repeat(rater)
            for name, number in zip(counts, (practice, hidden, repeats), strict=True):
                counts[name] += number
                result.given[rater.name] += number
            short += [rater.name] * ran_out
            if result.given[rater.name]:
                self._arrange(rater)
        practice_units.refresh(self._file)
        if mixed := ", ".join(f"{name} {number:,}" for name, number in counts.items() if number):
            result.notices.append(f"Among them: {mixed}.")
        if short:
            result.notices.append(
                f"There is too little gold for its rate, for {', '.join(short)}. Add some, or make rulings gold."
            )
