"""How often the 95% intervals of Bradley-Terry scores and win rates hold the truth, with simulated raters.

python benchmarks/ranking.py [RUNS]
"""

import sys
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit, ndtr, ndtri

from annotator.stats import bradley_terry, clustered_rates, standings
from annotator.stats.bradley_terry import MEAN, POINTS, PairwiseOutcomes


@dataclass(frozen=True)
class Setting:
    systems: int
    items: int
    span: float  # From the weakest to the strongest, in log odds. With 0 every difference is false.
    overlap: int = 1
    pairs: int = 1  # For each item.
    ties: float = 0.0  # The half-width of the band in which a rater calls a tie.
    rare: bool = False  # Whether some systems are shown far less often than others.
    raters: int = 0  # With some, they have tastes, and the intervals are over items and raters.
    ranked: bool = False  # Whether each answer is a ranking of all the systems.

    def truth(self):
        """The scores, the chance of each pair to be shown, and the win rates."""
        strengths = np.linspace(self.span / 2, -self.span / 2, self.systems)
        often = np.geomspace(1, 0.15 if self.rare else 1, self.systems)
        shown = np.outer(often, often) * (1 - np.eye(self.systems))
        rates = (shown * expit(strengths[:, None] - strengths)).sum(axis=1) / shown.sum(axis=1)
        return strengths, shown / shown.sum(), rates

    def draw(self, random):
        """Items, and raters with tastes, favour systems, while each pair's overall chance stays Bradley-Terry's."""
        if self.ranked:
            return self.draw_rankings(random)
        strengths, shown, _ = self.truth()
        units = random.choice(shown.size, self.items * self.pairs, p=shown.ravel())
        first, second = np.divmod(np.repeat(units, self.overlap), self.systems)
        items = np.repeat(np.arange(self.items), self.pairs * self.overlap)
        raters = random.integers(max(self.raters, 1), size=len(items))
        taste = 0.15 * bool(self.raters)
        noise = np.sqrt(0.5 - taste) * random.standard_normal(len(items))
        for share, who in ((0.5, items), (taste, raters)):
            leaning = random.standard_normal((who.max() + 1, self.systems))
            noise += np.sqrt(share / 2) * (leaning[who, first] - leaning[who, second])
        chance = expit(strengths[first] - strengths[second])
        lead = ndtri(chance)
        for _ in range(8):  # The lead at which wins and half the ties add up to that chance.
            ends = lead + np.array([[-self.ties], [self.ties]])
            lead -= (ndtr(ends).mean(axis=0) - chance) / (np.exp(-(ends**2) / 2).mean(axis=0) / np.sqrt(2 * np.pi))
        won = ((lead + noise > self.ties).astype(float) + (lead + noise > -self.ties)) / 2
        return PairwiseOutcomes(first, second, won, items, raters if self.raters else None, self.systems)

    def draw_rankings(self, random):
        """With Gumbel noise, which an item's raters partly share, every two systems follow Bradley-Terry."""
        shape = self.items, self.overlap, self.systems
        noise = (random.standard_normal((self.items, 1, self.systems)) + random.standard_normal(shape)) / np.sqrt(2)
        seen = (self.truth()[0] - np.log(-np.log(ndtr(noise)))).reshape(-1, self.systems)
        first, second = np.triu_indices(self.systems, 1)
        won = (seen[:, first] > seen[:, second]).ravel().astype(float)
        items = np.repeat(np.arange(self.items), self.overlap * len(first))
        return PairwiseOutcomes(np.tile(first, len(seen)), np.tile(second, len(seen)), won, items, None, self.systems)


SETTINGS = [
    *(
        Setting(systems, items, span, overlap, pairs, ties)
        for (systems, pairs), items, span, (overlap, ties) in product(
            ((2, 1), (4, 2), (10, 8)), (10, 30, 200), (0, 1, 3), ((1, 0.0), (3, 0.4))
        )
    ),
    *(Setting(6, items, span, 2, 1, 0.2, rare=True) for items, span in product((60, 400), (0, 1, 3))),
    *(Setting(4, 60, span, 3, 2, 0.2, raters=raters) for raters, span in product((4, 10, 30), (0, 3))),
    *(Setting(4, items, span, 2, ranked=True) for items, span in product((10, 60), (0, 1, 3))),
]


def measure(setting, runs, seed):
    """For scores and then win rates: the share of intervals that hold the truth, and of runs with a false finding."""
    random = np.random.default_rng(seed)
    strengths, _, rates = setting.truth()
    held = [[], []]
    false = [[], []]
    while len(false[0]) < runs:
        bouts = setting.draw(random)
        if bouts.groups.any():  # The product gives a sentence for these, and no common ranking.
            continue
        estimates = bradley_terry.fit(bouts).scores, clustered_rates.rates(bouts.from_both_sides())
        for at, (estimate, truth) in enumerate(zip(estimates, (MEAN + POINTS * strengths, rates), strict=True)):
            low, high = standings.intervals(estimate).T
            held[at] += list(((low <= truth) & (truth <= high))[np.isfinite(low)])
            false[at].append(not setting.span and standings.pairs(estimate).real.any())
    return [np.mean(one) for one in (*held, *false)]


def main(runs=300):
    print(
        "systems items span overlap pairs ties rare raters ranked | covered: score, win rate | false finding: the same"
    )
    found = np.array([measure(setting, runs, seed) for seed, setting in enumerate(SETTINGS)])
    for setting, row in zip(SETTINGS, found, strict=True):
        print(
            *(f"{one!s:>5}" for one in vars(setting).values()),
            *(f"{one:7.1%}" for one in row[: 4 - 2 * bool(setting.span)]),
        )
    equal = np.array([not one.span for one in SETTINGS])
    for at, name in enumerate(("Bradley-Terry", "Win rate")):
        covered = found[:, at]
        false = found[equal, 2 + at]
        print(
            f"{name}: {covered.mean():.1%} covered on average, from {covered.min():.1%} to {covered.max():.1%} over "
            f"{len(SETTINGS)} settings. Among equal systems any difference is called real in {false.mean():.1%} of "
            f"studies, and {false.max():.1%} at most."
        )
    return all(0.92 <= one.mean() <= 0.98 and one.min() >= 0.88 for one in found.T[:2])


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
