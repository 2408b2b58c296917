"""Numbered seats for raters who are not known in advance, the copies that came back of each, and completion codes."""

import hashlib
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from annotator.base.messages import joined
from annotator.base.words import count

CODE_LETTERS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's, of which no two look alike.
_MISREAD = str.maketrans("OIL", "011")
_HALF = 5


class Role(StrEnum):
    """A seat's part in the design."""

    SEAT = "seat"  # Its work is awaited.
    SPARE = "spare"
    REPLACED = "replaced"  # A spare took over its share.
    SPLIT = "split"  # The second person in a seat.


class CodeStatus(StrEnum):
    """What a completion code comes to."""

    COMPLETE = "complete"
    INCOMPLETE = "incomplete"
    NOT_COLLECTED = "not_collected"
    OTHER_SEAT = "other_seat"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Stamp:
    """What a copy of a packet notes of itself, when its first task is answered."""

    id: str
    computer: str  # A digest, which differs from seat to seat.
    fresh: bool  # Whether the copy held no judgment until then.


def _half(*parts: str) -> str:
    return "".join(CODE_LETTERS[byte % 32] for byte in hashlib.sha256(" ".join(parts).encode()).digest()[:_HALF])


def code_of(seat: str, stamp: str) -> str:
    """Make a completion code from the seat's id, which is secret, and one copy's stamp."""
    return f"{_half('seat', seat)}-{_half('copy', seat, stamp)}"


def tidy_code(typed: str) -> str:
    """Return a typed code in its usual spelling, with letters that look alike made one."""
    letters = "".join(filter(str.isalnum, typed)).upper().translate(_MISREAD)
    return f"{letters[:_HALF]}-{letters[_HALF:]}"


@dataclass(frozen=True, slots=True)
class PacketCopy:
    """Work that began from a blank packet or branched off from another copy, with all that continued it."""

    number: int  # Within its seat, in the order of collecting.
    rater: str  # Whom it counts for.
    done: int
    skipped: int
    first: str  # The times of its first and last judgment, by the rater's clock.
    last: str
    same_computer: bool  # As an earlier copy's.
    also_in_earlier: int  # Tasks that an earlier copy answered too.
    open: bool  # Whether the lead has yet to say whose it is.

    @property
    def hint(self) -> str:
        if self.same_computer:
            return "It was used on the same computer: one person who started again, or two who share it."
        return "It was used on another computer, so it is probably a second person's."


@dataclass(frozen=True, slots=True)
class Seat:
    """One seat, and how far its work is."""

    name: str
    role: Role
    person: str  # The name that the lead noted, if any.
    stands_for: str | None  # The seat that a spare took over, or that a second person used.
    active: bool
    set_aside: bool
    vacant: bool  # Whether no one does its share.
    tasks: int
    done: int
    skipped: int
    copies: tuple[PacketCopy, ...]

    @property
    def shared(self) -> bool:
        """Whether two people may have used it, and the lead has not decided."""
        return any(copy.open for copy in self.copies)

    @property
    def complete(self) -> bool:
        return 0 < self.tasks <= self.done + self.skipped

    @property
    def standing(self) -> str:
        if self.vacant and self.active and not self.set_aside:  # Only practice keeps one on the team from its share.
            return "below the pass mark: admit them, or call a spare"
        if self.set_aside or self.vacant:
            state = "set aside" if self.set_aside else "not working"
            return f"{state}, and needs a spare" if self.vacant else state
        if self.role is Role.SPLIT:
            return f"second person in {self.stands_for or 'an erased seat'}"
        if self.role is not Role.SEAT:
            return self.role.value
        if self.complete:
            state = "complete"
        elif self.done or self.skipped:
            state = "partly in"
        else:
            state = "awaited"
        return f"{state}, for {self.stands_for}" if self.stands_for else state

    def as_row(self) -> dict[str, Any]:
        return asdict(self) | {"role": self.role.value, "shared": self.shared, "complete": self.complete}


@dataclass(frozen=True, slots=True)
class Checked:
    """What checking a completion code found. It is true if the work is complete."""

    code: str
    finding: CodeStatus
    seat: str | None = None
    rater: str | None = None  # Differs from the seat after a split.
    tasks: int = 0
    done: int = 0
    skipped: int = 0
    set_aside: bool = False
    shared: bool = False

    def as_row(self) -> dict[str, Any]:
        return asdict(self) | {"finding": self.finding.value}

    def __bool__(self) -> bool:
        return self.finding is CodeStatus.COMPLETE

    def __str__(self) -> str:
        start = f"{self.code} is the code of {self.rater or self.seat}"
        work = f"{self.done:,} of {count(self.tasks, 'task')} judged, {self.skipped:,} skipped"
        words = {
            CodeStatus.UNKNOWN: f"{self.code} is no code of this study. Check the spelling.",
            CodeStatus.OTHER_SEAT: f"{start}, and not of the seat that you named.",
            CodeStatus.NOT_COLLECTED: f"{self.code} begins as the codes of {self.seat} do, but fits no work that was "
            "collected. Collect their file, or check the second half.",
            CodeStatus.INCOMPLETE: f"{start}, but only part of their work is collected: {work}. "
            "Ask for their last file.",
            CodeStatus.COMPLETE: f"{start}, whose work is all collected: {work}.",
        }[self.finding]
        if self.set_aside:
            words += " They are set aside."
        if self.shared:
            words += " Two people may have used this seat."
        return words


@dataclass(frozen=True, slots=True)
class SharedPacket:
    """A later copy of a rater's or a seat's packet, of which the lead has yet to say whose it is."""

    rater: str
    copy: PacketCopy


@dataclass(frozen=True, slots=True)
class Made:
    """The seats and spares that were made."""

    seats: tuple[str, ...]
    spares: tuple[str, ...]
    tasks: int  # Of one seat, with practice and hidden tasks.
    notices: tuple[str, ...]

    def __str__(self) -> str:
        made = f"Made {count(len(self.seats), 'seat')} and {count(len(self.spares), 'spare')}"
        advice = "Write the packets, and hand them out in the order of their numbers."
        return joined([f"{made}, of {count(self.tasks, 'task')} each.", *self.notices, advice])


@dataclass(frozen=True, slots=True)
class Called:
    """A spare that took over a seat's share."""

    spare: str
    seat: str | None  # None, if it was erased.
    written: bool  # Whether the packet that was written for the spare has that share.
    done: bool

    def __str__(self) -> str:
        step = "Hand out its packet, as it was written." if self.written else "Write its packet, and hand it out."
        return f"{self.spare} replaces {self.seat or 'an erased seat'}. {'Its work is in.' if self.done else step}"
