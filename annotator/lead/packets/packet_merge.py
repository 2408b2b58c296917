"""Takes the judgments of one packet into the study.

A packet is input from outside, so one that is not as Annotator writes it is refused whole. But a packet can also be
ahead of the study, as after a restore. Then all that fits is taken, and the rest is counted.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from annotator.base.errors import AnswerError, InputError
from annotator.base.progress import advance
from annotator.base.words import count
from annotator.browser.return_file import lesson_hash
from annotator.lead.assignment import corrected_tasks
from annotator.lead.backups import backup_schedule
from annotator.lead.core import intake_rules
from annotator.lead.packets import collect_rulings, hub_claims
from annotator.lead.packets.collect_rulings import RefusedPacketError
from annotator.lead.packets.packet_copies import CopyTracker
from annotator.model.packets import Cover
from annotator.model.results import Receipt
from annotator.model.tasks import MAX_TOKEN, SEEN, Judgment, Rater, RaterKind, Task, counting
from annotator.questions.form import Form
from annotator.questions.text import check_text
from annotator.rater.judgment_writer import check_seconds
from annotator.store import (
    case_briefs,
    guideline_versions,
    intakes,
    judgments,
    open_half,
    packet_headers,
    returns,
    tasks,
)
from annotator.store.file import File
from annotator.store.key import corrections, deliveries, ledger
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.queue import Queue


def merge(study: File, form: Form, packet: File, *, from_file: bool = True) -> Receipt:
    """Take a packet's work, inside a transaction of the study, which a refusal rolls back.

    Work that is not `from_file` was put together from loose rows, of a hub or a rescue. It gets no entry in the
    history, and says nothing of the copy that it came from.
    """
    cover = packet_headers.read(packet)
    if cover.study != open_half.meta(study, "study"):
        raise InputError(f"{packet.path} was refused: it belongs to another study. Collect it into that one.")
    rater = next((rater for rater in open_half.raters(study) if rater.id == cover.rater), None)
    if rater is None:
        return _of_unknown_rater(study, packet, cover)
    if collect_rulings.is_of_cases(packet, cover):
        return collect_rulings.take(study, packet, cover, rater, logged=from_file)
    receipt = _PacketMerge(study, form, packet, rater, from_file=from_file).run()
    if from_file:
        log(study, receipt)
    return receipt


def merge_from_copy(study: File, form: Form, returned: File, *, is_stamped: bool) -> Receipt:
    """Take a return that was put together from another copy of the study, which may be ahead of this one."""
    rater = next(rater for rater in open_half.raters(study) if rater.id == packet_headers.read(returned).rater)
    return _PacketMerge(study, form, returned, rater, from_file=is_stamped, is_ahead=True).run()


def newer_copy_cure(study: File, unknown_tasks: list[str]) -> str:
    """Say where to take work on tasks that the study lacks."""
    backup = backup_schedule.with_tasks(study, unknown_tasks)
    source = f"Restore {backup}" if backup else "Go on in a newer copy or backup"
    return f"{source}, and collect this study and the packet into that, before you send anything more."


def _of_unknown_rater(study: File, packet: File, cover: Cover) -> Receipt:
    if Tombstones(study).has(TombstoneKind.RATER, cover.rater):
        raise InputError(
            f"{packet.path} was refused: its rater was erased from this study on request. Delete the file."
        )
    name = packet_headers.holder(packet)
    judged = judgments.total(packet)
    ruled = sum(len(case_briefs.rulings(packet, task)) for task in case_briefs.worked_on(packet))
    work = count(ruled, "ruling") if ruled else count(judged, "judgment")
    message = (
        f"{packet.path} was refused: its rater is not known to this study, which looks like an older copy. "
        f"Keep the file, with {work} of {name}. {newer_copy_cure(study, list(tasks.ids(packet)))}"
    )
    return Receipt(packet.path, name, refusal=message, unusable=judged + ruled, older_copy=True)


def log(study: File, receipt: Receipt, **detail: object) -> None:
    """Enter a file in the history. One with nothing new is entered once, so that an erasure knows where it lies."""
    place = str(receipt.path.absolute())
    if receipt.new or not any(ledger.has_path(study, action, place) for action in ("collect", "packet")):
        if receipt.unusable:
            detail["unusable"] = receipt.unusable
        ledger.record(
            study, "collect", path=place, rater=receipt.rater, new=receipt.new, conflicts=receipt.conflicts, **detail
        )


class _PacketMerge:
    """The taking of one rater's packet or return."""

    def __init__(
        self, study: File, form: Form, packet: File, rater: Rater, *, from_file: bool, is_ahead: bool = False
    ) -> None:
        self._study = study
        self._form = form
        self._packet = packet
        self._rater = rater
        self._cover = packet_headers.read(packet)
        self._erased = Tombstones(study)
        self._shown = open_half.shown_fields(study)
        self._versions = guideline_versions.translation(packet, study)
        self._from_hub = bool(packet_headers.noted(packet, "hub"))
        self._held = packet_headers.deliveries_held(packet)
        self._from_other_copies = self._held - {delivery.id for delivery in deliveries.to_rater(study, rater.id)}
        # A hub's packet has no record of what it was sent, so it may be ahead without a sign.
        self._may_be_ahead = is_ahead or bool(self._from_other_copies) or self._from_hub
        self._copy_tracker = CopyTracker(study, rater, packet, from_file=from_file)
        self._new = 0
        self._conflicts = 0
        self._unusable = 0
        self._outdated = 0
        self._misfit = ""  # What is wrong with the first answer that does not fit the study's questions.

    def run(self) -> Receipt:
        """Take the work, and say what came of it."""
        erased_tasks, unknown_tasks = self._tasks_that_the_study_lacks()
        signed = self._take_intake()
        judged_elsewhere = []
        for task in judgments.judged_tasks(self._packet):
            advance()
            if task in unknown_tasks:
                judged_elsewhere.append(task)
                revisions = judgments.of_task(self._packet, task)
                self._unusable += sum(not judgments.exists(self._study, judgment.id) for judgment in revisions)
            elif task not in erased_tasks:
                self._take_task(task)
        corrected_tasks.follow_late_work(self._study, self._form, self._copy_tracker.rater.id)
        self._note_lessons_read()
        is_newly_ahead = self._note_deliveries()
        second_copy = self._copy_tracker.finish()
        return Receipt(
            self._packet.path,
            self._copy_tracker.rater.name,
            self._new,
            self._conflicts,
            intake=signed,
            erased=len(erased_tasks),
            unusable=self._unusable,
            older_copy=is_newly_ahead or bool(self._unusable),
            outdated=self._outdated,
            second_copy=second_copy,
            cure=self._cure(judged_elsewhere) if self._unusable else "",
        )

    def _cure(self, unknown_tasks: list[str]) -> str:
        """Say what the study lacks, and how the work can be taken after all."""
        sentences = []
        if unknown_tasks:
            sentences.append(f"It lacks {count(len(unknown_tasks), 'judged task')}.")
            sentences.append(newer_copy_cure(self._study, unknown_tasks))
        if self._misfit:
            sentences.append(f"{self._misfit} Add what is missing in the settings, and collect again.")
        return " ".join(sentences)

    def _tasks_that_the_study_lacks(self) -> tuple[set[str], set[str]]:
        """Return the packet's tasks that were erased, and those that another copy of the study gave out."""
        study = self._study
        rater = self._rater
        claimed = hub_claims.adopt_from_file(study, self._form, rater.id, self._packet) if self._from_hub else set()
        lacking = {
            task
            for task in tasks.ids(self._packet)
            if task not in claimed and tasks.offered_to(study, task) != rater.id
        }
        if self._from_hub and self._erased.any(TombstoneKind.TASK):
            return lacking, set()  # An erased task of the pool leaves no id by which its copies could be known.
        erased = {task for task in lacking if self._erased.has(TombstoneKind.TASK, task)}
        if lacking != erased and not self._may_be_ahead:
            raise RefusedPacketError(self._packet, f"it holds a task that was never offered to {rater.name}.")
        return erased, lacking - erased

    def _take_intake(self) -> bool:
        """Take the consent and the intake form, and return whether any of it was new."""
        try:
            with self._study.writing():
                return bool(
                    intake_rules.collect_forms(
                        self._study, self._form, self._packet, self._rater.id, self._copy_tracker.rater.id
                    )
                )
        except AnswerError as error:
            if not self._may_be_ahead:
                raise RefusedPacketError(
                    self._packet, f"it holds an intake form that was never offered. {error}"
                ) from None
        self._unusable += sum(not intakes.exists(self._study, form.id) for form in intakes.every(self._packet))
        return False

    def _take_task(self, task: str) -> None:
        known = {judgment.id: judgment for judgment in self._copy_tracker.known(task)}
        revisions = sorted(judgments.of_task(self._packet, task), key=lambda judgment: judgment.revision)
        for judgment in revisions:
            if judgment.id in known:
                self._check_unaltered(judgment, known[judgment.id])
        new = [judgment for judgment in revisions if judgment.id not in known]
        if not new:
            return
        usable = self._usable(task, new, known)
        self._unusable += len(new) - len(usable)
        for judgment in usable:
            if judgments.exists(self._study, judgment.id):
                raise RefusedPacketError(self._packet, "a judgment in it was moved to another task.")
            self._copy_tracker.append(replace(judgment, guideline=self._versions[judgment.guideline]))
        self._new += len(usable)
        self._outdated += bool(usable) and corrections.is_outdated(self._study, task)
        if not self._copy_tracker.split and _forks([*known.values(), *usable]) > _forks(known.values()):
            self._conflicts += 1
            self._copy_tracker.note_conflict(usable, known.values())

    def _check_unaltered(self, arrived: Judgment, stored: Judgment) -> None:
        note = stored.note if self._erased.has(TombstoneKind.NOTE, stored.id) else arrived.note
        if replace(arrived, seen=stored.seen, guideline=stored.guideline, note=note) != stored:
            raise RefusedPacketError(self._packet, "a judgment in it was altered after it was collected.")

    def _usable(self, task: str, new: list[Judgment], known: Mapping[str, Judgment]) -> list[Judgment]:
        """Return the new revisions of a task that fit the study. Unless the packet is ahead, all of them must."""
        shown = returns.fingerprint(self._packet, self._cover.parcel, task)
        if not tasks.has_fingerprint(self._study, task, self._shown, shown):
            if self._may_be_ahead:
                return []
            raise RefusedPacketError(self._packet, "a task in it shows something other than what was sent.")
        usable, problem = _fitting(self._form, tasks.task(self._study, task), new, known, self._versions, self._rater)
        if problem and not self._may_be_ahead:
            raise RefusedPacketError(self._packet, f"it holds a judgment that the form never offered. {problem}")
        self._misfit = self._misfit or str(problem or "")
        return usable

    def _note_lessons_read(self) -> None:
        queue = Queue(self._study, self._rater.id)
        for task, lesson in Queue(self._packet, self._rater.id).lessons_read():
            if (entry := queue.entry(task)) and lesson in (entry.lesson, lesson_hash(entry.lesson)):
                queue.mark_read(task)

    def _note_deliveries(self) -> bool:
        """Record what the packet was sent. Return whether some of that is news, from another copy of the study."""
        study = self._study
        rater = self._rater.id
        deliveries.note_opened(study, rater, self._held)
        unheard_of = self._from_other_copies - deliveries.of_other_copies(study, rater)
        if unheard_of:
            deliveries.note_of_other_copies(study, rater, unheard_of)
            deliveries.mark_sent(study, tasks.ids(self._packet))
            deliveries.outdate(study, rater)
        return bool(unheard_of)


