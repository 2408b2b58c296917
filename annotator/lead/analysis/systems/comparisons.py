"""Scores from pairs and rankings: Bradley-Terry, win rates, and the mean lead in grades."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isfinite

import numpy as np

from annotator.base.errors import InputError
from annotator.base.words import count, listed, quoted, suggestion
from annotator.lead.analysis.evidence import QuestionEvidence, Rated, coded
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
from annotator.stats import bradley_terry, clustered_rates, common_field
from annotator.stats.bradley_terry import PairwiseOutcomes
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
# These take the place of the two above where the systems met different opponents.
ADJUSTED_WIN_RATE = replace(
    WIN_RATE,
    title="Adjusted win rate",
    meaning="How often a system would win if it met every other equally often. A tie is half a win.",
)
ADJUSTED_LEAD = replace(
    LEAD,
    title="Adjusted lead in grades",
    meaning="By how many grades a system would lead if it met every other equally often. A tie is 0.",
)
_RAW_WIN_RATE = replace(WIN_RATE, name="raw_win_rate")  # For programs. In a table it would read as a ranking.
_TIES = ScoreKind("tie_rate", "Ties", percent=True, digits=1)
UNADJUSTED = ScoreKind("without_style", "Unadjusted", "The strength with style not held equal.", digits=0)
_UNEVEN = 0.1  # Of a system's comparisons, the share that an even spread would give to other opponents.
_ROUNDING = 1e-6


def settings(asked: QuestionEvidence, method: RankingMethod) -> list[Setting]:
    """Return the settings that bear on the score, each with the value in force. Refuse a wrong one."""
    scoring = method.scoring
    measures = [STRENGTH, WIN_RATE]
    if asked.level is Level.GRADED:
        measures.append(LEAD)
    if unused := [name for name in SETTINGS if getattr(scoring, name) and name not in ("metric", "over")]:
        raise InputError(f"The question {quoted(asked.name)} compares systems, and has no `{unused[0]}`. Leave it out.")
    offered = {
        "metric": {measure.name: measure.title for measure in measures},
        "over": {Resampling.ITEMS.value: "Items", Resampling.BOTH.value: "Items and raters"},
    }
    in_force = []
    for name, choices in offered.items():
        usual = WIN_RATE.name if name == "metric" and method.baseline else next(iter(choices))
        value = getattr(scoring, name) or usual
        if value not in choices:
            raise InputError(f"{quoted(value)} does not fit `{name}` for this question. {suggestion(value, choices)}")
        in_force.append(replace(SETTINGS[name], choices=tuple(choices.items()), value=value))
    if method.style and in_force[0].value != STRENGTH.name:
        raise InputError(
            f"Style is held equal only in the score {quoted(STRENGTH.name)}. Choose that, or leave it out."
        )
    if method.baseline and in_force[0].value == STRENGTH.name:
        raise InputError(f"A baseline is for the score {quoted(WIN_RATE.name)}. Choose that, or leave it out.")
    return in_force


def _meetings(compared: Comparisons) -> Iterator[Meeting]:
    """Yield the direct comparisons of each two systems that met, from both sides."""
    both_sides = compared.outcomes.from_both_sides()
    size = compared.outcomes.size
    opponents = np.concatenate([compared.outcomes.second, compared.outcomes.first])
    pairs, columns = renumbered(both_sides.columns * size + opponents)
    rates = clustered_rates.rates(replace(both_sides, columns=columns, size=len(pairs)), joint=False)
    assert rates.intervals is not None
    tallies = np.column_stack(
        [np.bincount(columns[both_sides.values == value], minlength=len(pairs)) for value in (1, 0.5, 0)]
    )
    rows = CodedColumn(columns, pairs.tolist()).groups()
    names = np.array(compared.items, object)
    behind: dict[frozenset[int], frozenset[str]] = {}  # Two systems met on the same items, seen from either side.
    for pair, (wins, ties, losses), rate, (low, high) in zip(
        pairs.tolist(), tallies.tolist(), rates.points.tolist(), rates.intervals.tolist(), strict=True
    ):
        system, opponent = divmod(pair, size)
        key = frozenset((system, opponent))
        if key not in behind:
            behind[key] = frozenset(names[both_sides.items[rows[pair]]].tolist())
        yield Meeting(
            system=compared.systems[system],
            opponent=compared.systems[opponent],
            wins=wins,
            ties=ties,
            losses=losses,
            items=len(behind[key]),
            win_rate=rate,
            interval=(low, high) if isfinite(low) else None,
            behind=behind[key],
        )


def _comparable_rates(
    outcomes: PairwiseOutcomes, raw: JointEstimate, strengths: JointEstimate | None = None
) -> JointEstimate:
    """Return win rates against a common field if the raw ones would mislead, and else `raw` itself.

    They mislead where the opponents are far from an even spread, or where they reverse the order of two strengths.
    """
    unevenness = common_field.unevenness(outcomes)
    if unevenness < _ROUNDING:
        return raw
    groups = outcomes.groups
    adjusted = common_field.win_rates(strengths or bradley_terry.fit(outcomes).scores, groups)
    is_ahead = (adjusted.points[:, None] > adjusted.points + _ROUNDING) & (groups[:, None] == groups)
    is_reversed = is_ahead & (raw.points[:, None] < raw.points - _ROUNDING)
    return adjusted if unevenness > _UNEVEN or is_reversed.any() else raw


def _in_grades(share: JointEstimate, grades: int) -> JointEstimate:
    """Turn shares from 0 to 1 into leads from -`grades` to `grades`."""
    assert share.intervals is not None
    assert share.centres is not None
    return JointEstimate(
        points=grades * (2 * share.points - 1),
        covariance=(2 * grades) ** 2 * share.spread(),
        freedom=share.freedom,
        intervals=grades * (2 * share.intervals - 1),
        bounds=(-grades, grades),
        centres=grades * (2 * share.centres - 1),
    )


def _with_baseline(rates: JointEstimate, baseline: int, level: float) -> JointEstimate:
    """Put the baseline at `level`, where it would stand against itself, with no interval."""
    assert rates.intervals is not None
    assert rates.centres is not None
    is_baseline = np.arange(len(rates.points)) == baseline
    return JointEstimate(
        points=np.where(is_baseline, level, rates.points),
        covariance=rates.spread() * np.outer(~is_baseline, ~is_baseline),
        freedom=np.where(is_baseline, np.inf, rates.freedom),
        intervals=np.where(is_baseline[:, None], np.nan, rates.intervals),
        bounds=rates.bounds,
        centres=np.where(is_baseline, level, rates.centres),
    )


def _no_limit_note(compared: Comparisons, rates: Mapping[str, float]) -> str:
    """Say why a made-up tie had to keep the strengths finite."""
    extremes = []
    for extreme, words in ((1, "won every comparison"), (0, "lost every comparison")):
        if names := [name for name, rate in rates.items() if rate == extreme]:
            extremes.append(f"{listed(names, 5)} {words}")
    tiers = compared.outcomes.tiers()
    groups = compared.outcomes.groups
    cause = (
        "Some systems won every comparison with the rest"
        if tiers.max() > groups.max()
        else "Style decides some comparisons outright"
    )
    return (
        f"{', and '.join(extremes) or cause}, so the answers set no limit to the gap. About one made-up tie for each "
        "system keeps the scores finite: the true gap may be wider than its interval."
    )


def _unlinked(compared: Comparisons) -> str:
    """Say that the systems fall into groups, if they do."""
    groups = compared.outcomes.groups.max() + 1
    if groups == 1:
        return ""
    return f"The systems fall into {groups} groups that were never compared, so no one ranking holds them all."


def _group_notes(compared: Comparisons) -> Iterator[str]:
    """Yield a note if the systems fall into groups that were never compared."""
    groups = compared.outcomes.groups
    if groups.any():
        names = [
            [name for name, group in zip(compared.systems, groups, strict=True) if group == number]
            for number in range(groups.max() + 1)
        ]
        parts = "; ".join(f"group {number} has {listed(group, 4)}" for number, group in enumerate(names[:6], 1))
        yield f"Scores and ranks hold only within a group: {parts}. Compare a system of each group with one of another."


def _rates_and_leads(
    sample: RankingSample, compared: Comparisons, strengths: JointEstimate | None
) -> dict[ScoreKind, JointEstimate]:
    """Estimate the win rates, the tie rates and any mean leads, so that they compare between systems."""
    baseline = sample.method.baseline  # It is everyone's only opponent, so nothing needs adjusting.
    outcomes = compared.outcomes
    both_sides = outcomes.from_both_sides()
    raw = clustered_rates.rates(both_sides)
    rates = raw if baseline else _comparable_rates(outcomes, raw, strengths)
    estimates = {WIN_RATE: raw} if rates is raw else {ADJUSTED_WIN_RATE: rates, _RAW_WIN_RATE: raw}
    ties = clustered_rates.sums(both_sides.columns, (both_sides.values == 0.5) * 1.0)
    estimates[_TIES] = JointEstimate(ties / clustered_rates.sums(both_sides.columns))
    if sample.asked.level is Level.GRADED:
        grades = max(sample.asked.domain)
        graded = replace(outcomes, won=(compared.lead / grades + 1) / 2)
        raw = clustered_rates.rates(graded.from_both_sides())
        shares = raw if baseline else _comparable_rates(graded, raw)
        estimates[LEAD if shares is raw else ADJUSTED_LEAD] = _in_grades(shares, grades)
    return estimates


def _between_systems(sample: RankingSample, answers: Sequence[Rated]) -> tuple[Sequence[Rated], Counter[str]]:
    """Return the answers that compare different systems, with the baseline if there is one, and count the rest."""
    baseline = sample.method.baseline
    systems_of = sample.evidence.systems_of
    between = coded(answers).where(lambda answer: len(answer.systems) < 2 or len(systems_of(answer.systems)) > 1)
    used = between.where(lambda answer: answer.systems[1:] and baseline in ("", *systems_of(answer.systems)))
    left_out = {
        "between runs of one system": len(answers) - len(between),
        "without the baseline" if baseline else "of one system alone": len(between) - len(used),
    }
    return used, Counter(left_out)


def _run_notes(sample: RankingSample) -> Iterator[str]:
    """Yield a sentence on how runs count, where systems have several."""
    evidence = sample.evidence
    if not evidence.runs:
        return
    yield "Each comparison of two runs counts once, so an item weighs by the number of its comparisons."
    answers = coded(sample.answers)
    if mixed := len(answers.where(lambda answer: 1 < len(evidence.systems_of(answer.systems)) < len(answer.systems))):
        yield f"In {count(mixed, 'ranking')} a system has several runs, whose order among themselves is left out."


def rank(sample: RankingSample, *, details: bool = True) -> SystemRanking:
    """Rank the systems on a question that compares them.

    `details` adds the direct comparisons and the effect of slot.
    """
    asked = sample.asked
    method = sample.method
    evidence = sample.evidence
    measure = {kind.name: kind for kind in (STRENGTH, WIN_RATE, LEAD)}[method.scoring.metric]
    answers = sample.answers
    if asked.level is Level.KENDALL and not sample.evidence.study:
        answers = [
            answer if answer.systems else replace(answer, systems=pairwise_outcomes.named(answer)) for answer in answers
        ]
    used, left_out = _between_systems(sample, answers)
    if method.baseline:
        measure = replace(measure, title=f"{measure.title} against {method.baseline}")
        absent = [lack for lack in sample.absent if method.baseline in evidence.systems_of(lack.systems)]
        sample = replace(sample, absent=absent)
    if not used:
        return standings.ranking(sample, Scored(measure, [], JointEstimate(np.empty(0)), [], left_out))
    compared = pairwise_outcomes.of(
        evidence, asked.level, used, baseline=method.baseline, raters_too=method.scoring.over == Resampling.BOTH
    )
    names = compared.systems
    notes = [*_group_notes(compared), *_run_notes(sample)]
    remarks = {}
    effects: tuple[Effect, ...] = ()
    fit = bradley_terry.fit(compared.outcomes) if measure is STRENGTH else None
    estimates = _rates_and_leads(sample, compared, fit.scores if fit else None)
    raw = estimates.get(_RAW_WIN_RATE) or estimates[WIN_RATE]
    raw_rates = dict(zip(names, raw.points, strict=True))
    if ADJUSTED_WIN_RATE in estimates or ADJUSTED_LEAD in estimates:
        notes.append("The systems met different opponents, so adjusted figures are for meeting all equally often.")
    if fit:
        if method.style:
            style = position_style_bias.style(sample.evidence, compared)
            estimates[UNADJUSTED] = fit.scores
            fit = bradley_terry.fit(compared.outcomes, style.traits)
            measure = replace(STRENGTH, title="Strength with style held equal")
            effects = position_style_bias.style_effects(style, fit.effects)
            notes += style.notes
        estimate = fit.scores
        if fit.bounded:
            notes.append(_no_limit_note(compared, raw_rates))
    else:
        if method.baseline:
            remarks[method.baseline] = "The baseline, which is level with itself."
            for kind, level in ((WIN_RATE, 0.5), (LEAD, 0)):
                if kind in estimates:
                    estimates[kind] = _with_baseline(estimates[kind], names.index(method.baseline), level)
        kind = next(kind for kind in estimates if kind.name == measure.name)
        estimate = estimates.pop(kind)
        if not method.baseline:
            measure = kind
        if kind is ADJUSTED_WIN_RATE and compared.outcomes.tiers().max() > compared.outcomes.groups.max():
            notes.append(_no_limit_note(compared, raw_rates))
    if asked.level is Level.KENDALL:
        notes.append("Each ranking counts as a comparison of every two systems in it.")
    elif asked.level is Level.GRADED and measure.name != LEAD.name:
        notes.append("A win counts the same whatever its grade. The mean lead takes the grades into account.")
    slot = position_style_bias.slot(compared) if details and method.on is Basis.JUDGMENTS else None
    if isinstance(slot, str):
        notes.append(slot)
    figures = {kind: dict(zip(names, values.points.tolist(), strict=True)) for kind, values in estimates.items()}
    scored = Scored(
        measure=measure,
        systems=names,
        estimate=estimate,
        used=used,
        left_out=left_out,
        notes=notes,
        figures=figures,
        remarks=remarks,
        groups=compared.outcomes.groups.tolist(),
        unlinked=_unlinked(compared),
    )
    return replace(
        standings.ranking(sample, scored),
        figures=tuple(kind for kind in figures if kind is not _RAW_WIN_RATE),
        head_to_head=tuple(_meetings(compared)) if details else (),
        slot=None if isinstance(slot, str) else slot,
        style=effects,
    )
