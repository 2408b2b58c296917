"""Linking tasks: outputs of the earlier systems, for raters who would otherwise judge a late system alone.

They are planned tasks beyond the overlap. Nothing marks them: each pass takes them back as surplus, and gives back
those that are still wanted.
"""

import math
import random
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from annotator.base.messages import Cure, Message
from annotator.base.words import listed, quoted
from annotator.lead.assignment.balance import UnitNeed
from annotator.lead.assignment.late_systems import SystemCoverage
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import UnitRecord
from annotator.model.settings import Plan, Purpose
from annotator.model.tasks import Rater

_EARLIER_PER_LATE = 0.5  # The tasks of earlier systems that a rater should have, for each of a late system.


@dataclass(frozen=True, slots=True)
class OpenUnit:
    """An earlier system's unit with room for linking tasks. Raters are named by their place in the team."""

    need: UnitNeed  # Its `count` is the room.
    returning: Sequence[int]  # Who had it until this pass, those who were sent it first.
    on_item: Collection[int]  # Who has a late system's output of the same item.


def room(context: Context, record: UnitRecord) -> int:
    """Return how many linking tasks a unit can take, once it has all its judgments.

    Tie-breaks and rulings take no room. Links count in agreement, so they must not go only where raters agreed.
    """
    if not context.is_open(record) or record.unit.round > 1:
        return 0
    if record.waiting or record.extra or context.judged(record) < context.raters_wanted(record):
        return 0
    planned = {opinion.rater.id for opinion in record.opinions if opinion.task.purpose is not Purpose.TIE_BREAK}
    return max(context.settings.plan.max_raters - len(planned), 0)


class Linker:
    """Chooses linking tasks, until each rater has enough of the earlier systems or no unit has room."""

    def __init__(
        self, team: Sequence[str], seats: Collection[str], coverage: SystemCoverage, late: Collection[str]
    ) -> None:
        """Seats get none, since their design gives them every system."""
        self._team = team
        self._coverage = coverage
        self.lacking: dict[int, int] = {}  # How many more each rater needs, by their place in the team.
        for place, rater in enumerate(team):
            most_late = max((coverage.tasks[rater][system] for system in late), default=0)
            lacking = math.ceil(_EARLIER_PER_LATE * most_late) - coverage.of_earlier_systems(rater, late)
            if lacking > 0 and rater not in seats:
                self.lacking[place] = lacking

    def deal(self, units: list[OpenUnit], rng: random.Random) -> None:
        """Fill in each need's `chosen`: tasks that were out already, then those on the raters' own items, then any."""
        rng.shuffle(units)
        for unit in units:
            for rater in unit.returning:
                self._fill(unit.need, [rater])
        units = _systems_in_turn(units)
        for unit in units:
            self._fill(unit.need, unit.on_item)
        for unit in units:
            self._fill(unit.need, self.lacking)

    def _fill(self, need: UnitNeed, raters: Collection[int]) -> None:
        """Give a unit to as many of these raters as it has room for, first to those who have least of its system."""
        system = need.system
        closed = need.closed_to()
        takers = [rater for rater in raters if rater in self.lacking and rater not in closed]
        takers.sort(key=lambda rater: (self._coverage.tasks[self._team[rater]][system], -self.lacking[rater]))
        for rater in takers[: need.count - len(need.chosen)]:
            need.give_to(rater)
            self._coverage.tasks[self._team[rater]][system] += 1
            self.lacking[rater] -= 1
            if not self.lacking[rater]:
                del self.lacking[rater]


def _systems_in_turn(units: list[OpenUnit]) -> list[OpenUnit]:
    """Reorder units so that every first part has each system equally often."""
    seen: Counter[str] = Counter()
    turns = {}
    for unit in units:
        turns[unit.need.unit] = seen[unit.need.system]
        seen[unit.need.system] += 1
    return sorted(units, key=lambda unit: turns[unit.need.unit])


def given_notice(given: Counter[str]) -> str:
    """Say who got new linking tasks, and why. `given` counts them by the rater's name."""
    return Message(
        "Linking tasks among them: {0}. They give {1} outputs of the earlier systems, beyond the overlap, "
        "so that a rater's leniency does not count for or against a late system.",
        f"{given.total():,}",
        listed(sorted(given), 8),
    )


def unlinked_notices(coverage: SystemCoverage, late: Collection[str], raters: Sequence[Rater], plan: Plan) -> list[str]:
    """Return a notice for each late system whose tasks are mostly with those `raters` who have no earlier system."""
    if not any(coverage.of_earlier_systems(rater, late) for rater in list(coverage.tasks)):
        return []
    notices: list[str] = []
    for system in sorted(late):
        total = sum(tasks[system] for tasks in coverage.tasks.values())
        holders = [rater for rater in raters if coverage.tasks[rater.id][system]]
        unlinked = [rater for rater in holders if not coverage.of_earlier_systems(rater.id, late)]
        if 2 * sum(coverage.tasks[rater.id][system] for rater in unlinked) > total:
            notice = Message(
                "The raters of {0} ({1}) have no output of the earlier systems, so its score cannot be told apart from "
                "their leniency. Judging some of those would link them. {2}",
                quoted(system),
                listed([rater.name for rater in unlinked], 8),
                _cure(unlinked, plan),
            )
            notices.append(notice)
    return notices


def _cure(unlinked: Sequence[Rater], plan: Plan) -> str:
    """Say how these raters can come to get linking tasks."""
    if not any(rater.active for rater in unlinked):
        return Cure("Name them in --raters again.", window="Put them on the team again.")
    if plan.once_per_item and plan.max_raters > plan.overlap:
        return Cure(
            "But a rater meets each item only once. Before you write their packets, name more raters, so that each "
            "has items left over. Or set `once_per_item = false` in the plan, and assign again.",
            window="But a rater meets each item only once. Before you create their packets, add more raters, so that "
            "each has items left over. Or turn that rule off under Setup > Plan, and give out tasks again.",
        )
    return Cure(
        "No earlier output can take another rater. Raise `max_raters` in the plan, or add items with outputs of "
        "every system. Then assign again.",
        window="No earlier output can take another rater. Raise “Most raters for an output” under Setup > Plan, or "
        "add items with outputs of every system. Then give out tasks again.",
    )
