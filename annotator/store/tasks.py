"""Tasks by id, whoever holds them."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from annotator.model.tasks import Task
from annotator.model.transcript_view import EVERY_VIEW, TranscriptView
from annotator.store import contents, row_batches
from annotator.store.file import File

_canonical_json = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def ids(file: File) -> Iterator[str]:
    """Yield the id of every task, in the order of the ids."""
    last = ""
    while rows := file.rows("SELECT id FROM tasks WHERE id > ? ORDER BY id LIMIT 5000", last):
        yield from (task for (task,) in rows)
        last = rows[-1][0]


def exists(file: File, task: str) -> bool:
    """Tell whether a file has a task of this id."""
    return bool(file.value("SELECT 1 FROM tasks WHERE id = ?", task))


def rater_of(file: File, task: str) -> str:
    """Return the id of the rater of a task that has been judged."""
    return str(file.value("SELECT rater FROM tasks WHERE id = ?", task))


def offered_to(file: File, task: str) -> str | None:
    """Return the rater in whose queue a task stands, or stood before it was withdrawn."""
    rater: str | None = file.value("SELECT rater FROM tasks WHERE id = ? AND position IS NOT NULL", task)
    return rater


def holders(file: File, task_ids: Collection[str]) -> dict[str, str]:
    """Do as `offered_to` for many tasks. Those that never stood in a queue are left out."""
    sql = "SELECT id, rater FROM tasks WHERE id IN {keys} AND position IS NOT NULL"
    return dict(row_batches.select(file, sql, task_ids))


def not_offered_to(file: File, rater: str, task_ids: Collection[str]) -> set[str]:
    """Return those of these tasks that do not stand in a rater's queue, and never did."""
    return set(task_ids).difference(task for task, holder in holders(file, task_ids).items() if holder == rater)


def content_ids(file: File, task_id: str) -> list[int]:
    """Return the id of a task's fields, and then that of each slot."""
    ((fields, slots),) = file.rows("SELECT fields, slots FROM tasks WHERE id = ?", task_id)
    return [fields, *json.loads(slots)]


def task(file: File, task_id: str) -> Task:
    """Build the task of this id, with all its fields."""
    fields, *slots = content_ids(file, task_id)
    return contents.task(file, task_id, fields, slots)


def shown(file: File, task: str, only: Collection[str] | None = None, view: TranscriptView | None = None) -> list[Any]:
    """Return the bodies of a task: its fields, or `only` some of them, and then each slot.

    Transcripts lack what the study hides, or what another `view` does.
    """
    return shown_each(file, [task], only, view)[0]


def shown_each(
    file: File, task_ids: Sequence[str], only: Collection[str] | None = None, view: TranscriptView | None = None
) -> list[list[Any]]:
    """Do as `shown` for many tasks."""
    rows = row_batches.select(file, "SELECT id, fields, slots FROM tasks WHERE id IN {keys}", task_ids)
    try:
        slot_contents = {slots: list(map(int, json.loads(slots))) for slots in {slots for _, _, slots in rows}}
        by_task = {task: [fields, *slot_contents[slots]] for task, fields, slots in rows}
        if not by_task.keys() >= set(task_ids):
            raise file.damaged("a judgment in it has no task")
        shown_bodies = contents.shown_each(file, [by_task[task] for task in task_ids], view)
        return shown_bodies if only is None else [with_fields(bodies, only) for bodies in shown_bodies]
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise file.damaged("a task in it cannot be read") from error


def with_fields(bodies: list[Any], only: Collection[str]) -> list[Any]:
    """Return what `shown` returned with `only` some of its fields."""
    return [{name: body for name, body in bodies[0].items() if name in only}, *bodies[1:]]


def media_in(bodies: list[Any]) -> list[str]:
    """Return the ids of the media in what `shown` returned."""
    return [*contents.media_in(bodies[0]), *contents.media_in(bodies[1:])]


def fingerprint(bodies: list[Any]) -> str:
    """Return a hash of what `shown` returned."""
    return hashlib.sha256(_canonical_json(bodies).encode()).hexdigest()[:24]


def had_fingerprint(study: File, task: str, only: Collection[str], wanted: str) -> bool:
    """Tell whether a fingerprint is that of a task which went out when the study hid more, or less."""
    return any(fingerprint(shown(study, task, only, view)) == wanted for view in EVERY_VIEW)
