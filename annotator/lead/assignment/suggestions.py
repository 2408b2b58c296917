"""Copies a model's pre-filled answers from items onto tasks that are not yet sent or begun."""

from annotator.lead.core import gold_and_suggestions
from annotator.lead.core.settings import Settings
from annotator.store.file import File
from annotator.store.key import item_records, items, units


def refresh(file: File, settings: Settings) -> None:
    """Put items' suggestions on their tasks, or drop them if the plan has none.

    A task that was sent or begun gains none: its rater may already have answered without.
    """
    if not settings.plan.suggestions:
        units.drop_suggestions(file)
        return
    for stored in item_records.of_items(file, (item for item in items.every(file) if item.suggestions)):
        for task in (task for unit in stored.units for task in unit.tasks):
            if task.position is not None and not (task.sent or task.drafted or task.revisions):
                shown = items.task(file, stored.item, task.order)
                answers = gold_and_suggestions.in_slots(settings.form, stored.item.suggestions, task.order, shown)
                units.suggest(file, task.id, answers)
