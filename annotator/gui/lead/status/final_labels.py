"""The results of a study that compares no systems: its final labels, and the ways to see and export them."""

from functools import partial

from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.status.label_distribution import DistributionCard
from annotator.gui.widgets.basics import STRETCH, Label, card, column, row, scrolling
from annotator.gui.words import tr, trn
from annotator.model.item_search import Filter
from annotator.model.results import Overview


class FinalLabelsPage(Page):
    """Says how many labels are final, and shows their distribution."""

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        shell = context.shell
        self._headline = Label(tr("Reading the study…"), "heading")
        self._detail = Label(role="muted", wrap=True)
        self.distribution = DistributionCard(context.show_items)
        summary = row(
            (column(self._headline, self._detail, gap=4), 1),
            shell.action(tr("See each item’s label"), partial(context.show_items, Filter())),
            shell.action(tr("Export your data"), partial(shell.run, "page_export"), "primary"),
        )
        parts = column(card(summary, role="next"), self.distribution, STRETCH, gap=12, margins=(20, 16))
        self.setLayout(column(scrolling(parts)))

    def load(self) -> None:
        self.read(lambda study: study.distribution(), self.distribution.show_counts)

    def follow(self) -> None:
        self.load()

    def show_overview(self, overview: Overview) -> None:
        total = overview.labels_wanted
        left = total - overview.labels_done
        if total == left:
            headline = tr("No label is final yet")
            detail = tr("A label is final once its raters agree, or an expert decides. The labels then appear here.")
        else:
            headline = tr("Final labels: {settled} of {all} done", settled=f"{total - left:,}", all=f"{total:,}")
            detail = tr("The export is your own table, with the final labels beside each row.")
            if left:
                detail = trn(
                    "{n} label waits for raters or an expert.", "{n} labels wait for raters or an expert.", left
                )
        self._headline.setText(headline)
        self._detail.setText(detail)
