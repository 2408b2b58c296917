"""The stored digest: tables of what follows from each item, in blocks of items, and the items that changed since.

It is only a cache. A trigger lists an item as stale, under a new token, whenever anything about it is written.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from annotator.base.errors import FileError
from annotator.model.values import to_json
from annotator.stats.codes import CodedColumn, Codes, Mask
from annotator.store.file import File

BLOCK = 1024  # Numbers of items.
Row = tuple[str | int | float | None, ...]
_STORED = np.dtype("<i4")


@dataclass(frozen=True, slots=True)
class CachedTable:
    """Its rows are in the order of their items."""

    items: Codes
    columns: Sequence[CodedColumn[Any]]

    @classmethod
    def of(cls, items: Sequence[int], rows: Sequence[Row], width: int) -> Self:
        cells = zip(*rows, strict=True) if rows else [()] * width
        return cls(np.array(items, np.intp), [CodedColumn.of(one) for one in cells])

    @classmethod
    def joined(cls, parts: Sequence["CachedTable"]) -> Self:
        columns = zip(*(one.columns for one in parts), strict=True)
        return cls(np.concatenate([one.items for one in parts]), [CodedColumn.joined(one) for one in columns])

    def only(self, rows: Mask | Codes) -> "CachedTable":
        return CachedTable(self.items[rows], [one.only(rows) for one in self.columns])

    def patched(self, items: Collection[int], fresh: "CachedTable") -> "CachedTable":
        """With `fresh` in place of the rows of these items."""
        both = CachedTable.joined([self.only(~np.isin(self.items, list(items))), fresh])
        both = both.only(np.argsort(both.items, kind="stable"))
        return CachedTable(both.items, [one.distinct() for one in both.columns])


@dataclass(frozen=True, slots=True)
class CacheState:
    stamp: str  # Of all that the rows depend on besides their items.
    run: int  # Drawn anew whenever the digest starts afresh.
    covered: int  # The last item that it knows of.


def state(file: File) -> CacheState | None:
    return next((CacheState(*row) for row in file.rows("SELECT stamp, run, covered FROM digest")), None)


def extent(file: File) -> tuple[int, int]:
    """The last item's number, and about how many tasks there are."""
    sql = "SELECT coalesce((SELECT max(id) FROM items), 0), coalesce((SELECT max(rowid) FROM tasks), 0)"
    last, tasks = file.rows(sql)[0]
    return last, tasks


def clear(file: File) -> None:
    for table in ("digest", "digest_blocks", "stale"):
        file.run(f"DELETE FROM {table}")


def cover(file: File, stamp: str) -> None:
    """Makes the digest one of this stamp, in which every item has its rows or is stale."""
    if (held := state(file)) is None or held.stamp != stamp:
        clear(file)
        file.run("INSERT INTO digest VALUES (?, random(), 0)", stamp)
    file.run("INSERT OR REPLACE INTO stale SELECT id, random() FROM items WHERE id > (SELECT covered FROM digest)")
    file.run("UPDATE digest SET covered = max(covered, coalesce((SELECT max(id) FROM items), 0))")


def _span(block: int) -> tuple[int, int]:
    return block * BLOCK, (block + 1) * BLOCK - 1


def stale(file: File, block: int) -> dict[int, int]:
    """The token of each."""
    return dict(file.rows("SELECT item, token FROM stale WHERE item BETWEEN ? AND ?", *_span(block)))


def items_after(file: File, block: int, covered: int) -> list[int]:
    sql = "SELECT id FROM items WHERE id BETWEEN max(?1, ?3 + 1) AND ?2"
    return [item for (item,) in file.rows(sql, *_span(block), covered)]


def read(file: File, block: int, parts: Collection[str]) -> dict[str, CachedTable]:
    sql = "SELECT part, codes, terms FROM digest_blocks WHERE block = ? AND part IN (SELECT value FROM json_each(?))"
    found = {}
    for part, codes, text in file.rows(sql, block, to_json(list(parts))):
        try:
            terms = json.loads(text)
            offsets, *columns = np.frombuffer(codes, _STORED).astype(np.intp).reshape(len(terms) + 1, -1)
        except (TypeError, ValueError) as error:
            raise FileError(
                f"{file.path} has kept figures that cannot be read. `annotator verify` mends that."
            ) from error
        found[part] = CachedTable(offsets + block * BLOCK, list(map(CodedColumn, columns, terms)))
    return found


def write(file: File, block: int, tables: Mapping[str, CachedTable], items: Collection[int]) -> None:
    """`items` are stale no more."""
    for part, table in tables.items():
        codes = np.stack([table.items - block * BLOCK, *(one.codes for one in table.columns)]).astype(_STORED)
        terms = to_json([one.terms for one in table.columns])
        file.run("INSERT OR REPLACE INTO digest_blocks VALUES (?, ?, ?, ?)", block, part, codes.tobytes(), terms)
    file.run("DELETE FROM stale WHERE item IN (SELECT value FROM json_each(?))", to_json(list(items)))
