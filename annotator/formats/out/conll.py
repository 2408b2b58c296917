"""CoNLL's columns: a token and its IOB2 tag on each line, and a blank line after each text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TextIO, TypeAlias

from annotator.media.text.word_diff import word_spans

Span: TypeAlias = Mapping[str, Any]


def apart(spans: Sequence[Span]) -> list[Span]:
    """A token has one tag, so of two spans that overlap the longer stays, or else the first."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda one: (one["start"] - one["end"], one["start"])):
        if all(span["end"] <= one["start"] or one["end"] <= span["start"] for one in kept):
            kept.append(span)
    return sorted(kept, key=lambda one: one["start"])


def _tokens(text: str, edges: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Words and signs, cut where a span begins or ends inside one."""
    for start, end in word_spans(text):
        yield from pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])


def write(text: str, spans: Sequence[Span], out: TextIO) -> None:
    """One text, with spans that are `apart`."""
    starts = [span["start"] for span in spans]
    last = None
    for start, end in _tokens(text, sorted({*starts, *(span["end"] for span in spans)})):
        at = bisect_right(starts, start) - 1
        tag = "O"
        if at >= 0 and start < spans[at]["end"]:
            tag = f"{'I' if at == last else 'B'}-{'_'.join(spans[at]['label'].split())}"
            last = at
        out.write(f"{text[start:end]}\t{tag}\n")
    out.write("\n")
