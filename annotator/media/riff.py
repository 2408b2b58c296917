"""Reads and writes RIFF, the container of WAV and WebP files."""

import struct


def riff(kind: bytes, chunks: list[tuple[bytes, bytes]]) -> bytes:
    """Return a RIFF file of one kind, such as WAVE, with these named chunks."""
    body = b"".join(name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2) for name, data in chunks)
    return b"RIFF" + struct.pack("<I", len(body) + 4) + kind + body


def first_riff_chunks(body: bytes) -> dict[bytes, bytes]:
    """Return the first chunk of each name in a run of RIFF chunks."""
    chunks: dict[bytes, bytes] = {}
    at = 0
    while at + 8 <= len(body):
        name, size = struct.unpack_from("<4sI", body, at)
        chunks.setdefault(name, body[at + 8 : at + 8 + size])
        at += 8 + size + size % 2
    return chunks
