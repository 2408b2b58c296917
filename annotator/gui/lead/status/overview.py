"""The Overview page: where the study stands, and the one thing to do next."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from annotator.gui.background_jobs import Job
from annotator.gui.lead.adjudication import audit
from annotator.gui.lead.analysis import agreement
from annotator.gui.lead.analysis.agreement_merges import LabelMerges
from annotator.gui.lead.leaderboard import cards, handout
from annotator.gui.lead.leaderboard.placement_dialog import ask_to_place, cost_text
from annotator.gui.lead.packets.browser_card import TeamBrowserCard
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.raters.rater_view import barred_mark
from annotator.gui.lead.status.label_distribution import DistributionCard
from annotator.gui.lead.status.status_words import STATUS_WORDS
from annotator.gui.widgets.basics import STRETCH, Label, card, clear, column, frame, pill, row, scrolling
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.widgets.small_charts import Shares, Swatch, grid
from annotator.gui.words import REASONS, duration, retold, tr, trn
from annotator.lead.leaderboard.records import Placement
from annotator.model.cases import Status
from annotator.model.experts import Audit
from annotator.model.item_search import Disagreement, Filter
from annotator.model.results import Agreement, LabelCounts, Overview, RaterProgress
from annotator.study import Study

_MOST_DISAGREEMENTS = 6


@dataclass(frozen=True)
class NextStep:
    """The one thing to do next, with the command that does it and the caption of its button."""

    headline: str
    detail: str
    command: str | Callable[[], object]  # Or an action that is no command.
    caption: str


def _leak_step(leaks: int | None) -> NextStep:
    """Return the step for tasks that cannot go out yet, since items are being checked or give a system away."""
    if leaks is None:
        return NextStep(
            headline=tr("Checking that no item gives its system away…"),
            detail=tr("Tasks go out only once raters cannot tell which system they judge."),
            command="page_check",
            caption=tr("See the checks"),
        )
    return NextStep(
        headline=tr("No task can go out yet"),
        detail=trn(
            "{n} finding could tell raters which system they judge. Fix or accept it first.",
            "{n} findings could tell raters which system they judge. Fix or accept them first.",
            leaks,
        ),
        command="page_check",
        caption=tr("See the findings"),
    )


def next_step(overview: Overview, leaks: int | None) -> NextStep:
    """Choose the most pressing step. `leaks` counts the findings that block sending, and is None until it is known."""
    team = [rater for rater in overview.raters if rater.active]
    unsent = sum(rater.unsent for rater in team)
    outstanding = sum(rater.tasks - rater.done - rater.skipped for rater in team)
    if not overview.items:
        return NextStep(
            headline=tr("The study has no items yet"),
            detail=tr("Add a table or a benchmark’s files, or drop them on this window."),
            command="add",
            caption=tr("Add items"),
        )
    if overview.cases:
        return NextStep(
            headline=trn("{n} case waits for an expert", "{n} cases wait for an expert", overview.cases),
            detail=", ".join(f"{REASONS[reason]}: {number:,}" for reason, number in overview.reasons.items()),
            command="page_cases",
            caption=tr("Adjudicate"),
        )
    can_send = bool(team) or overview.pooled is not None
    if can_send and (unsent or overview.unassigned) and leaks != 0:
        return _leak_step(leaks)
    if overview.pooled:
        return NextStep(
            headline=trn("{n} task waits in the hub", "{n} tasks wait in the hub", overview.pooled),
            detail=tr("Judgments come in by themselves while this study is open."),
            command="page_hub",
            caption=tr("See the hub"),
        )
    if overview.pooled is not None and (overview.unassigned or unsent):
        return NextStep(
            headline=tr("Tasks are due for the hub"),
            detail=tr("They go to the hub at the next sync, once a rater is invited."),
            command="page_hub",
            caption=tr("Invite raters"),
        )
    if (overview.labels.get(Status.PENDING) or overview.unassigned) and not team:
        return NextStep(
            headline=tr("No one is rating yet"),
            detail=tr("Name the raters, or add anonymous ones, and they are given their tasks."),
            command="page_raters",
            caption=tr("Name the raters"),
        )
    if team and (unsent or overview.unassigned):
        ready = trn("{n} task is ready to go out", "{n} tasks are ready to go out", unsent)
        return NextStep(
            headline=ready if unsent else tr("More tasks are due"),
            detail=tr(
                "Each rater gets one file, called a packet. To rate on this computer instead, choose “Rate as…”."
            ),
            command="send",
            caption=tr("Create packets"),
        )
    if outstanding:
        return NextStep(
            headline=trn("{n} task is with the raters", "{n} tasks are with the raters", outstanding),
            detail=tr("Drop packets on this window as they come back, finished or not."),
            command="collect",
            caption=tr("Collect"),
        )
    if pending := overview.labels.get(Status.PENDING):
        return NextStep(
            headline=tr("All planned work is done"),
            detail=trn(
                "{n} label is missing, since its item lacks outputs.",
                "{n} labels are missing, since their items lack outputs.",
                pending,
            ),
            command="page_export",
            caption=tr("Export your data"),
        )
    return NextStep(
        headline=tr("Every label is settled"),
        detail=tr("Nothing waits for a rater or an expert."),
        command="page_export",
        caption=tr("Export your data"),
    )


def progress_mark(rater: RaterProgress, *, pooled: bool = False) -> QWidget:
    """Return a pill that says how far a rater is. `pooled` tells whether tasks wait in a hub."""
    left = rater.tasks - rater.done - rater.skipped
    if not rater.active:
        return pill(tr("Not on the team"))
    if rater.unsent:
        return pill(trn("{n} not in a packet yet", "{n} not in a packet yet", rater.unsent), "warn")
    if pooled and not left:
        return pill(tr("Takes tasks from the hub"))
    if left:
        return pill(trn("{n} to do", "{n} to do", left))
    if rater.skipped:
        return pill(trn("Done, {n} skipped", "Done, {n} skipped", rater.skipped))
    return pill(tr("✓ Done"), "good")


@dataclass(frozen=True)
class _Figures:
    """What the page shows beyond the study's counts."""

    distribution: list[LabelCounts]
    agreements: list[Agreement]
    disagreements: list[Disagreement]
    audit: Audit | None


