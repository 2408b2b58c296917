"""Turns answers about slots into answers about systems, and back."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from annotator.base.errors import AnswerError
from annotator.base.messages import Message
from annotator.formats.table.rows import as_text
from annotator.model.settings import About
from annotator.model.tasks import Task
from annotator.model.values import NOT_APPLICABLE, SLOTS, Answers, Cell, Target, Value
from annotator.questions.answer_checks import name_of
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.key.items import Item


def targets(form: Form, item: Item, order: Sequence[str]) -> Mapping[Cell, Target]:
    """Return what each cell is about, on a task that shows an item with these systems in this order."""
    if not form.has_parts:
        return whole_targets(form, order)
    systems = dict(zip(SLOTS, order, strict=False))
    cells = form.cells_with(list(systems), lambda each, slot: item.count_parts(each, slot and systems[slot]))
    return {cell: form.target(cell, systems) for cell in cells}


def whole_targets(form: Form, order: Sequence[str]) -> Mapping[Cell, Target]:
    """Return the same for any item, with one target for all parts of a question."""
    return _whole_targets(form, tuple(order))


@lru_cache(4096)
def _whole_targets(form: Form, order: tuple[str, ...]) -> Mapping[Cell, Target]:
    systems = dict(zip(SLOTS, order, strict=False))
    return {cell: form.target(cell, systems) for cell in form.whole_cells(list(systems))}


def _translated(question: Question, value: Value, names: Mapping[str, str]) -> Value:
    return value if value is None or value is NOT_APPLICABLE else question.translate(value, names)


def to_systems(form: Form, answers: Answers, order: Sequence[str], *, as_stored: bool = False) -> dict[Target, Value]:
    """Map the answers of a task with this order to values by target. Merged labels stay apart only `as_stored`."""
    systems = dict(zip(SLOTS, order, strict=False))
    known_targets = whole_targets(form, order)
    values = form.flatten_as_stored(answers) if as_stored else form.flatten(answers)
    return {
        known_targets.get(cell) or form.target(cell, systems): _translated(
            form.questions[cell.question], value, systems
        )
        for cell, value in values.items()
    }


def to_slots(form: Form, values: Mapping[Target, Value], order: Sequence[str]) -> dict[Cell, Value]:
    """Map values by target to the cells of a task with this order. Those that have no cell there are left out."""
    slots = dict(zip(order, SLOTS, strict=False))
    places: Iterable[tuple[Cell, Target]] = whole_targets(form, order).items()
    if form.has_parts:
        parts: dict[Target, list[Target]] = defaultdict(list)
        for target in sorted(values, key=lambda target: target.part or 0):
            parts[target.whole].append(target)
        places = [(cell._replace(part=target.part), target) for cell, whole in places for target in parts[whole]]
    return {
        cell: _translated(form.questions[cell.question], values[target], slots)
        for cell, target in places
        if target in values
    }


def from_table(form: Form, cell: Cell, value: Value, task: Task, order: Sequence[str]) -> Value:
    """Check a value from a lead's table as it would be checked in this task's slots. It stays in systems."""
    question = form.questions[cell.question]
    value = value if isinstance(value, list | dict) else question.parse(as_text(value))
    systems = dict(zip(SLOTS, order, strict=False))
    try:
        value = question.check(question.translate(value, {system: slot for slot, system in systems.items()}))
        value = _translated(question, question.fit(value, task, form.subject(cell, task)), systems)
        in_systems = Task("", task.fields, dict(zip(order, task.outputs.values(), strict=False)))
        if lack := form.lacks(cell, value, in_systems):
            raise AnswerError(lack)
    except AnswerError as error:  # The lead knows no slots.
        name = name_of(cell._replace(slot=cell.slot and systems[cell.slot]))
        raise AnswerError(Message("{0}: {1}", name, error)) from None
    return value


def cell_of(form: Form, target: Target, order: Sequence[str]) -> Cell:
    """Return the cell that asks about a target, on a task with this order."""
    about_output = form.questions[target.question].about is About.OUTPUT
    return Cell(target.question, SLOTS[list(order).index(target.systems[0])] if about_output else None, target.part)
