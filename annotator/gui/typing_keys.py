"""The keys that work while a text box has the focus, where Space, Enter and the letters only type."""

import sys
from collections.abc import Callable

from PySide6.QtWidgets import QAbstractSpinBox, QApplication, QLineEdit, QPlainTextEdit, QTextEdit, QWidget

from annotator.model.commands import MAC_TYPING_KEYS, TYPING_KEYS

_KEYS = MAC_TYPING_KEYS if sys.platform == "darwin" else TYPING_KEYS
_MODIFIER = _KEYS.modifier
_STAND_INS = _KEYS.stand_ins
_STANDS_FOR = {stand_in: key for key, stand_in in _STAND_INS.items()}

ANSWER_SIGNS = "-=."  # The keys of the tenth, eleventh and twelfth option.
MOVING_KEYS = frozenset({"Up", "Down", "Left", "Right", "PgUp", "PgDown", "Home", "End"})
# The method of a text box that each key calls.
EDITING_KEYS = {
    "Ctrl+A": "selectAll",
    "Ctrl+C": "copy",
    "Ctrl+V": "paste",
    "Ctrl+X": "cut",
    "Ctrl+Z": "undo",
    "Ctrl+Y": "redo",
}


def is_text_box(widget: QWidget | None) -> bool:
    """Tell whether a widget is one that the user can type in."""
    return isinstance(widget, QLineEdit | QTextEdit | QPlainTextEdit | QAbstractSpinBox) and not widget.isReadOnly()


def is_typing() -> bool:
    """Tell whether a text box has the focus."""
    return is_text_box(QApplication.focusWidget())


def awaiting_box() -> QWidget | None:
    """Return the box of a typed answer that is due, while no text box has the focus. Letters still type in it.

    The screen that has the focus gives it, if it has a method `due_box`.
    """
    widget = None if is_typing() else QApplication.focusWidget()
    while widget and not hasattr(widget, "due_box"):
        widget = widget.parentWidget()
    due_box: Callable[[], QWidget | None] | None = getattr(widget, "due_box", None)
    return due_box() if due_box else None


def is_for_text(key: str) -> bool:
    """Tell whether a key types a character, or stands in for one that would."""
    return len(key.removeprefix(_MODIFIER).removeprefix("Shift+")) == 1


def _is_character(key: str) -> bool:
    """Tell whether a key is a letter or a sign, with or without Shift, and no answer key."""
    character = key.removeprefix("Shift+")
    return len(character) == 1 and not character.isdecimal() and character not in ANSWER_SIGNS


def passes_text_box(key: str) -> bool:
    """Tell whether a text box has no use for a key, so that it works there as it does anywhere."""
    *modifiers, bare_key = key.split("+")
    if key in ("Esc", "Alt+Up", "Alt+Down", "Ctrl+PgUp", "Ctrl+PgDown") or (
        bare_key[:1] == "F" and bare_key[1:].isdecimal()
    ):
        return True
    # Ctrl with Alt is AltGr on Windows, which types a character.
    return "Ctrl" in modifiers and "Alt" not in modifiers and bare_key not in MOVING_KEYS and key not in EDITING_KEYS


def while_typing(key: str) -> str:
    """Return what to press in a text box in place of a key, or "" if nothing stands in for it."""
    if key in _STAND_INS:
        return _STAND_INS[key]
    if _is_character(key):
        return _MODIFIER + key
    return key if passes_text_box(key) else ""


def stands_for(key: str) -> str:
    """Return the key that this one stands in for in a text box, or "" if it stands in for none."""
    if key.startswith(_MODIFIER) and _is_character(key.removeprefix(_MODIFIER)):
        return key.removeprefix(_MODIFIER)
    return _STANDS_FOR.get(key, "")


def at_present(key: str) -> str:
    """Return what to press for a key where the focus is now."""
    return (while_typing(key) or key) if is_typing() or (is_for_text(key) and awaiting_box()) else key
