"""Removes the tags from Vorbis or Opus in Ogg. The sound's pages keep their positions, so no sample is lost."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from annotator.base.errors import InputError

_HEADER = struct.Struct("<4sBBqIIIB")
_FULL = 255  # A segment of this size is followed by more of its packet; a page holds this many segments.
_CONTINUES = 1
_FIRST = 2
# By the start of the first packet: how many packets precede the sound, and a comment packet with nothing in it.
_CODECS = {b"\x01vorbis": (3, b"\x03vorbis" + bytes(8) + b"\x01"), b"OpusHea": (2, b"OpusTags" + bytes(8))}
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class OggPage(NamedTuple):
    """One page of a stream. `sizes` is its table of segments, and `granule` its position in the sound."""

    flags: int
    granule: int
    sizes: bytes
    body: bytes


def read_pages(data: bytes) -> Iterator[OggPage]:
    """Yield the pages of a file. Refuse one that is broken or holds several streams."""
    at = 0
    while data.startswith(b"OggS", at):
        _, _, flags, granule, _, _, _, segments = _HEADER.unpack_from(data, at)
        if at and flags & _FIRST:
            raise InputError("it holds several streams. Save the sound alone, as one stream.")
        start = at + _HEADER.size + segments
        sizes = data[at + _HEADER.size : start]
        at = start + sum(sizes)
        if at > len(data):
            raise EOFError
        yield OggPage(flags, granule, sizes, data[start:at])
    if data.find(b"OggS", at) >= 0:
        raise ValueError("a page is broken")


def _packets(pages: Iterator[OggPage], wanted: int) -> list[bytes]:
    """Consume the pages that hold the next `wanted` packets, and return those packets."""
    packets = [bytearray()]
    for page in pages:
        at = 0
        for size in page.sizes:
            packets[-1] += page.body[at : at + size]
            at += size
            if size < _FULL:
                packets.append(bytearray())
        if len(packets) > wanted:
            break
    if len(packets) != wanted + 1 or packets.pop():
        raise ValueError("the headers do not end with a page")
    return list(map(bytes, packets))


def _paged(packet: bytes) -> Iterator[OggPage]:
    """Yield the pages that carry one header packet."""
    sizes = bytes([_FULL] * (len(packet) // _FULL) + [len(packet) % _FULL])
    for at in range(0, len(sizes), _FULL):
        granule = -1 if at + _FULL < len(sizes) else 0
        flags = _CONTINUES if at else 0
        yield OggPage(flags, granule, sizes[at : at + _FULL], packet[at * _FULL : (at + _FULL) * _FULL])


def _written(page: OggPage, number: int) -> bytes:
    """Return a page's bytes, with its number and its checksum."""
    raw = _HEADER.pack(b"OggS", 0, page.flags, page.granule, 0, number, 0, len(page.sizes)) + page.sizes + page.body
    # Ogg's checksum is zlib's with the bits in the other order, and without its two inversions.
    checksum = zlib.crc32(raw.translate(_REVERSED_BITS), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return raw[:22] + checksum.to_bytes(4).translate(_REVERSED_BITS) + raw[26:]


def strip(data: bytes) -> bytes:
    """Return the file with an empty comment packet, and with 0 for its stream's serial number."""
    pages = read_pages(data)
    first = next(pages)
    codec = _CODECS.get(first.body[:7])
    if codec is None:
        raise ValueError("neither Vorbis nor Opus")
    headers, no_comment = codec
    _, *setup = _packets(pages, headers - 1)
    kept = [first, *(page for packet in (no_comment, *setup) for page in _paged(packet)), *pages]
    return b"".join(_written(page, number) for number, page in enumerate(kept))
