"""Writes and reads returns. A return holds a person's work, and only a fingerprint of what each task showed."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.model.hub import WorkRow
from annotator.model.packets import Cover, PacketKind
from annotator.model.tasks import MAX_TOKEN, Rater
from annotator.store import (
    case_briefs,
    contents,
    guideline_versions,
    intakes,
    judgments,
    open_half,
    packet_headers,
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


def add_work(packet: File, row: WorkRow) -> None:
    """Store a row of work from a hub or a rescue. The packet must have its task."""
    columns = WORK[row.kind].split(", ")
    try:
        values = dict(zip(columns, json.loads(row.body), strict=True))
        if (values["id"], values.get("task"), bool(values.get("skipped"))) != (row.id, row.task, row.skipped):
            raise ValueError(row.id)
        if values.get("guideline") is not None:
            values["guideline"] = _guideline_number(packet, values["guideline"])
        placeholders = ", ".join("?" * len(columns))
        packet.run(f"INSERT INTO {row.kind} ({WORK[row.kind]}) VALUES ({placeholders})", *values.values())
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise packet.damaged(Message("a row of work in it cannot be read")) from error
    if row.kind == "judgments":
        state = "skipped" if row.skipped else "done"
        packet.run("UPDATE tasks SET state = ? WHERE id = ? AND state != 'done'", state, row.task)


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
        sql = """
            INSERT INTO tasks (id, rater, position, fields, slots)
            VALUES (?1, ?2, (SELECT coalesce(max(position), 0) + 1 FROM tasks WHERE rater = ?2), ?3, '[]')
        """
        returned.run(sql, task, rater, contents.add(returned, shown))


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
    for row in rows:
        if row.task:
            add_task(returned, row.task, rater.id, row.shown)
        add_work(returned, row)
    for task in tasks.ids(returned):  # What cannot be read is found here, and not in the middle of collecting.
        judgments.of_task(returned, task)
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
