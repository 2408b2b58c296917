"""Where a study stands: labels by status, open cases, and each rater's progress."""

import json
from collections import Counter

import numpy as np

from annotator.lead.core import results_cache
from annotator.lead.core.results_cache import ResultsCache
from annotator.lead.core.results_cache_rows import CacheTable, ItemCounts
from annotator.model.cases import Reason, Status, UnitDeed
from annotator.model.reports import Overview, RaterProgress
from annotator.model.tasks import Practice, RaterKind
from annotator.rater import lessons
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import hubs, items, marks
from annotator.store.queue import Queue


def progresses(file: File, found: ResultsCache) -> tuple[RaterProgress, ...]:
    """From the part `WORK`. Judges and benchmarks are not raters."""
    who, states, times, sent = found[CacheTable.WORK].columns
    rows = who.groups()
    states = states.distinct()
    seconds = np.array(times.terms, float)[times.codes]
    reached = sent.where(bool)

    aside = marks.set_aside(file)
    admitted = marks.admitted(file)
    made = []
    practised = bool(marks.items_with(file, UnitDeed.PRACTICE))
    form = found.context.settings.form
    for rater in open_half.raters(file):
        own = rows.get(rater.id, np.zeros(0, np.intp))
        work = Counter({state: number for state, number in states.only(own).counted() if state})
        timed = seconds[own][~np.isnan(seconds[own])]
        # A rater who holds a packet stays listed, since it may still come back.
        if rater.kind is RaterKind.PERSON and (rater.active or work or reached[own].any() or rater.id in aside):
            counts = work.total(), work["done"], work["skipped"], work["unsent"]
            practice = lessons.practice(form, Queue(file, rater.id)) if practised else Practice()
            median = float(np.median(timed)) if len(timed) else None
            standing = rater.id in admitted, aside.get(rater.id)
            made.append(RaterProgress(rater.name, rater.active, *counts, median, practice, *standing))
    return tuple(made)


def overview(file: File) -> Overview:
    found = results_cache.read(file, CacheTable.COUNTS, CacheTable.WORK)
    settings = found.context.settings
    table = found[CacheTable.COUNTS]
    statuses = Counter[str]()
    reasons = Counter[str]()
    sums = Counter[str]()
    for text, times in table.columns[0].distinct().counted():
        one = ItemCounts(*json.loads(text))
        for status in one.statuses:
            statuses[status] += times
        for reason in (reason for case in one.cases for reason in case):
            reasons[reason] += times
        sums["cases"] += times * len(one.cases)
        sums.update(
            {name: times * getattr(one, name) for name in ("units", "given", "untouched", "unassigned", "pooled")}
        )
    most = settings.plan.items
    to_take = min(sums["untouched"], max(most - sums["given"], 0)) if most else sums["untouched"]
    return Overview(
        settings.form.title,
        len(table.items),
        len(items.systems(file)),
        sums["units"],
        sums["unassigned"] + to_take,
        {status: statuses[status] for status in Status if statuses[status]},
        sums["cases"],
        {reason: reasons[reason] for reason in Reason if reasons[reason]},
        progresses(file, found),
        sums["untouched"] - to_take,
        sums["pooled"] if hubs.exists(file) else None,
    )
