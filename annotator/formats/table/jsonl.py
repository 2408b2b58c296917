"""JSON Lines: one object on each line."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from annotator.base.messages import Cure, Message
from annotator.base.words import quoted
from annotator.formats.table.rows import OnBad, RowError, TableRow, TypedNumber, raising
from annotator.model.values import storable, to_json

MAX_DEPTH = 100
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# Some readers end a line at these, though JSON allows them inside a string.
_LINE_BREAKS = str.maketrans({"\u2028": "\\u2028", "\u2029": "\\u2029", "\x85": "\\u0085"})
_ONE_ON_EACH_LINE = Cure(
    "Put one {{…}} on each line, or give --format json.",
    window="Put one {{…}} on each line, or choose its format under “Options”.",
)


class _RepeatedKeyError(ValueError):
    """An object has a key twice."""


def _fraction(text: str) -> TypedNumber | str:
    number = TypedNumber(text)
    return number if math.isfinite(number) else text


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        repeated = next(key for key in counts if counts[key] > 1)
        raise _RepeatedKeyError(f"the key {quoted(repeated)} stands twice. Correct the line.")
    return mapping


# NaN is what Python and pandas write for a missing value.
_scan = json.JSONDecoder(
    parse_float=_fraction, parse_constant=lambda name: None if name == "NaN" else name, object_pairs_hook=_object
).raw_decode


def _depth(value: Any) -> int:
    if isinstance(value, dict):
        return 1 + max(map(_depth, value.values()), default=0)
    if isinstance(value, list):
        return 1 + max(map(_depth, value), default=0)
    return 0


def _is_too_deep(value: Any, text: str, start: int, end: int) -> bool:
    """Tell whether a value is nested too deep. Counting the brackets of its text spares most values the walk."""
    return text.count("[", start, end) + text.count("{", start, end) > MAX_DEPTH and _depth(value) > MAX_DEPTH


def value_at(text: str, start: int) -> tuple[Any, int]:
    """Return the JSON value at `start`, and where it ends. A ValueError other than JSON's own holds a sentence."""
    try:
        value, end = _scan(text, start)
        is_nested = text.find("{", start + 1, end) >= 0 or text.find("[", start, end) >= 0
        if is_nested and _is_too_deep(value, text, start, end):
            raise RecursionError
    except (json.JSONDecodeError, _RepeatedKeyError):
        raise
    except RecursionError:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep. Flatten it.") from None
    except ValueError as error:  # Python's limit on digits. What follows its semicolon is advice for programmers.
        raise ValueError(f"{str(error).partition(';')[0]}. Correct the line.") from None
    has_escape = text.find("\\", start, end) >= 0
    if has_escape and _SURROGATE.search(text, start, end) and not storable(to_json(value)):
        raise ValueError("it holds half of a character, a lone \\ud800 to \\udfff. Remove that escape.")
    return value, end


def read(source: str, lines: Iterable[str], bad: OnBad = raising) -> Iterator[TableRow]:
    """Yield a row for each line that is not blank."""
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if not text:
            continue
        try:
            if text[0] == "[":
                raise ValueError(Message("this is a list, and not an object. {0}", _ONE_ON_EACH_LINE))
            cells, end = value_at(text, 0)
            if end < len(text):
                raise json.JSONDecodeError("Extra data", text, end)
            if not isinstance(cells, dict):
                raise ValueError("this is not an object. Put one {…} on each line.")
        except ValueError as error:
            problem = str(error)
            character = None
            if isinstance(error, json.JSONDecodeError):
                character = error.colno + line.index(text[0])
                problem = f"this is not JSON ({error.msg}). Put one whole object on each line."
            bad(RowError(TableRow(source, number, {"text": text}, True), problem, character))
        else:
            yield TableRow(source, number, cells, True)


def on_one_line(text: str) -> str:
    """Escape the characters in JSON at which some readers end a line."""
    return text if text.isascii() else text.translate(_LINE_BREAKS)


def line(row: Mapping[str, Any]) -> str:
    """Return a row as a line, with its end."""
    return on_one_line(to_json(row)) + "\n"


def write(rows: Iterable[Mapping[str, Any]], out: TextIO) -> int:
    """Write the rows, and return their number."""
    written = 0
    for row in rows:
        out.write(line(row))
        written += 1
    return written
