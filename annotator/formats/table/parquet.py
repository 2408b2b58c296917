"""Parquet files, with the images and clips that they embed."""

from collections.abc import Iterator
from typing import Any

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.formats.table import row_limits, streams, typed_values
from annotator.formats.table.rows import TableRow
from annotator.model.sources import TableFile

_BATCH = 256
_USUAL_RATIO = 20  # Of unpacked to packed bytes, at most.


def _check_stated_size(table: TableFile, groups: list[Any], size: int) -> None:
    streams.check_unpacked(table, size, sum(group.total_byte_size for group in groups))
    rows = sum(group.num_rows for group in groups)
    values = sum(group.column(n).num_values for group in groups for n in range(group.num_columns))
    row_limits.check_packed(table.path, size, rows, values)


def _batch_size(groups: list[Any], size: int) -> int:
    """Take fewer rows at a time from a file that may repeat one huge value in each of them."""
    largest = max((group.total_byte_size for group in groups), default=0)
    if largest <= _USUAL_RATIO * size:
        return _BATCH
    return int(max(1, min(_BATCH, streams.ANY_RATIO_UP_TO // largest)))


def read(table: TableFile) -> Iterator[TableRow]:
    """Yield the rows of a Parquet file, within the limits on its unpacked size."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError(
            f"{table.path} is a Parquet file, which needs pyarrow. Install it with: pip install pyarrow"
        ) from None
    source = str(table.path)
    number = 0
    with streams.raw(table) as (file, size):
        try:
            reader = pyarrow.parquet.ParquetFile(file)
            metadata = reader.metadata
            groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
            _check_stated_size(table, groups, size)
            decoded = 0
            for batch in reader.iter_batches(_batch_size(groups, size), use_threads=False):
                decoded += batch.nbytes  # The stated size counts a repeated value once.
                if decoded > streams.MAX_WHOLE:
                    streams.check_unpacked(table, size, decoded)
                advance(number, metadata.num_rows)
                for row in batch.to_pylist():
                    number += 1
                    cells = {name: typed_values.plain(value) for name, value in row.items()}
                    yield TableRow(source, number, cells, True, "row")
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")[:120]
            raise InputError(f"{source} cannot be read as Parquet: {cause}. Fetch or save it again.") from error
