"""Sets the entries of a list as numbered text."""

from functools import lru_cache
from html import escape
from typing import NamedTuple

from annotator.display import plain_text
from annotator.display.phrases import Wording, tr
from annotator.media.text import markup
from annotator.media.text.markup import RenderedText
from annotator.media.text.word_diff import Span
from annotator.model import entries
from annotator.model.entries import Entry
from annotator.model.settings import Field, Outputs

_MARGINS = "margin-left: 10px; margin-right: 16px"  # For the bar beside the current entry, and for an answer's sign.
_LINE = f"white-space: pre-wrap; {_MARGINS}"


class ListPage(NamedTuple):
    """A list as it is shown."""

    page: RenderedText
    text: str  # The same words, for the raw view.
    spans: tuple[Span, ...]  # Of each entry, in that text.


def _details(entry: Entry, wording: Wording) -> tuple[str, str]:
    """Return an entry's points and tags as text and as HTML."""
    points = [] if entry.points is None else [tr("Points: {points}", points=f"{entry.points:+g}")]
    tags = [plain_text.printable(tag) for tag in entry.tags]
    return " · ".join([*map(wording.text, points), *tags]), " · ".join([*map(wording.html, points), *map(escape, tags)])


def _entry(number: int, entry: Entry, wording: Wording) -> tuple[str, str]:
    """Return an entry as text and as HTML."""
    title = plain_text.printable(entry.title)
    words = plain_text.printable(entry.text).strip()
    details, details_html = _details(entry, wording)
    lines = [
        (title, f"<strong>{escape(title)}</strong>"),
        (words, escape(words).replace("\n", "<br>")),
        (details, f'<span class="muted">{details_html}</span>'),
    ]
    text = "\n".join(line for line, _ in lines if line)
    html = "<br>".join(line_html for line, line_html in lines if line)
    number_html = f'<strong class="muted">[{number}]</strong>'
    return f"[{number}] {text}", f'<p style="{_LINE}; margin-top: 6px; margin-bottom: 14px">{number_html} {html}</p>'


@lru_cache(maxsize=16)
def _set(stored: str, with_points: bool, with_tags: bool, wording: Wording, _points_caption: str) -> ListPage:
    """Set a list. Headings are printed where they change. The caption keeps the languages apart in the cache."""
    texts = []
    html = []
    spans = []
    length = 0
    above: tuple[str, ...] = ()
    for number, entry in enumerate(entries.read(entries.for_raters(stored, points=with_points, tags=with_tags)), 1):
        entry_text, entry_html = _entry(number, entry, wording)
        lead = ""
        if entry.headings and entry.headings != above:
            path = plain_text.printable(" › ".join(entry.headings))
            lead = f"{path}\n"
            html.append(f'<p class="role" style="{_LINE}">{escape(path)}</p>')
        above = entry.headings
        spans.append((length + len(lead), length + len(lead) + len(entry_text)))
        texts.append(f"{lead}{entry_text}\n\n")
        html.append(entry_html)
        length += len(texts[-1])
    return ListPage(RenderedText("".join(html)), "".join(texts).rstrip("\n"), tuple(spans))


def of_list(stored: str, settings: Field | Outputs, wording: Wording) -> ListPage:
    """Set a stored list, with its points and tags only where its field shows them."""
    with_points = isinstance(settings, Field) and settings.show_points
    with_tags = isinstance(settings, Field) and settings.show_tags
    return _set(stored, with_points, with_tags, wording, wording.text(tr("Points: {points}", points="")))


def page(stored: str, settings: Field | Outputs, wording: Wording, *, source: bool) -> RenderedText:
    """Render a stored list, or with `source` its plain text."""
    shown = of_list(stored, settings, wording)
    return markup.plain(shown.text) if source else shown.page
