"""The main window: it runs commands, shows refusals, and takes dropped files."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QMargins, QPoint, QRect, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow

from annotator.base.bundled import bundled
from annotator.base.errors import AnnotatorError, StuckError
from annotator.gui import theme
from annotator.gui.background_jobs import BackgroundJobs
from annotator.gui.file_opener import FileOpener
from annotator.gui.key_sheet import KeySheet
from annotator.gui.keyboard import Keyboard
from annotator.gui.keys import Keymap
from annotator.gui.language import Languages
from annotator.gui.menus import Menus
from annotator.gui.progress_overlay import ProgressOverlay
from annotator.gui.rater.screen import RatingScreen
from annotator.gui.screen_stack import ScreenStack
from annotator.gui.shell import Handlers, Screen, Shell
from annotator.gui.widgets.languages import LanguageSheet
from annotator.gui.words import retold, tr

_USUAL_SIZE = QSize(1366, 800)
_FRAME = QMargins(8, 40, 8, 8)  # Room for the title bar and borders, whose size is unknown until the window shows.
_THEMES = ("system", "light", "dark")


class Window(QMainWindow):
    """The application's one window. `ScreenStack` holds its screens, and `FileOpener` picks the screen for a file."""

    def __init__(self, settings: QSettings, language: str = "", *, blank: bool = False) -> None:
        """Make the window with its first screen, or `blank` for `start_with` to fill."""
        super().__init__()
        languages = Languages(settings, self, language)
        work = BackgroundJobs(self, self.attempt)
        self.shell = Shell(
            keymap=Keymap(settings, self),
            settings=settings,
            work=work,
            run=self.run,
            attempt=self.attempt,
            languages=languages,
        )
        languages.changed.connect(lambda: self.attempt(self._follow_language))
        self._refused_to_close = False
        self._menus = Menus(self.menuBar(), self.shell, self._handlers, lambda: self.current.in_view, self._ticks)
        self._stack: ScreenStack = ScreenStack(self, self.shell, self._menus)
        self._opener = FileOpener(self, self.shell, self._stack)
        self.setWindowIcon(QIcon(str(bundled("resources") / "icons" / "annotator.svg")))
        self.setAcceptDrops(True)
        self._place()
        self._apply_theme()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.progress_overlay = ProgressOverlay(self, self.shell.work)
        self.shell.work.cancelled.connect(lambda: self.current.say(tr("Cancelled. Nothing was left half done.")))
        if blank:
            self._stack.replace(lambda: Screen(self.shell))
        else:
            self._opener.show_welcome()
        self._keyboard = Keyboard(self, self.shell, lambda: self.current)
        self.winId()  # Creates the window's handle.
        self.windowHandle().installEventFilter(self._keyboard)
        self.windowHandle().installEventFilter(self._menus)
        self._app.focusChanged.connect(self._keyboard.follow_focus)
        self._app.focusChanged.connect(self._menus.refresh)

    def _place(self) -> None:
        """Give the window its last size and place, or else the usual size in the middle. It always fits the screen."""
        self.resize(_USUAL_SIZE)
        geometry = self.shell.settings.value("geometry")
        restored = isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)
        room = self.screen().availableGeometry()
        if restored and (self.isMaximized() or room.contains(self.geometry())):
            return
        room = room.marginsRemoved(_FRAME)
        place = QRect(QPoint(), self.size().boundedTo(room.size()))
        place.moveCenter(room.center())
        self.setGeometry(place)

    @property
    def _app(self) -> QApplication:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        return app

    @property
    def current(self) -> Screen:
        """The screen in view."""
        return self._stack.screens[-1]

    def open(self, paths: Sequence[Path]) -> None:
        """Open files in the screen for their kind."""
        self.current.before_leaving(lambda: self._opener.open(paths))

    def start_with(self, path: Path) -> None:
        """Open a file in a blank window. The first screen is built only if the file is refused or takes a while."""
        blank = self.current

        def open_or_welcome() -> None:
            try:
                self.open([path])
            finally:
                if self.current is blank:
                    self._opener.show_welcome()
                    self.progress_overlay.take_focus()

        self.attempt(open_or_welcome)

    def show_demo(self, paths: Sequence[Path]) -> None:
        """List the demo studies on the first screen."""
        self._opener.show_welcome(paths)

    def run(self, command: str) -> bool:
        """Run a command if it can run at present, and return whether it could."""
        handler = self._handlers().get(command)
        if handler:
            self.attempt(handler)
        return handler is not None

    def attempt(self, action: Callable[[], object]) -> object:
        """Run an action and return its result. If it is refused, show why in a notice, and return None."""
        self._menus.refresh()
        try:
            return action()
        except AnnotatorError as error:
            self.current.say(retold(str(error)), "bad")
            if isinstance(error, StuckError) and self.current.holder:
                self.current.notice.offer(tr("Save a copy…"), lambda: self.run("move"))
            return None

    def report(self, log: Path | None) -> None:
        """Save what is on screen after an error that nobody foresaw, and tell the user where the log is."""
        try:
            self.current.save()
            message = tr("Something went wrong in Annotator. Your work is saved, and you can go on.")
        except Exception:
            message = tr("Something went wrong in Annotator. What you submitted is saved; what is on screen is not.")
        if log:
            message += " " + tr("The details are in {path}.", path=log)
        self.current.say(message, "bad")

    def _handlers(self) -> Handlers:
        """Return the commands that can run at present. The screen's own take the place of the window's."""
        if self.shell.work.blocking:
            return {"quit": self.close}
        opener = self._opener
        screen = self.current
        handlers: Handlers = {
            "new": partial(screen.before_leaving, lambda: opener.new_study([])),
            "open": partial(screen.before_leaving, opener.ask_and_open),
            "demo": partial(screen.before_leaving, opener.make_demo),
            "close": partial(screen.before_leaving, self._close_screen),
            "quit": self.close,
            "keys": self._show_keys,
            "language": lambda: LanguageSheet(self, self.shell.languages).open(),
        }
        handlers |= {f"theme_{name}": partial(self._choose_theme, name) for name in _THEMES}
        if screen.returns and screen.returns.came_sealed:
            handlers["remove"] = partial(opener.remove_unsealed_copy, screen.returns)
        if screen.holder:
            handlers["move"] = partial(opener.move_to_copy, screen.holder)
        return handlers | screen.handlers()

    def _close_screen(self) -> None:
        if len(self._stack.screens) == 1:
            self._opener.show_welcome()
        else:
            self._stack.close_top()

    def _follow_language(self) -> None:
        """Make the screen anew in the chosen language, unless it is the lead's."""
        if not self._stack.leading:
            self._stack.rebuild()
        elif isinstance(self.current, RatingScreen):
            self._close_screen()
            self._opener.rate_again()
        else:
            name = self.shell.languages.current.name
            self.current.say(f"Packets and “Rate as” open in {name}. The lead’s screens stay in English.", "good")

    def _show_keys(self) -> None:
        sheet = KeySheet(self, self.shell.keymap, self._menus.applicable())
        sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        sheet.open()

    @property
    def _theme(self) -> str:
        return str(self.shell.settings.value("theme", "system"))

    def _apply_theme(self) -> None:
        theme.apply(self._app, self._theme)

    def _choose_theme(self, name: str) -> None:
        self.shell.settings.setValue("theme", name)
        self._apply_theme()

    def _ticks(self) -> dict[str, bool]:
        """Tell of each command that is one of several choices whether it is the chosen one."""
        return {f"theme_{name}": name == self._theme for name in _THEMES}

    def _take_dropped(self, paths: list[Path]) -> None:
        if not self.current.take_files(paths):
            self.open(paths)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if not self.shell.work.blocking and any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.attempt(partial(self._take_dropped, paths))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self._stack.screens and not self.isActiveWindow():
            self.current.set_active(False)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.current.has_unapplied_changes:
            event.ignore()
            if not QApplication.activeModalWidget():
                self.current.ask_to_leave(self.close)
            return
        self.shell.work.stop()
        try:
            self._opener.show_welcome()  # This saves and closes the open file.
        except AnnotatorError as error:
            if not self._refused_to_close:
                self._refused_to_close = True
                self.current.say(
                    retold(str(error)) + " " + tr("Close again to leave without what is on screen."), "bad"
                )
                event.ignore()
        self.shell.settings.setValue("geometry", self.saveGeometry())
