"""Finds out what the data files that come to an open study are, and brings up the page that takes them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from annotator.gui.lead.ingest.add_pages import AddingPage, ImportPage, NativePage
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.setup.column_roles import data_kinds
from annotator.gui.words import tr
from annotator.model.native import Recognised
from annotator.tables import is_ratings_table, native


class FileImport:
    def __init__(self, desk: PageContext, screen: QWidget, show: Callable[[Page], None]) -> None:
        self._desk = desk
        self._screen = screen
        self._show = show

    def ask_data(self) -> None:
        if paths := self._desk.shell.ask_files(self._screen, tr("Add items"), data_kinds()):
            self.take(paths, ratings=False)

    def ask_ratings(self) -> None:
        if path := self._desk.shell.ask_file(self._screen, tr("Import judgments"), data_kinds()):
            self._import(path)

    def take(self, paths: list[Path], *, ratings: bool) -> None:
        """`ratings` tells whether they may be judgments, and not items."""

        def look() -> Recognised | bool:
            return native.recognise(paths) or (ratings and len(paths) == 1 and is_ratings_table(paths[0]))

        def show(found: Recognised | bool) -> None:
            if isinstance(found, Recognised):
                self._show(NativePage(self._desk, paths, found, lambda: self._add(paths)))
            elif found:
                self._import(paths[0])
            else:
                self._add(paths)

        self._desk.shell.work.start(self._screen, look, show, tr("Reading the data…"))

    def _add(self, paths: list[Path]) -> None:
        self._show(AddingPage(self._desk, paths))

    def _import(self, path: Path) -> None:
        self._show(ImportPage(self._desk, path, lambda: self._add([path])))
