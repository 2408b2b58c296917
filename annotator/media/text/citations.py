"""Finds the citations of numbered passages in a text, such as [2], [1, 3] and [2-4]."""

import re
from typing import NamedTuple

from annotator.media.text.word_diff import Span

_RANGE = re.compile(r"(\d{1,4})(?: ?[-–] ?(\d{1,4}))?")
_BRACKETS = re.compile(rf"[\[【［]{_RANGE.pattern}(?:[,;，、،] ?{_RANGE.pattern})*[\]】］](?!\((?:https?|mailto):)")
_INLINE_CODE = re.compile(r"(?<!`)(`{1,3})(?!`)[^\n]{1,2000}?(?<!`)\1(?!`)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
_MAY_HAVE_BLOCKS = re.compile(r"```|~~~|    |\t")


class Citation(NamedTuple):
    """A number or a range within brackets, with the passages that it names, from 1."""

    span: Span  # With the bracket, where it stands next to one.
    passages: range


def _without_code(text: str) -> str:
    """Blank a text's code, and keep its length."""
    if _MAY_HAVE_BLOCKS.search(text):
        from markdown_it import MarkdownIt  # Here, so that a start with plain texts does not load it.

        lines = _LINE.findall(text)
        for token in MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text):
            if token.map and token.type in ("fence", "code_block"):
                block = slice(*token.map)
                lines[block] = [" " * len(line) for line in lines[block]]
        text = "".join(lines)
    return _INLINE_CODE.sub(lambda code: " " * len(code[0]), text)


def find(text: str, passage_count: int) -> list[Citation]:
    """Return the citations in a text, in order. A number without a passage is none, and nor is anything in code."""
    if not passage_count or not _BRACKETS.search(text):
        return []
    citations = []
    for brackets in _BRACKETS.finditer(_without_code(text)):
        for numbers in _RANGE.finditer(text, *brackets.span()):
            first = int(numbers[1])
            last = int(numbers[2] or first)
            if 1 <= first <= last <= passage_count:
                start = brackets.start() if numbers.start() == brackets.start() + 1 else numbers.start()
                end = brackets.end() if numbers.end() == brackets.end() - 1 else numbers.end()
                citations.append(Citation((start, end), range(first, last + 1)))
    return citations