def _fitting(
    form: Form,
    task: Task,
    new: list[Judgment],
    known: Mapping[str, Judgment],
    versions: Mapping[int | None, int | None],
    rater: Rater,
) -> tuple[list[Judgment], AnswerError | None]:
    """Return those of a task's new revisions that fit the form, and what is wrong with the first that does not.

    If the revision that counts does not fit, none is returned: its rater has withdrawn the earlier answers.
    """
    revisions = {**known, **{judgment.id: judgment for judgment in new}}
    usable = []
    problem = None
    for judgment in new:
        try:
            _check_bookkeeping(judgment, revisions, versions)
            _check_answers(form, judgment, task, by_judge=rater.kind is RaterKind.JUDGE)
        except AnswerError as error:
            problem = problem or error
        else:
            usable.append(judgment)
    if problem and counting(new) not in usable:
        usable = []
    return usable, problem


def _check_bookkeeping(
    judgment: Judgment, revisions: Mapping[str, Judgment], versions: Mapping[int | None, int | None]
) -> None:
    parent = revisions.get(judgment.replaces or "")
    if (judgment.replaces and not parent) or judgment.revision != (parent.revision + 1 if parent else 1):
        raise AnswerError("It revises a judgment that does not exist.")
    too_long = max(len(judgment.id), len(judgment.created)) > MAX_TOKEN
    if judgment.guideline not in versions or judgment.seen not in ("", *SEEN) or too_long:
        raise AnswerError("Its guideline version or its bookkeeping is not this study's.")
    check_seconds(judgment.seconds)


def _check_answers(form: Form, judgment: Judgment, task: Task, *, by_judge: bool) -> None:
    if judgment.declined and not judgment.skipped:
        raise AnswerError("It is declined, and has answers.")
    if judgment.skipped:
        if judgment.answers or judgment.flags:
            raise AnswerError("It is a skip with answers.")
        check_text(judgment.note)
        return
    given = judgment.answers, task, judgment.flags, judgment.note
    try:
        stored, _, _ = form.as_of(judgment.form_version).check_judgment(*given, by_judge=by_judge)
    except AnswerError:  # A restored study may have reached the same questions in other steps.
        stored, _, _ = form.check_judgment(*given, by_judge=by_judge)
    checked = form.flatten_as_stored(stored)
    if any(checked.get(cell) != value for cell, value in form.flatten_as_stored(judgment.answers).items()):
        raise AnswerError("A value is not in the form that Annotator stores.")


def _forks(revisions: Iterable[Judgment]) -> int:
    """Count how often a revision, or the blank task, was revised in more than one copy."""
    parents = [judgment.replaces for judgment in revisions]
    return len(parents) - len(set(parents))
