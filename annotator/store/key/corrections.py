"""Corrections of items, and the tasks that show an item as it was before.

A task that was sent or begun never changes what it shows, so its judgment always fits its own text, however late it
arrives. A correction makes such a task `superseded`, and also `outdated` if the work on it no longer stands.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any

from annotator.model.corrections import Change, Correction, Outdated
from annotator.model.tasks import Task
from annotator.model.values import answers_from_json, to_json
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key.items import Item

_AMONG = "IN (SELECT value FROM json_each(?))"
_ON_CORRECTED_UNITS = "FROM units u CROSS JOIN task_keys k ON k.unit = u.id CROSS JOIN tasks t ON t.id = k.task"
# The same rater's tasks that showed the unit of the task `t` before a correction.
_BEFORE = """
    old_key.unit = k.unit AND old_key.superseded AND old.rater = t.rater AND old_key.purpose != 'case'
    AND (old_key.purpose = 'repeat') = (k.purpose = 'repeat') AND (NOT k.superseded OR old_key.rowid < k.rowid)
"""
_EARLIER = f"FROM task_keys old_key CROSS JOIN tasks old ON old.id = old_key.task WHERE {_BEFORE}"
_STANDS = "old_key.outdated = '' AND old_key.round = k.round"


def add(file: File, item: int, change: Change, original: int | None, place: str | None) -> None:
    """Record a change. Of a field or an output, give the content that it replaces, and its place as remedies name it.

    `set_event` must follow in the same transaction.
    """
    sql = """
        INSERT INTO corrections (item, name, old, new, original, place, last_remedy)
        VALUES (?, ?, ?, ?, ?, ?, (SELECT coalesce(max(number), 0) FROM remedies))
    """
    file.run(sql, item, change.column, to_json(change.old), to_json(change.new), original, place)


def set_event(file: File, event: int) -> None:
    """Tie the changes that were just recorded to their entry in the history."""
    file.run("UPDATE corrections SET event = ? WHERE event IS NULL", event)


def every(file: File, item: int | None = None) -> list[Correction]:
    """Return the corrections of one item or of all, oldest first."""
    condition, parameters = ("1", ()) if item is None else ("c.item = ?", (item,))
    sql = f"""
        SELECT i.name, c.name, c.old, c.new, e.created, e.who, coalesce(json_extract(e.detail, '$.reason'), '')
        FROM corrections c JOIN items i ON i.id = c.item JOIN events e ON e.number = c.event
        WHERE {condition} ORDER BY c.number
    """
    return [
        Correction(name, column, answers_from_json(old), answers_from_json(new), when, who, reason)
        for name, column, old, new, when, who, reason in file.rows(sql, *parameters)
    ]


def replaced_in_place(file: File) -> dict[tuple[int, str], list[Any]]:
    """Return the values that corrections replaced, by item and column, without those that a sheet replaced."""
    sql = """
        SELECT c.item, c.name, c.old, c.original, c.place FROM corrections c JOIN events e ON e.number = c.event
        WHERE json_extract(e.detail, '$.file') IS NULL
    """
    replaced: dict[tuple[int, str], list[Any]] = {}
    for item, column, old, original, place in file.rows(sql):
        value = answers_from_json(old) if original is None else contents.body(file, original)
        is_field = place == f"{item}:{column}"
        replaced.setdefault((item, column), []).append(value.get(column) if is_field else value)
    return replaced


def earlier_fields(file: File, item: int) -> list[int]:
    """Return the contents that an item had for its fields before each correction."""
    sql = "SELECT DISTINCT original FROM corrections WHERE item = ?1 AND place LIKE ?1 || ':%'"
    return [content for (content,) in file.rows(sql, item)]


def save(file: File, item: Item) -> None:
    """Store an item's corrected contents and paths."""
    file.run("UPDATE items SET content = ?, paths = ? WHERE id = ?", item.content, to_json(item.paths), item.id)
    sql = "UPDATE outputs SET content = ?, path = ? WHERE id = ?"
    file.run_many(sql, ((output.content, output.path, output.id) for output in item.outputs.values()))


def as_shown(file: File, item: Item, task: str, order: Iterable[str]) -> Item:
    """Return the item with the contents that a task shows. `order` has the task's systems."""
    ((fields, slots),) = file.rows("SELECT fields, slots FROM tasks WHERE id = ?", task)
    outputs = {
        system: replace(item.outputs[system], content=content)
        for system, content in zip(order, json.loads(slots), strict=True)
    }
    return replace(item, content=fields, outputs={**item.outputs, **outputs})


def show_corrected(file: File, task: str, item: Item, order: Iterable[str]) -> None:
    """Make a task that no one has been sent or has begun show the item as it is now, without its suggestions."""
    sql = "UPDATE tasks SET fields = ?, slots = ?, suggested = '{}', seen = iif(seen = 'suggestion', '', seen)"
    slots = to_json([item.outputs[system].content for system in order])
    file.run(f"{sql} WHERE id = ?", item.content, slots, task)


