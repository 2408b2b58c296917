"""What one rater has been sent and still lacks, and the record of each file that goes to them."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from annotator.base.errors import InputError
from annotator.lead.packets import packet_names
from annotator.lead.packets.outbox import Outgoing
from annotator.model.packets import Cover, Limits
from annotator.model.tasks import Rater
from annotator.store.file import File
from annotator.store.key import deliveries, page_records
from annotator.store.key.deliveries import GONE, Carried, state_of
from annotator.store.queue import Queue, QueuedTask

_NEVER_SENT = Carried()


@dataclass(frozen=True, slots=True)
class SendOptions:
    """What to write for each rater, and under which limits and seal."""

    limits: Limits
    passphrase: str | None
    update: bool = False
    since: int | None = None  # The number that the rater's packet has reached, if not the last that was written.
    batches: int = 0  # The most files to write. Tasks beyond them stay unsent.


class Backlog:
    """Compares a rater's queue with their deliveries. It works inside a transaction of the study."""

    def __init__(self, study: File, rater: Rater, options: SendOptions, *, as_pages: bool) -> None:
        self._study = study
        self._rater = rater
        self.earlier = deliveries.to_rater(study, rater.id)
        self._carried = deliveries.carried(study, rater.id)
        self.has_had_files = bool(self.earlier) or packet_names.may_have_unknown_files(study, rater)
        page_ids = {page.delivery for page in page_records.written(study, rater.id)}
        # The number of the last delivery that was a page where a packet is now asked for, or the other way round.
        self._last_of_other_form = max(
            (delivery.number for delivery in self.earlier if (delivery.id in page_ids) != as_pages), default=0
        )
        self.changes_form = bool(self.earlier) and self._last_of_other_form == len(self.earlier)
        self.base = self._choose_base(options)
        self.queue = list(Queue(study, rater.id).every())
        self.due = deque(filter(self._is_due, self.queue))
        queued = {entry.id for entry in self.queue}
        self._gone = [task for task, carried in self._carried.items() if task not in queued and carried.state != GONE]
        self.changed = self._has_changed_as_a_whole() or any(map(self._has_changed, self.due))

    def _choose_base(self, options: SendOptions) -> int:
        """Return the number of the delivery that an update follows, or 0 for a whole packet."""
        since = options.since
        last = len(self.earlier)
        if since is not None and since not in range(1, last + 1):
            cure = f"Give a number from 1 to {last}." if last else "Write their packet first."
            raise InputError(f"{self._rater.name} was never sent a number {since}. {cure}")
        if not options.update:
            return 0
        base = since or max((delivery.number for delivery in self.earlier if delivery.placed), default=0)
        return base if base > self._last_of_other_form else 0

    def _is_due(self, entry: QueuedTask) -> bool:
        return self._has_changed(entry) or self._carried[entry.id].changed > self.base

    def _has_changed(self, entry: QueuedTask) -> bool:
        return entry.id not in self._carried or self._carried[entry.id].state != state_of(entry)

    def _has_changed_as_a_whole(self) -> bool:
        """Tell whether the guideline, the questions or the form of file has changed, or a task was taken back."""
        if not self.earlier or self._gone or self.changes_form:
            return True
        if self.earlier[-1].edition != deliveries.edition(self._study):
            return True
        return any(carried.changed > len(self.earlier) for carried in self._carried.values())  # It never appeared.

    @property
    def is_up_to_date(self) -> bool:
        """Whether an update would carry nothing."""
        return bool(self.base) and self.base == len(self.earlier) and not self.changed

    @property
    def only_adds_tasks(self) -> bool:
        """Whether all that the rater was sent is still right, and an update would bring just further tasks."""
        if self.base != len(self.earlier) or self._has_changed_as_a_whole():
            return False
        return not any(map(self.is_held, self.due))

    def is_held(self, entry: QueuedTask) -> bool:
        """Tell whether the rater has a task from the files that an update follows."""
        carried = self._carried.get(entry.id, _NEVER_SENT)
        return carried.state != GONE and carried.first <= self.base

    def record(
        self, outgoing: Outgoing, cover: Cover, taken: list[QueuedTask], *, is_first: bool, is_repeat: bool = False
    ) -> None:
        """Record a file as a delivery with the tasks that it carries. A repeat of the last file is no new delivery."""
        study = self._study
        if not is_repeat:
            deliveries.add(study, self._rater.id, cover.number, cover.id)
            outgoing.when_failed.append(partial(deliveries.drop, study, self._rater.id, cover.number))
        outgoing.when_placed.append(partial(deliveries.note_placed, study, self._rater.id, cover.number))
        self.note_carried(taken, cover.number, is_first=is_first)
        if is_first:
            deliveries.note_carried(study, dict.fromkeys(self._gone, Carried(cover.number, cover.number, GONE)))
        newly_sent = deliveries.mark_sent(study, (entry.id for entry in taken))
        outgoing.when_failed.append(partial(deliveries.mark_unsent, study, newly_sent))

    def note_carried(self, entries: Iterable[QueuedTask], number: int, *, is_first: bool) -> None:
        """Record that tasks are due no longer, from delivery `number` on."""
        carried = {entry.id: self._how_carried(entry, number, is_first=is_first) for entry in entries}
        deliveries.note_carried(self._study, carried)

    def _how_carried(self, entry: QueuedTask, number: int, *, is_first: bool) -> Carried:
        """Return the record of how a task goes to its rater in delivery `number`.

        A task in a later batch is held only from that batch on, whatever an earlier packet had.
        """
        before = self._carried.get(entry.id, _NEVER_SENT)
        state = state_of(entry)
        if before.state == GONE or not is_first:
            return Carried(number, number, state)
        changed = min(before.changed, number) if before.state == state else number
        return Carried(min(before.first, number), changed, state)
