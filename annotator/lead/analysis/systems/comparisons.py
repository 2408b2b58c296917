"""Scores from pairs and rankings: Bradley-Terry, win rates, and the mean lead in grades."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import isfinite

import numpy as np

from annotator.base.errors import InputError
from annotator.base.words import listed, quoted, suggestion
from annotator.lead.analysis.evidence import QuestionEvidence, coded
from annotator.lead.analysis.systems import pairwise_outcomes, position_style_bias, standings
from annotator.lead.analysis.systems.pairwise_outcomes import Comparisons
from annotator.lead.analysis.systems.records import (
    Basis,
    Effect,
    Meeting,
    RankingMethod,
    Resampling,
    ScoreKind,
    SystemRanking,
)
from annotator.lead.analysis.systems.sample import RankingSample, Scored
from annotator.lead.analysis.systems.score_records import SETTINGS, Setting
from annotator.model.settings import Level
from annotator.stats import bradley_terry, clustered_rates
from annotator.stats.codes import CodedColumn, renumbered
from annotator.stats.standings import JointEstimate

STRENGTH = ScoreKind(
    "bradley-terry",
    "Strength (Bradley-Terry)",
    "Strength allows for whom each system met. The mean is 1000, and a lead of 100 wins 64% of the time. "
    "A tie is half a win.",
    digits=0,
)
WIN_RATE = ScoreKind(
    "win-rate",
    "Win rate",
    "The share of its comparisons that a system won. A tie is half a win.",
    percent=True,
    digits=1,
)
LEAD = ScoreKind("lead", "Mean lead in grades", "By how many grades a system led on average. A tie is 0.")
_TIES = ScoreKind("tie_rate", "Ties", percent=True, digits=1)
UNADJUSTED = ScoreKind("without_style", "Unadjusted", "The strength with style not held equal.", digits=0)
_UNEVEN = 0.1  # Of a system's comparisons, the share that an even spread would give to other opponents.


def settings(asked: QuestionEvidence, method: RankingMethod) -> list[Setting]:
    """Those that bear on the score, each with the value in force. A wrong one is refused."""
    scoring = method.scoring
    measures = [STRENGTH, WIN_RATE, *[LEAD] * (asked.level is Level.GRADED)]
    if unused := [name for name in SETTINGS if getattr(scoring, name) and name not in ("metric", "over")]:
        raise InputError(f"The question {quoted(asked.name)} compares systems, and has no `{unused[0]}`. Leave it out.")
    offered = {
        "metric": {one.name: one.title for one in measures},
        "over": {Resampling.ITEMS.value: "Items", Resampling.BOTH.value: "Items and raters"},
    }
    found = []
    for name, choices in offered.items():
        usual = WIN_RATE.name if name == "metric" and method.baseline else next(iter(choices))
        if (value := getattr(scoring, name) or usual) not in choices:
            raise InputError(f"{quoted(value)} does not fit `{name}` for this question. {suggestion(value, choices)}")
        found.append(replace(SETTINGS[name], choices=tuple(choices.items()), value=value))
    if method.style and found[0].value != STRENGTH.name:
        raise InputError(
            f"Style is held equal only in the score {quoted(STRENGTH.name)}. Choose that, or leave it out."
        )
    if method.baseline and found[0].value == STRENGTH.name:
        raise InputError(f"A baseline is for the score {quoted(WIN_RATE.name)}. Choose that, or leave it out.")
    return found


def _meetings(found: Comparisons) -> Iterator[Meeting]:
    both = found.bouts.outcomes()
    size = found.bouts.size
    opponents = np.concatenate([found.bouts.second, found.bouts.first])
    pairs, columns = renumbered(both.columns * size + opponents)
    rates = clustered_rates.rates(replace(both, columns=columns, size=len(pairs)), joint=False)
    assert rates.intervals is not None
    tallies = np.column_stack(
        [np.bincount(columns[both.values == value], minlength=len(pairs)) for value in (1, 0.5, 0)]
    )
    rows = CodedColumn(columns, pairs.tolist()).groups()
    names = np.array(found.items, object)
    behind: dict[frozenset[int], frozenset[str]] = {}  # Two systems met on the same items, seen from either side.
    for pair, (wins, ties, losses), rate, (low, high) in zip(
        pairs.tolist(), tallies.tolist(), rates.points.tolist(), rates.intervals.tolist(), strict=True
    ):
        own, other = divmod(pair, size)
        if (key := frozenset((own, other))) not in behind:
            behind[key] = frozenset(names[both.items[rows[pair]]].tolist())
        figures = wins, ties, losses, len(behind[key]), rate, (low, high) if isfinite(low) else None
        yield Meeting(found.systems[own], found.systems[other], *figures, behind[key])


def _lead(found: Comparisons, grades: int) -> JointEstimate:
    share = clustered_rates.rates(replace(found.bouts, won=(found.lead / grades + 1) / 2).outcomes())
    assert share.intervals is not None
    assert share.centres is not None
    points, intervals, centres = (grades * (2 * one - 1) for one in (share.points, share.intervals, share.centres))
    return JointEstimate(
        points, (2 * grades) ** 2 * share.spread(), None, share.freedom, intervals, (-grades, grades), centres
    )


def _against(rates: JointEstimate, at: int, level: float) -> JointEstimate:
    """The baseline stands where it would against itself."""
    assert rates.intervals is not None
    assert rates.centres is not None
    own = np.arange(len(rates.points)) == at
    return JointEstimate(
        np.where(own, level, rates.points),
        rates.spread() * np.outer(~own, ~own),
        None,
        np.where(own, np.inf, rates.freedom),
        np.where(own[:, None], np.nan, rates.intervals),
        rates.bounds,
        np.where(own, level, rates.centres),
    )


def _bounded(found: Comparisons, rates: Mapping[str, float]) -> str:
    said = [
        f"{listed(names, 5)} {words}"
        for rate, words in ((1, "won every comparison"), (0, "lost every comparison"))
        if (names := [name for name, one in rates.items() if one == rate])
    ]
    tiers = found.bouts.tiers()
    groups = found.bouts.groups
    cause = (
        "Some systems won every comparison with the rest"
        if tiers.max() > groups.max()
        else "Style decides some comparisons outright"
    )
    return (
        f"{', and '.join(said) or cause}, so the answers set no limit to the gap. About one made-up tie for each "
        "system keeps the scores finite: the true gap may be wider than its interval."
    )


def _apart(found: Comparisons) -> Iterator[str]:
    groups = found.bouts.groups
    if groups.any():
        names = [
            [name for name, own in zip(found.systems, groups, strict=True) if own == at]
            for at in range(groups.max() + 1)
        ]
        parts = "; ".join(f"group {at} has {listed(group, 4)}" for at, group in enumerate(names[:6], 1))
        yield f"Scores and ranks hold only within a group: {parts}. Compare a system of each group with one of another."


def _uneven(found: Comparisons) -> bool:
    size = found.bouts.size
    both = found.bouts
    met = clustered_rates.sums(both.first * size + both.second, None, size * size).reshape(size, size)
    met += met.T
    gaps = np.abs(met / met.sum(axis=1, keepdims=True) - (1 - np.eye(size)) / (size - 1))
    return bool(gaps.sum(axis=1).max() / 2 > _UNEVEN)


def rank(sample: RankingSample, *, details: bool = True) -> SystemRanking:
    """`details` are the direct comparisons and the effect of slot."""
    asked = sample.asked
    method = sample.method
    measure = {one.name: one for one in (STRENGTH, WIN_RATE, LEAD)}[method.scoring.metric]
    answers = sample.answers
    if asked.level is Level.KENDALL and not sample.evidence.study:
        answers = [one if one.systems else replace(one, systems=pairwise_outcomes.named(one)) for one in answers]
    used = coded(answers).where(lambda one: one.systems[1:] and method.baseline in ("", *one.systems))
    left_out = Counter({"without the baseline" if method.baseline else "of one system alone": len(answers) - len(used)})
    if method.baseline:
        measure = replace(measure, title=f"{measure.title} against {method.baseline}")
        sample = replace(sample, absent=[one for one in sample.absent if method.baseline in one.systems])
    if not used:
        return standings.ranking(sample, Scored(measure, [], JointEstimate(np.empty(0)), [], left_out))
    found = pairwise_outcomes.of(
        asked.level, used, baseline=method.baseline, raters_too=method.scoring.over == Resampling.BOTH
    )
    names = found.systems
    outcomes = found.bouts.outcomes()
    notes = list(_apart(found))
    remarks = {}
    effects: tuple[Effect, ...] = ()
    tied = clustered_rates.sums(outcomes.columns, (outcomes.values == 0.5) * 1.0) / clustered_rates.sums(
        outcomes.columns
    )
    estimates = {WIN_RATE: clustered_rates.rates(outcomes), _TIES: JointEstimate(tied)}
    if asked.level is Level.GRADED:
        estimates[LEAD] = _lead(found, max(asked.domain))
    if measure is STRENGTH:
        fit = bradley_terry.fit(found.bouts)
        if method.style:
            held = position_style_bias.style(sample.evidence, found)
            estimates[UNADJUSTED] = fit.scores
            fit = bradley_terry.fit(found.bouts, held.traits)
            measure = replace(STRENGTH, title="Strength with style held equal")
            effects = position_style_bias.style_effects(held, fit.effects)
            notes += held.notes
        estimate = fit.scores
        notes += [_bounded(found, dict(zip(names, estimates[WIN_RATE].points, strict=True)))] * fit.bounded
    else:
        if method.baseline:
            remarks[method.baseline] = "The baseline, which is level with itself."
            for one, level in ((WIN_RATE, 0.5), (LEAD, 0)):
                if one in estimates:
                    estimates[one] = _against(estimates[one], names.index(method.baseline), level)
        elif _uneven(found):
            notes.append("The systems met different opponents, which this score ignores and Bradley-Terry allows for.")
        estimate = estimates.pop(WIN_RATE if measure.name == WIN_RATE.name else LEAD)
    if asked.level is Level.KENDALL:
        notes.append("Each ranking counts as a comparison of every two systems in it.")
    elif asked.level is Level.GRADED and measure.name != LEAD.name:
        notes.append("A win counts the same whatever its grade. The mean lead takes the grades into account.")
    slot = position_style_bias.slot(found) if details and method.on is Basis.JUDGMENTS else None
    notes += [slot] if isinstance(slot, str) else []
    figures = {one: dict(zip(names, values.points.tolist(), strict=True)) for one, values in estimates.items()}
    scored = Scored(measure, names, estimate, used, left_out, notes, figures, remarks, found.bouts.groups.tolist())
    return replace(
        standings.ranking(sample, scored),
        head_to_head=tuple(_meetings(found)) if details else (),
        slot=None if isinstance(slot, str) else slot,
        style=effects,
    )
