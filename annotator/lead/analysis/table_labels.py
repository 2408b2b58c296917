"""A label for each item of a table of ratings, by majority or by Dawid-Skene."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from annotator.base.errors import InputError
from annotator.formats import ratings
from annotator.lead.analysis import table_answers
from annotator.lead.analysis.table_answers import TableAnswer
from annotator.model.cases import Status
from annotator.model.settings import Level, MergeMethod, Purpose, Rule
from annotator.model.sources import TableFile
from annotator.model.tasks import SEEN_ANSWER
from annotator.model.values import TIE, to_json
from annotator.questions.base import MAX_CLASSES
from annotator.stats import dawid_skene
from annotator.stats.alpha import FIRST, SECOND, TIED

COLUMNS = ("item", "question", "system", "systems", "value", "status", "votes", "rule", "confidence")
_SAME = 1e-9
_MIRRORED: dict[Any, Any] = {FIRST: SECOND, SECOND: FIRST, TIED: TIED}
_NO_VOTES = (Purpose.GOLD, Purpose.PRACTICE, Purpose.REPEAT, Purpose.CASE)


def _is_vote(answer: TableAnswer) -> bool:
    """Tell whether an answer counts towards labels.

    Of an export, those count that do in the study; of any other table, every rating.
    """
    rating = answer.rating
    if not answer.text or rating.text("counts").casefold() == "false" or rating.text("seen") == SEEN_ANSWER:
        return False
    return rating.text("purpose") not in _NO_VOTES and rating.by_person and not rating.set_aside


def labels(
    table: TableFile, named_columns: Mapping[str, str], method: MergeMethod
) -> tuple[Mapping[str, str], list[dict[str, Any]]]:
    """Return the columns that were taken, and a row for each label."""
    columns, rows = ratings.read(table, named_columns)
    questions: dict[str, dict[tuple[str, tuple[str, ...]], list[TableAnswer]]] = defaultdict(lambda: defaultdict(list))
    for answer in filter(_is_vote, map(table_answers.answer_of, rows)):
        name = answer.rating.text("question").strip() or columns["value"]
        questions[name][answer.item, answer.systems].append(answer)
    label_rows: list[dict[str, Any]] = []
    for name, units in questions.items():
        label_rows += _label_rows(name, [_last_round(votes) for votes in units.values()], method)
    return ratings.shown(columns), label_rows


def _last_round(votes: list[TableAnswer]) -> list[TableAnswer]:
    last = max(vote.rating.round for vote in votes)
    return [vote for vote in votes if vote.rating.round == last]


def _chances(
    units: list[list[TableAnswer]], codes: list[list[int]], classes: list[Any], method: MergeMethod, *, pairs: bool
) -> Any:
    """Return, for each unit, the chance of each class that someone voted for."""
    numbers: dict[str, int] = {}
    raters = np.array([numbers.setdefault(vote.rater.casefold(), len(numbers)) for votes in units for vote in votes])
    places = np.repeat(np.arange(len(units)), list(map(len, units)))
    answers = np.concatenate(codes)
    if method is MergeMethod.MAJORITY:
        return [{code: votes.count(code) / len(votes) for code in votes} for votes in codes]
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{units[0][0].rating.row.source}: Dawid-Skene takes up to {MAX_CLASSES} different labels, and there are "
            f"{len(classes):,}. Take the majority instead."
        )
    fitted = places, raters, answers
    if pairs:  # Both ways round, or the alphabet of the systems' names would count as evidence.
        turned = np.array([classes.index(_MIRRORED[datum]) for datum in classes])[answers]
        fitted = np.r_[places, places + len(units)], np.r_[raters, raters], np.r_[answers, turned]
    smoothing = 1e-9 if method is MergeMethod.UNSMOOTHED else 1
    posterior = dawid_skene.fit(*fitted, len(classes), smoothing).posterior(places, raters, answers)
    return [{code: float(posterior[unit, code]) for code in votes} for unit, votes in enumerate(codes)]


def _label_rows(name: str, units: list[list[TableAnswer]], method: MergeMethod) -> Iterator[dict[str, Any]]:
    """Yield the label of each unit of one question. A tie is settled by a draw that depends on the unit alone."""
    first = units[0][0].rating
    pairs = first.text("level") == Level.MIRRORED or ("left" in first.columns and not first.text("level"))
    numeric = all(table_answers.number_in(vote.text) is not None for votes in units for vote in votes)
    level = Level.MIRRORED if pairs else Level.NOMINAL
    data = [[table_answers.datum_of(vote, level, all_numbers=numeric) for vote in votes] for votes in units]
    classes: list[Any] = sorted(_MIRRORED if pairs else {datum for votes in data for datum in votes}, key=str)
    code_of = {datum: number for number, datum in enumerate(classes)}
    codes = [[code_of[datum] for datum in votes] for votes in data]
    for votes, vote_codes, chances in zip(
        units, codes, _chances(units, codes, classes, method, pairs=pairs), strict=True
    ):
        item = votes[0].item
        systems = votes[0].systems
        most = max(chances.values())
        best = sorted(code for code, chance in chances.items() if chance >= most - _SAME)
        draw = int.from_bytes(hashlib.sha256(to_json([name, item, systems]).encode()).digest())
        names = dict(zip((FIRST, SECOND, TIED), (*systems, TIE), strict=True)) if pairs else {}
        values = {code: names.get(classes[code], classes[code]) for code in chances}
        if len(chances) == 1:
            status = Status.UNANIMOUS if len(vote_codes) > 1 else Status.SINGLE
            rule = None
        else:
            status = Status.MERGED
            merged_by = Rule.VOTES if method is MergeMethod.MAJORITY else Rule.DAWID_SKENE
            rule = "draw" if len(best) > 1 else merged_by.value
        yield {
            "item": item,
            "question": name,
            "system": systems[0] if len(systems) == 1 else None,
            "systems": list(systems) if len(systems) > 1 else None,
            "value": values[best[draw % len(best)]],
            "status": status.value,
            "votes": [values[code] for code in sorted(vote_codes)],
            "rule": rule,
            "confidence": round(most, 4),
        }
