"""Writes a table in the format that a suffix names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from annotator.formats.out import csv_writer, parquet, xlsx
from annotator.formats.table import jsonl


def write(
    path: Path,
    suffix: str,
    rows: Iterable[Mapping[str, Any]],
    columns: Callable[[], Sequence[str]],
    titles: Mapping[str, str] | None = None,
    sheet: str | None = None,
    delimiter: str = ",",
) -> int:
    """Write the rows straight into `path`, which the caller has staged, and return their number.

    JSON Lines need no columns, so `columns` is not called for them. `titles` gives a column another heading in CSV
    and in a workbook, where two columns can have the same. `sheet` names a workbook's sheet.
    """
    if suffix == ".xlsx":
        return xlsx.write(rows, columns(), path, titles, sheet)
    if suffix == ".parquet":
        return parquet.write(rows, columns(), path)
    with path.open("w", encoding="utf-8", newline="") as out:
        if suffix == ".csv":
            return csv_writer.write(rows, columns(), out, titles, delimiter)
        return jsonl.write(rows, out)
