"""Sorts the cells of parts into checklists, and says what a checklist shows of each part."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from annotator.model.entries import Entry
from annotator.model.parts import Each, PartKind
from annotator.model.settings import Kind
from annotator.model.tasks import Task
from annotator.model.values import Cell
from annotator.questions.base import Question
from annotator.questions.form import Form

_STEP_LENGTH = 90  # Characters. The run shows the whole step.
_BOLD_MARKS = re.compile(r"(?<!\S)\*\*(?=\w)|(?<=\S)\*\*(?!\w)")


@dataclass(frozen=True, slots=True)
class ChecklistSection:
    """One checklist: the parts of a field or an output, and the questions that are asked about each in turn."""

    each: Each
    slot: str | None
    questions: tuple[Question, ...]
    cells: tuple[Cell, ...]  # Part by part. It is empty if there are no parts.

    @property
    def main(self) -> Question | None:
        """The question whose answers stand beside a part's words. There is one if all others are follow-ups."""
        first, *others = self.questions
        names = {question.name for question in self.questions}
        return first if all(other.when and other.when.name in names for other in others) else None


def all_cells(form: Form, task: Task) -> list[Cell]:
    """Return the cells of a task, and the whole cell of each question that finds no parts in it."""
    cells = form.cells(task)
    with_parts = {(cell.question, cell.slot) for cell in cells}
    wholes = form.whole_cells(task.slots)
    places = {(whole.question, whole.slot): place for place, whole in enumerate(wholes)}
    cells += [whole for whole in wholes if (whole.question, whole.slot) not in with_parts]
    return sorted(cells, key=lambda cell: places[cell.question, cell.slot])


def _leaders(form: Form) -> dict[str, str]:
    """Return, for each question about parts, the first question of its checklist.

    A question joins the checklist of the one that it follows up, or else of the one just before it.
    """
    leaders: dict[str, str] = {}
    previous = None
    for question in form.questions.values():
        if question.each:
            leaders[question.name] = question.name
            earlier = form.questions[question.when.name] if question.when else previous
            if earlier and (earlier.each, earlier.about) == (question.each, question.about):
                leaders[question.name] = leaders[earlier.name]
        previous = question
    return leaders


def arrange(form: Form, cells: Sequence[Cell]) -> list[Cell | ChecklistSection]:
    """Gather the cells of parts into sections, each where its first cell stood. Other cells stay as they are.

    The whole cell of a question about parts stands for a checklist without any.
    """
    leaders = _leaders(form)
    places = {name: place for place, name in enumerate(form.questions)}
    groups: dict[Cell, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(Cell(leaders.get(cell.question, cell.question), cell.slot), []).append(cell)
    arranged: list[Cell | ChecklistSection] = []
    for whole, members in groups.items():
        if each := form.questions[whole.question].each:
            names = sorted({cell.question for cell in members}, key=places.__getitem__)
            ordered = sorted((cell for cell in members if cell.part), key=lambda c: (c.part, places[c.question]))
            arranged.append(
                ChecklistSection(each, whole.slot, tuple(form.questions[name] for name in names), tuple(ordered))
            )
        else:
            arranged.append(whole)
    return arranged


def shortened(words: str, length: int) -> str:
    """Return the first characters of a text, on one line."""
    line = " ".join(words[: 4 * length].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def part_words(entry: Entry, each: Each, form: Form) -> str:
    """Return what a row shows of a part. A step and a sentence also show in place, whole and formatted."""
    if each.kind is PartKind.STEP:
        return shortened(entry.text, _STEP_LENGTH)
    shown = next((field for field in form.fields if field.name == each.field), form.outputs)
    if shown and shown.kind is Kind.MARKDOWN:
        return _BOLD_MARKS.sub("", entry.text).strip()
    return entry.text.strip()
