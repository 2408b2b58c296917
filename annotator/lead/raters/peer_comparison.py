"""The figures that set a rater beside the others on the same units."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from annotator.base.progress import advance
from annotator.lead.raters.rater_answers import QuestionAnswers
from annotator.lead.raters.rater_habits import FEWEST_ITEMS, MARGIN, FigureTest, Peers, share
from annotator.lead.raters.records import Measured, RaterFigure, RaterTrait
from annotator.model.settings import Level
from annotator.stats.alpha import TIED, Ratings
from annotator.stats.alpha_by_rater import TeamRatings
from annotator.stats.codes import how_many, renumbered
from annotator.stats.distances import Floats, Ints, sums
from annotator.stats.estimates import Estimate, halves, mean
from annotator.stats.peer_agreement import AnswerPairs, Mask, Usual

_SCALES = (Level.ORDINAL, Level.INTERVAL)
_SCALE_MARGIN = 1 / 8  # Of a scale's range: half a point, on five points.
_CONFUSIONS = 3  # The most that are shown of a rater.
_HABIT = 3  # The answers that a confusion needs to be shown.


def _mean(pairs: AnswerPairs, chosen: Ints, values: Floats) -> Estimate:
    """Estimate the mean of a value for each chosen pair, counting each of the rater's answers once."""
    answers = pairs.own[chosen]
    return mean(values, pairs.scores.items[answers], how_many(answers), pairs.weights[chosen])


def _average(pairs: AnswerPairs, chosen: Ints, values: Floats) -> float:
    return float(np.average(values, weights=pairs.weights[chosen]))


def _items(pairs: AnswerPairs, chosen: Ints, values: Floats, least: float = 1e-9) -> Ints:
    """Return the items with an answer whose mean over its pairs reaches a bound. Parts go together."""
    scores = pairs.scores
    own = pairs.own[chosen]
    _, groups = renumbered(own if scores.wholes is None else scores.wholes[own])
    reached = sums(groups, values) / sums(groups) >= least
    return scores.items[own[reached[groups]]]


def _test_without_chief_peer(pairs: AnswerPairs, chosen: Ints, gaps: Floats, way: float) -> tuple[float | None, float]:
    """Return the two-sided p and the size of a gap, without the one peer who does most to make it."""
    kept = pairs.without_chief_witness(chosen, gaps * way)
    if not kept.any():
        return None, 0.0
    estimate = _mean(pairs, chosen[kept], gaps[kept]).turned(way)
    if estimate.items < FEWEST_ITEMS:
        return None, 0.0
    return min(2 * estimate.above_zero(), 1.0), estimate.value


