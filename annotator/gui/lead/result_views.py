"""Views of results, which serve a study's pages and a table's tabs alike."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QWidget

from annotator.gui.background_jobs import Job
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import column
from annotator.model.item_search import Filter
from annotator.tables import Analysis

T = TypeVar("T")


class View(QWidget):
    def __init__(self, shell: Shell, desk: PageContext | None) -> None:
        """A table has no desk."""
        super().__init__()
        self.shell = shell
        self.desk = desk
        self.analysis: Analysis | None = None
        self._job: Job | None = None

    def show_analysis(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.refresh()

    def refresh(self) -> None:
        """Shows `analysis` as the view's controls ask."""

    def compute(self, work: Callable[[Analysis], T], done: Callable[[T], object]) -> None:
        """In the background, in place of any earlier work."""
        self.release()
        if analysis := self.analysis:
            self._job = self.shell.work.start(self, lambda: work(analysis), done)

    def show_items(self, items: frozenset[str], about: str) -> None:
        if self.desk:
            self.desk.show_items(Filter(items=items, about=about))

    def release(self) -> bool:
        """Tells whether work was cut short."""
        running = self._job in self.shell.work.jobs
        if self._job and running:
            self._job.drop()
        return running


class ViewPage(Page):
    needs_overview = False

    def __init__(self, desk: PageContext, kind: Callable[[Shell, PageContext], View]) -> None:
        super().__init__(desk)
        self.view = kind(desk.shell, desk)
        self.setLayout(column(self.view))

    def load(self) -> None:
        self.read(lambda study: study.analysis(), self.view.show_analysis)

    def release(self) -> None:
        super().release()
        self.stale |= self.view.release()
