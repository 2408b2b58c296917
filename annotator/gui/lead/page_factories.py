"""Every page of the lead's screen, by its name."""

from collections.abc import Callable
from functools import partial

from annotator.gui.lead.adjudication.assign_page import AssignPage
from annotator.gui.lead.adjudication.cases_page import CasesPage
from annotator.gui.lead.adjudication.rulings_page import RulingsPage
from annotator.gui.lead.analysis.agreement import AgreementPage
from annotator.gui.lead.analysis.judges import JudgesView
from annotator.gui.lead.analysis.systems_page import SystemsPage
from annotator.gui.lead.backups.page import BackupsPage
from annotator.gui.lead.checks.page import CheckPage
from annotator.gui.lead.export.page import ExportPage
from annotator.gui.lead.history.page import HistoryPage
from annotator.gui.lead.packets.page import PacketsPage
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.protocol.page import ProtocolPage
from annotator.gui.lead.raters.page import RatersPage
from annotator.gui.lead.raters.quality_page import RaterQualityPage
from annotator.gui.lead.release.page import ReleasePage
from annotator.gui.lead.report.page import ReportPage
from annotator.gui.lead.result_views import ViewPage
from annotator.gui.lead.rounds.page import RoundsPage
from annotator.gui.lead.setup.guideline_page import GuidelinePage
from annotator.gui.lead.setup.settings_page import SettingsPage
from annotator.gui.lead.status.final_labels import FinalLabelsPage
from annotator.gui.lead.status.items import ItemsPage
from annotator.gui.lead.status.overview import OverviewPage
from annotator.gui.lead.sync.hub_autosync import StudyAutosync
from annotator.gui.lead.sync.page import HubPage


def page_factories(autosync: StudyAutosync, rate_as: Callable[[str], None]) -> dict[str, Callable[[PageContext], Page]]:
    """Return the function that builds each page."""
    return {
        "overview": OverviewPage,
        "items": ItemsPage,
        "guideline": GuidelinePage,
        "raters": partial(RatersPage, rate_as=rate_as),
        "rater_quality": RaterQualityPage,
        "packets": PacketsPage,
        "hub": lambda context: HubPage(context, autosync),
        "agreement": AgreementPage,
        "cases": CasesPage,
        "assign": AssignPage,
        "export": ExportPage,
        "settings": SettingsPage,
        "check": CheckPage,
        "rounds": RoundsPage,
        "rulings": RulingsPage,
        "history": HistoryPage,
        "backups": BackupsPage,
        "systems": SystemsPage,
        "labels": FinalLabelsPage,
        "judges": partial(ViewPage, view_class=JudgesView),
        "protocol": ProtocolPage,
        "report": ReportPage,
        "release": ReleasePage,
    }
