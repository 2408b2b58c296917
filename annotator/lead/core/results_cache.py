"""Reads the digest, working out the items that it lacks, and keeps those if the study is large and can be written."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotator.base.bundled import source_hash
from annotator.base.errors import FileError
from annotator.base.progress import Cancelled, advance, in_bulk
from annotator.lead.core import item_history, routing
from annotator.lead.core.context import Context
from annotator.lead.core.results_cache_rows import CacheTable, ItemRows
from annotator.model.values import to_json
from annotator.stats.codes import CodedColumn, Codes
from annotator.store.file import File
from annotator.store.key import cache_blocks, item_records
from annotator.store.key.cache_blocks import BLOCK, CachedTable, CacheState, Row

KEPT_FROM = 5000  # Items and tasks together. A smaller study is worked out each time, and reading it writes nothing.
_working: dict[Path, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True, slots=True)
class ResultsCache:
    context: Context
    tables: Mapping[CacheTable, CachedTable]

    def __getitem__(self, part: CacheTable) -> CachedTable:
        return self.tables[part]

    def names(self, items: Codes) -> CodedColumn[str]:
        """The ids that users know. It needs the part `NAMES`."""
        every = self[CacheTable.NAMES]
        return replace(every.columns[0], unique=True).only(np.searchsorted(every.items, items))


def _stamp(file: File, context: Context) -> str:
    people = sorted(context.team), context.intake
    weighed = item_records.stamp(file) if context.weights else ()
    return hashlib.sha256(to_json([source_hash(), context.settings.table, people, weighed]).encode()).hexdigest()


@contextmanager
def _alone(file: File) -> Iterator[None]:
    """A second thread waits for the first, and then finds its work done. One that holds the write lock cannot."""
    lock = threading.Lock() if file.in_transaction else _working[file.path.absolute()]
    while not lock.acquire(timeout=0.05):
        advance()
    try:
        yield
    finally:
        lock.release()


class _Pass:
    def __init__(self, file: File, *, keeping: bool) -> None:
        self._file = file
        self.context = routing.context(file)
        self.last, tasks = cache_blocks.extent(file)
        self.keeping = keeping and self.last + tasks >= KEPT_FROM
        self._state = self._begin() if self.keeping else None

    def _begin(self) -> CacheState | None:
        file = self._file
        stamp = _stamp(self._file, self.context)
        if not (held := cache_blocks.state(file)) or held.stamp != stamp or held.covered < self.last:
            try:
                with file.writing():
                    self.context = routing.context(file)  # Under the lock, where it cannot be out of date.
                    cache_blocks.cover(file, stamp := _stamp(file, self.context))
            except FileError:
                self.keeping = False
            held = cache_blocks.state(file)
        return held if held and held.stamp == stamp else None

    @property
    def is_kept(self) -> bool:
        return self._state is not None

    @property
    def undisturbed(self) -> bool:
        """Whether no one has started the digest afresh meanwhile."""
        return not self._state or bool((held := cache_blocks.state(self._file)) and held.run == self._state.run)

    def _worked_out(self, items: list[int], parts: Collection[CacheTable]) -> dict[CacheTable, CachedTable]:
        owners: dict[CacheTable, list[int]] = {part: [] for part in parts}
        rows: dict[CacheTable, list[Row]] = {part: [] for part in parts}
        for found in item_history.numbered(self._file, self.context.settings.form, items):
            advance()
            digesting = ItemRows(self._file, self.context, found)
            for part in parts:
                rows[part] += (made := digesting.rows(part))
                owners[part] += [found.item.id] * len(made)
        return {part: CachedTable.of(owners[part], rows[part], part.width) for part in parts}

    def _stored(self, block: int, parts: Collection[CacheTable]) -> dict[CacheTable, CachedTable]:
        found = cache_blocks.read(self._file, block, [part.name for part in parts]) if self._state else {}
        return {part: found.get(part.name) or CachedTable.of([], [], part.width) for part in parts}

    def _keep(self, block: int, tokens: dict[int, int], fresh: dict[CacheTable, CachedTable]) -> None:
        """An item that was written again meanwhile stays stale."""
        try:
            with self._file.writing():
                if self.undisturbed:
                    done = [item for item, _ in tokens.items() & cache_blocks.stale(self._file, block).items()]
                    tables = {
                        part.name: held.patched(done, fresh[part].only(np.isin(fresh[part].items, done)))
                        for part, held in self._stored(block, fresh).items()
                    }
                    cache_blocks.write(self._file, block, tables, done)
        except FileError:
            self.keeping = False

    def _lacking(self, block: int) -> tuple[dict[int, int], list[int]]:
        tokens = cache_blocks.stale(self._file, block) if self._state else {}
        return tokens, [
            *tokens,
            *cache_blocks.items_after(self._file, block, self._state.covered if self._state else 0),
        ]

    def block(self, block: int, parts: Collection[CacheTable]) -> dict[CacheTable, CachedTable]:
        advance(block * BLOCK, self.last)
        if not self._lacking(block)[1]:
            return self._stored(block, parts)
        with _alone(self._file):
            tokens, items = self._lacking(block)
            fresh = self._worked_out(items, list(CacheTable) if self.keeping else parts)
            if self.keeping and tokens:
                self._keep(block, tokens, fresh)
        return {part: held.patched(items, fresh[part]) for part, held in self._stored(block, parts).items()}

    @property
    def blocks(self) -> range:
        return range(self.last // BLOCK + 1)


def read(file: File, *parts: CacheTable) -> ResultsCache:
    while True:
        reading = _Pass(file, keeping=True)
        found = []
        for block in reading.blocks:
            with in_bulk():
                found.append(reading.block(block, parts))
        if reading.undisturbed:
            return ResultsCache(
                reading.context, {part: CachedTable.joined([one[part] for one in found]) for part in parts}
            )


def _plain(table: CachedTable) -> list[list[object]]:
    return [table.items.tolist(), *(one.values() for one in table.columns)]


def is_true(file: File) -> bool:
    """Whether what is kept equals a fresh computation."""
    kept = _Pass(file, keeping=True)
    fresh = _Pass(file, keeping=False)
    for block in fresh.blocks:
        wanted = fresh.block(block, list(CacheTable))
        try:
            held = kept.block(block, list(CacheTable)) if kept.is_kept else wanted
            if any(_plain(held[part]) != _plain(wanted[part]) for part in CacheTable):
                return False
        except (FileError, IndexError):
            return False
    return True


def refresh(file: File) -> None:
    """After work came in, so that the next figure is quick. The work is stored by now, so a cancel only ends this."""
    if file.in_transaction:
        return
    with suppress(Cancelled, FileError):
        reading = _Pass(file, keeping=True)
        for block in reading.blocks:
            if reading.keeping:
                with in_bulk():
                    reading.block(block, ())
