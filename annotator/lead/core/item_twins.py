"""Computes the cache's rows for many items, once for all twins.

Twins are plain items that differ only in what no rule looks at: ids, contents, times, and which of two like raters
judged. `ItemRows` works out the first of them, and the others get its rows with their own values filled in.
"""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np

from annotator.base.progress import advance
from annotator.lead.core import case_brief, item_history
from annotator.lead.core.context import Context
from annotator.lead.core.results_cache_rows import CacheTable, CaseRow, ItemRows, SharedTexts, case_contents
from annotator.model.settings import Kind
from annotator.model.values import answers_from_json, to_json
from annotator.stats.codes import CodedColumn, Codes
from annotator.store.file import File
from annotator.store.key.cache_blocks import CachedTable, Row
from annotator.store.key.item_records import Chunk, PlainItem
from annotator.store.key.items import Item

_MOST_ROWS = 400_000  # That are kept to copy from, which takes about 50 MB.
_MOST_CHARACTERS = 2_000_000  # Of the JSON texts that are kept for the next block.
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


# Every table is here but `CASES`, whose rows `_own_case` fills in.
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


@dataclass(slots=True)
class _Original:
    """An item that was worked out, and whose rows its twins copy."""

    plain: PlainItem
    rater_names: Sequence[str]
    rows: Sequence[list[Row]]  # For each table.
    has_case: bool
    # Its rows of `CASES`, and those of some twins, by `_case_key`. Each comes with the places of the judgments seen.
    cases: dict[Hashable, list[tuple[CaseRow, list[int]]]] = field(default_factory=dict)
    _places: dict[int, list[int]] = field(default_factory=dict)

    def places(self, table: int, own: OwnColumns) -> list[int]:
        """Return for each row of a table the place of its task among the item's, or -1 if it is about no task."""
        if table not in self._places:
            column = own.rater if own.rater_name is None else own.rater_name
            assert column is not None
            raters = self.plain.raters if own.rater_name is None else self.rater_names
            place_of: dict[object, int] = {rater: place for place, rater in enumerate(raters)}
            self._places[table] = [place_of.get(row[column], -1) for row in self.rows[table]]
        return self._places[table]


class _Twin(NamedTuple):
    item: Item
    plain: PlainItem
    original: _Original


def _can_have_twins(context: Context) -> bool:
    """Tell whether a study's rules look at nothing of a plain item but its `_signature`."""
    settings = context.settings
    form = settings.form
    marks_clips = any(Kind.AUDIO in question.subject_kinds for question in form.questions.values())
    reads_metadata = settings.requirements or settings.plan.metadata_triggers
    return not (form.has_parts or marks_clips or reads_metadata or context.weights)


def _signature(context: Context, item: Item, plain: PlainItem, rater_kinds: Mapping[str, Hashable]) -> Hashable:
    """Return what twins have in common."""
    return (
        plain.shape,
        tuple(map(rater_kinds.__getitem__, plain.raters)),
        context.overlap(item.name),
        tuple([item.id <= last_item for last_item in context.held_back.values()]),
        plain.unit is not None and (context.extra_units.get(plain.unit), context.is_audited(plain.unit)),
    )


def _case_key(plain: PlainItem, expert_order: Sequence[str]) -> Hashable:
    """Return what the cases of twins can differ in: the order of the outputs, and that of the votes."""
    judgments = [judgment or "" for judgment in plain.judgments]
    return *expert_order, *sorted(range(len(judgments)), key=judgments.__getitem__)


def _own_case(row: CaseRow, seen: list[int], item: Item, plain: PlainItem, expert_order: Sequence[str]) -> CaseRow:
    """Return a twin's case as that of this item."""
    assert plain.unit is not None
    saw = to_json(sorted(plain.judgments[place] or "" for place in seen))
    return CaseRow(plain.unit, row.brief, case_contents(item, expert_order), saw, row.expert, row.doubt)


