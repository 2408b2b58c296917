"""Bradley-Terry strengths by maximum likelihood, with a covariance that takes items as what was sampled."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from annotator.base.progress import advance
from annotator.stats import clustered_rates
from annotator.stats.clustered_rates import Outcomes, Spread, sums
from annotator.stats.codes import Codes, crossed, renumbered
from annotator.stats.standings import ALPHA, Floats, JointEstimate

MEAN, POINTS = 1000, 400 / log(10)  # A score is MEAN + POINTS * log(strength).
_STEPS = 30
_DIVERGED = 25  # In log odds.


@dataclass(frozen=True)
class PairwiseOutcomes:
    """Comparisons of two systems each. Every system below `size` has at least one."""

    first: Codes
    second: Codes
    won: Floats  # By the first: 1, 0, or a half for a tie.
    items: Codes
    raters: Codes | None  # Given where the intervals should speak for other raters too.
    size: int

    def only(self, kept: NDArray[np.bool_]) -> "PairwiseOutcomes":
        """With the systems that remain numbered anew, in the same order."""
        names, codes = renumbered(np.concatenate([self.first[kept], self.second[kept]]))
        first, second = np.split(codes, 2)
        raters = None if self.raters is None else self.raters[kept]
        return PairwiseOutcomes(first, second, self.won[kept], self.items[kept], raters, len(names))

    @cached_property
    def units(self) -> Codes:
        low = np.minimum(self.first, self.second)
        high = np.maximum(self.first, self.second)
        return crossed(self.items, low * self.size + high)

    def outcomes(self) -> Outcomes:
        """Each bout from both sides."""
        return Outcomes(
            np.concatenate([self.first, self.second]),
            np.concatenate([self.won, 1 - self.won]),
            np.tile(self.items, 2),
            None if self.raters is None else np.tile(self.raters, 2),
            self.size,
            len(self.won) / (int(self.units.max()) + 1),
        )

    def _components(self, winners: Codes, losers: Codes, connection: Literal["weak", "strong"]) -> Codes:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        edges = renumbered(winners * self.size + losers)[0]
        graph = csr_array((np.ones(len(edges)), np.divmod(edges, self.size)), shape=(self.size, self.size))
        return np.asarray(connected_components(graph, connection=connection)[1], np.intp)

    @cached_property
    def groups(self) -> Codes:
        """Of systems that comparisons connect, the largest first."""
        found = self._components(self.first, self.second, "weak")
        return np.argsort(np.argsort(-sums(found), kind="stable"))[found]

    def tiers(self) -> Codes:
        """Between two tiers all wins go one way. Strengths are finite only where a group is one tier."""
        up = self.won > 0
        down = self.won < 1
        winners = np.concatenate([self.first[up], self.second[down]])
        return self._components(winners, np.concatenate([self.second[up], self.first[down]]), "strong")


@dataclass(frozen=True, slots=True)
class Fit:
    scores: JointEstimate
    effects: JointEstimate  # Of the traits, in points.
    bounded: bool  # Whether a made-up tie had to keep the scores finite.


class _Model:
    def __init__(self, bouts: PairwiseOutcomes, traits: Floats | None) -> None:
        from scipy.sparse import csr_array, hstack

        self.bouts = bouts
        number = len(bouts.won)
        places = np.tile(np.arange(number), 2), np.concatenate([bouts.first, bouts.second])
        self.design: Any = csr_array((np.repeat([1.0, -1.0], number), places), shape=(number, bouts.size))
        if traits is not None and traits.size:
            self.design = hstack([self.design, csr_array(traits)], format="csr")
        # Bouts that are alike are fitted as one, which makes a million as quick as a few hundred.
        varied = traits is not None and bool((traits != traits[0]).any())
        self._kinds = np.arange(number) if varied else crossed(bouts.first, bouts.second)
        examples = np.zeros(self._kinds.max() + 1, np.intp)
        examples[self._kinds] = np.arange(number)
        self._alike = self.design[examples]
        groups = bouts.groups
        self.width = self.design.shape[1]
        # Only differences within a group are determined. This projects on the rest.
        self._free = np.zeros((self.width, self.width))
        self._free[: bouts.size, : bouts.size] = (groups[:, None] == groups) / sums(groups)[groups]

    def gram(self, weights: Floats) -> Floats:
        return self._gram(sums(self._kinds, weights))

    def _gram(self, weights: Floats) -> Floats:
        return np.asarray((self._alike.T @ (self._alike * weights[:, None])).toarray())

    def _inverse(self, gram: Floats) -> Floats:
        return np.asarray(np.linalg.inv(gram + self._free) - self._free)

    def inverse(self, weights: Floats) -> Floats:
        return self._inverse(self.gram(weights))

    def determined(self) -> bool:
        gram = self.gram(np.ones(len(self.bouts.won)))
        return bool(np.linalg.eigvalsh(gram + self._free)[0] > 1e-7 * max(gram.max() * 1e-3, 1))

    def leverage(self, weights: Floats) -> Floats:
        """Each bout's share in deciding the gap between its two systems."""
        inverse = self.inverse(weights)
        a = self.bouts.first
        b = self.bouts.second
        return np.asarray(weights * (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b]))

    def solve(self, pad: Floats) -> Floats | None:
        """Newton's method, with `pad` more wins and as many losses in each bout. None where it runs off."""
        from scipy.special import expit

        design = self._alike
        found = np.zeros(self.width)
        padded = bool(pad.any())
        wins = sums(self._kinds, self.bouts.won + pad)
        games = sums(self._kinds, 1 + 2 * pad)

        def loss(gaps: Floats) -> float:
            return float(games @ np.logaddexp(0, gaps) - wins @ gaps)

        for _ in range(_STEPS * (1 + 3 * padded)):
            advance()
            gaps = design @ found
            if np.abs(gaps).max() > _DIVERGED and not padded:
                return None
            p = expit(gaps)
            step = self._inverse(self._gram(np.maximum(games * p * (1 - p), 1e-10))) @ (design.T @ (wins - games * p))
            if np.abs(step).max() < 1e-7:
                return np.asarray(found + step)
            while np.abs(step).max() > 0.1 and loss(design @ (found + step)) > loss(gaps):
                step /= 2
            found = found + step
        return found if padded else None

    def covariance(self, centres: Floats, pad: Floats, overlap: float) -> Spread:
        from scipy.special import expit

        bouts = self.bouts
        p = expit(self.design @ centres)
        weights = np.maximum((1 + 2 * pad) * p * (1 - p), 1e-10)
        bread = self.inverse(weights)
        leverage = self.leverage(weights)
        units = bouts.units
        sides = np.concatenate([bouts.first, bouts.second])

        def spread(clusters: Codes) -> Spread:
            share, freedom = clustered_rates.shares(np.tile(clusters, 2), sides, np.tile(weights, 2), bouts.size)
            cells = crossed(clusters, units)
            most = np.maximum(share.reshape(2, -1).max(axis=0), sums(cells, leverage)[cells])
            summed = clustered_rates.by_cluster(
                clusters, self.design * clustered_rates.inflated(bouts.won - p, most)[:, None]
            )
            overall = clustered_rates.shares(clusters, np.zeros_like(clusters), weights, 1)[1]
            freedom = np.concatenate([freedom, np.repeat(overall, self.width - bouts.size)])
            return bread @ (summed.T @ summed).toarray() @ bread, freedom

        padding = bread @ self.gram(overlap * pad * (p**2 + (1 - p) ** 2)) @ bread
        return clustered_rates.two_way(spread, bouts.items, bouts.raters, padding)


