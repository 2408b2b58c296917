"""A task above its questions: what the rater, the expert and the preview all work at."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.editors.base import Scene
from annotator.gui.editors.question_sheet import MARGIN, QuestionSheet
from annotator.gui.shell import Handlers, Shell
from annotator.gui.viewers.content_warning import ContentWarningCover
from annotator.gui.viewers.stage import Stage
from annotator.gui.widgets.basics import STRETCH, Part, column, frame, row, text_box
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import cap, tr
from annotator.model.cases import Vote
from annotator.model.tasks import Flag, Task
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.packet import AnswerDraft
from annotator.questions.form import Form

_NARROW = 760


class TaskPanel(QWidget):
    changed = Signal(bool)  # The pad was edited; True when a key press finished a question.

    def __init__(self, shell: Shell, form: Form, note_name: str) -> None:
        super().__init__()
        self._shell = shell
        self._form = form
        self.pad = AnswerDraft(form)
        self.stage = Stage(shell, form)
        self.sheet = QuestionSheet(shell, form)
        self.notice = Notice()
        self.note = text_box(note_name, hint=f"{note_name} ({shell.keymap.key('note')})")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.stage.troubled.connect(self.notice.say)
        self.sheet.edited.connect(self._answer)
        self.sheet.moved.connect(self._follow)
        self.note.textEdited.connect(self._write_note)
        self.note.returnPressed.connect(self.setFocus)

    def lay_out(self, footer: QLayout, *above: Part, ways_out: Sequence[str] = ()) -> None:
        """`ways_out` are the commands that are offered while the item is covered."""
        inset = (MARGIN, 0)
        self.footer = frame("", column(frame("rule"), footer, gap=10, margins=inset))
        panel = self.panel = column(*above, self.sheet, self.footer, gap=10, margins=(0, 12))
        self.stage.setMinimumHeight(200)
        top = column((self.stage, 1), self.notice, gap=10, margins=(MARGIN, 14))
        whole = column((top, 1), frame("bottom", panel), gap=0)
        self.cover = ContentWarningCover(self._shell, self._form.care.warning, whole, *ways_out)
        self.cover.turned.connect(self._turned)
        self.setLayout(column(self.cover))

    def _turned(self) -> None:
        self.stage.player.pause()
        self.setFocus()
        self.stage.refit()
        self.start()

    def show_task(
        self, task: Task, pad: AnswerDraft, cells: list[Cell] | None = None, votes: Sequence[Vote] = ()
    ) -> None:
        self.pad = pad
        self._task = task
        self._votes = votes
        self.cover.put_over(task.id)
        self.stage.show_task(task)
        self._say_usual()
        self.note.setText(pad.draft.note)
        self.show_cells(self._form.cells(task.slots) if cells is None else cells)

    def show_cells(self, cells: list[Cell]) -> None:
        self.stage.clear_layers()
        self.sheet.show_cells(cells, self._scene)
        self.stage.refit()
        self.refresh()
        if self.isVisible() and self.note.hasFocus():
            self.setFocus()
        self.start()

    def start(self) -> None:
        if not self.cover.down:
            self.sheet.start(typing=not self._votes and not self.pad.revising)
        elif self.isVisible() and self.sheet.takes_focus:
            self.setFocus()

    def _scene(self, cell: Cell) -> Scene:
        question = self._form.questions[cell.question]
        card = (
            self.stage.card(f".{question.on}" if question.on else cell.slot or "") if question.subject_kinds else None
        )
        votes = (
            [vote.values.get(cell) for vote in self._votes] if any(cell in vote.values for vote in self._votes) else []
        )
        return Scene(self._task, self._form.subject(cell, self._task), card, votes)

    def _say_usual(self) -> None:
        suggested = tr("A model filled in these answers. Check each one, and change what is wrong.") * bool(
            self._task.suggested
        )
        self.notice.say(self.stage.problem or suggested, "bad" if self.stage.problem else "warn")

    def refresh(self) -> None:
        values = self.pad.draft.values
        self.sheet.show_values(values, self._form.asked(values, self._task.slots))

    def _follow(self) -> None:
        slot = self.sheet.at.slot if self.sheet.at else None
        if slot or not self.stage.flickering:
            self.stage.turn_to(slot or "", play=False)

    def _answer(self, cell: Cell, value: Value, finished: bool) -> None:
        self._shell.attempt(lambda: self.answer(cell, value, finished))

    def answer(self, cell: Cell, value: Value, finished: bool) -> None:
        editor = self.sheet.editors[cell]
        if editor.single and not editor.typed and (unheard := self._unheard(cell)):
            self._ask_to_listen(unheard)
            return
        try:
            self.pad.answer(cell, value)
        finally:
            self.refresh()
        self._say_usual()
        if finished:
            self.sheet.advance()
        self.changed.emit(finished)

    def _unheard(self, cell: Cell) -> list[str]:
        if not self._form.rating.must_listen or self.pad.revising:
            return []
        return [name for name in self.stage.unheard() if name.startswith(".") or cell.slot in (None, name)]

    def all_heard(self) -> bool:
        """For answers that are made while listening, and so are held back only at the end."""
        asked = (cell for cell, value in self.pad.draft.values.items() if value is not NOT_APPLICABLE)
        unheard = [name for cell in asked for name in self._unheard(cell)]
        self._ask_to_listen(list(dict.fromkeys(unheard)))
        return not unheard

    def _ask_to_listen(self, unheard: list[str]) -> None:
        play = self._shell.keymap.key("flicker" if len(self.stage.player.clips) > 1 else "play")
        keys = ", ".join(name if name[0] != "." and len(self.stage.player.clips) > 1 else cap(play) for name in unheard)
        if keys:
            self.notice.say(tr("Listen to the end before you answer. Press {keys} to play.", keys=keys))

    def _write_note(self, text: str) -> None:
        self.pad.set_note(text)
        self.changed.emit(False)

    def ask_for(self, cell: Cell) -> None:
        """Takes the cursor to a question that still needs its answer."""
        self.sheet.go_to(cell)
        prompt = self._form.questions[cell.question].prompt
        slot = f" ({cell.slot})" if cell.slot and len(self._task.slots) > 1 else ""
        self.notice.say(tr("Still to answer: {prompt}", prompt=prompt + slot))

    def ask_for_note(self, why: str) -> None:
        self.note.setFocus()
        self.notice.say(why)

    def press(self, key: str) -> bool:
        if self.cover.down:
            return False
        editor = self.sheet.editor
        going_back = self._shell.keymap.command(key) == "back"
        if editor and (editor.undo() if going_back else editor.press(key)):
            return True
        if key == "Esc":
            if self.stage.escape():
                self._say_usual()
            return True
        if key in self._task.slots:
            self.sheet.go_to_slot(key)
            self.stage.turn_to(key, play=True)
            return True
        return self.sheet.press(key)

    def own_handlers(self) -> Handlers:
        return self.stage.handlers() | self.sheet.handlers() | {"note": self.note.setFocus}

    def handlers(self) -> Handlers:
        return self.cover.handlers(self.own_handlers())


class RatingBench(TaskPanel):
    """With the flags, the note, Skip and Submit."""

    def __init__(self, shell: Shell, form: Form) -> None:
        super().__init__(shell, form, tr("Note"))
        self.flags = {flag: shell.button(flag.value, look="choice") for flag in Flag}
        ways_out = ["decline"] * form.care.decline + ["skip"]
        self._line = row(
            *self.flags.values(),
            (self.note, 100),
            STRETCH,
            *map(shell.button, ways_out),
            shell.button("submit", look="primary"),
        )
        self._footer = column(self._line)
        self.lay_out(self._footer, ways_out=ways_out)

    def resizeEvent(self, _: object) -> None:
        """Where it is narrow, the note takes a line of its own."""
        if (self.width() < _NARROW) != (self._line.indexOf(self.note) < 0):
            if self.width() < _NARROW:
                self._line.removeWidget(self.note)
                self._footer.insertWidget(0, self.note)
            else:
                self._footer.removeWidget(self.note)
                self._line.insertWidget(len(self.flags), self.note, 100)

    def refresh(self) -> None:
        super().refresh()
        for flag, button in self.flags.items():
            button.set_on(flag in self.pad.draft.flags)

    def _toggle(self, flag: Flag) -> None:
        self.pad.toggle(flag)
        self.refresh()
        self.changed.emit(False)
        if flag is Flag.BAD_ITEM and flag in self.pad.draft.flags and not self.pad.draft.note.strip():
            self.ask_for_reason()

    def ask_for_reason(self) -> None:
        self.ask_for_note(
            tr("Say in the note what is wrong with the item. Ctrl+Enter then submits; no answers are needed.")
        )

    def own_handlers(self) -> Handlers:
        return super().own_handlers() | {flag.value: partial(self._toggle, flag) for flag in Flag}
