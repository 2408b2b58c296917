"""How often raters disagreed, and how that was settled: by rule, by experts, or not yet."""

from collections import Counter, defaultdict

from annotator.base.words import count
from annotator.lead.adjudication import audit_estimate, budget, ruling_list
from annotator.lead.analysis.evidence import QuestionEvidence
from annotator.lead.report.parts import (
    NONE,
    ChartFigure,
    Heading,
    ReportSection,
    ReviewerAnswer,
    Tone,
    estimate,
    figure,
    has,
    joined,
    prose,
    share,
    span,
    was,
)
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import StudyFacts, Subject, is_simulated
from annotator.model.cases import Outcome, Status
from annotator.model.charts import Bars, ChartRow
from annotator.model.experts import NOT_COVERED, Merges
from annotator.model.values import Value

_RULES = {
    "votes": "the commonest answer",
    "mean": "the mean",
    "median": "the median",
    "worst": "the most severe answer",
    "mean_rank": "the mean rank",
    "majority": "what most raters marked",
    "central": "the text nearest to the others",
    "dawid-skene": "the Dawid-Skene model",
    "draw": "a seeded draw among tied votes",
}
_STATUSES = {
    Status.UNANIMOUS: "Raters agreed",
    Status.SINGLE: "One judgment",
    Status.MERGED: "Merged by rule",
    Status.ADJUDICATED: "Ruled by an expert",
    Status.AMBIGUOUS: "Ruled ambiguous",
    Status.EXCLUDED: "Excluded",
    Status.UNRESOLVED: "In an open case",
    Status.PENDING: "Awaiting judgments",
}
_PAIRS = 8  # Of confused answers.


def _disagreement(asked: QuestionEvidence) -> list[str]:
    given: dict[tuple[str, tuple[str, ...]], list[Value]] = defaultdict(list)
    for one in asked.counted():
        given[one.item, one.systems].append(one.value)
    agree = asked.question.agree if asked.question else lambda values: all(one == values[0] for one in values)
    parted = [(item, not agree(values)) for (item, _), values in given.items() if len(values) > 1]
    rate, interval = share(parted) if parted else (None, None)
    counts = f"{len(parted):,}", f"{sum(hit for _, hit in parted):,}"
    return [asked.name, *counts, figure(rate, ".1%"), span(interval, ".1%")]


def _labels(part: ReportSection, subject: Subject) -> None:
    asked = subject.evidence.asked.values()
    by_question = {one.name: Counter(label.status for label in one.labels if label.asked) for one in asked}
    total = sum(by_question.values(), Counter[Status]())
    present = [status for status in Status if total[status]]
    rows = [
        [name, f"{found.total():,}", *(f"{found[status]:,}" for status in present)]
        for name, found in by_question.items()
    ]
    audited = "Those ruled by an expert include the audited ones." * bool(
        subject.study and subject.study.census.audited
    )
    header = "Question", "Labels", *(_STATUSES[status] for status in present)
    part.add(ReportTable("labels", "How the labels were settled", header, rows, "l" + "r" * (len(header) - 1), audited))
    if len(present) > 1:
        bars = (ChartRow(_STATUSES[one], total[one], beside=(f"{total[one] / total.total():.1%}",)) for one in present)
        part.add(
            ChartFigure(Bars("Labels", tuple(bars), "Labels", ("Share",)), f"All {total.total():,} labels, by status.")
        )
    rules = Counter(label.rule for one in asked for label in one.labels if label.status is Status.MERGED)
    if rules:
        by = (_RULES.get(rule or "", f"{rule}") + f" ({n:,})" * (len(rules) > 1) for rule, n in rules.most_common())
        part.tell(
            f"{count(rules.total(), 'label')} {was(rules.total())} merged from differing answers by {joined(by)}."
        )
    if lacking := total[Status.PENDING] + total[Status.UNRESOLVED]:
        kinds = {"awaiting judgments": total[Status.PENDING], "in open cases": total[Status.UNRESOLVED]}
        said = joined(f"{n:,} " * (n < lacking) + kind for kind, n in kinds.items() if n)
        part.limits.append(f"Of {count(total.total(), 'label')}, {lacking:,} {has(lacking)} no value yet ({said}).")
    if single := total[Status.SINGLE]:
        part.limits.append(
            f"{count(single, 'label')} {has(single)} only one judgment behind {'it' if single == 1 else 'them'}."
        )


