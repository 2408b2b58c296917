"""Stores and reads what tasks show: text and media, with no word of where they came from."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeAlias

from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.model import transcript
from annotator.model.sentences import SplitText
from annotator.model.tasks import Content, Media, Task, TextWithImages
from annotator.model.transcript_view import WHOLE, TranscriptView
from annotator.model.values import SLOTS, to_json
from annotator.store import open_half, parts, row_batches
from annotator.store.file import File

# Text is a string and a medium is {"media": id}. An item's body maps field names to those; an output's is one of them.
# In what a task shows, a text that is split into sentences is `[text, sentences]`.
Stored: TypeAlias = str | dict[str, str]
_CHUNK = 2000


def add_media(file: File, data: bytes, media_type: str, extent: tuple[float, ...]) -> dict[str, str]:
    """Store an image or a clip once, and return the reference to it.

    Its id is the hash of its bytes, which reveals nothing that they do not.
    """
    media_id = hashlib.sha256(data).hexdigest()
    file.run("INSERT OR IGNORE INTO media VALUES (?, ?, ?, ?)", media_id, media_type, to_json(extent), data)
    return {"media": media_id}


def has_media(file: File, media_id: str) -> bool:
    """Tell whether a file has a medium of this id."""
    return bool(file.value("SELECT 1 FROM media WHERE id = ?", media_id))


def add(file: File, body: Stored | Mapping[str, Stored]) -> int:
    """Store an item's fields or one output, and return the id of the new content."""
    text = to_json(body)
    content = file.run("INSERT INTO contents (body) VALUES (?)", text)
    parts.record(file, [(content, text)])
    return content


def body(file: File, content: int) -> Any:
    """Return a content as it is stored, with media as references."""
    return decoded(file, file.value("SELECT body FROM contents WHERE id = ?", content))


def decoded(file: File, text: str) -> Any:
    """Return the content that a row of the table holds. Refuse one that is missing or damaged."""
    try:
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise file.damaged(Message("the content of a task is missing")) from error


def all_decoded(file: File, texts: Sequence[Any]) -> list[Any]:
    """Do as `decoded` for many rows, with one call of the parser."""
    bodies = decoded(file, f"[{','.join(texts)}]") if all(texts) else None
    if bodies is None or len(bodies) != len(texts):
        raise file.damaged(Message("the content of a task is missing"))
    return list(bodies)


def media_bytes(file: File, media_id: str) -> bytes:
    """Return the bytes of an image or a clip."""
    data: bytes | None = file.value("SELECT data FROM media WHERE id = ?", media_id)
    if data is None:
        raise file.damaged(Message("an image or a clip is missing"))
    return data


def resolve(file: File, stored: Stored | list[Any]) -> Content:
    """Return a reference as the medium that it names, and stored text as it is, with its images or sentences."""
    if isinstance(stored, list):
        text, sentences = stored
        return SplitText(text, tuple((int(start), int(end)) for start, end in sentences))
    if not isinstance(stored, str):
        return medium(file, stored)
    if media_ids := transcript.media_ids(stored):
        images = {transcript.MEDIA_LINK + media_id: medium(file, {"media": media_id}) for media_id in media_ids}
        return TextWithImages(stored, images)
    return stored


def medium(file: File, stored: dict[str, str]) -> Media:
    """Return the medium that a reference names. Its bytes are read on demand."""
    for media_type, extent in file.rows("SELECT type, extent FROM media WHERE id = ?", stored["media"]):
        return Media(
            stored["media"], media_type, tuple(json.loads(extent)), lambda media_id: media_bytes(file, media_id)
        )
    raise file.damaged(Message("an image or a clip is missing"))


def fields(file: File, content: int) -> dict[str, Content]:
    """Return an item's fields by name."""
    return {name: resolve(file, stored) for name, stored in body(file, content).items()}


