"""The earlier rulings that are most like a case, blind."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import islice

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
from annotator.gui.words import describe_answer, headline, retold, tr
from annotator.media.image import images
from annotator.model.cases import Case, Outcome
from annotator.model.rulings import Precedent
from annotator.model.tasks import Media, Task
from annotator.model.values import Cell, Value
from annotator.questions.checklists import shortened
from annotator.questions.form import Form
from annotator.study import Study

_PICTURE_SIDE = 48
_MOST_ANSWERS = 12
_PART_LENGTH = 60  # Characters.
_WIDTH_FOR_A_ROW = 520
_WithPictures = list[tuple[Precedent, QImage | None]]


def describe_ruling(form: Form, outcome: Outcome, answers: Mapping[Cell, Value], task: Task | None = None) -> str:
    """Return a ruling in one line. A part goes by its number, and by its first words if the task is given."""
    if outcome is Outcome.EXCLUDED:
        return tr("Excluded")
    several_questions = len({cell.question for cell in answers}) > 1
    parts = []
    for cell, value in islice(answers.items(), _MOST_ANSWERS if form.has_parts else None):
        words = tr("Ambiguous") if value is None else describe_answer(form, cell.question, value, task)
        if cell.part:
            words = _about_part(form, cell, words, task)
        elif cell.slot:
            words = f"{cell.slot}: {words}"
        if several_questions:
            words = f"{form.questions[cell.question].prompt} {words}"
        parts.append(words)
    if len(parts) < len(answers):
        parts.append("…")
    return " · ".join(parts)


def _about_part(form: Form, cell: Cell, answer: str, task: Task | None) -> str:
    is_one_of_several = not (task and len(task.slots) == 1)
    slot = f"{cell.slot} " if cell.slot and is_one_of_several else ""
    words = f"{slot}#{cell.part}: {answer}"
    if task and cell.part and not form.care.warning:
        words += f" “{shortened(form.part_texts(cell, task)[cell.part - 1], _PART_LENGTH)}”"
    return words


def _picture(task: Task) -> QImage | None:
    """Return a thumbnail of a task's first image that can be read."""
    for content in (*task.fields.values(), *task.outputs.values()):
        if isinstance(content, Media) and content.type.startswith("image"):
            with suppress(InputError):
                return to_qt(images.thumbnail(content.read(), 2 * _PICTURE_SIDE))
    return None


def _read_precedents(case: Case, study: Study) -> _WithPictures:
    covered = bool(study.form.care.warning)
    return [(precedent, None if covered else _picture(precedent.task)) for precedent in study.rulings.similar(case)]


def _similarities(form: Form, precedent: Precedent, *, has_picture: bool) -> str:
    """Say in what ways a precedent is like the case."""
    ways = []
    if precedent.parts:
        ways.append(tr("Same part"))
    if precedent.text:
        ways.append(tr("Similar words"))
    if precedent.media:
        if form.care.warning:
            ways.append(tr("Similar media"))
        else:
            ways.append(tr("Similar image") if has_picture else tr("Same clip"))
    if precedent.partings:
        ways.append(tr("Also {answers}", answers=retold(precedent.partings[0].answers)))
    return " · ".join(ways)


class Precedents(QWidget):
    """A card for each precedent: side by side where it is wide, and one above the other where it is narrow."""

    def __init__(self, context: PageContext) -> None:
        super().__init__()
        self._context = context
        self._cards = row()
        self._job: Job | None = None
        self.shown: list[Precedent] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.setLayout(column(Line(tr("Similar earlier rulings"), "caption"), self._cards, gap=6))
        self.hide()

    def show_case(self, case: Case | None) -> None:
        """Clear the cards, and look in the background for the precedents of a case if one is given."""
        if self._job:
            self._job.drop()
        self._show([])
        self._job = self._context.work(self, partial(_read_precedents, case), self._show) if case else None

    def _show(self, precedents: _WithPictures) -> None:
        clear(self._cards)
        self.shown = [precedent for precedent, _ in precedents]
        if precedents:
            form = self._context.study.form
            for precedent, picture in precedents:
                self._cards.addWidget(self._card(form, precedent, picture), 1)
        self.setVisible(bool(precedents))

    def _card(self, form: Form, precedent: Precedent, picture: QImage | None) -> QWidget:
        read_link = self._context.shell.action(tr("Read"), lambda: self._open(precedent, precedent_card), "link")
        read_link.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        reason = Line(f"“{precedent.reason}”" if precedent.reason else tr("No reason was given."), "muted")
        reason.setToolTip(tip(precedent.reason[:1000]))
        ruling = describe_ruling(form, precedent.outcome, precedent.answers_in_point, precedent.task)
        if len(precedent.task.slots) > 1:  # Its A need not be this case's A.
            ruling = tr("There: {ruling}", ruling=ruling)
        words = headline(form, precedent.task)
        lines = column(
            *([Line(words)] if words else []),
            Line(ruling, "strong"),
            reason,
            row((Line(_similarities(form, precedent, has_picture=picture is not None), "small"), 1), read_link),
            gap=1,
        )
        beside = []
        if picture is not None:
            picture.setDevicePixelRatio(2)
            beside.append(Label())
            beside[0].setPixmap(QPixmap.fromImage(picture))
        precedent_card = frame("card", row(*beside, (lines, 1), gap=10, margins=(12, 6)))
        return precedent_card

    def _open(self, precedent: Precedent, beside: QWidget) -> None:
        """Show a whole precedent over the case, until a click elsewhere or Esc."""
        text = self._context.study.rulings.preview(precedent.case)
        notice = Notice()
        window = self.window()
        view = GuidelineView(self._context.study.media, notice)
        note = Label(tr("Decided under version {n} of the guideline", n=precedent.guideline), "muted")
        sheet = card(row(Label(tr("An earlier ruling"), "heading"), note, STRETCH, gap=12), notice, (view, 1))
        sheet.setParent(self, Qt.WindowType.Popup)
        sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        sheet.resize(min(520, window.width()), window.height() * 3 // 4)
        left = min(beside.mapTo(window, QPoint()).x(), window.width() - sheet.width())
        sheet.move(window.mapToGlobal(QPoint(left, window.height() // 8)))
        sheet.show()
        view.show_text(text)

    def resizeEvent(self, _: object) -> None:
        wide = self.width() >= _WIDTH_FOR_A_ROW
        self._cards.setDirection(QBoxLayout.Direction.LeftToRight if wide else QBoxLayout.Direction.TopToBottom)
