"""Deals out the planned tasks, tie-breaks and linking tasks that are due."""

import random
from collections import Counter
from dataclasses import dataclass, field

from annotator.base.errors import InputError
from annotator.base.messages import Cure, joined
from annotator.base.words import count
from annotator.lead.assignment import linking_tasks
from annotator.lead.assignment.balance import Dealer, Slots, UnitNeed
from annotator.lead.assignment.late_systems import LateDealer
from annotator.lead.assignment.linking_tasks import Linker
from annotator.lead.assignment.queue_writer import Grant, QueueWriter
from annotator.lead.assignment.seat_allocation import Seated
from annotator.lead.assignment.survey import NeedsSurvey
from annotator.lead.core import newcomer_units, placements, routing
from annotator.lead.core.context import Context
from annotator.lead.core.runs import Runs
from annotator.model.results import Assigned
from annotator.model.settings import Purpose
from annotator.model.tasks import Rater
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import lead_decisions, units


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
        late |= allocation.survey.coverage.newly_late()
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
    result.notices += linking_tasks.unlinked_notices(allocation.survey.coverage, late, named, context.settings.plan)
    rules = context.settings.requirements
    awaits_intake = any(not rule.of_all_items for rule in rules) and not context.team <= context.intake.keys()
    if outcome.short and not awaits_intake:
        cure = "Name another rater, or lower the overlap." if seated.held else "Name another rater."
        if rules:
            cure += " The intake rules limit who can have them."
        short = count(outcome.short, context.settings.form.unit_noun)
        result.notices.append(f"{short} cannot reach the overlap with this team. {cure}")
    return result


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
        self._runs = Runs.of(file)
        self._spaced_units = newcomer_units.every(file)
        self._dealer = Dealer(len(team), rng)
        self._slots = Slots(rng, self._runs)
        self.survey = NeedsSurvey(
            file,
            context,
            team,
            seated,
            self._dealer,
            self._slots,
            self._runs,
            move_unsent=move_unsent,
            move_sent=move_sent,
        )

    def refuse_short_team(self) -> None:
        """Raise if there is work to deal and too few people to reach the overlap."""
        overlap = self._context.settings.plan.overlap
        extra = self._context.extra_units
        needs_overlap = any(need.unit not in extra or extra[need.unit].is_drawn for need in self.survey.needs())
        people = len(self.survey.people)
        failed = sum(rater.active for rater in open_half.raters(self._file)) > len(self._team)
        # Where raters drop out later, the others go on, and a notice counts the units that are left short.
        if (
            needs_overlap
            and people < overlap
            and not (failed or self._seated.held or lead_decisions.set_aside(self._file))
        ):
            cure = Cure(
                "Name the whole team, or lower `overlap` in the plan.",
                window="Name the whole team, or lower the number of raters under Setup > Plan.",
            )
            problem = f"An overlap of {overlap} needs {overlap} different raters, and there would be {people}."
            raise InputError(joined([problem, cure]))

    def _deal(self, late: set[str]) -> None:
        """Choose the raters of every unit that wants some. Late systems go last, to follow the others."""
        survey = self.survey
        late_units = [unit for unit in survey.if_late if unit.need.system in late]
        following = {unit.need.unit for unit in late_units}
        groups = []
        for _, needs in survey.wanting:
            groups += self._dealt_together([need for need in needs if need.unit not in following])
        self._dealer.deal(groups)
        if not late:
            return
        for need in survey.needs():
            if need.purpose is Purpose.PLANNED:
                for rater in need.chosen:
                    survey.coverage.tasks[self._team[rater].id].update(self._runs.systems(need.systems))
        plan = self._context.settings.plan
        team = [rater.id for rater in self._team]
        LateDealer(team, survey.coverage, late, self._rng, links=plan.max_raters > plan.overlap).deal(late_units)

    def _dealt_together(self, needs: list[UnitNeed]) -> list[list[UnitNeed]]:
        """Group the needs of an item that go to the same raters. A newcomer's pairs do not, so each sees it less."""
        together = []
        alone = []
        for need in needs:
            if need.unit in self._spaced_units and len(need.systems) > 1:
                alone.append([need])
            else:
                together.append(need)
        return [together, *alone] if together else alone

    def _link(self, late: set[str]) -> list[Grant]:
        """Choose the linking tasks. Only if a rater needs any are the units surveyed again."""
        linker = Linker([rater.id for rater in self._team], self._seated.held, self.survey.coverage, late)
        if not linker.lacking:
            return []
        open_units = self.survey.open_units(late)
        linker.deal([unit for _, unit in open_units], self._rng)
        return [Grant(item, unit.need, rater) for item, unit in open_units for rater in unit.need.chosen]

    def finish(self, outcome: _Outcome, late: set[str]) -> bool:
        """Deal and store the tasks. Tell whether one that is judged already came to serve the plan."""
        survey = self.survey
        if self._team:
            self._deal(late)
        grants = [Grant(item, need, rater) for item, needs in survey.wanting for need in needs for rater in need.chosen]
        links = self._link(late - placements.systems(self._file))  # A placement's links come out of its budget.
        link_units = {grant.need.unit for grant in links}
        grants += links
        fresh = []
        restored = []
        for grant in grants:
            name = self._team[grant.rater].name
            task = survey.dormant.get((grant.need.unit, grant.rater))
            if task is None:
                fresh.append(grant)
                is_new = True
            else:
                self._slots.note(grant.rater, task.order)
                restored.append((task, grant.need))
                was_taken_back = survey.taken_back.pop(task.id, None) is not None
                is_new = task.withdrawn and not was_taken_back
            if is_new:
                outcome.given[name] += 1
                if grant.need.unit in link_units:
                    outcome.links[name] += 1
        units.withdraw(self._file, survey.taken_back)
        for task, need in restored:
            units.restore(self._file, task.id, need.unit, need.purpose)
        writer = QueueWriter(
            self._file,
            self._context.settings,
            self._team,
            self._seated.held,
            self._rng,
            runs=self._runs,
            spaced_units=self._spaced_units,
        )
        writer.write(fresh, self._slots, survey.exposed)
        outcome.withdrawn.update(survey.taken_back.values())
        outcome.tie_breaks += sum(len(need.chosen) for need in survey.needs() if need.purpose is Purpose.TIE_BREAK)
        outcome.short = sum(len(need.chosen) < need.count for need in survey.needs())
        return any(task.revisions for task, _ in restored)
