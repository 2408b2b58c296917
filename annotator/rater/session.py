"""A rating session: the task on screen, its draft, and the moves from it."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.messages import Message
from annotator.model.tasks import Draft, Flag, Judgment, Lesson, Practice, Progress, Task
from annotator.model.values import Cell
from annotator.rater.answer_draft import AnswerDraft, draft_of
from annotator.rater.clock import ActiveClock
from annotator.rater.grid_page import GridPage, GridTile
from annotator.rater.judgment_writer import JudgmentWriter
from annotator.rater.work_limits import TimeSinceBreak
from annotator.store import grid_pages, replaced_tasks
from annotator.store.file import File
from annotator.store.queue import QueuedTask

_PACE_FROM = 50  # Judgments that the estimate of the time left is made from.


@dataclass(frozen=True, slots=True)
class Visited:
    """A task in the list of earlier ones."""

    position: int
    number: int  # Its place among the rater's tasks, from 1. Positions have gaps.
    task: Task
    judgment: Judgment | None
    taught: bool  # Whether it has a lesson.


class Session(AnswerDraft):
    """A rater's way through the queue, as the window drives it.

    In the grid, `page` holds the tasks on screen. Practice and lessons come one by one there too.
    """

    def __init__(self, writer: JudgmentWriter) -> None:
        super().__init__(writer.form)
        self._writer = writer
        self._queue = writer.queue
        self.clock = ActiveClock()
        self.stretch = TimeSinceBreak(writer.form.care)
        self._count()
        self._pace = deque(self._queue.recent_seconds(_PACE_FROM), _PACE_FROM)
        self._entry: QueuedTask | None = None
        self.judgment: Judgment | None = None
        self.lesson: Lesson | None = None  # Of the task on screen, once it is done.
        self.page: GridPage | None = None
        self._page_size = 0  # 0 for one task at a time.
        self.draft = Draft()
        self._submitted = Draft()  # What the task's judgment holds, or what the task starts with.
        self._saved = Draft()  # What is on disk.
        drafted = (entry for entry in self._queue.drafted() if entry.state == "open")
        self._move(self._unread() or next(drafted, None) or self._queue.open_after())

    def _count(self) -> None:
        """Find the tasks that a correction has replaced, which the session leaves out, and count the others."""
        self._replaced = replaced_tasks.of_rater(self._writer.file, self.rater_id)
        self.progress = self._progress()

    def _progress(self) -> Progress:
        queued = self._queue.progress()
        states = list(self._replaced.values())
        return Progress(
            queued.total - len(states), queued.done - states.count("done"), queued.skipped - states.count("skipped")
        )

    @property
    def has_replaced_tasks(self) -> bool:
        """Whether some of the rater's work no longer counts, because its item was corrected."""
        return bool(self._replaced)

    @property
    def rater_id(self) -> str:
        return self._writer.rater.id

    @property
    def practice(self) -> Practice:
        return self._writer.practice()

    @property
    def practising(self) -> bool:
        """Whether the task on screen is for practice, and not yet answered."""
        return bool(self._entry and self._entry.lesson and self._entry.state == "open")

    @property
    def locked(self) -> bool:
        """Whether the task on screen is done and its right answer was shown, so that it cannot be changed."""
        return bool(self._entry and self._entry.locked)

    @property
    def edited(self) -> bool:
        """Whether the screen differs from what was submitted."""
        return self.page.edited if self.page else self.draft != self._submitted

    @property
    def seconds_left(self) -> float | None:
        """An estimate of the time that the remaining tasks take, once three are timed."""
        return median(self._pace) * self.progress.left if len(self._pace) >= 3 else None

    @property
    def revising(self) -> bool:
        return self.judgment is not None and not self.judgment.skipped

    def set_page_size(self, size: int, stay_on: Task | None = None) -> None:
        """Go on in a grid of so many tiles, or with 0 one task at a time: `stay_on`, if it is given."""
        self.save()
        self._page_size = size
        task = stay_on or self.task
        entry = self._queue.entry(task.id) if task else None
        self._move(entry or self._queue.open_after())

    def save(self) -> None:
        """Put the drafts on disk."""
        if self.page:
            self.page.save()
        elif self._entry and self.draft != self._saved:
            with self._writer.file.writing():
                if self.edited:
                    self._queue.save_draft(self._entry.id, self.draft, self.clock.read())
                else:
                    self._queue.drop_draft(self._entry.id)
            self._saved = self.draft

    def missing(self) -> list[Cell]:
        """Return the cells that must be answered before a submit."""
        if not self.task or Flag.BAD_ITEM in self.draft.flags:
            return []
        return self.form.missing(self.draft.values, self.task)

    def submit(self) -> None:
        """Store the draft as a judgment and go on. On a locked task, only go on."""
        if self.page:
            self._submit_page(self.page)
        elif self._entry and self.locked:
            self._go_on(self._entry)
        elif self._entry and (task := self.task):
            self._check_still_open(self._entry)
            seconds = self.clock.read()
            values = self.draft.values
            if Flag.BAD_ITEM in self.draft.flags:
                values = self.form.without_half_answers(values, task)
            self._writer.submit(self._entry, self.form.nest(values), self.draft.flags, self.draft.note, seconds)
            if self._entry.state == "open":
                self._pace.append(seconds)
            self._finish(self._entry, "done")

    def _submit_page(self, page: GridPage) -> None:
        seconds = self.clock.read()
        self._pace.extend(page.submit())
        self.stretch.add(seconds)
        self.progress = self._progress()
        self._move(self._queue.open_after())

    def skip_tiles(self, tiles: Sequence[GridTile], *, declined: bool) -> None:
        """Skip or decline some tiles. Go on if that leaves nothing to do on the page, or reaches the daily cap."""
        assert self.page
        self.stretch.add(self.page.skip(tiles, declined=declined))
        self.progress = self._progress()
        unfinished = self.page.edited or any(tile.waiting for tile in self.page.tiles)
        if not unfinished or self._writer.day.full:
            self._move(self._queue.open_after())

    def _check_still_open(self, entry: QueuedTask) -> None:
        """Refuse once if another window judged the task meanwhile. What is on screen stays, as a change to that."""
        current = self._queue.entry(entry.id) if entry.state == "open" else None
        if current and current.state == "done":
            self.judgment = self._writer.judgment(current)
            self._entry = current
            self.recount()
            raise AnswerError(
                Message(
                    "This task was judged in another window meanwhile. Close one of the two. Submit again to replace "
                    "those answers with these, or skip to keep them."
                )
            )

    def upcoming(self) -> Task | None:
        """Return the task that a submit would most likely bring, unless it brings a page."""
        if self.page:
            return None
        entry = self._entry and self._next_open(self._entry)
        return self._queue.task(entry) if entry and entry != self._entry else None

    def skip(self) -> None:
        """Skip the task and go on. One that is judged already keeps its judgment, and loses the changes on screen."""
        if not self._entry:
            return
        if self.locked:
            self._go_on(self._entry)
        elif self._entry.state == "done":
            self.draft = self._submitted
            self._move(self._next_open(self._entry))
        else:
            self._writer.skip(self._entry, self.draft.note, self.clock.read())
            self._finish(self._entry, "skipped")

    def decline(self) -> None:
        """Decline the task and go on. One that is judged already keeps its judgment. Practice shows no right answer."""
        entry = self._entry
        if not entry or self.locked or entry.state == "done":
            self.skip()
            return
        with self._writer.file.writing():
            self._writer.decline(entry, self.clock.read())
            self._queue.mark_read(entry.id)
        self._finish(entry._replace(lesson=""), "skipped")

    def resume(self) -> None:
        """Go to the first task to do: on the day after the daily cap was reached, or when a hub has brought tasks."""
        self._move(self._unread() or self._queue.open_after())

    def recount(self) -> None:
        """Count the progress again, after tasks came or went in the background. A page with room takes new ones."""
        self._count()
        if self.page:
            self.page.fill()

    @property
    def capped(self) -> bool:
        """Whether tasks are left, and have to wait for another day."""
        return bool(self.progress.left) and self._writer.day.full

    @property
    def declined(self) -> int:
        """How many of the tasks that `progress` counts as skipped were declined."""
        return self._queue.declined()

    def back(self) -> bool:
        """Go to the task or the page before this one, and tell whether there was one."""
        if self._page_size:
            on_screen = self.task.id if self.task and self.judgment else None
            return self._revisit(grid_pages.judged_before, on_screen)
        earlier = self._nearest(self._queue.before, self._entry.position if self._entry else self._queue.end(), 1)
        if earlier:
            self._move(earlier[0])
        return bool(earlier)

    def forward(self) -> bool:
        """Retrace one step of `back`, and tell whether it could. It never passes a task that is still to do."""
        if not self._entry or self._entry.state == "open":
            return False
        if not self._page_size:
            later = self._nearest(self._queue.after, self._entry.position, 1)
            self._move(later[0] if later else self._queue.open_after())
        elif not self._revisit(grid_pages.judged_after, self._entry.id):
            self._move(self._queue.open_after())
        return True

    def _nearest(self, beyond: Callable[[int, int], list[QueuedTask]], position: int, limit: int) -> list[QueuedTask]:
        """Return up to `limit` of the tasks before or after a position, without the replaced ones."""
        entries = beyond(position, limit + len(self._replaced))
        return [entry for entry in entries if entry.id not in self._replaced][:limit]

    def _revisit(self, neighbour: Callable[[File, str, Any], str | None], task: str | None) -> bool:
        """Go to the page or the task that was judged before or after a task. Tell whether there is one."""
        file = self._writer.file
        while task := neighbour(file, self.rater_id, task):
            together = (other for other in grid_pages.judged_with(file, task) if other not in self._replaced)
            if entries := [entry for other in together if (entry := self._queue.entry(other))]:
                self._move(min(entries, key=lambda entry: entry.locked))
                return True
        return False

    def go_to(self, task: Task) -> None:
        """Put a task on screen."""
        self._move(self._writer.entry(task))

    def earlier(self, before: int | None, limit: int) -> list[Visited]:
        """Return the tasks before a position, the latest first. With no position, those before the next one to do."""
        if before is None and self._page_size:  # A page can leave tasks open between those that are done.
            before = grid_pages.last_judged_position(self._writer.file, self.rater_id) + 1
        elif before is None:
            upcoming = self._queue.open_after(self._entry.position - 1 if self._entry else 0)
            before = upcoming.position if upcoming else self._queue.end()
        last_number = replaced_tasks.others_before(self._writer.file, self.rater_id, before, self._replaced)
        return [
            Visited(
                entry.position,
                last_number - steps,
                self._writer.show(entry),
                self._writer.judgment(entry),
                bool(entry.lesson),
            )
            for steps, entry in enumerate(self._nearest(self._queue.before, before, limit))
        ]

    def unsubmitted(self) -> list[Task]:
        """Return the tasks that were changed and then left without a submit."""
        return [self._queue.task(entry) for entry in self._queue.drafted() if entry.id not in self._replaced]

    def _unread(self) -> QueuedTask | None:
        """Return the first task whose lesson the rater has yet to read."""
        done = (entry for entry in self._queue.with_lessons() if entry.state != "open" and not entry.lesson_read)
        return next(filter(self._writer.lesson, done), None)

    def _go_on(self, entry: QueuedTask) -> None:
        with self._writer.file.writing():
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
        self._entry = entry._replace(state=state)
        self._saved = self.draft
        self._move(self._entry if entry.lesson else self._next_open(entry))

    def _move(self, entry: QueuedTask | None) -> None:
        """Save the draft, and put a task on screen, or what the rater gets in its place."""
        self.save()
        entry = self._writer.admitted(entry)
        # The next task is read whole before it replaces this one.
        task = self._writer.show(entry) if entry else None
        judgment = self._writer.judgment(entry) if entry and entry.state != "open" else None
        submitted = draft_of(self.form, judgment, self.form.start(task) if task else {})
        saved = self._queue.draft(entry.id) if entry else None
        draft, seconds = saved or (submitted, 0.0)
        draft = replace(draft, values=self.form.resumed(draft.values))
        page = self._page_of(entry) if entry else None
        self.page = page
        self._entry = entry
        self.task = task
        self.judgment = judgment
        self._submitted = submitted
        self.lesson = self._writer.lesson(entry) if entry else None
        self.draft = draft
        self._saved = draft
        self.clock.restart(page.drafted_seconds if page else seconds)

    def _page_of(self, entry: QueuedTask) -> GridPage | None:
        """Return the page to show in place of a task. A task that was judged alone is shown alone again."""
        if not self._page_size or entry.lesson or entry.locked:
            return None
        if entry.state != "open" and not grid_pages.is_from_page(self._writer.file, entry.id):
            return None
        page = GridPage(self._writer, self.clock, self._page_size, entry)
        return page if page.tiles else None
