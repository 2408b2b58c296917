"""`study.backups`, and the ways back from a damaged file."""

import logging
import time
from pathlib import Path

from annotator.base.errors import FileError
from annotator.base.files import PathLike
from annotator.lead.backups import backup_schedule, verification
from annotator.model.backups import Backup, Occasion, Verified
from annotator.store import backups
from annotator.store.file import File


class Backups:
    def __init__(self, file: File) -> None:
        self._file = file
        self._not_before = 0.0

    @property
    def folder(self) -> Path:
        return backups.folder_of(self._file.path)

    def make(self) -> Backup:
        """One that stays until it is deleted by hand."""
        return backup_schedule.make(self._file, Occasion.REQUESTED)

    @property
    def due(self) -> bool:
        return backup_schedule.is_due(self._file)

    @property
    def quick(self) -> bool:
        """Whether a backup keeps writers waiting for no more than a moment."""
        return backup_schedule.is_quick(self._file)

    def make_if_due(self) -> Backup | None:
        """The hourly one."""
        return backup_schedule.make(self._file, Occasion.AUTOMATIC) if self.due else None

    def keep_up(self) -> None:
        """As `make_if_due`, for after work that has succeeded: a failure is only logged."""
        if time.monotonic() >= self._not_before:
            try:
                self.make_if_due()
            except FileError as error:
                self._not_before = time.monotonic() + backup_schedule.EVERY.total_seconds()
                logging.getLogger("annotator").warning("The hourly backup failed. %s", error)

    def list(self) -> list[Backup]:
        """The newest first."""
        return backups.listed(self._file.path)


def listed(path: PathLike) -> list[Backup]:
    """Of a file that may not open."""
    return backups.listed(Path(path))


def restore(path: PathLike, to: PathLike | None = None) -> Path:
    """Makes a new file of a backup, or of the newest backup of a study, and gives its path."""
    return backup_schedule.restore(Path(path), None if to is None else Path(to))


def verify(path: PathLike) -> Verified:
    """Reads all of a study or a packet, and says what is wrong with it."""
    return verification.verify(Path(path))
