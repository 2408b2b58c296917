"""The rater's door."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.formats import encryption
from annotator.hub import invitations
from annotator.model.packets import Joined, PacketKind
from annotator.model.tasks import Guideline, Judgment, Lesson, Practice, Progress, Task
from annotator.questions.form import Form
from annotator.rater import copy_stamp, open_packet
from annotator.rater.answer_draft import AnswerDraft
from annotator.rater.case_packet import CasePacket
from annotator.rater.enrolment import Enrolment
from annotator.rater.hub_packet import PacketHub
from annotator.rater.judgment_writer import JudgmentWriter
from annotator.rater.return_files import ReturnFiles
from annotator.rater.session import Session, Visited
from annotator.store import contents, covers, open_half
from annotator.store.connections import format_of
from annotator.store.file import File
from annotator.store.schema import PACKET

__all__ = [
    "AnswerDraft",
    "CasePacket",
    "Packet",
    "PacketHub",
    "ReturnFiles",
    "Session",
    "Visited",
    "arrive",
    "is_sealed",
    "kind_of",
    "needs_joining",
    "open_any",
]


def kind_of(path: PathLike) -> str | None:
    """`"study"`, `"packet"`, `"backup"` or `"invitation"` by what a file holds; None for any other file."""
    if found := format_of(Path(path)):
        return found.noun
    return "packet" if is_sealed(path) else "invitation" if invitations.is_one(Path(path)) else None


def is_sealed(path: PathLike) -> bool:
    return bool(encryption.mark_of(Path(path)))


def needs_joining(path: PathLike) -> bool:
    """Tell whether opening an unsealed packet file may join files, which `arrive` should do off a window's thread."""
    return open_packet.needs_joining(Path(path))


def open_any(path: PathLike, passphrase: str | None = None) -> "Packet | CasePacket":
    """A rater's packet or an expert's, whichever it is."""
    work, _ = arrive(Path(path), passphrase, ())
    with closing(File.open(work, PACKET, checked=False)) as file:
        parcel = covers.read(file).parcel
    return CasePacket.open(work) if parcel is PacketKind.CASES else Packet.open(work)


def arrive(path: Path, passphrase: str | None, near: Iterable[Path]) -> tuple[Path, Joined | None]:
    """The slow part of opening an update, a sealed file or an invitation. Gives the file to work in."""
    file, joined = open_packet.open_work(path, passphrase, near)
    file.close()
    return file.path, joined


