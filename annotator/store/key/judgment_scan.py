"""Reads the judgments of many items as flat rows, which is several times quicker than building their records."""

import json
from collections.abc import Hashable, Sequence
from operator import itemgetter
from typing import TypeAlias

from annotator.model.values import ids_to_json
from annotator.store.file import File
from annotator.store.key.items import Item

# A task's id, rater and place in the queue; its judgment's seconds, time and note; and a key. Two judgments have equal
# keys if all else that is stored of them and of their tasks is equal, but for their ids and items.
ScannedJudgment: TypeAlias = tuple[str, str, int | None, float | None, str, str, Hashable]

_AMONG = "IN (SELECT value FROM json_each(?1))"
# The last column is NULL for a task that is no routine. The order is that of the indexes.
_TASKS = f"""
    SELECT u.item, t.id, t.rater, t.position, j.seconds, j.created, j.note, k.presentation,
           CASE WHEN t.rater IS NOT NULL AND j.flags = '' AND NOT (j.skipped OR k.superseded OR k.purpose = 'case')
           THEN printf('%s %d %Q %Q %d %Q %Q %d %s', k.purpose, k.round, k.source, k.outdated,
                       j.revision, j.guideline, j.seen, j.declined, j.answers) END
    FROM units u CROSS JOIN task_keys k ON k.unit = u.id CROSS JOIN tasks t ON t.id = k.task
    LEFT JOIN judgments j ON j.task = k.task
    WHERE u.id IN (SELECT id FROM units WHERE item {_AMONG}) AND (t.rater IS NOT NULL OR NOT t.withdrawn)
    ORDER BY u.id, k.rowid
"""

_PRESENTATION = 7
_MARKED = f"""
    SELECT item FROM marks WHERE item {_AMONG}
    UNION SELECT u.item FROM units u JOIN unit_marks m ON m.unit = u.id WHERE u.item {_AMONG}
"""


def _orders(chunk: Sequence[Item], presentations: set[str]) -> dict[str, Hashable]:
    """Return each presentation with names for its outputs' ids."""
    name_of = {output.id: name for item in chunk for name, output in item.outputs.items()}
    parsed = json.loads(f"[{','.join(presentations)}]")
    return {
        presentation: (how, *map(name_of.__getitem__, outputs))
        for presentation, shown in zip(presentations, parsed, strict=True)
        for how, outputs in shown.items()
    }


def of_routine_items(file: File, chunk: Sequence[Item]) -> dict[int, list[ScannedJudgment]]:
    """Return the judgments of the routine items among some, by the item's number and in the order of its records.

    An item is routine if it has no mark, case or correction, and each of its tasks was answered once, with no flag.
    The items must have been read in the same snapshot.
    """
    numbers = ids_to_json(item.id for item in chunk)
    rows = file.rows(_TASKS, numbers)
    others = {item for (item,) in file.rows(_MARKED, numbers)}
    orders = _orders(chunk, set(map(itemgetter(_PRESENTATION), rows)))
    by_item: dict[int, list[ScannedJudgment]] = {item.id: [] for item in chunk}
    last_task = None
    for item, task, rater, position, seconds, created, note, presentation, rest in rows:
        if rest is None or task == last_task:
            others.add(item)
        by_item[item].append((task, rater, position, seconds, created, note, (orders[presentation], rest)))
        last_task = task
    return {item: judgments for item, judgments in by_item.items() if item not in others}
