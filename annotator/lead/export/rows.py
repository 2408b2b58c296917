"""Judgments and labels as the rows that exports, JSON and DataFrames share."""

from collections.abc import Iterable, Iterator
from typing import Any

from annotator.lead.core import results_cache, slot_mapping
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.core.results_cache_rows import CacheTable, label_of
from annotator.model.cases import FinalLabel, Status
from annotator.model.item_search import ItemLine
from annotator.model.settings import About
from annotator.model.tasks import counting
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
    *("tolerance", "round", "set_aside", "rater_kind"),
)
LABEL_COLUMNS = (
    *("item", "question", "system", "systems", "value", "status", "state"),
    *("votes", "rule", "reason", "expert", "expert_had_rated"),
    *_EXTRAS[:2],
)
ITEM_COLUMNS = ("item", "text", "statuses", "judgments", "flags")
_VALUELESS = (Status.PENDING, Status.UNRESOLVED, Status.AMBIGUOUS, Status.EXCLUDED)


def _plain(value: Value) -> Value:
    return None if value is NOT_APPLICABLE else value


def _extras(file: File, form: Form, item: Item, target: Target, value: Value, task_id: str = "") -> dict[str, Any]:
    question = form.questions[target.question]
    if not question.reads_task or not set(target.systems) <= item.outputs.keys():
        return dict.fromkeys(_EXTRAS)
    task = items.task(file, item, target.systems, task_id)
    return dict.fromkeys(_EXTRAS) | question.extras(
        value, task, form.subject(slot_mapping.cell_of(form, target, target.systems), task)
    )


def judgments(file: File, form: Form, dossiers: Iterable[ItemHistory], *, history: bool) -> Iterator[dict[str, Any]]:
    """A row for each answer. Within an item they follow each rater's own order, in which the last answer counts."""
    for dossier in dossiers:
        judged = [(task, record) for record in dossier.units for task in record.unit.tasks if task.revisions]
        for task, record in sorted(judged, key=lambda pair: (pair[0].rater.name, pair[0].position or 0)):
            last = counting(task.revisions)
            for judgment in sorted(task.revisions, key=lambda one: (one is last, one.revision, one.id)):
                if not history and judgment is not last:
                    continue
                values = slot_mapping.to_systems(form, judgment.answers, task.order)
                for target in record.targets:
                    if target not in values and not judgment.skipped:
                        continue  # Not asked.
                    question = form.questions[target.question]
                    value = values.get(target)
                    flags = [flag.value for flag in judgment.flags]
                    yield {
                        "item": dossier.item.name,
                        "system": target.systems[0] if question.about is About.OUTPUT else None,
                        "systems": list(record.unit.systems) or None,
                        "rater": task.rater.name,
                        "question": target.question,
                        "value": _plain(value),
                        "state": (judgment.passed or State.of(value)).value,
                        "flags": [*flags, NOT_APPLICABLE.value] if value is NOT_APPLICABLE else flags,
                        "note": judgment.note,
                        "order": list(task.order) if task.order_known else None,
                        "task": task.id,
                        "purpose": task.purpose.value,
                        "guideline_version": judgment.guideline,
                        "seconds": judgment.seconds,
                        "about": question.about.value,
                        "level": question.level.value,
                        "seen": judgment.seen or None,
                        "source": task.source,
                        "revision": judgment.revision,
                        "counts": judgment is last,
                        "created": judgment.created,
                        **_extras(file, form, dossier.item, target, value, "" if task.source else task.id),
                        "tolerance": question.tolerance,
                        "round": task.round,
                        "set_aside": task.aside,
                        "rater_kind": task.rater.kind.value,
                    }


def label(file: File, form: Form, item: Item | None, found: FinalLabel) -> dict[str, Any]:
    """The item is needed only where the question reads its task."""
    systems = found.target.systems
    extras = _extras(file, form, item, found.target, found.value) if item else dict.fromkeys(_EXTRAS)
    return {
        "item": found.item,
        "question": found.target.question,
        "system": systems[0] if len(systems) == 1 else None,
        "systems": list(systems) if len(systems) > 1 else None,
        "value": _plain(found.value),
        "status": found.status.value,
        "state": None
        if found.status in _VALUELESS
        else (State.of(found.value) if found.asked else State.NOT_ASKED).value,
        "votes": [_plain(vote) for vote in found.votes],
        "rule": found.rule,
        "reason": found.reason,
        "expert": found.expert,
        "expert_had_rated": found.expert_had_rated,
        "frame": extras["frame"],
        "edited": extras["edited"],
    }


def labels(file: File) -> Iterator[dict[str, Any]]:
    found = results_cache.read(file, CacheTable.NAMES, CacheTable.LABELS)
    form = found.context.settings.form
    table = found[CacheTable.LABELS]

    def shared(text: str) -> dict[str, Any] | None:
        """The row of all the items with this label, unless it has more in it than lists of plain values."""
        one = label_of(text)
        nested = any(isinstance(value, list | dict) for value in (one.value, *one.votes))
        return None if nested or form.questions[one.target.question].reads_task else label(file, form, None, one)

    texts = table.columns[0].distinct()
    for name, text, row in zip(
        found.names(table.items).values(), texts.values(), texts.map(shared).values(), strict=True
    ):
        if row:
            yield row | {"item": name, "systems": row["systems"] and row["systems"][:], "votes": row["votes"][:]}
        else:
            one = label_of(text, name)
            yield label(
                file, form, items.named(file, name) if form.questions[one.target.question].reads_task else None, one
            )


def item(line: ItemLine) -> dict[str, Any]:
    cells = (
        line.id,
        line.headline,
        [one.value for one in line.statuses],
        line.judgments,
        [one.value for one in line.flags],
    )
    return dict(zip(ITEM_COLUMNS, cells, strict=True))
