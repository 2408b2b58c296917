"""Turns a dispute into a case that an expert can read without learning a system or a rater."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence

from annotator.lead.core import slot_mapping
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import UnitRecord, one_each
from annotator.lead.core.redaction.name_masking import NameMasker
from annotator.lead.core.routing import Dispute, Settlement
from annotator.model.cases import Brief, Case, Outcome, Proposal, Status, UnitDeed, Vote
from annotator.model.tasks import Task
from annotator.model.values import SLOTS, Target, Value, answers_from_json
from annotator.questions.form import Form
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, ledger
from annotator.store.key.item_records import Showing

_WITH_VALUE = (Status.UNANIMOUS, Status.SINGLE, Status.MERGED, Status.ADJUDICATED)


def _shuffler(context: Context, record: UnitRecord) -> random.Random:
    return random.Random(ledger.derive(context.seed, f"case {record.unit.id}"))


def expert_order(context: Context, record: UnitRecord) -> list[str]:
    return _shuffler(context, record).sample(record.unit.systems, len(record.unit.systems))


def case(file: File, context: Context, settlement: Settlement, dispute: Dispute, task: Task | None = None) -> Case:
    """A `task` that is given stands in for the one that would be read."""
    form = context.settings.form
    record = dispute.record
    item = settlement.dossier.item
    order = expert_order(context, record)
    task = task or items.task(file, item, order, f"case-{record.unit.id}")
    verdicts = {target: settlement.verdicts[target] for target in record.targets if target in settlement.verdicts}

    # One vote for each rater: their judgment of the unit, and what they answered about its outputs elsewhere.
    own = (*record.opinions, *record.skips)
    heard = {one.rater.id: {one.judgment.id: one} for one in own}
    answers: dict[str, dict[Target, Value]] = defaultdict(dict)
    saw = {one.judgment.id for one in own}
    for target, verdict in verdicts.items():
        opinions = [one for holder in verdict.holders if not holder.excluded for one in holder.opinions]
        saw.update(one.judgment.id for one in opinions)
        for one in one_each(opinions, target):
            heard.setdefault(one.rater.id, {})[one.judgment.id] = one
            answers[one.rater.id][target] = one.values[target]
    votes = []
    for rater in sorted(heard, key=lambda rater: min(heard[rater])):  # Random ids give an order that follows no one.
        mine = (one for one in own if one.rater.id == rater)
        here = max(mine, key=lambda one: (not one.judgment.skipped, one.rank), default=None)
        writer = here or max(heard[rater].values(), key=lambda one: (bool(one.judgment.note), one.rank))
        note = masked(writer.judgment.note, order, list(item.outputs))
        reading = hint(writer.judgment.note, writer.task, order, "This rater")
        values = slot_mapping.to_slots(form, answers[rater], order)
        votes.append(Vote(values, here.judgment.flags if here else (), note, reading, writer.judgment.skipped))

    settled = {
        target: verdict.label.value
        for target, verdict in verdicts.items()
        if verdict.label.status in _WITH_VALUE and verdict.label.value is not None and not verdict.reasons
    }
    targets = slot_mapping.targets(form, order)
    cells = {cell: verdicts[target] for cell, target in targets.items() if target in verdicts}
    disputed = tuple(cell for cell, target in targets.items() if target in dispute.targets)
    wants_expert = context.settings.wants_expert
    brief = Brief(
        task,
        dispute.reasons,
        disputed,
        slot_mapping.to_slots(form, settled, order),
        tuple(votes),
        masked(without_id(record.request or "", item.name), order, list(item.outputs)),
        rulings=_rivals(file, form, record, order) if record.rivals else (),
        at_fault=tuple(cell for cell in disputed if cells[cell].reasons),
        uncalled=tuple(cell for cell, one in cells.items() if not one.called),
        factual=tuple(
            cell for cell, one in cells.items() if wants_expert(form.questions[cell.question]) and not one.ruled
        ),
    )
    return Case(record.unit.id, item.name, brief, frozenset(saw), None if record.rivals else _given_to(file, record))


def _rivals(file: File, form: Form, record: UnitRecord, order: Sequence[str]) -> tuple[Vote, ...]:
    """Every expert saw the unit in this order, so their slot letters need no hint."""
    names = NameMasker(file)
    votes = []
    for one in sorted(record.rivals, key=lambda one: one.ruling.id):
        values = {target: value for target, value in one.values.items() if value is not None}
        reason = names.hidden(masked(without_id(one.ruling.reason, record.item), order, list(order)))
        votes.append(Vote(slot_mapping.to_slots(form, values, order), (), reason, "", False, one.ruling.outcome))
    return tuple(votes)


def _given_to(file: File, record: UnitRecord) -> str | None:
    mark = record.unit.last(UnitDeed.GIVEN)
    people = open_half.raters(file) if mark else []
    return next((one.name for one in people if mark and one.id == mark.detail.get("expert")), None)


def first_answer(form: Form, record: UnitRecord, expert: str) -> Proposal | None:
    """What an expert, by id, answered in the unit's present round before seeing its case."""
    for mark in record.unit.marks:
        given = mark.detail
        if mark.deed is UnitDeed.FIRST_ANSWER and (given.get("expert"), given["round"]) == (expert, record.unit.round):
            answers = {name: one for name, one in answers_from_json(given["answers"]).items() if name in form.questions}
            return Proposal(form.flatten(answers), Outcome(given["outcome"]), given["reason"])
    return None


def without_id(request: str, item: str) -> str:
    """An id that is a plain word or number stays, since it may mean just that."""
    if not request or item.isalpha() or item.isdigit():
        return request
    return re.sub(rf"(?<!\w){re.escape(item)}(?!\w)", "[this item]", request, flags=re.IGNORECASE)


def masked(note: str, order: Sequence[str], systems: list[str]) -> str:
    """A note from elsewhere may name a system, and one from a rater may guess at it."""
    names = sorted((system for system in systems if len(system) > 1), key=len, reverse=True)
    if not note or not names:
        return note
    slots = {system.casefold(): f"[{slot}]" for system, slot in zip(order, SLOTS, strict=False)}
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)"
    return re.sub(pattern, lambda found: slots.get(found[0].casefold(), "[another output]"), note, flags=re.IGNORECASE)


def hint(note: str, task: Showing, order: Sequence[str], who: str) -> str:
    """How to read slot letters in a note that was written on `task`, for someone who sees `order`."""
    if not note:
        return ""
    theirs = dict(zip(SLOTS, task.order, strict=False))
    letters = set(re.findall(r"(?<![A-Za-z0-9])[A-Z](?![A-Za-z0-9])", note))
    if not letters & theirs.keys() or (task.order_known and list(task.order) == list(order)):
        return ""
    if not task.order_known:
        return "The order that this rater saw is not known."
    ours = dict(zip(order, SLOTS, strict=False))
    moves = [
        f"their {slot} is your {ours[system]}" if system in ours else f"their {slot} is not shown here"
        for slot, system in theirs.items()
        if ours.get(system) != slot and (slot in letters or len(theirs) == 2)
    ]
    return f"{who} saw another order: {', '.join(moves)}." if moves else ""
