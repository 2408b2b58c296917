"""The questions of a task, a cursor on one of them, and the digits that answer it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QRect, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from annotator.gui import text_direction, theme
from annotator.gui.editors.base import Editor, Scene
from annotator.gui.editors.checklist_rows import CellStates, Chip
from annotator.gui.editors.question_grid import MARGIN as MARGIN
from annotator.gui.editors.question_grid import QuestionGrid
from annotator.gui.editors.remaining_parts import RemainingParts
from annotator.gui.editors.text import TextEditor
from annotator.gui.keys import ANSWER_KEYS
from annotator.gui.shell import Handlers, Shell
from annotator.gui.typing_keys import awaiting_box, is_text_box, is_typing
from annotator.gui.widgets.basics import column
from annotator.gui.words import describe_answer
from annotator.model.parts import Each, PartKind
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.questions.checklists import ChecklistSection, arrange
from annotator.questions.form import Form

if TYPE_CHECKING:
    from annotator.gui.editors.checklist import Checklist


class QuestionSheet(QWidget):
    """An editor for each cell of a task, in a grid. `at` is the cell that the cursor is on.

    Parts go into `checklist`, which the sheet's owner places, and share one editor for each question.
    """

    edited = Signal(object, object, bool)  # The cell, its value, and whether that finishes it.
    edited_parts = Signal(object, bool)  # Values by cell, and whether that finishes them.
    moved = Signal()

    def __init__(self, shell: Shell, form: Form) -> None:
        super().__init__()
        self._shell = shell
        self._form = form
        self.editors: dict[Cell, Editor] = {}  # In the order that the cursor takes.
        self.at: Cell | None = None
        self._answers = CellStates()
        self._remaining = RemainingParts(form)
        self.sections: list[ChecklistSection] = []
        self.steps_are_outlined = False  # Whether a run's outline lists the steps, so that only one is shown here.
        self.lists_every_step = False  # Even so, as a case does for the votes on them.
        self.settled: Collection[Cell] = ()  # The parts of a case that need no decision.
        self.checklist: Checklist | None = None
        self.step_bar: Checklist | None = None
        if form.has_parts:
            from annotator.gui.editors.checklist import Checklist

            self.checklist = Checklist(form)
            self.step_bar = Checklist(form, compact=True)
        self._checklists = [checklist for checklist in (self.checklist, self.step_bar) if checklist]
        for checklist in self._checklists:
            self._connect(checklist)
        self._typed = ""
        self.reached_end = False  # Whether the last `advance` found no further question.
        self.takes_focus = True  # A preview must not, while its settings are being typed.
        self._grid = QuestionGrid(form)
        self._grid.edited.connect(self._edit)
        self._grid.entered.connect(self._point_at)
        self._grid.left.connect(self.advance)
        self._grid.not_applicable.connect(self._toggle_not_applicable)
        self._put_aside: dict[Cell, Value] = {}  # What "not applicable" replaced, for when it is taken back.
        self._grid.verticalScrollBar().valueChanged.connect(lambda: self.update())
        self._column = column(*([self.step_bar] if self.step_bar else []), self._grid)
        self.setLayout(self._column)
        shell.keymap.changed.connect(self._show_cursor)

    def _connect(self, checklist: Checklist) -> None:
        checklist.chosen.connect(self._choose)
        checklist.rest.clicked.connect(self._answer_rest)
        checklist.not_applicable.clicked.connect(lambda: self._toggle_not_applicable(self.at) if self.at else None)
        for editor in checklist.editors.values():
            editor.edited.connect(lambda value, finished: self._edit(self.at, value, finished) if self.at else None)
            editor.left.connect(self.advance)

    def make_narrow(self) -> None:
        """Put each prompt above its answers from the next `show_cells` on, for a side pane."""
        self._grid.make_narrow()
        self.editors = {}
        self.at = None

    def show_cells(self, cells: Sequence[Cell], scene: Callable[[Cell], Scene]) -> None:
        """Show an editor for each cell, about what `scene` gives for it. Editors are kept if the cells are the same.

        Any of a question's parts can be given. Its whole cell in their place says that it has none.
        """
        arranged = arrange(self._form, cells)
        wholes = [cell for cell in arranged if isinstance(cell, Cell)]
        if wholes != list(self._grid.boxes):
            self.at = None
        self._put_aside = {}
        self._grid.show_cells(wholes, scene)
        self.editors = self._grid.editors
        if self._checklists:
            self._show_sections(arranged, scene)
        self._show_cursor()

    def _show_sections(self, arranged: list[Cell | ChecklistSection], scene: Callable[[Cell], Scene]) -> None:
        self.sections = [section for section in arranged if isinstance(section, ChecklistSection)]
        self._remaining = RemainingParts(self._form)
        self.at = None
        editors: dict[Cell, Editor] = {}
        for entry in arranged:
            if isinstance(entry, ChecklistSection):
                editors |= {cell: self._home_of(entry).editors[cell.question] for cell in entry.cells}
            else:
                editors[entry] = self.editors[entry]
        self.editors = editors
        for checklist in self._checklists:
            checklist.show_sections([entry for entry in self.sections if self._home_of(entry) is checklist], scene)

    def _home_of(self, section: ChecklistSection) -> Checklist:
        checklist, step_bar = self._checklists
        is_outlined = self.steps_are_outlined and section.each.kind is PartKind.STEP
        return step_bar if is_outlined and not self.lists_every_step else checklist

    @property
    def section(self) -> ChecklistSection | None:
        """The checklist that the cursor is in."""
        return next((checklist.section for checklist in self._checklists if checklist.view.at), None)

    @property
    def is_blank(self) -> bool:
        """Whether every question stands in the checklist, and none in the sheet itself."""
        return not (self._grid.boxes or (self.step_bar and self.step_bar.sections))

    def holds(self, widget: QWidget) -> bool:
        """Tell whether a widget is in the sheet or in its checklist."""
        return any(holder.isAncestorOf(widget) for holder in (self, *self._checklists))

    def show_chips(self, chips: Mapping[Cell, Sequence[Chip]]) -> None:
        """Show a line of chips under some parts, until the next `show_cells`."""
        for checklist in self._checklists:
            checklist.show_chips(chips)

    def mark_wrong(self, chips: Mapping[Cell, Sequence[Chip]]) -> None:
        """Show chips under the parts that were answered wrongly, and go to the first of those."""
        self.show_chips(chips)
        if wrong := [cell for cell in self.editors if cell in chips]:
            self.go_to(wrong[0], enter=False)

    def set_locked(self, locked: bool) -> None:
        """Say whether the checklist only shows the answers of the next task, and takes none."""
        for checklist in self._checklists:
            checklist.set_locked(locked)

    def show_values(self, values: Mapping[Cell, Value], asked: Collection[Cell]) -> None:
        """Show the answers. A question that is not asked is disabled but keeps its place, so that no control moves.

        A checklist's follow-up gives its place up, since the output needs it for most of the task.
        """
        answered = {cell: value for cell, value in values.items() if value is not None}
        self._answers = CellStates(answered, set(asked), set(self._form.before_failure(asked, answered)))
        for cell, box in self._grid.boxes.items():
            self.editors[cell].show_value(values.get(cell))
            self._grid.na_buttons[cell].set_on(values.get(cell) is NOT_APPLICABLE)
            box.setEnabled(cell in self._asked)
        if self._checklists:
            self._grid.collapse_follow_ups(self._asked)
        for checklist in self._checklists:
            checklist.show_answers(self._answers)
        self._offer_rest()

    @property
    def _asked(self) -> Collection[Cell]:
        return self._answers.asked

    def value(self, cell: Cell) -> Value:
        """Return the answer that is shown for a cell. The editor of a part has only that of the current one."""
        return self._answers.values.get(cell) if cell.part else self.editors[cell].value

    def first_of(self, cells: Collection[Cell]) -> Cell:
        """Return the cell that the cursor would come to first."""
        wanted = set(cells)
        return next(cell for cell in self.editors if cell in wanted)

    def _stops(self) -> list[Cell]:
        """Return the cells that the cursor goes to by itself.

        An optional text box is not one, since it would swallow the next keys. Nor is a part after a first failure,
        unless the rater has gone on past that. Nor is a settled part, which the next digit would overrule.
        """
        optional = {name for name, question in self._form.questions.items() if not question.required}
        past_failure = self.at.whole if self.at and self.at not in self._answers.due else None
        return [
            cell
            for cell, editor in self.editors.items()
            if (cell in self._answers.due or (cell in self._asked and cell.whole == past_failure))
            and not (editor.typed and cell.question in optional)
            and not (cell in self.settled and cell in self._answers.values)
        ]

    def start(self, *, typing: bool) -> None:
        """Go to the first question without an answer.

        With `typing`, a text that is there to be edited counts as one.
        """
        stops = self._stops() or list(self.editors)
        unanswered = [
            cell
            for cell in self._stops()
            if self.value(cell) is None or (typing and self.editors[cell].typed and not cell.part)
        ]
        if stops:
            self.go_to(unanswered[0] if unanswered else stops[0], enter=self.takes_focus and bool(unanswered))
        else:
            self._point_checklists()

    @property
    def editor(self) -> Editor | None:
        """The editor under the cursor, if its question is asked."""
        return self.editors[self.at] if self.at and self.at in self._asked else None

    def required_box(self) -> QWidget | None:
        """Return the text box under the cursor, if it is in view and its question needs a typed answer."""
        editor = self.editor
        if isinstance(editor, TextEditor) and editor.question.required and editor.value is not NOT_APPLICABLE:
            return editor.box if editor.isVisible() else None
        return None

    def show_way_back(self) -> None:
        """Say how to return to a typed answer that is due, while its box lacks the focus."""
        box = awaiting_box()
        for cell in self._grid.boxes:
            if isinstance(editor := self.editors[cell], TextEditor):
                editor.way_back.setVisible(editor.box is box)

    def _point_at(self, cell: Cell) -> None:
        if cell != self.at:
            self._typed = ""
        self.at = cell
        focus = self.window().focusWidget()
        if is_text_box(focus) and not self.editors[cell].isAncestorOf(focus):
            self._leave_box()
        self._show_cursor()
        self._point_checklists()
        if cell in self._grid.boxes:
            self._grid.ensureWidgetVisible(self._grid.boxes[cell], 0, 8)
        self.moved.emit()

    def _point_checklists(self) -> None:
        for checklist in self._checklists:
            checklist.point_at(self.at)
        self._offer_rest()

    def _choose(self, cell: Cell, code: str) -> None:
        """Go to a part that was clicked, and pick the option that was hit, if any."""
        self.go_to(cell)
        if code:
            self.editors[cell].pick(code)

    def go_to_part(self, each: Each, slot: str | None, part: int) -> None:
        """Move the cursor to a part, staying on the same checklist if several have it."""
        sections = [section for section in self.sections if section.each == each and slot in (section.slot, None)]
        sections = sections or [section for section in self.sections if section.each == each and not section.slot]
        sections.sort(key=lambda section: self.at not in section.cells)
        cells = [cell for section in sections for cell in section.cells if cell.part == part and cell in self._asked]
        if cells and self.at not in cells:
            self.go_to(cells[0], enter=False)

    def go_to(self, cell: Cell, *, enter: bool = True) -> None:
        """Put the cursor on a cell. With `enter`, its text box takes the focus if it has one."""
        self._typed = ""
        self._point_at(cell)
        if enter and self.editors[cell].typed:
            self.editors[cell].enter()
        else:
            self._leave_box()

    def _leave_box(self) -> None:
        if (focus := self.window().focusWidget()) and self.holds(focus):
            (self.checklist if self.checklist and self.isHidden() else self).setFocus()

    def go_to_slot(self, slot: str) -> None:
        """Move the cursor to a slot, staying on the same question where that is asked of it.

        In a checklist it goes to the first part without an answer, or else to the same part if the slots share theirs.
        """
        cells = [cell for cell in self.editors if cell.slot == slot and cell in self._asked]
        at = self.at
        if not (cells and at and (at.slot or self.sections)):
            return
        each = self._form.questions[at.question].each
        same_place = Cell(at.question, slot, at.part)
        if each or same_place not in cells:
            cells = [cell for cell in cells if cell.question == at.question] or cells
            if same_place not in cells or (each and not each.field and slot != at.slot) or same_place in self.settled:
                same_place = next((cell for cell in cells if cell not in self.settled), cells[0])
            unanswered = [cell for cell in cells if cell.part and self.value(cell) is None]
            same_place = next((cell for cell in unanswered if cell in self._answers.due), same_place)
        self.go_to(same_place, enter=is_typing())

    def _show_cursor(self) -> None:
        for checklist in self._checklists:
            checklist.show_keys(self._shell.keymap)
        for cell in self._grid.boxes:
            editor = self.editors[cell]
            editor.set_live(cell == self.at)
            editor.show_keys(self._shell.keymap)
            self._grid.na_buttons[cell].set_key(self._shell.keymap.key("not_applicable"), live=cell == self.at)
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self.at in self._grid.boxes:
            box = self._grid.boxes[self.at]
            with QPainter(self) as painter:
                mark = QRect(0, box.mapTo(self, QPoint()).y(), 4, box.height())
                painter.fillRect(text_direction.placed(mark, self.width()), QColor(theme.colors().accent))

    def _edit(self, cell: Cell, value: Value, finished: bool) -> None:
        if cell != self.at or not cell.part:
            self._point_at(cell)
        self._remaining.note_edit(cell)
        self.edited.emit(cell, value, finished)

    def _rest_answer(self) -> Value:
        return self._remaining.answer(self.at, self._answers) if self.at and self.at.part else None

    def _offer_rest(self) -> None:
        value = self._rest_answer()
        words = ""
        if self.at and value is not None:
            words = describe_answer(self._form, self.at.question, value, self.editors[self.at].scene.task)
        for checklist in self._checklists:
            checklist.offer_rest(words if checklist.view.at else "")

    def _answer_rest(self) -> None:
        if self.at and self._rest_answer() is not None:
            self.edited_parts.emit(self._remaining.fill(self.at, self.editors, self._answers), True)

    def undo_rest(self) -> bool:
        """Take back "Same for all the rest" if it was the last edit, and return whether it was."""
        if not self._remaining.undo:
            return False
        cell, values = self._remaining.undo
        self._remaining.undo = None
        self.edited_parts.emit(values, False)
        self.go_to(cell)
        return True

    def leave_checklist(self) -> None:
        """Move the cursor to what is still open further down the current checklist, or else on past its end."""
        assert self.section
        assert self.at
        cells = self.section.cells
        stops = set(self._stops())
        further = [cell for cell in cells[cells.index(self.at) :] if cell in stops] or [self.at]
        unanswered = [cell for cell in further if self.value(cell) is None]
        self.reached_end = False
        self.go_to((unanswered or further[-1:])[0])
        if not unanswered:
            self.advance()

    def advance(self) -> None:
        """Move the cursor on to the next question, or out of its text box after the last."""
        cells = list(self.editors)
        stops = set(self._stops())
        following = [cell for cell in cells[cells.index(self.at) + 1 :] if cell in stops] if self.at else []
        self._typed = ""
        self.reached_end = not following
        if following:
            self.go_to(following[0])
        else:
            self._leave_box()

    def can_end_on_key(self) -> bool:
        """Tell whether the last question that the cursor goes to can be one that a single key answers."""
        for editor in reversed(self.editors.values()):
            if editor.typed and not editor.question.required:
                continue
            if editor.single or editor.question.when is None:
                return editor.single
        return False

    def _toggle_not_applicable(self, cell: Cell) -> None:
        value = self.value(cell)
        if value is NOT_APPLICABLE:
            self._edit(cell, self._put_aside.get(cell), False)
        else:
            self._put_aside[cell] = value
            self._edit(cell, NOT_APPLICABLE, True)

    def press(self, key: str) -> bool:
        """Type a digit or a sign at the cursor, and return whether the key was one.

        A code that starts a longer one, as 7 starts 75, is the answer until the next key shows otherwise.
        """
        editor = self.editor
        if not editor or not (key in ANSWER_KEYS or key in editor.codes):
            return False
        typed = self._typed + key
        may_grow = any(code.startswith(typed) and code != typed for code in editor.codes)
        if typed in editor.codes or may_grow:
            self._typed = typed if may_grow else ""
            if typed in editor.codes:
                editor.pick(typed, last=not may_grow)
        elif self._typed:
            was_complete = self._typed in editor.codes
            self._typed = ""
            if was_complete:
                self.advance()
                self.press(key)
        return True

    def _move(self, steps: int) -> None:
        """Move the cursor. The way back into a checklist leads to its failure, and not to the parts after that."""
        going_back = steps < 0 and self.at in self._answers.due
        reachable = self._answers.due if going_back else self._asked
        cells = [cell for cell in self.editors if cell in reachable]
        if self.at in cells:
            self.go_to(cells[min(max(cells.index(self.at) + steps, 0), len(cells) - 1)])

    def _set(self, cell: Cell, value: Value) -> None:
        self._typed = ""
        if value != self.value(cell):
            self._edit(cell, value, False)

    def moving_handlers(self) -> Handlers:
        """Return the commands that move the cursor, and change no answer."""
        return {"next_question": partial(self._move, 1), "previous_question": partial(self._move, -1)}

    def handlers(self) -> Handlers:
        """Return the commands for the question under the cursor. Its editor's own take the place of the usual ones."""
        if not (cell := self.at) or not self.editor:
            return {}
        handlers: Handlers = {
            **self.moving_handlers(),
            "more": lambda: self._set(cell, self.editors[cell].stepped(1)),
            "less": lambda: self._set(cell, self.editors[cell].stepped(-1)),
            "clear": partial(self._set, cell, None),
            "not_applicable": partial(self._toggle_not_applicable, cell),
        }
        if cell.part:
            handlers["answer_rest"] = self._answer_rest
        return handlers | self.editor.handlers()
