"""Finds the items that the rows of a sheet stand for, where their ids do not say.

An item that came without an id has one made from its content, so a corrected row would otherwise look like a new item.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from annotator.base.words import quoted
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.row_values import RowValues
from annotator.lead.ingest.updates import same_cell
from annotator.model.settings import Kind
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import item_scan, items, remedies
from annotator.store.key.items import Item

MADE_ID = re.compile("[0-9a-f]{16}")
_ALIKE = 60  # Out of 100: how similar a row must be to the item whose place it has, to be its correction.
_SUSPECT = 80  # The same for a row that has no item's place.
_SAMPLED = 200  # Rows by which a column of ids is checked.
_COMPARED = 2000  # Characters of each.


@dataclass(frozen=True, slots=True)
class _Content:
    """A row or an item, reduced to what matching compares."""

    fields: str
    whole: int  # A hash, with the outputs and the metadata.

    @classmethod
    def of(cls, fields: Mapping[str, object], *others: Mapping[str, object]) -> "_Content":
        texts = [_text(part) for part in (fields, *others)]
        return cls(texts[0], hash(tuple(texts)))


def _text(values: Mapping[str, object]) -> str:
    cells = (same_cell.plain(values[name]) for name in sorted(values))
    return "\n".join(cell for cell in cells if cell)


def _stored(file: File, *, by_system: bool) -> dict[str, _Content]:
    """Return the content of each item by its id, in the order in which they were added. Media go by their paths."""
    by_name = {}
    for item in remedies.originals(file, items.every(file)):
        fields = _fields(file, item)
        if by_system:
            by_name[item.name] = _Content.of(fields)
        else:
            outputs = {
                name: output.path or contents.body(file, output.content) for name, output in item.outputs.items()
            }
            by_name[item.name] = _Content.of(fields, outputs, item.metadata)
    return by_name


def _has_fields_of(file: File, item: Item, row: ItemRow) -> bool:
    """Tell whether the fields that a row has are an item's."""
    stored = _fields(file, remedies.as_added(file, item))
    return all(same_cell.is_same(stored.get(name), cell) for name, cell in row.fields.items())


def _has_media_of(file: File, item: Item, row: ItemRow, values: RowValues, media: Mapping[str, Kind]) -> bool:
    """Tell whether a row's images and clips are an item's. Other ones can have the same paths."""
    stored = contents.body(file, remedies.as_added(file, item).content)
    with file.trying():  # They are stored to be compared.
        return all(
            values.store(row.row, name, row.fields[name], kind) == stored.get(name)
            for name, kind in media.items()
            if row.fields.get(name)
        )


def ids_fit(file: File, rows: Iterable[ItemRow], values: RowValues, media: Mapping[str, Kind]) -> bool:
    """Tell whether rows have ids that are new, or known and at least half of them with the content of their item.

    `media` has the kinds of the fields whose files are compared too.
    """
    has_ids = False
    same: list[bool] = []
    for row in rows:
        has_ids |= bool(row.name)
        if item := items.named(file, row.name or ""):
            same.append(_has_fields_of(file, item, row) and _has_media_of(file, item, row, values, media))
        if len(same) == _SAMPLED:
            break
    return has_ids and 2 * sum(same) >= len(same)


class RespelledIds:
    """Finds the items whose ids were saved in another spelling, as 7 for 007. Their content must agree."""

    def __init__(self, file: File, rows: Iterable[ItemRow]) -> None:
        self._file = file
        by_number = defaultdict(list)
        for name in item_scan.names(file, items.numbers(file)):
            if (number := same_cell.number(name)) is not None:
                by_number[number].append(name)
        in_sheet = set()
        candidates: dict[str, tuple[Item, bool]] = {}
        for row in rows if by_number else ():
            name = row.name or ""
            in_sheet.add(name)
            number = same_cell.number(name)
            known = [] if number is None else by_number.get(number, [])
            is_respelled = len(known) == 1 and known[0] != name and same_cell.is_same(known[0], name)
            if is_respelled and not items.exists(file, name):
                item = items.named(file, known[0])
                assert item
                candidates[name] = item, _has_fields_of(file, item, row)
        self._candidates = {name: found for name, found in candidates.items() if found[0].name not in in_sheet}
        unchanged = sum(is_same for _, is_same in self._candidates.values())
        self._were_respelled = 2 * unchanged >= len(self._candidates)

    def name_for(self, row: ItemRow, name: str) -> str:
        """Return the id that a row's id stands for. Refuse a row that may as well be a new item."""
        if name not in self._candidates:
            return name
        from rapidfuzz import fuzz

        item, is_same = self._candidates[name]
        stored = _text(_fields(self._file, remedies.as_added(self._file, item)))
        is_alike = fuzz.ratio(stored[:_COMPARED], _text(row.fields)[:_COMPARED]) >= _ALIKE
        if is_same or (is_alike and self._were_respelled):
            return item.name
        if is_alike or self._were_respelled:
            row.row.refuse(
                f"the id {quoted(name)} may be a new one, or {quoted(item.name)} as a spreadsheet saves it. "
                "Spell it as the study does, or add the new item without --update."
            )
        return name


