"""Each system's score from many verdicts and few judgments by people."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.lead.analysis.judges import figures
from annotator.lead.analysis.judges.alignment import Judge, People
from annotator.lead.analysis.judges.bias import Scorer
from annotator.model.judges import JudgeFigure, Powered
from annotator.stats import judge_accuracy, stratified_mean
from annotator.stats.distances import Floats, Ints
from annotator.stats.judge_accuracy import Flags


@dataclass(frozen=True, slots=True)
class SystemScores:
    """One system's scores, with an entry for each of its targets that the judge has."""

    system: str
    units: Ints
    sides: Ints  # 1 where the system is the second of a pair, and otherwise 0.
    items: Ints
    by_people: Floats  # NaN where no person judged.
    by_judge: Floats  # NaN where the verdict is unparsable.
    kinds: Floats  # What the score does not tell of a verdict: the opponent, or which option it is.


def by_system(scorer: Scorer, judge: Judge) -> Iterator[SystemScores]:
    """Yield each system's scores by the people and by the judge."""
    people = scorer.people
    people_scores = people.mean(scorer(people.answers))
    judge_scores = scorer(judge.values)
    targets: dict[str, list[tuple[int, int]]] = defaultdict(list)
    systems = [tuple(map(people.system_of, outputs)) for _, outputs, _ in people.keys]
    for unit in np.flatnonzero(judge.judged).tolist():
        if people.paired and len(set(systems[unit])) == 1:  # Two runs of one system say nothing of its win rate.
            continue
        for side, system in enumerate(systems[unit] or ("",)):
            targets[system].append((unit, side))
    numbers: dict[tuple[str, ...], int] = {}  # Of the pairs of systems.
    for system, system_targets in sorted(targets.items()):
        units, sides = np.array(system_targets).T
        kinds = judge.values[units]
        if people.paired:
            pairs = (systems[unit] for unit in units.tolist())
            kinds = np.array([numbers.setdefault(pair, len(numbers)) for pair in pairs], dtype=np.float64)
        yield SystemScores(
            system=system,
            units=units,
            sides=sides,
            items=people.items[units],
            by_people=np.where(sides, 1 - people_scores[units], people_scores[units]),
            by_judge=np.where(sides, 1 - judge_scores[units], judge_scores[units]),
            kinds=kinds,
        )


def _unevenness(scorer: Scorer, judge: Judge, checked: Flags) -> float:
    """Measure how clearly the `checked` targets have other verdicts than the rest. It is 0 if they have not."""
    total = 0.0
    if checked[judge.judged].all():
        return total
    for scores in by_system(scorer, judge):
        usable = ~np.isnan(scores.by_judge)
        if not usable.any():
            continue
        seen = checked[scores.units[usable]]
        keys = scores.by_judge[usable]
        if not scorer.people.numeric:
            keys = stratified_mean.by_checked_share(keys if scorer.people.paired else scores.kinds[usable], seen)
        total += stratified_mean.unevenness(keys, seen, scores.items[usable])
    return total


def pickers(people: People, judges: Sequence[Judge], checked: Flags) -> frozenset[str]:
    """Return the judges whose verdicts best explain which targets were `checked`, or none if no one's do."""
    if not Scorer.fits(people):
        return frozenset()
    unevenness = {judge.name: _unevenness(Scorer(people), judge, checked) for judge in judges}
    most = max(unevenness.values(), default=0)
    return frozenset(name for name, value in unevenness.items() if value and value == most)


def _strata(scores: SystemScores, *, numeric: bool) -> list[Ints]:
    """Group a system's targets by verdict, and further wherever the share that people checked differs."""
    checked = ~np.isnan(scores.by_people)
    unparsable = np.isnan(scores.by_judge)
    strata = [np.flatnonzero(unparsable)] if unparsable.any() else []
    groups = [~unparsable] if numeric else [scores.by_judge == score for score in np.unique(scores.by_judge)]
    for rows in (np.flatnonzero(group) for group in groups if group.any()):
        keys = scores.by_judge[rows] if numeric else stratified_mean.by_checked_share(scores.kinds[rows], checked[rows])
        strata += [rows[part] for part in stratified_mean.split(keys, checked[rows])]
    return strata


def _of_system(scorer: Scorer, scores: SystemScores, *, stratified: bool) -> Powered:
    """Estimate one system's score from the people alone, from the judge alone, and from both."""
    share = scorer.is_share
    items = scores.items
    usable = ~np.isnan(scores.by_judge)
    checked = ~np.isnan(scores.by_people)
    ends = (0.0, 1.0) if share else scorer.people.ends

    def figure(value: float, interval: tuple[float, float] | None, count: int) -> JudgeFigure:
        return figures.within(JudgeFigure(float(np.clip(value, *ends)), interval, count, share), *ends)

    def unaided(values: Floats, among: Flags) -> JudgeFigure:
        if not (scorer.people.numeric or scorer.people.paired):
            return figures.rate(values[among], items[among], of_runs=scorer.people.has_runs)
        return figures.within(figures.mean(values[among], items[among], scorer.step, share=share), *ends)

    alone = unaided(scores.by_judge, usable)
    if not checked.any():
        return Powered(scores.system, figures.UNDEFINED, alone, figures.UNDEFINED, 0.0)
    # The correction holds for any guess, so an unparsable verdict stays in as the judge's mean.
    by_judge = np.where(usable, scores.by_judge, scores.by_judge[usable].mean() if usable.any() else ends[0])
    by_people = unaided(scores.by_people, checked)
    if checked.all() or not stratified:
        powered = judge_accuracy.powered_mean(scores.by_people, by_judge, items, scorer.step)
        joined = figure(powered.value, powered.interval if powered.weight else by_people.interval, len(items))
        return Powered(scores.system, by_people, alone, joined, powered.weight)
    strata = _strata(scores, numeric=scorer.people.numeric)
    estimate = stratified_mean.stratified_mean(scores.by_people, by_judge, items, strata, ends, scorer.step)
    if estimate is None:
        return Powered(scores.system, by_people, alone, figures.UNDEFINED, 0.0)
    return Powered(scores.system, by_people, alone, figure(*estimate, len(items)), 1.0)


def estimates(scorer: Scorer, judge: Judge, *, stratified: bool) -> tuple[Powered, ...]:
    """Estimate each system's score over the targets that the judge has, the highest first.

    Unless it is `stratified` by verdict, the estimate needs the people's targets to be a random sample.
    """
    powered = [_of_system(scorer, scores, stratified=stratified) for scores in by_system(scorer, judge)]
    return tuple(
        sorted(powered, key=lambda estimate: np.inf if estimate.powered.value is None else -estimate.powered.value)
    )
