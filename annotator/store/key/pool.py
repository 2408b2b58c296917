"""The tasks that go to a hub: those of the pool, which have no rater, and practice and cases, which have one.

A claim is the hub's own affair. Only once it is judged does the study get a task for it, a copy of the pool's.
A task is `new` until the hub has it as it stands, then `open`, and at last `closed`. One that a rater used up is
`spent` until its item has been looked at again.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_SUGGESTION
from annotator.model.values import to_json
from annotator.store import row_batches
from annotator.store.file import File
from annotator.store.queue import Queue

_AMONG = "IN (SELECT value FROM json_each(?))"
_SUPERSEDED = "(SELECT superseded FROM task_keys WHERE task = t.id)"
_RULED = """EXISTS (
    SELECT 1 FROM rulings r WHERE r.task = t.id AND outcome != 'undone'
    AND r.id NOT IN (SELECT replaces FROM rulings WHERE task = t.id AND outcome = 'undone')
)"""


@dataclass(frozen=True, slots=True)
class Posted:
    """How a task stands on the hub."""

    login: int | None  # Whom alone it is for.
    barred: str
    suggests: bool


@dataclass(frozen=True, slots=True)
class Due:
    """A task that the hub lacks, or has with other bars."""

    id: str
    item: int
    unit: int
    round: int
    edition: int  # How often its unit was corrected.
    purpose: Purpose
    suggested: str
    login: int | None
    barred: str
    brief: str


class Claim(NamedTuple):
    """A rater's copy of a task of the pool."""

    rater: str
    task: str
    source: str  # The task of the pool.


def post(file: File, task: str, *, login: int | None = None, barred: str = "", brief: str = "") -> None:
    """Queue a task for the hub, and mark it as sent."""
    file.run("INSERT INTO posted VALUES (?, ?, ?, ?, 'new')", task, login, barred, brief)
    file.run("UPDATE task_keys SET sent = 1 WHERE task = ?", task)


def bar(file: File, task: str, barred: str) -> None:
    """Change which logins may not claim a task. The hub gets that at the next push."""
    file.run("UPDATE posted SET barred = ?, state = 'new' WHERE task = ?", barred, task)


def of_items(file: File, items: Collection[int]) -> dict[str, Posted]:
    """Return the posted tasks of these items that are not withdrawn, by their ids."""
    sql = f"""
        SELECT p.task, p.login, p.barred, t.seen FROM units u JOIN task_keys k ON k.unit = u.id
        JOIN posted p ON p.task = k.task JOIN tasks t ON t.id = k.task WHERE u.item {_AMONG} AND NOT t.withdrawn
    """
    rows = file.rows(sql, to_json(list(items)))
    return {task: Posted(login, barred, seen == SEEN_SUGGESTION) for task, login, barred, seen in rows}


def take_back(file: File, *, sent_too: bool) -> dict[str, int]:
    """Withdraw people's undone tasks in favour of the pool, practice aside. Return their number by name."""
    sql = """
        SELECT t.id, r.name FROM raters r JOIN tasks t ON t.rater = r.id JOIN task_keys k ON k.task = t.id
        WHERE r.kind = 'person' AND t.state = 'open' AND t.withdrawn = 0 AND t.position IS NOT NULL
          AND k.purpose != 'practice' AND (NOT r.active OR (? OR NOT k.sent) AND t.id NOT IN (SELECT task FROM drafts))
    """
    taken: dict[str, int] = {}
    for task, name in file.rows(sql, sent_too):
        file.run("UPDATE tasks SET withdrawn = 1 WHERE id = ?", task)
        taken[name] = taken.get(name, 0) + 1
    return taken


def post_practice(file: File) -> None:
    """Queue for the hub the open practice tasks of raters who have a login."""
    sql = """
        SELECT t.id, l.number FROM tasks t JOIN logins l ON l.rater = t.rater AND NOT l.expert AND NOT l.revoked
        WHERE t.lesson != '' AND t.state = 'open' AND NOT t.withdrawn AND t.id NOT IN (SELECT task FROM posted)
        ORDER BY t.position
    """
    for task, login in file.rows(sql):
        post(file, task, login=login)


def open_cases(file: File) -> dict[int, int]:
    """Withdraw the cases that have a ruling or a revoked expert, and count the others by login."""
    cases = "FROM logins l CROSS JOIN posted p ON p.login = l.number JOIN tasks t ON t.id = p.task"
    live = "l.expert AND NOT t.withdrawn"
    over = f"l.revoked OR {_RULED}"
    file.run(f"UPDATE tasks SET withdrawn = 1 WHERE id IN (SELECT t.id {cases} WHERE {live} AND ({over}))")
    return dict(file.rows(f"SELECT l.number, count(*) {cases} WHERE {live} GROUP BY 1"))


def reopen_undone(file: File, tasks: Iterable[str]) -> None:
    """Open those of these cases again whose ruling was undone, so that their expert needs no second copy."""
    ids = to_json(list(tasks))
    file.run(f"UPDATE tasks AS t SET withdrawn = 0 WHERE id {_AMONG} AND NOT {_RULED} AND NOT {_SUPERSEDED}", ids)


