"""Looks at every unit: which tasks it has too many of, how many raters it lacks, and who may not be among them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from annotator.lead.assignment import late_systems, linking_tasks
from annotator.lead.assignment.balance import Dealer, Slots, UnitNeed
from annotator.lead.assignment.late_systems import LateUnit, SystemCoverage
from annotator.lead.assignment.linking_tasks import OpenUnit
from annotator.lead.assignment.seat_allocation import Seated
from annotator.lead.core import item_history, placements, routing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.runs import Runs
from annotator.model.settings import Purpose
from annotator.model.tasks import Rater
from annotator.model.values import Target
from annotator.store.file import File
from annotator.store.key.item_records import KeyedTask
from annotator.store.key.items import Item

_DEALT = (Purpose.PLANNED, Purpose.TIE_BREAK)


class NeedsSurvey:
    """What the units of a study need. It writes nothing. Raters are named by their place in the team.

    The tasks that stay where they are get counted in the `dealer` and the `slots`.
    """

    def __init__(
        self,
        file: File,
        context: Context,
        team: list[Rater],
        seated: Seated,
        dealer: Dealer,
        slots: Slots,
        runs: Runs,
        *,
        move_unsent: bool,
        move_sent: bool,
    ) -> None:
        self._file = file
        self._context = context
        self._team = team
        self._seated = seated
        self._dealer = dealer
        self._slots = slots
        self._move_unsent = move_unsent
        self._move_sent = move_sent
        self._number = {rater.id: number for number, rater in enumerate(team)}
        self._runs = runs
        self._breaks_ties = context.settings.breaks_ties
        self._one_at_a_time = late_systems.judges_outputs_alone(context.settings.form)
        # Whom a batch drew each unit for, by the item, the outputs and the raters that the unit then has.
        self._drawn_for = {
            (draw.item, draw.outputs, draw.raters): self._number[draw.rater]
            for draw in placements.draws(file)
            if draw.rater in self._number and not (draw.is_repeat or move_unsent)
        }
        self.wanting: list[tuple[Item, list[UnitNeed]]] = []
        self.people = set(self._number)  # The ids of the team, and of whoever else has judged a unit.
        self.taken_back: dict[str, str] = {}  # The rater's name, by the task's id.
        # Withdrawn tasks that can be given again, and hidden gold that can serve the plan, by unit and rater.
        self.dormant: dict[tuple[int, int], KeyedTask] = {}
        # The units, each with a rater's id, whose answers that rater has seen some of in another unit's case.
        self.exposed: set[tuple[int, str]] = set()
        self.coverage = SystemCoverage()  # It stays empty unless raters judge one output at a time.
        self.if_late: list[LateUnit] = []  # The units that follow their item's raters, if their system is late.
        for history in self._histories():
            self._survey_item(history)

    def needs(self) -> Iterator[UnitNeed]:
        """Yield the need of every unit that wants raters."""
        for _, needs in self.wanting:
            yield from needs

    def _histories(self) -> Iterator[ItemHistory]:
        """Yield every item's history, with `extra` set on its tied units."""
        for history in item_history.everything(self._file, self._context.settings.form):
            if self._breaks_ties:
                routing.settle(self._context, history)
            yield history

    def _survey_item(self, history: ItemHistory) -> None:
        """Note which of an item's units need raters, and who may not get them."""
        wanting = []
        for record in history.units:
            if need := self._survey_unit(record):
                wanting.append((record, need))
        if self._one_at_a_time:
            self.coverage.note(history)
        if not wanting:
            return
        self._bar(history, wanting)
        self.wanting.append((history.item, [need for _, need in wanting]))
        if self._one_at_a_time:
            self._note_item_raters(history, wanting)

    def _bar(self, history: ItemHistory, wanting: list[tuple[UnitRecord, UnitNeed]]) -> None:
        """Note who may not get each of an item's units, and who has seen some of their answers in a case."""
        context = self._context
        dealt_item: set[int] | None = set() if context.settings.plan.once_per_item else None
        for record, need in wanting:
            barred = context.barred(record, self.taken_back)
            need.barred = {self._number[rater] for rater in barred if rater in self._number}
            need.dealt_item = dealt_item
            if self._drawn_for and need.count == 1:
                meant = self._drawn_for.get((history.item.id, need.systems, context.raters_wanted(record)))
                if meant is not None and meant not in need.barred:
                    need.barred = set(self._number.values()) - {meant}
        self._note_exposed(history, [record for record, _ in wanting])

    def _note_exposed(self, history: ItemHistory, wanting: list[UnitRecord]) -> None:
        """Note who has seen some of the answers of an item's units in a case."""
        seen_by: dict[Target, set[str]] = defaultdict(set)
        for record in history.units:
            for expert in record.experts | record.unit.informed:
                self.exposed.add((record.unit.id, expert))
                for target in record.targets:
                    seen_by[target].add(expert)
        if seen_by:
            for record in wanting:
                self.exposed.update((record.unit.id, expert) for target in record.targets for expert in seen_by[target])

    def _note_item_raters(self, history: ItemHistory, wanting: list[tuple[UnitRecord, UnitNeed]]) -> None:
        """Note who has an item's other outputs. An item that no one has is dealt as a whole, late systems and all."""
        of_item = _raters_of(history.units)
        if not of_item:
            return
        needs = [need for _, need in wanting]
        for record, need in wanting:
            of_others = of_item - _raters_of([record])
            if of_others and len(need.systems) == 1 and not record.extra and record.unit.round == 1:
                holders = {self._number[rater]: tasks for rater, tasks in of_others.items() if rater in self._number}
                self.if_late.append(LateUnit(need, Counter(holders), needs))

    def _may_move(self, task: KeyedTask) -> bool:
        return self._move_unsent and not task.drafted and (self._move_sent or not task.sent)

    def _survey_unit(self, record: UnitRecord) -> UnitNeed | None:
        """Take back a unit's surplus tasks, count the rest towards the loads, and return what it still needs."""
        judged = [opinion.task for opinion in record.opinions if record.is_whole(opinion)]
        answered = {task.rater.id for task in judged}
        self.people |= answered
        due = self._take_back_surplus(record, answered) if record.waiting else self._context.due(record)
        if not record.extra and record.unit.round == 1:
            due -= self._seated.vacant.get(record.unit.id, 0)
        present: list[int] = []
        for task in judged + record.waiting:
            rater = self._number.get(task.rater.id)
            if rater is not None and rater not in present:
                self._dealer.note(rater, present)
                present.append(rater)
                if task.source is None:
                    self._slots.note(rater, task.order)
        if due <= 0:
            return None
        self._note_dormant(record)
        met = set()
        for task in record.unit.tasks:
            if task.revisions and task.round < record.unit.round and task.rater.id in self._number:
                met.add(self._number[task.rater.id])
        return self._need(record, due, present, met)

    def _need(self, record: UnitRecord, raters: int, present: list[int], met: set[int]) -> UnitNeed:
        names = record.unit.systems
        return UnitNeed(
            record.unit.id,
            names,
            count=raters,
            present=present,
            barred=set(),
            met=met,
            system=self._runs.system(names[0]) if len(names) == 1 else "",
            purpose=Purpose.TIE_BREAK if record.extra else Purpose.PLANNED,
        )

    def _note_dormant(self, record: UnitRecord) -> None:
        """Note a unit's tasks that would serve if their raters were dealt it."""
        for task in record.unit.tasks:
            # A task of an earlier round may still come back, judged under that round's guideline.
            reusable = task.round == record.unit.round and (
                task.purpose is Purpose.GOLD or (task.purpose in _DEALT and not task.revisions)
            )
            if reusable and task.position is not None and task.rater.id in self._number:
                self.dormant[record.unit.id, self._number[task.rater.id]] = task

    def _take_back_surplus(self, record: UnitRecord, answered: set[str]) -> int:
        """Leave in `record.waiting` only the tasks that stay where they are, and return how many more are due."""
        # A seat keeps its place in the design, whatever the loads and the overlap.
        held = self._seated.held
        wanted = self._context.is_open(record)
        fixed = [task for task in record.waiting if wanted and record.unit.id in held.get(task.rater.id, ())]
        unfit = self._context.unfit(record)
        staying = [task for task in record.waiting if task.rater.id in self._number and task.rater.id not in unfit]
        if not self._context.given_up(record):
            staying = [
                task
                for task in staying
                if task.rater.id not in answered and (task in fixed or not self._may_move(task))
            ]
        waiting = record.waiting
        record.waiting = staying
        due = self._context.due(record)
        if due < 0:
            loose = (task for task in staying if task not in fixed)
            record.waiting = fixed + sorted(loose, key=lambda task: (task.drafted, task.sent))[-due:]
        for task in waiting:
            if task not in record.waiting:
                self.taken_back[task.id] = task.rater.name
                if task.rater.id in self._number:
                    self._dealer.note_returned(self._number[task.rater.id])
        return due

    def open_units(self, late: set[str]) -> list[tuple[Item, OpenUnit]]:
        """Survey the items again, once their needs are dealt, for the units that have room for linking tasks."""
        dealt = {item.id: needs for item, needs in self.wanting}
        return [
            (history.item, unit)
            for history in self._histories()
            for unit in self._open_units_of(history, late, dealt.get(history.item.id, []))
        ]

    def _open_units_of(self, history: ItemHistory, late: set[str], dealt: list[UnitNeed]) -> list[OpenUnit]:
        """Return an item's units that have room for linking tasks. `dealt` are its needs of this pass."""
        returning = {}
        for record in history.units:
            returned = [task for task in record.waiting if task.id in self.taken_back]
            returned.sort(key=lambda task: (not task.drafted, not task.sent))
            returning[record.unit.id] = [self._number[task.rater.id] for task in returned if task.rater in self._team]
            record.waiting = [task for task in record.waiting if task.id not in self.taken_back]
        late_records = [
            record for record in history.units if late.intersection(self._runs.systems(record.unit.systems))
        ]
        on_item = {self._number[rater] for rater in _raters_of(late_records) if rater in self._number}
        on_item.update(rater for need in dealt if need.system in late for rater in need.chosen)
        wanting = []
        for record in history.units:
            room = linking_tasks.room(self._context, record)
            if room and len(record.unit.systems) == 1 and self._runs.system(record.unit.systems[0]) not in late:
                self._note_dormant(record)
                wanting.append((record, self._need(record, room, [], set())))
        self._bar(history, wanting)
        if self._context.settings.plan.once_per_item:
            dealt_item = {rater for need in dealt for rater in need.chosen}
            for _, need in wanting:
                need.dealt_item = dealt_item
        return [OpenUnit(need, returning[need.unit], sorted(on_item)) for _, need in wanting]


def _raters_of(records: Sequence[UnitRecord]) -> Counter[str]:
    """Count the judgments and the waiting tasks that each rater has of some units."""
    judged = [opinion.rater.id for record in records for opinion in record.opinions]
    return Counter(judged + [task.rater.id for record in records for task in record.waiting])
