"""What the window lends to its screens, and what it asks of them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QFileDialog, QFrame, QWidget

from annotator.gui.background_jobs import BackgroundJobs
from annotator.gui.keys import Keymap
from annotator.gui.language import Languages
from annotator.gui.widgets.basics import Part, frame, row
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import cap, tr
from annotator.model.commands import COMMANDS
from annotator.packet import ReturnFiles

Handlers: TypeAlias = dict[str, Callable[[], object]]


class CommandButton(Button):
    """A button that runs a command, and shows whichever key that command has at present."""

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
    """The window's services for its screens: keys, settings, background jobs, buttons and file dialogs."""

    keymap: Keymap
    settings: QSettings
    work: BackgroundJobs
    run: Callable[[str], object]  # Runs a command, as its key would.
    attempt: Callable[[Callable[[], object]], object]  # Runs an action, and shows a refusal as a notice.
    languages: Languages

    def cap(self, command: str) -> str:
        """Return a command's key as it is printed on a keyboard."""
        return cap(self.keymap.key(command))

    def button(self, command: str, caption: str = "", look: str = "plain") -> Button:
        """Make a button that runs a command. Its caption is the command's title unless one is given."""
        return CommandButton(self, command, caption or tr(COMMANDS[command].english), look)

    def action(self, caption: str, action: Callable[[], object], look: str = "plain") -> Button:
        """Make a button that runs an action, and shows a refusal as a notice."""
        return Button(caption, lambda: self.attempt(action), look=look)

    def _last_folder(self) -> Path:
        return Path(str(self.settings.value("folder", str(Path.home()))))

    def _remember_folder(self, names: list[str]) -> list[Path]:
        """Return the paths that a dialog gave, and have the next dialog start in their folder."""
        paths = [Path(name) for name in names if name]
        if paths:
            self.settings.setValue("folder", str(paths[0].parent))
        return paths

    def ask_files(self, parent: QWidget, title: str, kinds: str, start: Path | None = None) -> list[Path]:
        """Ask for files to open, in the folder `start` or else the last one. The list is empty if the user cancels."""
        names, _ = QFileDialog.getOpenFileNames(parent, title, str(start or self._last_folder()), kinds)
        return self._remember_folder(names)

    def ask_file(self, parent: QWidget, title: str, kinds: str) -> Path | None:
        """Ask for one file to open."""
        name, _ = QFileDialog.getOpenFileName(parent, title, str(self._last_folder()), kinds)
        paths = self._remember_folder([name])
        return paths[0] if paths else None

    def ask_folder(self, parent: QWidget, title: str, start: Path | None = None) -> list[Path]:
        """Ask for a folder, and return it in a list, which is empty if the user cancels."""
        name = QFileDialog.getExistingDirectory(parent, title, str(start or self._last_folder()))
        return self._remember_folder([name])

    def ask_new_file(self, parent: QWidget, title: str, proposal: Path) -> Path | None:
        """Ask where to save a file. If the file exists, the user has agreed to replace it."""
        dialog = QFileDialog(parent, title, str(proposal.parent), f"*{proposal.suffix}")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(proposal.suffix)
        dialog.selectFile(proposal.name)
        chosen = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        paths = self._remember_folder(chosen)
        return paths[0] if paths else None


class OpenFile(Protocol):
    """A study or a packet that a screen works in."""

    @property
    def path(self) -> Path: ...

    def move_to(self, path: Path) -> None:
        """Save a copy, and go on working in that."""


class Screen(QWidget):
    """Fills the window, or one page of the lead's screen."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.shell = shell
        self.notice = Notice(closable=True)
        self.returns: ReturnFiles | None = None  # Of the packet that it works in.
        self.holder: OpenFile | None = None  # Its study or packet.
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    @property
    def in_view(self) -> "Screen":
        """The screen itself, or the page of it that is shown."""
        return self

    @property
    def has_unapplied_changes(self) -> bool:
        """Whether leaving would lose edits that `save` does not keep."""
        return False

    def ask_to_leave(self, leave: Callable[[], object]) -> None:
        """Ask what becomes of the unapplied changes, and call `leave` unless the user stays."""
        raise NotImplementedError

    def before_leaving(self, leave: Callable[[], object]) -> None:
        """Call `leave`: at once, or after the user has said what becomes of their unapplied changes."""
        if self.has_unapplied_changes:
            self.ask_to_leave(leave)
        else:
            leave()

    def handlers(self) -> Handlers:
        """Return the commands that can run at present."""
        return {}

    def press(self, key: str) -> bool:
        """Handle a key that is no command (an answer, a slot, or Esc), and return whether it was used."""
        return False

    def take_files(self, paths: list[Path]) -> bool:
        """Handle dropped files, and return whether they were used."""
        return False

    def say(self, text: str, tone: str = "warn") -> None:
        """Show a notice. An empty text hides it."""
        self.notice.say(text, tone)

    def take_focus(self) -> None:
        """Put the focus where work starts, now that the screen is in view."""
        self.setFocus()

    def set_active(self, active: bool) -> None:
        """Note that the user did something here, or with False that they turned to another window."""

    def save(self) -> None:
        """Put on disk what is only on screen."""

    def release(self) -> None:
        """Close what the screen holds, just before it goes."""


def top_bar(*parts: Part) -> QFrame:
    """Make the bar across the top of a screen."""
    return frame("top", row(*parts, gap=12, margins=(20, 6)))
