"""The lead's eight pages and their tabs: the list at the left, and the row of tabs above a page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, column, frame, row
from annotator.gui.widgets.nav_button import NavButton, TabButton
from annotator.gui.words import tr
from annotator.model.commands import COMMANDS
from annotator.model.study_contents import StudyContents


@dataclass(frozen=True)
class Tab:
    """One tab of a page. `name` is what `LeadScreen.show_page` takes."""

    name: str
    title: str
    used: Callable[[StudyContents], object] = lambda _: True  # Whether the study has something for it.
    invitation: str = ""  # The link that stands for it until then, if the lead can start something there.
    for_open_cases: bool = False  # Whether it also shows while a case is open.


# The tabs of each page, by the page's command.
PAGES: dict[str, tuple[Tab, ...]] = {
    "page_overview": (Tab("overview", tr("Overview")),),
    "page_items": (Tab("items", tr("Items")), Tab("check", tr("Checks"), lambda has: has.items)),
    "page_settings": (
        Tab("settings", tr("Questions")),
        Tab("guideline", tr("Guideline")),
        Tab("plan", tr("Plan")),
        Tab("protocol", tr("Preregistration"), lambda has: has.protocol, tr("Preregister, or add study details…")),
    ),
    "page_raters": (
        Tab("raters", tr("Raters")),
        Tab("packets", tr("Packets"), lambda has: has.packets),
        Tab("hub", tr("Hub"), lambda has: has.hub, tr("Work live through a shared database (a hub)…")),
    ),
    "page_agreement": (
        Tab("agreement", tr("Agreement")),
        Tab("rater_quality", tr("Rater quality"), lambda has: has.judgments),
        Tab("rounds", tr("Rounds"), lambda has: has.rounds, tr("Run a pilot or another round…")),
    ),
    "page_cases": (
        Tab("cases", tr("Open")),
        Tab("rulings", tr("Decided"), lambda has: has.decided_cases),
        Tab("assign", tr("Assign"), lambda has: has.case_limit, for_open_cases=True),
    ),
    "page_results": (
        Tab("systems", tr("Systems"), lambda has: has.systems or has.parts),
        Tab("labels", tr("Final labels"), lambda has: not has.systems),
        Tab("judges", tr("LLM judges"), lambda has: has.judges, tr("Add an LLM judge…")),
    ),
    "page_export": (
        Tab("export", tr("Files")),
        Tab("report", tr("Report"), lambda has: has.judgments),
        Tab("release", tr("Release"), lambda has: has.judgments),
    ),
}


class Navigation:
    """`page_list` has a button for each page, and `tab_row` the tabs of the page in view."""

    def __init__(self, shell: Shell, show: Callable[[str], None], contents: StudyContents) -> None:
        """`show` brings a tab into view by its name."""
        self._contents = contents
        self._open_cases = 0
        self._current = ""
        self._opened: set[str] = set()  # These tabs stay in their row, even if the study has nothing for them.
        self._page_buttons = {
            command: NavButton(tr(COMMANDS[command].english), partial(shell.run, command)) for command in PAGES
        }
        self._tab_buttons: dict[str, TabButton] = {}
        self._invitations: dict[str, QWidget] = {}
        for tabs in PAGES.values():
            for tab in tabs:
                self._tab_buttons[tab.name] = TabButton(tab.title, partial(shell.attempt, partial(show, tab.name)))
                if tab.invitation:
                    self._invitations[tab.name] = shell.action(tab.invitation, partial(show, tab.name), "link")
        self.page_list = frame("left", column(*self._page_buttons.values(), STRETCH, gap=0, margins=(8, 10)))
        self.page_list.setFixedWidth(168)
        tabs_and_links = row(*self._tab_buttons.values(), STRETCH, *self._invitations.values(), gap=14)
        tabs_and_links.setContentsMargins(20, 8, 20, 0)
        self.tab_row = frame("", tabs_and_links)
        self.tab_row.setFixedHeight(40)

    def _page_of_current(self) -> str | None:
        """Return the command of the page in view. History, Backups and the forms that add data belong to none."""
        return next((page for page, tabs in PAGES.items() if any(tab.name == self._current for tab in tabs)), None)

    def tabs(self, page: str | None) -> list[str]:
        """Return the names of the tabs that a page shows."""
        return [tab.name for tab in PAGES.get(page or "", ()) if self._is_shown(tab)]

    def _is_shown(self, tab: Tab) -> bool:
        if tab.name in self._opened or (tab.for_open_cases and self._open_cases):
            return True
        return bool(tab.used(self._contents))

    def destinations(self) -> dict[str, str]:
        """Return, for each command that goes somewhere at present, the name of the tab or page that it shows."""
        names = ["history", "backups", *self._invitations]
        for page in PAGES:
            names += self.tabs(page)
        destinations = {f"page_{name}": name for name in names if f"page_{name}" in COMMANDS}
        destinations |= {page: self.tabs(page)[0] for page in PAGES}
        beside = self.tabs(self._page_of_current())
        if len(beside) > 1:
            place = beside.index(self._current)
            destinations["next_tab"] = beside[(place + 1) % len(beside)]
            destinations["previous_tab"] = beside[place - 1]
        return destinations

    def mark_current(self, name: str) -> None:
        """Highlight the tab in view and its page."""
        self._current = name
        self._opened.add(name)
        self._opened &= {tab.name for tab in PAGES.get(self._page_of_current() or "", ())}
        self._show()

    def show_contents(self, contents: StudyContents) -> None:
        """Show the tabs that the study has something for."""
        self._contents = contents
        self._show()

    def show_case_count(self, count: int) -> None:
        """Show the number of open cases, on the Adjudication page's button and on its first tab."""
        self._open_cases = count
        self._show()

    def _show(self) -> None:
        page = self._page_of_current()
        shown = self.tabs(page)
        invited = [tab.name for tab in PAGES.get(page or "", ()) if tab.invitation and tab.name not in shown]
        for command, page_button in self._page_buttons.items():
            page_button.set_on(command == page)
        for name, tab_button in self._tab_buttons.items():
            tab_button.setVisible(name in shown and len(shown) > 1)
            tab_button.set_on(name == self._current)
        for name, link in self._invitations.items():
            link.setVisible(name in invited)
        self.tab_row.setVisible(len(shown) > 1 or bool(invited))
        self._page_buttons["page_cases"].set_count(self._open_cases)
        self._tab_buttons["cases"].set_count(self._open_cases)
        self._tab_buttons["rulings"].set_count(self._contents.decided_cases)
