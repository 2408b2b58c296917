"""Writes the report's section on which system is better, unless results are hidden."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from annotator.base.words import count, listed, plural_of
from annotator.lead.analysis.systems import (
    pairwise_outcomes,
    position_style_bias,
    ranking,
    ranking_charts,
    ranking_sentences,
    views,
)
from annotator.lead.analysis.systems.comparisons import ADJUSTED_LEAD, ADJUSTED_WIN_RATE
from annotator.lead.analysis.systems.records import (
    Basis,
    LookMethod,
    SystemRanking,
)
from annotator.lead.report import automatic_verdicts, part_tables
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData
from annotator.lead.report.sections import ChartFigure, Heading, Notes, ReportSection, ReviewerAnswer
from annotator.lead.report.wording import NONE, curl_quotes, figure, in_quotes, joined, prose, span, typeset
from annotator.model import intervals
from annotator.model.parts import PartScore
from annotator.model.settings import About, Show
from annotator.stats import sequential

_QUESTION = "Which system is better{on}?"
_NEUTRAL_QUESTION = "How do the systems differ{on}?"
_ONE_SYSTEM_QUESTION = "How does the system score{on}?"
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
_PART_SCORES = {
    PartScore.MEAN.value: "the mean credit of each {whole}’s {parts}, averaged over items",
    PartScore.POOLED.value: "the mean credit of all their {parts}, pooled over items",
    PartScore.WEIGHTED.value: (
        "the weighted score (the points that an {whole} earns, negative ones included, over its positive points, "
        "averaged over items and then clipped to 0 to 1)"
    ),
    PartScore.ALL.value: "the share of {whole}s in which every {part} earns full credit",
    PartScore.FIRST_FAILURE.value: "the share of {whole}s in which no {part} fails",
}
_MAX_REVIEWER_ANSWERS = 4  # Questions on the first screen.
_MAX_PASS_RATES = 4  # Systems on the first screen.
_MAX_FOR_ALL_PAIRS = 6  # With more systems, only neighbours in the ranking are compared.
_MAX_LISTED = 16  # Of pairs in a table, of systems in a note, and of systems in the head-to-head matrix.


def _scores_table(key: str, on: str, ranked: SystemRanking) -> ReportTable:
    columns = views.score_columns(ranked, figure)
    header = [title for title, _ in columns]
    rows = [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]
    note = prose(
        ranked.measure.meaning, "“Could be” is the range of ranks that the significant differences leave open."
    )
    align = "".join("l" if name in ("Group", "Rank", "Could be", "System") else "r" for name in header)
    return ReportTable(key, f"Results by system{on}", header, rows, align, note)


def _differences_table(key: str, on: str, ranked: SystemRanking) -> ReportTable:
    places = {system.name: place for place, system in enumerate(ranked.systems)}
    all_pairs = len(ranked.systems) <= _MAX_FOR_ALL_PAIRS
    pairs = sorted(ranked.differences, key=lambda pair: (places[pair.better], places[pair.worse]))
    candidates = [pair for pair in pairs if all_pairs or places[pair.worse] - places[pair.better] == 1]
    kept = candidates[:_MAX_LISTED]
    notes = []
    if len(kept) < len(pairs):
        listed = f"first {len(kept)}" if len(kept) < len(candidates) else f"{len(kept)}"
        notes.append(f"Listed are the {listed} pairs of neighbours in the ranking, of {len(pairs):,} pairs in all.")
    columns = dict(views.difference_columns(ranked, kept, figure))
    header = list(columns)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    align = "".join("l" if name in ("System", "Ranked ahead of", "Verdict") else "r" for name in header)
    note = prose(*notes, *views.difference_notes(ranked, kept))
    return ReportTable(key, f"Differences between systems{on}", header, rows, align, note)


def _pass_rates_table(key: str, on: str, ranked: SystemRanking) -> ReportTable | None:
    rates = ranked.pass_rates
    if not rates:
        return None
    header, cells = zip(*views.pass_rate_columns(rates, figure), strict=True)
    rows = [list(row) for row in zip(*cells, strict=True)]
    note = curl_quotes(prose(rates.basis, *rates.notes))
    return ReportTable(key, f"pass@k and pass^k{on}", header, rows, "l".ljust(len(header), "r"), note)


def _add_style_control(section: ReportSection, subject: ReportData, plain: SystemRanking, key: str) -> None:
    """Add the ranking with length and style held equal, where the outputs are texts that were compared."""
    if plain.method.style:
        section.add(Notes([effect.sentence for effect in plain.style]))
        return
    asked = subject.evidence.asked.get(plain.question)
    if not asked or plain.method.baseline or not pairwise_outcomes.compares(asked):
        return
    if not position_style_bias.has_texts(subject.evidence, asked.answers):
        return
    scoring = replace(plain.method.scoring, metric="bradley-terry")
    controlled = ranking.rank(subject.evidence, replace(plain.method, style=True, scoring=scoring))
    if not controlled.style:
        return
    if plain.measure.name != controlled.measure.name:  # Or a change of rank might come from the change of score.
        plain = ranking.rank(subject.evidence, replace(plain.method, scoring=scoring))
    plain_ranks = {system.name: system.rank for system in plain.systems}
    form = controlled.measure.form
    rows = [
        [
            system.name,
            figure(system.score, form),
            span(system.interval, form),
            f"{system.rank}",
            f"{plain_ranks.get(system.name) or NONE}",
        ]
        for system in controlled.systems
        if system.rank
    ]
    header = "System", "Strength", "95% interval", "Rank", "Rank as judged"
    title = f"Results with length and style held equal{subject.on_questions(asked.name)}"
    section.add(ReportTable(key, title, header, rows, "lrrrr"), Notes([effect.sentence for effect in controlled.style]))
    section.limits += [effect.sentence for effect in controlled.style[:1] if effect.real]
    if any(row[-1] != row[-2] for row in rows):
        section.limits.append(
            f"The order of the systems{subject.on_questions(asked.name)} changes when length and style are held equal."
        )


def _scored_by(subject: ReportData, ranked: SystemRanking) -> str:
    """Describe how the systems were scored, as the end of a sentence of the methods."""
    method = ranked.method
    title = ranked.measure.title
    phrase = _SCORES.get(ranked.measure.name, f"the {title[:1].lower()}{title[1:]}")
    if ranked.part:
        whole = subject.evidence.asked[ranked.question].about.value
        several = plural_of(ranked.part)
        if wording := _PART_SCORES.get(ranked.measure.name):
            phrase = wording.format(whole=whole, part=ranked.part, parts=several)
        elif ranked.follows:
            phrase += f" among the {several} that it was asked for"
        else:
            phrase += f" among all their {several}"
    if ranked.measure in (ADJUSTED_WIN_RATE, ADJUSTED_LEAD):
        phrase += " against all other systems alike, as predicted by a Bradley-Terry model"
    if method.baseline:
        phrase += f" against {method.baseline}"
    if method.style:
        phrase += ", with length and style held equal"
    if adjusted := ranking_sentences.adjusted_for(ranked):
        phrase += f", adjusted for {' and '.join(adjusted)} in an additive least-squares model"
    if method.scoring.better == "lower":
        phrase += ", where lower is better"
    if subject.study and method.on is Basis.LABELS:
        phrase += ", from the final labels"
    elif subject.study:
        phrase += ", from the planned judgments"
        if method.keep_excluded:
            phrase += ", those of excluded items too"
    if any(system.interval for system in ranked.systems):
        sampled = "items and raters" if method.scoring.over == "both" and ranked.raters > 1 else "items"
        phrase += f", with 95% intervals that take {sampled} as sampled"
        if ranked.part:
            phrase += f" (an item’s {plural_of(ranked.part)} stay together)"
    return phrase


def _tested_by(ranked: SystemRanking) -> Iterator[str]:
    """Yield the sentences of the methods on how a ranking's differences were tested."""
    looks = ranked.looks
    if looks.method is LookMethod.ONE_LOOK and len(ranked.differences) > 1:
        yield "Differences were tested for all pairs at once, by Tukey’s method at 5%."
    if looks.method is LookMethod.ONE_LOOK or not ranked.differences:
        return
    planned = count(looks.planned or 0, "planned judgment")
    at_end = f"by Tukey’s method at {sequential.ALPHA_AT_END:.0%}"
    sequence = "by a normal-mixture confidence sequence with Bonferroni’s correction"
    strict = f"{sequence} at {sequential.ALPHA_AROUND_END:.1%}"
    if looks.method is LookMethod.INTERIM:
        yield f"Differences were tested after {looks.judged:,} of {planned}, {strict}, which holds at any look."
    elif looks.method is LookMethod.PLANNED_END:
        yield (
            f"Differences were tested at the planned end, for all pairs at once, {at_end}, and not at 5%, to "
            "allow for looks before and after it."
        )
    elif looks.end_lost:
        yield f"The data of the planned end were incomplete or had changed, so differences were tested {strict}."
    elif looks.method is LookMethod.EXTENDED:
        yield (
            f"Further judgments followed the planned end. Differences were tested on the {planned} {at_end}, and on "
            f"all judgments {strict}. The two tests share data and often err together, so the chance of a false "
            "finding by either is less than the sum of their levels: about 5% in simulations, over all looks."
        )
    if looks.unplanned:
        names = listed(looks.unplanned, 5, last=" or ")
        yield f"Differences with {names} had no planned size, and were tested {sequence} at 5%."


