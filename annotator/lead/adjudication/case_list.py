"""Lists a study's open cases, the most doubtful first."""

import json
from dataclasses import replace
from functools import cache

import numpy as np

from annotator.base.progress import in_bulk
from annotator.lead.adjudication import case_rulings
from annotator.lead.core import case_priority, results_cache
from annotator.lead.core.results_cache import ResultsCache
from annotator.lead.core.results_cache_rows import CacheTable
from annotator.model.cases import Brief, Case
from annotator.questions.form import NO_TASK
from annotator.stats import dawid_skene
from annotator.stats.codes import CodedColumn, starts
from annotator.store import case_briefs, contents
from annotator.store.file import File

_FITTED_TO = 100_000  # Answers. Of more, an even spread of items tells as well how each rater errs.


def _weighed(found: ResultsCache) -> dict[int, float]:
    """By unit, the highest chance that the likeliest answer to a disputed question is wrong, by Dawid-Skene."""
    doubts: dict[int, float] = {}
    every = found[CacheTable.BALLOTS]
    disputed = found[CacheTable.DOUBTS]
    for name in set(disputed.columns[0].terms):
        ballots, own = (table.only(table.columns[0].where(name.__eq__)) for table in (every, disputed))
        ballots = ballots.only(ballots.items % -(-len(ballots.items) // _FITTED_TO) == 0)
        people = CodedColumn.joined([ballots.columns[2], own.columns[2]]).distinct()
        raters, own_raters = np.split(people.codes, [len(ballots.items)])
        units = np.cumsum(starts(ballots.items, ballots.columns[1].array(kind=int))) - 1
        classes = len(found.context.settings.form.questions[name].domain())
        model = dawid_skene.fit(units, raters, ballots.columns[3].array(kind=int), classes, people=len(people.terms))

        cases = own.columns[4].array(kind=int)
        answers = own.columns[3].array(kind=int)
        first = starts(cases, own.columns[1].array(kind=int))
        targets = np.cumsum(first) - 1
        chances = model.posterior(targets, own_raters, answers)[targets, answers]
        wrong = 1 - np.maximum.reduceat(chances, np.flatnonzero(first))
        for unit, doubt in zip(cases[first].tolist(), wrong.tolist(), strict=True):
            doubts[unit] = max(doubt, doubts.get(unit, 0))
    return doubts


def open_cases(file: File) -> list[Case]:
    found = results_cache.read(file, CacheTable.NAMES, CacheTable.CASES, CacheTable.BALLOTS, CacheTable.DOUBTS)
    table = found[CacheTable.CASES]
    cases = list[Case]()

    @cache
    def brief(text: str) -> Brief:
        return case_briefs.decode(file, text, NO_TASK)

    with in_bulk():
        weighed = _weighed(found)
        units, briefed, shown, saw, experts, doubts = (one.values() for one in table.columns)
        shown, saw = (json.loads(f"[{','.join(texts)}]") for texts in (shown, saw))
        tasks = contents.tasks(file, [f"case-{unit}" for unit in units], shown)
        rows = zip(units, found.names(table.items).values(), briefed, tasks, saw, experts, doubts, strict=True)
        for unit, item, text, task, seen, expert, by_votes in rows:
            doubt = round(max(by_votes, weighed.get(unit, 0.0)), 6)
            if text:
                cases.append(Case(unit, item, brief(text).of(task), frozenset(seen), expert, doubt))
            else:
                cases += [replace(one, doubt=doubt) for one in case_rulings.cases_beside(file, unit) if one.id == unit]
        return case_priority.in_order(found.context, cases)
