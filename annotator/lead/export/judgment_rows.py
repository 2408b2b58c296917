"""Turns judgments into rows. The cells of an answer are worked out once for all the judgments that give it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from annotator.lead.core import item_history, part_columns, routing, slot_mapping
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.core.item_history import not_offered as labels_not_offered
from annotator.lead.core.part_columns import PartReader
from annotator.lead.export import question_settings
from annotator.lead.export.rows import JUDGMENT_COLUMNS, extra_cells, plain
from annotator.lead.export.transcript_export import located
from annotator.model.cases import Outcome, Status
from annotator.model.settings import About
from annotator.model.tasks import Flag, Judgment, counting
from annotator.model.values import NOT_APPLICABLE, State, Target, Value
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import corrections, item_records
from annotator.store.key.item_records import ItemRecords, KeyedTask, Unit
from annotator.store.key.items import Item

MOST_REMEMBERED = 20_000  # Distinct answers.


@dataclass(frozen=True, slots=True, eq=False)
class AnswerRow:
    """The row of one answer, with None in the cells of its item and task. Many judgments can share it."""

    target: Target
    cells: dict[str, Any]


class JudgedTask(NamedTuple):
    """One revision of a task's judgment, with a row for each answer."""

    task: KeyedTask
    judgment: Judgment
    counts: bool
    answers: Sequence[AnswerRow]


class JudgmentReader:
    """Gives the answers in an item's records as rows."""

    def __init__(self, file: File, form: Form) -> None:
        self._file = file
        self._form = form
        self._parts = PartReader(file, form)
        value_at = JUDGMENT_COLUMNS.index("value")
        columns = *JUDGMENT_COLUMNS[:value_at], *part_columns.columns(form), *JUDGMENT_COLUMNS[value_at:]
        self._empty_row = dict.fromkeys(columns)
        reads_task = any(question.reads_task for question in form.questions.values())
        self.shares_rows = not (reads_task or form.has_parts or form.on_transcripts)  # Else they depend on the item.
        self._by_judgment: dict[Hashable, list[AnswerRow]] = {}
        self._by_answer: dict[Hashable, AnswerRow] = {}

    def of_item(self, stored: ItemRecords, *, history: bool = False) -> Iterator[JudgedTask]:
        """Yield the judgments that count, and with `history` the earlier revisions too.

        They follow each rater's own order, in which the last answer counts.
        """
        judged = [(task, unit) for unit in stored.units for task in (*unit.outdated, *unit.tasks) if task.revisions]
        judged.sort(key=lambda pair: (pair[0].rater.name, pair[0].position or 0))
        for task, unit in judged:
            counted = counting(task.revisions)
            assert counted
            if history:
                earlier = [revision for revision in task.revisions if revision is not counted]
                for revision in sorted(earlier, key=lambda revision: (revision.revision, revision.id)):
                    yield JudgedTask(task, revision, False, self._answers(stored.item, unit, task, revision))
            yield JudgedTask(task, counted, not task.outdated, self._answers(stored.item, unit, task, counted))

    def _answers(self, item: Item, unit: Unit, task: KeyedTask, judgment: Judgment) -> list[AnswerRow]:
        if not self.shares_rows or len(task.revisions) > 1:  # What a rater was offered depends on every revision.
            return list(self._new_answers(item, unit, task, judgment, None))
        imported = task.source is not None
        setting = unit.systems, task.order, task.order_known, imported
        occasion = setting, judgment.skipped, judgment.declined, judgment.flags, judgment.form_version
        key = occasion, repr(judgment.answers)
        answers = self._by_judgment.get(key)
        if answers is None:
            if len(self._by_judgment) >= MOST_REMEMBERED:
                self._by_judgment.clear()
                self._by_answer.clear()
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


def task_cells(judged: JudgedTask) -> dict[str, Any]:
    """Return the cells that all answers of a judgment have in common."""
    task = judged.task
    judgment = judged.judgment
    return {
        "rater": task.rater.name,
        "note": judgment.note,
        "task": task.id,
        "purpose": task.purpose.value,
        "guideline_version": judgment.guideline,
        "seconds": judgment.seconds,
        "seen": judgment.seen or None,
        "source": task.source,
        "revision": judgment.revision,
        "counts": judged.counts,
        "created": judgment.created,
        "round": task.round,
        "set_aside": task.aside,
        "rater_kind": task.rater.kind.value,
        "outdated": task.outdated and task.outdated.value,
    }


def _may_be_excluded(stored: ItemRecords) -> bool:
    """Tell whether anything happened to an item that could exclude it or a label. Others need no history."""
    if stored.marks or stored.rulings or any(unit.marks for unit in stored.units):
        return True
    revisions = (revision for unit in stored.units for task in unit.tasks for revision in task.revisions)
    return any(revision.skipped or revision.flags for revision in revisions)


def _excluded_targets(history: ItemHistory, context: Callable[[], Context]) -> set[Target]:
    """Return the targets of an item whose label is excluded. Most items cannot have one, and are not settled."""
    ruled_out = any(decision.ruling.outcome is Outcome.EXCLUDED for decision in history.decisions)
    unanswered = any(
        all(Flag.BAD_ITEM in opinion.judgment.flags for opinion in record.opinions)
        for record in history.units
        if record.opinions or record.skips or record.revealed
    )
    if history.exclusion or not (ruled_out or unanswered):
        return set()
    return {label.target for label in routing.settle(context(), history).labels() if label.status is Status.EXCLUDED}


def rows(file: File, form: Form, *, history: bool) -> Iterator[dict[str, Any]]:
    """Yield a row for each answer, and with `history` for each earlier revision too.

    A question's first row holds its settings. Rows share their lists, so see `unshared` before changing any.
    """
    unwritten_settings = question_settings.cells(file, form)
    context = cache(partial(routing.context, file))
    reader = JudgmentReader(file, form)
    for stored in item_records.everything(file):
        item_cells = {"item": stored.item.name}
        excluded: set[Target] = set()
        if _may_be_excluded(stored):
            assembled = item_history.assemble(form, stored)
            excluded = _excluded_targets(assembled, context)
            if assembled.exclusion:
                item_cells["excluded"] = "item"
        for judged in reader.of_item(stored, history=history):
            common = task_cells(judged) | item_cells
            for answer in judged.answers:
                row = answer.cells | common
                if answer.target in excluded:
                    row["excluded"] = "label"
                row["question_settings"] = next(unwritten_settings[answer.target.question], None)
                yield row


def unshared(value: Any) -> Any:
    """Return a copy of a row, or of a value in it, that has no list or mapping in common with another."""
    if isinstance(value, dict):
        return {key: unshared(inner) if isinstance(inner, (list, dict)) else inner for key, inner in value.items()}
    return list(map(unshared, value)) if isinstance(value, list) else value
