"""Each system's score from many verdicts and few judgments by people."""

from collections import defaultdict

import numpy as np

from annotator.lead.analysis.judges import figures
from annotator.lead.analysis.judges.alignment import Judge
from annotator.lead.analysis.judges.bias import Scorer
from annotator.model.judges import JudgeFigure, Powered
from annotator.stats import judge_accuracy
from annotator.stats.distances import Floats, Ints


def _of_system(scorer: Scorer, system: str, by_people: Floats, by_judge: Floats, items: Ints) -> Powered:
    """Estimate one system's score from the people alone, from the judge alone, and from both."""
    share = not scorer.people.numeric
    usable = ~np.isnan(by_judge)
    both = ~np.isnan(by_people)
    ends = (0.0, 1.0) if share else scorer.people.ends
    alone = figures.within(figures.mean(by_judge[usable], items[usable], scorer.step, share=share), *ends)
    if not both.any():
        return Powered(system, figures.UNDEFINED, alone, figures.UNDEFINED, 0.0)
    # The correction holds for any guess, so an unparsable verdict stays in as the judge's mean.
    by_judge = np.where(usable, by_judge, by_judge[usable].mean() if usable.any() else 0.0)
    plain = judge_accuracy.powered_mean(by_people, by_judge, items, scorer.step, weight=0.0)
    powered = judge_accuracy.powered_mean(by_people, by_judge, items, scorer.step)
    return Powered(
        system,
        figures.within(JudgeFigure(plain.value, plain.interval, int(both.sum()), share), *ends),
        alone,
        figures.within(
            JudgeFigure(float(np.clip(powered.value, *ends)), powered.interval, len(by_judge), share), *ends
        ),
        powered.weight,
    )


def estimates(scorer: Scorer, judge: Judge) -> tuple[Powered, ...]:
    """Estimate each system's score over the targets that the judge has, the best system first."""
    people = scorer.people
    people_scores = people.mean(scorer(people.answers))
    judge_scores = scorer(judge.values)
    targets: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for unit in np.flatnonzero(judge.judged).tolist():
        for side, system in enumerate(people.keys[unit][1] or ("",)):
            targets[system].append((unit, side))
    powered = []
    for system, system_targets in sorted(targets.items()):
        units, sides = np.array(system_targets).T
        by_people = np.where(sides, 1 - people_scores[units], people_scores[units])
        by_judge = np.where(sides, 1 - judge_scores[units], judge_scores[units])
        powered.append(_of_system(scorer, system, by_people, by_judge, people.items[units]))
    return tuple(
        sorted(powered, key=lambda estimate: np.inf if estimate.powered.value is None else -estimate.powered.value)
    )
