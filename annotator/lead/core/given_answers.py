"""Answers that come with an item, in systems: gold, and a model's suggestions."""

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
    """For a question about outputs it is given by system."""
    question = form.questions[name]

    def one(value: Any, systems: Sequence[str]) -> Value:
        task = Task("", fields, {slot: outputs[system] for slot, system in zip(SLOTS, systems, strict=False)})
        return slot_mapping.from_table(
            form, Cell(name, "A" if question.about is About.OUTPUT else None), value, task, systems
        )

    if question.about is About.OUTPUT:
        with suppress(ValueError, TypeError, RecursionError):
            value = json.loads(value)
        if not isinstance(value, dict) or not value.keys() <= outputs.keys():
            raise AnswerError(f'give it by system, as {{"model-x": …}}. This item has {listed(sorted(outputs))}.')
        return {system: one(answer, [system]) for system, answer in value.items()}
    if question.level.of_pairs:  # It names one winner, whichever pairs are shown.
        for system in outputs:
            with suppress(AnswerError):
                return one(value, [system])
    return one(value, sorted(outputs))


def in_slots(form: Form, answers: Mapping[str, Any], order: Sequence[str], task: Task) -> Answers:
    """Those of the answers that fit a task with these systems in this order. The questions may have changed since."""
    values: dict[Cell, Value] = {}
    for cell, target in slot_mapping.targets(form, order).items():
        value = answers.get(cell.question)
        if cell.slot:
            value = value.get(target.systems[0]) if isinstance(value, Mapping) else None
        if value is not None:
            with suppress(AnswerError):
                values[cell] = form.check_value(
                    cell, slot_mapping.to_slots(form, {target: value}, order)[cell], task, draft={}
                )
    return form.nest(form.without_unasked(values))
