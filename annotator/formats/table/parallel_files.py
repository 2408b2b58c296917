"""Recognises files and folders that run side by side: the same items in each, from one system each."""

import re
from collections.abc import Sequence
from pathlib import Path

from annotator.base.errors import InputError
from annotator.formats.table import folder, table_reader
from annotator.model.sources import TableFile

SOURCE = re.compile(r"(?<![a-z])(src|sources?|prompts?|inputs?|questions?|items)(?![a-z])", re.IGNORECASE)
_SPLIT = re.compile(r"train(ing)?|test(ing)?|dev|val(id(ation)?)?|images|labels|masks", re.IGNORECASE)
_SHARED = 0.8  # Of the names in the smaller of two folders.
_MOST = 40  # Systems.


def _names(path: Path) -> set[tuple[str, str | None]]:
    return {
        (folder.without(path.name, file.relative_to(path).with_suffix("").as_posix()), folder.column_of(file))
        for file in folder.files(path)
    }


def same_names(folders: Sequence[Path]) -> bool:
    """Tell whether the folders hold files of the same names and kinds, but for each folder's own name."""
    if not 1 < len(folders) <= _MOST or not all(path.is_dir() and not _SPLIT.fullmatch(path.name) for path in folders):
        return False
    first = _names(folders[0])
    for other in map(_names, folders[1:]):
        shared = len(first & other)
        if not shared or shared < _SHARED * min(len(first), len(other)):
            return False
    return True


def line_for_line(files: Sequence[Path], items: TableFile) -> bool:
    """Tell whether these are text files that each have a line for each row of the items."""
    if len(files) > _MOST or any(file.suffix.lower() != ".txt" for file in files):
        return False
    try:
        tables = [items, *(TableFile(file, encoding=items.encoding) for file in files)]
        lengths = {sum(1 for _ in table_reader.read(file)) for file in tables}
    except InputError:  # Whoever takes the file in says what is wrong with it.
        return False
    return len(lengths) == 1 and min(lengths) > 1
