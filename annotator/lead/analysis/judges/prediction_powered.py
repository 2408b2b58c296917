"""Each system's score from many verdicts and few judgments by people."""

from collections import defaultdict

import numpy as np

from annotator.lead.analysis.judges import figures
from annotator.lead.analysis.judges.alignment import Judge
from annotator.lead.analysis.judges.bias import Scorer
from annotator.model.judges import JudgeFigure, Powered
from annotator.stats import judge_accuracy
from annotator.stats.distances import Floats, Ints


def _of_system(scorer: Scorer, system: str, theirs: Floats, its: Floats, items: Ints) -> Powered:
    share = not scorer.people.numeric
    usable = ~np.isnan(its)
    both = ~np.isnan(theirs)
    ends = (0.0, 1.0) if share else scorer.people.ends
    alone = figures.within(figures.mean(its[usable], items[usable], scorer.step, share=share), *ends)
    if not both.any():
        return Powered(system, figures.UNDEFINED, alone, figures.UNDEFINED, 0.0)
    # The correction holds for any guess, so an unparsable verdict stays in as the judge's mean.
    its = np.where(usable, its, its[usable].mean() if usable.any() else 0.0)
    plain, powered = (judge_accuracy.powered_mean(theirs, its, items, scorer.step, weight) for weight in (0.0, None))
    return Powered(
        system,
        figures.within(JudgeFigure(plain.value, plain.interval, int(both.sum()), share), *ends),
        alone,
        figures.within(JudgeFigure(float(np.clip(powered.value, *ends)), powered.interval, len(its), share), *ends),
        powered.weight,
    )


def estimates(scorer: Scorer, judge: Judge) -> tuple[Powered, ...]:
    """Over the targets that the judge has, the best system first."""
    people = scorer.people
    scores = people.mean(scorer(people.answers)), scorer(judge.values)
    targets: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for unit in np.flatnonzero(judge.judged).tolist():
        for side, system in enumerate(people.keys[unit][1] or ("",)):
            targets[system].append((unit, side))
    found = []
    for system, own in sorted(targets.items()):
        units, sides = np.array(own).T
        theirs, its = (np.where(sides, 1 - one[units], one[units]) for one in scores)
        found.append(_of_system(scorer, system, theirs, its, people.items[units]))
    return tuple(sorted(found, key=lambda one: np.inf if one.powered.value is None else -one.powered.value))
