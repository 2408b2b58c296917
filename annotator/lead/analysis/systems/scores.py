"""Scores of systems on a question that is not a comparison: means, rates, MQM, listening tests and error rates."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotator.base.words import count, listed, quoted
from annotator.lead.analysis.evidence import Rated
from annotator.lead.analysis.systems import rater_screening, reference_scores, score_settings
from annotator.lead.analysis.systems.mqm import ErrorWeights
from annotator.lead.analysis.systems.records import Basis, Resampling, ScoreKind
from annotator.lead.analysis.systems.sample import RankingSample, Scored
from annotator.lead.analysis.systems.score_records import Metric
from annotator.model.settings import HIDDEN_REFERENCE, Level
from annotator.stats import means
from annotator.stats.distances import Ints
from annotator.stats.means import Range
from annotator.stats.standings import JointEstimate

_FEW_RATERS = 5
_NORMAL = "Case, punctuation and spacing do not count. Lower is better."
_MEANINGS = {
    Metric.MEAN: "The mean of all the answers about a system's outputs.",
    Metric.MOS: "The mean of all the ratings of a system's outputs, from 1 to 5.",
    Metric.MUSHRA: "The mean of all the ratings of a system's outputs, from 0 to 100.",
    Metric.VQA: "With ten references, 1, 2, 3 and more matches give an output 30%, 60%, 90% and 100%.",
    Metric.WER: f"Words put in, left out or replaced, over the words of the references. {_NORMAL}",
    Metric.CER: f"Characters put in, left out or replaced, over the characters of the references. {_NORMAL}",
}


class _Row(NamedTuple):
    """What one answer adds to its system's weighted mean."""

    item: str
    system: str
    rater: str
    part: float
    weight: float = 1.0


def _codes(names: Iterable[str]) -> Ints:
    known: dict[str, int] = {}
    return np.array([known.setdefault(name, len(known)) for name in names], np.int64)


def _scored(
    sample: RankingSample, measure: ScoreKind, rows: Sequence[_Row], within: Range, used: Sequence[Rated]
) -> Scored:
    """Estimate each system's weighted mean over the rows, with notes on what weakens the intervals."""
    weighed = {row.system for row in rows if row.weight}
    wordless = sorted({row.system for row in rows} - weighed)
    notes = [f"The references for {listed(wordless, 5)} hold no words, so there is no rate."] if wordless else []
    rows = [row for row in rows if row.system in weighed]
    if not rows:
        return Scored(measure, (), JointEstimate(np.zeros(0), np.zeros((0, 0))), used, notes=notes)
    data = means.AnswerArrays(
        systems=_codes(row.system for row in rows),
        items=_codes(row.item for row in rows),
        raters=_codes(row.rater for row in rows),
        parts=np.array([row.part for row in rows], float),
        weights=np.array([row.weight for row in rows], float),
    )
    names = list(dict.fromkeys(row.system for row in rows))
    over_raters = sample.method.scoring.over == Resampling.BOTH and data.raters.any()
    result = means.estimate(data, within, over_raters=bool(over_raters))
    alone = [name for name, number in zip(names, result.raters, strict=True) if number == 1]
    fewest = int(result.raters.min())
    if over_raters and alone:
        notes.append(f"One rater gave all the answers for {listed(alone, 5)}, so those intervals are over items alone.")
    elif over_raters and fewest < _FEW_RATERS:
        notes.append(
            f"With only {fewest} raters for a system, an interval that speaks for other raters is wide. "
            "Intervals over items alone speak for these raters."
        )
    if len(names) > 1 and data.items.max() + 1 == result.items.sum():
        notes.append("No two systems share an item, so their differences are not paired by item.")
    bare = np.isnan(result.intervals[:, 0])
    covariance = np.where(bare[:, None] | bare, np.nan, result.covariance)
    estimate = JointEstimate(
        points=result.values,
        covariance=covariance,
        freedom=result.freedom,
        intervals=result.intervals,
        bounds=(within.low, within.high),
    )
    return Scored(measure, names, estimate, used, notes=notes)


def _range(sample: RankingSample, metric: Metric) -> Range:
    """Return where scores can lie. A study declares its scale; of a table only the points in use are known."""
    points = score_settings.points(sample.asked)
    step = float(np.diff(points).min()) if len(points) > 1 else 1.0
    if sample.evidence.study:
        return Range(float(points[0]), float(points[-1]), step)
    if metric is not Metric.MEAN:
        return Range(1, 5, min(step, 1)) if metric is Metric.MOS else Range(0, 100, min(step, 1))
    if len(points) > 2 and sample.asked.level in (Level.ORDINAL, Level.NOMINAL):
        return Range(float(points[0]), float(points[-1]), step)
    return Range(step=step, far=max(points[-1] - points[0], step))


