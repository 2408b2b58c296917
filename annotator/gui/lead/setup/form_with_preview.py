"""Forms beside a live preview: the frame of each screen that sets something up."""

from collections.abc import Callable

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QLayout, QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.background_jobs import Job
from annotator.gui.lead.setup.preview import Preview
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import column, frame, row
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import retold, tr
from annotator.model.tasks import Task
from annotator.questions.form import Form

Trial = Callable[[], tuple[Form, list[Task]]]


class FormWithPreview(QWidget):
    """Shows the tasks that the forms would give, or the problem that prevents them."""

    tried = Signal()

    def __init__(
        self, shell: Shell, forms: QWidget, footer: QLayout, trial: Callable[[], Trial], width: int = 480
    ) -> None:
        """`trial` takes the forms' state on the window's thread, and gives the work that makes tasks of it."""
        super().__init__()
        self._shell = shell
        self._trial = trial
        self.preview = Preview(shell)
        self.problem = Notice()
        self.without_tasks = tr("Add items, and the first of them appears here.")
        self._job: Job | None = None
        self._pause = QTimer(self, singleShot=True, interval=150)
        self._pause.timeout.connect(self._run_trial)
        left = frame("", column((forms, 1), frame("bottom", column(self.problem, footer, margins=(16, 12))), gap=0))
        left.setFixedWidth(width)
        self.setLayout(row(left, (self.preview, 1), gap=0))

    def refresh(self) -> None:
        """Make the preview again, once the edits pause."""
        self._pause.start()

    @property
    def settled(self) -> bool:
        """Whether no new preview is due or being made."""
        return not self._pause.isActive() and self._job not in self._shell.work.jobs

    def _run_trial(self) -> None:
        self.release()
        try:
            trial = self._trial()
        except AnnotatorError as error:
            self._show(error)
            return

        def work() -> tuple[Form, list[Task]] | AnnotatorError:
            try:
                return trial()
            except AnnotatorError as error:
                return error

        self._job = self._shell.work.start(self, work, self._show)

    def _show(self, result: tuple[Form, list[Task]] | AnnotatorError) -> None:
        self.tried.emit()
        if isinstance(result, AnnotatorError):
            words = retold(str(result))
            self.problem.say(words[:1].upper() + words[1:])
            self.preview.show_nothing(
                tr("No task can be shown yet"), tr("It appears here once the note on the left is dealt with.")
            )
            return
        self.problem.say("")
        form, tasks = result
        if tasks:
            self.preview.show_tasks(form, tasks)
        else:
            self.preview.show_nothing(tr("No task can be shown yet"), self.without_tasks)

    def release(self) -> None:
        """Stop the preview's sound, and cancel a new preview that is due or being made."""
        self._pause.stop()
        self.preview.stop()
        if self._job:
            self._job.drop()
