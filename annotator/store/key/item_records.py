"""Reads everything that is stored about items, a chunk of items at a time.

The records are not frozen, since that makes them several times slower to build.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import accumulate, islice
from typing import NamedTuple

from annotator.base.progress import advance, in_bulk
from annotator.model.cases import Ruling, UnitDeed
from annotator.model.corrections import Outdated
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_ANSWER, Judgment, Rater, counting
from annotator.model.values import to_json
from annotator.store import case_briefs, judgments, open_half
from annotator.store.file import File
from annotator.store.key import items, lead_decisions, seats
from annotator.store.key.items import Item
from annotator.store.key.lead_decisions import Mark, UnitMark

POOL = Rater("", "the pool")  # Stands for the rater of a task that waits in a hub's pool.
_AMONG = "IN (SELECT value FROM json_each(?))"
_NO_ROWS = slice(0, 0)
_LONG_STATE = 800  # Characters.

# A row for each revision of each task, or one for a task without any. The order is that of the indexes.
_TASK_ROWS = f"""
    SELECT u.id, t.id, t.rater, t.position, k.presentation, j.id, j.seconds, j.created,
           json_array(
               k.purpose, k.source, t.withdrawn, k.sent, t.id IN (SELECT task FROM drafts), k.round, k.superseded,
               k.outdated, t.seen, j.replaces, j.revision, j.skipped, j.answers, j.flags, j.note, j.guideline, j.seen,
               j.declined
           )
    FROM units u CROSS JOIN task_keys k ON k.unit = u.id CROSS JOIN tasks t ON t.id = k.task
    LEFT JOIN judgments j ON j.task = k.task
    WHERE u.id {_AMONG} AND (t.rater IS NOT NULL OR NOT t.withdrawn) ORDER BY u.id, k.rowid, j.rowid
"""


class TaskColumns(NamedTuple):
    """The columns of `_TASK_ROWS`."""

    units: Sequence[int] = ()
    tasks: Sequence[str] = ()
    raters: Sequence[str | None] = ()
    positions: Sequence[int | None] = ()
    presentations: Sequence[str] = ()
    judgments: Sequence[str | None] = ()
    seconds: Sequence[float | None] = ()
    times: Sequence[str | None] = ()
    states: Sequence[str] = ()  # All the rest, as one text of JSON. Many rows have the same, which is decoded once.


class RevisionState(NamedTuple):
    """What `TaskColumns.states` holds of one revision of a judgment, as it is stored."""

    replaces: str | None
    revision: int
    skipped: int
    answers: str
    flags: str
    note: str
    guideline: int | None
    seen: str
    declined: int


class TaskState(NamedTuple):
    """What `TaskColumns.states` holds of a task."""

    purpose: Purpose
    source: str | None
    withdrawn: bool
    sent: bool
    drafted: bool
    round: int
    superseded: bool
    outdated: Outdated | None
    answer_shown: bool
    judgment: RevisionState  # All None if the task has no judgment.


def _decode_state(text: str) -> TaskState:
    purpose, source, withdrawn, sent, drafted, round_number, superseded, outdated, seen, *judgment = json.loads(text)
    return TaskState(
        purpose=Purpose(purpose),
        source=source,
        withdrawn=bool(withdrawn),
        sent=bool(sent),
        drafted=bool(drafted),
        round=round_number,
        superseded=bool(superseded),
        outdated=Outdated(outdated) if outdated else None,
        answer_shown=seen == SEEN_ANSWER,
        judgment=RevisionState(*judgment),
    )


@dataclass(slots=True)
class KeyedTask:
    """A task with its key."""

    id: str
    rater: Rater
    position: int | None
    purpose: Purpose
    order: tuple[str, ...]  # The system in each slot.
    order_known: bool
    source: str | None  # The file that it was imported from.
    withdrawn: bool
    sent: bool
    drafted: bool
    revisions: list[Judgment]
    round: int
    aside: bool  # Whether its rater is set aside.
    spare: bool  # Whether it is a spare seat's, for which no one waits.
    superseded: bool = False  # Whether it shows its item as that was before a correction.
    outdated: Outdated | None = None  # Why the work on it no longer stands.
    answer_shown: bool = False  # Whether its rater was given the right answer.


@dataclass(slots=True)
class Unit:
    """What is judged at once: an item with some of its outputs. It has the tasks that show it, and its marks."""

    id: int
    systems: tuple[str, ...]  # In order of name.
    planned: bool
    tasks: list[KeyedTask]
    marks: list[UnitMark] = field(default_factory=list)  # Oldest first.
    pooled: list[KeyedTask] = field(default_factory=list)  # Those that are in a hub's pool, claimed or not.
    # The tasks that a correction has left without any say: their work no longer stands, or they were never done.
    outdated: list[KeyedTask] = field(default_factory=list)

    @property
    def informed(self) -> set[str]:
        """Who saw the unit's case, or may have been told its answer, before a correction had it rated again."""
        return {task.rater.id for task in self.outdated if task.purpose is Purpose.CASE or task.answer_shown}

    @property
    def round(self) -> int:
        """The round that the unit is in, from 1."""
        return 1 + sum(mark.deed is UnitDeed.SENT_AGAIN for mark in self.marks) if self.marks else 1

    def last(self, deed: UnitDeed) -> UnitMark | None:
        """Return the latest mark of a kind, if there is one."""
        if not self.marks:
            return None
        return next((mark for mark in reversed(self.marks) if mark.deed is deed), None)


