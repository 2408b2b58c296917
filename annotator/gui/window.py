"""The window: one screen at a time, and the screen for each kind of file.

The lead's side is imported where it is first needed, since a rater would wait a second for it at every start.
That happens while English is spoken, since its modules word their constants as they load.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, QStandardPaths, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from annotator.base.bundled import bundled
from annotator.base.catalogs import ENGLISH
from annotator.base.errors import AnnotatorError, StuckError
from annotator.gui import theme
from annotator.gui.background_jobs import BackgroundJobs
from annotator.gui.key_sheet import KeySheet
from annotator.gui.keyboard import Keyboard
from annotator.gui.keys import Keymap
from annotator.gui.language import Languages, speak
from annotator.gui.menus import Menus
from annotator.gui.progress_overlay import ProgressOverlay
from annotator.gui.rater.passphrase_screen import UnsealScreen
from annotator.gui.rater.screen import RatingScreen
from annotator.gui.shell import Handlers, OpenFile, Screen, Shell
from annotator.gui.welcome import WelcomeScreen, recent, remember
from annotator.gui.widgets.languages import LanguageSheet
from annotator.gui.words import Translated, later, retold, tr
from annotator.model.native import Recognised
from annotator.model.packets import Joined
from annotator.model.sources import TABLE_PATTERNS
from annotator.packet import CasePacket, Packet, ReturnFiles, arrive, is_sealed, kind_of, needs_joining, open_any

if TYPE_CHECKING:
    from annotator.gui.lead.screen import LeadScreen

_THEMES = Translated(
    {
        "system": later("The colours follow the system."),
        "light": later("The colours are light."),
        "dark": later("The colours are dark."),
    }
)


def _last_update(paths: Sequence[Path]) -> Path:
    """Of a packet and its updates, opened together, the last joins those before it."""
    own = [path for path in paths if path.name.startswith(paths[0].name.split(".")[0] + ".update-")]
    return max(own, key=lambda path: (len(path.name), path.name), default=paths[0])


def _make_demo() -> list[Path]:
    from annotator import demo

    return demo.make()


def _restore(backup: Path) -> Path:
    from annotator.tables import restore

    return restore(backup)


def _recognise(paths: Sequence[Path]) -> Recognised | bool:
    from annotator.tables import is_ratings_table, native

    return native.recognise(paths) or (len(paths) == 1 and is_ratings_table(paths[0]))


class Window(QMainWindow):
    def __init__(self, settings: QSettings, language: str = "") -> None:
        super().__init__()
        languages = Languages(settings, self, language)
        work = BackgroundJobs(self, self.attempt)
        self.shell = Shell(Keymap(settings, self), settings, work, self.run, self.attempt, languages)
        languages.changed.connect(lambda: self.attempt(self._follow_language))
        self._leading = False  # Whether the lowest screen is one of the lead's.
        self._remake: Callable[[], object] = self._welcome
        self._screens: list[Screen] = []
        self._refused_to_close = False
        self._rate_again: Callable[[], object] = lambda: None
        self._menus = Menus(self.menuBar(), self.shell, lambda: self._handlers() if self._screens else {})
        self._stack = QStackedWidget()
        self.setCentralWidget(self._stack)
        self.setWindowIcon(QIcon(str(bundled("resources") / "icons" / "annotator.svg")))
        self.setAcceptDrops(True)
        self.resize(QSize(1366, 800).boundedTo(self.screen().availableSize()))
        if isinstance(geometry := settings.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self._apply_theme()
        QApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.veil = ProgressOverlay(self, self.shell.work)
        self.shell.work.cancelled.connect(lambda: self.current.say(tr("Cancelled. Nothing was left half done.")))
        self._welcome()
        self._keyboard = Keyboard(self, self.shell, lambda: self.current)
        self.winId()
        self.windowHandle().installEventFilter(self._keyboard)
        self._app.focusChanged.connect(self._keyboard.follow_focus)

    @property
    def _app(self) -> QApplication:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        return app

    @property
    def current(self) -> Screen:
        return self._screens[-1]

    def _speak(self, *, lead: bool) -> None:
        speak(ENGLISH if lead else self.shell.languages.current)
        self._menus.follow_language()

    def _follow_language(self) -> None:
        top = self.current
        if self._leading and isinstance(top, RatingScreen):
            self._close_screen()
            self._rate_again()
        elif self._leading:
            name = self.shell.languages.current.name
            top.say(f"Packets and “Rate as” open in {name}. The lead’s screens stay in English.", "good")
        else:
            self._remake()

    def _handlers(self) -> Handlers:
        if self.shell.work.blocking:
            return {"quit": self.close}
        own: Handlers = {
            "new": lambda: self._new_study([]),
            "open": self._ask_open,
            "demo": lambda: self.shell.work.start(self, _make_demo, self.show_demo, tr("Making the demo…")),
            "close": self._close_screen,
            "quit": self.close,
            "theme": self._next_theme,
            "keys": self._show_keys,
            "language": lambda: LanguageSheet(self, self.shell.languages).open(),
        }
        if (files := self.current.returns) and files.came_sealed:
            own["remove"] = partial(self._remove, files)
        if holder := self.current.holder:
            own["move"] = partial(self._move, holder)
        return own | self.current.handlers()

    def run(self, command: str) -> bool:
        handler = self._handlers().get(command)
        if handler:
            self.attempt(handler)
        return handler is not None

    def attempt(self, action: Callable[[], object]) -> object:
        try:
            return action()
        except AnnotatorError as error:
            self.current.say(retold(str(error)), "bad")
            if isinstance(error, StuckError) and self.current.holder:
                self.current.notice.offer(tr("Save a copy…"), lambda: self.run("move"))
            return None

    def _move(self, holder: OpenFile) -> None:
        """The screen stays as it is, so what could not be saved is saved now."""
        folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
        proposal = (Path(folder) if Path(folder).is_dir() else Path.home()) / holder.path.name
        if path := self.shell.ask_new_file(self, tr("Save a copy and go on in it…"), proposal):
            holder.move_to(path)
            remember(self.shell.settings, path)
            self._screens[0].setWindowTitle(path.name)
            if not self._leading:
                self._remake = partial(self._work_in, path, None)
            self._show_top()
            self.current.save()
            self.current.say(tr("You now work in {path}. Use that file from here on.", path=path), "good")

    def report(self, log: Path | None) -> None:
        """After an error that nobody foresaw."""
        try:
            self.current.save()
            words = tr("Something went wrong in Annotator. Your work is saved, and you can go on.")
        except Exception:
            words = tr("Something went wrong in Annotator. What you submitted is saved; what is on screen is not.")
        self.current.say(words + (" " + tr("The details are in {path}.", path=log) if log else ""), "bad")

    def _push(self, screen: Screen, title: str) -> None:
        screen.setWindowTitle(title)
        screen.setLayoutDirection(self._app.layoutDirection())  # It keeps that under another screen.
        self._screens.append(screen)
        self._stack.addWidget(screen)
        self._show_top()

    def _show_top(self) -> None:
        self._speak(lead=self._leading and len(self._screens) == 1)
        self.shell.keymap.set_slots(())
        self._stack.setCurrentWidget(self.current)
        self.setWindowTitle(" — ".join(filter(None, [self.current.windowTitle().replace("[*]", ""), "Annotator"])))
        self.current.take_focus()

    def _pop(self) -> None:
        screen = self._screens[-1]
        screen.release()
        self._stack.removeWidget(screen)
        screen.deleteLater()
        self._screens.pop()

    def _made(self, make: Callable[[], Screen], *, lead: bool) -> Screen:
        self._speak(lead=lead)
        try:
            return make()
        except Exception:
            self._speak(lead=self._leading and len(self._screens) == 1)
            raise

    def _replace(self, make: Callable[[], Screen], title: str = "", *, lead: bool = False) -> None:
        """The new screen is made first, so that a file that is refused costs nothing."""
        for screen in self._screens:
            screen.save()
        made = self._made(make, lead=lead)
        self._leading, self._remake = lead, partial(self._replace, make, title)
        self._screens.insert(0, made)  # So that there is always a current screen.
        while len(self._screens) > 1:
            self._pop()
        self._push(self._screens.pop(), title)

    def _welcome(self, demos: Sequence[Path] = ()) -> None:
        self._replace(lambda: WelcomeScreen(self.shell, lambda path: self.open([path]), demos))

    def show_demo(self, paths: Sequence[Path]) -> None:
        self._welcome(paths)

    def _close_screen(self) -> None:
        if len(self._screens) == 1:
            self._welcome()
        else:
            self.current.save()
            self._pop()
            self._show_top()

    def _new_study(self, paths: Sequence[Path]) -> None:
        def make() -> Screen:
            from annotator.gui.lead.ingest.new_study import NewStudyScreen

            return NewStudyScreen(self.shell, paths, self._open_study, self.open)

        self._replace(make, "New study", lead=True)

    def _open_study(self, path: Path, rater: str | None = None, notices: str = "") -> None:
        def make() -> "LeadScreen":
            from annotator.gui.lead.screen import LeadScreen
            from annotator.study import Study

            return LeadScreen(self.shell, Study.open(path), rate)

        def rate(packet: Packet) -> None:
            self._rate_again = partial(lead.rate_as, packet.rater)
            self._rate_as(packet)

        self._replace(make, path.name, lead=True)
        lead = cast("LeadScreen", self.current)
        remember(self.shell.settings, path)
        lead.say(retold(notices))
        if rater:
            lead.rate_as(rater)

    def _rate_as(self, packet: Packet) -> None:
        screen = self._made(lambda: RatingScreen(self.shell, packet, in_study=True), lead=False)
        screen.holder = packet
        self._push(screen, f"{packet.path.name} — {packet.rater}")

    def _ask_open(self) -> None:
        kinds = (
            tr("Studies, packets and tables")
            + f" (*.study *.packet *.age *.invitation *.backup {TABLE_PATTERNS});;"
            + tr("All files")
            + " (*)"
        )
        if paths := self.shell.ask_files(self, tr("Open"), kinds):
            self.open(paths)

    def open(self, paths: Sequence[Path]) -> None:
        """A study, packet or invitation opens, ratings show their agreement, and other data starts a study."""
        first = paths[0]
        kind = None if first.is_dir() else kind_of(first) or first.suffix[1:]
        if kind == "study":
            self._open_study(first)
        elif kind == "packet":
            self._open_parcel(_last_update(paths))
        elif kind == "backup":
            self.shell.work.start(self, partial(_restore, first), self._open_restored, tr("Restoring…"))
        elif kind == "invitation":
            self.shell.work.start(
                self, lambda: arrive(first, None, ()), lambda got: self._work_in(*got), tr("Joining the hub…")
            )
        else:
            self.shell.work.start(
                self,
                partial(_recognise, paths),
                partial(self._open_data, paths),
                tr("Reading the data…"),
            )

    def _open_restored(self, path: Path) -> None:
        self.open([path])
        self.current.say(tr("You now work in {path}. Use that file from here on.", path=path), "good")

    def _open_parcel(self, path: Path) -> None:
        def take_in(passphrase: str | None = None) -> None:
            self.current.save()
            near = recent(self.shell.settings)
            title = tr("Unsealing…") if passphrase else tr("Joining the update…")
            self.shell.work.start(self, lambda: arrive(path, passphrase, near), lambda got: self._work_in(*got), title)

        if is_sealed(path):
            self._replace(lambda: UnsealScreen(self.shell, path, take_in), path.name)
        elif needs_joining(path):
            take_in()
        else:
            self._work_in(path, None)

    def _work_in(self, path: Path, joined: Joined | None) -> None:
        def make() -> Screen:
            packet = open_any(path)
            opened.append(packet)

            def reopen() -> None:
                self._work_in(packet.path, None)

            if isinstance(packet, Packet):
                return RatingScreen(self.shell, packet, reopen=reopen)
            from annotator.gui.expert.screen import CasePacketScreen

            return CasePacketScreen(self.shell, packet, reopen)

        opened: list[Packet | CasePacket] = []
        self._replace(make, path.name)
        self._remake = partial(self._work_in, path, None)
        self.current.holder = opened[0]
        remember(self.shell.settings, path)
        self.current.say(retold(str(joined or "")), "good")
        opened[0].require_writable()  # Said now, and not after the first task is judged.

    def _remove(self, files: ReturnFiles) -> None:
        self.current.save()
        files.remove()
        self._welcome()
        self.current.say(
            tr("The unsealed copy is gone from this computer. Your return is still there to send."), "good"
        )

    def _open_data(self, paths: Sequence[Path], found: Recognised | bool) -> None:
        as_items = partial(self._new_study, paths)

        def benchmark(recognised: Recognised) -> Screen:
            from annotator.gui.lead.ingest.convert_screen import ConvertScreen

            return ConvertScreen(self.shell, paths, recognised, self._open_study, as_items)

        def ratings() -> Screen:
            from annotator.gui.lead.table_screen import TableScreen

            return TableScreen(self.shell, paths[0], as_items)

        if isinstance(found, Recognised) and found.makes_study:
            self._replace(partial(benchmark, found), found.name, lead=True)
        elif found is True:
            self._replace(ratings, paths[0].name, lead=True)
        else:
            as_items()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if not self.shell.work.blocking and any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.attempt(lambda: None if self.current.take_files(paths) else self.open(paths))

    def _show_keys(self) -> None:
        sheet = KeySheet(self, self.shell.keymap)
        sheet.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        sheet.open()

    def _apply_theme(self) -> None:
        theme.apply(self._app, str(self.shell.settings.value("theme", "system")))

    def _next_theme(self) -> None:
        names = list(_THEMES)
        held = str(self.shell.settings.value("theme", "system"))
        chosen = names[(names.index(held) + 1) % len(names)] if held in names else names[0]
        self.shell.settings.setValue("theme", chosen)
        self._apply_theme()
        self.current.say(_THEMES[chosen], "good")

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.ActivationChange and self._screens and not self.isActiveWindow():
            self.current.set_active(False)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.shell.work.stop()
        try:
            self._welcome()
        except AnnotatorError as error:
            if not self._refused_to_close:
                self._refused_to_close = True
                self.current.say(
                    retold(str(error)) + " " + tr("Close again to leave without what is on screen."), "bad"
                )
                event.ignore()
        self.shell.settings.setValue("geometry", self.saveGeometry())
