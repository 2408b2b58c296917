"""One rater's tasks, in their order, and the drafts on them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from annotator.model.tasks import Draft, Flag, Progress, Task
from annotator.model.values import Cell, answers_from_json, to_json
from annotator.store import contents, open_half
from annotator.store.file import File

# A withdrawn task leaves the queue unless work was done on it. Imported tasks and cases have no position.
_QUEUED = "rater = ? AND position IS NOT NULL AND (NOT withdrawn OR state != 'open')"
_COLUMNS = "id, position, fields, slots, state, seen, suggested, lesson, lesson_read"


@dataclass(frozen=True, slots=True)
class QueuedTask:
    id: str
    position: int
    fields: int
    slots: list[int]
    state: str
    seen: str
    suggested: str
    lesson: str  # JSON, or nothing.
    lesson_read: bool


class Queue:
    def __init__(self, file: File, rater: str) -> None:
        self.file = file
        self._rater = rater

    def _entries(self, condition: str, *parameters: object) -> list[QueuedTask]:
        sql = f"SELECT {_COLUMNS} FROM tasks WHERE {_QUEUED} AND {condition}"
        rows = self.file.rows(sql, self._rater, *parameters)
        with self.file.reading("a task"):
            return [QueuedTask(task, at, fields, json.loads(slots), *rest) for task, at, fields, slots, *rest in rows]

    def _first(self, condition: str, *parameters: object) -> QueuedTask | None:
        return next(iter(self._entries(f"{condition} LIMIT 1", *parameters)), None)

    def entry(self, task: str) -> QueuedTask | None:
        return self._first("id = ?", task)

    def after(self, position: int, limit: int = 1) -> list[QueuedTask]:
        return self._entries("position > ? ORDER BY position LIMIT ?", position, limit)

    def every(self) -> Iterator[QueuedTask]:
        position = 0
        while entries := self.after(position, 1000):
            position = entries[-1].position
            yield from entries

    def before(self, position: int, limit: int = 1) -> list[QueuedTask]:
        return self._entries("position < ? ORDER BY position DESC LIMIT ?", position, limit)

    def open_after(self, position: int = 0) -> QueuedTask | None:
        return self._first("state = 'open' AND withdrawn = 0 AND position > ? ORDER BY position", position)

    def with_lessons(self) -> list[QueuedTask]:
        return self._entries("lesson != '' ORDER BY position")

    def lessons_read(self) -> list[tuple[str, str]]:
        """Each task's id, with its lesson."""
        return self.file.rows(
            "SELECT id, lesson FROM tasks WHERE rater = ? AND lesson != '' AND lesson_read", self._rater
        )

    def mark_read(self, task: str) -> None:
        self.file.run("UPDATE tasks SET lesson_read = 1 WHERE id = ? AND lesson != ''", task)

    def end(self) -> int:
        """A position past every task."""
        return int(self.file.value("SELECT max(position) FROM tasks WHERE rater = ?", self._rater) or 0) + 1

    @cached_property
    def _shown(self) -> frozenset[str]:
        return open_half.shown_fields(self.file)

    def task(self, entry: QueuedTask) -> Task:
        task = contents.task(self.file, entry.id, entry.fields, entry.slots)
        fields = {name: content for name, content in task.fields.items() if name in self._shown}
        with self.file.reading("a task"):
            return replace(task, fields=fields, suggested=dict(answers_from_json(entry.suggested)))

    def progress(self) -> Progress:
        states = dict(self.file.rows(f"SELECT state, count(*) FROM tasks WHERE {_QUEUED} GROUP BY state", self._rater))
        return Progress(sum(states.values()), states.get("done", 0), states.get("skipped", 0))

    def recent_seconds(self, limit: int) -> list[float]:
        sql = """
            SELECT j.seconds FROM judgments j CROSS JOIN tasks t ON t.id = j.task
            WHERE t.rater = ? AND j.revision = 1 AND NOT j.skipped AND j.seconds IS NOT NULL
            ORDER BY j.rowid DESC LIMIT ?
        """
        return [seconds for (seconds,) in reversed(self.file.rows(sql, self._rater, limit))]

    def work_since(self, moment: str) -> tuple[int, float]:
        """The tasks that were first judged from then on, and all active seconds."""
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
        """How many of the tasks that count as skipped were declined."""
        sql = """
            SELECT count(*) FROM tasks t WHERE rater = ? AND state = 'skipped'
            AND EXISTS (SELECT 1 FROM judgments WHERE task = t.id AND declined)
        """
        return int(self.file.value(sql, self._rater))

    def last_guideline(self) -> int | None:
        """The latest version that the rater's last tasks were judged under."""
        sql = """
            SELECT max(j.guideline) FROM judgments j JOIN (
                SELECT id FROM tasks WHERE rater = ? AND state = 'done' AND withdrawn = 0
                ORDER BY position DESC LIMIT 200
            ) t ON t.id = j.task
        """
        version: int | None = self.file.value(sql, self._rater)
        return version

    def drafted(self) -> list[QueuedTask]:
        """The tasks with a draft, the latest edit first."""
        tasks = self.file.rows("SELECT task FROM drafts ORDER BY rowid DESC")
        return [entry for (task,) in tasks if (entry := self.entry(task))]

    def draft(self, task: str) -> tuple[Draft, float] | None:
        for body, seconds in self.file.rows("SELECT body, seconds FROM drafts WHERE task = ?", task):
            with self.file.reading("a draft"):
                saved: Any = answers_from_json(body)
                values = {Cell(question, slot): value for question, slot, value in saved["values"]}
                return Draft(values, frozenset(map(Flag, saved["flags"])), saved["note"]), seconds
        return None

    def save_draft(self, task: str, draft: Draft, seconds: float) -> None:
        values = [[*cell, value] for cell, value in draft.values.items()]
        body = to_json({"values": values, "flags": sorted(draft.flags), "note": draft.note})
        self.file.run("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?)", task, body, seconds)

    def drop_draft(self, task: str) -> None:
        self.file.run("DELETE FROM drafts WHERE task = ?", task)
