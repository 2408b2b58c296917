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


def _offered(values: Sequence[Value], shape_keys: Sequence[str]) -> dict[str, list[str]]:
    """The values that the label and each attribute take in the marks among the answers."""
    found = defaultdict(set)
    for mark in (mark for value in values if isinstance(value, list) for mark in value if isinstance(mark, dict)):
        for key, option in mark.items():
            if isinstance(option, str) and option.strip() and key.strip() and key not in shape_keys:
                found[key].add(option)
    return {key: sorted(options) for key, options in found.items()} if shape_keys else {}


def _extent(rating: RatingRow) -> tuple[float, ...]:
    keys = ("seconds",) if rating.text("level") == Level.SEGMENTS else ("width", "height")
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        frame = json.loads(rating.text("frame"))
        if all(0 < frame[key] < math.inf for key in keys):
            return tuple(frame[key] for key in keys)
    if rating.text("level") == Level.SEGMENTS:
        rating.row.refuse("segments need the length of their clip. Keep the export's `frame` column.")
    return ()


def read(rated: Sequence[tuple[RatingRow, tuple[str, ...]]]) -> tuple[Question, list[tuple[Value, tuple[float, ...]]]]:
    """For ratings with their systems: a question that they fit, and each checked value with its medium's extent."""
    settings = {"name": "question", **SETTINGS[rated[0][0].text("level")]}
    kind = TYPES[settings["type"]]
    parse = kind(Section(settings, "")).parse
    values = [
        rating.value if isinstance(rating.value, list | dict) else parse(rating.text("value")) for rating, *_ in rated
    ]
    if offered := _offered(values, getattr(kind, "shape_keys", ())):
        # An attribute needs two options, and the table may show one.
        attributes = [{"name": key, "options": [*found, "\0"]} for key, found in offered.items() if key != "label"]
        settings |= {"attributes": attributes} | ({"options": offered["label"]} if "label" in offered else {})
    if kind.has_tolerance and (tolerance := rated[0][0].text("tolerance")):
        try:
            settings["tolerance"] = float(tolerance.replace(",", "."))
        except ValueError:
            rated[0][0].row.refuse(f"{quoted(tolerance)} is no tolerance. Give a number.", "tolerance")
    question = kind(Section(settings, rated[0][0].row.source))
    found = []
    for (rating, systems), value in zip(rated, values, strict=True):
        slots = (
            dict(zip(systems, "AB", strict=False))
            if question.level.of_pairs
            else dict(zip(systems, systems, strict=True))
        )
        extent = _extent(rating) if any(one.is_media for one in question.subject_kinds) else ()
        try:
            checked = question.translate(
                question.check(question.translate(value, slots)), {b: a for a, b in slots.items()}
            )
            task = Task("", {}, dict.fromkeys(systems, ""))
            if extent:
                question.fit(checked, task, Media("", "", extent, lambda _: b""))
            if lack := question.lacks(checked, task):
                raise AnswerError(lack)
        except AnswerError as error:
            rating.row.refuse(str(error), rating.columns["value"])
        found.append((checked, extent))
    return question, found
