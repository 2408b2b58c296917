"""Where a study stands: labels by status, open cases, and each rater's progress."""

import json
from collections import Counter

import numpy as np

from annotator.lead.core import system_states
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable, ItemCounts
from annotator.lead.core.cache.results_cache import ResultsCache
from annotator.model.cases import Reason, Status, UnitDeed
from annotator.model.results import Overview, RaterProgress
from annotator.model.tasks import Practice, RaterKind
from annotator.rater import practice_feedback
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import hubs, items, lead_decisions, output_queries
from annotator.store.queue import Queue


def rater_progress(file: File, cache: ResultsCache) -> tuple[RaterProgress, ...]:
    """Return each rater's progress, from a cache that has the table `WORK`. Judges and benchmarks are not raters."""
    rater_ids, states, times, sent = cache[CacheTable.WORK].columns
    rows_by_rater = rater_ids.groups()
    states = states.distinct()
    seconds = np.array(times.terms, float)[times.codes]
    reached = sent.where(bool)

    aside = lead_decisions.set_aside(file)
    admitted = lead_decisions.admitted(file)
    progress = []
    practised = bool(lead_decisions.items_with(file, UnitDeed.PRACTICE))
    form = cache.context.settings.form
    for rater in open_half.raters(file):
        rows = rows_by_rater.get(rater.id, np.zeros(0, np.intp))
        work = Counter({state: number for state, number in states.only(rows).counted() if state})
        timed = seconds[rows][~np.isnan(seconds[rows])]
        # A rater who holds a packet stays listed, since it may still come back.
        if rater.kind is RaterKind.PERSON and (rater.active or work or reached[rows].any() or rater.id in aside):
            progress.append(
                RaterProgress(
                    name=rater.name,
                    active=rater.active,
                    tasks=work.total(),
                    done=work["done"],
                    skipped=work["skipped"],
                    unsent=work["unsent"],
                    median_seconds=float(np.median(timed)) if len(timed) else None,
                    practice=practice_feedback.practice(form, Queue(file, rater.id)) if practised else Practice(),
                    admitted=rater.id in admitted,
                    set_aside=aside.get(rater.id),
                )
            )
    return tuple(progress)


def overview(file: File) -> Overview:
    """Sum the results cache up into the study's overview."""
    cache = results_cache.read(file, CacheTable.COUNTS, CacheTable.WORK)
    settings = cache.context.settings
    table = cache[CacheTable.COUNTS]
    statuses = Counter[str]()
    reasons = Counter[str]()
    sums = Counter[str]()
    for text, times in table.columns[0].distinct().counted():
        counts = ItemCounts(*json.loads(text))
        for status in counts.statuses:
            statuses[status] += times
        for case_reasons in counts.cases:
            for reason in case_reasons:
                reasons[reason] += times
        sums["cases"] += times * len(counts.cases)
        for name in ("units", "given", "untouched", "covered", "unassigned", "pooled"):
            sums[name] += times * getattr(counts, name)
    still_in_sample = sums["untouched"]
    if settings.plan.items:
        still_in_sample = min(still_in_sample, max(settings.plan.items - sums["given"], 0))
    return Overview(
        title=settings.form.title,
        items=len(table.items),
        systems=len(items.systems(file)),
        units=sums["units"],
        unassigned=sums["unassigned"] + min(still_in_sample, sums["untouched"] - sums["covered"]),
        labels={status: statuses[status] for status in Status if statuses[status]},
        cases=sums["cases"],
        reasons={reason: reasons[reason] for reason in Reason if reasons[reason]},
        raters=rater_progress(file, cache),
        outside_sample=sums["untouched"] - still_in_sample,
        pooled=sums["pooled"] if hubs.exists(file) else None,
        runs={system: most for system, (_, most) in output_queries.runs_per_item(file).items()},
        waiting=tuple(sorted(system_states.waiting(file))),
    )
