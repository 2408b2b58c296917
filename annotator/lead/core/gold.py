"""The right answers that are known for a unit: those that came with its item, and rulings that were made gold."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from annotator.base.errors import AnswerError
from annotator.formats.table.rows import as_text, find_column
from annotator.lead.core import slot_mapping
from annotator.lead.core.item_history import Decision, ItemHistory, UnitRecord
from annotator.lead.core.pairing import Pairer, Systems
from annotator.model.cases import UnitDeed
from annotator.model.settings import About
from annotator.model.values import NOT_APPLICABLE, Target, Value
from annotator.questions.form import Form
from annotator.store.key.items import Item

REASON = "gold_reason"  # The key of the metadata that says why an item's gold is right.


@dataclass(frozen=True, slots=True)
class Gold:
    values: dict[Target, Value]
    reason: str
    decision: Decision | None = None  # The last ruling that it rests on.


def of_item(form: Form, item: Item, systems: tuple[str, ...]) -> Gold | None:
    values = {}
    for target in slot_mapping.targets(form, systems).values() if item.gold else ():
        question = form.questions[target.question]
        value = item.gold.get(target.question)
        if question.about is About.OUTPUT:
            value = value.get(target.systems[0]) if isinstance(value, dict) else None
        if value is NOT_APPLICABLE:
            values[target] = value
        elif value is not None:
            with suppress(AnswerError):  # A winner says nothing of a pair that it is not in.
                values[target] = question.translate(value, {system: system for system in systems})
    return Gold(values, as_text(item.metadata.get(find_column(REASON, item.metadata) or ""))) if values else None


def of(form: Form, item: Item, record: UnitRecord) -> Gold | None:
    """A ruling that was made gold stands over the item's own, for as long as it is not undone."""
    own = of_item(form, item, record.unit.systems)
    mark = record.unit.last(UnitDeed.GOLD)
    made = mark and mark.detail["on"] and any(one.ruling.id == mark.detail["ruling"] for one in record.decisions)
    if not made or record.excluded or record.rivals:
        return own
    ruled = {target: value for decision in record.decisions for target, value in decision.values.items()}
    values = {target: value for target, value in ((own.values if own else {}) | ruled).items() if value is not None}
    return Gold(values, record.decisions[-1].ruling.reason, record.decisions[-1]) if values else None


def to_hide(
    form: Form, dossier: ItemHistory, right: Mapping[Systems, Gold | None], pairer: Pairer, in_pairs: bool
) -> tuple[list[Systems], int]:
    """The units that show an item as hidden gold, and how many of them have any. `right` is by unit."""
    if not (dossier.blind and (dossier.item.gold or any(right.values()))):
        return [], 0
    shown = [record.unit.systems for record in dossier.units if not record.excluded]
    if not dossier.units:
        shown = pairer.units(dossier.item, [], [])
        right = {systems: of_item(form, dossier.item, systems) for systems in shown}
    if not in_pairs:  # Tasks come one by one, so none without gold is needed as cover.
        shown = [systems for systems in shown if right[systems]][:1]
    number = sum(bool(right[systems]) for systems in shown)
    return shown if number else [], number
