"""The Cases page of a study."""

from annotator.gui.expert.case_list import CaseList
from annotator.gui.expert.case_source import CaseSource
from annotator.gui.expert.case_view import CaseView
from annotator.gui.expert.precedents import Precedents
from annotator.gui.lead.page import Page, PageContext, empty
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import column
from annotator.gui.words import tr
from annotator.model.cases import Case


class CasesPage(Page):
    needs_overview = False

    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        lent = CaseSource(
            desk.shell, desk.study, desk.say, desk.subtitle, desk.count_cases, lambda: desk.changed(but=self), self.load
        )
        none = empty(
            tr("No case is open"),
            tr("A unit comes here when its raters disagree or flag it. Collect more judgments, or export the labels."),
            desk.shell.button("page_export", look="primary"),
        )
        self.precedents = Precedents(desk)
        view = self.view = CaseView(lent, none, self.precedents)
        self.bench = view.bench
        self.grid = view.grid
        self.listed = view.listed
        self.tools = view.tools
        self.setLayout(column(view))

    @property
    def case(self) -> Case | None:
        return self.view.case

    def load(self) -> None:
        self.view.wait()
        self.follow()

    def follow(self) -> None:
        if not self.listed.entries:
            self.read(lambda study: CaseList(study.experts.docket()), self.view.show_cases)

    def take_focus(self) -> None:
        self.view.take_focus()

    def press(self, key: str) -> bool:
        return self.view.press(key)

    def handlers(self) -> Handlers:
        return self.view.handlers()
