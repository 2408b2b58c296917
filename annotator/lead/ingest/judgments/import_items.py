"""Finds which of the study's items each imported rating is about, where the table's own id does not say it surely."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import listed, quoted
from annotator.formats.ratings import column_names, roles, spelling
from annotator.formats.ratings.cell_text import number_in
from annotator.formats.ratings.checks.rating_table import RatingTable
from annotator.formats.ratings.open_table import ROW_NUMBER
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.table.rows import OnBad, RowError, plain_name
from annotator.store.file import File
from annotator.store.key import items

_MATCHED = "(the study’s id)"  # The column that ratings gain when they are matched by their text.


def matched(
    file: File,
    columns: dict[str, str],
    ratings: RatingList,
    named: Mapping[str, str],
    bad: OnBad,
    notes: list[str],
) -> tuple[dict[str, str], RatingList]:
    """Return the columns and the ratings with the study's ids for items, after checking a guess against the texts."""
    if not ratings or ratings[0].exported:
        return columns, ratings
    table = RatingTable(dict(columns), ratings)
    item = ratings[0].columns["item"]
    finds_none = not any(items.exists(file, name) for name in set(table.texts("item")))
    if "item" in named and item not in (ROW_NUMBER, roles.ROW):
        if finds_none:
            _match_by_text(table, item, _Texts(file), bad, notes)
        return table.columns, table.ratings
    if finds_none or _only_counts(table):
        _take_other_id(file, table, notes)
    _check_against_texts(file, table, bad, notes, may_match="item" not in named)
    if finds_none and table.ratings and table.ratings[0].columns["item"] == item:
        _refuse_with_other_ids(file, table)
    return table.columns, table.ratings


class _Texts:
    """The ids of the study's items by the texts in their fields."""

    def __init__(self, file: File) -> None:
        self.ids: set[str] = set()
        self.fields: set[str] = set()
        self._by_text: dict[str, list[str]] = defaultdict(list)
        for name, fields in items.fields_of_each(file):
            texts = {field: text for field, text in fields.items() if isinstance(text, str) and text.strip()}
            self.ids.add(name)
            self.fields.update(texts)
            for key in set(map(spelling.key, texts.values())):
                self._by_text[key].append(name)

    def items_with(self, cells: Sequence[str]) -> dict[str, list[str]]:
        """Return for each different cell the items that have it as a text."""
        return {cell: self._by_text.get(spelling.key(cell), []) for cell in set(cells)}

    def count_named(self, cells: Sequence[str]) -> int:
        """Count the different cells that are one item's text. Return 0 unless most are texts of the study."""
        found = self.items_with([cell for cell in cells if cell])
        if 2 * sum(map(bool, found.values())) <= len(found):
            return 0
        return sum(len(ids) == 1 for ids in found.values())


def _only_counts(table: RatingTable) -> bool:
    """Tell whether the item is a row's number, by its column's name or by running 1, 2, 3."""
    item = table.ratings[0].columns["item"]
    if item in (ROW_NUMBER, roles.ROW) or _is_index(item):
        return True
    return column_names.is_count(list(dict.fromkeys(table.texts("item"))))


def _is_index(name: str) -> bool:
    return column_names.is_index(name) or plain_name(name) in roles.USUAL["item"][-1]


def _columns_of_ids(file: File, table: RatingTable) -> list[str]:
    """Return the unused columns in which every cell is an id of the study, and which vary as much as the item."""
    different = len(set(table.texts("item")))
    cells = {name: set(table.cells(name)) for name in table.free if not roles.is_bookkeeping(name)}
    return [
        name for name, own in cells.items() if len(own) >= different and all(items.exists(file, cell) for cell in own)
    ]


def _take_other_id(file: File, table: RatingTable, notes: list[str]) -> None:
    """Take for the item the one column of the study's ids, unless the present one is named as an id and finds any."""
    item = table.ratings[0].columns["item"]
    names = table.texts("item")
    if not (item == ROW_NUMBER or _is_index(item)) and any(items.exists(file, name) for name in set(names)):
        return
    others = [name for name in _columns_of_ids(file, table) if roles.is_name_or_id(name) and not _is_index(name)]
    if len(others) == 1 and len(set(zip(names, table.cells(others[0]), strict=True))) == len(set(names)):
        notes.append(Message("{0} holds the study’s ids, so it is taken as the item.", quoted(others[0])))
        table.set_role("item", others[0])


