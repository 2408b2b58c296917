"""What each rater was sent, so that an update can carry only what they lack; and how packets are sent.

A delivery is one file for one rater. It is recorded with its tasks, and counts as sent once its file is `placed`.
People go by its number, and programs by its random id, since a restored study gives out the same numbers again.
"""

import hashlib
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from annotator.model.values import to_json
from annotator.store import open_half, row_batches
from annotator.store.file import File
from annotator.store.queue import QueuedTask

GONE = ""  # The state of a task that its rater was told to drop.
_AMONG = "IN (SELECT value FROM json_each(?))"


class Edition(NamedTuple):
    """The version of the guideline and the form that a delivery carried."""

    guideline: int
    form: str  # A hash.


@dataclass(frozen=True, slots=True)
class Delivery:
    """One file for one rater."""

    number: int
    id: str
    edition: Edition
    placed: bool


class Carried(NamedTuple):
    """How a task went to its rater."""

    first: int = 0  # The number of the delivery from which they have it.
    changed: int = 0  # That of its last change.
    state: str = GONE


def state_of(entry: QueuedTask) -> str:
    """Return a hash of what can change in a task after it was sent."""
    return _state_hash(entry.suggested, entry.seen, entry.lesson)


@lru_cache(256)
def _state_hash(suggested: str, seen: str, lesson: str) -> str:
    return _short_hash([suggested, seen, lesson])


def _short_hash(value: object) -> str:
    return hashlib.blake2b(to_json(value).encode(), digest_size=8).hexdigest()


def edition(file: File) -> Edition:
    """Return the guideline's version and the form, as they stand."""
    return Edition(open_half.guideline(file).version, _short_hash(open_half.meta(file, "form")))


def to_rater(file: File, rater: str) -> list[Delivery]:
    """Return a rater's deliveries, whose numbers run from 1."""
    sql = "SELECT number, id, guideline, form, placed FROM deliveries WHERE rater = ? ORDER BY number"
    return [
        Delivery(number, delivery_id, Edition(guideline, form), bool(placed))
        for number, delivery_id, guideline, form, placed in file.rows(sql, rater)
    ]


def any_to(file: File, rater: str) -> bool:
    """Tell whether a file for this rater has appeared."""
    return bool(file.value("SELECT 1 FROM deliveries WHERE rater = ? AND placed", rater))


def last_sent(file: File) -> str | None:
    """Return the newest task that has left the study."""
    task: str | None = file.value("SELECT task FROM task_keys WHERE sent ORDER BY rowid DESC LIMIT 1")
    return task


def carried(file: File, rater: str) -> dict[str, Carried]:
    """Return how each task went to a rater, by the task's id."""
    sql = "SELECT d.task, first, changed, d.state FROM tasks t JOIN delivered d ON d.task = t.id WHERE t.rater = ?"
    return {task: Carried(*rest) for task, *rest in file.rows(sql, rater)}


def taken_back(file: File, rater: str) -> list[str]:
    """Return the undone tasks that were sent to a rater, and are withdrawn."""
    sql = """
        SELECT t.id FROM tasks t JOIN task_keys k ON k.task = t.id
        WHERE t.rater = ? AND t.state = 'open' AND t.withdrawn = 1 AND k.sent ORDER BY t.id
    """
    return [task for (task,) in file.rows(sql, rater)]


def add(file: File, rater: str, number: int, delivery_id: str) -> None:
    """Record a delivery whose file is not in its place yet."""
    sql = "INSERT INTO deliveries (rater, number, id, guideline, form, opened, placed) VALUES (?, ?, ?, ?, ?, 0, 0)"
    file.run(sql, rater, number, delivery_id, *edition(file))


def note_carried(file: File, tasks: dict[str, Carried]) -> None:
    """Record how tasks go to their rater."""
    rows = [(task, *tasks[task]) for task in sorted(tasks)]  # The table is in this order.
    row_batches.write(file, "INSERT OR REPLACE INTO delivered {rows}", rows)


