"""Gives a judge its tasks, apart from the team's, and tells whether people judged a random sample."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.lead.assignment.balance import Slots
from annotator.lead.core import item_history, raters, settings
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.core.pairing import Pairer, Systems
from annotator.lead.core.settings import Settings
from annotator.lead.packets import send_packets
from annotator.model.settings import Pairs, Purpose
from annotator.model.tasks import Rater, RaterKind
from annotator.store.file import File
from annotator.store.key import ledger, units
from annotator.store.key.item_records import Showing
from annotator.store.key.items import Item
from annotator.store.queue import Queue


def _wanted(dossier: ItemHistory, pairer: Pairer | None) -> set[Systems]:
    """An item that the guideline or practice shows with its answer is no test."""
    if dossier.exclusion or any(record.revealed for record in dossier.units):
        return set()
    wanted = {record.unit.systems for record in dossier.units if record.live}
    wanted.update(tuple(sorted(systems)) for systems in (pairer.units(dossier.item, [], []) if pairer else ()))
    return wanted - {record.unit.systems for record in dossier.units if record.excluded}


def _due(
    file: File, settings: Settings, judge: Rater, chance: random.Random, *, every_unit: bool, both_orders: bool
) -> Iterator[tuple[Item, Systems]]:
    """The orders that the judge lacks. What it has not done and is no longer wanted is withdrawn."""
    pairing = settings.pairing
    whole = replace(settings, pairing=replace(pairing, pairs=Pairs.ALL)) if pairing.pairs is Pairs.SAMPLE else settings
    pairer = Pairer(whole, (), chance) if every_unit else None
    slots = Slots(chance)
    stale = list[Showing]()
    for dossier in item_history.everything(file, settings.form):
        wanted = _wanted(dossier, pairer)
        held = dict[Systems, list[Showing]]()
        for unit in (record.unit for record in dossier.units):
            own = [task for task in unit.tasks if task.rater.id == judge.id and (task.revisions or not task.withdrawn)]
            held[unit.systems] = own
            stale += [task for task in own if not task.revisions and unit.systems not in wanted]
        for systems in sorted(wanted):
            had = [task.order for task in held.get(systems, ()) if task.order_known or not both_orders]
            first = had[0] if had else tuple(slots.draw(0, systems))
            orders = dict.fromkeys((first, first[::-1]) if both_orders else (first,))
            yield from ((dossier.item, order) for order in orders if order not in had)
    units.withdraw(file, (task.id for task in stale))


def write_packet(file: File, name: str, path: Path, *, every_unit: bool, both_orders: bool) -> Path:
    with file.writing():
        judge = raters.of_kind(file, name, RaterKind.JUDGE)
        queue = Queue(file, judge.id)
        chance = random.Random(ledger.derive(ledger.seed(file), f"judge {judge.name} {queue.end()}"))
        due = list(_due(file, settings.load(file), judge, chance, every_unit=every_unit, both_orders=both_orders))
        chance.shuffle(due)
        for done, (position, (item, order)) in enumerate(enumerate(due, queue.end())):
            advance(done, len(due))
            unit = units.ensure(file, item, order, planned=False)
            units.add_task(file, item, unit, judge.id, order, Purpose.PLANNED, position=position)
        if not queue.after(0):
            cure = "Add items first." if every_unit else "Give out the raters’ tasks first, or use --every-unit."
            raise InputError(f"There is no unit that {judge.name} has yet to judge. {cure}")
        send_packets.write(file, judge, path)
    return path
