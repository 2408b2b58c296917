"""One sitting at the tasks: the task on screen, its draft, and the moves from it."""

from collections import deque
from dataclasses import dataclass, replace
from statistics import median

from annotator.base.errors import AnswerError
from annotator.model.tasks import SEEN_ANSWER, Draft, Flag, Judgment, Lesson, Practice, Progress, Task
from annotator.model.values import Cell
from annotator.rater.answer_draft import AnswerDraft
from annotator.rater.clock import ActiveClock
from annotator.rater.judgment_writer import JudgmentWriter
from annotator.rater.work_limits import TimeSinceBreak
from annotator.store.queue import QueuedTask

_PACE_FROM = 50  # Judgments that the estimate of the time left is made from.


@dataclass(frozen=True, slots=True)
class Visited:
    """A task in the list of earlier ones."""

    position: int
    task: Task
    judgment: Judgment | None
    taught: bool  # Whether it has a lesson.


class Session(AnswerDraft):
    def __init__(self, desk: JudgmentWriter) -> None:
        super().__init__(desk.form)
        self._desk = desk
        self._queue = desk.queue
        self.clock = ActiveClock()
        self.stretch = TimeSinceBreak(desk.form.care)
        self.progress = self._queue.progress()
        self._pace = deque(self._queue.recent_seconds(_PACE_FROM), _PACE_FROM)
        self._entry: QueuedTask | None = None
        self.judgment: Judgment | None = None
        self.lesson: Lesson | None = None  # Of the task on screen, once it is done.
        self.draft = self._submitted = self._saved = Draft()
        drafted = (one for one in self._queue.drafted() if one.state == "open")
        self._move(self._unread() or next(drafted, None) or self._queue.open_after())

    @property
    def practice(self) -> Practice:
        return self._desk.practice()

    @property
    def practising(self) -> bool:
        """Whether the task on screen is for practice, and not yet answered."""
        return bool(self._entry and self._entry.lesson and self._entry.state == "open")

    @property
    def locked(self) -> bool:
        entry = self._entry
        return bool(entry and entry.state != "open" and (entry.lesson or entry.seen == SEEN_ANSWER))

    @property
    def edited(self) -> bool:
        """Whether the screen differs from what was submitted."""
        return self.draft != self._submitted

    @property
    def seconds_left(self) -> float | None:
        return median(self._pace) * self.progress.left if len(self._pace) >= 3 else None

    @property
    def revising(self) -> bool:
        return self.judgment is not None and not self.judgment.skipped

    def save(self) -> None:
        """Puts the draft on disk."""
        if self._entry and self.draft != self._saved:
            with self._desk.file.writing():
                if self.edited:
                    self._queue.save_draft(self._entry.id, self.draft, self.clock.read())
                else:
                    self._queue.drop_draft(self._entry.id)
            self._saved = self.draft

    def missing(self) -> list[Cell]:
        if not self.task or Flag.BAD_ITEM in self.draft.flags:
            return []
        return self.form.missing(self.draft.values, self.task)

    def submit(self) -> None:
        """On a locked task, it only goes on."""
        if self._entry and self.locked:
            self._go_on(self._entry)
        elif self._entry and (task := self.task):
            self._check_still_open(self._entry)
            seconds = self.clock.read()
            values = self.draft.values
            if Flag.BAD_ITEM in self.draft.flags:  # What was half done, or was there from the start, is no answer.
                start = self.form.start(task)
                values = self.form.without_unasked(
                    {c: v for c, v in values.items() if not self.form.lacks(c, v, task) and v != start.get(c)}
                )
            self._desk.submit(self._entry, self.form.nest(values), self.draft.flags, self.draft.note, seconds)
            if self._entry.state == "open":
                self._pace.append(seconds)
            self._finish(self._entry, "done")

    def _check_still_open(self, entry: QueuedTask) -> None:
        """Another window may have the same file open. What is on screen stays, as a change to its judgment."""
        if entry.state == "open" and (now := self._queue.entry(entry.id)) and now.state == "done":
            self._entry, self.judgment = now, self._desk.judgment(now)
            self.recount()
            raise AnswerError(
                "This task was judged in another window meanwhile. Close one of the two. Submit again to replace "
                "those answers with these, or skip to keep them."
            )

    def upcoming(self) -> Task | None:
        """The task that a submit would most likely bring."""
        entry = self._entry and self._next_open(self._entry)
        return self._queue.task(entry) if entry and entry != self._entry else None

    def skip(self) -> None:
        """A task that is judged already keeps its judgment, and loses only the changes on screen."""
        if not self._entry:
            return
        if self.locked:
            self._go_on(self._entry)
        elif self._entry.state == "done":
            self.draft = self._submitted
            self._move(self._next_open(self._entry))
        else:
            self._desk.skip(self._entry, self.draft.note, self.clock.read())
            self._finish(self._entry, "skipped")

    def decline(self) -> None:
        """A task that is judged already keeps its judgment. Of practice, no right answer is shown."""
        if not (entry := self._entry) or self.locked or entry.state == "done":
            self.skip()
            return
        with self._desk.file.writing():
            self._desk.decline(entry, self.clock.read())
            self._queue.mark_read(entry.id)
        self._finish(replace(entry, lesson=""), "skipped")

    def resume(self) -> None:
        """After the daily cap, on another day; or when a hub has brought tasks."""
        self._move(self._unread() or self._queue.open_after())

    def recount(self) -> None:
        """After tasks came or went behind the screen."""
        self.progress = self._queue.progress()

    @property
    def capped(self) -> bool:
        """Whether tasks are left, and have to wait for another day."""
        return bool(self.progress.left) and self._desk.day.full

    @property
    def declined(self) -> int:
        """Of those that `progress` counts as skipped."""
        return self._queue.declined()

    def back(self) -> bool:
        earlier = self._queue.before(self._entry.position if self._entry else self._queue.end())
        if earlier:
            self._move(earlier[0])
        return bool(earlier)

    def forward(self) -> bool:
        """Retraces `back`. It never passes a task that is still to do."""
        if not self._entry or self._entry.state == "open":
            return False
        self._move(next(iter(self._queue.after(self._entry.position)), None) or self._queue.open_after())
        return True

    def go_to(self, task: Task) -> None:
        self._move(self._desk.entry(task))

    def earlier(self, before: int | None, limit: int) -> list[Visited]:
        """The tasks before a position, the latest first. With no position, those before the next one to do."""
        if before is None:
            upcoming = self._queue.open_after(self._entry.position - 1 if self._entry else 0)
            before = upcoming.position if upcoming else self._queue.end()
        entries = self._queue.before(before, limit)
        return [
            Visited(entry.position, self._desk.show(entry), self._desk.judgment(entry), bool(entry.lesson))
            for entry in entries
        ]

    def unsubmitted(self) -> list[Task]:
        """Tasks that were changed and then left without a submit."""
        return [self._queue.task(entry) for entry in self._queue.drafted()]

    def _unread(self) -> QueuedTask | None:
        done = (one for one in self._queue.with_lessons() if one.state != "open" and not one.lesson_read)
        return next(filter(self._desk.lesson, done), None)

    def _go_on(self, entry: QueuedTask) -> None:
        with self._desk.file.writing():
            self._queue.mark_read(entry.id)
        self.draft = self._submitted
        self._move(self._unread() or self._next_open(entry))

    def _next_open(self, entry: QueuedTask) -> QueuedTask | None:
        return self._queue.open_after(entry.position) or self._queue.open_after()

    def _finish(self, entry: QueuedTask, state: str) -> None:
        self.stretch.add(self.clock.read())
        # Counted here, since asking the file takes longer the more tasks it holds.
        done = self.progress.done + (state == "done") - (entry.state == "done")
        skipped = self.progress.skipped + (state == "skipped") - (entry.state == "skipped")
        total = max(self.progress.total, done + skipped)  # A hub may have taken the task back meanwhile.
        self.progress = Progress(total, done, skipped)
        self._entry, self._saved = replace(entry, state=state), self.draft
        self._move(self._entry if entry.lesson else self._next_open(entry))

    def _move(self, entry: QueuedTask | None) -> None:
        self.save()
        entry = self._desk.admitted(entry)
        # The next task is read whole before it replaces this one.
        task = self._desk.show(entry) if entry else None
        judgment = self._desk.judgment(entry) if entry and entry.state != "open" else None
        submitted = Draft(self.form.start(task) if task else {})
        if judgment and judgment.skipped:
            submitted = replace(submitted, note=judgment.note)
        elif judgment:
            values = {c: v for c, v in self.form.flatten(judgment.answers).items() if v is not None}
            submitted = Draft(values, frozenset(judgment.flags), judgment.note)
        draft, seconds = (self._queue.draft(entry.id) if entry else None) or (submitted, 0.0)
        self._entry = entry
        self.task = task
        self.judgment = judgment
        self._submitted = submitted
        self.lesson = self._desk.lesson(entry) if entry else None
        self.draft = self._saved = draft
        self.clock.restart(seconds)
