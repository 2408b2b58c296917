"""Reads the results cache. Missing and stale items are computed, and stored if the study is large and writable."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotator.base.errors import FileError
from annotator.base.progress import Cancelled, advance, in_bulk
from annotator.lead.core import item_history, routing
from annotator.lead.core.cache import cache_stamp
from annotator.lead.core.cache.cache_tables import CacheTable
from annotator.lead.core.cache.item_rows import ItemRows
from annotator.lead.core.cache.item_twins import RowMaker
from annotator.lead.core.context import Context
from annotator.stats.codes import CodedColumn, Codes
from annotator.store.file import File
from annotator.store.key import cache_blocks
from annotator.store.key.cache_blocks import BLOCK, CachedTable, CacheState, Row

KEPT_FROM = 5000  # Items and tasks together. A smaller study is worked out each time, and reading it writes nothing.
_CHARACTERS_OF_A_TASK = 20  # Answers about parts count as one more task for so many characters.
_locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True, slots=True)
class ResultsCache:
    """Some tables of the cache, and the context that they were computed in."""

    context: Context
    tables: Mapping[CacheTable, CachedTable]

    def __getitem__(self, table: CacheTable) -> CachedTable:
        return self.tables[table]

    def names(self, items: Codes) -> CodedColumn[str]:
        """Return the ids that users know these items by. The table `NAMES` must have been read."""
        all_names = self[CacheTable.NAMES]
        return replace(all_names.columns[0], unique=True).only(np.searchsorted(all_names.items, items))


@contextmanager
def _one_thread_at_a_time(file: File) -> Iterator[None]:
    """Let one thread compute at a time, so that a second finds its work done.

    A thread that holds the study's write lock cannot wait, and goes ahead.
    """
    lock = threading.Lock() if file.in_transaction else _locks[file.path.absolute()]
    while not lock.acquire(timeout=0.05):
        advance()
    try:
        yield
    finally:
        lock.release()


def _is_worth_storing(file: File, context: Context, items_and_tasks: int) -> bool:
    """Tell whether a study is large enough to store its cache. One task can have hundreds of parts."""
    if items_and_tasks >= KEPT_FROM:
        return True
    if not context.settings.form.has_parts:
        return False
    return items_and_tasks + cache_blocks.length_of_answers(file) // _CHARACTERS_OF_A_TASK >= KEPT_FROM


class _CachePass:
    """One pass over the cache's blocks. With `storing`, what it computes is stored."""

    def __init__(self, file: File, *, storing: bool) -> None:
        self._file = file
        self.context = routing.context(file)
        self.last_item, tasks = cache_blocks.extent(file)
        self.storing = storing and _is_worth_storing(file, self.context, self.last_item + tasks)
        self._state = self._begin() if self.storing else None
        self._row_maker: RowMaker | None = None

    def _begin(self) -> CacheState | None:
        """Make the stored cache cover every item under the present stamp. Return its state, if it can be used."""
        file = self._file
        stamp = cache_stamp.stamp(file, self.context)
        state = cache_blocks.state(file)
        if not state or state.stamp != stamp or state.covered < self.last_item:
            try:
                with file.writing():
                    self.context = routing.context(file)  # Under the lock, where it cannot be out of date.
                    stamp = cache_stamp.stamp(file, self.context)
                    cache_blocks.cover(file, stamp)
            except FileError:
                self.storing = False
            state = cache_blocks.state(file)
        return state if state and state.stamp == stamp else None

    @property
    def is_current(self) -> bool:
        """Whether no one has started the cache afresh meanwhile."""
        if not self._state:
            return True
        state = cache_blocks.state(self._file)
        return state is not None and state.run == self._state.run

    def _compute(self, items: list[int], tables: list[CacheTable]) -> dict[CacheTable, CachedTable]:
        if self._row_maker is None or self._row_maker.tables != tables:
            self._row_maker = RowMaker(self._file, self.context, tables)
        return self._row_maker.compute(items)

    def _read_stored(self, block: int, wanted: Collection[CacheTable]) -> dict[CacheTable, CachedTable]:
        tables = cache_blocks.read(self._file, block, [table.name for table in wanted]) if self._state else {}
        return {table: tables.get(table.name) or CachedTable.by_item([], [], table.width) for table in wanted}

    def _store(self, block: int, tokens: dict[int, int], fresh: dict[CacheTable, CachedTable]) -> None:
        """Store fresh rows in a block. An item that was written again meanwhile stays stale."""
        try:
            with self._file.writing():
                if self.is_current:
                    done = [item for item, _ in tokens.items() & cache_blocks.stale(self._file, block).items()]
                    tables = {
                        table.name: stored.patched(done, fresh[table].only(np.isin(fresh[table].items, done)))
                        for table, stored in self._read_stored(block, fresh).items()
                    }
                    cache_blocks.write(self._file, block, tables, done)
        except FileError:
            self.storing = False

    def _to_compute(self, block: int) -> tuple[dict[int, int], list[int]]:
        """Return the tokens of a block's stale items, and all of its items that must be computed."""
        tokens = cache_blocks.stale(self._file, block) if self._state else {}
        covered = self._state.covered if self._state else 0
        return tokens, [*tokens, *cache_blocks.items_after(self._file, block, covered)]

    def block(self, block: int, wanted: Collection[CacheTable]) -> dict[CacheTable, CachedTable]:
        """Return one block of each table, up to date."""
        advance(block * BLOCK, self.last_item)
        _, items = self._to_compute(block)
        if not items:
            return self._read_stored(block, wanted)
        with _one_thread_at_a_time(self._file):
            tokens, items = self._to_compute(block)
            fresh = self._compute(items, list(CacheTable) if self.storing else list(wanted))
            if self.storing and tokens:
                self._store(block, tokens, fresh)
        return {
            table: stored.patched(items, fresh[table]) for table, stored in self._read_stored(block, wanted).items()
        }

    @property
    def blocks(self) -> range:
        return range(self.last_item // BLOCK + 1)


def read(file: File, *wanted: CacheTable) -> ResultsCache:
    """Return the tables, up to date. It starts over if the cache is reset meanwhile."""
    while True:
        cache_pass = _CachePass(file, storing=True)
        blocks = []
        for block in cache_pass.blocks:
            with in_bulk():
                blocks.append(cache_pass.block(block, wanted))
        if cache_pass.is_current:
            tables = {table: CachedTable.joined([block[table] for block in blocks]) for table in wanted}
            return ResultsCache(cache_pass.context, tables)


def _as_lists(table: CachedTable) -> list[list[object]]:
    return [table.items.tolist(), *(column.values() for column in table.columns)]


def _item_by_item(file: File, context: Context, block: int) -> dict[CacheTable, CachedTable]:
    """Compute a block with nothing shared between its items, to check the rows that were made with sharing."""
    items = []
    rows: dict[CacheTable, list[list[Row]]] = {table: [] for table in CacheTable}
    for history in item_history.numbered(file, context.settings.form, cache_blocks.items_after(file, block, 0)):
        advance()
        items.append(history.item.id)
        item_rows = ItemRows(file, context, history, texts={})
        for table in CacheTable:
            rows[table].append(item_rows.rows(table))
    return {table: CachedTable.by_item(items, rows[table], table.width) for table in CacheTable}


def matches_fresh_rows(file: File) -> bool:
    """Tell whether the cache equals a fresh computation, in which each item is worked out alone."""
    cache_pass = _CachePass(file, storing=True)
    for block in cache_pass.blocks:
        with in_bulk():
            computed = _item_by_item(file, cache_pass.context, block)
        try:
            cached = cache_pass.block(block, list(CacheTable))
            if any(_as_lists(cached[table]) != _as_lists(computed[table]) for table in CacheTable):
                return False
        except (FileError, IndexError):
            return False
    return True


def refresh(file: File) -> None:
    """Update the cache after work came in, so that the next figure is quick.

    The work is stored by now, so a cancel only ends this.
    """
    if file.in_transaction:
        return
    with suppress(Cancelled, FileError):
        cache_pass = _CachePass(file, storing=True)
        for block in cache_pass.blocks:
            if cache_pass.storing:
                with in_bulk():
                    cache_pass.block(block, ())
