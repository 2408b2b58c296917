"""Writes a table about the raters, such as their hours, and logs it as an export."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from annotator.base.errors import InputError
from annotator.formats.out import table_writer
from annotator.formats.out.staging import staged
from annotator.store.file import File
from annotator.store.key import ledger


def write(
    file: File, what: str, path: Path, columns: Sequence[str], rows: Sequence[dict[str, Any]], *, replace: bool
) -> None:
    """Write the rows as CSV or Excel. `what` names the table in the history."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise InputError(f"{path} names no format that this table can be written in. End its name in .csv or .xlsx.")
    with file.writing(), staged(path, replace=replace) as stage:
        table_writer.write(stage.file, suffix, iter(rows), lambda: columns)
        ledger.record(file, "export", what=what, path=str(path.absolute()), rows=len(rows))