def as_it_is_now(file: File, task: str) -> Task:
    """Build a task as it would show its item now."""
    sql = """
        SELECT i.content, k.presentation FROM task_keys k JOIN units u ON u.id = k.unit JOIN items i ON i.id = u.item
        WHERE k.task = ?
    """
    ((fields, presentation),) = file.rows(sql, task)
    shown = json.loads(presentation)
    outputs = shown.get("order", shown.get("unordered"))
    slots = [file.value("SELECT content FROM outputs WHERE id = ?", output) for output in outputs]
    return contents.task(file, task, fields, slots)


def dormant_tasks(file: File, unit: int) -> list[str]:
    """Return a unit's tasks that are superseded already, and those that have left a hub's pool."""
    sql = """
        SELECT t.id FROM task_keys k JOIN tasks t ON t.id = k.task
        WHERE k.unit = ? AND (k.superseded OR (t.rater IS NULL AND t.withdrawn))
    """
    return [task for (task,) in file.rows(sql, unit)]


def supersede(file: File, tasks: Collection[str]) -> None:
    """Record that tasks show an earlier version of their item, and withdraw those that are still to do."""
    ids = to_json(list(tasks))
    file.run(f"UPDATE task_keys SET superseded = 1 WHERE task {_AMONG}", ids)
    file.run(f"UPDATE tasks SET withdrawn = 1 WHERE id {_AMONG} AND state = 'open'", ids)


def outdate(file: File, tasks: Collection[str], why: Outdated) -> None:
    """Record that the work on these tasks does not stand, whenever it arrives."""
    sql = f"UPDATE task_keys SET outdated = ? WHERE task {_AMONG} AND outdated = ''"
    file.run(sql, why.value, to_json(list(tasks)))


def outdate_marks(file: File, unit: int) -> None:
    """Set aside what was decided about a unit in view of work that no longer stands."""
    sql = """
        UPDATE unit_marks SET outdated = 1 WHERE unit = ? AND deed IN ('waived', 'audited', 'first_answer', 'feedback')
    """
    file.run(sql, unit)


def next_edition(file: File, unit: int) -> None:
    """Count a correction of what raters see of a unit."""
    file.run("UPDATE units SET edition = edition + 1 WHERE id = ?", unit)


def is_outdated(file: File, task: str) -> bool:
    """Tell whether the work on a task no longer stands."""
    return bool(file.value("SELECT outdated FROM task_keys WHERE task = ?", task))


def count_outdated(file: File, tasks: Collection[str]) -> int:
    """Count those of these tasks on which the work no longer stands."""
    sql = f"SELECT count(*) FROM task_keys WHERE task {_AMONG} AND outdated != ''"
    return int(file.value(sql, to_json(list(tasks))))


def superseded_answers(file: File, rater: str) -> Iterator[str]:
    """Yield a rater's judged tasks that show an earlier version of their item, and that stand."""
    sql = f"""
        SELECT t.id {_ON_CORRECTED_UNITS}
        WHERE u.edition > 0 AND k.superseded AND k.outdated = '' AND t.rater = ? AND t.state = 'done'
    """
    return (task for (task,) in file.rows(sql, rater))


def link_earlier(file: File) -> None:
    """Tell each unsent task of a corrected unit which of its rater's tasks came before it, and which of those stand."""
    sql = f"""
        SELECT t.id, (SELECT json_group_object(old.id, json(iif({_STANDS}, 'true', 'false'))) {_EARLIER})
        {_ON_CORRECTED_UNITS}
        WHERE u.edition > 0 AND NOT k.superseded AND NOT k.sent AND t.position IS NOT NULL AND t.state = 'open'
    """
    links = [(earlier, task) for task, earlier in file.rows(sql) if earlier != "{}"]
    file.run_many("UPDATE tasks SET earlier = ?1 WHERE id = ?2 AND earlier != ?1", links)


def answered_again(file: File, rater: str) -> list[str]:
    """Return a rater's superseded tasks that stand, though the rater has answered a later version of the unit too."""
    sql = f"""
        SELECT old.id {_ON_CORRECTED_UNITS}
        CROSS JOIN task_keys old_key ON old_key.unit = k.unit CROSS JOIN tasks old ON old.id = old_key.task
        WHERE u.edition > 0 AND t.rater = ? AND t.state = 'done' AND k.outdated = '' AND {_BEFORE}
          AND {_STANDS} AND old.state = 'done' AND k.purpose != 'case'
    """
    return [task for (task,) in file.rows(sql, rater)]


def withdraw_needless(file: File, rater: str) -> None:
    """Withdraw a rater's undone tasks whose unit they answered before a correction that lets the answer stand."""
    sql = f"""
        SELECT t.id {_ON_CORRECTED_UNITS}
        WHERE u.edition > 0 AND t.rater = ? AND t.state = 'open' AND NOT t.withdrawn AND t.position IS NOT NULL
          AND EXISTS (SELECT 1 {_EARLIER} AND {_STANDS} AND old.state = 'done')
    """
    file.run_many("UPDATE tasks SET withdrawn = 1 WHERE id = ?", file.rows(sql, rater))
