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
_LONGEST_ROW = 32 * 2**20  # Bytes of a row.
_VALUE_SIZES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0)  # By serial type.
_LONGEST_ID = 13 + 2 * 64  # The serial type of the longest text that can be an id.


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """Return the variable-length integer at an offset, and the offset after it."""
    value = 0
    for end in range(offset, offset + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    return value << 8 | data[offset + 8], offset + 9


def _serial_types(payload: bytes) -> tuple[list[int], int]:
    """Return the serial type of each column of a record, and the offset of its first value."""
    header_end, offset = _varint(payload, 0)
    serial_types = []
    while offset < header_end:
        serial_type, offset = _varint(payload, offset)
        serial_types.append(serial_type)
    return serial_types, header_end


def _size_of(serial_type: int) -> int:
    return (serial_type - 12) // 2 if serial_type >= 12 else _VALUE_SIZES[serial_type]


def _value(serial_type: int, data: bytes) -> Any:
    if serial_type >= 12:
        if serial_type % 2 == 0:
            raise ValueError("a blob")
        return data.decode()
    if serial_type == 7:
        return struct.unpack(">d", data)[0]
    if serial_type == 0:
        return None
    if serial_type >= 8:  # The constants 0 and 1, which take no bytes.
        return serial_type - 8
    return int.from_bytes(data, signed=True)


def _bytes_on_page(length: int, page_size: int) -> int:
    """Return how much of a record lies on its own page. The rest is on overflow pages."""
    most = page_size - 35
    if length <= most:
        return length
    least = (page_size - 12) * 32 // 255 - 23
    local = least + (length - least) % (page_size - 4)
    return local if local <= most else least


def _row(file: BinaryIO, page: bytes, offset: int, widths: set[int]) -> tuple[Any, ...] | None:
    """Read the cell at an offset of a page. Return None unless it is a whole row of the kind that is looked for."""
    page_size = len(page)
    length, offset = _varint(page, offset)
    _, offset = _varint(page, offset)  # The rowid.
    local = _bytes_on_page(length, page_size)
    payload = bytearray(page[offset : offset + local])
    serial_types, start = _serial_types(bytes(payload))
    if len(serial_types) not in widths or not 13 < serial_types[0] <= _LONGEST_ID:
        return None
    sizes = [_size_of(serial_type) for serial_type in serial_types]
    if start + sum(sizes) != length or length > _LONGEST_ROW:
        return None
    next_page = page[offset + local : offset + local + 4]
    while len(payload) < length:
        file.seek((int.from_bytes(next_page) - 1) * page_size)
        overflow = file.read(page_size)
        if len(overflow) < page_size:
            return None
        next_page = overflow[:4]
        payload += overflow[4:]
    values = []
    for serial_type, size in zip(serial_types, sizes, strict=True):
        values.append(_value(serial_type, bytes(payload[start : start + size])))
        start += size
    return tuple(values)


def _rows_of_page(file: BinaryIO, page: bytes, widths: set[int]) -> Iterator[tuple[Any, ...]]:
    cell_count = int.from_bytes(page[3:5])
    for pointer in range(8, min(8 + 2 * cell_count, len(page)), 2):
        with suppress(IndexError, ValueError, OSError, struct.error):
            if row := _row(file, page, int.from_bytes(page[pointer : pointer + 2]), widths):
                yield row


def rows(path: Path, widths: set[int]) -> Iterator[tuple[Any, ...]]:
    """Yield the rows whose number of columns is in `widths`, and whose first could be an id. A row can come twice."""
    try:
        with path.open("rb") as file:
            total = path.stat().st_size
            for page_size in _PAGE_SIZES:
                for offset in range(page_size, total - page_size + 1, page_size):
                    advance(offset, total)
                    file.seek(offset)
                    page = file.read(page_size)
                    if page[0] == _TABLE_LEAF:
                        yield from _rows_of_page(file, page, widths)
    except OSError as error:
        raise unreadable(path, error) from error
