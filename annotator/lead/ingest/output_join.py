"""Finds the item that an output belongs to, by a shared column, text or line, and counts those that have none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from itertools import chain

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import count, listed, quoted
from annotator.formats.table import folder
from annotator.formats.table.rows import TableRow
from annotator.lead.ingest import flat_chats
from annotator.lead.ingest.columns import shared_columns
from annotator.lead.ingest.item_rows import ItemRow
from annotator.model.corrections import ValueGroup
from annotator.model.sources import Join, Source
from annotator.store.file import File
from annotator.store.key import items, ledger

_NAMED = 5


def _text_key(fields: Mapping[str, object], names: tuple[str, ...]) -> int:
    """Hash the words of some fields. Spaces do not count, since harnesses trim and rewrap the prompts they repeat."""
    return hash(tuple(" ".join(str(fields.get(name, "")).split()) for name in names))


class Joiner:
    """Joins the rows of one source to the study's items."""

    def __init__(self, file: File, source: Source, media: frozenset[str]) -> None:
        """`media` names the fields that are no text."""
        self._file = file
        self._source = source
        self._media = media
        self._by_text: dict[tuple[str, ...], dict[int, list[str]]] = {}
        self._times_met: Counter[tuple[int, tuple[str, ...]]] = Counter()
        self._by_line: dict[int, str] = {}
        self._first_unjoined: tuple[TableRow, str] | None = None
        self._key: shared_columns.Key | None = None
        self._own_id: shared_columns.Key | None = None
        self.how = source.join
        self.joined = 0
        self.unjoined: list[str] = []
        self.systems: set[str] = set()

    def rehearsal(self) -> "Joiner":
        """Return a joiner that joins as this one will, for a look at the rows that leaves this one's counts alone."""
        joiner = copy(self)
        joiner._times_met = Counter()
        joiner.unjoined = []
        joiner.systems = set()
        return joiner

    @property
    def words(self) -> str:
        """What the rows were joined by, for the line that says what was understood."""
        return quoted(self._key.column) if self._key else str(self.how or "")

    def find_key(self, rows: Iterable[ItemRow]) -> None:
        """Look through the rows for a column that they share with the items, other than the id of both."""
        rows = iter(rows)
        first = next(rows, None)
        if first is None or first.row.unit == folder.FILE:
            return
        key = shared_columns.choose(
            self._source, chain([first], rows), items.metadata_of_each(self._file), items.fields_of_each(self._file)
        )
        has_text = any(name not in self._media for name in first.fields)
        if key is None or key.is_own_id:
            self._own_id = key
            return
        # The text that rows repeat says more than their numbers do, or than ids that find nothing.
        if first.name or self.how is Join.ID or not has_text or (any(key.items) and not key.is_counter):
            self._key = key

    def align(self, rows: int) -> None:
        """Find the file of items with as many rows. One line too few would shift every output after it."""
        files = ledger.item_files(self._file)
        fitting = {digest: name for name, digest, size in files if size == rows}
        if len(fitting) != 1:
            sizes = ", ".join(f"{quoted(name)} has {size:,}" for name, _, size in files[:_NAMED]) or "there is none"
            raise InputError(
                f"{self._source.path} has {count(rows, 'row')}, and joining by line needs just one file of items with "
                f"as many: {sizes}. Give a row for each item, or join by id or text."
            )
        self._by_line = items.by_position(self._file, *fitting)

    def _with_text(self, item: ItemRow) -> list[str]:
        """Return the ids of the items whose fields have the row's words."""
        names = tuple(name for name in item.fields if name not in self._media)
        if names not in self._by_text:
            self._by_text[names] = defaultdict(list)
            for name, fields in items.fields_of_each(self._file):
                self._by_text[names][_text_key(fields, names)].append(name)
        by_text = self._by_text[names]
        if same := by_text.get(_text_key(item.fields, names)):
            return same
        return by_text.get(_text_key(flat_chats.flattened(item, ValueGroup.FIELDS, item.fields), names), [])

    def _same_text(self, item: ItemRow) -> str | None:
        """Return the id of the item whose fields have the row's words, if there is one."""
        names = tuple(name for name in item.fields if name not in self._media)
        if not names:
            cure = Cure(
                "Name the column of ids with --id, or a field's with --map FIELD=COLUMN. "
                "If the rows are in the items' order, give --join line.",
                window="Choose the column of ids. If the rows are in the items’ order, choose “Line by line” "
                "under “Options”.",
            )
            problem = Message("no column says which item the output is for. The row has {0}.", listed(item.row.cells))
            item.row.refuse(joined([problem, cure]))
        candidates = self._with_text(item)
        if len(candidates) < 2:
            return next(iter(candidates), None)
        turn = (
            _text_key(item.fields, names),
            tuple(item.outputs),
        )  # Items with one text take a system's outputs in order.
        self._times_met[turn] += 1
        return candidates[min(self._times_met[turn], len(candidates)) - 1]

    def name_for(self, item: ItemRow) -> str | None:
        """Return the id of the item that a row joins, or note the row and return None."""
        join = self._source.join or (Join.ID if item.name or self._key else Join.TEXT)
        self.how = join
        label = item.name
        if self._key:
            name = self._key.item_for(item)
            label = item.row.text(self._key.column).strip()
            wanted = f"whose {quoted(self._key.column)} is {quoted(label)}"
            item.metadata.pop(self._key.column, None)  # It names the item, and says nothing of the output.
            if name and item.fields.keys() - self._media and name in self._with_text(item):
                item.fields = {}  # They match, but for their spaces.
        elif join is Join.ID:
            if item.name is None:
                cure = Cure("Name its column with --id", window="Choose its column")
                item.row.refuse(Message("there is no id to join by. {0}: {1}.", cure, listed(item.row.cells)))
            name = item.name if items.exists(self._file, item.name) else None
            if name is None and self._own_id:
                name = self._own_id.item_for(item)  # It may be spelt otherwise, as 14.0 for 14.
            wanted = quoted(item.name)
        else:
            name = self._same_text(item) if join is Join.TEXT else self._by_line.get(item.position)
            wanted = f"with this {join}"
        if name is None:
            self._first_unjoined = self._first_unjoined or (item.row, wanted)
            self.unjoined.append(label if label and join is Join.ID else item.row.place)
        else:
            self.joined += 1
            self.systems.update(item.details[name].system if name in item.details else name for name in item.outputs)
        return name

    def notices(self) -> list[str]:
        """Say which rows joined nothing and which items lack an output. Refuse a file of which nothing joined."""
        if self._first_unjoined and not self.joined:
            row, wanted = self._first_unjoined
            problem = f"{row.place}: the study has no item {wanted}, and no other row joins either."
            cure = Cure(
                "Add the items first, name the right column with --id, or choose another --join.",
                window="Add the items first, choose the right column, or choose another way to join.",
            )
            raise InputError(joined([problem, cure]))
        notices = []
        if self.unjoined:
            named = listed((place.removeprefix(f"{self._source.path}, ") for place in self.unjoined), _NAMED)
            notices.append(f"{count(len(self.unjoined), 'row')} of {self._source.path.name} joined no item: {named}.")
            if any(source["sample"] for source in ledger.sources(self._file)):
                notices.append("The study holds only a sample of the items.")
        for system in sorted(self.systems):
            if lacking := items.lacking(self._file, system):
                notices.append(
                    f"{quoted(system)} has no output for {count(len(lacking), 'item')}: {listed(lacking, _NAMED)}."
                )
        return notices
