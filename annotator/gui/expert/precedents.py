"""The earlier rulings that are most like a case, blind."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from annotator.base.errors import InputError
from annotator.gui.background_jobs import Job
from annotator.gui.lead.page import PageContext
from annotator.gui.rater.guideline_pane import GuidelineView
from annotator.gui.viewers.image import to_qt
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, frame, row, tip
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import described, headline, retold, tr
from annotator.media.image import images
from annotator.model.cases import Case, Outcome
from annotator.model.rulings import Precedent
from annotator.model.tasks import Media, Task
from annotator.model.values import Cell, Value
from annotator.questions.form import Form
from annotator.study import Study

_PICTURE = 48
_ROOM_ACROSS = 560
_Found = list[tuple[Precedent, QImage | None]]


def decided(form: Form, outcome: Outcome, answers: Mapping[Cell, Value], task: Task | None = None) -> str:
    """A ruling in one line."""
    if outcome is Outcome.EXCLUDED:
        return tr("Excluded")
    named = len({cell.question for cell in answers}) > 1
    return " · ".join(
        f"{form.questions[cell.question].prompt} " * named
        + f"{cell.slot}: " * bool(cell.slot)
        + (tr("Ambiguous") if value is None else described(form, cell.question, value, task))
        for cell, value in answers.items()
    )


def _picture(task: Task) -> QImage | None:
    for one in (*task.fields.values(), *task.outputs.values()):
        if isinstance(one, Media) and one.type.startswith("image"):
            with suppress(InputError):
                return to_qt(images.thumbnail(one.read(), 2 * _PICTURE))
    return None


def _read(case: Case, study: Study) -> _Found:
    covered = bool(study.form.care.warning)
    return [(one, None if covered else _picture(one.task)) for one in study.rulings.similar(case)]


class Precedents(QWidget):
    """Its cards stand side by side where it is wide, and one above the other where it is narrow."""

    def __init__(self, desk: PageContext) -> None:
        super().__init__()
        self._desk = desk
        self._cards = row()
        self._job: Job | None = None
        self.shown: list[Precedent] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.setLayout(column(Line(tr("Similar earlier rulings"), "caption"), self._cards, gap=6))
        self.hide()

    def show_case(self, case: Case | None) -> None:
        if self._job:
            self._job.drop()
        self._show([])
        self._job = self._desk.work(self, partial(_read, case), self._show) if case else None

    def _show(self, found: _Found) -> None:
        clear(self._cards)
        self.shown = [one for one, _ in found]
        if found:
            form = self._desk.study.form
            for one, picture in found:
                self._cards.addWidget(self._card(form, one, picture), 1)
        self.setVisible(bool(found))

    def _card(self, form: Form, one: Precedent, picture: QImage | None) -> QWidget:
        alike = [tr("Similar words")] * bool(one.text) + [
            tr("Similar media") if form.care.warning else tr("Same clip") if picture is None else tr("Similar image")
        ] * bool(one.media)
        alike += [tr("Also {answers}", answers=retold(parting.answers)) for parting in one.partings[:1]]
        whole = self._desk.shell.action(tr("Read"), lambda: self._open(one, made), "link")
        whole.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        reason = Line(f"“{one.reason}”" if one.reason else tr("No reason was given."), "muted")
        reason.setToolTip(tip(one.reason[:1000]))
        ruling = decided(form, one.outcome, one.answers, one.task)
        if len(one.task.slots) > 1:  # Its A need not be this case's A.
            ruling = tr("There: {ruling}", ruling=ruling)
        lines = column(
            *([Line(words)] if (words := headline(form, one.task)) else []),
            Line(ruling, "strong"),
            reason,
            row((Line(" · ".join(alike), "small"), 1), whole),
            gap=1,
        )
        beside = []
        if picture is not None:
            picture.setDevicePixelRatio(2)
            beside.append(Label())
            beside[0].setPixmap(QPixmap.fromImage(picture))
        made = frame("card", row(*beside, (lines, 1), gap=10, margins=(12, 6)))
        return made

    def _open(self, one: Precedent, beside: QWidget) -> None:
        """Over the case, until a click elsewhere or Esc."""
        text = self._desk.study.rulings.preview(one.case)
        notice = Notice()
        window = self.window()
        view = GuidelineView(self._desk.study.media, notice)
        note = Label(tr("Ruled under version {n} of the guideline", n=one.guideline), "muted")
        sheet = card(row(Label(tr("An earlier ruling"), "heading"), note, STRETCH, gap=12), notice, (view, 1))
        sheet.setParent(self, Qt.WindowType.Popup)
        sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        sheet.resize(min(520, window.width()), window.height() * 3 // 4)
        left = min(beside.mapTo(window, QPoint()).x(), window.width() - sheet.width())
        sheet.move(window.mapToGlobal(QPoint(left, window.height() // 8)))
        sheet.show()
        view.show_text(text)

    def resizeEvent(self, _: object) -> None:
        wide = self.width() >= _ROOM_ACROSS
        self._cards.setDirection(QBoxLayout.Direction.LeftToRight if wide else QBoxLayout.Direction.TopToBottom)
