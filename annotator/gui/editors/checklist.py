"""The checklists of a task, one in view at a time, with its progress and the buttons for the current part."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame

from annotator.gui.editors.base import Editor, Scene
from annotator.gui.editors.checklist_rows import CellStates, Chip, prompt_of, rows_of, rows_of_part
from annotator.gui.editors.checklist_view import ChecklistView
from annotator.gui.editors.registry import make_editor
from annotator.gui.keys import Keymap
from annotator.gui.widgets.basics import STRETCH, Label, clear, column, frame, row
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import cap, tr, tr_noop
from annotator.model.parts import PartKind
from annotator.model.values import NOT_APPLICABLE, Cell
from annotator.questions.checklists import ChecklistSection, shortened
from annotator.questions.form import Form

_NO_PARTS = {
    PartKind.ENTRY: tr_noop("The list is empty, so there is nothing to answer here."),
    PartKind.SENTENCE: tr_noop("The text has no sentences, so there is nothing to answer here."),
    PartKind.STEP: tr_noop("The run has no steps, so there is nothing to answer here."),
}
_TAB_LENGTH = 24  # Characters of a prompt.
_ANSWER_LENGTH = 18
_ROOMY = 500  # Pixels.


class Checklist(QFrame):
    """Shows sections of parts. Each question has one editor, which goes with the cursor from part to part.

    A `compact` one shows only the current step's questions, since the run's outline lists the steps.
    """

    chosen = Signal(object, str)  # The cell that was clicked, and the code of its option or "".

    def __init__(self, form: Form, *, compact: bool = False) -> None:
        super().__init__()
        self._form = form
        self.editors: dict[str, Editor] = {}
        self.view = ChecklistView(form, self.editors)
        self.view.compact = compact
        self.view.chosen.connect(self.chosen)
        for name, question in form.questions.items():
            if question.each and (question.each.kind is PartKind.STEP or not compact):
                self.editors[name] = make_editor(question, question.prompt)
                self.editors[name].setParent(self.view.viewport())
                self.editors[name].hide()
        self.sections: list[ChecklistSection] = []
        self.section: ChecklistSection | None = None  # The one in view.
        self._part = 0  # The one that a compact checklist shows.
        self._answers = CellStates()
        self._chips: Mapping[Cell, Sequence[Chip]] = {}
        self._tabs: list[Button] = []
        self._tab_names: list[tuple[str, str]] = []
        self._moving_keys = ""
        self._tab_row = Flow(gap=6)
        self._prompt = Label(role="strong", wrap=True)
        self._help = Label(role="small", wrap=True)
        self._progress = Label(role="small")
        self._empty = Label(role="muted", wrap=True)
        self.not_applicable = Button(tr("N/A"), look="choice")
        self.not_applicable.setAccessibleName(tr("Not applicable"))
        self.rest = Button(tr("Same for all the rest"))
        for button in (self.not_applicable, self.rest):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._buttons = frame("", row(self.not_applicable, STRETCH, self.rest, margins=(10, 4)))
        self._tab_bar = frame("", column(self._tab_row, margins=(10, 2)))
        self.setLayout(self._as_bar() if compact else self._as_card())
        self.hide()

    def _as_card(self) -> QBoxLayout:
        self.setProperty("role", "card")
        heading = row((self._prompt, 1), gap=12)
        heading.addWidget(self._progress, 0, Qt.AlignmentFlag.AlignTop)
        top = column(heading, self._help, self._empty, gap=6, margins=(10, 4))
        return column(self._tab_bar, top, (self.view, 1), self._buttons, gap=4, margins=(8, 8))

    def _as_bar(self) -> QBoxLayout:
        self._prompt.setWordWrap(False)
        self._progress.setMinimumWidth(104)  # Neither may move the buttons as its words change.
        self.rest.setFixedWidth(240)
        place = frame("", column(self._prompt, self._progress, gap=0, margins=(10, 4)))
        line = row(gap=0)
        for widget, stretch in ((place, 0), (self.view, 1), (self._buttons, 0)):
            line.addWidget(widget, stretch, Qt.AlignmentFlag.AlignTop)
        return column(self._tab_bar, line, column(self._help, self._empty, margins=(10, 0)), gap=2, margins=(10, 0))

    def resizeEvent(self, _: QResizeEvent) -> None:
        """Spell "Not applicable" out where that leaves room to read the answer for the rest."""
        roomy = self.width() >= _ROOMY and not self.view.compact
        self.not_applicable.set_caption(tr("Not applicable") if roomy else tr("N/A"))
        self.not_applicable.setAccessibleName(tr("Not applicable"))

    def show_sections(self, sections: list[ChecklistSection], scene: Callable[[Cell], Scene]) -> None:
        """Take up the sections of a new task. Their answers come next, through `show_answers`."""
        self.sections = sections
        self.section = None
        self._scene = scene
        self._chips = {}
        for section in sections:
            for question in section.questions:
                self.editors[question.name].attach(scene(Cell(question.name, section.slot)))
        self._make_tabs()
        self.setVisible(bool(sections))

    def _make_tabs(self) -> None:
        """Make a button for each section, if there are several. Each is named by what sets it apart."""
        has_slots = len({section.slot for section in self.sections}) > 1
        has_prompts = len({section.questions[0] for section in self.sections}) > 1
        names = [
            ((section.slot or "") if has_slots else "", section.questions[0].prompt if has_prompts else "")
            for section in self.sections
        ]
        if names != self._tab_names:
            self._tab_names = names
            clear(self._tab_row)
            self._tabs = []
            for number, (slot, _) in enumerate(names):
                self._tabs.append(Button("", partial(self._turn_to, number), key=slot))
                self._tabs[-1].setFocusPolicy(Qt.FocusPolicy.NoFocus)
                self._tab_row.addWidget(self._tabs[-1])
        # Runs side by side are their own tabs, unless one has no step to click.
        by_runs = self.view.compact and not has_prompts and all(section.cells for section in self.sections)
        self._tab_bar.setVisible(len(names) > 1 and not by_runs)

    def _turn_to(self, number: int) -> None:
        section = self.sections[number]
        asked = [cell for cell in section.cells if cell in self._answers.asked]
        unanswered = [cell for cell in asked if cell in self._answers.due and cell not in self._answers.values]
        if asked:
            self.chosen.emit((unanswered or asked)[0], "")
        if section is not self.section:
            self._show(section)

    def _show(self, section: ChecklistSection, part: int = 0) -> None:
        """Bring a section into view: all of it, or one part if the checklist is compact."""
        self.section = section
        self._part = part or (section.cells[0].part or 0 if section.cells else 0)
        main = section.main
        if self.view.compact:
            rows = rows_of_part(section, self._part, self._form)
            slot = self._tab_names[self.sections.index(section)][0]
            self._prompt.say(" · ".join(filter(None, (slot, tr("Step {n}", n=self._part)))) if rows else "")
        else:
            rows = rows_of(section, self._scene(Cell(section.questions[0].name, section.slot)).task, self._form)
            self._prompt.setText(prompt_of(main) if main else tr("Answer each of these"))
        self._empty.say("" if rows else tr(_NO_PARTS[section.each.kind]))
        self._help.say("\n".join(question.help for question in section.questions if question.help and rows))
        self._buttons.setVisible(bool(rows) and not self.view.locked)
        self.view.setAccessibleName(f"{section.questions[0].prompt} {section.slot or ''}".strip())
        self.view.show_rows(rows, self._answers, self._chips)
        self._show_progress()

    def show_answers(self, answers: CellStates) -> None:
        """Show the answers as they now stand."""
        self._answers = answers
        if not self.section:
            return
        if at := self.view.at:
            self._show_value(at)
        self.view.show_answers(answers)
        self._show_progress()

    def show_chips(self, chips: Mapping[Cell, Sequence[Chip]]) -> None:
        """Show chips under some parts, until the next task."""
        self._chips = chips
        if self.section:
            self.view.show_chips(chips)

    def _show_value(self, cell: Cell) -> None:
        value = self._answers.values.get(cell)
        self.editors[cell.question].show_value(value)
        self.not_applicable.set_on(value is NOT_APPLICABLE)

    def _count(self, section: ChecklistSection) -> str:
        """Say how many parts are done, of those that are due. An open follow-up keeps its part from being done."""
        answers = self._answers
        due = [cell for cell in section.cells if cell in answers.due]
        answered = {cell.part for cell in due if cell in answers.values}
        required = {question.name for question in section.questions if question.required}
        unfinished = {cell.part for cell in due if cell not in answers.values and cell.question in required}
        done = len(answered - unfinished)
        total = len({cell.part for cell in due})
        if self.view.compact:  # Under "Step 4", a bare "3 of 8" would read as its place.
            return tr("{done} of {all} answered", done=done, all=total)
        return tr("{done} of {all}", done=done, all=total)

    def _show_progress(self) -> None:
        for section, tab, (slot, prompt) in zip(self.sections, self._tabs, self._tab_names, strict=True):
            count = self._count(section)
            tab.set_caption(" · ".join(filter(None, (shortened(prompt, _TAB_LENGTH), slot, count))))
            tab.setAccessibleName(" ".join(filter(None, (prompt, slot, count))))
            tab.set_on(section is self.section)
            if section is self.section:
                moving_keys = "" if self.view.compact else self._moving_keys
                self._progress.say(" · ".join(filter(None, (count, moving_keys))) if section.cells else "")

    def point_at(self, cell: Cell | None) -> None:
        """Put the cursor on a cell if it is one of this checklist's, and else take it away."""
        section = next((section for section in self.sections if cell in section.cells), None)
        if cell and section:
            if section is not self.section or (self.view.compact and cell.part != self._part):
                self._show(section, cell.part or 0)
            editor = self.editors[cell.question]
            editor.attach(self._scene(cell))
            editor.set_live(True)
            self._show_value(cell)
        elif self.sections and not self.section:
            self._show(self.sections[0])
        if not section:
            self.not_applicable.set_on(False)
        self.not_applicable.setEnabled(section is not None)
        if self.section:
            self.view.point_at(cell if section else None)

    def offer_rest(self, answer: str) -> None:
        """Print the answer that the remaining parts would get, or with "" disable the button."""
        caption = tr("Same for all the rest")
        self.rest.set_caption(
            tr("All the rest: {answer}", answer=shortened(answer, _ANSWER_LENGTH)) if answer else caption
        )
        self.rest.setAccessibleName(caption)
        self.rest.setEnabled(bool(answer))

    def set_locked(self, locked: bool) -> None:
        """Say whether the next task's answers are only shown, without the buttons that would change them."""
        self.view.locked = locked

    def show_keys(self, keymap: Keymap) -> None:
        """Print the current keys."""
        self.not_applicable.set_key(keymap.key("not_applicable"))
        self.rest.set_key(keymap.key("answer_rest"))
        keys = " ".join(cap(keymap.key(command)) for command in ("previous_question", "next_question"))
        self._moving_keys = tr("{keys} to move", keys=keys)
