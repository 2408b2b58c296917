"""Remedies, and the contents that they put before raters in place of the originals.

An item or an output always points to what raters are given, so nothing that makes a task has to know of remedies.
A remedy is one row without an item, then a row for each content that it replaced. An undo is one more row.
The row of a content that was corrected since is `outdated`.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from annotator.model.findings import Remedy
from annotator.model.tasks import now
from annotator.model.values import to_json
from annotator.store.contents import all_decoded
from annotator.store.file import File
from annotator.store.key.items import Item

_UNDO = "undo"
_TASKS_OF_ITEM = "tasks t JOIN task_keys k ON k.task = t.id JOIN units u ON u.id = k.unit WHERE u.item = ?"


@dataclass(frozen=True, slots=True)
class RemedyRecord:
    """A remedy that was applied to a finding."""

    number: int
    finding: str
    remedy: Remedy
    detail: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Swap:
    """One content that a remedy replaced with another."""

    item: int
    output: int | None  # None for the item's fields.
    before: int
    after: int


def add(file: File, finding: str, remedy: Remedy, swaps: Sequence[Swap], **detail: object) -> int:
    """Record a remedy, put its contents in place, and return its number."""
    sql = "INSERT INTO remedies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 0)"
    created = now()
    number = file.run(sql, finding, remedy.value, None, None, None, to_json(detail), created)
    for swap in swaps:
        link = to_json({"of": number, "shown": swap.after})
        file.run(sql, finding, remedy.value, swap.item, swap.output, swap.before, link, created)
        _swap_content(file, swap.item, swap.output, swap.before, swap.after)
    return number


def undo(file: File, record: RemedyRecord) -> None:
    """Put back the contents that a remedy replaced, and record that."""
    for swap in swaps_of(file, record.number):
        _swap_content(file, swap.item, swap.output, swap.after, swap.before)
    sql = "INSERT INTO remedies (finding, action, detail, created) VALUES (?, ?, ?, ?)"
    file.run(sql, record.finding, _UNDO, to_json({"of": record.number}), now())


def _swap_content(file: File, item: int, output: int | None, old: int, new: int) -> None:
    """Make the item or the output, and the tasks that show it, show another content."""
    if output is None:
        file.run("UPDATE items SET content = ? WHERE id = ?", new, item)
        sql = f"UPDATE tasks SET fields = ? WHERE fields = ? AND id IN (SELECT t.id FROM {_TASKS_OF_ITEM})"
        file.run(sql, new, old, item)
        return
    file.run("UPDATE outputs SET content = ? WHERE id = ?", new, output)
    for task, slots, presentation in file.rows(f"SELECT t.id, t.slots, k.presentation FROM {_TASKS_OF_ITEM}", item):
        orders = json.loads(presentation)
        shown = zip(json.loads(slots), orders.get("order", orders.get("unordered")), strict=True)
        changed = [new if (content, in_slot) == (old, output) else content for content, in_slot in shown]
        file.run("UPDATE tasks SET slots = ? WHERE id = ?", to_json(changed), task)


def standing(file: File) -> list[RemedyRecord]:
    """Return the remedies that were not undone, oldest first. What was accepted and then corrected is left out."""
    rows = file.rows("SELECT number, finding, action, detail FROM remedies WHERE item IS NULL ORDER BY number")
    undone = {json.loads(detail)["of"] for _, _, action, detail in rows if action == _UNDO}
    corrected = dict(file.rows("SELECT place, max(last_remedy) FROM corrections GROUP BY place")) if rows else {}
    records = []
    for number, finding, action, text in rows:
        if action != _UNDO and number not in undone:
            detail = json.loads(text)
            if "places" in detail:
                detail["places"] = [place for place in detail["places"] if corrected.get(place, 0) < number]
            records.append(RemedyRecord(number, finding, Remedy(action), detail))
    return records


def outdate(file: File, item: int, output: int | None) -> set[int]:
    """Record that an item's fields, or an output, were corrected. Return the remedies that had changed them."""
    sql = """
        UPDATE remedies SET outdated = 1 WHERE item = ? AND output IS ? AND NOT outdated
        RETURNING json_extract(detail, '$.of')
    """
    return {number for (number,) in file.rows(sql, item, output)}


def swaps_of(file: File, number: int) -> list[Swap]:
    """Return what a remedy replaced."""
    sql = """
        SELECT item, output, original, json_extract(detail, '$.shown') FROM remedies
        WHERE number > ?1 AND item IS NOT NULL AND NOT outdated AND json_extract(detail, '$.of') = ?1
    """
    return [Swap(*row) for row in file.rows(sql, number)]


def as_added(file: File, item: Item) -> Item:
    """Return the item with the contents that it was added with, or was last corrected to."""
    sql = "SELECT output, original FROM remedies WHERE item = ? AND NOT outdated ORDER BY number DESC"
    original = dict(file.rows(sql, item.id))
    if not original:
        return item
    outputs = {
        system: replace(output, content=original.get(output.id, output.content))
        for system, output in item.outputs.items()
    }
    return replace(item, content=original.get(None, item.content), outputs=outputs)


def as_marked(file: File, item: Item) -> Item:
    """Return the item as its spans count in it: as it was added, but for outputs that a mask moved before marking."""
    sql = """
        SELECT swap.output, json_extract(swap.detail, '$.shown')
        FROM remedies swap JOIN remedies mask ON mask.number = json_extract(swap.detail, '$.of')
        WHERE swap.item = ? AND NOT swap.outdated AND json_extract(mask.detail, '$.is_marked') AND mask.number NOT IN (
            SELECT json_extract(detail, '$.of') FROM remedies WHERE item IS NULL AND action = ?
        )
        ORDER BY swap.number
    """
    masked = dict(file.rows(sql, item.id, _UNDO))
    added = as_added(file, item)
    outputs = {
        system: replace(output, content=masked.get(output.id, output.content))
        for system, output in added.outputs.items()
    }
    return replace(added, outputs=outputs)


def originals(file: File, some: Iterable[Item], version: Callable[[File, Item], Item] = as_added) -> Iterator[Item]:
    """Yield `as_added` of many items, or another version, with no query for an item that no remedy touched."""
    touched = {item for (item,) in file.rows("SELECT DISTINCT item FROM remedies")}
    return (version(file, item) if item.id in touched else item for item in some)


def in_use(file: File, item: int) -> set[int]:
    """Return the item's contents that went out in a packet, or that anyone has judged, drafted on or met in a case."""
    sql = f"""
        SELECT t.fields, t.slots FROM {_TASKS_OF_ITEM} AND (
            k.sent OR k.purpose = 'case' OR t.id IN (SELECT task FROM drafts)
            OR EXISTS (SELECT 1 FROM judgments WHERE task = t.id)
        )
    """
    return {content for fields, slots in file.rows(sql, item) for content in (fields, *json.loads(slots))}


def bodies(file: File, wanted: Iterable[int]) -> dict[int, Any]:
    """Return the bodies of many contents by their ids. A content that is missing has no entry."""
    sql = "SELECT id, body FROM contents WHERE id IN (SELECT value FROM json_each(?))"
    texts = dict(file.rows(sql, to_json(list(wanted))))
    return dict(zip(texts, all_decoded(file, list(texts.values())), strict=True))
