"""Writes an agent's run as HTML: its turns, which fold without any script, and the outline of its steps."""

from html import escape

from annotator.browser import rich_text
from annotator.browser.media_table import MediaTable
from annotator.browser.rich_text import phrase_html
from annotator.display import phrases, plain_text, run_headings
from annotator.display.run import Face, Passage, Run, TurnPart, TurnPartKind, TurnSection
from annotator.display.run_headings import BadgeWords, HeadingWords
from annotator.media.text import markup
from annotator.media.text.direction import RIGHT_TO_LEFT, runs_backwards
from annotator.media.text.markup import Fallback
from annotator.model.settings import Direction


def _badge(badge: BadgeWords | None) -> str:
    return f' <span class="run-badge {badge.tone}-tone">{phrase_html(badge.text)}</span>' if badge else ""


def _heading(heading: HeadingWords) -> str:
    detail = f" · <bdi>{phrase_html(heading.detail)}</bdi>" if heading.detail else ""
    return f"<b>{phrase_html(heading.title)}</b>{detail}{_badge(heading.badge)}"


def _lines(passage: Passage, text: str, *, is_code: bool) -> str:
    """Write monospaced text. Lines get elements only where they differ in colour or in direction."""
    lines = text.split("\n")
    if passage.patch_lines:
        attributes = [f'class="{kind}"' for kind in passage.patch_lines[-len(lines) :]]
    elif not is_code and RIGHT_TO_LEFT.search(text):
        attributes = ['dir="rtl"' if runs_backwards(line) else 'dir="ltr"' for line in lines]
    else:
        return escape(text, quote=False)
    pairs = zip(attributes, lines, strict=False)
    return "".join(f"<div {attribute}>{escape(line, quote=False) or '<br>'}</div>" for attribute, line in pairs)


def _boxed(passage: Passage, *, is_code: bool) -> str:
    """Write a result, or an argument with its value beside or under its name."""
    label = plain_text.printable(passage.label)
    value = _lines(passage, passage.text[len(label) :], is_code=is_code)
    if not label:
        return f'<div class="whole">{value}</div>'
    place = ' class="whole"' if label.endswith("\n") else ""
    return f'<span class="muted">{escape(label.rstrip())}</span><div{place}>{value}</div>'


class RunWriter:
    """Writes one run, and adds its screenshots to the page's media."""

    def __init__(self, run: Run, direction: Direction, media: MediaTable) -> None:
        self._run = run
        self._direction = direction
        self._media = media

    def outline(self) -> str:
        """Return the list of the run's steps."""
        entries = []
        for index in self._run.steps:
            section = self._run.sections[index]
            action = phrase_html(run_headings.action(section))
            badge = _badge(run_headings.badge_of(section, with_parts=True))
            entries.append(f'<li data-part="{section.step}"><i>{section.step}</i><bdi>{action}</bdi>{badge}</li>')
        return f"<ol>{''.join(entries)}</ol>"

    def turns(self) -> str:
        """Return every turn, folded as the window folds it at first."""
        raw = Run(self._run.turns, self._run.images, self._run.fields, raw=True)
        return "".join(map(self._section, self._run.sections, raw.sections))

    def _section(self, section: TurnSection, raw: TurnSection) -> str:
        heading = _heading(run_headings.of_section(section, folded=False))
        folded_heading = _heading(run_headings.of_section(section, folded=True))
        if folded_heading != heading:
            heading = f'<span class="if-open">{heading}</span><span class="if-folded">{folded_heading}</span>'
        attributes = " data-folded" if section.starts_folded else " open"
        if section.tools:
            attributes += " data-calls"
        if section.error_count or section.refusal:
            attributes += " data-trouble"
        step = ""
        if section.step:
            attributes += f' data-step="{section.step}"'
            step = f' data-part="{section.step}"'
        parts = "".join(self._part(section, *pair) for pair in zip(section.parts, raw.parts, strict=True))
        return f'<details class="turn"{attributes}><summary{step}>{heading}</summary>{parts}</details>'

    def _part(self, section: TurnSection, part: TurnPart, raw: TurnPart) -> str:
        html = self._passages(part)
        if self._shown(raw) != self._shown(part):
            html = rich_text.with_raw(html, self._passages(raw))
        if section.has_heading(part):
            heading = _heading(run_headings.of_part(part))
            classes = "part-heading tool-name" if part.name else "part-heading"
            if part.error:
                classes += " failed"
            if part.foldable:
                summary = f'<summary class="{classes}">{heading}{self._preview(part)}</summary>'
                html = f"<details data-folded>{summary}{html}</details>"
            else:
                html = f'<p class="{classes}">{heading}</p>{html}'
        return html + "".join(map(self._screenshot, part.images))

    @staticmethod
    def _shown(part: TurnPart) -> list[list[str]]:
        """Return the lines of each passage, to tell whether the raw text is any different."""
        return [
            rich_text.shown_lines(passage.page)
            if passage.face is Face.MARKDOWN
            else [line.rstrip() for line in passage.text.split("\n") if line.strip()]
            for passage in part.passages
        ]

    @staticmethod
    def _preview(part: TurnPart) -> str:
        text = "\n".join(passage.preview for passage in part.previewed)
        return f'<span class="run-box if-folded" aria-hidden="true">{escape(text, quote=False)}</span>' if text else ""

    def _passages(self, part: TurnPart) -> str:
        if not part.passages:
            return ""
        first = part.passages[0]
        if first.face is Face.MONOSPACE:
            boxed = "".join(_boxed(passage, is_code=part.kind is TurnPartKind.CALL) for passage in part.passages)
            return f'<div class="run-box{" failed" if part.error else ""}">{boxed}</div>'
        if first.face is Face.MARKDOWN:
            page = first.page
        else:
            page = markup.plain(first.text, None if first.raw else Fallback.TOO_COMPLEX)
        return rich_text.of_page(page, self._direction)

    def _screenshot(self, link: str) -> str:
        medium = self._run.images.get(link)
        if medium is None:
            return rich_text.note_html(phrases.tr("This image cannot be shown."))
        width, height = (round(side) for side in medium.extent)
        name = self._media.add(medium)
        return f'<img class="screenshot" data-media="{name}" width="{width}" height="{height}">'
