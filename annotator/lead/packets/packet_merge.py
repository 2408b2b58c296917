"""Takes the judgments of one packet into the study.

A packet is input from outside, so one that is not as Annotator writes it is refused whole. But a packet can also be
ahead of the study, as after a restore. Then all that fits is taken, and the rest is counted.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

from annotator.base.errors import AnswerError, InputError
from annotator.base.progress import advance
from annotator.base.words import count
from annotator.browser.return_file import lesson_hash
from annotator.lead.assignment import corrected_tasks
from annotator.lead.backups import backup_schedule
from annotator.lead.core import intake_rules
from annotator.lead.packets import collect_rulings, hub_claims, judgment_checks
from annotator.lead.packets.collect_rulings import RefusedPacketError
from annotator.lead.packets.packet_copies import CopyTracker
from annotator.model.packets import Cover
from annotator.model.results import Receipt
from annotator.model.tasks import Judgment, Rater, RaterKind
from annotator.questions.form import Form
from annotator.store import (
    case_briefs,
    guideline_versions,
    intakes,
    judgments,
    open_half,
    packet_headers,
    returns,
    row_batches,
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
    rater = open_half.rater_with_id(study, cover.rater)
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
        if receipt.revised:
            detail["revised"] = receipt.revised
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
        self._checker = judgment_checks.for_form(form)
        self._task = partial(tasks.task, study)
        self._new = 0
        self._revised = 0
        self._conflicts = 0
        self._unusable = 0
        self._outdated = 0
        self._misfit = ""  # What is wrong with the first answer that does not fit the study's questions.

    def run(self) -> Receipt:
        """Take the work, and say what came of it."""
        erased_tasks, unknown_tasks = self._tasks_that_the_study_lacks()
        signed = self._take_intake()
        judged_elsewhere = []
        for batch in row_batches.split(judgments.judged_tasks(self._packet)):
            advance()
            judged_elsewhere += [task for task in batch if task in unknown_tasks]
            self._take_tasks([task for task in batch if task not in unknown_tasks and task not in erased_tasks])
        for task in judged_elsewhere:
            advance()
            revisions = judgments.of_task(self._packet, task)
            self._unusable += sum(not judgments.exists(self._study, judgment.id) for judgment in revisions)
        corrected_tasks.follow_late_work(self._study, self._form, self._copy_tracker.rater.id)
        self._note_lessons_read()
        is_newly_ahead = self._note_deliveries()
        second_copy = self._copy_tracker.finish()
        return Receipt(
            self._packet.path,
            self._copy_tracker.rater.name,
            self._new,
            self._conflicts,
            revised=self._revised,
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
        lacking = tasks.not_offered_to(study, rater.id, list(tasks.ids(self._packet))) - claimed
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

    def _take_tasks(self, batch: list[str]) -> None:
        """Check the judgments on a batch of tasks, and store those that are new."""
        known = self._copy_tracker.known(batch)
        new = {}
        for task, revisions in judgments.of_tasks(self._packet, batch).items():
            if unknown := self._new_among(revisions, known[task]):
                new[task] = unknown
        fingerprints = returns.fingerprints(self._packet, self._cover.parcel, list(new))
        sent = tasks.shown_each(self._study, list(new))
        taken = []
        for (task, revisions), fingerprint, bodies in zip(new.items(), fingerprints, sent, strict=True):
            advance()
            is_as_sent = self._is_as_sent(task, bodies, fingerprint)
            usable = self._usable(revisions, known[task], bodies) if is_as_sent else []
            self._unusable += len(revisions) - len(usable)
            self._note_conflict(usable, known[task])
            taken += usable
        self._store(taken)

    def _new_among(self, arrived: list[Judgment], known: list[Judgment]) -> list[Judgment]:
        """Return the revisions of a task that the study lacks, oldest first. The others must be unaltered."""
        arrived.sort(key=attrgetter("revision"))
        if not known:
            return arrived
        stored = {judgment.id: judgment for judgment in known}
        for judgment in arrived:
            if judgment.id in stored:
                self._check_unaltered(judgment, stored[judgment.id])
        return [judgment for judgment in arrived if judgment.id not in stored]

    def _check_unaltered(self, arrived: Judgment, stored: Judgment) -> None:
        if arrived == stored:
            return
        note = stored.note if self._erased.has(TombstoneKind.NOTE, stored.id) else arrived.note
        if replace(arrived, seen=stored.seen, guideline=stored.guideline, note=note) != stored:
            raise RefusedPacketError(self._packet, "a judgment in it was altered after it was collected.")

    def _is_as_sent(self, task: str, bodies: list[Any], fingerprint: str) -> bool:
        """Tell whether a task of the packet showed the study's `bodies`. Unless the packet is ahead, it must have."""
        if fingerprint == tasks.fingerprint(tasks.with_fields(bodies, self._shown)):
            return True
        if tasks.had_fingerprint(self._study, task, self._shown, fingerprint):
            return True
        if self._may_be_ahead:
            return False
        raise RefusedPacketError(self._packet, "a task in it shows something other than what was sent.")

    def _usable(self, new: list[Judgment], known: list[Judgment], bodies: list[Any]) -> list[Judgment]:
        """Return the new revisions of a task that fit the study. Unless the packet is ahead, all of them must."""
        layout = tuple(bodies[0]), len(bodies)
        by_judge = self._rater.kind is RaterKind.JUDGE

        def check_answers(judgment: Judgment) -> None:
            self._checker.check_answers(judgment, layout, self._task, by_judge)

        usable, problem = judgment_checks.fitting(new, known, self._versions, check_answers)
        if problem and not self._may_be_ahead:
            raise RefusedPacketError(self._packet, f"it holds a judgment that the form never offered. {problem}")
        self._misfit = self._misfit or str(problem or "")
        return usable

    def _note_conflict(self, new: list[Judgment], known: list[Judgment]) -> None:
        """Count a task as a conflict, if its new revisions answer it in another way than an earlier copy did."""
        revisions = known + new
        if len(revisions) > 1 and not self._copy_tracker.split and _forks(revisions) > _forks(known):
            self._conflicts += 1
            self._copy_tracker.note_conflict(new, known)

    def _store(self, new: list[Judgment]) -> None:
        if judgments.any_exists(self._study, (judgment.id for judgment in new)):
            raise RefusedPacketError(self._packet, "a judgment in it was moved to another task.")
        self._copy_tracker.append([self._with_own_guideline(judgment) for judgment in new])
        self._new += len(new)
        self._revised += sum(judgment.replaces is not None for judgment in new)
        self._outdated += corrections.count_outdated(self._study, {judgment.task for judgment in new})

    def _with_own_guideline(self, judgment: Judgment) -> Judgment:
        """Return a judgment with the study's number for its version of the guideline."""
        version = self._versions[judgment.guideline]
        return judgment if version == judgment.guideline else replace(judgment, guideline=version)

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


def _forks(revisions: Sequence[Judgment]) -> int:
    """Count how often a revision, or the blank task, was revised in more than one copy."""
    parents = [judgment.replaces for judgment in revisions]
    return len(parents) - len(set(parents))
