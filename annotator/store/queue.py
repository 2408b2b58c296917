"""One rater's tasks, in their order, and the drafts on them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from annotator.base.messages import Message
from annotator.base.progress import advance
from annotator.model.tasks import SEEN_ANSWER, Draft, Flag, Progress, Task
from annotator.model.values import answers_from_json, cells_as_json, cells_from_json, to_json
from annotator.store import contents, open_half
from annotator.store.file import File

# A withdrawn task leaves the queue unless work was done on it. Imported tasks and cases have no position.
_QUEUED = "rater = ? AND position IS NOT NULL AND (NOT withdrawn OR state != 'open')"
_COLUMNS = "id, position, fields, slots, state, seen, suggested, lesson, lesson_read, earlier"
_SLOTS = 3


class QueuedTask(NamedTuple):
    """A task's row. `fields` and `slots` are the ids of its contents."""

    id: str
    position: int
    fields: int
    slots: list[int]
    state: str
    seen: str
    suggested: str
    lesson: str  # JSON, or nothing.
    lesson_read: bool
    earlier: str  # JSON, or nothing: the rater's tasks that showed its item before a correction.

    @property
    def content_ids(self) -> list[int]:
        """The id of its fields, and then that of each slot."""
        return [self.fields, *self.slots]

    @property
    def locked(self) -> bool:
        """Whether it is done and its right answer was shown, so that it cannot be changed."""
        return self.state != "open" and bool(self.lesson or self.seen == SEEN_ANSWER)

    @property
    def is_bare(self) -> bool:
        """Whether it has nothing but what it shows, as a row that was just inserted."""
        has_marks = self.seen or self.lesson or self.lesson_read or self.earlier
        return self.state == "open" and self.suggested == "{}" and not has_marks


