"""Backups, and what verifying and rescuing find."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from annotator.base.messages import joined
from annotator.base.words import count

OLDER_COPY = "This study looks like an older copy of the one that sent the packet, so keep the file."

ENDING = ".backup"


class Occasion(StrEnum):
    """Why a backup was made."""

    AUTOMATIC = "automatic"
    REQUESTED = "requested"
    UPGRADE = "upgrade"  # Before the file took a newer format.


@dataclass(frozen=True, slots=True)
class Backup:
    """One backup of a study or a packet."""

    path: Path
    created: str
    occasion: Occasion
    size: int  # In bytes, without the media.


@dataclass(frozen=True, slots=True)
class Verified:
    """What reading all of a study or a packet found."""

    path: Path
    problems: tuple[str, ...]
    judgments: int = 0  # With every revision.
    rulings: int = 0
    media: int = 0
    notices: tuple[str, ...] = ()

    @property
    def sound(self) -> bool:
        return not self.problems

    def __str__(self) -> str:
        work = f"{count(self.judgments, 'judgment')}, {count(self.rulings, 'ruling')}"
        read = f"{work} and {count(self.media, 'media file')}"
        findings = self.problems or [f"{self.path} is sound. All of it was read, with {read}."]
        return joined([*findings, *self.notices], "\n")


@dataclass(frozen=True, slots=True)
class Rescued:
    """What was taken from a packet that may be damaged."""

    path: Path
    rater: str
    new: int
    known: int  # Those that the study had already.
    unusable: int  # Those that are damaged, or whose tasks or options the study lacks.
    older_copy: bool = False  # Whether the study looks older than the copy that sent the packet.
    damaged: bool = True
    cure: str = ""  # How the unusable ones can be taken after all.

    def __str__(self) -> str:
        sentences = [f"Rescued {count(self.new, 'judgment')} of {self.rater} from {self.path}."]
        if self.known:
            sentences.append(f"In the study already: {self.known:,}.")
        if self.unusable:
            sentences.append(f"Unusable: {count(self.unusable, 'judgment')} of {self.rater}.")
        if not self.damaged:
            sentences.append("The file is not damaged.")
        if self.older_copy and self.unusable:
            sentences.append(f"{OLDER_COPY} {self.cure}".strip())
        elif self.older_copy:
            sentences.append("This study looks like an older copy of the one that sent the packet.")
        if self.damaged:
            sentences.append("Others may be lost: send them a new packet, which has all that is still to do.")
        return " ".join(sentences)
