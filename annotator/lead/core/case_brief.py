"""Turns a dispute into a case that an expert can read without learning a system or a rater."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence

from annotator.lead.core import slot_mapping
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import Opinion, UnitRecord, one_per_rater
from annotator.lead.core.labels import TargetOutcome
from annotator.lead.core.redaction.name_masking import NameMasker
from annotator.lead.core.routing import Dispute, Settlement
from annotator.model.cases import Brief, Case, Outcome, Proposal, Status, UnitDeed, Vote
from annotator.model.tasks import Task
from annotator.model.values import SLOTS, Target, Value, answers_from_json
from annotator.questions.form import Form
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, ledger
from annotator.store.key.item_records import KeyedTask
from annotator.store.key.items import Item

_WITH_VALUE = (Status.UNANIMOUS, Status.SINGLE, Status.MERGED, Status.ADJUDICATED)


def expert_order(context: Context, record: UnitRecord) -> list[str]:
    """Return a unit's systems in the order that its case shows them. It is drawn, and the same for every expert."""
    return drawn_order(context, record.unit.id, record.unit.systems)


def drawn_order(context: Context, unit: int, systems: Sequence[str]) -> list[str]:
    """Return the same for the unit with this id and these systems."""
    if len(systems) < 2:
        return list(systems)
    return random.Random(ledger.derive(context.seed, f"case {unit}")).sample(systems, len(systems))


def in_drawn_order(context: Context, records: Sequence[UnitRecord]) -> list[UnitRecord]:
    """Return an item's units in an order that, unlike that of their ids, tells nothing of their systems."""
    return sorted(records, key=lambda record: ledger.derive(context.seed, f"tie {record.unit.id}"))


def case(file: File, context: Context, settlement: Settlement, dispute: Dispute, task: Task | None = None) -> Case:
    """Build the case for a dispute. A `task` that is passed stands in for the one that would be read."""
    order = expert_order(context, dispute.record)
    task = task or items.task(file, settlement.history.item, order, f"case-{dispute.record.unit.id}")
    return case_in_order(file, context, settlement, dispute, task, order)


def case_in_order(
    file: File, context: Context, settlement: Settlement, dispute: Dispute, task: Task, order: Sequence[str]
) -> Case:
    """Build the case for a dispute whose task and `expert_order` are known."""
    form = context.settings.form
    record = dispute.record
    item = settlement.history.item
    verdicts = {target: settlement.verdicts[target] for target in record.targets if target in settlement.verdicts}
    votes, judgment_ids = _rater_votes(form, record, verdicts, order, item)

    settled = {
        target: verdict.label.value
        for target, verdict in verdicts.items()
        if verdict.label.status in _WITH_VALUE and verdict.label.value is not None and not verdict.reasons
    }
    targets = slot_mapping.targets(form, item, order)
    cells = {cell: verdicts[target] for cell, target in targets.items() if target in verdicts}
    disputed_targets = set(dispute.targets)
    disputed = tuple(cell for cell, target in targets.items() if target in disputed_targets)
    wants_expert = context.settings.wants_expert
    brief = Brief(
        task=task,
        reasons=dispute.reasons,
        disputed=disputed,
        settled=slot_mapping.to_slots(form, settled, order),
        votes=tuple(votes),
        request=masked(without_id(record.request or "", item.name), order, item),
        rulings=_rival_rulings(file, form, item, record, order) if record.rivals else (),
        at_fault=tuple(cell for cell in disputed if cells[cell].reasons),
        uncalled=tuple(cell for cell, verdict in cells.items() if not verdict.called),
        factual=tuple(
            cell for cell, verdict in cells.items() if wants_expert(form.questions[cell.question]) and not verdict.ruled
        ),
    )
    expert = None if record.rivals else _assigned_expert(file, record)
    return Case(
        id=record.unit.id, item=item.name, brief=brief, saw=frozenset(judgment_ids), expert=expert, each=form.each
    )


def _rater_votes(
    form: Form, record: UnitRecord, verdicts: dict[Target, TargetOutcome], order: Sequence[str], item: Item
) -> tuple[list[Vote], set[str]]:
    """Return one vote for each rater, and the ids of the judgments that the case shows.

    A vote holds the rater's judgment of the unit, and what they answered about its outputs in other units.
    """
    unit_opinions = (*record.opinions, *record.skips)
    by_rater: dict[str, dict[str, Opinion]] = {
        opinion.rater.id: {opinion.judgment.id: opinion} for opinion in unit_opinions
    }
    answers: dict[str, dict[Target, Value]] = defaultdict(dict)
    not_offered: dict[str, set[tuple[str, str]]] = defaultdict(set)
    judgment_ids = {opinion.judgment.id for opinion in unit_opinions}
    for target, verdict in verdicts.items():
        opinions = [opinion for holder in verdict.holders if not holder.excluded for opinion in holder.opinions]
        judgment_ids.update(opinion.judgment.id for opinion in opinions)
        for opinion in one_per_rater(opinions, target):
            by_rater.setdefault(opinion.rater.id, {})[opinion.judgment.id] = opinion
            answers[opinion.rater.id][target] = opinion.values[target]
            if form.earlier:
                not_offered[opinion.rater.id].update((target.question, label) for label in opinion.not_offered(target))

    votes = []
    # Judgment ids are random, so they give an order that follows no one.
    for rater in sorted(by_rater, key=lambda rater: min(by_rater[rater])):
        raters_opinions = (opinion for opinion in unit_opinions if opinion.rater.id == rater)
        on_unit = max(raters_opinions, key=lambda opinion: (not opinion.judgment.skipped, opinion.rank), default=None)
        source = on_unit or max(by_rater[rater].values(), key=lambda other: (bool(other.judgment.note), other.rank))
        vote = Vote(
            values=slot_mapping.to_slots(form, answers[rater], order),
            flags=on_unit.judgment.flags if on_unit else (),
            note=masked(source.judgment.note, order, item),
            hint=" ".join(filter(None, [hint(source.judgment.note, source.task, order, "This rater"), _offer(source)])),
            skipped=source.judgment.skipped,
            not_offered=tuple(sorted(not_offered[rater])),
        )
        votes.append(vote)
    return votes, judgment_ids


