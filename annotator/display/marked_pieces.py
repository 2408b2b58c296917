"""The pieces of a transcript in which spans are marked, in the order in which they are shown."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

from annotator.display import plain_text
from annotator.model import transcript, transcript_text
from annotator.model.settings import Kind
from annotator.model.tasks import Task
from annotator.model.transcript import Turn
from annotator.model.transcript_text import JsonPath, Piece, PieceKind
from annotator.questions.form import Form


def _later_questions(form: Form, task: Task, answered: Sequence[Turn]) -> list[Turn]:
    """Return the user's turns that a chat field holds for after each answer, unless the output has its own."""
    chats = [field.name for field in form.fields if field.kind is Kind.CHAT and field.name in task.fields]
    if not chats or any(turn.role == transcript.USER for turn in answered):
        return []
    asked = transcript.turns(str(task.fields[chats[-1]]), transcript.USER)
    return asked[len(transcript.opening(asked)) :]


def by_turn(form: Form, task: Task, turns: Sequence[Turn], *, is_output: bool) -> list[list[Piece]]:
    """Return the pieces of each turn. In an output, a question may follow each, and is no part of the marked text."""
    questions = _later_questions(form, task, turns) if is_output else []
    own: list[list[Piece]] = [[] for _ in turns]
    for piece in transcript_text.pieces(turns):
        own[int(piece.path[0])].append(piece)
    asked = ([Piece(PieceKind.USER, 0, (), turn.content, images=turn.images)] for turn in questions)
    return [pieces for pair in zip_longest(own, asked) for pieces in pair if pieces]


def quoted_arguments(turns: Sequence[Turn], pieces: Sequence[Sequence[Piece]]) -> set[JsonPath]:
    """Return the paths of the arguments that are strings, and would be taken for another type without quotes."""
    entries = transcript.as_json(turns)
    paths = set()
    for piece in chain.from_iterable(pieces):
        if piece.kind is PieceKind.ARGUMENTS and plain_text.looks_like_other_type(piece.text):
            value: Any = entries
            for key in piece.path:
                value = value[key]
            if isinstance(value, str):
                paths.add(piece.path)
    return paths
