"""Where two texts differ, word by word."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

MAX_WORDS = 20_000
_MAX_MATCHER_WORDS = 1500
_MAX_MATCHER_STEPS = 20_000_000
# Scripts that are written without spaces are compared by character.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff])+|\S")

Span = tuple[int, int]


def words(text: str) -> list[str]:
    """As an edit rate counts them: what spaces part, and each character of a script that has none."""
    return re.findall(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+", text)


def word_spans(text: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text)]


def between(first: str, second: str) -> tuple[list[Span], list[Span]]:
    """For each text, the stretches that the other lacks, as offsets in code points."""
    found = [list(_WORD.finditer(text)) for text in (first, second)]
    a, b = ([word[0] for word in side] for side in found)
    spans: tuple[list[Span], list[Span]] = ([], [])
    for tag, *bounds in _edits(a, b):
        for side, kept, start, end in zip(found, spans, bounds[::2], bounds[1::2], strict=True):
            if tag != "equal" and start < end:
                kept.append((side[start].start(), side[end - 1].end()))
    return spans


def _suits_matcher(a: list[str], b: list[str]) -> bool:
    """Tell whether difflib will be quick. For each match that it finds, it may visit every pair of equal words."""
    if max(len(a), len(b)) > _MAX_MATCHER_WORDS:
        return False
    counts = Counter(b)
    equal_pairs = sum(counts[word] for word in a)
    return equal_pairs * min(len(a), len(b)) <= _MAX_MATCHER_STEPS


def _edits(a: list[str], b: list[str]) -> list[tuple[str, int, int, int, int]]:
    if _suits_matcher(a, b):
        return list(SequenceMatcher(None, a, b, autojunk=False).get_opcodes())  # It reads best.
    from rapidfuzz.distance import Indel

    edits = [
        (e.tag, e.src_start, e.src_end, e.dest_start, e.dest_end) for e in Indel.opcodes(a[:MAX_WORDS], b[:MAX_WORDS])
    ]
    tails = a[MAX_WORDS:], b[MAX_WORDS:]
    rest = min(len(a), MAX_WORDS), len(a), min(len(b), MAX_WORDS), len(b)
    return [*edits, ("equal" if tails[0] == tails[1] else "replace", *rest)]


def merged(old: str, new: str) -> list[tuple[str, str]]:
    """The new text with what it lost put back, in stretches tagged "del", "ins", or "" where nothing changed."""
    found = [list(_WORD.finditer(text)) for text in (old, new)]
    # A word takes the space after it, so that the stretches join up.
    starts = [
        [0, *(word.start() for word in side[1:]), len(text)] for side, text in zip(found, (old, new), strict=True)
    ]
    stretches = []
    for tag, *bounds in _edits(*([word[0] for word in side] for side in found)):
        gone = old[starts[0][bounds[0]] : starts[0][bounds[1]]]
        come = new[starts[1][bounds[2]] : starts[1][bounds[3]]]
        stretches += [("", come)] if tag == "equal" else [("del", gone), ("ins", come)]
    return [(tag, text) for tag, text in stretches if text]


def disputed(text: str, others: Sequence[str], normal: Callable[[str], str]) -> list[tuple[Span, list[str]]]:
    """The stretches of a text where any of the others has other words, and what each of them has there."""
    found = [list(re.finditer(rf"[{_UNSPACED}]\s*|[^\s{_UNSPACED}]+\s*", one)) for one in (text, *others)]
    own, *theirs = ([normal(word[0]) for word in side] for side in found)
    # For each of the others, where it has each word of the text that it has too.
    places = [
        {a + n: b + n for tag, a, end, b, _ in _edits(own, side) if tag == "equal" for n in range(end - a)}
        | {-1: -1, len(own): len(side)}
        for side in theirs
    ]
    starts = [word.start() for word in found[0]] + [len(text)]
    stretches = []
    for left, right in pairwise(at for at in range(-1, len(own) + 1) if all(at in one for one in places)):
        if right > left + 1 or any(one[right] > one[left] + 1 for one in places):
            versions = [
                "".join(word[0] for word in side[one[left] + 1 : one[right]])
                for side, one in zip(found[1:], places, strict=True)
            ]
            stretches.append(((starts[left + 1], starts[right]), versions))
    return stretches
