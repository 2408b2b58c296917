"""Backs a study up, decides which backups stay, and searches them for what other copies of the study sent."""

from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from annotator.base.errors import BackupError, FileError
from annotator.base.messages import Message
from annotator.model.backups import Backup, Occasion
from annotator.store import backups, tasks
from annotator.store.file import File
from annotator.store.key import backup_keys, deliveries
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.schema import BACKUP_OF, STUDY

_LATEST_KEPT = 3
_DAYS_KEPT = 5


def make(file: File, occasion: Occasion) -> Backup:
    """Back a study up, and delete old automatic backups.

    Of the automatic ones, the latest few stay, and the last of each of the latest days. All others stay.
    """
    file.require_in_place()
    new = backups.make(file.path, STUDY, occasion)
    automatic = [backup for backup in backups.listed(file.path) if backup.occasion is Occasion.AUTOMATIC]
    by_day = {backup.created[:10]: backup for backup in reversed(automatic)}
    kept = {*automatic[:_LATEST_KEPT], *list(by_day.values())[-_DAYS_KEPT:]}
    old = [backup for backup in automatic if backup not in kept and backup.path != new.path]
    backups.drop(file.path, [backup for backup in old if not _has_other_tasks(file, backup)])
    return new


def _has_other_tasks(file: File, backup: Backup) -> bool:
    """Tell whether a backup has the key of a sent task that the study lacks, as after an older one was restored."""
    with suppress(FileError), _opened(backup) as copy:
        task = deliveries.last_sent(copy)
        return task is not None and not (tasks.exists(file, task) or Tombstones(file).has(TombstoneKind.TASK, task))
    return False


def _opened(backup: Backup) -> closing[File]:
    return closing(File.open(backup.path, BACKUP_OF[STUDY.noun], checked=False))


def _nearby(file: File) -> list[Backup]:
    """Return the backups of all studies in this study's folder, newest first. Some may be of its other copies."""
    folders = file.path.absolute().parent.glob("*.backups")
    nearby = [backup for folder in folders for backup in backups.listed(folder.with_suffix(""))]
    return sorted(nearby, key=lambda backup: backup.created, reverse=True)


def with_tasks(file: File, task_ids: Collection[str]) -> Path | None:
    """Find the backup in this study's folder that has most of these tasks."""
    held = {}
    for backup in _nearby(file):
        with suppress(FileError), _opened(backup) as copy:
            held[backup.path] = sum(tasks.exists(copy, task) for task in task_ids)
    return max((path for path in held if held[path]), key=held.__getitem__, default=None)


def any_sent_to(file: File, rater: str) -> bool:
    """Tell whether a copy of the study in this folder has sent a file to a rater. Each is backed up when it sends."""
    for backup in _nearby(file):
        with suppress(FileError), _opened(backup) as copy:
            if deliveries.any_to(copy, rater):
                return True
    return False


def secure_keys(file: File, raters: Collection[str] = (), *, carried: bool = True) -> None:
    """Make sure that the newest backup has the key of every task, and knows what these raters are being sent.

    `carried` is False where it has just been told which tasks their files carry.
    """
    try:
        file.require_in_place()
        newest = next(iter(backups.listed(file.path)), None)
        is_automatic = newest is not None and newest.occasion is Occasion.AUTOMATIC
        if not (newest and is_automatic and backup_keys.add_to(newest.path, file.path, raters, carried=carried)):
            make(file, Occasion.AUTOMATIC)
    except FileError as error:
        raise BackupError(
            Message("No task was sent, since the study must be backed up first. {0}", str(error))
        ) from error
