"""Checks the column that was taken for the item against the ratings, and completes it where it names only a part."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NoReturn

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import listed, quoted
from annotator.formats.ratings import roles, run_columns
from annotator.formats.ratings.checks.rating_table import RatingTable
from annotator.formats.table import json_document
from annotator.formats.table.rows import plain_name

_BETWEEN_PARTS = " / "
_PART = re.compile(
    r"(turn|step|sentence|sent|part|doc|document|benchmark|dataset|split|subset|corpus)(id|idx|index|no|number)?"
)
_TURN = re.compile(r"turn(id|idx|index|no|number)?")
# Ids may start again in each of these, with other raters.
_GROUP = re.compile(r"(language|lang|locale|langpair|languagepair|lp|domain|genre|topic|category|task)(id|name|code)?")
_SYSTEM = re.compile(r"(model|system|agent)(name|id)?")
_INDEX = (json_document.INDEX, "column1", "unnamed:0")
_ROW_IDS = ("id", "idx", roles.ROW)
_SURE = ("item", "itemid")
_FEW = 0.1
ABOUT = ("system", "question", "part", "systems", *run_columns.ROLES)


class _Keys:
    """The unit and the rater of each rating, to try other columns against."""

    def __init__(self, table: RatingTable) -> None:
        self.items = table.texts("item")
        self.raters = table.texts("rater")
        about = [table.texts(role) for role in ABOUT if role in table.columns]
        if "left" in table.columns:
            left = table.texts("left")
            right = table.texts("right")
            about += [list(map(min, left, right)), list(map(max, left, right))]
        self._about = about
        self.repeats = self.repeats_by(self.items)

    def units(self, *keys: Sequence[str]) -> list[Hashable]:
        """Return each rating's unit, if these columns name the item."""
        return list(zip(*keys, *self._about, strict=True))

    def repeats_by(self, *keys: Sequence[str]) -> int:
        """Count the ratings that repeat one by the same rater, if these columns name the item."""
        return len(self.raters) - len(set(zip(self.raters, *keys, *self._about, strict=True)))

    def ends_repeats(self, *keys: Sequence[str]) -> bool:
        """Tell whether there are repeats, and these columns leave hardly any."""
        return self.repeats > 0 and self.repeats_by(*keys) <= _FEW * self.repeats

    def is_shared(self, *keys: Sequence[str]) -> bool:
        """Tell whether most ratings would be of a unit with several raters. They are not if a key is a timestamp."""
        units = self.units(*keys)
        raters = Counter(unit for unit, _ in set(zip(units, self.raters, strict=True)))
        return 2 * sum(raters[unit] > 1 for unit in units) >= len(units)

    def splits_units(self, cells: Sequence[str]) -> bool:
        """Tell whether a column varies within more than a few units."""
        return len(set(self.units(self.items, cells))) > (1 + _FEW) * len(set(self.units(self.items)))


def _determines(first: Sequence[str], second: Sequence[str]) -> bool:
    return len(set(zip(first, second, strict=True))) == len(set(first))


def with_item(table: RatingTable, names: Sequence[str]) -> None:
    """Make the item of each rating from several columns."""
    parts = zip(*map(table.cells, names), strict=True)
    table.set_role("item", roles.as_one(names), [_BETWEEN_PARTS.join(part) if any(part) else "" for part in parts])


def number_rows(table: RatingTable) -> None:
    """Make each row of the file an item of its own."""
    numbers: dict[tuple[str, int], int] = {}
    places = ((rating.row.source, rating.row.line) for rating in table.ratings)
    table.set_role("item", roles.ROW, [str(numbers.setdefault(place, len(numbers) + 1)) for place in places])