class Packet:
    """One person's tasks: a packet file, or the same view of a study from `Study.rate_as`."""

    def __init__(self, desk: JudgmentWriter, *, owns_file: bool) -> None:
        self._desk = desk
        self._owns_file = owns_file
        self.joined: Joined | None = None  # What the file that was opened added to the packet.
        self.hub = PacketHub.of(desk.file) if owns_file else None

    @classmethod
    def open(cls, path: PathLike, *, passphrase: str | None = None, near: Iterable[PathLike] = ()) -> Self:
        """Open a packet or an invitation. An update or a later packet joins the one beside it, or one `near`."""
        file, joined = open_packet.open_work(Path(path), passphrase, map(Path, near))
        try:
            if covers.read(file).parcel is PacketKind.CASES:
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
            raise InputError("These tasks are judged straight into the study, so there is nothing to join or send.")
        return self._desk.file

    def join(self, path: PathLike, *, passphrase: str | None = None) -> Joined:
        """Takes in an update, or a later packet. No work is lost."""
        joined = open_packet.join(self._own_file, Path(path), passphrase)
        self._desk = JudgmentWriter(self._desk.file, self._desk.rater.id)
        return joined

    @property
    def returns(self) -> ReturnFiles:
        return ReturnFiles(self._own_file)

    def write_return(self, to: PathLike | None = None) -> Path:
        """The work so far, without items or media, sealed if the packet was. By default it goes beside the packet."""
        return self.returns.write(None if to is None else Path(to))

    def remove(self) -> None:
        """Closes and deletes the unsealed copy of a sealed packet, once a return has all its work."""
        self.returns.remove()

    @property
    def more_to_come(self) -> bool:
        """Whether the lead has another batch."""
        return self._owns_file and self.returns.more_to_come

    @property
    def completion_code(self) -> str | None:
        """Of a seat, once no task is left."""
        return copy_stamp.code(self._desk.file, self._desk.rater.id)

    def require_writable(self) -> None:
        self._desk.file.require_writable()

    def move_to(self, path: PathLike) -> None:
        """Goes on in a new copy, where the file cannot be written or has gone."""
        self._desk.file.move_to(Path(path))

    def close(self) -> None:
        if self._owns_file:
            self._desk.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def path(self) -> Path:
        return self._desk.file.path

    @property
    def title(self) -> str:
        return self.form.title

    @property
    def rater(self) -> str:
        return self._desk.rater.name

    @property
    def form(self) -> Form:
        return self._desk.form

    @property
    def guideline(self) -> Guideline:
        return self._desk.guideline

    def known_guideline(self) -> Guideline | None:
        """The version that the rater last judged under."""
        version = self._desk.queue.last_guideline()
        return next((one for one in open_half.guidelines(self._desk.file) if one.version == version), None)

    def media(self, media_id: str) -> bytes:
        """An image or a clip of the guideline."""
        return contents.media_bytes(self._desk.file, media_id)

    @property
    def intake(self) -> Enrolment:
        """The consent and the form that come before the tasks."""
        return self._desk.enrolment

    def progress(self) -> Progress:
        return self._desk.queue.progress()

    def tasks(self, *, include_done: bool = False) -> Iterator[Task]:
        """The tasks still to do, in the rater's order; or all of them, judged and skipped ones too.

        With a hub, the work is sent and more is claimed whenever they run out, until the pool has none.
        """
        yield from self._tasks(include_done)
        while self.hub and not include_done:
            news = self.hub.sync()
            self._desk = JudgmentWriter(self._desk.file, self._desk.rater.id)
            if not news.tasks:
                return
            yield from self._tasks(include_done)

    def _tasks(self, include_done: bool) -> Iterator[Task]:
        queue = self._desk.queue
        position = 0
        practice = [] if include_done else [one for one in queue.with_lessons() if one.state == "open"]
        self.intake.require()
        yield from (self._desk.show(entry) for entry in practice if not self._desk.day.full)
        while entry := next(iter(queue.after(position)), None) if include_done else queue.open_after(position):
            if not include_done and (self.practice().failed or self._desk.day.full):
                return
            position = entry.position
            if entry not in practice:
                yield self._desk.show(entry)

    def practice(self) -> Practice:
        """Below the pass mark, `tasks` gives no more."""
        return self._desk.practice()

    def lesson(self, task: Task | str) -> Lesson | None:
        """The right answers and their reason, for a practice task that is done, or as feedback."""
        return self._desk.lesson(self._desk.entry(task))

    def judgment(self, task: Task | str) -> Judgment | None:
        """The revision that counts, if the task was judged or skipped."""
        return self._desk.judgment(self._desk.entry(task))

    def submit(
        self,
        task: Task | str,
        answers: Mapping[str, Any],
        *,
        flags: Iterable[str] = (),
        note: str = "",
        seconds: float | None = None,
    ) -> None:
        """Judges a task, or revises its judgment. It is on disk when this returns."""
        self._desk.submit(self._desk.entry(task), answers, flags, note, seconds)

    def skip(self, task: Task | str, *, note: str = "") -> None:
        """Passes a task on to someone else."""
        self._desk.skip(self._desk.entry(task), note, None)

    def decline(self, task: Task | str, *, seconds: float | None = None) -> None:
        """Passes on an item that the rater would rather not see. It counts against no one."""
        self._desk.decline(self._desk.entry(task), seconds)

    def sitting(self) -> Session:
        """The state behind the rating screen."""
        return Session(self._desk)
