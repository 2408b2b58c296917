"""The rulings that stand, what they cost, and what each can become: a worked example, or gold."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from annotator.gui.expert.precedents import decided
from annotator.gui.lead.adjudication import ruling_costs
from annotator.gui.lead.page import Page, PageContext, empty
from annotator.gui.rater.guideline_pane import GuidelineView
from annotator.gui.shell import Handlers
from annotator.gui.viewers.content_warning import ContentWarningCover
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, frame, pill, row, scrolling
from annotator.gui.widgets.lists import EntryList
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import CAUSES, retold, tr, trn
from annotator.model.item_search import Filter
from annotator.model.rulings import Changed, Costs, StandingRuling, WorkedExample
from annotator.study import Study


def _read(study: Study) -> tuple[list[StandingRuling], Costs, list[WorkedExample]]:
    every = study.rulings.standing()
    return every, study.rulings.costs(every), study.rulings.examples()


class RulingsPage(Page):
    needs_overview = False

    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        shell = desk.shell
        self._form = desk.study.form
        self._all: list[StandingRuling] = []
        self._only: tuple[str, frozenset[int]] | None = None

        self._costs = column(gap=12)
        costs = scrolling(column(self._costs, STRETCH))
        costs.setFixedWidth(272)
        costs.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

        self._title = Line(role="heading")
        self.listed = EntryList(tr("Rulings"), self._describe)
        self.listed.selectionModel().currentChanged.connect(lambda: shell.attempt(self._show))
        self._every = shell.action(tr("Show all"), partial(self._narrow, None), "link")
        links = row(shell.action(tr("Show the items"), self._show_items, "link"), self._every, STRETCH)
        listing = card(self._title, links, (self.listed, 1), gap=4)

        self._who = Line(role="heading")
        self._about = Line(role="muted")
        self._pills = row(gap=6)
        notice = Notice(closable=True)
        self.view = GuidelineView(desk.study.media, notice)
        self._example = shell.action("", self._toggle_example)
        self._gold = shell.action("", self._toggle_gold)
        self._example_words = Label(role="small", wrap=True)
        self._gold_words = Label(role="small", wrap=True)
        actions = row(
            (column(row(self._example, STRETCH), self._example_words, STRETCH, gap=4), 1),
            (column(row(self._gold, STRETCH), self._gold_words, STRETCH, gap=4), 1),
            gap=16,
        )
        heading = column(row((self._who, 1), self._pills), self._about, gap=2)
        self._cover = ContentWarningCover(shell, self._form.care.warning, column(self.view))
        detail = card(heading, frame("rule"), notice, (self._cover, 1), frame("rule"), actions, gap=10)

        self._examples = column()
        self._pages = QStackedWidget()
        self._waiting = empty(tr("Reading the rulings…"), "")
        self._none = empty(
            tr("No ruling yet"),
            tr("Once an expert has ruled, you see here why cases arose, and can turn rulings into examples or gold."),
            shell.button("page_cases", look="primary"),
        )
        self._full = frame("", row(costs, (listing, 3), (detail, 4), gap=12))
        for page in (self._waiting, self._none, self._full):
            self._pages.addWidget(page)
        self.setLayout(column(self._examples, (self._pages, 1), gap=12, margins=(20, 16)))

    def _describe(self, one: StandingRuling) -> tuple[str, str]:
        marks = [tr("Example")] * bool(one.example) + [tr("Gold")] * one.gold
        cause = [CAUSES[one.cause]] if one.cause else []
        said = [*marks, decided(self._form, one.outcome, one.answers), one.expert, *cause, one.reason]
        return one.headline or one.item, " · ".join(filter(None, said))

    def load(self) -> None:
        self.read(_read, lambda found: self._loaded(*found))

    def _loaded(self, every: list[StandingRuling], costs: Costs, examples: list[WorkedExample]) -> None:
        self._all, self._form = every, self.desk.study.form
        self._pages.setCurrentWidget(self._full if every else self._none)
        clear(self._costs)
        for made in ruling_costs.cards(self._form, costs, lambda name, cases: self._narrow((name, frozenset(cases)))):
            self._costs.addWidget(made)
        self._show_examples(examples)
        self._narrow(self._only)

    def _show_examples(self, examples: Sequence[WorkedExample]) -> None:
        clear(self._examples)
        for one in [one for one in examples if one.outdated][:3]:
            words = tr("Worked example R{n} shows a ruling that was undone or replaced since.", n=one.number)
            remove = self.shell.action(tr("Take it out of the draft"), partial(self._remove, one.case), "link")
            self._examples.addWidget(frame("warn", row((Label(words, wrap=True), 1), remove, margins=(12, 6))))
        if waiting := sum(not (one.published or one.outdated) for one in examples):
            words = trn(
                "{n} worked example waits in the guideline’s draft.",
                "{n} worked examples wait in the guideline’s draft.",
                waiting,
            )
            go = self.shell.action(tr("Read and publish"), partial(self.shell.run, "page_guideline"), "link")
            self._examples.addWidget(frame("card", row((Label(words, wrap=True), 1), go, margins=(12, 6))))

    def _narrow(self, only: tuple[str, frozenset[int]] | None) -> None:
        before = self.listed.current
        shown = [one for one in self._all if only and one.case in only[1]]
        self._only = only if shown else None
        shown = shown or self._all
        number = trn("{n} ruling", "{n} rulings", len(shown))
        self._title.setText(f"{number}: {self._only[0]}" if self._only else number)
        self._every.setVisible(bool(self._only))
        self.listed.fill(shown, next((at for at, one in enumerate(shown) if before and one.case == before.case), 0))
        if shown and self.isVisible():
            self.listed.setFocus()

    def _show_items(self) -> None:
        about = tr("ruled: {what}", what=self._only[0]) if self._only else tr("ruled by an expert")
        self.desk.show_items(Filter(items=frozenset(one.item for one in self.listed.entries), about=about))

    def _show(self) -> None:
        one: StandingRuling | None = self.listed.current
        if one is None:
            return
        self._who.setText(tr("Case {n}, ruled by {expert}", n=one.case, expert=one.expert))
        cause = CAUSES[one.cause] if one.cause else tr("No cause recorded")
        self._about.setText(" · ".join([cause, tr("guideline version {n}", n=one.guideline), one.created[:10]]))
        clear(self._pills)
        for on, words, tone in (
            (one.reopened, tr("Open again"), "warn"),
            (one.changed, tr("Judgments changed since"), "warn"),
            (one.example, tr("Example R{n}", n=one.example), "good"),
            (one.gold, tr("Gold"), "good"),
        ):
            if on:
                self._pills.addWidget(pill(words, tone))
        self._show_actions(one)
        self._cover.put_over(one.case)
        self.view.show_text(self.desk.study.rulings.preview(one))

    def _show_actions(self, one: StandingRuling) -> None:
        self._example.set_caption(tr("Take the example out") if one.example else tr("Make it an example"))
        words = tr("Adds it to the guideline’s draft, as shown. Its item is never again a blind task.")
        if one.undone_tasks:
            words += " " + trn("{n} undone task is withdrawn.", "{n} undone tasks are withdrawn.", one.undone_tasks)
        self._example_words.setText(
            tr("It leaves the draft. Its item never returns as a blind task.") if one.example else words
        )
        answered = any(value is not None for value in one.answers.values())
        self._gold.set_caption(tr("Take the gold back") if one.gold else tr("Make it gold"))
        self._gold.setEnabled(one.gold or answered)
        self._gold_words.setText(
            tr("Gold tests raters who never had the item, as a hidden task or as practice.")
            if answered
            else tr("A ruling with no right answer cannot be gold.")
        )

    def _toggle_example(self) -> None:
        one = self.listed.current
        rulings = self.desk.study.rulings
        self._changed(rulings.remove_example(one) if one.example else rulings.make_example(one))

    def _toggle_gold(self) -> None:
        one = self.listed.current
        rulings = self.desk.study.rulings
        self._changed(rulings.take_back_gold(one) if one.gold else rulings.make_gold(one))

    def _remove(self, case: int) -> None:
        self._changed(self.desk.study.rulings.remove_example(case))

    def _changed(self, result: Changed) -> None:
        self.desk.changed()
        self.say(" ".join(map(retold, result.sentences)), "good")

    def take_focus(self) -> None:
        self.listed.setFocus()

    def handlers(self) -> Handlers:
        return self._cover.handlers({})
