"""`Packet`: the rater's API."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.base.lazy_exports import lazy_exports
from annotator.base.messages import Message
from annotator.base.words import listed, quoted, suggestion
from annotator.formats import encryption
from annotator.hub import invitations
from annotator.model import parts
from annotator.model.entries import Entry
from annotator.model.packets import Joined, PacketKind
from annotator.model.tasks import Guideline, Judgment, Lesson, Practice, Progress, Task
from annotator.questions import form_news
from annotator.questions.form import Form
from annotator.questions.form_changes import FormChange
from annotator.rater import copy_stamp, open_packet
from annotator.rater.answer_draft import AnswerDraft
from annotator.rater.enrolment import Enrolment
from annotator.rater.grid_page import GridPage, GridTile, grid_kind, offers_grid
from annotator.rater.hub_packet import PacketHub
from annotator.rater.judgment_writer import JudgmentWriter
from annotator.rater.return_files import ReturnFiles
from annotator.rater.session import Session, Visited
from annotator.store import browser_files, contents, judgments, open_half, packet_headers
from annotator.store.connections import format_of
from annotator.store.file import File
from annotator.store.queue import QueuedTask

if TYPE_CHECKING:
    from annotator.rater.case_packet import CasePacket
else:
    __getattr__ = lazy_exports(__name__, {"CasePacket": "annotator.rater.case_packet:CasePacket"})

__all__ = [
    "AnswerDraft",
    "CasePacket",
    "GridPage",
    "GridTile",
    "Packet",
    "PacketHub",
    "ReturnFiles",
    "Session",
    "Visited",
    "arrive",
    "grid_kind",
    "is_sealed",
    "kind_of",
    "needs_joining",
    "offers_grid",
    "open_any",
]


def kind_of(path: PathLike) -> str | None:
    """Return "study", "packet", "backup" or "invitation" by what a file holds, or None for any other file."""
    if file_format := format_of(Path(path)):
        return file_format.noun
    if is_sealed(path) or browser_files.is_page(Path(path)) or browser_files.is_page_return(Path(path)):
        return "packet"
    if invitations.is_invitation(Path(path)):
        return "invitation"
    return None


def is_sealed(path: PathLike) -> bool:
    """Tell whether a file is encrypted with a passphrase."""
    return bool(encryption.mark_of(Path(path)))


def needs_joining(path: PathLike) -> bool:
    """Tell whether opening an unsealed packet file may join files, which `arrive` should do off a window's thread."""
    return open_packet.needs_joining(Path(path))


def open_any(path: PathLike, passphrase: str | None = None) -> "Packet | CasePacket":
    """Open a rater's packet or an expert's, whichever it is."""
    file, _ = open_packet.open_work(Path(path), passphrase, ())
    try:
        if packet_headers.read(file).parcel is not PacketKind.CASES:
            return Packet(JudgmentWriter(file, open_half.meta(file, "rater")), owns_file=True)
    except BaseException:
        file.close()
        raise
    file.close()
    from annotator.rater.case_packet import CasePacket

    return CasePacket.open(file.path)


def arrive(path: Path, passphrase: str | None, near: Iterable[Path]) -> tuple[Path, Joined | None]:
    """Do the slow part of opening an update, a sealed file or an invitation.

    Returns the file to work in, and what was joined to it.
    """
    file, joined = open_packet.open_work(path, passphrase, near)
    file.close()
    return file.path, joined


