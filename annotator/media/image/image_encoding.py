"""Describes how a stored image is encoded, from its headers.

Whatever one encoder varies with the picture is left out: lengths, counts, fitted palettes and fitted Huffman tables.
"""

import io
import math
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import ExifTags, Image

from annotator.media.image import image_tags, images, webp_quality
from annotator.media.riff import first_riff_chunks
from annotator.media.traits import MediaTrait, fingerprint, yes_or_no

_JPEG_HUFFMAN = 0xC4
_JPEG_END = 0xD9
_JPEG_SCAN = 0xDA
_JPEG_QUANTISATION = 0xDB
_JPEG_RESTART = 0xDD
_JPEG_PROCESSES = {0xC0: "baseline", 0xC1: "extended", 0xC2: "progressive", 0xC9: "arithmetic", 0xCA: "arithmetic"}
_JPEG_SUBSAMPLING = {"11": "none", "111111": "4:4:4", "211111": "4:2:2", "221111": "4:2:0"}
_JPEG_STANDARD_CODE_LENGTHS = bytes([0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125])  # ITU-T T.81, table K.5.
_PNG_ANIMATION = {b"acTL", b"fcTL", b"fdAT"}
_PNG_COLOUR = {b"gAMA", b"cHRM", b"sRGB", b"cICP"}
_PNG_CHANNELS = {0: 1, 2: 3, 4: 2, 6: 4}  # By colour type. Rows of a palette image are not filtered.
_PNG_CHUNK_LIMITS = [2**power for power in range(12, 21)]
_PNG_ROWS_READ = 16
_ZLIB_LEVELS = ("0 or 1", "2 to 5", "6", "7 to 9")
_WEBP_MARGIN = math.log(1.5)  # At one quality setting, the picture moves the quantiser by a smaller factor.


def describe(data: bytes) -> list[MediaTrait]:
    """List the traits of an image's encoding."""
    with images.opened(data) as image:
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))  # `getexif` would decode a PNG.
        traits = [
            MediaTrait("colour profile", fingerprint(image.info.get("icc_profile") or b"")),
            MediaTrait("orientation tag", str(exif.get(ExifTags.Base.Orientation, "none"))),
        ]
        if image.format != "WEBP":  # Its encoder drops an alpha channel that the picture does not use.
            traits.append(MediaTrait("colour mode", image.mode))
        if getattr(image, "is_animated", False):
            traits.append(MediaTrait("loop count", str(image.info.get("loop", "none"))))
        if image.mode == "P" and image.palette:
            traits.append(_palette(bytes(image.palette.palette)))
        match image.format:
            case "JPEG":
                traits += _jpeg(data)
            case "PNG":
                traits += _png(data)
            case "WEBP":
                traits += _webp(data)
            case "GIF":
                traits += _gif(data)
        return traits


def _layout(names: Iterable[str]) -> str:
    """Name the kinds of part in the order in which each first comes."""
    return " ".join(dict.fromkeys(names))


def _palette(colours: bytes) -> MediaTrait:
    """Tell a fixed grid of colours, such as the web palette, from colours that were chosen for the picture."""
    distinct = set(zip(colours[0::3], colours[1::3], colours[2::3], strict=False))
    levels = max(len(set(colours[channel::3])) for channel in range(3))
    return MediaTrait("palette", "fixed" if len(distinct) >= 24 and levels <= 8 else "adaptive")


