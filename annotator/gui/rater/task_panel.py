"""A task above its questions: what the rater, the expert and the preview all work at."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QLayout, QSizePolicy, QWidget

from annotator.gui.editors.base import Scene
from annotator.gui.editors.checklist_rows import name_parts
from annotator.gui.editors.question_sheet import MARGIN, QuestionSheet
from annotator.gui.rater.parts_on_stage import PartsOnStage
from annotator.gui.shell import Handlers, Shell
from annotator.gui.typing_keys import at_present, is_text_box, while_typing
from annotator.gui.viewers.content_warning import ContentWarningCover
from annotator.gui.viewers.playback import PlaybackBar, has_clips
from annotator.gui.viewers.stage import Stage
from annotator.gui.widgets.basics import STRETCH, Part, column, frame, row, text_box
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import cap, tr
from annotator.model.cases import Vote
from annotator.model.tasks import Flag, Task
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.packet import AnswerDraft
from annotator.questions.checklists import all_cells
from annotator.questions.form import Form

_LEAST_NOTE = 104  # Pixels.
_BUTTON_GAP = 6
_LEAST_CHECKLIST = 360
_CHECKLIST_SHARE = 76  # Its width, in percent of the stage's. It is less beside several outputs, or passages.
_CROWDED_CHECKLIST_SHARE = 60


class TaskPanel(QWidget):
    """Shows a task and its questions, and writes the answers to an `AnswerDraft`. A subclass adds the footer."""

    changed = Signal(bool)  # The draft was edited; True when a key press finished a question.

    def __init__(self, shell: Shell, form: Form, note_name: str) -> None:
        super().__init__()
        self._shell = shell
        self._form = form
        self.answer_draft = AnswerDraft(form)
        self.stage = Stage(shell, form, at_bottom=not form.has_parts)
        self.playback = PlaybackBar(shell, form, self.stage.player) if has_clips(form) else None
        self.sheet = QuestionSheet(shell, form)
        self._parts_on_stage = PartsOnStage(form, self.sheet, self.stage)
        self.notice = Notice()
        self.note = text_box(note_name)
        self._interrupted: Cell | None = None  # The answer whose text box lost the focus to a note, a search or a pane.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.stage.troubled.connect(self.notice.say)
        self.sheet.edited.connect(self._try_answer)
        self.sheet.edited_parts.connect(lambda *edit: shell.attempt(lambda: self.answer_parts(*edit)))
        self.stage.texts.redrawn.connect(self._size_checklist)
        self._size_checklist()
        self.sheet.moved.connect(self._follow_cursor)
        self.note.textEdited.connect(self._write_note)
        self.note.returnPressed.connect(self.setFocus)
        shell.keymap.changed.connect(self._show_keys)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._follow_focus)
        self._show_keys()

    def _size_checklist(self) -> None:
        if self.sheet.checklist:
            self.sheet.checklist.view.set_text_size(self.stage.texts.size - 1)

    def key_for(self, command: str) -> str:
        """Return the key that runs a command from where the focus is now, as it is printed."""
        return cap(at_present(self._shell.keymap.key(command)))

    def _show_keys(self) -> None:
        """Print the keys that depend on where the focus is."""
        self.sheet.show_way_back()
        name = self.note.accessibleName()
        key = "" if self.note.hasFocus() else self.key_for("note")
        self.note.setPlaceholderText(f"{name} ({key})" if key else name)

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        """Give the caret back to the answer that was being typed, after a click, a note, a search or a pane.

        Each of those ends with the focus on the panel or on its screen. So does Esc in the box, which leaves it.
        """
        at_rest = new is not None and new.isAncestorOf(self)
        clicked = QApplication.mouseButtons() != Qt.MouseButton.NoButton
        if new and self.sheet.holds(new):
            self._interrupted = None
        elif old and is_text_box(old) and self.sheet.holds(old) and (clicked or not at_rest):
            self._interrupted = self.sheet.at
        if at_rest and self._interrupted:
            self._resume_typing(searched=old is self.stage.finder.box)
        self._show_keys()

    def _resume_typing(self, *, searched: bool) -> None:
        """Put the caret where it was. A search that it comes from is closed, since Esc would now leave the box."""
        editor = self.sheet.editor if self.sheet.at == self._interrupted and self.sheet.takes_focus else None
        self._interrupted = None
        if editor and (box := editor.focusWidget()) and box.isVisible():
            box.setFocus()
            if searched:
                self.stage.escape()

    def lay_out(self, footer: QLayout | None, *above: Part, ways_out: Sequence[str] = ()) -> None:
        """Arrange the panel, with some parts above the questions and a footer below them.

        `ways_out` are the commands that are offered while the item is covered.
        """
        self.panel = column(*above, self.sheet, gap=10, margins=(0, 12))
        self._rule = frame("rule") if footer is not None else None
        if self._rule:
            self.footer = frame("", column(self._rule, footer, gap=10, margins=(MARGIN, 0)))
            self.panel.addWidget(self.footer)
        self.stage.setMinimumHeight(150)
        self._stage_row = row((self.stage, 100), gap=12)
        if checklist := self.sheet.checklist:
            checklist.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            checklist.setMinimumWidth(_LEAST_CHECKLIST)
            self._stage_row.addWidget(checklist, _CHECKLIST_SHARE)
        top = column((self._stage_row, 1), self.notice, gap=10, margins=(MARGIN, 14))
        if self.playback:
            top.insertWidget(1, self.playback)
        content = column((top, 1), frame("bottom", self.panel), gap=0)
        self.cover = ContentWarningCover(self._shell, self._form.care.warning, content, *ways_out)
        self.cover.turned.connect(self._cover_turned)
        self.setLayout(self.surround(self.cover))

    def surround(self, task: QWidget) -> QLayout:
        """Return the panel's layout, in which a subclass may put more around the task."""
        return column(task)

    def _cover_turned(self) -> None:
        self.stage.player.pause()
        self.setFocus()
        self.stage.refit()
        self.start()

    def show_task(
        self, task: Task, answer_draft: AnswerDraft, cells: list[Cell] | None = None, votes: Sequence[Vote] = ()
    ) -> None:
        """Show a task with the answers in a draft.

        An expert also gets the raters' votes, and may get only some cells.
        """
        self.answer_draft = answer_draft
        self._task = task
        self._votes = votes
        self.cover.put_over(task.id)
        self.stage.show_task(task)
        if self.playback:
            self.playback.follow(task)
        self._show_task_notice()
        self.note.setText(answer_draft.draft.note)
        self.show_cells(all_cells(self._form, task) if cells is None else cells)

    def show_cells(self, cells: list[Cell]) -> None:
        """Show these questions of the task, and put the cursor on the first that is open."""
        self.stage.clear_layers()
        self.sheet.steps_are_outlined = self._form.has_parts and self.stage.shows_runs(self._task)
        self.sheet.show_cells(cells, self._scene)
        if self.sheet.checklist:
            has_columns = len(self._task.slots) > 1 or self.stage.card(self.stage.parts.passages_card)
            share = _CROWDED_CHECKLIST_SHARE if has_columns else _CHECKLIST_SHARE
            self._stage_row.setStretchFactor(self.sheet.checklist, share)
            if self._rule:
                self.sheet.setHidden(self.sheet.is_blank)
                self._rule.setHidden(self.sheet.is_blank)
        self.stage.refit()
        self.refresh()
        if self.isVisible() and self.note.hasFocus():
            self.setFocus()
        self.start()

    def start(self) -> None:
        """Put the cursor on the first open question and start autoplay, unless the item is covered."""
        if not self.cover.down:
            self.sheet.start(typing=not self._votes and not self.answer_draft.revising)
            if self.playback and self.sheet.takes_focus:
                self.playback.autoplay()
        elif self.isVisible() and self.sheet.takes_focus:
            self.setFocus()

    def _scene(self, cell: Cell) -> Scene:
        """Return what the editor of a cell works on."""
        question = self._form.questions[cell.question]
        card = None
        if question.subject_kinds:
            card = self.stage.card(f".{question.on}" if question.on else cell.slot or "")
        votes = []
        if any(cell in vote.values for vote in self._votes):
            votes = [vote.values.get(cell) for vote in self._votes]
        return Scene(task=self._task, subject=self._form.subject(cell, self._task), card=card, votes=votes)

    def _show_task_notice(self) -> None:
        """Show the notice that belongs to the task itself, or clear the last one."""
        if self.stage.problem:
            self.notice.say(self.stage.problem, "bad")
        elif self._task.corrected:
            self.notice.say(tr("This item was corrected since you last saw it. Please rate it as it is now."), "good")
        elif self._task.suggested:
            self.notice.say(tr("A model filled in these answers. Check each one, and change what is wrong."))
        else:
            self.notice.say("")

    def refresh(self) -> None:
        """Show the draft's answers in the editors."""
        values = self.answer_draft.draft.values
        self.sheet.show_values(values, self._form.asked(values, self._task))
        self._parts_on_stage.show_answers(self._task, values)

    def _follow_cursor(self) -> None:
        slot = self.sheet.at.slot if self.sheet.at else None
        if slot or not self.stage.flickering:
            self.stage.turn_to(slot or "", play=False)
        self._parts_on_stage.follow_cursor()
        self._show_keys()
        if any(editor.typed for editor in self.sheet.editors.values()):
            self.window().update()  # Buttons print other keys while a typed answer is due.

    def _try_answer(self, cell: Cell, value: Value, finished: bool) -> None:
        self._shell.attempt(lambda: self.answer(cell, value, finished))

    def answer(self, cell: Cell, value: Value, finished: bool) -> None:
        """Put an answer in the draft, unless its clips have to be heard first.

        If it is `finished`, move the cursor on.
        """
        editor = self.sheet.editors[cell]
        if editor.single and not editor.typed and (unheard := self._unheard(cell)):
            self._ask_to_listen(unheard)
            return
        if cell.part and not editor.typed and self._return_to_step(cell):
            return
        try:
            self.answer_draft.answer(cell, value)
        finally:
            self.refresh()
        self._show_task_notice()
        if finished:
            self.sheet.advance()
        self.changed.emit(finished)

    def _return_to_step(self, cell: Cell) -> bool:
        """Show a step in place of answering it by key while it is out of view. Return whether it was."""
        clicked = QApplication.mouseButtons() != Qt.MouseButton.NoButton
        if clicked or not self.stage.parts.return_to_step():
            return False
        self._follow_cursor()
        self.refresh()
        self.notice.say(tr("Step {n} was out of view, so nothing has changed. Answer it now.", n=cell.part))
        return True

    def answer_parts(self, values: Mapping[Cell, Value], finished: bool) -> None:
        """Put answers for several parts in the draft as one change. If they are `finished`, move the cursor on."""
        if self.sheet.at and (unheard := self._unheard(self.sheet.at)):
            self._ask_to_listen(unheard)
            return
        self.answer_draft.answer_all(values)
        self.refresh()
        self._show_task_notice()
        if finished:
            self.sheet.leave_checklist()
        self.changed.emit(finished)

    def _unheard(self, cell: Cell) -> list[str]:
        """Return the names of the clips that must still be heard before a cell is answered."""
        if not self._form.rating.must_listen or self.answer_draft.revising:
            return []
        return [name for name in self.stage.unheard() if name.startswith(".") or cell.slot in (None, name)]

    def all_heard(self) -> bool:
        """Tell whether every clip that was answered about has been heard, and ask for those that have not.

        This is for answers that are made while listening, and so are held back only at the end.
        """
        asked = (cell for cell, value in self.answer_draft.draft.values.items() if value is not NOT_APPLICABLE)
        unheard = [name for cell in asked for name in self._unheard(cell)]
        self._ask_to_listen(list(dict.fromkeys(unheard)))
        return not unheard

    def _ask_to_listen(self, unheard: list[str]) -> None:
        player = self.stage.player
        if player.playing and player.current in unheard:
            self.notice.say(tr("The clip is still playing. Listen to the end before you answer."))
            return
        several_clips = len(player.clips) > 1
        play_key = self.key_for("flicker" if several_clips else "play")
        # A slot's own letter plays it. The name of a field's clip starts with a dot.
        keys = ", ".join(cap(at_present(name)) if several_clips and name[0] != "." else play_key for name in unheard)
        if keys:
            self.notice.say(tr("Listen to the end before you answer. Press {keys} to play.", keys=keys))

    def _write_note(self, text: str) -> None:
        self.answer_draft.set_note(text)
        self.changed.emit(False)

    def ask_for(self, missing: Sequence[Cell]) -> None:
        """Take the cursor to the first question that still needs an answer, and name it with its open parts."""
        cell = self.sheet.first_of(missing)
        self.sheet.go_to(cell)
        question = self._form.questions[cell.question]
        slot = f" ({cell.slot})" if cell.slot and len(self._task.slots) > 1 else ""
        numbers = [other.part for other in missing if other.part and other.whole == cell.whole]
        parts = f" · {name_parts(question.each, numbers)}" if question.each and numbers else ""
        self.notice.say(tr("Still to answer: {prompt}", prompt=question.prompt + slot + parts))

    def ask_for_note(self, why: str) -> None:
        """Put the focus in the note, and say why."""
        self.note.setFocus()
        self.notice.say(why)

    def press(self, key: str) -> bool:
        """Offer a key to the current editor, the slots and the sheet, and return whether it was used."""
        if self.cover.down:
            return False
        editor = self.sheet.editor
        going_back = self._shell.keymap.command(key) == "back"
        if going_back and self.sheet.undo_rest():
            return True
        if editor and (editor.undo() if going_back else editor.press(key)):
            return True
        if key == "Esc":
            if self.stage.escape():
                self._show_task_notice()
            return True
        if key in self._task.slots:
            self.sheet.go_to_slot(key)
            self.stage.turn_to(key, play=True)
            return True
        return self.sheet.press(key)

    def viewing_handlers(self) -> Handlers:
        """Return the commands that show and play the item, and change no answer."""
        handlers = self.stage.handlers() | (self.playback.handlers() if self.playback else {})
        return handlers | (self.sheet.moving_handlers() if self.sheet.sections else {})

    def own_handlers(self) -> Handlers:
        """Return the commands that can run while the item is not covered."""
        return self.viewing_handlers() | self.sheet.handlers() | {"note": self.note.setFocus}

    def handlers(self) -> Handlers:
        """Return the commands that can run at present."""
        return self.cover.handlers(self.own_handlers())


