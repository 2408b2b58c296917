"""Lists a study's open cases, the most doubtful first."""

import json
import math
from dataclasses import replace
from functools import cache

import numpy as np

from annotator.base.progress import in_bulk
from annotator.lead.adjudication import case_rulings
from annotator.lead.core import case_priority
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable
from annotator.lead.core.cache.results_cache import ResultsCache
from annotator.model.cases import Brief, Case
from annotator.questions.form import NO_TASK
from annotator.stats import dawid_skene
from annotator.stats.codes import CodedColumn, starts
from annotator.store import case_briefs, contents
from annotator.store.file import File

_FITTED_TO = 100_000  # Answers. Of more, an even spread of items tells as well how each rater errs.


def _dawid_skene_doubts(cached: ResultsCache) -> dict[int, float]:
    """Return, by unit, the highest chance that the likeliest answer to a disputed question is wrong."""
    doubts: dict[int, float] = {}
    all_ballots = cached[CacheTable.BALLOTS]
    all_disputed = cached[CacheTable.DOUBTS]
    for name in set(all_disputed.columns[0].terms):
        ballots = all_ballots.only(all_ballots.columns[0].where(name.__eq__))
        disputed = all_disputed.only(all_disputed.columns[0].where(name.__eq__))
        step = math.ceil(len(ballots.items) / _FITTED_TO)
        ballots = ballots.only(ballots.items % step == 0)
        _, ballot_numbers, ballot_raters, ballot_classes = ballots.columns
        _, disputed_numbers, disputed_raters, disputed_classes, disputed_units = disputed.columns

        people = CodedColumn.joined([ballot_raters, disputed_raters]).distinct()
        rater_codes, disputed_rater_codes = np.split(people.codes, [len(ballots.items)])
        units = np.cumsum(starts(ballots.items, ballot_numbers.array(kind=int))) - 1
        classes = len(cached.context.settings.form.questions[name].domain())
        model = dawid_skene.fit(units, rater_codes, ballot_classes.array(kind=int), classes, people=len(people.terms))

        cases = disputed_units.array(kind=int)
        answers = disputed_classes.array(kind=int)
        first = starts(cases, disputed_numbers.array(kind=int))
        targets = np.cumsum(first) - 1
        chances = model.posterior(targets, disputed_rater_codes, answers)[targets, answers]
        wrong = 1 - np.maximum.reduceat(chances, np.flatnonzero(first))
        for unit, doubt in zip(cases[first].tolist(), wrong.tolist(), strict=True):
            doubts[unit] = max(doubt, doubts.get(unit, 0))
    return doubts


def open_cases(file: File) -> list[Case]:
    """Return the open cases from the results cache, each with its doubt."""
    cached = results_cache.read(file, CacheTable.NAMES, CacheTable.CASES, CacheTable.BALLOTS, CacheTable.DOUBTS)
    table = cached[CacheTable.CASES]
    each = cached.context.settings.form.each
    cases: list[Case] = []

    @cache
    def brief(text: str) -> Brief:
        return case_briefs.decode(file, text, NO_TASK)

    with in_bulk():
        weighed = _dawid_skene_doubts(cached)
        units, briefs, shown_texts, saw_texts, experts, doubts = (column.values() for column in table.columns)
        # Parsing a whole column at once is much quicker than cell by cell.
        shown = json.loads(f"[{','.join(shown_texts)}]")
        saw = json.loads(f"[{','.join(saw_texts)}]")
        tasks = contents.tasks(file, [f"case-{unit}" for unit in units], shown)
        rows = zip(units, cached.names(table.items).values(), briefs, tasks, saw, experts, doubts, strict=True)
        for unit, item, text, task, seen, expert, by_votes in rows:
            doubt = round(max(by_votes, weighed.get(unit, 0.0)), 6)
            if text:
                cases.append(Case(unit, item, brief(text).with_task(task), frozenset(seen), expert, doubt, each))
            else:  # The cache has no brief for a conflict.
                cases += [
                    replace(case, doubt=doubt) for case in case_rulings.cases_of_item(file, unit) if case.id == unit
                ]
        return case_priority.in_order(cached.context, cases)