def in_view(file: File, outputs: list[Any], view: TranscriptView | None = None) -> list[Any]:
    """Return outputs' bodies without what the study hides of transcripts, or without what another view hides."""
    if view == WHOLE or not any(isinstance(output, str) and transcript.looks_stored(output) for output in outputs):
        return outputs
    view = view or open_half.transcript_view(file)
    return [view.text(output) if isinstance(output, str) else output for output in outputs]


def shown(file: File, content_ids: Sequence[int], view: TranscriptView | None = None) -> list[Any]:
    """Return the bodies of a task's fields and slots as raters get them, or in another view. `WHOLE` hides nothing."""
    return shown_each(file, [content_ids], view)[0]


def shown_each(file: File, groups: Sequence[Sequence[int]], view: TranscriptView | None = None) -> list[list[Any]]:
    """Do as `shown` for many tasks. Each content is read once."""
    content_ids = set(chain.from_iterable(groups))
    texts = dict(row_batches.select(file, "SELECT id, body FROM contents WHERE id IN {keys}", content_ids))
    bodies = dict(zip(content_ids, all_decoded(file, list(map(texts.get, content_ids))), strict=True))
    if sources := parts.sources(file):
        for content, stored in bodies.items():
            bodies[content] = parts.with_parts(file, sources, content, stored, whole=view == WHOLE)
    shown_bodies = []
    for fields_content, *slot_contents in groups:
        outputs = in_view(file, [bodies[content] for content in slot_contents], view) if slot_contents else []
        shown_bodies.append([bodies[fields_content], *outputs])
    return shown_bodies


def task(
    file: File, task_id: str, fields_content: int, slot_contents: list[int], view: TranscriptView | None = None
) -> Task:
    """Build a task from the content of its fields and the content in each slot, as raters get it or in another view."""
    with file.reading(Message("a task")):
        field_bodies, *slot_bodies = shown(file, [fields_content, *slot_contents], view)
        outputs = {slot: resolve(file, stored) for slot, stored in zip(SLOTS, slot_bodies, strict=False)}
        return Task(task_id, {name: resolve(file, stored) for name, stored in field_bodies.items()}, outputs)


def tasks(file: File, ids: Sequence[str], contents: Sequence[Sequence[int]]) -> Iterator[Task]:
    """Build many tasks at once. For each id, `contents` has that of its fields and then that of each slot."""
    if parts.sources(file):
        for done, (task_id, (fields_content, *slot_contents)) in enumerate(zip(ids, contents, strict=True)):
            advance(done, len(ids))
            yield task(file, task_id, fields_content, slot_contents)
        return
    sql = """
        SELECT '[' || group_concat(c.id || ',' || body) || ']' FROM json_each(?) e JOIN contents c ON c.id = e.value
    """
    view = open_half.transcript_view(file)
    for start in range(0, len(ids), _CHUNK):
        advance(start, len(ids))
        chunk = contents[start : start + _CHUNK]
        try:
            text = file.value(sql, to_json(list(chain(*chunk))))
            ids_and_bodies = json.loads(text)
            bodies = dict(zip(ids_and_bodies[::2], ids_and_bodies[1::2], strict=True))
            any_media = '{"media":' in text or transcript.MEDIA_LINK in text
            for task_id, content_ids in zip(ids[start : start + _CHUNK], chunk, strict=True):
                task_fields, *outputs = map(bodies.__getitem__, content_ids)
                if view is not WHOLE:
                    outputs = in_view(file, outputs, view)
                if any_media:
                    task_fields = {name: resolve(file, stored) for name, stored in task_fields.items()}
                    outputs = [resolve(file, stored) for stored in outputs]
                yield Task(task_id, task_fields, dict(zip(SLOTS, outputs, strict=False)))
        except (KeyError, TypeError, ValueError) as error:
            raise file.damaged(Message("the content of a task is missing")) from error


def media_in(stored: Any) -> Iterator[str]:
    """Yield the ids of the media in an item's fields, or in a list of outputs."""
    for part in stored.values() if isinstance(stored, dict) else stored:
        if isinstance(part, dict):
            yield part["media"]
        elif isinstance(part, str):
            yield from transcript.media_ids(part)
