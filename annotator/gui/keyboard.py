"""Decides whether a key press belongs to the control in focus, to the screen, or to a command."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenuBar,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from annotator.gui.keys import name_of
from annotator.gui.shell import Screen, Shell
from annotator.gui.typing_keys import (
    EDITING_KEYS,
    MOVING_KEYS,
    awaiting_box,
    is_for_text,
    is_text_box,
    is_typing,
    passes_text_box,
    stands_for,
)
from annotator.model.commands import COMMANDS

# What these keys run in a text box and out of one, unless the user has given Enter, Space or "?" to another command.
_ANYWHERE = {"Ctrl+Enter": "submit", "Ctrl+Space": "play", "F1": "keys"}
_ACTIVITY = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseMove, QEvent.Type.Wheel, QEvent.Type.FocusIn)


def _control_uses(focus: QWidget | None, key: str) -> bool:
    """Tell whether a control that was reached with Tab has a use of its own for a key."""
    if isinstance(focus, QAbstractButton):
        return key in ("Space", "Enter")
    if isinstance(focus, QAbstractItemView | QComboBox):
        return key in MOVING_KEYS or key in ("Space", "Enter", "Shift+Up", "Shift+Down")
    return focus is not None and focus.property("role") == "reachable" and (key in MOVING_KEYS or key == "Enter")


def _menu_or_dialog_is_open(focus: QWidget | None) -> bool:
    return bool(QApplication.activePopupWidget() or QApplication.activeModalWidget() or isinstance(focus, QMenuBar))


def _name(event: QKeyEvent) -> str:
    """Return the name of a key press. That of macOS's Control key is in it, since commands need it in a text box."""
    key = name_of(event)
    with_control = sys.platform == "darwin" and event.modifiers() & Qt.KeyboardModifier.MetaModifier
    return f"Meta+{key}" if key and with_control else key


class Keyboard(QObject):
    """Filters the window's events, which come before any control's, and routes each key press.

    Qt's own shortcuts will not do, since they cannot go by a key's place on the keyboard.
    """

    def __init__(self, parent: QObject, shell: Shell, screen: Callable[[], Screen]) -> None:
        super().__init__(parent)
        self._shell = shell
        self._screen = screen
        self._composing = False

    def follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        """Watch a text box that takes the focus, to know when an input method is composing in it.

        Buttons print other keys while a text box has the focus, so the screen is painted again.
        """
        self._composing = False
        if is_text_box(old) != is_text_box(new) and (focus := new or old):
            focus.window().update()
        if isinstance(new, QLineEdit | QTextEdit | QPlainTextEdit | QAbstractSpinBox):
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QInputMethodEvent):
            self._composing = bool(event.preeditString())
            self._screen().set_active(True)
        elif watched.isWindowType():
            if kind == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
                self._screen().set_active(True)
                return self._press(event)
            if kind == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and self._overrides_menu(event):
                event.accept()
                return True
            if kind in _ACTIVITY or kind == QEvent.Type.FocusOut:
                self._screen().set_active(kind != QEvent.Type.FocusOut)
        return False

    def _overrides_menu(self, event: QKeyEvent) -> bool:
        """Tell whether a key such as Alt+F stands in for one that the screen uses, and so must not open a menu."""
        plain_key = stands_for(_name(event))
        if not plain_key or not (is_typing() or awaiting_box()):
            return False
        keymap = self._shell.keymap
        return plain_key in keymap.slots or keymap.command(plain_key) in self._screen().handlers()

    def _press(self, event: QKeyEvent) -> bool:
        """Route a key press, and return whether it is kept from the control in focus."""
        focus = QApplication.focusWidget()
        key = _name(event)
        if not key or _menu_or_dialog_is_open(focus):
            return False
        if job := self._shell.work.blocking:
            if key == "Esc":
                job.watch.cancel()
            return key not in ("Tab", "Space", "Enter")
        if self._composing:
            return key.endswith("Enter")
        if is_for_text(key) and (box := awaiting_box()):
            box.setFocus()
            focus = box
        if focus and is_text_box(focus):
            return self._press_in_text_box(focus, key, held=event.isAutoRepeat())
        if _control_uses(focus, key):
            return False
        keymap = self._shell.keymap
        # The keys for typing work outside a text box too, except for arrows, which adjust marks.
        is_arrow = key.rpartition("+")[2] in ("Left", "Right", "Up", "Down")
        plain_key = "" if is_arrow else stands_for(key)
        command = keymap.command(key) or keymap.command(plain_key) or _ANYWHERE.get(key)
        if event.isAutoRepeat() and not (is_arrow or (command and COMMANDS[command].repeats)):
            return key not in ("Tab", "Shift+Tab")
        if self._shell.attempt(lambda: self._screen().press(key)) is not False:  # A refusal also uses the key up.
            return True
        return bool(command and self._shell.run(command))

    def _press_in_text_box(self, box: QWidget, key: str, *, held: bool) -> bool:
        """Route a key press while the user is typing, and return whether it is kept from the box."""
        if key in EDITING_KEYS and hasattr(box, EDITING_KEYS[key]):
            getattr(box, EDITING_KEYS[key])()  # Qt's own fail where the layout has no Latin letters.
            return True
        if key == "Esc":
            self._screen().setFocus()
            return True
        if key in (box.property("tool_keys") or ()):  # The keys of the box's own toolbar come before any command.
            self._shell.attempt(lambda: self._screen().press(key))
            return True
        plain_key = stands_for(key)
        if not plain_key and not passes_text_box(key):
            return False  # It types a character, or moves the caret.
        keymap = self._shell.keymap
        command = keymap.command(key) or keymap.command(plain_key) or _ANYWHERE.get(key)
        if held and not (command and COMMANDS[command].repeats):
            return bool(command or plain_key)
        if plain_key in keymap.slots:
            self._shell.attempt(lambda: self._screen().press(plain_key))
            return True
        return bool(command and self._shell.run(command)) or bool(plain_key)
