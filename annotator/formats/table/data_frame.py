"""The rows of a pandas DataFrame."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from annotator.base.progress import advance
from annotator.formats.table import cell_grid, typed_values
from annotator.formats.table.rows import TableRow

if TYPE_CHECKING:
    import pandas as pd


def read(source: str, frame: pd.DataFrame) -> Iterator[TableRow]:
    """Yield a frame's rows. A named index counts as a column."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame.columns]
    names = cell_grid.with_repeats_numbered(names)
    for number, values in enumerate(frame.itertuples(index=False, name=None), 1):
        import pandas as pd

        advance(number, len(frame))
        plain = (None if value is pd.NA or value is pd.NaT else typed_values.plain(value) for value in values)
        yield TableRow(source, number, dict(zip(names, plain, strict=True)), True, "row")
