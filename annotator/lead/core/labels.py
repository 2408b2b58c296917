"""Works out the label of one target from its votes and rulings."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from annotator.lead.core import offered_labels
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import Decision, ItemHistory, Opinion, UnitRecord, one_per_rater, opinion
from annotator.model.cases import FinalLabel, Outcome, Reason, Status
from annotator.model.settings import About, OnDisagreement, Rule
from annotator.model.tasks import Flag
from annotator.model.values import NOT_APPLICABLE, Target, Value, to_json
from annotator.questions.base import Merged, Question
from annotator.rater.ruling_checks import agree as agree
from annotator.store.key import ledger

OVER_BUDGET = "No expert saw it: it lay outside the budget of cases."
DRAW = "draw"  # The rule of a tie that chance settled.


@dataclass(slots=True)
class TargetOutcome:
    """A target's label, and what it still needs."""

    label: FinalLabel
    holders: list[UnitRecord]  # The units that show the target.
    reasons: list[Reason] = field(default_factory=list)  # Why it needs an expert, flags aside.
    ruled: bool = False
    called: bool = True  # False while the label of the question that it depends on does not call for it.
    extra: int = 0  # How many more raters should break its tie.


def verdict(context: Context, history: ItemHistory, target: Target, holders: list[UnitRecord]) -> TargetOutcome:
    """Work out a target's label, or why it needs an expert or more raters. `holders` are the units that show it."""
    settings = context.settings
    question = settings.form.questions[target.question]
    opinions = [opinion for record in holders if not record.excluded for opinion in record.opinions]
    voters = one_per_rater(opinions, target)
    votes = _votes(voters, target)
    label = FinalLabel(history.item.name, target, Status.PENDING, votes=votes, voters=_voter_ids(voters, target))
    if settings.form.earlier and voters:
        label = replace(label, not_offered=offered_labels.offered_to_none(voters, target))

    if history.exclusion:
        excluded = replace(label, status=Status.EXCLUDED, reason=history.exclusion.reason)
        return TargetOutcome(excluded, holders, ruled=True)
    decision = None
    if history.decisions:
        if any(target in record.contested for record in holders):
            return TargetOutcome(label, holders, [Reason.CONFLICT])
        if holders and all(record.excluded for record in holders):
            return TargetOutcome(_ruled_label(label, holders[-1].decisions[-1], None), holders, ruled=True)
        decision = next((candidate for candidate in reversed(history.decisions) if target in candidate.values), None)
    if decision and not _is_outdated(context, decision, target, opinions):
        value = decision.values[target]
        label = replace(label, not_offered=tuple(sorted(set(label.not_offered) - question.labels_in(value))))
        return TargetOutcome(_ruled_label(label, decision, value), holders, ruled=True)

    if not _is_complete(context, history, target, holders):
        return TargetOutcome(label, holders, [Reason.CHANGED] if decision else [])
    if offered_labels.differ(voters, target):
        outcome = _settle_across_versions(context, question, TargetOutcome(label, holders), voters)
    else:
        outcome = _settle(context, question, TargetOutcome(label, holders), opinions)
    if decision:
        outcome.reasons = [Reason.CHANGED, *outcome.reasons]
        outcome.extra = 0
    triggers = [trigger for trigger in settings.plan.answer_triggers if trigger.name == question.name]
    if triggers and question.about is About.COMPARISON:  # A rule names a system, and so covers all its runs.
        systems = {name: history.item.outputs[name].system for name in target.systems}
        votes = tuple(question.translate(vote, systems) for vote in votes if vote not in (None, NOT_APPLICABLE))
    if triggers and any(trigger.matches(vote) for trigger in triggers for vote in votes):
        outcome.reasons = [*outcome.reasons, Reason.ANSWER]
        outcome.extra = 0
    return outcome


def _votes(voters: list[Opinion], target: Target) -> tuple[Value, ...]:
    """Return the answers for a target, sorted so that neither the order of collecting nor of raters shows."""
    return tuple(sorted([opinion.values[target] for opinion in voters], key=_as_text))


_scalar_text = lru_cache(4096, typed=True)(to_json)


def _as_text(value: Value) -> str:
    """Return a value as JSON. Labels and whole numbers come again and again, and are encoded once."""
    is_short = type(value) is int or (type(value) is str and len(value) < 100)
    return _scalar_text(value) if is_short else to_json(value)


def _voter_ids(voters: list[Opinion], target: Target) -> tuple[str, ...]:
    """Return the raters of a part in the order of its `_votes`."""
    if not target.part:
        return ()
    return tuple(rater for _, rater in sorted((to_json(voter.values[target]), voter.rater.id) for voter in voters))


