"""Writes the report's section on whether an LLM judge can replace a rater."""

from collections.abc import Sequence
from dataclasses import replace

from annotator.base.words import count, plural_of
from annotator.lead.analysis.judges import views
from annotator.lead.report import automatic_verdicts, part_tables
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData
from annotator.lead.report.sections import Heading, Notes, ReportSection, ReviewerAnswer, Tone
from annotator.lead.report.wording import NONE, curl_quotes, estimate_cell, in_quotes, joined, prose, was
from annotator.model.judges import (
    NEAR_ALPHA,
    RECALL_GAP,
    SCORE_GAP,
    SCORES,
    WIDE_RECALL_GAP,
    JudgeFigure,
    JudgeReport,
    JudgeStanding,
)

_METHOD = (
    "A judge is a model, and never counts as a rater. The alternative annotator test (Calderon, Reichart and Dror, "
    "2025) leaves out each rater in turn, and asks whether the judge matches the other raters at least as well, within "
    "a margin ε. A judge passes that test if it does so for half of the raters or more. Giving the commonest answer "
    "every time can be enough for that. So to replace a rater, a judge must also reach an α with the raters of "
    f"{NEAR_ALPHA:.0%} of their own, and significantly more than half. Theirs must be above chance. Its recall of a "
    f"rare answer may lie at most {100 * WIDE_RECALL_GAP:.0f} points below a rater’s, and at most "
    f"{100 * RECALL_GAP:.0f} where the gap is significant. On no kind of criterion, sentence or step may its "
    f"recall lie significantly more than {100 * RECALL_GAP:.0f} points below. Its score of a system may not be both "
    f"more than {SCORE_GAP:.0%} of the scale from the raters’, and significantly further than theirs are "
    "from each other."
)
_QUESTION = "Can a model replace a rater?"
_MAX_HEADLINES = 2  # On the first screen.
_MAX_RARE_ANSWERS = 12
_MAX_MISSED_PARTS = 5


def _cell(measure: JudgeFigure | None) -> str:
    if measure is None:
        return NONE
    if measure.value is None:
        return "undefined"
    return estimate_cell(measure.value, measure.interval, ".1%" if measure.share else ".3f")


def _parts_note(reports: Sequence[JudgeReport]) -> str:
    """Say what the figures of a question with parts count."""
    noun = reports[0].part_noun
    if not noun:
        return ""
    sentences = [f"A verdict is about one {noun}, and accuracy pools all {plural_of(noun)}."]
    if any("first_error" in report.scores for report in reports):
        sentences.append(
            "First-error accuracy is the share of outputs in which the judge and the labels name the same first "
            "failure, or both none."
        )
    if any(report.macro_f1 for report in reports):
        sentences.append("Macro F1 is taken against each rater, and not against the labels.")
    return prose(*sentences)


def _part_table(subject: ReportData, key: str, title: str, view: views.JudgeTable, align: str = "l") -> ReportTable:
    """Return a table of a judge's tags or parts for print."""
    rows = [
        [part_tables.quote(subject, cell) or NONE if isinstance(cell, str) else _cell(cell) for cell in row]
        for row in view.rows
    ]
    return ReportTable(key, title, view.header, rows, align.ljust(len(view.header), "r"), view.caption)


def _add_parts(section: ReportSection, subject: ReportData, key: str, who: str, report: JudgeReport) -> None:
    """Add a judge's figures by tag, and the parts that it gets wrong repeatedly."""
    section.add(_part_table(subject, f"{key}-tags", f"The judge {who}, by tag", views.by_tag(report)))
    # The view cuts long words short, so they are masked first.
    repeated = [replace(part, text=subject.names.text(part.text)) for part in report.missed_parts if part.wrong > 1]
    view = views.missed_parts(replace(report, missed_parts=tuple(repeated[:_MAX_MISSED_PARTS])))
    title = f"The {plural_of(report.part_noun)} that the judge {who} gets wrong most often"
    section.add(_part_table(subject, f"{key}-missed", title, view, "lrrll"))