def _fields(file: File, item: Item) -> dict[str, object]:
    return {**contents.body(file, item.content), **item.paths}


class RowMatcher:
    """Matches rows to items by their content, and then a changed row to the item whose place it has."""

    def __init__(self, file: File, rows: Iterable[ItemRow], *, by_system: bool, updating: bool) -> None:
        """Match the rows. Unless they are `updating`, one with other outputs or metadata is another item."""
        self._free = _stored(file, by_system=by_system)
        if not updating:
            self._free = {name: content for name, content in self._free.items() if MADE_ID.fullmatch(name)}
        self._order = {name: place for place, name in enumerate(self._free)}
        self._contents: list[_Content] = []  # Rows that are the same count once.
        self._number_at: dict[int, int] = {}  # By a row's position.
        numbers: dict[int, int] = {}
        for number, row in enumerate(rows, 1):
            content = _Content.of(row.fields) if by_system else _Content.of(row.fields, row.outputs, row.metadata)
            if content.whole not in numbers:
                numbers[content.whole] = len(self._contents)
                self._contents.append(content)
            self._number_at[row.position or number] = numbers[content.whole]
        self._names: dict[int, str] = {}
        self._match(lambda content: content.whole)
        if updating:
            self._match(lambda content: content.fields)
        self.mostly_known = 2 * len(self._names) >= len(self._contents)
        self._by_place = self._match_by_place() if self._names else {}
        self._unmatched = {name: content.fields[:_COMPARED] for name, content in self._free.items()}

    def _match(self, key: Callable[[_Content], object]) -> None:
        candidates: dict[object, deque[str]] = defaultdict(deque)
        for name, content in self._free.items():
            candidates[key(content)].append(name)
        for number, content in enumerate(self._contents):
            if number not in self._names and (same := candidates.get(key(content))):
                self._names[number] = same.popleft()
                del self._free[self._names[number]]

    def _match_by_place(self) -> dict[int, str]:
        """Pair each run of unmatched rows with the unmatched items between the same neighbours, if they are as many."""
        from rapidfuzz import fuzz

        ids = list(self._order)
        pairs: dict[int, str] = {}
        run: list[int] = []
        before: int | None = None
        for number in range(len(self._contents) + 1):
            if number < len(self._contents) and number not in self._names:
                run.append(number)
                continue
            after = self._order[self._names[number]] if number in self._names else None
            first = before + 1 if before is not None else (after or 0) - len(run)
            places = ids[max(first, 0) : first + len(run)]
            fits = len(places) == len(run) and after in (None, first + len(run))
            if run and fits and all(name in self._free for name in places):
                for row, name in zip(run, places, strict=True):
                    if (
                        fuzz.ratio(self._contents[row].fields[:_COMPARED], self._free[name].fields[:_COMPARED])
                        >= _ALIKE
                    ):
                        pairs[row] = name
                        del self._free[name]
            run = []
            before = after
        return pairs

    def same_item(self, row: ItemRow) -> str | None:
        """Return the id of the item that has a row's content."""
        return self._names.get(self._number_at.get(row.position, -1))

    def corrected_item(self, row: ItemRow) -> str | None:
        """Return the id of the item whose place a changed row has."""
        return self._by_place.get(self._number_at.get(row.position, -1))

    def resembled_item(self, row: ItemRow) -> str | None:
        """Return the id of an item that no row stands for, and that is much like this row."""
        from rapidfuzz import fuzz, process

        text = _text(row.fields)[:_COMPARED]
        best = process.extractOne(text, self._unmatched, scorer=fuzz.ratio, score_cutoff=_SUSPECT)
        return str(best[2]) if best else None
