"""Finds the systems that came after the others were given out, and deals them to the raters of those others.

A rater sees one output at a time. If the late system had raters of its own, their leniency would pass for its merit.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from annotator.base.progress import advance
from annotator.lead.assignment.balance import UnitNeed
from annotator.lead.core.item_history import ItemHistory, is_planned_person
from annotator.model.settings import About, Show
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import protocol

_MOST_OF_EVEN_SHARE = 1.25  # How much of a late system one rater gets, if others can take the rest.


def recorded(file: File) -> set[str]:
    """Return the systems that an earlier `assign` found to be late."""
    return {system for event in protocol.events(file, "assign") for system in event.detail.get("late_systems", ())}


def judges_outputs_alone(form: Form) -> bool:
    """Tell whether raters judge one output at a time. Where they see several, each task links its own systems."""
    asks_about_outputs = any(question.about is About.OUTPUT for question in form.questions.values())
    return asks_about_outputs and form.outputs is not None and form.outputs.show is Show.ONE


class SystemCoverage:
    """Counts how much of each system has been given out, and to whom. Raters are named by their ids."""

    def __init__(self) -> None:
        self.tasks: dict[str, Counter[str]] = defaultdict(Counter)  # Each rater's planned tasks, by system.
        self._given_out: Counter[str] = Counter()  # This and the next two count items, by system.
        self._new: Counter[str] = Counter()
        self._new_on_old_items: Counter[str] = Counter()

    def note(self, history: ItemHistory) -> None:
        """Count an item's units, and its tasks that are judged or that stay with their raters."""
        records = [record for record in history.units if len(record.unit.systems) == 1 and not record.excluded]
        given_out = set()
        planned = set()
        for record in records:
            system = history.item.outputs[record.unit.systems[0]].system
            if any(map(is_planned_person, record.unit.tasks)):
                given_out.add(system)
            elif record.unit.planned:
                planned.add(system)
            for task in (*(opinion.task for opinion in record.opinions), *record.waiting):
                if is_planned_person(task):
                    self.tasks[task.rater.id][system] += 1
        for system in given_out:
            self._given_out[system] += 1
        for system in planned - given_out:  # A further run does not make its system late.
            self._new[system] += 1
            self._new_on_old_items[system] += bool(given_out)

    def newly_late(self) -> set[str]:
        """Return the systems of which nothing, or only a small part, was given out with the others."""
        most = max(self._given_out.values(), default=0)
        late = set()
        for system in self._new:
            given_out = self._given_out[system]
            is_mostly_new = not given_out or self._new_on_old_items[system] > given_out
            if is_mostly_new and 2 * given_out < most:
                late.add(system)
        return late

    def of_earlier_systems(self, rater: str, late: Collection[str]) -> int:
        """Count a rater's tasks of the systems that are not late."""
        return sum(tasks for system, tasks in self.tasks[rater].items() if system not in late)


@dataclass(frozen=True, slots=True)
class LateUnit:
    """A late system's unit that wants raters. Raters are named by their place in the team."""

    need: UnitNeed
    holders: Counter[int]  # How many of the item's other outputs each rater has.
    item_needs: Sequence[UnitNeed]  # All of the item's, which may be dealt in the same pass.


class LateDealer:
    """Gives a late system's units to those who have the item's other outputs, up to a little over an even share."""

    def __init__(
        self, team: Sequence[str], coverage: SystemCoverage, late: Collection[str], rng: random.Random, *, links: bool
    ) -> None:
        """Unless the plan has room for `links`, a rater with no earlier system is used only for want of others."""
        self._team = team
        self._coverage = coverage
        self._rng = rng
        self._links = links
        self._is_new = [not coverage.of_earlier_systems(rater, late) for rater in team]

    def deal(self, units: Sequence[LateUnit]) -> None:
        """Fill in each need's `chosen`, and count the new tasks in the coverage."""
        by_system: dict[str, list[LateUnit]] = defaultdict(list)
        for unit in units:
            by_system[unit.need.system].append(unit)
        for system, of_system in sorted(by_system.items()):
            self._rng.shuffle(of_system)
            limit = self._limit(system, of_system)
            for number, unit in enumerate(of_system):
                advance(number, len(of_system))
                for rater in self._preferred(unit, system, limit)[: unit.need.count]:
                    unit.need.give_to(rater)
                    self._coverage.tasks[self._team[rater]][system] += 1

    def _limit(self, system: str, units: Sequence[LateUnit]) -> int:
        """Return the most tasks of a system that a rater should have."""
        always_barred = set.intersection(*(unit.need.barred for unit in units))
        able = [rater for place, rater in enumerate(self._team) if place not in always_barred]
        total = sum(unit.need.count for unit in units) + sum(self._coverage.tasks[rater][system] for rater in able)
        return math.ceil(_MOST_OF_EVEN_SHARE * total / max(len(able), 1))

    def _preferred(self, unit: LateUnit, system: str, limit: int) -> list[int]:
        """Return the raters who may get a unit, the most suitable first."""
        holders = unit.holders + Counter(rater for need in unit.item_needs for rater in need.chosen)

        def cost(rater: int) -> tuple[bool, int, int, bool, int, float]:
            load = self._coverage.tasks[self._team[rater]][system]
            is_new = self._is_new[rater]
            excess = max(load + 1 - limit, 0)
            return is_new and not self._links, excess, -holders[rater], is_new, load, self._rng.random()

        closed = unit.need.closed_to()
        return sorted((rater for rater in range(len(self._team)) if rater not in closed), key=cost)
