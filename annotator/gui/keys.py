"""Names a key press on any keyboard layout, and maps the names to commands."""

import sys
from collections.abc import Sequence

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence

from annotator.gui.language import mirrored
from annotator.gui.words import tr
from annotator.model.commands import COMMANDS, keys_beside_slots

Key = Qt.Key
Modifier = Qt.KeyboardModifier
ANSWER_KEYS = frozenset("0123456789.-=")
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
_SIGNS |= {27: "-", 24: "="} if sys.platform == "darwin" else {12: "-", 13: "="}  # After the digits.


def _name_by_place(event: QKeyEvent) -> str:
    """Return what the pressed key is called on a US keyboard, or "" if its place does not matter."""
    signs = {} if event.modifiers() else _SIGNS
    if sys.platform == "darwin":
        return (_MAC | signs).get(event.nativeVirtualKey(), "") if event.key() < Key.Key_Escape else ""
    offset = 0 if sys.platform == "win32" else 8  # X11 and Wayland add 8 to a scan code.
    return (_PC | signs).get(event.nativeScanCode() - offset, "")


def name_of(event: QKeyEvent) -> str:
    """Return the name of a key press, such as "Ctrl+Z", or "" for a modifier alone.

    Digits go by the key's place, since AZERTY hides them behind Shift. So do letters outside the Latin alphabet.
    """
    key = event.key()
    modifiers = event.modifiers()
    physical = _name_by_place(event)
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
    prefix = ""
    if modifiers & Modifier.ControlModifier:
        prefix += "Ctrl+"
    if modifiers & Modifier.AltModifier:
        prefix += "Alt+"
    # Shift is part of how a digit or a sign is typed, and no modifier there.
    if modifiers & Modifier.ShiftModifier and (len(name) > 1 or name.isalpha()):
        prefix += "Shift+"
    return prefix + name


def _as_seen(key: str) -> str:
    """Swap Left and Right in a mirrored window, where scales run the other way."""
    return {"Left": "Right", "Right": "Left"}.get(key, key) if mirrored() else key


class Keymap(QObject):
    """The key of each command: its default, or the one that the user chose."""

    changed = Signal()

    def __init__(self, settings: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self.slots: tuple[str, ...] = ()
        self._read()

    def _read(self) -> None:
        stored = {name: self._settings.value(f"keys/{name}") for name in COMMANDS}
        remapped = {name: str(key) for name, key in stored.items() if key is not None}
        # A default can be newer than the user's choice of the same key, and then gives way.
        defaults = {name: "" if command.key in remapped.values() else command.key for name, command in COMMANDS.items()}
        self._chosen = defaults | remapped
        self._keys = keys_beside_slots(self._chosen, self.slots)
        self._commands = {key: name for name, key in self._keys.items() if key}
        self.changed.emit()

    def key(self, command: str) -> str:
        """Return the key that runs a command at present, or "" if it has none."""
        return _as_seen(self._keys[command])

    def command(self, key: str) -> str | None:
        """Return the command that a key runs at present."""
        return self._commands.get(_as_seen(key))

    def set_slots(self, slots: Sequence[str]) -> None:
        """Reserve the letters of the slots that are on screen."""
        if tuple(slots) != self.slots:
            self.slots = tuple(slots)
            self._read()

    def refusal(self, command: str, key: str) -> str | None:
        """Return why a key cannot be given to a command, or None if it can."""
        if key in ANSWER_KEYS or key in ("A", "B") or (key[:-1] == "Shift+" and key[-1].isalpha()):
            return tr("{key} is kept for answers and slots. Press another key.", key=key)
        if key in _FIXED:
            return tr("{key} has a meaning that cannot change. Press another key.", key=key)
        for other, other_key in self._chosen.items():
            if other_key == _as_seen(key) and other != command:
                return tr(
                    "{key} is the key of “{title}”. Change that first, or press another.",
                    key=key,
                    title=tr(COMMANDS[other].english),
                )
        return None

    def remap(self, command: str, key: str) -> None:
        """Give a command another key, and remember it. An empty key leaves it without one."""
        self._settings.setValue(f"keys/{command}", _as_seen(key))
        self._read()

    def reset(self) -> None:
        """Give every command its default key again."""
        self._settings.remove("keys")
        self._read()
