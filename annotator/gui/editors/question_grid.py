"""Lays out the questions that are asked once: a prompt, and beside it an editor for each cell."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from annotator.gui.editors.base import Editor, Scene
from annotator.gui.editors.buttons import OneOf
from annotator.gui.editors.checklist_rows import prompt_of
from annotator.gui.editors.registry import make_editor
from annotator.gui.widgets.basics import Label, clear, column, row
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.fitted_scroll_area import FittedScrollArea
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import tr
from annotator.model.values import Cell
from annotator.questions.form import Form

MARGIN = 20
_PROMPT_WIDTH = 260  # At most.
_LEAST_FOLLOW_UP = 112  # The width of its prompt.
_ANSWERS_WIDTH = 480  # What a prompt leaves for the answers in a narrow sheet, by wrapping sooner.
_ROOMY = 900  # The width from which there is room to spell things out.
_BESIDE_OPTIONS = 260  # For the margins, the gaps and "Not applicable".
_TOP = Qt.AlignmentFlag.AlignTop


class QuestionGrid(FittedScrollArea):
    """The editors of some cells. Their signals are passed on with the cell."""

    edited = Signal(object, object, bool)
    entered = Signal(object)
    not_applicable = Signal(object)  # That button was clicked.
    left = Signal()

    def __init__(self, form: Form) -> None:
        grid = QGridLayout()
        super().__init__(grid)
        self._form = form
        self._grid = grid
        grid.setContentsMargins(MARGIN, 0, MARGIN, 0)
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(8)
        grid.setColumnStretch(1, 1)
        self.is_narrow = False
        self.editors: dict[Cell, Editor] = {}
        self.boxes: dict[Cell, QWidget] = {}  # Each has an editor, its slot's letter and "Not applicable".
        self.na_buttons: dict[Cell, Button] = {}
        self._prompts: dict[str, Label] = {}
        self._helps: dict[str, Label] = {}

    def make_narrow(self) -> None:
        """Put each prompt above its answers from the next `show_cells` on."""
        self.is_narrow = True
        self._grid.setContentsMargins(12, 0, 12, 0)
        self._build([])

    def show_cells(self, cells: Sequence[Cell], scene: Callable[[Cell], Scene]) -> None:
        """Show an editor for each cell. Editors are kept if the cells are the same."""
        if list(cells) != list(self.editors):
            self._build(cells)
        for cell, editor in self.editors.items():
            editor.attach(scene(cell))
        self._caption_na_buttons()

    def collapse_follow_ups(self, asked: Collection[Cell]) -> None:
        """Hide each follow-up of a checklist until it is asked, and the whole grid if that leaves nothing."""
        for name, prompt in self._prompts.items():
            if self._follows_checklist(name):
                boxes = {cell: box for cell, box in self.boxes.items() if cell.question == name}
                is_asked = any(cell in asked for cell in boxes)
                for widget in filter(None, (prompt, self._helps.get(name), *boxes.values())):
                    widget.setVisible(is_asked)
        self.setVisible(not all(box.isHidden() for box in self.boxes.values()))

    def _follows_checklist(self, name: str) -> bool:
        when = self._form.questions[name].when
        return when is not None and bool(self._form.questions[when.name].each or self._follows_checklist(when.name))

    def _build(self, cells: Sequence[Cell]) -> None:
        clear(self._grid)
        self.editors = {}
        self.boxes = {}
        self.na_buttons = {}
        self._prompts = {}
        self._helps = {}
        for line, (name, group) in enumerate(groupby(cells, key=lambda cell: cell.question)):
            self._add_question(line, name, list(group))
        for widget in (*self._prompts.values(), *self.boxes.values()):
            widget.show()
        self._fit_prompts()

    def _add_question(self, line: int, name: str, cells: list[Cell]) -> None:
        question = self._form.questions[name]
        prompt = Label(prompt_of(question), "strong", wrap=True)
        prompt.ensurePolished()
        self._prompts.setdefault(name, prompt)
        for cell in cells:
            self._add_cell(cell, prompt if len(cells) == 1 else None)
        boxes = [self.boxes[cell] for cell in cells]
        stacked = len(cells) == 1 or self.editors[cells[0]].wide
        answers = column(*boxes, gap=6) if stacked else column(Flow(*boxes, gap=24))
        if question.help:
            self._helps[name] = Label(question.help, "small", wrap=True)
            answers.addWidget(self._helps[name])
        if self.is_narrow and not prompt.parent():
            answers.insertWidget(0, prompt)
        if self.is_narrow or prompt.parent():
            self._grid.addLayout(answers, line, 0, 1, 2)
        else:
            self._grid.addWidget(prompt, line, 0, _TOP)
            self._grid.addLayout(answers, line, 1)

    def _add_cell(self, cell: Cell, own_prompt: Label | None) -> None:
        question = self._form.questions[cell.question]
        editor = make_editor(question, f"{question.prompt} {cell.slot or ''}".strip())
        editor.edited.connect(partial(self.edited.emit, cell))
        editor.entered.connect(partial(self.entered.emit, cell))
        editor.left.connect(self.left)
        na_button = Button("", partial(self.not_applicable.emit, cell), look="choice")
        na_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        letter = Label(cell.slot or "", "strong")
        letter.setFixedSize(14, 36)
        above = own_prompt if editor.full else None
        layout = row((above or editor, 1))
        layout.addWidget(na_button, 0, _TOP)
        if cell.slot and self._form.outputs and self._form.outputs.show != "one":
            layout.insertWidget(0, letter, 0, _TOP)
        self.boxes[cell] = QWidget()
        self.boxes[cell].setLayout(column(layout, editor, gap=4) if above else layout)
        self.editors[cell] = editor
        self.na_buttons[cell] = na_button

    def _has_room(self) -> bool:
        """Tell whether "Not applicable" can be spelled out, and push no option onto another line."""
        rows = [editor.buttons.values() for editor in self.editors.values() if isinstance(editor, OneOf)]
        options = max((sum(button.sizeHint().width() + 8 for button in buttons) for buttons in rows), default=0)
        prompts = max((prompt.minimumWidth() for prompt in self._prompts.values()), default=0)
        return self.width() >= max(_ROOMY, prompts + options + _BESIDE_OPTIONS)

    def _caption_na_buttons(self) -> None:
        """Spell "Not applicable" out where there is room and a question has only one cell."""
        has_room = self._has_room()
        for cell, button in self.na_buttons.items():
            roomy = has_room and sum(other.question == cell.question for other in self.na_buttons) == 1
            caption = tr("Not applicable") if roomy else tr("N/A")
            if button.caption != caption:
                button.set_caption(caption)
                button.setAccessibleName(tr("Not applicable"))

    def _fit_prompts(self) -> None:
        if self.is_narrow:
            return
        widest = min(max(self.width() - _ANSWERS_WIDTH, _PROMPT_WIDTH // 2), _PROMPT_WIDTH)
        only_follow_ups = all(map(self._follows_checklist, self._prompts))
        for prompt in self._prompts.values():
            width = prompt.fontMetrics().horizontalAdvance(prompt.text()) + 8
            prompt.setMinimumSize(min(width, widest), 36)
            if only_follow_ups:  # It takes three lines, so that its options take fewer from the output.
                prompt.setFixedWidth(min(max(width // 3, _LEAST_FOLLOW_UP), widest))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_prompts()
        self._caption_na_buttons()