@dataclass(slots=True)
class ItemRecords:
    """Everything that is stored about one item."""

    item: Item
    units: list[Unit]
    rulings: list[Ruling]  # Oldest first, with those on outdated tasks.
    marks: list[Mark]


class UnitRow(NamedTuple):
    """A unit, without its tasks and marks."""

    id: int
    systems: tuple[str, ...]
    planned: bool


class Chunk:
    """The rows of some items, read at one moment. An item's records are built only when they are asked for."""

    def __init__(self, file: File, chunk: list[Item]) -> None:
        self._file = file
        self._read_answers = cache(judgments.answers_of)
        self._rulings: dict[int, list[Ruling]] = defaultdict(list)
        self.marks: dict[int, list[Mark]] = defaultdict(list)  # By item.
        self.unit_marks: dict[int, list[UnitMark]] = defaultdict(list)  # By unit.
        self.units: dict[int, list[UnitRow]] = defaultdict(list)  # By item.
        self.items = chunk
        item_ids = to_json([item.id for item in chunk])
        with file.snapshot(), in_bulk():
            unit_ids = self._read_units(item_ids)
            self.columns = TaskColumns(*zip(*file.rows(_TASK_ROWS, to_json(unit_ids)), strict=True))
            self.states = {text: _decode_state(text) for text in set(self.columns.states)}
            # Long answers and notes seldom come twice, so nothing is to be remembered by these.
            self.long_states = {text for text in self.states if len(text) > _LONG_STATE}
            self.case_rows = self._find_case_rows()
            self._read_rulings([self.columns.tasks[row] for row in self.case_rows])
            for item, mark in lead_decisions.of_items(file, item_ids):
                self.marks[item].append(mark)
            for unit, unit_mark in lead_decisions.of_units(file, item_ids):
                self.unit_marks[unit].append(unit_mark)
            self.raters = {rater.id: rater for rater in open_half.raters(file)}
            self.set_aside = lead_decisions.set_aside(file)
            self.spares = seats.spares(file)
        # For each presentation, the system in each slot, and whether the rater saw them in that order.
        self.orders = _orders(set(self.columns.presentations), self._system_of)
        sizes = Counter(self.columns.units)
        ends = accumulate(sizes.values())
        self._rows_by_unit = {
            unit: slice(end - size, end) for (unit, size), end in zip(sizes.items(), ends, strict=True)
        }

    @classmethod
    def numbered(cls, file: File, numbers: Sequence[int]) -> "Chunk":
        """Read the items of these numbers, in the order of their numbers."""
        with file.snapshot(), in_bulk():
            return cls(file, items.numbered(file, numbers))

    def _read_units(self, item_ids: str) -> list[int]:
        """Read the items' units, and return their ids."""
        rows = self._file.rows(
            f"SELECT id, item, planned, outputs FROM units WHERE item {_AMONG} ORDER BY id", item_ids
        )
        shown = json.loads(f"[{','.join(row[-1] for row in rows)}]")
        self._system_of = _output_names(self.items)
        if not self._system_of.keys() >= {output for outputs in shown for output in outputs}:
            # Another connection has added outputs since the caller read the items.
            current = {item.id: item for item in items.numbered(self._file, [item.id for item in self.items])}
            self.items = [current.get(item.id, item) for item in self.items]
            self._system_of = _output_names(self.items)
        for (unit, item, planned, _), outputs in zip(rows, shown, strict=True):
            systems = tuple(sorted(map(self._system_of.__getitem__, outputs)))
            self.units[item].append(UnitRow(unit, systems, bool(planned)))
        return [row[0] for row in rows]

    def _find_case_rows(self) -> list[int]:
        """Return the rows of the tasks that are experts' cases."""
        of_cases = {text for text, state in self.states.items() if state.purpose is Purpose.CASE}
        return [row for row, text in enumerate(self.columns.states) if text in of_cases] if of_cases else []

    def _read_rulings(self, case_tasks: list[str]) -> None:
        sql = f"""
            SELECT u.item, r.id, r.task, r.replaces, r.outcome, r.answers, r.reason,
                   r.saw, r.had_rated, r.guideline, r.created, r.cause
            FROM rulings r JOIN task_keys k ON k.task = r.task JOIN units u ON u.id = k.unit
            WHERE r.task {_AMONG} ORDER BY r.number
        """
        for item, *row in self._file.rows(sql, to_json(case_tasks)):
            self._rulings[item].append(case_briefs.ruling_of(row))

    def rows_of(self, unit: int) -> slice:
        """Return which rows of `columns` belong to a unit."""
        return self._rows_by_unit.get(unit, _NO_ROWS)

    def records(self, item: Item) -> ItemRecords:
        """Build the records of one of the items."""
        units = [
            Unit(unit, systems, planned, [], self.unit_marks.get(unit, []))
            for unit, systems, planned in self.units.get(item.id, ())
        ]
        example_from = _first_as_example(units) if self.unit_marks else None
        for unit in units:
            for task in self._tasks(self.rows_of(unit.id), example_from):
                if task.superseded and _has_no_say(task):
                    unit.outdated.append(task)
                elif task.rater is POOL:
                    unit.pooled.append(task)
                else:
                    unit.tasks.append(task)
        return ItemRecords(item, units, self._rulings.get(item.id, []), self.marks.get(item.id, []))

    def _tasks(self, rows: slice, example_from: int | None) -> list[KeyedTask]:
        """Build a unit's tasks. A judgment whose guideline may have had its item as an example is marked as seen."""
        columns = self.columns
        tasks: list[KeyedTask] = []
        for row in range(rows.start, rows.stop):
            state = self.states[columns.states[row]]
            if not tasks or tasks[-1].id != columns.tasks[row]:
                tasks.append(self._task(row, state))
            if columns.judgments[row] is None:
                continue
            judgment = self._judgment(row, state)
            if example_from is not None and judgment.may_have_had(example_from, imported=state.source is not None):
                judgment = replace(judgment, seen=SEEN_ANSWER)
            tasks[-1].revisions.append(judgment)
        return tasks

    def _judgment(self, row: int, state: TaskState) -> Judgment:
        columns = self.columns
        replaces, revision, skipped, answers, flags, note, guideline, seen, declined = state.judgment
        stored = (
            columns.judgments[row],
            columns.tasks[row],
            replaces,
            revision,
            skipped,
            answers,
            flags,
            note,
            columns.seconds[row],
            guideline,
            seen,
            columns.times[row],
            declined,
        )
        return judgments.from_row(self._file, stored, self._read_answers)

    def _task(self, row: int, state: TaskState) -> KeyedTask:
        """Build a task, with no revisions yet."""
        columns = self.columns
        rater = columns.raters[row]
        order, order_known = self.orders[columns.presentations[row]]
        # By position, which is quicker: this runs for every task of a study.
        return KeyedTask(
            columns.tasks[row],
            self.raters[rater] if rater else POOL,
            columns.positions[row],
            state.purpose,
            order,
            order_known,
            state.source,
            state.withdrawn,
            state.sent,
            state.drafted,
            [],
            state.round,
            rater in self.set_aside,
            rater in self.spares,
            state.superseded,
            state.outdated,
            state.answer_shown,
        )


