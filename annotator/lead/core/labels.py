"""What the votes and rulings on one target come to."""

from dataclasses import dataclass, field, replace

from annotator.lead.core.context import Context
from annotator.lead.core.item_history import Decision, ItemHistory, Opinion, UnitRecord, one_each, opinion
from annotator.model.cases import FinalLabel, Outcome, Reason, Status
from annotator.model.settings import OnDisagreement, Rule
from annotator.model.tasks import Flag
from annotator.model.values import NOT_APPLICABLE, Target, Value, to_json
from annotator.questions.base import Merged, Question
from annotator.rater.ruling_checks import agree as agree
from annotator.store.key import ledger

OVER_BUDGET = "No expert saw it: it lay outside the budget of cases."


@dataclass(slots=True)
class TargetOutcome:
    label: FinalLabel
    holders: list[UnitRecord]  # The units that show the target.
    reasons: list[Reason] = field(default_factory=list)  # Why it needs an expert, flags aside.
    ruled: bool = False
    called: bool = True  # False while the label of the question that it depends on does not call for it.
    extra: int = 0  # How many more raters should break its tie.


def verdict(context: Context, dossier: ItemHistory, target: Target, holders: list[UnitRecord]) -> TargetOutcome:
    settings = context.settings
    question = settings.form.questions[target.question]
    opinions = [one for record in holders if not record.excluded for one in record.opinions]
    votes = [one.values[target] for one in one_each(opinions, target)]
    # Sorted, so that neither the order of collecting nor of raters shows in a label.
    votes.sort(key=to_json)
    label = FinalLabel(dossier.item.name, target, Status.PENDING, votes=tuple(votes))

    if dossier.exclusion:
        return TargetOutcome(
            replace(label, status=Status.EXCLUDED, reason=dossier.exclusion.reason), holders, ruled=True
        )
    if any(target in record.contested for record in holders):
        return TargetOutcome(label, holders, [Reason.CONFLICT])
    decision = next((one for one in reversed(dossier.decisions) if target in one.values), None)
    if holders and all(record.excluded for record in holders):
        return TargetOutcome(_ruled(label, holders[-1].decisions[-1], None), holders, ruled=True)
    if decision and not _outdated(context, decision, target, opinions):
        return TargetOutcome(_ruled(label, decision, decision.values[target]), holders, ruled=True)

    if not _complete(context, dossier, target, holders):
        return TargetOutcome(label, holders, [Reason.CHANGED] if decision else [])
    found = _settle(context, question, TargetOutcome(label, holders), opinions)
    if decision:
        found.reasons = [Reason.CHANGED, *found.reasons]
        found.extra = 0
    triggers = [trigger for trigger in settings.plan.answer_triggers if trigger.name == question.name]
    if any(trigger.matches(vote) for trigger in triggers for vote in votes):
        found.reasons = [*found.reasons, Reason.ANSWER]
        found.extra = 0
    return found


def _ruled(label: FinalLabel, decision: Decision, value: Value) -> FinalLabel:
    ruling = decision.ruling
    valueless = Status.EXCLUDED if ruling.outcome is Outcome.EXCLUDED else Status.AMBIGUOUS
    status = valueless if value is None else Status.ADJUDICATED
    expert = decision.expert.name
    reason = ruling.reason or None
    return replace(label, status=status, value=value, reason=reason, expert=expert, expert_had_rated=ruling.had_rated)


def _outdated(context: Context, decision: Decision, target: Target, opinions: list[Opinion]) -> bool:
    """Whether a rater has changed an answer that the expert saw, or a later rater contradicts the ruling."""
    form = context.settings.form
    ruled = decision.values[target]
    if ruled is None and decision.ruling.outcome is Outcome.EXCLUDED:
        return False
    for one in opinions:
        if one.judgment.id in decision.ruling.saw:
            continue
        value = one.values.get(target)
        if seen := next((earlier for earlier in one.task.revisions if earlier.id in decision.ruling.saw), None):
            if not seen.skipped and opinion(form, one.task, seen).values.get(target) != value:
                return True
            if not seen.skipped:
                continue
        question = form.questions[target.question]
        contradicts = value is not None and ruled is not None and not agree(question, [value, ruled])
        if contradicts and context.settings.wants_expert(question):
            return True
    return False


