"""CoNLL's columns: a token and its IOB2 tag on each line, and a blank line after each text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TextIO, TypeAlias

from annotator.media.text.word_diff import word_spans

Span: TypeAlias = Mapping[str, Any]


def without_overlaps(spans: Sequence[Span]) -> list[Span]:
    """Return the spans that do not overlap. A token has one tag, so of two the longer stays, or else the first."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span["start"] - span["end"], span["start"])):
        if all(span["end"] <= other["start"] or other["end"] <= span["start"] for other in kept):
            kept.append(span)
    return sorted(kept, key=lambda span: span["start"])


def _tokens(text: str, edges: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each word and sign, cut where a span begins or ends inside one."""
    for start, end in word_spans(text):
        yield from pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])


def write(text: str, spans: Sequence[Span], out: TextIO) -> None:
    """Write one text, with spans that are `without_overlaps`."""
    starts = [span["start"] for span in spans]
    last = None
    for start, end in _tokens(text, sorted({*starts, *(span["end"] for span in spans)})):
        index = bisect_right(starts, start) - 1
        tag = "O"
        if index >= 0 and start < spans[index]["end"]:
            tag = f"{'I' if index == last else 'B'}-{'_'.join(spans[index]['label'].split())}"
            last = index
        out.write(f"{text[start:end]}\t{tag}\n")
    out.write("\n")