def _summary_table(key: str, on: str, reports: Sequence[JudgeReport]) -> ReportTable:
    score = "accuracy" if any("accuracy" in report.scores for report in reports) else "mae"
    of_parts = {
        "First-error accuracy": [report.scores.get("first_error") for report in reports],
        "Macro F1 with raters": [report.macro_f1.judge if report.macro_f1 else None for report in reports],
    }
    of_parts = {title: column for title, column in of_parts.items() if any(column)}
    rows = [
        [
            report.judge,
            f"{report.verdicts:,}",
            f"{report.unparsable:,}",
            _cell(report.scores.get(score)),
            *(_cell(column[row]) for column in of_parts.values()),
            f"{sum(duel.won for duel in report.test.duels)} of {len(report.test.duels)}" if report.test else NONE,
            _cell(report.alpha),
            views.can_replace(report),
        ]
        for row, report in enumerate(reports)
    ]
    score_title = "Accuracy" if score == "accuracy" else "Mean error"
    header = (
        "Judge",
        "Verdicts",
        "Unparsable",
        f"{score_title} (95% interval)",
        *of_parts,
        "Raters matched",
        "α",
        "Can replace",
    )
    align = "l".ljust(len(header) - 1, "r") + "l"
    return ReportTable(key, f"LLM judges against the people{on}", header, rows, align, _parts_note(reports))


def _rare_answers_table(subject: ReportData, key: str, who: str, report: JudgeReport) -> ReportTable:
    view = views.rare_answers(report)
    rows = [
        [subject.names.text(answer.label), _cell(answer.judge), _cell(answer.people), f"{answer.judge.count:,}"]
        for answer in report.rare_answers[:_MAX_RARE_ANSWERS]
    ]
    rest = len(report.rare_answers) - len(rows)
    note = prose(view.caption, f"Not listed: {count(rest, 'answer')} with a smaller shortfall." if rest else "")
    header = "Answer", "Judge (95% interval)", "Another rater (95% interval)", "Answers"
    return ReportTable(key, f"{view.title} by the judge {who}", header, rows, "lrrr", note)


def _estimates_table(subject: ReportData, key: str, who: str, report: JudgeReport) -> ReportTable:
    rows = [
        [
            estimate.system or "All items",
            _cell(estimate.people),
            _cell(estimate.judge),
            NONE if estimate.powered.value is None else _cell(estimate.powered),
            f"{estimate.people.count:,}",
            f"{estimate.judge.count:,}",
        ]
        for estimate in report.estimates
    ]
    note = f"Brackets hold 95% intervals. Both is the prediction-powered estimate. {views.estimates_caption(report)}"
    header = "System", "People, where they checked", "Judge", "Both", "Checked", "Verdicts"
    title = f"{subject.names.text(report.estimated)}, with the judge {who}"
    return ReportTable(key, title, header, rows, "lrrrrr", note)


def _add_details(section: ReportSection, subject: ReportData, key: str, report: JudgeReport) -> None:
    """Add one judge's figures on one question, beside those of the people."""
    who = report.judge + subject.on_questions(report.question)
    rows = [[SCORES.get(name, name), _cell(score), NONE, f"{score.count:,}"] for name, score in report.scores.items()]
    rows += [
        [comparison.name, _cell(comparison.judge), _cell(comparison.people), f"{comparison.judge.count:,}"]
        for comparison in (*report.beside_raters, *report.biases)
    ]
    if report.flips:
        rows.append(["Changes its verdict with the order", _cell(report.flips), NONE, f"{report.flips.count:,}"])
    counts = "; ".join(f"{tally.number:,} {tally.what}" for tally in report.counts)
    header = "Figure", "Judge (95% interval)", "People (95% interval)", "Of" if report.part_noun else "Verdicts"
    note = f"Verdicts: {counts}." if counts else ""
    if report.part_noun:
        counted = f"“Of” counts {plural_of(report.part_noun)}, or outputs for a first error or a whole output’s score."
        note = prose(counted, f"Counts: {counts}." if counts else "")
    section.add(
        Heading(who),
        subject.names.text(report.headline),
        _rare_answers_table(subject, f"{key}-rare", who, report),
        ReportTable(key, f"The judge {who}", header, rows, "lrrr", note),
    )
    if report.part_noun:
        _add_parts(section, subject, key, who, report)
    if any(estimate.judge.count > estimate.people.count for estimate in report.estimates):
        section.add(_estimates_table(subject, f"{key}-joined", who, report))
    section.add(Notes([subject.printed(note) for note in report.notes]))
    if report.picked_by_verdict:
        section.chief_limits.append(
            f"People checked some verdicts of a judge{subject.on_questions(report.question)} far more often than "
            "others. Rates and scores from their judgments alone describe what they checked, and not all items."
        )
    if biased := [bias.name for bias in report.biases if bias.differs]:
        section.limits.append(
            f"The judge {who} differs significantly from the people in {joined(map(in_quotes, biased))}."
        )


