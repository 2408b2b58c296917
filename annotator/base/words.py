"""Small pieces of sentences, for messages."""

from collections.abc import Iterable
from difflib import get_close_matches


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 item`, `1,200 items`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quoted(value: object, limit: int = 60) -> str:
    """A user's value inside a message: on one line, short, and free of control characters."""
    text = repr(str(value)) if isinstance(value, str) else repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def listed(values: Iterable[object], limit: int = 12) -> str:
    names = [quoted(value) for value in values]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest or "none"


def suggestion(value: object, known: Iterable[str]) -> str:
    """The cure for a name that is not known: the nearest one, or all of them."""
    names = list(known)
    by_case = {name.casefold(): name for name in names}
    near = get_close_matches(str(value)[:100].casefold(), by_case, n=1, cutoff=0.7)
    return f"Did you mean {quoted(by_case[near[0]])}?" if near else f"Use one of: {listed(names)}."


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def megabytes(size: int) -> str:
    return f"{size / 10**6:,.1f} MB"
