"""Says of each label of an item what it rests on, and what it leaves out."""

import json
from collections.abc import Iterator
from typing import Any

from annotator.base.errors import InputError
from annotator.base.words import quoted, suggestion
from annotator.lead.core import item_decisions, item_history, labels, routing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import UnitRecord, one_each
from annotator.lead.core.routing import Settlement
from annotator.lead.history.records import ExplainedAnswer, ExplainedRuling, Explanation
from annotator.model.cases import FinalLabel, Reason, Status, UnitDeed
from annotator.model.settings import OnDisagreement, Purpose
from annotator.model.tasks import SEEN_ANSWER, Judgment, RaterKind, counting
from annotator.model.values import NOT_APPLICABLE, SLOTS, Target, Value, to_json
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key.item_records import Showing

_RULES = {
    "votes": "The raters differ, and it is the answer with the most votes.",
    "mean": "It is the mean of the raters' answers.",
    "median": "It is the median of the raters' answers.",
    "worst": "It is the most severe of the raters' answers.",
    "dawid-skene": "It is the likeliest answer, with each rater weighed by their record in the study (Dawid-Skene).",
    "majority": "It holds the marks that most raters made.",
    "mean_rank": "It orders the outputs by their mean rank.",
    "draw": "The answers tied, and a seeded draw chose between them.",
}
_REASONS = {
    Reason.DISAGREEMENT: "The raters disagree.",
    Reason.UNSURE: "A rater was unsure.",
    Reason.BAD_ITEM: "A rater flagged a bad item.",
    Reason.ESCALATE: "A rater asked for an expert.",
    Reason.SKIPPED: "Raters skipped or declined it.",
    Reason.ANSWER: "A rater gave an answer that the plan watches for.",
    Reason.METADATA: "The plan sends items like it to an expert.",
    Reason.CHANGED: "Its judgments have changed since its ruling.",
    Reason.CONFLICT: "Two experts ruled differently, so the lead decides.",
    Reason.REQUESTED: "The lead asked for a ruling.",
    Reason.AUDIT: "It was drawn for an audit.",
}
_PURPOSES = {
    Purpose.PRACTICE: "It was practice.",
    Purpose.GOLD: "It was hidden gold, which tests the rater.",
    Purpose.REPEAT: "It was a repeat, which tests the rater's consistency.",
}


def _told(form: Form, target: Target, value: Value) -> tuple[Any, str]:
    """As JSON can hold it, and in words."""
    if value is None or value is NOT_APPLICABLE:
        return None, "Not applicable" * (value is not None)
    return json.loads(to_json(value)), form.describe(target.question, value)


def _left_out(record: UnitRecord, task: Showing, judgment: Judgment, value: Value) -> str:
    """Of a judgment that does not count: the first reason that holds."""
    reasons = (
        (task.rater.kind is not RaterKind.PERSON, "It is not a person's judgment."),
        (task.aside, "Its rater is set aside."),
        (task.purpose in _PURPOSES, _PURPOSES.get(task.purpose, "")),
        (task.round != record.unit.round, "It is from an earlier round."),
        (judgment.seen == SEEN_ANSWER, "It was made after the answer was shown."),
        (judgment is not counting(task.revisions), "A later revision replaces it."),
        (judgment.declined, "The rater declined the item."),
        (judgment.skipped, "The rater skipped the task."),
        (record.excluded, "Its unit is excluded."),
        (value is None, "It has no answer to this question."),
    )
    return next((words for holds, words in reasons if holds), "The same rater's later answer to it counts.")


def _judgments(form: Form, settlement: Settlement, target: Target) -> Iterator[ExplainedAnswer]:
    opinions = [one for record in settlement.verdicts[target].holders if not record.excluded for one in record.opinions]
    counted = {one.judgment.id for one in one_each(opinions, target)}
    for record in (one for one in settlement.dossier.units if target in one.targets):
        for task in record.unit.tasks:
            for one in sorted(task.revisions, key=lambda one: one.revision):
                value = item_history.opinion(form, task, one).values.get(target)
                yield ExplainedAnswer(
                    task.rater.name,
                    *_told(form, target, value),
                    task.purpose,
                    task.round,
                    one.guideline,
                    one.flags,
                    one.note,
                    one.created,
                    "" if one.id in counted else _left_out(record, task, one, value),
                )