def _ask(path: Path, problem: Message, item: str, other: str) -> NoReturn:
    """Refuse a guess. `other` holds the columns that would do better, if any would."""
    cures = [
        Cure(
            "If the item is {0}, give --item {1}.",
            quoted(other),
            _typed(other),
            window="If the item is {0}, type {1} under “Item’s columns”.",
        )
        if other
        else Cure(
            "Name the item's column, or several with commas, with --item. If each row is an item, give --item row.",
            window="Choose the item, or type several under “Item’s columns”, or “row” if each row is one.",
        ),
        Cure(
            "If {0} is right, give --item {1}.",
            quoted(item),
            _typed("row" if item == roles.ROW else item),
            window="If {0} is right, type {1} under “Item’s columns”.",
        ),
    ]
    raise InputError(joined([Message("{0}: {1}", path, problem), *cures]))


def _typed(names: str) -> str:
    """Return the names of columns as they are typed in a shell."""
    names = names.replace(" + ", ",")
    return names if re.fullmatch(r"[\w.,:-]+", names) else f'"{names}"'


def _is_order_shown(name: str, keys: _Keys, cells: Sequence[str]) -> bool:
    """Tell whether a column of steps counts each rater's tasks, and not the steps within an item."""
    is_unique_to_rater = len(set(zip(keys.raters, cells, strict=True))) == len(cells)
    return plain_name(name).startswith("step") and is_unique_to_rater and 2 * keys.repeats < len(cells)


def counts_tasks(table: RatingTable, name: str) -> bool:
    """Tell whether a column named for a step counts each rater's tasks."""
    return _is_order_shown(name, _Keys(table), table.cells(name))


def completes_item(name: str) -> bool:
    """Tell whether a column is named as one that may be needed beside the item to tell what was rated."""
    return bool(_PART.fullmatch(plain_name(name)) or _SYSTEM.fullmatch(plain_name(name)))


def tells_apart(table: RatingTable, name: str) -> bool:
    """Tell whether a column explains why raters seem to rate an item again."""
    keys = _Keys(table)
    cells = table.cells(name)
    lessens_repeats = keys.repeats_by(keys.items, cells) < keys.repeats
    return keys.ends_repeats(keys.items, cells) or (lessens_repeats and keys.splits_units(cells))


def _complete(path: Path, table: RatingTable, keys: _Keys, notes: list[str]) -> _Keys:
    """Add the columns whose names say that they tell units apart, if they do. Return the keys that result.

    A column that ends no repeat may as well describe the raters, so the user is asked about it.
    """
    in_doubt = []
    for name in table.free:
        plain = plain_name(name)
        is_system = bool(_SYSTEM.fullmatch(plain)) and not table.columns.keys() & {"system", "left"}
        if not (is_system or _PART.fullmatch(plain) or _GROUP.fullmatch(plain)):
            continue
        cells = table.cells(name)
        if cells.count("") > _FEW * len(cells) or _is_order_shown(name, keys, cells):
            continue
        if _GROUP.fullmatch(plain) and not _determines(keys.raters, cells):
            continue  # It may hold a second answer.
        lessens_repeats = keys.repeats_by(keys.items, cells) < keys.repeats
        tells_apart = keys.ends_repeats(keys.items, cells) or (
            keys.splits_units(cells) and (lessens_repeats or keys.is_shared(keys.items, cells))
        )
        if not tells_apart:
            continue
        item = table.columns["item"]
        if is_system:
            table.set_role("system", name)
            notes.append(Message("{0} varies within {1}, so it is taken as the system.", quoted(name), quoted(item)))
        elif _TURN.fullmatch(plain) or (lessens_repeats and _PART.fullmatch(plain)):
            with_item(table, [item, name])
            notes.append(Message("{0} varies within {1}, so together they name the item.", quoted(name), quoted(item)))
        else:
            in_doubt.append(name)
            continue
        keys = _Keys(table)
    for name in in_doubt:
        cells = table.cells(name)
        if keys.splits_units(cells) and keys.is_shared(keys.items, cells):
            item = table.columns["item"]
            problem = Message(
                "{0} varies within {1}, so one id may stand for several items.", quoted(name), quoted(item)
            )
            _ask(path, problem, item, roles.as_one([item, name]))
    return keys


def _candidates(table: RatingTable) -> list[str]:
    """Return the columns that could name items, the likeliest first."""
    return roles.likeliest_first("item", [name for name in table.free if not roles.is_bookkeeping(name)])


