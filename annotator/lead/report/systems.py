"""Which system is better, unless that is hidden."""

import re
from collections import defaultdict
from dataclasses import replace

from annotator.base.words import count
from annotator.lead.analysis.evidence import QuestionEvidence
from annotator.lead.analysis.systems import pairwise_outcomes, position_style_bias, ranking, ranking_charts
from annotator.lead.analysis.systems.records import (
    Basis,
    Effect,
    ScoreKind,
    SystemDifference,
    SystemRanking,
    SystemStanding,
)
from annotator.lead.report.parts import (
    NONE,
    ChartFigure,
    Heading,
    Notes,
    ReportSection,
    ReviewerAnswer,
    curled,
    figure,
    joined,
    prose,
    span,
    typeset,
)
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import Subject
from annotator.model.settings import About, Show

_QUESTION = "Which system is better?"
_WEIGHTY = "may widen|bend the ranking"  # The notes of a ranking that are limits too.
_SCORES = {
    "bradley-terry": "Bradley-Terry strength (a tie is half a win)",
    "win-rate": "their win rate (a tie is half a win)",
    "mean": "their mean rating",
    "mos": "mean opinion score (MOS)",
    "mushra": "their mean MUSHRA rating",
    "mqm": "MQM error points",
    "vqa": "VQA accuracy",
    "wer": "word error rate (WER)",
    "cer": "character error rate (CER)",
}
_ANSWERS = 4  # Questions on the first screen.
_ALL_PAIRS, _MATRIX = 6, 16  # Systems. Of more, only neighbours are compared, and there is no matrix.


def _form(measure: ScoreKind) -> str:
    return f".{measure.digits}{'%' if measure.percent else 'f'}"


def _is_real(effect: Effect) -> bool:
    return effect.interval is not None and not effect.interval[0] <= 0 <= effect.interval[1]


def _scores(key: str, on: str, found: SystemRanking) -> ReportTable:
    form = _form(found.measure)
    grouped = any(one.group > 1 for one in found.systems)
    missing = any(one.missing for one in found.systems)

    def row(one: SystemStanding) -> list[str]:
        return [
            *[str(one.group) if one.rank else NONE] * grouped,
            *(str(one.rank or NONE), one.name, figure(one.score, form), span(one.interval, form), one.rank_range),
            *(figure(one.figures.get(each.name), _form(each)) for each in found.figures),
            *(f"{one.items:,}", f"{one.judgments:,}", *[f"{sum(one.missing.values()):,}"] * missing),
        ]

    header = [*["Group"] * grouped, "Rank", "System", found.measure.title.partition(" (")[0], "95% CI", "Could be"]
    header += [*(one.title for one in found.figures), "Items", found.method.on.capitalize(), *["Missing"] * missing]
    note = prose(found.measure.meaning, "“Could be” is the range of ranks that the real differences leave open.")
    align = "".join("l" if name in ("Group", "Rank", "System") else "r" for name in header)
    return ReportTable(key, f"Results by system{on}", header, [row(one) for one in found.systems], align, note)


def _differences(key: str, on: str, found: SystemRanking) -> ReportTable:
    form = _form(found.measure)
    places = {one.name: at for at, one in enumerate(found.systems)}
    every = len(found.systems) <= _ALL_PAIRS

    def row(one: SystemDifference) -> list[str]:
        needed = f": about {count(one.units_needed, 'more unit')}" if one.units_needed else ""
        verdict = "Real" if one.real else f"Too close{needed}"
        return [one.better, one.worse, figure(one.difference, form), span(one.interval, form), one.p_text, verdict]

    pairs = sorted(found.differences, key=lambda one: (places[one.better], places[one.worse]))
    near = [one for one in pairs if every or places[one.worse] - places[one.better] == 1]
    kept = near[:_MATRIX]
    note = prose(
        f"Listed are the {'first ' * (len(kept) < len(near))}{len(kept)} pairs of neighbours in the ranking, "
        f"of {len(pairs):,} pairs in all." * (len(kept) < len(pairs)),
        "A lead is in percentage points." * found.measure.percent,
        "Intervals and p are corrected for all pairs at once." * (len(pairs) > 1),
        "The further units would give an 80% chance of settling a pair, if its gap is what it seems."
        * any(one.units_needed for one in kept),
    )
    header = "System", "Ahead of", "Lead", "95% CI", "p", "Verdict"
    return ReportTable(key, f"Differences between systems{on}", header, [row(one) for one in kept], "llrrrl", note)


def _held_equal(part: ReportSection, subject: Subject, asked: QuestionEvidence, plain: SystemRanking, key: str) -> None:
    if plain.method.style:
        part.add(Notes([one.sentence for one in plain.style]))
        return
    if plain.method.baseline or not (
        pairwise_outcomes.compares(asked) and position_style_bias.has_texts(subject.evidence, asked.answers)
    ):
        return
    scoring = replace(plain.method.scoring, metric="bradley-terry")
    found = ranking.rank(subject.evidence, replace(plain.method, style=True, scoring=scoring))
    if not found.style:
        return
    if plain.measure.name != found.measure.name:  # Or a change of rank might come from the change of score.
        plain = ranking.rank(subject.evidence, replace(plain.method, scoring=scoring))
    before = {one.name: one.rank for one in plain.systems}
    form = _form(found.measure)
    rows = [
        [one.name, figure(one.score, form), span(one.interval, form), f"{one.rank}", f"{before.get(one.name) or NONE}"]
        for one in found.systems
        if one.rank
    ]
    header = "System", "Strength", "95% CI", "Rank", "Rank as judged"
    title = f"Results with length and style held equal{subject.on(asked.name)}"
    part.add(ReportTable(key, title, header, rows, "lrrrr"), Notes([one.sentence for one in found.style]))
    part.limits += [one.sentence for one in found.style[:1] if _is_real(one)]
    if any(row[-1] != row[-2] for row in rows):
        part.limits.append(
            f"The order of the systems{subject.on(asked.name)} changes when length and style are held equal."
        )