def _orders(presentations: set[str], system_of: dict[int, str]) -> dict[str, tuple[tuple[str, ...], bool]]:
    """Decode presentations, all at once since that is quicker."""
    orders = {}
    for text, shown in zip(presentations, json.loads(f"[{','.join(presentations)}]"), strict=True):
        is_known = "order" in shown
        orders[text] = tuple(map(system_of.__getitem__, shown["order" if is_known else "unordered"])), is_known
    return orders


def _output_names(chunk: list[Item]) -> dict[int, str]:
    return {output.id: name for item in chunk for name, output in item.outputs.items()}


def _has_no_say(task: KeyedTask) -> bool:
    """Tell whether a superseded task is out of the unit's work. A rater who declined an item is still spared it."""
    if task.purpose is Purpose.CASE:
        return task.outdated is not None
    judgment = counting(task.revisions)
    return judgment is None or (task.outdated is not None and not judgment.declined)


def _first_as_example(units: list[Unit]) -> int | None:
    """Return the first guideline version that can show an item as a worked example, if it is one."""
    marks = (mark for unit in units for mark in unit.marks if mark.deed is UnitDeed.EXAMPLE)
    return min((mark.detail["guideline"] for mark in marks), default=None)


def everything(file: File) -> Iterator[ItemRecords]:
    """Yield the records of every item."""
    last = 0
    total = file.value("SELECT max(id) FROM items")
    while rows := file.rows("SELECT id FROM items WHERE id > ? ORDER BY id LIMIT ?", last, items.CHUNK):
        yield from numbered(file, [number for (number,) in rows])
        last = rows[-1][0]
        advance(last, total)