def _jpeg_segments(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 2
    while (match := image_tags.JPEG_MARKER.search(data, at)) and (marker := match[0][1]) != _JPEG_END:
        at = match.end() + int.from_bytes(data[match.end() : match.end() + 2])
        yield marker, data[match.end() + 2 : at]


def _jpeg(data: bytes) -> Iterator[MediaTrait]:
    segments = list(_jpeg_segments(data))
    bodies: dict[int, bytes] = defaultdict(bytes)
    for marker, body in segments:
        bodies[marker] += body
    for marker, process in _JPEG_PROCESSES.items():
        if frame := bodies.pop(marker, b""):
            yield MediaTrait("JPEG process", process)
            factors = frame[7::3].hex()
            yield MediaTrait("JPEG subsampling", _JPEG_SUBSAMPLING.get(factors, factors))
            yield MediaTrait("JPEG components", (frame[6::3] + frame[8::3]).hex())
    tables = bodies.pop(_JPEG_QUANTISATION, b"")
    yield MediaTrait("JPEG quantisation tables", fingerprint(tables), sum(tables))
    standard = _JPEG_STANDARD_CODE_LENGTHS in bodies.pop(_JPEG_HUFFMAN, b"")
    yield MediaTrait("JPEG Huffman tables", "standard" if standard else "optimised")
    yield MediaTrait("JPEG restart interval", str(int.from_bytes(bodies.pop(_JPEG_RESTART, b"")[:2])))
    yield MediaTrait("JPEG scans", fingerprint(bodies.pop(_JPEG_SCAN, b"")))
    yield MediaTrait("JPEG segment order", fingerprint(bytes(marker for marker, _ in segments)))
    yield MediaTrait("other JPEG segments", fingerprint(b"".join(bodies.values())))


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = 8
    while at + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        yield name, memoryview(data)[at + 8 : at + 8 + size]
        at += size + 12


def _png(data: bytes) -> Iterator[MediaTrait]:
    chunks = [(name, body) for name, body in _png_chunks(data) if name not in _PNG_ANIMATION]
    width, _, depth, colour_type, _, _, interlaced = struct.unpack_from(">IIBBBBB", chunks[0][1])
    pieces = [body for name, body in chunks if name == b"IDAT"]
    compressed = b"".join(pieces)
    yield MediaTrait("PNG bit depth", str(depth))
    yield MediaTrait("PNG interlacing", yes_or_no(interlaced))
    yield MediaTrait("PNG chunks", _layout(name.decode() for name, _ in chunks))
    colour_chunks = b"".join(body for name, body in chunks if name in _PNG_COLOUR)
    yield MediaTrait("PNG gamma and colour space", fingerprint(colour_chunks))
    yield MediaTrait("PNG compression level", _ZLIB_LEVELS[compressed[1] >> 6])
    # An encoder's chunk size shows only in a file that is long enough to be split.
    longest = max(map(len, pieces))
    for limit in _PNG_CHUNK_LIMITS:
        if len(compressed) > limit:
            relation = "up to" if longest <= limit else "over"
            yield MediaTrait("PNG chunk size", f"{relation} {limit // 1024} KB", variant=limit)
    if colour_type in _PNG_CHANNELS and depth >= 8 and not interlaced:
        yield from _png_filtering(compressed, width, _PNG_CHANNELS[colour_type] * depth // 8)


def _png_filtering(compressed: bytes, width: int, pixel_bytes: int) -> Iterator[MediaTrait]:
    """Say whether the encoder filters rows, unless the first rows would gain nothing by it."""
    row_bytes = 1 + width * pixel_bytes
    start = zlib.decompressobj().decompress(compressed, _PNG_ROWS_READ * row_bytes)
    rows = np.frombuffer(start, np.int8, len(start) // row_bytes * row_bytes).reshape(-1, row_bytes)
    if rows[:, 0].any():
        yield MediaTrait("PNG row filters", "yes")
        return
    plain = rows[:, 1:]
    filtered = plain[:, pixel_bytes:] - plain[:, :-pixel_bytes]
    if width > 2 and 2 * np.abs(filtered.astype(int)).sum() < np.abs(plain[:, pixel_bytes:].astype(int)).sum():
        yield MediaTrait("PNG row filters", "no")


def _webp(data: bytes) -> Iterator[MediaTrait]:
    chunks = first_riff_chunks(data[12:])
    if b"ANMF" in chunks:
        chunks = first_riff_chunks(chunks[b"ANMF"][16:])
    elif b"VP8X" not in chunks or not chunks[b"VP8X"][0] & image_tags.WEBP_HAS_ALPHA:
        yield MediaTrait("WebP extended header", yes_or_no(b"VP8X" in chunks))
    yield MediaTrait("WebP compression", "lossy" if b"VP8 " in chunks else "lossless")
    if b"VP8 " in chunks:
        header = webp_quality.read_header(chunks[b"VP8 "])
        yield MediaTrait("WebP filter settings", header.settings)
        yield MediaTrait("WebP quantiser", f"{header.quantiser:.0f}", math.log(header.quantiser + 2), _WEBP_MARGIN)


def _gif(data: bytes) -> Iterator[MediaTrait]:
    stream = io.BytesIO(data)
    version, flags, aspect = struct.unpack("<3x3s4xBxB", stream.read(13))
    if flags & 0x80:
        stream.read(6 << (flags & 7))  # The palette.
    while stream.read(1) == b"!":  # An extension.
        stream.read(1)
        while stream.read(int.from_bytes(stream.read(1))):
            pass
    frame_flags = stream.read(9)[8]
    # The low bits of both flags give a palette's size, which follows the picture.
    yield MediaTrait("GIF header", f"{version.decode('latin-1')} {flags & 0xF8:02x} {aspect}")
    yield MediaTrait("GIF interlacing", yes_or_no(frame_flags & 0x40))
    yield MediaTrait("GIF local palette", yes_or_no(frame_flags & 0x80))
