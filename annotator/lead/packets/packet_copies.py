"""Tells the copies of a packet apart as they are collected, so that two people who used one are noticed.

A copy is work that began from a blank packet, or that branched off: it answered a task that the original answered too.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.model.seats import PacketCopy, SharedPacket, Stamp
from annotator.model.tasks import Judgment, Rater, RaterKind
from annotator.store import copy_stamps, judgments, open_half, returns
from annotator.store.file import File
from annotator.store.key import copy_records

_UNSTAMPED = Stamp("", "", fresh=False)  # Format 1 stamped only the packets of seats.


def copies(study: File, owner: str) -> list[PacketCopy]:
    """Describe each copy of a rater's packet, in the order of collecting."""
    rows = copy_records.of_seat(study, owner)
    names = {rater.id: rater.name for rater in open_half.raters(study)}
    described: list[PacketCopy] = []
    in_earlier: set[str] = set()
    for place, row in enumerate(rows):
        answers = copy_records.answers(study, row.number)
        tasks = {task for task, *_ in answers}
        skipped = sum(is_skip for _, is_skip, _, _ in answers)
        declined = copy_records.declined(study, row.rater)
        times = sorted(time for _, _, *first_and_last in answers for time in first_and_last) or [""]
        copy = PacketCopy(
            number=place + 1,
            rater=names[row.rater],
            done=len(tasks) - skipped,
            skipped=sum(is_skip and task not in declined for task, is_skip, _, _ in answers),
            first=times[0],
            last=times[-1],
            same_computer=any(earlier.computer == row.computer for earlier in rows[:place]),
            also_in_earlier=len(tasks & in_earlier),
            open=bool(place) and not row.settled,
        )
        described.append(copy)
        in_earlier |= tasks
    return described


def undecided(study: File) -> list[SharedPacket]:
    """List the copies of which the lead has yet to say whose they are."""
    names = {rater.id: rater.name for rater in open_half.raters(study)}
    return [
        SharedPacket(names[owner], copy)
        for owner in copy_records.with_undecided_copies(study)
        for copy in copies(study, owner)
        if copy.open
    ]


