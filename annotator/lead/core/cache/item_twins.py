"""Computes the cache's rows for many items, once for all twins.

`item_signatures.py` says which items are twins. `ItemRows` works out the first of them, their *original*, and the
others get its rows with their own values filled in.
"""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from annotator.base.progress import advance
from annotator.lead.core import case_brief, item_history
from annotator.lead.core.cache.cache_tables import CacheTable, CaseRow, case_contents
from annotator.lead.core.cache.item_rows import ItemRows, SharedTexts
from annotator.lead.core.cache.item_signatures import Signatures
from annotator.lead.core.cache.row_stock import NO_TASK, RowStock
from annotator.lead.core.context import Context
from annotator.model.values import answers_from_json, to_json
from annotator.stats.codes import CodedColumn, Codes, Mask
from annotator.store.file import File
from annotator.store.key.cache_blocks import CachedTable, Row
from annotator.store.key.item_records import Chunk
from annotator.store.key.items import Item

_MOST_BYTES = 50_000_000  # That are kept for later blocks to copy from.
_BYTES_OF_SIGNATURE = 600
_BATCH = 128  # Items that go through each step together.


class OwnColumns(NamedTuple):
    """Which columns of a table differ between twins. A row with a rater is about that rater's task."""

    item_name: int | None = None
    unit: int | None = None
    rater: int | None = None
    rater_name: int | None = None
    position: int | None = None  # In the rater's queue.
    seconds: int | None = None
    time: int | None = None

    @property
    def rater_column(self) -> int | None:
        """The column that says whose task a row is about, if there is one."""
        return self.rater if self.rater_name is None else self.rater_name


# Every table is here but `CASES`, whose rows `_cases_of_twin` fills in.
OWN_COLUMNS = {
    CacheTable.NAMES: OwnColumns(item_name=0),
    CacheTable.COUNTS: OwnColumns(),
    CacheTable.WORK: OwnColumns(rater=0, seconds=2),
    CacheTable.PLAN: OwnColumns(),
    CacheTable.PARTINGS: OwnColumns(),
    CacheTable.AGREEMENT: OwnColumns(rater=1),
    CacheTable.ANSWERS: OwnColumns(rater_name=1, time=2),
    CacheTable.LABELS: OwnColumns(),
    CacheTable.BALLOTS: OwnColumns(rater=2),
    CacheTable.DOUBTS: OwnColumns(rater=2, unit=4),
    CacheTable.RATER_TASKS: OwnColumns(rater=0, position=1, seconds=2),
    CacheTable.RATER_ANSWERS: OwnColumns(rater=0, position=1),
    CacheTable.RATER_SCORES: OwnColumns(rater=0, position=1),
    CacheTable.RATER_LEFT_OUT: OwnColumns(rater=0),
    CacheTable.TASK_FACTS: OwnColumns(rater_name=1),
    CacheTable.UNIT_FACTS: OwnColumns(),
    CacheTable.EXCLUSIONS: OwnColumns(),
}


class _Original(NamedTuple):
    """An item that was worked out."""

    number: int  # In the stocks of rows.
    has_case: bool
    has_drawn_label: bool  # Then it has no twins, since chance settles a tie for each item anew.


class _SharedCase(NamedTuple):
    """A row of `CASES`, and the places of the judgments that it shows among those of its unit."""

    row: CaseRow
    seen: list[int]


