"""A property of a media file that a script could read, in a form that can be compared between files."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

SAMPLE_FORMAT = "sample format"


class MediaTrait(NamedTuple):
    """A trait without a margin is compared by its words, and one with a margin by its amount."""

    name: str
    words: str
    amount: float = 0  # Puts the values in order, if they have one.
    margin: float = 0  # For a measurement that varies with the content: the least gap that counts.
    variant: int = 0  # Keeps apart several traits of one name.


@dataclass(frozen=True, slots=True)
class Description:
    """The traits of one image or clip."""

    form: list[MediaTrait]
    encoding: list[MediaTrait]
    extent: tuple[float, ...]  # Width and height, or seconds.

    def amount(self, name: str) -> int:
        """Return the amount of one trait of the form."""
        return next(int(trait.amount) for trait in self.form if trait.name == name)


def fingerprint(data: bytes) -> str:
    """Name a run of bytes briefly, so that equal runs have equal names."""
    return f"#{hashlib.sha256(data).hexdigest()[:6]}" if data else "none"


def yes_or_no(condition: object) -> str:
    """Put a flag in words."""
    return "yes" if condition else "no"