def _with_value(
    pending: FinalLabel, status: Status, value: Value, rule: str | None = None, reason: str | None = None
) -> FinalLabel:
    """Return a pending label as its votes settle it. `replace` is too slow for every label of a study."""
    return FinalLabel(
        pending.item,
        pending.target,
        status,
        value,
        pending.votes,
        rule,
        reason,
        not_offered=pending.not_offered,
        voters=pending.voters,
    )


def _ruled_label(label: FinalLabel, decision: Decision, value: Value) -> FinalLabel:
    """Return the label as a ruling sets it."""
    ruling = decision.ruling
    if value is not None:
        status = Status.ADJUDICATED
    elif ruling.outcome is Outcome.EXCLUDED:
        status = Status.EXCLUDED
    else:
        status = Status.AMBIGUOUS
    return replace(
        label,
        status=status,
        value=value,
        reason=ruling.reason or None,
        expert=decision.expert.name,
        expert_had_rated=ruling.had_rated,
    )


def _is_outdated(context: Context, decision: Decision, target: Target, opinions: list[Opinion]) -> bool:
    """Tell whether a rater has changed an answer that the expert saw, or a later rater contradicts the ruling."""
    form = context.settings.form
    ruled_value = decision.values[target]
    if ruled_value is None and decision.ruling.outcome is Outcome.EXCLUDED:
        return False
    for current in opinions:
        if current.judgment.id in decision.ruling.saw:
            continue
        value = current.values.get(target)
        seen = next((earlier for earlier in current.task.revisions if earlier.id in decision.ruling.saw), None)
        if seen and not seen.skipped:
            if opinion(form, current.task, seen).values.get(target) != value:
                return True
            continue
        question = form.questions[target.question]
        offered_part = question.without_labels(ruled_value, current.not_offered(target))
        contradicts = value is not None and offered_part is not None and not agree(question, [value, offered_part])
        if contradicts and context.settings.wants_expert(question):
            return True
    return False


def _is_complete(context: Context, history: ItemHistory, target: Target, holders: list[UnitRecord]) -> bool:
    """Tell whether a target has all the judgments that it will get from the plan."""
    planned = [record for record in holders if record.unit.planned]
    for record in planned:
        if _count_raters([record], target) < context.raters_wanted(record) and not context.closed(record):
            return False
    if planned or not holders:
        return bool(planned)
    gets_no_more = history.item.planned or all(map(context.is_retired, holders))
    return _count_raters(holders, target) >= (1 if gets_no_more else context.overlap(history.item.name))


def _count_raters(records: list[UnitRecord], target: Target) -> int:
    """Count the raters of these units who have done a target."""
    is_optional = target not in records[0].required  # It holds nothing up: it may have been added after the judgment.
    raters = {
        opinion.rater.id for record in records for opinion in record.opinions if is_optional or opinion.covers(target)
    }
    return len(raters)


def contrasts(question: Question, first: Value, second: Value) -> set[str]:
    """Describe how two unequal answers differ."""
    if NOT_APPLICABLE in (first, second):
        return {"an answer against not applicable"}
    return question.contrasts(first, second)


def leading(question: Question, votes: list[Value]) -> tuple[list[Value], int]:
    """Return the most votes that agree with each other, and by how many they outnumber the next such camp."""
    rest = [vote for vote in votes if vote is not NOT_APPLICABLE]
    not_applicable: list[Value] = [NOT_APPLICABLE] * (len(votes) - len(rest))
    largest = question.leading(rest)
    for vote in largest:
        rest.remove(vote)
    first, second, _ = sorted([not_applicable, largest, question.leading(rest)], key=len, reverse=True)
    return first, len(first) - len(second)


def _merge(context: Context, question: Question, target: Target, votes: list[Value], opinions: list[Opinion]) -> Merged:
    """Merge votes by the question's rule. Several values come back where they tie."""
    answers = [vote for vote in votes if vote is not NOT_APPLICABLE]
    if 2 * len(answers) < len(votes):
        return Merged([NOT_APPLICABLE], "votes")
    if question.rule is Rule.DAWID_SKENE:
        merged = Merged(context.weights[question.name].likeliest(target, opinions), question.rule.value)
    else:
        merged = question.merge(answers)
    if 2 * len(answers) == len(votes):
        return Merged([*merged.values, NOT_APPLICABLE], merged.rule)
    return merged


def _label_without_votes(question: Question, outcome: TargetOutcome, opinions: list[Opinion]) -> FinalLabel:
    """Return the label of a target that no rater answered."""
    label = outcome.label
    if opinions and all(Flag.BAD_ITEM in opinion.judgment.flags for opinion in opinions):
        return replace(label, status=Status.EXCLUDED, reason="Every rater flagged it as a bad item.")
    if not opinions and outcome.holders[0].revealed:
        return replace(label, status=Status.EXCLUDED, reason="Its item is shown to raters as an example.")
    status = Status.UNANIMOUS if len(opinions) > 1 else Status.SINGLE
    predating = [opinion.predates(label.target) for opinion in opinions]
    if any(predating):
        return replace(label, status=status, asked=not all(predating))
    was_required = (
        opinion.form.as_of(opinion.judgment.form_version).questions.get(question.name, question).required
        for opinion in opinions
    )
    if all(was_required):
        return replace(label, status=Status.EXCLUDED, reason="No rater answered it.")
    return replace(label, status=status)


