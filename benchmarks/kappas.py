"""How often the 95% intervals of the kappas, AC1 and the ICCs hold the truth, with simulated raters.

python benchmarks/kappas.py [RUNS]
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np

from annotator.model.settings import Level
from annotator.stats import icc, kappas
from annotator.stats.alpha import Ratings

SHARES = ((0.5, 0.5), (0.9, 0.1), (0.1, 0.2, 0.4, 0.2, 0.1), (0.03, 0.04, 0.08, 0.15, 0.7))


def estimates(random, items, raters, each, shares, care):
    """A rater gives the true value with the chance `care`, or guesses. An item's units often share a truth."""
    size = len(shares)
    count = items * each
    truth = random.choice(size, count, p=shares)
    truth = np.where(random.random(count) < 0.5, truth, truth[::each].repeat(each))
    units = np.arange(count).repeat(raters)
    who = np.tile(np.arange(raters), count)
    codes = np.where(random.random(len(units)) < care, truth[units], random.choice(size, len(units), p=shares))
    ratings = Ratings(units, units // each, codes, range(size), Level.ORDINAL)
    couples = kappas.Couples.of(units, who)
    gaps = np.abs(np.subtract.outer(range(size), range(size))).astype(float)
    return {
        "raw": kappas.raw(ratings),
        "ac1": kappas.ac1(ratings),
        "fleiss": kappas.fleiss(ratings),
        "cohen": kappas.cohen(ratings, couples),
        "linear": kappas.cohen(ratings, couples, gaps),
        "quadratic": kappas.cohen(ratings, couples, gaps**2),
        "icc_1_1": icc.one_way(units, units // each, codes.astype(float))["icc_1_1"],
        **{
            name: one
            for name, one in icc.two_way(units, units // each, who, codes.astype(float)).items()
            if "_k" not in name
        },
    }


def main(runs):
    random = np.random.default_rng(0)
    coverage = defaultdict(list)
    for items, (raters, each), shares, care in product((20, 100), ((2, 1), (3, 3)), SHARES, (0.65, 0.9)):
        unequal = 1 - np.dot(shares, shares)
        raw = 1 - unequal * (1 - care**2)
        chance = unequal / (len(shares) - 1)
        truths = {"raw": raw, "ac1": (raw - chance) / (1 - chance)}
        held = defaultdict(list)
        for _ in range(runs):
            for name, found in estimates(random, items, raters, each, shares, care).items():
                if found and found[1]:
                    held[name].append(found[1][0] <= truths.get(name, care**2) <= found[1][1])
        for name, hits in held.items():
            coverage[name].append(np.mean(hits))
    for name, found in coverage.items():
        print(f"{name:10} mean {np.mean(found):.1%}, lowest {min(found):.1%}, over {len(found)} settings")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
