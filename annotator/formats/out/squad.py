"""SQuAD 2.0: articles hold paragraphs, which hold questions with their answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TextIO

from annotator.formats.out import document


@dataclass(frozen=True, slots=True)
class SquadQuestion:
    id: str
    title: str
    context: str
    question: str
    spans: Sequence[Mapping[str, Any]]


def write(entries: Iterable[SquadQuestion], out: TextIO) -> int:
    written = 0

    def questions(found: Iterable[SquadQuestion]) -> Iterator[dict[str, Any]]:
        nonlocal written
        for one in found:
            written += 1
            answers = [{"text": span["text"], "answer_start": span["start"]} for span in one.spans]
            yield {"id": one.id, "question": one.question, "answers": answers, "is_impossible": not answers}

    def paragraphs(found: Iterable[SquadQuestion]) -> Iterator[dict[str, Any]]:
        for context, same in groupby(found, lambda one: one.context):
            yield {"context": context, "qas": questions(same)}

    articles = (
        {"title": title, "paragraphs": paragraphs(same)} for title, same in groupby(entries, lambda one: one.title)
    )
    document.write({"version": "v2.0", "data": articles}, out)
    return written
