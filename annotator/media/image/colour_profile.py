"""Cuts a colour profile down to its colours."""

import struct

# Tone curves, primaries and look-up tables. The other tags name a maker, a device or a date.
_COLOUR_TAGS = (b"XYZ", b"TRC", b"A2B", b"B2A", b"D2B", b"B2D", b"wtpt", b"bkpt", b"chad", b"cicp")


def anonymous(profile: bytes) -> bytes:
    """Return an ICC profile with the same colours, and nothing that says where it came from."""
    (count,) = struct.unpack_from(">I", profile, 128)
    tags = sorted(struct.unpack_from(">4sII", profile, 132 + 12 * n) for n in range(count))
    kept = [(name, profile[at : at + size]) for name, at, size in tags if any(part in name for part in _COLOUR_TAGS)]
    # Readers expect a description, so an empty one stays, in the form of the profile's version.
    empty = b"mluc" + struct.pack(">III4sII", 0, 1, 12, b"enUS", 0, 28)
    kept.append((b"desc", empty if profile[8] >= 4 else b"desc" + struct.pack(">II", 0, 1) + bytes(79)))

    start = 132 + 12 * len(kept)
    table = b""
    body = b""
    offsets: dict[bytes, int] = {}
    for name, data in kept:
        if data not in offsets:
            offsets[data] = start + len(body)
            body += data + bytes(-len(data) % 4)
        table += struct.pack(">4sII", name, offsets[data], len(data))
    header = struct.pack(">I4x16s12x4s24x16s48x", start + len(body), profile[8:24], b"acsp", profile[64:80])
    return header + struct.pack(">I", len(kept)) + table + body
