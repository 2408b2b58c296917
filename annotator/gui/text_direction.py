"""Keeps texts and painted parts in their order where the window runs from right to left."""

import re
from typing import TypeVar

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QPainter

from annotator.gui.language import mirrored
from annotator.media.text.direction import MARK, RIGHT_TO_LEFT, runs_backwards

R = TypeVar("R", QRect, QRectF)
# Unicode's signs around a stretch that has its own direction. They show nothing.
_FORWARDS = "\u2066"
_BACKWARDS = "\u2067"
_END = "\u2069"
_DOT = " · "


def isolated(text: str) -> str:
    """Wrap a name, a path or a number so that it keeps its own order, and leaves that of the sentence alone."""
    return f"{_BACKWARDS if runs_backwards(text) else _FORWARDS}{text}{_END}" if text else ""


def backwards(text: str) -> str:
    """Mark a text as running from right to left."""
    return MARK + text


def sentence(translation: str) -> str:
    """Mark a right-to-left translation as such if it has values or Latin letters, which could turn it around."""
    plain = not re.search("[A-Za-z{]", translation)
    return translation if plain or not RIGHT_TO_LEFT.search(translation) else MARK + translation


def ordered(text: str) -> str:
    """Return a text as a mirrored window shows it.

    Parts with dots between them go from the right, each in its own order.
    """
    if not mirrored():
        return text
    if _DOT in text and "\n" not in text:
        return MARK + _DOT.join(map(isolated, _parts(text)))
    return MARK + text if runs_backwards(text) and not RIGHT_TO_LEFT.match(text) else text


def _parts(text: str) -> list[str]:
    """Split a text at its dots, except those inside an isolated value."""
    parts: list[str] = []
    for piece in text.split(_DOT):
        if parts and parts[-1].count(_FORWARDS) + parts[-1].count(_BACKWARDS) > parts[-1].count(_END):
            parts[-1] += _DOT + piece
        else:
            parts.append(piece)
    return parts


def ticked(caption: str) -> str:
    """Put a tick before a caption."""
    return f"{MARK}✓ {isolated(caption)}" if mirrored() else f"✓ {caption}"


def leading() -> Qt.AlignmentFlag:
    """Return the alignment at which a line starts. Without mirroring, that is left to its own letters."""
    flag = Qt.AlignmentFlag
    return flag.AlignVCenter | (flag.AlignRight | flag.AlignAbsolute if mirrored() else flag.AlignLeft)


def write(painter: QPainter, box: QRect | QRectF, flags: Qt.AlignmentFlag, text: str) -> None:
    """Draw a text in its own direction.

    A painter would run every text the way that its widget does, and turn brackets and ">" around.
    """
    direction = Qt.LayoutDirection
    painter.setLayoutDirection(direction.RightToLeft if mirrored() and runs_backwards(text) else direction.LeftToRight)
    painter.drawText(box, flags, text)


def across(x: float, width: float) -> float:
    """Convert a distance from the start of a widget to one from its left edge, or back."""
    return width - x if mirrored() else x


def placed(box: R, width: int) -> R:
    """Return where a box that was laid out from the left stands, mirrored if the window is."""
    return box.translated(round(width - 2 * box.x() - box.width()), 0) if mirrored() else box
