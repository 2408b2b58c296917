"""The card that collects the work that comes back: dropped, chosen, or found in a watched folder."""

from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.background_jobs import Job
from annotator.gui.lead.page import PageContext
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, pill, row
from annotator.gui.words import retold, tr, trn
from annotator.model.experts import RulingsReceipt
from annotator.model.results import Collected, Receipt
from annotator.study import Study, Watcher

_WATCH_INTERVAL = 2000  # Milliseconds between two looks at the watched folder.
_LISTED = 40


class CollectCard(QWidget):
    """Collects packets and returns, lists their receipts, and watches a shared folder."""

    def __init__(self, context: PageContext) -> None:
        super().__init__()
        self._context = context
        shell = context.shell
        self._receipts = column(gap=6)
        self._receipt_by_path: dict[Path, Receipt] = {}
        self._watcher: Watcher | None = None
        self._job: Job | None = None
        self.timer = QTimer(self, interval=_WATCH_INTERVAL)
        self.timer.timeout.connect(self._check_folder)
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
        self._problem = Label(role="problem", wrap=True)
        self._choose = shell.action(tr("Choose a folder…"), self._ask_folder)
        self._stop = shell.action(tr("Stop watching"), lambda: self._watch(None), "link")
        watching = card(
            Label(tr("Watch a shared folder"), "heading"),
            Label(words, "muted", wrap=True),
            row(self._choose, (self._folder, 1), self._stop),
            self._problem,
            gap=10,
        )
        self.setLayout(column(watching, collecting, gap=12))
        self._update_watcher()

    def _ask_folder(self) -> None:
        for folder in self._context.shell.ask_folder(self, tr("The folder that returns arrive in")):
            self._watch(folder)

    def _watch(self, folder: Path | None) -> None:
        self._context.study.post.watch(folder)
        self._update_watcher()

    def _update_watcher(self) -> None:
        folder = self._context.study.post.watched
        self._watcher = Watcher(folder) if folder else None
        self._folder.setText(str(folder or ""))
        self._choose.setVisible(not folder)
        self._stop.setVisible(bool(folder))
        self._problem.say("")
        if folder:
            self.timer.start()
        else:
            self.timer.stop()

    def _check_folder(self) -> None:
        work = self._context.shell.work
        watcher = self._watcher
        if not watcher or work.blocking or self._job in work.jobs or not self._context.may_interrupt():
            return

        def look(study: Study) -> Collected | str:
            try:
                return study.post.look(watcher)
            except AnnotatorError as error:
                return str(error)

        self._job = self._context.work(self, look, self._show_arrivals)

    def _show_arrivals(self, result: Collected | str) -> None:
        self._problem.say(retold(result) if isinstance(result, str) else "")
        if isinstance(result, Collected) and result.receipts:
            self._list_receipts(result, tr("Not yet"))
            if news := tuple(receipt for receipt in result.receipts if not receipt.refusal):
                self._announce(Collected(news))

    def collect(self, paths: list[Path]) -> None:
        """Collect files in the background, and list their receipts in place of the earlier ones."""

        def done(collected: Collected) -> None:
            self._receipt_by_path.clear()
            self._list_receipts(collected, tr("Refused"))
            self._announce(collected)

        self._context.work(self, lambda study: study.collect(*paths), done, tr("Collecting…"))

    def _list_receipts(self, collected: Collected, refusal_caption: str) -> None:
        """Add receipts to the list, which has the refused ones first and then the newest."""
        for receipt in collected.receipts:
            self._receipt_by_path.pop(receipt.path, None)  # So that it counts as the newest.
            self._receipt_by_path[receipt.path] = receipt
        clear(self._receipts)
        refused_last = sorted(self._receipt_by_path.values(), key=lambda receipt: bool(receipt.refusal))
        for receipt in refused_last[::-1][:_LISTED]:
            if receipt.refusal:
                mark = pill(refusal_caption, "warn")
            elif receipt.unusable:
                mark = pill(tr("In part"), "warn")
            elif receipt.still_out:
                mark = pill(tr("Nothing new"), "warn")
            else:
                mark = pill(tr("✓ Taken"), "good")
            words = retold(str(receipt)).replace(str(receipt.path), receipt.path.name)
            self._receipts.addLayout(row(mark, (Label(words, wrap=True), 1)))

    def _announce(self, collected: Collected) -> None:
        self._context.changed()
        taken = len(collected.receipts) - len(collected.refused)
        packets = {
            receipt.rater for receipt in collected.receipts if not receipt.refusal
        }  # A return is of the same packet.
        words = (
            trn("{n} new judgment came in", "{n} new judgments came in", collected.new - collected.revised)
            + " "
            + trn("from {n} packet.", "from {n} packets.", len(packets))
        )
        if collected.revised:
            words += " " + trn("{n} answer was revised.", "{n} answers were revised.", collected.revised)
        if ruled := [receipt for receipt in collected.receipts if isinstance(receipt, RulingsReceipt)]:
            rulings = trn(
                "{n} new ruling came in.", "{n} new rulings came in.", sum(receipt.rulings for receipt in ruled)
            )
            words = rulings if len(ruled) == taken and not collected.new else f"{words} {rulings}"
        remarks = [retold(str(receipt)) for receipt in collected.receipts if receipt.remarkable]
        self._context.say("\n".join([words, *remarks]), "warn" if remarks else "good")
