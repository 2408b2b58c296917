"""One JSON document, written as its parts come."""

import json
from collections.abc import Iterator
from typing import TextIO

# pycocotools and SQuAD's scripts open a file in the system's encoding, and ASCII is part of every one.
_ascii = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def _write(value: object, out: TextIO) -> None:
    if isinstance(value, Iterator):
        out.write("[")
        for index, part in enumerate(value):
            out.write(",\n" if index else "\n")
            _write(part, out)
        out.write("\n]")
    elif isinstance(value, dict) and any(isinstance(part, Iterator) for part in value.values()):
        for index, (key, part) in enumerate(value.items()):
            out.write(f"{',' if index else '{'}{_ascii(key)}:")
            _write(part, out)
        out.write("}")
    else:
        out.write(_ascii(value))


def write(value: object, out: TextIO) -> None:
    """Write a value as JSON. An iterator becomes a list, with an entry on each line."""
    _write(value, out)
    out.write("\n")
