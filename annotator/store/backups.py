"""Backups in a folder beside their file. Each has every table but the media's bytes, which the folder holds once."""

import hashlib
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from annotator.base.errors import FileError
from annotator.base.files import replacing, unreadable
from annotator.base.progress import advance
from annotator.model.backups import ENDING, Backup, Occasion
from annotator.store.connections import connect, damaged, explained, format_of
from annotator.store.schema import BACKUP_OF, FileFormat

_CACHES = ("digest", "digest_blocks", "stale")
_TIME = "%Y-%m-%d_%H-%M-%S"  # Windows allows no colon in a name.
_SPARE = 200 * 2**20  # Bytes that a backup leaves free, so that it is never what fills the disk.


def folder_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.backups")


def _place(folder: Path, media_id: str) -> Path:
    return folder / "media" / hashlib.sha256(media_id.encode()).hexdigest()[:40]  # A packet's ids may be anything.


def listed(path: Path) -> list[Backup]:
    """Of a study or a packet, which need not exist any more. The newest first."""
    found = []
    with suppress(OSError):
        for one in folder_of(path).glob(f"*{ENDING}"):
            with suppress(ValueError, OSError):
                when, occasion, *_ = one.name.split(".")
                made = datetime.strptime(when, _TIME).replace(tzinfo=UTC)
                stat = one.stat()
                found.append((made, stat.st_mtime_ns, Backup(one, made.isoformat(), Occasion(occasion), stat.st_size)))
    return [backup for *_, backup in sorted(found, key=lambda one: one[:2], reverse=True)]


@contextmanager
def _copying(source: Path, target: Path, application_id: int) -> Iterator[sqlite3.Connection]:
    """Copies all but the media and the caches, as they stand at one moment. The copy appears after the block."""
    with replacing(target) as scratch, closing(connect(scratch)) as connection:
        with explained(source):
            connection.execute("ATTACH ? AS source", [str(source.absolute())])
            connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA main.journal_mode = OFF; BEGIN")
            shape = "SELECT type, name, sql FROM source.sqlite_schema WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%'"
            parts = connection.execute(shape).fetchall()
        with explained(target):
            for kind, _, sql in parts:
                if kind in ("table", "index"):
                    connection.execute(sql)
            version = connection.execute("PRAGMA source.user_version").fetchone()[0]
            connection.execute(f"PRAGMA main.user_version = {version}")
            connection.execute(f"PRAGMA main.application_id = {application_id}")
        for done, (kind, name, _) in enumerate(parts):
            advance(done, len(parts))
            if kind == "table" and name not in (*_CACHES, "media"):
                _fill(connection, source, target, '"' + name.replace('"', '""') + '"')
        with explained(target):
            if connection.execute("SELECT 1 FROM source.sqlite_schema WHERE name = 'sqlite_sequence'").fetchall():
                connection.execute("DELETE FROM main.sqlite_sequence")
                connection.execute("INSERT INTO main.sqlite_sequence SELECT * FROM source.sqlite_sequence")
            yield connection
            connection.execute("COMMIT")
            if connection.execute("PRAGMA main.quick_check(1)").fetchone()[0] != "ok":
                raise damaged(source, "SQLite's check of it failed")


def _fill(connection: sqlite3.Connection, source: Path, target: Path, table: str) -> None:
    try:
        connection.execute(f"INSERT INTO main.{table} SELECT * FROM source.{table}")
    except sqlite3.Error as error:
        with explained(target if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR_W")) else source):
            raise


def _need_room(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder.absolute().parent).free < size + _SPARE:
        raise FileError(f"No backup was made in {folder}: its disk is nearly full. Free some space.")


def _keep_media(path: Path, folder: Path, wanted: list[str]) -> None:
    """One at a time, so that neither they nor the file's lock are held for long."""
    with explained(path), closing(connect(path)) as source:
        for done, media_id in enumerate(wanted):
            advance(done, len(wanted))
            if not (place := _place(folder, media_id)).exists():
                for (data,) in source.execute("SELECT data FROM media WHERE id = ?", [media_id]).fetchall():
                    _need_room(folder, len(data))
                    with replacing(place) as scratch:
                        scratch.write_bytes(data)


def _media_of(path: Path) -> list[str]:
    with explained(path), closing(connect(path)) as connection:
        return [one for (one,) in connection.execute("SELECT id FROM media").fetchall()]


def make(path: Path, form: FileFormat, occasion: Occasion) -> Backup:
    folder = folder_of(path)
    made = datetime.now(UTC).replace(microsecond=0)
    names = (f"{made:{_TIME}}.{occasion}{f'.{number}' * (number > 1)}{ENDING}" for number in count(1))
    target = next(folder / name for name in names if not (folder / name).exists())
    _keep_media(path, folder, media := _media_of(path))
    with explained(path), closing(connect(path)) as source:
        held = source.execute("SELECT total(length(data)) FROM media").fetchone()[0]
    _need_room(folder, path.stat().st_size - int(held))
    with _copying(path, target, BACKUP_OF[form.noun].application_id) as connection:
        connection.execute("INSERT INTO main.media SELECT id, type, extent, x'' FROM source.media")
        since = {one for (one,) in connection.execute("SELECT id FROM main.media")} - set(media)
        _keep_media(path, folder, sorted(since))
    return Backup(target, made.isoformat(), occasion, target.stat().st_size)


def drop(path: Path, going: list[Backup]) -> None:
    """With the media that no other backup needs."""
    with suppress(OSError, FileError):
        for one in going:
            one.path.unlink()
        folder = folder_of(path)
        if going and not any(folder.glob(".*.part")):  # Or another backup is under way.
            needed = {_place(folder, one) for kept in folder.glob(f"*{ENDING}") for one in _media_of(kept)}
            for place in (
                set((folder / "media").glob("[!.]*")) - needed - {_place(folder, one) for one in _media_of(path)}
            ):
                place.unlink()


def restore(backup: Path, target: Path, form: FileFormat) -> None:
    if format_of(backup) is not BACKUP_OF[form.noun]:
        raise FileError(f"{backup} is no backup of a {form.noun}. Choose a {ENDING} file.")
    with _copying(backup, target, form.application_id) as connection:
        rows = connection.execute("SELECT id, type, extent FROM source.media").fetchall()
        for done, (media_id, *rest) in enumerate(rows):
            advance(done, len(rows))
            try:
                data = (place := _place(backup.parent, media_id)).read_bytes()
            except FileNotFoundError:
                raise damaged(backup, "an image or a clip is missing from the folder `media` beside it") from None
            except OSError as error:
                raise unreadable(place, error) from error
            connection.execute("INSERT INTO main.media VALUES (?, ?, ?, ?)", [media_id, *rest, data])


def remove_all(path: Path) -> None:
    shutil.rmtree(folder_of(path), ignore_errors=True)
