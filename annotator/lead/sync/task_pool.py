"""Keeps the pool in step with what each unit still needs, and with the hidden gold and repeats of the plan."""

import random
from collections.abc import Iterable, Mapping

from annotator.lead.assignment.balance import Slots
from annotator.lead.core import gold, gold_and_suggestions, item_history, routing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.pairing import Pairer, Systems, pairs_stay_together
from annotator.lead.core.routing import Settlement
from annotator.lead.core.runs import Runs
from annotator.model.hub import Synced
from annotator.model.settings import Purpose
from annotator.model.tasks import counting
from annotator.store.file import File
from annotator.store.key import items, pool, units
from annotator.store.key.hubs import Login
from annotator.store.key.item_records import POOL, KeyedTask
from annotator.store.key.items import Item
from annotator.store.key.pool import Posted


def _answered(task: KeyedTask) -> bool:
    return (judgment := counting(task.revisions)) is not None and not judgment.skipped


class PoolKeeper:
    """Adds and withdraws the pool's tasks, an item at a time.

    Each call is inside a transaction of the study. `posted` has the live tasks of the item.
    """

    def __init__(
        self, file: File, context: Context, logins: Iterable[Login], rng: random.Random, result: Synced
    ) -> None:
        self._file = file
        self._context = context
        self._rng = rng
        self._result = result
        self._form = context.settings.form
        self._plan = context.settings.plan
        self._login_of = {login.rater: login.number for login in logins if not login.expert}
        self._claimers = context.team & {login.rater for login in logins if not (login.expert or login.revoked)}
        runs = Runs.of(file)
        self._slots = Slots(rng, runs)
        self._pairer = Pairer(context.settings, (), rng, context.held_back)
        self._experts = units.experts(file) if self._plan.gold_rate else set()
        self._in_pairs = pairs_stay_together(context.settings, runs) and not self._plan.once_per_item

    def follow(self, history: ItemHistory, posted: Mapping[str, Posted]) -> Settlement:
        """Bring an item's tasks in the pool up to date, and return how the item stands then."""
        settlement = routing.settle(self._context, history)
        while any(self._let_gold_serve(record) for record in history.units):
            history = item_history.of_item(self._file, self._form, history.item)
            settlement = routing.settle(self._context, history)
        suggests = self._plan.suggestions and bool(history.item.suggestions)
        stale = [
            task.id
            for record in history.units
            for task in record.unit.pooled
            if task.id not in posted
            or task.round != record.unit.round
            or posted[task.id].suggests != (suggests and bool(self._suggested(history.item, task.order)))
        ]
        self._withdraw(stale)
        kept = {task: posting for task, posting in posted.items() if task not in stale}
        emptied = [self._fill(history.item, record, kept) for record in history.units]
        self._follow_gold(history, kept)
        for record in history.units:
            self._follow_repeats(history, record, kept)
        if any(emptied):  # A case can wait on the last task that is out.
            return routing.settle(self._context, item_history.of_item(self._file, self._form, history.item))
        return settlement

    def _let_gold_serve(self, record: UnitRecord) -> bool:
        """Count one answer to a hidden gold task towards the plan, if the unit needs it. Tell whether that was done.

        Whoever had a unit as gold is not given it again, so their answer has to serve.
        """
        for task in record.unit.tasks:
            usable = task.purpose is Purpose.GOLD and task.round == record.unit.round and task.revisions
            if not usable or task.rater.id not in self._context.team:
                continue
            is_needed = self._context.due(record) + sum(waiting.rater is POOL for waiting in record.waiting) > 0
            if is_needed and task.rater.id not in self._context.barred(record):
                purpose = Purpose.TIE_BREAK if record.extra else Purpose.PLANNED
                units.restore(self._file, task.id, record.unit.id, purpose)
                return True
        return False

    def _suggested(self, item: Item, order: Systems) -> dict[str, object]:
        return gold_and_suggestions.in_slots(self._form, item.suggestions, order, items.task(self._file, item, order))

    def _barred_bits(self, raters: Iterable[str]) -> str:
        """Return a bit for the login of each of these raters, in hexadecimal, the lowest byte first."""
        bits = sum(1 << self._login_of[rater] for rater in raters if rater in self._login_of)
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

    def _bar(self, tasks: Iterable[KeyedTask], barred: str, posted: Mapping[str, Posted]) -> None:
        for task in tasks:
            if posted[task.id].barred != barred:
                pool.bar(self._file, task.id, barred)

    def _fill(self, item: Item, record: UnitRecord, posted: Mapping[str, Posted]) -> bool:
        """Add or withdraw tasks until a unit has as many as it needs.

        Tell whether its last waiting task was taken away.
        """
        context = self._context
        had_waiting = bool(record.waiting)
        pooled = [task for task in record.waiting if task.rater is POOL and task.id in posted]
        unfit = [task for task in record.waiting if task.rater is not POOL and task.rater.id in context.unfit(record)]
        record.waiting = [task for task in record.waiting if task.rater is not POOL and task not in unfit] + pooled
        due = -len(pooled) if context.given_up(record) else context.due(record)
        surplus = record.waiting[max(len(record.waiting) + due, 0) :] if due < 0 else []
        self._withdraw([task.id for task in (*unfit, *surplus)])
        staying = [task for task in pooled if task not in surplus]
        if not (staying or due > 0):
            return had_waiting and len(surplus) == len(record.waiting)
        barred = context.barred(record)
        earlier = {task.rater.id for task in record.unit.tasks if task.revisions and task.round < record.unit.round}
        if earlier and len(self._claimers - barred - earlier) >= len(staying) + max(due, 0):
            barred |= earlier
        bits = self._barred_bits(barred)
        self._bar(staying, bits, posted)
        for _ in range(due):
            order = self._slots.draw(0, record.unit.systems, record.unit.id)
            self._add(item, record.unit.id, order, Purpose.TIE_BREAK if record.extra else Purpose.PLANNED, bits)
        return False

    def _follow_gold(self, history: ItemHistory, posted: Mapping[str, Posted]) -> None:
        """Keep an item's hidden gold tasks in the pool.

        One task stands for all raters, since the hub copies it for each.
        """
        in_pool = {
            record.unit.systems: task
            for record in history.units
            for task in record.unit.pooled
            if task.purpose is Purpose.GOLD and task.id in posted
        }
        if not (self._plan.gold_rate or in_pool):
            return
        right_answers = {record.unit.systems: gold.of(self._form, history.item, record) for record in history.units}
        shown = []
        if self._plan.gold_rate:
            in_use = self._context.without_retired(history)
            shown = gold.to_hide(self._form, in_use, right_answers, self._pairer, self._in_pairs)[0]
        self._withdraw([task.id for systems, task in in_pool.items() if systems not in shown])
        barred = history.met().union(*(record.declined for record in history.units))
        if any(answer and answer.decision for answer in right_answers.values()):
            barred |= self._experts
        if shown:
            barred |= {rater for rater in self._login_of if not self._context.eligible(rater, history.item.metadata)}
        bits = self._barred_bits(barred)
        self._bar([task for systems, task in in_pool.items() if systems in shown], bits, posted)
        for systems in shown:
            if systems not in in_pool:
                unit = units.ensure(self._file, history.item, systems, planned=False)
                self._add(history.item, unit, self._slots.draw(1, systems), Purpose.GOLD, bits)

    def _follow_repeats(self, history: ItemHistory, record: UnitRecord, posted: Mapping[str, Posted]) -> None:
        """Keep a seeded share of the items that a rater has judged in the pool for them again, in another order."""
        in_pool = {
            posted[task.id].login: task.id
            for task in record.unit.pooled
            if task.purpose is Purpose.REPEAT and task.id in posted
        }
        wanted = self._wanted_repeats(history, record)
        self._withdraw([task for login, task in in_pool.items() if login not in wanted])
        for login, first_order in wanted.items():
            if login not in in_pool:
                self._add(history.item, record.unit.id, self._other_order(first_order), Purpose.REPEAT, "", login)

    def _wanted_repeats(self, history: ItemHistory, record: UnitRecord) -> dict[int, Systems]:
        """Return the logins that are to have a unit again, each with the order in which they first saw it."""
        rate = self._plan.repeat_rate
        if not (rate and history.blind and not record.excluded and record.unit.round == 1):
            return {}
        if self._context.is_retired(record):
            return {}
        repeated = {task.rater.id for task in record.unit.tasks if task.purpose is Purpose.REPEAT and task.revisions}
        ruled_out = repeated | record.experts | self._context.unfit(record)
        wanted = {}
        for task in record.unit.tasks:
            rater = task.rater.id
            is_eligible = rater in self._claimers and rater not in ruled_out
            can_repeat = task.purpose is Purpose.PLANNED and is_eligible and task.source is None
            if can_repeat and _answered(task) and self._context.drawn(f"repeat {rater} {history.item.name}", rate):
                wanted[self._login_of[rater]] = task.order
        return wanted

    def _other_order(self, first_order: Systems) -> Systems:
        """Draw an order of the same systems that differs from the first, if there are two or more."""
        while True:
            order = tuple(self._rng.sample(first_order, len(first_order)))
            if order != first_order or len(first_order) < 2:
                return order
