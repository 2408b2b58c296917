"""Turns text, code and Markdown into the HTML that the window shows. No character of the source acts as HTML."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from html import escape, unescape
from typing import TYPE_CHECKING, Any

from annotator.media.text import diff_markup, diffs, formulas, highlighting, word_diff
from annotator.media.text.budget import Budget, OverBudgetError
from annotator.media.text.formulas import FormulaDrawing
from annotator.model.transcript import MEDIA_LINK

if TYPE_CHECKING:
    from markdown_it.token import Token

MAX_MARKDOWN = 200_000  # Characters. A longer text is shown as its source.
MAX_LINES = 20_000
_JOINED_LINES = 200
_GUIDELINE_SHARE = 2.0  # Of a budget. It is drawn once, and not for each task.
# In a budget's units: what Qt takes to lay these out.
_UNITS_PER_PART = 15
_UNITS_PER_IMAGE = 100
_CHARACTERS_PER_UNIT = 20
# These stand around the number of a formula while Markdown is parsed.
_OPEN = "\ue000"
_CLOSE = "\ue001"
_PLACE = re.compile(f"{_OPEN}([0-9]+){_CLOSE}")


class Fallback(Enum):
    """Why Markdown, or a part of it, shows as raw text."""

    TOO_COMPLEX = auto()
    WOULD_LOSE_TEXT = auto()
    TOO_MANY_FORMULAS = auto()


@dataclass(frozen=True, slots=True)
class RenderedText:
    """A text as HTML, with the drawings of its formulas, and the reason if any of it shows raw."""

    html: str
    drawings: Sequence[FormulaDrawing] = ()  # <img src="formula:N"> stands for the Nth.
    fallback: Fallback | None = None
    formula_spans: Sequence[word_diff.Span] = ()  # Of each drawing in the source, where CRLF counts as one.


def _lines(text: str) -> list[str]:
    """Split a text into lines. Past the most that Qt lays out quickly, several share one, with a sign for each end."""
    lines = re.split(r"\r\n?|\n", text)
    starts = range(MAX_LINES, len(lines), _JOINED_LINES)
    return lines[:MAX_LINES] + ["↵".join(lines[start : start + _JOINED_LINES]) for start in starts]


def plain(text: str, fallback: Fallback | None = None) -> RenderedText:
    """Render a text as it is, line by line."""
    # A paragraph for each line, so that each finds its own direction.
    html = "".join(f'<p class="line">{escape(line) or "&nbsp;"}</p>' for line in _lines(text))
    return RenderedText(html, fallback=fallback)


def code(text: str, language: str = "", *, share: float = 1.0) -> RenderedText:
    """Render source code, with colours if its share of a budget allows."""
    return RenderedText(_code_block("\n".join(_lines(text)), language, Budget(share)))


@lru_cache(maxsize=64)
def patch(text: str, *, share: float = 1.0) -> RenderedText:
    """Render a patch as a coloured diff within its share of a budget, or give it raw with the reason."""
    try:
        return RenderedText(diff_markup.as_html(text, Budget(share)))
    except OverBudgetError:
        return RenderedText(code(text).html, fallback=Fallback.TOO_COMPLEX)


def boxed(kind: str, html: str) -> str:
    """Wrap HTML in a padded box. It is a table, since Qt gives padding to a table's cell and to nothing else."""
    return f'<table class="{kind}" width="100%" cellpadding="10"><tr><td>{html}</td></tr></table>'


def _code_block(text: str, language: str, budget: Budget) -> str:
    body = highlighting.as_html(text.removesuffix("\n"), language, budget)
    return boxed("code", f'<pre dir="ltr">\n{body}</pre>')


