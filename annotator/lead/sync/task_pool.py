"""Keeps the pool in step with what each unit still needs, and with the hidden gold and repeats of the plan."""

import random
from collections.abc import Iterable, Mapping

from annotator.lead.assignment.balance import Slots
from annotator.lead.core import given_answers, gold, item_history, routing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.pairing import Pairer, Systems
from annotator.lead.core.routing import Settlement
from annotator.model.hub import Synced
from annotator.model.settings import Purpose, Show
from annotator.model.tasks import counting
from annotator.store.file import File
from annotator.store.key import items, pool, units
from annotator.store.key.hubs import Login
from annotator.store.key.item_records import POOL, Showing
from annotator.store.key.items import Item
from annotator.store.key.pool import Posted


def _answered(task: Showing) -> bool:
    return (judgment := counting(task.revisions)) is not None and not judgment.skipped


class PoolKeeper:
    """Each call is inside a transaction of the study. `posted` has the live tasks of the item."""

    def __init__(
        self, file: File, context: Context, logins: Iterable[Login], chance: random.Random, result: Synced
    ) -> None:
        self._file = file
        self._context = context
        self._chance = chance
        self._result = result
        self._form = context.settings.form
        self._plan = context.settings.plan
        self._number = {one.rater: one.number for one in logins if not one.expert}
        self._claimers = context.team & {one.rater for one in logins if not (one.expert or one.revoked)}
        self._slots = Slots(chance)
        self._pairer = Pairer(context.settings, (), chance)
        self._experts = units.experts(file) if self._plan.gold_rate else set()
        paired = bool(self._form.outputs and self._form.outputs.show is Show.PAIR)
        self._in_pairs = paired and not self._plan.once_per_item

    def follow(self, found: ItemHistory, posted: Mapping[str, Posted]) -> Settlement:
        settlement = routing.settle(self._context, found)
        while any(self._let_gold_serve(record) for record in found.units):
            found = item_history.of_item(self._file, self._form, found.item)
            settlement = routing.settle(self._context, found)
        suggests = self._plan.suggestions and bool(found.item.suggestions)
        stale = [
            task.id
            for record in found.units
            for task in record.unit.pooled
            if task.id not in posted
            or task.round != record.unit.round
            or posted[task.id].suggests != (suggests and bool(self._suggested(found.item, task.order)))
        ]
        self._withdraw(stale)
        kept = {task: one for task, one in posted.items() if task not in stale}
        changed = [self._fill(found.item, record, kept) for record in found.units]
        self._hide_gold(found, kept)
        for record in found.units:
            self._repeat(found, record, kept)
        if any(changed):  # A case can wait on the last task that is out.
            return routing.settle(self._context, item_history.of_item(self._file, self._form, found.item))
        return settlement

    def _let_gold_serve(self, record: UnitRecord) -> bool:
        """Whoever had a unit as gold is not given it again, so their answer has to serve the plan."""
        if self._context.due(record) + sum(task.rater is POOL for task in record.waiting) <= 0:
            return False
        for task in record.unit.tasks:
            usable = task.purpose is Purpose.GOLD and task.round == record.unit.round and task.revisions
            if usable and task.rater.id in self._context.team - self._context.barred(record):
                units.restore(
                    self._file, task.id, record.unit.id, Purpose.TIE_BREAK if record.extra else Purpose.PLANNED
                )
                return True
        return False

    def _suggested(self, item: Item, order: Systems) -> dict[str, object]:
        return given_answers.in_slots(self._form, item.suggestions, order, items.task(self._file, item, order))

    def _bits(self, raters: Iterable[str]) -> str:
        bits = sum(1 << self._number[one] for one in raters if one in self._number)
        return bits.to_bytes((bits.bit_length() + 7) // 8, "little").hex()

    def _add(
        self, item: Item, unit: int, order: Systems, purpose: Purpose, barred: str, login: int | None = None
    ) -> None:
        task = units.add_task(self._file, item, unit, None, order, purpose)
        if self._plan.suggestions and item.suggestions:
            units.suggest(self._file, task, self._suggested(item, order))
        pool.post(self._file, task, login=login, barred=barred)
        self._result.tasks += 1
        self._result.tie_breaks += purpose is Purpose.TIE_BREAK

    def _withdraw(self, tasks: list[str]) -> None:
        if tasks:
            units.withdraw(self._file, tasks)
            self._result.withdrawn += len(tasks)

    def _bar(self, tasks: Iterable[Showing], barred: str, posted: Mapping[str, Posted]) -> None:
        for task in tasks:
            if posted[task.id].barred != barred:
                pool.bar(self._file, task.id, barred)

    def _fill(self, item: Item, record: UnitRecord, posted: Mapping[str, Posted]) -> bool:
        """Tells whether it took the last waiting task away."""
        context = self._context
        had = bool(record.waiting)
        pooled = [task for task in record.waiting if task.rater is POOL and task.id in posted]
        unfit = [task for task in record.waiting if task.rater is not POOL and task.rater.id in context.unfit(record)]
        record.waiting = [task for task in record.waiting if task.rater is not POOL and task not in unfit] + pooled
        due = -len(pooled) if context.given_up(record) else context.due(record)
        going = record.waiting[max(len(record.waiting) + due, 0) :] if due < 0 else []
        self._withdraw([task.id for task in (*unfit, *going)])
        staying = [task for task in pooled if task not in going]
        if not (staying or due > 0):
            return had and len(going) == len(record.waiting)
        barred = context.barred(record)
        earlier = {task.rater.id for task in record.unit.tasks if task.revisions and task.round < record.unit.round}
        if earlier and len(self._claimers - barred - earlier) >= len(staying) + max(due, 0):
            barred |= earlier
        self._bar(staying, bits := self._bits(barred), posted)
        for _ in range(due):
            order = self._slots.draw(0, record.unit.systems, record.unit.id)
            self._add(item, record.unit.id, order, Purpose.TIE_BREAK if record.extra else Purpose.PLANNED, bits)
        return False

    def _hide_gold(self, found: ItemHistory, posted: Mapping[str, Posted]) -> None:
        """One task stands for all raters, since the hub copies it for each."""
        there = {
            record.unit.systems: task
            for record in found.units
            for task in record.unit.pooled
            if task.purpose is Purpose.GOLD and task.id in posted
        }
        if not (self._plan.gold_rate or there):
            return
        right = {record.unit.systems: gold.of(self._form, found.item, record) for record in found.units}
        shown = gold.to_hide(self._form, found, right, self._pairer, self._in_pairs)[0] if self._plan.gold_rate else []
        self._withdraw([task.id for systems, task in there.items() if systems not in shown])
        barred = found.met().union(*(record.declined for record in found.units))
        barred |= self._experts if any(one and one.decision for one in right.values()) else set()
        barred |= {one for one in self._number if shown and not self._context.eligible(one, found.item.metadata)}
        self._bar([task for systems, task in there.items() if systems in shown], bits := self._bits(barred), posted)
        for systems in (one for one in shown if one not in there):
            unit = units.ensure(self._file, found.item, systems, planned=False)
            self._add(found.item, unit, self._slots.draw(1, systems), Purpose.GOLD, bits)

    def _repeat(self, found: ItemHistory, record: UnitRecord, posted: Mapping[str, Posted]) -> None:
        """A seeded share of the items that a rater has judged is put by for them, in another order."""
        there = {
            posted[task.id].login: task.id
            for task in record.unit.pooled
            if task.purpose is Purpose.REPEAT and task.id in posted
        }
        wanted = {}
        if self._plan.repeat_rate and found.blind and not record.excluded and record.unit.round == 1:
            repeated = {
                task.rater.id for task in record.unit.tasks if task.purpose is Purpose.REPEAT and task.revisions
            }
            able = self._claimers - repeated - record.experts - self._context.unfit(record)
            wanted = {
                self._number[task.rater.id]: task.order
                for task in record.unit.tasks
                if task.purpose is Purpose.PLANNED and task.rater.id in able and task.source is None and _answered(task)
                if self._context.drawn(f"repeat {task.rater.id} {found.item.name}", self._plan.repeat_rate)
            }
        self._withdraw([task for login, task in there.items() if login not in wanted])
        for login, before in wanted.items():
            if login not in there:
                while (order := tuple(self._chance.sample(before, len(before)))) == before and before[1:]:
                    pass
                self._add(found.item, record.unit.id, order, Purpose.REPEAT, "", login)
