"""Agreement in a table of ratings, with no study."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.words import listed, quoted, suggestion
from annotator.formats import ratings
from annotator.formats.ratings import RatingRow
from annotator.formats.table.rows import as_text, plain_name
from annotator.lead.analysis.agreement import exported_answers
from annotator.lead.analysis.agreement.agreement_summary import AnswerTally
from annotator.model.reports import Agreement, TableAgreement
from annotator.model.settings import About, Level, Purpose
from annotator.model.sources import TableFile
from annotator.model.tasks import SEEN_ANSWER, SEEN_CASE, SEEN_SUGGESTION
from annotator.model.values import TIE, State
from annotator.stats.alpha import FIRST, SECOND, TIED

LEVELS = tuple(level.value for level in Level if level.has_alpha and not level.of_pairs)
MAX_DISTINCT = 20_000  # For the levels whose cost is the square of this.
_SCALE_NAMES = ("score", "rating", "scorevalue", "grade", "mos")
_SCALE_POINTS = 11
_MANY_NUMBERS = 20
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, slots=True)
class TableAnswer:
    rating: RatingRow
    item: str
    systems: tuple[str, ...]
    rater: str
    text: str


def answer_of(rating: RatingRow) -> TableAnswer:
    return TableAnswer(
        rating, rating.name("item"), _systems(rating), rating.name("rater"), rating.text("value").strip()
    )


def check_level(level: str | None) -> None:
    if level is not None and level not in LEVELS:
        raise InputError(f"{quoted(level)} is not a level. {suggestion(level, LEVELS)}")


def measure(
    path: Path | TableFile, named: Mapping[str, str], level: str | None, method: str, encoding: str | None
) -> TableAgreement:
    check_level(level)
    columns, rows = ratings.read(path, named, encoding)
    tallies: dict[str, AnswerTally] = {}
    answers: dict[str, dict[Hashable, TableAnswer]] = defaultdict(dict)
    for rating in rows:
        if rating.text("counts").casefold() == "false":
            continue
        name = rating.text("question").strip() or columns["value"]
        tally = tallies.get(name) or tallies.setdefault(name, AnswerTally(name, name))
        if why := left_out(rating):
            tally.left_out[why] += 1
            continue
        answer = answer_of(rating)
        key = answer.item, answer.systems, answer.rater.casefold()
        tally.left_out["repeated"] += key in answers[name]
        # As in a study: the first rating counts, and not a repeat. An export marks its repeats, so a target that comes
        # again there was shown in another unit, and then the last answer counts.
        if key not in answers[name] or "purpose" in columns:
            answers[name][key] = answer
    found = (_question(tally, list(answers[name].values()), columns, level, method) for name, tally in tallies.items())
    return TableAgreement(ratings.shown(columns), tuple(found))


def left_out(rating: RatingRow) -> str | None:
    if rating.text("purpose") in set(Purpose) - {Purpose.PLANNED} or not rating.by_person:
        return "not_planned"
    if rating.set_aside or rating.round > 1:
        return "set_aside" if rating.set_aside else "later_round"
    if rating.text("seen") in (SEEN_CASE, SEEN_ANSWER):
        return "not_independent"
    if rating.value is not None or rating.text("state") == State.NOT_APPLICABLE:
        return None
    return rating.text("state") if rating.text("state") in (State.SKIPPED, State.DECLINED) else "blank"


def _systems(rating: RatingRow) -> tuple[str, ...]:
    if system := rating.text("system").strip():
        return (system,)
    return () if rating.text("about") == About.ITEM else tuple(sorted(rating.compared))


@lru_cache(maxsize=4096)
def number_in(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if not _NUMBER.fullmatch(text):
        return None
    return number if math.isfinite(number := float(text.replace(",", "."))) else None


def _members(text: str) -> tuple[str, ...] | None:
    if text.startswith("["):
        with suppress(ValueError, RecursionError):
            return tuple(map(as_text, json.loads(text)))
    return None


def _guess(answers: list[TableAnswer], texts: set[str], columns: Mapping[str, str]) -> tuple[Level, str]:
    """The level, and a word on it where the table leaves room for doubt."""
    if answers and (declared := answers[0].rating.text("level")) in list(Level):
        return Level(declared), ""
    if "left" in columns:
        return Level.MIRRORED, ""
    if texts and all(_members(text) is not None for text in texts):
        return Level.MASI, "The values are lists, taken as sets. If they are rankings, give --level kendall."
    numbers = {number_in(text) for text in texts}
    if None in numbers and len(numbers) > 3 and sum(number_in(one.text) is None for one in answers) < len(answers) / 2:
        odd = listed(sorted(text for text in texts if number_in(text) is None), 3)
        cure = "Empty the cells that mean no answer."
        return Level.NOMINAL, f"Most values are numbers, but {odd} is not, so all are taken as labels. {cure}"
    if None in numbers or len(numbers) <= 2:
        return Level.NOMINAL, ""
    scale = plain_name(columns["value"]) in _SCALE_NAMES
    if len(numbers) > (_SCALE_POINTS if scale else _MANY_NUMBERS) or any(number and number % 1 for number in numbers):
        return Level.INTERVAL, "The values are taken as measurements. If they stand for labels, give --level nominal."
    if scale:
        return (
            Level.ORDINAL,
            "The values are taken as points of a scale. If they stand for labels, give --level nominal.",
        )
    return (
        Level.NOMINAL,
        "The values are numbers, taken as labels. If they are points of a scale, give --level ordinal.",
    )


def level_of(
    answers: list[TableAnswer], texts: set[str], columns: Mapping[str, str], named: str | None
) -> tuple[Level, str]:
    level, remark = _guess(answers, texts, columns)
    return (Level(named), "") if named and level is not Level.MIRRORED else (level, remark)


def datum_of(answer: TableAnswer, level: Level, *, all_numbers: bool) -> Hashable:
    row = answer.rating.row
    column = answer.rating.columns["value"]
    if level is Level.MIRRORED:
        if len(set(answer.systems)) != 2:
            row.refuse("a comparison needs two different systems. Correct the row, or remove it.")
        winner = answer.rating.winner()
        return TIED if winner == TIE else FIRST if winner == answer.systems[0] else SECOND
    if level is Level.NOMINAL:
        # 3 and 3.0 are one label, as pandas writes either; 007 and 7 are two.
        return re.sub(r"[.,]0$", "", answer.text) if all_numbers else answer.text
    if level in (Level.MASI, Level.JACCARD, Level.KENDALL):
        if (members := _members(answer.text)) is None:
            row.refuse(
                f'{quoted(answer.text)} is not a list. Write it as ["a", "b"], or choose another --level.', column
            )
        return members if level is Level.KENDALL else tuple(sorted(set(members)))
    number = number_in(answer.text)
    if number is None or (level is Level.RATIO and number < 0):
        cure = "Empty the cell if it means no answer, or choose another --level."
        row.refuse(f"{quoted(answer.text)} is not a number for the {level.value} level. {cure}", column)
    if _THOUSANDS.fullmatch(answer.text):
        row.refuse(f"the comma in {quoted(answer.text)} could mark thousands or decimals. Use a decimal point.", column)
    return number


def _question(
    tally: AnswerTally, answers: list[TableAnswer], columns: Mapping[str, str], named: str | None, method: str
) -> Agreement:
    # Only now, since "not applicable" replaces a rater's earlier answer like any other.
    tally.left_out["not_applicable"] += sum(not answer.text for answer in answers)
    answers = [answer for answer in answers if answer.text]
    tally.suggested = sum(answer.rating.text("seen") == SEEN_SUGGESTION for answer in answers)
    if answers and not named and answers[0].rating.text("level") in exported_answers.SETTINGS:
        return exported_answers.measure(
            tally, [(one.rating, one.item, one.systems, one.rater.casefold()) for one in answers], method
        )
    texts = {answer.text for answer in answers}
    level, remark = level_of(answers, texts, columns, named)
    all_numbers = all(number_in(text) is not None for text in texts)
    for answer in answers:
        datum = datum_of(answer, level, all_numbers=all_numbers)
        unsure = "unsure" in answer.rating.names("flags")
        tally.add(answer.item, answer.systems, answer.rater.casefold(), datum, unsure=unsure)
    _check_values(tally, answers, level)
    members = {member for text in texts for member in _members(text) or ()}
    if alike := _alike(texts if level is Level.NOMINAL else members):
        remark += f" The labels {listed(alike)} differ only in case or spaces, and count as different."
    found = tally.measure(level, [FIRST, SECOND, TIED] if level is Level.MIRRORED else [], method)
    return replace(found, note=f"{remark.strip()} {found.note}".strip())


def _check_values(tally: AnswerTally, answers: list[TableAnswer], level: Level) -> None:
    if level in (Level.RATIO, Level.MASI, Level.JACCARD, Level.KENDALL) and len(set(tally.values)) > MAX_DISTINCT:
        source = answers[0].rating.row.source
        raise InputError(f"{source}: {level} takes {MAX_DISTINCT:,} different values at most. Choose another --level.")
    if level is Level.KENDALL and answers:
        ranked = sorted(set(_members(answers[0].text) or ()))
        for answer in answers:
            if sorted(_members(answer.text) or ()) != ranked:
                answer.rating.row.refuse(f"every ranking must hold each of {listed(ranked)} once. Correct this one.")


def _alike(labels: set[str]) -> list[str]:
    spellings = defaultdict(list)
    for label in sorted(labels):
        spellings[" ".join(label.split()).casefold()].append(label)
    return [label for group in spellings.values() if len(group) > 1 for label in group]
