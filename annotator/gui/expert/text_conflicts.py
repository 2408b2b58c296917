"""Shows the conflicts of a transcript or an edit in the box where the expert can type."""

from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from annotator.gui import theme
from annotator.questions.conflicts import TextResolution

_TALLEST = 170  # Pixels.


def _cursor(box: QTextEdit, text: str, start: int, end: int) -> QTextCursor:
    """Return a cursor that selects a span of the box's text. Qt counts in UTF-16."""
    cursor = QTextCursor(box.document())
    last = box.document().characterCount() - 1
    for offset, mode in ((start, QTextCursor.MoveMode.MoveAnchor), (end, QTextCursor.MoveMode.KeepAnchor)):
        cursor.setPosition(min(len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2, last), mode)
    return cursor


def highlight(box: QTextEdit, resolution: TextResolution, current: int | None) -> None:
    """Tint the words of each conflict: the current one most strongly, and those that are decided least."""
    colors = theme.colors()
    text = resolution.value
    tints = []
    for index, (start, end) in enumerate(resolution.spans):
        tint = QTextEdit.ExtraSelection()
        if start < end:
            tint.cursor = _cursor(box, text, start, end)
        else:  # Words are missing here, so the gap is tinted, or else the letter beside it.
            left = max(start - 1, 0)
            tint.cursor = _cursor(box, text, left, left + 1)
        decided = index in resolution.choices
        if index == current:
            face = colors.accent
            ink = colors.on_accent
        elif decided:
            face = colors.good_soft
            ink = colors.text
        else:
            face = colors.found
            ink = colors.text
        tint.format.setBackground(QColor(face))
        tint.format.setForeground(QColor(ink))
        if not decided:
            tint.format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.SingleUnderline)
        tints.append(tint)
    box.setExtraSelections(tints)


def make_room(box: QTextEdit) -> None:
    """Let the box grow for a long transcript, so that the words around a conflict are in view."""
    wanted = box.height() + box.verticalScrollBar().maximum()
    box.setFixedHeight(min(wanted, _TALLEST))


def put_caret(box: QTextEdit, resolution: TextResolution, index: int) -> None:
    """Put the caret after the words of a conflict, and scroll it to the middle, so that what follows shows too."""
    _, end = resolution.spans[index]
    box.setTextCursor(_cursor(box, resolution.value, end, end))
    bar = box.verticalScrollBar()
    bar.setValue(bar.value() + box.cursorRect().center().y() - box.viewport().height() // 2)