class RowMaker:
    """Computes some tables of the cache, a block at a time. It remembers originals from block to block."""

    def __init__(self, file: File, context: Context, tables: Collection[CacheTable]) -> None:
        self._file = file
        self._context = context
        self.tables = list(tables)
        self._forget()

    def _forget(self) -> None:
        self._stocks: dict[CacheTable, RowStock] = {
            table: RowStock(table.width, OWN_COLUMNS[table].rater_column)
            for table in self.tables
            if table is not CacheTable.CASES
        }
        self._worked_out = 0
        self._signatures = Signatures(self._context)
        self._originals: dict[Hashable, _Original] = {}
        self._shared_cases: dict[Hashable, list[_SharedCase]] = {}
        self._texts: SharedTexts = {}
        self._bytes_of_cases = 0

    @property
    def _size(self) -> int:
        """About how many bytes it remembers."""
        signatures = len(self._signatures) + len(self._originals) + len(self._texts)
        stocks = sum(stock.size for stock in self._stocks.values())
        return stocks + signatures * _BYTES_OF_SIGNATURE + self._bytes_of_cases

    def compute(self, numbers: Sequence[int]) -> dict[CacheTable, CachedTable]:
        """Return the rows of the items with these numbers."""
        if self._size > _MOST_BYTES:
            self._forget()
        chunk = Chunk.numbered(self._file, numbers)
        own_cases: dict[int, list[Row]] = {}
        originals = self._find_originals(chunk, own_cases)
        copies = _Copies(chunk, originals, worked_out=own_cases.keys())
        tables = {table: copies.of(table, stock) for table, stock in self._stocks.items()}
        if CacheTable.CASES in self.tables:
            tables[CacheTable.CASES] = self._cases(chunk, originals, own_cases)
        return tables

    def _find_originals(self, chunk: Chunk, own_cases: dict[int, list[Row]]) -> list[_Original]:
        """Return the original of each item. One that has none yet is worked out, and entered in `own_cases`."""
        signatures = self._signatures.of(chunk)
        firsts: dict[Hashable, Item] = {}
        for item, signature in zip(chunk.items, signatures, strict=True):
            if signature is not None and signature not in self._originals:
                firsts.setdefault(signature, item)
        own = self._work_out(chunk, list(firsts.values()), own_cases)
        for signature, item in firsts.items():
            if not own[item.id].has_drawn_label:
                self._originals[signature] = own[item.id]
        shared = list(map(self._originals.get, signatures))
        others = [item for item, found in zip(chunk.items, shared, strict=True) if not (found or item.id in own)]
        own |= self._work_out(chunk, others, own_cases)
        return [found or own[item.id] for item, found in zip(chunk.items, shared, strict=True)]

    def _work_out(self, chunk: Chunk, items: list[Item], own_cases: dict[int, list[Row]]) -> dict[int, _Original]:
        """Add the rows of some items to the stocks, and their rows of `CASES` to `own_cases`.

        A batch of items takes one step at a time, since a processor is much quicker at code that it has just run.
        """
        form = self._context.settings.form
        originals = {}
        for start in range(0, len(items), _BATCH):
            batch = items[start : start + _BATCH]
            records = [chunk.records(item) for item in batch]
            histories = [item_history.assemble(form, stored) for stored in records]
            makers = [ItemRows(self._file, self._context, history, self._texts) for history in histories]
            raters = [chunk.columns.raters[_rows_of_first_unit(chunk, item)] for item in batch]
            places_by_id = [_places(ids) for ids in raters]
            places_by_name = [_places([rater and chunk.raters[rater].name for rater in ids]) for ids in raters]
            for table, stock in self._stocks.items():
                advance()
                places = places_by_id if OWN_COLUMNS[table].rater_name is None else places_by_name
                stock.extend([maker.rows(table) for maker in makers], places)
            for item, maker in zip(batch, makers, strict=True):
                advance()
                own_cases[item.id] = maker.rows(CacheTable.CASES) if CacheTable.CASES in self.tables else []
                originals[item.id] = _Original(self._worked_out, maker.has_case, maker.has_drawn_label)
                self._worked_out += 1
        return originals

    def _cases(self, chunk: Chunk, originals: list[_Original], own_cases: dict[int, list[Row]]) -> CachedTable:
        """Return the table `CASES`."""
        items = []
        rows = []
        for item, original in zip(chunk.items, originals, strict=True):
            if original.has_case:
                items.append(item.id)
                rows.append(own_cases.get(item.id) or self._cases_of_twin(chunk, item, original))
        return CachedTable.by_item(items, rows, CacheTable.CASES.width)

    def _cases_of_twin(self, chunk: Chunk, item: Item, original: _Original) -> list[Row]:
        """Return a twin's rows of `CASES`. A brief is worked out once for each order of its outputs and its votes."""
        (unit,) = chunk.units[item.id]
        expert_order = case_brief.drawn_order(self._context, unit.id, unit.systems)
        judgments = [judgment or "" for judgment in chunk.columns.judgments[chunk.rows_of(unit.id)]]
        vote_order = sorted(range(len(judgments)), key=judgments.__getitem__)
        key = original.number, *expert_order, *vote_order
        if key not in self._shared_cases:
            advance()
            history = item_history.assemble(self._context.settings.form, chunk.records(item))
            own = cast(list[CaseRow], ItemRows(self._file, self._context, history, self._texts).rows(CacheTable.CASES))
            self._shared_cases[key] = [
                _SharedCase(row, [judgments.index(judgment) for judgment in answers_from_json(row.saw)]) for row in own
            ]
            self._bytes_of_cases += sum(len(row.brief) + _BYTES_OF_SIGNATURE for row in own)
            return list(own)
        contents = case_contents(item, expert_order)
        rows: list[Row] = []
        for shared, seen in self._shared_cases[key]:
            saw = to_json(sorted(judgments[place] for place in seen))
            rows.append(CaseRow(unit.id, shared.brief, contents, saw, shared.expert, shared.doubt))
        return rows


