"""Writes what one rater is due as pages for the browser, in as many numbered files as the limits need.

A page cannot join another, so each has the guideline and its own media. A later sending has all of the rater's open
tasks again, with their collected work as far as it fits.
"""

import hashlib
from collections import deque
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.browser.page import PageBuilder, PagePlace, practice_results
from annotator.formats import encryption
from annotator.lead.core import settings
from annotator.lead.packets import outbox, packet_names, packet_options
from annotator.lead.packets.backlog import Backlog, SendOptions
from annotator.lead.packets.outbox import Outbox, Outgoing
from annotator.model.packets import MEGABYTE, Cover, WrittenFile
from annotator.model.tasks import Rater, random_id
from annotator.model.values import to_json
from annotator.store import intakes, judgments, open_half, packet_headers
from annotator.store.file import File
from annotator.store.key import deliveries, page_records
from annotator.store.key.page_records import PageRecord
from annotator.store.packet_writer import PacketWriter
from annotator.store.queue import Queue, QueuedTask
from annotator.store.schema import PACKET


def _needs_the_rater(entry: QueuedTask) -> bool:
    """Tell whether a task is still to do, or has feedback that its rater has not read."""
    return entry.state == "open" or bool(entry.lesson and not entry.lesson_read)


class _ScratchPacket:
    """The ordinary packet that a rater's pages are made from. It is filled, in their order, only as far as needed."""

    def __init__(self, study: File, file: File, writer: PacketWriter, queue: Iterable[QueuedTask]) -> None:
        self.file = file
        self._study = study
        self._writer = writer
        self._waiting = deque(queue)

    def fill_up_to(self, last: QueuedTask) -> None:
        while self._waiting and self._waiting[0].position <= last.position:
            advance()
            entry = self._waiting.popleft()
            self._writer.put_queued(self.file, entry, self._writer.load(entry.content_ids))
        self._writer.flush(self.file)


class _PageDraft:
    """One page while it is filled."""

    def __init__(self, packet: _ScratchPacket, builder: PageBuilder, room: float) -> None:
        self.builder = builder
        self.taken: list[QueuedTask] = []
        self.size_needed = builder.size  # With the last task that was offered.
        self._packet = packet
        self._room = room

    def take(self, entry: QueuedTask) -> bool:
        """Add a task if the page has the bytes left for it, and tell whether it had."""
        self._packet.fill_up_to(entry)
        prepared = self.builder.prepare(entry.id)
        if self._room:
            self.size_needed = self.builder.size + prepared.size
            if self.size_needed > self._room:
                return False
        self.builder.add(prepared)
        self.taken.append(entry)
        return True


