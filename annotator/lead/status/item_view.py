"""Items as the lead sees them: a line in a list, or everything about one."""

from collections.abc import Iterator, Mapping, Sequence

from annotator.lead.core import item_decisions, item_history, routing, slot_mapping
from annotator.model.cases import Status
from annotator.model.item_search import Happening, ItemDetail, ItemLine
from annotator.model.tasks import Flag, Media, Task
from annotator.model.values import Target, Value
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import item_records, items
from annotator.store.key.item_records import ItemRecords
from annotator.store.key.items import Item

_URGENT_FIRST = tuple(dict.fromkeys((Status.UNRESOLVED, *reversed(Status))))


def _task(file: File, item: Item, most: int | None = None) -> Task:
    return contents.task(file, item.name, item.content, [output.content for output in item.outputs.values()][:most])


def lines(file: File, numbers: Sequence[int]) -> list[ItemLine]:
    context = routing.context(file)
    found = []
    care = context.settings.form.care
    for stored in item_records.of_items(file, items.numbered(file, numbers)):
        settlement = routing.settle(context, item_history.assemble(context.settings.form, stored))
        task = _task(file, stored.item, 1)
        opinions = [one for record in settlement.dossier.units for one in record.opinions]
        statuses = {label.status for label in settlement.labels()}
        flags = {flag for one in opinions for flag in one.judgment.flags}
        pictures = (
            one
            for one in (*task.fields.values(), *task.outputs.values())
            if isinstance(one, Media) and one.type.startswith("image/")
        )
        headline = task.headline or next(iter(stored.item.paths.values()), "")
        ordered = (
            tuple(one for one in _URGENT_FIRST if one in statuses),
            len(opinions),
            tuple(one for one in Flag if one in flags),
        )
        picture = None if care.warning else next(pictures, None)
        found.append(ItemLine(stored.item.name, care.listed(headline), picture, *ordered))
    return found


def _answers(form: Form, values: Mapping[Target, Value]) -> tuple[str, ...]:
    return tuple(
        form.questions[target.question].prompt
        + f" ({' / '.join(target.systems)})" * bool(target.systems)
        + f" {form.describe(target.question, value)}"
        for target, value in values.items()
        if value is not None
    )


def _history(form: Form, stored: ItemRecords) -> Iterator[Happening]:
    tasks = {task.id: task for unit in stored.units for task in unit.tasks}
    for task in tasks.values():
        for one in sorted(task.revisions, key=lambda one: one.revision):
            what = str(one.passed or ("revised" if one.replaces else "judged"))
            yield Happening(
                one.created,
                task.rater.name,
                what,
                _answers(form, slot_mapping.to_systems(form, one.answers, task.order)),
                one.flags,
                one.note,
            )
    for ruling in stored.rulings:
        task = tasks[ruling.task]
        yield Happening(
            ruling.created,
            task.rater.name,
            ruling.outcome.value,
            _answers(form, slot_mapping.to_systems(form, ruling.answers, task.order)),
            (),
            ruling.reason,
        )
    for mark in stored.marks:
        yield Happening(mark.created, "", mark.deed.value, note=mark.reason)


def detail(file: File, name: str) -> ItemDetail:
    context = routing.context(file)
    item = item_decisions.named(file, name)
    form = context.settings.form
    stored = item_records.of_item(file, item)
    found = item_history.assemble(form, stored)
    happenings = tuple(sorted(_history(form, stored), key=lambda one: one.when))
    labels = tuple(routing.settle(context, found).labels())
    marks = found.exclusion is not None, any(record.request is not None for record in found.units)
    return ItemDetail(item.name, _task(file, item), tuple(item.outputs), item.metadata, labels, happenings, *marks)