def _of_answers(sample: RankingSample, metric: Metric, answers: Sequence[Rated]) -> Scored:
    """Score by the mean of the answers, or by the rate of one option."""
    scoring = sample.method.scoring
    higher = scoring.better != "lower"
    if metric is Metric.RATE:
        caption = quoted(score_settings.options(sample.asked).get(scoring.option, scoring.option))
        meaning = f"The share of the answers about a system's outputs that say {caption}."
        measure = ScoreKind(metric.value, f"Share of {caption}", meaning, higher, percent=True, digits=1)
        picked = (answer.datum if isinstance(answer.datum, tuple) else (answer.datum,) for answer in answers)
        values = [float(scoring.option in map(score_settings.spelled, data)) for data in picked]
        within = means.SHARE
    else:
        within = _range(sample, metric)
        values = [score_settings.number(answer.datum) for answer in answers]
        width = float(np.ptp(score_settings.points(sample.asked))) or 1
        digits = int(np.clip(2 - np.floor(np.log10(width / 2)), 1, 8))
        measure = ScoreKind(metric.value, metric.caption, _MEANINGS[metric], higher, digits=digits)
    rows = [
        _Row(answer.item, answer.systems[0], answer.rater, value) for answer, value in zip(answers, values, strict=True)
    ]
    return _scored(sample, measure, rows, within, answers)


def _with_screening(sample: RankingSample, metric: Metric, answers: Sequence[Rated]) -> Scored:
    """Score the answers that pass screening. If any fail, a further column gives the score with all."""
    screening = rater_screening.screen(sample)
    kept = [answer for answer in answers if not screening.drops(answer)]
    scored = _of_answers(sample, metric, kept)
    notes = list(screening.notes)
    if dropped := len(answers) - len(kept):
        unscreened = _of_answers(sample, metric, answers)
        before = replace(scored.measure, name="unscreened", title="Unscreened", meaning="The score with every rater.")
        figures = {before: dict(zip(unscreened.systems, unscreened.estimate.points.tolist(), strict=True))}
        scored = replace(scored, figures=figures, left_out=Counter({"screened out": dropped}))
    elif screening.raters and sample.method.on is Basis.LABELS:
        notes.append("The final labels still hold their answers. Rank on the judgments, or set those raters aside.")
    remarks = {}
    if metric is Metric.MUSHRA:
        for name in scored.systems:
            if name.casefold().startswith("anchor"):
                remarks[name] = "An anchor, there as a check."
        remarks[sample.method.scoring.reference or HIDDEN_REFERENCE] = "The hidden reference, there as a check."
    return replace(scored, notes=[*score_settings.doubts(sample.asked), *notes, *scored.notes], remarks=remarks)


def _of_errors(sample: RankingSample, answers: Sequence[Rated]) -> Scored:
    """Score by MQM. Each segment weighs the same, however many raters it had."""
    weights = ErrorWeights(sample.method.scoring.weights)
    raters = Counter((answer.item, answer.systems) for answer in answers)
    shares = [1 / raters[answer.item, answer.systems] for answer in answers]
    rows = [
        _Row(answer.item, answer.systems[0], answer.rater, weights.points(answer.value) * share, share)
        for answer, share in zip(answers, shares, strict=True)
    ]
    meaning = (
        f"Each error costs points ({weights}). They are summed for a segment, and averaged over its raters and then "
        "over the segments. Lower is better."
    )
    measure = ScoreKind(Metric.MQM.value, Metric.MQM.caption, meaning, higher_is_better=False)
    within = Range(0, step=weights.major or 1, far=weights.worst)
    scored = _scored(sample, measure, [] if weights.unknown else rows, within, answers)
    remarks = {row.system: "A weight is lacking." for row in rows if weights.unknown}
    return replace(scored, notes=[*weights.notes(), *scored.notes] if rows else (), remarks=remarks)


def _of_texts(sample: RankingSample, metric: Metric) -> Scored:
    """Score the systems' texts against the people's."""
    compared = reference_scores.compare(sample, metric)
    rows = [_Row(item, system, "", part, weight) for item, system, part, weight in compared.rows]
    measure = ScoreKind(metric.value, metric.caption, _MEANINGS[metric], metric is Metric.VQA, percent=True, digits=1)
    length = sum(row.weight for row in rows) / len(rows) if rows else 0
    within = means.SHARE if metric is Metric.VQA else means.edit_rate(length)
    scored = _scored(sample, measure, rows, within, compared.used)
    scored = replace(scored, notes=[*compared.notes, *scored.notes])
    if not (rows and compared.lacking):
        return scored
    lacking = ScoreKind("no_output", "No output", "Items with references that it has no output for.", False, digits=0)
    system, most = compared.lacking.most_common(1)[0]
    note = (
        f"Each system is scored on the items that it has an output for. {quoted(system)} lacks {count(most, 'item')}."
    )
    figures = {lacking: {name: float(compared.lacking[name]) for name in scored.systems}}
    return replace(scored, notes=[*scored.notes, note], figures=figures)


def score(sample: RankingSample) -> Scored:
    """Score the systems on a sample, whose settings have their usual values filled in."""
    metric = Metric(sample.method.scoring.metric)
    if metric in (Metric.VQA, Metric.WER, Metric.CER):
        return _of_texts(sample, metric)
    answers = [answer for answer in sample.answers if answer.systems]
    scored = _of_errors(sample, answers) if metric is Metric.MQM else _with_screening(sample, metric, answers)
    return replace(scored, left_out=scored.left_out + Counter({"with no system": len(sample.answers) - len(answers)}))


def screened(sample: RankingSample) -> dict[str, str]:
    """Return who is screened out, and why. No note names them, so that a report can print every note."""
    return dict(rater_screening.screen(sample).raters) if sample.method.on is Basis.JUDGMENTS else {}
