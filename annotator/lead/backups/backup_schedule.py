"""When a study is backed up, which backups stay, and restoring one."""

from collections.abc import Collection
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from annotator.base.errors import BackupError, FileError
from annotator.model.backups import ENDING, Backup, Occasion
from annotator.store import backups, open_half, tasks
from annotator.store.connections import format_of
from annotator.store.file import File
from annotator.store.key import backup_keys, cache_blocks, deliveries, ledger, units
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.schema import BACKUP_OF, PACKET, STUDY

EVERY = timedelta(hours=1)
_LATEST = 3
_DAYS = 5
_QUICK_UP_TO = 50_000  # Items and tasks together.


def make(file: File, occasion: Occasion) -> Backup:
    """Of the automatic ones, the latest few stay, and the last of each of the latest days. All others stay."""
    file.require_in_place()
    made = backups.make(file.path, STUDY, occasion)
    automatic = [one for one in backups.listed(file.path) if one.occasion is Occasion.AUTOMATIC]
    by_day = {one.created[:10]: one for one in reversed(automatic)}
    kept = {*automatic[:_LATEST], *list(by_day.values())[-_DAYS:]}
    old = [backup for backup in automatic if backup not in kept and backup.path != made.path]
    backups.drop(file.path, [backup for backup in old if not _has_other_tasks(file, backup)])
    return made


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
    found = [backup for folder in folders for backup in backups.listed(folder.with_suffix(""))]
    return sorted(found, key=lambda backup: backup.created, reverse=True)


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


def secure_keys(file: File, raters: Collection[str] = ()) -> None:
    """Make sure that the newest backup has the key of every task, and knows what these raters are being sent."""
    try:
        file.require_in_place()
        newest = next(iter(backups.listed(file.path)), None)
        is_automatic = newest is not None and newest.occasion is Occasion.AUTOMATIC
        if not (newest and is_automatic and backup_keys.add_to(newest.path, file.path, raters)):
            make(file, Occasion.AUTOMATIC)
    except FileError as error:
        raise BackupError(f"No task was sent, since the study must be backed up first. {error}") from error


def is_due(file: File) -> bool:
    """Once it has tasks, if it has changed, and an hour after the last backup or after it was made."""
    if file.in_transaction or not units.any_tasks(file):
        return False
    file.require_in_place()
    newest = next(iter(backups.listed(file.path)), None)
    now = datetime.now(UTC)
    last = datetime.fromisoformat(newest.created if newest else ledger.created(file))
    changed = not newest or file.path.stat().st_mtime >= last.timestamp()
    return changed and abs(now - last) >= EVERY


def is_quick(file: File) -> bool:
    return sum(cache_blocks.extent(file)) <= _QUICK_UP_TO


def restore(path: Path, to: Path | None) -> Path:
    """Of a backup, or of a file's newest one. It makes a new file, and replaces none."""
    if path.suffix != ENDING:
        if not (found := backups.listed(path)):
            raise FileError(f"{backups.folder_of(path)} holds no backup. Name a {ENDING} file, or check the name.")
        path = found[0].path
    form = PACKET if format_of(path) is BACKUP_OF[PACKET.noun] else STUDY
    if to is None:
        folder = path.absolute().parent
        stem = Path(folder.stem).stem
        names = (f"{stem}-restored{f'-{number}' * (number > 1)}.{form.noun}" for number in count(1))
        to = next(folder.parent / name for name in names if not (folder.parent / name).exists())
    if to.exists():
        raise FileError(f"{to} exists already. Choose another name.")
    backups.restore(path, to, form)
    if form is STUDY:
        with closing(File.open(to, STUDY)) as study, study.writing():
            ledger.record(study, "restore", backup=path.name, guideline=open_half.guideline(study).version)
            deliveries.outdate(study)
    return to
