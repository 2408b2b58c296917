"""Takes one rater's judgments, checks them against the form, and stores them."""

import math
from collections.abc import Callable, Iterable
from numbers import Real

from annotator.base.errors import AnswerError, FileError, InputError
from annotator.base.words import quoted
from annotator.model.care import Care
from annotator.model.settings_reader import Section
from annotator.model.tasks import (
    SEEN_ANSWER,
    Flag,
    Judgment,
    Lesson,
    Practice,
    RaterKind,
    Task,
    counting,
    now,
    random_id,
)
from annotator.model.values import Answers
from annotator.questions.form_reader import read_form
from annotator.questions.text import check_text
from annotator.rater import copy_stamp, lessons
from annotator.rater.enrolment import Enrolment
from annotator.rater.work_limits import DailyCap
from annotator.store import guideline_versions, judgments, open_half, tasks
from annotator.store.file import File
from annotator.store.queue import Queue, QueuedTask


class JudgmentWriter:
    def __init__(self, file: File, rater_id: str, before_showing: Callable[[], None] = lambda: None) -> None:
        """`before_showing` may refuse to let a task be shown, as in a study that has gained items with a leak."""
        self.file = file
        self._before_showing = before_showing
        rater = next((one for one in open_half.raters(file) if one.id == rater_id), None)
        if rater is None:
            raise file.damaged("its rater is missing")
        self.rater = rater
        root = Section(open_half.meta(file, "form"), str(file.path))
        self.form = read_form(root, root.section("outputs"))
        self.guideline = open_half.guideline(file)
        self._guideline_id = guideline_versions.current_id(file)  # Joining an update can change its number.
        self.queue = Queue(file, rater_id)
        self.enrolment = Enrolment(file, rater, self.form)
        self.day = DailyCap(self.form.care if rater.kind is RaterKind.PERSON else Care(), self.queue)
        self._practice: Practice | None = None
        self._last: str | None = None  # The judgment that was stored last.

    def practice(self) -> Practice:
        if not (self._practice and self._practice.passed):
            self._practice = lessons.practice(self.form, self.queue)
        return self._practice

    def admitted(self, entry: QueuedTask | None) -> QueuedTask | None:
        """What the rater gets in place of a task that is still to do: practice first, and nothing if they fail it."""
        if entry and entry.state == "open" and self.day.full:
            return None
        if not entry or entry.state != "open" or entry.lesson or self.practice().passed:
            return entry
        return next((one for one in self.queue.with_lessons() if one.state == "open"), None)

    def show(self, entry: QueuedTask) -> Task:
        """Read a task that is about to be put before the rater."""
        self._before_showing()
        return self.queue.task(entry)

    def lesson(self, entry: QueuedTask) -> Lesson | None:
        return lessons.of(self.form, self.queue, entry)

    def entry(self, task: Task | str) -> QueuedTask:
        task_id = task.id if isinstance(task, Task) else str(task)
        entry = self.queue.entry(task_id)
        if entry is None:
            raise InputError(f"{self.file.path} has no task {quoted(task_id)} for this rater. Take one from tasks().")
        return entry

    def judgment(self, entry: QueuedTask) -> Judgment | None:
        if found := counting(judgments.of_task(self.file, entry.id)):
            with self.file.reading("a judgment"):
                self.form.flatten(found.answers)
        return found

    def submit(
        self, entry: QueuedTask, answers: object, flags: Iterable[str], note: str, seconds: float | None
    ) -> None:
        stored, named, note = self.form.check_judgment(answers, self.queue.task(entry), flags, note)
        self._append(entry, stored, named, note, seconds, skipped=False)

    def skip(self, entry: QueuedTask, note: str, seconds: float | None) -> None:
        self._append(entry, {}, (), check_text(note), seconds, skipped=True)

    def decline(self, entry: QueuedTask, seconds: float | None) -> None:
        if not self.form.care.decline:
            raise AnswerError("This study does not offer to decline an item. Skip it instead.")
        self._append(entry, {}, (), "", seconds, skipped=True, declined=True)

    def _append(
        self,
        entry: QueuedTask,
        answers: Answers,
        flags: tuple[Flag, ...],
        note: str,
        seconds: float | None,
        *,
        skipped: bool,
        declined: bool = False,
    ) -> None:
        seconds = check_seconds(seconds)
        self.enrolment.require()
        with self.file.writing():
            self._check_unreplaced(entry)
            last = self.judgment(entry)
            if last and (entry.lesson or entry.seen == SEEN_ANSWER):
                raise AnswerError("This task is closed, so its answers cannot be changed. Go on to the next one.")
            if entry.state == "open" and self.day.full:
                raise AnswerError("You have reached this study’s cap for one day. Go on tomorrow.")
            if self.admitted(entry) != entry:
                raise AnswerError("The practice tasks have to be passed first. Take a task from tasks().")
            if last and skipped and not last.skipped:
                raise AnswerError("This task is judged already, so it cannot be skipped. Submit new answers instead.")
            self.queue.drop_draft(entry.id)
            # Submitting the same again is no revision: it would reopen a ruled case for nothing.
            same = last and (last.skipped, last.answers, last.flags, last.note) == (skipped, answers, flags, note)
            if last and ((same and not declined) or (last.declined and skipped)):
                return
            replaces, revision = (last.id, last.revision + 1) if last else (None, 1)
            version = guideline_versions.number_of(self.file, self._guideline_id)
            given = skipped, answers, flags, note, seconds, version
            copy_stamp.begin(self.file, self.rater.id)
            made = Judgment(random_id(), entry.id, replaces, revision, *given, "", now(), declined)
            judgments.append(self.file, made)
        self._last = None if self.file.in_transaction else made.id
        self.day.add(seconds, judged=not skipped and (last is None or last.skipped))

    def _check_unreplaced(self, entry: QueuedTask) -> None:
        """A copy that is written over the file keeps its identity, so only its contents tell."""
        last = self._last
        self._last = None
        if not tasks.offered_to(self.file, entry.id):
            raise FileError(f"{self.file.path} no longer has this task. Close it, and open it again.")
        if last and not judgments.exists(self.file, last):
            raise FileError(
                f"{self.file.path} was overwritten with a copy that lacks your latest work. If you have the newer "
                "file, open that. Or submit again, to go on in this one."
            )
        self._last = last


def check_seconds(seconds: object) -> float | None:
    if seconds is None:
        return None
    if not isinstance(seconds, Real) or not 0 <= float(seconds) < math.inf:
        raise AnswerError(f"{quoted(seconds)} is no length of time. Give seconds, 0 or more.")
    return round(float(seconds), 3)
