"""The records of a file that is one JSON value: a list, a list under a key, or objects by their ids."""

import json
import re
from collections.abc import Iterator
from typing import Any

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.progress import advance
from annotator.base.words import listed, quoted, suggestion
from annotator.formats.table import dotted_paths, jsonl
from annotator.formats.table.rows import OnBad, RowError, TableRow, raising

ENTRY = "entry"  # The place_word of a row that stood under its id.
INDEX = "index"  # The column of pandas' row numbers.
_USUAL_RECORD_KEYS = ("data", "examples", "rows", "items", "records", "samples", "instances", "results")
_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"\s*([,\]]?)\s*")


def _skip(text: str, at: int) -> int:
    """Return the position of the first character from `at` that is not white space."""
    match = _SPACE.match(text, at)
    return match.end() if match else at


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


def _row(source: str, number: int, value: Any, place_word: str, bad: OnBad) -> Iterator[TableRow]:
    if isinstance(value, dict | str):
        yield TableRow(source, number, value if isinstance(value, dict) else {"text": value}, True, place_word)
    else:
        bad(
            RowError(
                TableRow(source, number, {"value": value}, True, place_word), "this is not an object. Write it as {…}."
            )
        )


def read(source: str, text: str, records: str | None, bad: OnBad = raising) -> Iterator[TableRow]:
    """Yield the records of a JSON text. `records` is the dotted path to them, where the user gave one."""
    at = _skip(text, 0)
    if at == len(text):
        return
    if text[at] == "[" and not records:
        yield from _list(source, text, at, bad)
        return
    document, end = _value(source, text, at, 1)
    if _skip(text, end) < len(text):
        yield from _concatenated(source, text, at, bad)
    elif records:
        content = dotted_paths.with_nested_cells(TableRow(source, 1, document, True), [records]).cells.get(records)
        if not isinstance(content, list | dict):
            known = suggestion(records, _lists(document))
            raise InputError(f"{source} has no records under {quoted(records)}. {known}")
        yield from _records(source, content, bad)
    else:
        yield from _records(source, _find(source, document), bad)


def _list(source: str, text: str, at: int, bad: OnBad) -> Iterator[TableRow]:
    """Yield a list's records one at a time, so that each has its line and a long list is never held as objects."""
    at = _skip(text, at + 1)
    line = 1
    counted = 0
    number = 0
    on_one_line = text.find("\n", at, len(text) - 2) < 0
    place_word = "record" if on_one_line else "line"
    ended = text.startswith("]", at)
    if ended:
        at += 1
    while not ended:
        if not number % 256:
            advance(at, len(text))
        line += text.count("\n", counted, at)
        counted = at
        number += 1
        value, at = _value(source, text, at, line)
        place = number if on_one_line else line
        if type(value) is dict:
            yield TableRow(source, place, value, True, place_word)
        else:
            yield from _row(source, place, value, place_word, bad)
        after = _SEPARATOR.match(text, at)
        if not after or not after[1]:
            raise _malformed(source, json.JSONDecodeError("Expecting ',' or ']'", text, _skip(text, at)))
        at = after.end()
        ended = after[1] == "]"
    if _skip(text, at) < len(text):
        raise _malformed(source, json.JSONDecodeError("Extra data", text, _skip(text, at)))


def _concatenated(source: str, text: str, at: int, bad: OnBad) -> Iterator[TableRow]:
    """Yield objects that follow each other over several lines, as jq prints them."""
    line = 1
    counted = 0
    while at < len(text):
        advance(at, len(text))
        line += text.count("\n", counted, at)
        counted = at
        value, at = _value(source, text, at, line)
        yield from _row(source, line, value, "line", bad)
        at = _skip(text, at)


def _lists(value: Any, prefix: str = "") -> dict[str, list[Any]]:
    """Return the lists of objects in the top two levels of a value, by their dotted paths."""
    lists: dict[str, list[Any]] = {}
    for key, child in value.items() if isinstance(value, dict) else ():
        if isinstance(child, list) and child and isinstance(child[0], dict) and not dotted_paths.is_chat(child):
            lists[prefix + key] = child
        elif not prefix:
            lists |= _lists(child, f"{key}.")
    return lists


def _find(source: str, document: Any) -> Any:
    """Return the part of a document that holds its records."""
    if not isinstance(document, dict):
        return [document]
    if document.keys() - {INDEX} == {"columns", "data"} and all(isinstance(value, list) for value in document.values()):
        names = list(map(str, document["columns"]))  # As pandas writes with orient="split".
        return [
            dict(zip(names, row, strict=True)) if isinstance(row, list) and len(row) == len(names) else row
            for row in document["data"]
        ]
    lists = _lists(document)
    usual = [key for key in lists if key.rpartition(".")[2] in _USUAL_RECORD_KEYS]
    if not usual and all(isinstance(value, dict) for value in document.values()) and (len(document) > 1 or not lists):
        return document
    keys = usual or list(lists)
    if len(keys) > 1:
        cure = Cure("Choose with --records.", window="Type one under “Options”.")
        raise InputError(Message("{0}: the records could be under any of {1}. {2}", source, listed(keys), cure))
    return lists[keys[0]] if keys else [document]


def _records(source: str, records: list[Any] | dict[str, Any], bad: OnBad) -> Iterator[TableRow]:
    """Yield the rows of a list, of objects by their ids, or of columns by their names."""
    if isinstance(records, dict):
        first = next(iter(records.values()), None)
        index = [str(n) for n in range(len(first))] if isinstance(first, dict) else []
        if not index or not all(isinstance(value, dict) and list(value) == index for value in records.values()):
            for number, (key, value) in enumerate(records.items(), 1):
                advance(number, len(records))
                cells = value if isinstance(value, dict) else {"text": value}
                yield TableRow(source, number, {"id": key} | cells, True, ENTRY)
            return
        # As pandas writes unless told otherwise: column by column.
        records = [{INDEX: n} | {name: column[n] for name, column in records.items()} for n in index]
    for number, value in enumerate(records, 1):
        advance(number, len(records))
        yield from _row(source, number, value, "record", bad)
