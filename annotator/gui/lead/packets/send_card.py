"""The card that writes the team's packets and updates, and sets their limits and their passphrase."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QWidget

from annotator.gui.lead.packets.browser_card import BrowserCard
from annotator.gui.lead.packets.folders import PacketFolders
from annotator.gui.lead.page import PageContext
from annotator.gui.lead.setup.controls import NumberBox
from annotator.gui.lead.setup.quality_controls import explained
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, check_box, clear, column, frame, row, text_box
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import retold, tr, trn
from annotator.model.packets import Delivered, PacketKind, Sent
from annotator.study import Study

_LISTED = 60


def _describe_sent(sent: Sent, folder: Path, kind: PacketKind) -> str:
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
    elif kind is PacketKind.UPDATE:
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
    """Writes packets to `folder`. The page places `delivered`, the card of what was sent so far."""

    def __init__(self, context: PageContext) -> None:
        super().__init__()
        self._context = context
        shell = context.shell
        self._folders = PacketFolders(context)
        self.folder = self._folders.team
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
        buttons = row(shell.button("send", look="primary"), self._updates, STRETCH)
        sending = card(
            Label(tr("Packets to send"), "heading"), Label(words, "muted", wrap=True), place, buttons, gap=10
        )
        self.delivered = card(Label(tr("Created so far"), "heading"), self._table)
        self.delivered.hide()
        self._browser = BrowserCard(context)
        self.setLayout(column(sending, self._browser, self._options_card(), gap=12))

    def _options_card(self) -> QWidget:
        post = self._context.study.post
        attempt = self._context.shell.attempt
        limits = self._shown_limits = post.limits()
        self._shown_passphrase = post.passphrase
        self._tasks = NumberBox(tr("Most tasks in a file"), limits.max_tasks, 0)
        self._megabytes = NumberBox(tr("Most megabytes in a file"), limits.max_megabytes, 0, decimals=1)
        self._pixels = NumberBox(tr("Most pixels on an image’s side"), limits.max_pixels, 0)
        for box in (self._tasks, self._megabytes, self._pixels):
            box.setSpecialValueText(tr("Off"))
            box.editingFinished.connect(partial(attempt, self._save_limits))
        self._one_batch = check_box(tr("One batch at a time"))
        self._seal = check_box(tr("Encrypt with a passphrase"), bool(post.passphrase))
        self._seal.clicked.connect(lambda on: attempt(partial(self._set_seal, on)))
        self._passphrase = text_box(tr("Passphrase"), post.passphrase or "")
        self._passphrase.editingFinished.connect(lambda: attempt(self._save_passphrase))
        advice = Label(
            tr("Tell it to raters by another way than the files. You can type your own."), "small", wrap=True
        )
        self._sealing = frame("", column(self._passphrase, advice, gap=4, margins=(26, 0)))
        self._sealing.setVisible(bool(post.passphrase))
        rows = [
            explained(self._tasks, tr("The rest follow in numbered files.")),
            explained(self._megabytes, tr("For mail, or a slow line.")),
        ]
        form = self._context.study.form
        if any(field and field.kind == "image" for field in (*form.fields, form.outputs)):
            rows.append(explained(self._pixels, tr("Larger images are scaled down. Marks keep the original’s pixels.")))
        return card(
            Label(tr("Large or private studies"), "heading"),
            *rows,
            explained(self._one_batch, tr("Write only each rater’s next file. The rest can still go to others.")),
            explained(self._seal, tr("Packets, updates and returns are encrypted, in the age format.")),
            self._sealing,
            gap=10,
        )

    def _save_limits(self) -> None:
        """Store the limits that the lead changed here. Another program may have set the others meanwhile."""
        shown = self._shown_limits
        tasks = int(self._tasks.number)
        megabytes = self._megabytes.number
        pixels = int(self._pixels.number)
        self._context.study.post.limits(
            max_tasks=None if tasks == shown.max_tasks else tasks,
            max_megabytes=None if megabytes == round(shown.max_megabytes, 1) else megabytes,
            max_pixels=None if pixels == shown.max_pixels else pixels,
        )
        self.show_options()

    def show_options(self) -> None:
        """Show the study's limits and its passphrase, where they changed since they were last shown."""
        post = self._context.study.post
        limits = post.limits()
        if limits != self._shown_limits:
            self._shown_limits = limits
            self._tasks.setValue(limits.max_tasks)
            self._megabytes.setValue(limits.max_megabytes)
            self._pixels.setValue(limits.max_pixels)
        if post.passphrase != self._shown_passphrase:
            self._show_passphrase()

    def _show_passphrase(self) -> None:
        passphrase = self._shown_passphrase = self._context.study.post.passphrase
        self._passphrase.setText(passphrase or "")
        self._seal.setChecked(bool(passphrase))
        self._sealing.setVisible(bool(passphrase))
        self._browser.refresh()

    def _set_seal(self, on: bool) -> None:
        post = self._context.study.post
        try:
            if on:
                post.seal()
            else:
                post.stop_sealing()
        finally:
            self._show_passphrase()

    def _save_passphrase(self) -> None:
        if self._seal.isChecked() and self._passphrase.text() != self._shown_passphrase:
            self._shown_passphrase = self._context.study.post.seal(self._passphrase.text())

    def show_delivered(self, raters: list[Delivered]) -> None:
        """Show how many files each rater was sent, and how many of those their returned work shows them to have."""
        self._browser.show_raters(raters)
        clear(self._table)
        any_sent = any(delivery.sent for delivery in raters)
        for part in (self._updates, self.delivered):
            part.setVisible(any_sent)
        if not any_sent:
            return

        def line(delivery: Delivered) -> tuple[str | QWidget, ...]:
            again = self._context.shell.action(tr("Resend…"), lambda: self._offer_again(delivery, again), "link")
            again.setAccessibleDescription(delivery.rater)
            opened = str(delivery.opened) if delivery.opened else tr("not known")
            return delivery.rater, str(delivery.sent), opened if delivery.sent else "", f"{delivery.unsent:,}", again

        header = tr("Rater"), tr("Files created"), tr("Files opened"), tr("Unsent tasks"), ""
        self._table.addLayout(grid(header, map(line, raters[:_LISTED]), (2, 1, 1, 1, 0)))
        if len(raters) > _LISTED:
            listed = tr("The first {listed} of {raters} raters are listed.", listed=_LISTED, raters=len(raters))
            self._table.insertWidget(0, Label(listed, "muted"))
        words = tr("A rater’s files are their packet and its updates. You learn which they opened when you collect.")
        self._table.addWidget(Label(words, "small", wrap=True))

    def _offer_again(self, delivery: Delivered, button: QWidget) -> None:
        """Open a menu that writes a rater's packet or updates again, for a file that was lost on the way."""
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)

        def offer(caption: str, since: int | None) -> None:
            def work(study: Study) -> Sent:
                return study.post.send(self.folder, rater=delivery.rater, since=since)

            menu.addAction(caption, partial(self._write, work, PacketKind.UPDATE if since else PacketKind.TASKS))

        offer(tr("The whole packet"), None)
        earliest = max(delivery.opened, delivery.sent - 20, 1)
        if not delivery.browser:  # A page always has all open tasks.
            for number in range(delivery.sent, earliest - 1, -1):
                offer(tr("An update with all that came after file {number}", number=number), number)
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))

    def send(self, *, update: bool = False) -> None:
        """Give out the tasks that are due, and write the team's packets or updates."""
        self._save_passphrase()
        self._save_limits()
        folder = self.folder
        batches = 1 if self._one_batch.isChecked() else None

        def work(study: Study) -> Sent:
            with study.together():
                notices = study.assign(new_systems=False).notices
                sent = study.post.send(folder, update=update, batches=batches)
            sent.notices += notices
            return sent

        self._write(work, PacketKind.UPDATE if update else PacketKind.TASKS)

    def _write(self, work: Callable[[Study], Sent], kind: PacketKind) -> None:
        folder = self.folder
        self._folders.last_used = folder
        self._context.write(self, tr("Creating packets…"), lambda study: _describe_sent(work(study), folder, kind))

    def _change_folder(self) -> None:
        for folder in self._context.shell.ask_folder(self, tr("The folder for packets"), self.folder.parent):
            self.folder = folder
            self._folders.team = folder
            self._folder.setText(str(folder))

    def _show_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.folder if self.folder.is_dir() else self.folder.parent))