@dataclass
class _HtmlWriter:
    """Writes tokens as HTML. Formulas stay as their numbers."""

    sources: list[str]
    guideline: bool
    budget: Budget
    unshown: list[str] = field(default_factory=list)  # Source that the page stands for without printing it.
    _numbers: list[int] = field(default_factory=list)
    _links: list[Token] = field(default_factory=list)

    def write(self, tokens: Sequence[Token]) -> str:
        """Return the HTML of the tokens."""
        return "".join(map(self._token, tokens))

    def restored(self, text: str) -> str:
        """Put each formula's source back in place of its number."""
        return _PLACE.sub(lambda place: self.sources[int(place[1])], text)

    def _token(self, token: Token) -> str:
        match token.type:
            case "inline":
                return self.write(token.children or [])
            case "text" | "text_special":
                return escape(token.content)
            case "softbreak" | "hardbreak":
                return "<br>"
            case "code_inline":
                return f"<code>{escape(self.restored(token.content))}</code>"
            case "fence" | "code_block":
                language, _, rest = token.info.strip().partition(" ")
                self.unshown.append(language)
                source = f"{rest}\n{token.content}" if rest else token.content
                return self._code(self.restored(source), language)
            case "link_open" | "link_close" | "image":
                return self._link(token)
            case "ordered_list_open" | "ordered_list_close" | "list_item_open":
                return self._list(token)
            case "table_open":
                return '<table class="grid" cellpadding="6" cellspacing="0">'
            case "th_open" | "td_open":
                return f'<{token.tag} align="{str(token.attrs.get("style", "left")).rpartition(":")[2]}">'
        if token.hidden:
            return ""
        return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"

    def _code(self, source: str, language: str) -> str:
        """Write a block of code. A patch looks as it does outside a fence."""
        if language.lower() not in diffs.LANGUAGES and (language or not diffs.is_patch(source)):
            return _code_block(source, language, self.budget)
        self.unshown.append(diff_markup.headers(source))
        # A guideline's examples are shortened, so their lines cannot be counted.
        html = diff_markup.as_html(source, self.budget, numbered=not self.guideline)
        return f'<table class="fenced" width="100%" cellspacing="0"><tr><td>{html}</td></tr></table>'

    def _list(self, token: Token) -> str:
        """Write a list's tag. Items keep the numbers that their writer gave them, which Markdown would count anew."""
        if token.type == "ordered_list_close":
            self._numbers.pop()
            return "</ol>"
        if token.type == "ordered_list_open":
            self._numbers.append(int(token.attrs.get("start", 1)))
            return f'<ol start="{self._numbers[-1]}">'
        if not token.info:
            return "<li>"
        self.unshown.append(token.info)
        expected = self._numbers[-1]
        self._numbers[-1] = int(token.info) + 1
        return "<li>" if int(token.info) == expected else f'</ol><ol start="{int(token.info)}"><li>'

    def _link(self, token: Token) -> str:
        """Write a link or an image.

        In an item an address is only text. In a guideline it can be clicked, and the study's own media show.
        """
        if token.type == "link_open":
            self._links.append(token)
        opening = self._links.pop() if token.type == "link_close" else token
        address = self.restored(str(opening.attrs.get("href", opening.attrs.get("src", ""))))
        target = f"{address} {opening.attrs.get('title', '')}".strip()
        self.budget.spend(len(target) // _CHARACTERS_PER_UNIT)  # A reference repeats its address at each use.
        if self.guideline and token.type != "image" and address:
            self.unshown.append(target)
            if token.nesting <= 0:
                return "</a>"
            play_sign = "▶ " if address.startswith(MEDIA_LINK) else ""
            return f'<a href="{escape(address)}">{play_sign}'
        if self.guideline and address.startswith(MEDIA_LINK):
            self.budget.spend(_UNITS_PER_IMAGE)
            self.unshown.append(target + token.content)
            return f'<img src="{escape(address)}">'
        after = f'<span class="muted">({escape(target)})</span>'
        if token.type == "image":
            return f"![{escape(token.content)}]{after}"
        if not address:
            return "[" if token.nesting > 0 else f"]{after}"
        return "<u>" if token.nesting > 0 else f"</u> {after}"


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, text))


def markdown(text: str, *, guideline: bool = False, share: float = 1.0) -> RenderedText:
    """Draw a text within its share of a budget, or give it raw with the reason."""
    return markdown_parts((text,), guideline=guideline, share=share)[0]


@lru_cache(maxsize=64)
def markdown_parts(texts: tuple[str, ...], *, guideline: bool = False, share: float = 1.0) -> tuple[RenderedText, ...]:
    """Draw texts that are shown as one, such as a chat's turns, within one budget. Past it, all of them are raw."""
    budget = Budget(share * _GUIDELINE_SHARE if guideline else share)
    try:
        return tuple(_drawn(text, guideline, budget) for text in texts)
    except OverBudgetError:
        return tuple(plain(text, Fallback.TOO_COMPLEX) for text in texts)


