"""Makes the Tab key follow the layout, whatever order the controls were made in."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    """Yield the widgets of a layout and of the layouts in it, in their order."""
    if layout is None:
        return
    for index in range(layout.count()):
        item = layout.itemAt(index)
        if item and (widget := item.widget()):
            yield widget
        elif item:
            yield from _laid_out(item.layout())


def _controls(parent: QWidget) -> Iterator[QWidget]:
    """Yield the visible controls in a widget that Tab stops at."""
    children = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    for child in dict.fromkeys([*_laid_out(parent.layout()), *children]):
        if child.isHidden() or child.isWindow():
            continue
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus and not child.focusProxy():
            yield child
        yield from _controls(child)


def follow_layout(parent: QWidget) -> None:
    """Put the controls in a widget into the tab order in which they are laid out."""
    for first, second in pairwise(_controls(parent)):
        QWidget.setTabOrder(first, second)


def first_control(parent: QWidget) -> QWidget | None:
    """Return the first control in a widget that can take the focus."""
    return next((control for control in _controls(parent) if control.isEnabled()), None)
