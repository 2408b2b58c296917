"""Writes what one rater is due as a packet or an update, in as many numbered files as the limits need."""

import glob
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path

from annotator.base.errors import FileError, InputError
from annotator.base.progress import advance, in_bulk
from annotator.formats import encryption
from annotator.lead.packets import outbox, packet_names, packet_options
from annotator.lead.packets.backlog import Backlog, SendOptions
from annotator.lead.packets.outbox import Outbox, Outgoing
from annotator.model.packets import MEGABYTE, Cover, PacketKind, WrittenFile
from annotator.model.tasks import Rater, random_id
from annotator.model.transcript_view import NARROWEST
from annotator.store import intakes, judgments, open_half, packet_headers, packet_writer, returns, row_batches, tasks
from annotator.store.file import File
from annotator.store.key import deliveries
from annotator.store.packet_writer import PacketWriter, TaskContent
from annotator.store.queue import QueuedTask
from annotator.store.schema import PACKET


class BatchWriter:
    """Writes one rater's files. It works inside a transaction of the study."""

    def __init__(self, study: File, outbox: Outbox, rater: Rater, options: SendOptions) -> None:
        self._study = study
        self._outbox = outbox
        self._rater = rater
        self._options = options
        self.backlog = Backlog(study, rater, options, as_pages=False)
        self._due = self.backlog.due
        # Of a whole packet that was written for a rater who has had one:
        self.joins = False
        self.stands_alone = False
        shrink = packet_options.shrinker(options.limits.max_pixels)
        self._packet_writer = PacketWriter(study, rater, outbox.contents, shrink, self._held_media())
        self._contents = self._packet_writer.load_each(entry.content_ids for entry in list(self._due))
        self._next_content: TaskContent | None = None
        self._total = len(self._due)

    def _held_media(self) -> set[str]:
        """Return the media that the rater has already."""
        shown = open_half.shown_fields(self._study)
        held_media: set[str] = set()
        held = (entry.id for entry in self.backlog.queue if self.backlog.is_held(entry))
        for batch in row_batches.split(held):
            advance()
            # The task may have gone out when more of its transcripts was hidden.
            for bodies in tasks.shown_each(self._study, batch, shown, NARROWEST):
                held_media.update(tasks.media_in(bodies))
        return held_media

    @property
    def left_over(self) -> int:
        """The number of tasks that later batches will carry."""
        return len(self._due)

    def write(self, first: Path, *, named: bool) -> list[WrittenFile]:
        """Write the rater's files. An update that would carry nothing is not written.

        `first` is the path of the rater's first packet, from which later files take their names. If the lead `named`
        it, a whole packet goes just there.
        """
        if self._options.update and self.backlog.has_had_files:
            named = False  # What is asked for is an update, so a whole packet in its place must join like one.
        if not named:
            outbox.check_no_other_study(self._study, first)
        if self.backlog.is_up_to_date:
            return []
        if not (self.backlog.base or named) and (current := self._current_packet(first)):
            self._due.clear()
            return [current]
        cover = Cover(
            study=open_half.meta(self._study, "study"),
            rater=self._rater.id,
            parcel=PacketKind.UPDATE if self.backlog.base else PacketKind.TASKS,
            number=len(self.backlog.earlier) + 1,
            follows=self.backlog.base,
            id=random_id(),
            earlier=tuple(delivery.id for delivery in self.backlog.earlier),
            joins=self.backlog.has_had_files and not (self.backlog.base or named),
        )
        known_guideline = self.backlog.earlier[self.backlog.base - 1].edition.guideline if self.backlog.base else 0
        self.stands_alone = self.backlog.has_had_files and named
        self.joins = cover.joins
        written: list[WrittenFile] = []
        while not written or (self._due and len(written) != self._options.batches):
            path = self._path_for(cover, first, named=named)
            written.append(self._write_one(path, cover, known_guideline, is_first=not written))
            cover = replace(cover.next_batch(random_id()), parcel=PacketKind.UPDATE)
            known_guideline = open_half.guideline(self._study).version
        deliveries.make_due(self._study, (entry.id for entry in self._due))
        return written

    def _current_packet(self, first: Path) -> WrittenFile | None:
        """Find a packet beside `first` that already has all that a new one would."""
        if self.backlog.changed or self._options.passphrase or not self.backlog.earlier[-1].placed:
            return None
        last = self.backlog.earlier[-1]
        work = judgments.ids_of_rater(self._study, self._rater.id)
        work.update(intake.id for intake in intakes.every(self._study, self._rater.id))
        for path in (first, *sorted(first.parent.glob(f"{glob.escape(first.stem)}.full-{last.number}-*.packet"))):
            with suppress(FileError), closing(File.open(path, PACKET, incoming=True)) as packet:
                cover = packet_headers.read(packet)
                is_last = (cover.parcel, cover.rater, cover.id) == (PacketKind.TASKS, self._rater.id, last.id)
                same_limits = packet_headers.noted(packet, "limits") == asdict(self._options.limits)
                if is_last and same_limits and not cover.more and work <= returns.work(packet):
                    return WrittenFile(
                        path, self._rater.name, last.number, self._total, packet.size, already_there=True
                    )
        return None

    def _path_for(self, cover: Cover, first: Path, *, named: bool) -> Path:
        """Choose the path of the next file."""
        passphrase = self._options.passphrase
        if cover.parcel is PacketKind.UPDATE:
            return packet_names.numbered(first, "update", cover.number, passphrase, unique=False)
        path = packet_names.sealed(first, passphrase)
        if named:
            outbox.check_place(self._study, path, self._rater)
            return path
        if passphrase:  # No one works in a sealed file, so a later one may take its name.
            is_free = not path.exists() or outbox.sent_sealed(self._study, encryption.mark_of(path))
        else:
            is_free = not (path.exists() or self.backlog.has_had_files)
        if is_free:
            return path
        number = cover.number if self.backlog.changed else cover.number - 1
        return packet_names.numbered(first, "full", number, passphrase, unique=True)

    def _write_one(self, path: Path, cover: Cover, known_guideline: int, *, is_first: bool) -> WrittenFile:
        """Write the next file, and record it as a delivery with the tasks that it carries."""
        study = self._study
        limits = self._options.limits
        is_update = cover.parcel is PacketKind.UPDATE
        outgoing = Outgoing(path, self._rater, self._options.passphrase, detail={})
        if is_update:
            outgoing.detail["update"] = cover.number
        if limits.max_pixels:
            outgoing.detail["pixels"] = limits.max_pixels
        with self._outbox.writing(outgoing, small=is_update) as packet:
            self._packet_writer.begin(packet, cover, known_guideline)
            packet_options.note_in_packet(study, packet, self._rater, limits)
            if is_update:
                open_half.set_meta(packet, "queued", [entry.id for entry in self.backlog.queue])
            with in_bulk():
                taken = self._fill(packet)
            # The same packet written again is the same delivery, so that later updates fit either copy.
            is_repeat = not (is_update or self._due or self.backlog.changed)
            if is_repeat:
                cover = replace(cover, number=cover.number - 1, id=cover.earlier[-1], earlier=cover.earlier[:-1])
            packet_headers.write(packet, replace(cover, more=bool(self._due)))
            packet_writer.carry_drafts(study, packet)
            size = packet.size
        self.backlog.record(outgoing, cover, taken, is_first=is_first, is_repeat=is_repeat)
        return WrittenFile(path, self._rater.name, cover.number, len(taken), size)

    def _fill(self, packet: File) -> list[QueuedTask]:
        """Put tasks that are due into a file until it reaches a limit, and return them."""
        limits = self._options.limits
        room = packet_options.room(limits, self._options.passphrase)
        taken: list[QueuedTask] = []
        while self._due:
            entry = self._due[0]
            advance(self._total - len(self._due), self._total)
            # A pass mark is of all the practice, so that stays in one file.
            is_practice = bool(entry.lesson) and entry.state == "open"
            if 0 < limits.max_tasks <= len(taken) and not is_practice:
                break
            content = self._next_content or next(self._contents)
            self._next_content = content
            if room and not self._packet_writer.has_room(packet, content, room):
                if taken and not is_practice:
                    break
                raise InputError(
                    f"A file for {self._rater.name} needs {(packet.size + content.size) / MEGABYTE:.1f} MB or more, "
                    f"and the limit is {room / MEGABYTE:g} MB. Raise the limit, or scale the images down."
                )
            self._packet_writer.put_queued(packet, entry, content)
            taken.append(self._due.popleft())
            self._next_content = None
        self._packet_writer.flush(packet)
        return taken
