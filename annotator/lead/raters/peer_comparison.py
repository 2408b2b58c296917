"""The figures that set a rater beside the others on the same units."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from annotator.base.progress import advance
from annotator.lead.raters.rater_answers import QuestionAnswers
from annotator.lead.raters.rater_habits import FEWEST_ITEMS, MARGIN, Jury, RaterSignal, share
from annotator.lead.raters.records import Measured, RaterTrait, Sign
from annotator.model.settings import Level
from annotator.stats import alpha_intervals
from annotator.stats.alpha import TIED, Ratings, sparse_alpha
from annotator.stats.distances import Floats, Ints, sums
from annotator.stats.estimates import Estimate, halves, mean
from annotator.stats.peer_agreement import AnswerPairs, Mask, Usual

_SCALES = (Level.ORDINAL, Level.INTERVAL)
_SCALE_MARGIN = 1 / 8  # Of a scale's range: half a point, on five points.
_CONFUSIONS, _HABIT = 3, 3  # How many are shown at most, and from how many answers.


def _mean(pairs: AnswerPairs, chosen: Ints, values: Floats) -> Estimate:
    own = pairs.own[chosen]
    return mean(values, pairs.scores.items[own], len(np.unique(own)))


def _items(pairs: AnswerPairs, chosen: Ints, values: Floats, least: float = 1e-9) -> Ints:
    """Those with an answer whose mean over its pairs reaches a bound."""
    answers, groups = np.unique(pairs.own[chosen], return_inverse=True)
    return pairs.scores.items[answers[sums(groups, values) / sums(groups) >= least]]


def _borne_out(pairs: AnswerPairs, chosen: Ints, gaps: Floats, way: float) -> tuple[float | None, float]:
    """The two-sided p and the size of a gap, without the one peer who does most to make it."""
    kept = pairs.without_chief_witness(chosen, gaps * way)
    if not kept.any() or (found := _mean(pairs, chosen[kept], gaps[kept]).turned(way)).items < FEWEST_ITEMS:
        return None, 0.0
    return min(2 * found.above_zero(), 1.0), found.value


class Comparison:
    def __init__(self, sheet: QuestionAnswers) -> None:
        self._sheet = sheet
        self._name = sheet.question.name
        self._level = sheet.question.level
        self._scores = sheet.planned.scores
        self._pairs = AnswerPairs.among(self._scores)
        self._codes = self._scores.values.astype(np.int64)
        self._on_scale = self._level in _SCALES
        points = (sheet.question.domain() or sheet.data or [0]) if self._on_scale else [0, 1]
        self._span = float(max(points) - min(points))
        self._margin = self._span * _SCALE_MARGIN if self._on_scale else MARGIN
        self._gap = Measured.POINT_GAP if self._on_scale else Measured.SHARE_GAP
        self.disputed: dict[int, set[str]] = {}  # By rater, the items where they part from the others.

    def _apart(self, pairs: AnswerPairs) -> Floats:
        """Points on a scale, and else 1 for two answers that disagree."""
        own = self._codes[pairs.own]
        peer = self._codes[pairs.peer]
        values = self._sheet.values
        if self._on_scale:
            points = np.array(values, dtype=np.float64)
            return np.asarray(np.abs(points[own] - points[peer]))
        cells, which = np.unique(np.minimum(own, peer) * len(values) + np.maximum(own, peer), return_inverse=True)
        coded = (divmod(cell, len(values)) for cell in cells.tolist())
        return np.array([a != b and not self._sheet.same(values[a], values[b]) for a, b in coded], dtype=float)[which]

    def agreement(self, jury: Jury) -> Iterator[RaterSignal]:
        pairs = self._pairs.with_peers(jury.trusted)
        apart = self._apart(pairs)
        usuals = Usual(pairs, apart, jury.trusted)
        for rater in (rater for rater in jury.raters if len(pairs.of(rater))):
            chosen = pairs.of(rater)
            own = apart[chosen]
            (usual, variance) = usuals.of(rater)
            found = _mean(pairs, chosen, own)
            known = ~np.isnan(usual)
            behind = jury.named(_items(pairs, chosen, own, max(found.value, self._margin) if self._on_scale else 0.5))
            self.disputed[rater] = set(behind)
            if self._on_scale:
                bounds = found.student(self._margin)
                bounds = bounds and (max(bounds[0], 0.0), bounds[1])
                sign = Sign(
                    RaterTrait.DISTANCE, self._name, Measured.POINTS, found.value, bounds, found.answers, items=behind
                )
            else:
                sign = share(RaterTrait.AGREEMENT, self._sheet, replace(found, value=1 - found.value), behind)
            if not known.any():
                yield RaterSignal(rater, sign)
                yield from self._drift(jury, rater, RaterTrait.DRIFT, pairs, chosen, own)
                continue
            gaps = (own - usual)[known]
            expected = float(usual[known].mean())
            gap = _mean(pairs, chosen[known], gaps).widened(variance)
            p = gap.above_zero() if gap.items >= FEWEST_ITEMS else None
            sign = replace(sign, against=expected if self._on_scale else 1 - expected, p=p)
            yield RaterSignal(rater, sign, gap.value >= self._margin)
            yield from self._drift(jury, rater, RaterTrait.DRIFT, pairs, chosen[known], gaps)

    def _drift(
        self, jury: Jury, rater: int, trait: RaterTrait, pairs: AnswerPairs, chosen: Ints, gaps: Floats
    ) -> Iterator[RaterSignal]:
        ordered = self._scores.places[pairs.own[chosen]] >= 0
        chosen = chosen[ordered]
        gaps = gaps[ordered]
        own = pairs.own[chosen]
        items = self._scores.items[own]
        places = self._scores.places[own]
        if not (found := halves(gaps, items, places)) or found.items < FEWEST_ITEMS:
            return
        way = -1 if trait is RaterTrait.LENIENCY_DRIFT and found.value < 0 else 1
        late = places >= np.median(places)
        kept = pairs.without_chief_witness(chosen, way * (gaps - gaps.mean()) * np.where(late, 1, -1))
        tested = halves(gaps[kept], items[kept], places[kept])
        p = None
        size = 0.0
        if tested and tested.items >= 2 * FEWEST_ITEMS:
            p = min((1 + (trait is not RaterTrait.DRIFT)) * tested.turned(way).above_zero(), 1.0)
            size = way * tested.value
        shown = found.turned(-1 if trait is RaterTrait.DRIFT and not self._on_scale else 1)
        bounds = shown.student(2 * self._step)
        behind = jury.named(_items(pairs, chosen[late], way * gaps[late]))
        sign = Sign(trait, self._name, self._gap, shown.value, bounds, len(np.unique(own)), p=p, items=behind)
        yield RaterSignal(rater, sign, size >= self._margin)

    @property
    def _step(self) -> float:
        return self._margin if self._on_scale else 1.0

    def leniency(self, jury: Jury) -> Iterator[RaterSignal]:
        """On a scale; and on a choice of two, towards the first."""
        options = self._sheet.question.options
        about = tuple[str, ...]()
        if self._on_scale:
            points = np.array(self._sheet.values, dtype=np.float64)[self._codes]
        elif self._level is Level.NOMINAL and len(options) == 2:
            points = np.array([one == options[0].value for one in self._sheet.values], dtype=np.float64)[self._codes]
            about = (options[0].caption,)
        else:
            return
        pairs = self._pairs.with_peers(jury.trusted)
        for rater in (rater for rater in jury.raters if len(pairs.of(rater))):
            chosen = pairs.of(rater)
            gaps = points[pairs.own[chosen]] - points[pairs.peer[chosen]]
            found = _mean(pairs, chosen, gaps)
            way = 1 if found.value >= 0 else -1
            p, size = _borne_out(pairs, chosen, gaps, way)
            behind = jury.named(_items(pairs, chosen, way * gaps))
            figures = found.value, found.student(self._step), found.answers
            sign = Sign(RaterTrait.LENIENCY, self._name, self._gap, *figures, about=about, p=p, items=behind)
            yield RaterSignal(rater, sign, min(size, abs(found.value)) >= self._margin)
            yield from self._drift(jury, rater, RaterTrait.LENIENCY_DRIFT, pairs, chosen, gaps)

    def longer(self, jury: Jury) -> Iterator[RaterSignal]:
        """The longer output is often the better one, so only a gap to the others on the same units tells."""
        scores = self._sheet.longer.scores
        pairs = AnswerPairs.among(scores).with_peers(jury.trusted)
        for rater in (rater for rater in jury.raters if len(scores.of(rater))):
            if not len(chosen := pairs.of(rater)):
                values = scores.values[scores.of(rater)]
                items = scores.items[scores.of(rater)]
                yield RaterSignal(
                    rater, share(RaterTrait.LONGER, self._sheet, mean(values, items), jury.named(items[values > 0]))
                )
                continue
            own = scores.values[pairs.own[chosen]]
            theirs = scores.values[pairs.peer[chosen]]
            gap = float((own - theirs).mean())
            way = 1 if gap >= 0 else -1
            p, size = _borne_out(pairs, chosen, own - theirs, way)
            behind = jury.named(_items(pairs, chosen, way * (own - theirs)))
            sign = share(RaterTrait.LONGER, self._sheet, _mean(pairs, chosen, own), behind)
            yield RaterSignal(rater, replace(sign, against=float(theirs.mean()), p=p), min(size, abs(gap)) >= MARGIN)

    def _classes(self) -> tuple[Ints, list[str]]:
        if self._level.of_pairs:  # Which system wins says nothing of a habit.
            tie = TIED if self._level is Level.MIRRORED else 0
            tied = np.array([one == tie for one in self._sheet.data], dtype=np.int64)
            return tied[self._codes], ["one is better", "tie"]
        return self._codes, [self._sheet.question.describe(value) for value in self._sheet.values]

    def confusions(self, jury: Jury) -> Iterator[RaterSignal]:
        """Each rater's few commonest, beyond what is usual. On a scale, leniency and distance give the warnings."""
        if not self._level.has_classes or not len(self._pairs.own):
            return
        (classes, captions) = self._classes()
        pairs = self._pairs.with_peers(jury.trusted)
        mine = classes[pairs.own]
        theirs = classes[pairs.peer]
        size = len(captions)
        cells, times = np.unique(mine * size + theirs, return_counts=True)
        rates = times / sums(theirs, size=size)[cells % size]
        wanted = defaultdict(list)
        for rater in jury.raters:
            chosen = pairs.of(rater)
            own, times = np.unique(mine[chosen] * size + theirs[chosen], return_counts=True)
            beyond = times - rates[np.searchsorted(cells, own)] * sums(theirs[chosen], size=size)[own % size]
            likely = (own // size != own % size) & (times >= _HABIT) & (beyond > 0)
            for cell in own[likely][np.argsort(-beyond[likely], kind="stable")][:_CONFUSIONS].tolist():
                wanted[divmod(cell, size)].append(rater)
        for (given, other), raters in wanted.items():
            some = pairs.only(theirs == other)
            said = (classes[some.own] == given).astype(np.float64)
            usuals = Usual(some, said, jury.trusted)
            for rater in raters:
                chosen = some.of(rater)
                (usual, variance) = usuals.of(rater)
                behind = jury.named(self._scores.items[some.own[chosen]][said[chosen] > 0])
                sign = share(RaterTrait.CONFUSION, self._sheet, _mean(some, chosen, said[chosen]), behind)
                sign = replace(sign, about=(captions[given], captions[other]))
                matters = False
                if (known := ~np.isnan(usual)).any():
                    gap = _mean(some, chosen[known], (said[chosen] - usual)[known]).widened(variance)
                    # It was picked from all pairs of answers, so all count as tried.
                    p = min(size * (size - 1) * gap.above_zero(), 1.0)
                    tested = gap.items >= FEWEST_ITEMS and not self._on_scale
                    sign = replace(sign, against=float(usual[known].mean()), p=p if tested else None)
                    matters = gap.value >= MARGIN
                if len(behind) >= _HABIT and sign.value > (sign.against or 0):
                    yield RaterSignal(rater, sign, matters)

    def alpha_without(self, counted: Mask) -> Iterator[RaterSignal]:
        """What the study's alpha would be with each rater set aside."""
        if not self._level.has_alpha or not len(self._pairs.own):
            return
        domain = list(dict.fromkeys([*self._sheet.question.domain(), *self._sheet.data]))
        domain = sorted(domain) if self._on_scale else domain
        place = {value: n for n, value in enumerate(domain)}
        scores = self._scores
        codes = np.array([place[one] for one in self._sheet.data], dtype=np.int64)[self._codes]

        def measured(kept: Mask) -> tuple[float | None, Ratings]:
            paired = Ratings(scores.targets[kept], scores.items[kept], codes[kept], domain, self._level).pairable()
            return sparse_alpha(paired.unfolded()) if len(np.unique(paired.codes)) > 1 else None, paired

        inside = counted[scores.raters]
        whole = measured(inside)[0]
        for rater in (rater for rater in range(len(counted)) if len(self._pairs.of(rater))):
            advance()
            point, paired = measured(inside & (scores.raters != rater))
            if point is not None:
                bounds = (
                    alpha_intervals.jackknife(paired, point)
                    if paired.items.max() + 1 >= alpha_intervals.MIN_ITEMS
                    else None
                )
                with_them = whole if counted[rater] else measured(inside | (scores.raters == rater))[0]
                figures = point, bounds, len(paired.codes), with_them
                yield RaterSignal(rater, Sign(RaterTrait.ALPHA_WITHOUT, self._name, Measured.ALPHA, *figures))
