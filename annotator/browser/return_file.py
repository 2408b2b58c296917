"""Reads the return that a page saves, and turns it into an ordinary return.

The file is input from outside. Its shape is checked here, and its content by the merge, as that of any return.
"""

import codecs
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from types import NoneType
from typing import Any

from annotator.base.errors import DamagedError, FileError
from annotator.base.files import unreadable
from annotator.base.progress import advance
from annotator.model.hub import WorkRow
from annotator.model.packets import MEGABYTE, Cover
from annotator.model.tasks import MAX_TOKEN, Flag, Rater, RaterKind
from annotator.model.values import to_json
from annotator.store import judgments, open_half, packet_headers, returns
from annotator.store.file import File
from annotator.store.schema import PACKET

VERSION = 1
MOST_BYTES = 200 * MEGABYTE
_MOST_LEVELS = 16  # Of lists and objects in each other. Spans on an output need 7.
_LARGEST_NUMBER = 2**31
_VERSION_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,8}")  # A version that a restored study lacks has a negative one.

Shape = Mapping[str, tuple[type, ...]]  # The types that each key of a JSON object may have.

_BODY: Shape = {
    "study": (str,),
    "rater": (str,),
    "name": (str,),
    "cover": (dict,),
    "deliveries": (list,),
    "stamp": (dict, NoneType),
    "former_stamps": (list,),
    "guidelines": (dict,),
    "tasks": (dict,),
    "lessons_read": (dict,),
    "judgments": (list,),
    "intakes": (list,),
}
_COVER: Shape = {"number": (int,), "follows": (int,), "more": (bool,), "id": (str,), "earlier": (list,)}
_STAMP: Shape = {"id": (str,), "computer": (str,), "fresh": (bool,)}
_JUDGMENT: Shape = {
    "id": (str,),
    "task": (str,),
    "replaces": (str, NoneType),
    "revision": (int,),
    "skipped": (bool,),
    "answers": (dict,),
    "flags": (list,),
    "note": (str,),
    "seconds": (int, float, NoneType),
    "guideline": (int, NoneType),
    "created": (str,),
    "declined": (bool,),
    "form_version": (int,),
}
_INTAKE: Shape = {"id": (str,), "revision": (int,), "consent": (str,), "answers": (dict,), "created": (str,)}


class _MalformedError(Exception):
    """The file is not as a page saves it. The argument says how."""


def lesson_hash(lesson: str) -> str:
    """Return what stands for a lesson in a page's store and in its return."""
    return hashlib.sha256(lesson.encode()).hexdigest()


@contextmanager
def opened(path: Path, location: Path | None = None) -> Iterator[File]:
    """Give the work in a page's return as an ordinary return. `location` is a copy to read in place of `path`."""
    with closing(File.in_memory(str(path), PACKET)) as returned:
        try:
            body = _parse(_checked_line(path, _read(path, location or path)))
            with returned.writing():
                _assemble(returned, body)
        except _MalformedError as error:
            raise DamagedError(
                f"{path} is a return from a browser page, and was refused: {error}. "
                "Ask the rater to save it again from their page, and to send it unchanged.",
                path=path,
            ) from None
        yield returned


def _read(path: Path, location: Path) -> bytes:
    try:
        if location.stat().st_size > MOST_BYTES:
            raise _MalformedError(f"it has more than {MOST_BYTES // MEGABYTE} MB, which no return needs")
        return location.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def _checked_line(path: Path, data: bytes) -> bytes:
    """Return the line with the work, if the line before it has its checksum."""
    first, _, rest = data.removeprefix(codecs.BOM_UTF8).lstrip().replace(b"\r", b"\n").partition(b"\n")
    cut_off = _MalformedError("it is not whole, or was changed after it was saved")
    try:
        header = _parse(first)
    except _MalformedError:
        raise cut_off from None
    _check_shape(header, {"annotator_return": (int,)}, "its first line")
    if header["annotator_return"] > VERSION:
        raise FileError(f"{path} was saved by a page of a newer Annotator. Update Annotator to collect it.")
    line = rest.strip()
    if header.get("sha256") != hashlib.sha256(line).hexdigest():
        raise cut_off
    return line


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise _MalformedError("an object in it has the same key twice")
    return table


def _parse(line: bytes) -> Any:
    """Parse JSON, and refuse what could not be stored or compared."""
    too_deep = _MalformedError("it is nested more deeply than any answer")
    try:
        value = json.loads(line.decode(), object_pairs_hook=_without_repeats)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise _MalformedError("it is not valid JSON") from None
    if _is_too_deep(value):
        raise too_deep
    try:
        to_json(value).encode()
    except UnicodeEncodeError:
        raise _MalformedError("a text in it has half of a character (a lone surrogate)") from None
    except ValueError:
        raise _MalformedError("a number in it is infinite or NaN") from None
    return value


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(_MOST_LEVELS):
        inner: list[object] = []
        for entry in level:
            if isinstance(entry, dict):
                inner += entry.values()
            elif isinstance(entry, list):
                inner += entry
        level = inner
    return bool(level)