def _check_index(path: Path, table: RatingTable, keys: _Keys) -> None:
    """Refuse a column that only numbers the rows, where another groups them as items would."""
    item = table.columns["item"]
    is_shared = len(set(keys.items)) < len(keys.items)
    if is_shared and plain_name(item) not in _INDEX:
        return
    repeats = {}
    for name in _candidates(table):
        cells = table.cells(name)
        if is_shared and _determines(keys.items, cells):
            continue
        if all(cells) and (count := keys.repeats_by(cells)) <= _FEW * len(cells) and keys.is_shared(cells):
            repeats[name] = count
    if repeats:
        # A second rating, such as a finer score, also groups rows, but one rater gives it twice now and then.
        best = min(repeats, key=repeats.__getitem__)
        template = "{0} seems only to number the rows, and several raters share each value of {1}."
        _ask(path, Message(template, quoted(item), quoted(best)), item, best)


def _check_repeats(path: Path, table: RatingTable, keys: _Keys) -> None:
    """Refuse an item that makes repeats of rows which another column tells apart, or of most rows."""
    item = table.columns["item"]
    rows = len(keys.items)
    problem = Message(
        "with {0} as the item, {1} of {2} ratings repeat one by the same rater.",
        quoted(item),
        f"{keys.repeats:,}",
        f"{rows:,}",
    )
    are_many = keys.repeats >= _FEW * rows
    candidates = _candidates(table)
    for name in candidates:
        cells = table.cells(name)
        is_within = _determines(cells, keys.items)
        if (is_within or are_many) and keys.ends_repeats(keys.items, cells) and keys.is_shared(keys.items, cells):
            _ask(path, problem, item, name if is_within else roles.as_one([item, name]))
    restarts = not table.is_long and plain_name(item) in _INDEX  # As the index of several batches does.
    if (2 * keys.repeats <= rows and not restarts) or (plain_name(item) in _SURE and not candidates):
        return
    if any(keys.ends_repeats(keys.items, table.cells(name)) for name in table.header if roles.counts_passes(name)):
        return
    others = Message("The other columns are {0}.", listed(candidates)) if candidates else ""
    _ask(path, joined([problem, others]), item, "")


def check(path: Path, table: RatingTable, notes: list[str], *, repeats_are_likely: bool) -> None:
    """Check an item that was guessed. Complete it with further columns, or ask for it, if the ratings contradict it.

    Repeats are likely among a model's verdicts, which are often sampled several times.
    """
    keys = _Keys(table)
    if keys.repeats or table.is_long:
        keys = _complete(path, table, keys, notes)
    item = plain_name(table.columns["item"])
    if repeats_are_likely or "rater" not in table.columns:  # Rows that name nobody are neither shared nor repeated.
        return
    if table.is_long and item in (*_INDEX, *_ROW_IDS):
        _check_index(path, table, keys)
    if keys.repeats:
        _check_repeats(path, table, keys)


def point_out_parts(table: RatingTable, notes: list[str]) -> None:
    """Say which column would complete an item that the user named, since its parts now count as one."""
    item = table.columns["item"]
    for name in table.free:
        if name in roles.parts_of(item) or not _PART.fullmatch(plain_name(name)):
            continue
        if _Keys(table).splits_units(table.cells(name)):
            problem = Message("{0} varies within {1}, and is not used.", quoted(name), quoted(item))
            cure = Cure(
                "If its values are rated apart, give --item {0}.",
                _typed(roles.as_one([item, name])),
                window="If its values are rated apart, type {0} under “Item’s columns”.",
            )
            notes.append(joined([problem, cure]))


def check_question(table: RatingTable, notes: list[str]) -> None:
    """Take a guessed column of questions for metadata, if it holds each item's own question."""
    questions = table.texts("question")
    items = table.texts("item")
    if len(set(questions)) > max(2, len(set(items)) / 2) and _determines(items, questions):
        template = "{0} differs from item to item, so it is taken as a part of the item and not as the question."
        notes.append(Message(template, quoted(table.columns["question"])))
        table.drop_roles("question")
