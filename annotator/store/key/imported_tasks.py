"""Stores judgments that were made elsewhere, many at a time, each with its task and its unit."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from annotator.model.cases import UnitDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import now, random_id
from annotator.model.values import ids_to_json, to_json
from annotator.store.file import File
from annotator.store.key import lead_decisions
from annotator.store.key.items import Item
from annotator.store.key.tombstones import last_number

_ID_DIGITS = 20  # As `random_id` has.
_SHARED_DIGITS = 4
_ADD_UNIT = f"""
    INSERT INTO units (id, item, outputs, planned) VALUES ({last_number("units")} + 1, ?, ?, 0) ON CONFLICT DO NOTHING
"""
_UNITS = """
    SELECT item, outputs, id, 1 + (SELECT count(*) FROM unit_marks WHERE unit = u.id AND deed = 'sent_again')
    FROM units u WHERE item IN (SELECT value FROM json_each(?))
"""
_ADD_TASK = "INSERT INTO tasks (id, rater, fields, slots, state) VALUES (?, ?, ?, ?, ?)"
_ADD_KEY = "INSERT INTO task_keys (task, unit, purpose, presentation, source, round) VALUES (?, ?, ?, ?, ?, ?)"
_ADD_JUDGMENT = """
    INSERT INTO judgments (id, task, revision, skipped, answers, flags, note, seconds, seen, created, declined)
    VALUES (?, ?, 1, ?, ?, ?, ?, ?, ?, ?, ?)
"""


class ImportedTask(NamedTuple):
    """A task that was done elsewhere, with its judgment."""

    item: Item
    rater: str
    order: tuple[str, ...]
    order_known: bool
    purpose: Purpose
    round: int | None  # None for the round that its unit is in.
    skipped: bool
    declined: bool
    answers: str  # As `judgments.answers_column` gives them.
    flags: Sequence[str]
    note: str
    seconds: float | None
    seen: str


class _Shown(NamedTuple):
    """The outputs of a task, as they are stored."""

    unit: tuple[int, str]  # The item, and the outputs' ids in ascending order.
    ids: str
    contents: str


def _shown(item: Item, order: Sequence[str]) -> _Shown:
    outputs = [item.outputs[name] for name in order]
    ids = [output.id for output in outputs]
    contents = [output.content for output in outputs]
    return _Shown((item.id, ids_to_json(sorted(ids))), ids_to_json(ids), ids_to_json(contents))


def _task_ids(count: int) -> list[str]:
    """Draw ids that begin alike, so that storing them changes a few pages of an index and not one for each."""
    start = secrets.token_hex(_SHARED_DIGITS // 2)
    length = _ID_DIGITS - _SHARED_DIGITS
    digits = secrets.token_hex(count * length // 2)
    return [start + digits[place : place + length] for place in range(0, len(digits), length)]


def add(file: File, tasks: Sequence[ImportedTask], source: str) -> None:
    """Store tasks and their judgments. A new unit is not planned. Each is brought up to its tasks' round."""
    shown: dict[tuple[int, tuple[str, ...]], _Shown] = {}
    for task in tasks:
        if (task.item.id, task.order) not in shown:
            shown[task.item.id, task.order] = _shown(task.item, task.order)
    wanted = dict.fromkeys(outputs.unit for outputs in shown.values())
    file.run_many(_ADD_UNIT, wanted)
    units = {}
    rounds = {}
    for item, output_ids, unit, round_number in file.rows(_UNITS, to_json([item for item, _ in wanted])):
        units[item, output_ids] = unit
        rounds[unit] = round_number

    created = now()
    task_rows = []
    key_rows = []
    judgment_rows = []
    for task, task_id in zip(tasks, _task_ids(len(tasks)), strict=True):
        judgment_id = random_id()  # Wholly random, since a case lists its votes in the order of these ids.
        outputs = shown[task.item.id, task.order]
        unit = units[outputs.unit]
        round_number = task.round or rounds[unit]
        while rounds[unit] < round_number:
            lead_decisions.add_to_unit(file, unit, UnitDeed.SENT_AGAIN, reason="")
            rounds[unit] += 1
        presentation = f'{{"{"order" if task.order_known else "unordered"}":{outputs.ids}}}'
        state = "skipped" if task.skipped else "done"
        task_rows.append((task_id, task.rater, task.item.content, outputs.contents, state))
        key_rows.append((task_id, unit, str(task.purpose), presentation, source, round_number))
        judgment_rows.append(
            (
                judgment_id,
                task_id,
                int(task.skipped),
                task.answers,
                " ".join(task.flags),
                task.note,
                task.seconds,
                task.seen,
                created,
                int(task.declined),
            )
        )
    file.run_many(_ADD_TASK, task_rows)
    file.run_many(_ADD_KEY, key_rows)
    file.run_many(_ADD_JUDGMENT, judgment_rows)
