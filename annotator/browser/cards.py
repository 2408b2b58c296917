"""The cards of a task for the page, in the rows in which the window lays them out, and the guideline."""

import re
from collections.abc import Iterator
from typing import Any

from annotator.base.errors import AnnotatorError
from annotator.browser import marked_transcript, rich_text
from annotator.browser.media_table import MediaTable
from annotator.browser.rich_text import WORDING
from annotator.browser.run_html import RunWriter
from annotator.display import task_runs, text_pages
from annotator.display.card_parts import CardParts, checklist_fields
from annotator.display.phrases import tr
from annotator.display.run_choice import RunChoice
from annotator.media.text import markup, worked_examples
from annotator.media.text.markup import RenderedText
from annotator.model.settings import Field, Kind
from annotator.model.tasks import Content, Media, Task
from annotator.model.transcript import MEDIA_LINK
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.file import File

_IMAGE = re.compile(rf'<img src="{MEDIA_LINK}([^"]*)">')
_LINK = re.compile(r'<a href="([^"]*)"[^>]*>(.*?)</a>', re.DOTALL)


def _shown(form: Form, task: Task) -> Iterator[tuple[str, Content]]:
    """Yield each card's name and content. A field that a question shows itself gets no card."""
    elsewhere = checklist_fields(form) | {name for question in form.questions.values() for name in question.own_fields}
    for field in form.fields:
        if field.name in task.fields and field.name not in elsewhere:
            yield f".{field.name}", task.fields[field.name]
    if form.outputs:
        yield from ((slot, task.outputs[slot]) for slot in task.slots)


class _CardWriter:
    """Writes the cards of one task."""

    def __init__(self, form: Form, task: Task, media: MediaTable) -> None:
        self._form = form
        self._task = task
        self._media = media
        self._contents = dict(_shown(form, task))
        self._parts = CardParts(form)
        self._runs = task_runs.build(form, task, RunChoice(form).cards(task))
        clips = {
            name: content
            for name, content in self._contents.items()
            if isinstance(content, Media) and self._parts.settings(name).kind is Kind.AUDIO
        }
        self._clips = media.add_together(clips) if clips else {}

    def cards(self) -> list[dict[str, Any]]:
        return [self._identity(name) | self._body(name, content) for name, content in self._contents.items()]

    def _identity(self, name: str) -> dict[str, Any]:
        settings = self._parts.settings(name)
        if isinstance(settings, Field):
            card: dict[str, Any] = {"field": settings.name, "slot": None, "title": settings.caption or settings.name}
        else:
            card = {"field": None, "slot": name, "title": name}
        if self._parts.each(name):
            card["asked"] = True
        if name == self._parts.passages_card:
            card["passages"] = True
        return card

    def _body(self, name: str, content: Content) -> dict[str, Any]:
        settings = self._parts.settings(name)
        if name in self._clips:
            return {"kind": "audio", "media": self._clips[name]}
        if isinstance(content, Media):
            return {"kind": "image", "media": self._media.add(content)}
        if name in self._runs:
            run = self._runs[name]
            writer = RunWriter(run, settings.direction, self._media)
            return {"kind": "run", "html": writer.turns(), "outline": writer.outline(), "errors": run.error_count}
        if self._parts.is_marked_transcript(name):
            field, slot = (settings.name, None) if isinstance(settings, Field) else (None, name)
            return {"kind": "marked", "html": marked_transcript.html(self._form, self._task, field, slot, self._media)}
        return {"kind": "code" if settings.kind is Kind.CODE else "text", "html": self._text(name)}

    def _text(self, name: str) -> str:
        """Render a text, and its source too where that reads differently."""
        settings = self._parts.settings(name)
        render = text_pages.of_field if isinstance(settings, Field) else text_pages.of_output
        page = render(self._form, self._task, name.removeprefix("."), WORDING, False)
        cites = self._parts.passages_card in self._contents and self._parts.can_cite(name)
        located = self._parts.locate(self._task, name, WORDING, cites=cites)
        if settings.kind is Kind.LIST:
            return rich_text.of_page(page, settings.direction, located=located, is_list=True)
        html = rich_text.of_page(page, settings.direction, located=located)
        raw = render(self._form, self._task, name.removeprefix("."), WORDING, True)
        if raw.html == page.html or rich_text.shown_lines(raw) == rich_text.shown_lines(page):
            return html
        return rich_text.with_raw(html, rich_text.of_page(raw, settings.direction, located=located))


def _in_rows(fields: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Give each field a row. Two fields of code in succession share one, since code is long and its lines short."""
    rows: list[list[dict[str, Any]]] = []
    for card in fields:
        if rows and [other["kind"] for other in (*rows[-1], card)] == ["code", "code"]:
            rows[-1].append(card)
        else:
            rows.append([card])
    return rows


def of_task(form: Form, task: Task, media: MediaTable) -> dict[str, Any]:
    """Return a task's cards as `Cards` in stage.js: rows of fields, the cards under them, and those beside both."""
    cards = _CardWriter(form, task, media).cards()
    slots = [card for card in cards if card["slot"]]
    pictures = [card for card in cards if card["field"] and card["kind"] == "image"]
    passages = [card for card in cards if card.get("passages") and len(cards) > 1]
    return {
        "rows": _in_rows([card for card in cards if card["field"] and card not in pictures + passages]),
        "below": slots or pictures,
        "beside": (pictures if slots else []) + passages,
    }


def _medium_html(packet: File, media: MediaTable, media_id: str) -> str:
    """Return an image or a player for one of a guideline's media. One that is missing is left out, as in the window."""
    try:
        medium = contents.medium(packet, {"media": media_id})
    except AnnotatorError:
        return ""
    if medium.type.startswith("audio/"):
        return f'<audio controls preload="metadata" data-media="{media.add(medium)}"></audio>'
    return f'<img alt="" data-media="{media.add(medium)}">'


def guideline_html(text: str, packet: File, media: MediaTable, known: str = "", known_version: int = 0) -> str:
    """Render a guideline with its images and clips, under what has changed since the text `known`, if one is given."""
    if not text.strip():
        return rich_text.note_html(tr("This study has no guideline."))
    page = markup.markdown(text, guideline=True)
    if known and known != text:
        heading = rich_text.phrase_html(tr("New since version {n}", n=known_version))
        news = markup.boxed("news", f"<p><strong>{heading}</strong></p>{worked_examples.news(known, text)}")
        page = RenderedText(news + page.html, page.drawings, page.fallback)

    def link(match: re.Match[str]) -> str:
        address, words = match.groups()
        if address.startswith(MEDIA_LINK):
            return words.removeprefix("▶ ") + _medium_html(packet, media, address.removeprefix(MEDIA_LINK))
        return f'<u>{words}</u> <span class="muted">({address})</span>'  # The page opens no link.

    html = _LINK.sub(link, rich_text.of_page(page))
    return _IMAGE.sub(lambda image: _medium_html(packet, media, image[1]), html)
