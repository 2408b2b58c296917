"""A property of a media file that a script could read, in a form that can be compared between files."""

import hashlib
from typing import NamedTuple

SAMPLE_FORMAT = "sample format"


class MediaTrait(NamedTuple):
    """A trait without a margin is compared by its words, and one with a margin by its amount."""

    name: str
    words: str
    amount: float = 0  # Puts the values in order, if they have one.
    margin: float = 0  # For a measurement that varies with the content: the least gap that counts.
    variant: int = 0  # Keeps apart several traits of one name.


def fingerprint(data: bytes) -> str:
    """Name a run of bytes briefly, so that equal runs have equal names."""
    return f"#{hashlib.sha256(data).hexdigest()[:6]}" if data else "none"


def yes_or_no(condition: object) -> str:
    """Put a flag in words."""
    return "yes" if condition else "no"
