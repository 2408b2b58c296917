"""Finds the column that a file of outputs shares with the items, and checks it against the others that they share."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import quoted
from annotator.formats.table.rows import as_text, plain_name
from annotator.lead.ingest.column_layout import is_named_as_id
from annotator.lead.ingest.item_rows import ItemRow
from annotator.model.sources import Join, Source

Items: TypeAlias = Iterable[tuple[str, Mapping[str, Any]]]  # Each item's id, and its metadata or its fields.

_LONG = 100  # Characters. A longer cell is kept as its hash.
_ROW_NUMBER = re.compile(r"(unnamed:?|column|level)\d+|index|(row|line)(no|num|number)?|#|")
_WHOLE_FLOAT = re.compile(r"-?\d{1,15}\.0")  # As pandas writes whole numbers in a column that has had a gap.
_ITEMS_ID = re.compile(r"(item|question|q|prompt|problem|task|instance|case|example|doc|document|segment|seg)id")
# Programs give such ids to each row that they write, so the items and their outputs may well differ in them.
_OF_A_ROW = re.compile(r"uuid|guid|request|parent|run|trace|call|batch|job|session|message")
# What a system wrote or scored may equal what some other item has, so it never says which item is meant.
_OF_AN_OUTPUT = re.compile(
    r"output|response|answer|completion|generation|pred|translation|solution|summary|reply|hyp|patch"
    r"|model|system|score|label|length|tokens|time|seconds|latency|seed|rank"
)


def can_identify(column: str) -> bool:
    """Tell whether a column's name allows that it says which item a row is for."""
    return is_named_as_id(column) or not _OF_AN_OUTPUT.search(column.lower())


def is_row_number(column: str, values: Iterable[Hashable]) -> bool:
    """Tell whether a column counts the rows and is not named as an id. Joining by it would be joining by line."""
    name = plain_name(column)
    is_id = is_named_as_id(column) and not name.endswith("idx") and not _ROW_NUMBER.fullmatch(name.removesuffix("id"))
    return name != "id" and not is_id and counts_rows(values)


def counts_rows(values: Iterable[Hashable]) -> bool:
    """Tell whether values are 0, 1, 2 and so on, or the same from 1."""
    offsets = set()
    for number, value in enumerate(values):
        if not (isinstance(value, str) and value.isdecimal()):
            return False
        offsets.add(int(value) - number)
    return offsets in ({0}, {1})


def _comparable(cell: Any) -> Hashable:
    """Return a cell as text to compare, whatever its spacing, and 14.0 as 14. One that can be no id is empty."""
    text = "" if isinstance(cell, list | dict | bool) else " ".join(as_text(cell).split())
    if text.endswith(".0") and _WHOLE_FLOAT.fullmatch(text):
        return text.removesuffix(".0")
    return text if len(text) <= _LONG else hash(text)


@dataclass(slots=True)
class _ItemColumn:
    """The items by their values in one column."""

    items: dict[Hashable, str] = field(default_factory=dict)
    repeated: set[Hashable] = field(default_factory=set)

    @property
    def unique(self) -> bool:
        return not self.repeated

    def add(self, cell: Any, item: str) -> None:
        if (value := _comparable(cell)) and self.items.setdefault(value, item) != item:
            self.repeated.add(value)


@dataclass(frozen=True, slots=True)
class Key:
    """A column of the outputs whose values find items."""

    column: str
    items: Sequence[str | None]  # The id of the item that each row finds by it.
    lookup: Mapping[Hashable, str]
    is_counter: bool  # It numbers the rows of either file, so it matches whatever order they are in.
    is_own_id: bool = False  # It is the rows' id, and finds the items by theirs.
    is_shared: bool = True  # The items have it too. If they lack it, it is compared with their ids.
    is_unique: bool = True  # Text that a few items share cannot join them, but it can show that a counter is wrong.

    @property
    def matches(self) -> int:
        """How many rows find an item by it."""
        return sum(map(bool, self.items))

    @property
    def finds_every_row(self) -> bool:
        return all(self.items)

    def item_for(self, row: ItemRow) -> str | None:
        """Return the id of the item that a row finds."""
        return self.lookup.get(_comparable(_cells(row).get(self.column)))


