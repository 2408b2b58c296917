"""The team: who rates, and how each does."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QLayout, QStackedWidget, QWidget

from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.raters.hours import HoursView
from annotator.gui.lead.raters.intake import IntakeView
from annotator.gui.lead.raters.rater_view import RaterView, barred
from annotator.gui.lead.raters.seats import SeatMaker, SeatsCard, call_spare, seat_mark
from annotator.gui.lead.raters.shared_packets import SharedPacketsCard
from annotator.gui.lead.status.overview import standing
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, row, scrolling, text_box, tip
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import duration, retold, tr, trn
from annotator.lead.raters.records import RaterReport, RaterTrait
from annotator.model.packets import Sent
from annotator.model.reports import Overview, RaterProgress
from annotator.model.seats import Role, Seat, SharedPacket
from annotator.study import Study

_AT_ONCE = 12  # Raters in view. Of more, those with a warning come first.
_NAME = 24


def names_in(text: str) -> list[str]:
    return list(
        dict.fromkeys(name.strip() for name in text.replace("،", ",").replace("，", ",").split(",") if name.strip())
    )


def _standing(study: Study) -> tuple[list[RaterReport], list[Seat], int, list[SharedPacket]]:
    seats = study.seats.all()
    return study.panel.reports(), seats, study.seats.vacancies() if seats else 0, study.seats.undecided()


def _write_packet(study: Study, rater: str, folder: Path) -> Sent:
    return study.post.send(folder, rater=rater)


class RatersPage(Page):
    def __init__(self, desk: PageContext, rate_as: Callable[[str], None]) -> None:
        super().__init__(desk)
        shell = desk.shell
        self._rate_as = rate_as
        self._table = column()
        self._retired_at = float("-inf")
        self._first = 0
        self._systems = 0
        self._raters: tuple[RaterProgress, ...] | None = None
        self._pooled: int | None = None
        self._reports: dict[str, RaterReport] | None = None
        self._open: str | None = None  # Whose page is in view.
        self._seats: dict[str, Seat] = {}
        self.names = text_box(tr("Names of new raters"), hint=tr("Names of new raters, with commas"))
        self.names.returnPressed.connect(self._add)
        adding = row(
            (self.names, 1),
            shell.action(tr("Add"), self._add),
            shell.action(tr("Give out tasks"), lambda: self._assign(None)),
            shell.action(tr("Level the loads"), lambda: self._assign(None, rebalance=True)),
        )
        advice = tr(
            "A retired rater’s judgments stay, and their undone tasks go to the others. “Level the loads” "
            "also moves undone tasks out of packets that were sent; send fresh ones afterwards."
        )
        self._summary = Line(role="muted")
        self._search = text_box(tr("Find a rater"))
        self._search.setVisible(False)
        self._search.textChanged.connect(lambda: self._turn_to(0))
        heading = row(Label(tr("Raters"), "heading"), (self._summary, 1), self._search, gap=12)
        heading.addWidget(shell.action(tr("Seats…"), self._open_seats, "link"))
        heading.addWidget(shell.action(tr("Hours worked"), self._open_hours, "link"))
        self._to_intake = shell.action(tr("Consent and intake"), self._open_intake, "link")
        heading.addWidget(self._to_intake)
        team = card(heading, self._table, adding, Label(advice, "small", wrap=True), gap=10)
        back = partial(self.open_rater, None)
        self._view = RaterView(self, back)
        self._stack = QStackedWidget()
        self._seats_card = SeatsCard(self)
        self._maker = SeatMaker(self, back)
        self._hours = HoursView(self, back)
        self._intake = IntakeView(self, back)
        self._shared_card = SharedPacketsCard(self)
        everyone = column(self._shared_card, self._seats_card, team, STRETCH, gap=12, margins=(20, 16))
        self._stack.addWidget(scrolling(everyone))
        for view in (self._view, self._maker, self._hours, self._intake):
            self._stack.addWidget(view)
        self.setLayout(column(self._stack))

    def load(self) -> None:
        self._reports = None
        self.read(_standing, lambda found: self._show_reports(*found))
        self._to_intake.setVisible(bool(self.desk.study.form.intake))
        if isinstance(view := self._stack.currentWidget(), HoursView | IntakeView):
            view.load()

    def _open_intake(self) -> None:
        self._intake.load()
        self._stack.setCurrentWidget(self._intake)
        self.setFocus()

    def _open_seats(self) -> None:
        self._maker.prepare(self._systems, first=not self._seats)
        self._stack.setCurrentWidget(self._maker)
        self.setFocus()

    def _open_hours(self) -> None:
        self._hours.load()
        self._stack.setCurrentWidget(self._hours)
        self.setFocus()

    def show_overview(self, overview: Overview) -> None:
        self._pooled = overview.pooled
        self._systems = overview.systems
        if self._raters != overview.raters:
            self._raters = overview.raters
            self._show()

    def _show_reports(
        self, reports: list[RaterReport], seats: list[Seat], vacancies: int, shared: list[SharedPacket]
    ) -> None:
        self._shared_card.show_copies(shared)
        self._seats = {one.name: one for one in seats}
        self._seats_card.show_seats(seats, vacancies)
        self._raters, self._reports = tuple(one.progress for one in reports), {one.name: one for one in reports}
        self._show()

    def _report(self, name: str) -> RaterReport | None:
        return (self._reports or {}).get(name)

    def open_rater(self, name: str | None) -> None:
        """With None, the list of all."""
        self._open = name
        self._stack.setCurrentIndex(0)
        self._show()
        self.setFocus()

    def press(self, key: str) -> bool:
        if leaving := key == "Esc" and self._stack.currentIndex() > 0:
            self.open_rater(None)
        return leaving

    def _show(self) -> None:
        if one := next((one for one in self._raters or () if one.name == self._open), None):
            self._view.show_rater(one, self._report(one.name), self._seats.get(one.name))
        else:
            self._open = None
            self._list()
        if self._stack.currentWidget() not in (self._maker, self._hours, self._intake):
            self._stack.setCurrentIndex(one is not None)

    def _turn_to(self, first: int) -> None:
        self._first = first
        self._list()

    def _list(self) -> None:
        clear(self._table)
        raters = list(self._raters or ())
        warned = {name for name, report in (self._reports or {}).items() if report.warnings}
        words = trn("{n} has a warning.", "{n} have a warning.", len(warned)) * bool(warned)
        words += " " + tr("Click a name for the figures.")
        self._summary.setText((tr("Measuring…") if self._reports is None else words.strip()) * bool(raters))
        self._search.setVisible(len(raters) > _AT_ONCE)
        if not raters:
            words = tr("No one is rating yet. Type the names below; each is given a share of the tasks.")
            seats = self.shell.action(tr("No names yet? Make numbered seats"), self._open_seats, "link")
            self._table.addLayout(row(Label(words, "muted"), seats, STRETCH))
            return
        if len(raters) > _AT_ONCE:
            sought = self._search.text().strip().casefold()
            raters = [one for one in raters if sought in self._called(one.name).casefold()]
            raters.sort(key=lambda one: one.name not in warned)
        first = self._first = self._first if self._first < len(raters) else 0
        shown = raters[first : first + _AT_ONCE]
        header = tr("Rater"), tr("Done"), tr("Skipped"), tr("Median time"), tr("Gold"), "", "", ""
        self._table.addLayout(grid(header, map(self._line, shown), (2, 1, 1, 1, 1, 0, 2, 0)))
        if len(raters) > _AT_ONCE:
            place = tr("{first} to {last} of {all}", first=first + 1, last=first + len(shown), all=len(raters))
            turns = ((tr("Previous"), first - _AT_ONCE), (tr("Next"), first + _AT_ONCE))
            buttons = [
                self.shell.action(caption, partial(self._turn_to, at), "link")
                for caption, at in turns
                if 0 <= at < len(raters)
            ]
            self._table.addLayout(row(Label(place, "muted"), *buttons, STRETCH))

    def _called(self, name: str) -> str:
        seat = self._seats.get(name)
        return f"{name} · {seat.person}" if seat and seat.person else name

    def _line(self, one: RaterProgress) -> tuple[str | QWidget | QLayout, ...]:
        report = self._report(one.name)
        right, answers = report.total(RaterTrait.GOLD) if report else (0, 0)
        headlines = [retold(sign.headline) for sign in report.warnings] if report else []
        warning = Line(f"⚠ {' · '.join(dict.fromkeys(headlines))}" * bool(headlines), "strong")
        warning.setToolTip(tip("\n".join(headlines)))
        called = self._called(one.name)
        name = self.shell.action(
            called if len(called) <= _NAME else called[: _NAME - 1] + "…",
            partial(self.open_rater, one.name),
            "link",
        )
        return (
            row(name, STRETCH),
            f"{one.done:,}" + f" / {one.tasks:,}" * (self._pooled is None),
            f"{one.skipped:,}",
            duration(one.median_seconds) if one.median_seconds else "",
            f"{right:,} / {answers:,}" * bool(answers),
            barred(one) or seat_mark(self._seats.get(one.name)) or standing(one, pooled=bool(self._pooled)),
            warning,
            "" if one.set_aside else self._actions(one),
        )

    def _actions(self, one: RaterProgress) -> QLayout:
        offered = (
            {tr("Rate as"): self._rate_as, tr("Packet…"): self._packet, tr("Retire"): self._retire}
            if one.active
            else {tr("Take on"): self._take_on}
        )
        if (seat := self._seats.get(one.name)) and seat.role is not Role.SEAT:
            offered = {}
        elif seat and one.active and not seat.complete:
            offered = {tr("Call a spare"): self._call_spare, **offered}
        buttons = [self.shell.action(caption, partial(action, one.name), "link") for caption, action in offered.items()]
        for button in buttons:
            button.setAccessibleDescription(one.name)
        return row(STRETCH, *buttons)

    def _assign(self, team: list[str] | None, *, rebalance: bool = False) -> None:
        self.desk.write(
            self, tr("Giving out tasks…"), lambda study: study.assign(team, rebalance=rebalance), self.names.clear
        )

    def _add(self) -> None:
        if names := names_in(self.names.text()):
            self._assign([*self.desk.study.team, *names])
        else:
            self.names.setFocus()

    def _take_on(self, name: str) -> None:
        self._assign([*self.desk.study.team, name])

    def _deliberate(self) -> bool:
        """The rows move as one is retired, so the second half of a double click would land on someone else."""
        if single := time.monotonic() - self._retired_at > QApplication.doubleClickInterval() / 500:
            self._retired_at = time.monotonic()
        return single

    def _call_spare(self, name: str) -> None:
        if self._deliberate():
            call_spare(self, name)

    def _retire(self, name: str) -> None:
        if self._deliberate():
            self._assign([one for one in self.desk.study.team if one != name])

    def _packet(self, name: str) -> None:
        for folder in self.shell.ask_folder(self, tr("The folder for the packet")):
            self.desk.write(self, tr("Writing the packet…"), partial(_write_packet, rater=name, folder=folder))
