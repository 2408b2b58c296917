"""Reads the quality settings of a lossy WebP image, which Pillow does not report. RFC 6386, sections 7 and 19.2."""

from typing import NamedTuple

_HEADER_BYTES = 128  # More than the fields below can take.


class Header(NamedTuple):
    """What a key frame's header says of the encoder's settings."""

    settings: str  # Those that do not depend on the picture.
    quantiser: float  # From 0, the finest, to 127.


class _Bits:
    """The boolean decoder, for fields whose bits are all coded at even odds."""

    def __init__(self, data: bytes) -> None:
        self._value = int.from_bytes(data[:_HEADER_BYTES].ljust(_HEADER_BYTES, b"\0"))
        self._unread = 8 * (_HEADER_BYTES - 1)
        self._range = 255

    def unsigned(self, width: int) -> int:
        """Read a number of so many bits."""
        number = 0
        for _ in range(width):
            split = (self._range + 1) // 2
            number *= 2
            if self._value >= split << self._unread:
                number += 1
                self._value -= split << self._unread
                self._range -= split
            else:
                self._range = split
            shift = 8 - self._range.bit_length()
            self._range <<= shift
            self._unread -= shift
        return number

    def optional_signed(self, width: int) -> int:
        """Read a flag and, if it is set, a number with its sign."""
        if not self.unsigned(1):
            return 0
        size = self.unsigned(width)
        return -size if self.unsigned(1) else size


def read_header(frame: bytes) -> Header:
    """Read a key frame's header as far as its quantiser. Of several segments' quantisers, take the mid-range."""
    bits = _Bits(frame[10:])
    bits.unsigned(2)  # Colour space and clamping.
    segments = [0]
    absolute = 0
    if bits.unsigned(1):
        has_map = bits.unsigned(1)
        if bits.unsigned(1):
            absolute = bits.unsigned(1)
            segments = [bits.optional_signed(7) for _ in range(4)]
            for _ in range(4):
                bits.optional_signed(6)  # A segment's filter level.
        for _ in range(3 if has_map else 0):
            if bits.unsigned(1):
                bits.unsigned(8)  # A probability of the segment map.
    filter_type = bits.unsigned(1)
    bits.unsigned(6)  # The filter level.
    sharpness = bits.unsigned(3)
    if bits.unsigned(1) and bits.unsigned(1):
        for _ in range(8):
            bits.optional_signed(6)  # An adjustment of the filter level.
    partitions = 2 ** bits.unsigned(2)
    base = 0 if absolute else bits.unsigned(7)
    return Header(
        settings=f"type {filter_type} sharpness {sharpness} partitions {partitions}",
        quantiser=max(0, base + (min(segments) + max(segments)) / 2),
    )
