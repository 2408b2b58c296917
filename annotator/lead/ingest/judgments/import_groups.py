"""The checked rows of an imported table, and how they are grouped into judgments."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from annotator.base.progress import advance
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.table.rows import TableRow
from annotator.lead.ingest.judgments.import_answers import RowReading
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN, Flag
from annotator.model.values import Target, Value
from annotator.questions.text import MAX_LENGTH
from annotator.store.key import items

ItemRows = dict[tuple[tuple[str, ...], str], list[int]]  # An item's rows, by a unit's systems and the rater's id.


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
    last_row: int = 0  # Among the rows of its rater and unit. The judgment has that row's seconds.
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

    def add(self, reading: RowReading) -> None:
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

    def join_notes(self) -> None:
        """Make one note of those of all parts. Where they differ, each starts with its part's number."""
        others = {note: part for note, part in self.part_notes.items() if note != self.note}
        if len(others) == 1 and not self.note:
            (self.note,) = others
        elif others:
            lines = [self.note, *(f"{part}: {note}" for note, part in others.items())]
            self.note = "\n".join(filter(None, lines))[:MAX_LENGTH]


class CheckedRows:
    """The rows that add to a judgment, in columns. A row goes by its index in them."""

    def __init__(self, ratings: RatingList) -> None:
        self._ratings = ratings
        self._places = array("q")  # In `ratings`.
        self._item_numbers = array("q")
        self._rater_ids: list[str] = []
        self.readings: list[RowReading] = []
        self.seconds: list[float | None] = []

    def add(self, place: int, item: int, rater_id: str, reading: RowReading, seconds: float | None) -> None:
        """Keep the rating at this place of the table."""
        self._places.append(place)
        self._item_numbers.append(item)
        self._rater_ids.append(rater_id)
        self.readings.append(reading)
        self.seconds.append(seconds)

    def by_item(self) -> Iterator[dict[int, ItemRows]]:
        """Yield the rows of some items at a time, by the items' numbers and in the order of their first rows."""
        numbers, first_rows, item_of_row = np.unique(self._item_numbers, return_index=True, return_inverse=True)
        rows = np.argsort(first_rows[item_of_row], kind="stable")
        item_order = np.argsort(first_rows)
        ends = np.cumsum(np.bincount(item_of_row)[item_order])
        done = 0
        for start in range(0, len(numbers), items.CHUNK):
            advance(start, len(numbers))
            wanted = numbers[item_order[start : start + items.CHUNK]].tolist()
            end = ends[start + len(wanted) - 1]
            of_items: dict[int, ItemRows] = {number: {} for number in wanted}
            for row in rows[done:end].tolist():
                key = (self.readings[row].systems, self._rater_ids[row])
                of_items[self._item_numbers[row]].setdefault(key, []).append(row)
            done = end
            yield of_items

    def groups(self, rows: Sequence[int]) -> list[RowGroup]:
        """Group one rater's rows on a unit into judgments. A second answer for a target starts another: a repeat."""
        groups: list[RowGroup] = []
        for index, row in enumerate(rows):
            reading = self.readings[row]
            for group in groups:
                if group.takes(reading):
                    break
            else:
                group = RowGroup(reading.order, reading.purpose, reading.round)
                groups.append(group)
            group.add(reading)
            group.last_row = index
            for target in reading.dependent:
                group.dependent[target] = self._ratings[self._places[row]].row
        for group in groups:
            if group.part_notes:
                group.join_notes()
        return groups
