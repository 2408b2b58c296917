"""What the pages of the lead's screen share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from annotator.gui.background_jobs import Job
from annotator.gui.shell import Screen, Shell
from annotator.gui.widgets.basics import STRETCH, Label, column, frame, row
from annotator.gui.words import retold
from annotator.model.item_search import Filter
from annotator.model.reports import Overview
from annotator.study import Study

T = TypeVar("T")


@dataclass(frozen=True)
class PageContext:
    """What the lead's screen lends to its pages."""

    shell: Shell
    study: Study  # For the window's thread, and for what takes no time.
    say: Callable[[str, str], None]
    changed: Callable[..., None]  # The study was written to; `but` names a page that is up to date.
    subtitle: Callable[[str], None]
    count_cases: Callable[[int], None]
    show_items: Callable[[Filter], None]
    reconfigured: Callable[[], None]
    at_leisure: Callable[[], bool]  # Whether work may come in by itself: no one is rating, ruling or writing.
    arrived: Callable[[], bool]  # A sync changed the study. Tells whether the pages could follow just now.

    def work(self, owner: QWidget, work: Callable[[Study], T], done: Callable[[T], object], title: str = "") -> Job:
        def opened() -> T:
            with self.study.again() as study:
                return work(study)

        return self.shell.work.start(owner, opened, done, title)

    def write(
        self, owner: QWidget, title: str, work: Callable[[Study], object], then: Callable[[], object] | None = None
    ) -> None:
        """Changes the study off the window's thread, and says what came of it."""

        def done(result: object) -> None:
            self.changed()
            self.say(retold(str(result)), "good")
            if then:
                then()

        self.work(owner, work, done, title)


class Page(Screen):
    needs_overview = True  # Counting reads the whole study, so it waits while a page that has no use for it is in view.

    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk.shell)
        self.desk = desk
        self.tools: list[QWidget] = []  # For the top bar, in place of the usual ones.
        self.stale = True
        self._reading: Job | None = None

    def load(self) -> None:
        """Reads the study again. Called when the page comes into view after a change."""

    def follow(self) -> None:
        """Work came in by itself while the page is in view. Most pages hold still until they are next opened."""

    def show_overview(self, overview: Overview) -> None:
        """The study was counted anew."""

    def read(self, work: Callable[[Study], T], done: Callable[[T], object]) -> None:
        """Reads in the background, in place of any earlier read."""
        self.release()
        self.stale = False
        self._reading = self.desk.work(self, work, done)

    def say(self, text: str, tone: str = "warn") -> None:
        self.desk.say(text, tone)

    def release(self) -> None:
        """A read that is cut short is made again when the page comes back into view."""
        if self._reading in self.shell.work.jobs:
            self._reading.drop()
            self.stale = True


def empty(title: str, advice: str, *buttons: QWidget) -> QWidget:
    """For a page with nothing to show: what to do next."""
    labels = Label(title, "heading"), Label(advice, "muted", wrap=True)
    for label in labels:
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return frame(
        "", column(STRETCH, *labels, row(STRETCH, *buttons, STRETCH), STRETCH, STRETCH, gap=12, margins=(60, 20))
    )
