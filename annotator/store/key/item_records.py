"""Reads everything that is stored about items, a chunk of items at a time."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from annotator.model.cases import Cause, Outcome, Ruling, UnitDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_ANSWER, Judgment, Rater
from annotator.model.values import answers_from_json, to_json
from annotator.store import judgments, open_half
from annotator.store.file import File
from annotator.store.key import items, marks, seats
from annotator.store.key.items import Item
from annotator.store.key.marks import Mark, UnitMark

POOL = Rater("", "the pool")  # Stands for the rater of a task that waits in a hub's pool.


@dataclass(frozen=True, slots=True)
class Showing:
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


@dataclass(frozen=True, slots=True)
class Unit:
    id: int
    systems: tuple[str, ...]  # In order of name.
    planned: bool
    tasks: list[Showing]
    marks: list[UnitMark] = field(default_factory=list)  # Oldest first.
    pooled: list[Showing] = field(default_factory=list)  # Those that are in a hub's pool, claimed or not.

    @property
    def round(self) -> int:
        return 1 + sum(mark.deed is UnitDeed.SENT_AGAIN for mark in self.marks) if self.marks else 1

    def last(self, deed: UnitDeed) -> UnitMark | None:
        return next((mark for mark in reversed(self.marks) if mark.deed is deed), None)


@dataclass(frozen=True, slots=True)
class ItemRecords:
    item: Item
    units: list[Unit]
    rulings: list[Ruling]  # Oldest first.
    marks: list[Mark]


def _load(file: File, chunk: list[Item]) -> list[ItemRecords]:
    ids = to_json([item.id for item in chunk])
    among = "IN (SELECT value FROM json_each(?))"
    raters = {rater.id: rater for rater in open_half.raters(file)}
    system = {output.id: name for item in chunk for name, output in item.outputs.items()}
    of_chunk = "FROM units u JOIN task_keys k ON k.unit = u.id"

    units: dict[int, Unit] = {}
    histories = {item.id: ItemRecords(item, [], [], []) for item in chunk}
    for item, mark in marks.of_items(file, ids):
        histories[item].marks.append(mark)
    sql = f"SELECT id, item, outputs, planned FROM units WHERE item {among} ORDER BY id"
    for unit, item, outputs, planned in file.rows(sql, ids):
        units[unit] = Unit(unit, tuple(sorted(system[output] for output in json.loads(outputs))), bool(planned), [])
        histories[item].units.append(units[unit])

    for unit, unit_mark in marks.of_units(file, ids):
        units[unit].marks.append(unit_mark)
    aside = marks.set_aside(file)
    spares = seats.spares(file)
    shown_from = _examples(histories)

    revisions: dict[str, list[Judgment]] = defaultdict(list)
    sql = f"""
        SELECT u.item, k.source, {judgments.COLUMNS} {of_chunk} JOIN judgments j ON j.task = k.task
        WHERE u.item {among}
    """
    for item, source, *row in file.rows(sql, ids):
        judgment = judgments.from_row(file, row)
        if item in shown_from and judgment.may_have_had(shown_from[item], imported=source is not None):
            judgment = replace(judgment, seen=SEEN_ANSWER)
        revisions[judgment.task].append(judgment)

    sql = f"""
        SELECT u.id, t.id, t.rater, t.position, k.purpose, k.presentation, k.source, t.withdrawn, k.sent,
               t.id IN (SELECT task FROM drafts), k.round
        {of_chunk} JOIN tasks t ON t.id = k.task
        WHERE u.item {among} AND (t.rater IS NOT NULL OR NOT t.withdrawn) ORDER BY k.rowid
    """
    for unit, task, rater, position, purpose, presentation, source, withdrawn, sent, drafted, nth in file.rows(
        sql, ids
    ):
        shown = json.loads(presentation)
        known = "order" in shown
        order = tuple(system[output] for output in shown["order" if known else "unordered"])
        states = bool(withdrawn), bool(sent), bool(drafted)
        showing = Showing(
            task,
            raters[rater] if rater else POOL,
            position,
            Purpose(purpose),
            order,
            known,
            source,
            *states,
            revisions[task],
            nth,
            rater in aside,
            rater in spares,
        )
        (units[unit].tasks if rater else units[unit].pooled).append(showing)

    sql = f"""
        SELECT u.item, r.id, r.task, r.replaces, r.outcome, r.answers, r.reason,
               r.saw, r.had_rated, r.guideline, r.created, r.cause
        {of_chunk} JOIN rulings r ON r.task = k.task
        WHERE u.item {among} AND k.purpose = 'case' ORDER BY r.number
    """
    for item, ruling, task, replaces, outcome, answers, reason, saw, had_rated, version, when, cause in file.rows(
        sql, ids
    ):
        decided = Outcome(outcome), answers_from_json(answers), reason, frozenset(json.loads(saw)), bool(had_rated)
        histories[item].rulings.append(Ruling(ruling, task, replaces, *decided, version, when, cause and Cause(cause)))
    return list(histories.values())


def _examples(histories: dict[int, ItemRecords]) -> dict[int, int]:
    """For each item that is a worked example, the first guideline version that can show it."""
    found: dict[int, int] = {}
    for item, stored in histories.items():
        for mark in (mark for unit in stored.units for mark in unit.marks if mark.deed is UnitDeed.EXAMPLE):
            found[item] = min(mark.detail["guideline"], found.get(item, mark.detail["guideline"]))
    return found


def everything(file: File) -> Iterator[ItemRecords]:
    return of_items(file, items.every(file))


def of_items(file: File, wanted: Iterable[Item]) -> Iterator[ItemRecords]:
    rest = iter(wanted)
    while chunk := list(islice(rest, items.CHUNK)):
        yield from _load(file, chunk)


def of_item(file: File, item: Item) -> ItemRecords:
    return next(of_items(file, [item]))


def stamp(file: File) -> tuple[object, ...]:
    """Changes whenever the judgments that count may have."""
    sql = """
        SELECT (SELECT id FROM judgments ORDER BY rowid DESC LIMIT 1), (SELECT count(*) FROM judgments),
               (SELECT count(*) FROM seat_twins),
               (SELECT group_concat(unit || deed) FROM unit_marks WHERE deed IN ('sent_again', 'example')),
               (SELECT count(*) FROM task_keys k CROSS JOIN judgments j ON j.task = k.task WHERE purpose = 'gold'),
               (SELECT body FROM settings ORDER BY version DESC LIMIT 1)
    """
    return (*file.rows(sql)[0], *sorted(marks.set_aside(file)))
