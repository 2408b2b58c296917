"""study.toml, and the guideline that it names."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from annotator.base.errors import FileError, InputError
from annotator.base.files import replacing
from annotator.formats.table.rows import lines
from annotator.formats.table.streams import EncodingError


def text_of(path: Path) -> str:
    """Read a text file, with each line ending in LF."""
    try:
        return "".join(line.rstrip("\r\n") + "\n" for line in lines(path))
    except EncodingError as error:  # Its own cure is to name the encoding, which only a table allows.
        raise EncodingError(path, error.line, error.encoding, "Save the file as UTF-8.") from None


def read(path: Path) -> tuple[dict[str, Any], str | None, Path]:
    """Return the settings, the guideline's text if they name one, and the folder of that text's media."""
    try:
        table = json.loads(json.dumps(tomllib.loads(text_of(path)), default=str))  # Dates become text.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line; text goes in plain quotes.") from None
    name = table.pop("guideline", None)
    if name is None:
        return table, None, path.parent
    if not isinstance(name, str):
        raise InputError(f'{path}: `guideline` names a Markdown file beside it. Write guideline = "guideline.md".')
    try:
        guideline = path.parent / name.replace("\\", "/")
        return table, text_of(guideline), guideline.parent
    except FileError as error:
        raise FileError(f"{path}, `guideline`: {error}") from None


def write(path: Path, table: Mapping[str, Any], *, replace: bool) -> None:
    """Write settings as TOML, without their empty tables."""
    if path.suffix != ".toml" or (path.exists() and not replace):
        raise FileError(f"{path} exists already, or does not end in .toml. Choose another name.")
    with replacing(path) as scratch:
        scratch.write_text(tomli_w.dumps({key: value for key, value in table.items() if value != {}}), encoding="utf-8")
