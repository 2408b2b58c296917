"""Bradley-Terry strengths by maximum likelihood, with a covariance that takes items as what was sampled."""

from dataclasses import dataclass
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

# A score is MEAN + POINTS * log(strength).
MEAN = 1000
POINTS = 400 / log(10)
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
        """Return the comparisons that are kept, with the systems that remain numbered anew in the same order."""
        names, codes = renumbered(np.concatenate([self.first[kept], self.second[kept]]))
        first, second = np.split(codes, 2)
        raters = None if self.raters is None else self.raters[kept]
        return PairwiseOutcomes(
            first=first, second=second, won=self.won[kept], items=self.items[kept], raters=raters, size=len(names)
        )

    @cached_property
    def units(self) -> Codes:
        """A code for each comparison's item and pair of systems."""
        low = np.minimum(self.first, self.second)
        high = np.maximum(self.first, self.second)
        return crossed(self.items, low * self.size + high)

    def from_both_sides(self) -> Outcomes:
        """Return each comparison twice, once from each side."""
        return Outcomes(
            columns=np.concatenate([self.first, self.second]),
            values=np.concatenate([self.won, 1 - self.won]),
            items=np.tile(self.items, 2),
            raters=None if self.raters is None else np.tile(self.raters, 2),
            size=self.size,
            overlap=len(self.won) / (int(self.units.max()) + 1),
        )

    def _components(self, winners: Codes, losers: Codes, connection: Literal["weak", "strong"]) -> Codes:
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        edges = renumbered(winners * self.size + losers)[0]
        graph = csr_array((np.ones(len(edges)), np.divmod(edges, self.size)), shape=(self.size, self.size))
        return np.asarray(connected_components(graph, connection=connection)[1], np.intp)

    @cached_property
    def groups(self) -> Codes:
        """Each system's group, of systems that comparisons connect. The largest group is 0."""
        components = self._components(self.first, self.second, "weak")
        return np.argsort(np.argsort(-sums(components), kind="stable"))[components]

    def tiers(self) -> Codes:
        """Return each system's tier.

        Between two tiers all wins go one way, so strengths are finite only where a group is one tier.
        """
        first_scored = self.won > 0
        second_scored = self.won < 1
        winners = np.concatenate([self.first[first_scored], self.second[second_scored]])
        return self._components(
            winners, np.concatenate([self.second[first_scored], self.first[second_scored]]), "strong"
        )


@dataclass(frozen=True, slots=True)
class Fit:
    """The systems' scores, and the effects of the traits that were held equal."""

    scores: JointEstimate
    effects: JointEstimate  # Of the traits, in points.
    bounded: bool  # Whether a made-up tie had to keep the scores finite.


