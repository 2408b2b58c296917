"""The Rounds tab: the pilot, what it needs, the guideline's versions, later rounds, and the next step among them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.rounds.pilot import PilotCard, more_caption
from annotator.gui.lead.rounds.resend_card import ResendCard
from annotator.gui.lead.rounds.round_figures import round_card, versions_card
from annotator.gui.widgets.basics import STRETCH, Label, card, clear, column, row, scrolling
from annotator.gui.words import retold, tr, trn
from annotator.lead.rounds.records import Forecast, Round, VersionAgreement
from annotator.model.item_search import Disagreement
from annotator.model.results import TENTATIVE, Overview
from annotator.study import Study


@dataclass(frozen=True)
class _RoundsState:
    """Everything that the page shows, read in one go."""

    overview: Overview
    forecast: Forecast
    versions: list[VersionAgreement]
    rounds: list[Round]
    disagreements: list[Disagreement]
    guideline: int
    sampled: bool

    @classmethod
    def read(cls, study: Study, precision: float) -> "_RoundsState":
        """Read the state of a study, with a forecast for the wanted precision."""
        rounds = study.rounds
        sampled = bool(study.settings.get("plan", {}).get("items"))
        forecast = rounds.forecast(precision)
        versions = rounds.versions()
        later_rounds = rounds.compare()
        return cls(
            overview=study.status(),
            forecast=forecast,
            versions=versions,
            rounds=later_rounds,
            disagreements=study.partings(),
            guideline=study.guideline.version,
            sampled=sampled,
        )

    @property
    def can_start(self) -> bool:
        """Whether a pilot can start. It can replace what was given out until a task is sent or judged."""
        untouched = all(rater.unsent == rater.tasks for rater in self.overview.raters)
        return not self.forecast.given or (untouched and not self.sampled)

    @property
    def guideline_untried(self) -> bool:
        """Whether the guideline has changed since anything was judged or sent again."""
        tried = [version.guideline for version in self.versions]
        tried += [later_round.guideline for later_round in self.rounds]
        return self.guideline > 1 and bool(tried) and self.guideline not in tried

    @property
    def agreement_is_low(self) -> bool:
        """Whether the best evidence on the present guideline shows low agreement."""
        latest = [
            version.questions for version in self.versions if version.guideline == self.guideline and version.round == 1
        ]
        for later_round in self.rounds:
            if later_round.guideline == self.guideline and later_round.fair:
                latest.append(tuple(change.after for change in later_round.questions))
        largest = max(latest, key=lambda figures: sum(figure.units for figure in figures), default=())
        return any(figure.interval and figure.alpha is not None and figure.alpha < TENTATIVE for figure in largest)


@dataclass(frozen=True)
class _Step:
    """The next thing to do, with its button's caption and action."""

    headline: str
    detail: str
    caption: str
    action: Callable[[], object]


class RoundsPage(Page):
    """Leads from the pilot through revisions of the guideline to the whole study."""

    needs_overview = False
    counts_cases = True

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._next = column()
        self._rounds = column(gap=12)
        self._versions = column()
        self._pilot = PilotCard(context, self.load)
        self._resend = ResendCard(context)
        self._next.addWidget(card(Label(tr("Reading the study…"), "muted")))
        parts = self._next, self._pilot, self._rounds, self._versions, self._resend
        self._area = scrolling(column(*parts, STRETCH, gap=12, margins=(20, 16)))
        self.setLayout(column(self._area))
        for waiting in (self._pilot, self._resend):
            waiting.hide()

    def load(self) -> None:
        self._area.setEnabled(False)  # Its buttons stand for counts that may have changed.
        self.read(partial(_RoundsState.read, precision=self._pilot.precision.value), self._show)

    def release(self) -> None:
        super().release()
        self.stale |= self._resend.release()

    def _show(self, state: _RoundsState) -> None:
        for part in (self._next, self._rounds, self._versions):
            clear(part)
        step = self._next_step(state)
        show_items = self.context.show_items
        words = column(Label(step.headline, "heading"), Label(step.detail, "muted", wrap=True), gap=4)
        button = self.shell.action(step.caption, step.action, "primary")
        self._next.addWidget(card(row((words, 1), button, gap=16), role="next"))
        self._pilot.show_forecast(state.forecast, can_start=state.can_start, offered=step.caption)
        self._pilot.setVisible(bool(state.overview.items))
        if len(state.versions) > 1:
            self._versions.addWidget(versions_card(state.versions, show_items))
        for later_round in state.rounds:
            self._rounds.addWidget(round_card(self.context.study.form, later_round, show_items))
        self._resend.setVisible(bool(state.versions))
        if state.versions:
            self._resend.offer(state.disagreements)
        self._area.setEnabled(True)
        self.context.count_cases(state.overview.cases)
        self.context.subtitle(tr("Guideline version {n}", n=state.guideline))

    def _go_to_resend(self) -> None:
        self._area.ensureWidgetVisible(self._resend)
        self._resend.which.setFocus()

    def _next_step(self, state: _RoundsState) -> _Step:
        def run(command: str) -> Callable[[], object]:
            return partial(self.shell.run, command)

        overview = state.overview
        forecast = state.forecast
        team = [rater for rater in overview.raters if rater.active]
        unsent = sum(rater.unsent for rater in team)
        outstanding = sum(rater.tasks - rater.done - rater.skipped for rater in team)
        if not overview.items:
            detail = tr("A pilot is a sample of them.")
            return _Step(tr("The study has no items yet"), detail, tr("Add items"), run("add"))
        if state.can_start and not state.versions:
            detail = tr("The other items wait until you give them out.")
            return _Step(tr("Try the guideline on a few items first"), detail, tr("Start the pilot"), self._pilot.start)
        if team and (unsent or overview.unassigned):
            ready = trn("{n} task is ready to go out", "{n} tasks are ready to go out", unsent)
            detail = tr("Each rater gets a fresh packet, with the latest guideline.")
            return _Step(ready if unsent else tr("More tasks are due"), detail, tr("Create packets"), run("send"))
        if outstanding:
            headline = trn("{n} task is with the raters", "{n} tasks are with the raters", outstanding)
            return _Step(headline, tr("The figures below grow as packets come back."), tr("Collect"), run("collect"))
        if state.guideline_untried:
            headline = tr("Version {n} of the guideline is untried", n=state.guideline)
            detail = tr("Have items rated again to see whether raters agree more, and to mend their labels.")
            return _Step(headline, detail, tr("Choose the items"), self._go_to_resend)
        if overview.cases:
            headline = trn("{n} case waits for an expert", "{n} cases wait for an expert", overview.cases)
            return _Step(headline, tr("Rulings show what the guideline lacks."), tr("Adjudicate"), run("page_cases"))
        if state.agreement_is_low:
            detail = tr(
                "α is below 0.667. Say more in the guideline about the top disagreements, then try it in a new round."
            )
            return _Step(
                tr("Raters do not agree enough yet"), detail, tr("Revise the guideline"), run("page_guideline")
            )
        if forecast.more_items:
            extend = partial(self._pilot.extend, forecast.more_items)
            return _Step(tr("α needs more items to be precise"), retold(str(forecast)), more_caption(forecast), extend)
        if left := forecast.items - forecast.given:
            headline = trn("{n} item is not given out", "{n} items are not given out", left)
            detail = tr("They get labels only if raters judge them.")
            return _Step(headline, detail, tr("Give out all the rest"), partial(self._pilot.extend, None))
        return _Step(tr("Every item is back"), tr("No round is under way."), tr("Export labels"), run("page_export"))
