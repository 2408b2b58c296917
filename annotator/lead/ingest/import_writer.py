"""Stores imported judgments: as new ones, or as revisions of those that the study has."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field

from annotator.base.words import quoted
from annotator.formats.table.rows import TableRow
from annotator.lead.core import slot_mapping, verdict_notes
from annotator.lead.ingest.import_answers import RowReading
from annotator.model.results import Imported
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN, Flag, Judgment, counting, now, random_id
from annotator.model.values import Answers, Target, Value
from annotator.questions import conditions
from annotator.questions.answer_checks import check_flags
from annotator.questions.form import Form
from annotator.questions.text import MAX_LENGTH
from annotator.store import judgments
from annotator.store.file import File
from annotator.store.key import imported_tasks, item_records
from annotator.store.key.imported_tasks import ImportedTask
from annotator.store.key.item_records import KeyedTask, Unit
from annotator.store.key.items import Item

_MOST_REMEMBERED = 50_000


@dataclass(slots=True)
class RowGroup:
    """The rows that make one judgment."""

    order: tuple[str, ...]  # Empty where it is not known.
    purpose: Purpose | None  # As an export says, like the round.
    round: int | None
    values: dict[Target, Value] = field(default_factory=dict)
    flags: set[Flag] = field(default_factory=set)
    note: str = ""
    replaces_note: bool = False  # Whether `note` stands for an earlier one even if it is empty.
    seconds: float | None = None
    skipped: bool = False
    declined: bool = False
    seen: str = ""
    # The rows that answer a question which depends on another.
    dependent: dict[Target, TableRow] = field(default_factory=dict)
    part_notes: dict[str, int] = field(default_factory=dict)  # Each note, with the first part that has it.
    written: dict[Target, str] = field(default_factory=dict)  # A judge's texts in place of its verdicts on parts.

    def takes(self, reading: RowReading) -> bool:
        """Tell whether a row of this rater and unit is of the same task, and answers nothing a second time."""
        if (self.purpose, self.round) != (reading.purpose, reading.round):
            return False
        if reading.by_judge and self.order != reading.order:
            return False
        return self.values.keys().isdisjoint(reading.values)

    def add(self, reading: RowReading, seconds: float | None) -> None:
        """Take what a row says. Of the rows about wholes, the first note stands."""
        self.values.update(reading.values)
        self.skipped |= reading.skipped
        self.declined |= reading.declined
        if reading.seen:
            self.seen = next(seen for seen in SEEN if seen in (reading.seen, self.seen))
        self.flags.update(reading.flags)
        for part, note in reading.notes.items():
            if part is None:
                self.note = self.note or note
            else:
                self.part_notes.setdefault(note, part)
        self.written.update(reading.written)
        self.seconds = seconds

    def join_notes(self) -> None:
        """Make one note of those of all parts. Where they differ, each starts with its part's number."""
        others = {note: part for note, part in self.part_notes.items() if note != self.note}
        if len(others) == 1 and not self.note:
            (self.note,) = others
        elif others:
            lines = [self.note, *(f"{part}: {note}" for note, part in others.items())]
            self.note = "\n".join(filter(None, lines))[:MAX_LENGTH]


ItemGroups = dict[tuple[tuple[str, ...], str], list[RowGroup]]  # By a unit's systems and the rater's id.