def _rows_of_first_unit(chunk: Chunk, item: Item) -> slice:
    """Return which rows of a chunk's columns belong to an item's first unit. A plain item has no other."""
    units = chunk.units.get(item.id)
    return chunk.rows_of(units[0].id) if units else slice(0, 0)


def _places(raters: Sequence[Hashable]) -> dict[Hashable, int]:
    return {rater: place for place, rater in enumerate(raters)}


class _Copies:
    """Makes the rows of a chunk's items from those of their originals, in columns."""

    def __init__(self, chunk: Chunk, originals: list[_Original], worked_out: Collection[int]) -> None:
        items = chunk.items
        self._originals = np.array([original.number for original in originals], np.intp)
        self._numbers = np.array([item.id for item in items], np.intp)
        self._is_twin = ~np.isin(self._numbers, list(worked_out))
        self._item_names = CodedColumn.of([item.name for item in items])
        self._units = CodedColumn.of([units[0].id if (units := chunk.units.get(item.id)) else None for item in items])
        self._first_tasks = np.array([_rows_of_first_unit(chunk, item).start for item in items], np.intp)
        # The next columns have a row for each task.
        self._raters = CodedColumn.of(chunk.columns.raters)
        self._rater_names = self._raters.map(lambda rater: rater and chunk.raters[rater].name)
        self._positions = CodedColumn.of(chunk.columns.positions)
        self._seconds = CodedColumn.of(chunk.columns.seconds)
        self._times = CodedColumn.of(chunk.columns.times)

    def of(self, table: CacheTable, stock: RowStock) -> CachedTable:
        """Return the items' rows of one table."""
        own = OWN_COLUMNS[table]
        rows, owners = stock.rows_of(self._originals)
        columns = stock.columns(rows)
        twins = np.where(self._is_twin[owners], owners, -1)
        for column, by_item in ((own.item_name, self._item_names), (own.unit, self._units)):
            if column is not None:
                columns[column] = _filled_in(columns[column], by_item, twins)
        if own.rater_column is not None:
            places = stock.task_places(rows)
            tasks = np.where((twins < 0) | (places == NO_TASK), -1, self._first_tasks[owners] + places)
            for column, by_task in (
                (own.rater, self._raters),
                (own.rater_name, self._rater_names),
                (own.position, self._positions),
                (own.seconds, self._seconds),
                (own.time, self._times),
            ):
                if column is not None:
                    columns[column] = _filled_in(columns[column], by_task, tasks)
        return CachedTable(self._numbers[owners], columns)


def _filled_in(copied: CodedColumn[Any], values: CodedColumn[Any], sources: Codes) -> CodedColumn[Any]:
    """Return a copied column in which each row has the value in the row of `values` that `sources` names for it.

    A cell stays as it is if it is None, if its source is -1, or if the value there is None.
    """
    is_own = (sources >= 0) & _has_value(copied)
    is_own[is_own] = _has_value(values)[sources[is_own]]
    if is_own.all():
        return values.only(sources).distinct()
    rows = np.where(is_own, len(copied) + sources, np.arange(len(copied)))
    return CodedColumn.joined([copied, values]).only(rows).distinct()


def _has_value(column: CodedColumn[Any]) -> Mask:
    return np.array([term is not None for term in column.terms], bool)[column.codes]
