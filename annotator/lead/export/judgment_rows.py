"""Makes the rows of the table of judgments."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from annotator.base.progress import advance, in_bulk
from annotator.lead.core import item_history, routing
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.export import question_settings
from annotator.lead.export.judgment_reader import JudgedItem, JudgmentReader
from annotator.model.cases import Outcome, Status
from annotator.model.tasks import Flag
from annotator.model.values import Target
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.item_records import ItemRecords


def _may_be_excluded(stored: ItemRecords) -> bool:
    """Tell whether anything happened to an item that could exclude it or a label. Others need no history."""
    if stored.marks or stored.rulings or any(unit.marks for unit in stored.units):
        return True
    revisions = (revision for unit in stored.units for task in unit.tasks for revision in task.revisions)
    return any(revision.skipped or revision.flags for revision in revisions)


def _excluded_targets(history: ItemHistory, context: Callable[[], Context]) -> set[Target]:
    """Return the targets of an item whose label is excluded. Most items cannot have one, and are not settled."""
    ruled_out = any(decision.ruling.outcome is Outcome.EXCLUDED for decision in history.decisions)
    unanswered = any(
        all(Flag.BAD_ITEM in opinion.judgment.flags for opinion in record.opinions)
        for record in history.units
        if record.opinions or record.skips or record.revealed
    )
    if history.exclusion or not (ruled_out or unanswered):
        return set()
    return {label.target for label in routing.settle(context(), history).labels() if label.status is Status.EXCLUDED}


def rows(file: File, form: Form, *, history: bool) -> Iterator[dict[str, Any]]:
    """Yield a row for each answer, and with `history` for each earlier revision too.

    A question's first row holds its settings. Rows share their lists, so see `unshared` before changing any.
    """
    unwritten_settings = question_settings.cells(file, form)
    context = cache(partial(routing.context, file))
    reader = JudgmentReader(file, form, history=history)
    for item, judged_tasks, stored in _judged_items(file, reader):
        item_cells = {"item": item.name}
        excluded: set[Target] = set()
        if stored and _may_be_excluded(stored):
            assembled = item_history.assemble(form, stored)
            excluded = _excluded_targets(assembled, context)
            if assembled.exclusion:
                item_cells["excluded"] = "item"
        for judged in judged_tasks:
            common = {
                **item_cells,
                **judged.shape.cells,
                "rater": judged.rater.name,
                "rater_kind": judged.rater.kind.value,
                "set_aside": judged.rater.id in reader.set_aside,
                "task": judged.id,
                "note": judged.note,
                "seconds": judged.seconds,
                "created": judged.created,
            }
            for answer in judged.shape.answers:
                row = answer.cells | common
                if answer.target in excluded:
                    row["excluded"] = "label"
                row["question_settings"] = next(unwritten_settings[answer.target.question], None)
                yield row


def _judged_items(file: File, reader: JudgmentReader) -> Iterator[JudgedItem]:
    numbers = items.numbers(file)
    for done in range(0, len(numbers), items.CHUNK):
        advance(done, len(numbers))
        with in_bulk():
            judged_items = reader.of_items(numbers[done : done + items.CHUNK])
        yield from judged_items


def unshared(value: Any) -> Any:
    """Return a copy of a row, or of a value in it, that has no list or mapping in common with another."""
    if isinstance(value, dict):
        return {key: unshared(inner) if isinstance(inner, (list, dict)) else inner for key, inner in value.items()}
    return list(map(unshared, value)) if isinstance(value, list) else value
