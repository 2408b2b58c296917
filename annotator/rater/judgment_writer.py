"""Takes one rater's judgments, checks them against the form, and stores them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real

from annotator.base.errors import AnswerError, FileError, InputError
from annotator.base.messages import Message
from annotator.base.words import quoted
from annotator.model.settings_reader import Section
from annotator.model.tasks import (
    PAGE_SEPARATOR,
    SEEN_ANSWER,
    Draft,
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
from annotator.model.wellbeing import Care
from annotator.questions.answer_checks import check_offered
from annotator.questions.form import Form
from annotator.questions.form_reader import read_form
from annotator.questions.text import check_text
from annotator.rater import copy_stamp, practice_feedback
from annotator.rater.enrolment import Enrolment
from annotator.rater.work_limits import DailyCap
from annotator.store import guideline_versions, judgments, open_half, replaced_tasks, tasks
from annotator.store.file import File
from annotator.store.queue import Queue, QueuedTask


@dataclass(frozen=True, slots=True)
class Submission:
    """What a rater says of one task. The answers and flags are checked already."""

    entry: QueuedTask
    answers: Answers = field(default_factory=dict)
    flags: tuple[Flag, ...] = ()
    note: str = ""
    seconds: float | None = None
    skipped: bool = False
    declined: bool = False

    def repeats(self, last: Judgment, form: Form) -> bool:
        """Tell whether it adds nothing to the task's judgment. Such a revision would reopen a decided case."""
        if last.declined and self.skipped:
            return True
        if self.declined or (last.skipped, last.flags, last.note) != (self.skipped, self.flags, self.note):
            return False
        return form.same_answers(self.answers, last.answers, last.form_version)


