"""Reads judgments for a table. Their cells are worked out once for all the judgments that are alike."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from annotator.lead.core import part_columns, slot_mapping
from annotator.lead.core.item_history import not_offered as labels_not_offered
from annotator.lead.core.part_columns import PartReader
from annotator.lead.export.rows import JUDGMENT_COLUMNS, extra_cells, plain
from annotator.lead.export.transcript_export import located
from annotator.model.settings import About, Purpose
from annotator.model.tasks import Judgment, Rater, counting
from annotator.model.values import NOT_APPLICABLE, State, Target, Value
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import corrections, lead_decisions
from annotator.store.key.item_records import Chunk, ItemRecords, KeyedTask, Unit
from annotator.store.key.items import Item

MOST_REMEMBERED = 20_000  # Distinct answers.


@dataclass(frozen=True, slots=True, eq=False)
class AnswerRow:
    """The row of one answer, with None in the cells of its item and task. Many judgments can share it."""

    target: Target
    cells: dict[str, Any]


@dataclass(frozen=True, slots=True, eq=False)
class JudgmentShape:
    """What a judgment says, and under what conditions, apart from its item, its rater and its time."""

    answers: Sequence[AnswerRow]
    purpose: Purpose
    is_imported: bool
    is_outdated: bool
    cells: dict[str, Any]  # Those that all its answers have in common.


@dataclass(slots=True)  # Not frozen, which would make each several times as slow to build.
class JudgedTask:
    """One revision of a task's judgment."""

    id: str
    rater: Rater
    position: int | None
    seconds: float | None
    created: str
    note: str
    shape: JudgmentShape


class JudgedItem(NamedTuple):
    """An item with its judgments. They follow each rater's own order, in which the last answer counts."""

    item: Item
    judged: list[JudgedTask]
    records: ItemRecords | None  # None only for a routine item, which has no mark, ruling, flag or undone task.


def _in_order_of_raters(judged: JudgedTask) -> tuple[str, int]:
    return judged.rater.name, judged.position or 0


def _from_row(chunk: Chunk, row: int, shape: JudgmentShape) -> JudgedTask:
    """Build the judgment in a row of a routine item."""
    columns = chunk.columns
    rater = columns.raters[row]
    created = columns.times[row]
    assert rater is not None
    assert created is not None
    note = chunk.states[columns.states[row]].judgment.note
    position = columns.positions[row]
    return JudgedTask(columns.tasks[row], chunk.raters[rater], position, columns.seconds[row], created, note, shape)


def _routine_rows(chunk: Chunk) -> dict[int, list[int]]:
    """Return the rows of a chunk's columns for each routine item, by its number.

    An item is routine if it has no mark, case or correction, and each of its tasks was answered once, briefly and with
    no flag.
    """
    columns = chunk.columns
    unusual_states = chunk.long_states | {
        text
        for text, state in chunk.states.items()
        if state.purpose is Purpose.CASE or state.superseded or state.judgment.skipped or state.judgment.flags
    }
    unusual_units = set(chunk.unit_marks)
    last_task = None
    for unit, task, rater, judgment, state in zip(
        columns.units, columns.tasks, columns.raters, columns.judgments, columns.states, strict=True
    ):
        if rater is None or judgment is None or task == last_task or state in unusual_states:
            unusual_units.add(unit)
        last_task = task
    rows_by_item = {}
    for item in chunk.items:
        units = [unit.id for unit in chunk.units.get(item.id, ())]
        if item.id not in chunk.marks and unusual_units.isdisjoint(units):
            spans = map(chunk.rows_of, units)
            rows_by_item[item.id] = [row for span in spans for row in range(span.start, span.stop)]
    return rows_by_item


