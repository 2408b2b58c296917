"""Shortens ids so that they can still be told apart."""

import re
from collections.abc import Callable, Sequence
from functools import partial

_WORD = re.compile(r"[^\W\d]+")
_KEPT_LETTERS = (12, 8, 6, 4, 3, 2, 1)


def shorten_id(item_id: str, others: Sequence[str], fits: Callable[[str], bool]) -> str:
    """Cut the words of an id until it fits, or no more can go. Numbers stay, and words that would look like others."""
    if fits(item_id):
        return item_id
    words = {word for other in others for word in _WORD.findall(other)}

    def cut(letters: int, match: re.Match[str]) -> str:
        word = match[0]
        start = word[:letters]
        if len(word) <= letters + 2 or any(other != word and other.startswith(start) for other in words):
            return word
        return start + "…"

    for letters in _KEPT_LETTERS:
        shortened = _WORD.sub(partial(cut, letters), item_id)
        if fits(shortened):
            break
    return shortened