def _ruling(form: Form, settlement: Settlement, label: FinalLabel) -> ExplainedRuling | None:
    found = settlement.dossier
    holders = settlement.verdicts[label.target].holders
    decision = next((one for one in reversed(found.decisions) if label.target in one.values), None)
    if holders and all(record.excluded for record in holders) and not found.exclusion:
        decision = holders[-1].decisions[-1]
    if decision is None:
        return None
    ruling = decision.ruling
    stands = label.expert is not None
    held = {one.id for record in found.units for task in record.unit.tasks for one in task.revisions}
    audits = (mark for record in found.units for mark in record.unit.marks if mark.deed is UnitDeed.AUDITED)
    order = next(task.order for record in found.units for task in record.unit.tasks if task.id == ruling.task)
    slots = ", ".join(f"{slot} = {system}" for slot, system in zip(SLOTS, order, strict=False))
    remarks = (
        (bool(ruling.reason and order[1:]), f"The expert saw {slots}."),
        (not stands, "This ruling does not decide the label at present."),
        (any(mark.detail["ruling"] == ruling.id for mark in audits), "It was made in an audit."),
        (ruling.had_rated, "The expert had also rated it."),
        (
            any(record.changed_since(ruling) for record in found.units if decision in record.decisions),
            "Its judgments have changed since the expert saw them.",
        ),
        (not ruling.saw <= held, "The expert saw a judgment that has since been erased."),
    )
    return ExplainedRuling(
        decision.expert.name,
        ruling.outcome,
        *_told(form, label.target, decision.values.get(label.target)),
        ruling.cause,
        ruling.reason,
        ruling.guideline,
        ruling.created,
        stands,
        tuple(words for holds, words in remarks if holds),
    )


def _unsettled(context: Context, settlement: Settlement, label: FinalLabel) -> str:
    if label.status is Status.UNRESOLVED:
        reasons = (reason for one in settlement.disputes if label.target in one.targets for reason in one.reasons)
        causes = [_REASONS[one] for one in dict.fromkeys(reasons)] or ["It depends on a question that is disputed."]
        return " ".join([*causes, "It waits for an expert."])
    if settlement.verdicts[label.target].extra:
        return "The raters disagree. It waits for another rater to break the tie."
    wanted = context.overlap(label.item)
    if len(label.votes) >= wanted:
        return "It waits for more judgments."
    return f"It waits for judgments: {len(label.votes)} of {wanted} are in."


def _merged(context: Context, label: FinalLabel) -> str:
    plan = context.settings.plan
    question = context.settings.form.questions[label.target.question]
    rule = _RULES.get(str(label.rule), "It is merged from the raters' answers.")
    if label.status is Status.UNANIMOUS:
        return f"The raters agree within the question's tolerance. {rule}"
    camp, lead = labels.leading(question, list(label.votes))
    if context.settings.on_disagreement(question) is OnDisagreement.EXTRA_RATER and lead >= plan.lead_by:
        return f"The raters differ, and it leads with {len(camp)} of {len(label.votes)} votes, which settles it."
    return f"{rule} {label.reason}" if label.reason else rule


def _why(context: Context, settlement: Settlement, label: FinalLabel) -> str:
    if label.status in (Status.PENDING, Status.UNRESOLVED):
        return _unsettled(context, settlement, label)
    if settlement.dossier.exclusion:
        return f"The item is excluded: {settlement.dossier.exclusion.reason}"
    if not label.asked:
        return "It is not asked, given the label of the question that it depends on."
    if label.status is Status.EXCLUDED:
        return "An expert excluded it." if label.expert else label.reason or "It is excluded."
    if label.status is Status.AMBIGUOUS:
        return "An expert ruled that several answers are right."
    if label.status is Status.ADJUDICATED:
        return "An expert ruled on it."
    if label.rule:
        return _merged(context, label)
    if not label.votes:
        return "It was left blank."
    return "It is the answer of one rater." if len(label.votes) == 1 else "Every rater gave this answer."


def _waived(settlement: Settlement, label: FinalLabel) -> str | None:
    holders = settlement.verdicts[label.target].holders if label.reason == labels.OVER_BUDGET else ()
    return next((mark.created for one in holders if one.waived and (mark := one.unit.last(UnitDeed.WAIVED))), None)


def explain(file: File, name: str, question: str | None) -> list[Explanation]:
    context = routing.context(file)
    item = item_decisions.named(file, name)
    form = context.settings.form
    if question is not None and question not in form.questions:
        raise InputError(f"{quoted(question)} is not a question of the study. {suggestion(question, form.questions)}")
    settlement = routing.settle(context, item_history.of_item(file, form, item))
    found = []
    for label in settlement.labels():
        if question in (None, label.target.question):
            given = list(_judgments(form, settlement, label.target))
            found.append(
                Explanation(
                    item.name,
                    label.target.question,
                    label.target.systems,
                    label.status,
                    *_told(form, label.target, label.value),
                    label.rule,
                    _why(context, settlement, label),
                    tuple(one for one in given if not one.left_out),
                    tuple(one for one in given if one.left_out),
                    _ruling(form, settlement, label),
                    _waived(settlement, label),
                )
            )
    return found