class JudgmentReader:
    """Reads the judgments that count, and with `history` the earlier revisions too.

    A shape is always worked out from an item's records. Those of an item whose shapes are all known are not built.
    """

    def __init__(self, file: File, form: Form, *, history: bool = False) -> None:
        self._history = history
        self.set_aside = lead_decisions.set_aside(file)  # By the rater's id.
        self._file = file
        self._form = form
        self._parts = PartReader(file, form)
        value_at = JUDGMENT_COLUMNS.index("value")
        columns = *JUDGMENT_COLUMNS[:value_at], *part_columns.columns(form), *JUDGMENT_COLUMNS[value_at:]
        self._empty_row = dict.fromkeys(columns)
        reads_task = any(question.reads_task for question in form.questions.values())
        self.shares_rows = not (reads_task or form.has_parts or form.on_transcripts)  # Else they depend on the item.
        self._shapes: dict[Hashable, JudgmentShape] = {}  # By the state and the order of a routine task.
        self._by_judgment: dict[Hashable, list[AnswerRow]] = {}
        self._by_answer: dict[Hashable, AnswerRow] = {}

    def of_items(self, numbers: Sequence[int]) -> list[JudgedItem]:
        """Return some items with their judgments, as they are at one moment and in the order of their numbers."""
        if max(len(self._shapes), len(self._by_judgment)) >= MOST_REMEMBERED:
            self._shapes.clear()
            self._by_judgment.clear()
            self._by_answer.clear()
        chunk = Chunk.numbered(self._file, numbers)
        columns = chunk.columns
        routine_rows = _routine_rows(chunk) if self.shares_rows else {}
        keys = list(zip(columns.states, map(chunk.orders.__getitem__, columns.presentations), strict=True))
        judged_items = []
        for item in chunk.items:
            rows = routine_rows.get(item.id)
            shapes = [self._shapes.get(keys[row]) for row in rows or ()]
            if rows is None or None in shapes:
                stored = chunk.records(item)
                judged = list(self._from_records(stored))
                shape_of_task = {task.id: task.shape for task in judged}
                for row in rows or ():
                    self._shapes.setdefault(keys[row], shape_of_task[columns.tasks[row]])
            else:
                stored = None
                judged = [_from_row(chunk, row, shape) for row, shape in zip(rows, shapes, strict=True) if shape]
            judged.sort(key=_in_order_of_raters)
            judged_items.append(JudgedItem(item, judged, stored))
        return judged_items

    def _from_records(self, stored: ItemRecords) -> Iterator[JudgedTask]:
        for unit in stored.units:
            for task in (*unit.outdated, *unit.tasks):
                counted = counting(task.revisions)
                if counted is None:
                    continue
                if self._history:
                    earlier = [revision for revision in task.revisions if revision is not counted]
                    for revision in sorted(earlier, key=lambda revision: (revision.revision, revision.id)):
                        yield self._judged(stored.item, unit, task, revision, counts=False)
                yield self._judged(stored.item, unit, task, counted, counts=not task.outdated)

    def _judged(self, item: Item, unit: Unit, task: KeyedTask, judgment: Judgment, *, counts: bool) -> JudgedTask:
        shape = JudgmentShape(
            answers=self._answers(item, unit, task, judgment),
            purpose=task.purpose,
            is_imported=bool(task.source),
            is_outdated=task.outdated is not None,
            cells={
                "purpose": task.purpose.value,
                "guideline_version": judgment.guideline,
                "seen": judgment.seen or None,
                "source": task.source,
                "revision": judgment.revision,
                "counts": counts,
                "round": task.round,
                "outdated": task.outdated and task.outdated.value,
            },
        )
        return JudgedTask(task.id, task.rater, task.position, judgment.seconds, judgment.created, judgment.note, shape)

    def _answers(self, item: Item, unit: Unit, task: KeyedTask, judgment: Judgment) -> list[AnswerRow]:
        if not self.shares_rows or len(task.revisions) > 1:  # What a rater was offered depends on every revision.
            return list(self._new_answers(item, unit, task, judgment, None))
        imported = task.source is not None
        setting = unit.systems, task.order, task.order_known, imported
        occasion = setting, judgment.skipped, judgment.declined, judgment.flags, judgment.form_version
        key = occasion, repr(judgment.answers)
        answers = self._by_judgment.get(key)
        if answers is None:
            answers = self._by_judgment[key] = list(self._new_answers(item, unit, task, judgment, occasion))
        return answers

    def _new_answers(
        self, item: Item, unit: Unit, task: KeyedTask, judgment: Judgment, occasion: Hashable
    ) -> Iterator[AnswerRow]:
        """Yield a judgment's rows. With an `occasion`, they are shared with equal answers on the same occasion."""
        form = self._form
        shown = corrections.as_shown(self._file, item, task.id, task.order) if task.superseded else item
        values = slot_mapping.to_systems(form, judgment.answers, task.order)
        chosen = slot_mapping.to_systems(form, judgment.answers, task.order, as_stored=True)
        targets = list(slot_mapping.targets(form, item, unit.systems).values())
        if form.has_parts and task.superseded:  # The earlier version may have had more parts.
            targets = list(dict.fromkeys([*targets, *(target for target in values if target.part)]))
        current = None if task.outdated else item  # Outdated spans lie in an earlier text.

        def row(target: Target, value: Value, as_chosen: Value) -> AnswerRow:
            question = form.questions[target.question]
            not_offered = labels_not_offered(form, task, judgment, question.name, value)
            flags = [flag.value for flag in judgment.flags]
            cells = {
                **self._empty_row,
                "system": target.systems[0] if question.about is About.OUTPUT else None,
                "systems": list(unit.systems) or None,
                "question": target.question,
                **self._parts.cells(shown, target),
                "value": plain(located(self._file, form, current, target, value)),
                "state": (judgment.passed or State.of(value)).value,
                "flags": [*flags, NOT_APPLICABLE.value] if value is NOT_APPLICABLE else flags,
                "order": list(task.order) if task.order_known else None,
                "about": question.about.value,
                "level": question.level.value,
                **extra_cells(self._file, form, shown, target, value, "" if task.source else task.id),
                "tolerance": question.tolerance,
                "chosen": None if as_chosen == value else as_chosen,
                "not_offered": sorted(not_offered) if not_offered and value is not None else None,
            }
            return AnswerRow(target, cells)

        for target in targets:
            if target not in values and not judgment.skipped:
                continue  # Not asked.
            answer = target, values.get(target), chosen.get(target)
            if occasion is None:
                yield row(*answer)
                continue
            key = occasion, target, repr(answer[1:])
            if key not in self._by_answer:
                self._by_answer[key] = row(*answer)
            yield self._by_answer[key]
