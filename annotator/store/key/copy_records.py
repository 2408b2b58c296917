"""Which copy of a packet each piece of work came from, and the tasks of a second person who used it.

The column `seat` holds the rater whose packet it is, whether that is a seat or a named rater.
"""

from collections.abc import Collection
from dataclasses import dataclass

from annotator.model.tasks import random_id
from annotator.model.values import to_json
from annotator.store import row_batches
from annotator.store.file import File
from annotator.store.key import deliveries

_AWAITING_START = "copies awaiting their start"
_OF_COPY = "IN (SELECT id FROM seat_work WHERE copy = ?1)"
_ORIGINAL = "coalesce((SELECT original FROM seat_twins WHERE task = j.task), j.task)"


@dataclass(frozen=True, slots=True)
class CopyRow:
    """One copy of a packet. `seat` is the rater whose packet it is, and `rater` is whom its work counts for."""

    number: int
    seat: str
    rater: str
    computer: str
    settled: bool


def of_seat(file: File, seat: str) -> list[CopyRow]:
    """Return the copies of a rater's packet, in the order of collecting."""
    rows = file.rows("SELECT number, seat, rater, computer, settled FROM seat_copies WHERE seat = ? ORDER BY 1", seat)
    return [CopyRow(*row) for row in rows]


def with_undecided_copies(file: File) -> list[str]:
    """Return the raters with a later copy of which the lead has yet to say whose it is."""
    sql = """
        SELECT DISTINCT seat FROM seat_copies c
        WHERE NOT settled AND number > (SELECT min(number) FROM seat_copies WHERE seat = c.seat) ORDER BY number
    """
    return [rater for (rater,) in file.rows(sql)]


def add(file: File, seat: str, computer: str, *, awaits_start: bool = False) -> int:
    """Record a new copy of a rater's packet, and return its number."""
    copy = file.run("INSERT INTO seat_copies (seat, rater, computer) VALUES (?1, ?1, ?2)", seat, computer)
    set_awaits_start(file, copy, awaits_start)
    return copy


def awaiting_start(file: File) -> set[int]:
    """Return the copies of which only work in later files has come, and none from the rater's first."""
    return set(deliveries.kept(file, _AWAITING_START, []))


def set_awaits_start(file: File, copy: int, awaits: bool) -> None:
    """Record whether a copy lacks the work from its rater's first file."""
    copies = awaiting_start(file)
    if (copy in copies) != awaits:
        deliveries.keep(file, _AWAITING_START, sorted(copies ^ {copy}))


def stamps(file: File, seat: str) -> dict[str, int | None]:
    """Return the copy that each stamp belongs to, or None where its rater was erased."""
    return dict(file.rows("SELECT stamp, copy FROM seat_stamps WHERE seat = ?", seat))


def note(file: File, seat: str, stamp: str, copy: int, work: Collection[str]) -> None:
    """Record a copy's stamp and its work. A piece of work stays with the copy that first brought it."""
    file.run("INSERT OR IGNORE INTO seat_stamps VALUES (?, ?, ?)", seat, stamp, copy)
    row_batches.write(file, "INSERT OR IGNORE INTO seat_work {rows}", ((work_id, copy) for work_id in sorted(work)))


def held(file: File, work: Collection[str]) -> dict[int, int]:
    """Count how many of these pieces of work each copy brought."""
    sql = "SELECT copy, count(*) FROM seat_work WHERE id IN (SELECT value FROM json_each(?)) GROUP BY copy"
    return dict(file.rows(sql, to_json(list(work))))


def of_each_piece(file: File) -> dict[str, int]:
    """Return the copy that brought each judgment or intake form, by the id of that."""
    return dict(file.rows("SELECT id, copy FROM seat_work"))


def owners(file: File) -> dict[int, str]:
    """Return the rater whose packet each copy is of."""
    return dict(file.rows("SELECT number, seat FROM seat_copies"))


def originals(file: File) -> dict[str, str]:
    """Return the task in the packet that each task of a second person stands for."""
    return dict(file.rows("SELECT task, original FROM seat_twins"))


def settle(file: File, copy: int, rater: str) -> None:
    """Record the lead's decision on whom a copy counts for."""
    file.run("UPDATE seat_copies SET settled = 1, rater = ? WHERE number = ?", rater, copy)


