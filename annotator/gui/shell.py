"""What the window lends to its screens, and what it asks of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QFileDialog,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
    QWidget,
)

from annotator.gui.background_jobs import BackgroundJobs
from annotator.gui.commands import COMMANDS
from annotator.gui.keys import Keymap
from annotator.gui.language import Languages
from annotator.gui.widgets.basics import Part, frame, row
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import cap
from annotator.packet import ReturnFiles

Handlers: TypeAlias = dict[str, Callable[[], object]]


def is_text_box(widget: QWidget | None) -> bool:
    return isinstance(widget, QLineEdit | QTextEdit | QPlainTextEdit | QAbstractSpinBox) and not widget.isReadOnly()


class CommandButton(Button):
    def __init__(self, shell: "Shell", command: str, caption: str, look: str) -> None:
        super().__init__(caption, lambda: shell.run(command), look=look)
        self._keymap = shell.keymap
        self._command = command
        self._keymap.changed.connect(self._print_key)
        self._print_key()

    def _print_key(self) -> None:
        self.set_key(self._keymap.key(self._command))


@dataclass(frozen=True)
class Shell:
    keymap: Keymap
    settings: QSettings
    work: BackgroundJobs
    run: Callable[[str], object]  # Runs a command, as its key would.
    attempt: Callable[[Callable[[], object]], object]  # Runs an action, and shows a refusal as a notice.
    languages: Languages

    @staticmethod
    def is_typing() -> bool:
        return is_text_box(QApplication.focusWidget())

    def cap(self, command: str) -> str:
        """Its key, as printed."""
        return cap(self.keymap.key(command))

    def button(self, command: str, caption: str = "", look: str = "plain") -> Button:
        return CommandButton(self, command, caption or COMMANDS[command].title, look)

    def action(self, caption: str, action: Callable[[], object], look: str = "plain") -> Button:
        return Button(caption, lambda: self.attempt(action), look=look)

    def _folder(self) -> Path:
        return Path(str(self.settings.value("folder", str(Path.home()))))

    def _remembered(self, names: list[str]) -> list[Path]:
        paths = [Path(name) for name in names if name]
        if paths:
            self.settings.setValue("folder", str(paths[0].parent))
        return paths

    def ask_files(self, parent: QWidget, title: str, kinds: str) -> list[Path]:
        return self._remembered(QFileDialog.getOpenFileNames(parent, title, str(self._folder()), kinds)[0])

    def ask_file(self, parent: QWidget, title: str, kinds: str) -> Path | None:
        return next(
            iter(self._remembered([QFileDialog.getOpenFileName(parent, title, str(self._folder()), kinds)[0]])), None
        )

    def ask_folder(self, parent: QWidget, title: str) -> list[Path]:
        return self._remembered([QFileDialog.getExistingDirectory(parent, title, str(self._folder()))])

    def ask_new_file(self, parent: QWidget, title: str, proposal: Path) -> Path | None:
        """The user has agreed to replace the file, if it exists."""
        dialog = QFileDialog(parent, title, str(proposal.parent), f"*{proposal.suffix}")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(proposal.suffix)
        dialog.selectFile(proposal.name)
        chosen = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        return next(iter(self._remembered(chosen)), None)


class OpenFile(Protocol):
    @property
    def path(self) -> Path: ...

    def move_to(self, path: Path) -> None: ...


class Screen(QWidget):
    """Fills the window, or one page of the lead's screen."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell = shell
        self.notice = Notice(closable=True)
        self.returns: ReturnFiles | None = None  # Of the packet that it works in.
        self.holder: OpenFile | None = None  # Its study or packet.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def handlers(self) -> Handlers:
        """The commands that can run at present."""
        return {}

    def press(self, key: str) -> bool:
        """Takes a key that is no command: an answer, a slot, or Esc."""
        return False

    def take_files(self, paths: list[Path]) -> bool:
        """Takes dropped files, if it has a use for them."""
        return False

    def say(self, text: str, tone: str = "warn") -> None:
        self.notice.say(text, tone)

    def take_focus(self) -> None:
        self.setFocus()

    def set_active(self, active: bool) -> None:
        """The user did something here, or turned to another window."""

    def save(self) -> None:
        """Puts on disk what is only on screen."""

    def release(self) -> None:
        """The screen is going, and closes what it holds."""


def top_bar(*parts: Part) -> QFrame:
    return frame("top", row(*parts, gap=12, margins=(20, 6)))
