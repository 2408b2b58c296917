"""Reads which terms a guideline's Markdown defines, and whether it mentions a label, in any language."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from annotator.media.text import worked_examples

_FENCED = re.compile(r"^ {0,3}(?P<fence>```+|~~~+)(?s:.*?)^ {0,3}(?P=fence)", re.MULTILINE)
_BULLET = r"(?P<indent>[ \t]*)(?:[-*+•]|\d+[.)])[ \t]+"
_EMPHASISED = r"(?P<marks>\*\*|__|`)(?P<term>.{1,80}?)(?P=marks)"
_HEADING = re.compile(r"(?P<indent>#{1,6})[ \t]+(?P<term>.+)")
_LONGEST_TERM = 5  # Words.
_ENDING = 2  # So many letters at the end of a word may change with its number, case or gender.
_SHORTEST_STEM = 4
# Scripts that have no spaces between words, or that join small words to the next: Hebrew, Arabic, Thai, CJK, Hangul.
_JOINED_SCRIPT = re.compile("[\u0590-\u06ff\u0e00-\u0eff\u1100-\u11ff\u3040-\u9fff\uac00-\ud7af]")


class TermStyle(Enum):
    """How a term is set off from what is said about it."""

    LIST = auto()
    PARAGRAPH = auto()
    TABLE = auto()
    HEADING = auto()


_DEFINITIONS = (
    (TermStyle.LIST, re.compile(_BULLET + _EMPHASISED)),
    (TermStyle.LIST, re.compile(_BULLET + r"(?P<term>[^:\uff1a=*\"“]{1,60}?)(?:[:\uff1a=]| [-\u2013—] )")),
    (TermStyle.PARAGRAPH, re.compile(r"(?P<indent>)" + _EMPHASISED)),
    (TermStyle.TABLE, re.compile(r"(?P<indent>)\|(?P<term>[^|]{1,80})\|")),
    (TermStyle.HEADING, _HEADING),
)


@dataclass(frozen=True, slots=True)
class Term:
    """A word or phrase that opens a definition."""

    text: str
    line: int  # Counted from 0.


@dataclass(frozen=True, slots=True)
class TermList:
    """Terms that stand side by side: in one list or table, or as headings of one level."""

    shape: TermStyle
    terms: list[Term]


@lru_cache(maxsize=8192)
def folded(text: str) -> str:
    """Return a text's words, in lower case, without accents, and with one space between them."""
    letters = (char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))
    return " ".join("".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in letters).split())


def mentions(folded_text: str, label: str) -> bool:
    """Tell whether a folded text has a label's words, perhaps with other endings."""
    words = folded(label).split()
    if not words:
        return False
    if _JOINED_SCRIPT.search(label):
        return all(word in folded_text for word in words)
    stems = [word[: max(len(word) - _ENDING, _SHORTEST_STEM)] for word in words]
    if not all(stem in folded_text for stem in stems):
        return False
    patterns = [re.escape(stem) + (r"\w{0,4}" if len(stem) > 2 and not stem.isdigit() else "") for stem in stems]
    return re.search(r"(?<![a-z0-9])" + " ".join(patterns) + r"(?![a-z0-9])", folded_text) is not None


def _blanked(text: str) -> str:
    """Return only the line breaks of a text."""
    return "\n" * text.count("\n")


def own_words(text: str) -> str:
    """Return a guideline with its worked examples and blocks of code blanked out. Every line keeps its number."""
    for example in worked_examples.found_in(text).values():
        text = text.replace(example, _blanked(example))
    return _FENCED.sub(lambda block: _blanked(block[0]), text)


def _terms(text: str) -> Iterator[tuple[tuple[TermStyle, int, int], Term]]:
    """Yield each term with what it shares with its neighbours: its shape, its depth, and the block that it is in."""
    lines = own_words(text).split("\n")
    section = 0
    block = 0
    for number, line in enumerate(lines):
        if _HEADING.match(line):
            section = block = number
        elif line[:1].strip() and not re.match(_BULLET + r"|\|", line):
            block = number
        next_line = lines[number + 1] if number + 1 < len(lines) else ""
        if re.fullmatch(r"\|[-:| ]+", next_line):  # This line is a table's header.
            continue
        for shape, pattern in _DEFINITIONS:
            if match := pattern.match(line):
                term = re.sub(r"\\(?=\W|_)|(?<!\\)[*`]", "", match["term"]).strip(" :\uff1a.")
                place = {TermStyle.HEADING: 0, TermStyle.PARAGRAPH: section}.get(shape, block)
                if any(char.isalnum() for char in term):
                    yield (shape, len(match["indent"]), place), Term(term, number)
                break


def term_lists(text: str) -> list[TermList]:
    """Return the terms that a guideline defines, in the groups in which they stand."""
    groups: dict[tuple[TermStyle, int, int], list[Term]] = defaultdict(list)
    for key, term in _terms(text):
        groups[key].append(term)
    return [TermList(shape, terms) for (shape, _, _), terms in groups.items()]


def after_term(line: str) -> str:
    """Return what a line says about the term that opens it."""
    match = next(filter(None, (pattern.match(line) for _, pattern in _DEFINITIONS)))
    return re.sub(r"^\s*(?:[:\uff1a=]|[-\u2013—] )", "", line[match.end() :]).strip()


def could_be_label(term: Term) -> bool:
    """Tell whether a term is short enough to be a label, and is no question."""
    return len(term.text.split()) <= _LONGEST_TERM and not term.text.endswith(("?", "\uff1f", "؟"))
