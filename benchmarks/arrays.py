"""Times our statistics beside other libraries', on the same million simulated judgments. `peers.py` runs it.

Each side starts from the shape that it asks for, and the two figures are checked to be the same.
"""

import time
from collections.abc import Callable

import evalica
import krippendorff
import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

from annotator.model.settings import Level
from annotator.stats import alpha, bradley_terry, dawid_skene

UNITS = 200_000
EACH = 5
chance = np.random.default_rng(1)


def best(work: Callable[[], object], times: int = 3) -> tuple[float, object]:
    runs = []
    for _ in range(times):
        start = time.process_time()
        found = work()
        runs.append(time.process_time() - start)
    return min(runs), found


def compare(what: str, ours: Callable[[], object], within: float, **others: Callable[[], object]) -> None:
    seconds, figure = best(ours)
    said = [f"ours {seconds:.3f} s"]
    for name, theirs in others.items():
        seconds, other = best(theirs)
        np.testing.assert_allclose(figure, other, atol=within)
        said.append(f"{name} {seconds:.3f} s")
    print(f"{what}: {', '.join(said)}", flush=True)


def answers(values: int) -> np.ndarray:
    """By unit and rater, each right seven times in ten."""
    truth = chance.integers(values, size=(UNITS, 1))
    slips = chance.integers(values, size=(UNITS, EACH))
    return np.where(chance.random((UNITS, EACH)) < 0.7, truth, slips)


def of_alpha(values: int, level: Level) -> None:
    grid = answers(values)
    units = np.repeat(np.arange(UNITS), EACH)
    ratings = alpha.Ratings(units, units, grid.ravel(), range(values), level)
    frame = pd.DataFrame(grid.T)
    others = {"evalica": lambda: evalica.alpha(frame, distance=level.value).alpha}
    if values < 10:  # With more it runs out of memory.
        others["krippendorff"] = lambda: krippendorff.alpha(grid.T, level_of_measurement=level.value)
    compare(f"Alpha, {values} values", lambda: alpha.alpha(ratings), 1e-6, **others)


def of_dawid_skene() -> None:
    given = answers(5).ravel()
    units = np.repeat(np.arange(UNITS), EACH)
    raters = (chance.integers(50, size=(UNITS, 1)) + np.arange(EACH)).ravel() % 50
    frame = pd.DataFrame({"task": units, "worker": raters, "label": given})
    compare(
        "Dawid-Skene, to its end against at most 20 rounds",
        lambda: np.bincount(dawid_skene.fit(units, raters, given, 5).posterior(units, raters, given).argmax(1)) / UNITS,
        0.01,
        crowdkit=lambda: np.bincount(DawidSkene(n_iter=20).fit_predict(frame)) / UNITS,
    )


def of_bradley_terry() -> None:
    first = chance.integers(20, size=UNITS * EACH)
    second = (first + chance.integers(1, 20, size=len(first))) % 20
    won = chance.random(len(first)) < 1 / (1 + np.exp((second - first) / 10))
    winners = [evalica.Winner.X if one else evalica.Winner.Y for one in won]
    lists = first.tolist(), second.tolist(), winners

    def theirs() -> np.ndarray:
        logs = np.log(evalica.bradley_terry(*lists).scores.sort_index().to_numpy())
        return bradley_terry.MEAN + bradley_terry.POINTS * (logs - logs.mean())

    def ours() -> np.ndarray:
        """Without the intervals, which evalica does not give either."""
        bouts = bradley_terry.PairwiseOutcomes(first, second, won * 1.0, np.arange(len(won)), None, 20)
        return bradley_terry.MEAN + bradley_terry.POINTS * bradley_terry._points(bradley_terry._Model(bouts, None))[0]

    compare("Bradley-Terry, 20 systems", ours, 0.1, evalica=theirs)


if __name__ == "__main__":
    of_alpha(5, Level.NOMINAL)
    of_alpha(101, Level.INTERVAL)
    of_dawid_skene()
    of_bradley_terry()
