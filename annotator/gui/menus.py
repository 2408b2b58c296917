"""The menu bar, which lists the commands that apply to the screen."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QMenu, QMenuBar

from annotator.base.errors import AnnotatorError
from annotator.gui.language import spoken
from annotator.gui.shell import Shell
from annotator.gui.words import cap, tr
from annotator.model.commands import GROUPS, Command

_INPUT = (QEvent.Type.KeyRelease, QEvent.Type.MouseButtonRelease, QEvent.Type.Drop)


def _with_mnemonic(title: str, other_titles: list[str]) -> str:
    """Put "&" before the first letter of a title that no other menu has as its mnemonic."""
    for index, letter in enumerate(title):
        if not any(f"&{letter}".lower() in other.lower() for other in other_titles):
            return f"{title[:index]}&{title[index:]}"
    return f"&{title}"


class Menus(QObject):
    """Fills the menu bar, and hides the menus and entries that the view in the window has no use for.

    An entry that has applied in a view stays listed there, disabled, so that the bar holds still from task to task.
    """

    def __init__(
        self,
        bar: QMenuBar,
        shell: Shell,
        possible: Callable[[], Collection[str]],
        view: Callable[[], object],
        ticks: Callable[[], dict[str, bool]],
    ) -> None:
        """`possible` returns the commands that can run at present, and `view` the screen or page that is shown.

        `ticks` tells of each command that is one of several choices whether it is chosen.
        """
        super().__init__(bar)
        self._bar = bar
        self._shell = shell
        self._possible = possible
        self._view = view
        self._ticks = ticks
        self._language = spoken()
        self._menus: dict[QMenu, Sequence[Command]] = {}
        self._listed_view: object = None
        self._listed: set[str] = set()
        self._pause = QTimer(self, singleShot=True, interval=0)
        self._pause.timeout.connect(self._hide_unused_menus)
        shell.work.changed.connect(self.refresh)

    def follow_language(self) -> None:
        """Build the menus, unless they are already there in the current language."""
        bar = self._bar
        self.refresh()
        if spoken() is self._language and self._menus:
            return
        self._language = spoken()
        for old in self._menus:
            old.deleteLater()
        self._menus = {}
        bar.clear()
        for title, commands in GROUPS.items():
            menu = bar.addMenu(_with_mnemonic(tr(title), [entry.text() for entry in bar.actions()]))
            menu.aboutToShow.connect(partial(self._fill, menu))
            self._menus[menu] = commands

    def refresh(self) -> None:
        """Show the menus that apply, once the present event is dealt with."""
        self._pause.start()

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            self.refresh()
        return False

    def applicable(self) -> set[str]:
        """Return the names of the commands that can run in this view, or could earlier."""
        view = self._view()
        if view is not self._listed_view:
            self._listed_view = view
            self._listed = set()
        self._listed.update(self._possible())
        return set(self._listed)

    def _hide_unused_menus(self) -> None:
        if self._shell.work.blocking:
            return
        with suppress(AnnotatorError):  # A file that has gone is reported by the action that needs it.
            applicable = self.applicable() - {"submit"}  # Alone, it is just the main button of a form.
            for menu, commands in self._menus.items():
                applies = any(command.name in applicable for command in commands)
                menu.menuAction().setVisible(applies)
                if applies and menu.isEmpty():  # macOS hides a menu that is empty.
                    self._fill(menu)

    def _fill(self, menu: QMenu) -> None:
        menu.clear()
        applicable = self.applicable()
        possible = self._possible()
        ticks = self._ticks()
        for command in self._menus[menu]:
            if command.starts_section:
                menu.addSeparator()
            if command.name in applicable:
                action = menu.addAction(f"{tr(command.english)}\t{cap(self._shell.keymap.key(command.name))}")
                action.setEnabled(command.name in possible)
                action.setCheckable(command.name in ticks)
                action.setChecked(ticks.get(command.name, False))
                action.triggered.connect(partial(self._run, command.name))

    def _run(self, command: str, _checked: bool = False) -> None:
        self._shell.run(command)