def _add_limits(section: ReportSection, subject: ReportData, ranked: SystemRanking) -> None:
    on = subject.on_questions(ranked.question)
    if close := sum(not pair.real for pair in ranked.differences):
        pairs = len(ranked.differences)
        if close < pairs:
            clause = f"Of {pairs:,} pairs of systems, {close:,} cannot be told apart"
        elif pairs > 1:
            clause = "No two systems can be told apart"
        else:
            clause = "The two systems cannot be told apart"
        section.limits.append(f"{clause}{on}. That does not show that they are equal.")
    if ranked.unlinked:
        section.limits.append(f"Some systems cannot be compared{on}, so scores hold only within a group.")
    section.limits += ranked.limits
    if ranked.slot and ranked.slot.real:
        section.limits.append(ranked.slot.sentence)


def _add_question(section: ReportSection, subject: ReportData, ranked: SystemRanking, number: int) -> SystemRanking:
    """Add the results on one question, and return its ranking with the texts set for print."""
    asked = subject.evidence.asked.get(ranked.question)  # None for a verdict in the outputs' metadata.
    on = subject.on_questions(ranked.question) if asked else f" on the automatic verdict {in_quotes(ranked.question)}"
    names = [system.name for system in ranked.systems]
    ranked = replace(
        ranked,
        measure=replace(
            ranked.measure,
            title=curl_quotes(ranked.measure.title),
            meaning=curl_quotes(ranked.measure.meaning),
            answer=curl_quotes(ranked.measure.answer),
        ),
        summary=curl_quotes(typeset(ranked.summary, names)),
        notes=tuple(curl_quotes(typeset(note, names)) for note in ranked.notes),
        limits=tuple(curl_quotes(typeset(limit, names)) for limit in ranked.limits),
    )
    if on:
        section.add(Heading(subject.names.text(ranked.prompt)))
    if not any(system.rank for system in ranked.systems):
        section.add(ranked.summary)
        return ranked
    chart = ranking_charts.scores(ranked)
    rows = tuple(replace(row, beside=(), note=row.note if row.value is None else "") for row in chart.rows)
    chart = replace(chart, title=subject.names.text(chart.title), rows=rows, columns=())
    outputs = subject.study.settings.form.outputs if subject.study else None
    shown_together = (
        asked
        and asked.about is About.OUTPUT
        and ranked.method.on is Basis.JUDGMENTS
        and outputs
        and outputs.show is not Show.ONE
    )
    counting = "Here each output of a task counts as a judgment." if shown_together else ""
    if ranked.part and ranked.method.on is Basis.JUDGMENTS:
        counting = f"Here the answer for each {ranked.part} counts as a judgment."
    section.add(
        prose(ranked.summary, ranked.basis, counting),
        ChartFigure(chart, f"{ranked.measure.title}{on}, with its 95% interval."),
    )
    remarks = [f"{system.name}: {system.note}" for system in ranked.systems if system.note]
    if lacking := [f"{system.name} ({system.missing_text})" for system in ranked.systems if system.missing]:
        remarks.append(f"Answers are missing for {joined(lacking, _MAX_LISTED)}.")
    if ranked.slot:
        remarks.append(ranked.slot.sentence)
    section.add(_scores_table(f"results-{number}", on, ranked), Notes([*ranked.notes, *remarks]))
    section.add(_differences_table(f"differences-{number}", on, ranked))
    section.add(part_tables.breakdown(subject, f"breakdown-{number}", on, ranked))
    section.add(part_tables.scores_by_tag(subject, f"results-by-tag-{number}", on, ranked))
    section.add(_pass_rates_table(f"pass-rates-{number}", on, ranked))
    if ranked.head_to_head and 2 < len(ranked.systems) <= _MAX_LISTED:
        matrix = ranking_charts.head_to_head(ranked)
        section.add(ChartFigure(matrix, matrix.caption))
    _add_style_control(section, subject, ranked, f"style-{number}")
    if asked:
        _add_limits(section, subject, ranked)
    return ranked


