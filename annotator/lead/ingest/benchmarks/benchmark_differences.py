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


def _benchmark_answers(form: Form, stored: ItemRecords) -> dict[Target, Value]:
    """Return the answers that a benchmark gave as a rater."""
    values: dict[Target, Value] = {}
    for unit in stored.units:
        for task in unit.tasks:
            if task.rater.kind is RaterKind.BENCHMARK and task.purpose is Purpose.PLANNED:
                judgment = counting(task.revisions)
                if judgment:
                    values.update(slot_mapping.to_systems(form, judgment.answers, task.order))
    return values


def _gold(form: Form, stored: ItemRecords, target: Target) -> Value:
    value = stored.item.gold.get(target.question)
    question = form.questions[target.question]
    if question.about is About.OUTPUT:
        return form.counted(question.name, value.get(target.systems[0])) if isinstance(value, Mapping) else None
    # A winner says nothing of a pair that it is not in.
    if isinstance(value, str) and target.systems and value in stored.item.outputs.keys() - set(target.systems):
        return None
    return form.counted(question.name, value)


def differences(file: File) -> Iterator[LabelDifference]:
    """Yield each final label that disagrees with the benchmark's own."""
    context = routing.context(file)
    form = context.settings.form
    benchmarks = any(rater.kind is RaterKind.BENCHMARK for rater in open_half.raters(file))
    for stored in item_records.of_items(file, (item for item in items.every(file) if benchmarks or item.gold)):
        answers = _benchmark_answers(form, stored)
        if not stored.units or not (answers or stored.item.gold):
            continue
        for label in routing.settle(context, item_history.assemble(form, stored)).labels():
            target = label.target
            expected = answers.get(target, _gold(form, stored, target))
            if label.value is None or expected is None:
                continue
            if label.value is NOT_APPLICABLE or not form.questions[target.question].agree([label.value, expected]):
                yield LabelDifference(stored.item.name, target.question, target.systems, label.value, expected)
