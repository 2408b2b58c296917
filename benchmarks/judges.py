"""How often the prediction-powered 95% interval holds the truth, with simulated raters and a simulated judge."""

import sys
from itertools import product

import numpy as np

from annotator.stats.judge_accuracy import powered_mean

ITEMS = 2000
# The thresholds that cut a normal quality into scores, and those scores.
KINDS = {
    "win rate 50%": ([0.0], [0.0, 1.0]),
    "rate 90%": ([-1.28], [0.0, 1.0]),
    "skewed 1 to 5": ([-1.8, -1.3, -0.8, -0.1], [1.0, 2.0, 3.0, 4.0, 5.0]),
}


def simulate(kind: str, judged: int, likeness: float, per_item: int, runs: int) -> tuple[float, float, float]:
    """The coverage of the joined interval and of the judge's alone, and the first's width over the people's."""
    from scipy.special import ndtr

    random = np.random.default_rng(judged)
    (cuts, scores) = map(np.array, KINDS[kind])
    truth = np.diff(ndtr(cuts), prepend=0, append=1) @ scores
    step = 1.0 if len(scores) == 2 else np.ptp(scores) / 2
    items = np.repeat(np.arange(ITEMS), per_item)
    found = []
    for _ in range(runs):
        quality = (random.normal(size=ITEMS)[items] + random.normal(size=len(items))) / 2**0.5
        seen = likeness * quality + (1 - likeness**2) ** 0.5 * random.normal(size=len(items)) + 0.3  # It is lenient.
        people, judge = (scores[np.searchsorted(cuts, one)] for one in (quality, seen))
        joined, alone = (
            powered_mean(np.where(items < judged, people, np.nan), judge, items, step, weight).interval
            for weight in (None, 0.0)
        )
        naive = powered_mean(judge, judge, items, step).interval
        assert joined
        assert alone
        assert naive
        found.append((joined[0] <= truth <= joined[1], naive[0] <= truth <= naive[1], np.ptp(joined) / np.ptp(alone)))
    covered, by_judge, width = np.mean(found, axis=0)
    return float(covered), float(by_judge), float(width)


def main(runs: int) -> None:
    print("score, items by people, judge's correlation, units an item: joined covers, judge alone covers, width")
    covered = []
    for setting in product(KINDS, (20, 50, 200), (0.3, 0.9), (1, 3)):
        joined, by_judge, width = simulate(*setting, runs)
        covered.append(joined)
        print(*setting, f"{joined:.1%}", f"{by_judge:.1%}", f"{width:.2f}", sep="\t")
    print(f"Mean coverage {np.mean(covered):.1%}, lowest {min(covered):.1%}, over {len(covered)} settings.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
