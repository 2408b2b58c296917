"""Writes the part of the report on the cases that experts decided, or had no budget for."""

from collections.abc import Iterator

from annotator.base.words import count, plural_of
from annotator.lead.adjudication import ruling_list
from annotator.lead.report.label_statuses import counted_labels
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts, is_simulated
from annotator.lead.report.sections import Heading, ReportSection, ReviewerAnswer, Tone
from annotator.lead.report.study_counts import Census
from annotator.lead.report.wording import (
    estimate,
    figure,
    joined,
    prose,
    share,
    span,
    was,
)
from annotator.model.cases import Outcome, Reason, Status
from annotator.model.experts import Merges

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


def add_adjudication(section: ReportSection, subject: ReportData, study: StudyFacts, merged: int) -> None:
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
        labels = counted_labels(asked)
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


def add_budget(section: ReportSection, merged: Merges) -> None:
    """Add how many cases were merged because they lay outside the experts' budget."""
    if merged.cases:
        drawn = f", {merged.drawn:,} of them by a draw among tied votes" if merged.drawn else ""
        cases = count(merged.cases, "case")
        sentence = f"{cases} lay outside the experts’ budget and {was(merged.cases)} merged unseen{drawn}."
        section.add_method(sentence)
        section.limits.append(sentence)
