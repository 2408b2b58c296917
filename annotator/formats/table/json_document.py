"""The records of a file that is one JSON value: a list, a list under a key, or objects by their ids."""

import json
import re
from collections.abc import Iterator
from typing import Any

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import listed, quoted, suggestion
from annotator.formats.table import dotted_paths, jsonl
from annotator.formats.table.rows import OnBad, RowError, TableRow, raising

ENTRY, INDEX = "entry", "index"  # The unit of a row that stood under its id, and the column of pandas' row numbers.
_USUAL = ("data", "examples", "rows", "items", "records", "samples", "instances", "results")
_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"\s*([,\]]?)\s*")


def _skip(text: str, at: int) -> int:
    found = _SPACE.match(text, at)
    return found.end() if found else at


def _value(source: str, text: str, at: int, line: int) -> tuple[Any, int]:
    try:
        return jsonl.value_at(text, at)
    except json.JSONDecodeError as error:
        raise _malformed(source, error) from None
    except ValueError as error:
        raise InputError(f"{source}, line {line}: {error}") from None


def _malformed(source: str, error: json.JSONDecodeError) -> InputError:
    return InputError(
        f"{source}, line {error.lineno}, character {error.colno}: this is not JSON ({error.msg}). Correct it there."
    )


def _row(source: str, number: int, value: Any, unit: str, bad: OnBad) -> Iterator[TableRow]:
    if isinstance(value, dict | str):
        yield TableRow(source, number, value if isinstance(value, dict) else {"text": value}, True, unit)
    else:
        bad(RowError(TableRow(source, number, {"value": value}, True, unit), "this is not an object. Write it as {…}."))


def read(source: str, text: str, records: str | None, bad: OnBad = raising) -> Iterator[TableRow]:
    at = _skip(text, 0)
    if at == len(text):
        return
    if text[at] == "[" and not records:
        yield from _list(source, text, at, bad)
        return
    whole, end = _value(source, text, at, 1)
    if _skip(text, end) < len(text):
        yield from _run(source, text, at, bad)
    elif records:
        found = dotted_paths.lifted(TableRow(source, 1, whole, True), [records]).cells.get(records)
        if not isinstance(found, list | dict):
            known = suggestion(records, _lists(whole))
            raise InputError(f"{source} has no records under {quoted(records)}. {known}")
        yield from _records(source, found, bad)
    else:
        yield from _records(source, _find(source, whole), bad)


def _list(source: str, text: str, at: int, bad: OnBad) -> Iterator[TableRow]:
    """One record at a time, so that each has its line and a long list is never held as objects."""
    at = _skip(text, at + 1)
    line = 1
    counted = 0
    number = 0
    on_one_line = text.find("\n", at, len(text) - 2) < 0
    ended = text.startswith("]", at)
    at += ended
    while not ended:
        if not number % 256:
            advance(at, len(text))
        line = line + text.count("\n", counted, at)
        counted = at
        number = number + 1
        value, at = _value(source, text, at, line)
        place, unit = (number, "record") if on_one_line else (line, "line")
        if type(value) is dict:
            yield TableRow(source, place, value, True, unit)
        else:
            yield from _row(source, place, value, unit, bad)
        after = _SEPARATOR.match(text, at)
        if not after or not after[1]:
            raise _malformed(source, json.JSONDecodeError("Expecting ',' or ']'", text, _skip(text, at)))
        at = after.end()
        ended = after[1] == "]"
    if _skip(text, at) < len(text):
        raise _malformed(source, json.JSONDecodeError("Extra data", text, _skip(text, at)))


def _run(source: str, text: str, at: int, bad: OnBad) -> Iterator[TableRow]:
    """Objects that follow each other over several lines, as jq prints them."""
    line = 1
    counted = 0
    while at < len(text):
        advance(at, len(text))
        line = line + text.count("\n", counted, at)
        counted = at
        value, at = _value(source, text, at, line)
        yield from _row(source, line, value, "line", bad)
        at = _skip(text, at)


def _lists(value: Any, prefix: str = "") -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for key, one in value.items() if isinstance(value, dict) else ():
        if isinstance(one, list) and one and isinstance(one[0], dict) and not dotted_paths.is_chat(one):
            found[prefix + key] = one
        elif not prefix:
            found |= _lists(one, f"{key}.")
    return found


def _find(source: str, whole: Any) -> Any:
    if not isinstance(whole, dict):
        return [whole]
    if whole.keys() - {INDEX} == {"columns", "data"} and all(isinstance(one, list) for one in whole.values()):
        names = list(map(str, whole["columns"]))  # As pandas writes with orient="split".
        fits = [isinstance(one, list) and len(one) == len(names) for one in whole["data"]]
        return [
            dict(zip(names, one, strict=True)) if fit else one for one, fit in zip(whole["data"], fits, strict=True)
        ]
    lists = _lists(whole)
    usual = [key for key in lists if key.rpartition(".")[2] in _USUAL]
    if not usual and all(isinstance(one, dict) for one in whole.values()) and (len(whole) > 1 or not lists):
        return whole
    if len(keys := usual or list(lists)) > 1:
        raise InputError(f"{source}: the records could be under any of {listed(keys)}. Choose with --records.")
    return lists[keys[0]] if keys else [whole]


def _records(source: str, found: list[Any] | dict[str, Any], bad: OnBad) -> Iterator[TableRow]:
    if isinstance(found, dict):
        first = next(iter(found.values()), None)
        index = [str(n) for n in range(len(first))] if isinstance(first, dict) else []
        if not index or not all(isinstance(one, dict) and list(one) == index for one in found.values()):
            for number, (key, one) in enumerate(found.items(), 1):
                advance(number, len(found))
                yield TableRow(
                    source, number, {"id": key} | (one if isinstance(one, dict) else {"text": one}), True, ENTRY
                )
            return
        # As pandas writes unless told otherwise: column by column.
        found = [{INDEX: n} | {name: column[n] for name, column in found.items()} for n in index]
    for number, value in enumerate(found, 1):
        advance(number, len(found))
        yield from _row(source, number, value, "record", bad)
