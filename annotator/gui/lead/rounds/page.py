"""The rounds page: the pilot, what it needs, the guideline's versions, later rounds, and the next step among them."""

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
from annotator.model.reports import TENTATIVE, Overview
from annotator.study import Study


@dataclass(frozen=True)
class _Story:
    overview: Overview
    forecast: Forecast
    versions: list[VersionAgreement]
    rounds: list[Round]
    partings: list[Disagreement]
    guideline: int
    sampled: bool

    @classmethod
    def of(cls, study: Study, precision: float) -> "_Story":
        rounds = study.rounds
        sampled = bool(study.settings.get("plan", {}).get("items"))
        figures = rounds.forecast(precision), rounds.versions(), rounds.compare()
        return cls(study.status(), *figures, study.partings(), study.guideline.version, sampled)

    @property
    def can_start(self) -> bool:
        """A pilot can replace what was given out until a task is sent or judged."""
        untouched = all(one.unsent == one.tasks for one in self.overview.raters)
        return not self.forecast.given or (untouched and not self.sampled)

    @property
    def untried(self) -> bool:
        """Whether the guideline has changed since anything was judged or sent again."""
        tried = [one.guideline for one in self.versions] + [one.guideline for one in self.rounds]
        return self.guideline > 1 and bool(tried) and self.guideline not in tried

    @property
    def weak(self) -> bool:
        """Whether the best evidence on the present guideline shows low agreement."""
        latest = [one.questions for one in self.versions if one.guideline == self.guideline and one.round == 1]
        latest += [
            tuple(one.after for one in each.questions)
            for each in self.rounds
            if each.guideline == self.guideline and each.fair
        ]
        largest = max(latest, key=lambda figures: sum(one.units for one in figures), default=())
        return any(one.interval and one.alpha is not None and one.alpha < TENTATIVE for one in largest)


@dataclass(frozen=True)
class _Step:
    headline: str
    detail: str
    caption: str
    action: Callable[[], object]


class RoundsPage(Page):
    needs_overview = False

    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        self._next = column()
        self._rounds = column(gap=12)
        self._versions = column()
        self._pilot = PilotCard(desk, self.load)
        self._resend = ResendCard(desk)
        self._next.addWidget(card(Label(tr("Reading the study…"), "muted")))
        parts = self._next, self._pilot, self._rounds, self._versions, self._resend
        self._area = scrolling(column(*parts, STRETCH, gap=12, margins=(20, 16)))
        self.setLayout(column(self._area))
        for waiting in (self._pilot, self._resend):
            waiting.hide()

    def load(self) -> None:
        self._area.setEnabled(False)  # Its buttons stand for counts that may have changed.
        self.read(partial(_Story.of, precision=self._pilot.precision.value), self._show)

    def release(self) -> None:
        super().release()
        self.stale |= self._resend.release()

    def _show(self, story: _Story) -> None:
        for part in (self._next, self._rounds, self._versions):
            clear(part)
        step = self._step(story)
        show_items = self.desk.show_items
        words = column(Label(step.headline, "heading"), Label(step.detail, "muted", wrap=True), gap=4)
        button = self.shell.action(step.caption, step.action, "primary")
        self._next.addWidget(card(row((words, 1), button, gap=16), role="next"))
        self._pilot.show_forecast(story.forecast, can_start=story.can_start, offered=step.caption)
        self._pilot.setVisible(bool(story.overview.items))
        if len(story.versions) > 1:
            self._versions.addWidget(versions_card(story.versions, show_items))
        for one in story.rounds:
            self._rounds.addWidget(round_card(one, show_items))
        self._resend.setVisible(bool(story.versions))
        if story.versions:
            self._resend.offer(story.partings)
        self._area.setEnabled(True)
        self.desk.count_cases(story.overview.cases)
        self.desk.subtitle(tr("Guideline version {n}", n=story.guideline))

    def _choose(self) -> None:
        self._area.ensureWidgetVisible(self._resend)
        self._resend.which.setFocus()

    def _step(self, story: _Story) -> _Step:
        def run(command: str) -> Callable[[], object]:
            return partial(self.shell.run, command)

        overview = story.overview
        found = story.forecast
        team = [one for one in overview.raters if one.active]
        unsent = sum(one.unsent for one in team)
        out = sum(one.tasks - one.done - one.skipped for one in team)
        if not overview.items:
            detail = tr("A pilot is a sample of them.")
            return _Step(tr("The study has no items yet"), detail, tr("Add items"), run("add"))
        if story.can_start and not story.versions:
            detail = tr("The other items wait until you give them out.")
            return _Step(tr("Try the guideline on a few items first"), detail, tr("Start the pilot"), self._pilot.start)
        if team and (unsent or overview.unassigned):
            ready = trn("{n} task is ready to go out", "{n} tasks are ready to go out", unsent)
            detail = tr("Each rater gets a fresh packet, with the latest guideline.")
            return _Step(ready if unsent else tr("More tasks are due"), detail, tr("Send packets"), run("send"))
        if out:
            headline = trn("{n} task is with the raters", "{n} tasks are with the raters", out)
            return _Step(headline, tr("The figures below grow as packets come back."), tr("Collect"), run("collect"))
        if story.untried:
            headline = tr("Version {n} of the guideline is untried", n=story.guideline)
            detail = tr("Send units again to see whether raters agree more, and to mend their labels.")
            return _Step(headline, detail, tr("Choose the units"), self._choose)
        if overview.cases:
            headline = trn("{n} case waits for an expert", "{n} cases wait for an expert", overview.cases)
            return _Step(headline, tr("Rulings show what the guideline lacks."), tr("Adjudicate"), run("page_cases"))
        if story.weak:
            detail = tr(
                "α is below 0.667. Say more in the guideline about where raters part, then try it in a new round."
            )
            return _Step(
                tr("Raters do not agree enough yet"), detail, tr("Revise the guideline"), run("page_guideline")
            )
        if found.more_items:
            extend = partial(self._pilot.extend, found.more_items)
            return _Step(tr("α needs more items to be precise"), retold(str(found)), more_caption(found), extend)
        if left := found.items - found.given:
            headline = trn("{n} item is not given out", "{n} items are not given out", left)
            detail = tr("They get labels only if raters judge them.")
            return _Step(headline, detail, tr("Give out all the rest"), partial(self._pilot.extend, None))
        return _Step(tr("Every item is back"), tr("No round is under way."), tr("Export labels"), run("page_export"))