class RowMaker:
    """Computes some tables of the cache, a block at a time. It remembers items from block to block."""

    def __init__(self, file: File, context: Context, tables: Collection[CacheTable]) -> None:
        self._file = file
        self._context = context
        self.tables = list(tables)
        self._originals: dict[Hashable, _Original] = {}
        self._kept_rows = 0
        self._texts: SharedTexts = {}

    def compute(self, numbers: Sequence[int]) -> dict[CacheTable, CachedTable]:
        """Return the rows of the items with these numbers."""
        chunk = Chunk.numbered(self._file, numbers)
        rater_kinds = {
            rater.id: (
                rater.kind.value,
                rater.id in self._context.team,
                rater.id in chunk.set_aside,
                rater.id in chunk.spares,
            )
            for rater in chunk.raters.values()
        }
        if self._kept_rows > _MOST_ROWS:
            self._originals.clear()
            self._kept_rows = 0
        if sum(map(len, self._texts.values())) > _MOST_CHARACTERS:
            self._texts.clear()
        worked_out, twins = self._share_work(chunk, rater_kinds)
        own_items = sorted(worked_out)
        tables = {}
        copies = _Copies(chunk, twins)
        for number, table in enumerate(self.tables):
            own = CachedTable.by_item(own_items, [worked_out[item][number] for item in own_items], table.width)
            copied = self._cases(chunk, twins) if table is CacheTable.CASES else copies.of(table, number)
            tables[table] = own.merged(copied)
        return tables

    def _share_work(
        self, chunk: Chunk, rater_kinds: Mapping[str, Hashable]
    ) -> tuple[dict[int, Sequence[list[Row]]], list[_Twin]]:
        """Return the rows of the items that had to be worked out, by their numbers, and the other items as twins."""
        can_have_twins = _can_have_twins(self._context)
        twins = []
        others = []
        new_kinds: dict[Hashable, list[tuple[Item, PlainItem]]] = {}
        for item in chunk.items:
            plain = chunk.plain(item) if can_have_twins else None
            if plain is None:
                others.append(item)
                continue
            signature = _signature(self._context, item, plain, rater_kinds)
            if original := self._originals.get(signature):
                twins.append(_Twin(item, plain, original))
            else:
                new_kinds.setdefault(signature, []).append((item, plain))

        worked_out = {}
        firsts = self._work_out(chunk, [alike[0][0] for alike in new_kinds.values()])
        for (signature, alike), (item, item_rows, rows) in zip(new_kinds.items(), firsts, strict=True):
            worked_out[item.id] = rows
            if item_rows.has_drawn_label:
                others += [other for other, _ in alike[1:]]
                continue
            plain = alike[0][1]
            names = [chunk.raters[rater].name for rater in plain.raters]
            original = self._originals[signature] = _Original(plain, names, rows, item_rows.has_case)
            self._kept_rows += sum(map(len, rows))
            twins += [_Twin(*twin, original) for twin in alike[1:]]
        worked_out.update((item.id, rows) for item, _, rows in self._work_out(chunk, others))
        return worked_out, sorted(twins, key=lambda twin: twin.item.id)

    def _work_out(self, chunk: Chunk, items: list[Item]) -> Iterator[tuple[Item, ItemRows, Sequence[list[Row]]]]:
        """Yield each item with its rows for each table.

        A batch of items takes one step at a time, since a processor is much quicker at code that it has just run.
        """
        form = self._context.settings.form
        for start in range(0, len(items), _BATCH):
            batch = items[start : start + _BATCH]
            records = [chunk.records(item) for item in batch]
            histories = [item_history.assemble(form, stored) for stored in records]
            makers = [ItemRows(self._file, self._context, history, self._texts) for history in histories]
            rows: list[list[list[Row]]] = [[] for _ in batch]
            for table in self.tables:
                for maker, of_item in zip(makers, rows, strict=True):
                    advance()
                    of_item.append(maker.rows(table))
            yield from zip(batch, makers, rows, strict=True)

    def _item_rows(self, chunk: Chunk, item: Item) -> ItemRows:
        history = item_history.assemble(self._context.settings.form, chunk.records(item))
        return ItemRows(self._file, self._context, history, self._texts)

    def _cases(self, chunk: Chunk, twins: list[_Twin]) -> CachedTable:
        """Return the twins' rows of `CASES`. A brief is worked out once for each order of its outputs and votes."""
        disputed = [twin for twin in twins if twin.original.has_case]
        rows = []
        for item, plain, original in disputed:
            assert plain.unit is not None
            order = case_brief.drawn_order(self._context, plain.unit, plain.systems)
            key = _case_key(plain, order)
            if key not in original.cases:
                advance()
                original.cases[key] = [
                    (case, [plain.judgments.index(judgment) for judgment in answers_from_json(case.saw)])
                    for case in cast(list[CaseRow], self._item_rows(chunk, item).rows(CacheTable.CASES))
                ]
                self._kept_rows += 5  # A brief is as large as several rows.
            rows.append([_own_case(case, seen, item, plain, order) for case, seen in original.cases[key]])
        return CachedTable.by_item([twin.item.id for twin in disputed], rows, CacheTable.CASES.width)


