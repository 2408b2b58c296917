"""A packet's side of a hub: the work that is still to send, and the tasks that come."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence

from annotator.model.hub import WorkRow
from annotator.model.values import to_json
from annotator.store import contents, returns, tasks
from annotator.store.file import File

_AMONG = "IN (SELECT value FROM json_each(?))"
# Work names its guideline version by id. A version of format 1 has none, and goes by its number.
_GUIDELINE = "(SELECT iif(g.id = CAST(version AS TEXT), version, g.id) FROM guidelines g WHERE version = guideline)"


def unsent(packet: File) -> list[tuple[str, str]]:
    """The table and the id of each row of work that the hub is not known to have, oldest first."""
    return [
        (table, one)
        for table in returns.WORK
        for (one,) in packet.rows(f"SELECT id FROM {table} WHERE id NOT IN (SELECT id FROM relayed) ORDER BY rowid")
    ]


def counts(packet: File) -> tuple[int, int]:
    """The rows of work, and how many of them the hub has."""
    whole = " + ".join(f"(SELECT count(*) FROM {table})" for table in returns.WORK)
    ((done, sent),) = packet.rows(f"SELECT {whole}, (SELECT count(*) FROM relayed)")
    return done, sent


def work(packet: File, table: str, row: str) -> WorkRow:
    task = "NULL" if table == "intakes" else "task"
    skipped = "skipped" if table == "judgments" else "0"
    columns = returns.WORK[table].replace("guideline", _GUIDELINE)
    sql = f"SELECT {task}, {skipped}, json_array({columns}) FROM {table} WHERE id = ?"
    ((of, passed, body),) = packet.rows(sql, row)
    return WorkRow(table, row, of, bool(passed), tasks.fingerprint(tasks.shown(packet, of)) if of else "", body)


def mark_sent(packet: File, ids: Iterable[str], *, only: bool = False) -> None:
    if only:
        packet.run("DELETE FROM relayed")
    packet.run_many("INSERT OR IGNORE INTO relayed VALUES (?)", ((one,) for one in ids))


def lacking(packet: File, ids: Sequence[str]) -> list[str]:
    sql = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM tasks) ORDER BY key"
    return [one for (one,) in packet.rows(sql, to_json(ids))]


def add_medium(packet: File, row: tuple[str, str, str, bytes]) -> None:
    packet.run("INSERT OR IGNORE INTO media VALUES (?, ?, ?, ?)", *row)


def add_task(packet: File, task: str, rater: str, bodies: Sequence[str], suggested: str, brief: str) -> None:
    """It goes last, and waits withdrawn for `hold`."""
    fields, *slots = (contents.add(packet, json.loads(body)) for body in bodies)
    sql = """
        INSERT INTO tasks (id, rater, position, fields, slots, suggested, withdrawn)
        VALUES (?1, ?2, (SELECT coalesce(max(position), 0) + 1 FROM tasks WHERE rater = ?2), ?3, ?4, ?5, 1)
    """
    packet.run(sql, task, rater, fields, to_json(slots), suggested)
    if brief:
        packet.run("INSERT INTO briefs VALUES (?, ?, ?, NULL)", task, *json.loads(brief))


def differences(packet: File, rater: str, held: Collection[str]) -> tuple[list[str], list[str]]:
    """The tasks that are to do again or at last, and those that no longer are. One that is begun stays."""
    undone = "FROM tasks WHERE rater = ? AND state = 'open' AND id NOT IN (SELECT task FROM rulings)"
    begun = "SELECT task FROM drafts UNION ALL SELECT task FROM first_answers"
    come = f"SELECT id {undone} AND withdrawn = 1 AND id {_AMONG}"
    gone = f"SELECT id {undone} AND withdrawn = 0 AND id NOT {_AMONG} AND id NOT IN ({begun})"
    first, second = ([one for (one,) in packet.rows(sql, rater, to_json(list(held)))] for sql in (come, gone))
    return first, second


def set_withdrawn(packet: File, ids: Sequence[str], withdrawn: bool) -> None:
    packet.run(f"UPDATE tasks SET withdrawn = ? WHERE id {_AMONG}", withdrawn, to_json(ids))


def set_lessons(packet: File, lessons: Mapping[str, tuple[str, str]]) -> None:
    """By task: what its rater has seen, and its lesson."""
    sql = "UPDATE tasks SET seen = ?2, lesson_read = lesson_read AND lesson = ?3, lesson = ?3 WHERE id = ?1"
    packet.run_many(sql, ((task, *said) for task, said in lessons.items()))
