"""The list in which a rater looks for an earlier task."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from annotator.gui.widgets.lists import EntryList
from annotator.gui.words import FLAGS, describe_answer, headline, tr
from annotator.model.tasks import Task
from annotator.packet import Session, Visited

_TASKS_PER_READ = 100


class EarlierTasks(EntryList):
    """Lists earlier tasks, the latest first. More are read as the list is scrolled."""

    def __init__(self, session: Session, choose: Callable[[Task], object]) -> None:
        super().__init__(tr("Earlier tasks"), self._describe)
        self._session = session
        self._choose = choose
        self._unsubmitted: set[str] = set()
        self.clicked.connect(lambda: choose(self.current.task))
        self.verticalScrollBar().valueChanged.connect(self._read_more)

    def _describe(self, visited: Visited) -> tuple[str, str]:
        form = self._session.form
        task = visited.task
        judgment = visited.judgment
        details = []
        if task.id in self._unsubmitted:
            details.append(tr("Changed, not submitted"))
        if visited.taught:
            details.append(tr("Has the right answer"))
        if not judgment:
            details.append(tr("Not judged"))
        elif judgment.skipped:
            details.append(tr("Declined") if judgment.declined else tr("Skipped"))
        else:
            details += [FLAGS[flag] for flag in judgment.flags]
            for cell, value in form.flatten(judgment.answers).items():
                if value is not None and not (form.care.warning and form.questions[cell.question].reads_task):
                    details.append(describe_answer(form, cell.question, value, task))
        return f"{visited.number}. {headline(form, task) or tr('Task')}", " · ".join(details)

    def reload(self) -> None:
        """Read the latest tasks again."""
        self._unsubmitted = {task.id for task in self._session.unsubmitted()}
        self.fill(self._session.earlier(None, _TASKS_PER_READ))

    def _read_more(self, value: int) -> None:
        if value and value == self.verticalScrollBar().maximum():
            self.extend(self._session.earlier(self.entries[-1].position, _TASKS_PER_READ))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current:
            self._choose(self.current.task)
        else:
            super().keyPressEvent(event)