class CopyTracker:
    """Whose work an incoming packet is: its rater's, or that of a second person who used it."""

    def __init__(self, study: File, owner: Rater, packet: File, *, from_file: bool) -> None:
        self._study = study
        self._owner = owner
        self._packet = packet
        self._stamp = copy_stamps.stamp(packet) or _UNSTAMPED
        self._copy: int | None = None
        self._appended: list[str] = []
        self._branch_point: str | None = None  # The first of its judgments that has a rival in the same copy.
        if from_file and owner.kind is RaterKind.PERSON and self._has_own_work():
            self._copy = self._find_copy()
        rows = copy_records.of_seat(study, owner.id)
        self.split = any(row.rater != owner.id for row in rows)
        counts_for = next((row.rater for row in rows if row.number == self._copy), owner.id)
        self.rater = open_half.rater_with_id(study, counts_for) or owner

    def _has_own_work(self) -> bool:
        """Tell whether work was done in this copy.

        A packet that was sent again has earlier work, which is not its own.
        """
        if self._stamp is not _UNSTAMPED:
            return True
        return not judgments.all_exist(self._study, judgments.ids_of_rater(self._packet, self._owner.id))

    def _find_copy(self) -> int:
        """Return the number of the copy that the packet is, which is recorded if it is new.

        A copy that began with judgments in it was sent again, and continues the copy that they came from.
        """
        study = self._study
        known = copy_records.stamps(study, self._owner.id)
        stamp = next((stamp for stamp in known if self._is_own_branch(stamp)), self._stamp.id)
        if stamp in known:
            copy = known[stamp]
            if copy is None:
                raise InputError(
                    f"{self._packet.path} was refused: its rater was erased from this study on request. "
                    "Delete the file."
                )
            return copy
        rows = copy_records.of_seat(study, self._owner.id)
        work = copy_stamps.work_ids(self._packet)
        began_here = self._stamp.fresh and not copy_records.held(study, work[:1])
        if began_here and len(rows) == 1 and self._is_start_of(rows[0].number):
            copy_records.set_awaits_start(study, rows[0].number, False)
            return rows[0].number
        if began_here or not rows:
            is_later_work = not self._stamp.fresh and self._stamp is not _UNSTAMPED
            return copy_records.add(study, self._owner.id, self._stamp.computer, awaits_start=is_later_work)
        brought_by = copy_records.held(study, work[:1] if self._stamp.fresh else work)

        def likeness(row: copy_records.CopyRow) -> tuple[bool, bool, bool]:
            return row.number in brought_by, row.computer == self._stamp.computer, row.rater == self._owner.id

        copy = max(rows, key=likeness).number
        if self._stamp.fresh:
            copy_records.set_awaits_start(study, copy, False)
        return copy

    def _is_start_of(self, copy: int) -> bool:
        """Tell whether the packet is the first batch of a copy whose later batches were collected before it."""
        if copy not in copy_records.awaiting_start(self._study):
            return False
        answered = {task for task, *_ in copy_records.answers(self._study, copy)}
        return all(
            judgments.all_exist(self._study, {judgment.id for judgment in judgments.of_task(self._packet, task)})
            for task in answered.intersection(judgments.judged_tasks(self._packet))
        )

    def _is_own_branch(self, stamp: str) -> bool:
        """Tell whether a stamp is that of this packet as a branch.

        A branch has the stamp of its original, followed by the id of the judgment at which it branched off.
        """
        original, _, branch_point = stamp.partition(":")
        return bool(branch_point) and original == self._stamp.id and judgments.came_first(self._packet, branch_point)

    def known(self, tasks: Sequence[str]) -> dict[str, list[Judgment]]:
        """Return all that the study has on each of these tasks of the packet, whomever it counts for."""
        known = judgments.of_tasks(self._study, tasks)
        for task in tasks if self.split else ():
            for twin in copy_records.twins(self._study, task).values():
                known[task] += [replace(judgment, task=task) for judgment in judgments.of_task(self._study, twin)]
        return known

    def append(self, new: Sequence[Judgment]) -> None:
        """Store judgments of the packet, for the person whom its copy counts for."""
        if self.rater.id != self._owner.id:
            new = [
                replace(judgment, task=copy_records.twin(self._study, judgment.task, self.rater.id)) for judgment in new
            ]
        judgments.append_all(self._study, new)
        self._appended += [judgment.id for judgment in new]

    def note_conflict(self, new: Iterable[Judgment], known: Iterable[Judgment]) -> None:
        """Note where the packet branched off, if the judgments that it conflicts with are of no other copy."""
        if self._copy is None or self._branch_point:
            return
        known = list(known)
        for judgment in new:
            rivals = [rival.id for rival in known if rival.replaces == judgment.replaces]
            if rivals and copy_records.held(self._study, rivals).keys() <= {self._copy}:
                self._branch_point = judgment.id
                return

    def finish(self) -> str:
        """Record which copy the packet's work belongs to. Return a hint, if the lead has to say whose that is."""
        if self._copy is None:
            return ""
        study = self._study
        owner = self._owner.id
        copy = self._copy
        if self._branch_point:
            copy = copy_records.add(study, owner, self._stamp.computer)
            copy_records.note(study, owner, f"{self._stamp.id}:{self._branch_point}", copy, self._appended)
        copy_records.note(study, owner, self._stamp.id, self._copy, returns.work(self._packet))
        for former in copy_stamps.former_ids(self._packet):
            copy_records.note(study, owner, former, self._copy, ())
        rows = copy_records.of_seat(study, owner)
        place = next(place for place, row in enumerate(rows) if row.number == copy)
        return copies(study, owner)[place].hint if place and not rows[place].settled else ""
