"""Asks for the passphrase of a sealed file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLineEdit

from annotator.gui.shell import Handlers, Screen, Shell
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, check_box, column, row, text_box
from annotator.gui.widgets.languages import LanguageRow
from annotator.gui.words import tr


class UnsealScreen(Screen):
    """Asks for a passphrase, and passes it to `unseal`."""

    def __init__(self, shell: Shell, path: Path, unseal: Callable[[str], object]) -> None:
        super().__init__(shell)
        self._unseal = unseal
        self._box = text_box(tr("Passphrase"), hint=tr("Passphrase"))
        self._box.setEchoMode(QLineEdit.EchoMode.Password)
        self._box.returnPressed.connect(lambda: shell.run("submit"))
        show_passphrase = check_box(tr("Show it"))
        show_passphrase.toggled.connect(
            lambda on: self._box.setEchoMode(QLineEdit.EchoMode.Normal if on else QLineEdit.EchoMode.Password)
        )
        words = tr(
            "Type the passphrase that its sender told you. "
            "While you work, an unsealed copy stays on this computer. You can remove it when you are done."
        )
        sheet = card(
            Label(tr("This file is sealed"), "title"),
            Line(path.name, "strong"),
            Label(words, "muted", wrap=True),
            row((self._box, 1), show_passphrase),
            self.notice,
            row(shell.button("submit", tr("Open"), "primary"), shell.button("close"), STRETCH),
            row(LanguageRow(shell), STRETCH),
            gap=14,
        )
        sheet.setFixedWidth(560)
        self.setLayout(column(STRETCH, row(STRETCH, sheet, STRETCH), STRETCH, STRETCH))

    def take_focus(self) -> None:
        self._box.setFocus()

    def say(self, text: str, tone: str = "warn") -> None:
        super().say(text, tone)
        self._box.setFocus()
        self._box.selectAll()

    def handlers(self) -> Handlers:
        return {"submit": lambda: self._box.text().strip() and self._unseal(self._box.text())}
