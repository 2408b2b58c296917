"""One pass over the units, which deals out the planned tasks, tie-breaks and linking tasks that are due."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from annotator.base.errors import InputError
from annotator.base.messages import Cure, joined
from annotator.base.progress import advance
from annotator.base.words import count
from annotator.lead.assignment import late_systems, linking_tasks, newcomer_spacing, run_spacing
from annotator.lead.assignment.balance import Dealer, Slots, UnitNeed
from annotator.lead.assignment.late_systems import LateDealer, LateUnit, SystemCoverage
from annotator.lead.assignment.linking_tasks import Linker, OpenUnit
from annotator.lead.assignment.newcomer_spacing import Queued
from annotator.lead.assignment.seat_allocation import Seated
from annotator.lead.core import item_history, newcomer_units, placements, routing, system_states
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.pairing import pairs_stay_together
from annotator.lead.core.runs import Runs
from annotator.model.results import Assigned
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_CASE, Rater, random_id
from annotator.model.values import Target
from annotator.store import open_half, row_batches
from annotator.store.file import File
from annotator.store.key import lead_decisions, units
from annotator.store.key.item_records import KeyedTask
from annotator.store.key.items import Item
from annotator.store.key.units import NewTask
from annotator.store.queue import Queue

T = TypeVar("T")
_DEALT = (Purpose.PLANNED, Purpose.TIE_BREAK)


class _Grant(NamedTuple):
    """A unit that is dealt to a rater, who is named by their place in the team."""

    item: Item
    need: UnitNeed
    rater: int


@dataclass(slots=True)
class _Outcome:
    """What all passes together gave out and took back."""

    given: Counter[str] = field(default_factory=Counter)  # This and the next two go by the rater's name.
    withdrawn: Counter[str] = field(default_factory=Counter)
    links: Counter[str] = field(default_factory=Counter)  # The linking tasks among those given.
    tie_breaks: int = 0
    short: int = 0  # Units that the last pass could not fill.


def deal(
    file: File,
    context: Context,
    team: list[Rater],
    rng: random.Random,
    seated: Seated,
    late: set[str],
    *,
    move_unsent: bool,
    move_sent: bool,
    may_be_short: bool,
) -> Assigned:
    """Deal what is due to `team`, which lacks those who are below the pass mark.

    A team that is smaller than the overlap is refused, unless it `may_be_short`. Systems that turn out to be late are
    added to `late`.
    """
    outcome = _Outcome(seated.given.copy())
    # Gold that was judged and comes to serve the plan brings its answer, which may call for yet another rater.
    while True:
        allocation = _Allocation(file, context, team, rng, seated, move_unsent=move_unsent, move_sent=move_sent)
        if not may_be_short:
            allocation.refuse_short_team()
        late |= allocation.coverage.newly_late()
        if not allocation.finish(outcome, late):
            break
        context = routing.context(file)
        move_unsent = False
    given = {rater.name: outcome.given[rater.name] for rater in team + seated.spares}
    result = Assigned(given, dict(outcome.withdrawn))
    result.notices += seated.notices
    if outcome.tie_breaks:
        result.notices.append(f"Tie-breaks among them: {outcome.tie_breaks:,}.")
    if outcome.links:
        result.notices.append(linking_tasks.given_notice(outcome.links))
    named = [rater for rater in open_half.raters(file) if rater.id not in seated.held]
    result.notices += linking_tasks.unlinked_notices(allocation.coverage, late, named, context.settings.plan)
    rules = context.settings.requirements
    awaits_intake = any(not rule.of_all_items for rule in rules) and not context.team <= context.intake.keys()
    if outcome.short and not awaits_intake:
        cure = "Name another rater, or lower the overlap." if seated.held else "Name another rater."
        if rules:
            cure += " The intake rules limit who can have them."
        short = count(outcome.short, context.settings.form.unit_noun)
        result.notices.append(f"{short} cannot reach the overlap with this team. {cure}")
    return result


def _raters_of(records: list[UnitRecord]) -> list[str]:
    """Return the rater of each judgment and each waiting task of some units."""
    judged = [opinion.rater.id for record in records for opinion in record.opinions]
    return judged + [task.rater.id for record in records for task in record.waiting]


class _Allocation:
    """One pass: survey every unit, deal out what is due, write it."""

    def __init__(
        self,
        file: File,
        context: Context,
        team: list[Rater],
        rng: random.Random,
        seated: Seated,
        *,
        move_unsent: bool,
        move_sent: bool,
    ) -> None:
        self._file = file
        self._context = context
        self._team = team
        self._rng = rng
        self._seated = seated
        self._move_unsent = move_unsent
        self._move_sent = move_sent
        self._number = {rater.id: number for number, rater in enumerate(team)}  # As the dealer knows each rater.
        self._dealer = Dealer(len(team), rng)
        self._runs = Runs.of(file)
        self._spaced_units = newcomer_units.every(file)
        # Whom a batch drew each unit for, by the item, the outputs and the raters that the unit then has.
        self._drawn_for = {
            (draw.item, draw.outputs, draw.raters): self._number[draw.rater]
            for draw in placements.draws(file)
            if draw.rater in self._number and not (draw.is_repeat or move_unsent)
        }
        self._slots = Slots(rng, self._runs)
        self._people = set(self._number)  # The team, and whoever else has judged a unit.
        self._taken_back: dict[str, str] = {}  # The rater's name, by the task's id.
        # Withdrawn tasks that can be given again, and hidden gold that can serve the plan, by unit and rater.
        self._dormant: dict[tuple[int, int], KeyedTask] = {}
        self._wanting: list[tuple[Item, list[UnitNeed]]] = []
        # The units, each with a rater, whose answers that rater has seen some of in another unit's case.
        self._exposed: set[tuple[int, str]] = set()
        self._tied: set[int] = set()  # The units whose new tasks are tie-breaks.
        self.coverage = SystemCoverage()  # It stays empty unless raters judge one output at a time.
        self._one_at_a_time = late_systems.judges_outputs_alone(context.settings.form)
        self._if_late: list[LateUnit] = []  # The units that follow their item's raters, if their system is late.
        for history in item_history.everything(file, context.settings.form):
            self._survey_item(history)

    def _survey_item(self, history: ItemHistory) -> None:
        """Note which of an item's units need raters, and who may not get them."""
        context = self._context
        if context.settings.breaks_ties:
            routing.settle(context, history)  # This sets `extra` on the tied units.
        wanting = []
        for record in history.units:
            if need := self._survey_unit(record):
                wanting.append((record, need))
        if self._one_at_a_time:
            self.coverage.note(history)
        if not wanting:
            return
        needs = [need for _, need in wanting]
        self._bar(history, wanting)
        self._wanting.append((history.item, needs))
        if self._one_at_a_time:
            self._note_item_raters(history, wanting)

    def _bar(self, history: ItemHistory, wanting: list[tuple[UnitRecord, UnitNeed]]) -> None:
        """Note who may not get each of an item's units, and who has seen some of their answers in a case."""
        for record, need in wanting:
            barred = self._context.barred(record, self._taken_back)
            need.barred = {self._number[rater] for rater in barred if rater in self._number}
            meant = self._drawn_for.get((history.item.id, need.systems, self._context.raters_wanted(record)))
            if meant is not None and meant not in need.barred and need.count == 1:
                need.barred = set(self._number.values()) - {meant}
            if self._context.settings.plan.once_per_item:
                need.rivals = [other for _, other in wanting if other is not need]
        seen_by: dict[Target, set[str]] = defaultdict(set)
        for record in history.units:
            for expert in record.experts | record.unit.informed:
                self._exposed.add((record.unit.id, expert))
                for target in record.targets:
                    seen_by[target].add(expert)
        for record, _ in wanting if seen_by else ():
            self._exposed.update((record.unit.id, expert) for target in record.targets for expert in seen_by[target])

    def _note_item_raters(self, history: ItemHistory, wanting: list[tuple[UnitRecord, UnitNeed]]) -> None:
        """Note who has an item's other outputs. An item that no one has is dealt as a whole, late systems and all."""
        needs = [need for _, need in wanting]
        for record, need in wanting:
            raters = _raters_of([other for other in history.units if other is not record])
            if raters and len(need.systems) == 1 and not record.extra and record.unit.round == 1:
                holders = Counter(self._number[rater] for rater in raters if rater in self._number)
                self._if_late.append(LateUnit(need, holders, needs))

    def _may_move(self, task: KeyedTask) -> bool:
        return self._move_unsent and not task.drafted and (self._move_sent or not task.sent)

    def _survey_unit(self, record: UnitRecord) -> UnitNeed | None:
        """Take back a unit's surplus tasks, count the rest towards the loads, and return what it still needs."""
        judged = [opinion.task for opinion in record.opinions if record.is_whole(opinion)]
        answered = {task.rater.id for task in judged}
        due = self._take_back_surplus(record, answered)
        self._people |= answered
        present: list[int] = []
        for task in (*judged, *record.waiting):
            rater = self._number.get(task.rater.id)
            if rater is not None and rater not in present:
                self._dealer.note(rater, present)
                present.append(rater)
                if task.source is None:
                    self._slots.note(rater, task.order)
        if due <= 0:
            return None
        self._note_dormant(record)
        if record.extra:
            self._tied.add(record.unit.id)
        earlier = (task.rater.id for task in record.unit.tasks if task.revisions and task.round < record.unit.round)
        met = {self._number[rater] for rater in earlier if rater in self._number}
        return self._need(record, due, present, met)

    def _need(self, record: UnitRecord, raters: int, present: list[int], met: set[int]) -> UnitNeed:
        names = record.unit.systems
        system = self._runs.system(names[0]) if len(names) == 1 else ""
        return UnitNeed(record.unit.id, names, count=raters, present=present, barred=set(), met=met, system=system)

    def _note_dormant(self, record: UnitRecord) -> None:
        """Note a unit's tasks that would serve if their raters were dealt it."""
        for task in record.unit.tasks:
            # A task of an earlier round may still come back, judged under that round's guideline.
            reusable = task.round == record.unit.round and (
                task.purpose is Purpose.GOLD or (task.purpose in _DEALT and not task.revisions)
            )
            if reusable and task.position is not None and task.rater.id in self._number:
                self._dormant[record.unit.id, self._number[task.rater.id]] = task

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
        elif not record.extra and record.unit.round == 1:
            due -= self._seated.vacant[record.unit.id]
        for task in waiting:
            if task not in record.waiting:
                self._taken_back[task.id] = task.rater.name
                if task.rater.id in self._number:
                    self._dealer.note_returned(self._number[task.rater.id])
        return due

    def _purpose(self, need: UnitNeed) -> Purpose:
        return Purpose.TIE_BREAK if need.unit in self._tied else Purpose.PLANNED

    def refuse_short_team(self) -> None:
        """Raise if there is work to deal and too few people to reach the overlap."""
        overlap = self._context.settings.plan.overlap
        extra = self._context.extra_units
        needs_overlap = any(
            need.unit not in extra or extra[need.unit].is_drawn for _, needs in self._wanting for need in needs
        )
        failed = sum(rater.active for rater in open_half.raters(self._file)) > len(self._team)
        # Where raters drop out later, the others go on, and a notice counts the units that are left short.
        if (
            needs_overlap
            and len(self._people) < overlap
            and not (failed or self._seated.held or lead_decisions.set_aside(self._file))
        ):
            cure = Cure(
                "Name the whole team, or lower `overlap` in the plan.",
                window="Name the whole team, or lower the number of raters under Setup > Plan.",
            )
            problem = (
                f"An overlap of {overlap} needs {overlap} different raters, and there would be {len(self._people)}."
            )
            raise InputError(joined([problem, cure]))

    def _deal(self, late: set[str]) -> None:
        """Choose the raters of every unit that wants some. Late systems go last, to follow the others."""
        late_units = [unit for unit in self._if_late if unit.need.system in late]
        following = {unit.need.unit for unit in late_units}
        items = ([need for need in needs if need.unit not in following] for _, needs in self._wanting)
        self._dealer.deal([group for needs in items for group in self._dealt_together(needs)])
        if not late:
            return
        for need in (need for _, needs in self._wanting for need in needs if need.unit not in self._tied):
            for rater in need.chosen:
                self.coverage.tasks[self._team[rater].id].update(self._runs.systems(need.systems))
        plan = self._context.settings.plan
        team = list(self._number)
        LateDealer(team, self.coverage, late, self._rng, links=plan.max_raters > plan.overlap).deal(late_units)

    def _dealt_together(self, needs: list[UnitNeed]) -> list[list[UnitNeed]]:
        """Group the needs of an item that go to the same raters. A newcomer's pairs do not, so each sees it less."""
        alone = [need for need in needs if need.unit in self._spaced_units and len(need.systems) > 1]
        together = [need for need in needs if need.unit not in self._spaced_units or len(need.systems) <= 1]
        return [group for group in (together, *([need] for need in alone)) if group]

    def _link(self, late: set[str]) -> list[_Grant]:
        """Choose the linking tasks. Only if a rater needs any are the units surveyed again."""
        linker = Linker(list(self._number), self._seated.held, self.coverage, late)
        if not linker.lacking:
            return []
        dealt = {item.id: needs for item, needs in self._wanting}
        open_units = [
            (history.item, unit)
            for history in item_history.everything(self._file, self._context.settings.form)
            for unit in self._open_units(history, late, dealt.get(history.item.id, []))
        ]
        linker.deal([unit for _, unit in open_units], self._rng)
        return [_Grant(item, unit.need, rater) for item, unit in open_units for rater in unit.need.chosen]

    def _open_units(self, history: ItemHistory, late: set[str], dealt: list[UnitNeed]) -> list[OpenUnit]:
        """Return an item's units that have room for linking tasks. `dealt` are its needs of this pass."""
        if self._context.settings.breaks_ties:
            routing.settle(self._context, history)
        returning = {}
        for record in history.units:
            returned = [task for task in record.waiting if task.id in self._taken_back]
            returned.sort(key=lambda task: (not task.drafted, not task.sent))
            returning[record.unit.id] = [self._number[task.rater.id] for task in returned if task.rater in self._team]
            record.waiting = [task for task in record.waiting if task.id not in self._taken_back]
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
            for _, need in wanting:
                need.rivals += dealt
        return [OpenUnit(need, returning[need.unit], sorted(on_item)) for _, need in wanting]

    def finish(self, outcome: _Outcome, late: set[str]) -> bool:
        """Deal and store the tasks. Tell whether one that is judged already came to serve the plan."""
        if self._team:
            self._deal(late)
        grants = [_Grant(item, need, rater) for item, needs in self._wanting for need in needs for rater in need.chosen]
        links = self._link(late - placements.systems(self._file))  # A placement's links come out of its budget.
        link_units = {grant.need.unit for grant in links}
        grants += links
        fresh = []
        restored = []
        for grant in grants:
            name = self._team[grant.rater].name
            task = self._dormant.get((grant.need.unit, grant.rater))
            if task is None:
                fresh.append(grant)
                is_new = True
            else:
                self._slots.note(grant.rater, task.order)
                restored.append((task, grant.need))
                was_taken_back = self._taken_back.pop(task.id, None) is not None
                is_new = task.withdrawn and not was_taken_back
            if is_new:
                outcome.given[name] += 1
                if grant.need.unit in link_units:
                    outcome.links[name] += 1
        units.withdraw(self._file, self._taken_back)
        for task, need in restored:
            units.restore(self._file, task.id, need.unit, self._purpose(need))
        self._write(fresh)
        outcome.withdrawn.update(self._taken_back.values())
        outcome.tie_breaks += sum(grant.need.unit in self._tied for grant in grants)
        outcome.short = sum(len(need.chosen) < need.count for _, needs in self._wanting for need in needs)
        return any(task.revisions for task, _ in restored)

    def _write(self, grants: list[_Grant]) -> None:
        """Add the new tasks to their raters' queues."""
        # Slots are balanced in one random order and tasks are queued in another, so that no rhythm shows.
        self._rng.shuffle(grants)
        queues: dict[int, list[tuple[int, _Grant | str]]] = defaultdict(list)
        for grant in grants:
            queues[grant.rater].append((grant.item.id, grant))
        orders = {(grant.rater, grant.need.unit): self._slots.draw(grant.rater, grant.need.systems) for grant in grants}
        written = 0
        for number, fresh in sorted(queues.items()):
            rater = self._team[number].id
            # New tasks mix with those not sent yet: a run of them at the end would give a late system away.
            unsent = [] if rater in self._seated.held else units.unsent(self._file, rater)
            tasks = [*unsent, *fresh]
            queue = self._spaced(rater, tasks) or self._shuffled(tasks)
            for batch in row_batches.split(enumerate(queue, Queue(self._file, rater).end())):
                advance(written, len(grants))
                new_tasks = []
                for position, task in batch:
                    if isinstance(task, str):
                        units.move(self._file, task, position)
                    else:
                        unit = task.need.unit
                        order = orders[number, unit]
                        purpose = self._purpose(task.need)
                        new_tasks.append(NewTask(random_id(), task.item, unit, rater, order, purpose, position))
                units.add_tasks(self._file, new_tasks)
                exposed = [task.id for task in new_tasks if (task.unit, rater) in self._exposed]
                units.mark_seen(self._file, exposed, SEEN_CASE)
                written += len(new_tasks)

    def _spaced(self, rater: str, tasks: list[tuple[int, _Grant | str]]) -> list[_Grant | str]:
        """Order tasks so that a newcomer's outputs stay apart. Return nothing if no unit of theirs asks for that."""
        spaced_units = self._spaced_units
        if not spaced_units:
            return []
        unsent = units.unsent_units(self._file, rater)
        shown = [
            unsent[task] if isinstance(task, str) else (task.need.unit, self._runs.systems(task.need.systems))
            for _, task in tasks
        ]
        if spaced_units.isdisjoint(unit for unit, _ in shown):
            return []
        spaced_systems = {system for unit, systems in shown if unit in spaced_units for system in systems}
        newcomer = max(spaced_systems, key=system_states.in_order_added(self._file).index, default="")
        queued = [Queued(item, newcomer in systems) for (item, _), (_, systems) in zip(tasks, shown, strict=True)]
        return [tasks[index][1] for index in newcomer_spacing.order(queued, self._rng)]

    def _shuffled(self, tasks: list[tuple[int, T]]) -> list[T]:
        """Shuffle tasks, which each come with their item. An item's pairs stay together, and its runs apart."""
        self._rng.shuffle(tasks)
        if pairs_stay_together(self._context.settings, self._runs):
            shown = sorted({item for item, _ in tasks})
            place = {item: rank for rank, item in enumerate(self._rng.sample(shown, len(shown)))}
            tasks.sort(key=lambda task: place[task[0]])
        elif self._runs:
            tasks = run_spacing.apart(tasks)
        return [task for _, task in tasks]
