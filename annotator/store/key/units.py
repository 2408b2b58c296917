"""Writes units, and the tasks that show them."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from annotator.base.progress import advance
from annotator.model.cases import UnitDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_SUGGESTION, random_id
from annotator.model.values import Answers, ids_to_json, to_json
from annotator.store import row_batches
from annotator.store.file import File
from annotator.store.key import deliveries, lead_decisions
from annotator.store.key.items import Item
from annotator.store.key.tombstones import last_number

_ADD_UNIT = f"""
    INSERT INTO units (id, item, outputs, planned) VALUES ({last_number("units")} + 1, ?, ?, ?)
    ON CONFLICT DO UPDATE SET planned = max(planned, excluded.planned)
"""
_AT_ONCE = 32_768  # Rows that are written between two reports of progress.
_AMONG = "IN (SELECT value FROM json_each(?1))"
_EXTRA = "extra units"
_SHELVED = "shelved units"


class ExtraUnit(NamedTuple):
    """What is known of a unit that was chosen for the plan."""

    raters: int  # How many it was chosen for.
    is_drawn: bool  # The ordinary draw has it too, so it needs the plan's overlap if that is more.
    is_added: bool  # It was not in the plan when it was first chosen.


class NewTask(NamedTuple):
    """A task to add, with its key."""

    id: str
    item: Item
    unit: int
    rater: str | None
    order: Sequence[str]
    purpose: Purpose
    position: int | None
    source: str | None = None
    order_known: bool = True


def _output_ids(item: Item, systems: Iterable[str]) -> str:
    return ids_to_json(sorted([item.outputs[system].id for system in systems]))


def ensure(file: File, item: Item, systems: Iterable[str], *, planned: bool) -> int:
    """Return the id of the unit with these outputs, which is added if it is new.

    A unit that was planned stays planned.
    """
    outputs = _output_ids(item, systems)
    file.run(_ADD_UNIT, item.id, outputs, planned)
    return int(file.value("SELECT id FROM units WHERE item = ? AND outputs = ?", item.id, outputs))


def plan_each(file: File, wanted: Iterable[tuple[Item, Iterable[str]]]) -> None:
    """Put many units into the plan, each given as its item and its systems. Those that are new are added."""
    file.run_many(_ADD_UNIT, [(item.id, _output_ids(item, systems), 1) for item, systems in wanted])


def is_planned(file: File, item: Item, systems: Iterable[str]) -> bool:
    """Tell whether the plan has the unit with these outputs."""
    sql = "SELECT planned FROM units WHERE item = ? AND outputs = ?"
    return bool(file.value(sql, item.id, _output_ids(item, systems)))


def extra(file: File) -> dict[int, ExtraUnit]:
    """Return the units that were chosen for the plan, by their ids."""
    return {unit: ExtraUnit(*rest) for unit, *rest in deliveries.kept(file, _EXTRA, [])}


def save_extra(file: File, chosen: Mapping[int, ExtraUnit]) -> None:
    """Store all the units that were chosen for the plan."""
    deliveries.keep(file, _EXTRA, [[unit, *extra_unit] for unit, extra_unit in chosen.items()])


def drawn_items(file: File) -> set[int]:
    """Return the items that have a unit of the ordinary draw, though its system be retired."""
    only_chosen = [unit for unit, extra_unit in extra(file).items() if not extra_unit.is_drawn]
    sql = f"""
        SELECT DISTINCT item FROM units
        WHERE id NOT {_AMONG} AND (planned OR id IN (SELECT value FROM json_each(?2)))
    """
    return {item for (item,) in file.rows(sql, to_json(only_chosen), to_json(deliveries.kept(file, _SHELVED, [])))}


def set_drawn(file: File, drawn: Collection[Item]) -> None:
    """Record that items' units were drawn, with the outputs that each `Item` has."""
    output_ids = [output.id for item in drawn for output in item.outputs.values()]
    file.run(f"UPDATE items SET planned = 1 WHERE id {_AMONG}", to_json([item.id for item in drawn]))
    file.run(f"UPDATE outputs SET planned = 1 WHERE id {_AMONG}", to_json(output_ids))