def _reviewer_answer(subject: ReportData, reports: Sequence[JudgeReport]) -> ReviewerAnswer:
    """Answer whether a judge can replace a rater, with the reasons if there are few judges and questions."""
    passed = [report for report in reports if report.standing is JudgeStanding.PASSES]
    if len(reports) <= _MAX_HEADLINES:
        sentences = []
        for report in reports:
            opening = f"On {in_quotes(report.question)}: " if subject.on_questions(report.question) else ""
            sentences.append(opening + subject.names.text(report.headline))
        detail = " ".join(sentences)
    else:
        names = joined((report.judge + subject.on_questions(report.question) for report in passed), 4)
        detail = f"Of {len(reports):,} pairings of a judge and a question, that is shown for {names or 'none'}."
    if all(report.standing is JudgeStanding.UNTESTED for report in reports):
        return ReviewerAnswer(_QUESTION, "Not known.", detail)
    if all(report.has_shown_fault for report in reports):
        return ReviewerAnswer(_QUESTION, "No.", detail, Tone.WARN)
    if not passed:
        return ReviewerAnswer(_QUESTION, "Not shown.", detail, Tone.WARN)
    if len(passed) < len(reports):
        return ReviewerAnswer(_QUESTION, "In part.", detail)
    return ReviewerAnswer(_QUESTION, "Yes.", detail, Tone.GOOD)


def _method_sentence(subject: ReportData, tested: Sequence[JudgeReport]) -> str:
    passed = [
        report.judge + subject.on_questions(report.question)
        for report in tested
        if report.standing is JudgeStanding.PASSES
    ]
    judges = len({report.judge for report in tested})
    if len(tested) == 1:
        outcome = f"it was {'' if passed else 'not '}shown to be able to replace a rater"
    else:
        outcome = f"{joined(passed, 4) or 'none'} {was(len(passed) or 1)} shown to be able to replace a rater"
    return (
        f"{count(judges, 'LLM judge')} {was(judges)} compared with the raters by the alternative annotator test "
        f"(ε = {subject.choices.epsilon:g}), by Krippendorff’s α and by recall of rare answers; {outcome}."
    )


def write(subject: ReportData) -> ReportSection | None:
    """Write the section on LLM judges, or return None if there is no judge and no automatic verdict."""
    compared = automatic_verdicts.compared(subject)
    answers = automatic_verdicts.answers(compared)
    automatic = [part for part in (automatic_verdicts.table(compared), automatic_verdicts.unmatched(subject)) if part]
    if (judged := subject.choices.judged(subject.evidence)) is None:
        return ReportSection("judges", "Automatic verdicts", [*automatic], answers) if automatic else None
    section = ReportSection("judges", "LLM judges", answers=answers)
    section.add(prose(_METHOD, f"Here ε is {subject.choices.epsilon:g}.", *map(curl_quotes, judged.notes)))
    for number, question in enumerate(dict.fromkeys(report.question for report in judged.reports), 1):
        reports = [report for report in judged.reports if report.question == question]
        section.add(_summary_table(f"judges-{number}", subject.on_questions(question), reports))
    for number, report in enumerate(judged.reports, 1):
        _add_details(section, subject, f"judge-{number}", report)
    if automatic:
        section.add(Heading("Automatic verdicts"), *automatic)
    if tested := [report for report in judged.reports if report.test]:
        section.methods.append(_method_sentence(subject, tested))
    if judged.reports:
        section.answers.append(_reviewer_answer(subject, judged.reports))
    return section
