"""Takes in the work that comes back: dropped, chosen, or found in a watched folder."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.background_jobs import Job
from annotator.gui.lead.page import PageContext
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, pill, row
from annotator.gui.words import retold, tr, trn
from annotator.model.experts import RulingsReceipt
from annotator.model.reports import Collected, Receipt
from annotator.study import Study, Watcher

_EVERY = 2000  # Milliseconds between two looks at the watched folder.
_LISTED = 40


class CollectCard(QWidget):
    def __init__(self, desk: PageContext) -> None:
        super().__init__()
        self._desk = desk
        shell = desk.shell
        self._receipts = column(gap=6)
        self._listed: dict[Path, Receipt] = {}
        self._watcher: Watcher | None = None
        self._job: Job | None = None
        self.timer = QTimer(self, interval=_EVERY)
        self.timer.timeout.connect(self._look)
        words = tr("Drop returns or packets on this window, finished or not, as often as you like.")
        collecting = card(
            Label(tr("Collect"), "heading"),
            Label(words, "muted", wrap=True),
            row(shell.button("collect"), STRETCH),
            self._receipts,
            gap=10,
        )
        words = tr("While this study is open, returns are collected from it as they arrive. Nothing in it is changed.")
        self._folder = Line(role="strong")
        self._trouble = Label(role="problem", wrap=True)
        self._choose = shell.action(tr("Choose a folder…"), self._ask_folder)
        self._stop = shell.action(tr("Stop watching"), lambda: self._watch(None), "link")
        watching = card(
            Label(tr("Watch a shared folder"), "heading"),
            Label(words, "muted", wrap=True),
            row(self._choose, (self._folder, 1), self._stop),
            self._trouble,
            gap=10,
        )
        self.setLayout(column(watching, collecting, gap=12))
        self._follow()

    def _ask_folder(self) -> None:
        for folder in self._desk.shell.ask_folder(self, tr("The folder that returns arrive in")):
            self._watch(folder)

    def _watch(self, folder: Path | None) -> None:
        self._desk.study.post.watch(folder)
        self._follow()

    def _follow(self) -> None:
        folder = self._desk.study.post.watched
        self._watcher = Watcher(folder) if folder else None
        self._folder.setText(str(folder or ""))
        self._choose.setVisible(not folder)
        self._stop.setVisible(bool(folder))
        self._trouble.say("")
        self.timer.start() if folder else self.timer.stop()

    def _look(self) -> None:
        work = self._desk.shell.work
        watcher = self._watcher
        if not watcher or work.blocking or self._job in work.jobs or not self._desk.at_leisure():
            return

        def look(study: Study) -> Collected | str:
            try:
                return study.post.look(watcher)
            except AnnotatorError as error:
                return str(error)

        self._job = self._desk.work(self, look, self._looked)

    def _looked(self, found: Collected | str) -> None:
        self._trouble.say(retold(found) if isinstance(found, str) else "")
        if isinstance(found, Collected) and found.receipts:
            self._list(found, tr("Not yet"))
            if news := tuple(one for one in found.receipts if not one.refusal):
                self._announce(Collected(news))

    def collect(self, paths: list[Path]) -> None:
        def done(collected: Collected) -> None:
            self._listed.clear()
            self._list(collected, tr("Refused"))
            self._announce(collected)

        self._desk.work(self, lambda study: study.collect(*paths), done, tr("Collecting…"))

    def _list(self, collected: Collected, refused: str) -> None:
        for one in collected.receipts:
            self._listed.pop(one.path, None)
            self._listed[one.path] = one
        clear(self._receipts)
        for one in sorted(self._listed.values(), key=lambda one: bool(one.refusal))[::-1][:_LISTED]:
            mark = pill(tr("✓ Taken"), "good")
            if one.refusal or one.unusable:
                mark = pill(refused if one.refusal else tr("In part"), "warn")
            words = retold(str(one)).replace(str(one.path), one.path.name)
            self._receipts.addLayout(row(mark, (Label(words, wrap=True), 1)))

    def _announce(self, collected: Collected) -> None:
        self._desk.changed()
        taken = len(collected.receipts) - len(collected.refused)
        packets = {one.rater for one in collected.receipts if not one.refusal}  # A return is of the same packet.
        words = (
            trn("{n} new judgment came in", "{n} new judgments came in", collected.new)
            + " "
            + trn("from {n} packet.", "from {n} packets.", len(packets))
        )
        if ruled := [one for one in collected.receipts if isinstance(one, RulingsReceipt)]:
            rulings = trn("{n} new ruling came in.", "{n} new rulings came in.", sum(one.rulings for one in ruled))
            words = rulings if len(ruled) == taken and not collected.new else f"{words} {rulings}"
        others = [retold(str(one)) for one in collected.receipts if one.remarkable]
        self._desk.say("\n".join([words, *others]), "warn" if others else "good")