def determined(bouts: PairwiseOutcomes, traits: Floats) -> bool:
    """Whether the traits can be told apart from each other and from the systems."""
    return _Model(bouts, traits).determined()


def _points(model: _Model) -> tuple[Floats, bool, Floats]:
    """In log odds; whether a made-up tie had to keep them finite; and each bout's part in one such tie a system."""
    bouts = model.bouts
    groups = model.bouts.groups
    members = sums(groups)[groups[bouts.first]]
    tiers = bouts.tiers()
    # Most goes where little else decides a gap, such as to the one pair that joins two sets of systems.
    one_each = model.leverage(np.ones(len(bouts.won))) * members / (2 * (members - 1))
    split = np.isin(groups[bouts.first], groups[bouts.first[tiers[bouts.first] != tiers[bouts.second]]])
    points = model.solve(one_each * split / 2)
    bounded = points is None or bool(split.any())
    points = model.solve(one_each / 2) if points is None else points
    assert points is not None
    return points, bounded, one_each


def fit(bouts: PairwiseOutcomes, traits: Floats | None = None) -> Fit:
    """A trait is a column with a number for each bout, which would change its sign with the sides.

    Intervals and tests take in about one more unit won and one lost for each system, as those of rates do.
    """
    from scipy.special import stdtrit

    model = _Model(bouts, traits)
    overlap = len(bouts.won) / (int(bouts.units.max()) + 1)
    points, bounded, one_each = _points(model)
    centres = model.solve(one_each * overlap / 2)
    padded = model.solve(one_each * overlap)
    assert centres is not None
    assert padded is not None
    covariance, freedom = model.covariance(padded, one_each * overlap, overlap)
    freedom = np.where(freedom > 0, freedom + 2, 0)
    half = stdtrit(np.where(freedom, freedom, np.nan), 1 - ALPHA / 2) * np.sqrt(np.maximum(np.diag(covariance), 0))
    ends = np.column_stack([np.minimum(centres - half, points), np.maximum(centres + half, points)])

    def part(some: slice, mean: float) -> JointEstimate:
        found = JointEstimate(mean + POINTS * points[some], POINTS**2 * covariance[some, some], None, freedom[some])
        return replace(found, intervals=mean + POINTS * ends[some], centres=mean + POINTS * centres[some])

    return Fit(part(slice(bouts.size), MEAN), part(slice(bouts.size, None), 0), bounded)