def _complete(context: Context, dossier: ItemHistory, target: Target, holders: list[UnitRecord]) -> bool:
    overlap = context.overlap(dossier.item.name)

    def heard(records: list[UnitRecord]) -> int:
        # An optional question holds nothing up: it may have been added after the judgment.
        opinions = (one for record in records for one in record.opinions)
        required = target in records[0].required
        return len({one.rater.id for one in opinions if not required or one.covers(target)})

    if planned := [record for record in holders if record.unit.planned]:
        return all(heard([record]) >= overlap or context.closed(record) for record in planned)
    return bool(holders) and heard(holders) >= (1 if dossier.item.planned else overlap)


def contrasts(question: Question, first: Value, second: Value) -> set[str]:
    """How two answers that are not the same differ, in words."""
    return (
        {"an answer against not applicable"} if NOT_APPLICABLE in (first, second) else question.contrasts(first, second)
    )


def leading(question: Question, votes: list[Value]) -> tuple[list[Value], int]:
    """The most votes that agree with each other, and by how many they outnumber the next such camp."""
    rest = [vote for vote in votes if vote is not NOT_APPLICABLE]
    camps = [[NOT_APPLICABLE] * (len(votes) - len(rest)), question.leading(rest)]
    for vote in camps[1]:
        rest.remove(vote)
    first, second, _ = sorted([*camps, question.leading(rest)], key=len, reverse=True)
    return first, len(first) - len(second)


def _merge(context: Context, question: Question, target: Target, votes: list[Value], opinions: list[Opinion]) -> Merged:
    answers = [vote for vote in votes if vote is not NOT_APPLICABLE]
    if 2 * len(answers) < len(votes):
        return Merged([NOT_APPLICABLE], "votes")
    if question.rule is Rule.DAWID_SKENE:
        merged = Merged(context.weights[question.name].likeliest(target, opinions), question.rule.value)
    else:
        merged = question.merge(answers)
    return Merged([*merged.values, NOT_APPLICABLE], merged.rule) if 2 * len(answers) == len(votes) else merged


def _without_votes(question: Question, found: TargetOutcome, opinions: list[Opinion]) -> FinalLabel:
    label = found.label
    if opinions and all(Flag.BAD_ITEM in one.judgment.flags for one in opinions):
        return replace(label, status=Status.EXCLUDED, reason="Every rater flagged it as a bad item.")
    if not opinions and found.holders[0].revealed:
        return replace(label, status=Status.EXCLUDED, reason="Its item is shown to raters as an example.")
    if question.required or not opinions:
        return replace(label, status=Status.EXCLUDED, reason="No rater answered it.")
    return replace(label, status=Status.UNANIMOUS if len(opinions) > 1 else Status.SINGLE)


def _settle(context: Context, question: Question, found: TargetOutcome, opinions: list[Opinion]) -> TargetOutcome:
    """The label without an expert, or else the call for one, or for more raters."""
    label = found.label
    settings = context.settings
    votes = list(label.votes)
    if not votes:
        found.label = _without_votes(question, found, opinions)
        return found
    if all(vote == votes[0] for vote in votes):
        found.label = replace(label, status=Status.UNANIMOUS if len(votes) > 1 else Status.SINGLE, value=votes[0])
        return found

    agreed = agree(question, votes)
    if not agreed and settings.on_disagreement(question) is OnDisagreement.EXTRA_RATER:
        camp, lead = leading(question, votes)
        if lead >= settings.plan.lead_by:
            same = all(vote == camp[0] for vote in camp)
            value = camp[0] if same else question.merge(camp).values[0]
            found.label = replace(label, status=Status.MERGED, value=value, rule=Rule.VOTES.value)
            return found
        if extra := context.call_extra(found.holders, opinions, settings.plan.lead_by - lead):
            found.extra = extra
            return found

    routes = not agreed and Reason.DISAGREEMENT in settings.plan.route
    waived = routes and all(record.waived for record in found.holders if record.opinions and not record.excluded)
    if routes and not waived and settings.wants_expert(question):
        return replace(found, reasons=[Reason.DISAGREEMENT])
    values, rule = _merge(context, question, label.target, votes, opinions)
    if routes and not waived and len(values) > 1:
        return replace(found, reasons=[Reason.DISAGREEMENT])
    over_budget = waived and (settings.wants_expert(question) or len(values) > 1)
    if len(values) > 1:
        draw = ledger.derive(context.seed, to_json(["draw", label.item, label.target]))
        values = [values[draw % len(values)]]
        rule = "draw"
    status = Status.UNANIMOUS if agreed else Status.MERGED
    reason = OVER_BUDGET if over_budget else None
    found.label = replace(label, status=status, value=values[0], rule=rule, reason=reason)
    return found