def _read_figures(study: Study) -> _Figures:
    return _Figures(
        distribution=study.distribution(),
        agreements=study.measure(),
        disagreements=study.partings(),
        audit=study.experts.audit() if study.experts.audited else None,
    )


def _ready_placement(study: Study) -> Placement | None:
    return next((placement for placement in study.leaderboard.placements() if placement.can_continue), None)


def _first_choices(study: Study) -> list[bool]:
    """Tell for each rater whether they get a page. Return nothing once packets went out, or if the app is needed."""
    raters = study.post.delivered()
    if study.post.browser_refusal or any(rater.sent for rater in raters):
        return []
    return [rater.browser for rater in raters]


class OverviewPage(Page):
    """The next step, the labels and their distribution, the cases, agreement and the raters' progress."""

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._top = column(gap=12)
        self._where = TeamBrowserCard(lambda browser: self.shell.attempt(partial(self._choose_browser, browser)))
        self._where.hide()
        self._where_check: Job | None = None
        self._labels = column(gap=12)
        self._middle = column(gap=12)
        self._disagreements = column(gap=12)
        self._raters = column(gap=12)
        self._top.addWidget(card(Label(tr("Reading the study…"), "muted")))
        below = row((self._disagreements, 1), (self._raters, 1), gap=12)
        self._merges = LabelMerges(context)
        self.distribution = DistributionCard(context.show_items)
        self._leak_check: Job | None = None
        self._batch_check: Job | None = None
        self._counts: tuple[Overview, int | None] | None = None  # With the number of leaks.
        self._ready: Placement | None = None
        self.names_systems = True  # False while a rater may be at this computer.
        above = self._merges, self._top, self._where, self._labels, self.distribution, self._middle
        parts = column(*above, (below, 1), gap=12, margins=(20, 16))
        self.setLayout(column(scrolling(parts)))

    def load(self) -> None:
        for part in (self._middle, self._disagreements):
            clear(part)
        self._middle.addWidget(card(Label(tr("Measuring agreement…"), "muted")))
        self.follow()

    def follow(self) -> None:
        self.read(_read_figures, self._show_figures)

    def show_overview(self, overview: Overview) -> None:
        if self._leak_check and self._leak_check in self.shell.work.jobs:
            self._leak_check.drop()
        if self._batch_check:
            self._batch_check.drop()
        self._ready = None
        self._batch_check = self.context.work(self, _ready_placement, self._show_ready)
        if next_step(overview, None) == next_step(overview, 0) or self.context.study.checks.cleared:
            self._show_counts(overview, 0)
        else:
            self._show_counts(overview, None)
            self._leak_check = self.context.work(
                self, lambda study: len(study.checks.leaks()), partial(self._show_counts, overview)
            )

    def _show_ready(self, placement: Placement | None) -> None:
        self._ready = placement
        if placement and self._counts:
            self._show_counts(*self._counts)

    def _placement_step(self) -> NextStep | None:
        """Return the step for a system that has no work yet, or else for a batch that can go out."""
        context = self.context
        if context.study.team and (waiting := context.study.leaderboard.waiting):
            headline, detail = cards.waiting_words(waiting[0] if self.names_systems else tr("A new system"))
            return NextStep(headline, detail, partial(ask_to_place, context, waiting[0]), tr("Place it…"))
        if not (placement := self._ready):
            return None
        headline = tr("The next batch can go out")
        if self.names_systems:
            headline = tr("The next batch for {system} can go out", system=placement.system)
        return NextStep(
            headline=headline,
            detail=tr("It has {cost}.", cost=cost_text(placement.next_batch)),
            command=partial(handout.give_next_batch, context, placement.system),
            caption=handout.next_caption(placement.next_batch.judgments),
        )

    def _add_step(self, step: NextStep, *, is_first: bool) -> Button:
        action = partial(self.shell.run, step.command) if isinstance(step.command, str) else step.command
        button = self.shell.action(step.caption, action, "primary" if is_first else "plain")
        words = column(Label(step.headline, "heading"), Label(step.detail, "muted", wrap=True), gap=4)
        self._top.addWidget(card(row((words, 1), button), role="next" if is_first else "card"))
        return button

    def _show_counts(self, overview: Overview, leaks: int | None) -> None:
        self._counts = (overview, leaks)
        clear(self._top)
        clear(self._labels)
        clear(self._raters)
        step = next_step(overview, leaks)
        placing = self._placement_step()
        self.next = self._add_step(placing or step, is_first=True)
        if placing and step.command != "page_export":  # A system may wait for long, and must not hide other work.
            self._add_step(step, is_first=False)
        self._offer_browser(step)
        if overview.labels:
            self._labels.addWidget(self._labels_card(overview))
        rows = [self._rater_row(rater, overview) for rater in overview.raters]
        table = (
            grid((tr("Rater"), tr("Done"), tr("Median time"), ""), rows, (1, 0, 0, 0))
            if rows
            else Label(tr("No rater is named yet."), "muted")
        )
        self._raters.addWidget(card(Label(tr("Raters"), "heading"), table, STRETCH))

    def _offer_browser(self, step: NextStep) -> None:
        """Show the choice between the app and the browser, if the step creates the study's first packets."""
        if self._where_check:
            self._where_check.drop()
        if step.command == "send":
            self._where_check = self.context.work(self, _first_choices, self._show_choices)
        else:
            self._where.hide()

    def _show_choices(self, in_browser: list[bool]) -> None:
        self._where.setVisible(bool(in_browser))
        self._where.choice.tick(in_browser)

    def _choose_browser(self, browser: bool) -> None:
        self.context.study.post.use_browser(browser)
        self._show_choices([browser])
        self.context.changed(but=self)

    def _rater_row(self, rater: RaterProgress, overview: Overview) -> tuple[str | QWidget, ...]:
        done = f"{rater.done:,}"
        if overview.pooled is None:
            done += f" / {rater.tasks:,}"
        return (
            rater.name,
            self._link(done, Filter(rater=rater.name)),
            duration(rater.median_seconds) if rater.median_seconds else "",
            barred_mark(rater) or progress_mark(rater, pooled=bool(overview.pooled)),
        )

    def _link(self, caption: str, wanted: Filter, look: str = "link") -> Button:
        return Button(caption, partial(self.context.show_items, wanted), look=look)

    def _labels_card(self, overview: Overview) -> QWidget:
        order = list(Status)
        total = overview.labels_wanted
        settled = overview.labels_done
        counts = [(number, order.index(status)) for status, number in overview.labels.items()]
        wanted = [(number, series) for number, series in counts if order[series] is not Status.EXCLUDED]
        bar = Shares(
            tr("Labels by status"), wanted, lambda series: self.context.show_items(Filter(status=order[series]))
        )
        legend = []
        for number, series in counts:
            swatch = Swatch(series)
            link = self._link(f"{STATUS_WORDS[order[series]]}: {number:,}", Filter(status=order[series]), "quiet")
            legend.append(frame("", row(swatch, link, gap=2)))
        words = Label(tr("{settled} of {all} done", settled=f"{settled:,}", all=f"{total:,}"), "muted")
        remark = ""
        if overview.outside_sample:
            remark = trn(
                "{n} item is outside the plan’s sample.",
                "{n} items are outside the plan’s sample.",
                overview.outside_sample,
            )
        outside = Label(remark, "muted")
        return card(
            row(Label(tr("Final labels"), "heading"), words, STRETCH, outside, gap=12), bar, Flow(*legend, gap=18)
        )

    def _show_figures(self, figures: _Figures) -> None:
        questions = figures.agreements
        disagreements = figures.disagreements
        self.distribution.show_counts(figures.distribution)
        clear(self._middle)
        clear(self._disagreements)
        if figures.audit:
            self._middle.addWidget(audit.summary(self.context, figures.audit))
        self._middle.addWidget(agreement.summary(questions))
        prompts = {question.name: question.prompt for question in questions}

        def answers(disagreement: Disagreement) -> QWidget:
            question = [Label(prompts[disagreement.question], "small", wrap=True)] if len(prompts) > 1 else []
            return frame("", column(*question, Label(retold(disagreement.answers), wrap=True), gap=0, margins=(0, 4)))

        rows = [
            (
                answers(disagreement),
                f"{disagreement.times:,}",
                self._link(tr("Show items"), Filter(parting=disagreement)),
                self._merges.link(disagreement),
            )
            for disagreement in disagreements[:_MOST_DISAGREEMENTS]
        ]
        table = (
            grid((tr("Answers"), tr("Times"), "", ""), rows, (1, 0, 0, 0))
            if rows
            else Label(tr("No two raters have given different answers so far."), "muted", wrap=True)
        )
        self._disagreements.addWidget(card(Label(tr("Top disagreements"), "heading"), table, STRETCH))
