"""Makes, lists and restores backups, which lie in a folder beside their file.

Each backup has every table but the caches and the media's bytes. The folder holds those bytes once, for all backups.
"""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from annotator.base.errors import FileError
from annotator.base.files import replacing, unreadable
from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.model.backups import ENDING, Backup, Occasion
from annotator.store.connections import connect, damaged, explained, format_of
from annotator.store.schema import BACKUP_OF, FileFormat

_CACHE_TABLES = ("digest", "digest_blocks", "stale")
_TIME_FORMAT = "%Y-%m-%d_%H-%M-%S"  # Windows allows no colon in a name.
_SPARE_BYTES = 200 * 2**20  # Bytes that a backup leaves free, so that it is never what fills the disk.


def folder_of(path: Path) -> Path:
    """Return the folder that holds a file's backups."""
    return path.with_name(f"{path.name}.backups")


def _media_path(folder: Path, media_id: str) -> Path:
    return folder / "media" / hashlib.sha256(media_id.encode()).hexdigest()[:40]  # A packet's ids may be anything.


def listed(path: Path) -> list[Backup]:
    """Return the backups of a study or a packet, newest first. The file itself need not exist any more."""
    times: dict[Backup, tuple[datetime, int]] = {}
    with suppress(OSError):
        for backup_path in folder_of(path).glob(f"*{ENDING}"):
            with suppress(ValueError, OSError):
                timestamp, occasion, *_ = backup_path.name.split(".")
                created = datetime.strptime(timestamp, _TIME_FORMAT).replace(tzinfo=UTC)
                stat = backup_path.stat()
                backup = Backup(backup_path, created.isoformat(), Occasion(occasion), stat.st_size)
                times[backup] = (created, stat.st_mtime_ns)
    return sorted(times, key=times.__getitem__, reverse=True)


@contextmanager
def _copying(source: Path, target: Path, application_id: int) -> Iterator[sqlite3.Connection]:
    """Copy all but the media and the caches, as they stand at one moment. The copy appears after the block."""
    with replacing(target) as scratch, closing(connect(scratch)) as connection:
        with explained(source):
            connection.execute("ATTACH ? AS source", [str(source.absolute())])
            connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA main.journal_mode = OFF; BEGIN")
            query = "SELECT type, name, sql FROM source.sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%'"
            definitions = connection.execute(query).fetchall()
        with explained(target):
            for kind, _, sql in definitions:
                if kind in ("table", "index"):
                    connection.execute(sql)
            version = connection.execute("PRAGMA source.user_version").fetchone()[0]
            connection.execute(f"PRAGMA main.user_version = {version}")
            connection.execute(f"PRAGMA main.application_id = {application_id}")
        for done, (kind, name, _) in enumerate(definitions):
            advance(done, len(definitions))
            if kind == "table" and name not in (*_CACHE_TABLES, "media"):
                _copy_table(connection, source, target, '"' + name.replace('"', '""') + '"')
        with explained(target):
            if connection.execute("SELECT 1 FROM source.sqlite_schema WHERE name = 'sqlite_sequence'").fetchall():
                connection.execute("DELETE FROM main.sqlite_sequence")
                connection.execute("INSERT INTO main.sqlite_sequence SELECT * FROM source.sqlite_sequence")
            yield connection
            connection.execute("COMMIT")
            if connection.execute("PRAGMA main.quick_check(1)").fetchone()[0] != "ok":
                raise damaged(source, Message("SQLite's check of it failed"))


def _copy_table(connection: sqlite3.Connection, source: Path, target: Path, table: str) -> None:
    """Copy a table's rows. A failure is blamed on the target if it is one of writing, and else on the source."""
    try:
        connection.execute(f"INSERT INTO main.{table} SELECT * FROM source.{table}")
    except sqlite3.Error as error:
        is_write_failure = error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR_W"))
        with explained(target if is_write_failure else source):
            raise


def _require_room(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder.absolute().parent).free < size + _SPARE_BYTES:
        raise FileError(f"No backup was made in {folder}: its disk is nearly full. Free some space.")