class PageBatchWriter:
    """Writes one rater's pages. It works inside a transaction of the study."""

    def __init__(self, study: File, outbox: Outbox, rater: Rater, options: SendOptions) -> None:
        self._study = study
        self._outbox = outbox
        self._rater = rater
        self._options = options
        self._room = packet_options.room(options.limits, None)
        self.backlog = Backlog(study, rater, options, as_pages=True)
        queue = self.backlog.queue
        # One batch at a time, an update is the next batch. It would otherwise be the first one again and again.
        is_in_batches = bool(options.batches and (options.limits.max_tasks or self._room))
        self._continues = is_in_batches and self.backlog.only_adds_tasks
        due = list(filter(_needs_the_rater, self.backlog.due if self._continues else queue))
        # Every page has the results of all practice, also where it lacks the tasks, since they decide who may go on.
        self._practice_results = practice_results(settings.load(study).form, Queue(study, rater.id), queue)
        practice = {result.task for result in self._practice_results}
        self._practice_to_do = [entry for entry in due if entry.id in practice]
        self._to_do = deque(entry for entry in due if entry.id not in practice)
        self._finished = [entry for entry in queue if not _needs_the_rater(entry)]
        self._total = len(self._to_do)
        self._basis = self._hash_limits_and_work()
        self._first_number = len(self.backlog.earlier) + 1  # Of the page that begins the batches.
        self._first_name = ""
        self._page_by_task: dict[str, str] = {}  # The name of the batch that has each task.
        if self._continues:
            self._recall_earlier_batches()

    def _recall_earlier_batches(self) -> None:
        """Find the page that began the batches which are continued, and the page that has each task."""
        pages = page_records.written(self._study, self._rater.id)
        name_by_delivery = {page.delivery: page.name for page in pages}
        names = {delivery.number: name_by_delivery.get(delivery.id, "") for delivery in self.backlog.earlier}
        self._first_number = pages[-1].first
        self._first_name = names.get(self._first_number, "")
        carried = deliveries.carried(self._study, self._rater.id)
        for entry in filter(self.backlog.is_held, self.backlog.queue):
            self._page_by_task[entry.id] = names[max(carried[entry.id].first, self._first_number)]

    @property
    def left_over(self) -> int:
        """The number of tasks that later batches will carry."""
        return len(self._to_do)

    def _hash_limits_and_work(self) -> str:
        work = judgments.ids_of_rater(self._study, self._rater.id)
        work.update(intake.id for intake in intakes.every(self._study, self._rater.id))
        return hashlib.sha256(to_json([asdict(self._options.limits), sorted(work)]).encode()).hexdigest()[:16]

    def write(self, first: Path, *, named: bool) -> list[WrittenFile]:
        """Write the rater's pages. An update that would bring nothing new is not written.

        `first` is the path of the rater's first page, from which later ones take their names. If the lead `named` it,
        the first page of a whole packet goes just there.
        """
        backlog = self.backlog
        if self._options.update and backlog.has_had_files:
            named = False
        if named:
            outbox.check_page_place(self._study, first, self._rater)
        else:
            outbox.check_no_other_study(self._study, first)
        if backlog.is_up_to_date:
            self._to_do.clear()
            return []
        if not (backlog.base or named) and (current := self._current_pages(first.parent)):
            self._to_do.clear()
            return current
        with encryption.scratch_file() as scratch:
            scratch.touch()
            with File.fill(first, PACKET, scratch) as file:
                written = self._write_pages(file, first, named=named)
        deliveries.make_due(self._study, (entry.id for entry in self._to_do))
        return written

    def _current_pages(self, folder: Path) -> list[WrittenFile]:
        """Return the pages of the last sending, if they lie in the folder and have all that new ones would."""
        earlier = self.backlog.earlier
        if self.backlog.changed or not earlier[-1].placed:
            return []
        numbers = {delivery.id: delivery.number for delivery in earlier}
        pages = [page for page in page_records.written(self._study, self._rater.id) if page.delivery in numbers]
        current = []
        for page in pages:
            if page.first == pages[-1].first:
                path = folder / page.name
                if page.basis != self._basis or outbox.sha256_of(path) != page.sha256:
                    return []
                size = path.stat().st_size
                number = numbers[page.delivery]
                current.append(WrittenFile(path, self._rater.name, number, page.tasks, size, already_there=True))
        return current

    def _write_pages(self, file: File, first: Path, *, named: bool) -> list[WrittenFile]:
        study = self._study
        earlier = self.backlog.earlier
        cover = Cover(
            study=open_half.meta(study, "study"),
            rater=self._rater.id,
            number=len(earlier) + 1,
            follows=len(earlier) if self._continues else 0,
            id=random_id(),
            earlier=tuple(delivery.id for delivery in earlier),
        )
        shrink = packet_options.shrinker(self._options.limits.max_pixels)
        writer = PacketWriter(study, self._rater, self._outbox.contents, shrink)
        writer.begin(file, cover)
        packet_options.note_in_packet(study, file, self._rater, self._options.limits)
        packet = _ScratchPacket(study, file, writer, self.backlog.queue)
        # A finished task that a page leaves out needs no later file either.
        self.backlog.note_carried(self._finished, cover.number, is_first=True)
        written: list[WrittenFile] = []
        while not written or (self._to_do and len(written) != self._options.batches):
            path = first if named and not written else self._path_for(cover, first)
            written.append(self._write_one(packet, path, cover, is_first=not written))
            cover = cover.next_batch(random_id())
        return written

    def _path_for(self, cover: Cover, first: Path) -> Path:
        """Choose a free path. A rater's first page has their plain name, and no later one has."""
        if cover.follows:
            return packet_names.numbered_page(first, "batch", cover.number)
        if self.backlog.has_had_files or first.exists():
            return packet_names.numbered_page(first, "update", cover.number)
        return first

    def _write_one(self, packet: _ScratchPacket, path: Path, cover: Cover, *, is_first: bool) -> WrittenFile:
        """Write the next page, and record it as a delivery with the tasks that it carries."""
        study = self._study
        packet_headers.write(packet.file, cover)
        self._first_name = self._first_name or path.name
        place = PagePlace(
            name=path.name,
            first_name=self._first_name,
            first_number=self._first_number,
            is_later=self.backlog.has_had_files or not is_first,
            queue=self.backlog.queue,
            earlier_pages=self._page_by_task,
            practice=self._practice_results,
        )
        builder = PageBuilder(packet.file, place)
        page = _PageDraft(packet, builder, self._room)
        self._fill(page, is_first=is_first)
        packet_headers.write(packet.file, replace(cover, more=bool(self._to_do)))
        outgoing = Outgoing(path, self._rater, passphrase=None, detail={"page": cover.number}, is_page=True)
        if pixels := self._options.limits.max_pixels:
            outgoing.detail["pixels"] = pixels
        with self._outbox.writing_page(outgoing) as scratch:
            builder.write(scratch)
            size = scratch.stat().st_size
            if 0 < self._room < size:
                raise self._too_large(size)
            record = PageRecord(
                delivery=cover.id,
                name=path.name,
                sha256=outbox.sha256_of(scratch),
                tasks=len(page.taken),
                first=self._first_number,
                basis=self._basis,
            )
        page_records.add(study, self._rater.id, record)
        outgoing.when_failed.append(partial(page_records.drop, study, self._rater.id, cover.id))
        self.backlog.record(outgoing, cover, page.taken, is_first=is_first)
        self._page_by_task.update((entry.id, path.name) for entry in page.taken)
        return WrittenFile(path, self._rater.name, cover.number, len(page.taken), size)

    def _fill(self, page: _PageDraft, *, is_first: bool) -> None:
        """Fill a page up to its limits: with practice, then what is to do, and then the latest collected tasks."""
        most_tasks = self._options.limits.max_tasks
        if is_first:  # A pass mark is of all the practice, so that stays in one page.
            for entry in self._practice_to_do:
                if not page.take(entry):
                    raise self._too_large(page.size_needed)
        while self._to_do and not 0 < most_tasks <= len(page.taken):
            advance(self._total - len(self._to_do), self._total)
            if not page.take(self._to_do[0]):
                if page.taken:
                    return
                raise self._too_large(page.size_needed)
            self._to_do.popleft()
        for entry in reversed(self._finished):
            if 0 < most_tasks <= len(page.taken) or not page.take(entry):
                return

    def _too_large(self, size: int) -> InputError:
        return InputError(
            f"A page for {self._rater.name} needs {size / MEGABYTE:.2f} MB or more, and the limit is "
            f"{self._room / MEGABYTE:g} MB. Raise the limit, or scale the images down."
        )
