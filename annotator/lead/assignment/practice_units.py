"""Chooses the units that every rater practises on, and keeps their lessons in step with the plan."""

import random
from collections.abc import Iterator

from annotator.base.words import count
from annotator.lead.core import gold, item_history, routing, settings
from annotator.lead.core.context import Context
from annotator.lead.core.examples.lesson_writer import LessonWriter
from annotator.lead.core.gold import Gold
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.pairing import Pairer, Systems
from annotator.lead.core.settings import Settings
from annotator.model.cases import Deed, UnitDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_ANSWER, RaterKind
from annotator.store.file import File
from annotator.store.key import item_records, items, ledger, marks, units

_EXCLUDED = "Used for practice, where raters are shown its answer."


def chosen(file: File, wanted: Settings) -> Iterator[tuple[ItemHistory, UnitRecord, Gold | None]]:
    for dossier in item_history.numbered(file, wanted.form, marks.items_with(file, UnitDeed.PRACTICE)):
        for record in dossier.units:
            if record.unit.last(UnitDeed.PRACTICE):
                yield dossier, record, gold.of(wanted.form, dossier.item, record)


def refresh(file: File) -> None:
    """So that a new pass mark, or a rater's admission, holds for the tasks that exist."""
    wanted = settings.load(file)
    admitted = marks.admitted(file)
    teacher = LessonWriter(file, wanted.form)
    for dossier, record, right in chosen(file, wanted):
        for task in (task for task in record.unit.tasks if task.purpose is Purpose.PRACTICE):
            mark = 0 if task.rater.id in admitted or not wanted.plan.practice else wanted.plan.pass_mark
            if right:
                lesson = teacher.lesson(dossier.item, record, right, task.order, mark)
                units.set_lesson(file, task.id, lesson, unread=False)
            else:  # Its gold has lapsed, and a rater who did it keeps the answer that they were scored by.
                units.set_pass_mark(file, task.id, mark)


def _candidate(
    context: Context, dossier: ItemHistory, pairer: Pairer, experts: set[str]
) -> tuple[Systems, Gold] | None:
    """An item that no rater has had, or a finished one with a gold ruling that someone on the team is new to."""
    form = context.settings.form
    item = dossier.item
    if dossier.exclusion or any(record.unit.last(UnitDeed.PRACTICE) for record in dossier.units):
        return None
    for record in dossier.units:
        if (right := gold.of(form, item, record)) and right.decision:
            free = context.team - dossier.met() - experts and not routing.settle(context, dossier).awaits_raters
            return (record.unit.systems, right) if free else None
    tasks = (task for record in dossier.units for task in record.unit.tasks if task.rater.kind is RaterKind.PERSON)
    if any(task.sent or task.revisions or task.drafted for task in tasks):
        return None
    shown = ((systems, gold.of_item(form, item, systems)) for systems in pairer.units(item, [], []))
    return next(((systems, right) for systems, right in shown if right), None)


def choose(file: File, context: Context, chance: random.Random) -> list[str]:
    """Takes as many more as the plan asks for, first those that come with a reason."""
    form = context.settings.form
    plan = context.settings.plan
    lacking = plan.practice and plan.practice - sum(right is not None for _, _, right in chosen(file, context.settings))
    if lacking <= 0:
        return []
    promoted = set(marks.items_with(file, UnitDeed.GOLD))
    pairer = Pairer(context.settings, (), chance)
    found = []
    experts = units.experts(file)
    for stored in item_records.of_items(file, (one for one in items.every(file) if one.gold or one.id in promoted)):
        dossier = item_history.assemble(form, stored)
        if candidate := _candidate(context, dossier, pairer, experts):
            rank = not candidate[1].reason, ledger.derive(context.seed, f"practice {stored.item.name}")
            found.append((rank, dossier, len(stored.rulings), *candidate))
    found.sort(key=lambda one: one[0])
    taken = 0
    for _, dossier, rulings, systems, right in found[:lacking]:
        marks.add_to_unit(file, units.ensure(file, dossier.item, systems, planned=False), UnitDeed.PRACTICE)
        units.withdraw(file, (task.id for task in dossier.undone()))
        units.mark_seen(file, (task.id for record in dossier.units for task in record.unit.tasks), SEEN_ANSWER)
        if not right.decision:
            marks.add(file, dossier.item.id, Deed.EXCLUDED, _EXCLUDED, rulings)
            taken += 1
    notices = [f"Set apart for practice, and so left without labels: {count(taken, 'item')}."] if taken else []
    if len(found) < lacking:
        notices.append(
            f"Practice lacks {count(lacking - len(found), 'item')} with gold. Add some, or make rulings gold."
        )
    return notices