def _score_answer(ranked: SystemRanking, on: str) -> ReviewerAnswer:
    """Answer which system is better, or else how the only one scores."""
    only = ranked.systems[0] if len(ranked.systems) == 1 else None
    if only and only.score is not None:
        score = intervals.in_sentence(only.score, only.interval, partial(figure, form=ranked.measure.form))
        return ReviewerAnswer(_ONE_SYSTEM_QUESTION.format(on=on), f"{ranked.measure.title}: {score}.")
    question = _QUESTION if ranked.says_better else _NEUTRAL_QUESTION
    if only:
        question = _ONE_SYSTEM_QUESTION
    verdict = curl_quotes(typeset(ranking_sentences.verdict(ranked), [system.name for system in ranked.systems]))
    return ReviewerAnswer(question.format(on=on), verdict, ranking_sentences.tally(ranked))


def _pass_answer(subject: ReportData, rankings: Iterable[SystemRanking]) -> ReviewerAnswer | None:
    """Answer with pass^k of the first ranking that has it, at the highest k that all its systems have."""
    for ranked in rankings:
        rows = [row for row in ranked.pass_rates.rows if row.items] if ranked.pass_rates else []
        k = min({row.system: row.k for row in rows}.values(), default=0)
        if k < 2:
            continue
        figures = []
        for row in rows:
            if row.k == k and (value := row.pass_hat_k.value) is not None:
                estimate = intervals.in_sentence(value, row.pass_hat_k.interval, views.PASS_FORM)
                figures.append(f"{estimate} for {row.system}, on {count(row.items, 'item')}")
        if ranked.automatic:
            on = f" by the automatic verdict {in_quotes(ranked.question)}"
        else:
            on = subject.on_questions(ranked.question)
        others = "The other systems are below." if figures[_MAX_PASS_RATES:] else ""
        detail = prose(f"pass^{k} is {'; '.join(figures[:_MAX_PASS_RATES])}.", others)
        return ReviewerAnswer(f"How often do all {k} runs pass{on}?", "", detail)
    return None


