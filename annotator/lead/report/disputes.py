"""Writes the report's section on how often raters disagreed, and whether a rule or an expert settled it."""

from collections.abc import Sequence

import numpy as np

from annotator.base.words import count
from annotator.lead.adjudication import audit_estimate, budget
from annotator.lead.analysis.agreement import part_answers
from annotator.lead.analysis.evidence import QuestionEvidence, unit_codes
from annotator.lead.report import part_tables
from annotator.lead.report.adjudication import add_adjudication, add_budget
from annotator.lead.report.audit import add_audit
from annotator.lead.report.label_statuses import add_label_statuses, is_comment
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData
from annotator.lead.report.sections import ReportSection
from annotator.lead.report.wording import (
    figure,
    share,
    span,
)
from annotator.model.values import Value
from annotator.stats.codes import first_rows


def _all_equal(values: Sequence[Value]) -> bool:
    return all(value == values[0] for value in values)


def _disagreement_row(asked: QuestionEvidence) -> list[str] | None:
    """Return a question's row in the table of disagreement, or None if no unit has two answers."""
    parts = part_answers.basis_of(asked)
    asked = part_answers.as_compared(asked)
    answers = asked.counted_in_columns()
    units = unit_codes(answers)
    values_by_unit = answers.shapes.distinct(lambda answer: repr(answer.value)).by_group(units)
    agree = asked.question.agree if asked.question else _all_equal
    rated_twice = np.bincount(units) > 1
    disagree = values_by_unit.where(lambda given: len(given) > 1 and not agree([answer.value for answer in given]))
    items = answers.items.only(first_rows(units)[rated_twice])
    outcomes = list(zip(items.values(), disagree[rated_twice].tolist(), strict=True))
    if not outcomes:
        return None
    rate, interval = share(outcomes)
    disputed = sum(differs for _, differs in outcomes)
    rated = count(len(outcomes), parts.unit) if parts else f"{len(outcomes):,}"
    return [asked.name, rated, f"{disputed:,}", figure(rate, ".1%"), span(interval, ".1%")]


def write(subject: ReportData) -> ReportSection:
    """Write the section on disagreement and adjudication."""
    section = ReportSection("disputes", "Disagreement and adjudication")
    if not subject.judgments:
        section.add("There are no judgments yet, so nothing is disputed.")
        return section
    header = "Question", "Rated twice", "With a disagreement", "Share", "95% interval"
    questions = [asked for asked in subject.questions if not is_comment(asked)]
    note = "Of all with two answers or more, those where any differ"
    if any(asked.question and asked.question.tolerance for asked in questions):
        note += " beyond the tolerance"
    for asked in questions:
        if (parts := part_answers.basis_of(asked)) and parts.first_failure:
            on = subject.on_questions(asked.name)
            note += f". Answers{on} agree if all name the same first failure, or all find none"
    rows = [row for row in map(_disagreement_row, questions) if row]
    if rows:
        section.add(ReportTable("disagreement", "How often raters disagreed", header, rows, "lrrrr", f"{note}."))
    else:
        section.add("Nothing was answered by two raters, so there is no disagreement to count.")
    for number, asked in enumerate(questions, 1):
        section.add(part_tables.example_disputes(subject, f"disputed-examples-{number}", asked))
    study = subject.study
    if not study:
        section.add("A table of ratings does not say how disagreements were settled.")
        return section
    add_label_statuses(section, subject)
    merged = budget.merges(study.file)
    add_adjudication(section, subject, study, merged.cases)
    add_budget(section, merged)
    if audit_estimate.is_on(study.file):
        add_audit(section, subject, study)
    else:
        section.limits.append("The study records no audit, which would show how often raters are wrong together.")
    return section
