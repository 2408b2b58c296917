"""What travels between the lead and a rater: packets, updates and returns."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from annotator.base.messages import Count, Message, joined

SEALED = ".age"  # After the name of a sealed file.
PAGE = ".html"  # The ending of a packet for the browser.
MEGABYTE = 10**6


def is_page_name(path: Path) -> bool:
    """Tell whether a path ends like a packet for the browser."""
    return path.suffix.lower() in (PAGE, ".htm")


class PacketKind(StrEnum):
    """What a packet file is for."""

    TASKS = "tasks"
    CASES = "cases"
    UPDATE = "update"
    RETURN = "return"


@dataclass(frozen=True, slots=True)
class Cover:
    """What a packet file says of itself. All that a rater is sent is numbered, from 1."""

    study: str
    rater: str
    parcel: PacketKind = PacketKind.TASKS
    number: int = 1
    follows: int = 0  # Of an update: the least number that the rater's packet must have reached.
    more: bool = False  # Whether another batch is to come.
    id: str = ""  # Of the delivery. A restored study gives out a number again, but never an id.
    earlier: tuple[str, ...] = ()  # The ids of the deliveries before it, from number 1 on.
    joins: bool = False  # Whether it is a later whole packet, which joins the rater's own when it is opened.

    def next_batch(self, delivery_id: str) -> "Cover":
        """Return the cover of the batch after this one."""
        return replace(
            self,
            number=self.number + 1,
            follows=self.number,
            id=delivery_id,
            earlier=(*self.earlier, self.id),
            joins=False,
        )


@dataclass(frozen=True, slots=True)
class Limits:
    """Of one file, and of an image's longer side. 0 is no limit."""

    max_tasks: int = 0
    max_megabytes: float = 0
    max_pixels: int = 0


@dataclass(frozen=True, slots=True)
class WrittenFile:
    """One packet or update for one person."""

    path: Path
    rater: str
    number: int
    tasks: int
    size: int  # In bytes.
    already_there: bool = False  # Whether an earlier file has all that a new one would, so that none was written.

    def __str__(self) -> str:
        return Message("{0} is up to date.", self.path) if self.already_there else Message("Wrote {0}.", self.path)


@dataclass(slots=True)
class Sent:
    """The files that one sending wrote."""

    files: list[WrittenFile] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.files]

    def __str__(self) -> str:
        return joined([*map(str, self.files), *self.notices], "\n")


@dataclass(frozen=True, slots=True)
class Delivered:
    """How far one rater's deliveries have come."""

    rater: str
    sent: int  # The number of the last file that was written for them.
    opened: int  # The highest that came back in their work.
    unsent: int  # Tasks that no file has carried yet.
    browser: bool = False  # Whether their next files are pages.


@dataclass(frozen=True, slots=True)
class Joined:
    """What joining an update or a later packet brought."""

    path: Path
    tasks: int = 0
    withdrawn: int = 0
    guideline: bool = False
    already: bool = False
    corrected: int = 0  # Finished tasks that a task with the corrected item has replaced.

    def __str__(self) -> str:
        if self.already:
            return Message("Your packet already holds all that {0} brings. Nothing was changed.", self.path.name)
        sentences = [Message("{0} was joined to your work.", self.path.name)]
        if self.tasks:
            sentences.append(Message("It brought {0}.", Count(self.tasks, "new task")))
        if self.corrected:
            sentences.append(Message("Corrected by the lead, to be rated again: {0}.", Count(self.corrected, "task")))
        if self.withdrawn:
            sentences.append(Message("It took back {0}.", Count(self.withdrawn, "task")))
        if self.guideline:
            sentences.append(Message("The guideline has a new version."))
        return joined(sentences)