def leave_drawn(file: File, held_back: Mapping[str, int]) -> None:
    """Count as drawn the items that were, and that have since gained only outputs that are held back.

    `held_back` gives each system's last item on which it is.
    """
    held = "IN (SELECT key FROM json_each(?1) WHERE value >= items.id)"
    undrawn = "SELECT 1 FROM outputs WHERE item = items.id AND NOT planned AND system"
    sql = f"""
        UPDATE items SET planned = 1
        WHERE NOT planned AND EXISTS (SELECT 1 FROM outputs WHERE item = items.id AND planned)
          AND EXISTS ({undrawn} {held}) AND NOT EXISTS ({undrawn} NOT {held})
          AND EXISTS (SELECT 1 FROM units WHERE item = items.id AND planned)
    """
    file.run(sql, to_json(dict(held_back)))


def draw_again(file: File, systems: Collection[str], *, after_item: int = 0) -> None:
    """Have the next draw take the items whose units were drawn without an output of these systems."""
    undrawn = f"SELECT item FROM outputs WHERE system {_AMONG} AND NOT planned"
    file.run(f"UPDATE items SET planned = 0 WHERE id IN ({undrawn}) AND id > ?2", to_json(list(systems)), after_item)


def is_drawn_after(file: File, system: str, item: int) -> bool:
    """Tell whether the ordinary draw took a system's output on any item after this one."""
    return bool(file.value("SELECT 1 FROM outputs WHERE system = ? AND item > ? AND planned LIMIT 1", system, item))


def draw_item_again(file: File, item: int) -> None:
    """Have the next draw take an item."""
    file.run("UPDATE items SET planned = 0 WHERE id = ?", item)


def shelve(file: File, units: Collection[int]) -> None:
    """Take units out of the plan until `unshelve` puts them back."""
    file.run(f"UPDATE units SET planned = 0 WHERE id {_AMONG}", to_json(list(units)))
    deliveries.keep(file, _SHELVED, sorted({*deliveries.kept(file, _SHELVED, []), *units}))


def unshelve(file: File, retired: Collection[str]) -> set[int]:
    """Put the shelved units that have no retired system back into the plan, and return their items."""
    shelved = deliveries.kept(file, _SHELVED, [])
    sql = f"""
        UPDATE units SET planned = 1 WHERE id IN (SELECT value FROM json_each(?2)) AND NOT EXISTS (
            SELECT 1 FROM json_each(units.outputs) e JOIN outputs o ON o.id = e.value WHERE o.system {_AMONG}
        )
        RETURNING id, item
    """
    restored = dict(file.rows(sql, to_json(list(retired)), to_json(shelved)))
    deliveries.keep(file, _SHELVED, [unit for unit in shelved if unit not in restored])
    return set(restored.values())


def of_system(file: File, system: str, last_item: int) -> list[int]:
    """Return the units that show a system, on the items up to this number."""
    sql = """
        SELECT u.id FROM outputs o JOIN units u ON u.item = o.item
        WHERE o.system = ? AND o.item <= ? AND o.id IN (SELECT value FROM json_each(u.outputs))
    """
    return [unit for (unit,) in file.rows(sql, system, last_item)]


def systems_in_order_added(file: File) -> list[str]:
    """Return every system, in the order of its first output."""
    return [system for (system,) in file.rows("SELECT system FROM outputs GROUP BY system ORDER BY min(id)")]


def unplan(file: File, unit: int) -> None:
    """Take a unit out of the plan."""
    file.run("UPDATE units SET planned = 0 WHERE id = ?", unit)


def any_tasks(file: File) -> bool:
    """Tell whether the study has any task."""
    return bool(file.value("SELECT 1 FROM tasks LIMIT 1"))


def begun(file: File) -> bool:
    """Tell whether a task has left in a packet, or anyone has answered, drafted or opened a case."""
    sql = """
        SELECT EXISTS (SELECT 1 FROM judgments) OR EXISTS (SELECT 1 FROM drafts)
            OR EXISTS (SELECT 1 FROM task_keys WHERE sent OR purpose = 'case')
    """
    return bool(file.value(sql))


def clear(file: File) -> None:
    """Delete every unit and task. This is only for a study that has not begun."""
    practised = "SELECT u.item FROM unit_marks m JOIN units u ON u.id = m.unit WHERE m.deed = 'practice'"
    file.run(f"DELETE FROM marks WHERE item IN ({practised})")
    for table in ("unit_marks", "task_keys", "tasks", "units"):
        file.run(f"DELETE FROM {table}")
    for table in ("items", "outputs"):
        file.run(f"UPDATE {table} SET planned = 0")
    for key in (_EXTRA, _SHELVED):
        deliveries.keep(file, key, [])


