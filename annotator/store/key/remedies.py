"""Remedies, and the contents that they put before raters in place of the originals.

An item or an output always points to what raters are given, so nothing that makes a task has to know of remedies.
A remedy is one row without an item, then a row for each content that it replaced. An undo is one more row.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotator.model.findings import Remedy
from annotator.model.tasks import now
from annotator.model.values import to_json
from annotator.store.file import File
from annotator.store.key.items import Item

_UNDO = "undo"
_TASKS_OF_ITEM = "tasks t JOIN task_keys k ON k.task = t.id JOIN units u ON u.id = k.unit WHERE u.item = ?"


@dataclass(frozen=True, slots=True)
class RemedyRecord:
    number: int
    finding: str
    remedy: Remedy
    detail: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Swap:
    item: int
    output: int | None  # None for the item's fields.
    before: int
    after: int


def add(file: File, finding: str, remedy: Remedy, swaps: Sequence[Swap], **detail: object) -> int:
    sql = "INSERT INTO remedies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
    created = now()
    number = file.run(sql, finding, remedy.value, None, None, None, to_json(detail), created)
    for swap in swaps:
        link = to_json({"of": number, "shown": swap.after})
        file.run(sql, finding, remedy.value, swap.item, swap.output, swap.before, link, created)
        _point(file, swap.item, swap.output, swap.before, swap.after)
    return number


def undo(file: File, record: RemedyRecord) -> None:
    for swap in swaps_of(file, record.number):
        _point(file, swap.item, swap.output, swap.after, swap.before)
    sql = "INSERT INTO remedies (finding, action, detail, created) VALUES (?, ?, ?, ?)"
    file.run(sql, record.finding, _UNDO, to_json({"of": record.number}), now())


def _point(file: File, item: int, output: int | None, old: int, new: int) -> None:
    """Makes the item or the output, and the tasks that show it, show another content."""
    if output is None:
        file.run("UPDATE items SET content = ? WHERE id = ?", new, item)
        file.run(f"UPDATE tasks SET fields = ? WHERE id IN (SELECT t.id FROM {_TASKS_OF_ITEM})", new, item)
        return
    file.run("UPDATE outputs SET content = ? WHERE id = ?", new, output)
    for task, slots, presentation in file.rows(f"SELECT t.id, t.slots, k.presentation FROM {_TASKS_OF_ITEM}", item):
        how = json.loads(presentation)
        shown = zip(json.loads(slots), how.get("order", how.get("unordered")), strict=True)
        changed = [new if (content, one) == (old, output) else content for content, one in shown]
        file.run("UPDATE tasks SET slots = ? WHERE id = ?", to_json(changed), task)


def standing(file: File) -> list[RemedyRecord]:
    """Oldest first."""
    rows = file.rows("SELECT number, finding, action, detail FROM remedies WHERE item IS NULL ORDER BY number")
    undone = {json.loads(detail)["of"] for _, _, action, detail in rows if action == _UNDO}
    return [
        RemedyRecord(number, finding, Remedy(action), json.loads(detail))
        for number, finding, action, detail in rows
        if action != _UNDO and number not in undone
    ]


def swaps_of(file: File, number: int) -> list[Swap]:
    sql = """
        SELECT item, output, original, json_extract(detail, '$.shown') FROM remedies
        WHERE number > ?1 AND item IS NOT NULL AND json_extract(detail, '$.of') = ?1
    """
    return [Swap(*row) for row in file.rows(sql, number)]


def as_added(file: File, item: Item) -> Item:
    """The item with the contents that it was added with."""
    first = dict(file.rows("SELECT output, original FROM remedies WHERE item = ? ORDER BY number DESC", item.id))
    if not first:
        return item
    outputs = {system: replace(one, content=first.get(one.id, one.content)) for system, one in item.outputs.items()}
    return replace(item, content=first.get(None, item.content), outputs=outputs)


def originals(file: File, some: Iterable[Item]) -> Iterator[Item]:
    """`as_added` for many, with no query for an item that no remedy touched."""
    touched = {item for (item,) in file.rows("SELECT DISTINCT item FROM remedies")}
    return (as_added(file, item) if item.id in touched else item for item in some)


def in_use(file: File, item: int) -> set[int]:
    """The item's contents that went out in a packet, or that anyone has judged, drafted on or met in a case."""
    sql = f"""
        SELECT t.fields, t.slots FROM {_TASKS_OF_ITEM} AND (
            k.sent OR k.purpose = 'case' OR t.id IN (SELECT task FROM drafts)
            OR EXISTS (SELECT 1 FROM judgments WHERE task = t.id)
        )
    """
    return {content for fields, slots in file.rows(sql, item) for content in (fields, *json.loads(slots))}


def bodies(file: File, contents: Iterable[int]) -> dict[int, Any]:
    """Many at once. A content that is missing has no entry."""
    sql = "SELECT id, body FROM contents WHERE id IN (SELECT value FROM json_each(?))"
    return {content: json.loads(body) for content, body in file.rows(sql, to_json(list(contents)))}
