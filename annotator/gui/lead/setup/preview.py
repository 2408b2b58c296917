"""The rater's own task panel, on settings that are still being edited. It can be tried, and stores nothing."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from annotator.gui.keys import Keymap
from annotator.gui.lead.page import empty
from annotator.gui.rater.task_panel import RatingPanel
from annotator.gui.shell import Handlers, Shell
from annotator.gui.widgets.basics import Label, clear, column, frame, row
from annotator.gui.words import tr
from annotator.model.tasks import Task
from annotator.packet import AnswerDraft
from annotator.questions.form import Form


class Preview(QWidget):
    """Shows sample tasks in turn, with a keymap of its own."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = replace(shell, run=self._run, keymap=Keymap(shell.settings, self))
        self._holder = column()
        self.panel: RatingPanel | None = None
        self._tasks: list[Task] = []
        self._index = 0
        heading = row(
            Label(tr("What a rater will see"), "caption"),
            (Label(tr("Try it: nothing here is stored."), "small"), 1),
            margins=(20, 8),
        )
        self.setLayout(
            column(frame("preview", column(frame("top", heading), (self._holder, 1), gap=0, margins=(1, 0))))
        )

    def show_nothing(self, title: str, advice: str = "") -> None:
        """Show a placeholder in place of a task."""
        self.stop()
        clear(self._holder)
        self.panel = None
        self._holder.addWidget(empty(title, advice))

    def show_tasks(self, form: Form, tasks: list[Task]) -> None:
        """Show new tasks, staying at the same position among them."""
        self.stop()
        clear(self._holder)
        self.panel = RatingPanel(self._shell, form)
        self._tasks = tasks
        self.panel.sheet.takes_focus = False
        self._holder.addWidget(self.panel)
        self.panel.show()
        self._advance(0)

    def _advance(self, steps: int) -> None:
        if self.panel:
            self._index = (self._index + steps) % len(self._tasks)
            self._shell.keymap.set_slots(self._tasks[self._index].slots)
            self.panel.show_task(
                self._tasks[self._index], AnswerDraft(self.panel.answer_draft.form, self._tasks[self._index])
            )

    def handlers(self) -> Handlers:
        """Return the panel's commands. Those that would end a task go on to the next."""
        if not self.panel:
            return {}
        return self.panel.handlers() | dict.fromkeys(("submit", "skip", "decline"), lambda: self._advance(1))

    def _run(self, command: str) -> None:
        if handler := self.handlers().get(command):
            self._shell.attempt(handler)

    def press(self, key: str) -> bool:
        """Pass a key to the panel, and tell whether it was taken."""
        return self.panel is not None and self.panel.press(key)

    def stop(self) -> None:
        """Pause any sound."""
        if self.panel:
            self.panel.stage.player.pause()

    def hideEvent(self, _: object) -> None:
        self.stop()
