"""The right answers to a task that is done, in place of its questions: after practice, or as an expert's feedback."""

from PySide6.QtWidgets import QFrame, QGridLayout

from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import Label, clear, column, restyle, row
from annotator.gui.widgets.fitted_scroll_area import FittedScrollArea
from annotator.gui.words import described, retold, tr
from annotator.model.tasks import Lesson, Task
from annotator.model.values import Cell, Value
from annotator.packet import Session
from annotator.questions.form import Form

_TALLEST = 170
_LONGEST = 2000


class LessonCard(QFrame):
    def __init__(self, shell: Shell, form: Form) -> None:
        super().__init__()
        self._form = form
        self._title = Label(role="heading", wrap=True)
        self._lines = column(gap=4)
        heading = row((self._title, 1), shell.button("submit", tr("Go on"), "primary"))
        self.setLayout(column(heading, FittedScrollArea(self._lines, _TALLEST), gap=6, margins=(16, 12)))

    def show_lesson(self, sitting: Session, task: Task) -> None:
        """A task that is locked and has no lesson only says so."""
        lesson = sitting.lesson
        judgment = sitting.judgment
        clear(self._lines)
        restyle(self, "role", "card" if not lesson else "warn" if lesson.wrong else "good")
        if not lesson:
            self._title.setText(tr("This task is closed, so its answers cannot be changed."))
            return
        if lesson.practice:
            self._title.setText(tr("✕ Not quite") if lesson.wrong else tr("✓ Right"))
        else:
            self._title.setText(tr("An expert decided otherwise on this earlier task"))
        given = self._form.flatten(judgment.answers) if judgment else {}
        table = QGridLayout()
        table.setHorizontalSpacing(16)
        for number, cell in enumerate(lesson.answers):
            for across, part in enumerate(self._line(lesson, task, cell, given.get(cell))):
                table.addWidget(part, number, across)
                table.setColumnStretch(across, across)
        self._lines.addLayout(table)
        for words, role in ((lesson.reason, ""), (retold(lesson.hint), "small")):
            if words:
                self._lines.addWidget(Label(words, role, wrap=True))

    def _line(self, lesson: Lesson, task: Task, cell: Cell, given: Value) -> tuple[Label, Label, Label]:
        def words(value: Value) -> str:
            return described(self._form, cell.question, value, task)[:_LONGEST]

        prompt = self._form.questions[cell.question].prompt + f" ({cell.slot})" * bool(cell.slot and task.slots[1:])
        own = tr("✕ You said: {answer}", answer=words(given)) if cell in lesson.wrong else tr("✓ As you said")
        return (
            Label(prompt, "muted"),
            Label(words(lesson.answers[cell]), "strong", wrap=True),
            Label(own, "muted", wrap=True),
        )