def add_task(
    file: File,
    item: Item,
    unit: int,
    rater: str | None,
    order: Sequence[str],
    purpose: Purpose,
    *,
    position: int | None = None,
    source: str | None = None,
    order_known: bool = True,
    task_id: str | None = None,
) -> str:
    """Add a task with its key, and return its id, which is drawn unless it is given."""
    task = NewTask(task_id or random_id(), item, unit, rater, order, purpose, position, source, order_known)
    _store(file, [task], {unit: _round(file, unit)})
    return task.id


def add_tasks(file: File, tasks: Iterable[NewTask]) -> None:
    """Add tasks with their keys. The keys are numbered in this order."""
    sql = "SELECT unit, 1 + count(*) FROM unit_marks WHERE deed = 'sent_again' GROUP BY unit"
    _store(file, tasks, dict(file.rows(sql)))


def _store(file: File, tasks: Iterable[NewTask], rounds: Mapping[int, int]) -> None:
    """Write the rows of tasks. A unit that is not in `rounds` is in its first."""
    task_rows = []
    key_rows = []
    for task_id, item, unit, rater, order, purpose, position, source, order_known in tasks:
        slots, output_ids = _slots(item, order)
        presentation = f'{{"order":{output_ids}}}' if order_known else f'{{"unordered":{output_ids}}}'
        task_rows.append((task_id, rater, position, item.content, slots))
        key_rows.append((task_id, unit, str(purpose), presentation, source, rounds.get(unit, 1)))
    task_rows.sort(key=lambda row: row[2] or 0)  # By position, as two of their indexes are.
    _insert(file, "tasks", ("id", "rater", "position", "fields", "slots"), task_rows)
    _insert(file, "task_keys", ("task", "unit", "purpose", "presentation", "source", "round"), key_rows)


