"""Sorts the cells of parts into checklists, and a checklist into rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from annotator.gui.words import tr, trn
from annotator.model import parts
from annotator.model.entries import Entry
from annotator.model.parts import Each, PartKind
from annotator.model.tasks import Task
from annotator.model.values import Cell, Value
from annotator.questions.base import Question
from annotator.questions.checklists import ChecklistSection, part_words
from annotator.questions.form import Form

_MOST_RANGES = 8


@dataclass(frozen=True, slots=True)
class CellStates:
    """The state of a task's cells."""

    values: Mapping[Cell, Value] = field(default_factory=dict)
    asked: Collection[Cell] = frozenset()
    due: Collection[Cell] = frozenset()  # Those that are asked, and not after a first failure.


class Chip(NamedTuple):
    """A few words under a part, such as a rater's vote."""

    text: str
    tone: str = ""  # Or "good", "warn" or "bad".


@dataclass(frozen=True, slots=True)
class ChecklistRow:
    """A heading, a part's words, a part's words with its answers, or a further question about a part."""

    words: str
    part: int = 0  # 0 for a heading.
    cell: Cell | None = None
    title: str = ""
    details: str = ""  # Points and tags.
    is_further: bool = False


def prompt_of(question: Question) -> str:
    """Return a question's prompt, and say if it is optional."""
    return question.prompt if question.required else tr("{prompt} (optional)", prompt=question.prompt)


def name_parts(each: Each, numbers: Sequence[int]) -> str:
    """Name some parts by their numbers, with those in succession as a range."""
    ranges = []
    for _, run in groupby(enumerate(sorted(numbers)), key=lambda placed: placed[1] - placed[0]):
        first, *others = (number for _, number in run)
        ranges.append(f"{first}–{others[-1]}" if others else str(first))
    listed = ", ".join(ranges[:_MOST_RANGES]) + (", …" if len(ranges) > _MOST_RANGES else "")
    if each.kind is PartKind.STEP:
        return trn("step {numbers}", "steps {numbers}", len(numbers), numbers=listed)
    if each.kind is PartKind.SENTENCE:
        return trn("sentence {numbers}", "sentences {numbers}", len(numbers), numbers=listed)
    return trn("row {numbers}", "rows {numbers}", len(numbers), numbers=listed)


def _details(entry: Entry) -> str:
    details = list(entry.tags)
    if entry.points is not None:
        points = f"{entry.points:+.4g}".replace("-", "−")
        details.insert(0, tr("Points: {points}", points=points))
    return " · ".join(details)


def rows_of(section: ChecklistSection, task: Task, form: Form) -> list[ChecklistRow]:
    """Return the rows of a checklist. A rubric's headings come before the first part under them."""
    entries = parts.as_entries(parts.source(task, section.each, section.slot), section.each.kind)
    main = section.main
    rows = []
    headings: tuple[str, ...] = ()
    for part, group in groupby(section.cells, key=lambda cell: cell.part or 0):
        cells = list(group)
        entry = entries[part - 1]
        if entry.headings != headings:
            headings = entry.headings
            rows.append(ChecklistRow(" › ".join(headings)))
        beside = cells.pop(0) if main and cells[0].question == main.name else None
        rows.append(ChecklistRow(part_words(entry, section.each, form), part, beside, entry.title, _details(entry)))
        rows += [ChecklistRow(prompt_of(form.questions[cell.question]), part, cell, is_further=True) for cell in cells]
    return rows


def rows_of_part(section: ChecklistSection, part: int, form: Form) -> list[ChecklistRow]:
    """Return a row for each question about one part, without the part's words."""
    cells = [cell for cell in section.cells if cell.part == part]
    return [ChecklistRow(prompt_of(form.questions[cell.question]), part, cell) for cell in cells]
