"""A seat's completion code, on the rater's last page."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, card, column, row
from annotator.gui.words import tr


class CompletionCode(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._code = Label(role="title")
        self._code.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._copy = shell.action(tr("Copy the code"), self._copy_code)
        words = tr("Give it to whoever asked you to take part. It counts once they have your file too.")
        sheet = card(
            Label(tr("Your completion code"), "caption"),
            row(self._code, STRETCH, self._copy),
            Label(words, "muted", wrap=True),
            role="next",
            gap=4,
        )
        self.setLayout(column(sheet))
        self.hide()

    def show_code(self, code: str | None) -> None:
        self._code.setText(code or "")
        self._copy.set_caption(tr("Copy the code"))
        self.setVisible(bool(code))

    def _copy_code(self) -> None:
        QApplication.clipboard().setText(self._code.text())
        self._copy.set_caption(tr("✓ Copied"))