def _offer(opinion: Opinion) -> str:
    """Say which of today's labels a rater could not pick, if there are any."""
    if not opinion.form.earlier:
        return ""
    captions = [
        option.caption
        for target in opinion.values
        if (not_offered := opinion.not_offered(target))
        for option in opinion.form.questions[target.question].active_options
        if option.value in not_offered
    ]
    return f"This rater was not offered: {', '.join(dict.fromkeys(captions))}." if captions else ""


def _rival_rulings(file: File, form: Form, item: Item, record: UnitRecord, order: Sequence[str]) -> tuple[Vote, ...]:
    """Return the conflicting rulings as votes. Every expert saw this order, so slot letters need no hint."""
    masker = NameMasker(file)
    votes = []
    for rival in sorted(record.rivals, key=lambda rival: rival.ruling.id):
        values = {target: value for target, value in rival.values.items() if value is not None}
        reason = masker.mask_text(masked(without_id(rival.ruling.reason, record.item), order, item))
        slots = slot_mapping.to_slots(form, values, order)
        votes.append(Vote(values=slots, flags=(), note=reason, hint="", skipped=False, outcome=rival.ruling.outcome))
    return tuple(votes)


def _assigned_expert(file: File, record: UnitRecord) -> str | None:
    mark = record.unit.last(UnitDeed.GIVEN)
    if not mark:
        return None
    return next((rater.name for rater in open_half.raters(file) if rater.id == mark.detail.get("expert")), None)


def first_answer(form: Form, record: UnitRecord, expert: str) -> Proposal | None:
    """Return what an expert, by id, answered in the unit's present round before seeing its case."""
    for mark in record.unit.marks:
        detail = mark.detail
        if mark.deed is not UnitDeed.FIRST_ANSWER:
            continue
        if (detail.get("expert"), detail["round"]) == (expert, record.unit.round):
            stored = answers_from_json(detail["answers"])
            answers = {name: answer for name, answer in stored.items() if name in form.questions}
            return Proposal(form.flatten(answers), Outcome(detail["outcome"]), detail["reason"])
    return None


def without_id(request: str, item: str) -> str:
    """Mask an item's id in a text. An id that is a plain word or number stays, since it may mean just that."""
    if not request or item.isalpha() or item.isdigit():
        return request
    return re.sub(rf"(?<!\w){re.escape(item)}(?!\w)", "[this item]", request, flags=re.IGNORECASE)


def masked(note: str, order: Sequence[str], item: Item, other_systems: Sequence[str] = ()) -> str:
    """Replace the names of an item's outputs and systems in a note with their slots.

    An imported note may name a system, and a rater's may guess at it.
    """
    if not note:
        return note
    systems = {*item.outputs, *(output.system for output in item.outputs.values()), *other_systems}
    names = sorted((system for system in systems if len(system) > 1), key=len, reverse=True)
    if not names:
        return note
    slots: dict[str, str] = {}
    for name, slot in zip(order, SLOTS, strict=False):
        system = item.outputs[name].system.casefold()
        slots[system] = "[a system]" if system in slots else f"[{slot}]"
    slots |= {name.casefold(): f"[{slot}]" for name, slot in zip(order, SLOTS, strict=False)}
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)"
    return re.sub(pattern, lambda match: slots.get(match[0].casefold(), "[another output]"), note, flags=re.IGNORECASE)


def hint(note: str, task: KeyedTask, order: Sequence[str], who: str) -> str:
    """Explain the slot letters in a note that was written on `task` to someone who sees `order`, if need be."""
    if not note:
        return ""
    their_systems = dict(zip(SLOTS, task.order, strict=False))
    letters = set(re.findall(r"(?<![A-Za-z0-9])[A-Z](?![A-Za-z0-9])", note))
    if not letters & their_systems.keys() or (task.order_known and list(task.order) == list(order)):
        return ""
    if not task.order_known:
        return "The order that this rater saw is not known."
    our_slots = dict(zip(order, SLOTS, strict=False))
    moves = [
        f"their {slot} is your {our_slots[system]}" if system in our_slots else f"their {slot} is not shown here"
        for slot, system in their_systems.items()
        if our_slots.get(system) != slot and (slot in letters or len(their_systems) == 2)
    ]
    return f"{who} saw another order: {', '.join(moves)}." if moves else ""
