"""Reads the answers of Annotator's own export that are more than a label or a number."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.words import quoted
from annotator.formats.ratings import RatingRow
from annotator.model.settings import Level
from annotator.model.settings_reader import Section
from annotator.model.tasks import Media, Task
from annotator.model.values import Value
from annotator.questions import TYPES
from annotator.questions.base import Question

# The loosest settings under which each level's values were written. A table does not hold the study's own.
SETTINGS: dict[str, dict[str, Any]] = {
    Level.GRADED: {"type": "pairwise", "grades": [""] * 4, "both_bad": True},
    Level.KENDALL: {"type": "ranking"},
    Level.TEXT: {"type": "text"},
    Level.TRANSCRIPT: {"type": "text", "transcript": True},
    Level.SPANS: {"type": "spans", "omissions": True},
    Level.BOXES: {"type": "boxes"},
    Level.POLYGONS: {"type": "polygons"},
    Level.SEGMENTS: {"type": "segments"},
}


def read(rated: Sequence[tuple[RatingRow, tuple[str, ...]]]) -> tuple[Question, list[tuple[Value, tuple[float, ...]]]]:
    """Return a question that some ratings fit, and each checked value with its medium's extent.

    Each rating comes with its systems.
    """
    first = rated[0][0]
    settings = {"name": "question", **SETTINGS[first.text("level")]}
    question_type = TYPES[settings["type"]]
    parse = question_type(Section(settings, "")).parse
    values = [
        rating.value if isinstance(rating.value, list | dict) else parse(rating.text("value")) for rating, _ in rated
    ]
    if offered := _offered(values, getattr(question_type, "shape_keys", ())):
        # An attribute needs two options, and the table may show one.
        settings["attributes"] = [
            {"name": key, "options": [*options, "\0"]} for key, options in offered.items() if key != "label"
        ]
        if "label" in offered:
            settings["options"] = offered["label"]
    if question_type.has_tolerance and (tolerance := first.text("tolerance")):
        try:
            settings["tolerance"] = float(tolerance.replace(",", "."))
        except ValueError:
            first.row.refuse(f"{quoted(tolerance)} is no tolerance. Give a number.", "tolerance")
    question = question_type(Section(settings, first.row.source))
    checked = [_check(question, rating, systems, value) for (rating, systems), value in zip(rated, values, strict=True)]
    return question, checked


def _check(
    question: Question, rating: RatingRow, systems: tuple[str, ...], value: Value
) -> tuple[Value, tuple[float, ...]]:
    """Check a value as a study would, and return it with its medium's extent."""
    slots = dict(zip(systems, "AB" if question.level.of_pairs else systems, strict=False))
    systems_by_slot = {slot: system for system, slot in slots.items()}
    extent = _extent(rating) if any(kind.is_media for kind in question.subject_kinds) else ()
    try:
        in_slots = question.check(question.translate(value, slots))
        checked = question.translate(in_slots, systems_by_slot)
        task = Task("", {}, dict.fromkeys(systems, ""))
        if extent:
            question.fit(checked, task, Media("", "", extent, lambda _: b""))
        if lack := question.lacks(checked, task):
            raise AnswerError(lack)
    except AnswerError as error:
        rating.row.refuse(str(error), rating.columns["value"])
    return checked, extent


def _offered(values: Sequence[Value], shape_keys: Sequence[str]) -> dict[str, list[str]]:
    """Return the values that the label and each attribute take in the marks among the answers."""
    if not shape_keys:
        return {}
    marks = (mark for value in values if isinstance(value, list) for mark in value if isinstance(mark, dict))
    by_key = defaultdict(set)
    for mark in marks:
        for key, option in mark.items():
            if isinstance(option, str) and option.strip() and key.strip() and key not in shape_keys:
                by_key[key].add(option)
    return {key: sorted(options) for key, options in by_key.items()}


def _extent(rating: RatingRow) -> tuple[float, ...]:
    """Return the length of a row's clip or the size of its image. Only an image may lack it."""
    keys = ("seconds",) if rating.text("level") == Level.SEGMENTS else ("width", "height")
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        frame = json.loads(rating.text("frame"))
        if all(0 < frame[key] < math.inf for key in keys):
            return tuple(frame[key] for key in keys)
    if rating.text("level") == Level.SEGMENTS:
        rating.row.refuse("segments need the length of their clip. Keep the export's `frame` column.")
    return ()
