"""The sheet of keys, where each can also be changed."""

from collections.abc import Collection
from functools import partial

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from annotator.gui.keys import Keymap, name_of
from annotator.gui.widgets.basics import Label, Line, check_box, clear, column, row, scrolling
from annotator.gui.widgets.button import Button
from annotator.gui.words import cap, tr
from annotator.model.commands import COMMANDS, GROUPS

_COLUMNS = 4


class KeySheet(QDialog):
    """A dialog that lists the screen's commands with their keys, or all commands, and lets the user remap them."""

    def __init__(self, parent: QWidget, keymap: Keymap, applicable: Collection[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Keys"))
        self._keymap = keymap
        self._applicable = applicable
        self._remapping: str | None = None
        self.buttons: dict[str, Button] = {}
        self._columns = row(gap=28)
        self.every_screen = check_box(tr("Show the keys of every screen"))
        self.every_screen.toggled.connect(lambda: self._list_commands())
        fixed_keys = tr("Digits answer the current question. In a text box, Ctrl+Enter submits and Esc leaves.")
        if len(keymap.slots) > 1:
            letters = ", ".join(keymap.slots)
            fixed_keys += " " + tr("The keys {letters} go to the output with that letter.", letters=letters)
        self.hint = Label(role="muted", wrap=True)
        actions = row(
            (self.hint, 1),
            self.every_screen,
            Button(tr("Restore the usual keys"), keymap.reset),
            Button(tr("Close"), self.accept, key="Esc", look="primary"),
        )
        body = scrolling(self._columns)
        self.setLayout(column(Label(fixed_keys, wrap=True), (body, 1), actions, gap=14, margins=(24, 16)))
        self.resize(min(1180, parent.width()), min(680, parent.height()))
        keymap.changed.connect(self._refresh)
        self._list_commands()

    def _list_commands(self) -> None:
        """Lay the groups out, each in the column that is shortest so far."""
        clear(self._columns)
        self.buttons = {}
        columns = [column(gap=16) for _ in range(_COLUMNS)]
        heights = [0] * _COLUMNS
        for title, group in GROUPS.items():
            lines = []
            for command in group:
                if self.every_screen.isChecked() or command.name in self._applicable:
                    button = Button("", partial(self._start_remapping, command.name), look="quiet")
                    self.buttons[command.name] = button
                    lines.append(row((Line(tr(command.english)), 1), button))
            if lines:
                shortest = heights.index(min(heights))
                columns[shortest].addLayout(column(Label(tr(title), "caption"), *lines, gap=0))
                heights[shortest] += len(lines) + 2
        for layout in columns:
            layout.addStretch(1)
            self._columns.addLayout(layout, 1)
        self._refresh()

    def _refresh(self) -> None:
        self._remapping = None
        self.hint.setText(tr("To change a key, click it, and press the new one."))
        for name, button in self.buttons.items():
            key = self._keymap.key(name)
            button.set_caption("" if key else tr("none"))
            button.set_key(key)
            button.set_on(False)
            button.setAccessibleName(f"{tr(COMMANDS[name].english)}: {cap(key) or tr('none')}")

    def _start_remapping(self, name: str) -> None:
        self._refresh()
        self._remapping = name
        self.buttons[name].set_on(True)
        self.hint.setText(
            tr(
                "Press the new key for “{title}”. Delete leaves it without one; Esc keeps it.",
                title=tr(COMMANDS[name].english),
            )
        )
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = name_of(event)
        command = self._remapping
        if command is None:
            super().keyPressEvent(event)
            return
        if not key:
            return
        if key == "Del":
            self._keymap.remap(command, "")
        elif key != "Esc":
            if refusal := self._keymap.refusal(command, key):
                self.hint.setText(refusal)
                return
            self._keymap.remap(command, key)
        self._refresh()
        self.buttons[command].setFocus()
