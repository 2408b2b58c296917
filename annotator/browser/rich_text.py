"""Adapts the HTML that the window shows to a browser: formulas, directions, parts, citations and fixed words.

That HTML comes from `media.text.markup`, which escapes all of a user's text. So every `<` in it opens one of our tags.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape, unescape
from itertools import pairwise

from annotator.base import catalogs
from annotator.browser import formula_svg
from annotator.display import phrases
from annotator.display.card_parts import LocatedParts
from annotator.display.phrases import Phrase, Wording
from annotator.media.text.alignment import Alignment
from annotator.media.text.direction import RIGHT_TO_LEFT, runs_backwards
from annotator.media.text.markup import RenderedText
from annotator.media.text.word_diff import Span
from annotator.model.settings import Direction

_TOKEN = re.compile(r"<span data-tr[^>]*>[^<]*</span>|<(/?)(\w+)[^>]*>|[^<]+")
_BLOCKS = frozenset({"p", "li", "ul", "ol", "td", "th", "pre", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"})
_FOR_QT = re.compile(r' (?:style|cellpadding|cellspacing|width)="[^"]*"| align="left"')
_FORMULA = re.compile(r'<img src="formula:(\d+)"')
_DRAWING = "\ufffc"  # What `Alignment` takes for a formula.


def phrase_html(words: Phrase | str) -> str:
    """Return fixed words in English, with each translation in an attribute. A plain string is only escaped."""
    if isinstance(words, str):
        return escape(words)
    english = _english(words)
    attributes = ""
    for catalog in _catalogs():
        values = words.values
        if catalog.right_to_left:  # Each value keeps its own order.
            values = {name: f"\u2068{value}\u2069" for name, value in values.items()}
        attributes += f' data-tr-{escape(catalog.code)}="{escape(words.template(catalog).format(**values))}"'
    return f"<span data-tr{attributes}>{escape(english)}</span>"


@cache
def _catalogs() -> list[catalogs.Catalog]:
    return [catalog for catalog in catalogs.available() if catalog is not catalogs.ENGLISH]


def _english(phrase: Phrase) -> str:
    return phrase.template(catalogs.ENGLISH).format(**phrase.values)


WORDING = Wording(text=_english, html=phrase_html)


def note_html(words: Phrase) -> str:
    """Return a quiet line about the text under it."""
    return f'<p class="text-note" dir="auto">{phrase_html(words)}</p>'


@dataclass(slots=True)
class _Token:
    """A tag or a stretch of text, with what it shows and where that starts in the page's plain text."""

    html: str
    tag: str  # Empty for text.
    closes: bool
    shown: str
    start: int


def _tokens(html: str) -> list[_Token]:
    tokens = []
    length = 0
    for match in _TOKEN.finditer(html):
        tag = match[2] or ""
        if not match[0].startswith("<"):
            shown = unescape(match[0])
        elif not tag:  # Fixed words stay in one piece, since the page replaces them.
            tag = "span"
            shown = unescape(re.sub("<[^>]*>", "", match[0]))
        elif _FORMULA.match(match[0]):
            shown = _DRAWING
        else:
            shown = "\n" if tag == "br" or (tag in _BLOCKS and match[1]) else ""
        tokens.append(_Token(match[0], tag, bool(match[1]), shown, length))
        length += len(shown)
    return tokens


def shown_lines(page: RenderedText) -> list[str]:
    """Return the lines that a page shows, without the empty ones."""
    shown = "".join(token.shown for token in _tokens(page.html))
    return [line.rstrip() for line in shown.split("\n") if line.strip()]


def _add_attribute(token: _Token, attribute: str) -> None:
    token.html = f"{token.html[:-1]} {attribute}>"


def _set_directions(tokens: Sequence[_Token], shown: str) -> None:
    """Give each block the direction of most of its letters, unless it has one, as code does."""
    opened: list[_Token] = []
    for token in tokens:
        if token.tag not in _BLOCKS:
            continue
        if not token.closes:
            opened.append(token)
        elif opened and " dir=" not in (block := opened.pop()).html:
            _add_attribute(block, 'dir="rtl"' if runs_backwards(shown[block.start : token.start]) else 'dir="ltr"')


