"""Reaches into nested JSON by dotted paths, such as `choices.0.text`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from annotator.formats.table.rows import TableRow

_INDEXED = 3  # A longer list of objects is one value.
_ABSENT = object()


def is_chat(value: object) -> bool:
    """Whether a value is a list of messages with roles."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(one, dict) and one.keys() & {"role", "from"} for one in value)
    )


def leaves(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, dict) and value:
        inner = value.items()
    elif isinstance(value, list) and 0 < len(value) <= _INDEXED and isinstance(value[0], dict) and not is_chat(value):
        inner = dict(enumerate(value)).items()
    else:
        return {name: value}
    return {path: leaf for key, one in inner for path, leaf in leaves(f"{name}.{key}", one).items()}


def _at(value: Any, path: str) -> Any:
    if not path:
        return value
    keyed: Mapping[str, Any] = (
        value
        if isinstance(value, dict)
        else {str(n): one for n, one in enumerate(value)}
        if isinstance(value, list)
        else {}
    )
    # A key may hold dots of its own, as in `gpt-3.5`.
    found = (_at(one, path[len(key) + 1 :]) for key, one in keyed.items() if f"{path}.".startswith(f"{key}."))
    return next((one for one in found if one is not _ABSENT), _ABSENT)


def lifted(row: TableRow, paths: Collection[str]) -> TableRow:
    """The row with the values at these paths as cells of their own, and their neighbours likewise."""
    found = {path: value for path in paths if path not in row.cells and (value := _at(row.cells, path)) is not _ABSENT}
    if not found:
        return row
    cells: dict[str, Any] = {}
    for name, value in row.cells.items():
        cells |= leaves(name, value) if any(path.startswith(f"{name}.") for path in found) else {name: value}
    return replace(row, cells=cells | found)