def due(file: File, limit: int, *, personal: bool) -> list[Due]:
    """Return up to `limit` tasks to push, or all for -1: the `personal` ones, or else those of the pool."""
    sql = """
        SELECT p.task, u.item, u.id, k.round, u.edition, k.purpose, t.suggested, p.login, p.barred, p.brief
        FROM posted p JOIN tasks t ON t.id = p.task JOIN task_keys k ON k.task = p.task JOIN units u ON u.id = k.unit
        WHERE p.state = 'new' AND (t.rater IS NOT NULL) = ? AND NOT t.withdrawn ORDER BY p.rowid LIMIT ?
    """
    rows = file.rows(sql, personal, limit)
    return [
        Due(task, item, unit, round_number, edition, Purpose(purpose), suggested, login, barred, brief)
        for task, item, unit, round_number, edition, purpose, suggested, login, barred, brief in rows
    ]


def to_close(file: File) -> list[str]:
    """Return the withdrawn tasks that the hub may still offer."""
    sql = "SELECT p.task FROM posted p JOIN tasks t ON t.id = p.task WHERE p.state IN ('new', 'open') AND t.withdrawn"
    return [task for (task,) in file.rows(sql)]


def set_state(file: File, tasks: Iterable[str], state: str) -> None:
    """Set the state of posted tasks, and drop their briefs."""
    file.run(f"UPDATE posted SET state = ?, brief = '' WHERE task {_AMONG}", state, to_json(list(tasks)))


def spend(file: File, tasks: Iterable[str]) -> None:
    """Record that raters have used these tasks of the pool up."""
    ids = to_json(list(tasks))
    file.run(f"UPDATE tasks SET withdrawn = 1 WHERE id {_AMONG} AND rater IS NULL", ids)
    file.run(f"UPDATE posted SET state = 'spent' WHERE task {_AMONG}", ids)


def close_spent(file: File) -> None:
    """Close all spent tasks, once their items have been looked at again."""
    file.run("UPDATE posted SET state = 'closed' WHERE state = 'spent'")


def live(file: File) -> set[str]:
    """Return the tasks that the hub should have, and not as withdrawn."""
    return {task for (task,) in file.rows("SELECT task FROM posted JOIN tasks t ON t.id = task WHERE NOT t.withdrawn")}


def push_again(file: File, tasks: Iterable[str]) -> None:
    """Queue tasks again for a hub that lacks them. A case's votes are not kept here, so it is handed out anew."""
    lacking = f"SELECT task FROM posted WHERE state = 'open' AND task {_AMONG}"
    ids = to_json(list(tasks))
    file.run(f"UPDATE tasks SET withdrawn = 1 WHERE id IN ({lacking}) AND id IN (SELECT task FROM sent_cases)", ids)
    file.run(f"UPDATE posted SET state = 'new' WHERE task IN ({lacking})", ids)


def push_pool_again(file: File) -> None:
    """Queue the tasks of the pool again, since what they show has changed."""
    file.run("""
        UPDATE posted SET state = 'new'
        WHERE state = 'open' AND task IN (SELECT id FROM tasks WHERE rater IS NULL AND NOT withdrawn)
    """)


def lessons(file: File) -> dict[str, tuple[str, str]]:
    """Return what the rater has seen and the lesson, by task, for raters with a login.

    Only tasks that have a lesson, or whose answer was shown, are included.
    """
    sql = """
        SELECT id, seen, lesson FROM tasks WHERE (lesson != '' OR seen = 'answer')
        AND +rater IN (SELECT rater FROM logins WHERE NOT expert)
    """
    return {task: (seen, lesson) for task, seen, lesson in file.rows(sql)}


def every(file: File) -> Iterator[str]:
    """Yield the ids of all tasks that ever lay in the pool."""
    return (task for (task,) in file.rows("SELECT id FROM tasks WHERE rater IS NULL"))


def copy(file: File, claims: Sequence[Claim]) -> list[int]:
    """Append the claimed tasks to their raters' queues, and return their units.

    A claim of a task that the pool never had is left out.
    """
    sql = "SELECT id, unit FROM tasks JOIN task_keys ON task = id WHERE id IN {keys} AND +rater IS NULL"
    unit_of = dict(row_batches.select(file, sql, {claim.source for claim in claims}))
    known = [claim for claim in claims if claim.source in unit_of]
    positions = {rater: count(Queue(file, rater).end()) for rater in {claim.rater for claim in known}}
    sql = """
        INSERT INTO tasks (id, rater, position, fields, slots, suggested, seen)
        SELECT column1, column2, column3, fields, slots, suggested, seen
        FROM ({rows}) CROSS JOIN tasks t ON t.id = column4
    """
    rows = [(claim.task, claim.rater, next(positions[claim.rater]), claim.source) for claim in known]
    row_batches.write(file, sql, rows)
    sql = """
        INSERT INTO task_keys (task, unit, purpose, round, presentation, sent, superseded, outdated)
        SELECT column1, unit, purpose, round, presentation, 1, superseded, outdated
        FROM ({rows}) CROSS JOIN task_keys k ON k.task = column2
    """
    row_batches.write(file, sql, [(claim.task, claim.source) for claim in known])
    return list(unit_of.values())


def items_maybe_seen(file: File, units: Collection[int], raters: Collection[str]) -> list[int]:
    """Return the items of these units that have a mark on any unit, or that one of the raters has seen as a case."""
    sql = f"""
        SELECT DISTINCT o.item FROM units u JOIN units o ON o.item = u.item WHERE u.id {_AMONG} AND (
            EXISTS (SELECT 1 FROM unit_marks WHERE unit = o.id) OR EXISTS (
                SELECT 1 FROM task_keys k CROSS JOIN tasks t ON t.id = k.task
                WHERE k.unit = o.id AND k.purpose = 'case' AND +t.rater {_AMONG}
            )
        )
    """
    return [item for (item,) in file.rows(sql, to_json(list(units)), to_json(list(raters)))]
