"""95% intervals for alpha and for coefficients like it. They treat the item, not the rating, as what was sampled."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from annotator.stats.alpha import Ratings, sparse_alpha
from annotator.stats.bayesian_bootstrap import RatioPosterior, merged
from annotator.stats.codes import how_many
from annotator.stats.distances import Floats, Ints, sums

MIN_ITEMS = 3
DRAWS = 2000
_PRIOR = 0.5  # The weight of a prior item. For a share, a weight of 1 would give the Clopper-Pearson interval.
_LOWEST = -1


def prior_size(ratings: Ratings) -> float:
    """Return the size of a prior item, as a share of the average item.

    Raters seldom differ on every one of an item's many parts, so with parts it is one of them and half of the rest.
    """
    if not ratings.of_parts:
        return 1
    return (1 + how_many(ratings.items) / how_many(ratings.units)) / 2


@dataclass(frozen=True, slots=True)
class DisagreementParts:
    """What each item adds to the observed and to the expected disagreement. The coefficient is 1 less their ratio."""

    observed: Floats
    expected: Floats
    unequal: float  # The chance that two ratings taken at random differ.
    items: int  # Those that have ratings to compare.
    prior_size: float = 1

    @classmethod
    def of_alpha(cls, ratings: Ratings, copies: Ints | None = None) -> Self:
        """Split the alpha of pairable ratings by item. The parts are those of the infinitesimal jackknife.

        `copies` says how many like items each item stands for.
        """
        ratings = ratings.unfolded()
        if copies is None:
            copies = np.ones(ratings.items.max() + 1, np.int64)
        totals = ratings.totals(copies[ratings.items].astype(np.float64))
        n = totals.sum()
        distance = ratings.distance(totals)
        against = distance.against(totals)
        # A rare value raises the expected disagreement more than a common one does.
        by_value = (2 * against - totals @ against / n) / (n - 1)
        return cls(
            observed=np.repeat(sums(ratings.items, ratings.disagreement(distance)), copies),
            expected=np.repeat(sums(ratings.items, by_value[ratings.codes]), copies),
            unequal=float(1 - totals @ totals / n**2),
            items=int(copies.sum()),
            prior_size=prior_size(ratings),
        )

    def prior(self) -> tuple[Floats, Floats]:
        """Return the observed and expected parts of two prior items: one disagreeing, and one agreeing.

        A small or skewed sample may hold no disagreement, or no agreement on a rare value. With no such item to
        weigh, the bootstrap would claim a certainty that the sample lacks.
        """
        unequal = self.unequal
        apart = self.prior_size * self.expected.sum() / self.items / unequal
        # Where one value dominates, both items hold a rare one. With two values, these factors are exact.
        expected = apart * np.array([max(unequal, 1 - unequal), max(unequal, 2 - 3 * unequal)])
        return np.array([apart, 0]), expected

    @property
    def point(self) -> float:
        """The coefficient."""
        return float(1 - self.observed.sum() / self.expected.sum())

    def influences(self) -> Floats:
        """Return how far each item pulls the coefficient down, times the expected disagreement of all."""
        return self.observed - (1 - self.point) * self.expected

    def spread(self) -> float:
        """Return the sum of the squared influences, with those of the prior items."""
        observed, expected = self.prior()
        of_prior = observed - (1 - self.point) * expected
        influences = self.influences()
        return float(influences @ influences + _PRIOR * of_prior @ of_prior)

    def interval(self, point: float, times: float = 1) -> tuple[float, float]:
        """Return the Bayesian bootstrap's interval, which holds `point`. Each item counts so many `times`.

        The lower bound takes in the disagreeing prior item, and the upper bound the agreeing one.
        """
        observed, expected, counts = merged(self.observed, self.expected)
        counts = np.append(counts * times, _PRIOR)
        disagreeing, agreeing = (
            RatioPosterior(np.append(observed, prior_observed), np.append(expected, prior_expected), counts)
            for prior_observed, prior_expected in zip(*self.prior(), strict=True)
        )
        return min(1 - disagreeing.upper(1 - _LOWEST), point), max(1 - agreeing.lower(), point)


def jackknife(ratings: Ratings, point: float) -> tuple[float, float]:
    """Return the default interval: the Bayesian bootstrap of the parts that the jackknife gives each item."""
    return DisagreementParts.of_alpha(ratings).interval(point)


def bootstrap(ratings: Ratings, seed: int = 0) -> tuple[float, float] | None:
    """Return the percentile interval over items drawn with replacement. Draws with one value only are left out."""
    ratings = ratings.unfolded()
    random = np.random.default_rng(seed)
    items = int(ratings.items.max()) + 1
    draws = (sums(random.integers(items, size=items), size=items)[ratings.items] for _ in range(DRAWS))
    drawn_alphas = (sparse_alpha(ratings, weights) for weights in draws)
    alphas = [value for value in drawn_alphas if value is not None]
    if not alphas:
        return None
    low, high = np.quantile(alphas, [0.025, 0.975])
    return float(low), float(high)
