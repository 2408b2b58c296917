"""What tasks show: text and media, with no word of where they came from."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

from annotator.base.progress import advance
from annotator.model.tasks import Content, Media, Task
from annotator.model.values import SLOTS, to_json
from annotator.store.file import File

# Text is a string and a medium is {"media": id}. An item's body maps field names to those; an output's is one of them.
Stored: TypeAlias = str | dict[str, str]
_CHUNK = 2000


def add_media(file: File, data: bytes, media_type: str, extent: tuple[float, ...]) -> dict[str, str]:
    """Stores bytes once. Their id is their hash, which tells nothing that they do not."""
    media_id = hashlib.sha256(data).hexdigest()
    file.run("INSERT OR IGNORE INTO media VALUES (?, ?, ?, ?)", media_id, media_type, to_json(extent), data)
    return {"media": media_id}


def has_media(file: File, media_id: str) -> bool:
    return bool(file.value("SELECT 1 FROM media WHERE id = ?", media_id))


def add(file: File, body: Stored | Mapping[str, Stored]) -> int:
    return file.run("INSERT INTO contents (body) VALUES (?)", to_json(body))


def body(file: File, content: int) -> Any:
    try:
        return json.loads(file.value("SELECT body FROM contents WHERE id = ?", content))
    except (TypeError, ValueError) as error:
        raise file.damaged("the content of a task is missing") from error


def media_bytes(file: File, media_id: str) -> bytes:
    data: bytes | None = file.value("SELECT data FROM media WHERE id = ?", media_id)
    if data is None:
        raise file.damaged("an image or a clip is missing")
    return data


def resolve(file: File, stored: Stored) -> Content:
    return stored if isinstance(stored, str) else medium(file, stored)


def medium(file: File, stored: dict[str, str]) -> Media:
    for media_type, extent in file.rows("SELECT type, extent FROM media WHERE id = ?", stored["media"]):
        return Media(stored["media"], media_type, tuple(json.loads(extent)), lambda one: media_bytes(file, one))
    raise file.damaged("an image or a clip is missing")


def fields(file: File, content: int) -> dict[str, Content]:
    return {name: resolve(file, stored) for name, stored in body(file, content).items()}


def task(file: File, task_id: str, fields_content: int, slot_contents: list[int]) -> Task:
    with file.reading("a task"):
        outputs = {slot: resolve(file, body(file, one)) for slot, one in zip(SLOTS, slot_contents, strict=False)}
        return Task(task_id, fields(file, fields_content), outputs)


def tasks(file: File, ids: Sequence[str], shown: Sequence[Sequence[int]]) -> Iterator[Task]:
    """Many at once. Each is given by its id, and by the contents of its fields and then of its slots."""
    sql = """
        SELECT '[' || group_concat(c.id || ',' || body) || ']' FROM json_each(?) e JOIN contents c ON c.id = e.value
    """
    for at in range(0, len(ids), _CHUNK):
        advance(at, len(ids))
        chunk = shown[at : at + _CHUNK]
        try:
            both = json.loads(text := file.value(sql, to_json(list(chain(*chunk)))))
            bodies = dict(zip(both[::2], both[1::2], strict=True))
            any_media = '{"media":' in text
            for task_id, wanted in zip(ids[at : at + _CHUNK], chunk, strict=True):
                held, *outputs = map(bodies.__getitem__, wanted)
                if any_media:
                    held = {name: resolve(file, one) for name, one in held.items()}
                    outputs = [resolve(file, one) for one in outputs]
                yield Task(task_id, held, dict(zip(SLOTS, outputs, strict=False)))
        except (KeyError, TypeError, ValueError) as error:
            raise file.damaged("the content of a task is missing") from error


def media_in(stored: Any) -> Iterator[str]:
    """The ids of the media in an item's fields, or in a list of outputs."""
    for part in stored.values() if isinstance(stored, dict) else stored:
        if isinstance(part, dict):
            yield part["media"]