def answers(file: File, copy: int) -> list[tuple[str, bool, str, str]]:
    """Return for each task that a copy worked on: its id, whether it was only skipped, and its first and last time."""
    sql = (
        f"SELECT {_ORIGINAL}, min(skipped), min(created), max(created) FROM judgments j WHERE id {_OF_COPY} GROUP BY 1"
    )
    return file.rows(sql, copy)


def direct(file: File, seat: str) -> dict[str, bool]:
    """Tell for each task that was judged in the study itself, and in no copy, whether it was only skipped."""
    sql = """
        SELECT j.task, min(skipped) FROM tasks t JOIN judgments j ON j.task = t.id
        WHERE t.rater = ? AND j.id NOT IN (SELECT id FROM seat_work) GROUP BY 1
    """
    return dict(file.rows(sql, seat))


def declined(file: File, rater: str) -> set[str]:
    """Return the tasks that a rater declined, by their ids in the packet."""
    sql = f"SELECT {_ORIGINAL} FROM tasks t JOIN judgments j ON j.task = t.id WHERE t.rater = ? AND j.declined"
    return {task for (task,) in file.rows(sql, rater)}


def asked(file: File, seat: str) -> set[str]:
    """Return the tasks that the seat was sent and not told to drop, or else all that it has."""
    sent = "SELECT t.id FROM tasks t JOIN delivered d ON d.task = t.id WHERE t.rater = ? AND d.state != ''"
    queued = "SELECT id FROM tasks WHERE rater = ? AND position IS NOT NULL AND NOT withdrawn"
    return {task for (task,) in file.rows(sent, seat) or file.rows(queued, seat)}


def twins(file: File, task: str) -> dict[str, str]:
    """Return the tasks that stand for this one in the queues of second people, by the rater who has each."""
    sql = "SELECT t.rater, t.id FROM seat_twins w JOIN tasks t ON t.id = w.task WHERE w.original = ?"
    return dict(file.rows(sql, task))


def twin(file: File, task: str, rater: str) -> str:
    """Return another person's task that shows the same unit in the same way. It is added if they have none."""
    if existing := twins(file, task).get(rater):
        return existing
    twin_id = random_id()
    sql = """
        INSERT INTO tasks (id, rater, position, fields, slots, suggested, seen, lesson, lesson_read)
        SELECT ?1, ?2, iif(
            EXISTS (SELECT 1 FROM tasks WHERE rater = ?2 AND position = t.position),
            (SELECT max(position) + 1 FROM tasks WHERE rater = ?2),
            position
        ), fields, slots, suggested, seen, lesson, lesson_read
        FROM tasks t WHERE id = ?3
    """
    file.run(sql, twin_id, rater, task)
    sql = """
        INSERT INTO task_keys (task, unit, purpose, round, presentation, source, sent, superseded, outdated)
        SELECT ?, unit, purpose, round, presentation, source, sent, superseded, outdated FROM task_keys WHERE task = ?
    """
    file.run(sql, twin_id, task)
    file.run("INSERT INTO seat_twins VALUES (?, ?)", twin_id, task)
    return twin_id


def move(file: File, copy: int, rater: str) -> int:
    """Give all that a copy brought to another rater, and return on how many tasks that is."""
    moved = {task: twin(file, task, rater) for task, *_ in answers(file, copy)}
    # Not `_OF_COPY`, which would list all of the copy's work again for each task.
    sql = "UPDATE judgments SET task = ?3 WHERE task = ?2 AND (SELECT copy FROM seat_work WHERE id = judgments.id) = ?1"
    file.run_many(sql, ((copy, old, new) for old, new in moved.items()))
    sql = """
        UPDATE tasks SET state = coalesce(
            (SELECT iif(min(skipped), 'skipped', 'done') FROM judgments WHERE task = tasks.id GROUP BY task), 'open'
        ) WHERE id = ?
    """
    file.run_many(sql, ((task,) for task in (*moved, *moved.values())))
    file.run(f"UPDATE intakes SET rater = ?2 WHERE id {_OF_COPY}", copy, rater)
    return len(moved)
