"""The card of the rounds page that starts a pilot, shows what it needs and extends it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QFrame, QLayout, QWidget

from annotator.gui.lead.analysis.agreement import lowest_of, plotted
from annotator.gui.lead.page import PageContext
from annotator.gui.lead.raters.page import names_in
from annotator.gui.lead.setup.controls import NumberBox, captioned
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, clear, column, frame, row, text_box
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import duration, retold, tr, trn
from annotator.lead.rounds.records import PILOT_ITEMS, PRECISION, Forecast, ItemsNeeded

_PRECISIONS = (0.15, 0.1, 0.075, PRECISION, 0.04, 0.03, 0.02, 0.01)


def more_caption(found: Forecast) -> str:
    return trn("Give out {n} more item", "Give out {n} more items", found.more_items or 0)


def _line(need: ItemsNeeded, lowest: float) -> tuple[str | QWidget | QLayout, ...]:
    one = need.agreement
    counts = (
        ("", "")
        if need.more_items is None
        else (f"{need.more_items:,}", f"{need.more_units:,}")
        if need.more_items
        else (tr("none"), "")
    )
    reached = "" if need.precision is None else f"±{need.precision:.3f}"
    return one.prompt, *plotted(one, lowest), f"{one.units:,}", reached, *counts


def _hours(found: Forecast) -> str:
    return " · ".join(
        tr(
            "{rater}: {time} for {tasks} tasks at {pace}",
            rater=one.rater,
            time=duration(one.hours * 3600),
            tasks=f"{one.tasks:,}",
            pace=duration(one.seconds_each),
        )
        for one in found.raters
        if one.hours and one.seconds_each
    )


class PilotCard(QFrame):
    def __init__(self, desk: PageContext, reload: Callable[[], None]) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._desk = desk
        self._body = column(gap=10)
        self._standing = Line(role="muted")
        self._size = NumberBox(tr("Items in the pilot"), PILOT_ITEMS, 1)
        self._names = text_box(tr("Raters, with commas"), hint=tr("Such as: r1, r2, r3"))
        self._naming = frame("", captioned(self._names))
        words = tr(
            "A pilot gives out a small random sample first, so that you can mend the guideline and learn how much "
            "work the study needs before you spend it."
        )
        self._starting = frame(
            "", column(Label(words, wrap=True), row(captioned(self._size), (self._naming, 1), STRETCH, gap=12), gap=10)
        )
        entries = [(one, tr("I want α within ±{n}", n=f"{one:g}")) for one in _PRECISIONS]
        self.precision = Picker(tr("Wanted precision"), entries, PRECISION)
        self.precision.setMinimumWidth(220)
        self.precision.activated.connect(lambda: reload())
        top = row(Label(tr("Pilot"), "heading"), (self._standing, 1), self.precision, gap=12)
        self.setLayout(column(top, self._starting, self._body, gap=10, margins=(16, 14)))

    def start(self) -> None:
        size = int(self._size.number)
        team = self._desk.study.team or names_in(self._names.text())
        if team:
            self._desk.write(self, tr("Giving out tasks…"), lambda study: study.rounds.pilot(size, team))
        else:
            self._names.setFocus()
            self._desk.say(tr("Name the raters first."), "warn")

    def extend(self, items: int | None) -> None:
        self._desk.write(self, tr("Giving out tasks…"), lambda study: study.rounds.extend(items))

    def show_forecast(self, found: Forecast, *, can_start: bool, offered: str) -> None:
        """`offered` is the caption of the page's primary button, which is not offered twice."""
        clear(self._body)
        answered = bool(found.back or any(one.agreement.units for one in found.questions))
        self._starting.setVisible(can_start)
        self._naming.setVisible(not self._desk.study.team)
        self.precision.setVisible(answered)
        counts = {"given": f"{found.given:,}", "all": f"{found.items:,}", "back": f"{found.back:,}"}
        self._standing.setText(tr("{given} of {all} items given out · {back} back", **counts))
        if can_start:
            return
        if answered:
            self._show_needs(found)
        else:
            words = tr("Once judgments are back, this says how many more items and hours the study needs.")
            self._body.addWidget(Label(words, "muted", wrap=True))
        left = found.items - found.given
        actions = {}
        if found.more_items:
            actions[more_caption(found)] = partial(self.extend, found.more_items)
        if left and left != found.more_items:
            actions[tr("Give out all the rest")] = partial(self.extend, None)
        if buttons := [self._desk.shell.action(name, act) for name, act in actions.items() if name != offered]:
            self._body.addLayout(row(*buttons, STRETCH))

    def _show_needs(self, found: Forecast) -> None:
        lowest = lowest_of(one.agreement for one in found.questions)
        header = (
            tr("Question"),
            "",
            tr("α in the first round"),
            tr("Judged twice"),
            tr("Precision"),
            tr("More items"),
            tr("More units"),
        )
        self._body.addLayout(grid(header, [_line(one, lowest) for one in found.questions], (3, 4, 0, 0, 0, 0, 0)))
        explained = tr(
            "α is agreement beyond chance, and precision is half the width of its 95% interval. More items make α "
            "surer, not higher. The forecast is an estimate, and gets better as they come back."
        )
        lines = [
            (retold(str(found)), ""),
            (_hours(found), "muted"),
            *((f"{one.agreement.prompt} · {retold(one.note)}", "muted") for one in found.questions if one.note),
            (explained, "small"),
        ]
        self._body.addLayout(column(*(Label(text, role, wrap=True) for text, role in lines if text), gap=4))