class JudgmentWriter:
    """One rater's access to a packet or a study: it gives out their tasks, and stores their judgments."""

    def __init__(self, file: File, rater_id: str, before_showing: Callable[[], None] = lambda: None) -> None:
        """Read the rater's form and queue.

        `before_showing` may refuse to let a task be shown, as in a study that has gained items with a leak.
        """
        self.file = file
        self._before_showing = before_showing
        rater = next((candidate for candidate in open_half.raters(file) if candidate.id == rater_id), None)
        if rater is None:
            raise file.damaged(Message("its rater is missing"))
        self.rater = rater
        root = Section(open_half.meta(file, "form"), str(file.path))
        self.form = read_form(root, root.section("outputs"))
        self.guideline = open_half.guideline(file)
        self._guideline_id = guideline_versions.current_id(file)  # Joining an update can change its number.
        self.queue = Queue(file, rater_id)
        self.enrolment = Enrolment(file, rater, self.form)
        self.day = DailyCap(self.form.care if rater.kind is RaterKind.PERSON else Care(), self.queue)
        self._practice: Practice | None = None
        self._last_stored: str | None = None  # The id of the judgment that was stored last.

    def practice(self) -> Practice:
        """Return how the rater stands in practice."""
        if not (self._practice and self._practice.passed):
            self._practice = practice_feedback.practice(self.form, self.queue)
        return self._practice

    def admitted(self, entry: QueuedTask | None) -> QueuedTask | None:
        """Return what the rater gets in place of a task that is still to do.

        Practice comes first. After failing it, or reaching the daily cap, the rater gets nothing.
        """
        if entry and entry.state == "open" and self.day.full:
            return None
        if not entry or entry.state != "open" or entry.lesson or self.practice().passed:
            return entry
        return next((lesson for lesson in self.queue.with_lessons() if lesson.state == "open"), None)

    def show(self, entry: QueuedTask) -> Task:
        """Read a task that is about to be put before the rater."""
        self._before_showing()
        return self.queue.task(entry)

    def lesson(self, entry: QueuedTask) -> Lesson | None:
        """Return the right answers to a task that is done, if the rater is to see them."""
        return practice_feedback.lesson_of(self.form, self.queue, entry)

    def entry(self, task: Task | str) -> QueuedTask:
        """Return a task's entry in the rater's queue. Raise InputError if it has none."""
        task_id = task.id if isinstance(task, Task) else str(task)
        entry = self.queue.entry(task_id)
        if entry is None:
            raise InputError(f"{self.file.path} has no task {quoted(task_id)} for this rater. Take one from tasks().")
        return entry

    def judgment(self, entry: QueuedTask) -> Judgment | None:
        """Return the judgment that counts for a task, if there is one. Refuse one that does not fit the form."""
        if judgment := counting(judgments.of_task(self.file, entry.id)):
            with self.file.reading(Message("a judgment")):
                self.form.flatten(judgment.answers)
        return judgment

    def submit(
        self, entry: QueuedTask, answers: object, flags: Iterable[str], note: str, seconds: float | None
    ) -> None:
        """Check a judgment and store it, as a revision if the task has one already."""
        task = self.queue.task(entry)
        by_judge = self.rater.kind is RaterKind.JUDGE
        stored, checked_flags, note = self.form.check_judgment(answers, task, flags, note, by_judge=by_judge)
        self.store([Submission(entry, answers=stored, flags=checked_flags, note=note, seconds=seconds)])

    def skip(self, entry: QueuedTask, note: str, seconds: float | None) -> None:
        """Record that the rater skipped a task."""
        self.store([Submission(entry, note=note, seconds=seconds, skipped=True)])

    def decline(self, entry: QueuedTask, seconds: float | None) -> None:
        """Record that the rater declined to look at a task."""
        self.store([Submission(entry, seconds=seconds, skipped=True, declined=True)])

    def store(self, submissions: Sequence[Submission], *, page: str = "") -> None:
        """Store judgments in one transaction. `page` is the id of the page of the grid that they were made on.

        They all count towards the daily cap afterwards, so a page that was begun can be finished.
        """
        if not self.form.care.decline and any(submission.declined for submission in submissions):
            raise AnswerError(Message("This study does not offer to decline an item. Skip it instead."))
        submissions = [
            replace(submission, note=check_text(submission.note), seconds=check_seconds(submission.seconds))
            for submission in submissions
        ]
        self.enrolment.require()
        stored = []
        with self.file.writing():
            for submission in submissions:
                self._check_unreplaced(submission.entry)
                last = self.judgment(submission.entry)
                self._check_allowed(submission, last)
                self.queue.drop_draft(submission.entry.id)
                if not (last and submission.repeats(last, self.form)):
                    stored.append((self._append(submission, last, page), last))
        for judgment, last in stored:
            self._last_stored = None if self.file.in_transaction else judgment.id
            self.day.add(judgment.seconds, judged=not judgment.skipped and (last is None or last.skipped))

    def _check_allowed(self, submission: Submission, last: Judgment | None) -> None:
        """Refuse a judgment on a task that is closed, or that the rater may not begin now."""
        entry = submission.entry
        if last and (entry.lesson or entry.seen == SEEN_ANSWER):
            raise AnswerError(Message("This task is closed, so its answers cannot be changed. Go on to the next one."))
        if last and entry.id in replaced_tasks.of_rater(self.file, self.rater.id):
            raise AnswerError(Message("This item was corrected since, so a change here would not count."))
        if entry.state == "open" and self.day.full:
            raise AnswerError(Message("You have reached this study’s cap for one day. Go on tomorrow."))
        if self.admitted(entry) != entry:
            raise AnswerError("The practice tasks have to be passed first. Take a task from tasks().")
        if last and submission.skipped and not last.skipped:
            raise AnswerError(
                Message("This task is judged already, so it cannot be skipped. Submit new answers instead.")
            )
        if any(option.retired for question in self.form.questions.values() for option in question.options):
            draft, _ = self.queue.draft(entry.id) or (Draft(), 0)
            judged = self.form.flatten(last.answers if last else {})
            check_offered(self.form, submission.answers, [draft.values, judged])

    def _append(self, submission: Submission, last: Judgment | None, page: str) -> Judgment:
        copy_stamp.begin(self.file, self.rater.id)
        judgment = Judgment(
            id=page + PAGE_SEPARATOR + random_id() if page else random_id(),
            task=submission.entry.id,
            replaces=last.id if last else None,
            revision=last.revision + 1 if last else 1,
            skipped=submission.skipped,
            answers=submission.answers,
            flags=submission.flags,
            note=submission.note,
            seconds=submission.seconds,
            guideline=guideline_versions.number_of(self.file, self._guideline_id),
            seen="",
            created=now(),
            declined=submission.declined,
            form_version=0 if submission.skipped else self.form.version,
        )
        judgments.append(self.file, judgment)
        return judgment

    def _check_unreplaced(self, entry: QueuedTask) -> None:
        """Refuse to go on in a file that was overwritten.

        A copy keeps the file's identity, so only its contents tell.
        """
        last = self._last_stored
        self._last_stored = None  # The rater is warned once, and may then go on.
        if not tasks.offered_to(self.file, entry.id):
            raise FileError(Message("{0} no longer has this task. Close it, and open it again.", self.file.path))
        if last and not judgments.exists(self.file, last):
            raise FileError(
                Message(
                    "{0} was overwritten with a copy that lacks your latest work. If you have the newer file, open "
                    "that. Or submit again, to go on in this one.",
                    self.file.path,
                )
            )
        self._last_stored = last


def check_seconds(seconds: object) -> float | None:
    """Return a duration to the millisecond. Refuse anything but None or a finite number from 0."""
    if seconds is None:
        return None
    if not isinstance(seconds, Real) or not 0 <= float(seconds) < math.inf:
        raise AnswerError(Message("{0} is no length of time. Give seconds, 0 or more.", quoted(seconds)))
    return round(float(seconds), 3)