def _refuse_with_other_ids(file: File, table: RatingTable) -> None:
    if others := _columns_of_ids(file, table):
        cure = Cure("Name the item’s column with --item.", window="Choose the item’s column.")
        problem = "{0}: {1} holds none of the study’s ids, but every value of {2} is one. {3}"
        source = table.ratings[0].row.source
        raise InputError(Message(problem, source, quoted(table.columns["item"]), listed(others), cure))


def _could_be_texts(cells: Sequence[str], item_count: int) -> bool:
    different = set(cells) - {""}
    return 2 * len(different) > item_count and any(number_in(cell) is None for cell in different)


def _check_against_texts(file: File, table: RatingTable, bad: OnBad, notes: list[str], *, may_match: bool) -> None:
    """Where a column repeats the items' texts and contradicts the item, match by it or refuse the table."""
    item = table.ratings[0].columns["item"]
    names = table.texts("item")
    different = set(names)
    finds_none = not any(items.exists(file, name) for name in different)
    unused = [*table.free, item] if finds_none else table.free
    columns = [name for name in unused if _could_be_texts(table.cells(name), len(different))]
    if not columns:
        return
    texts = _Texts(file)
    counts = {name: texts.count_named(table.cells(name)) for name in columns}
    column = max(counts, key=counts.__getitem__)
    only_counts = _only_counts(table)
    if not counts[column]:
        if may_match and (item == ROW_NUMBER or _is_index(item)):
            _refuse_other_texts(table, [name for name in columns if name in texts.fields])
        return
    cells = table.cells(column)
    found = texts.items_with(cells)
    for rating, name, cell in zip(table.ratings, names, cells, strict=True):
        if not found[cell] or name in found[cell]:
            continue
        if may_match and (finds_none or only_counts):
            _match_by_text(table, column, texts, bad, notes)
            return
        if name in texts.ids:
            cure = Cure(
                "To match the rows by their text, name {0} with --item. If the ids are right, name their column.",
                quoted(column),
                window="To match the rows by their text, choose {0} as the item. If the ids are right, choose theirs.",
            )
            problem = "the row is about the item {0}, but in the study its text is that of {1}. {2}"
            rating.row.refuse(Message(problem, quoted(name), quoted(found[cell][0]), cure), column)


def _refuse_other_texts(table: RatingTable, columns: Sequence[str]) -> None:
    """Refuse rows without ids, if they have columns named as the study's fields with other texts."""
    if columns:
        cure = Cure(
            "Add a column of the study’s ids. If the rows’ numbers are those, give --item {0}.",
            quoted("row" if table.columns["item"] == ROW_NUMBER else table.columns["item"]),
            window="Add a column of the study’s ids.",
        )
        problem = "{0} has no ids, and the texts in {1} are not the study’s. {2}"
        raise InputError(Message(problem, table.ratings[0].row.source, listed(columns), cure))


def _match_by_text(table: RatingTable, column: str, texts: _Texts, bad: OnBad, notes: list[str]) -> None:
    """Give each rating the item that has its text, if the column holds the study's texts."""
    cells = table.cells(column)
    if not texts.count_named(cells):
        return
    found = texts.items_with(cells)
    ratings = []
    for rating, cell in zip(table.ratings, cells, strict=True):
        if len(found[cell]) == 1:
            ratings.append(rating.with_cell(_MATCHED, found[cell][0]))
            continue
        template = "several items have the text {0}. {1}" if found[cell] else "no item has the text {0}. {1}"
        cure = Cure("Add a column of the study’s ids, and name it with --item.", window="Add a column of their ids.")
        try:
            rating.row.refuse(Message(template, quoted(cell), cure), column)
        except RowError as error:
            bad(error)
    table.ratings = RatingList(ratings)
    table.set_role("item", _MATCHED)
    table.columns["item"] = column
    notes.append(Message("The rows were matched to the study’s items by the text in {0}.", quoted(column)))
