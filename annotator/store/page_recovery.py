"""Reads the rows that are left in a damaged SQLite file, page by page, with no help from its schema or its trees.

The layout is that of https://www.sqlite.org/fileformat2.html.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from annotator.base.files import unreadable
from annotator.base.progress import advance

_PAGE_SIZES = (4096, 1024)  # Of a packet, and of a return. The header that says which may be gone.
_TABLE_LEAF = 0x0D
_LONGEST = 32 * 2**20  # Bytes of a row.
_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)  # By serial type.
_ID = 13 + 2 * 64  # The serial type of the longest text that can be an id.


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """With the place after it."""
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    return value << 8 | data[at + 8], at + 9


def _types(payload: bytes) -> tuple[list[int], int]:
    end, at = _varint(payload, 0)
    found = []
    while at < end:
        kind, at = _varint(payload, at)
        found.append(kind)
    return found, end


def _value(kind: int, data: bytes) -> Any:
    if kind >= 12:
        if kind % 2 == 0:
            raise ValueError("a blob")
        return data.decode()
    if kind == 7:
        return struct.unpack(">d", data)[0]
    return None if kind == 0 else kind - 8 if kind >= 8 else int.from_bytes(data, signed=True)


def _row(file: BinaryIO, page: bytes, at: int, widths: set[int]) -> tuple[Any, ...] | None:
    size = len(page)
    (length, at) = _varint(page, at)
    at = _varint(page, at)[1]
    least = (size - 12) * 32 // 255 - 23
    local = length if length <= size - 35 else least + (length - least) % (size - 4)
    local = local if local <= size - 35 else least
    payload = bytearray(page[at : at + local])
    kinds, start = _types(bytes(payload))
    sizes = [(kind - 12) // 2 if kind >= 12 else _SIZES[kind] for kind in kinds]
    if len(kinds) not in widths or not 13 < kinds[0] <= _ID or start + sum(sizes) != length or length > _LONGEST:
        return None
    following = page[at + local : at + local + 4]
    while len(payload) < length:
        file.seek((int.from_bytes(following) - 1) * size)
        if len(more := file.read(size)) < size:
            return None
        following = more[:4]
        payload += more[4:]
    values = []
    for kind, width in zip(kinds, sizes, strict=True):
        values.append(_value(kind, bytes(payload[start : start + width])))
        start += width
    return tuple(values)


def rows(path: Path, widths: set[int]) -> Iterator[tuple[Any, ...]]:
    """Those with so many columns, of which the first could be an id. A row can come twice."""
    try:
        with path.open("rb") as file:
            total = path.stat().st_size
            for size in _PAGE_SIZES:
                for offset in range(size, total - size + 1, size):
                    advance(offset, total)
                    file.seek(offset)
                    if (page := file.read(size))[0] != _TABLE_LEAF:
                        continue
                    for at in range(8, min(8 + 2 * int.from_bytes(page[3:5]), size), 2):
                        with suppress(IndexError, ValueError, OSError, struct.error):
                            if row := _row(file, page, int.from_bytes(page[at : at + 2]), widths):
                                yield row
    except OSError as error:
        raise unreadable(path, error) from error
