"""Turns the scores of any metric into a ranking: intervals, ranks, significant differences, and denominators."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import ceil, floor, isfinite, log10

import numpy as np

from annotator.base.words import count
from annotator.lead.analysis.evidence import Evidence, Rated, coded
from annotator.lead.analysis.systems import ranking_sentences, repeated_looks
from annotator.lead.analysis.systems.records import MISSING, Basis, SystemDifference, SystemRanking, SystemStanding
from annotator.lead.analysis.systems.sample import RankingSample, Scored
from annotator.lead.analysis.table_answers import VARIANTS_AS_ONE
from annotator.stats import standings
from annotator.stats.codes import CodedColumn, Codes, crossed, how_many

_MOST_GROWTH = 100  # Past that, the gap is so near nought that any figure would be noise.


class _Used:
    """The answers that count, which give the denominators."""

    def __init__(self, evidence: Evidence, used: Sequence[Rated]) -> None:
        answers = coded(used)
        self._items = answers.items.distinct()
        self._raters = answers.raters.distinct()
        self._names = np.array(self._items.terms, object)
        outputs = answers.shapes.map(lambda answer: answer.systems).distinct()
        self._systems = outputs.map(evidence.systems_of)
        self._units = crossed(self._items.codes, outputs.codes)
        rows, names = self._systems.exploded()
        self._rows: dict[str | None, Codes] = {name: rows[places] for name, places in names.groups().items()}
        self._rows[None] = np.arange(len(answers))

    def _rows_of(self, system: str | None) -> Codes:
        return self._rows.get(system, np.zeros(0, np.intp))

    def counts(self, system: str | None = None) -> tuple[int, int, int, int]:
        """Count the items, units, answers and raters: of one system, or in all."""
        rows = self._rows_of(system)
        raters = sum(bool(name) for name, _ in self._raters.only(rows).counted())
        return how_many(self._items.codes[rows]), how_many(self._units[rows]), len(rows), raters

    def items(self, system: str) -> frozenset[str]:
        return frozenset(self._names[self._items.codes[self._rows_of(system)]].tolist())

    def shared(self) -> Counter[tuple[str, str]]:
        """Count the units that show each two systems. The same name twice counts that system's units."""
        of_units = np.zeros(self._units.max(initial=-1) + 1, np.intp)
        of_units[self._units] = self._systems.codes
        counts: Counter[tuple[str, str]] = Counter()
        for systems, units in CodedColumn(of_units, self._systems.terms).counted():
            for pair in product(systems, systems):
                counts[pair] += units
        return counts


def _rounded_up(number: float) -> int:
    """Round a number up to two significant digits, and to 1 or more."""
    step = 10 ** max(floor(log10(max(number, 1))) - 1, 0)
    return int(max(ceil(number / step) * step, 1))


def _differences(sample: RankingSample, scored: Scored, used: _Used) -> Iterator[SystemDifference]:
    """Yield the difference of each two systems that can be tested."""
    tested = repeated_looks.pairs(sample, scored)
    gaps_at_end = repeated_looks.gaps_at_end(sample)
    shared = used.shared()
    span = scored.estimate.bounds[1] - scored.estimate.bounds[0]
    numbers = np.column_stack([tested.gap, tested.low, tested.high, tested.p, tested.growth]).tolist()
    for higher, lower, (gap, low, high, p, growth) in zip(tested.higher, tested.lower, numbers, strict=True):
        names = scored.systems[higher], scored.systems[lower]
        better, worse = names if scored.measure.higher_is_better else names[::-1]
        units = shared[better, better] + shared[worse, worse] - shared[names]
        at_end = gaps_at_end.get((better, worse))
        real = low > 0 or (at_end is not None and at_end.interval[0] > 0 and p < standings.ALPHA)
        interval = (max(min(low, gap, span), -span), min(max(high, gap), span))
        needed = None if real or growth > _MOST_GROWTH else _rounded_up(units * (growth - 1))
        yield SystemDifference(
            better=better,
            worse=worse,
            difference=min(gap, span),
            interval=interval,
            p=p,
            real=real,
            units_needed=needed,
            at_planned_end=at_end,
        )


def _unscored_row(sample: RankingSample, name: str, used: _Used, lacks: Counter[str]) -> SystemStanding:
    """Return a system's row with its denominators alone."""
    missing = {why: lacks[why] for why in MISSING if lacks[why]}
    lacking = sum(missing.values())
    if sample.method.on is Basis.JUDGMENTS:  # There "pending" counts units, and not answers.
        lacking -= lacks["pending"]
    items, units, judgments, raters = used.counts(name)
    return SystemStanding(
        name=name,
        score=None,
        interval=None,
        rank=None,
        ranks=None,
        items=items,
        units=units,
        judgments=judgments,
        raters=raters,
        missing=missing,
        missing_share=lacking / (lacking + judgments) if lacking or judgments else None,
        configuration=sample.evidence.configurations.get(name, {}),
        behind=used.items(name),
    )


