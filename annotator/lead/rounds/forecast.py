"""From what has come back: how many more items a wanted precision of alpha needs, and how long they take."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from itertools import accumulate
from statistics import fmean

from annotator.base.errors import InputError
from annotator.base.words import count, quoted
from annotator.lead.analysis.agreement.study_agreement import AgreementCollector
from annotator.lead.core import item_history, routing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.core.pairing import can_show, sample_rank
from annotator.lead.rounds.records import Forecast, ItemsNeeded, RaterShare
from annotator.model.results import Agreement
from annotator.model.settings import Purpose
from annotator.model.tasks import counting
from annotator.stats import sample_size
from annotator.stats.alpha_intervals import MIN_ITEMS
from annotator.store import open_half
from annotator.store.file import File

_FINEST = 0.001
_COARSEST = 0.5
# A forecast from fewer is often out by half or more.
_FEW_ITEMS = 20
_FEW_DISAGREEMENTS = 5


class _StudyProgress:
    """What a study has given out, got back and held back so far.

    Items are counted by their overlap, since that decides whether they tell anything about agreement.
    """

    def __init__(self, file: File, context: Context) -> None:
        self.context = context
        self.gathering = AgreementCollector(file, context.settings.form)
        self.returned: Counter[int] = Counter()
        self.outstanding: Counter[int] = Counter()
        # For each question, the items with two answers to compare: all, those that are back, and those still out.
        self.paired: Counter[str] = Counter()
        self.paired_returned: Counter[tuple[str, int]] = Counter()
        self.paired_outstanding: Counter[tuple[str, int]] = Counter()
        self.versions: Counter[int | None] = Counter()
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.units = 0
        self.planned = 0
        self.tie_breaks = 0
        held_back = []
        for history in item_history.everything(file, context.settings.form):
            answered = self.gathering.add_first_round(history)
            name = history.item.name
            paired = {target.question for target, opinions in answered.items() if len(opinions) > 1}
            self.paired.update(paired)
            self.versions.update(opinion.judgment.guideline for opinions in answered.values() for opinion in opinions)
            self._add_times(history)
            if history.exclusion:
                continue
            if any(record.unit.planned for record in history.units):
                self._count_item(history, paired)
            elif can_show(context.settings, history.item):
                held_back.append((sample_rank(context.seed, name), context.overlap(name), frozenset(paired)))
        # The items that are held back, in the order in which the sample takes them.
        self.held_back = [(overlap, questions) for _, overlap, questions in sorted(held_back)]
        self.given = self.returned.total() + self.outstanding.total()

    def _add_times(self, history: ItemHistory) -> None:
        """Note the time of each task that a rater judged at first sight."""
        for task in (task for record in history.units for task in record.unit.tasks):
            judgment = counting(task.revisions)
            times = [revision.seconds for revision in task.revisions if revision.seconds]
            first_sight = task.round == 1 and task.purpose in (Purpose.PLANNED, Purpose.TIE_BREAK)
            if first_sight and times and judgment and not (judgment.skipped or task.aside):
                self.seconds[task.rater.id].append(sum(times))

    def _count_item(self, history: ItemHistory, paired: set[str]) -> None:
        """Count an item that was given out, with its units and its tie-breaks."""
        context = self.context
        overlap = self.context.overlap(history.item.name)
        planned = [record for record in history.units if record.unit.planned]
        first = [record for record in planned if record.unit.round == 1]
        is_returned = all(context.judged(record) >= overlap or context.closed(record) for record in first)
        if is_returned:
            self.returned[overlap] += 1
            self.paired_returned.update((name, overlap) for name in paired)
        else:
            self.outstanding[overlap] += 1
            self.paired_outstanding.update((name, overlap) for name in paired)
        self.units += len(planned)
        if is_returned and context.settings.breaks_ties:
            routing.settle(context, history)
            done = (task for record in planned for task in record.unit.tasks if task.round == 1 and task.revisions)
            self.tie_breaks += sum(task.purpose is Purpose.TIE_BREAK for task in done) + sum(
                record.extra for record in first
            )
            self.planned += len(planned) * overlap

    def units_of(self, items: float) -> int:
        """Return the units to expect of so many items."""
        return round(items * self.units / max(self.given, 1))

    def tasks_of(self, items: int) -> int:
        """Return the tasks to expect of the next so many items, with tie-breaks, gold and repeats."""
        plan = self.context.settings.plan
        planned = self.units_of(sum(overlap for overlap, _ in self.held_back[:items]))
        return round(planned * (1 + self.tie_breaks / max(self.planned, 1)) * (1 + plan.gold_rate + plan.repeat_rate))

    def need(self, agreement: Agreement, precision: float) -> ItemsNeeded:
        """Forecast how many more items one question needs for a precision."""
        name = agreement.name
        plan = self.context.settings.plan
        items = self.paired[agreement.name]
        if not agreement.interval or agreement.alpha is None or agreement.alpha >= 1:
            return ItemsNeeded(agreement, note=_no_forecast(agreement))

        def pair_chance(overlap: int) -> float:
            """Return the chance that an item yields two answers to this question."""
            return (
                self.paired_returned[name, overlap] / self.returned[overlap]
                if self.returned[overlap]
                else float(overlap > 1)
            )

        coming = sum(
            pair_chance(overlap) * (out - self.paired_outstanding[name, overlap])
            for overlap, out in self.outstanding.items()
        )
        chances = (0 if name in paired else pair_chance(overlap) for overlap, paired in self.held_back)
        reached = list(accumulate(chances, initial=items + coming))
        outlook = sample_size.Outlook(self.gathering.ratings(name), agreement.alpha)
        wanted = outlook.items_for(precision)
        more = bisect_left(reached, wanted - 1e-6)
        if more == len(reached):
            usual = plan.overlap_share * pair_chance(plan.overlap) + (1 - plan.overlap_share) * pair_chance(1)
            more = len(self.held_back) + math.ceil((wanted - reached[-1]) / (usual or 1))
        best = outlook.precision_with(reached[-1])
        notes = []
        if more > len(self.held_back):
            notes.append(f"The study has too few items: all of them would give about ±{best:.3f}.")
        if more and (items < _FEW_ITEMS or agreement.units * (1 - (agreement.observed or 0)) < _FEW_DISAGREEMENTS):
            notes.append(f"This is rough, since it rests on {count(items, 'item')} and the few disagreements in them.")
        low, high = agreement.interval
        return ItemsNeeded(
            agreement=agreement,
            precision=(high - low) / 2,
            more_items=more,
            more_units=self.units_of(more),
            with_all=best,
            note=" ".join(notes),
        )


def _no_forecast(agreement: Agreement) -> str:
    """Say why a question has no forecast."""
    if agreement.comment:
        return agreement.note
    if not agreement.level.has_alpha:
        return "Answers of this type have no alpha, so there is no forecast."
    if not agreement.units:
        return "Alpha is undefined: nothing was answered by two raters."
    if agreement.alpha is None:
        return "Alpha is undefined: every answer has the same value. Give out more items, until another value turns up."
    if agreement.interval:
        return "Raters have agreed on everything so far. A forecast needs some disagreement to go by."
    return f"An interval needs {MIN_ITEMS} items or more."


def _shares(file: File, progress: _StudyProgress, tasks: int) -> list[RaterShare]:
    """Share tasks evenly among the team. The pace is a mean, since the few slow tasks take their hours too."""
    team = [rater for rater in open_half.raters(file) if rater.id in progress.context.team]
    all_times = [seconds for times in progress.seconds.values() for seconds in times]
    shares = []
    for index, rater in enumerate(team):
        rater_times = progress.seconds.get(rater.id, [])
        part = tasks // len(team) + (index < tasks % len(team))
        pace = fmean(rater_times or all_times) if all_times else None
        hours = None if pace is None else part * pace / 3600
        shares.append(RaterShare(rater=rater.name, tasks=part, seconds_each=pace, timed=len(rater_times), hours=hours))
    return shares


def forecast(file: File, precision: float) -> Forecast:
    """Forecast the items, tasks and hours that would give every question a precision."""
    if not (isinstance(precision, int | float) and _FINEST <= precision <= _COARSEST):
        raise InputError(
            f"A precision of {quoted(precision)} cannot be planned for. It is half the width of alpha's interval: "
            f"give one from {_FINEST} to {_COARSEST}, such as 0.05."
        )
    progress = _StudyProgress(file, routing.context(file))
    needs = tuple(progress.need(agreement, precision) for agreement in progress.gathering.measure())
    most = max((need.more_items for need in needs if need.more_items is not None), default=None)
    more = min(most or 0, len(progress.held_back))
    tasks = progress.tasks_of(more)
    shares = _shares(file, progress, tasks)
    under_earlier_versions = sum(progress.versions[version] for version in range(open_half.guideline(file).version))
    hours = [share.hours for share in shares if share.hours is not None]
    return Forecast(
        precision=precision,
        items=progress.given + len(progress.held_back),
        given=progress.given,
        back=progress.returned.total(),
        questions=needs,
        more_items=None if most is None else more,
        more_units=progress.units_of(more),
        more_tasks=tasks,
        lacking_items=(most or 0) - more,
        hours=sum(hours) if hours else None,
        raters=tuple(shares),
        outdated=2 * under_earlier_versions > progress.versions.total(),
    )
