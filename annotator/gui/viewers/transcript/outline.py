"""The list of a run's steps."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from annotator.display.run import Run, TurnSection
from annotator.gui import text_direction, theme
from annotator.gui.viewers.part_labels import PartLabel
from annotator.gui.viewers.transcript import headings
from annotator.gui.viewers.transcript.row_layout import badge_size, paint_badge
from annotator.gui.widgets.basics import tip
from annotator.gui.words import tr

Index: TypeAlias = QModelIndex | QPersistentModelIndex
_ROOM_FOR_NAMES = 100  # Pixels of width, as is the next.
_ROOM_FOR_BADGES = 180


class _Steps(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.sections: list[TurnSection] = []
        self.labels: Mapping[int, PartLabel] = {}  # The answers, by step.

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.sections)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        roles = Qt.ItemDataRole
        if role not in (roles.DisplayRole, roles.AccessibleTextRole, roles.ToolTipRole):
            return None
        section = self.sections[index.row()]
        words = [tr("Step {number}", number=section.step), headings.action(section)]
        if badge := headings.badge_of(section):
            words.append(badge.text)
        if label := self.labels.get(section.step):
            words.append(label.text)
        return tip(" · ".join(words)) if role == roles.ToolTipRole else " · ".join(words)


class _StepPainter(QStyledItemDelegate):
    def __init__(self, outline: "RunOutline") -> None:
        super().__init__(outline)
        self._outline = outline

    def sizeHint(self, _option: QStyleOptionViewItem, _index: Index) -> QSize:
        return QSize(20, self._outline.text_size + 13)

    def _badges(self, section: TurnSection, trouble: headings.Badge | None) -> list[headings.Badge]:
        """Return a step's answer and its error, from the row's end. Where room is short, they shrink to signs."""
        width = self._outline.width()
        label = self._outline.steps.labels.get(section.step)
        badges = []
        if label:
            answer = headings.answer_badge(label)
            fits = badge_size(answer, theme.font(self._outline.text_size - 2)).width() <= width - _ROOM_FOR_NAMES
            badges.append(answer if fits else answer._replace(text=label.sign))
        if trouble and (not label or width >= _ROOM_FOR_NAMES):
            badges.append(trouble if width >= _ROOM_FOR_BADGES and not label else trouble._replace(text="!"))
        return badges

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        outline = self._outline
        colors = theme.colors()
        section = outline.steps.sections[index.row()]
        box = QRectF(option.rect)
        width = option.rect.width()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        current = index.row() == outline.currentIndex().row()
        if current or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setBrush(QColor(colors.accent_soft if current and outline.in_focus else colors.well))
            painter.drawRoundedRect(box, 6, 6)
        if current and outline.in_focus:
            painter.setBrush(QColor(colors.accent))
            bar = QRectF(0, box.top() + 3, 3, box.height() - 6)
            painter.drawRoundedRect(text_direction.placed(bar, width), 1.5, 1.5)
        name_box = box.adjusted(outline.number_width() + 6, 0, -3, 0)
        badge = headings.badge_of(section)
        for shown in self._badges(section, badge):
            is_sign = len(shown.text) == 1
            font = theme.font(outline.text_size - 2, bold=is_sign)
            size = badge_size(shown, font)
            if is_sign:
                size.setWidth(size.height())
            pill = QRectF(QPointF(name_box.right() - size.width() + 1, box.center().y() - size.height() / 2), size)
            paint_badge(painter, text_direction.placed(pill, width), shown, font)
            name_box.setRight(pill.left() - 3)
        painter.setFont(theme.font(outline.text_size))
        painter.setPen(QColor(getattr(colors, badge.tone) if badge else colors.muted))
        number_box = text_direction.placed(QRectF(7, box.top(), outline.number_width(), box.height()), width)
        text_direction.write(painter, number_box, text_direction.leading(), str(section.step))
        if outline.width() >= _ROOM_FOR_NAMES:
            painter.setPen(QColor(colors.text if section.tools else colors.muted))
            name = painter.fontMetrics().elidedText(
                headings.action(section), Qt.TextElideMode.ElideMiddle, int(name_box.width())
            )
            text_direction.write(painter, text_direction.placed(name_box, width), text_direction.leading(), name)
        painter.restore()


class RunOutline(QListView):
    """Lists each step with its tool and its badge. Where it is narrow, it shows numbers and marks alone."""

    chosen = Signal(int)  # A step.

    def __init__(self, name: str) -> None:
        super().__init__()
        self.text_size = 13
        self.in_focus = True
        self.steps = _Steps(self)
        self.setModel(self.steps)
        self.setItemDelegate(_StepPainter(self))
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pressed.connect(lambda index: self.chosen.emit(index.row() + 1))

    def number_width(self) -> int:
        """Return the width of the column of step numbers."""
        digits = max(len(str(len(self.steps.sections))), 2)
        return QFontMetrics(theme.font(self.text_size)).horizontalAdvance("0" * digits) + 8

    def show_run(self, run: Run) -> None:
        """List the steps of a run."""
        self.steps.beginResetModel()
        self.steps.sections = [run.sections[index] for index in run.steps]
        self.steps.labels = {}
        self.steps.endResetModel()

    def set_text_size(self, size: int) -> None:
        """Change the size of the text, and with it the height of the entries."""
        if size != self.text_size:
            self.text_size = size
            self.doItemsLayout()

    def show_step(self, step: int) -> None:
        """Highlight a step, and keep it in view with its neighbours."""
        if step and step != self.currentIndex().row() + 1:
            self.setCurrentIndex(self.steps.index(step - 1))
            for row in (step - 2, step):
                self.scrollTo(self.steps.index(row))
