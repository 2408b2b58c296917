"""Tells which items are twins: plain items that differ only in what no rule looks at.

An item is plain if it has at most one unit, and no gold, mark or case, and if no rater has two tasks or two revisions
on it. Twins can differ in ids, contents, metadata, times within a day, places in queues, and which like raters judged.
"""

from collections.abc import Hashable, Iterator

from annotator.lead.core.context import Context
from annotator.model.settings import Kind
from annotator.model.tasks import PAGE_SEPARATOR
from annotator.store.key.item_records import Chunk, UnitRow
from annotator.store.key.items import Item

_DAY = len("2026-01-31")


def _can_have_twins(context: Context) -> bool:
    """Tell whether a study's rules look at nothing of a plain item but its signature."""
    settings = context.settings
    form = settings.form
    marks_clips = any(Kind.AUDIO in question.subject_kinds for question in form.questions.values())
    reads_metadata = settings.requirements or settings.plan.metadata_triggers
    return not (form.has_parts or marks_clips or reads_metadata or context.weights)


def _task_signatures(context: Context, chunk: Chunk) -> Iterator[Hashable]:
    """Yield, for each row of a chunk's columns, all that the rules can see of it. A long state is left out."""
    columns = chunk.columns
    rater_kinds: dict[str | None, Hashable] = {
        rater.id: (rater.kind.value, rater.id in context.team, rater.id in chunk.set_aside, rater.id in chunk.spares)
        for rater in chunk.raters.values()
    }
    return zip(
        [None if state in chunk.long_states else state for state in columns.states],
        map(chunk.orders.__getitem__, columns.presentations),
        map(rater_kinds.get, columns.raters),
        [position is None for position in columns.positions],
        [seconds is None for seconds in columns.seconds],
        [time and time[:_DAY] for time in columns.times],
        [judgment and judgment.rpartition(PAGE_SEPARATOR)[0] for judgment in columns.judgments],
        strict=True,
    )


def _units_that_are_not_plain(chunk: Chunk) -> set[int]:
    """Return the units with a mark, a case, a task in a hub's pool, a long judgment, or one rater in two rows."""
    columns = chunk.columns
    units = {*chunk.unit_marks, *(columns.units[row] for row in chunk.case_rows)}
    met = set()
    for unit, rater, state in zip(columns.units, columns.raters, columns.states, strict=True):
        if rater is None or state in chunk.long_states or (unit, rater) in met:
            units.add(unit)
        met.add((unit, rater))
    return units


class Signatures:
    """Gives each plain item a signature, which its twins share. One object serves many chunks."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._task_numbers: dict[Hashable, int] = {}  # A number is quicker to compare than a task's signature.

    def __len__(self) -> int:
        return len(self._task_numbers)

    def of(self, chunk: Chunk) -> list[Hashable | None]:
        """Return the signature of each item of a chunk, or None for one that can have no twin."""
        if not _can_have_twins(self._context):
            return [None] * len(chunk.items)
        numbers = self._task_numbers
        tasks = tuple([numbers.setdefault(task, len(numbers)) for task in _task_signatures(self._context, chunk)])
        not_plain = _units_that_are_not_plain(chunk)
        signatures: list[Hashable | None] = []
        for item in chunk.items:
            units = chunk.units.get(item.id, ())
            if len(units) > 1 or item.gold or item.id in chunk.marks or (units and units[0].id in not_plain):
                signatures.append(None)
            elif units:
                signatures.append((self._of_item(item), self._of_unit(units[0]), tasks[chunk.rows_of(units[0].id)]))
            else:
                signatures.append(self._of_item(item))
        return signatures

    def _of_item(self, item: Item) -> Hashable:
        context = self._context
        outputs = [(output.system, output.run, output.planned) for output in item.outputs.values()]
        held_back = [item.id <= last_item for last_item in context.held_back.values()]
        return item.planned, context.overlap(item.name), *outputs, *held_back

    def _of_unit(self, unit: UnitRow) -> Hashable:
        context = self._context
        return unit.systems, unit.planned, context.extra_units.get(unit.id), context.is_audited(unit.id)