def write(subject: ReportData) -> ReportSection | None:
    """Write the section on results by system, or return None if there is nothing to rank."""
    raw_rankings = subject.rankings
    questions = ranking.questions(subject.evidence)
    if not questions:
        return None
    if not (subject.study or subject.evidence.systems or pairwise_outcomes.compares(questions[0])):
        return None
    section = ReportSection("results", "Results by system")
    if subject.evidence.sealed:
        sentence = "Results by system are hidden until the study is closed."
        section.add(f"{sentence} Write the report again then.")
        question = _ONE_SYSTEM_QUESTION if len(subject.evidence.systems) == 1 else _QUESTION
        section.answers.append(ReviewerAnswer(question.format(on=""), "Withheld.", sentence))
        return section
    rankings = [_add_question(section, subject, ranked, number) for number, ranked in enumerate(raw_rankings, 1)]
    automatic = automatic_verdicts.rankings(subject)
    for number, ranked in enumerate(automatic, len(rankings) + 1):
        _add_question(section, subject, ranked, number)
    questions_by_method: dict[str, list[str]] = defaultdict(list)
    for ranked in rankings:
        if any(system.rank for system in ranked.systems):
            questions_by_method[_scored_by(subject, ranked)].append(ranked.question)
    for method, names in questions_by_method.items():
        section.methods.append(f"Systems were scored{subject.on_questions(*names)} by {method}.")
    section.methods.extend(dict.fromkeys(sentence for ranked in rankings for sentence in _tested_by(ranked)))
    if subject.evidence.runs and any(ranked.method.scoring.adjust for ranked in rankings):
        section.methods.append("A system’s runs of an item were averaged, so that each item weighs the same.")
    if any(ranked.pass_rates for ranked in rankings):
        section.methods.append(
            "pass@k and pass^k were estimated for each item from all its judged runs and averaged over items, with "
            "95% intervals from the Bayesian bootstrap over items, widened by one item at each end."
        )
    # A dependent question covers only some of each system's outputs, so it is no headline.
    headlines = [ranked for ranked in rankings if not ranked.follows][:_MAX_REVIEWER_ANSWERS]
    for ranked in headlines:
        on = subject.on_questions(ranked.question) if len(rankings) > 1 else ""
        section.answers.append(_score_answer(ranked, on))
    if others := [ranked.question for ranked in rankings if ranked not in headlines]:
        section.answers.append(
            ReviewerAnswer("And on the others?", "", f"The results{subject.on_questions(*others)} are below.")
        )
    if passes := _pass_answer(subject, [*headlines, *automatic]):
        section.answers.append(passes)
    return section
