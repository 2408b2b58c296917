"""Writes the team's packets and updates, and sets their limits and their seal."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from annotator.gui.lead.page import PageContext
from annotator.gui.lead.setup.controls import NumberBox
from annotator.gui.lead.setup.quality_controls import explained
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, check_box, clear, column, frame, row, text_box
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import retold, tr, trn
from annotator.model.packets import Delivered, PacketKind, Sent
from annotator.study import Study

_LISTED = 60


def _words(sent: Sent, folder: Path, parcel: PacketKind) -> str:
    """Say what was written, and what the lead should do with it."""
    written = [file for file in sent.files if not file.already_there]
    notices = [retold(notice) for notice in sent.notices]
    if up_to_date := len(sent.files) - len(written):
        kept = trn(
            "{n} packet in {folder} is up to date.",
            "{n} packets in {folder} are up to date.",
            up_to_date,
            folder=folder,
        )
        notices.insert(0, kept)
    number = len(written)
    raters = len({file.rater for file in written})
    if number > raters:
        words = trn(
            "Wrote {n} file to {folder}.",
            "Wrote {n} files to {folder}. Send each rater those with their name: they open the packet first.",
            number,
            folder=folder,
        )
    elif parcel is PacketKind.UPDATE:
        words = trn("Wrote {n} update to {folder}.", "Wrote {n} updates to {folder}.", number, folder=folder)
    else:
        words = trn(
            "Wrote {n} packet to {folder}. Send each rater their own, with the page on how to start.",
            "Wrote {n} packets to {folder}. Send each rater their own, with the page on how to start.",
            number,
            folder=folder,
        )
    return " ".join([words, *notices] if number else notices)


class SendCard(QWidget):
    def __init__(self, desk: PageContext) -> None:
        super().__init__()
        self._desk = desk
        shell = desk.shell
        path = desk.study.path.absolute()
        self.folder = path.with_name(f"{path.stem}-packets")
        self._folder = Line(str(self.folder), "strong")
        self._table = column()
        words = tr(
            "A packet is one rater’s blind file, with their earlier work. "
            "An update carries only what they lack, and joins their packet when they open it."
        )
        place = row(
            (self._folder, 1),
            shell.action(tr("Change…"), self._change_folder, "link"),
            shell.action(tr("Show"), self._show_folder, "link"),
        )
        self._updates = shell.button("send_updates")
        self._updates.hide()
        buttons = row(shell.button("send", tr("Send packets"), "primary"), self._updates, STRETCH)
        sending = card(Label(tr("Send"), "heading"), Label(words, "muted", wrap=True), place, buttons, gap=10)
        self.delivered = card(Label(tr("Sent so far"), "heading"), self._table)
        self.delivered.hide()
        self.setLayout(column(sending, self._options(), gap=12))

    def _options(self) -> QWidget:
        post = self._desk.study.post
        attempt = self._desk.shell.attempt
        limits = post.limits()
        self._tasks = NumberBox(tr("Most tasks in a file"), limits.max_tasks, 0)
        self._megabytes = NumberBox(tr("Most megabytes in a file"), limits.max_megabytes, 0, decimals=1)
        self._pixels = NumberBox(tr("Most pixels on an image’s side"), limits.max_pixels, 0)
        for box in (self._tasks, self._megabytes, self._pixels):
            box.setSpecialValueText(tr("Off"))
            box.editingFinished.connect(partial(attempt, self._keep_limits))
        self._one = check_box(tr("One batch at a time"))
        self._seal = check_box(tr("Seal with a passphrase"), bool(post.passphrase))
        self._seal.clicked.connect(lambda on: attempt(partial(self._set_seal, on)))
        self._phrase = text_box(tr("Passphrase"), post.passphrase or "")
        self._phrase.editingFinished.connect(lambda: attempt(self._keep_phrase))
        advice = Label(
            tr("Tell it to raters by another way than the files. You can type your own."), "small", wrap=True
        )
        self._sealing = frame("", column(self._phrase, advice, gap=4, margins=(26, 0)))
        self._sealing.setVisible(bool(post.passphrase))
        rows = [
            explained(self._tasks, tr("The rest follow as numbered updates.")),
            explained(self._megabytes, tr("For mail, or a slow line.")),
        ]
        form = self._desk.study.form
        if any(one and one.kind == "image" for one in (*form.fields, form.outputs)):
            rows.append(explained(self._pixels, tr("Larger images are scaled down. Marks keep the original’s pixels.")))
        return card(
            Label(tr("Large or private studies"), "heading"),
            *rows,
            explained(self._one, tr("Write only each rater’s next file. The rest can still go to others.")),
            explained(self._seal, tr("Packets, updates and returns are encrypted, in the age format.")),
            self._sealing,
            gap=10,
        )

    def _keep_limits(self) -> None:
        self._desk.study.post.limits(
            max_tasks=int(self._tasks.number), max_megabytes=self._megabytes.number, max_pixels=int(self._pixels.number)
        )

    def _set_seal(self, on: bool) -> None:
        post = self._desk.study.post
        try:
            post.seal() if on else post.stop_sealing()
        finally:
            self._phrase.setText(post.passphrase or "")
            self._seal.setChecked(bool(post.passphrase))
            self._sealing.setVisible(bool(post.passphrase))

    def _keep_phrase(self) -> None:
        if self._seal.isChecked():
            self._desk.study.post.seal(self._phrase.text())

    def show_delivered(self, raters: list[Delivered]) -> None:
        clear(self._table)
        for part in (self._updates, self.delivered):
            part.setVisible(any(one.sent for one in raters))
        if not any(one.sent for one in raters):
            return

        def line(one: Delivered) -> tuple[str | QWidget, ...]:
            again = self._desk.shell.action(tr("Again…"), lambda: self._offer_again(one, again), "link")
            again.setAccessibleDescription(one.rater)
            return one.rater, str(one.sent or ""), str(one.opened or ""), f"{one.unsent:,}", again

        header = tr("Rater"), tr("Last number"), tr("Known to have"), tr("Unsent tasks"), ""
        self._table.addLayout(grid(header, map(line, raters[:_LISTED]), (2, 1, 1, 1, 0)))
        if more := len(raters[_LISTED:]):
            self._table.addWidget(Label(trn("and {n} more", "and {n} more", more), "muted"))

    def _offer_again(self, one: Delivered, button: QWidget) -> None:
        """For a file that was lost on the way."""
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)

        def offer(caption: str, since: int | None) -> None:
            def work(study: Study) -> Sent:
                return study.post.send(self.folder, rater=one.rater, since=since)

            menu.addAction(caption, partial(self._write, work, PacketKind.UPDATE if since else PacketKind.TASKS))

        offer(tr("The whole packet"), None)
        for number in range(one.sent, max(one.opened, one.sent - 20, 1) - 1, -1):
            offer(tr("An update since number {number}", number=number), number)
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def send(self, *, update: bool = False) -> None:
        self._keep_limits()
        self._keep_phrase()
        folder = self.folder
        batches = 1 if self._one.isChecked() else None

        def work(study: Study) -> Sent:
            with study.together():
                notices = study.assign().notices
                sent = study.post.send(folder, update=update, batches=batches)
            sent.notices += notices
            return sent

        self._write(work, PacketKind.UPDATE if update else PacketKind.TASKS)

    def _write(self, work: Callable[[Study], Sent], parcel: PacketKind) -> None:
        folder = self.folder
        self._desk.write(self, tr("Writing packets…"), lambda study: _words(work(study), folder, parcel))

    def _change_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, tr("The folder for packets"), str(self.folder.parent)):
            self.folder = Path(name)
            self._folder.setText(name)

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.folder if self.folder.is_dir() else self.folder.parent))