class _Copies:
    """Makes the rows of some twins from those of their originals, in columns."""

    def __init__(self, chunk: Chunk, twins: list[_Twin]) -> None:
        self._originals = [twin.original for twin in twins]
        self._numbers = np.array([twin.item.id for twin in twins], np.intp)
        self._item_names = CodedColumn.of(twin.item.name for twin in twins)
        self._units = CodedColumn.of(twin.plain.unit for twin in twins)
        # The next columns have a row for each task.
        sizes = np.array([len(twin.plain.raters) for twin in twins], np.intp)
        self._first_tasks = np.cumsum(sizes) - sizes
        self._raters = CodedColumn.of(chain.from_iterable(twin.plain.raters for twin in twins))
        self._rater_names = self._raters.map(lambda rater: chunk.raters[rater].name)
        self._positions = CodedColumn.of(chain.from_iterable(twin.plain.positions for twin in twins))
        self._seconds = CodedColumn.of(chain.from_iterable(twin.plain.seconds for twin in twins))
        self._times = CodedColumn.of(chain.from_iterable(twin.plain.times for twin in twins))

    def of(self, table: CacheTable, number: int) -> CachedTable:
        """Return the twins' rows of a table, which has this `number` among those of their originals."""
        own = OWN_COLUMNS[table]
        rows = [original.rows[number] for original in self._originals]
        copied = CachedTable.by_item(range(len(rows)), rows, table.width)
        twins = copied.items
        columns = list(copied.columns)
        if own.item_name is not None:
            columns[own.item_name] = self._item_names.only(twins)
        if own.unit is not None:
            columns[own.unit] = self._units.only(twins)
        if own.rater is not None or own.rater_name is not None:
            places = chain.from_iterable(original.places(number, own) for original in self._originals)
            task_places = np.fromiter(places, np.intp, len(twins))
            tasks = np.where(task_places < 0, -1, self._first_tasks[twins] + task_places)
            for column, values in (
                (own.rater, self._raters),
                (own.rater_name, self._rater_names),
                (own.position, self._positions),
                (own.seconds, self._seconds),
                (own.time, self._times),
            ):
                if column is not None:
                    columns[column] = _filled_in(columns[column], values, tasks)
        return CachedTable(self._numbers[twins], columns)


def _filled_in(copied: CodedColumn[Any], by_task: CodedColumn[Any], tasks: Codes) -> CodedColumn[Any]:
    """Return a copied column with the value of each row's task.

    A cell stays as it is if it is None, if its row has no task, or if the task has no such value.
    """
    is_own = (tasks >= 0) & copied.where(lambda term: term is not None)
    is_own[is_own] = by_task.where(lambda term: term is not None)[tasks[is_own]]
    rows = np.where(is_own, len(copied) + tasks, np.arange(len(copied)))
    return CodedColumn.joined([copied, by_task]).only(rows)
