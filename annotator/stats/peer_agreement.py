"""Sets each rater's answers beside those that other raters gave for the same targets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotator.stats.codes import CodedColumn, renumbered
from annotator.stats.distances import Floats, Ints, sums
from annotator.stats.estimates import mean

Mask = NDArray[np.bool_]
REACH = 10  # An answer meets twice so many others at most, so that pairs grow with the answers and not their square.
_FEWEST = 10  # Pairs with third raters, for a peer's usual score to be known.
_NONE = np.zeros(0, dtype=np.int64)


def _positions(keys: Ints) -> dict[int, Ints]:
    """Return the positions of each key."""
    distinct, codes = renumbered(keys)
    return CodedColumn(codes, distinct.tolist(), unique=True).groups()


@dataclass(frozen=True)
class Scores:
    """Scored answers, with an entry for each, and at most one for a rater and a target."""

    raters: Ints
    items: Ints
    targets: Ints
    places: Ints  # In the rater's queue, or -1 where the order is not known.
    values: Floats
    wholes: Ints | None = None  # Where the targets are parts, the item or the output that each belongs to.

    @cached_property
    def _by_rater(self) -> dict[int, Ints]:
        return _positions(self.raters)

    def of(self, rater: int) -> Ints:
        """Return the positions of a rater's answers."""
        return self._by_rater.get(rater, _NONE)

    def only(self, kept: Mask) -> "Scores":
        """Return some of the answers."""
        wholes = None if self.wholes is None else self.wholes[kept]
        return Scores(
            self.raters[kept], self.items[kept], self.targets[kept], self.places[kept], self.values[kept], wholes
        )


@dataclass(frozen=True)
class AnswerPairs:
    """Ordered pairs of answers for one target, as positions in `scores`."""

    scores: Scores
    own: Ints
    peer: Ints

    @classmethod
    def among(cls, scores: Scores) -> "AnswerPairs":
        """Pair every two answers for a target. On a crowded one, pair each with its neighbours in a seeded ring."""
        order = np.lexsort((np.random.default_rng(0).random(len(scores.targets)), scores.targets))
        _, starts, sizes = np.unique(scores.targets[order], return_index=True, return_counts=True)
        start = np.repeat(starts, sizes)
        size = np.repeat(sizes, sizes)
        positions = np.arange(len(order))
        own = [_NONE]
        peer = [_NONE]
        for gap in range(1, min(REACH, sizes.max(initial=0) // 2) + 1):
            for way, wide in ((1, size >= 2 * gap), (-1, size > 2 * gap)):
                own.append(order[wide])
                turned: Ints = (positions[wide] - start[wide] + way * gap) % size[wide]
                peer.append(order.take(start[wide] + turned))
        return cls(scores, np.concatenate(own), np.concatenate(peer))

    def only(self, kept: Mask) -> "AnswerPairs":
        """Return some of the pairs."""
        return AnswerPairs(self.scores, self.own[kept], self.peer[kept])

    @cached_property
    def weights(self) -> Floats:
        """The weight of each pair. A rater's answers for the parts of one output together weigh as one answer."""
        scores = self.scores
        if scores.wholes is None or not len(self.own):
            return np.ones(len(self.own))
        answers, of_pair = renumbered(self.own)
        keys = scores.wholes[answers] * (scores.raters.max() + 1) + scores.raters[answers]
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        return np.asarray(1 / sizes[groups][of_pair])

    def with_peers(self, trusted: Mask) -> "AnswerPairs":
        """Return the pairs whose second answer is a trusted rater's."""
        return self.only(trusted[self.scores.raters[self.peer]])

    @cached_property
    def _by_rater(self) -> dict[int, Ints]:
        return _positions(self.scores.raters[self.own])

    def of(self, rater: int) -> Ints:
        """Return the positions of the pairs whose first answer is a rater's."""
        return self._by_rater.get(rater, _NONE)

    def without_chief_witness(self, chosen: Ints, gaps: Floats) -> Mask:
        """Mark the chosen pairs that remain without the one peer who adds most to the sum of their gaps."""
        peers, groups = renumbered(self.scores.raters[self.peer[chosen]])
        return np.asarray(groups != sums(groups, gaps * self.weights[chosen], len(peers)).argmax())


class Usual:
    """What a pair would score with a third rater in the place of its first.

    Whoever is paired with a careless peer scores low, and so does everyone else with that peer: the gap is then 0.
    """

    def __init__(self, pairs: AnswerPairs, values: Floats, trusted: Mask) -> None:
        self._pairs = pairs
        self._values = values
        self._trusted = trusted
        scores = pairs.scores
        raters = len(trusted)
        pool = trusted[scores.raters[pairs.own]]
        answers = pairs.peer[pool]
        values = values[pool]
        peers = scores.raters[answers]
        self._of_answer = sums(answers, values, len(scores.raters)), sums(answers, size=len(scores.raters))
        weights = pairs.weights[pool]
        total = sums(peers, values * weights, raters)
        number = sums(peers, weights, raters)
        self._of_peer = total, number
        cells, groups = renumbered(scores.items[answers] * raters + peers)
        deviations = sums(groups, (values - total[peers] / number[peers]) * weights, len(cells))
        self._spread = sums(cells % raters, deviations**2, raters) / np.maximum(number, 1)

    def of(self, rater: int) -> tuple[Floats, float]:
        """Return the usual score of each of a rater's pairs, NaN where unknown, and the variance that their mean gains.

        It is the peer's score with the others on that very target, or without any, on all other targets.
        """
        chosen = self._pairs.of(rater)
        inside = float(self._trusted[rater])
        raters = len(self._trusted)
        answers = self._pairs.peer[chosen]
        rater_values = self._values[chosen]
        peers = self._pairs.scores.raters[answers]
        here = self._of_answer[0][answers] - inside * rater_values
        thirds = self._of_answer[1][answers] - inside
        weights = self._pairs.weights[chosen]
        total = self._of_peer[0] - inside * sums(peers, rater_values * weights, raters)
        number = self._of_peer[1] - inside * sums(peers, weights, raters)
        elsewhere = np.where(number >= _FEWEST, total / np.maximum(number, 1), np.nan)
        usual = np.where(thirds > 0, here / np.maximum(thirds, 1), elsewhere[peers])
        known = ~np.isnan(usual)
        borrowed = known & (thirds == 0)
        shares = sums(peers[borrowed], weights[borrowed], raters) / max(float(weights[known].sum()), 1)
        # Twice: a pair of third raters stands in the usual score of both.
        return usual, 2 * float(shares**2 @ (self._spread / np.maximum(number, 1)))


def of_others(scores: Scores, rater: int, trusted: Mask) -> tuple[Floats, float] | None:
    """Return what the others score on each of a rater's targets, and the variance that this adds.

    It is their mean on that target, or else on all. Returns None where there is too little to go by.
    """
    others = scores.only(trusted[scores.raters] & (scores.raters != rater))
    targets = scores.targets[scores.of(rater)]
    if len(others.values) < _FEWEST or not len(targets):
        return None
    size = int(scores.targets.max()) + 1
    overall = mean(others.values, others.items)
    total = sums(others.targets, others.values, size)[targets]
    number = sums(others.targets, size=size)[targets]
    usual = np.where(number > 0, total / np.maximum(number, 1), overall.value)
    return usual, float(np.mean(number == 0)) ** 2 * overall.variance
