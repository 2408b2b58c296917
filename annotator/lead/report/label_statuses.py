"""Writes the part of the report that says how the labels were settled."""

from collections import Counter
from collections.abc import Iterator

from annotator.base.words import count, plural_of
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import QuestionEvidence
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData
from annotator.lead.report.sections import ChartFigure, ReportSection
from annotator.lead.report.wording import (
    has,
    joined,
    prose,
    was,
)
from annotator.model.cases import FinalLabel, Status
from annotator.model.charts import Bars, ChartRow
from annotator.stats.codes import CodedColumn

_RULES = {
    "votes": "the commonest answer",
    "mean": "the mean",
    "median": "the median",
    "worst": "the most severe answer",
    "mean_rank": "the mean rank",
    "votes-then-worst": "the most severe of the tied answers",
    "majority": "what most raters marked",
    "central": "the text nearest to the others",
    "dawid-skene": "the Dawid-Skene model",
    "draw": "a seeded draw among tied votes",
}
_STATUSES = {
    Status.UNANIMOUS: "Raters agreed",
    Status.SINGLE: "One judgment",
    Status.MERGED: "Merged by rule",
    Status.ADJUDICATED: "Decided by an expert",
    Status.AMBIGUOUS: "Found ambiguous",
    Status.EXCLUDED: "Excluded",
    Status.UNRESOLVED: "In an open case",
    Status.PENDING: "Awaiting judgments",
}


def is_comment(asked: QuestionEvidence) -> bool:
    """Tell whether a question is an optional box for free text, whose answers no one expects to match."""
    return asked.question is not None and asked.question.is_free_text and not asked.question.required


def counted_labels(asked: QuestionEvidence) -> CodedColumn[FinalLabel]:
    """Return a question's labels, but for those that were not asked for, or are optional and have no answer."""
    required = asked.question is None or asked.question.required
    labels = CodedRecords.of(asked.labels).shapes
    return labels.only(labels.where(lambda label: label.asked and (required or label.votes or label.value is not None)))


def _part_label_notes(subject: ReportData) -> Iterator[str]:
    """Yield what a label is about, for each question that is asked for each part."""
    for asked in subject.questions:
        if asked.parts:
            on = subject.on_questions(asked.name)
            yield f"A label{on} is about one {asked.parts.noun} of one {asked.about.value}."
            if asked.question and asked.question.stops_at_failure:
                yield f"Unanswered {plural_of(asked.parts.noun)} after a first failure are not counted."


def _label_noun(subject: ReportData) -> str:
    """Return "label", with the kind of part if every label is about one, as in "sentence label"."""
    nouns = {asked.parts.noun if asked.parts else "" for asked in subject.questions if not is_comment(asked)}
    return f"{nouns.pop()} label".strip() if len(nouns) == 1 else "label"


def add_label_statuses(section: ReportSection, subject: ReportData) -> None:
    """Add how many labels have each status, and by which rules answers were merged."""
    labels = {asked.name: counted_labels(asked) for asked in subject.questions if not is_comment(asked)}
    by_question = {name: of_question.map(lambda label: label.status).counter() for name, of_question in labels.items()}
    total = sum(by_question.values(), Counter[Status]())
    present = [status for status in Status if total[status]]
    rows = [
        [name, f"{statuses.total():,}", *(f"{statuses[status]:,}" for status in present)]
        for name, statuses in by_question.items()
    ]
    questions = [asked.question for asked in subject.evidence.asked.values() if asked.question]
    notes = list(_part_label_notes(subject))
    if subject.study and subject.study.census.audited:
        notes.append("Those decided by an expert include the audited ones.")
    if any(question.tolerance for question in questions):
        notes.append("Answers within a question’s tolerance count as agreed.")
    if not all(question.required for question in questions):
        notes.append("Optional comments, and optional questions that were left blank, are not counted.")
    note = prose(*notes)
    header = "Question", "Labels", *(_STATUSES[status] for status in present)
    alignment = "l".ljust(len(header), "r")  # The question on the left, and each count on the right.
    section.add(ReportTable("labels", "How the labels were settled", header, rows, alignment, note))
    if len(present) > 1:
        bars = tuple(
            ChartRow(_STATUSES[status], total[status], beside=(f"{total[status] / total.total():.1%}",))
            for status in present
        )
        section.add(
            ChartFigure(Bars("Labels", bars, "Labels", ("Share",)), f"All {total.total():,} labels, by status.")
        )
    rules = Counter[str | None]()
    for of_question in labels.values():
        merged_labels = of_question.only(of_question.where(lambda label: label.status is Status.MERGED))
        rules.update(merged_labels.map(lambda label: label.rule).counter())
    noun = _label_noun(subject)
    if rules:
        rule_names = []
        for rule, number in rules.most_common():
            name = _RULES.get(rule or "", f"{rule}")
            rule_names.append(f"{name} ({number:,})" if len(rules) > 1 else name)
        merged = rules.total()
        section.add_method(
            f"{count(merged, noun)} {was(merged)} merged from differing answers by {joined(rule_names)}."
        )
    if lacking := total[Status.PENDING] + total[Status.UNRESOLVED]:
        kinds = {"awaiting judgments": total[Status.PENDING], "in open cases": total[Status.UNRESOLVED]}
        why = joined(f"{number:,} {kind}" if number < lacking else kind for kind, number in kinds.items() if number)
        section.limits.append(f"Of {count(total.total(), noun)}, {lacking:,} {has(lacking)} no value yet ({why}).")
    if single := total[Status.SINGLE]:
        section.limits.append(
            f"{count(single, noun)} {has(single)} only one judgment behind {'it' if single == 1 else 'them'}."
        )
