"""Writes a transcript in which spans are marked as one continuous text under headings, as the window shows it.

Each piece of the marked text is an element of the class `markable`, in order. The editor fills these from the source.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from html import escape
from itertools import takewhile

from annotator.browser.media_table import MediaTable
from annotator.browser.rich_text import phrase_html
from annotator.display import marked_pieces
from annotator.display.phrases import Phrase, tr, trn
from annotator.model import transcript
from annotator.model.tasks import Media, Task, TextWithImages
from annotator.model.transcript_text import JsonPath, Piece, PieceKind
from annotator.questions.form import Form

_FOLDED_FROM = 300  # Characters of reasoning or of a system prompt.


def html(form: Form, task: Task, field: str | None, slot: str | None, media: MediaTable) -> str:
    """Return the transcript of a field, or else of a slot."""
    content = task.fields[field] if field else task.outputs[slot or ""]
    turns = transcript.turns(str(content), transcript.USER if field else transcript.ASSISTANT)
    by_turn = marked_pieces.by_turn(form, task, turns, is_output=not field)
    images: dict[str, Media] = {}
    for shown in (content, *task.fields.values()):
        if isinstance(shown, TextWithImages):
            images |= shown.images
    writer = _TurnWriter(images, media, marked_pieces.quoted_arguments(turns, by_turn))
    return f'<div class="marked-transcript">{"".join(map(writer.turn, by_turn))}</div>'


def _heading(titles: Sequence[Phrase], piece: Piece | None) -> str:
    """Return a heading, with what is to be said of the piece under it."""
    words = " · ".join(map(phrase_html, titles))
    if piece and piece.error:
        words += f' <span class="marked-error">✕ {phrase_html(tr("Error"))}</span>'
    if piece and piece.refusal:
        words += f' <span class="marked-refusal">{phrase_html(tr("Refusal"))}</span>'
    return f'<p class="marked-heading">{words}</p>'


def _text(piece: Piece) -> str:
    """Return a piece's own text. The white space at its ends is shown, and cannot be marked."""
    if not (piece.text or piece.images):
        return f'<span class="muted">{phrase_html(tr("This is empty."))}</span>'
    if piece.start is None:
        return escape(piece.text)
    before, markable, after = piece.text.partition(piece.text.strip())
    return f'{before}<span class="markable">{escape(markable)}</span>{after}'


class _TurnWriter:
    """Writes the turns of one transcript."""

    def __init__(self, images: Mapping[str, Media], media: MediaTable, quoted: Collection[JsonPath]) -> None:
        self._images = images
        self._media = media
        self._quoted = quoted

    def turn(self, pieces: Sequence[Piece]) -> str:
        """Return one turn as a section. That of a step has the step's number."""
        first = pieces[0]
        heading = ""
        if first.kind in (PieceKind.REASONING, PieceKind.REPLY, PieceKind.TOOL):
            reply = next((piece for piece in pieces if piece.kind is PieceKind.REPLY), None)
            step = [tr("Step {n}", n=first.step)] if first.is_in_step else []
            heading = _heading([*step, tr("Assistant")], reply)
        part = f' data-part="{first.step}"' if first.is_in_step else ""
        return f"<section{part}>{heading}{''.join(self._blocks(pieces))}</section>"

    def _blocks(self, pieces: Sequence[Piece]) -> Iterator[str]:
        for index, piece in enumerate(pieces):
            match piece.kind:
                case PieceKind.SYSTEM | PieceKind.REASONING:
                    yield self._aside(piece)
                case PieceKind.REPLY:
                    yield self._body(piece)
                case PieceKind.USER:
                    yield f'<div class="marked-user">{_heading([tr("User")], piece)}{self._body(piece)}</div>'
                case PieceKind.TOOL:
                    arguments = takewhile(lambda later: later.kind is PieceKind.ARGUMENTS, pieces[index + 1 :])
                    rows = "".join(map(self._argument, arguments))
                    yield f'<div class="marked-code" dir="ltr"><b>{_text(piece)}</b><dl>{rows}</dl></div>'
                case PieceKind.RESULT:
                    heading = _heading([tr("Result")], piece)
                    yield f'<div class="marked-code" dir="ltr">{heading}{self._body(piece)}</div>'

    def _body(self, piece: Piece) -> str:
        names = [self._media.add(self._images[link]) for link in piece.images if link in self._images]
        images = "".join(f'<img data-media="{name}" alt="Image">' for name in names)
        return f'<div class="exact-text">{_text(piece)}</div>{images}'

    def _aside(self, piece: Piece) -> str:
        """Return reasoning or a system prompt. A long one is folded."""
        title = tr("System prompt") if piece.kind is PieceKind.SYSTEM else tr("Reasoning")
        length = trn("{n} word", "{n} words", len(piece.text.split()))
        summary = " · ".join(map(phrase_html, (title, length, tr("cannot be marked"))))
        state = " open" if len(piece.text) < _FOLDED_FROM else ""
        return f'<details class="muted"{state}><summary>{summary}</summary>{self._body(piece)}</details>'

    def _argument(self, argument: Piece) -> str:
        quote = '"' if argument.path in self._quoted else ""
        return f'<dt>{escape(argument.name)}</dt><dd class="exact-text">{quote}{_text(argument)}{quote}</dd>'