def count_out(file: File, rater: str) -> int:
    """Count the tasks that a rater was sent, and that have not come back."""
    sql = """
        SELECT count(*) FROM tasks t JOIN task_keys k ON k.task = t.id
        WHERE t.rater = ? AND t.state = 'open' AND t.withdrawn = 0 AND t.position IS NOT NULL AND k.sent
    """
    return int(file.value(sql, rater))


def mark_sent(file: File, tasks: Iterable[str]) -> list[str]:
    """Mark tasks as having left the study, and return those that had not left before."""
    sql = f"UPDATE task_keys SET sent = 1 WHERE task {_AMONG} AND NOT sent RETURNING task"
    return [task for (task,) in file.rows(sql, to_json(sorted(tasks)))]


def mark_unsent(file: File, tasks: Collection[str]) -> None:
    """Undo `mark_sent`, for tasks whose file never appeared."""
    file.run(f"UPDATE task_keys SET sent = 0 WHERE task {_AMONG}", to_json(list(tasks)))


def note_placed(file: File, rater: str, number: int) -> None:
    """Record that a delivery's file is in its place."""
    file.run("UPDATE deliveries SET placed = 1 WHERE rater = ? AND number = ?", rater, number)


def drop(file: File, rater: str, number: int) -> None:
    """Forget a delivery whose file never appeared. What it would have carried goes in the next."""
    file.run("DELETE FROM deliveries WHERE rater = ? AND number = ?", rater, number)


def make_due(file: File, tasks: Iterable[str]) -> None:
    """Have the next delivery carry these tasks, whatever an earlier one did."""
    file.run_many("UPDATE delivered SET first = 1 << 31, state = 'due' WHERE task = ?", ((task,) for task in tasks))


def outdate(file: File, rater: str | None = None) -> None:
    """Have the next update written even if nothing seems new, for one rater or all: they may have had other files."""
    file.run("UPDATE deliveries SET form = '' WHERE rater = coalesce(?, rater)", rater)


def note_opened(file: File, rater: str, delivery_ids: Collection[str]) -> None:
    """Record the deliveries that a rater's packet was found to hold."""
    sql = f"UPDATE deliveries SET opened = 1, placed = 1 WHERE rater = ? AND id {_AMONG} AND NOT opened"
    file.run(sql, rater, to_json(list(delivery_ids)))


def of_other_copies(file: File, rater: str) -> set[str]:
    """Return the ids of the deliveries that another copy of the study is known to have made to a rater."""
    return {delivery for (delivery,) in file.rows("SELECT id FROM other_deliveries WHERE rater = ?", rater)}


def note_of_other_copies(file: File, rater: str, delivery_ids: Iterable[str]) -> None:
    """Record deliveries that a rater's packet holds, and that this copy of the study did not make."""
    sql = "INSERT OR IGNORE INTO other_deliveries VALUES (?, ?)"
    file.run_many(sql, ((rater, delivery) for delivery in delivery_ids))


def standing(file: File) -> list[tuple[str, int, int, int]]:
    """Return for each rater on the team: the name, the last number sent, the last opened, and the unsent tasks."""
    return file.rows("""
        SELECT name, last_placed,
            (SELECT coalesce(max(number), 0) FROM deliveries WHERE rater = r.id AND opened),
            (SELECT count(*) FROM tasks t LEFT JOIN delivered d ON d.task = t.id
             WHERE t.rater = r.id AND t.state = 'open' AND t.withdrawn = 0 AND t.position IS NOT NULL
               AND (coalesce(d.state, '') IN ('', 'due') OR d.first > last_placed))
        FROM (
            SELECT rowid AS place, id, name,
                (SELECT coalesce(max(number), 0) FROM deliveries WHERE rater = raters.id AND placed) AS last_placed
            FROM raters WHERE active
        ) r ORDER BY place
    """)


def kept(file: File, key: str, default: Any) -> Any:
    """Return one of the lead's choices of how packets go out and come in."""
    text = file.value("SELECT value FROM secrets WHERE key = ?", f"post {key}")
    return default if text is None else json.loads(text)


def keep(file: File, key: str, value: object) -> None:
    """Store one of the lead's choices of how packets go out and come in."""
    file.run("INSERT OR REPLACE INTO secrets VALUES (?, ?)", f"post {key}", json.dumps(value))
