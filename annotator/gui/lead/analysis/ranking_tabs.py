"""The cards and charts on each tab of the Systems view."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from annotator.gui.lead.analysis import verdict_cards
from annotator.gui.lead.analysis.ranking_controls import RankingControls
from annotator.gui.lead.analysis.ranking_results import RankingResults
from annotator.gui.lead.leaderboard import cards as board_cards
from annotator.gui.lead.leaderboard.cards import BoardState
from annotator.gui.lead.result_views import View
from annotator.gui.widgets.basics import (
    STRETCH,
    Label,
    card,
    frame,
    row,
)
from annotator.gui.widgets.chart import chart_card
from annotator.gui.words import retold, tr
from annotator.lead.analysis.systems.records import FEW_PAIRS, Slice, SystemRanking
from annotator.lead.report.views import progress_chart
from annotator.model.charts import Chart
from annotator.tables import Analysis

TABS = {
    "ranking": tr("Ranking"),
    "differences": tr("Differences"),
    "progress": tr("Progress"),
    "passes": tr("pass@k and pass^k"),
    "meetings": tr("Head to head"),
    "effects": tr("Slot and style"),
    "slices": tr("Slices"),
    "outputs": tr("Each output"),
}


def _lines(texts: Iterable[str], role: str = "") -> list[QWidget]:
    return [Label(text, role, wrap=True) for text in texts if text]


def _listing(title: str, texts: Mapping[str, str]) -> QWidget:
    grid = QGridLayout()
    grid.setHorizontalSpacing(20)
    grid.setColumnStretch(1, 1)
    names = [name for name, text in texts.items() if text]
    for row_index, name in enumerate(names):
        label = Label(name, "strong")
        label.setMaximumWidth(280)
        grid.addWidget(label, row_index, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(Label(texts[name], wrap=True), row_index, 1)
    return card(Label(title, "heading"), grid)


@dataclass(frozen=True, kw_only=True)
class RankingTabs:
    """Builds the tabs of one ranking."""

    view: View
    analysis: Analysis
    results: RankingResults
    chosen: Mapping[str, Any]
    board: BoardState
    placed_system: str
    controls: RankingControls
    add_picker: Callable[[str, str, Iterable[tuple[str, str]]], str]
    choose_placement: Callable[[str], None]
    redraw: Callable[[], None]

    def available(self) -> dict[str, bool]:
        """Tell for each tab whether it has anything to show."""
        results = self.results
        ranking = self.results.ranking
        scored = any(system.rank for system in ranking.systems)
        return {
            "ranking": scored,
            "differences": bool(ranking.differences),
            "progress": scored and bool(self.board.added_later),
            "passes": bool(ranking.pass_rates),
            "meetings": bool(ranking.head_to_head),
            "effects": bool(ranking.slot or ranking.style),
            "slices": scored and bool(results.keys),
            "outputs": scored and bool(results.outputs),
        }

    def cards(self, tab: str) -> Iterator[QWidget]:
        """Build the cards of a tab."""
        builders = {
            "ranking": self._ranking,
            "differences": self._differences,
            "progress": self._progress,
            "passes": self._pass_charts,
            "meetings": self._head_to_head,
            "effects": self._effects,
            "slices": self._slices,
            "outputs": self._outputs,
        }
        return builders[tab]()

    def _chart(self, chart: Chart) -> QWidget:
        return chart_card(self.view.shell, chart, self.view.show_items if self.view.context else None)

    def _ranking(self) -> Iterator[QWidget]:
        systems = self.results.ranking.systems
        if any(system.rank for system in systems):
            yield self._chart(self.board.with_badges(self.analysis.systems.chart(self.results.ranking)))
        elif offers := self.controls.verdict_buttons(self.results.verdicts):
            yield frame("", row(*offers, STRETCH))
        yield from self._opponents(self.results.ranking)
        if rates := self.results.ranking.pass_rates:
            yield verdict_cards.pass_rates_card(rates)
        if breakdown := self.results.ranking.breakdown:
            yield self._chart(self.analysis.systems.breakdown_chart(breakdown))
        lists = {
            tr("What is missing"): {system.name: retold(system.missing_text) for system in systems},
            tr("Screened out"): {rater: retold(why) for rater, why in self.results.screened.items()},
            tr("The systems"): {
                system.name: f"{retold(system.note) if system.rank else ''} {system.configured}".strip()
                for system in systems
            },
        }
        for title, texts in lists.items():
            if any(texts.values()):
                yield _listing(title, texts)

    def _opponents(self, ranking: SystemRanking) -> Iterator[QWidget]:
        placement = self.board.placement(self.placed_system)
        if not (placement and self.view.context):
            return
        remark = ""
        if ranking.question != placement.question or self.chosen.keys() - {"question"}:
            remark = tr("These findings are on “{name}”, with the usual settings.", name=placement.question)
        yield board_cards.opponents_card(self.view.context, self.board, placement, remark, self.choose_placement)

    def _progress(self) -> Iterator[QWidget]:
        yield self._chart(self.board.with_badges(progress_chart(self.results.ranking, self.board.systems)))

    def _differences(self) -> Iterator[QWidget]:
        ranking = self.results.ranking
        default = tr("Neighbours in rank") if len(ranking.differences) > FEW_PAIRS else tr("All pairs")
        tested = {name for pair in ranking.differences for name in (pair.better, pair.worse)}
        names = [(system.name, system.name) for system in ranking.systems if system.name in tested]
        picked = self.add_picker("system", tr("Pairs of"), [("", default), *names])
        chart = self.analysis.systems.differences_chart(ranking, picked)
        yield self._chart(chart)
        if self.view.context and not ranking.automatic:
            labels = {line.label for line in chart.rows}
            pairs = [pair for pair in ranking.differences if f"{pair.better} over {pair.worse}" in labels]
            if open_pairs := board_cards.open_pairs_card(self.view.context, self.board, pairs, ranking.question):
                yield open_pairs

    def _pass_charts(self) -> Iterator[QWidget]:
        rates = self.results.ranking.pass_rates
        assert rates
        yield card(*_lines(map(retold, (rates.basis, *rates.notes))), gap=6)
        yield from map(self._chart, self.analysis.systems.pass_rate_charts(self.results.ranking))

    def _head_to_head(self) -> Iterator[QWidget]:
        yield self._chart(self.analysis.systems.head_to_head_chart(self.results.ranking))

    def _effects(self) -> Iterator[QWidget]:
        ranking = self.results.ranking
        sentences = [retold(effect.sentence) for effect in (ranking.slot, *ranking.style) if effect]
        if "style" in self.results.options and not ranking.method.style:
            sentences.append(tr("Length and formatting are measured when the strengths hold them equal."))
        yield chart_card(self.view.shell, self.analysis.systems.effects_chart(ranking), None, *_lines(sentences))

    def _outputs(self) -> Iterator[QWidget]:
        yield self._chart(self.analysis.systems.outputs_chart(self.results.ranking, self.results.outputs))

    def _slices(self) -> Iterator[QWidget]:
        by = self.add_picker("by", tr("Slice by"), [(key, key) for key in self.results.keys])
        chosen = dict(self.chosen)

        def sliced(parts: tuple[Slice, ...]) -> None:
            self.results.slices[by] = parts
            self.redraw()

        if by not in self.results.slices:
            yield card(Label(tr("Ranking each slice…"), "muted"))
            self.view.compute(lambda analysis: analysis.systems.slices(by, **chosen), sliced)
            return
        parts = self.results.slices[by]
        systems = self.analysis.systems
        ranked = {part.value: part.ranking for part in parts if part.ranking}
        value = self.add_picker("slice", tr("Slice"), [("", tr("Side by side")), *((name, name) for name in ranked)])
        if ranking := ranked.get(value):
            yield card(*_lines(map(retold, (ranking.summary, ranking.basis, *ranking.notes))), gap=6)
            yield self._chart(replace(systems.chart(ranking), title=f"{by} = {value}"))
            if ranking.pass_rates:
                yield verdict_cards.pass_rates_card(ranking.pass_rates)
            if ranking.breakdown:
                yield self._chart(systems.breakdown_chart(ranking.breakdown))
            return
        if ranked:
            yield self._chart(systems.slices_chart(self.results.ranking, parts, by))
        summaries = {part.value: retold(part.ranking.summary if part.ranking else part.note) for part in parts}
        yield _listing(tr("Each slice"), summaries)
