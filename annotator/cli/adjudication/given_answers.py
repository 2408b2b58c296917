"""Reads the answers that `rule` is given as text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from annotator.model.settings import About
from annotator.model.tasks import Task
from annotator.model.values import NOT_APPLICABLE, Cell

if TYPE_CHECKING:
    from annotator.questions.form import Form


def _whole_cell(form: Form, key: str) -> Cell:
    if key in form.questions or "." not in key:
        return Cell(key, None)
    name, _, slot = key.rpartition(".")
    return Cell(name, slot or None)


def _part_cell(form: Form, task: Task, key: str) -> Cell:
    """Read QUESTION.SLOT.PART. The question or the slot may be left out where there is only one."""
    place, _, number = key.rpartition(".")
    question, slot, _ = _whole_cell(form, place)
    if not place or (place in task.slots and place not in form.questions):
        if len(form.each) > 1:
            raise click.UsageError(f"{key} names no question. Put one of these before it: {', '.join(form.each)}.")
        (question,) = form.each
        slot = place or None
    if question not in form.each:
        raise click.UsageError(f"{key} names no question with parts. These have them: {', '.join(form.each)}.")
    if int(number) < 1:
        raise click.UsageError(f"{key} names no part. Parts are numbered from 1.")
    if slot is None and form.questions[question].about is About.OUTPUT:
        if len(task.slots) > 1:
            raise click.UsageError(f"{key} names no output. Write it as {question}.{task.slots[0]}.{number}.")
        slot = task.slots[0]
    elif slot and form.questions[question].about is not About.OUTPUT:
        raise click.UsageError(f"{question} is not asked about each output. Write {key} as {question}.{number}.")
    return Cell(question, slot, int(number))


def _cell_of(form: Form, task: Task, key: str) -> Cell:
    if form.has_parts and key not in form.questions and key.rpartition(".")[2].isdecimal():
        return _part_cell(form, task, key)
    cell = _whole_cell(form, key)
    if cell.question in form.each:
        raise click.UsageError(f"{cell.question} is asked for each part. Add the part's number, as in {key}.1.")
    return cell


def answers_of(form: Form, task: Task, entries: dict[str, str], takes: dict[str, str] | None = None) -> dict[str, Any]:
    """Parse answers and choices that are keyed as `cases --show` prints, and nest them as a ruling takes them."""
    from annotator.questions.conflict_choices import Take

    values = {}
    for key, text in entries.items():
        cell = _cell_of(form, task, key)
        if cell in values:
            raise click.UsageError(f"{cell.dotted} is answered twice. Keep one answer.")
        question = form.questions.get(cell.question)
        parsed = question.parse(text) if question else text
        values[cell] = NOT_APPLICABLE if text == NOT_APPLICABLE.value else parsed
    for key, text in (takes or {}).items():
        if key in entries:
            raise click.UsageError(f"{key} has both --answer and --take. Keep one.")
        cell = _cell_of(form, task, key)
        if cell.part:
            raise click.UsageError(f"{key} has no marks or transcripts to choose between. Give it with --answer.")
        choices = text.replace(",", " ").split()
        values[cell] = Take(*(int(choice) if choice.isdecimal() else choice for choice in choices))
    with_slot = {cell.question for cell in values if cell.slot}
    without_slot = {cell.question for cell in values if not cell.slot}
    if mixed := with_slot & without_slot:
        raise click.UsageError(
            f"{min(mixed)} is answered both with and without a slot. Keep the form that it is asked in."
        )
    return form.nest(values)