class _Model:
    """The logistic regression behind the scores, with a column for each system and each trait."""

    def __init__(self, comparisons: PairwiseOutcomes, traits: Floats | None) -> None:
        from scipy.sparse import csr_array, hstack

        self.comparisons = comparisons
        number = len(comparisons.won)
        places = np.tile(np.arange(number), 2), np.concatenate([comparisons.first, comparisons.second])
        self.design: Any = csr_array((np.repeat([1.0, -1.0], number), places), shape=(number, comparisons.size))
        if traits is not None and traits.size:
            self.design = hstack([self.design, csr_array(traits)], format="csr")
        # Comparisons that are alike are fitted as one, which makes a million as quick as a few hundred.
        varied = traits is not None and bool((traits != traits[0]).any())
        self._kinds = np.arange(number) if varied else crossed(comparisons.first, comparisons.second)
        examples = np.zeros(self._kinds.max() + 1, np.intp)
        examples[self._kinds] = np.arange(number)
        self._alike = self.design[examples]
        groups = comparisons.groups
        self.width = self.design.shape[1]
        # Only differences within a group are determined. This projects on the rest.
        self._free = np.zeros((self.width, self.width))
        self._free[: comparisons.size, : comparisons.size] = (groups[:, None] == groups) / sums(groups)[groups]

    def gram(self, weights: Floats) -> Floats:
        """Return X'WX, where X is the design and W has a weight for each comparison."""
        return self._gram(sums(self._kinds, weights))

    def _gram(self, weights: Floats) -> Floats:
        return np.asarray((self._alike.T @ (self._alike * weights[:, None])).toarray())

    def _inverse(self, gram: Floats) -> Floats:
        return np.asarray(np.linalg.inv(gram + self._free) - self._free)

    def inverse(self, weights: Floats) -> Floats:
        """Return the pseudo-inverse of `gram`."""
        return self._inverse(self.gram(weights))

    def determined(self) -> bool:
        """Tell whether the design fixes every coefficient, but for the level of each group."""
        gram = self.gram(np.ones(len(self.comparisons.won)))
        return bool(np.linalg.eigvalsh(gram + self._free)[0] > 1e-7 * max(gram.max() * 1e-3, 1))

    def leverage(self, weights: Floats) -> Floats:
        """Return each comparison's share in deciding the gap between its two systems."""
        inverse = self.inverse(weights)
        a = self.comparisons.first
        b = self.comparisons.second
        return np.asarray(weights * (inverse[a, a] + inverse[b, b] - 2 * inverse[a, b]))

    def solve(self, pad: Floats) -> Floats | None:
        """Fit by Newton's method, with `pad` more wins and as many losses in each comparison.

        Return None if the fit diverges.
        """
        from scipy.special import expit

        design = self._alike
        coefficients = np.zeros(self.width)
        padded = bool(pad.any())
        wins = sums(self._kinds, self.comparisons.won + pad)
        games = sums(self._kinds, 1 + 2 * pad)

        def loss(gaps: Floats) -> float:
            return float(games @ np.logaddexp(0, gaps) - wins @ gaps)

        for _ in range(4 * _STEPS if padded else _STEPS):
            advance()
            gaps = design @ coefficients
            if np.abs(gaps).max() > _DIVERGED and not padded:
                return None
            p = expit(gaps)
            step = self._inverse(self._gram(np.maximum(games * p * (1 - p), 1e-10))) @ (design.T @ (wins - games * p))
            if np.abs(step).max() < 1e-7:
                return np.asarray(coefficients + step)
            while np.abs(step).max() > 0.1 and loss(design @ (coefficients + step)) > loss(gaps):
                step /= 2
            coefficients = coefficients + step
        return coefficients if padded else None

    def covariance(self, centres: Floats, pad: Floats, overlap: float) -> Spread:
        """Return the sandwich covariance at `centres`, clustered by item and by any raters, with Student's degrees."""
        from scipy.special import expit

        comparisons = self.comparisons
        p = expit(self.design @ centres)
        weights = np.maximum((1 + 2 * pad) * p * (1 - p), 1e-10)
        bread = self.inverse(weights)
        leverage = self.leverage(weights)
        units = comparisons.units
        sides = np.concatenate([comparisons.first, comparisons.second])

        def spread(clusters: Codes) -> Spread:
            share, freedom = clustered_rates.shares(np.tile(clusters, 2), sides, np.tile(weights, 2), comparisons.size)
            cells = crossed(clusters, units)
            most = np.maximum(share.reshape(2, -1).max(axis=0), sums(cells, leverage)[cells])
            summed = clustered_rates.by_cluster(
                clusters, self.design * clustered_rates.inflated(comparisons.won - p, most)[:, None]
            )
            overall = clustered_rates.shares(clusters, np.zeros_like(clusters), weights, 1)[1]
            freedom = np.concatenate([freedom, np.repeat(overall, self.width - comparisons.size)])
            return bread @ (summed.T @ summed).toarray() @ bread, freedom

        padding = bread @ self.gram(overlap * pad * (p**2 + (1 - p) ** 2)) @ bread
        return clustered_rates.two_way(spread, comparisons.items, comparisons.raters, padding)


def determined(comparisons: PairwiseOutcomes, traits: Floats) -> bool:
    """Tell whether the traits can be told apart from each other and from the systems."""
    return _Model(comparisons, traits).determined()


def _points(model: _Model) -> tuple[Floats, bool, Floats]:
    """Fit the coefficients, in log odds.

    Also returns whether a made-up tie had to keep them finite, and each comparison's part in one such tie for each
    system.
    """
    comparisons = model.comparisons
    groups = comparisons.groups
    members = sums(groups)[groups[comparisons.first]]
    tiers = comparisons.tiers()
    # Most goes where little else decides a gap, such as to the one pair that joins two sets of systems.
    tie_shares = model.leverage(np.ones(len(comparisons.won))) * members / (2 * (members - 1))
    split = np.isin(
        groups[comparisons.first], groups[comparisons.first[tiers[comparisons.first] != tiers[comparisons.second]]]
    )
    points = model.solve(tie_shares * split / 2)
    bounded = points is None or bool(split.any())
    if points is None:
        points = model.solve(tie_shares / 2)
    assert points is not None
    return points, bounded, tie_shares


def fit(comparisons: PairwiseOutcomes, traits: Floats | None = None) -> Fit:
    """Fit the systems' scores, with any traits held equal.

    A trait is a column with a number for each comparison, which would change its sign with the sides.

    Intervals and tests take in about one more unit won and one lost for each system, as those of rates do.
    """
    from scipy.special import stdtrit

    model = _Model(comparisons, traits)
    overlap = len(comparisons.won) / (int(comparisons.units.max()) + 1)
    points, bounded, tie_shares = _points(model)
    centres = model.solve(tie_shares * overlap / 2)
    padded = model.solve(tie_shares * overlap)
    assert centres is not None
    assert padded is not None
    covariance, freedom = model.covariance(padded, tie_shares * overlap, overlap)
    freedom = np.where(freedom > 0, freedom + 2, 0)
    half_width = stdtrit(np.where(freedom, freedom, np.nan), 1 - ALPHA / 2) * np.sqrt(
        np.maximum(np.diag(covariance), 0)
    )
    ends = np.column_stack([np.minimum(centres - half_width, points), np.maximum(centres + half_width, points)])

    def part(columns: slice, mean: float) -> JointEstimate:
        return JointEstimate(
            points=mean + POINTS * points[columns],
            covariance=POINTS**2 * covariance[columns, columns],
            freedom=freedom[columns],
            intervals=mean + POINTS * ends[columns],
            centres=mean + POINTS * centres[columns],
        )

    return Fit(part(slice(comparisons.size), MEAN), part(slice(comparisons.size, None), 0), bounded)
