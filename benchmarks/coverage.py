"""How often the 95% intervals hold the true value, with simulated raters.

python benchmarks/coverage.py [RUNS] [alpha|types]
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np

from annotator.lead.analysis.agreement.agreement_summary import AnswerTally
from annotator.model.settings import Level
from annotator.model.settings_reader import Section
from annotator.questions import TYPES
from annotator.stats import ratio_estimates
from annotator.stats.alpha import Ratings, alpha, sparse_alpha
from annotator.stats.alpha_intervals import jackknife

# The level, and how common each true value is.
KINDS = {
    "two labels, even": (Level.NOMINAL, [0.5, 0.5]),
    "two labels, 90/10": (Level.NOMINAL, [0.9, 0.1]),
    "five labels": (Level.NOMINAL, [0.4, 0.25, 0.2, 0.1, 0.05]),
    "pairwise": (Level.MIRRORED, [0.6, 0.3, 0.1]),
    "1 to 5, skewed": (Level.ORDINAL, [0.05, 0.05, 0.15, 0.3, 0.45]),
    "slider": (Level.INTERVAL, [1 / 101] * 101),
}


def simulate(random, level, shares, items, raters, skill):
    truth = np.repeat(random.choice(len(shares), items, p=shares), raters)
    if level in (Level.ORDINAL, Level.INTERVAL):
        noise = random.normal(0, len(shares) * (1 - skill) * 0.7 + 0.2, len(truth))
        codes = np.clip(np.rint(truth + noise), 0, len(shares) - 1).astype(np.int64)
    else:
        codes = np.where(random.random(len(truth)) < skill, truth, random.choice(len(shares), len(truth), p=shares))
    units = np.repeat(np.arange(items), raters)
    return Ratings(units, units, codes, range(len(shares)), level)


def of_alpha(runs):
    random = np.random.default_rng(1)
    everything = []
    for name, (level, shares) in KINDS.items():
        covered = []
        for items, raters, skill in product((20, 50, 200), (2, 3), (0.6, 0.8, 0.95)):
            true = sparse_alpha(simulate(random, level, shares, 300_000, raters, skill).unfolded())
            hits = []
            for _ in range(runs):
                ratings = simulate(random, level, shares, items, raters, skill)
                if (point := alpha(ratings)) is not None:
                    low, high = jackknife(ratings, point)
                    hits.append(low <= true <= high)
            covered.append(np.mean(hits))
        print(f"{name:20} mean {np.mean(covered):.1%}, from {min(covered):.1%} to {max(covered):.1%}")
        everything += covered
    print(f"{len(everything)} settings: mean {np.mean(everything):.1%}, lowest {min(everything):.1%}")


LABELS = ["a", "b", "c"]
SYSTEMS = ("w", "x", "y", "z")
SECONDS = 100
POOL = 1500  # Items in the population that samples are drawn from, with replacement.


def marks(shape):
    """Raters who miss, invent, move and mislabel marks, and more so on a hard item."""

    def answers(random, raters, skill):
        truth = [
            (random.uniform(5, 75), random.uniform(4, 15), random.choice(LABELS)) for _ in range(random.poisson(3))
        ]
        slip = min((1 - skill) * random.exponential(), 0.9)
        for _ in range(raters):
            seen = [one for one in truth if random.random() > slip / 2]
            seen += [(random.uniform(5, 75), 8, "a") for _ in range(random.poisson(slip))]
            yield [
                shape(max(at + random.normal(0, 4 * slip), 0), length)
                | {"label": str(label if random.random() > slip else random.choice(LABELS))}
                for at, length, label in seen
            ]

    return answers


def transcripts(random, raters, skill):
    truth = random.integers(1000, size=random.integers(3, 30))
    slip = (1 - skill) / 3 * random.exponential()
    for _ in range(raters):
        yield " ".join(map(str, np.where(random.random(len(truth)) < slip, random.integers(1000), truth)))


def rankings(random, raters, skill):
    quality = random.normal([0, 0.3, 0.6, 0.9])
    for _ in range(raters):
        seen = np.rint(2 * random.normal(quality, 2 * (1 - skill)))
        yield [[one for one, own in zip(SYSTEMS, seen, strict=True) if own == score] for score in np.unique(seen)]


def grades(random, raters, skill):
    for seen in np.rint(random.normal(random.normal(0.4), 2 * (1 - skill), raters)).clip(-2, 2):
        yield {"winner": SYSTEMS[int(seen < 0)], "by": abs(int(seen))} if seen else "tie"


OWN = {
    "spans": ({"options": LABELS}, marks(lambda at, length: {"start": round(at), "end": round(at + length)})),
    "boxes": ({"options": LABELS}, marks(lambda at, length: {"x": at, "y": 0, "width": length, "height": 9})),
    "segments": ({"options": LABELS}, marks(lambda at, length: {"start": at, "end": min(at + length, SECONDS)})),
    "text": ({"transcript": True}, transcripts),
    "ranking": ({}, rankings),
    "pairwise": ({"grades": ["is better", "is much better"]}, grades),
}


def estimates(question, figures, pool, chosen):
    """Each figure of the chosen items, by name, with its interval."""
    found = {one.name: ratio_estimates.estimate(one, [pool[at][1] for at in chosen], "jackknife") for one in figures}
    if question.level.has_alpha:
        tally = AnswerTally("", "")
        for item, at in enumerate(chosen):
            for rater, value in enumerate(pool[at][0]):
                tally.add(str(item), (), str(rater), question.datum(value, SYSTEMS), unsure=False)
        measured = tally.measure(question.level, question.domain(), "jackknife")
        found["alpha"] = measured.alpha, measured.interval
    return {name: one for name, one in found.items() if one and one[1]}


def of_types(runs):
    random = np.random.default_rng(1)
    covered = defaultdict(list)
    for (kind, (settings, answers)), (raters, skill) in product(OWN.items(), ((2, 0.6), (2, 0.95), (3, 0.8))):
        question = TYPES[kind](Section({"name": kind, **settings}, kind))
        drawn = [list(answers(random, raters, skill)) for _ in range(POOL)]
        pool = [(values, question.sums(values, (SECONDS,))) for values in drawn]
        figures = question.figures(sorted({key for _, sums in pool for key in sums}))
        true = estimates(question, figures, pool, range(POOL))
        for items in (20, 100):
            hits = defaultdict(list)
            for _ in range(runs):
                found = estimates(question, figures, pool, random.integers(POOL, size=items))
                for name, (_, (low, high)) in found.items():
                    hits[name.partition(":")[0] + " of a label" * (":" in name)].append(low <= true[name][0] <= high)
            for name, held in hits.items():
                covered[f"{kind} {name}"].append(np.mean(held))
    for name, shares in covered.items():
        print(f"{name:32} mean {np.mean(shares):.1%}, from {min(shares):.1%} to {max(shares):.1%}")
    everything = [share for shares in covered.values() for share in shares]
    print(f"{len(everything)} settings: mean {np.mean(everything):.1%}, lowest {min(everything):.1%}")


if __name__ == "__main__":
    for part in sys.argv[2:] or ("alpha", "types"):
        {"alpha": of_alpha, "types": of_types}[part](int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
