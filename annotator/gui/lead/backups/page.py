"""The Backups page: making and restoring backups, verifying the study, and rescuing a damaged packet."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from annotator import tables
from annotator.base.words import megabytes
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.widgets.basics import STRETCH, Label, card, clear, column, row, scrolling
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import retold, tr
from annotator.model.backups import Backup, Occasion, Verified

_OCCASIONS = {
    Occasion.AUTOMATIC: tr("Hourly"),
    Occasion.REQUESTED: tr("On request"),
    Occasion.UPGRADE: tr("Before an upgrade"),
}


class BackupsPage(Page):
    """Lists the study's backups, under the cards that verify and rescue."""

    needs_overview = False

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._listed = column(gap=8)
        about = tr(
            "The study is backed up in the folder {folder} before tasks go out, and every hour while it changes. "
            "Images and clips are kept there once. Copy that folder to another disk now and then.",
            folder=context.study.backups.folder.name,
        )
        backups = card(
            row(
                Label(tr("Backups"), "heading"), STRETCH, self.shell.action(tr("Back up now"), self._back_up, "primary")
            ),
            Label(about, "muted", wrap=True),
            self._listed,
            gap=10,
        )
        verify = self._action_card(
            tr("Is this file sound?"),
            tr("Reads every judgment, image and clip, as after a crash or a copy from a failing disk."),
            tr("Verify the study"),
            self._verify,
        )
        rescue = self._action_card(
            tr("A packet is damaged"),
            tr("If its rater has no other copy, take the judgments that can still be read from it."),
            tr("Rescue a packet…"),
            self._rescue,
        )
        parts = column(row((verify, 1), (rescue, 1), gap=12), backups, STRETCH, gap=12, margins=(20, 16))
        self.setLayout(column(scrolling(parts)))

    def _action_card(self, title: str, words: str, caption: str, action: Callable[[], object]) -> QWidget:
        button = row(self.shell.action(caption, action), STRETCH)
        return card(Label(title, "heading"), Label(words, "muted", wrap=True), STRETCH, button, gap=10)

    def showEvent(self, _: object) -> None:
        self.load()

    def load(self) -> None:
        clear(self._listed)
        rows = [
            (
                f"{datetime.fromisoformat(backup.created).astimezone():%Y-%m-%d %H:%M}",
                _OCCASIONS[backup.occasion],
                megabytes(backup.size),
                self.shell.action(tr("Restore as a new study"), partial(self._restore, backup), "link"),
            )
            for backup in self.context.study.backups.list()
        ]
        header = tr("Made"), tr("Occasion"), tr("Size"), ""
        self._listed.addLayout(
            column(grid(header, rows, (1, 1, 0, 0)) if rows else Label(tr("There is none yet."), "muted"))
        )

    def _back_up(self) -> None:
        def done(_: Backup) -> None:
            self.load()
            self.say(tr("The study is backed up."), "good")

        self.context.work(self, lambda study: study.backups.make(), done, tr("Backing up…"))

    def _restore(self, backup: Backup) -> None:
        def done(path: Path) -> None:
            self.say(tr("Wrote {path}. This study is unchanged: open that one to go on from it.", path=path), "good")

        self.shell.work.start(self, lambda: tables.restore(backup.path), done, tr("Restoring…"))

    def _verify(self) -> None:
        def done(verified: Verified) -> None:
            self.say(retold(str(verified)), "good" if verified.sound else "bad")

        self.shell.work.start(self, partial(tables.verify, self.context.study.path), done, tr("Verifying…"))

    def _rescue(self) -> None:
        file_filter = tr("Packets") + " (*.packet);;" + tr("All files") + " (*)"
        if path := self.shell.ask_file(self, tr("Rescue a packet"), file_filter):
            self.context.write(self, tr("Rescuing…"), lambda study: study.rescue(path))
