"""Counts what really happened in a study, so that the report says that, and not what the plan meant to happen."""

import json
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from annotator.lead.core.cache import census_rows, results_cache
from annotator.lead.core.cache.cache_tables import CacheTable, ItemCounts
from annotator.lead.core.cache.census_rows import RulingFacts, TaskFacts, UnitFacts
from annotator.lead.core.cache.results_cache import ResultsCache
from annotator.model.cases import Outcome, Reason
from annotator.model.settings import Purpose
from annotator.model.tasks import Flag
from annotator.store.file import File


@dataclass(slots=True)
class Census:
    """The counts of a study. Only people's judgments are counted, and a skip is not a judgment."""

    purposes: Counter[Purpose] = field(default_factory=Counter)  # Of judgments.
    raters: set[str] = field(default_factory=set)  # Who made any.
    imported: Counter[str] = field(default_factory=Counter)  # By file.
    in_study: int = 0  # Made here, of tasks that no packet carried.
    in_packets: int = 0
    scripted: int = 0  # Made here with no time on task, which the window always records.
    shuffled: int = 0  # Made here, on several outputs.
    suggested: int = 0
    outdated: Counter[str] = field(default_factory=Counter)  # By rater. Voided by a correction.
    skips: int = 0
    undone: int = 0  # Tasks that have not come back.
    flags: Counter[Flag] = field(default_factory=Counter)
    versions: set[int] = field(default_factory=set)  # Of the guideline.
    days: set[str] = field(default_factory=set)
    items: set[str] = field(default_factory=set)  # With a judgment.
    units: int = 0  # With a judgment.
    systems: set[str] = field(default_factory=set)  # With a judged output.
    ruled: list[tuple[str, bool]] = field(default_factory=list)  # Each judged unit's item, and if it was adjudicated.
    outcomes: Counter[Outcome] = field(default_factory=Counter)  # Of the rulings that stand.
    audited: int = 0  # Those among them that an audit asked for.
    had_rated: int = 0  # Standing rulings by an expert who had also rated the unit.
    answered_first: int = 0  # Ruled units that the expert answered before seeing the raters' answers.
    by_packet: int = 0  # Standing rulings that came back in an expert's packet.
    changed_since: int = 0  # Standing rulings on judgments that have changed since.
    with_feedback: int = 0  # Units whose ruling went back to raters.
    experts: Counter[str] = field(default_factory=Counter)
    adjudicators: set[str] = field(default_factory=set)  # The experts who did more than audit.
    open_cases: int = 0  # Audits aside.
    reasons: Counter[Reason] = field(default_factory=Counter)
    excluded_items: Counter[str] = field(default_factory=Counter)  # By reason.
    excluded_units: Counter[str] = field(default_factory=Counter)
    practice_items: set[str] = field(default_factory=set)

    @property
    def judgments(self) -> int:
        return self.purposes.total()

    @property
    def made_here(self) -> int:
        """The number of judgments that were made in Annotator, and not imported."""
        return self.in_study + self.in_packets


def _count_judged(census: Census, task: TaskFacts, times: int) -> None:
    census.purposes[Purpose(task.purpose)] += times
    for flag in task.flags:
        census.flags[Flag(flag)] += times
    census.suggested += task.suggested * times
    if task.source is not None:
        census.imported[task.source] += times
        return
    if task.sent:
        census.in_packets += times
    else:
        census.in_study += times
    census.scripted += task.scripted * times
    census.shuffled += task.shuffled * times
    census.days.add(task.day)
    if task.guideline:
        census.versions.add(task.guideline)


def _count_tasks(census: Census, cached: ResultsCache) -> None:
    texts, raters = cached[CacheTable.TASK_FACTS].columns
    tasks = texts.as_met().map(lambda text: TaskFacts(*json.loads(text)))
    for task, times in tasks.counted():
        if task.state == census_rows.JUDGED:
            _count_judged(census, task, times)
        elif task.state == census_rows.SKIPPED:
            census.skips += times
        elif task.state == census_rows.UNDONE:
            census.undone += times
    census.raters.update(raters.only(tasks.where(lambda task: task.state == census_rows.JUDGED)).distinct().terms)
    census.outdated = raters.only(tasks.where(lambda task: task.state == census_rows.OUTDATED)).counter()


def _count_ruling(census: Census, ruling: RulingFacts, times: int) -> None:
    census.outcomes[Outcome(ruling.outcome)] += times
    census.experts[ruling.expert] += times
    census.adjudicators.update(ruling.adjudicators)
    census.audited += ruling.audited * times
    census.had_rated += ruling.had_rated * times
    census.by_packet += ruling.by_packet * times
    census.changed_since += ruling.changed_since * times
    census.answered_first += ruling.answered_first * times
    if ruling.outcome == Outcome.EXCLUDED:
        census.excluded_units[ruling.exclusion_reason] += times


def _count_units(census: Census, cached: ResultsCache) -> None:
    table = cached[CacheTable.UNIT_FACTS]
    units = table.columns[0].as_met().map(lambda text: UnitFacts(*json.loads(text)))
    for unit, times in units.counted():
        if unit.judged:
            census.units += times
            census.systems.update(unit.systems)
        census.undone += unit.pooled * times
        census.with_feedback += unit.feedback * times
        if unit.ruling:
            _count_ruling(census, RulingFacts(*unit.ruling), times)
    names = cached.names(table.items)
    judged = units.where(lambda unit: unit.judged)
    adjudicated = units.where(lambda unit: unit.ruling and RulingFacts(*unit.ruling).adjudicators)
    judged_items = names.only(judged).values()
    census.items.update(judged_items)
    census.ruled.extend(zip(judged_items, adjudicated[judged].tolist(), strict=True))
    practice = units.where(lambda unit: unit.practice)
    census.practice_items.update(names.only(practice).values())
    # Practice excludes its items itself, and that was no choice of the lead's.
    exclusions = cached[CacheTable.EXCLUSIONS]
    census.excluded_items = exclusions.columns[0].only(~np.isin(exclusions.items, table.items[practice])).counter()


def _count_cases(census: Census, cached: ResultsCache) -> None:
    for text, times in cached[CacheTable.COUNTS].columns[0].counter().items():
        for reasons in ItemCounts(*json.loads(text)).cases:
            if reasons != [Reason.AUDIT]:
                census.open_cases += times
                for reason in reasons:
                    census.reasons[Reason(reason)] += times


def take(file: File) -> Census:
    """Count the whole study, from its results cache."""
    cached = results_cache.read(
        file, CacheTable.NAMES, CacheTable.COUNTS, CacheTable.TASK_FACTS, CacheTable.UNIT_FACTS, CacheTable.EXCLUSIONS
    )
    census = Census()
    _count_tasks(census, cached)
    _count_units(census, cached)
    _count_cases(census, cached)
    return census