class Packet:
    """One person's tasks: a packet file, or the same view of a study from `Study.rate_as`."""

    def __init__(self, writer: JudgmentWriter, *, owns_file: bool) -> None:
        self._writer = writer
        self._owns_file = owns_file
        self.joined: Joined | None = None  # What the file that was opened added to the packet.
        self.hub = PacketHub.of(writer.file) if owns_file else None

    @classmethod
    def open(cls, path: PathLike, *, passphrase: str | None = None, near: Iterable[PathLike] = ()) -> Self:
        """Open a packet or an invitation. An update or a later packet joins the one beside it, or one `near`."""
        file, joined = open_packet.open_work(Path(path), passphrase, map(Path, near))
        try:
            if packet_headers.read(file).parcel is PacketKind.CASES:
                raise InputError(f"{path} holds cases for an expert, and no tasks. Open it with CasePacket.open().")
            packet = cls(JudgmentWriter(file, open_half.meta(file, "rater")), owns_file=True)
        except BaseException:
            file.close()
            raise
        packet.joined = joined
        return packet

    @property
    def _own_file(self) -> File:
        if not self._owns_file:
            raise InputError(
                Message("These tasks are judged straight into the study, so there is nothing to join or send.")
            )
        return self._writer.file

    def join(self, path: PathLike, *, passphrase: str | None = None) -> Joined:
        """Take in an update, or a later packet. No work is lost."""
        joined = open_packet.join(self._own_file, Path(path), passphrase)
        self._writer = JudgmentWriter(self._writer.file, self._writer.rater.id)
        return joined

    @property
    def returns(self) -> ReturnFiles:
        """The returns that are written from this packet."""
        return ReturnFiles(self._own_file)

    def write_return(self, to: PathLike | None = None) -> Path:
        """Write the work so far, without items or media, and return the file's path.

        It is sealed if the packet was. By default it goes beside the packet.
        """
        return self.returns.write(None if to is None else Path(to))

    def remove(self) -> None:
        """Close and delete the unsealed copy of a sealed packet, once a return has all its work."""
        self.returns.remove()

    @property
    def more_to_come(self) -> bool:
        """Whether the lead has another batch."""
        return self._owns_file and self.returns.more_to_come

    @property
    def completion_code(self) -> str | None:
        """A seat's completion code, once no task is left."""
        return copy_stamp.code(self._writer.file, self._writer.rater.id)

    def require_writable(self) -> None:
        """Raise an error if the file cannot be written."""
        self._writer.file.require_writable()

    def move_to(self, path: PathLike) -> None:
        """Go on in a new copy. This is for when the file cannot be written, or has gone."""
        self._writer.file.move_to(Path(path))

    def close(self) -> None:
        """Close the packet's file. After `Study.rate_as`, the study stays open."""
        if self._owns_file:
            self._writer.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path:
        return self._writer.file.path

    @property
    def title(self) -> str:
        return self.form.title

    @property
    def rater(self) -> str:
        """The rater's name."""
        return self._writer.rater.name

    @property
    def form(self) -> Form:
        return self._writer.form

    @property
    def guideline(self) -> Guideline:
        return self._writer.guideline

    def known_guideline(self) -> Guideline | None:
        """Return the version of the guideline that the rater last judged under, if any."""
        version = self._writer.queue.last_guideline()
        guidelines = open_half.guidelines(self._writer.file)
        return next((guideline for guideline in guidelines if guideline.version == version), None)

    def news(self) -> list[FormChange]:
        """List what has changed in the questions since the rater last answered, or was last told."""
        file = self._writer.file
        known_form = packet_headers.noted(file, "known_form")
        has_changed = self.form.earlier or known_form
        answered = judgments.last_form_version(file, self._writer.rater.id) if has_changed else None
        if answered is None:
            return []
        version = max(answered, packet_headers.noted(file, "told_form", 0))
        return form_news.since(self.form, version, known_form, str(file.path))

    def mark_news_read(self) -> None:
        """Record that the rater was told of the changes, in a packet that is theirs alone."""
        with self._writer.file.writing():
            open_half.set_meta(self._writer.file, "told_form", self.form.version)
            open_half.set_meta(self._writer.file, "known_form", None)

    def media(self, media_id: str) -> bytes:
        """Return the bytes of an image or a clip of the guideline."""
        return contents.media_bytes(self._writer.file, media_id)

    @property
    def intake(self) -> Enrolment:
        """The consent and the form that come before the tasks."""
        return self._writer.enrolment

    def progress(self) -> Progress:
        """Count the tasks: all, the done ones and the skipped ones."""
        return self._writer.queue.progress()

    def tasks(self, *, include_done: bool = False) -> Iterator[Task]:
        """Yield the tasks still to do, in the rater's order; or all of them, judged and skipped ones too.

        With a hub, the work is sent and more is claimed whenever they run out, until the pool has none.
        """
        yield from self._tasks(include_done)
        while self.hub and not include_done:
            exchanged = self.hub.sync()
            self._writer = JudgmentWriter(self._writer.file, self._writer.rater.id)
            if not exchanged.tasks:
                return
            yield from self._tasks(include_done)

    def _tasks(self, include_done: bool) -> Iterator[Task]:
        """Yield the tasks that the file has now. Of those still to do, practice comes first."""
        queue = self._writer.queue

        def next_after(position: int) -> QueuedTask | None:
            if include_done:
                return next(iter(queue.after(position)), None)
            return queue.open_after(position)

        practice = [] if include_done else [entry for entry in queue.with_lessons() if entry.state == "open"]
        self.intake.require()
        yield from (self._writer.show(entry) for entry in practice if not self._writer.day.full)
        position = 0
        while entry := next_after(position):
            if not include_done and (self.practice().failed or self._writer.day.full):
                return
            position = entry.position
            if entry not in practice:
                yield self._writer.show(entry)

    def parts(self, task: Task, question: str, slot: str | None = None) -> tuple[Entry, ...]:
        """Return the criteria, sentences or steps that a question is asked for, in the order of its answers.

        `slot` is needed only where the parts are those of an output, and the task shows several.
        """
        repeated = self.form.each
        if question not in repeated:
            raise InputError(
                Message("{0} is not asked for each part. {1}", quoted(question), suggestion(question, repeated))
            )
        each = repeated[question]
        if slot is None and len(task.slots) == 1:
            slot = task.slots[0]
        if not each.field and slot not in task.slots:
            raise InputError(Message("Each output has its own parts. Name the slot of one: {0}.", listed(task.slots)))
        return parts.as_entries(parts.source(task, each, slot), each.kind)

    def practice(self) -> Practice:
        """Return how the rater's practice stands. Below the pass mark, `tasks` gives no more."""
        return self._writer.practice()

    def lesson(self, task: Task | str) -> Lesson | None:
        """Return the right answers and their reason, for a practice task that is done, or as feedback."""
        return self._writer.lesson(self._writer.entry(task))

    def judgment(self, task: Task | str) -> Judgment | None:
        """Return the revision that counts, if the task was judged or skipped."""
        return self._writer.judgment(self._writer.entry(task))

    def submit(
        self,
        task: Task | str,
        answers: Mapping[str, Any],
        *,
        flags: Iterable[str] = (),
        note: str = "",
        seconds: float | None = None,
    ) -> None:
        """Judge a task, or revise its judgment. It is on disk when this returns."""
        self._writer.submit(self._writer.entry(task), answers, flags, note, seconds)

    def skip(self, task: Task | str, *, note: str = "") -> None:
        """Pass a task on to someone else."""
        self._writer.skip(self._writer.entry(task), note, None)

    def decline(self, task: Task | str, *, seconds: float | None = None) -> None:
        """Pass on an item that the rater would rather not see. It counts against no one."""
        self._writer.decline(self._writer.entry(task), seconds)

    def sitting(self) -> Session:
        """Start a rating session: the state behind the rating screen."""
        return Session(self._writer)