def _check_shape(value: object, shape: Shape, place: str) -> None:
    """Refuse anything but an object with these keys, each of a type that it may have."""
    if not isinstance(value, dict):
        raise _MalformedError(f"{place} is not an object")
    for key, types in shape.items():
        if key not in value:
            raise _MalformedError(f"{place} has no `{key}`")
        if type(value[key]) not in types:
            raise _MalformedError(f"`{key}` of {place} has the wrong type")
        if type(value[key]) is int and abs(value[key]) >= _LARGEST_NUMBER:
            raise _MalformedError(f"`{key}` of {place} is out of range")


def _token(value: object, place: str) -> str:
    """Return an id or a fingerprint, and refuse anything that cannot be one."""
    if not (isinstance(value, str) and 0 < len(value) <= MAX_TOKEN and value.isprintable()):
        raise _MalformedError(f"{place} is not valid")
    return value


def _cover(body: dict[str, Any]) -> Cover:
    stored = body["cover"]
    _check_shape(stored, _COVER, "its cover")
    return Cover(
        study=_token(body["study"], "the id of its study"),
        rater=_token(body["rater"], "the id of its rater"),
        number=stored["number"],
        follows=stored["follows"],
        more=stored["more"],
        id=_token(stored["id"], "the id of its page"),
        earlier=tuple(_token(delivery, "the id of an earlier page") for delivery in stored["earlier"]),
    )


def _guideline_ids(stored: dict[str, Any]) -> dict[int, str]:
    """Return the id of each version of the guideline, by its number."""
    ids = {}
    for key, version_id in stored.items():
        if not (_VERSION_NUMBER.fullmatch(key)):
            raise _MalformedError("the number of a guideline version is not valid")
        ids[int(key)] = _token(version_id, "the id of a guideline version")
    return ids


def _judgment_row(stored: Any, place: str, fingerprints: dict[str, Any], versions: Mapping[int, str]) -> WorkRow:
    _check_shape(stored, _JUDGMENT, place)
    task = _token(stored["task"], f"the task of {place}")
    if stored["replaces"] is not None:
        _token(stored["replaces"], f"what {place} replaces")
    if stored["guideline"] is not None and stored["guideline"] not in versions:
        raise _MalformedError(f"{place} names a guideline version that its page never had")
    if any(flag not in list(Flag) for flag in stored["flags"]):
        raise _MalformedError(f"{place} has a flag that does not exist")
    if "" in stored["answers"]:
        raise _MalformedError(f"{place} answers a question without a name")
    columns = stored | {
        "answers": judgments.answers_column(stored["answers"], stored["form_version"]),
        "flags": " ".join(stored["flags"]),
        "seen": "",  # The study knows what each task showed, and marks the judgment as it takes it.
    }
    return WorkRow(
        kind="judgments",
        id=_token(stored["id"], f"the id of {place}"),
        task=task,
        skipped=stored["skipped"],
        shown=_token(fingerprints.get(task), f"the fingerprint of the task of {place}"),
        body=_row_body("judgments", columns),
    )


def _intake_row(stored: Any, place: str, rater: str) -> WorkRow:
    _check_shape(stored, _INTAKE, place)
    columns = stored | {"rater": rater, "answers": to_json(stored["answers"])}
    intake_id = _token(stored["id"], f"the id of {place}")
    return WorkRow(kind="intakes", id=intake_id, task=None, skipped=False, shown="", body=_row_body("intakes", columns))


def _row_body(table: str, columns: Mapping[str, object]) -> str:
    return to_json([columns[name] for name in returns.WORK[table].split(", ")])


def _work_rows(body: dict[str, Any], versions: Mapping[int, str]) -> list[WorkRow]:
    rows = []
    for number, stored in enumerate(body["judgments"], 1):
        advance()
        rows.append(_judgment_row(stored, f"judgment {number}", body["tasks"], versions))
    for number, stored in enumerate(body["intakes"], 1):
        rows.append(_intake_row(stored, f"intake form {number}", body["rater"]))
    if len({row.id for row in rows}) < len(rows):
        raise _MalformedError("two pieces of work in it have the same id")
    return rows


def _assemble(returned: File, body: Any) -> None:
    """Fill an empty packet with all that a page's return says."""
    _check_shape(body, _BODY, "its second line")
    cover = _cover(body)
    versions = _guideline_ids(body["guidelines"])
    rater = Rater(cover.rater, body["name"], RaterKind.PERSON)
    returns.assemble(returned, cover, rater, versions, _work_rows(body, versions))
    packet_headers.read(returned)  # Refuses numbers that contradict each other.
    open_half.set_meta(returned, "deliveries", [_token(page, "the id of a page") for page in body["deliveries"]])
    if body["stamp"] is not None:
        _check_shape(body["stamp"], _STAMP, "its stamp")
        open_half.set_meta(returned, "copy", {key: body["stamp"][key] for key in _STAMP})
    open_half.set_meta(returned, "former_stamps", [_token(stamp, "a former stamp") for stamp in body["former_stamps"]])
    for task, lesson in body["lessons_read"].items():
        if not isinstance(lesson, str):
            raise _MalformedError("a lesson in it has the wrong type")
        shown = _token(body["tasks"].get(task), "the fingerprint of a task with a lesson")
        returns.add_task(returned, _token(task, "the task of a lesson"), rater.id, shown)
        returns.note_lesson_read(returned, task, lesson)
    open_half.set_meta(returned, "checksum", returns.checksum(returned))
