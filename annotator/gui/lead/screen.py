"""The lead's screen: it shows the pages of one study, and keeps them up to date."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from annotator.gui.background_jobs import Job
from annotator.gui.lead.adjudication.cases_page import CasesPage
from annotator.gui.lead.backups.auto_backup import AutoBackup
from annotator.gui.lead.ingest.add_pages import AddingPage, ImportPage, NativePage
from annotator.gui.lead.ingest.file_import import FileImport
from annotator.gui.lead.navigation import Navigation
from annotator.gui.lead.packets.folders import PacketFolders
from annotator.gui.lead.packets.page import PacketsPage
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.page_factories import page_factories
from annotator.gui.lead.protocol.page import ProtocolPage
from annotator.gui.lead.setup.guideline_page import GuidelinePage
from annotator.gui.lead.setup.settings_page import SettingsPage
from annotator.gui.lead.status.items import ItemsPage
from annotator.gui.lead.status.overview import OverviewPage
from annotator.gui.lead.study_summary import counts_line, team_menu
from annotator.gui.lead.sync.hub_autosync import StudyAutosync
from annotator.gui.lead.task_handout import TaskHandout
from annotator.gui.shell import Handlers, Screen, Shell, top_bar
from annotator.gui.widgets import key_scrolling, tab_order
from annotator.gui.widgets.basics import STRETCH, Line, column, frame, row
from annotator.gui.widgets.notice import FloatingNotice
from annotator.gui.words import tr
from annotator.model.item_search import Filter
from annotator.model.results import Overview
from annotator.packet import Packet, kind_of
from annotator.study import Study

# Automatic collecting and slow backups wait while one of these pages is in view.
_NOT_TO_INTERRUPT = (CasesPage, GuidelinePage, SettingsPage, ProtocolPage, AddingPage, ImportPage, NativePage)
_PAGE_OF_TAB = {"plan": "settings"}  # The Questions and Plan tabs edit one copy of the settings.


def _file_kind(path: Path) -> str | None:
    """Return the kind of a dropped file, or else its suffix. A folder that holds packets counts as a packet."""
    if path.is_dir():
        return "packet" if next(path.rglob("*.packet*"), None) else None
    return kind_of(path) or path.suffix[1:]


class LeadScreen(Screen):
    """An open study: the list of pages, the page in view, and the top bar."""

    def __init__(self, shell: Shell, study: Study, rate: Callable[[Packet], None]) -> None:
        super().__init__(shell)
        self.study = study
        self._rate = rate
        self.holder = study
        self._stack = QStackedWidget()
        self.context = PageContext(
            shell=shell,
            study=study,
            say=self.say,
            changed=self._changed,
            subtitle=self._set_subtitle,
            count_cases=self._count_cases,
            show_items=self._show_items,
            reconfigured=self._reconfigured,
            may_interrupt=lambda: self.isVisible() and not isinstance(self.page, _NOT_TO_INTERRUPT),
            follow_sync=self._follow_sync,
            screen=self,
            page_stack=self._stack,
            show_page=self.show_page,
            ask_for_system=lambda: self._file_import.ask_system(),
            when_blind=lambda caption, action: self._handout.when_blind(caption, action),
        )
        self.pages: dict[str, Page] = {}  # Each is made when first shown.
        self._handout: TaskHandout = TaskHandout(
            self.context,
            self,
            get_page=self._get_page,
            show_page=self.show_page,
            begin_rating=self._begin_rating,
        )
        self._file_import: FileImport = FileImport(self.context, self, self._show_adding)
        self._autosync = StudyAutosync(self.context, self)
        self._autosync.moved.connect(self._show_tools)
        self._page_factories = page_factories(self._autosync, self.rate_as)
        self._overview: Overview | None = None
        self._overview_job: Job | None = None
        self._overview_requested = False
        self._case_count_is_stale = False
        self._last_event = study.record.last_event
        self._summary = ""
        self._was_rating = False
        self._navigation = Navigation(shell, self.show_page, study.contents())
        self._title = Line(study.form.title, "strong")
        self.subtitle = Line(role="muted")
        self._rate_button = shell.action(tr("Rate as…"), partial(shell.run, "rate_as"))
        self._send_button = shell.action(tr("Create packets"), partial(shell.run, "send"))
        self._collect_button = shell.action(tr("Collect…"), self._ask_packets)
        self._usual_tools = [self._rate_button, self._send_button, self._autosync.state, self._collect_button]
        self._tools = row(*self._usual_tools, gap=12)
        main = column(self._navigation.tab_row, (self._stack, 1), gap=0)
        heading = frame("", row(self._title, self.subtitle, STRETCH, gap=12))
        heading.setFixedHeight(36)
        bar = top_bar((heading, 1), self._tools)
        body = row(self._navigation.page_list, (main, 1), gap=0)
        self.setLayout(column(bar, (body, 1), gap=0))
        self.notice = FloatingNotice(self, heading)
        self._switch_to("overview")
        if study.post.watched:
            self._get_page("packets")  # It is the page that watches the folder.
        self._auto_backup = AutoBackup(self.context, self)

    @property
    def page(self) -> Page:
        """The page in view."""
        page = self._stack.currentWidget()
        assert isinstance(page, Page)
        return page

    @property
    def _overview_page(self) -> OverviewPage:
        page = self._get_page("overview")
        assert isinstance(page, OverviewPage)
        return page

    @property
    def in_view(self) -> Screen:
        return self.page

    @property
    def has_unapplied_changes(self) -> bool:
        return self.page.has_unapplied_changes

    def ask_to_leave(self, leave: Callable[[], object]) -> None:
        self.page.ask_to_leave(leave)

    def focusNextPrevChild(self, forward: bool) -> bool:
        tab_order.follow_layout(self)  # Pages build their controls as reads end, in any order.
        is_at_start = self.hasFocus() or self.page.hasFocus()
        if forward and is_at_start and (first := tab_order.first_control(self.page)):
            first.setFocus(Qt.FocusReason.TabFocusReason)
            return True
        return super().focusNextPrevChild(forward)

    def _get_page(self, name: str) -> Page:
        """Return a page by its name, and build it if this is its first use."""
        if name not in self.pages:
            self._add_page(name, self._page_factories[name](self.context))
        return self.pages[name]

    def _add_page(self, name: str, page: Page) -> None:
        self._drop_page(name)
        self.pages[name] = page
        self._stack.addWidget(page)
        for tool in page.tools:
            self._tools.addWidget(tool)
            tool.hide()
        if self._overview:
            page.show_overview(self._overview)

    def _drop_page(self, name: str) -> None:
        if page := self.pages.pop(name, None):
            page.save()
            page.release()
            self._stack.removeWidget(page)
            for widget in (page, *page.tools):
                widget.hide()
                widget.deleteLater()

    def show_page(self, name: str) -> None:
        """Save what is being edited, and bring a page or a tab into view. Unapplied changes are asked about first."""
        if self.pages.get(_PAGE_OF_TAB.get(name, name)) is self._stack.currentWidget():
            self._switch_to(name)
        else:
            self.before_leaving(partial(self._switch_to, name))

    def _switch_to(self, name: str) -> None:
        self.save()
        page = self._get_page(_PAGE_OF_TAB.get(name, name))
        self._notice_outside_changes()
        page.show_tab(name)
        if name != "overview":
            self._overview_page.names_systems = True
        self._stop_reading(but=page)
        self._stack.setCurrentWidget(page)
        self.shell.keymap.set_slots(())
        self.say("")
        self._set_subtitle("")
        self._navigation.mark_current(name)
        self._show_tools()
        self._refresh()
        page.take_focus()

    def _notice_outside_changes(self) -> None:
        """Mark the pages as out of date if another program, such as the command line, has changed the study."""
        event = self.study.record.last_event
        if event == self._last_event:
            return
        self._last_event = event
        for page in self.pages.values():
            page.stale |= not page.has_unapplied_changes
        self._outdate_overview()
        self._navigation.show_contents(self.study.contents())

    def _show_tools(self) -> None:
        """Fill the top bar with the page's own tools, or else with the usual ones."""
        if self._autosync.address:  # The hub's state stands in place of the two ways to hand tasks out.
            usual = [self._autosync.state, self._collect_button]
        else:
            usual = [self._rate_button, self._send_button, self._collect_button]
        page_tools = [tool for page in self.pages.values() for tool in page.tools]
        for tool in (*self._usual_tools, *page_tools):
            tool.setVisible(tool in (self.page.tools or usual))

    def _stop_reading(self, but: Page | None = None) -> None:
        """Cancel the background reads that the page `but` has no use for, since they slow the window."""
        for page in self.pages.values():
            if page is not but:
                page.release()
        if self._overview_job in self.shell.work.jobs and not (but and self._wants_overview(but)):
            self._overview_job.drop()
            self._overview_requested = False

    def _outdate_overview(self) -> None:
        self._overview_requested = False
        self._case_count_is_stale = True

    def _wants_overview(self, page: Page) -> bool:
        """Tell whether the overview is needed with a page in view: by the page, or by the badge of open cases."""
        return page.needs_overview or (self._case_count_is_stale and not page.counts_cases)

    def _refresh(self) -> None:
        """Read the page in view and the overview again, if they are out of date."""
        if self.page.stale:
            self.page.stale = False
            self.page.load()
        if not self._overview_requested and self._wants_overview(self.page):
            self._overview_requested = True
            self._overview_job = self.context.work(self, lambda study: study.status(), self._show_overview)

    def _changed(self, but: Page | None = None) -> None:
        """Mark every page except `but` as out of date, after the study was written to."""
        self._last_event = self.study.record.last_event
        for page in self.pages.values():
            if page is not but:
                page.stale = True
                page.release()
        if self._overview_job:
            self._overview_job.drop()
        self._outdate_overview()
        self._navigation.show_contents(self.study.contents())
        if isinstance(self.page, AddingPage | ImportPage | NativePage):
            self.show_page("overview")
        self._refresh()

    def _follow_sync(self) -> bool:
        """Let the pages follow what a sync brought in. Return False if they cannot just now."""
        if self.shell.work.jobs or not self.isVisible():
            return False
        for page in self.pages.values():
            page.stale = page is not self.page
        self._outdate_overview()
        self._navigation.show_contents(self.study.contents())
        self._refresh()
        self.page.stale = True
        self.page.follow()
        return True

    def _reconfigured(self) -> None:
        """Drop the pages that were built for the old form, so that they are built anew."""
        for name in ("cases", "items", "rulings"):
            self._drop_page(name)
        self._title.setText(self.study.form.title)

    def _show_overview(self, overview: Overview) -> None:
        self._overview = overview
        self._summary = counts_line(overview, self.study.form.unit_noun)
        if self.page.needs_overview:
            self._set_subtitle("")
        self._count_cases(overview.cases)
        for page in self.pages.values():
            page.show_overview(overview)

    def _set_subtitle(self, text: str) -> None:
        self.subtitle.setText(text or self._summary)

    def _count_cases(self, number: int) -> None:
        self._case_count_is_stale = False
        self._navigation.show_case_count(number)

    def _show_items(self, wanted: Filter) -> None:
        def show() -> None:
            self._switch_to("items")
            if isinstance(self.page, ItemsPage):
                self.page.show_only(wanted)

        self.before_leaving(show)

    def _collect(self, paths: list[Path]) -> None:
        page = self._get_page("packets")
        assert isinstance(page, PacketsPage)
        page.collecting.collect(paths)

    def _ask_rater(self) -> None:
        """Offer the team in a menu, starting at the first rater who has tasks left."""
        if not self._handout.ensure_team():
            return
        menu = team_menu(
            self, self.study.team, self._overview, lambda name: self.shell.attempt(partial(self.rate_as, name))
        )
        menu.popup(self._rate_button.mapToGlobal(self._rate_button.rect().bottomLeft()))

    def rate_as(self, name: str) -> None:
        """Open a rater's tasks if the items are blind, and else the Check page."""
        self._handout.rate_as(name)

    def _begin_rating(self, name: str) -> None:
        packet = self.study.rate_as(name)
        self.show_page("overview")  # The rater may be here when it comes back, and other pages name systems.
        self._overview_page.names_systems = False
        self._stop_reading()
        self._was_rating = True
        self._rate(packet)

    def take_focus(self) -> None:
        if self._was_rating:
            self._was_rating = False
            self._changed()
        self.page.take_focus()

    def _ask_packets(self) -> None:
        file_filter = tr("Packets, or a copy of this study") + " (*.packet *.age *.study);;" + tr("All files") + " (*)"
        if paths := self.shell.ask_files(
            self, tr("Collect packets"), file_filter, PacketFolders(self.context).last_used
        ):
            self._collect(paths)

    def _show_adding(self, page: Page) -> None:
        self._add_page("adding", page)
        self.show_page("adding")

    def take_files(self, paths: list[Path]) -> bool:
        kinds = {_file_kind(path) for path in paths}
        if kinds & {"study", "backup", "invitation"}:
            return False
        if "packet" in kinds:
            self._collect(paths)
        elif not self.page.take_files(paths):
            self.before_leaving(partial(self._file_import.take, paths, ratings=True))
        return True

    def press(self, key: str) -> bool:
        if self.page.press(key):
            return True
        dismissed = key == "Esc" and bool(self.notice.text)
        if dismissed:
            self.say("")
        return dismissed

    def handlers(self) -> Handlers:
        leaving: Handlers = {
            "add": self._file_import.ask_data,
            "import": self._file_import.ask_ratings,
            "rate_as": self._ask_rater,
            "send": self._handout.send,
            "send_updates": partial(self._handout.send, update=True),
        }
        handlers: Handlers = {name: partial(self.before_leaving, action) for name, action in leaving.items()}
        handlers["collect"] = self._ask_packets
        handlers["scroll_down"] = partial(key_scrolling.scroll, self.page, 1)
        handlers["scroll_up"] = partial(key_scrolling.scroll, self.page, -1)
        for command, name in self._navigation.destinations().items():
            handlers[command] = partial(self.show_page, name)
        return handlers | self.page.handlers()

    def save(self) -> None:
        for page in self.pages.values():
            page.save()

    def release(self) -> None:
        self._autosync.stop()
        self._auto_backup.stop()
        self._stop_reading()
        self.hide()
        self.destroyed.connect(self.study.close)  # Its pages may read until they are gone.
