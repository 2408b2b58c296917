"""The controls that choose how the Systems view ranks."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from annotator.gui.lead.analysis import verdict_cards
from annotator.gui.lead.analysis.ranking_results import RankingResults
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import (
    Label,
    Picker,
    check_box,
    column,
    frame,
    text_box,
)
from annotator.gui.words import retold, tr
from annotator.lead.analysis.systems.records import Basis

_BASES = {Basis.JUDGMENTS: tr("Planned judgments"), Basis.LABELS: tr("Final labels")}
_MOST_BUTTONS = 3


def _captioned(control: QWidget) -> QWidget:
    control.setFixedWidth(210)
    return frame("", column(Label(control.accessibleName(), "caption"), control, gap=4))


class RankingControls:
    """Builds controls that pass an option's name and its new value to `choose`."""

    def __init__(self, shell: Shell, choose: Callable[[str, object], None]) -> None:
        self._shell = shell
        self._choose = choose

    def _picker(self, name: str, caption: str, entries: Iterable[tuple[Any, str]], value: object) -> QWidget:
        picker = Picker(caption, entries, value)
        picker.activated.connect(lambda: self._choose(name, picker.value))
        return _captioned(picker)

    def _text_box(self, name: str, caption: str, value: str, hint: str) -> QWidget:
        box = text_box(caption, value, hint)

        def edited() -> None:
            if box.isModified():
                box.setModified(False)
                self._choose(name, box.text())

        box.editingFinished.connect(edited)
        return _captioned(box)

    def passing_box(self, passing: str) -> QWidget:
        """Build the box for the values of a verdict that count as a pass."""
        return _captioned(verdict_cards.passing_box(passing, partial(self._choose, "passing")))

    def _switch(self, name: str, caption: str, on: bool) -> QWidget:
        box = check_box(caption, on)
        box.clicked.connect(lambda: self._choose(name, box.isChecked()))
        box.setMinimumHeight(30)
        return frame("", column(Label(" ", "caption"), box, gap=4))

    def for_ranking(self, results: RankingResults, passing: str) -> Iterator[tuple[str, QWidget]]:
        """Yield the controls that bear on this ranking, each with its option's name."""
        ranking = results.ranking
        method = results.ranking.method
        questions = results.questions | {name: retold(caption) for name, caption in results.verdicts.items()}
        if len(questions) > 1:
            yield "question", self._picker("question", tr("Question"), questions.items(), ranking.question)
        if "passing" in results.options:
            yield "passing", self.passing_box(passing)
        for setting in ranking.settings:
            if setting.choices:
                choices = [(value, retold(caption)) for value, caption in setting.choices]
                if setting.value not in dict(choices):
                    choices.insert(0, ("", tr("None")))
                yield setting.name, self._picker(setting.name, retold(setting.caption), choices, setting.value)
            else:
                yield (
                    setting.name,
                    self._text_box(setting.name, retold(setting.caption), setting.value, setting.metavar),
                )
        by_strength = method.scoring.metric == "bradley-terry"
        if "on" in results.options:
            yield "on", self._picker("on", tr("Based on"), _BASES.items(), method.on)
        if "style" in results.options and by_strength:
            yield "style", self._switch("style", tr("Hold length and style equal"), method.style)
        if "baseline" in results.options and not by_strength:
            names = sorted(system.name for system in ranking.systems)
            systems = [("", tr("All systems")), *((name, name) for name in names)]
            yield "baseline", self._picker("baseline", tr("Against"), systems, method.baseline)
        if "keep_excluded" in results.options and method.on is Basis.JUDGMENTS:
            yield "keep_excluded", self._switch("keep_excluded", tr("Count excluded items"), method.keep_excluded)

    def verdict_buttons(self, verdicts: Iterable[str]) -> list[QWidget]:
        """Build a button for each of the first automatic verdicts, which ranks by it."""
        return [
            self._shell.action(
                tr("Rank by the automatic verdict “{key}”", key=key), partial(self._choose, "question", key)
            )
            for key in list(verdicts)[:_MOST_BUTTONS]
        ]
