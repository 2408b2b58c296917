"""Keeps a checklist and the stage in step: the current part is highlighted in place, and answers show at theirs."""

from collections.abc import Mapping

from annotator.gui.editors.question_sheet import QuestionSheet
from annotator.gui.viewers.stage import Stage
from annotator.gui.words import describe_answer
from annotator.model.parts import Each
from annotator.model.tasks import Task
from annotator.model.values import Cell, Value
from annotator.questions.checklists import ChecklistSection
from annotator.questions.form import NO_TASK, Form


class PartsOnStage:
    """Shows a sheet's cursor and answers on a stage, and takes the cursor to a part that is chosen there."""

    def __init__(self, form: Form, sheet: QuestionSheet, stage: Stage) -> None:
        self._form = form
        self._sheet = sheet
        self._stage = stage
        self._task = NO_TASK
        self._values: Mapping[Cell, Value] = {}
        self._highlighted: tuple[Each, str | None] | None = None
        self._labelled: dict[str, tuple[ChecklistSection, dict[int, Value]]] = {}  # What each card shows, by its name.
        stage.part_chosen.connect(sheet.go_to_part)

    def show_answers(self, task: Task, values: Mapping[Cell, Value]) -> None:
        """Show the answers to each checklist's first question. Of several on one text, the current one's show."""
        self._task = task
        self._values = values
        current = self._sheet.section
        by_card = {}
        for section in [*reversed(self._sheet.sections), *([current] if current else [])]:
            by_card[f".{section.each.field}" if section.each.field else section.slot or ""] = section
        for name, section in by_card.items():
            if self._stage.card(name):
                self._label(name, section)

    def _label(self, card: str, section: ChecklistSection) -> None:
        question = section.questions[0]
        answers = {
            cell.part: value
            for cell, value in self._values.items()
            if cell.part and (cell.question, cell.slot) == (question.name, section.slot)
        }
        shown_section, shown_answers = self._labelled.get(card, (None, {}))
        if section is not shown_section or answers != shown_answers:
            self._labelled[card] = section, answers
            labels = {
                part: (describe_answer(self._form, question.name, value, self._task), question.credit(value))
                for part, value in answers.items()
            }
            self._stage.label_parts(section.each, section.slot, labels)

    def follow_cursor(self) -> None:
        """Highlight the part under the cursor, or none."""
        at = self._sheet.at
        section = self._sheet.section
        if at and section:
            self._highlighted = section.each, section.slot
            self.show_answers(self._task, self._values)
            self._stage.show_part(section.each, section.slot, at.part)
        elif self._highlighted:
            self._stage.show_part(*self._highlighted, None)
            self._highlighted = None
