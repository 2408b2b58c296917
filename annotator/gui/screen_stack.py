"""The stack of screens in the window, of which only the top one shows."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from annotator.base.catalogs import ENGLISH
from annotator.gui.language import speak
from annotator.gui.menus import Menus
from annotator.gui.shell import Screen, Shell


class ScreenStack:
    """Fills a window with its screens, and keeps the title, the language and the focus in step with the top one.

    There is one screen, or two while the lead rates through "Rate as…". The lead's own screens are always in English.
    """

    def __init__(self, window: QMainWindow, shell: Shell, menus: Menus) -> None:
        self._window = window
        self._shell = shell
        self._menus = menus
        self.screens: list[Screen] = []  # From the bottom up.
        self.leading = False  # Whether the bottom screen is one of the lead's.
        self.rebuild: Callable[[], object] = lambda: None  # Makes the bottom screen anew, in another language.
        self._widget = QStackedWidget()
        window.setCentralWidget(self._widget)

    @property
    def current(self) -> Screen:
        """The top screen."""
        return self.screens[-1]

    def replace(self, make: Callable[[], Screen], title: str = "", *, lead: bool = False) -> None:
        """Save and close every screen, and show a new one.

        The new screen is made before the others close, so that a file that is refused costs nothing.
        """
        for screen in self.screens:
            screen.save()
        new_screen = self.build(make, lead=lead)
        self.leading = lead
        self.rebuild = partial(self.replace, make, title)
        self.screens.insert(0, new_screen)  # So that there is always a current screen.
        while len(self.screens) > 1:
            self._pop()
        self.push(self.screens.pop(), title)

    def build(self, make: Callable[[], Screen], *, lead: bool) -> Screen:
        """Make a screen in its language. If that fails, go back to the language of the top screen."""
        self._set_language(lead=lead)
        try:
            return make()
        except Exception:
            self._set_language(lead=self._lead_on_top)
            raise

    def push(self, screen: Screen, title: str) -> None:
        """Show a screen over the others."""
        screen.setWindowTitle(title)
        screen.setLayoutDirection(QApplication.layoutDirection())  # It keeps that under another screen.
        self.screens.append(screen)
        self._widget.addWidget(screen)
        self.show_top()

    def close_top(self) -> None:
        """Save and close the top screen, and show the one under it."""
        self.current.save()
        self._pop()
        self.show_top()

    def show_top(self) -> None:
        """Bring the top screen into view, with its language, its title and the focus."""
        self._set_language(lead=self._lead_on_top)
        self._shell.keymap.set_slots(())
        self._widget.setCurrentWidget(self.current)
        title = self.current.windowTitle().replace("[*]", "")
        self._window.setWindowTitle(f"{title} — Annotator" if title else "Annotator")
        self.current.take_focus()

    @property
    def _lead_on_top(self) -> bool:
        return self.leading and len(self.screens) == 1

    def _set_language(self, *, lead: bool) -> None:
        speak(ENGLISH if lead else self._shell.languages.current)
        self._menus.follow_language()

    def _pop(self) -> None:
        screen = self.screens[-1]
        screen.release()
        self._widget.removeWidget(screen)
        screen.deleteLater()
        self.screens.pop()