def _drawn(text: str, guideline: bool, budget: Budget) -> RenderedText:
    """Draw one text, unless that would lose a letter or a digit, as in a table row with a cell too many."""
    from annotator.media.text import markdown_parser  # Here, so that a start with plain texts does not load it.

    if not guideline and diffs.is_patch(text):  # As in a turn of a chat.
        return RenderedText(diff_markup.as_html(text, budget))
    if len(text) > MAX_MARKDOWN:
        return plain(text, Fallback.TOO_COMPLEX)
    if _OPEN in text:
        return plain(text, Fallback.WOULD_LOSE_TEXT)
    text = re.sub(r"\r\n?", "\n", text)
    # The parser reads a run of emphasis marks, or the lines of a block of code, in one step.
    unmetered = sum(map(text.count, "*~\n")) // 2
    budget.spend(_UNITS_PER_PART + len(text) // _CHARACTERS_PER_UNIT + unmetered)
    maths = list(formulas.find(text, budget.spend))
    sources = [text[formula.start : formula.end] for formula in maths]
    marked = _with_places(text, maths)
    for tables in (True, False):
        writer = _HtmlWriter(sources, guideline, budget)
        environment: dict[str, Any] = {"budget": budget}
        html = writer.write(markdown_parser.make(tables, guideline).parse(marked, environment))
        unshown = writer.unshown + _reference_sources(marked, environment.get("references", {}))
        shown = writer.restored(unescape(re.sub("<[^>]*>", "", html)) + "".join(unshown))
        if _letters(text) <= _letters(shown):
            return _with_drawings(html, maths, sources, budget)
    return plain(text, Fallback.WOULD_LOSE_TEXT)


def _with_places(text: str, maths: list[formulas.Formula]) -> str:
    """Put each formula's number in its place, where Markdown leaves it alone."""
    parts = []
    end = 0
    for number, formula in enumerate(maths):
        parts.append(f"{text[end : formula.start]}{_OPEN}{number}{_CLOSE}")
        end = formula.end
    return "".join(parts) + text[end:]


def _reference_sources(text: str, references: dict[str, Any]) -> list[str]:
    """List the source that reference links stand for: their definitions, and their labels where they are used."""
    if not references:
        return []
    lines = text.split("\n")
    definitions = [line for reference in references.values() for line in lines[slice(*reference["map"])]]
    return definitions + re.findall(r"(?<=\])\[[^\[\]]*\]", text)


def _with_drawings(html: str, maths: list[formulas.Formula], sources: list[str], budget: Budget) -> RenderedText:
    """Put each formula's drawing in place of its number, or its source where it cannot be drawn."""
    drawings: list[FormulaDrawing] = []
    spans = []
    fallback = None

    def drawn(place: re.Match[str]) -> str:
        nonlocal fallback
        formula = maths[int(place[1])]
        drawing = None
        if budget.formula_calls > 0:
            drawing, calls = formulas.draw(formula.tex, formula.display, budget.all_formula_calls)
            budget.formula_calls -= calls
        else:
            fallback = Fallback.TOO_MANY_FORMULAS
        if drawing is None:
            return f"<code>{escape(sources[int(place[1])])}</code>"
        drawings.append(drawing)
        spans.append((formula.start, formula.end))
        image = f'<img src="formula:{len(drawings) - 1}" style="vertical-align: middle">'
        if not formula.display:
            return image
        image = f"&emsp;{image}"
        if not html[: place.start()].rstrip(" ").endswith(">"):
            image = f"<br>{image}"
        if not html[place.end() :].lstrip(" ").startswith("<"):
            image = f"{image}<br>"
        return image

    with_images = _PLACE.sub(drawn, html)
    return RenderedText(with_images, drawings, fallback, spans)


def changes(old: str, new: str, *, whole: bool) -> RenderedText:
    """Render a text with what went struck out and what came underlined. Unless `whole`, only changed paragraphs."""
    long_id = re.compile(r"(?<=\(media:\w{6})\w+")
    old = long_id.sub("…", old)
    new = long_id.sub("…", new)
    paragraphs = [""]
    for tag, text in word_diff.merged(old, new):
        for number, part in enumerate(re.split(r"\n\s*\n", text)):
            if number:
                paragraphs.append("")
            shown = escape(part).replace("\n", "<br>")
            paragraphs[-1] += f"<{tag}>{shown}</{tag}>" if tag and part.strip() else shown
    if not whole:
        paragraphs = [paragraph for paragraph in paragraphs if re.search("<ins>|<del>", paragraph)]
    return RenderedText("".join(f"<p>{paragraph}</p>" for paragraph in paragraphs))