class ImportWriter:
    """Writes groups of rows into a study, and counts them in `result`."""

    def __init__(self, file: File, form: Form, result: Imported, judges: Collection[str], source: str) -> None:
        """`judges` are raters' ids, and `source` is the name of the table's file."""
        self._file = file
        self._form = form
        self._result = result
        self._judges = judges
        self._source = source
        self._waiting: list[ImportedTask] = []
        self._stored_answers: dict[Hashable, str] = {}

    def write(self, items: Iterable[Item], by_item: Mapping[int, ItemGroups]) -> None:
        """Store the judgments of some items. One that the study has already is revised, or left as it is."""
        for records in item_records.of_items(self._file, items):
            item = records.item
            stored = {unit.systems: unit for unit in records.units}
            for (systems, rater), groups in by_item[item.id].items():
                self._write_groups(item, systems, stored.get(systems), rater, groups)
        self._flush()

    def _write_groups(
        self, item: Item, systems: tuple[str, ...], known: Unit | None, rater: str, groups: list[RowGroup]
    ) -> None:
        """Store one rater's judgments of a unit, which is `known` if the study has it."""
        judged = [task for task in known.tasks if task.rater.id == rater and task.revisions] if known else []
        by_judge = rater in self._judges  # Its verdict in another order is a new one, and no repeat.
        for number, group in enumerate(groups):
            if group.part_notes:
                group.join_notes()
            if known and (task := _task_to_revise(judged, group, group.round or known.round, by_judge=by_judge)):
                judged.remove(task)
                if by_judge and self._form.has_parts:
                    self._note_written(group, task.order, counting(task.revisions))
                self._revise(item, task, group)
            elif known and self._was_imported_before_correction(known, rater, group):
                self._result.unchanged += 1
            else:
                order = group.order or systems
                if by_judge and self._form.has_parts:
                    self._add_lacking_verdicts(item, order, group)
                    self._note_written(group, order, None)
                self._add_task(item, rater, order, group, is_repeat=number > 0 and not by_judge)

    def _add_task(self, item: Item, rater: str, order: tuple[str, ...], group: RowGroup, *, is_repeat: bool) -> None:
        purpose = group.purpose or (Purpose.REPEAT if is_repeat else Purpose.PLANNED)
        task = ImportedTask(
            item=item,
            rater=rater,
            order=order,
            order_known=bool(group.order),
            purpose=purpose,
            round=group.round,
            skipped=group.skipped,
            declined=group.declined,
            answers=self._answers_column(item, order, group),
            flags=check_flags(group.flags) if group.flags else (),
            note=group.note,
            seconds=group.seconds,
            seen=group.seen,
        )
        self._waiting.append(task)
        self._result.judgments += 1
        self._result.repeats += purpose is Purpose.REPEAT

    def _flush(self) -> None:
        if self._waiting:
            imported_tasks.add(self._file, self._waiting, self._source)
            self._waiting = []

    def _answers_column(self, item: Item, order: tuple[str, ...], group: RowGroup) -> str:
        """Return a new judgment's answers as they are stored. Only their parts make them depend on the item."""
        if group.skipped:
            return judgments.answers_column({}, 0)
        key = (self._form.has_parts and item.id, order, *group.values, *map(repr, group.values.values()))
        column = self._stored_answers.get(key)
        if column is None:
            if len(self._stored_answers) >= _MOST_REMEMBERED:
                self._stored_answers.clear()
            column = judgments.answers_column(self._answers(item, order, group), self._form.version)
            self._stored_answers[key] = column
        return column

    def _add_lacking_verdicts(self, item: Item, order: tuple[str, ...], group: RowGroup) -> None:
        """Give a blank to each part that a judge left out of a question which it answered."""
        answered = {target.whole for target in group.values}
        for target in slot_mapping.targets(self._form, item, order).values():
            if target.whole in answered:
                group.values.setdefault(target, None)

    def _note_written(self, group: RowGroup, order: tuple[str, ...], last: Judgment | None) -> None:
        """Put a judge's unparsable texts into the note. Earlier ones stay for the parts that the rows leave alone."""
        earlier = verdict_notes.read(last.note if last else "")
        given = verdict_notes.read(group.note)  # An export has such lines in its notes.
        cells = {target: slot_mapping.cell_of(self._form, target, order) for target in group.values}
        replaced = set(cells.values())
        written = {cell: text for cell, text in earlier.written.items() if cell not in replaced}
        written |= given.written
        written |= {cells[target]: text for target, text in group.written.items()}
        group.note = verdict_notes.joined(given.general or earlier.general, written)
        group.replaces_note = True

    def _was_imported_before_correction(self, unit: Unit, rater: str, group: RowGroup) -> bool:
        """Tell whether a file of this name gave the same answers for the item's earlier version."""
        for task in unit.outdated:
            if (task.rater.id, task.source) == (rater, self._source) and (last := counting(task.revisions)):
                before = slot_mapping.to_systems(self._form, last.answers, task.order)
                if all(before.get(target) == value for target, value in group.values.items()):
                    return True
        return False

    def _revise(self, item: Item, task: KeyedTask, group: RowGroup) -> None:
        """Add a second table's answers to an imported judgment, or correct them. One made here is kept."""
        last = counting(task.revisions)
        assert last is not None
        before = slot_mapping.to_systems(self._form, last.answers, task.order, as_stored=True)
        counted = self._form.counted
        same_values = all(
            counted(target.question, before.get(target)) == counted(target.question, value)
            for target, value in group.values.items()
        )
        if group.skipped or (same_values and group.flags <= set(last.flags) and group.note in ("", last.note)):
            self._result.unchanged += 1
        elif task.source is None:
            self._result.kept += 1
        else:
            group.values = before | group.values
            if not group.replaces_note:
                group.note = group.note or last.note
            group.flags.update(last.flags)
            self._append_revision(item, task, group, last)
            self._result.revised += 1

    def _called_for(self, item: Item, order: tuple[str, ...], group: RowGroup) -> dict[Target, Value]:
        """Return the answers that are still asked for.

        A corrected answer takes with it those that depended on it. A table may not itself give such a one.
        """
        shown = slot_mapping.targets(self._form, item, order).values() if self._form.has_parts else ()
        is_spared = self._form.spared_by(group.values, shown)
        for target, row in group.dependent.items():
            when = self._form.questions[target.question].when
            if when and is_spared(target):
                earlier = when.name
                row.refuse(
                    f"{quoted(target.question)} is not asked after this rater's answer to {quoted(earlier)}. "
                    "Remove the row, or correct that answer."
                )
        failures = conditions.first_failures(self._form.questions, group.values)
        return {
            target: value
            for target, value in group.values.items()
            if not is_spared(target) and not (value is None and conditions.is_after(target, failures))
        }

    def _answers(self, item: Item, order: tuple[str, ...], group: RowGroup) -> Answers:
        return self._form.nest(slot_mapping.to_slots(self._form, self._called_for(item, order, group), order))

    def _append_revision(self, item: Item, task: KeyedTask, group: RowGroup, last: Judgment) -> None:
        self._flush()  # Judgments are stored in the table's order.
        judgment = Judgment(
            id=random_id(),
            task=task.id,
            replaces=last.id,
            revision=last.revision + 1,
            skipped=False,
            answers=self._answers(item, task.order, group),
            flags=check_flags(group.flags),
            note=group.note,
            seconds=group.seconds,
            guideline=None,
            seen=group.seen,
            created=now(),
            form_version=self._form.version,
        )
        judgments.append(self._file, judgment)


def _task_to_revise(tasks: list[KeyedTask], group: RowGroup, round_number: int, *, by_judge: bool) -> KeyedTask | None:
    """Find the judged task, among a rater's on one unit, that a group of rows is another version of."""
    for task in tasks:
        if task.round != round_number or task.purpose is Purpose.CASE:
            continue
        if by_judge and group.order and task.order_known and task.order != group.order:
            continue
        if group.purpose in (None, task.purpose):
            return task
    return None
