"""The screen of an expert who was sent a packet of cases."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar

from annotator.gui.expert.case_list import CaseList
from annotator.gui.expert.case_source import CaseSource, experts_of
from annotator.gui.expert.case_view import CaseView
from annotator.gui.rater.hub_autosync import PacketAutosync
from annotator.gui.rater.return_panel import way_back
from annotator.gui.shell import Handlers, Screen, Shell, top_bar
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, column, frame, row
from annotator.gui.words import tr, trn
from annotator.model.hub import Exchanged
from annotator.packet import CasePacket


class CasePacketScreen(Screen):
    def __init__(self, shell: Shell, packet: CasePacket, reopen: Callable[[], object]) -> None:
        """`reopen` makes the screen anew, when a hub has changed the form or the guideline."""
        super().__init__(shell)
        self._packet = packet
        self.returns = packet.returns
        self._reopen = reopen
        self._left = 0
        self._outdated = False
        self.courier = PacketAutosync(shell, packet.hub, self, lambda: self._left) if packet.hub else None
        if self.courier:
            self.courier.exchanged.connect(lambda news: shell.attempt(lambda: self._exchanged(news)))
        self._bar = QProgressBar()
        self.counts = Line(role="muted")
        self._ruled = Label(role="muted", wrap=True)
        self._bar.setTextVisible(False)
        self._bar.setFixedWidth(160)
        self._bar.setAccessibleName(tr("Progress"))
        self.way_back = way_back(shell, packet.returns, self.say, self.courier)
        headline = tr("No case waits for you at present") if self.courier else tr("All done. Thank you.")
        sheet = card(Label(headline, "title", wrap=True), self._ruled, self.way_back, gap=14)
        sheet.setFixedWidth(680)
        self._ending = frame("", column(STRETCH, row(STRETCH, sheet, STRETCH), STRETCH, STRETCH))

        self._desk = CaseSource(shell, packet, self.say, lambda _: None, self._count, self._changed, self._load)
        self.view = CaseView(self._desk, self._ending, expert=packet.expert)
        self.bench = self.view.bench
        self._so_far = shell.button("return")
        title = Line(packet.form.title, "strong")
        sending = self.courier.state if self.courier else self._so_far
        bar = top_bar(title, self._bar, self.counts, STRETCH, sending, *self.view.tools, shell.button("keys"))
        self.setLayout(column(bar, self.notice, (self.view, 1), gap=0))
        self._load()

    def _changed(self) -> None:
        if self.courier:
            self.courier.follow()
            QTimer.singleShot(0, self, lambda: self.shell.attempt(self._catch_up))
        self.way_back.refresh()

    def _exchanged(self, news: Exchanged) -> None:
        self._outdated |= bool(news.tasks or news.withdrawn)
        self.way_back.refresh()
        if self._ending.isVisible():
            self._catch_up()
        elif self.courier and self.courier.stopped:
            self.say(self.courier.trouble, "bad")

    def _catch_up(self) -> None:
        """Only between two cases, so that no half-made ruling is swept away."""
        if self.courier and self.courier.renewed:
            self._reopen()
        elif self._outdated:
            self._load()

    def set_active(self, active: bool) -> None:
        if active and self.courier:
            self.courier.touch()

    def _load(self) -> None:
        self._outdated = False
        self.view.wait()
        self._desk.work(self, lambda holder: CaseList(experts_of(holder).docket()), self.view.show_cases)

    def _count(self, left: int) -> None:
        self._left, progress = left, self._packet.progress()
        self._bar.setRange(0, max(progress.total, 1))
        self._bar.setValue(progress.done)
        done = f"{progress.done:,}"
        total = f"{progress.total:,}"
        self.counts.setText(tr("{done} of {all} ruled by {name}", done=done, all=total, name=self._packet.expert))
        self._ruled.setText(trn("You ruled on {n} case.", "You ruled on {n} cases.", progress.done))
        self._so_far.setVisible(bool(left and progress.done and not self.courier))

    def take_focus(self) -> None:
        self.view.take_focus()

    def press(self, key: str) -> bool:
        return self.view.press(key)

    def handlers(self) -> Handlers:
        ending: Handlers = {"submit": self.way_back.go_on} if self._ending.isVisible() else {}
        return self.way_back.handlers() | self.view.handlers() | ending

    def release(self) -> None:
        self.hide()
        if self.courier:
            self.courier.stop()
        self._packet.close()
