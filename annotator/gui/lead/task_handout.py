"""The steps before tasks go out, in packets or to a rater on this computer: a named team, and items that are blind."""

from collections.abc import Callable, Mapping
from functools import partial

from annotator.base.errors import LeakError
from annotator.gui.lead.checks.page import CheckPage
from annotator.gui.lead.packets.page import PacketsPage
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.raters.page import RatersPage
from annotator.gui.lead.setup.settings_page import SettingsPage
from annotator.gui.shell import Screen
from annotator.gui.words import tr
from annotator.model.findings import Applied, Finding
from annotator.study import Study

_CheckResults = tuple[list[Finding], list[Applied]]


def _run_checks(study: Study) -> _CheckResults:
    return study.checks.find(), study.checks.applied()


def _run_checks_unless_blind(study: Study) -> _CheckResults | None:
    """Return the results of the checks if a finding could unblind a rater, and else None."""
    try:
        study.checks.require_blind()
    except LeakError:
        return _run_checks(study)
    return None


class TaskHandout:
    """Carries out “Send packets” and “Rate as”, and stops at the page where something has to be done first."""

    def __init__(
        self,
        context: PageContext,
        screen: Screen,
        *,
        pages: Mapping[str, Page],
        get_page: Callable[[str], Page],
        show_page: Callable[[str], None],
        begin_rating: Callable[[str], None],
    ) -> None:
        """`pages` holds the pages that are built so far, and `get_page` builds one if need be."""
        self._context = context
        self._screen = screen
        self._pages = pages
        self._get_page = get_page
        self._show_page = show_page
        self._begin_rating = begin_rating
        self._as_updates = False

    def send(self, *, update: bool = False) -> None:
        """Check the items, and write packets or updates if there is no finding.

        Changes that are not applied or published stop it once, with a warning.
        """
        self._screen.save()
        self._as_updates = update
        warning = self._pending_changes_warning()
        if warning and self._screen.notice.text != warning:
            self._screen.say(warning)
        elif self.ensure_team():
            self._context.work(self._screen, _run_checks, self._send_unless_findings, tr("Checking the items…"))

    def write_packets(self) -> None:
        """Write the packets or updates, without showing any findings first."""
        if self.ensure_team():
            page = self._get_page("packets")
            assert isinstance(page, PacketsPage)
            page.sending.send(update=self._as_updates)

    def rate_as(self, name: str) -> None:
        """Open a rater's tasks if the items are blind, and else the Check page."""

        def checked(results: _CheckResults | None) -> None:
            if results:
                self._show_findings(*results, waiting=(tr("Rate as {name}", name=name), partial(self.rate_as, name)))
            else:
                self._begin_rating(name)

        if self._context.study.checks.cleared:
            self._begin_rating(name)
        else:
            self._context.work(self._screen, _run_checks_unless_blind, checked, tr("Checking the items…"))

    def ensure_team(self) -> bool:
        """Tell whether the study has raters. If it has none, ask for their names on the Raters page."""
        study = self._context.study
        if not study.team:
            self._show_page("raters")
            page = self._get_page("raters")
            assert isinstance(page, RatersPage)
            page.names.setFocus()
            self._screen.say(tr("Name the raters first."))
        return bool(study.team)

    def _pending_changes_warning(self) -> str:
        """Return a warning about changes that the raters would not get, or an empty string."""
        study = self._context.study
        settings = self._pages.get("settings")
        if isinstance(settings, SettingsPage) and settings.edited:
            return tr("The settings have changes that are not applied. Apply them, or send again to go without.")
        if study.guideline_draft != study.guideline.text:
            return tr("The guideline has changes that are not published. Publish them, or send again to go without.")
        return ""

    def _send_unless_findings(self, results: _CheckResults) -> None:
        findings, applied = results
        if findings:
            self._show_findings(findings, applied, waiting=None)
        else:
            self.write_packets()

    def _show_findings(
        self, findings: list[Finding], applied: list[Applied], waiting: tuple[str, Callable[[], None]] | None
    ) -> None:
        """Stop at the Check page. `waiting` is what to offer there in place of sending packets."""
        page = self._get_page("check")
        assert isinstance(page, CheckPage)
        page.waiting = waiting
        page.show_findings(findings, applied)
        self._show_page("check")
        if any(finding.unblinds for finding in findings):
            self._screen.say(tr("No task goes out until each finding that could unblind is remedied or accepted."))
        else:
            self._screen.say(tr("No packet is written yet. Deal with these findings, or send the packets anyway."))