def numbered(file: File, numbers: Sequence[int]) -> Iterator[ItemRecords]:
    """Yield the records of the items with these numbers, in the order of their numbers."""
    ordered = sorted(set(numbers))
    for start in range(0, len(ordered), items.CHUNK):
        chunk = Chunk.numbered(file, ordered[start : start + items.CHUNK])
        yield from map(chunk.records, chunk.items)


def of_items(file: File, wanted: Iterable[Item]) -> Iterator[ItemRecords]:
    """Yield the records of these items, in the same order."""
    rest = iter(wanted)
    while some := list(islice(rest, items.CHUNK)):
        chunk = Chunk(file, list({item.id: item for item in some}.values()))
        yield from map(chunk.records, chunk.items)


def of_item(file: File, item: Item) -> ItemRecords:
    """Return the records of one item."""
    return next(of_items(file, [item]))


def stamp(file: File) -> tuple[object, ...]:
    """Return values that change whenever the judgments that count may have changed, under the same settings."""
    sql = """
        SELECT (SELECT id FROM judgments ORDER BY rowid DESC LIMIT 1), (SELECT count(*) FROM judgments),
               (SELECT count(*) FROM seat_twins), (SELECT max(event) FROM corrections),
               (SELECT group_concat(unit || deed) FROM unit_marks WHERE deed IN ('sent_again', 'example')),
               (SELECT count(*) FROM task_keys k CROSS JOIN judgments j ON j.task = k.task WHERE purpose = 'gold')
    """
    return (*file.rows(sql)[0], *sorted(lead_decisions.set_aside(file)))
