"""Stores imported judgments: as new ones, or as revisions of those that the study has."""

from collections.abc import Collection, Hashable, Sequence

from annotator.base.words import quoted
from annotator.lead.core import slot_mapping, verdict_notes
from annotator.lead.ingest.judgments.import_groups import CheckedRows, RowGroup
from annotator.model.results import Imported
from annotator.model.settings import Purpose
from annotator.model.tasks import Judgment, counting, now, random_id
from annotator.model.values import Answers, Target, Value
from annotator.questions import conditions
from annotator.questions.answer_checks import check_flags
from annotator.questions.form import Form
from annotator.store import judgments
from annotator.store.file import File
from annotator.store.key import item_records, items
from annotator.store.key.imported_tasks import ImportedTasks, ImportedWork
from annotator.store.key.item_records import KeyedTask, Unit
from annotator.store.key.items import Item

_MOST_REMEMBERED = 50_000


class ImportWriter:
    """Writes checked rows into a study, and counts them in `result`."""

    def __init__(
        self, file: File, form: Form, rows: CheckedRows, result: Imported, judges: Collection[str], source: str
    ) -> None:
        """`judges` are raters' ids, and `source` is the name of the table's file."""
        self._file = file
        self._form = form
        self._has_parts = form.has_parts
        self._rows = rows
        self._result = result
        self._judges = judges
        self._source = source
        self._new_tasks = ImportedTasks(file, source)
        self._remembered: dict[Hashable, list[tuple[ImportedWork, int]]] = {}  # Each with its group's last row.
        self._stored_answers: dict[Hashable, str] = {}

    def write(self) -> None:
        """Store the judgments of all rows. One that the study has already is revised, or left as it is."""
        for rows_by_item in self._rows.by_item():
            loaded = {item.id: item for item in items.numbered(self._file, list(rows_by_item))}
            units = self._units_by_rater(loaded)
            for number, item_rows in rows_by_item.items():
                for (systems, rater), rows in item_rows.items():
                    if units and (known := units.get((number, systems, rater))):
                        self._write_again(loaded[number], known, rater, rows)
                    else:
                        self._write_first(loaded[number], systems, rater, rows)
        self._new_tasks.flush()

    def _units_by_rater(self, loaded: dict[int, Item]) -> dict[tuple[int, tuple[str, ...], str], Unit]:
        """Return the units of some items, by item, systems and each rater who has or had a task of them."""
        with_units = [loaded[number] for number in items.with_units(self._file, loaded)]
        return {
            (records.item.id, unit.systems, task.rater.id): unit
            for records in item_records.of_items(self._file, with_units)
            for unit in records.units
            for task in (*unit.tasks, *unit.outdated)
        }

    def _write_first(self, item: Item, systems: tuple[str, ...], rater: str, rows: Sequence[int]) -> None:
        """Store the judgments of a rater who is new to a unit. Rows that say the same are worked out once."""
        by_judge = rater in self._judges
        key = (self._has_parts and item.id, by_judge, *map(self._rows.readings.__getitem__, rows))
        works = self._remembered.get(key)
        if works is None:
            works = [
                (self._new_work(item, systems, group, by_judge=by_judge, is_first=number == 0), group.last_row)
                for number, group in enumerate(self._rows.groups(rows))
            ]
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[key] = works
        for work, last_row in works:
            self._add_task(item, rater, work, rows[last_row])

    def _write_again(self, item: Item, unit: Unit, rater: str, rows: Sequence[int]) -> None:
        """Store the judgments of a rater who has had a task of this unit."""
        judged = [task for task in unit.tasks if task.rater.id == rater and task.revisions]
        by_judge = rater in self._judges
        for number, group in enumerate(self._rows.groups(rows)):
            last_row = rows[group.last_row]
            if task := _task_to_revise(judged, group, group.round or unit.round, by_judge=by_judge):
                judged.remove(task)
                if by_judge and self._has_parts:
                    self._note_written(group, task.order, counting(task.revisions))
                self._revise(item, task, group, self._rows.seconds[last_row])
            elif self._was_imported_before_correction(unit, rater, group):
                self._result.unchanged += 1
            else:
                work = self._new_work(item, unit.systems, group, by_judge=by_judge, is_first=number == 0)
                self._add_task(item, rater, work, last_row)

    def _new_work(
        self, item: Item, systems: tuple[str, ...], group: RowGroup, *, by_judge: bool, is_first: bool
    ) -> ImportedWork:
        """Return what the task of a new judgment holds. A judge's verdict in another order is no repeat."""
        order = group.order or systems
        if by_judge and self._has_parts:
            self._add_lacking_verdicts(item, order, group)
            self._note_written(group, order, None)
        return ImportedWork(
            order=order,
            order_known=bool(group.order),
            purpose=group.purpose or (Purpose.PLANNED if is_first or by_judge else Purpose.REPEAT),
            round=group.round,
            skipped=group.skipped,
            declined=group.declined,
            answers=self._answers_column(item, order, group),
            flags=" ".join(check_flags(group.flags)) if group.flags else "",
            note=group.note,
            seen=group.seen,
        )

    def _add_task(self, item: Item, rater: str, work: ImportedWork, last_row: int) -> None:
        self._new_tasks.add(item, rater, work, self._rows.seconds[last_row])
        self._result.judgments += 1
        self._result.repeats += work.purpose is Purpose.REPEAT

    def _answers_column(self, item: Item, order: tuple[str, ...], group: RowGroup) -> str:
        """Return a new judgment's answers as they are stored. Only their parts make them depend on the item."""
        if group.skipped:
            return judgments.answers_column({}, 0)
        key = (self._has_parts and item.id, order, *group.values, *map(repr, group.values.values()))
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

    def _revise(self, item: Item, task: KeyedTask, group: RowGroup, seconds: float | None) -> None:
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
            self._append_revision(item, task, group, last, seconds)
            self._result.revised += 1

    def _called_for(self, item: Item, order: tuple[str, ...], group: RowGroup) -> dict[Target, Value]:
        """Return the answers that are still asked for.

        A corrected answer takes with it those that depended on it. A table may not itself give such a one.
        """
        shown = slot_mapping.targets(self._form, item, order).values() if self._has_parts else ()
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

    def _append_revision(
        self, item: Item, task: KeyedTask, group: RowGroup, last: Judgment, seconds: float | None
    ) -> None:
        self._new_tasks.flush()  # Judgments are stored in the table's order.
        judgment = Judgment(
            id=random_id(),
            task=task.id,
            replaces=last.id,
            revision=last.revision + 1,
            skipped=False,
            answers=self._answers(item, task.order, group),
            flags=check_flags(group.flags),
            note=group.note,
            seconds=seconds,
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
