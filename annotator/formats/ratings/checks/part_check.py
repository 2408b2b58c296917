"""Decides from the ratings whether a column says which criterion, sentence or step of an item was rated."""

from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence

from annotator.base.messages import Cure, Message, joined
from annotator.base.words import quoted
from annotator.formats.ratings import cell_text, part_names, roles
from annotator.formats.ratings.checks import item_check
from annotator.formats.ratings.checks.rating_table import RatingTable
from annotator.formats.ratings.part_names import PART
from annotator.formats.table.rows import find_column, plain_name

_MOST_GRADES = 3  # Such as wrong, neutral and right. More numbers than that are scores.
_IF_NO_PARTS = Cure("If it is not, give --part none.", window="If it is not, choose “No parts”.")
_IF_NO_PARTS_IN_STUDY = Cure(_IF_NO_PARTS.template, window="")  # A study's forms have no such choice.


def _distinct(*columns: Sequence[Hashable]) -> int:
    return len(set(zip(*columns, strict=True)))


def _detail_column(table: RatingTable, role: str) -> str | None:
    """Return the free column that is named for one of a part's details."""
    names = (role, "weight") if role == "points" else (role,)
    return next(filter(None, (find_column(name, table.free) for name in names)), None)


def _wholes(table: RatingTable, name: str) -> list[Hashable]:
    """Return what each rating is about without this column, with all else that may still turn out to tell it."""
    present = [role for role in ("item", "left", "right", *item_check.ABOUT) if table.columns.get(role, name) != name]
    about = [table.texts(role) for role in present if role == "item" or not part_names.is_usual(table.columns[role])]
    others = [other for other in table.free if item_check.completes_item(other) and not part_names.is_usual(other)]
    return list(zip(*about, *map(table.cells, others), strict=True))


def _varies(table: RatingTable, name: str) -> bool:
    """Tell whether one rater rates several of a column's values within one item or output."""
    wholes = _wholes(table, name)
    raters = table.texts("rater")
    return _distinct(wholes, raters, table.cells(name)) > _distinct(wholes, raters)


def _are_own_criteria(table: RatingTable, name: str) -> bool:
    """Tell whether a column that could name questions holds each item's own criteria. Items share their questions."""
    pairs = set(zip(table.texts("item"), table.cells(name), strict=True))
    items_with = Counter(cell for _, cell in pairs)
    sizes = Counter(item for item, _ in pairs)
    if _has_weights(table, name) and len(_numbers_given(table)) <= 2:  # Beside a scale, each is a question of its own.
        return True
    if None not in map(part_names.number_in, items_with):
        return 2 * sum(size < len(items_with) for size in sizes.values()) >= len(sizes) > 1
    return len(sizes) > 2 and 2 * sum(items_with[cell] == 1 for _, cell in pairs) > len(pairs)


def _has_own_points(table: RatingTable, name: str) -> bool:
    """Tell whether the column `points` holds weights of parts, and not what each rater awarded."""
    column = _detail_column(table, "points")
    if not column:
        return False
    points = table.cells(column)
    if all(cell_text.number_in(text) is None for text in set(points)):
        return False
    parts = (table.texts("item"), table.cells(name))
    if _distinct(*parts, points) == _distinct(*parts):
        return True
    wholes = _wholes(table, name)  # Each output may have a list of its own.
    is_shared = _distinct(wholes, parts[1], table.texts("rater")) > _distinct(wholes, parts[1])
    return is_shared and _distinct(wholes, parts[1], points) == _distinct(wholes, parts[1])


def _has_weights(table: RatingTable, name: str) -> bool:
    """Tell whether points weigh an item's parts against each other. Equal ones may be the weight of the item."""
    column = _detail_column(table, "points")
    if not column or not _has_own_points(table, name):
        return False
    items = table.texts("item")
    return _distinct(items, list(map(cell_text.number_in, table.cells(column)))) > len(set(items))


def _numbers_given(table: RatingTable) -> set[float]:
    return {number for text in set(table.texts("value")) if (number := cell_text.number_in(text)) is not None}


def _are_scores(table: RatingTable) -> bool:
    """Tell whether the values are scores on a scale, as the sentences of a translation get."""
    return len(_numbers_given(table)) > _MOST_GRADES


def _are_numbers(cells: Sequence[str]) -> bool:
    return None not in map(part_names.number_in, set(cells) - {""})


def _has_gaps(table: RatingTable, name: str) -> bool:
    """Tell whether some ratings of one question fill a column, and others do not."""
    questions = table.texts("question")
    return _distinct(questions, list(map(bool, table.cells(name)))) > len(set(questions))


