"""Finds the columns that hold answers where none is named as the value, and makes a question of each."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import listed, quoted
from annotator.formats.ratings import platforms, roles, run_columns
from annotator.formats.ratings.checks.rating_table import RatingTable
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.ratings.rating_row import RatingRow
from annotator.model.sources import is_prose

QUESTION_CELL = "(answer column)"
_UNIT = ("item", "system", "left", "right", "question", "part", *run_columns.ROLES)
_MOST_LABELS = 30
_FEW_UNITS = 6
_BEYOND_CHANCE = 30  # Units, on all of which real raters hardly ever agree.


def _is_free_text(name: str, cells: Sequence[str]) -> bool:
    texts = set(cells) - {""}
    are_many = len(texts) > _MOST_LABELS or 2 * len(texts) > sum(map(bool, cells))
    return roles.is_remark(name) or (are_many and 2 * sum(map(is_prose, texts)) > len(texts))


def _marked(table: RatingTable, marked: list[str]) -> list[str]:
    """Return the columns that a platform marks as answers, without the empty ones and the workers' comments."""
    filled = [name for name in marked if any(table.cells(name))]
    return [name for name in filled if not _is_free_text(name, table.cells(name))] or filled


def _by_their_values(table: RatingTable) -> list[str]:
    """Return the columns on which the raters of a unit differ, and those named like them.

    A column that describes the item is the same for all its raters, and one that describes a rater for all their items.
    """
    about = (table.texts(role) for role in _UNIT)
    units = list(zip(*about, strict=True))
    raters = table.texts("rater")
    possible = []
    varying = []
    for name in table.free:
        cells = table.cells(name)
        if roles.is_bookkeeping(name) or roles.is_name_or_id(name) or _is_free_text(name, cells):
            continue
        by_unit = {pair for pair in zip(units, cells, strict=True) if pair[1]}
        by_rater = {pair for pair in zip(raters, cells, strict=True) if pair[1]}
        if len(by_rater) > len({rater for rater, _ in by_rater}):
            possible.append(name)
            if len(by_unit) > len({unit for unit, _ in by_unit}):
                varying.append(name)
    prefixes = tuple(name.partition("_")[0] + "_" for name in varying if "_" in name)
    return [name for name in possible if name in varying or name.startswith(prefixes)]


def find(path: Path, table: RatingTable, notes: list[str]) -> list[str]:
    """Return the columns that hold answers. Refuse a table in which none seems to."""
    free = table.free
    marked = [name for name in platforms.answer_columns(table.header) if name in free]
    found = _marked(table, marked) if marked else _by_their_values(table)
    if not found:
        raise roles.lacking(path, "value", free)
    others = [name for name in marked or free if name not in found and not roles.is_bookkeeping(name)]
    if others:
        notes.append(Message("Not taken as answers: {0}.", listed(others)))
    return found


def check_guess(path: Path, table: RatingTable) -> None:
    """Refuse a guessed column of values that belongs to the item, as a model's answer or a dataset's label does.

    Such a column is the same for all the raters of a unit, though they differ in others.
    """
    first_values: dict[tuple[str, ...], str] = {}
    shared = set()
    for rating in table.ratings:
        unit = tuple(map(rating.text, _UNIT))
        if not (text := rating.text("value").strip()):
            continue
        if unit in first_values:
            shared.add(unit)
        if first_values.setdefault(unit, text) != text:
            return
    # Labels come again on other items, and an item's own text does not.
    is_text = 2 * len({text for text in first_values.values() if any(map(str.isalpha, text))}) > len(first_values)
    if len(shared) < (_FEW_UNITS if is_text else _BEYOND_CHANCE) or not (others := _by_their_values(table)):
        return
    value = table.columns["value"]
    problem = Message("{0}: all the raters of an item have the same {1}, so it may be no rating.", path, quoted(value))
    cure = Cure(
        "They differ in {0}. Name the ratings with --value, several with commas, or give --value {1}.",
        listed(others),
        value,
        window="They differ in {0}. Choose the rating, or type several under “Ratings’ columns”.",
    )
    raise InputError(joined([problem, cure]))


def as_questions(table: RatingTable, names: Sequence[str], notes: list[str]) -> None:
    """Take these columns as the values. If there are several, each is a question."""
    if len(names) == 1:
        table.set_role("value", names[0])
        return
    first = table.ratings[0].columns

    def of_each_column() -> Iterator[RatingRow]:
        for name in names:
            columns = {**first, "value": name, "question": QUESTION_CELL}
            for rating in table.ratings:
                question = f"{rating.text('question')}: {name}" if "question" in first else name
                yield RatingRow(rating.with_cell(QUESTION_CELL, question).row, columns)

    table.ratings = RatingList(of_each_column())
    table.columns["value"] = roles.as_one(names)
    notes.append(Message("Each of these columns is a question: {0}.", listed(names)))