def _keep_media(path: Path, folder: Path, media_ids: list[str]) -> None:
    """Copy media into the backup folder, one at a time, so that neither they nor the file's lock are held for long."""
    with explained(path), closing(connect(path)) as source:
        for done, media_id in enumerate(media_ids):
            advance(done, len(media_ids))
            media_path = _media_path(folder, media_id)
            if not media_path.exists():
                for (data,) in source.execute("SELECT data FROM media WHERE id = ?", [media_id]).fetchall():
                    _require_room(folder, len(data))
                    with replacing(media_path) as scratch:
                        scratch.write_bytes(data)


def _media_ids(path: Path) -> list[str]:
    with explained(path), closing(connect(path)) as connection:
        return [media_id for (media_id,) in connection.execute("SELECT id FROM media").fetchall()]


def _free_path(folder: Path, stem: str) -> Path:
    """Return a path for a new backup, with a number after the stem if that name is taken."""
    path = folder / f"{stem}{ENDING}"
    number = 1
    while path.exists():
        number += 1
        path = folder / f"{stem}.{number}{ENDING}"
    return path


def make(path: Path, form: FileFormat, occasion: Occasion) -> Backup:
    """Back up a study or a packet."""
    folder = folder_of(path)
    created = datetime.now(UTC).replace(microsecond=0)
    target = _free_path(folder, f"{created:{_TIME_FORMAT}}.{occasion}")
    media_ids = _media_ids(path)
    _keep_media(path, folder, media_ids)
    with explained(path), closing(connect(path)) as source:
        media_size = source.execute("SELECT total(length(data)) FROM media").fetchone()[0]
    _require_room(folder, path.stat().st_size - int(media_size))
    with _copying(path, target, BACKUP_OF[form.noun].application_id) as connection:
        connection.execute("INSERT INTO main.media SELECT id, type, extent, x'' FROM source.media")
        added_since = {media_id for (media_id,) in connection.execute("SELECT id FROM main.media")} - set(media_ids)
        _keep_media(path, folder, sorted(added_since))
    return Backup(target, created.isoformat(), occasion, target.stat().st_size)


def drop(path: Path, unwanted: list[Backup]) -> None:
    """Delete some backups of a file, and the media that neither the file nor another backup needs."""
    with suppress(OSError, FileError):
        for backup in unwanted:
            backup.path.unlink()
        folder = folder_of(path)
        if not unwanted or any(folder.glob(".*.part")):  # Such a file is of a backup that is under way.
            return
        needed = {_media_path(folder, media_id) for kept in folder.glob(f"*{ENDING}") for media_id in _media_ids(kept)}
        stored = set((folder / "media").glob("[!.]*"))
        needed.update(_media_path(folder, media_id) for media_id in _media_ids(path))
        for media_path in stored - needed:
            media_path.unlink()


def restore(backup: Path, target: Path, form: FileFormat) -> None:
    """Write a backup out as a whole study or packet, with its media."""
    if format_of(backup) is not BACKUP_OF[form.noun]:
        raise FileError(f"{backup} is no backup of a {form.noun}. Choose a {ENDING} file.")
    with _copying(backup, target, form.application_id) as connection:
        rows = connection.execute("SELECT id, type, extent FROM source.media").fetchall()
        for done, (media_id, media_type, extent) in enumerate(rows):
            advance(done, len(rows))
            media_path = _media_path(backup.parent, media_id)
            try:
                data = media_path.read_bytes()
            except FileNotFoundError:
                raise damaged(backup, "an image or a clip is missing from the folder `media` beside it") from None
            except OSError as error:
                raise unreadable(media_path, error) from error
            connection.execute("INSERT INTO main.media VALUES (?, ?, ?, ?)", [media_id, media_type, extent, data])


def remove_all(path: Path) -> None:
    """Delete a file's backup folder."""
    shutil.rmtree(folder_of(path), ignore_errors=True)
