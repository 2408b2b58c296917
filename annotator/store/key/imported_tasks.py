"""Stores judgments that were made elsewhere, many at a time, each with its task and its unit."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.model.cases import UnitDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import now, random_ids
from annotator.model.values import ids_to_json, to_json
from annotator.store import row_batches
from annotator.store.file import File
from annotator.store.key import lead_decisions
from annotator.store.key.items import Item
from annotator.store.key.tombstones import last_number

_ID_BYTES = 10  # As `random_id` has.
_OWN_BYTES = 8  # Of a task's id. The tasks that are stored together share the rest.
_TASKS_AT_ONCE = 50_000
_UNITS = """
    SELECT item, outputs, id, 1 + (SELECT count(*) FROM unit_marks WHERE unit = u.id AND deed = 'sent_again')
    FROM units u WHERE item IN (SELECT value FROM json_each(?))
"""


class ImportedWork(NamedTuple):
    """What a task that was done elsewhere holds, apart from its item, its rater and its seconds. Many share one."""

    order: tuple[str, ...]
    order_known: bool
    purpose: Purpose
    round: int | None  # None for the round that its unit is in.
    skipped: bool
    declined: bool
    answers: str  # As `judgments.answers_column` gives them.
    flags: str  # With spaces between them.
    note: str
    seen: str


@dataclass(slots=True)
class _Shown:
    """The contents of a task and its unit, as they are stored."""

    fields: int
    slots: str
    presentation: str
    unit: tuple[int, str]  # The item, and the outputs' ids in ascending order.


def _shown(item: Item, work: ImportedWork) -> _Shown:
    outputs = [item.outputs[name] for name in work.order]
    ids = [output.id for output in outputs]
    slots = ids_to_json([output.content for output in outputs])
    presentation = f'{{"{"order" if work.order_known else "unordered"}":{ids_to_json(ids)}}}'
    return _Shown(item.content, slots, presentation, (item.id, ids_to_json(sorted(ids))))


def _task_ids(count: int) -> list[str]:
    """Draw ids that begin alike and ascend, so that storing them changes a few pages of an index."""
    endings = np.sort(np.frombuffer(secrets.token_bytes(count * _OWN_BYTES), np.uint64)).astype(">u8")
    start = secrets.token_hex(_ID_BYTES - _OWN_BYTES)
    return [start + ending for ending in endings.tobytes().hex(" ", _OWN_BYTES).split()]


class ImportedTasks:
    """Tasks that were done elsewhere, each with its judgment, which wait to be stored together."""

    def __init__(self, file: File, source: str) -> None:
        """`source` is the name of the file that they came from."""
        self._file = file
        self._source = source
        self._shown_by_order: dict[tuple[int, tuple[str, ...], bool], _Shown] = {}
        self._waiting: list[tuple[_Shown, str, ImportedWork, float | None]] = []

    def add(self, item: Item, rater: str, work: ImportedWork, seconds: float | None) -> None:
        """Add a task to those that wait."""
        key = (item.id, work.order, work.order_known)
        shown = self._shown_by_order.get(key)
        if shown is None:
            shown = _shown(item, work)
            self._shown_by_order[key] = shown
        self._waiting.append((shown, rater, work, seconds))
        if len(self._waiting) >= _TASKS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        """Store the tasks that wait. A new unit is not planned. Each is brought up to its tasks' round."""
        if not self._waiting:
            return
        file = self._file
        count = len(self._waiting)
        shown, raters, works, seconds = zip(*self._waiting, strict=True)
        _, _, purposes, given_rounds, skipped, declined, answers, flags, notes, seen = zip(*works, strict=True)
        task_ids = _task_ids(count)
        units, rounds = self._units_and_rounds([task.unit for task in shown], given_rounds)
        task_columns: dict[str, Sequence[object]] = {
            "id": task_ids,
            "rater": raters,
            "fields": [task.fields for task in shown],
            "slots": [task.slots for task in shown],
            "state": ["skipped" if is_skipped else "done" for is_skipped in skipped],
        }
        row_batches.insert(file, "tasks", task_columns)
        key_columns: dict[str, Sequence[object]] = {
            "task": task_ids,
            "unit": units,
            "purpose": purposes,
            "presentation": [task.presentation for task in shown],
            "source": [self._source] * count,
            "round": rounds,
        }
        row_batches.insert(file, "task_keys", key_columns)
        judgment_columns: dict[str, Sequence[object]] = {
            "id": random_ids(count),  # Wholly random, since a case lists its votes in this order.
            "task": task_ids,
            "revision": [1] * count,
            "skipped": skipped,
            "answers": answers,
            "flags": flags,
            "note": notes,
            "seconds": seconds,
            "seen": seen,
            "created": [now()] * count,
            "declined": declined,
        }
        row_batches.insert(file, "judgments", judgment_columns)
        self._shown_by_order = {}
        self._waiting = []

    def _units_and_rounds(
        self, wanted: Sequence[tuple[int, str]], given_rounds: Iterable[int | None]
    ) -> tuple[list[int], list[int]]:
        """Return the unit and the round of each task. Add the units and the rounds that the study lacks."""
        file = self._file
        unit_of = {}
        round_of = {}
        item_ids = to_json(list({item for item, _ in wanted}))
        for item, output_ids, unit, round_number in file.rows(_UNITS, item_ids):
            unit_of[item, output_ids] = unit
            round_of[unit] = round_number
        if new := [key for key in dict.fromkeys(wanted) if key not in unit_of]:
            first = file.value(f"SELECT {last_number('units')}") + 1
            numbers = range(first, first + len(new))
            item_numbers, outputs = zip(*new, strict=True)
            columns = {"id": numbers, "item": item_numbers, "outputs": outputs, "planned": [0] * len(new)}
            row_batches.insert(file, "units", columns)
            unit_of.update(zip(new, numbers, strict=True))
            round_of.update(dict.fromkeys(numbers, 1))
        units = [unit_of[key] for key in wanted]
        rounds = []
        for unit, given in zip(units, given_rounds, strict=True):
            while given and round_of[unit] < given:
                lead_decisions.add_to_unit(file, unit, UnitDeed.SENT_AGAIN, reason="")
                round_of[unit] += 1
            rounds.append(given or round_of[unit])
        return units, rounds
