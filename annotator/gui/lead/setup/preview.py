"""The rater's own bench, on settings that are still being edited. It can be tried, and stores nothing."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from annotator.gui.keys import Keymap
from annotator.gui.lead.page import empty
from annotator.gui.rater.task_panel import RatingBench
from annotator.gui.shell import Handlers, Shell
from annotator.gui.widgets.basics import Label, clear, column, frame, row
from annotator.gui.words import tr
from annotator.model.tasks import Task
from annotator.packet import AnswerDraft
from annotator.questions.form import Form


class Preview(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = replace(shell, run=self._run, keymap=Keymap(shell.settings, self))
        self._holder = column()
        self.bench: RatingBench | None = None
        self._tasks: list[Task] = []
        self._at = 0
        heading = row(
            Label(tr("What a rater will see"), "caption"),
            (Label(tr("Try it: nothing here is stored."), "small"), 1),
            margins=(20, 8),
        )
        self.setLayout(
            column(frame("preview", column(frame("top", heading), (self._holder, 1), gap=0, margins=(1, 0))))
        )

    def show_nothing(self, title: str, advice: str = "") -> None:
        self.stop()
        clear(self._holder)
        self.bench = None
        self._holder.addWidget(empty(title, advice))

    def show_tasks(self, form: Form, tasks: list[Task]) -> None:
        self.stop()
        clear(self._holder)
        self.bench = RatingBench(self._shell, form)
        self._tasks = tasks
        self.bench.sheet.takes_focus = False
        self._holder.addWidget(self.bench)
        self.bench.show()
        self._show(0)

    def _show(self, steps: int) -> None:
        if self.bench:
            self._at = (self._at + steps) % len(self._tasks)
            self._shell.keymap.set_slots(self._tasks[self._at].slots)
            self.bench.show_task(self._tasks[self._at], AnswerDraft(self.bench.pad.form, self._tasks[self._at]))

    def handlers(self) -> Handlers:
        return (
            self.bench.handlers() | dict.fromkeys(("submit", "skip", "decline"), lambda: self._show(1))
            if self.bench
            else {}
        )

    def _run(self, command: str) -> None:
        if handler := self.handlers().get(command):
            self._shell.attempt(handler)

    def press(self, key: str) -> bool:
        return self.bench is not None and self.bench.press(key)

    def stop(self) -> None:
        if self.bench:
            self.bench.stage.player.pause()

    def hideEvent(self, _: object) -> None:
        self.stop()
