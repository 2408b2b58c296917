"""The headings of a run in the window's language."""

from typing import NamedTuple

from annotator.display import run_headings
from annotator.display.run import TurnPart, TurnPartKind, TurnSection
from annotator.gui.viewers.part_labels import PartLabel
from annotator.gui.viewers.transcript.rows import Row
from annotator.gui.words import translate

_LONGEST_ANSWER = 28  # Characters.


class Badge(NamedTuple):
    """A word in a coloured pill."""

    text: str
    tone: str  # "good", "warn", "bad" or "muted", as the theme names its colours.


class RowHeading(NamedTuple):
    """A title, with quieter words and a badge after it."""

    title: str
    detail: str = ""
    badge: Badge | None = None


def _badge(words: run_headings.BadgeWords | None) -> Badge | None:
    return Badge(translate(words.text), words.tone) if words else None


def _translated(words: run_headings.HeadingWords) -> RowHeading:
    return RowHeading(translate(words.title), translate(words.detail), _badge(words.badge))


def _of_section(section: TurnSection, *, folded: bool) -> RowHeading:
    return _translated(run_headings.of_section(section, folded=folded))


def _of_part(part: TurnPart) -> RowHeading:
    return _translated(run_headings.of_part(part))


def action(section: TurnSection) -> str:
    """Return what a step did: the tools that it called, or that it replied."""
    return translate(run_headings.action(section))


def badge_of(section: TurnSection) -> Badge | None:
    """Return the badge of a step in the outline, where an error in one of its results counts too."""
    return _badge(run_headings.badge_of(section, with_parts=True))


def answer_badge(label: PartLabel) -> Badge:
    """Return the badge of the answer for a step."""
    words = " ".join(label.text.split())
    return Badge(words if len(words) <= _LONGEST_ANSWER else f"{words[:_LONGEST_ANSWER]}…", label.tone)


def of_row(row: Row) -> RowHeading:
    """Return the words of a heading's row."""
    return _of_part(row.part) if row.part else _of_section(row.section, folded=row.folded)


def as_text(section: TurnSection, limit: int | None = None) -> str:
    """Return a section as plain text, for the clipboard or a screen reader. Each passage is cut at `limit`."""
    headings = [(_of_section(section, folded=False), None), *((_of_part(part), part) for part in section.parts)]
    lines = []
    for heading, part in headings:
        if part is None or part.kind is not TurnPartKind.TEXT:
            words = (heading.title, heading.detail, heading.badge.text if heading.badge else "")
            lines.append(" · ".join(filter(None, words)))
        if part:
            lines += [passage.text[:limit] for passage in part.passages]
    return "\n".join(lines)