def _settle_across_versions(
    context: Context, question: Question, outcome: TargetOutcome, voters: list[Opinion]
) -> TargetOutcome:
    """Settle votes whose raters were offered different labels. A label is decided by those who could pick it."""
    label = outcome.label
    target = label.target

    def settled_by(group: list[Opinion]) -> TargetOutcome:
        group_label = replace(label, votes=_votes(group, target), voters=_voter_ids(group, target))
        group_outcome = TargetOutcome(group_label, outcome.holders)
        return _settle(context, question, group_outcome, group)

    if all(vote == label.votes[0] for vote in label.votes):
        return settled_by(voters)
    if question.takes_many_labels:
        parts = [settled_by(group) for group in offered_labels.split_by_offer(voters, target)]
    else:
        able = offered_labels.able_to_agree(voters, target)
        if len(able) < len(voters) and context.settings.wants_expert(question) and _can_route(context, outcome):
            # Only one answer can stand, and a count would favour the labels that everyone had.
            return replace(outcome, reasons=[Reason.DISAGREEMENT])
        parts = [settled_by(able or voters)]
    if unsettled := [part for part in parts if part.label.status is Status.PENDING]:
        most_urgent = max(unsettled, key=lambda part: (len(part.reasons), part.extra))
        return replace(most_urgent, label=label)
    value = parts[0].label.value
    if isinstance(value, list):
        lists = (part.label.value for part in parts if isinstance(part.label.value, list))
        value = question.with_merges([entry for entries in lists for entry in entries])
    rules = [part.label.rule for part in parts if part.label.rule] or [Rule.VOTES.value]
    reason = next((part.label.reason for part in parts if part.label.reason), None)
    rule = DRAW if DRAW in rules else rules[0]
    return replace(outcome, label=replace(label, status=Status.MERGED, value=value, rule=rule, reason=reason))


def is_waived(outcome: TargetOutcome) -> bool:
    """Tell whether a target lies outside the experts' budget."""
    return all(record.waived for record in outcome.holders if record.opinions and not record.excluded)


def _can_route(context: Context, outcome: TargetOutcome) -> bool:
    return Reason.DISAGREEMENT in context.settings.plan.route and not is_waived(outcome)


def _settle(context: Context, question: Question, outcome: TargetOutcome, opinions: list[Opinion]) -> TargetOutcome:
    """Return the outcome that the votes alone give: a label, or else a call for an expert or for more raters."""
    label = outcome.label
    settings = context.settings
    votes = list(label.votes)
    if not votes:
        outcome.label = _label_without_votes(question, outcome, opinions)
        return outcome
    if votes.count(votes[0]) == len(votes):
        outcome.label = _with_value(label, Status.UNANIMOUS if len(votes) > 1 else Status.SINGLE, votes[0])
        return outcome

    agreed = agree(question, votes)
    if not agreed and settings.on_disagreement(question) is OnDisagreement.EXTRA_RATER:
        camp, lead = leading(question, votes)
        if lead >= settings.plan.lead_by:
            same = all(vote == camp[0] for vote in camp)
            value = camp[0] if same else question.merge(camp).values[0]
            outcome.label = _with_value(label, Status.MERGED, value, Rule.VOTES.value)
            return outcome
        if extra := context.call_extra(outcome.holders, opinions, settings.plan.lead_by - lead):
            outcome.extra = extra
            return outcome

    routed = not agreed and Reason.DISAGREEMENT in settings.plan.route
    waived = routed and is_waived(outcome)
    if routed and not waived and settings.wants_expert(question):
        outcome.reasons = [Reason.DISAGREEMENT]
        return outcome
    values, rule = _merge(context, question, label.target, votes, opinions)
    if routed and not waived and len(values) > 1:
        outcome.reasons = [Reason.DISAGREEMENT]
        return outcome
    over_budget = waived and (settings.wants_expert(question) or len(values) > 1)
    if len(values) > 1:
        draw = ledger.derive(context.seed, to_json(["draw", label.item, label.target.as_json()]))
        values = [values[draw % len(values)]]
        rule = DRAW
    status = Status.UNANIMOUS if agreed else Status.MERGED
    reason = OVER_BUDGET if over_budget else None
    outcome.label = _with_value(label, status, values[0], rule, reason)
    return outcome
