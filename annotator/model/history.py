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
    """Return the name under which the history records an action."""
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
    """One action in the history."""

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
        return [item for item in named if isinstance(item, str) and item != ERASED]

    def matches(self, kind: Topic | None, words: list[str]) -> bool:
        """Tell whether the entry is of this kind and has all these words, which are in lower case."""
        if kind and kind is not self.kind:
            return False
        searched = " ".join([self.when, self.who, self.text, *self.items]).casefold() if words else ""
        return all(word in searched for word in words)


class Holding(StrEnum):
    """The kinds of file that can still hold what was erased."""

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
        lines = [self.summary, *filter(None, self.effects)]
        if self.copies:
            lines.append("These files are not changed. Delete or replace them yourself:")
            lines += [f"  {copy}" for copy in self.copies]
        return "\n".join([*lines, ELSEWHERE])
