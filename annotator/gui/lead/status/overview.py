"""Where the study stands, and the one thing to do next."""

from functools import partial

from PySide6.QtWidgets import QWidget

from annotator.gui.lead.adjudication import audit
from annotator.gui.lead.adjudication.case_assignment import CaseAssignmentCard
from annotator.gui.lead.analysis import agreement
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.raters.rater_view import barred
from annotator.gui.widgets.basics import STRETCH, Label, card, clear, column, frame, pill, row, scrolling
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.widgets.small_charts import Shares, Swatch, grid
from annotator.gui.words import REASONS, STATUSES, duration, retold, tr, trn
from annotator.model.cases import Status
from annotator.model.experts import Audit, Merges
from annotator.model.item_search import Disagreement, Filter
from annotator.model.reports import Agreement, Overview, RaterProgress
from annotator.study import Study

_PARTINGS = 6


def next_step(overview: Overview) -> tuple[str, str, str, str]:
    """A headline, its detail, a command and the command's caption."""
    team = [one for one in overview.raters if one.active]
    unsent = sum(one.unsent for one in team)
    out = sum(one.tasks - one.done - one.skipped for one in team)
    if not overview.items:
        return (
            tr("The study has no items yet"),
            tr("Add a table or a benchmark’s files, or drop them on this window."),
            "add",
            tr("Add items"),
        )
    if overview.cases:
        reasons = ", ".join(f"{REASONS[reason]}: {number:,}" for reason, number in overview.reasons.items())
        return (
            trn("{n} case waits for an expert", "{n} cases wait for an expert", overview.cases),
            reasons,
            "page_cases",
            tr("Adjudicate"),
        )
    if overview.pooled:
        waiting = trn("{n} task waits in the hub", "{n} tasks wait in the hub", overview.pooled)
        return waiting, tr("Judgments come in by themselves while this study is open."), "page_hub", tr("See the hub")
    if overview.pooled is not None and (overview.unassigned or unsent):
        detail = tr("They go to the pool at the next sync, once a rater is invited.")
        return tr("Tasks are due for the hub"), detail, "page_hub", tr("Invite raters")
    if (overview.labels.get(Status.PENDING) or overview.unassigned) and not team:
        return (
            tr("No one is rating yet"),
            tr("Name the raters, or make numbered seats, and they are given their tasks."),
            "page_raters",
            tr("Name the raters"),
        )
    if team and (unsent or overview.unassigned):
        detail = tr("Each rater gets one blind file. To rate on this computer instead, choose “Rate as…”.")
        return (
            trn("{n} task is ready to go out", "{n} tasks are ready to go out", unsent)
            if unsent
            else tr("More tasks are due"),
            detail,
            "send",
            tr("Send packets"),
        )
    if out:
        return (
            trn("{n} task is with the raters", "{n} tasks are with the raters", out),
            tr("Drop packets on this window as they come back, finished or not."),
            "collect",
            tr("Collect"),
        )
    if pending := overview.labels.get(Status.PENDING):
        detail = trn(
            "{n} label is pending, on items that lack outputs.",
            "{n} labels are pending, on items that lack outputs.",
            pending,
        )
        return tr("All planned work is done"), detail, "page_export", tr("Export labels")
    return (
        tr("Every label is settled"),
        tr("Nothing is pending, and no case is open."),
        "page_export",
        tr("Export labels"),
    )


def standing(one: RaterProgress, *, pooled: bool = False) -> QWidget:
    left = one.tasks - one.done - one.skipped
    if not one.active:
        return pill(tr("Not on the team"))
    if one.unsent:
        return pill(trn("{n} not sent", "{n} not sent", one.unsent), "warn")
    if pooled and not left:
        return pill(tr("Takes from the pool"))
    return pill(trn("{n} to do", "{n} to do", left)) if left else pill(tr("✓ Done"), "good")


def _figures(study: Study) -> tuple[list[Agreement], list[Disagreement], Audit | None, Merges]:
    experts = study.experts
    return study.measure(), study.partings(), experts.audit() if experts.audited else None, experts.merged()


