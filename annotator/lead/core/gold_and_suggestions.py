"""Checks the answers that come with an item (gold, and a model's suggestions), and puts them into a task's slots."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.words import listed
from annotator.lead.core import slot_mapping
from annotator.model.settings import About
from annotator.model.tasks import Content, Task
from annotator.model.values import SLOTS, Answers, Cell, Value
from annotator.questions.form import Form


def checked(form: Form, name: str, value: Any, fields: Mapping[str, Content], outputs: Mapping[str, Content]) -> Value:
    """Check an item's answer to a question, and return it in systems. One about outputs is a dict by system."""
    question = form.questions[name]

    def check(value: Any, systems: Sequence[str]) -> Value:
        task = Task("", fields, {slot: outputs[system] for slot, system in zip(SLOTS, systems, strict=False)})
        cell = Cell(name, "A" if question.about is About.OUTPUT else None)
        return slot_mapping.from_table(form, cell, value, task, systems)

    if question.about is About.OUTPUT:
        with suppress(ValueError, TypeError, RecursionError):
            value = json.loads(value)
        if not isinstance(value, dict) or not value.keys() <= outputs.keys():
            raise AnswerError(f'give it by system, as {{"model-x": …}}. This item has {listed(sorted(outputs))}.')
        return {system: check(answer, [system]) for system, answer in value.items()}
    if question.level.of_pairs:  # It names one winner, whichever pairs are shown.
        for system in outputs:
            with suppress(AnswerError):
                return check(value, [system])
    return check(value, sorted(outputs))


def in_slots(form: Form, answers: Mapping[str, Any], order: Sequence[str], task: Task) -> Answers:
    """Return the answers that fit a task with these systems in this order. The questions may have changed since."""
    values: dict[Cell, Value] = {}
    for cell, target in slot_mapping.targets(form, order).items():
        value = answers.get(cell.question)
        if cell.slot:
            value = value.get(target.systems[0]) if isinstance(value, Mapping) else None
        if value is not None:
            with suppress(AnswerError):
                in_task = slot_mapping.to_slots(form, {target: value}, order)[cell]
                values[cell] = form.check_value(cell, in_task, task, draft={})
    return form.nest(form.without_unasked(values))