def _rows(
    sample: RankingSample, scored: Scored, used: _Used, differences: Sequence[SystemDifference]
) -> Iterator[SystemStanding]:
    """Yield each system's row, in the order of the names."""
    lacks: dict[str, Counter[str]] = defaultdict(Counter)
    for lack in sample.absent:
        for name in sample.evidence.systems_of(lack.systems):
            lacks[name][lack.why] += 1
    above = Counter(pair.worse for pair in differences if pair.real)
    below = Counter(pair.better for pair in differences if pair.real)
    points = scored.estimate.points
    intervals = standings.intervals(scored.estimate).tolist()
    merit = np.round(points if scored.measure.higher_is_better else -points, 7)
    groups = np.array(scored.groups or [0] * len(points))
    places = {name: index for index, name in enumerate(scored.systems) if isfinite(points[index])}
    for name in sorted({*sample.evidence.systems, *scored.systems}):
        row = _unscored_row(sample, name, used, lacks[name])
        index = places.get(name)
        if index is None:
            yield replace(row, note=scored.remarks.get(name, "No answer counts for it."))
            continue
        peers = (groups == groups[index]) & np.isfinite(points)
        low, high = intervals[index]
        yield replace(
            row,
            score=float(np.clip(points[index], *scored.estimate.bounds)),
            interval=(low, high) if isfinite(low) and isfinite(high) else None,
            rank=1 + int((merit[peers] > merit[index]).sum()),
            ranks=(1 + above[name], int(peers.sum()) - below[name]),
            figures={metric.name: float(values[name]) for metric, values in scored.figures.items() if name in values},
            group=int(groups[index]) + 1,
            note=scored.remarks.get(name, ""),
            unadjusted=scored.unadjusted.get(name),
        )


def ranking(sample: RankingSample, scored: Scored) -> SystemRanking:
    """Turn the scores of a sample into a ranking, with its sentences and notes."""
    used = _Used(sample.evidence, scored.used)
    differences = list(_differences(sample, scored, used))
    rows = sorted(_rows(sample, scored, used, differences), key=lambda row: (not row.rank, row.group, row.rank or 0))
    order = {row.name: place for place, row in enumerate(rows)}
    absent = Counter(lack.words for lack in sample.absent if lack.why != "pending" or sample.method.on is Basis.LABELS)
    left_out = absent + Counter(scored.left_out)
    items, units, judgments, raters = used.counts()
    result = SystemRanking(
        question=sample.asked.name,
        prompt=sample.asked.prompt,
        measure=scored.measure,
        method=sample.method,
        summary="",
        basis="",
        systems=tuple(rows),
        differences=tuple(sorted(differences, key=lambda pair: (order[pair.better], order[pair.worse]))),
        items=items,
        units=units,
        judgments=judgments,
        raters=raters,
        left_out=dict(left_out.most_common()),
        figures=tuple(scored.figures),
        follows=sample.asked.follows,
        controls=tuple(scored.controls),
        unpaired=scored.unpaired,
        unlinked=scored.unlinked,
        automatic=sample.asked.automatic,
        part=sample.asked.parts.noun if sample.asked.parts else "",
        looks=repeated_looks.method(sample, scored),
    )
    notes = [*ranking_sentences.adjustment(result), *scored.notes, *scored.limits, *ranking_sentences.cautions(result)]
    if sample.asked.passing_note:
        notes.insert(0, sample.asked.passing_note)
    if sample.asked.has_variants:
        notes.append(VARIANTS_AS_ONE)
    pending = [lack for lack in sample.absent if lack.why == "pending"]
    waiting = len({(lack.item, lack.systems) for lack in pending}) if sample.asked.parts else len(pending)
    if sample.method.on is Basis.JUDGMENTS and waiting:
        awaited = count(waiting, sample.asked.about.value)
        notes.append(f"Judgments are still to come for {awaited}, so these figures will move.")
    if result.raters == 1:
        notes.append("One rater gave all the answers, so the ranking and its intervals speak for that rater alone.")
    return replace(
        result,
        summary=ranking_sentences.summary(result),
        basis=ranking_sentences.basis(result),
        notes=tuple(notes),
        limits=(*scored.limits, *ranking_sentences.limits(result)),
    )
