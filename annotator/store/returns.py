"""Writes and reads returns. A return holds a person's work, and only a fingerprint of what each task showed."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.model.hub import WorkRow
from annotator.model.packets import Cover, PacketKind
from annotator.model.tasks import MAX_TOKEN, Rater
from annotator.model.values import to_json
from annotator.store import (
    case_briefs,
    contents,
    guideline_versions,
    intakes,
    judgments,
    open_half,
    packet_headers,
    row_batches,
    tasks,
)
from annotator.store.file import File
from annotator.store.guideline_versions import GuidelineVersion

# The checksum of a released return is made from these, so they never change.
WORK = {
    "judgments": (
        "id, task, replaces, revision, skipped, answers, flags, note, seconds, guideline, seen, created, declined"
    ),
    "intakes": "id, rater, revision, consent, answers, created",
    "first_answers": "id, task, outcome, answers, reason",
    "rulings": "id, task, replaces, outcome, answers, reason, saw, had_rated, guideline, created, cause",
}
_META_LEFT_OUT = (
    "form",
    "unsealed",
    "returned",
    "withdrawn",
    "editions",
    "limits",
    "restored",
    "told_form",
    "known_form",
)


def checksum(packet: File) -> str:
    """Return a hash of all the work in a packet."""
    hasher = hashlib.sha256()
    for table, columns in WORK.items():
        for (row,) in packet.rows(f"SELECT json_array({columns}) FROM {table} ORDER BY id"):
            hasher.update(row.encode())
    return hasher.hexdigest()


def work(packet: File) -> set[str]:
    """Return the ids of all the work in a packet."""
    return {row_id for table in WORK for (row_id,) in packet.rows(f"SELECT id FROM {table}")}


def write(packet: File, returned: File) -> str:
    """Fill the empty file `returned` with a packet's work, and return the checksum of that work."""
    meta = [(key, value) for key, value in packet.rows("SELECT key, value FROM meta") if key not in _META_LEFT_OUT]
    returned.run_many("INSERT INTO meta VALUES (?, ?)", meta)
    cover = packet_headers.read(packet)
    packet_headers.write(returned, replace(cover, parcel=PacketKind.RETURN))
    open_half.set_meta(returned, "returns", cover.parcel.value)
    returned.run_many("INSERT INTO raters VALUES (?, ?, ?, ?)", packet.rows("SELECT * FROM raters"))
    guideline_versions.copy_ids(packet, returned)
    worked_on = packet.rows("""
        SELECT id, rater, position, seen, state, lesson, lesson_read FROM tasks
        WHERE id IN (SELECT task FROM judgments UNION SELECT task FROM rulings UNION SELECT task FROM first_answers
        ) ORDER BY position
    """)
    sql = """
        INSERT INTO tasks (fields, slots, id, rater, position, seen, state, lesson, lesson_read)
        VALUES (?, '[]', ?, ?, ?, ?, ?, ?, ?)
    """
    for number, row in enumerate(worked_on):
        advance(number, len(worked_on))
        shown = tasks.fingerprint(tasks.shown(packet, row[0]))
        returned.run(sql, contents.add(returned, shown), *row)
    for table, columns in WORK.items():
        placeholders = ", ".join("?" * len(columns.split(",")))
        rows = packet.rows(f"SELECT {columns} FROM {table} ORDER BY rowid")
        returned.run_many(f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", rows)
    work_checksum = checksum(returned)
    open_half.set_meta(returned, "checksum", work_checksum)
    return work_checksum


def add_work(packet: File, rows: Sequence[WorkRow]) -> None:
    """Store rows of work from a hub or a rescue. The packet must have their tasks."""
    by_table = defaultdict(list)
    try:
        for row in rows:
            by_table[row.kind].append(_values(packet, row))
        for table, values in by_table.items():
            row_batches.write(packet, f"INSERT INTO {table} ({WORK[table]}) {{rows}}", values)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise packet.damaged(Message("a row of work in it cannot be read")) from error
    judgments.mark_tasks(packet, [(row.task, row.skipped) for row in rows if row.kind == "judgments"])


def _values(packet: File, row: WorkRow) -> list[object]:
    """Return a row of work as the values of its table's columns."""
    values = dict(zip(WORK[row.kind].split(", "), json.loads(row.body), strict=True))
    if (values["id"], values.get("task"), bool(values.get("skipped"))) != (row.id, row.task, row.skipped):
        raise ValueError(row.id)
    if values.get("guideline") is not None:
        values["guideline"] = _guideline_number(packet, values["guideline"])
    return list(values.values())


def _guideline_number(packet: File, version: object) -> int:
    """Return the packet's number for a guideline version, which a row names by its id or, as in format 1, by number."""
    if type(version) is int and version in guideline_versions.ids(packet):
        return version
    if type(version) not in (int, str) or len(str(version)) > MAX_TOKEN:
        raise ValueError(version)
    return guideline_versions.ensure(packet, str(version))


def add_task(returned: File, task: str, rater: str, shown: str) -> None:
    """Add a task to a return, with the fingerprint of what it showed, unless it is there already."""
    if not tasks.exists(returned, task):
        _add_tasks(returned, rater, {task: shown})


def _add_tasks(returned: File, rater: str, fingerprint_of: Mapping[str, str]) -> None:
    """Append tasks to a return, each with the fingerprint of what it showed."""
    first_content = returned.value("SELECT coalesce(max(id), 0) + 1 FROM contents")
    first_position = returned.value("SELECT coalesce(max(position), 0) + 1 FROM tasks WHERE rater = ?", rater)
    bodies = enumerate(map(to_json, fingerprint_of.values()), first_content)
    row_batches.write(returned, "INSERT INTO contents (id, body) {rows}", bodies)
    rows = [
        (task, rater, first_position + offset, first_content + offset, "[]")
        for offset, task in enumerate(fingerprint_of)
    ]
    row_batches.write(returned, "INSERT INTO tasks (id, rater, position, fields, slots) {rows}", rows)


def note_lesson_read(returned: File, task: str, lesson: str) -> None:
    """Record in a return which lesson the rater has read on a task."""
    returned.run("UPDATE tasks SET lesson = ?, lesson_read = 1 WHERE id = ?", lesson, task)


def assemble(returned: File, cover: Cover, rater: Rater, versions: Mapping[int, str], rows: Iterable[WorkRow]) -> None:
    """Make a return of loose rows of work, in an empty packet. `versions` has the guideline's ids by number."""
    packet_headers.write(returned, replace(cover, parcel=PacketKind.RETURN))
    open_half.set_meta(returned, "returns", cover.parcel.value)
    open_half.put_rater(returned, rater)
    for number, version_id in versions.items():
        guideline_versions.add(returned, GuidelineVersion(number, version_id))
    work_rows = list(rows)
    fingerprint_of: dict[str, str] = {}
    for row in work_rows:
        if row.task:
            fingerprint_of.setdefault(row.task, row.shown)
    _add_tasks(returned, rater.id, fingerprint_of)
    add_work(returned, work_rows)
    # What cannot be read is found here, and not in the middle of collecting.
    for batch in row_batches.split(fingerprint_of):
        judgments.of_tasks(returned, batch)
    for task in case_briefs.worked_on(returned):
        case_briefs.rulings(returned, task)
        case_briefs.first_answer(returned, task)
    intakes.every(returned)


def fingerprint(packet: File, kind: PacketKind, task: str) -> str:
    """Return the fingerprint of what a task showed, from a return or from a whole packet."""
    return fingerprints(packet, kind, [task])[0]


def fingerprints(packet: File, kind: PacketKind, task_ids: Sequence[str]) -> list[str]:
    """Do as `fingerprint` for many tasks."""
    shown = tasks.shown_each(packet, task_ids)
    if kind is PacketKind.RETURN:
        return [str(bodies[0]) for bodies in shown]
    return list(map(tasks.fingerprint, shown))
