"""Writes the part of the report on the audit of labels that raters settled without an expert."""

from annotator.base.words import count
from annotator.lead.adjudication import audit_estimate
from annotator.lead.report.label_statuses import is_comment
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts
from annotator.lead.report.sections import Heading, ReportSection, ReviewerAnswer
from annotator.lead.report.wording import (
    NONE,
    estimate,
    estimate_cell,
    figure,
    in_quotes,
    joined,
    prose,
    span,
    was,
)
from annotator.model.experts import NOT_COVERED, Audit


def _audit_scope(subject: ReportData, study: StudyFacts, audit: Audit) -> str:
    """Say which units and questions the audit's rate does not speak for. Return "" if it speaks for all."""
    others = study.census.units - audit.overall.checked - audit.overall.unaudited
    checked = {errors.question for errors in audit.questions if errors.checked}
    unchecked = [
        in_quotes(subject.question_title(asked.name))
        for asked in subject.questions
        if asked.name not in checked and not is_comment(asked)
    ]
    parts = []
    if others > 0:
        parts.append(
            f"the other {count(others, f'judged {subject.unit_noun}')} (decided, open, unfinished or left out)"
        )
    if unchecked:
        parts.append(f"the labels on {joined(unchecked)}")
    return f"That rate does not cover {' or '.join(parts)}." if parts else ""


def add_audit(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    """Add how many wrong labels the audit found, and what it does not cover."""
    audit = audit_estimate.audit(study.file)
    overall = audit.overall
    noun = subject.unit_noun
    section.add(Heading("Audit"))
    if overall.share is None:
        section.add(f"The plan calls for an audit of settled {noun}s, and none has been checked yet.")
        section.limits.append(
            "The audit has checked nothing yet, so it is not known how often raters are wrong together."
        )
        return
    sentence = (
        f"An audit drew {overall.checked:,} at random of the {count(overall.checked + overall.unaudited, noun)} "
        f"that raters settled without an expert, and found a wrong label in {overall.wrong:,}, "
        f"or {estimate(overall.share, overall.interval, '.1%')}."
    )
    scope = _audit_scope(subject, study, audit)
    section.add_method(sentence, scope)
    verdict = "Estimated for some only." if scope else ""
    section.answers.append(ReviewerAnswer("How many labels are wrong?", verdict, prose(sentence, scope)))
    estimates = list(audit.questions)
    if len(estimates) != 1:
        estimates.append(overall)
    rows = [
        [
            errors.question or "Any question",
            f"{errors.checked:,}",
            f"{errors.wrong:,}",
            figure(errors.share, ".1%"),
            span(errors.interval, ".1%"),
            f"{errors.unaudited:,}",
            NONE if errors.remaining is None else estimate_cell(errors.remaining, errors.remaining_interval, ",.0f"),
        ]
        for errors in estimates
    ]
    header = "Question", "Checked", "Wrong", "Share", "95% interval", "Unaudited", "Wrong among those"
    note = NOT_COVERED
    if study.settings.form.has_parts:
        note += f" It counts {noun}s, and one is wrong if the label of any of its parts is."
    section.add(ReportTable("audit", f"Wrong labels among settled {noun}s", header, rows, "lrrrrrr", note))
    remarks = []
    if left_out := joined(f"{number:,} {why.replace('_', ' ')}" for why, number in audit.left_out.items()):
        remarks.append(f"Drawn and left out: {left_out}.")
    if audit.swayed:
        remarks.append(f"In {count(audit.swayed, noun)} the expert first differed and then sided with the raters.")
    if audit.not_blind:
        remarks.append(f"{count(audit.not_blind, noun)} {was(audit.not_blind)} decided with no first answer.")
        section.limits.append(
            f"In {audit.not_blind:,} of {count(overall.checked, f'audited {noun}')} the expert gave no answer before "
            "seeing the raters’, so the audit may understate their errors."
        )
    section.add(prose(*remarks))
