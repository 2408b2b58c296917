"""SQuAD 2.0: articles hold paragraphs, which hold questions with their answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TextIO

from annotator.formats.out import document


@dataclass(frozen=True, slots=True)
class SquadQuestion:
    """A question about a context, with the spans that answer it."""

    id: str
    title: str
    context: str
    question: str
    spans: Sequence[Mapping[str, Any]]


def write(entries: Iterable[SquadQuestion], out: TextIO) -> int:
    """Write the questions, and return their number. Neighbours with one title or one context are grouped."""
    written = 0

    def questions(group: Iterable[SquadQuestion]) -> Iterator[dict[str, Any]]:
        nonlocal written
        for entry in group:
            written += 1
            answers = [{"text": span["text"], "answer_start": span["start"]} for span in entry.spans]
            yield {"id": entry.id, "question": entry.question, "answers": answers, "is_impossible": not answers}

    def paragraphs(group: Iterable[SquadQuestion]) -> Iterator[dict[str, Any]]:
        for context, same in groupby(group, lambda entry: entry.context):
            yield {"context": context, "qas": questions(same)}

    articles = (
        {"title": title, "paragraphs": paragraphs(same)} for title, same in groupby(entries, lambda entry: entry.title)
    )
    document.write({"version": "v2.0", "data": articles}, out)
    return written
