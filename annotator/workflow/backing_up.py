"""When a study is backed up, which backups stay, and restoring one."""

from collections.abc import Collection
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from annotator.model.backups import ENDING, Backup, Occasion
from annotator.model.errors import BackupError, FileError
from annotator.store import backups, open_half
from annotator.store.connecting import format_of
from annotator.store.file import File
from annotator.store.key import backup_keys, deliveries, digests, ledger, units
from annotator.store.schema import BACKUP_OF, PACKET, STUDY

EVERY = timedelta(hours=1)
_LATEST, _DAYS = 3, 5
_QUICK_UP_TO = 50_000  # Items and tasks together.


def make(file: File, occasion: Occasion) -> Backup:
    """Of the automatic ones, the latest few stay, and the last of each of the latest days. All others stay."""
    file.require_in_place()
    made = backups.make(file.path, STUDY, occasion)
    automatic = [one for one in backups.listed(file.path) if one.occasion is Occasion.AUTOMATIC]
    by_day = {one.created[:10]: one for one in reversed(automatic)}
    kept = {*automatic[:_LATEST], *list(by_day.values())[-_DAYS:]}
    backups.drop(file.path, [one for one in automatic if one not in kept and one.path != made.path])
    return made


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
    newest, now = next(iter(backups.listed(file.path)), None), datetime.now(UTC)
    last = datetime.fromisoformat(newest.created if newest else ledger.created(file))
    changed = not newest or file.path.stat().st_mtime >= last.timestamp()
    return changed and abs(now - last) >= EVERY


def is_quick(file: File) -> bool:
    return sum(digests.extent(file)) <= _QUICK_UP_TO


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