def _cells(row: ItemRow) -> Mapping[str, Any]:
    """Return a row's id and its metadata. Its output and its fields are not among them."""
    return {row.id_column: row.name, **row.metadata} if row.id_column else row.metadata


def _item_columns(items: Items, wanted: set[str]) -> dict[str | None, _ItemColumn]:
    """Index the items by their ids, under None, and by the wanted metadata, under its plain names."""
    columns: dict[str | None, _ItemColumn] = defaultdict(_ItemColumn)
    for name, metadata in items:
        columns[None].add(name, name)
        for column, cell in metadata.items():
            if plain_name(column) in wanted:
                columns[plain_name(column)].add(cell, name)
    return dict(columns)


def _is_unique(values: Sequence[Hashable], systems: Sequence[tuple[str, ...]]) -> bool:
    """Tell whether no system has a value twice."""
    filled = [pair for pair in zip(values, systems, strict=True) if pair[0]]
    return bool(filled) and len(set(filled)) == len(filled)


def _key(column: str, values: Sequence[Hashable], of_items: _ItemColumn) -> Key:
    found = [None if value in of_items.repeated else of_items.items.get(value) for value in values]
    is_counter = counts_rows(values) or counts_rows(of_items.items)
    return Key(column, found, of_items.items, is_counter, is_unique=of_items.unique)


def _own_key(column: str, values: Sequence[Hashable], ids: _ItemColumn, namesake: _ItemColumn | None) -> Key:
    """Return the rows' own id as a key: to the items' ids, or to their column of its name if that finds as many."""
    by_id = replace(_key(column, values, ids), is_own_id=True, is_unique=True)
    if not (namesake and namesake.unique):
        return by_id
    by_name = _key(column, values, namesake)
    return by_name if by_name.matches >= max(by_id.matches, 1) else by_id


def _names_the_item(key: Key) -> bool:
    """Tell whether a column has a name such as `question_id`, unlike `request_id`."""
    return bool(_ITEMS_ID.fullmatch(plain_name(key.column)))


def _are_numbers(values: Sequence[Hashable]) -> bool:
    return all(isinstance(value, str) and not any(map(str.isalpha, value)) for value in values)


def _is_evident(key: Key, values: Sequence[Hashable], *, same_name: bool) -> bool:
    """Tell whether a column that the user did not choose names items, and does not match them by chance."""
    if is_row_number(key.column, values):
        return False
    if not same_name and _OF_AN_OUTPUT.search(key.column.lower()):
        return False
    if is_named_as_id(key.column):
        return same_name or _holds_the_items_ids(key, values)
    matched = len(set(key.items) - {None})
    possible = min(len(set(values)), len(key.lookup))
    if _are_numbers(values):
        return same_name and matched == possible > 0
    return 2 * matched > possible


def _holds_the_items_ids(key: Key, values: Sequence[Hashable]) -> bool:
    """Tell whether an id under a name that the items lack is theirs. Numbers often match by chance."""
    if not _are_numbers(values):
        return any(key.items)
    if _names_the_item(key):
        return key.finds_every_row if counts_rows(values) else any(key.items)
    return key.finds_every_row and not key.is_counter


def _field_columns(fields: Items) -> list[_ItemColumn]:
    """Index the items by each of their fields of text."""
    columns: dict[str, _ItemColumn] = defaultdict(_ItemColumn)
    for name, texts in fields:
        for column, text in texts.items():
            columns[column].add(text, name)
    return list(columns.values())


