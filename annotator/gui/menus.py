"""The menu bar, which follows from the commands."""

from collections.abc import Callable, Container, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QMenuBar

from annotator.gui.commands import GROUPS, Command
from annotator.gui.language import spoken
from annotator.gui.shell import Shell
from annotator.gui.words import cap, tr


def _with_mnemonic(title: str, other_titles: list[str]) -> str:
    """Put "&" before the first letter of a title that no other menu has as its mnemonic."""
    for index, letter in enumerate(title):
        if not any(f"&{letter}".lower() in other.lower() for other in other_titles):
            return f"{title[:index]}&{title[index:]}"
    return f"&{title}"


class Menus:
    """Fills the menu bar. An entry is enabled while its command is among the `possible` ones."""

    def __init__(self, bar: QMenuBar, shell: Shell, possible: Callable[[], Container[str]]) -> None:
        self._bar = bar
        self._shell = shell
        self._possible = possible
        self._language = spoken()

    def follow_language(self) -> None:
        """Build the menus, unless they are already there in the current language."""
        bar = self._bar
        if spoken() is self._language and bar.actions():
            return
        self._language = spoken()
        for old in bar.findChildren(QMenu):
            old.deleteLater()
        bar.clear()
        for title, commands in GROUPS.items():
            menu = bar.addMenu(_with_mnemonic(tr(title), [entry.text() for entry in bar.actions()]))
            menu.aboutToShow.connect(partial(self._fill, menu, commands))
            self._fill(menu, commands)

    def _fill(self, menu: QMenu, commands: Sequence[Command]) -> None:
        menu.clear()
        possible = self._possible()
        for command in commands:
            action = menu.addAction(f"{command.title}\t{cap(self._shell.keymap.key(command.name))}")
            action.setEnabled(command.name in possible)
            action.triggered.connect(partial(self._run, command.name))

    def _run(self, command: str, _checked: bool = False) -> None:
        self._shell.run(command)