def _holds_parts(table: RatingTable, name: str) -> bool:
    """Tell whether the ratings of a table without a study bear out that a column holds parts."""
    if table.columns.get("question") == name:
        return _varies(table, name) and _are_own_criteria(table, name)
    if plain_name(name) == PART and (find_column("part_text", table.free) or _has_weights(table, name)):
        return True
    if not _varies(table, name) or item_check.counts_tasks(table, name):
        return False
    is_numbered_part = plain_name(name) == PART and _are_numbers(table.cells(name))
    if item_check.completes_item(name) and not is_numbered_part and (_are_scores(table) or _has_gaps(table, name)):
        return False  # Together with the item it names what was rated.
    return item_check.tells_apart(table, name)


def _candidates(table: RatingTable, named: Mapping[str, str]) -> list[str]:
    """Return the columns that are named for a part: `part` itself first, then those of numbers."""
    guessed_question = [table.columns["question"]] if "question" in table.columns and "question" not in named else []
    in_item = roles.parts_of(table.columns["item"])
    names = [name for name in (*table.free, *guessed_question) if part_names.is_usual(name) and name not in in_item]

    def rank(name: str) -> tuple[bool, bool]:
        return plain_name(name) != PART, not _are_numbers(table.cells(name))

    return sorted((name for name in names if any(table.cells(name))), key=rank)


def _for_study(table: RatingTable, names: Sequence[str], questions: Collection[str]) -> str | None:
    """Return the column of parts for a study that has parts."""
    if names and plain_name(names[0]) == PART:
        return names[0]
    for name in names:
        if table.columns.get("question") == name:
            if set(table.cells(name)).isdisjoint(questions):
                return name
        elif _varies(table, name):
            return name
    return None


def _take_details(table: RatingTable, others: Sequence[str], notes: list[str]) -> None:
    """Give their roles to the columns that describe parts. `others` are also named for a part."""
    name = table.columns[PART]
    for role in part_names.DETAILS:
        column = _detail_column(table, role)
        if column and (role != "points" or _has_own_points(table, name)):
            table.set_role(role, column)
        elif column and any(table.cells(column)):
            notes.append(Message("{0} does not give each part one number, so it is not used.", quoted(column)))
    wholes = _wholes(table, name)
    parts = table.cells(name)
    for other in others:
        if other == name or "part_text" in table.columns:
            continue
        words = table.cells(other)
        goes_with_part = _distinct(wholes, parts, words) == _distinct(wholes, parts)
        if goes_with_part and _distinct(wholes, words) > len(set(wholes)) and not _are_numbers(words):
            if table.columns.get("question") == other:
                table.drop_roles("question")
            table.set_role("part_text", other)


def _count_from_one(table: RatingTable) -> None:
    """Add 1 to each part's number, as the user asked."""
    name = table.columns[PART]
    numbers = [(text, part_names.number_in(text)) for text in table.cells(name)]
    for rating, (text, number) in zip(table.ratings, numbers, strict=True):
        if text and number is None:
            rating.row.refuse(f"{quoted(text)} is no number to add 1 to. Name the column without +1.", name)
    table.set_role(PART, name, ["" if number is None else str(number + 1) for _, number in numbers])


def settle(
    table: RatingTable, named: Mapping[str, str], notes: list[str], questions: Mapping[str, bool] | None
) -> None:
    """Give the parts their column, and their words, points and tags theirs.

    For ratings that go into a study, `questions` says of each of its questions whether it is asked for each part.
    """
    if named.get(PART) == part_names.NO_PART and PART not in table.columns:
        return
    may_have_parts = "left" not in table.columns if questions is None else any(questions.values())
    if PART not in named and not (may_have_parts and any(map(part_names.is_usual, table.header))):
        return
    names = _candidates(table, named)
    if PART not in named:
        if questions is None:
            name = next((name for name in names if _holds_parts(table, name)), None)
        else:
            name = _for_study(table, names, questions)
        if name is None:
            return
        if table.columns.get("question") == name:
            table.drop_roles("question")
        table.set_role(PART, name)
        is_beside_scale = questions is None and not _numbers_given(table) <= {0, 1}
        if plain_name(name) != PART or is_beside_scale:
            problem = Message("{0} is taken as the part of an item that a rating is about.", quoted(name))
            notes.append(joined([problem, _IF_NO_PARTS if questions is None else _IF_NO_PARTS_IN_STUDY]))
    elif named[PART].endswith(part_names.FROM_ZERO) and not find_column(named[PART], table.header):
        _count_from_one(table)
    _take_details(table, names, notes)
