"""Replaces the stretches of text that a check found."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from annotator.lead.checks.material import ContentChange, ItemContent, Material, excerpt
from annotator.model.settings import Level

BLOCK = "█"


@dataclass(frozen=True, order=True, slots=True)
class MaskedSpan:
    turn: int  # Which of the part's texts.
    start: int
    end: int
    instead: str

    def excerpt(self, part: ItemContent) -> str:
        return excerpt(part.texts[self.turn], self.start, self.end)


def replaced(texts: Sequence[str], stretches: Iterable[MaskedSpan], *, keep_length: bool = False) -> list[str]:
    """Of stretches that overlap, the first counts, and the longest of those that start together."""
    pieces: list[list[str]] = [[] for _ in texts]
    reached = [0] * len(texts)
    for one in sorted(stretches, key=lambda one: (one.turn, one.start, -one.end)):
        if one.start >= reached[one.turn]:
            instead = BLOCK * (one.end - one.start) if keep_length else one.instead
            pieces[one.turn] += [texts[one.turn][reached[one.turn] : one.start], instead]
            reached[one.turn] = one.end
    return ["".join(done) + text[end:] for done, text, end in zip(pieces, texts, reached, strict=True)]


def change(material: Material, stretches: Callable[[ItemContent], Iterable[MaskedSpan]]) -> ContentChange:
    """Where raters mark spans, every character keeps its offset, so that the marks fit the original."""
    keep = material.asks(Level.SPANS)
    return ContentChange(
        lambda part: part.rewritten(replaced(part.texts, stretches(part), keep_length=keep)),
        moves_marks=not keep,
    )
