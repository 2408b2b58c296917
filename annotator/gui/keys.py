"""Names a key press on any keyboard layout, and maps the names to commands."""

import sys
from collections.abc import Sequence

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence

from annotator.gui.commands import COMMANDS
from annotator.gui.language import mirrored
from annotator.gui.words import tr

Key = Qt.Key
Modifier = Qt.KeyboardModifier
ANSWER_KEYS = frozenset("0123456789.-")
_FIXED = {"Esc", "Tab", "Shift+Tab", "Ctrl+Enter", "Ctrl+Space", "F1", "Ctrl+C", "Ctrl+V", "Ctrl+X", "Ctrl+A"}
_NAMED = {Key.Key_Return: "Enter", Key.Key_Enter: "Enter", Key.Key_Backtab: "Tab", Key.Key_Comma: "."}
_MODIFIERS = (Key.Key_Shift, Key.Key_Control, Key.Key_Alt, Key.Key_AltGr, Key.Key_Meta, Key.Key_CapsLock)

# What each physical key is called on a US keyboard: by PC scan code, and by the key codes of macOS.
_PC = {
    code: key
    for first, row in ((2, "1234567890"), (16, "QWERTYUIOP"), (30, "ASDFGHJKL"), (44, "ZXCVBNM"))
    for code, key in enumerate(row, first)
}
_MAC = {code: key for code, key in enumerate("ASDFHGZXCV BQWERYT123465 97 80 OU IP LJ K    NM") if key != " "}
# Signs whose place has a letter on Arabic, Cyrillic and other layouts.
_PC |= {39: ";", 51: ".", 52: "."}
_MAC |= {41: ";", 43: ".", 47: "."}
# Signs that many layouts hide behind AltGr or lack: beside P, and beside the right Shift.
_SIGNS = {33: "[", 30: "]", 44: "/"} if sys.platform == "darwin" else {26: "[", 27: "]", 53: "/"}


def _physical(event: QKeyEvent) -> str:
    signs = {} if event.modifiers() else _SIGNS
    if sys.platform == "darwin":
        return (_MAC | signs).get(event.nativeVirtualKey(), "") if event.key() < Key.Key_Escape else ""
    return (_PC | signs).get(event.nativeScanCode() - (0 if sys.platform == "win32" else 8), "")


def name_of(event: QKeyEvent) -> str:
    """Digits go by the key's place, since AZERTY hides them behind Shift. So do letters outside the Latin alphabet."""
    key = event.key()
    held = event.modifiers()
    physical = _physical(event)
    if key in _MODIFIERS:
        return ""
    typed = chr(key) if 0x20 < key < 0x110000 else ""
    if physical.isdigit() or (physical in _SIGNS.values() and typed != "-"):
        name = physical
    elif typed.isdecimal():
        name = str(int(typed))
    elif typed == "٫":  # Arabic's decimal point.
        name = "."
    elif physical and not (typed and typed.isascii()):
        name = physical
    else:
        name = _NAMED.get(Key(key), "") or {"؟": "?", "+": "="}.get(typed, typed) or QKeySequence(key).toString()
    # Shift is part of how a digit or a sign is typed, and no modifier there.
    shift = held & Modifier.ShiftModifier and (len(name) > 1 or name.isalpha())
    prefixes = (("Ctrl+", held & Modifier.ControlModifier), ("Alt+", held & Modifier.AltModifier), ("Shift+", shift))
    return "".join(prefix for prefix, pressed in prefixes if pressed) + name


def _as_seen(key: str) -> str:
    """Scales run the other way in a mirrored window, so the keys that step along them change places."""
    return {"Left": "Right", "Right": "Left"}.get(key, key) if mirrored() else key


class Keymap(QObject):
    changed = Signal()

    def __init__(self, settings: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self.slots: tuple[str, ...] = ()
        self._read()

    def _read(self) -> None:
        self._chosen = {name: str(self._settings.value(f"keys/{name}", one.key)) for name, one in COMMANDS.items()}
        self._commands = {self._held(name): name for name in COMMANDS if self._held(name)}
        self.changed.emit()

    def key(self, command: str) -> str:
        return _as_seen(self._held(command))

    def _held(self, command: str) -> str:
        """A letter that is a slot on screen belongs to the slot. Its command takes Shift meanwhile."""
        key = self._chosen[command]
        return f"Shift+{key}" if key in self.slots else key

    def command(self, key: str) -> str | None:
        return self._commands.get(_as_seen(key))

    def set_slots(self, slots: Sequence[str]) -> None:
        if tuple(slots) != self.slots:
            self.slots = tuple(slots)
            self._read()

    def refusal(self, command: str, key: str) -> str | None:
        """Why a key cannot be given to a command."""
        if key in ANSWER_KEYS or key in ("A", "B") or (key[:-1] == "Shift+" and key[-1].isalpha()):
            return tr("{key} is kept for answers and slots. Press another key.", key=key)
        if key in _FIXED:
            return tr("{key} has a meaning that cannot change. Press another key.", key=key)
        if holder := next(
            (name for name, its in self._chosen.items() if its == _as_seen(key) and name != command), None
        ):
            return tr(
                "{key} is the key of “{title}”. Change that first, or press another.",
                key=key,
                title=COMMANDS[holder].title,
            )
        return None

    def remap(self, command: str, key: str) -> None:
        self._settings.setValue(f"keys/{command}", _as_seen(key))
        self._read()

    def reset(self) -> None:
        self._settings.remove("keys")
        self._read()