def _insert(file: File, table: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for start in range(0, len(rows), _AT_ONCE):
        if start:  # A single task leaves the progress of its caller's work as it is.
            advance(start, len(rows))
        row_batches.insert_rows(file, table, columns, rows[start : start + _AT_ONCE])


def _slots(item: Item, order: Sequence[str]) -> tuple[str, str]:
    """Return the contents in a task's slots, and the ids of their outputs, as JSON."""
    contents = []
    output_ids = []
    for name in order:
        output = item.outputs[name]
        contents.append(str(output.content))
        output_ids.append(str(output.id))
    return f"[{','.join(contents)}]", f"[{','.join(output_ids)}]"


def _round(file: File, unit: int) -> int:
    return int(file.value("SELECT 1 + count(*) FROM unit_marks WHERE unit = ? AND deed = 'sent_again'", unit))


def put_in_round(file: File, task: str, unit: int, nth: int) -> None:
    """Put an imported task in a round, and bring its unit up to that round."""
    present = file.value("SELECT round FROM task_keys WHERE task = ?", task)
    for _ in range(present, nth):
        lead_decisions.add_to_unit(file, unit, UnitDeed.SENT_AGAIN, reason="")
    if present != nth:
        file.run("UPDATE task_keys SET round = ? WHERE task = ?", nth, task)


def suggest(file: File, task: str, answers: Answers) -> None:
    """Set the answers that a task suggests to its rater."""
    sql = "UPDATE tasks SET suggested = ?, seen = iif(seen IN ('answer', 'case'), seen, ?) WHERE id = ?"
    file.run(sql, to_json(answers), SEEN_SUGGESTION if answers else "", task)


def drop_suggestions(file: File) -> None:
    """Remove all suggestions. A task whose rater may have met its suggestion stays marked so."""
    file.run("""
        UPDATE tasks SET suggested = '{}', seen = iif(
            seen IN ('answer', 'case') OR state != 'open' OR id IN (SELECT task FROM drafts)
                OR (SELECT sent FROM task_keys WHERE task = tasks.id),
            seen, ''
        )
        WHERE suggested != '{}'
    """)


def withdraw(file: File, tasks: Iterable[str]) -> None:
    """Mark tasks as withdrawn."""
    file.run_many("UPDATE tasks SET withdrawn = 1 WHERE id = ?", ((task,) for task in tasks))


def restore(file: File, task: str, unit: int, purpose: Purpose) -> None:
    """Give a task out again, or let a hidden gold task serve the plan. Its rater sees no change."""
    file.run("UPDATE tasks SET withdrawn = 0 WHERE id = ?", task)
    file.run("UPDATE task_keys SET purpose = ?, round = ? WHERE task = ?", purpose.value, _round(file, unit), task)


def withdraw_all(file: File, rater: str) -> None:
    """Withdraw all the undone tasks in a rater's queue."""
    file.run("UPDATE tasks SET withdrawn = 1 WHERE rater = ? AND state = 'open' AND position IS NOT NULL", rater)


def set_lesson(file: File, task: str, lesson: str, *, unread: bool = True) -> None:
    """Set a task's lesson. If that changes it, it counts as unread, unless `unread` is False."""
    sql = "UPDATE tasks SET lesson = ?1, lesson_read = lesson_read AND NOT ?3 WHERE id = ?2 AND lesson != ?1"
    file.run(sql, lesson, task, unread)


def set_pass_mark(file: File, task: str, mark: float) -> None:
    """Change the pass mark in a task's lesson, if it has one."""
    file.run("UPDATE tasks SET lesson = json_set(lesson, '$.pass_mark', ?) WHERE id = ? AND lesson != ''", mark, task)


def unsent(file: File, rater: str) -> list[tuple[int, str]]:
    """Return the item and the id of each task that a rater has neither been sent nor begun, in their order."""
    sql = """
        SELECT u.item, t.id FROM tasks t JOIN task_keys k ON k.task = t.id JOIN units u ON u.id = k.unit
        WHERE t.rater = ? AND t.state = 'open' AND t.withdrawn = 0 AND t.position IS NOT NULL
          AND NOT k.sent AND t.id NOT IN (SELECT task FROM drafts)
        ORDER BY t.position
    """
    return file.rows(sql, rater)


def unsent_units(file: File, rater: str) -> dict[str, tuple[int, tuple[str, ...]]]:
    """Return the unit and the systems of each task that `unsent` returns, by the task's id."""
    sql = f"""
        SELECT k.task, u.id,
               (SELECT json_group_array(system) FROM json_each(u.outputs) e JOIN outputs o ON o.id = e.value)
        FROM task_keys k JOIN units u ON u.id = k.unit WHERE k.task {_AMONG}
    """
    rows = file.rows(sql, to_json([task for _, task in unsent(file, rater)]))
    return {task: (unit, tuple(json.loads(systems))) for task, unit, systems in rows}


def move(file: File, task: str, position: int) -> None:
    """Give a task another position in its rater's queue."""
    file.run("UPDATE tasks SET position = ? WHERE id = ?", position, task)


def mark_seen(file: File, tasks: Iterable[str], what: str) -> None:
    """Record what the raters of these tasks have seen. A task whose answer was seen keeps that mark."""
    file.run_many("UPDATE tasks SET seen = ? WHERE id = ? AND seen != 'answer'", ((what, task) for task in tasks))


def last_ruled(file: File, expert: str | None) -> int | None:
    """Return the unit of the latest ruling that still stands, by one expert or by any."""
    sql = """
        SELECT k.unit FROM rulings r JOIN tasks t ON t.id = r.task JOIN task_keys k ON k.task = r.task
        WHERE r.outcome != 'undone' AND t.rater = coalesce(?, t.rater) AND k.outdated = ''
          AND r.id NOT IN (SELECT replaces FROM rulings WHERE outcome = 'undone')
        ORDER BY r.number DESC LIMIT 1
    """
    unit: int | None = file.value(sql, expert)
    return unit


def planned_systems(file: File) -> list[tuple[str, ...]]:
    """Return the systems of every planned unit that has outputs."""
    sql = """
        SELECT json_group_array(o.system) FROM units u, json_each(u.outputs) e JOIN outputs o ON o.id = e.value
        WHERE u.planned GROUP BY u.id
    """
    return [tuple(sorted(json.loads(systems))) for (systems,) in file.rows(sql)]


def any_hidden(file: File) -> bool:
    """Tell whether any task was made for practice, as gold or as a repeat."""
    return bool(file.value("SELECT 1 FROM task_keys WHERE purpose IN ('practice', 'gold', 'repeat') LIMIT 1"))


def experts(file: File) -> set[str]:
    """Return everyone who has opened a case. Earlier rulings stood beside it, and which ones is not recorded."""
    sql = "SELECT DISTINCT t.rater FROM task_keys k JOIN tasks t ON t.id = k.task WHERE k.purpose = 'case'"
    return {rater for (rater,) in file.rows(sql)}


def ruled_items(file: File) -> list[int]:
    """Return the items that have any ruling, in order."""
    sql = "SELECT DISTINCT u.item FROM rulings r JOIN task_keys k ON k.task = r.task JOIN units u ON u.id = k.unit"
    return sorted(item for (item,) in file.rows(sql))
