"""Turns the typed values of Parquet files and DataFrames into those that JSON has."""

import hashlib
import math
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any

from annotator.formats.table.rows import Embedded

_ENDINGS = {
    b"\x89PNG": "png",
    b"\xff\xd8\xff": "jpg",
    b"GIF8": "gif",
    b"II*\0": "tif",
    b"MM\0*": "tif",
    b"BM": "bmp",
    b"fLaC": "flac",
    b"OggS": "ogg",
    b"ID3": "mp3",
    b"\xff": "mp3",
}
_CONTAINED = {b"WEBP": "webp", b"WAVE": "wav", b"avif": "avif", b"M4A ": "m4a"}


def _bytes(data: bytes, name: str | None = None) -> str:
    if not name and b"\0" not in data:
        try:
            return data.decode()
        except UnicodeDecodeError:
            pass
    ending = _CONTAINED.get(data[8:12]) or next((one for mark, one in _ENDINGS.items() if data.startswith(mark)), "bin")
    return Embedded(name if name and "." in name else f"{hashlib.sha256(data).hexdigest()[:16]}.{ending}", data)


def moment(value: date | time) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value.isoformat()


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, bytes):
        return _bytes(value)
    if isinstance(value, Mapping):
        if value.keys() == {"bytes", "path"}:  # An image or a clip, as Hugging Face stores it.
            return _bytes(value["bytes"], value["path"]) if value["bytes"] else value["path"]
        return {str(key): plain(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [plain(one) for one in value]
    if isinstance(value, date | time):
        return moment(value)
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)