def _scored_by(subject: Subject, found: SystemRanking) -> str:
    method = found.method
    title = found.measure.title
    how = _SCORES.get(found.measure.name, f"the {title[:1].lower()}{title[1:]}")
    how += f" against {method.baseline}" * bool(method.baseline) + ", with length and style held equal" * method.style
    how += ", where lower is better" * (method.scoring.better == "lower")
    if subject.study:
        planned = "the planned judgments" + ", those of excluded items too" * method.keep_excluded
        how += f", from {'the final labels' if method.on is Basis.LABELS else planned}"
    over = "items and raters" if method.scoring.over == "both" and found.raters > 1 else "items"
    intervals = f", with 95% intervals that take {over} as sampled" * any(one.interval for one in found.systems)
    return how + intervals


def _tell(part: ReportSection, subject: Subject, found: SystemRanking) -> None:
    on = subject.on(found.question)
    scored = [one for one in found.systems if one.rank]
    if close := sum(not one.real for one in found.differences):
        pairs = len(found.differences)
        said = (
            f"Of {pairs:,} pairs of systems, {close:,} cannot be told apart"
            if close < pairs
            else "No two systems can be told apart"
            if pairs > 1
            else "The two systems cannot be told apart"
        )
        part.limits.append(f"{said}{on}. That does not show that they are equal.")
    if any(one.group > 1 for one in scored):
        part.limits.append(
            f"Some systems were never compared{on}, even through others, so scores hold only within a group."
        )
    part.limits += [note for note in found.notes if re.search(_WEIGHTY, note)]
    if found.slot and _is_real(found.slot):
        part.limits.append(found.slot.sentence)


def _question(part: ReportSection, subject: Subject, found: SystemRanking, n: int) -> SystemRanking:
    asked = subject.evidence.named(found.question)
    on = subject.on(found.question)
    names = [one.name for one in found.systems]
    found = replace(
        found,
        measure=replace(found.measure, title=curled(found.measure.title), meaning=curled(found.measure.meaning)),
        summary=typeset(found.summary, names),
        notes=tuple(curled(typeset(one, names)) for one in found.notes),
    )
    if on:
        part.add(Heading(subject.names.text(asked.prompt)))
    if not any(one.rank for one in found.systems):
        part.add(found.summary)
        return found
    chart = ranking_charts.scores(found)
    rows = tuple(replace(one, beside=(), note=one.note if one.value is None else "") for one in chart.rows)
    chart = replace(chart, title=subject.names.text(chart.title), rows=rows, columns=())
    outputs = subject.study.settings.form.outputs if subject.study else None
    several = (
        asked.about is About.OUTPUT and found.method.on is Basis.JUDGMENTS and outputs and outputs.show is not Show.ONE
    )
    counting = "Here each output of a task counts as a judgment." * bool(several)
    part.add(
        prose(found.summary, found.basis, counting),
        ChartFigure(chart, f"{found.measure.title}{on}, with its 95% interval."),
    )
    remarks = [f"{one.name}: {one.note}" for one in found.systems if one.note]
    if lacking := [f"{one.name} ({one.missing_text})" for one in found.systems if one.missing]:
        remarks.append(f"Answers are missing for {joined(lacking, _MATRIX)}.")
    part.add(
        _scores(f"results-{n}", on, found),
        Notes([*found.notes, *remarks, *([found.slot.sentence] if found.slot else [])]),
    )
    part.add(_differences(f"differences-{n}", on, found))
    if found.head_to_head and 2 < len(found.systems) <= _MATRIX:
        meetings = ranking_charts.head_to_head(found)
        part.add(ChartFigure(meetings, meetings.caption))
    _held_equal(part, subject, asked, found, f"style-{n}")
    _tell(part, subject, found)
    return found


def write(subject: Subject) -> ReportSection | None:
    ranked = subject.rankings
    if not (questions := ranking.questions(subject.evidence)) or not (
        subject.study or subject.evidence.systems or pairwise_outcomes.compares(questions[0])
    ):
        return None
    part = ReportSection("results", "Results by system")
    if subject.evidence.sealed:
        said = "Results by system are hidden until the study is closed."
        part.add(f"{said} Write the report again then.")
        part.answers.append(ReviewerAnswer(_QUESTION, "Withheld.", said))
        return part
    rankings = [_question(part, subject, one, n) for n, one in enumerate(ranked, 1)]
    ways: dict[str, list[str]] = defaultdict(list)
    for one in rankings:
        if any(system.rank for system in one.systems):
            ways[_scored_by(subject, one)].append(one.question)
    part.methods += [f"Systems were scored{subject.on(*same)} by {how}." for how, same in ways.items()]
    if any(one.differences[1:] for one in rankings):
        part.methods.append("Differences were tested for all pairs at once, by Tukey’s method at 5%.")
    for found in rankings[:_ANSWERS]:
        question = f"Which system leads{subject.on(found.question)}?" if rankings[1:] else _QUESTION
        verdict, _, rest = found.summary.partition(" Of ")
        part.answers.append(ReviewerAnswer(question, verdict, f"Of {rest}" * bool(rest)))
    if rest_of := [one.question for one in rankings[_ANSWERS:]]:
        part.answers.append(ReviewerAnswer("And on the others?", "", f"The results{subject.on(*rest_of)} are below."))
    return part
