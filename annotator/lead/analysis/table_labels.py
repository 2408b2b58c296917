"""A label for each item of a table of ratings, by majority or by Dawid-Skene."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from annotator.base.errors import InputError
from annotator.formats import ratings
from annotator.lead.analysis.agreement import table_agreement
from annotator.lead.analysis.agreement.table_agreement import TableAnswer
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


def _votes(answer: TableAnswer) -> bool:
    """Of a study's own export, what the study counts towards labels. Of any other table, every rating."""
    rating = answer.rating
    if not answer.text or rating.text("counts").casefold() == "false" or rating.text("seen") == SEEN_ANSWER:
        return False
    return rating.text("purpose") not in _NO_VOTES and rating.by_person and not rating.set_aside


def labels(
    table: TableFile, named: Mapping[str, str], method: MergeMethod
) -> tuple[Mapping[str, str], list[dict[str, Any]]]:
    """Gives the columns that were taken, and the labels."""
    columns, rows = ratings.read(table, named)
    questions: dict[str, dict[tuple[str, tuple[str, ...]], list[TableAnswer]]] = defaultdict(lambda: defaultdict(list))
    for answer in filter(_votes, map(table_agreement.answer_of, rows)):
        questions[answer.rating.text("question").strip() or columns["value"]][answer.item, answer.systems].append(
            answer
        )
    found: list[dict[str, Any]] = []
    for name, units in questions.items():
        latest = ((given, max(one.rating.round for one in given)) for given in units.values())
        found += _question(name, [[one for one in given if one.rating.round == last] for given, last in latest], method)
    return ratings.shown(columns), found


def _chances(
    units: list[list[TableAnswer]], codes: list[list[int]], classes: list[Any], method: MergeMethod, *, pairs: bool
) -> Any:
    numbers: dict[str, int] = {}
    raters = np.array([numbers.setdefault(one.rater.casefold(), len(numbers)) for given in units for one in given])
    places = np.repeat(np.arange(len(units)), list(map(len, units)))
    answers = np.concatenate(codes)
    if method is MergeMethod.MAJORITY:
        return [{code: given.count(code) / len(given) for code in given} for given in codes]
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{units[0][0].rating.row.source}: Dawid-Skene takes up to {MAX_CLASSES} different labels, and there are "
            f"{len(classes):,}. Take the majority instead."
        )
    fitted = places, raters, answers
    if pairs:  # Both ways round, or the alphabet of the systems' names would count as evidence.
        turned = np.array([classes.index(_MIRRORED[one]) for one in classes])[answers]
        fitted = np.r_[places, places + len(units)], np.r_[raters, raters], np.r_[answers, turned]
    smoothing = 1e-9 if method is MergeMethod.UNSMOOTHED else 1
    posterior = dawid_skene.fit(*fitted, len(classes), smoothing).posterior(places, raters, answers)
    return [{code: float(posterior[unit, code]) for code in given} for unit, given in enumerate(codes)]


def _question(name: str, units: list[list[TableAnswer]], method: MergeMethod) -> Iterator[dict[str, Any]]:
    first = units[0][0].rating
    pairs = first.text("level") == Level.MIRRORED or ("left" in first.columns and not first.text("level"))
    numeric = all(table_agreement.number_in(one.text) is not None for given in units for one in given)
    level = Level.MIRRORED if pairs else Level.NOMINAL
    data = [[table_agreement.datum_of(one, level, all_numbers=numeric) for one in given] for given in units]
    classes: list[Any] = sorted(_MIRRORED if pairs else {datum for given in data for datum in given}, key=str)
    code = {datum: number for number, datum in enumerate(classes)}
    codes = [[code[datum] for datum in given] for given in data]
    for given, own, chances in zip(units, codes, _chances(units, codes, classes, method, pairs=pairs), strict=True):
        item = given[0].item
        systems = given[0].systems
        most = max(chances.values())
        best = sorted(one for one, chance in chances.items() if chance >= most - _SAME)
        draw = int.from_bytes(hashlib.sha256(to_json([name, item, systems]).encode()).digest())
        names = dict(zip((FIRST, SECOND, TIED), (*systems, TIE), strict=True)) if pairs else {}
        values = {one: names.get(classes[one], classes[one]) for one in chances}
        rule = "draw" if len(best) > 1 else (Rule.VOTES if method is MergeMethod.MAJORITY else Rule.DAWID_SKENE).value
        status = Status.MERGED if len(chances) > 1 else Status.UNANIMOUS if len(own) > 1 else Status.SINGLE
        cells = (
            *(item, name, systems[0] if len(systems) == 1 else None, list(systems) if len(systems) > 1 else None),
            *(values[best[draw % len(best)]], status.value, [values[one] for one in sorted(own)]),
            *(rule if status is Status.MERGED else None, round(most, 4)),
        )
        yield dict(zip(COLUMNS, cells, strict=True))
