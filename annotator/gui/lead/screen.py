"""The lead's screen: the pages of one study, and the actions that belong to none of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QStackedWidget

from annotator.base.errors import LeakError
from annotator.gui.background_jobs import Job
from annotator.gui.commands import COMMANDS
from annotator.gui.lead.adjudication.cases_page import CasesPage
from annotator.gui.lead.adjudication.rulings_page import RulingsPage
from annotator.gui.lead.analysis.agreement import AgreementPage
from annotator.gui.lead.analysis.judges import JudgesView
from annotator.gui.lead.analysis.systems import SystemsView
from annotator.gui.lead.backups.page import BackupsPage
from annotator.gui.lead.checks.page import CheckPage
from annotator.gui.lead.export.page import ExportPage
from annotator.gui.lead.history.page import HistoryPage
from annotator.gui.lead.ingest.add_pages import AddingPage, ImportPage, NativePage
from annotator.gui.lead.ingest.file_import import FileImport
from annotator.gui.lead.packets.page import PacketsPage
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.protocol.page import ProtocolPage
from annotator.gui.lead.raters.page import RatersPage
from annotator.gui.lead.release.page import ReleasePage
from annotator.gui.lead.report.page import ReportPage
from annotator.gui.lead.result_views import ViewPage
from annotator.gui.lead.rounds.page import RoundsPage
from annotator.gui.lead.setup.guideline_page import GuidelinePage
from annotator.gui.lead.setup.settings_page import SettingsPage
from annotator.gui.lead.status.items import ItemsPage
from annotator.gui.lead.status.overview import OverviewPage
from annotator.gui.lead.sync.hub_autosync import StudyAutosync
from annotator.gui.lead.sync.page import HubPage
from annotator.gui.shell import Handlers, Screen, Shell, top_bar
from annotator.gui.widgets.basics import STRETCH, Label, Line, column, frame, row, scrolling
from annotator.gui.widgets.nav_button import NavButton
from annotator.gui.words import tr, trn
from annotator.model.findings import Applied, Finding
from annotator.model.item_search import Filter
from annotator.model.reports import Overview
from annotator.packet import Packet, kind_of
from annotator.study import Study

_GROUPS = {
    "": ("overview",),
    tr("Prepare"): ("items", "check", "guideline", "settings", "protocol"),
    tr("Run"): ("raters", "packets", "hub", "rounds", "cases", "rulings", "history", "backups"),
    tr("Results"): ("agreement", "systems", "judges", "report", "release", "export"),
}
_UNDISTURBED = (CasesPage, GuidelinePage, SettingsPage, ProtocolPage, AddingPage, ImportPage, NativePage)
_LOOK_FOR_BACKUP = 60_000  # Milliseconds.


class LeadScreen(Screen):
    def __init__(self, shell: Shell, study: Study, rate: Callable[[Packet], None]) -> None:
        super().__init__(shell)
        self.study = study
        self._rate = rate
        self.holder = study
        self.desk = PageContext(
            shell,
            study,
            self.say,
            self._changed,
            self._set_subtitle,
            self._count_cases,
            self._show_items,
            self._reconfigured,
            lambda: self.isVisible() and not isinstance(self.page, _UNDISTURBED),
            self._arrived,
        )
        self._inlet = FileImport(self.desk, self, self._show_adding)
        self._tether = StudyAutosync(self.desk, self)
        self._tether.moved.connect(self._show_tools)
        self._makers: dict[str, Callable[[PageContext], Page]] = {
            "overview": OverviewPage,
            "items": ItemsPage,
            "guideline": GuidelinePage,
            "raters": partial(RatersPage, rate_as=self.rate_as),
            "packets": PacketsPage,
            "hub": lambda desk: HubPage(desk, self._tether),
            "agreement": AgreementPage,
            "cases": CasesPage,
            "export": ExportPage,
            "settings": SettingsPage,
            "check": partial(CheckPage, send=self._write_packets),
            "rounds": RoundsPage,
            "rulings": RulingsPage,
            "history": HistoryPage,
            "backups": BackupsPage,
            "systems": partial(ViewPage, kind=SystemsView),
            "judges": partial(ViewPage, kind=JudgesView),
            "protocol": ProtocolPage,
            "report": ReportPage,
            "release": ReleasePage,
        }
        self.pages: dict[str, Page] = {}  # Each is made when first shown.
        self._overview: Overview | None = None
        self._counting: Job | None = None
        self._counted = False
        self._summary = ""
        self._rated = False
        self._as_updates = False
        self._stack = QStackedWidget()
        self._nav = {
            name: NavButton(COMMANDS[f"page_{name}"].title, partial(shell.run, f"page_{name}")) for name in self._makers
        }
        listed = column(gap=0, margins=(10, 8))
        for title, names in _GROUPS.items():
            if title:
                listed.addSpacing(10)
                listed.addLayout(row(Label(title, "caption"), margins=(12, 2)))
            for name in names:
                listed.addWidget(self._nav[name])
        listed.addStretch(1)
        nav = frame("left", column(scrolling(listed)))
        nav.setFixedWidth(160)
        self._title = Line(study.form.title, "strong")
        self.subtitle = Line(role="muted")
        self._rate_button = shell.action(tr("Rate as…"), self._ask_rater)
        self._usual = [
            self._rate_button,
            shell.action(tr("Send packets"), self._send),
            self._tether.state,
            shell.action(tr("Collect…"), self._ask_packets),
        ]
        self._tools = row(*self._usual, gap=12)
        main = column(self.notice, (self._stack, 1), gap=0)
        self.setLayout(
            column(top_bar(self._title, self.subtitle, STRETCH, self._tools), (row(nav, (main, 1), gap=0), 1), gap=0)
        )
        self.show_page("overview")
        if study.post.watched:
            self._made("packets")
        self._hourly = QTimer(self, interval=_LOOK_FOR_BACKUP)
        self._hourly.timeout.connect(lambda: shell.attempt(self.back_up_if_due))
        self._hourly.start()

    def back_up_if_due(self) -> None:
        """A large study cannot be written meanwhile, so it waits until no one is rating or ruling, and is covered."""
        backups = self.study.backups
        self._hourly.setInterval(60 * _LOOK_FOR_BACKUP)  # Where it fails, the lead is told once an hour.
        if self.shell.work.jobs or not backups.due or not (backups.quick or self.desk.at_leisure()):
            self._hourly.setInterval(_LOOK_FOR_BACKUP)
            return
        title = "" if backups.quick else tr("Backing up…")
        self.desk.work(
            self, lambda own: own.backups.make_if_due(), lambda _: self._hourly.setInterval(_LOOK_FOR_BACKUP), title
        )

    @property
    def page(self) -> Page:
        page = self._stack.currentWidget()
        assert isinstance(page, Page)
        return page

    def _made(self, name: str) -> Page:
        if name not in self.pages:
            self._add_page(name, self._makers[name](self.desk))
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
        self.save()
        page = self._made(name)
        self._stop_reading(but=page)
        self._stack.setCurrentWidget(page)
        self.shell.keymap.set_slots(())
        self.say("")
        self._set_subtitle("")
        for other, button in self._nav.items():
            button.set_on(other == name)
        self._show_tools()
        self._refresh()
        page.take_focus()

    def _show_tools(self) -> None:
        """With a hub, its state stands in place of the two ways to hand tasks out."""
        usual = self._usual[2:] if self._tether.address else [*self._usual[:2], self._usual[3]]
        for tool in (*self._usual, *(tool for other in self.pages.values() for tool in other.tools)):
            tool.setVisible(tool in (self.page.tools or usual))

    def _stop_reading(self, but: Page | None = None) -> None:
        """Reading in the background slows the window, so only what is in view is read for."""
        for page in self.pages.values():
            if page is not but:
                page.release()
        if self._counting in self.shell.work.jobs and not (but and but.needs_overview):
            self._counting.drop()
            self._counted = False

    def _refresh(self) -> None:
        if self.page.stale:
            self.page.stale = False
            self.page.load()
        if not self._counted and self.page.needs_overview:
            self._counted = True
            self._counting = self.desk.work(self, lambda study: study.status(), self._show_overview)

    def _changed(self, but: Page | None = None) -> None:
        for page in self.pages.values():
            if page is not but:
                page.stale = True
                page.release()
        if self._counting:
            self._counting.drop()
        self._counted = False
        if isinstance(self.page, AddingPage | ImportPage | NativePage):
            self.show_page("overview")
        self._refresh()

    def _arrived(self) -> bool:
        if self.shell.work.jobs or not self.isVisible():
            return False
        for page in self.pages.values():
            page.stale = page is not self.page
        self._counted = False
        self._refresh()
        self.page.stale = True
        self.page.follow()
        return True

    def _reconfigured(self) -> None:
        """Pages that were built for the old form are built anew."""
        for name in ("cases", "items", "rulings"):
            self._drop_page(name)
        self._title.setText(self.study.form.title)

    def _show_overview(self, overview: Overview) -> None:
        self._overview = overview
        counts = [trn("{n} item", "{n} items", overview.items)]
        counts += [
            trn("{n} system", "{n} systems", overview.systems),
            trn("{n} unit", "{n} units", overview.units),
        ] * bool(overview.systems)
        self._summary = " · ".join(
            [*counts, trn("{n} rater", "{n} raters", sum(one.active or bool(one.done) for one in overview.raters))]
        )
        if self.page.needs_overview:
            self._set_subtitle("")
        self._count_cases(overview.cases)
        for page in self.pages.values():
            page.show_overview(overview)

    def _set_subtitle(self, text: str) -> None:
        self.subtitle.setText(text or self._summary)

    def _count_cases(self, number: int) -> None:
        self._nav["cases"].set_count(number)

    def _show_items(self, wanted: Filter) -> None:
        self.show_page("items")
        if isinstance(self.page, ItemsPage):
            self.page.show_only(wanted)

    @property
    def _raters(self) -> RatersPage:
        page = self._made("raters")
        assert isinstance(page, RatersPage)
        return page

    @property
    def _packets(self) -> PacketsPage:
        page = self._made("packets")
        assert isinstance(page, PacketsPage)
        return page

    def _has_team(self) -> bool:
        if not self.study.team:
            self.show_page("raters")
            self._raters.names.setFocus()
            self.say(tr("Name the raters first."))
        return bool(self.study.team)

    def _send(self, *, update: bool = False) -> None:
        self.save()
        self._as_updates = update
        unfinished = self._unfinished()
        if unfinished and self.notice.text != unfinished:
            self.say(unfinished)
        elif self._has_team():
            self.desk.work(
                self,
                lambda study: (study.checks.find(), study.checks.applied()),
                lambda found: self._checked(*found),
                tr("Checking the items…"),
            )

    def _checked(self, findings: list[Finding], applied: list[Applied]) -> None:
        if findings:
            self._show_findings(findings, applied, waiting=None)
        else:
            self._write_packets()

    def _show_findings(
        self, findings: list[Finding], applied: list[Applied], waiting: tuple[str, Callable[[], None]] | None
    ) -> None:
        """Stop at the Check page. `waiting` is what to offer there in place of sending packets."""
        page = self._made("check")
        assert isinstance(page, CheckPage)
        page.waiting = waiting
        page.show_found(findings, applied)
        self.show_page("check")
        if any(finding.unblinds for finding in findings):
            self.say(tr("No task goes out until each finding that could unblind is remedied or accepted."))
        else:
            self.say(tr("No packet is written yet. Deal with these findings, or send the packets anyway."))

    def _write_packets(self) -> None:
        if self._has_team():
            self._packets.sending.send(update=self._as_updates)

    def _unfinished(self) -> str:
        settings = self.pages.get("settings")
        if isinstance(settings, SettingsPage) and settings.edited:
            return tr("The settings have changes that are not applied. Apply them, or send again to go without.")
        if self.study.guideline_draft != self.study.guideline.text:
            return tr("The guideline has changes that are not published. Publish them, or send again to go without.")
        return ""

    def _ask_rater(self) -> None:
        if self._has_team():
            menu = QMenu(self)
            menu.aboutToHide.connect(menu.deleteLater)
            for name in self.study.team:
                menu.addAction(name.replace("&", "&&"), partial(self.shell.attempt, partial(self.rate_as, name)))
            busy = (
                [one.name for one in self._overview.raters if one.done + one.skipped < one.tasks]
                if self._overview
                else []
            )
            menu.setActiveAction(
                menu.actions()[next((at for at, name in enumerate(self.study.team) if name in busy), 0)]
            )
            menu.popup(self._rate_button.mapToGlobal(self._rate_button.rect().bottomLeft()))

    def rate_as(self, name: str) -> None:
        """Open a rater's tasks if the items are blind, and else the Check page."""

        def findings_that_stop_it(study: Study) -> tuple[list[Finding], list[Applied]] | None:
            try:
                study.checks.require_blind()
            except LeakError:
                return study.checks.find(), study.checks.applied()
            return None

        def checked(stopping: tuple[list[Finding], list[Applied]] | None) -> None:
            if stopping:
                self._show_findings(*stopping, waiting=(tr("Rate as {name}", name=name), partial(self.rate_as, name)))
            else:
                self._begin_rating(name)

        if self.study.checks.cleared:
            self._begin_rating(name)
        else:
            self.desk.work(self, findings_that_stop_it, checked, tr("Checking the items…"))

    def _begin_rating(self, name: str) -> None:
        packet = self.study.rate_as(name)
        self.show_page("overview")  # The rater may be here when it comes back, and other pages name systems.
        self._stop_reading()
        self._rated = True
        self._rate(packet)

    def take_focus(self) -> None:
        if self._rated:
            self._rated = False
            self._changed()
        self.page.take_focus()

    def _ask_packets(self) -> None:
        if paths := self.shell.ask_files(
            self,
            tr("Collect packets"),
            tr("Packets, or a copy of this study") + " (*.packet *.age *.study);;" + tr("All files") + " (*)",
        ):
            self._packets.collecting.collect(paths)

    def _show_adding(self, page: Page) -> None:
        self._add_page("adding", page)
        self.show_page("adding")

    def take_files(self, paths: list[Path]) -> bool:
        kinds = {
            ("packet" if next(path.rglob("*.packet*"), None) else None)
            if path.is_dir()
            else kind_of(path) or path.suffix[1:]
            for path in paths
        }
        if kinds & {"study", "backup", "invitation"}:
            return False
        if "packet" in kinds:
            self._packets.collecting.collect(paths)
        elif not self.page.take_files(paths):
            self._inlet.take(paths, ratings=True)
        return True

    def press(self, key: str) -> bool:
        return self.page.press(key)

    def handlers(self) -> Handlers:
        own: Handlers = {
            "add": self._inlet.ask_data,
            "import": self._inlet.ask_ratings,
            "rate_as": self._ask_rater,
            "send": self._send,
            "send_updates": partial(self._send, update=True),
            "collect": self._ask_packets,
        }
        return own | {f"page_{name}": partial(self.show_page, name) for name in self._makers} | self.page.handlers()

    def save(self) -> None:
        for page in self.pages.values():
            page.save()

    def release(self) -> None:
        self._tether.stop()
        self._hourly.stop()
        self._stop_reading()
        self.hide()
        self.destroyed.connect(self.study.close)  # Its pages may read until they are gone.