def _experts(part: ReportSection, subject: Subject, study: StudyFacts, merged: int) -> None:
    census = study.census
    ruled = sum(hit for _, hit in census.ruled)
    every = census.outcomes.total()
    waiting = f"A ruling is still awaited in {count(census.open_cases, 'case')}." * bool(census.open_cases)
    rate = (
        f"{count(len(census.adjudicators), 'expert')} adjudicated {ruled:,} of "
        f"{count(len(census.ruled), 'judged unit')}, "
        f"or {estimate(*share(census.ruled), '.1%')}."
        if ruled
        else ""
    )
    part.add(Heading("Adjudication"))
    several = census.reasons.total() > census.open_cases
    reasons = joined((f"{why.replace('_', ' ')} ({n:,})" for why, n in census.reasons.most_common()), 12)
    part.add(
        prose(
            rate or "The study records no ruling on a dispute.",
            waiting,
            f"Their reasons: {reasons}{'; a case can have several' * several}." * bool(reasons),
        )
    )
    part.methods += filter(None, [rate, waiting])
    if rate or waiting or merged:
        unseen = f"For want of an expert, {count(merged, 'case')} {was(merged)} merged." * bool(merged)
        tone = Tone.WARN if waiting or merged else Tone.GOOD
        verdict = "Yes." if tone is Tone.GOOD else "Not all." if ruled else "Not yet."
        part.answers.append(ReviewerAnswer("Were disputes settled?", verdict, prose(rate, waiting, unseen), tone))
    if not every:
        return
    ambiguous = census.outcomes[Outcome.AMBIGUOUS]
    part.add(
        prose(
            "A case shows its expert the outputs in a new order and the raters’ answers, "
            "with no name of a system or rater.",
            f"In {census.answered_first:,} of {count(every, 'case')} the expert answered before seeing those answers."
            * bool(census.answered_first),
            f"Of {count(every, 'standing ruling')}, {census.audited:,} came from the audit." * bool(census.audited),
            f"{count(census.by_packet, 'ruling')} came back in an expert’s packet, which shows no earlier rulings."
            * bool(census.by_packet),
            f"The judgments behind {count(census.changed_since, 'ruling')} changed after the expert saw them."
            * bool(census.changed_since),
            f"{count(ambiguous, 'unit')} {was(ambiguous)} ruled ambiguous." * bool(ambiguous),
            "Rulings by expert: "
            f"{joined(sorted(f'{subject.names[name]} ({n:,})' for name, n in census.experts.items()))}.",
        )
    )
    if made_up := sum(n for name, n in census.experts.items() if is_simulated(name)):
        said = f"The expert was simulated in {made_up:,} of {count(every, 'ruling')}."
        part.tell(said)
        part.limits.append(said)
    if census.had_rated:
        said = f"In {census.had_rated:,} of {count(every, 'ruling')} the expert had also rated the unit."
        part.tell(said)
        part.limits.append(f"{said} Such a ruling is no independent opinion.")
    if ruled and len(census.adjudicators) == 1:
        part.limits.append(
            "One expert settled every dispute that was ruled on, so those labels follow one person’s view."
        )
    costs = ruling_list.costs(ruling_list.standing(study.file))
    rows = [
        [
            one.what.replace("_", " ").capitalize()
            if isinstance(one.what, str)
            else f"Confused: {subject.names.text(one.what.answers)}" + subject.on(one.what.question),
            f"{len(one.cases):,} of {one.among:,}",
            figure(one.share, ".1%"),
            span(one.interval, ".1%"),
        ]
        for one in (*costs.causes, *costs.pairs[:_PAIRS])
    ]
    silent = f", and {len(costs.without_cause):,} of {count(every, 'ruling')} gave none" * bool(costs.without_cause)
    note = f"The cause is the expert’s own{silent}."
    header = "Cause, or answers confused", "Rulings", "Share", "95% CI"
    part.add(ReportTable("causes", "Why experts were needed", header, rows, "lrrr", note))


