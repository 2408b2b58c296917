"""The report's options: how the systems are scored, and how the judges are tested."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from annotator.gui.lead.setup.controls import captioned
from annotator.gui.widgets.basics import Label, Picker, column, frame, text_box
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import retold, tr
from annotator.lead.analysis.systems.records import Basis, SystemRanking
from annotator.model.judges import EPSILON, Offer, Verdicts
from annotator.tables import Analysis

_BASES = {Basis.JUDGMENTS: tr("Planned judgments"), Basis.LABELS: tr("Final labels")}
_MARGINS = ((0.1, tr("A crowd (0.1)")), (0.15, tr("Skilled (0.15)")), (0.2, tr("Experts (0.2)")))


@dataclass(frozen=True, slots=True)
class ChosenReportOptions:
    scoring: dict[str, dict[str, Any]] = field(default_factory=dict)  # By question.
    epsilon: float = EPSILON
    unparsable: str | None = None
    own: dict[str, str] = field(default_factory=dict)
    verdicts: tuple[Verdicts, ...] = ()  # Of a table.

    def options(self, analysis: Analysis) -> dict[str, Any]:
        """For `report`."""
        judges = analysis.judges.joined((), self.verdicts) if self.verdicts else None
        terms = {"epsilon": self.epsilon, "unparsable": self.unparsable, "own": self.own}
        return {"scoring": self.scoring, "judges": judges, **terms}

    def offered(self, analysis: Analysis) -> "Offered":
        systems = analysis.systems
        names = () if systems.sealed else systems.questions()
        rankings = [(systems.ranking(one, **self.scoring.get(one, {})), systems.options(one)) for one in names]
        return Offered(rankings, analysis.judges.joined((), self.verdicts).offer())

    def scored(self, question: str, name: str, value: object) -> "ChosenReportOptions":
        """Another score has other settings."""
        kept = {key: one for key, one in self.scoring.get(question, {}).items() if name != "metric" or key == "on"}
        return replace(self, scoring=self.scoring | {question: kept | {name: value}})


@dataclass(frozen=True, slots=True)
class Offered:
    rankings: list[tuple[SystemRanking, list[str]]]  # Each with the options that can matter.
    judges: Offer


def _picker(caption: str, entries: Iterable[tuple[Any, str]], value: object, choose: Callable[[Any], None]) -> QWidget:
    picker = Picker(caption, entries, value)
    picker.activated.connect(lambda: choose(picker.value))
    return picker


def _typed(caption: str, value: str, hint: str, choose: Callable[[Any], None]) -> QWidget:
    box = text_box(caption, value, hint)

    def edited() -> None:
        if box.isModified():
            box.setModified(False)
            choose(box.text())

    box.editingFinished.connect(edited)
    return box


def _scoring(found: SystemRanking, options: list[str], choose: Callable[[str, Any], None]) -> Iterator[QWidget]:
    for one in found.settings:
        choices = [*[("", tr("None"))] * (not one.value), *((value, retold(words)) for value, words in one.choices)]
        if one.choices:
            yield _picker(retold(one.caption), choices, one.value, partial(choose, one.name))
        else:
            yield _typed(retold(one.caption), one.value, one.metavar, partial(choose, one.name))
    if "on" in options:
        yield _picker(tr("Based on"), _BASES.items(), found.method.on, partial(choose, "on"))
    if "baseline" in options and found.method.scoring.metric != "bradley-terry":
        systems = [("", tr("All systems")), *((name, name) for name in sorted(one.name for one in found.systems))]
        yield _picker(tr("Against"), systems, found.method.baseline, partial(choose, "baseline"))


def _testing(
    offer: Offer, chosen: ChosenReportOptions, change: Callable[[ChosenReportOptions], None]
) -> Iterator[QWidget]:
    def name_own(judge: str, system: str | None) -> None:
        change(replace(chosen, own={one: own for one, own in (chosen.own | {judge: system}).items() if own}))

    yield _picker(
        tr("The raters are (margin)"), _MARGINS, chosen.epsilon, lambda one: change(replace(chosen, epsilon=one))
    )
    asked = list(offer.values.values())
    values = [(None, tr("Wrong")), *((one, one) for one in asked[0] if all(one in other for other in asked))]
    yield _picker(
        tr("Unparsable verdicts are"), values, chosen.unparsable, lambda one: change(replace(chosen, unparsable=one))
    )
    systems = [(None, tr("None")), *((one, one) for one in offer.systems)]
    for judge in offer.judges if offer.systems and not offer.sealed else ():
        caption = tr("Own system of {judge}", judge=judge)
        yield _picker(caption, systems, chosen.own.get(judge), partial(name_own, judge))


def _group(title: str, controls: Iterable[QWidget]) -> QWidget:
    boxes = [frame("", captioned(one)) for one in controls]
    for one in boxes:
        one.setFixedWidth(210)
    return frame("", column(Label(title, "strong", wrap=True), Flow(*boxes, gap=12), gap=6))


def groups(
    offered: Offered, chosen: ChosenReportOptions, change: Callable[[ChosenReportOptions], None]
) -> Iterator[QWidget]:
    """One for each question that ranks systems, and one for the judges."""

    def choose(question: str, name: str, value: object) -> None:
        change(chosen.scored(question, name, value))

    for found, options in offered.rankings:
        yield _group(found.prompt or found.question, _scoring(found, options, partial(choose, found.question)))
    if offered.judges.values:
        yield _group(tr("Judges"), _testing(offered.judges, chosen, change))
