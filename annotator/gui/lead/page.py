"""The base class of the lead's pages, and the context through which they reach the study and the screen."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from annotator.gui.background_jobs import Job
from annotator.gui.shell import Screen, Shell
from annotator.gui.widgets.basics import STRETCH, Label, column, frame, row
from annotator.gui.words import retold
from annotator.model.item_search import Filter
from annotator.model.results import Imported, Overview
from annotator.study import Study

T = TypeVar("T")


@dataclass(frozen=True)
class PlacementChoice:
    """What the lead chose in the placement dialog."""

    in_batches: bool
    options: dict[str, Any]  # The arguments of `Leaderboard.compare`.
    reopen: Callable[[], None]


@dataclass
class PlacementMemory:
    """What the window remembers of placements while the study is open."""

    held_up: dict[str, PlacementChoice] = field(default_factory=dict)  # By system, until its work goes out.
    last_given: str = ""  # The system whose work went out last.


@dataclass(frozen=True)
class PageContext:
    """What the lead's screen gives each of its pages."""

    shell: Shell
    study: Study  # For the window's thread, and for what takes no time.
    say: Callable[[str, str], None]
    changed: Callable[..., None]  # The study was written to; `but` names a page that is up to date.
    subtitle: Callable[[str], None]
    count_cases: Callable[[int], None]
    show_items: Callable[[Filter], None]
    reconfigured: Callable[[], None]
    may_interrupt: Callable[[], bool]  # Whether work may come in by itself: no one is rating, ruling or writing.
    follow_sync: Callable[[], bool]  # A sync changed the study. Tells whether the pages could follow just now.
    screen: QWidget  # The owner of dialogs and work that outlive a page.
    page_stack: QWidget  # Holds the pages.
    show_page: Callable[[str], None]
    ask_for_system: Callable[[], None]  # Asks for a file of a new system's outputs.
    when_blind: Callable[[str, Callable[[], None]], None]  # See `TaskHandout.when_blind`.
    placing: PlacementMemory = field(default_factory=PlacementMemory)

    def work(self, owner: QWidget, work: Callable[[Study], T], done: Callable[[T], object], title: str = "") -> Job:
        """Run `work` in the background, on a connection of its own, and pass its result to `done`."""

        def run() -> T:
            with self.study.again() as study:
                return work(study)

        return self.shell.work.start(owner, run, done, title)

    def write(
        self, owner: QWidget, title: str, work: Callable[[Study], object], then: Callable[[], object] | None = None
    ) -> None:
        """Change the study in the background, mark the pages as out of date, and show the result as a notice."""

        def done(result: object) -> None:
            self.changed()
            has_warning = isinstance(result, Imported) and result.warning
            self.say(retold(str(result)), "warn" if has_warning else "good")
            if then:
                then()

        self.work(owner, work, done, title)


class Page(Screen):
    """A page of the lead's screen. While it is `stale`, it loads when it next comes into view."""

    needs_overview = True  # Counting reads the whole study, so it waits while a page that has no use for it is in view.
    counts_cases = False  # It keeps the number of open cases up to date itself.

    def __init__(self, context: PageContext) -> None:
        super().__init__(context.shell)
        self.setParent(context.page_stack)  # Qt would take long to move the finished page into the window.
        self.hide()
        self.context = context
        self.tools: list[QWidget] = []  # For the top bar, in place of the usual ones.
        self.stale = True
        self._reading: Job | None = None

    def load(self) -> None:
        """Read the study again. This is called when the page comes into view after a change."""

    def follow(self) -> None:
        """Show work that came in by itself while the page is in view. Most pages wait until they are next opened."""

    def show_tab(self, name: str) -> None:
        """Show the part that has this name, if the page serves several tabs."""

    def show_overview(self, overview: Overview) -> None:
        """Take the study's new counts."""

    def read(self, work: Callable[[Study], T], done: Callable[[T], object]) -> None:
        """Read in the background, in place of any earlier read."""
        self.release()
        self.stale = False
        self._reading = self.context.work(self, work, done)

    def say(self, text: str, tone: str = "warn") -> None:
        """Show a notice on the lead's screen."""
        self.context.say(text, tone)

    def release(self) -> None:
        """Cancel a read that is under way. It is made again when the page comes back into view."""
        if self._reading in self.shell.work.jobs:
            self._reading.drop()
            self.stale = True


def empty(title: str, advice: str, *buttons: QWidget) -> QWidget:
    """Build the placeholder of a page with nothing to show, which says what to do next."""
    labels = Label(title, "heading"), Label(advice, "muted", wrap=True)
    for label in labels:
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return frame(
        "", column(STRETCH, *labels, row(STRETCH, *buttons, STRETCH), STRETCH, STRETCH, gap=12, margins=(60, 20))
    )
