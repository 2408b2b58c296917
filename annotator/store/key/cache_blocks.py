"""Stores the results cache: tables of what follows from each item, in blocks of items, and the items changed since.

A trigger lists an item as stale, under a new token, whenever anything about it is written. The cache's SQL tables are
called `digest`, `digest_blocks` and `stale`.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from annotator.base.errors import FileError
from annotator.base.messages import Cure, Message
from annotator.model.values import to_json
from annotator.stats.codes import CodedColumn, Codes, Mask
from annotator.store.file import File

BLOCK = 1024  # Numbers of items.
Row = tuple[str | int | float | None, ...]
_STORED = np.dtype("<i4")


@dataclass(frozen=True, slots=True)
class CachedTable:
    """One table of the cache, by column. Its rows are in the order of their items."""

    items: Codes
    columns: Sequence[CodedColumn[Any]]

    @classmethod
    def by_item(cls, items: Sequence[int], rows: Sequence[Sequence[Row]], width: int) -> Self:
        """Build a table from some items, and the rows of each. A row has `width` values."""
        owners = np.repeat(np.array(items, np.intp), np.fromiter(map(len, rows), np.intp, len(rows)))
        cells = list(chain.from_iterable(chain.from_iterable(rows)))
        if len(cells) != len(owners) * width:
            raise ValueError(f"A row does not have {width} values.")
        return cls(owners, [CodedColumn.of(cells[column::width]) for column in range(width)])

    @classmethod
    def joined(cls, parts: Sequence["CachedTable"]) -> Self:
        """Return the tables' rows, one table after the other."""
        columns = zip(*(part.columns for part in parts), strict=True)
        return cls(np.concatenate([part.items for part in parts]), [CodedColumn.joined(column) for column in columns])

    def only(self, rows: Mask | Codes) -> "CachedTable":
        """Return the rows that a mask or an index selects."""
        return CachedTable(self.items[rows], [column.only(rows) for column in self.columns])

    def patched(self, items: Collection[int], fresh: "CachedTable") -> "CachedTable":
        """Return the table with `fresh` in place of the rows of these items."""
        return self.only(~np.isin(self.items, list(items))).merged(fresh)

    def merged(self, other: "CachedTable") -> "CachedTable":
        """Return the rows of two tables that have no item in common, with no unused term."""
        merged = other
        if len(self.items):
            merged = CachedTable.joined([self, other])
            merged = merged.only(np.argsort(merged.items, kind="stable"))
        return CachedTable(merged.items, [column.distinct() for column in merged.columns])


@dataclass(frozen=True, slots=True)
class CacheState:
    """What the cache was built for, and how far it reaches."""

    stamp: str  # Of all that the rows depend on besides their items.
    run: int  # Drawn anew whenever the cache starts afresh.
    covered: int  # The last item that it knows of.


def state(file: File) -> CacheState | None:
    """Return the state of the cache, or None if the study has no cache."""
    return next((CacheState(*row) for row in file.rows("SELECT stamp, run, covered FROM digest")), None)


def extent(file: File) -> tuple[int, int]:
    """Return the last item's number, and about how many tasks there are."""
    sql = "SELECT coalesce((SELECT max(id) FROM items), 0), coalesce((SELECT max(rowid) FROM tasks), 0)"
    last, tasks = file.rows(sql)[0]
    return last, tasks


def length_of_answers(file: File) -> int:
    """Return how many characters all stored answers have. This reads every judgment."""
    return int(file.value("SELECT total(length(answers)) FROM judgments"))


def clear(file: File) -> None:
    """Delete the cache."""
    for table in ("digest", "digest_blocks", "stale"):
        file.run(f"DELETE FROM {table}")


def cover(file: File, stamp: str) -> None:
    """Make the cache one of this stamp, in which every item has its rows or is stale."""
    current = state(file)
    if current is None or current.stamp != stamp:
        clear(file)
        file.run("INSERT INTO digest VALUES (?, random(), 0)", stamp)
    file.run("INSERT OR REPLACE INTO stale SELECT id, random() FROM items WHERE id > (SELECT covered FROM digest)")
    file.run("UPDATE digest SET covered = max(covered, coalesce((SELECT max(id) FROM items), 0))")


def _span(block: int) -> tuple[int, int]:
    return block * BLOCK, (block + 1) * BLOCK - 1


def stale(file: File, block: int) -> dict[int, int]:
    """Return the token of each stale item of a block."""
    return dict(file.rows("SELECT item, token FROM stale WHERE item BETWEEN ? AND ?", *_span(block)))


def items_after(file: File, block: int, covered: int) -> list[int]:
    """Return the items of a block whose numbers are above `covered`."""
    sql = "SELECT id FROM items WHERE id BETWEEN max(?1, ?3 + 1) AND ?2"
    return [item for (item,) in file.rows(sql, *_span(block), covered)]


def read(file: File, block: int, parts: Collection[str]) -> dict[str, CachedTable]:
    """Return those of the named tables that are stored for a block."""
    sql = "SELECT part, codes, terms FROM digest_blocks WHERE block = ? AND part IN (SELECT value FROM json_each(?))"
    tables = {}
    for part, codes, text in file.rows(sql, block, to_json(list(parts))):
        try:
            terms = json.loads(text)
            offsets, *columns = np.frombuffer(codes, _STORED).astype(np.intp).reshape(len(terms) + 1, -1)
        except (TypeError, ValueError) as error:
            cure = Cure("`annotator verify` mends that.", window="“Verify the study” under Study > Backups mends that.")
            message = Message("{0} has kept figures that cannot be read. {1}", file.path, cure)
            raise FileError(message, path=file.path) from error
        tables[part] = CachedTable(offsets + block * BLOCK, list(map(CodedColumn, columns, terms)))
    return tables


def write(file: File, block: int, tables: Mapping[str, CachedTable], items: Collection[int]) -> None:
    """Store a block's tables, and take `items` off the list of stale ones."""
    for part, table in tables.items():
        codes = np.stack([table.items - block * BLOCK, *(column.codes for column in table.columns)]).astype(_STORED)
        terms = to_json([column.terms for column in table.columns])
        file.run("INSERT OR REPLACE INTO digest_blocks VALUES (?, ?, ?, ?)", block, part, codes.tobytes(), terms)
    file.run("DELETE FROM stale WHERE item IN (SELECT value FROM json_each(?))", to_json(list(items)))