class Queue:
    """The tasks of one rater in a study or a packet."""

    def __init__(self, file: File, rater: str) -> None:
        self.file = file
        self._rater = rater

    def _entries(self, condition: str, *parameters: object) -> list[QueuedTask]:
        sql = f"SELECT {_COLUMNS} FROM tasks WHERE {_QUEUED} AND {condition}"
        rows = self.file.rows(sql, self._rater, *parameters)
        with self.file.reading(Message("a task")):
            all_slots = json.loads(f"[{','.join([row[_SLOTS] for row in rows])}]")
            return [
                QueuedTask._make((*row[:_SLOTS], slots, *row[_SLOTS + 1 :]))
                for row, slots in zip(rows, all_slots, strict=True)
            ]

    def _first(self, condition: str, *parameters: object) -> QueuedTask | None:
        return next(iter(self._entries(f"{condition} LIMIT 1", *parameters)), None)

    def entry(self, task: str) -> QueuedTask | None:
        """Return the task of this id, if it is in the queue."""
        return self._first("id = ?", task)

    def after(self, position: int, limit: int = 1) -> list[QueuedTask]:
        """Return up to `limit` tasks after a position, in order."""
        return self._entries("position > ? ORDER BY position LIMIT ?", position, limit)

    def every(self) -> Iterator[QueuedTask]:
        """Yield all tasks, in order."""
        position = 0
        while entries := self.after(position, 1000):
            advance()
            position = entries[-1].position
            yield from entries

    def before(self, position: int, limit: int = 1) -> list[QueuedTask]:
        """Return up to `limit` tasks before a position, the nearest first."""
        return self._entries("position < ? ORDER BY position DESC LIMIT ?", position, limit)

    def open_after(self, position: int = 0) -> QueuedTask | None:
        """Return the first task after a position that is still to do."""
        return self._first("state = 'open' AND withdrawn = 0 AND position > ? ORDER BY position", position)

    def with_lessons(self) -> list[QueuedTask]:
        """Return the tasks that have a lesson, in order."""
        return self._entries("lesson != '' ORDER BY position")

    def lessons_read(self) -> list[tuple[str, str]]:
        """Return the id and the lesson of each task whose lesson the rater has read."""
        return self.file.rows(
            "SELECT id, lesson FROM tasks WHERE rater = ? AND lesson != '' AND lesson_read", self._rater
        )

    def mark_read(self, task: str) -> None:
        """Record that the rater has read a task's lesson."""
        self.file.run("UPDATE tasks SET lesson_read = 1 WHERE id = ? AND lesson != ''", task)

    def end(self) -> int:
        """Return the position after the last task."""
        return int(self.file.value("SELECT max(position) FROM tasks WHERE rater = ?", self._rater) or 0) + 1

    @cached_property
    def _shown_fields(self) -> frozenset[str]:
        return open_half.shown_fields(self.file)

    def task(self, entry: QueuedTask) -> Task:
        """Build the task as its rater sees it, with only the fields that raters are shown."""
        task = contents.task(self.file, entry.id, entry.fields, entry.slots)
        fields = {name: content for name, content in task.fields.items() if name in self._shown_fields}
        with self.file.reading(Message("a task")):
            suggested = dict(answers_from_json(entry.suggested))
            return replace(task, fields=fields, suggested=suggested, corrected=self._met_before_correction(entry))

    def _met_before_correction(self, entry: QueuedTask) -> bool:
        """Tell whether the rater judged, skipped or began an earlier version of a task that is still to do."""
        if not entry.earlier or entry.state != "open":
            return False
        sql = """
            SELECT 1 FROM json_each(?) e JOIN tasks t ON t.id = e.key
            WHERE t.state != 'open' OR t.id IN (SELECT task FROM drafts)
        """
        return bool(self.file.value(sql, entry.earlier))

    def withdraw_needless(self) -> None:
        """Withdraw the tasks that show a corrected item on which the rater's earlier answer stands."""
        sql = """
            UPDATE tasks SET withdrawn = 1 WHERE rater = ? AND state = 'open' AND json_valid(earlier) AND EXISTS (
                SELECT 1 FROM json_each(earlier) e JOIN judgments j ON j.task = e.key WHERE e.value
                GROUP BY j.task HAVING NOT min(j.skipped) AND NOT max(instr(j.flags, 'bad_item'))
            )
        """
        self.file.run(sql, self._rater)

    def progress(self) -> Progress:
        """Count the tasks: all, the done ones and the skipped ones."""
        states = dict(self.file.rows(f"SELECT state, count(*) FROM tasks WHERE {_QUEUED} GROUP BY state", self._rater))
        return Progress(sum(states.values()), states.get("done", 0), states.get("skipped", 0))

    def recent_seconds(self, limit: int) -> list[float]:
        """Return the time that each of the last `limit` first judgments took, oldest first."""
        sql = """
            SELECT j.seconds FROM judgments j CROSS JOIN tasks t ON t.id = j.task
            WHERE t.rater = ? AND j.revision = 1 AND NOT j.skipped AND j.seconds IS NOT NULL
            ORDER BY j.rowid DESC LIMIT ?
        """
        return [seconds for (seconds,) in reversed(self.file.rows(sql, self._rater, limit))]

    def work_since(self, moment: str) -> tuple[int, float]:
        """Return how many tasks were first judged from a moment on, and all active seconds since."""
        sql = """
            SELECT count(DISTINCT iif(j.skipped OR EXISTS (
                SELECT 1 FROM judgments WHERE task = j.task AND NOT skipped AND created < ?2
            ), NULL, j.task)), total(j.seconds)
            FROM tasks t JOIN judgments j ON j.task = t.id
            WHERE t.rater = ?1 AND t.position IS NOT NULL AND j.created >= ?2
        """
        ((tasks, seconds),) = self.file.rows(sql, self._rater, moment)
        return tasks, seconds

    def declined(self) -> int:
        """Count the skipped tasks that were declined."""
        sql = """
            SELECT count(*) FROM tasks t WHERE rater = ? AND state = 'skipped'
            AND EXISTS (SELECT 1 FROM judgments WHERE task = t.id AND declined)
        """
        return int(self.file.value(sql, self._rater))

    def last_guideline(self) -> int | None:
        """Return the latest version of the guideline that the rater's last tasks were judged under."""
        sql = """
            SELECT max(j.guideline) FROM judgments j JOIN (
                SELECT id FROM tasks WHERE rater = ? AND state = 'done' AND withdrawn = 0
                ORDER BY position DESC LIMIT 200
            ) t ON t.id = j.task
        """
        version: int | None = self.file.value(sql, self._rater)
        return version

    def drafted(self) -> list[QueuedTask]:
        """Return the tasks with a draft, the latest edit first."""
        tasks = self.file.rows("SELECT task FROM drafts ORDER BY rowid DESC")
        return [entry for (task,) in tasks if (entry := self.entry(task))]

    def draft(self, task: str) -> tuple[Draft, float] | None:
        """Return a task's draft and the seconds spent on it, if it has one."""
        for body, seconds in self.file.rows("SELECT body, seconds FROM drafts WHERE task = ?", task):
            with self.file.reading(Message("a draft")):
                saved: Any = answers_from_json(body)
                values = cells_from_json(saved["values"])
                return Draft(values, frozenset(map(Flag, saved["flags"])), saved["note"]), seconds
        return None

    def save_draft(self, task: str, draft: Draft, seconds: float) -> None:
        """Store a task's draft, in place of any earlier one."""
        values = cells_as_json(draft.values)
        body = to_json({"values": values, "flags": sorted(draft.flags), "note": draft.note})
        self.file.run("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?)", task, body, seconds)

    def drop_draft(self, task: str) -> None:
        """Delete a task's draft."""
        self.file.run("DELETE FROM drafts WHERE task = ?", task)