class _Stretches:
    """Stretches of the shown text in order, each with the attribute that marks it."""

    def __init__(self, marked: Sequence[tuple[Span, str]]) -> None:
        self._marked = sorted(marked)
        self._starts = [start for (start, _), _ in self._marked]
        self.edges = {edge for span, _ in marked for edge in span}

    def attribute_at(self, offset: int) -> str:
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return ""
        (_, end), attribute = self._marked[index]
        return attribute if offset < end else ""


def _mark_entries(tokens: Sequence[_Token]) -> None:
    """Number the entries of a list, which are its paragraphs apart from the headings."""
    entries = (token for token in tokens if token.tag == "p" and not token.closes and "class=" not in token.html)
    for number, token in enumerate(entries, 1):
        _add_attribute(token, f'class="list-entry" data-part="{number}"')


def _mark_parts(tokens: Sequence[_Token], page: RenderedText, shown: str, located: LocatedParts) -> None:
    """Wrap each sentence and each citation in elements. A sentence that crosses a tag gets one on each side."""
    alignment = Alignment(located.source, page, shown)
    sentences = _Stretches(
        [(alignment.shown_span(span), f' data-part="{number}"') for number, span in enumerate(located.spans, 1)]
    )
    cited = []
    for citation in located.citations:
        start, end = alignment.shown_span(citation.span)
        if any(map(str.isdecimal, shown[start:end])):  # An index in a formula is drawn, and cites nothing.
            sentence = bisect_right(located.spans, citation.span[0], key=lambda span: span[0])
            passages = f"{citation.passages[0]}-{citation.passages[-1]}"
            cited.append(((start, end), f' data-cites="{passages}" data-cited-by="{sentence}"'))
    citations = _Stretches(cited)
    edges = sorted(sentences.edges | citations.edges)

    def wrapped(html: str, offset: int) -> str:
        attributes = sentences.attribute_at(offset) + citations.attribute_at(offset)
        return f"<span{attributes}>{html}</span>" if attributes and html != "\n" else html

    def pieces(token: _Token) -> Iterator[str]:
        end = token.start + len(token.shown)
        inside = edges[bisect_right(edges, token.start) : bisect_right(edges, end - 1)]
        for first, last in pairwise([token.start, *inside, end]):
            yield wrapped(escape(shown[first:last], quote=False), first)

    for token in tokens:
        if not token.tag:
            token.html = "".join(pieces(token))
        elif token.shown == _DRAWING:
            token.html = wrapped(token.html, token.start)


def of_page(
    page: RenderedText,
    direction: Direction = Direction.AUTO,
    *,
    located: LocatedParts | None = None,
    is_list: bool = False,
) -> str:
    """Return a rendered text for the page, under a note if some of it is raw.

    With `located`, its parts and citations are marked.
    """
    tokens = _tokens(page.html)
    shown = "".join(token.shown for token in tokens)
    glyphs: dict[str, int] = {}
    for token in tokens:
        if formula := _FORMULA.match(token.html):
            token.html = formula_svg.as_html(page.drawings[int(formula[1])], glyphs)
        elif token.tag == "table" and not token.closes and 'class="grid"' not in token.html:
            token.html = _FOR_QT.sub("", token.html)
            _add_attribute(token, 'role="presentation"')
        elif token.tag in ("table", "p", "td", "th"):
            token.html = _FOR_QT.sub("", token.html)
    if is_list:
        _mark_entries(tokens)
        located = located._replace(spans=()) if located else None
    if direction is Direction.AUTO and RIGHT_TO_LEFT.search(shown):
        _set_directions(tokens, shown)
    if located and (located.spans or located.citations):
        _mark_parts(tokens, page, shown, located)
    note = note_html(phrases.of_fallback(page.fallback)) if page.fallback else ""
    body = "".join(token.html for token in tokens)
    return f'{note}<div class="prose" dir="{"rtl" if direction is Direction.RTL else "ltr"}">{body}</div>'


def with_raw(formatted: str, raw: str) -> str:
    """Return both views of a text, of which the page shows one at a time."""
    return f'<div class="formatted-view">{formatted}</div><div class="raw-view">{raw}</div>'