def _budget(part: ReportSection, merged: Merges) -> None:
    if merged.cases:
        drawn = f", {merged.drawn:,} of them by a draw among tied votes" * bool(merged.drawn)
        cases = count(merged.cases, "case")
        said = f"{cases} lay outside the experts’ budget and {was(merged.cases)} merged unseen{drawn}."
        part.tell(said)
        part.limits.append(said)


def _audit(part: ReportSection, study: StudyFacts) -> None:
    found = audit_estimate.audit(study.file)
    overall = found.overall
    part.add(Heading("Audit"))
    if overall.share is None:
        part.add("The plan calls for an audit of settled units, and none has been checked yet.")
        return
    said = (
        f"In an audit of {count(overall.checked, 'settled unit')} drawn at random, the expert found a wrong label in "
        f"{overall.wrong:,}, or {estimate(overall.share, overall.interval, '.1%')}."
    )
    part.tell(said)
    part.answers.append(ReviewerAnswer("How many labels are wrong?", "", said))
    rows = [
        [
            *(one.question or "Any question", f"{one.checked:,}", f"{one.wrong:,}", figure(one.share, ".1%")),
            *(span(one.interval, ".1%"), f"{one.unaudited:,}"),
            NONE if one.remaining is None else f"{one.remaining:,} ({span(one.remaining_interval, ',.0f')})",
        ]
        for one in (*found.questions, *[overall] * (len(found.questions) != 1))
    ]
    header = "Question", "Checked", "Wrong", "Share", "95% CI", "Unaudited", "Wrong among those"
    part.add(ReportTable("audit", "Wrong labels among settled units", header, rows, "lrrrrrr", NOT_COVERED))
    left = joined(f"{n:,} {why.replace('_', ' ')}" for why, n in found.left_out.items())
    part.add(
        prose(
            f"Drawn and left out: {left}." * bool(left),
            f"In {count(found.swayed, 'unit')} the expert first differed and then sided with the raters."
            * bool(found.swayed),
            f"{count(found.not_blind, 'unit')} {was(found.not_blind)} ruled with no first answer."
            * bool(found.not_blind),
        )
    )


def write(subject: Subject) -> ReportSection:
    part = ReportSection("disputes", "Disagreement and adjudication")
    if not subject.judgments:
        part.add("There are no judgments yet, so nothing is disputed.")
        return part
    header = "Question", "Units", "With a disagreement", "Share", "95% CI"
    note = "Of units with two answers or more, those where any differ" + " beyond the tolerance" * any(
        one.question and one.question.tolerance for one in subject.evidence.asked.values()
    )
    rows = [row for row in map(_disagreement, subject.evidence.asked.values()) if row[-2] != NONE]
    part.add(
        ReportTable("disagreement", "How often raters disagreed", header, rows, "lrrrr", f"{note}.")
        if rows
        else "Nothing was answered by two raters, so there is no disagreement to count."
    )
    if not (study := subject.study):
        part.add("A table of ratings does not say how disagreements were settled.")
        return part
    _labels(part, subject)
    merged = budget.merges(study.file)
    _experts(part, subject, study, merged.cases)
    _budget(part, merged)
    if audit_estimate.is_on(study.file):
        _audit(part, study)
    else:
        part.limits.append("The study records no audit, which would show how often raters are wrong together.")
    return part
