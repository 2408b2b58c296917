"""The columns of the tables that exports, JSON and DataFrames share, and the rows of labels and items."""

import json
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from annotator.lead.core import settings, slot_mapping
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable, ItemCounts, label_of
from annotator.lead.core.part_columns import PartReader
from annotator.lead.export.transcript_export import located
from annotator.model.cases import FinalLabel, Status
from annotator.model.item_search import ItemLine
from annotator.model.values import NOT_APPLICABLE, State, Target, Value
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.items import Item

_EXTRAS = ("frame", "edited", "option_order")
JUDGMENT_COLUMNS = (
    *("item", "system", "systems", "rater", "question", "value", "state", "flags", "note", "order", "task"),
    *("purpose", "guideline_version", "seconds", "about", "level", "seen", "source", "revision", "counts", "created"),
    *_EXTRAS,
    *("tolerance", "round", "set_aside", "rater_kind", "excluded", "question_settings"),
    *("chosen", "not_offered", "outdated"),
)
LABEL_COLUMNS = (
    *("item", "question", "system", "systems", "value", "status", "state"),
    *("votes", "rule", "reason", "expert", "expert_had_rated"),
    *_EXTRAS[:2],
    "not_offered",
)
ITEM_COLUMNS = ("item", "text", "statuses", "judgments", "flags", "labels")
_VALUELESS = (Status.PENDING, Status.UNRESOLVED, Status.AMBIGUOUS, Status.EXCLUDED)


def plain(value: Value) -> Value:
    """Return a value as a row holds it, where the state says that it is not applicable."""
    return None if value is NOT_APPLICABLE else value


def extra_cells(file: File, form: Form, item: Item, target: Target, value: Value, task_id: str = "") -> dict[str, Any]:
    """Return the columns that a question works out from its task, such as the size of an image."""
    question = form.questions[target.question]
    if not question.reads_task or not set(target.systems) <= item.outputs.keys():
        return dict.fromkeys(_EXTRAS)
    task = items.task(file, item, target.systems, task_id)
    return dict.fromkeys(_EXTRAS) | question.extras(
        value, task, form.subject(slot_mapping.cell_of(form, target, target.systems), task)
    )


def _state(final_label: FinalLabel) -> str | None:
    if final_label.status in _VALUELESS:
        return None
    return (State.of(final_label.value) if final_label.asked else State.NOT_ASKED).value


def label(
    file: File, form: Form, item: Item | None, final_label: FinalLabel, parts: PartReader | None = None
) -> dict[str, Any]:
    """Return a label's row. The item is needed only for a part, or where the question reads its task.

    A caller with many labels gives one reader of `parts` for them all.
    """
    systems = final_label.target.systems
    extras = extra_cells(file, form, item, final_label.target, final_label.value) if item else dict.fromkeys(_EXTRAS)
    return {
        "item": final_label.item,
        "question": final_label.target.question,
        "system": systems[0] if len(systems) == 1 else None,
        "systems": list(systems) if len(systems) > 1 else None,
        **((parts or PartReader(file, form)).cells(item, final_label.target) if form.has_parts else {}),
        "value": plain(located(file, form, item, final_label.target, final_label.value)),
        "status": final_label.status.value,
        "state": _state(final_label),
        "votes": [plain(located(file, form, item, final_label.target, vote)) for vote in final_label.votes],
        "rule": final_label.rule,
        "reason": final_label.reason,
        "expert": final_label.expert,
        "expert_had_rated": final_label.expert_had_rated,
        "frame": extras["frame"],
        "edited": extras["edited"],
        "not_offered": list(final_label.not_offered) or None,
    }


def outside_sample(file: File) -> set[int]:
    """Return the items that the plan's sample has passed over, and no person has worked on."""
    if not settings.load(file).plan.items:
        return set()
    table = results_cache.read(file, CacheTable.COUNTS)[CacheTable.COUNTS]
    is_outside = table.columns[0].distinct().where(lambda text: ItemCounts(*json.loads(text)).outside_sample)
    return set(table.items[is_outside].tolist())


def labels(file: File) -> Iterator[dict[str, Any]]:
    """Yield a row for each label, from the results cache. Equal labels of many items are converted only once."""
    cached = results_cache.read(file, CacheTable.NAMES, CacheTable.LABELS)
    form = cached.context.settings.form
    table = cached[CacheTable.LABELS]
    parts = PartReader(file, form)
    item_named = lru_cache(1)(partial(items.named, file))

    def needs_item(final_label: FinalLabel) -> bool:
        return bool(final_label.target.part) or form.questions[final_label.target.question].reads_task

    def shared_row(text: str) -> dict[str, Any] | None:
        """Return the row of all the items with this label, unless it has more in it than lists of plain values."""
        final_label = label_of(text)
        nested = any(isinstance(value, list | dict) for value in (final_label.value, *final_label.votes))
        if nested or final_label.not_offered or needs_item(final_label):
            return None
        return label(file, form, None, final_label)

    texts = table.columns[0].distinct()
    names = cached.names(table.items)
    if outside := outside_sample(file):  # Of those, only the excluded items have labels.
        in_sample = ~np.isin(table.items, list(outside))
        texts = texts.only(in_sample)
        names = names.only(in_sample)
    for name, text, row in zip(names.values(), texts.values(), texts.map(shared_row).values(), strict=True):
        if row:
            yield row | {"item": name, "systems": row["systems"] and row["systems"][:], "votes": row["votes"][:]}
        else:
            final_label = label_of(text, name)
            yield label(file, form, item_named(name) if needs_item(final_label) else None, final_label, parts)


def item(line: ItemLine) -> dict[str, Any]:
    """Return the row of an item in a list of search results."""
    return {
        "item": line.id,
        "text": line.headline,
        "statuses": [status.value for status in line.statuses],
        "judgments": line.judgments,
        "flags": [flag.value for flag in line.flags],
        "labels": [f"{question}: {words}" for question, words in line.labels.items()],
    }
