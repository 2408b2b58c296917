"""The sheet of keys, where each can also be changed."""

from functools import partial

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QWidget

from annotator.gui.commands import COMMANDS, GROUPS
from annotator.gui.keys import Keymap, name_of
from annotator.gui.widgets.basics import STRETCH, Label, Line, column, row, scrolling
from annotator.gui.widgets.button import Button
from annotator.gui.words import cap, tr


class KeySheet(QDialog):
    """A dialog that lists every command with its key, and lets the user remap it."""

    def __init__(self, parent: QWidget, keymap: Keymap) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Keys"))
        self._keymap = keymap
        self._remapping: str | None = None
        self.buttons = {name: Button("", partial(self._start_remapping, name), look="quiet") for name in COMMANDS}
        groups = []
        for title, commands in GROUPS.items():
            lines = [row((Line(command.title), 1), self.buttons[command.name]) for command in commands]
            groups.append(column(Label(tr(title), "caption"), *lines, gap=0))
        file, study, task, marks, case, view, media, help_group = groups
        stacks = (task, marks), (view, case), (media, help_group), (study, file)
        body = row(*(column(*stack, STRETCH, gap=16) for stack in stacks), gap=28)
        fixed_keys = tr(
            "Digits answer the current question. A slot’s letter turns to that output. In a text box, "
            "Ctrl+Enter submits and Esc leaves."
        )
        self.hint = Label(role="muted", wrap=True)
        actions = row(
            (self.hint, 1),
            Button(tr("Restore the usual keys"), keymap.reset),
            Button(tr("Close"), self.accept, key="Esc", look="primary"),
        )
        self.setLayout(column(Label(fixed_keys, wrap=True), (scrolling(body), 1), actions, gap=14, margins=(24, 16)))
        self.resize(min(1180, parent.width()), min(680, parent.height()))
        keymap.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self._remapping = None
        self.hint.setText(tr("To change a key, click it, and press the new one."))
        for name, button in self.buttons.items():
            key = self._keymap.key(name)
            button.set_caption("" if key else tr("none"))
            button.set_key(key)
            button.set_on(False)
            button.setAccessibleName(f"{COMMANDS[name].title}: {cap(key) or tr('none')}")

    def _start_remapping(self, name: str) -> None:
        self._refresh()
        self._remapping = name
        self.buttons[name].set_on(True)
        self.hint.setText(
            tr(
                "Press the new key for “{title}”. Delete leaves it without one; Esc keeps it.",
                title=COMMANDS[name].title,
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
