"""Judgments with a column for each rater, and labels with columns for each question."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from annotator.formats.table.rows import plain_name
from annotator.lead.export.omissions import Omissions
from annotator.model.settings import About, Purpose
from annotator.model.tasks import SEEN_ANSWER, SEEN_CASE, RaterKind
from annotator.model.values import State
from annotator.questions.base import Question

_KEYS = ("item", "question", "system", "systems")


def _keys(questions: Sequence[Question]) -> list[str]:
    about = {one.about for one in questions}
    return ["item", *["system"] * (About.OUTPUT in about), *["systems"] * (About.COMPARISON in about)]


def _column(name: str, prefix: str) -> str:
    return f"{prefix}.{name}" if plain_name(name) in _KEYS or name.startswith(f"{prefix}.") else name


def judgment_columns(questions: Sequence[Question], raters: Iterable[str]) -> list[str]:
    return [*_keys(questions), "question", *(_column(name, "rater") for name in sorted(raters))]


def _apart(row: dict[str, Any]) -> str:
    """A cell cannot say what its answer was for, so only those that agreement counts go in."""
    if row["purpose"] != Purpose.PLANNED or row["rater_kind"] != RaterKind.PERSON:
        return "a tie-break, gold, practice, a repeat, or not by a person"
    if row["set_aside"] or row["round"] > 1:
        return "by a rater who is set aside" if row["set_aside"] else "of a later round"
    return "given after seeing the case or the answer" if row["seen"] in (SEEN_CASE, SEEN_ANSWER) else ""


def judgments(long: Iterable[dict[str, Any]], columns: Sequence[str], left: Omissions) -> Iterator[dict[str, Any]]:
    """A row for each question and target. Of one rater's answers for it the last counts, as it does for labels."""
    for _, found in groupby(long, itemgetter("item")):
        rows: dict[tuple[Any, ...], dict[str, Any]] = {}
        for one in found:
            if why := _apart(one):
                left.add("answer", why)
                continue
            systems = one["systems"] if one["about"] == About.COMPARISON else None
            keys = {key: systems if key == "systems" else one[key] for key in _KEYS if key in columns}
            row = rows.setdefault((one["question"], one["system"], *(systems or ())), dict.fromkeys(columns) | keys)
            if one["state"] == State.ANSWERED:
                column = _column(one["rater"], "rater")
                left.add("answer", "followed by another from the same rater", row[column] is not None)
                row[column] = one["value"]
            else:
                left.add("answer", one["state"].replace("_", " "))
        yield from rows.values()


def _label_columns(question: str) -> tuple[str, str, str]:
    name = _column(question, "question")
    return name, f"{name}.status", f"{name}.state"


def label_columns(questions: Sequence[Question]) -> list[str]:
    return [*_keys(questions), *(column for one in questions for column in _label_columns(one.name))]


def labels(long: Iterable[dict[str, Any]], columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A row for each item, output and comparison that has a label."""
    for _, found in groupby(long, itemgetter("item")):
        rows: dict[tuple[Any, ...], dict[str, Any]] = {}
        for one in found:
            keys = {key: one[key] for key in _KEYS if key in columns}
            row = rows.setdefault((one["system"], *(one["systems"] or ())), dict.fromkeys(columns) | keys)
            row.update(zip(_label_columns(one["question"]), (one["value"], one["status"], one["state"]), strict=True))
        yield from rows.values()
