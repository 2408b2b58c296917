"""Turns the scores of any metric into a ranking: intervals, ranks, real differences, and denominators."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import ceil, floor, isfinite, log10

import numpy as np

from annotator.base.words import count
from annotator.lead.analysis.evidence import Rated, coded
from annotator.lead.analysis.systems import ranking_sentences
from annotator.lead.analysis.systems.records import MISSING, Basis, SystemDifference, SystemRanking, SystemStanding
from annotator.lead.analysis.systems.sample import RankingSample, Scored
from annotator.stats import standings
from annotator.stats.codes import CodedColumn, Codes, crossed, how_many

_MOST_GROWTH = 100  # Past that, the gap is so near nought that any figure would be noise.


class _Used:
    """The answers that count, which give the denominators."""

    def __init__(self, used: Sequence[Rated]) -> None:
        answers = coded(used)
        self._items = answers.items.distinct()
        self._raters = answers.raters.distinct()
        self._names = np.array(self._items.terms, object)
        self._systems = answers.shapes.map(lambda one: one.systems).distinct()
        self._units = crossed(self._items.codes, self._systems.codes)
        rows, names = self._systems.exploded()
        self._rows: dict[str | None, Codes] = {name: rows[own] for name, own in names.groups().items()}
        self._rows[None] = np.arange(len(answers))

    def _of(self, system: str | None) -> Codes:
        return self._rows.get(system, np.zeros(0, np.intp))

    def counts(self, system: str | None = None) -> tuple[int, int, int, int]:
        """Items, units, answers and raters: of one system, or in all."""
        rows = self._of(system)
        raters = sum(bool(name) for name, _ in self._raters.only(rows).counted())
        return how_many(self._items.codes[rows]), how_many(self._units[rows]), len(rows), raters

    def items(self, system: str) -> frozenset[str]:
        return frozenset(self._names[self._items.codes[self._of(system)]].tolist())

    def shared(self) -> Counter[tuple[str, str]]:
        """The units that show two systems, or one where both names are the same."""
        of_units = np.zeros(self._units.max(initial=-1) + 1, np.intp)
        of_units[self._units] = self._systems.codes
        found: Counter[tuple[str, str]] = Counter()
        for systems, units in CodedColumn(of_units, self._systems.terms).counted():
            for pair in product(systems, systems):
                found[pair] += units
        return found


def _about(number: float) -> int:
    """Up to two significant digits."""
    step = 10 ** max(floor(log10(max(number, 1))) - 1, 0)
    return int(max(ceil(number / step) * step, 1))


def _differences(scored: Scored, used: _Used) -> Iterator[SystemDifference]:
    found = standings.pairs(scored.estimate, np.array(scored.groups) if scored.groups else None)
    shared = used.shared()
    span = scored.estimate.bounds[1] - scored.estimate.bounds[0]
    numbers = np.column_stack([found.gap, found.centre, found.margin, found.p, found.growth]).tolist()
    for higher, lower, (gap, centre, margin, p, growth) in zip(found.higher, found.lower, numbers, strict=True):
        names = scored.systems[higher], scored.systems[lower]
        better, worse = names if scored.measure.higher_is_better else names[::-1]
        units = shared[better, better] + shared[worse, worse] - shared[names]
        real = centre > margin
        interval = (max(min(centre - margin, gap), -span), min(max(centre + margin, gap), span))
        needed = None if real or growth > _MOST_GROWTH else _about(units * (growth - 1))
        yield SystemDifference(better, worse, gap, interval, p, real, needed)


def _blank(sample: RankingSample, name: str, used: _Used, lacks: Counter[str]) -> SystemStanding:
    missing = {why: lacks[why] for why in MISSING if lacks[why]}
    # Among judgments "pending" counts units, and not answers.
    lacking = sum(missing.values()) - lacks["pending"] * (sample.method.on is Basis.JUDGMENTS)
    counts = used.counts(name)
    items = used.items(name)
    share = lacking / (lacking + counts[2]) if lacking or counts[2] else None
    configuration = sample.evidence.configurations.get(name, {})
    return SystemStanding(
        name, None, None, None, None, *counts, missing, share, configuration=configuration, behind=items
    )


def _rows(
    sample: RankingSample, scored: Scored, used: _Used, differences: Sequence[SystemDifference]
) -> Iterator[SystemStanding]:
    lacks: dict[str, Counter[str]] = defaultdict(Counter)
    for lack in sample.absent:
        for name in lack.systems:
            lacks[name][lack.why] += 1
    above = Counter(one.worse for one in differences if one.real)
    below = Counter(one.better for one in differences if one.real)
    points = scored.estimate.points
    intervals = standings.intervals(scored.estimate).tolist()
    merit = np.round(points if scored.measure.higher_is_better else -points, 7)
    groups = np.array(scored.groups or [0] * len(points))
    places = {name: at for at, name in enumerate(scored.systems) if isfinite(points[at])}
    for name in sorted({*sample.evidence.systems, *scored.systems}):
        row = _blank(sample, name, used, lacks[name])
        if (at := places.get(name)) is None:
            yield replace(row, note=scored.remarks.get(name, "No answer counts for it."))
            continue
        peers = (groups == groups[at]) & np.isfinite(points)
        (low, high) = intervals[at]
        yield replace(
            row,
            score=float(points[at]),
            interval=(low, high) if isfinite(low) and isfinite(high) else None,
            rank=1 + int((merit[peers] > merit[at]).sum()),
            ranks=(1 + above[name], int(peers.sum()) - below[name]),
            figures={metric.name: float(values[name]) for metric, values in scored.figures.items() if name in values},
            group=int(groups[at]) + 1,
            note=scored.remarks.get(name, ""),
        )


def ranking(sample: RankingSample, scored: Scored) -> SystemRanking:
    used = _Used(scored.used)
    differences = list(_differences(scored, used))
    rows = sorted(_rows(sample, scored, used, differences), key=lambda one: (not one.rank, one.group, one.rank or 0))
    order = {one.name: at for at, one in enumerate(rows)}
    left_out = Counter(
        one.words for one in sample.absent if one.why != "pending" or sample.method.on is Basis.LABELS
    ) + Counter(scored.left_out)
    found = SystemRanking(
        sample.asked.name,
        sample.asked.prompt,
        scored.measure,
        sample.method,
        "",
        "",
        tuple(rows),
        tuple(sorted(differences, key=lambda one: (order[one.better], order[one.worse]))),
        *used.counts(),
        dict(left_out.most_common()),
        tuple(scored.figures),
    )
    notes = [*scored.notes, *ranking_sentences.cautions(found)]
    if sample.method.on is Basis.JUDGMENTS and (waiting := sum(one.why == "pending" for one in sample.absent)):
        notes.append(f"Judgments are still to come for {count(waiting, 'unit')}, so these figures will move.")
    if found.raters == 1:
        notes.append("One rater gave all the answers, so the ranking and its intervals speak for that rater alone.")
    return replace(
        found, summary=ranking_sentences.summary(found), basis=ranking_sentences.basis(found), notes=tuple(notes)
    )