class RatingPanel(TaskPanel):
    """A rater's task panel, with the flags, the note, Skip and Submit."""

    def __init__(self, shell: Shell, form: Form) -> None:
        super().__init__(shell, form, tr("Note"))
        self.flags = {flag: shell.button(flag.value, look="choice") for flag in Flag}
        ways_out = ["decline", "skip"] if form.care.decline else ["skip"]
        self._button_row = row(
            *self.flags.values(),
            (self.note, 100),
            STRETCH,
            *map(shell.button, ways_out),
            shell.button("submit", look="primary"),
            gap=_BUTTON_GAP,
        )
        self._footer = column(self._button_row)
        self.lay_out(self._footer, ways_out=ways_out)

    def resizeEvent(self, _: object) -> None:
        """Give the note a line of its own where the panel is narrow."""
        buttons = self.footer.findChildren(Button)
        narrow = (
            self.width() - 2 * MARGIN - sum(button.sizeHint().width() + _BUTTON_GAP for button in buttons) < _LEAST_NOTE
        )
        note_in_row = self._button_row.indexOf(self.note) >= 0
        if narrow and note_in_row:
            self._button_row.removeWidget(self.note)
            self._footer.insertWidget(0, self.note)
        elif not narrow and not note_in_row:
            self._footer.removeWidget(self.note)
            self._button_row.insertWidget(len(self.flags), self.note, 100)

    def refresh(self) -> None:
        super().refresh()
        for flag, button in self.flags.items():
            button.set_on(flag in self.answer_draft.draft.flags)

    def _toggle_flag(self, flag: Flag) -> None:
        """Set or clear a flag. The focus stays where it is."""
        self.answer_draft.toggle(flag)
        self.refresh()
        self.changed.emit(False)
        if flag is not Flag.BAD_ITEM:
            return
        if flag in self.answer_draft.draft.flags and not self.answer_draft.draft.note.strip():
            words = tr("No answers are needed. Press {key}, and say what is wrong.", key=self.key_for("note"))
            self.notice.say(words)
        else:
            self._show_task_notice()

    def ask_for_reason(self) -> None:
        """Ask what is wrong with an item that is flagged as bad."""
        key = cap(while_typing(self._shell.keymap.key("submit")) or "Ctrl+Enter")
        self.ask_for_note(tr("Say in the note what is wrong with the item. {key} then submits.", key=key))

    def own_handlers(self) -> Handlers:
        return super().own_handlers() | {flag.value: partial(self._toggle_flag, flag) for flag in Flag}
