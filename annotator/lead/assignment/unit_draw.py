"""Puts the units of new items and new outputs into the plan."""

import random
from collections.abc import Iterable
from typing import NamedTuple

from annotator.base.errors import InputError
from annotator.base.words import count, quoted, suggestion
from annotator.lead.core import settings
from annotator.lead.core.context import Context
from annotator.lead.core.pairing import Pairer, can_show, refuse_runs_without_opponents, sample_rank, without_systems
from annotator.model.settings import Pairs, Show
from annotator.model.tasks import RaterKind
from annotator.store import row_batches
from annotator.store.file import File
from annotator.store.key import item_records, items, units
from annotator.store.key.items import Item
from annotator.store.key.units import ExtraUnit


class _Draw(NamedTuple):
    """An item without the outputs that are held back, and the systems of each unit that the plan wants of it."""

    item: Item
    units: list[tuple[str, ...]]


def _items_to_plan(file: File, context: Context) -> Iterable[Item]:
    """Return the items whose units must be drawn.

    Where the plan takes only so many items, they are a seeded sample, which a higher number extends.
    """
    plan = context.settings.plan
    unplanned = items.every(file, only_unplanned=True)
    if not plan.items:
        return unplanned
    given_out = units.drawn_items(file)
    excluded = items.excluded(file)
    candidates = list(unplanned)
    free = {
        item.id: item
        for item in candidates
        if item.id not in given_out
        and item.id not in excluded
        and can_show(context.settings, without_systems(item, context.held_back))
    }
    ranked = sorted(free, key=lambda number: sample_rank(context.seed, free[number].name))
    room = max(plan.items - len(given_out - excluded), 0)
    passed_over = set(ranked[room:]) | excluded
    return [item for item in candidates if item.id not in passed_over]


def _only_judges(unit: item_records.Unit) -> bool:
    """Tell whether only judges were given a unit. Such a unit must not steer the people's sample."""
    return {task.rater.kind for task in unit.tasks} == {RaterKind.JUDGE}


def _draw_item(
    file: File, context: Context, pairer: Pairer, stored: item_records.ItemRecords, extra: dict[int, ExtraUnit]
) -> _Draw | None:
    """Choose an item's units, and take those that it no longer needs out of the plan.

    Those of them that are in `extra` are marked as drawn or not. Returns None if it has too few outputs for any.
    """
    item = without_systems(stored.item, context.held_back)
    drawn = []
    imported = []
    for unit in stored.units:
        if not all(name in item.outputs for name in unit.systems):
            continue
        if unit.planned and (unit.id not in extra or extra[unit.id].is_drawn):
            drawn.append(unit)
        elif not unit.planned and not _only_judges(unit):
            imported.append(unit.systems)
    wanted = pairer.units(item, [unit.systems for unit in drawn], imported)
    outputs = context.settings.form.outputs
    early = {name for name, output in item.outputs.items() if output.planned}
    if outputs and outputs.show is Show.PAIR:
        # The pairing may have changed. The outputs that were drawn keep the pairs that they got then.
        wanted = [pair for pair in wanted if not early.issuperset(pair)]
    else:
        kept = set(wanted)
        for unit in drawn:
            if unit.systems not in kept and unit.id in extra:
                extra[unit.id] = extra[unit.id]._replace(is_drawn=False)
            elif unit.systems not in kept:
                units.unplan(file, unit.id)
    if extra:
        shown = {frozenset(systems) for systems in wanted}
        for unit in stored.units:
            if unit.id in extra and frozenset(unit.systems) in shown:
                extra[unit.id] = extra[unit.id]._replace(is_drawn=True)
    # Under a new baseline that the item lacks, its new outputs stay undrawn until it has one.
    if wanted or (early and len(early) == len(item.outputs)):
        return _Draw(item, wanted)
    return None


def draw_units(file: File, context: Context, rng: random.Random) -> list[str]:
    """Plan the units of new items, and return a notice if some have too few outputs."""
    pairing = context.settings.pairing
    if pairing.pairs is Pairs.BASELINE and pairing.baseline not in (systems := items.systems(file)):
        raise InputError(
            f"No item has an output of the baseline {quoted(pairing.baseline)}. {suggestion(pairing.baseline, systems)}"
        )
    refuse_runs_without_opponents(file, context.settings)
    drawn = units.planned_systems(file) if pairing.pairs is Pairs.SAMPLE else []
    pairing_changed = bool(settings.earlier_pairings(file))
    pairer = Pairer(context.settings, drawn, rng, context.held_back, pairing_changed=pairing_changed)
    extra = dict(context.extra_units)
    lacking = []
    for batch in row_batches.split(item_records.of_items(file, _items_to_plan(file, context))):
        draws = []
        for stored in batch:
            if draw := _draw_item(file, context, pairer, stored, extra):
                draws.append(draw)
            else:
                lacking.append(stored.item.name)
        units.plan_each(file, [(draw.item, shown) for draw in draws for shown in draw.units])
        units.set_drawn(file, [draw.item for draw in draws])
    if extra != context.extra_units:
        units.save_extra(file, extra)
    if len(lacking) == items.count(file) and not (extra or context.held_back):
        raise InputError(f"No item in {file.path} has the outputs that a task shows. Add the systems' outputs first.")
    if not lacking:
        return []
    return [f"{count(len(lacking), 'item')}, such as {quoted(lacking[0])}, had too few outputs to show."]
