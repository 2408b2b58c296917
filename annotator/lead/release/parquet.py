"""Writes a table as Parquet with its media inside, so that the Hugging Face Hub can show them."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from json import loads
from pathlib import Path
from typing import Any

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.lead.release.table_lines import TableLines
from annotator.lead.release.tables import ReleaseColumn

_GROUP_BYTES = 64 * 2**20


def require() -> None:
    """Refuse to go on unless pyarrow is installed."""
    if not find_spec("pyarrow"):
        raise InputError("Parquet needs pyarrow. Install it with `pip install pyarrow`, or release without Parquet.")


def _arrow_type(column: ReleaseColumn) -> Any:
    import pyarrow as pa

    if column.parts:
        return pa.list_(pa.struct([(part.name, _arrow_type(part)) for part in column.parts]))
    if column.type.is_media:
        return pa.struct([("bytes", pa.binary()), ("path", pa.string())])
    single = pa.type_for_alias(column.type.value)
    return pa.list_(single) if column.many else single


def _embed(row: dict[str, Any], columns: Sequence[ReleaseColumn], folder: Path) -> int:
    """Put media in place of their paths in a row, and return their size in bytes."""
    size = 0
    for column in columns:
        if column.parts:
            size += sum(_embed(record, column.parts, folder) for record in row[column.name])
        elif column.type.is_media and (path := row[column.name]):
            row[column.name] = {"bytes": (folder / path).read_bytes(), "path": path}
            size += len(row[column.name]["bytes"])
    return size


def _row_groups(lines: TableLines, columns: Sequence[ReleaseColumn], folder: Path) -> Iterator[list[dict[str, Any]]]:
    group = list[dict[str, Any]]()
    size = 0
    for done, line in enumerate(lines, 1):
        advance(done, len(lines))
        group.append(loads(line))
        size += len(line) + _embed(group[-1], columns, folder)
        if size > _GROUP_BYTES or done == len(lines):
            yield group
            group = []
            size = 0


def write(path: Path, lines: TableLines, columns: Sequence[ReleaseColumn], folder: Path) -> None:
    """Write JSON Lines as a Parquet file. Their media are read from `folder`."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([(column.name, _arrow_type(column)) for column in columns])
    with path.open("wb") as out, pq.ParquetWriter(out, schema) as writer:
        for group in _row_groups(lines, columns, folder):
            writer.write_table(pa.Table.from_pylist(group, schema))
