"""Writes the report's section on whether an LLM judge can replace a rater."""

from collections.abc import Sequence

from annotator.base.words import count
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData
from annotator.lead.report.sections import Heading, Notes, ReportSection, ReviewerAnswer, Tone
from annotator.lead.report.wording import NONE, estimate_cell, in_quotes, joined, prose, was
from annotator.model.judges import SCORES, JudgeFigure, JudgeReport, JudgeStanding

_METHOD = (
    "A judge is a model, and never counts as a rater. The alternative annotator test (Calderon, Reichart and Dror, "
    "2025) leaves out each rater in turn, and asks whether the judge matches the other raters at least as well, within "
    "a margin ε. A judge passes if it does so for half of the raters or more."
)
_STANDINGS = {JudgeStanding.PASSES: "Passes", JudgeStanding.FAILS: "Does not pass", JudgeStanding.UNTESTED: "Untested"}


def _cell(measure: JudgeFigure | None) -> str:
    if measure is None:
        return NONE
    if measure.value is None:
        return "undefined"
    return estimate_cell(measure.value, measure.interval, ".1%" if measure.share else ".3f")


def _summary_table(key: str, on: str, reports: Sequence[JudgeReport]) -> ReportTable:
    score = "accuracy" if any("accuracy" in report.scores for report in reports) else "mae"
    rows = [
        [
            report.judge,
            f"{report.verdicts:,}",
            f"{report.unparsable:,}",
            _cell(report.scores.get(score)),
            f"{sum(duel.won for duel in report.test.duels)} of {len(report.test.duels)}" if report.test else NONE,
            _STANDINGS[report.standing],
        ]
        for report in reports
    ]
    score_title = "Accuracy" if score == "accuracy" else "Mean error"
    header = "Judge", "Verdicts", "Unparsable", f"{score_title} (95% interval)", "Raters matched", "Test"
    return ReportTable(key, f"Judges against the people{on}", header, rows, "lrrrrl")


def _add_details(section: ReportSection, subject: ReportData, key: str, report: JudgeReport) -> None:
    """Add one judge's figures on one question, beside those of the people."""
    who = report.judge + subject.on_questions(report.question)
    rows = [[SCORES.get(name, name), _cell(score), NONE, f"{score.count:,}"] for name, score in report.scores.items()]
    rows += [
        [comparison.name, _cell(comparison.judge), _cell(comparison.people), f"{comparison.judge.count:,}"]
        for comparison in (*report.agreement, *report.biases)
    ]
    if report.flips:
        rows.append(["Changes its verdict with the order", _cell(report.flips), NONE, f"{report.flips.count:,}"])
    counts = "; ".join(f"{tally.number:,} {tally.what}" for tally in report.counts)
    header = "Figure", "Judge (95% interval)", "People (95% interval)", "Units"
    section.add(
        Heading(who),
        report.headline,
        ReportTable(key, f"The judge {who}", header, rows, "lrrr", f"Units: {counts}." if counts else ""),
    )
    if any(estimate.judge.count > estimate.people.count for estimate in report.estimates):
        rows = [
            [estimate.system or "All items", *map(_cell, (estimate.people, estimate.judge, estimate.powered))]
            for estimate in report.estimates
        ]
        note = "Both is the prediction-powered estimate: the judge’s verdicts, corrected by the people’s."
        header = "System", "People (95% interval)", "Judge (95% interval)", "Both (95% interval)"
        section.add(
            ReportTable(f"{key}-joined", f"{report.estimated}, with the judge {who}", header, rows, "lrrr", note)
        )
    section.add(Notes([subject.names.text(note) for note in report.notes]))
    if biased := [bias.name for bias in report.biases if bias.differs]:
        section.limits.append(
            f"The judge {who} differs from the people by more than noise in {joined(map(in_quotes, biased))}."
        )


def write(subject: ReportData) -> ReportSection | None:
    """Write the section on LLM judges, or return None if there is no judge."""
    if (judged := subject.choices.judged(subject.evidence)) is None:
        return None
    section = ReportSection("judges", "Model judges")
    epsilon = subject.choices.epsilon
    section.add(prose(_METHOD, f"Here ε is {epsilon:g}.", *judged.notes))
    for number, question in enumerate(dict.fromkeys(report.question for report in judged.reports), 1):
        reports = [report for report in judged.reports if report.question == question]
        section.add(_summary_table(f"judges-{number}", subject.on_questions(question), reports))
    for number, report in enumerate(judged.reports, 1):
        _add_details(section, subject, f"judge-{number}", report)
    tested = [report for report in judged.reports if report.test]
    passed = [
        report.judge + subject.on_questions(report.question)
        for report in tested
        if report.standing is JudgeStanding.PASSES
    ]
    question = "Can a model stand in?"
    test = f"the alternative annotator test (ε = {epsilon:g})"
    if not tested:
        section.answers.append(
            ReviewerAnswer(question, "Not tested.", "No judge shares enough answers with two raters.")
        )
        return section
    judges = len({report.judge for report in tested})
    outcome = f"{joined(passed, 4)} passed" if passed else "none passed"
    if len(tested) == 1:
        outcome = "it passed" if passed else "it did not pass"
    section.methods.append(
        f"{count(judges, 'model judge')} {was(judges)} compared with the raters by {test}; {outcome}."
    )
    detail = f"{joined(passed, 4) or 'No judge'} passed {test}."
    if not passed:
        verdict = "Not shown."
    elif len(passed) == len(judged.reports):
        verdict = "Yes."
    else:
        verdict = "In part."
    section.answers.append(ReviewerAnswer(question, verdict, detail, Tone.GOOD if passed else Tone.PLAIN))
    return section
