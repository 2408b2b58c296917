"""`study.backups`, and the ways back from a damaged file."""

import logging
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from annotator.base.errors import FileError
from annotator.base.files import PathLike
from annotator.model.backups import ENDING, Backup, Occasion, Verified
from annotator.store import backups, open_half
from annotator.store.connections import format_of
from annotator.store.file import File
from annotator.store.key import cache_blocks, deliveries, ledger, units
from annotator.store.schema import BACKUP_OF, PACKET, STUDY

EVERY = timedelta(hours=1)
_QUICK_UP_TO = 50_000  # Items and tasks together.


class Backups:
    """Makes and lists the backups of one study."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._not_before = 0.0

    @property
    def folder(self) -> Path:
        """The folder beside the study that holds its backups."""
        return backups.folder_of(self._file.path)

    def make(self) -> Backup:
        """Make a backup that stays until it is deleted by hand."""
        from annotator.lead.backups import backup_schedule

        return backup_schedule.make(self._file, Occasion.REQUESTED)

    @property
    def due(self) -> bool:
        """Whether the hourly backup is due.

        It is once the study has tasks, if it has changed, and an hour after the last backup or after it was made.
        """
        file = self._file
        if file.in_transaction or not units.any_tasks(file):
            return False
        file.require_in_place()
        newest = next(iter(backups.listed(file.path)), None)
        now = datetime.now(UTC)
        last = datetime.fromisoformat(newest.created if newest else ledger.created(file))
        changed = not newest or file.path.stat().st_mtime >= last.timestamp()
        return changed and abs(now - last) >= EVERY

    @property
    def quick(self) -> bool:
        """Whether a backup keeps writers waiting for no more than a moment."""
        return sum(cache_blocks.extent(self._file)) <= _QUICK_UP_TO

    def make_if_due(self) -> Backup | None:
        """Make the hourly backup, if it is due."""
        from annotator.lead.backups import backup_schedule

        return backup_schedule.make(self._file, Occasion.AUTOMATIC) if self.due else None

    def keep_up(self) -> None:
        """Do as `make_if_due`, but only log a failure. This is for after work that has succeeded."""
        if time.monotonic() >= self._not_before:
            try:
                self.make_if_due()
            except FileError as error:
                self._not_before = time.monotonic() + EVERY.total_seconds()
                logging.getLogger("annotator").warning("The hourly backup failed. %s", error)

    def list(self) -> list[Backup]:
        """Return the backups, newest first."""
        return backups.listed(self._file.path)


def listed(path: PathLike) -> list[Backup]:
    """Return the backups of a file, newest first. The file need not open."""
    return backups.listed(Path(path))


def restore(path: PathLike, to: PathLike | None = None) -> Path:
    """Make a new file of a backup, or of a file's newest backup, and return its path. No file is replaced."""
    backup = Path(path)
    if backup.suffix != ENDING:
        candidates = backups.listed(backup)
        if not candidates:
            raise FileError(f"{backups.folder_of(backup)} holds no backup. Name a {ENDING} file, or check the name.")
        backup = candidates[0].path
    form = PACKET if format_of(backup) is BACKUP_OF[PACKET.noun] else STUDY
    target = _free_path(backup, form.noun) if to is None else Path(to)
    if target.exists():
        raise FileError(f"{target} exists already. Choose another name.")
    backups.restore(backup, target, form)
    if form is STUDY:
        with closing(File.open(target, STUDY)) as study, study.writing():
            ledger.record(study, "restore", backup=backup.name, guideline=open_half.guideline(study).version)
            deliveries.outdate(study)
    return target


def _free_path(backup: Path, suffix: str) -> Path:
    """Return a path such as my-restored.study or my-restored-2.study, beside the file that a backup is of."""
    folder = backup.absolute().parent
    stem = Path(folder.stem).stem
    path = folder.parent / f"{stem}-restored.{suffix}"
    number = 1
    while path.exists():
        number += 1
        path = folder.parent / f"{stem}-restored-{number}.{suffix}"
    return path


def verify(path: PathLike) -> Verified:
    """Read all of a study or a packet, and say what is wrong with it."""
    from annotator.lead.backups import verification

    return verification.verify(Path(path))