class OverviewPage(Page):
    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        self._top, self._middle, self._partings, self._raters = (column(gap=12) for _ in range(4))
        self._top.addWidget(card(Label(tr("Reading the study…"), "muted")))
        below = row((self._partings, 1), (self._raters, 1), gap=12)
        self.dispatch = CaseAssignmentCard(desk)
        parts = column(self._top, self.dispatch, self._middle, (below, 1), gap=12, margins=(20, 16))
        self.setLayout(column(scrolling(parts)))

    def load(self) -> None:
        for part in (self._middle, self._partings):
            clear(part)
        self._middle.addWidget(card(Label(tr("Measuring agreement…"), "muted")))
        self.follow()

    def follow(self) -> None:
        self.read(_figures, lambda found: self._show_figures(*found))

    def show_overview(self, overview: Overview) -> None:
        clear(self._top)
        clear(self._raters)
        headline, detail, command, caption = next_step(overview)
        self.next = self.shell.action(caption, lambda: self.shell.run(command), "primary")
        words = column(Label(headline, "heading"), Label(detail, "muted", wrap=True), gap=4)
        self._top.addWidget(card(row((words, 1), self.next), role="next"))
        self.dispatch.show_counts(cases=overview.cases)
        if overview.labels:
            self._top.addWidget(self._labels(overview))
        rows = [
            (
                one.name,
                self._link(f"{one.done:,}" + f" / {one.tasks:,}" * (overview.pooled is None), Filter(rater=one.name)),
                duration(one.median_seconds) if one.median_seconds else "",
                barred(one) or standing(one, pooled=bool(overview.pooled)),
            )
            for one in overview.raters
        ]
        table = (
            grid((tr("Rater"), tr("Done"), tr("Median time"), ""), rows, (1, 0, 0, 0))
            if rows
            else Label(tr("No rater is named yet."), "muted")
        )
        self._raters.addWidget(card(Label(tr("Raters"), "heading"), table, STRETCH))

    def _link(self, caption: str, wanted: Filter, look: str = "link") -> Button:
        return Button(caption, partial(self.desk.show_items, wanted), look=look)

    def _labels(self, overview: Overview) -> QWidget:
        order = list(Status)
        total = sum(overview.labels.values())
        settled = total - sum(overview.labels.get(status, 0) for status in (Status.PENDING, Status.UNRESOLVED))
        counts = [(number, order.index(status)) for status, number in overview.labels.items()]
        bar = Shares(tr("Labels by status"), counts, lambda series: self.desk.show_items(Filter(status=order[series])))
        legend = (
            frame(
                "",
                row(
                    Swatch(series),
                    self._link(f"{number:,} {STATUSES[order[series]]}", Filter(status=order[series]), "quiet"),
                    gap=2,
                ),
            )
            for number, series in counts
        )
        words = Label(tr("{settled} of {all} settled", settled=f"{settled:,}", all=f"{total:,}"), "muted")
        outside = Label(
            trn(
                "{n} item is outside the plan’s sample.",
                "{n} items are outside the plan’s sample.",
                overview.outside_sample,
            )
            * bool(overview.outside_sample),
            "muted",
        )
        return card(
            row(Label(tr("Final labels"), "heading"), words, STRETCH, outside, gap=12), bar, Flow(*legend, gap=18)
        )

    def _show_figures(
        self, questions: list[Agreement], partings: list[Disagreement], audited: Audit | None, merges: Merges
    ) -> None:
        clear(self._middle)
        clear(self._partings)
        self.dispatch.show_counts(merges=merges)
        if audited:
            self._middle.addWidget(audit.summary(self.desk, audited))
        self._middle.addWidget(agreement.summary(questions))
        prompts = {one.name: one.prompt for one in questions}
        rows = [
            (
                prompts[one.question],
                retold(one.answers),
                f"{one.times:,}",
                self._link(tr("Show items"), Filter(parting=one)),
            )
            for one in partings[:_PARTINGS]
        ]
        table = (
            grid((tr("Question"), tr("Answers"), tr("Times"), ""), rows, (1, 1, 0, 0))
            if rows
            else Label(tr("No two raters have given different answers so far."), "muted", wrap=True)
        )
        self._partings.addWidget(card(Label(tr("Where raters part"), "heading"), table, STRETCH))
