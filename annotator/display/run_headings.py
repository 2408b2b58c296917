"""The words above each section and part of a run. A plain string among them comes from the run itself."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from annotator.display.phrases import Phrase, tr, trn
from annotator.display.run import Passage, TurnPart, TurnPartKind, TurnSection
from annotator.model.transcript import ASSISTANT, SYSTEM, TOOL

_LONGEST_SUMMARY = 120  # Characters.


class BadgeWords(NamedTuple):
    """A word for a coloured pill."""

    text: Phrase
    tone: str  # "warn" or "bad", as the theme names its colours.


class HeadingWords(NamedTuple):
    """A title, with quieter words and a badge after it."""

    title: Phrase | str
    detail: Phrase | str = ""
    badge: BadgeWords | None = None


def _words(passages: Sequence[Passage]) -> Phrase:
    text = " ".join(passage.source for passage in passages)
    count = len(text.split())
    if len(text) > 20 * count:  # Chinese, for one, has no spaces to count by.
        return trn("{n} character", "{n} characters", len(text))
    return trn("{n} word", "{n} words", count)


def _extent(passages: Sequence[Passage]) -> Phrase:
    lines = sum(passage.source.rstrip("\n").count("\n") + 1 for passage in passages)
    characters = sum(len(passage.source) for passage in passages)
    if characters > 200 * lines or any(passage.is_json_line for passage in passages):
        return trn("{n} character", "{n} characters", characters)
    return trn("{n} line", "{n} lines", lines)


def action(section: TurnSection) -> Phrase | str:
    """Return what a step did: the tools that it called, or that it replied."""
    names = [name if count == 1 else f"{name} ×{count}" for name, count in Counter(section.tools).items()]
    return " ".join(", ".join(names)[:_LONGEST_SUMMARY].split()) or tr("Reply")


def badge_of(section: TurnSection, *, with_parts: bool) -> BadgeWords | None:
    """Return the badge of a section. With `with_parts`, an error in one of its results counts too."""
    if section.error or (with_parts and section.error_count):
        return BadgeWords(tr("Error"), "bad")
    return BadgeWords(tr("Refusal"), "warn") if section.refusal else None


def of_section(section: TurnSection, *, folded: bool) -> HeadingWords:
    """Return the heading of a section, which says more while the section is folded."""
    badge = badge_of(section, with_parts=folded)
    if section.step:
        title = tr("Step {number}", number=section.step)
    else:
        titles = {SYSTEM: tr("System prompt"), TOOL: tr("Result without a call"), ASSISTANT: tr("Assistant")}
        title = titles.get(section.role) or tr("User")
    if not section.parts:
        return HeadingWords(title, tr("This is empty."), badge)
    if section.step:
        return HeadingWords(title, action(section) if folded else tr("Assistant"), badge)
    if section.repeats:
        return HeadingWords(title, tr("The same as “{name}”", name=section.repeats), badge)
    passages = [passage for part in section.parts for passage in part.passages]
    return HeadingWords(title, _words(passages) if folded else "", badge)


def of_part(part: TurnPart) -> HeadingWords:
    """Return the heading of a call, a result or the reasoning."""
    if part.name:
        return HeadingWords(part.name.text[:1000].replace("\n", " "), _extent(part.passages) if part.foldable else "")
    if part.kind is TurnPartKind.REASONING:
        return HeadingWords(tr("Reasoning"), _words(part.passages))
    if part.kind is TurnPartKind.NO_RESULT:
        return HeadingWords(tr("Result"), badge=BadgeWords(tr("None recorded"), "warn"))
    detail: Phrase | str = ""
    if part.foldable:
        detail = _extent(part.passages)
    elif not (part.passages or part.images):
        detail = tr("This is empty.")
    return HeadingWords(tr("Result"), detail, BadgeWords(tr("Error"), "bad") if part.error else None)
