"""Opens a case, and stores rulings on it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from annotator.base.errors import AnswerError, InputError
from annotator.base.messages import Cure, Message
from annotator.base.progress import advance
from annotator.lead.adjudication import audit_checks, blind_numbers
from annotator.lead.core import case_brief, item_history, raters, routing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.routing import Settlement
from annotator.model.cases import Case, Outcome, Reason, Ruling, UnitDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_CASE, now, random_id
from annotator.rater import ruling_checks
from annotator.store import case_briefs, open_half
from annotator.store.file import File
from annotator.store.key import items, lead_decisions, ruling_batches, units


def settle_unit(file: File, context: Context, unit: int) -> tuple[Settlement, UnitRecord]:
    """Return the settlement of the item that a unit belongs to, and the unit."""
    cure = Cure("List the open ones with `annotator cases`.", window="See the Adjudication page.")
    history, record = item_history.of_case(file, context.settings.form, unit, cure)
    return routing.settle(context, history), record


def cases_of_item(file: File, unit: int) -> list[Case]:
    """Return the open cases of the item that a unit belongs to: all that a ruling on it can open or close."""
    context = routing.context(file)
    settlement, _ = settle_unit(file, context, unit)
    return [case_brief.case(file, context, settlement, dispute) for dispute in settlement.disputes]


def open_case(file: File, number: int) -> Case:
    """Return the case that has an id or a blind number, or raise if it is not open."""
    (case,) = open_cases(file, [number])
    return case


def open_cases(file: File, numbers: Iterable[int]) -> Iterator[Case]:
    """Yield the cases that have these ids or blind numbers, item by item. Raise at the end if one is not open."""
    context = routing.context(file)
    lacking = {blind_numbers.case_id(file, number): number for number in numbers}
    for history in item_history.numbered(file, context.settings.form, items.numbers_of_units(file, lacking)):
        settlement = routing.settle(context, history)
        for dispute in settlement.disputes:
            if lacking.pop(dispute.record.unit.id, None) is not None:
                yield case_brief.case(file, context, settlement, dispute)
    if lacking:
        unit, number = next(iter(lacking.items()))
        settle_unit(file, context, unit)  # It raises if there never was such a case.
        cure = Cure(
            "List the open ones with `annotator cases`, or undo its ruling.",
            window="Choose another, or undo its ruling.",
        )
        raise InputError(Message("Case {0} is not open. {1}", number, cure))


def mark_case_seen(file: File, history: ItemHistory, record: UnitRecord, expert: str) -> bool:
    """Mark the expert's own tasks on the case's targets as no longer independent. Tell whether any was judged."""
    tasks = (task for other in history.related(record) for task in other.unit.tasks)
    experts_tasks = [task for task in tasks if task.rater.name == expert and task.purpose is not Purpose.CASE]
    units.mark_seen(file, (task.id for task in experts_tasks), SEEN_CASE)
    return any(not judgment.skipped for task in experts_tasks for judgment in task.revisions)


def review(file: File, unit: int, by: str) -> bool:
    """Record that an expert saw a case, and tell whether they had rated the unit.

    The viewing is kept as a task with no ruling, so that the unit is never given to its viewer.
    """
    with file.writing():
        context = routing.context(file)
        expert = raters.ensure(file, by)
        settlement, record = settle_unit(file, context, unit)
        if expert.id not in record.experts:
            order = case_brief.expert_order(context, record)
            units.add_task(file, settlement.history.item, unit, expert.id, order, Purpose.CASE)
        return mark_case_seen(file, settlement.history, record, expert.name)


def settle_case(file: File, context: Context, case: Case) -> tuple[Settlement, UnitRecord]:
    """Return the same as `settle_unit`, but refuse a case from another study."""
    settlement, record = settle_unit(file, context, case.id)
    if settlement.history.item.name != case.item:
        raise InputError(f"Case {case.id} is not from {file.path}. Take one from this study's cases().")
    if case.saw & {judgment.id for task in record.unit.outdated for judgment in task.revisions}:
        raise InputError(f"The item of case {case.id} was corrected since the case was read. Open the cases again.")
    return settlement, record


def rule(
    file: File,
    case: Case,
    answers: Mapping[str, Any],
    by: str,
    reason: str,
    outcome_name: str,
    cause_name: str | None,
    batch: str | None = None,
) -> bool:
    """Store a ruling, and tell whether its expert had rated the unit."""
    outcome, reason = ruling_checks.checked_outcome(outcome_name, reason)
    cause = ruling_checks.checked_cause(cause_name)
    ruling_checks.require_first_answer(case)
    with file.writing():
        context = routing.context(file)
        settlement, record = settle_case(file, context, case)
        order = case_brief.expert_order(context, record)
        values = ruling_checks.decided(context.settings.form, case.brief, answers, outcome)
        expert = raters.ensure(file, by)
        had_rated = mark_case_seen(file, settlement.history, record, expert.name)
        task = units.add_task(file, settlement.history.item, case.id, expert.id, order, Purpose.CASE)
        ruling = Ruling(
            id=random_id(),
            task=task,
            replaces=record.last_ruling,
            outcome=outcome,
            answers=context.settings.form.nest(values),
            reason=reason,
            saw=case.saw,
            had_rated=had_rated,
            guideline=open_half.guideline(file).version,
            created=now(),
            cause=cause,
        )
        if case.brief.reasons == (Reason.AUDIT,) or (case.brief.rulings and record.unit.last(UnitDeed.AUDITED)):
            audit_checks.note(file, context, settlement.history.item, case.id, ruling, expert.id)
        case_briefs.add_ruling(file, ruling)
        if batch:
            lead_decisions.add_to_unit(file, case.id, UnitDeed.BATCHED, ruling=ruling.id, batch=batch)
    return had_rated


def rule_many(
    file: File, rulings: Sequence[tuple[Case, Mapping[str, Any]]], by: str, reason: str, cause: str | None
) -> int:
    """Store several rulings as one batch, all or none. Return how many of the units the expert had rated."""
    batch = random_id()
    had_rated = 0
    ruling_checks.check_once(case for case, _ in rulings)
    with file.writing():
        list(open_cases(file, (case.id for case, _ in rulings)))  # Another expert may have ruled since they were read.
        for done, (case, answers) in enumerate(rulings):
            advance(done, len(rulings))
            try:
                had_rated += rule(file, case, answers, by, reason, Outcome.ANSWERED.value, cause, batch)
            except AnswerError as error:
                raise AnswerError(Message("Case {0}: {1} No case was decided.", case.id, error)) from None
    return had_rated


def undo(file: File, unit: int | None, by: str | None) -> int:
    """Do as `withdraw`, and return the first unit."""
    return withdraw(file, unit, by)[0]


def withdraw(file: File, unit: int | None, by: str | None) -> list[int]:
    """Withdraw the last ruling on a unit, and return the units that lost a ruling.

    Without a unit, withdraw the last ruling of an expert or of anyone, with the rest of its batch.
    """
    with file.writing():
        context = routing.context(file)
        named = unit is not None
        expert = raters.named(file, by).id if by and not named else None
        unit = units.last_ruled(file, expert) if unit is None else blind_numbers.case_id(file, unit)
        record = settle_unit(file, context, unit)[1] if unit is not None else None
        if not record or not record.decisions:
            raise InputError("There is no ruling to undo.")
        # Where two experts ruled apart, the last ruling on the unit may be the other's.
        by_expert = [decision for decision in record.decisions if decision.expert.id == expert] or record.decisions
        last = by_expert[-1].ruling
        withdrawn = {record.unit.id: last}
        if not named:
            for other_unit, ruling_id in ruling_batches.made_with(file, record.unit.id, last.id):
                _, other = settle_unit(file, context, other_unit)
                if other.decisions and other.decisions[-1].ruling.id == ruling_id:
                    withdrawn[other_unit] = other.decisions[-1].ruling
        for ruling in withdrawn.values():
            case_briefs.add_ruling(file, ruling_checks.undoing(ruling))
        return list(withdrawn)
