"""Removes the tags from an image's container, and leaves its pixels, colours and orientation as they are."""

import re
import struct
import zlib
from collections.abc import Callable

from annotator.media.image import colour_profile
from annotator.media.riff import riff

JPEG_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_JPEG_ICC_BYTES = 65_000
_PNG_KEPT = {b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"cICP", b"acTL", b"fcTL", b"fdAT"}
_WEBP_KEPT = {b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF"}
_WEBP_HAS_EXIF = 0x08
_WEBP_HAS_XMP = 0x04
_WEBP_HAS_ICC = 0x20
WEBP_HAS_ALPHA = 0x10


def _exif(orientation: int) -> bytes:
    """Return an EXIF block that holds the orientation alone."""
    return b"MM\0*" + struct.pack(">IHHHIH2xI", 8, 1, 0x0112, 3, 1, orientation, 0)


def _jpeg(data: bytes, orientation: int, profile: bytes) -> bytes:
    def segment(marker: int, body: bytes) -> bytes:
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    head = [b"\xff\xd8"]
    parts = []
    at = 2
    # What follows the end marker, such as a second picture, is dropped.
    while (match := JPEG_MARKER.search(data, at)) and (marker := match[0][1]) != 0xD9:
        at = match.end() + struct.unpack_from(">H", data, match.end())[0]
        body = data[match.end() + 2 : at]
        if marker == 0xE0 and body.startswith(b"JFIF\0"):
            head.append(segment(marker, b"JFIF\0" + struct.pack(">BBBHHBB", 1, 1, 0, 1, 1, 0, 0)))
        elif marker == 0xEE and body.startswith(b"Adobe"):
            parts.append(segment(marker, body[:12]))  # It says how the colours are coded.
        elif marker == 0xDA:
            following = JPEG_MARKER.search(data, at)
            at = following.start() if following else len(data)
            parts.append(data[match.start() : at])
        elif marker < 0xE0:
            parts.append(segment(marker, body))
    if orientation != 1:
        head.append(segment(0xE1, b"Exif\0\0" + _exif(orientation)))
    pieces = [profile[n : n + _JPEG_ICC_BYTES] for n in range(0, len(profile), _JPEG_ICC_BYTES)]
    head += [segment(0xE2, b"ICC_PROFILE\0" + bytes([n, len(pieces)]) + piece) for n, piece in enumerate(pieces, 1)]
    return b"".join([*head, *parts, b"\xff\xd9"])


def _png(data: bytes, orientation: int, profile: bytes) -> bytes:
    def chunk(name: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    parts = [data[:8]]
    at = 8
    name = b""
    while at < len(data) and name != b"IEND":
        size, name = struct.unpack_from(">I4s", data, at)
        if name in _PNG_KEPT:
            parts.append(data[at : at + size + 12])
        if name == b"IHDR" and profile:
            parts.append(chunk(b"iCCP", b"icc\0\0" + zlib.compress(profile)))
        if name == b"IHDR" and orientation != 1:
            parts.append(chunk(b"eXIf", _exif(orientation)))
        at += size + 12
    return b"".join(parts)


def _webp(data: bytes, orientation: int, profile: bytes) -> bytes:
    chunks: list[tuple[bytes, bytes]] = []
    at = 12
    end = min(len(data), 8 + struct.unpack_from("<I", data, 4)[0])
    while at < end:
        name, size = struct.unpack_from("<4sI", data, at)
        body = data[at + 8 : at + 8 + size]
        if name == b"VP8X":
            flags = body[0] & ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP | _WEBP_HAS_ICC)
            if orientation != 1:
                flags |= _WEBP_HAS_EXIF
            if profile:
                flags |= _WEBP_HAS_ICC
            chunks.append((name, bytes([flags]) + body[1:]))
            if profile:
                chunks.append((b"ICCP", profile))
        elif name in _WEBP_KEPT:
            chunks.append((name, body))
        at += 8 + size + size % 2
    if orientation != 1:
        chunks.append((b"EXIF", _exif(orientation)))
    return riff(b"WEBP", chunks)


def _gif(data: bytes, orientation: int, profile: bytes) -> bytes:
    def palette_bytes(flags: int) -> int:
        return 3 << ((flags & 7) + 1) if flags & 0x80 else 0

    at = 13 + palette_bytes(data[10])
    parts = [data[:at]]
    while at < len(data) and data[at] != 0x3B:
        start = at
        is_picture = data[at] == 0x2C
        at += 11 + palette_bytes(data[at + 9]) if is_picture else 2
        while data[at]:
            at += data[at] + 1
        at += 1
        # Of the extensions, timing and looping stay.
        if is_picture or data[start + 1] == 0xF9 or data[start + 3 : start + 14] == b"NETSCAPE2.0":
            parts.append(data[start:at])
    return b"".join([*parts, b";"])


_STRIPPERS: dict[str, Callable[[bytes, int, bytes], bytes]] = {"JPEG": _jpeg, "PNG": _png, "WEBP": _webp, "GIF": _gif}
FORMATS = tuple(_STRIPPERS)


def strip(data: bytes, pillow_format: str, orientation: int, profile: bytes | None) -> bytes:
    """Return an image with no tags but its orientation and an anonymous copy of its colour profile."""
    return _STRIPPERS[pillow_format](data, orientation, colour_profile.anonymous(profile) if profile else b"")
