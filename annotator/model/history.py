"""The study's history, and what an erasure takes and leaves."""

import getpass
import os
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from annotator.base.words import count

ERASED = "[erased]"  # Stands where a name stood.
ELSEWHERE = "Copies elsewhere, such as in mail, on raters' machines or in a backup service, cannot be known."


def acting_user() -> str:
    """Who the history says did something."""
    try:
        name = os.environ.get("ANNOTATOR_USER", "").strip() or getpass.getuser()
    except (OSError, KeyError, ImportError):  # The system has no name for this user.
        return ""
    return " ".join(name.encode(errors="replace").decode().split())


class Topic(StrEnum):
    """The kinds of entry in the history."""

    DATA = "data"
    SETTINGS = "settings"
    GUIDELINE = "guideline"
    PROTOCOL = "protocol"
    TASKS = "tasks"
    PACKETS = "packets"
    RATERS = "raters"
    RULINGS = "rulings"
    EXCLUSIONS = "exclusions"
    REMEDIES = "remedies"
    EXPORTS = "exports"
    ERASURES = "erasures"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    number: int
    when: str
    who: str
    kind: Topic
    action: str
    text: str
    detail: Mapping[str, Any]

    @property
    def items(self) -> list[str]:
        """The ids of the items that it names."""
        many = self.detail.get("items")
        named = [self.detail.get("item"), *(many if isinstance(many, list) else ())]
        return [one for one in named if isinstance(one, str) and one != ERASED]

    def matches(self, kind: Topic | None, words: list[str]) -> bool:
        """`words` are in lower case."""
        if kind and kind is not self.kind:
            return False
        said = " ".join([self.when, self.who, self.text, *self.items]).casefold() if words else ""
        return all(word in said for word in words)


class Holding(StrEnum):
    PACKET = "packet"
    EXPORT = "export"
    RELEASE = "release"
    BACKUP = "backup"
    SOURCE = "source"


@dataclass(frozen=True, slots=True)
class RemainingCopy:
    """A file outside the study, which an erasure does not touch."""

    kind: Holding
    path: Path
    state: str  # What is known of it, in words.

    def __str__(self) -> str:
        return f"{self.path} ({self.kind}): {self.state}"


@dataclass(frozen=True, slots=True)
class Erasure:
    """What an erasure will take, or took."""

    done: bool
    counts: Mapping[str, int]  # By noun, in the singular.
    effects: tuple[str, ...]
    copies: tuple[RemainingCopy, ...]

    @property
    def summary(self) -> str:
        gone = ", ".join(count(number, noun) for noun, number in self.counts.items() if number)
        return f"Erased {gone}." if self.done else f"This erases {gone}. It cannot be undone."

    def __str__(self) -> str:
        heading = "These files are not changed. Delete or replace them yourself:" * bool(self.copies)
        lines = self.summary, *self.effects, heading, *(f"  {one}" for one in self.copies), ELSEWHERE
        return "\n".join(filter(None, lines))