class Comparison:
    """Compares each rater with their peers, on one question."""

    def __init__(self, answers: QuestionAnswers) -> None:
        self._answers = answers
        self._name = answers.question.name
        self._level = answers.question.level
        self._scores = answers.planned
        self._pairs = AnswerPairs.among(self._scores)
        self._codes = self._scores.values.astype(np.int64)
        self._on_scale = self._level in _SCALES
        points = (answers.question.domain() or answers.data or [0]) if self._on_scale else [0, 1]
        self._span = float(max(points) - min(points))
        self._margin = self._span * _SCALE_MARGIN if self._on_scale else MARGIN
        self._gap = Measured.POINT_GAP if self._on_scale else Measured.SHARE_GAP
        self.disputed: dict[int, set[str]] = {}  # By rater, the items where they part from the others.

    def _distances(self, pairs: AnswerPairs) -> Floats:
        """Return how far apart each pair is: in points on a scale, and else 1 for two answers that disagree."""
        rater_codes = self._codes[pairs.own]
        peer_codes = self._codes[pairs.peer]
        values = self._answers.values
        if self._on_scale:
            points = np.array(values, dtype=np.float64)
            return np.asarray(np.abs(points[rater_codes] - points[peer_codes]))
        cells, which = renumbered(
            np.minimum(rater_codes, peer_codes) * len(values) + np.maximum(rater_codes, peer_codes)
        )
        coded = (divmod(cell, len(values)) for cell in cells.tolist())
        return np.array([a != b and not self._answers.same(values[a], values[b]) for a, b in coded], dtype=float)[which]

    def agreement(self, peers: Peers) -> Iterator[FigureTest]:
        """Yield each rater's agreement with the others, or on a scale their distance, and its drift.

        It also fills in `disputed`.
        """
        pairs = self._pairs.with_peers(peers.trusted)
        distances = self._distances(pairs)
        usuals = Usual(pairs, distances, peers.trusted)
        for rater in peers.raters_in(pairs):
            chosen = pairs.of(rater)
            rater_distances = distances[chosen]
            usual, variance = usuals.of(rater)
            estimate = _mean(pairs, chosen, rater_distances)
            known = ~np.isnan(usual)
            is_graded = self._on_scale or self._scores.wholes is not None
            least = max(estimate.value, self._margin) if is_graded else 0.5
            behind = peers.named(_items(pairs, chosen, rater_distances, least - 1e-9))
            self.disputed[rater] = set(behind)
            if self._on_scale:
                bounds = estimate.student(self._margin)
                bounds = bounds and (max(bounds[0], 0.0), bounds[1])
                figure = RaterFigure(
                    trait=RaterTrait.DISTANCE,
                    question=self._name,
                    measured=Measured.POINTS,
                    value=estimate.value,
                    interval=bounds,
                    count=estimate.answers,
                    items=behind,
                )
            else:
                figure = share(RaterTrait.AGREEMENT, self._answers, replace(estimate, value=1 - estimate.value), behind)
            if not known.any():
                yield FigureTest(rater, figure)
                yield from self._drift(peers, rater, RaterTrait.DRIFT, pairs, chosen, rater_distances)
                continue
            gaps = (rater_distances - usual)[known]
            expected = _average(pairs, chosen[known], usual[known])
            gap = _mean(pairs, chosen[known], gaps).widened(variance)
            p = gap.above_zero() if gap.items >= FEWEST_ITEMS else None
            figure = replace(figure, against=expected if self._on_scale else 1 - expected, p=p)
            yield FigureTest(rater, figure, gap.value >= self._margin)
            yield from self._drift(peers, rater, RaterTrait.DRIFT, pairs, chosen[known], gaps)

    def _drift(
        self, peers: Peers, rater: int, trait: RaterTrait, pairs: AnswerPairs, chosen: Ints, gaps: Floats
    ) -> Iterator[FigureTest]:
        """Yield how a rater's gaps changed from the first half of their queue to the second, if there are enough."""
        ordered = self._scores.places[pairs.own[chosen]] >= 0
        chosen = chosen[ordered]
        gaps = gaps[ordered]
        answers = pairs.own[chosen]
        items = self._scores.items[answers]
        places = self._scores.places[answers]
        weights = pairs.weights[chosen]
        change = halves(gaps, items, places, weights)
        if not change or change.items < FEWEST_ITEMS:
            return
        way = -1 if trait is RaterTrait.LENIENCY_DRIFT and change.value < 0 else 1
        late = places >= np.median(places)
        kept = pairs.without_chief_witness(chosen, way * (gaps - gaps.mean()) * np.where(late, 1, -1))
        tested = halves(gaps[kept], items[kept], places[kept], weights[kept])
        p = None
        size = 0.0
        if tested and tested.items >= 2 * FEWEST_ITEMS:
            tails = 1 if trait is RaterTrait.DRIFT else 2
            p = min(tails * tested.turned(way).above_zero(), 1.0)
            size = way * tested.value
        shown = change.turned(-1 if trait is RaterTrait.DRIFT and not self._on_scale else 1)
        bounds = shown.student(2 * self._step)
        behind = peers.named(_items(pairs, chosen[late], way * gaps[late]))
        figure = RaterFigure(
            trait=trait,
            question=self._name,
            measured=self._gap,
            value=shown.value,
            interval=bounds,
            count=how_many(answers),
            p=p,
            items=behind,
        )
        yield FigureTest(rater, figure, size >= self._margin)

    @property
    def _step(self) -> float:
        return self._margin if self._on_scale else 1.0

    def leniency(self, peers: Peers) -> Iterator[FigureTest]:
        """Yield each rater's leniency and its drift: on a scale, or on a choice of two towards the first option."""
        options = self._answers.question.options
        about = tuple[str, ...]()
        if self._on_scale:
            points = np.array(self._answers.values, dtype=np.float64)[self._codes]
        elif self._level is Level.NOMINAL and len(options) == 2:
            points = np.array([value == options[0].value for value in self._answers.values], dtype=np.float64)[
                self._codes
            ]
            about = (options[0].caption,)
        else:
            return
        pairs = self._pairs.with_peers(peers.trusted)
        for rater in peers.raters_in(pairs):
            chosen = pairs.of(rater)
            gaps = points[pairs.own[chosen]] - points[pairs.peer[chosen]]
            estimate = _mean(pairs, chosen, gaps)
            way = 1 if estimate.value >= 0 else -1
            p, size = _test_without_chief_peer(pairs, chosen, gaps, way)
            behind = peers.named(_items(pairs, chosen, way * gaps))
            figure = RaterFigure(
                trait=RaterTrait.LENIENCY,
                question=self._name,
                measured=self._gap,
                value=estimate.value,
                interval=estimate.student(self._step),
                count=estimate.answers,
                about=about,
                p=p,
                items=behind,
            )
            yield FigureTest(rater, figure, min(size, abs(estimate.value)) >= self._margin)
            yield from self._drift(peers, rater, RaterTrait.LENIENCY_DRIFT, pairs, chosen, gaps)

    def longer(self, peers: Peers) -> Iterator[FigureTest]:
        """Yield how often each rater picks the longer output.

        That is often the better one, so only a gap to the others on the same units tells.
        """
        scores = self._answers.longer
        pairs = AnswerPairs.among(scores).with_peers(peers.trusted)
        for rater in peers.raters_in(scores):
            chosen = pairs.of(rater)
            if not len(chosen):
                values = scores.values[scores.of(rater)]
                items = scores.items[scores.of(rater)]
                yield FigureTest(
                    rater, share(RaterTrait.LONGER, self._answers, mean(values, items), peers.named(items[values > 0]))
                )
                continue
            rater_picks = scores.values[pairs.own[chosen]]
            peer_picks = scores.values[pairs.peer[chosen]]
            gap = float((rater_picks - peer_picks).mean())
            way = 1 if gap >= 0 else -1
            p, size = _test_without_chief_peer(pairs, chosen, rater_picks - peer_picks, way)
            behind = peers.named(_items(pairs, chosen, way * (rater_picks - peer_picks)))
            figure = share(RaterTrait.LONGER, self._answers, _mean(pairs, chosen, rater_picks), behind)
            yield FigureTest(
                rater, replace(figure, against=float(peer_picks.mean()), p=p), min(size, abs(gap)) >= MARGIN
            )

    def _classes(self) -> tuple[Ints, list[str]]:
        """Return the class of each answer, and the classes' captions."""
        if self._level.of_pairs:  # Which system wins says nothing of a habit.
            tie = TIED if self._level is Level.MIRRORED else 0
            tied = np.array([datum == tie for datum in self._answers.data], dtype=np.int64)
            return tied[self._codes], ["one is better", "tie"]
        return self._codes, [self._answers.question.describe(value) for value in self._answers.values]

    def confusions(self, peers: Peers) -> Iterator[FigureTest]:
        """Yield each rater's few commonest confusions, beyond what is usual.

        On a scale, leniency and distance give the warnings.
        """
        if not self._level.has_classes or not len(self._pairs.own):
            return
        classes, captions = self._classes()
        pairs = self._pairs.with_peers(peers.trusted)
        rater_classes = classes[pairs.own]
        peer_classes = classes[pairs.peer]
        size = len(captions)
        cells, times = np.unique(rater_classes * size + peer_classes, return_counts=True)
        rates = times / sums(peer_classes, size=size)[cells % size]
        wanted = defaultdict(list)
        for rater in peers.raters:
            chosen = pairs.of(rater)
            rater_cells, times = np.unique(rater_classes[chosen] * size + peer_classes[chosen], return_counts=True)
            beyond = (
                times
                - rates[np.searchsorted(cells, rater_cells)] * sums(peer_classes[chosen], size=size)[rater_cells % size]
            )
            likely = (rater_cells // size != rater_cells % size) & (times >= _HABIT) & (beyond > 0)
            for cell in rater_cells[likely][np.argsort(-beyond[likely], kind="stable")][:_CONFUSIONS].tolist():
                wanted[divmod(cell, size)].append(rater)
        for (answered, other), raters in wanted.items():
            with_other = pairs.only(peer_classes == other)
            confused = (classes[with_other.own] == answered).astype(np.float64)
            usuals = Usual(with_other, confused, peers.trusted)
            for rater in raters:
                chosen = with_other.of(rater)
                usual, variance = usuals.of(rater)
                behind = peers.named(self._scores.items[with_other.own[chosen]][confused[chosen] > 0])
                figure = share(RaterTrait.CONFUSION, self._answers, _mean(with_other, chosen, confused[chosen]), behind)
                figure = replace(figure, about=(captions[answered], captions[other]))
                matters = False
                known = ~np.isnan(usual)
                if known.any():
                    gap = _mean(with_other, chosen[known], (confused[chosen] - usual)[known]).widened(variance)
                    # It was picked from all pairs of answers, so all count as tried.
                    p = min(size * (size - 1) * gap.above_zero(), 1.0)
                    tested = gap.items >= FEWEST_ITEMS and not self._on_scale
                    figure = replace(
                        figure, against=_average(with_other, chosen[known], usual[known]), p=p if tested else None
                    )
                    matters = gap.value >= MARGIN
                if len(behind) >= _HABIT and figure.value > (figure.against or 0):
                    yield FigureTest(rater, figure, matters)

    def alpha_without(self, counted: Mask) -> Iterator[FigureTest]:
        """Yield what the study's alpha would be with each rater set aside."""
        if not self._level.has_alpha or not len(self._pairs.own):
            return
        domain = list(dict.fromkeys([*self._answers.question.domain(), *self._answers.data]))
        domain = sorted(domain) if self._on_scale else domain
        place = {value: code for code, value in enumerate(domain)}
        scores = self._scores
        codes = np.array([place[datum] for datum in self._answers.data], dtype=np.int64)[self._codes]
        ratings = Ratings(scores.targets, scores.items, codes, domain, self._level)
        team = TeamRatings(ratings, scores.raters, counted)
        whole = team.as_it_is().alpha()
        for rater in range(len(counted)):
            if not len(self._pairs.of(rater)):
                continue
            advance()
            remaining = team.without(rater)
            point = remaining.alpha()
            if point is None:
                continue
            figure = RaterFigure(
                trait=RaterTrait.ALPHA_WITHOUT,
                question=self._name,
                measured=Measured.ALPHA,
                value=point,
                interval=remaining.interval(point),
                count=remaining.count,
                against=whole if counted[rater] else team.joined_by(rater).alpha(),
            )
            yield FigureTest(rater, figure)
