"""Colours source code, within a budget."""

import re
from html import escape

from annotator.media.text.budget import Budget

_MAX_LENGTH = 20_000
_TOKEN_CLASSES = ("Comment", "Keyword", "String", "Number", "Function", "Class", "Builtin", "Tag", "Word")
_UNITS_PER_LANGUAGE = 1000  # Its lexer has to be found and compiled.
_LONG_STRETCH = re.compile(r"[\w\s]{100,}")
_LONG_SPACE = re.compile(r"\s{200}")


def _cost(text: str) -> int:
    """Estimate the units that lexing takes. Lexers backtrack over long lines and stretches without punctuation."""
    stretches = [*_LONG_STRETCH.findall(text), *text.split("\n")]
    backtracking = sum(len(stretch) ** 2 for stretch in stretches) // 400
    comment_searches = text.count("/*") * len(text) // 1200  # A comment that never ends is searched to the last line.
    return len(text) // 2 + backtracking + comment_searches


def as_html(text: str, language: str, budget: Budget) -> str:
    """Give the code as HTML, without colours if the language is unknown or they would cost too much."""
    if not language or len(text) > _MAX_LENGTH or _LONG_SPACE.search(text):
        return escape(text)
    cost = _cost(text)
    if language not in budget.languages:
        cost += _UNITS_PER_LANGUAGE
    if cost > budget.highlighting_units:
        return escape(text)
    budget.highlighting_units -= cost
    budget.languages.add(language)
    return _coloured(text, language)


def _coloured(text: str, language: str) -> str:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=False)
    except ClassNotFound:
        return escape(text)
    parts = []
    for kind, part in lexer.get_tokens(text):
        name = next((name for name in _TOKEN_CLASSES if name in tuple(kind)), None)
        parts.append(f'<span class="{name.lower()}">{escape(part)}</span>' if name else escape(part))
    return "".join(parts)
