"""Which system is better, and whether that is more than noise."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.lead.page import PageContext, empty
from annotator.gui.lead.protocol.embargo import sealed_card
from annotator.gui.lead.result_views import View
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import (
    STRETCH,
    Label,
    Picker,
    card,
    check_box,
    clear,
    column,
    frame,
    row,
    scrolling,
    text_box,
)
from annotator.gui.widgets.chart import chart_card
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import retold, tr
from annotator.lead.analysis.systems.records import FEW_PAIRS, Basis, Slice, SystemRanking
from annotator.model.charts import Chart
from annotator.tables import Analysis

_PARTS = {
    "ranking": tr("Ranking"),
    "differences": tr("Differences"),
    "meetings": tr("Head to head"),
    "effects": tr("Slot and style"),
    "slices": tr("Slices"),
}
_BASES = {Basis.JUDGMENTS: tr("Planned judgments"), Basis.LABELS: tr("Final labels")}
_ANY_SCORE = ("on", "keep_excluded")  # The options that stay when the question or the score changes.
_FIRST = ("question", "metric", "option", "on", "style")  # The controls that show unasked.


@dataclass(frozen=True, slots=True)
class _RankingResults:
    ranking: SystemRanking
    questions: dict[str, str]
    options: list[str]
    keys: list[str]
    screened: dict[str, str]
    slices: dict[str, tuple[Slice, ...]] = field(default_factory=dict)  # By key, as they are asked for.


def _find(chosen: dict[str, Any], analysis: Analysis) -> _RankingResults | str:
    """Or else why not, such as for a setting that was mistyped."""
    systems = analysis.systems
    try:
        found, screened = systems.ranking(**chosen), systems.screened(**chosen)
    except AnnotatorError as error:
        return str(error)
    options = systems.options(found.question) if found.question else []
    return _RankingResults(found, systems.questions(), options, systems.slice_keys(), screened)


def _lines(texts: Iterable[str], role: str = "") -> list[QWidget]:
    return [Label(text, role, wrap=True) for text in texts if text]


def _listing(title: str, texts: Mapping[str, str]) -> QWidget:
    grid = QGridLayout()
    grid.setHorizontalSpacing(20)
    grid.setColumnStretch(1, 1)
    for at, name in enumerate(name for name, text in texts.items() if text):
        label = Label(name, "strong")
        label.setMaximumWidth(280)
        grid.addWidget(label, at, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(Label(texts[name], wrap=True), at, 1)
    return card(Label(title, "heading"), grid)


def _captioned(control: QWidget) -> QWidget:
    control.setFixedWidth(210)
    return frame("", column(Label(control.accessibleName(), "caption"), control, gap=4))


class SystemsView(View):
    def __init__(self, shell: Shell, desk: PageContext | None) -> None:
        super().__init__(shell, desk)
        self._chosen: dict[str, Any] = {}
        self._found: _RankingResults | None = None
        self._part = "ranking"
        self._narrowed = dict[str, str]()
        self._narrowings = row(margins=(12, 0))
        self._controls = Flow(gap=12)
        self._further = Flow(gap=12)
        self._cards = column(gap=12)
        self._tabs = {part: shell.action(title, partial(self._go_to, part)) for part, title in _PARTS.items()}
        self._more = frame("", self._further)
        self._more.hide()
        more = shell.action(tr("Options"), lambda: self._more.setVisible(self._more.isHidden()), "link")
        self._summary = Label("", "heading", wrap=True)
        self._basis = Label("", "muted", wrap=True)
        self._notes = Label(wrap=True)
        finding = card(self._summary, self._basis, self._notes, role="next", gap=6)
        tabs = Flow(*self._tabs.values(), frame("", self._narrowings))
        self._figures = frame("", column(finding, tabs, self._cards, gap=12))
        controls = card(row((self._controls, 1), more), self._more)
        self._page = scrolling(column(controls, self._figures, STRETCH, gap=12, margins=(20, 16)))
        self._page.hide()
        self._instead = column()
        self.setLayout(column(self._page, self._instead, gap=0))

    def show_analysis(self, analysis: Analysis) -> None:
        if not self.desk:  # Other columns may have been chosen.
            self._chosen = {}
        elif self._chosen.get("question") not in analysis.systems.questions():
            self._keep(_ANY_SCORE)
        super().show_analysis(analysis)

    def refresh(self) -> None:
        if self.analysis and self.analysis.systems.sealed and self.desk:
            self.release()
            self._replace(sealed_card(self.desk))
            return
        if not self._found:
            self._replace(empty(tr("Ranking the systems…"), ""))
        self._figures.setEnabled(False)  # Until the new ones are computed.
        self.compute(partial(_find, dict(self._chosen)), self._show)

    def _replace(self, widget: QWidget) -> None:
        self._found = None
        self._page.hide()
        for layout in (self._instead, self._cards, self._controls, self._further, self._narrowings):
            clear(layout)
        for label in (self._summary, self._basis, self._notes):
            label.clear()
        self._instead.addWidget(widget)

    def _keep(self, names: Iterable[str]) -> None:
        self._chosen = {name: self._chosen[name] for name in names if name in self._chosen}

    def _choose(self, name: str, value: object) -> None:
        if name in ("question", "metric"):
            self._keep(_ANY_SCORE)
        if self._found:
            self._chosen["question"] = self._found.ranking.question
        self._chosen[name] = value
        self.refresh()

    def _picker(self, name: str, caption: str, entries: Iterable[tuple[Any, str]], value: object) -> QWidget:
        picker = Picker(caption, entries, value)
        picker.activated.connect(lambda: self._choose(name, picker.value))
        return _captioned(picker)

    def _typed(self, name: str, caption: str, value: str, hint: str) -> QWidget:
        box = text_box(caption, value, hint)

        def edited() -> None:
            if box.isModified():
                box.setModified(False)
                self._choose(name, box.text())

        box.editingFinished.connect(edited)
        return _captioned(box)

    def _switch(self, name: str, caption: str, on: bool) -> QWidget:
        box = check_box(caption, on)
        box.clicked.connect(lambda: self._choose(name, box.isChecked()))
        box.setMinimumHeight(30)
        return frame("", column(Label(" ", "caption"), box, gap=4))

    def _offered(self, found: _RankingResults) -> Iterator[tuple[str, QWidget]]:
        ranking = found.ranking
        method = found.ranking.method
        if len(found.questions) > 1:
            yield "question", self._picker("question", tr("Question"), found.questions.items(), ranking.question)
        for one in ranking.settings:
            if one.choices:
                choices = [(value, retold(caption)) for value, caption in one.choices]
                choices = choices if one.value else [("", tr("None")), *choices]
                yield one.name, self._picker(one.name, retold(one.caption), choices, one.value)
            else:
                yield one.name, self._typed(one.name, retold(one.caption), one.value, one.metavar)
        strength = method.scoring.metric == "bradley-terry"
        if "on" in found.options:
            yield "on", self._picker("on", tr("Based on"), _BASES.items(), method.on)
        if "style" in found.options and strength:
            yield "style", self._switch("style", tr("Hold length and style equal"), method.style)
        if "baseline" in found.options and not strength:
            systems = [("", tr("All systems")), *((name, name) for name in sorted(one.name for one in ranking.systems))]
            yield "baseline", self._picker("baseline", tr("Against"), systems, method.baseline)
        if "keep_excluded" in found.options and method.on is Basis.JUDGMENTS:
            yield "keep_excluded", self._switch("keep_excluded", tr("Count excluded items"), method.keep_excluded)

    def _show(self, found: _RankingResults | str) -> None:
        if isinstance(found, str):
            again = [self.shell.action(tr("Use the usual settings"), self._reset)] if self._chosen else []
            self._replace(empty(tr("The systems cannot be ranked like this"), retold(found), *again))
            return
        if not found.ranking.question:
            self._replace(empty(tr("Nothing to rank"), retold(found.ranking.summary)))
            return
        self._found = found
        with self._keeping_focus():
            for layout in (self._instead, self._controls, self._further):
                clear(layout)
            self._page.show()
            for name, made in self._offered(found):
                (self._controls if name in _FIRST else self._further).addWidget(made)
                made.show()
        self._summary.setText(retold(found.ranking.summary))
        self._basis.setText(retold(found.ranking.basis))
        self._notes.say("\n".join(map(retold, found.ranking.notes)))
        self._figures.setEnabled(True)
        self._go_to(self._part)

    def _reset(self) -> None:
        self._keep(["question"] if len(self._chosen) > 1 else [])
        self.refresh()

    def _go_to(self, part: str) -> None:
        assert self._found
        found = self._found
        ranking = self._found.ranking
        scored = any(one.rank for one in ranking.systems)
        parts = {
            "ranking": (scored, self._ranking),
            "differences": (ranking.differences, self._differences),
            "meetings": (ranking.head_to_head, self._meetings),
            "effects": (ranking.slot or ranking.style, self._effects),
            "slices": (scored and found.keys, self._slices),
        }
        self._part = part if parts[part][0] else "ranking"
        for name, tab in self._tabs.items():
            tab.setVisible(bool(parts[name][0]))
            tab.set_on(name == self._part)
        self.release()
        with self._keeping_focus():
            clear(self._cards)
            clear(self._narrowings)
            for made in parts[self._part][1](found):
                self._cards.addWidget(made)

    @contextmanager
    def _keeping_focus(self) -> Iterator[None]:
        """While the controls are made anew."""
        focused = self.focusWidget()
        name = focused.accessibleName() if focused and focused.hasFocus() else None
        yield
        for control in self.findChildren(QWidget) if name else ():
            if control.accessibleName() == name and control.isVisible():
                control.setFocus()

    def _chart(self, chart: Chart) -> QWidget:
        return chart_card(self.shell, chart, self.show_items if self.desk else None)

    def _ranking(self, found: _RankingResults) -> Iterator[QWidget]:
        assert self.analysis
        systems = found.ranking.systems
        if any(one.rank for one in systems):
            yield self._chart(self.analysis.systems.chart(found.ranking))
        lists = {
            tr("What is missing"): {one.name: retold(one.missing_text) for one in systems},
            tr("Screened out"): {rater: retold(why) for rater, why in found.screened.items()},
            tr("The systems"): {
                one.name: f"{retold(one.note) if one.rank else ''} {one.configured}".strip() for one in systems
            },
        }
        for title, texts in lists.items():
            if any(texts.values()):
                yield _listing(title, texts)

    def _narrowing(self, name: str, caption: str, entries: Iterable[tuple[str, str]]) -> str:
        """Puts a list beside the tabs, and tells what is picked in it."""
        picker = Picker(caption, entries, self._narrowed.get(name, ""))

        def picked() -> None:
            self._narrowed[name] = picker.value
            self._go_to(self._part)

        picker.activated.connect(picked)
        picker.setFixedWidth(190)
        for made in (Label(caption, "caption"), picker):
            self._narrowings.addWidget(made)
            made.show()
        return str(picker.value)

    def _differences(self, found: _RankingResults) -> Iterator[QWidget]:
        assert self.analysis
        ranking = found.ranking
        every = tr("Neighbours in rank") if len(ranking.differences) > FEW_PAIRS else tr("All pairs")
        tested = {name for one in ranking.differences for name in (one.better, one.worse)}
        names = [(one.name, one.name) for one in ranking.systems if one.name in tested]
        system = self._narrowing("system", tr("Pairs of"), [("", every), *names])
        yield self._chart(self.analysis.systems.differences_chart(ranking, system))

    def _meetings(self, found: _RankingResults) -> Iterator[QWidget]:
        assert self.analysis
        yield self._chart(self.analysis.systems.head_to_head_chart(found.ranking))

    def _effects(self, found: _RankingResults) -> Iterator[QWidget]:
        assert self.analysis
        ranking = found.ranking
        said = [retold(one.sentence) for one in (ranking.slot, *ranking.style) if one]
        if "style" in found.options and not ranking.method.style:
            said.append(tr("Length and formatting are measured when the strengths hold them equal."))
        yield chart_card(self.shell, self.analysis.systems.effects_chart(ranking), None, *_lines(said))

    def _slices(self, found: _RankingResults) -> Iterator[QWidget]:
        assert self.analysis
        by = self._narrowing("by", tr("Slice by"), [(key, key) for key in found.keys])
        chosen = dict(self._chosen)

        def sliced(parts: tuple[Slice, ...]) -> None:
            found.slices[by] = parts
            self._go_to(self._part)

        if by not in found.slices:
            yield card(Label(tr("Ranking each slice…"), "muted"))
            self.compute(lambda analysis: analysis.systems.slices(by, **chosen), sliced)
            return
        parts = found.slices[by]
        systems = self.analysis.systems
        ranked = {one.value: one.ranking for one in parts if one.ranking}
        value = self._narrowing("slice", tr("Slice"), [("", tr("Side by side")), *((one, one) for one in ranked)])
        if ranking := ranked.get(value):
            yield card(*_lines(map(retold, (ranking.summary, ranking.basis, *ranking.notes))), gap=6)
            yield self._chart(replace(systems.chart(ranking), title=f"{by} = {value}"))
            return
        if ranked:
            yield self._chart(systems.slices_chart(found.ranking, parts, by))
        said = {one.value: retold(one.ranking.summary if one.ranking else one.note) for one in parts}
        yield _listing(tr("Each slice"), said)
