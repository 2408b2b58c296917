"""The tab of a study's open cases."""

from annotator.gui.expert.case_grid import CaseGrid
from annotator.gui.expert.case_list import CaseList
from annotator.gui.expert.case_source import CaseSource
from annotator.gui.expert.case_view import CaseView
from annotator.gui.expert.precedents import Precedents
from annotator.gui.lead.ingest.correction_dialog import ask_to_correct
from annotator.gui.lead.page import Page, PageContext, empty
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import column, frame
from annotator.gui.words import tr
from annotator.model.cases import Case


class CasesPage(Page):
    """The expert's view of the open cases, as a page of the lead's screen."""

    needs_overview = False
    counts_cases = True

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        source = CaseSource(
            context.shell,
            context.study,
            context.say,
            context.subtitle,
            context.count_cases,
            lambda: context.changed(but=self),
            self.load,
        )
        placeholder = empty(
            tr("No case is open"),
            tr("A case opens when raters disagree or raise a flag. Collect more judgments, or export the labels."),
            context.shell.button("page_export", look="primary"),
        )
        self.precedents = Precedents(context)
        view = CaseView(source, placeholder, self.precedents)
        self.view = view
        self.panel = view.task_panel
        self.listed = view.listed
        self.tools = [context.shell.button("correct"), *view.tools]
        self.setLayout(column(frame("rule"), (view, 1), gap=0))

    @property
    def grid(self) -> CaseGrid:
        return self.view.grid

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
        return self.view.handlers() | {"correct": lambda: ask_to_correct(self, self.case, self.load)}
