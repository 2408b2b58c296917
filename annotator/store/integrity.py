"""Reads a whole file, and says what is wrong with it."""

import hashlib
import json
import re
from collections.abc import Iterator

from annotator.base.progress import advance
from annotator.base.words import count
from annotator.store import contents
from annotator.store.file import File


def of_structure(file: File) -> Iterator[str]:
    if (said := [line for (line,) in file.rows("PRAGMA main.integrity_check(3)")]) != ["ok"]:
        yield f"SQLite's check of it failed ({' '.join(said[-1].split())[:100]})"
    sql = 'SELECT "table", count(*) FROM pragma_foreign_key_check GROUP BY 1'
    for table, rows in file.rows(sql):
        yield f"the table {table} has {count(rows, 'row')} whose other part is missing"


def _is_medium(body: dict[str, object]) -> bool:
    return body.keys() == {"media"} and bool(re.fullmatch("[0-9a-f]{64}", str(body["media"])))


def of_contents(file: File) -> Iterator[str]:
    last = 0
    unreadable = 0
    lacking = 0
    while rows := file.rows("SELECT id, body FROM contents WHERE id > ? ORDER BY id LIMIT 2000", last):
        advance()
        for _, text in rows:
            try:
                body = json.loads(text)
                # `{"media": …}` is an output's medium, or the text of a field of that name.
                named = (
                    [] if isinstance(body, str) else [body["media"]] if _is_medium(body) else contents.media_in(body)
                )
                lacking += any(not contents.has_media(file, one) for one in named)
            except (ValueError, AttributeError, KeyError, RecursionError):
                unreadable += 1
        last = rows[-1][0]
    yield from [f"{count(unreadable, 'text')} cannot be read"] * bool(unreadable)
    yield from [f"an image or a clip is missing in {count(lacking, 'place')}"] * bool(lacking)


def of_media(file: File) -> Iterator[str]:
    """In a study, a medium's id is its hash."""
    ids = [one for (one,) in file.rows("SELECT id FROM media")]
    altered = 0
    for done, one in enumerate(ids):
        advance(done, len(ids))
        altered += hashlib.sha256(contents.media_bytes(file, one)).hexdigest() != one
    yield from [f"the bytes of {count(altered, 'media file')} have changed"] * bool(altered)


def counts(file: File) -> tuple[int, int, int]:
    """Of judgments, rulings and media."""
    judged, ruled, media = (file.value(f"SELECT count(*) FROM {one}") for one in ("judgments", "rulings", "media"))
    return judged, ruled, media
