"""Writes the report's section on how often raters disagreed, and whether a rule or an expert settled it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from annotator.base.words import count, plural_of
from annotator.lead.adjudication import audit_estimate, budget, ruling_list
from annotator.lead.analysis.agreement import part_answers
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import QuestionEvidence, unit_codes
from annotator.lead.report import part_tables
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts, is_simulated
from annotator.lead.report.sections import ChartFigure, Heading, ReportSection, ReviewerAnswer, Tone
from annotator.lead.report.study_counts import Census
from annotator.lead.report.wording import (
    NONE,
    estimate,
    estimate_cell,
    figure,
    has,
    in_quotes,
    joined,
    prose,
    share,
    span,
    was,
)
from annotator.model.cases import FinalLabel, Outcome, Reason, Status
from annotator.model.charts import Bars, ChartRow
from annotator.model.experts import NOT_COVERED, Audit, Merges
from annotator.model.values import Value
from annotator.stats.codes import CodedColumn, first_rows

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
_REASONS = {
    Reason.DISAGREEMENT: "raters disagree",
    Reason.UNSURE: "a rater was unsure",
    Reason.BAD_ITEM: "flagged as a bad item",
    Reason.ESCALATE: "a rater asked for an expert",
    Reason.SKIPPED: "skipped",
    Reason.ANSWER: "an answer that the plan sends to an expert",
    Reason.METADATA: "an item that the plan sends to an expert",
    Reason.CHANGED: "changed since its ruling",
    Reason.REQUESTED: "sent by the lead",
    Reason.AUDIT: "also drawn for the audit",
    Reason.CONFLICT: "experts differ",
}
_MAX_CONFUSED_PAIRS = 8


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


def _is_comment(asked: QuestionEvidence) -> bool:
    """Tell whether a question is an optional box for free text, whose answers no one expects to match."""
    return asked.question is not None and asked.question.is_free_text and not asked.question.required


def _labels(asked: QuestionEvidence) -> CodedColumn[FinalLabel]:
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
    nouns = {asked.parts.noun if asked.parts else "" for asked in subject.questions if not _is_comment(asked)}
    return f"{nouns.pop()} label".strip() if len(nouns) == 1 else "label"


def _add_label_statuses(section: ReportSection, subject: ReportData) -> None:
    labels = {asked.name: _labels(asked) for asked in subject.questions if not _is_comment(asked)}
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


def _add_adjudication(section: ReportSection, subject: ReportData, study: StudyFacts, merged: int) -> None:
    """Add how many disputes experts settled. `merged` is the number of cases that lay outside their budget."""
    census = study.census
    ruled = sum(was_ruled for _, was_ruled in census.ruled)
    rate_sentence = ""
    if ruled:
        rate_sentence = (
            f"{count(len(census.adjudicators), 'expert')} adjudicated {ruled:,} of "
            f"{count(len(census.ruled), f'judged {subject.unit_noun}')}, or {estimate(*share(census.ruled), '.1%')}."
        )
    open_sentence = f"A ruling is still awaited in {count(census.open_cases, 'case')}." if census.open_cases else ""
    section.add(
        Heading("Adjudication"),
        prose(rate_sentence or "The study records no ruling on a dispute.", open_sentence, _reasons_sentence(census)),
    )
    section.methods += filter(None, [rate_sentence, open_sentence])
    if ruled:
        section.add_method(*_decided_parts(subject))

    merged_sentence = f"For want of an expert, {count(merged, 'case')} {was(merged)} merged." if merged else ""
    question = "Were disputes settled?"
    detail = prose(rate_sentence, open_sentence, merged_sentence)
    if census.open_cases or merged:
        section.answers.append(ReviewerAnswer(question, "Not all." if ruled else "Not yet.", detail, Tone.WARN))
    elif ruled and census.undone:
        section.answers.append(ReviewerAnswer(question, "So far.", prose(detail, "Rating is not finished.")))
    elif ruled:
        section.answers.append(ReviewerAnswer(question, "Yes.", detail, Tone.GOOD))

    if census.outcomes.total():
        section.add(_rulings_paragraph(subject, census))
        _add_expert_limits(section, census, ruled)
        _add_causes(section, subject, study)


def _decided_parts(subject: ReportData) -> Iterator[str]:
    """Yield how many labels of parts the rulings gave, since a case holds only the disputed parts."""
    for asked in subject.questions:
        if not asked.parts:
            continue
        labels = _labels(asked)
        if decided := labels.map(lambda label: label.status).counter()[Status.ADJUDICATED]:
            audited = ", audits included" if subject.study and subject.study.census.audited else ""
            yield (
                f"Rulings gave {decided:,} of the {len(labels):,} labels of {plural_of(asked.parts.noun)}"
                f"{subject.on_questions(asked.name)}{audited}."
            )


def _reasons_sentence(census: Census) -> str:
    """Say why the open cases are open, if there are any."""
    reasons = joined((f"{_REASONS[why]} ({number:,})" for why, number in census.reasons.most_common()), 12)
    if not reasons:
        return ""
    several = "; a case can have several" if census.reasons.total() > census.open_cases else ""
    return f"Their reasons: {reasons}{several}."


def _rulings_paragraph(subject: ReportData, census: Census) -> str:
    """Describe the conditions under which the standing rulings were made."""
    rulings = census.outcomes.total()
    if subject.evidence.systems:
        shown = "the outputs in a new order and the raters’ answers, with no name of a system or rater"
    else:
        shown = "the raters’ answers, without their names"
    sentences = [f"A case shows its expert {shown}."]
    if census.answered_first:
        sentences.append(
            f"In {census.answered_first:,} of {count(rulings, 'case')} the expert answered before seeing those answers."
        )
    if census.audited:
        sentences.append(f"Of {count(rulings, 'standing ruling')}, {census.audited:,} came from the audit.")
    if census.by_packet:
        sentences.append(
            f"{count(census.by_packet, 'ruling')} came back in an expert’s packet, which shows no earlier rulings."
        )
    if census.changed_since:
        sentences.append(
            f"The judgments behind {count(census.changed_since, 'ruling')} changed after the expert saw them."
        )
    if ambiguous := census.outcomes[Outcome.AMBIGUOUS]:
        sentences.append(f"{count(ambiguous, subject.unit_noun)} {was(ambiguous)} found ambiguous.")
    experts = sorted(f"{subject.names[name]} ({number:,})" for name, number in census.experts.items())
    sentences.append(f"Rulings by expert: {joined(experts)}.")
    return prose(*sentences)


def _add_expert_limits(section: ReportSection, census: Census, ruled: int) -> None:
    rulings = census.outcomes.total()
    if simulated := sum(number for name, number in census.experts.items() if is_simulated(name)):
        sentence = f"The expert was simulated in {simulated:,} of {count(rulings, 'ruling')}."
        section.add_method(sentence)
        section.limits.append(sentence)
    if census.had_rated:
        sentence = f"In {census.had_rated:,} of {count(rulings, 'ruling')} the expert was also one of the raters."
        section.add_method(sentence)
        section.limits.append(f"{sentence} Such a ruling is no independent opinion.")
    if ruled and len(census.adjudicators) == 1:
        section.limits.append(
            "One expert settled every dispute that was adjudicated, so those labels follow one person’s view."
        )


def _add_causes(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    """Add the table of the causes that experts gave, and of the answers that raters confused most."""
    costs = ruling_list.costs(ruling_list.standing(study.file))
    rows = []
    for cost in (*costs.causes, *costs.pairs[:_MAX_CONFUSED_PAIRS]):
        if isinstance(cost.what, str):
            title = cost.what.replace("_", " ").capitalize()
        else:
            title = f"Confused: {subject.names.text(cost.what.answers)}{subject.on_questions(cost.what.question)}"
        rulings = f"{len(cost.cases):,} of {cost.among:,}"
        rows.append([title, rulings, figure(cost.share, ".1%"), span(cost.interval, ".1%")])
    note = "The cause is the expert’s own"
    if costs.without_cause:
        note += f", and {len(costs.without_cause):,} of {count(study.census.outcomes.total(), 'ruling')} gave none"
    note += "."
    header = "Cause, or answers confused", "Rulings", "Share", "95% interval"
    section.add(ReportTable("causes", "What the rulings were about", header, rows, "lrrr", note))


def _add_budget(section: ReportSection, merged: Merges) -> None:
    if merged.cases:
        drawn = f", {merged.drawn:,} of them by a draw among tied votes" if merged.drawn else ""
        cases = count(merged.cases, "case")
        sentence = f"{cases} lay outside the experts’ budget and {was(merged.cases)} merged unseen{drawn}."
        section.add_method(sentence)
        section.limits.append(sentence)


def _audit_scope(subject: ReportData, study: StudyFacts, audit: Audit) -> str:
    """Say which units and questions the audit's rate does not speak for. Return "" if it speaks for all."""
    others = study.census.units - audit.overall.checked - audit.overall.unaudited
    checked = {errors.question for errors in audit.questions if errors.checked}
    unchecked = [
        in_quotes(subject.question_title(asked.name))
        for asked in subject.questions
        if asked.name not in checked and not _is_comment(asked)
    ]
    parts = []
    if others > 0:
        parts.append(
            f"the other {count(others, f'judged {subject.unit_noun}')} (decided, open, unfinished or left out)"
        )
    if unchecked:
        parts.append(f"the labels on {joined(unchecked)}")
    return f"That rate does not cover {' or '.join(parts)}." if parts else ""


def _add_audit(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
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


def write(subject: ReportData) -> ReportSection:
    """Write the section on disagreement and adjudication."""
    section = ReportSection("disputes", "Disagreement and adjudication")
    if not subject.judgments:
        section.add("There are no judgments yet, so nothing is disputed.")
        return section
    header = "Question", "Rated twice", "With a disagreement", "Share", "95% interval"
    questions = [asked for asked in subject.questions if not _is_comment(asked)]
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
    _add_label_statuses(section, subject)
    merged = budget.merges(study.file)
    _add_adjudication(section, subject, study, merged.cases)
    _add_budget(section, merged)
    if audit_estimate.is_on(study.file):
        _add_audit(section, subject, study)
    else:
        section.limits.append("The study records no audit, which would show how often raters are wrong together.")
    return section
