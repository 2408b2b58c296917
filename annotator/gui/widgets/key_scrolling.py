"""Scrolls a page by key, also while the focus is on nothing that scrolls."""

from PySide6.QtWidgets import QAbstractScrollArea, QWidget

_STEP = 0.8  # Of the height in view, so that some lines stay to read on from.


def scroll(page: QWidget, direction: int) -> None:
    """Scroll down (1) or up (-1) the part of a page that holds the focus, or else the largest that can scroll."""
    focus = page.window().focusWidget()
    areas = [
        area
        for area in page.findChildren(QAbstractScrollArea)
        if area.isVisible() and area.verticalScrollBar().maximum()
    ]
    around_focus = [area for area in areas if focus and area.isAncestorOf(focus)]
    if areas:
        bar = max(around_focus or areas, key=lambda area: area.width() * area.height()).verticalScrollBar()
        bar.setValue(bar.value() + direction * max(round(_STEP * bar.pageStep()), 1))
