"""Finds where people's labels differ from a benchmark's own, whether those came in as gold or as a rater's."""

from collections.abc import Iterator, Mapping

from annotator.lead.core import item_history, routing, slot_mapping
from annotator.model.native import LabelDifference
from annotator.model.settings import About, Purpose
from annotator.model.tasks import RaterKind, counting
from annotator.model.values import NOT_APPLICABLE, Target, Value
from annotator.questions.form import Form
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import item_records, items
from annotator.store.key.item_records import ItemRecords


def _own(form: Form, past: ItemRecords) -> dict[Target, Value]:
    return {
        target: value
        for unit in past.units
        for task in unit.tasks
        if task.rater.kind is RaterKind.BENCHMARK and task.purpose is Purpose.PLANNED
        if (last := counting(task.revisions))
        for target, value in slot_mapping.to_systems(form, last.answers, task.order).items()
    }


def _gold(form: Form, past: ItemRecords, target: Target) -> Value:
    value = past.item.gold.get(target.question)
    question = form.questions[target.question]
    if question.about is About.OUTPUT:
        return value.get(target.systems[0]) if isinstance(value, Mapping) else None
    # A winner says nothing of a pair that it is not in.
    return (
        None
        if isinstance(value, str) and target.systems and value in past.item.outputs.keys() - set(target.systems)
        else value
    )


def differences(file: File) -> Iterator[LabelDifference]:
    context = routing.context(file)
    form = context.settings.form
    benchmarks = any(rater.kind is RaterKind.BENCHMARK for rater in open_half.raters(file))
    for past in item_records.of_items(file, (item for item in items.every(file) if benchmarks or item.gold)):
        own = _own(form, past)
        if not past.units or not (own or past.item.gold):
            continue
        for label in routing.settle(context, item_history.assemble(form, past)).labels():
            target = label.target
            theirs = own.get(target, _gold(form, past, target))
            if label.value is None or theirs is None:
                continue
            if label.value is NOT_APPLICABLE or not form.questions[target.question].agree([label.value, theirs]):
                yield LabelDifference(past.item.name, target.question, target.systems, label.value, theirs)
