"""Reads the ways in which tables of comparisons give their winners, and checks a coding by numbers against the data."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import listed, quoted
from annotator.formats.ratings import roles, winner_words
from annotator.formats.ratings.checks.rating_table import RatingTable
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.ratings.rating_row import RatingRow, Recoded
from annotator.formats.table.rows import OnBad, RowError
from annotator.model.settings import Level
from annotator.model.values import TIE, to_json

_MARKS = {"1": True, "1.0": True, "true": True, "yes": True, "0": False, "0.0": False, "false": False, "no": False}
# The readings of each set of codes, as the codes for left, right and tie. A set of codes takes the first that holds it.
_READINGS: Mapping[frozenset[str], tuple[tuple[str, ...], ...]] = {
    frozenset({"0", "1"}): (("0", "1"), ("1", "0")),
    frozenset({"0", "1", "2"}): (("1", "2", "0"), ("0", "1", "2"), ("0", "2", "1")),
    frozenset({"-1", "0", "1"}): (("-1", "1", "0"), ("1", "-1", "0")),
    frozenset({"0", "0.5", "1"}): (("1", "0", "0.5"), ("0", "1", "0.5")),
    frozenset({"1", "1.5", "2"}): (("1", "2", "1.5"),),
    frozenset({"1", "2", "3"}): (("1", "2", "3"), ("1", "3", "2")),
}
_CODES = frozenset().union(*_READINGS)
_SIDES = ("left", "right", TIE)
_CLEAR = 4  # Standard deviations.
_SIDES_UNKNOWN = ("X", "Y", "Z")  # For codes that no usual coding holds.


def from_marks(table: RatingTable, names: Sequence[str], bad: OnBad) -> None:
    """Read the winner from a column for each outcome, of which each row marks one."""
    kept = []
    winners = []
    for rating in table.ratings:
        marks = [_MARKS.get(rating.row.text(name).strip().casefold() or "0") for name in names]
        if None in marks or marks.count(True) > 1:
            bad(RowError(rating.row, f"one of {listed(names)} must be 1, and the others 0. Correct the row."))
            continue
        kept.append(rating)
        winners.append(_SIDES[marks.index(True)] if True in marks else "")
    table.ratings = RatingList(kept)
    table.set_role("value", roles.as_one(names), winners)


def from_losers(table: RatingTable, notes: list[str]) -> None:
    """Read rows that name a winner and a loser. They do not say which side each was shown on."""
    winners = table.texts("value")
    pairs = [to_json(sorted(pair)) for pair in zip(winners, table.texts(roles.LOSER), strict=True)]
    if ties := roles.tie_column(table.free):
        tied = (_MARKS.get(cell.casefold()) for cell in table.cells(ties))
        outcomes = [TIE if is_tie else winner for winner, is_tie in zip(winners, tied, strict=True)]
        table.set_role("value", table.columns["value"], outcomes)
        notes.append(Message("The rows that {0} marks are ties.", quoted(ties)))
    table.set_role("systems", "(systems)", pairs)
    table.set_role("level", "(level)", [Level.MIRRORED.value] * len(pairs))


def holds_winners(table: RatingTable) -> bool:
    """Tell whether a column that the user named as the value of comparisons says who won them."""
    winners = Counter[bool]()
    # Beside a column of winners, numbers are the answers to some other question.
    takes_codes = not roles.winner_columns(table.free)
    texts = table.texts("value")
    for rating, text in zip(table.ratings, texts, strict=True):
        if text and winner_words.code(text) not in _CODES:
            winners[rating.side_named(text) is not None] += 1
    if not winners:
        return takes_codes
    return winners[True] >= winners[False]


def columns_without_winners(table: RatingTable) -> list[str]:
    """Return the columns of values that name no winners in words, and are not named as a column of winners is."""
    balance = Counter[str]()
    for rating, text in zip(table.ratings, table.texts("value"), strict=True):
        if text:
            in_words = winner_words.code(text) not in _CODES and rating.side_named(text) is not None
            balance[rating.columns["value"]] += 1 if in_words else -1
    return [name for name, lead in balance.items() if lead < 0 and not roles.winner_columns(name.split("."))]


def _side_effect(ratings: Sequence[RatingRow], has_code: Sequence[bool]) -> float:
    """Return in standard deviations how much a code depends on which side each system is on.

    A win of one side does, where systems differ in strength. A tie does not.
    """
    cells = Counter[tuple[str, str, bool]]()
    for rating, has in zip(ratings, has_code, strict=True):
        cells[rating.text("left"), "left", has] += 1
        cells[rating.text("right"), "right", has] += 1
    chi_squares = []
    for system in {system for system, _, _ in cells}:
        a, b, c, d = (cells[system, side, has] for side in ("left", "right") for has in (True, False))
        if margins := (a + b) * (c + d) * (a + c) * (b + d):
            chi_squares.append((a + b + c + d) * (a * d - b * c) ** 2 / margins)
    # Each row counts for two systems, which at most doubles the variance.
    return (sum(chi_squares) - len(chi_squares)) / math.sqrt(4 * len(chi_squares)) if chi_squares else 0.0


def _zero_is_tie(ratings: Sequence[RatingRow], codes: Sequence[str]) -> bool:
    """Tell whether the data bear out the usual reading of 0, 1 and 2: a tie, the first system and the second."""
    effects = {code: _side_effect(ratings, [code == own for own in codes]) for code in "012"}
    if effects["0"] > _CLEAR or min(effects["1"], effects["2"]) > _CLEAR:
        return effects["0"] < min(effects["1"], effects["2"]) / 2
    counts = Counter(codes)
    return counts["0"] <= min(counts["1"], counts["2"])


def _fitting_readings(ratings: Sequence[RatingRow], codes: Sequence[str]) -> Sequence[tuple[str, ...]]:
    used = set(codes)
    if used <= {"0", "1"} and (side := roles.side_that_won(ratings[0].columns["value"])):
        return [("1", "0") if side == "left" else ("0", "1")]
    if used <= {"1", "2"}:
        return [("1", "2")]
    readings = next((readings for known, readings in _READINGS.items() if used <= known), ())
    columns = ratings[0].columns
    by_names = tuple(columns.get(side, "")[-1:] for side in ("left", "right"))  # Such as `model_0` and `model_1`.
    if by_names == ("0", "1") and used <= {"0", "1"}:
        return [by_names]
    if used == {"0", "1", "2"} and _zero_is_tie(ratings, codes):
        return readings[:1]
    return readings


def _in_words(reading: Sequence[str], columns: Mapping[str, str]) -> Message:
    left = quoted(columns["left"]) if "left" in columns else Message("the first system")
    right = quoted(columns["right"]) if "right" in columns else Message("the second")
    wins = Message("{0} is a win for {1}, {2} for {3}", reading[0], left, reading[1], right)
    return Message("{0}, and {1} a tie", wins, reading[2]) if len(reading) > 2 else wins


def _ask(rating: RatingRow, used: set[str], readings: Sequence[tuple[str, ...]], option: str) -> InputError:
    problem = Message(
        "{0}: the winners in {1} are coded {2}, and the data do not tell which code is which side.",
        rating.row.source,
        quoted(rating.columns["value"]),
        ", ".join(sorted(used, key=float)),
    )
    cures = []
    for reading in readings:
        pairs = [f"{code}={side}" for code, side in zip(reading, _SIDES, strict=False)]
        cures.append(
            Cure(
                "If {0}, give {1}.",
                _in_words(reading, rating.columns),
                " ".join(f"{option} {pair}" for pair in pairs),
                ", ".join(pairs),
                window="If {0}, recode the values as “{2}”.",
            )
        )
    return InputError(joined([problem, *cures]))


def read_codes(ratings: RatingList | list[RatingRow], notes: list[str], option: str = "--recode") -> None:
    """Replace winners that are numbers by their sides. Ask for the coding, with `option`, if several readings fit."""
    texts = list(map(str.strip, RatingList.of(ratings).texts("value")))
    distinct = set(texts)
    if graded := sorted(filter(winner_words.is_graded, distinct)):
        notes.append(Message("Each of these counts as one whole win: {0}.", listed(graded)))
    code_of = {text: code for text in distinct if (code := winner_words.code(text)) in _CODES}
    if not code_of:
        return
    places = [
        place for place, text in enumerate(texts) if text in code_of and not isinstance(ratings[place].value, Recoded)
    ]
    if all(texts[place] in ratings[place].compared for place in places):  # The systems' names are numbers.
        return
    codes = [code_of[texts[place]] for place in places]
    if set(codes) == {"0"} and {winner_words.side(text) for text in distinct} >= {"left", "right"}:
        return  # The sides are in words, so 0 is a tie.
    coded = [ratings[place] for place in places]
    readings = _fitting_readings(coded, codes) or (_SIDES_UNKNOWN,)
    if readings == (_SIDES_UNKNOWN,) or len(readings) > 1:
        raise _ask(coded[0], set(codes), readings, option)
    sides = dict(zip(readings[0], _SIDES, strict=False))
    for place, rating, code in zip(places, coded, codes, strict=True):
        ratings[place] = rating.with_cell(rating.columns["value"], sides[code])
    notes.append(Message("In {0}, {1}.", quoted(coded[0].columns["value"]), _in_words(readings[0], coded[0].columns)))
