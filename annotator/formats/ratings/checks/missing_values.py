"""Tells which values of one question mean no answer, and checks that guess against the ratings."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NoReturn

from annotator.base.messages import Cure, Message, joined
from annotator.base.words import quoted
from annotator.formats.ratings import cell_text, roles, winner_words
from annotator.formats.ratings.cell_text import number_in
from annotator.formats.ratings.checks.rating_table import RatingTable
from annotator.formats.ratings.rating_row import RatingRow, Recoded

_CODE = re.compile(r"-1|-9+|99+")
_POINTS = frozenset(map(str, range(11)))
_UNIT = ("item", "system", "systems", "left", "right", "part")
_SAMPLE = 5000  # Ratings, whose items are enough to show whether raters agree on a word.
# Of agreement on one word, corrected for chance.
_HIGH = 0.6
_FAIR = 0.3
_CLEAR = 3  # Standard deviations.


@dataclass(frozen=True, slots=True)
class DeclaredQuestion:
    """What a study says of the question that a rating answers."""

    options: Collection[str] = ()  # Their values and captions, in lower case.
    is_winner: bool = False
    is_set: bool = False
    is_text: bool = False


def by_spelling(texts: Collection[str], declared: DeclaredQuestion | None) -> set[str]:
    """Return the texts of one question that look like no answer."""
    if declared and declared.is_text:  # A rater may type anything, so only what programs write is left.
        return {text for text in texts if text == "NA" or text.casefold() in cell_text.ERROR_CODES}
    missing = {text for text in texts if text.casefold() in cell_text.MISSING}
    doubtful = cell_text.DOUBTFUL.intersection(texts)
    others = set(texts) - missing - doubtful if doubtful else set()
    if (others and None not in map(number_in, others)) or (declared and declared.options):
        missing |= doubtful
    elif others and all(any(map(str.isalnum, text)) for text in others):  # Beside `+`, a dash is a label.
        missing |= doubtful & cell_text.DASHES
        if others <= {"True", "False"}:  # As Python writes all three.
            missing |= doubtful & {cell_text.NONE}
    return {text for text in missing if not declared or text.casefold() not in declared.options}


def is_like_wide_export(table: RatingTable) -> bool:
    """Tell whether a table has the columns of `export judgments --wide`, as one made by hand may have too."""
    return roles.WIDE in table.columns and roles.begins_like_wide_export(table.header)


def has_empty_cells(table: RatingTable) -> bool:
    """Tell whether a table with a column for each rater leaves some of their cells empty."""
    rows = {(rating.row.source, rating.row.line) for rating in table.ratings}
    return len(table.ratings) < len(rows) * len(set(table.texts("rater")))


def _units(ratings: Iterable[RatingRow], items: Collection[str]) -> list[Counter[str]]:
    """Return how often each value was given, for each unit of these items that has several."""
    units: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for rating in ratings:
        if rating.text("item") in items and (text := rating.text("value").strip()):
            units[tuple(map(rating.text, _UNIT))][text] += 1
    return [unit for unit in units.values() if unit.total() > 1]


def _is_agreed_on(word: str, units: Sequence[Counter[str]]) -> bool:
    """Tell whether the raters of a unit give a word together well above chance, as they do a label."""
    if sum(unit[word] > 1 for unit in units) < 2:
        return False
    given = sum(unit[word] for unit in units)
    share = given / sum(unit.total() for unit in units)
    if share == 1:
        return False
    seconded = sum(unit[word] * (unit[word] - 1) / (unit.total() - 1) for unit in units) / given
    kappa = (seconded - share) / (1 - share)
    pairs = sum(math.comb(unit.total(), 2) for unit in units)
    return kappa >= _HIGH or (kappa >= _FAIR and kappa * math.sqrt(pairs) >= _CLEAR)


def checked(missing: set[str], texts: Collection[str], ratings: Sequence[RatingRow], *, like_export: bool) -> set[str]:
    """Return those of the `missing` texts that the ratings bear out. Refuse one that may be a label.

    An export writes no word for a missing value, so in a table `like_export` the doubt lies the other way.
    """
    words = {text for text in missing if text.casefold() not in cell_text.ERROR_CODES}
    others = [text for text in texts if text not in missing]
    are_numbers = bool(others) and None not in map(number_in, others)
    if not words or "left" in ratings[0].columns or (are_numbers and not like_export):
        return missing
    sample = ratings[:: len(ratings) // _SAMPLE + 1]
    units = _units(ratings, {rating.text("item") for rating in sample})
    first: dict[str, RatingRow] = {}
    for rating in ratings:
        if (text := rating.text("value").strip()) in words and text not in first:
            first[text] = rating
            if len(first) == len(words):
                break
    first = {text: rating for text, rating in first.items() if not isinstance(rating.value, Recoded)}
    if not first:
        return missing
    agreed = [word for word in sorted(first) if _is_agreed_on(word, units)]
    if agreed and like_export and not are_numbers:
        return missing - words
    if agreed:
        _ask(first[agreed[0]], "{0} often means no answer, but the raters agree on it as they would on a label.")
    if like_export and not are_numbers:
        _ask(first[min(first)], "{0} often means no answer, but in a study's wide export it is a label.")
    return missing


def _ask(rating: RatingRow, problem: str) -> NoReturn:
    text = rating.text("value").strip()
    cure = Cure(
        'If it is a label, give --recode "{0}={0}", and if it means no answer, --recode "{0}=".',
        text,
        window="If it is a label, recode the values as “{0}={0}”, and if it means no answer, as “{0}=”.",
    )
    rating.row.refuse(joined([Message(problem, quoted(text)), cure]), rating.columns["value"])


def refuse_code(ratings: Iterable[RatingRow], counts: Collection[str]) -> None:
    """Refuse a number such as 999 or -99 among the points of a short scale, since it often means no answer."""
    numbers = {text: winner_words.code(text) for text in counts}
    codes = {text for text, number in numbers.items() if _CODE.fullmatch(number)}
    points = {number for text, number in numbers.items() if text not in codes}
    if not codes or len(points) < 2 or not points <= _POINTS:
        return
    if "0" in points:  # The scale may begin at -1.
        codes = {text for text in codes if numbers[text] != "-1"}
    for rating in ratings:
        text = rating.text("value").strip()
        if text in codes and not isinstance(rating.value, Recoded):
            scale = sorted(map(int, points))
            problem = Message("{0} is far from the other values, {1} to {2}.", quoted(text), scale[0], scale[-1])
            cure = Cure(
                'If it means no answer, give --recode "{0}=", and if it is a rating, --recode "{0}={0}".',
                text,
                window="If it means no answer, recode the values as “{0}=”, and if it is a rating, as “{0}={0}”.",
            )
            rating.row.refuse(joined([problem, cure]), rating.columns["value"])
