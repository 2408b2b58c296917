"""Makes a tool's arguments and results readable as plain text, and cuts long texts into pieces."""

import json
import re
from collections.abc import Iterator
from typing import Any

_PIECE_CHARACTERS = 2000
_PIECE_LINES = re.compile(r"(?:[^\n]*\n){1,20}")
_INLINE_LIST = 60  # Characters. A shorter list of plain values stays on one line.
_DEEPEST = 12  # Levels of nesting. What is deeper is shown as JSON.
_INDENTED_JSON = range(61, 100_000)  # Characters. A shorter line is read at a glance, and a longer one is slow.
# A string, an object or a short list of numbers with nothing to indent, a sign, or another value.
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|\{\}|\[[\d ,.-]{0,60}\]|[{}\[\],:]|[^\s{}\[\],:"]+')
_ESCAPE_CODE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]"  # Colours and cursor moves.
    r"|\][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # Titles and links.
    r"|[()][0-9A-B]|[=>78M])"
)
# Characters that Qt would drop, or give a meaning of its own.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\u2028\u2029\ufeff\ufffc\ufdd0\ufdd1]")
_CONTROL_PICTURES = 0x2400
# One line that reads as `readable` writes something other than a string.
_OTHER_VALUE = re.compile(
    r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|NaN|-?Infinity|true|false|null"
    r'|".*"|\[.*\]|\{.*\}'
    r"|- .*|[\w-]+: .*"  # An entry of a list or of an object.
)


def _stand_in(match: re.Match[str]) -> str:
    character = match[0]
    if character in "\r\u2028\u2029":
        return "\n"
    return chr(_CONTROL_PICTURES + ord(character)) if character < " " else "\ufffd"


def without_escape_codes(text: str) -> str:
    """Remove the codes with which a program colours a terminal."""
    return _ESCAPE_CODE.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Give every line the same ending, and put a visible sign in place of each control character."""
    return _UNPRINTABLE.sub(_stand_in, text.replace("\r\n", "\n"))


def as_json(value: Any, indent: int | None = None) -> str:
    """Return a value as JSON, with its letters as they are."""
    return json.dumps(value, ensure_ascii=False, indent=indent)


def may_be_json_line(text: str) -> bool:
    """Tell quickly whether a text looks like one line of JSON that would be easier to read indented."""
    return len(text) in _INDENTED_JSON and text[0] in "[{" and "\n" not in text.rstrip()


def indented_json(text: str) -> str:
    """Indent JSON, and return any other text as it is. Only spaces change, so 1.50 and a repeated key stay."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    tokens = []
    depth = 0
    for token in _JSON_TOKEN.findall(text):
        depth += (token in ("{", "[")) - (token in ("}", "]"))
        new_line = "\n" + "  " * min(depth, _DEEPEST)
        if token in ("{", "[", ","):
            tokens.append(token + new_line)
        elif token in ("}", "]"):
            tokens.append(new_line + token)
        else:
            tokens.append(": " if token == ":" else token)
    return "".join(tokens)


def _is_nested(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(entry, dict | list) for entry in value) or len(as_json(value)) > _INLINE_LIST
    return isinstance(value, dict) and bool(value)


def looks_like_other_type(text: str) -> bool:
    """Tell whether a string without its quotes would be taken for a number, a list or another type of value."""
    return _OTHER_VALUE.fullmatch(text.strip()) is not None


def readable(value: Any, depth: int = 0) -> str:
    """Return an argument's value, with JSON's quotes and escapes only where they show that it is a string.

    Nested values are indented, an entry to a line.
    """
    if isinstance(value, str) and value.strip() and not looks_like_other_type(value):
        return value
    if depth > _DEEPEST or not _is_nested(value):
        return as_json(value)
    if isinstance(value, list):
        return "\n".join("- " + readable(entry, depth + 1).replace("\n", "\n  ") for entry in value)
    lines = []
    for key, entry in value.items():
        shown = readable(entry, depth + 1)
        if _is_nested(entry) or "\n" in shown:
            lines.append(f"{key}:\n{shown}".replace("\n", "\n  "))
        else:
            lines.append(f"{key}: {shown}")
    return "\n".join(lines)


def pieces(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of pieces that are each quick to lay out. A line end between two belongs to neither."""
    start = 0
    while True:
        limit = start + _PIECE_CHARACTERS
        if limit >= len(text) and text.count("\n", start) < 20:
            yield start, len(text)
            return
        if lines := _PIECE_LINES.match(text, start, limit):
            yield start, lines.end() - 1
            start = lines.end()
        else:
            end = text.rfind(" ", limit - 200, limit) + 1 or limit
            yield start, end
            start = end