def _keys(rows: Iterable[ItemRow], items: Items, fields: Items, *, only_own_id: bool) -> tuple[Key | None, list[Key]]:
    """Return the rows' own id, and the other columns by which they could find their items."""
    cells: dict[str, dict[int, Hashable]] = defaultdict(dict)
    systems: list[tuple[str, ...]] = []
    alike: dict[tuple[str, ...], tuple[str, ...]] = {}  # So that a million rows share a few tuples.
    own_id = None
    for number, row in enumerate(rows):
        own_id = own_id or row.id_column
        systems.append(alike.setdefault(tuple(row.outputs), tuple(row.outputs)))
        for column, cell in _cells(row).items():
            if column == own_id or can_identify(column):
                cells[column][number] = _comparable(cell)
    of_items = _item_columns(items, set(map(plain_name, cells)))
    ids = of_items.get(None, _ItemColumn())
    own = None
    keys: list[Key] = []
    texts = {}
    for column, by_row in cells.items():
        values = [by_row.get(number, "") for number in range(len(systems))]
        namesake = of_items.get(plain_name(column))
        if column == own_id:
            own = _own_key(column, values, ids, namesake)
            continue
        if (namesake or ids).unique and _is_unique(values, systems):
            key = replace(_key(column, values, namesake or ids), is_shared=bool(namesake))
            if _is_evident(key, values, same_name=bool(namesake)):
                keys.append(key)
                continue
        if not namesake and not is_named_as_id(column) and 2 * len(set(values)) > len(values) / len(alike):
            texts[column] = values
    if own_id and only_own_id:
        return own, []
    for shown in _field_columns(fields) if texts else []:  # The rows may repeat a field under any name.
        repeating = (_key(column, values, shown) for column, values in texts.items())
        keys += [key for key in repeating if _is_evident(key, texts[key.column], same_name=False)]
    return own, keys


def _disagree(first: Key, second: Key) -> bool:
    """Tell whether two columns send some row to different items, or only one of them finds any."""
    if any(first.items) != any(second.items):
        return True
    return any(one and other and one != other for one, other in zip(first.items, second.items, strict=True))


def _refuse_disagreement(source: Source, chosen: Key, others: Iterable[Key]) -> None:
    """Refuse the file if one of the other columns disagrees with the chosen one."""
    for other in others:
        if _disagree(chosen, other):
            problem = Message(
                "{0}: the columns {1} and {2} disagree about which item a row is for.",
                source.path,
                quoted(chosen.column),
                quoted(other.column),
            )
            cure = Cure(
                "Name the right one with --id.", window="Make the right one the id, and under “Options” join by id."
            )
            raise InputError(joined([problem, cure]))


def _rivals(source: Source, own: Key, others: Sequence[Key]) -> list[Key]:
    """Return the columns that have a say beside an own id that finds items.

    Those that the items lack have none. But if the id only counts rows, one like `question_id` must agree with it.
    """
    if own.is_counter:
        _refuse_disagreement(source, own, (key for key in others if not key.is_shared and _names_the_item(key)))
    shared = [key for key in others if key.is_shared]
    if not own.finds_every_row:
        return shared
    return [key for key in shared if key.finds_every_row or not _is_of_a_row(key)]


def _is_of_a_row(key: Key) -> bool:
    return is_named_as_id(key.column) and bool(_OF_A_ROW.search(key.column.lower()))


def _finding_most(keys: Iterable[Key]) -> Key:
    """Return the first of the keys that find the most items."""
    return max(keys, key=lambda key: key.matches)


def choose(source: Source, rows: Iterable[ItemRow], items: Items, fields: Items) -> Key | None:
    """Return the column that joins a file's rows to the items, if there is one.

    1. Where the rows' own id finds items, only its rivals are considered beside it.
    2. A real id that finds items joins. Refuse the file if another such id disagrees.
    3. Otherwise a counter that finds items joins. Refuse the file if any other column disagrees.
    4. Otherwise nothing finds an item, and the first column is the one that the rows are said to miss by.
    """
    own, others = _keys(rows, items, fields, only_own_id=source.join is Join.ID)
    if own and any(own.items):
        others = _rivals(source, own, others)
    every = [own, *others] if own else others
    unique = [key for key in every if key.is_unique]
    finding = [key for key in unique if any(key.items)]

    if real := [key for key in finding if not key.is_counter]:
        chosen = _finding_most(real)
        _refuse_disagreement(source, chosen, real)
        return own if own and own.is_own_id and own.items == chosen.items else chosen
    if finding:
        chosen = _finding_most(finding)
        _refuse_disagreement(source, chosen, (key for key in every if any(key.items) or not key.is_counter))
        return chosen
    return next(iter(unique), None)
