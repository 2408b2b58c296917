"""study.toml, and the guideline that it names."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from annotator.base.errors import FileError, InputError
from annotator.base.files import replacing
from annotator.formats.table import streams, text_encoding
from annotator.formats.table.rows import lines
from annotator.model.sources import TableFile


def text_of(path: Path, encoding: str | None = None) -> str:
    """Read a text file, with each line ending in LF."""
    return "".join(line.rstrip("\r\n") + "\n" for line in lines(path, encoding))


def parsed(path: Path, encoding: str | None = None) -> dict[str, Any]:
    """Read a TOML file, with its dates as text."""
    # TOML is UTF-8, so no code page is guessed. PowerShell turns it into UTF-16 when it redirects it to a file.
    found = encoding or streams.encoding(TableFile(path))
    text = text_of(path, found if found.startswith("utf-") else text_encoding.UTF8)
    try:
        return dict(json.loads(json.dumps(tomllib.loads(text), default=str)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line; text goes in plain quotes.") from None


def read(path: Path, encoding: str | None = None) -> tuple[dict[str, Any], str | None, Path]:
    """Return the settings, the guideline's text if they name one, and the folder of that text's media.

    A known `encoding` spares loading the detector.
    """
    table = parsed(path, encoding)
    name = table.pop("guideline", None)
    if name is None:
        return table, None, path.parent
    if not isinstance(name, str):
        raise InputError(f'{path}: `guideline` names a Markdown file beside it. Write guideline = "guideline.md".')
    try:
        guideline = path.parent / name.replace("\\", "/")
        return table, text_of(guideline, encoding), guideline.parent
    except FileError as error:
        raise FileError(f"{path}, `guideline`: {error}") from None


def write(path: Path, table: Mapping[str, Any], *, replace: bool) -> None:
    """Write settings as TOML, without their empty tables."""
    if path.suffix != ".toml" or (path.exists() and not replace):
        raise FileError(f"{path} exists already, or does not end in .toml. Choose another name.")
    with replacing(path) as scratch:
        scratch.write_text(tomli_w.dumps({key: value for key, value in table.items() if value != {}}), encoding="utf-8")
