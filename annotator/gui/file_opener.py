"""Opens each kind of file in its screen."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QWidget

from annotator.gui import lead_screens
from annotator.gui.early_keys import EarlyKeyFilter
from annotator.gui.rater.passphrase_screen import UnsealScreen
from annotator.gui.rater.screen import RatingScreen
from annotator.gui.screen_stack import ScreenStack
from annotator.gui.shell import OpenFile, Screen, Shell
from annotator.gui.welcome import WelcomeScreen, recent, remember
from annotator.gui.words import retold, tr
from annotator.model.native import Recognised
from annotator.model.packets import Joined
from annotator.packet import Packet, ReturnFiles, arrive, is_sealed, kind_of, needs_joining, open_any

if TYPE_CHECKING:
    from annotator.gui.lead.screen import LeadScreen
    from annotator.packet import CasePacket


def _last_update(paths: Sequence[Path]) -> Path:
    """Return the last of a packet and its updates that were opened together. It joins those before it."""
    prefix = paths[0].name.split(".")[0] + ".update-"
    updates = [path for path in paths if path.name.startswith(prefix)]
    return max(updates, key=lambda path: (len(path.name), path.name), default=paths[0])


def _make_demo() -> list[Path]:
    from annotator import demo

    return demo.make()


def _restore(backup: Path) -> Path:
    from annotator.tables import restore

    return restore(backup)


def _recognise(paths: Sequence[Path]) -> Recognised | bool:
    """Return the known format that data files are in, or else whether they are ratings."""
    from annotator.tables import is_ratings_table, native

    return native.recognise(paths) or is_ratings_table(paths)


class FileOpener:
    """Carries out the commands that change which file the window works in."""

    def __init__(self, window: QWidget, shell: Shell, stack: ScreenStack) -> None:
        self._window = window
        self._shell = shell
        self._stack = stack
        self.rate_again: Callable[[], object] = lambda: None  # Repeats the lead's last "Rate as…".

    def show_welcome(self, demos: Sequence[Path] = ()) -> None:
        """Close what is open, and show the first screen, with the demo studies if any are given."""
        self._stack.replace(lambda: WelcomeScreen(self._shell, lambda path: self.open([path]), demos))

    def make_demo(self) -> None:
        """Make the demo studies, and list them on the first screen."""
        self._shell.work.start(self._window, _make_demo, self.show_welcome, tr("Making the demo…"))

    def ask_and_open(self) -> None:
        """Ask for files, and open them."""
        from annotator.model.sources import TABLE_PATTERNS

        patterns = f"*.study *.packet *.age *.invitation *.backup {TABLE_PATTERNS}"
        kinds = f"{tr('Studies, packets and tables')} ({patterns});;{tr('All files')} (*)"
        if paths := self._shell.ask_files(self._window, tr("Open"), kinds):
            self.open(paths)

    def open(self, paths: Sequence[Path]) -> None:
        """Open files by the kind of the first.

        A study, packet, backup or invitation opens, ratings show their agreement, and other data starts a study.
        """
        first = paths[0]
        kind = None if first.is_dir() else kind_of(first) or first.suffix[1:]
        work = self._shell.work
        if kind == "study":
            self._open_study(first)
        elif kind == "packet":
            self._open_packet(_last_update(paths))
        elif kind == "backup":
            work.start(self._window, partial(_restore, first), self._open_restored, tr("Restoring…"))
        elif kind == "invitation":
            work.start(self._window, lambda: arrive(first, None, ()), self._open_arrived, tr("Joining the hub…"))
        else:
            work.start(
                self._window, partial(_recognise, paths), partial(self._open_data, paths), tr("Reading the data…")
            )

    def new_study(self, paths: Sequence[Path]) -> None:
        """Show the screen that sets up a study, from these data files if there are any."""

        def make() -> Screen:
            from annotator.gui.lead.ingest.new_study import NewStudyScreen

            return NewStudyScreen(self._shell, paths, self._open_study, self._open_data, self._open_ratings)

        self._show_leads(make, "New study")

    def move_to_copy(self, open_file: OpenFile) -> None:
        """Ask where to save a copy of the open file, and go on in the copy.

        The screen stays as it is, so what could not be saved before is saved now.
        """
        stack = self._stack
        documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
        proposal = (documents if documents.is_dir() else Path.home()) / open_file.path.name
        if path := self._shell.ask_new_file(self._window, tr("Save a copy and go on in it…"), proposal):
            open_file.move_to(path)
            remember(self._shell.settings, path)
            stack.screens[0].setWindowTitle(path.name)
            if not stack.leading:
                stack.rebuild = partial(self._work_in, path, None)
            stack.show_top()
            stack.current.save()
            stack.current.say(tr("You now work in {path}. Use that file from here on.", path=path), "good")

    def remove_unsealed_copy(self, files: ReturnFiles) -> None:
        """Delete the working copy of a sealed packet, and go back to the first screen."""
        self._stack.current.save()
        files.remove()
        self.show_welcome()
        self._stack.current.say(
            tr("The unsealed copy is gone from this computer. Your return is still there to send."), "good"
        )

    def _show_leads(self, make: Callable[[], Screen], title: str, then: Callable[[], object] = lambda: None) -> None:
        """Show one of the lead's screens as soon as they are loaded, and then call `then`."""

        def show() -> None:
            self._stack.replace(make, title, lead=True)
            then()

        lead_screens.when_loaded(self._shell.work, self._window, show)

    def _open_study(self, path: Path, rater: str | None = None, notices: str = "") -> None:
        """Show the lead's screen with any notices, and start rating at once if a rater is named."""

        def lead() -> LeadScreen:
            return cast("LeadScreen", self._stack.screens[0])

        def make() -> Screen:
            from annotator.gui.lead.screen import LeadScreen
            from annotator.study import Study

            return LeadScreen(self._shell, Study.open(path), rate)

        def rate(packet: Packet) -> None:
            self.rate_again = partial(lead().rate_as, packet.rater)
            self._rate_in_study(packet)

        def shown() -> None:
            remember(self._shell.settings, path)
            lead().say(retold(notices))
            if rater:
                lead().rate_as(rater)

        self._show_leads(make, path.name, shown)

    def _rate_in_study(self, packet: Packet) -> None:
        screen = self._stack.build(lambda: RatingScreen(self._shell, packet, in_study=True), lead=False)
        screen.holder = packet
        self._stack.push(screen, f"{packet.path.name} — {packet.rater}")
        EarlyKeyFilter(screen)

    def _open_restored(self, path: Path) -> None:
        def open_and_tell() -> None:
            self.open([path])
            self._stack.current.say(tr("You now work in {path}. Use that file from here on.", path=path), "good")

        if kind_of(path) == "study":
            lead_screens.when_loaded(self._shell.work, self._window, open_and_tell)
        else:
            open_and_tell()

    def _open_packet(self, path: Path) -> None:
        """Open a packet, after unsealing it or joining it to the one that it updates, where it needs that."""

        def take_in(passphrase: str | None = None) -> None:
            self._stack.current.save()
            recent_files = recent(self._shell.settings)
            title = tr("Unsealing…") if passphrase else tr("Joining the update…")
            self._shell.work.start(
                self._window, lambda: arrive(path, passphrase, recent_files), self._open_arrived, title
            )

        if is_sealed(path):
            self._stack.replace(lambda: UnsealScreen(self._shell, path, take_in), path.name)
        elif needs_joining(path):
            take_in()
        else:
            self._work_in(path, None)

    def _open_arrived(self, arrival: tuple[Path, Joined | None]) -> None:
        path, joined = arrival
        self._work_in(path, joined)

    def _work_in(self, path: Path, joined: Joined | None) -> None:
        """Show the rater's or the expert's screen for a packet, and say what an update has brought."""
        opened: list[Packet | CasePacket] = []

        def make() -> Screen:
            packet = open_any(path)
            opened.append(packet)

            def reopen() -> None:
                self._work_in(packet.path, None)

            if isinstance(packet, Packet):
                return RatingScreen(self._shell, packet, reopen=reopen)
            from annotator.gui.expert.screen import CasePacketScreen

            return CasePacketScreen(self._shell, packet, reopen)

        stack = self._stack
        stack.replace(make, path.name)
        EarlyKeyFilter(stack.current)
        stack.rebuild = partial(self._work_in, path, None)
        stack.current.holder = opened[0]
        remember(self._shell.settings, path)
        stack.current.say(retold(str(joined or "")), "good")
        opened[0].require_writable()  # Said now, and not after the first task is judged.

    def _open_data(self, paths: Sequence[Path], recognised: Recognised | bool, template: str | None = None) -> None:
        """Show the screen for data files, by what `_recognise` made of them."""
        as_items = partial(self.new_study, paths)

        def make_convert_screen(known_format: Recognised) -> Screen:
            from annotator.gui.lead.ingest.convert_screen import ConvertScreen

            return ConvertScreen(self._shell, paths, known_format, self._open_study, as_items, template)

        if isinstance(recognised, Recognised) and recognised.makes_study:
            self._show_leads(partial(make_convert_screen, recognised), recognised.name)
        elif recognised is True:
            self._open_ratings(paths)
        else:
            as_items()

    def _open_ratings(self, paths: Sequence[Path]) -> None:
        """Show the agreement in files of ratings."""

        def make() -> Screen:
            from annotator.gui.lead.table_screen import TableScreen

            return TableScreen(self._shell, paths, partial(self.new_study, paths))

        self._show_leads(make, paths[0].name)
