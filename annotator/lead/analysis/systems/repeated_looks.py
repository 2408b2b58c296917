"""Chooses the test that keeps a study's differences true however often the lead looks, and applies it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotator.lead.analysis.evidence import Rated, coded
from annotator.lead.analysis.systems.records import Basis, GapAtEnd, LookMethod, Looks
from annotator.lead.analysis.systems.sample import RankingSample, Scored
from annotator.lead.core.planned_size import PlanProgress
from annotator.stats import sequential, standings
from annotator.stats.standings import TestedPairs
from annotator.store.key.arrivals import Arrival

_MOST_RATED_AGAIN = 0.1  # Of the final labels. Past that, they no longer show how the plan ended.


def _plan(sample: RankingSample) -> PlanProgress | None:
    """Return the plan's progress, unless the answers came all at once: in a table, or from a program."""
    return None if sample.asked.automatic else sample.evidence.plan


def _has_lost_end(sample: RankingSample, plan: PlanProgress) -> bool:
    """Tell whether the data set of the final test is gone: too little of it stands, or its labels were rated again."""
    return len(plan.complete) < 2 or (plan.sent_again and sample.method.on is Basis.LABELS)


def _came_later(plan: PlanProgress, answer: Rated) -> bool:
    return Arrival(answer.item, answer.rater, frozenset(answer.shown)) in plan.later


def _judgments_at_end(sample: RankingSample, plan: PlanProgress, judgments: Sequence[Rated]) -> Sequence[Rated]:
    """Return those of some judgments that the plan had at its end."""
    answers = coded(judgments)
    kept = answers.shapes.where(lambda answer: plan.systems.issuperset(sample.evidence.systems_of(answer.shown)))
    touched = answers.items.where({arrival.item for arrival in plan.later}.__contains__)
    for row in np.flatnonzero(kept & touched).tolist():
        shown = frozenset(answers.shapes[row].shown)
        kept[row] = Arrival(answers.items[row], answers.raters[row], shown) not in plan.later
    return answers.only(kept)


def _labels_at_end(sample: RankingSample, plan: PlanProgress) -> Sequence[Rated]:
    """Return the final labels of what the plan had judged at its end, or none if too many were judged again."""
    counted = sample.asked.counted()
    judged = {(answer.item, answer.systems) for answer in _judgments_at_end(sample, plan, counted)}
    again = judged & {(answer.item, answer.systems) for answer in counted if _came_later(plan, answer)}
    if len(again) > _MOST_RATED_AGAIN * len(judged):
        return []
    return [label for label in sample.answers if (label.item, label.systems) in judged]


def sample_at_end(sample: RankingSample) -> RankingSample | None:
    """Return the sample as it was at the planned end, if the study has gone on since and two systems reached it."""
    plan = _plan(sample)
    if not (plan and plan.is_extended) or _has_lost_end(sample, plan):
        return None
    if sample.method.on is Basis.LABELS:
        answers = _labels_at_end(sample, plan)
    else:
        answers = _judgments_at_end(sample, plan, sample.answers)
    if not answers:
        return None
    evidence = replace(sample.evidence, plan=plan.at_end())
    absent = [lack for lack in sample.absent if plan.systems.issuperset(evidence.systems_of(lack.systems))]
    return replace(sample, evidence=evidence, answers=answers, absent=absent)


def method(sample: RankingSample, scored: Scored) -> Looks:
    """Say which test applies to a sample. For a study, this counts as a look."""
    plan = _plan(sample)
    if not plan:
        return Looks()
    stored = len(scored.systems) < 2 or plan.record_look()
    unplanned = tuple(sorted(name for name in scored.systems if name in plan.judged and name not in plan.systems))
    if unplanned and len(scored.systems) - len(unplanned) < 2:
        return Looks(LookMethod.OPEN_ENDED, unplanned=unplanned, stored=stored)
    if not plan.has_ended:
        stage = LookMethod.INTERIM
    elif plan.is_extended or _has_lost_end(sample, plan):
        stage = LookMethod.EXTENDED
    else:
        stage = LookMethod.PLANNED_END
    return Looks(
        stage,
        planned=plan.size,
        judged=plan.done,
        unplanned=unplanned,
        stalled=plan.is_stalled,
        end_lost=stage is LookMethod.EXTENDED and not sample.at_end,
        stored=stored,
    )


def gaps_at_end(sample: RankingSample) -> dict[tuple[str, str], GapAtEnd]:
    """Return the gap of each pair that had the final test, from both sides, if the study has gone on since."""
    plan = _plan(sample)
    gaps = {}
    for pair in sample.at_end:
        if plan and {pair.better, pair.worse} <= plan.complete:
            low, high = pair.interval
            gaps[pair.better, pair.worse] = GapAtEnd(pair.difference, pair.interval, pair.p)
            gaps[pair.worse, pair.better] = GapAtEnd(-pair.difference, (-high, -low), 1.0)
    return gaps


def pairs(sample: RankingSample, scored: Scored) -> TestedPairs:
    """Test each two systems, by the method that applies."""
    groups = np.array(scored.groups) if scored.groups else None
    plan = _plan(sample)
    if not plan:
        return standings.pairs(scored.estimate, groups)
    fixed = standings.pairs(scored.estimate, groups, sequential.ALPHA_AT_END)
    if not len(fixed.gap):
        return fixed
    ahead, behind = (fixed.higher, fixed.lower) if scored.measure.higher_is_better else (fixed.lower, fixed.higher)
    names = [(scored.systems[better], scored.systems[worse]) for better, worse in zip(ahead, behind, strict=True)]
    progress = np.array([plan.share(*pair) for pair in names])
    has_end = np.array([plan.systems.issuperset(pair) for pair in names])
    if not plan.has_ended:
        return sequential.before_end(fixed, progress, has_end)
    if not (plan.is_extended or _has_lost_end(sample, plan)):
        return sequential.at_end(fixed, progress, has_end, np.array([plan.complete.issuperset(pair) for pair in names]))
    at_end = gaps_at_end(sample)
    p_at_end = np.array([at_end[pair].p if pair in at_end else np.nan for pair in names])
    return sequential.with_end(sequential.at_any_look(fixed, progress, has_end), p_at_end)
