"""Turns the results of one Label Studio annotation or prediction into answers."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from annotator.formats.native.base import NativeRead, box, outline
from annotator.formats.native.label_studio.labelling_config import Config
from annotator.formats.table.rows import as_text
from annotator.model.values import TIE

MARKS = ("spans", "segments", "boxes", "polygons")


def _upright(value: Mapping[str, Any], size: Sequence[float]) -> dict[str, float]:
    """Return the upright box around one that is turned clockwise about its top left corner."""
    # Label Studio gives these as percentages of the image.
    x = value["x"] * size[0] / 100
    y = value["y"] * size[1] / 100
    width = value["width"] * size[0] / 100
    height = value["height"] * size[1] / 100
    turn = math.radians(value.get("rotation") or 0)
    corners = [(across, down) for across in (0, width) for down in (0, height)]
    xs = [x + across * math.cos(turn) - down * math.sin(turn) for across, down in corners]
    ys = [y + across * math.sin(turn) + down * math.cos(turn) for across, down in corners]
    return box(min(xs), min(ys), max(xs), max(ys), size)


def _marks(reading: NativeRead, where: str, kind: str, result: Mapping[str, Any]) -> list[dict[str, Any]]:
    value = result["value"]
    shape: dict[str, Any]
    if kind in ("spans", "segments"):
        shape = {"start": value["start"], "end": value["end"]}
    elif not (result.get("original_width") and result.get("original_height")):
        reading.note("Left out: marks that do not give the size of their image", where)
        return []
    else:
        size = result["original_width"], result["original_height"]
        if kind == "polygons":
            shape = outline(((x * size[0] / 100, y * size[1] / 100) for x, y in value["points"]), size)
        else:
            shape = _upright(value, size)
            if value.get("rotation"):
                reading.note("A rotated box became the upright box around it", where)
    labels = next((value[key] for key in ("labels", "rectanglelabels", "polygonlabels") if key in value), None)
    return [shape | {"label": label} for label in labels] if labels else [shape]


def _answer(kind: str, value: Mapping[str, Any], systems: Sequence[str]) -> Any:
    if kind == "pairwise":
        return {"left": systems[0], "right": systems[1], "none": None}.get(value["selected"], TIE)
    if "taxonomy" in value:
        return [path[-1] for path in value["taxonomy"]]
    if kind in ("choice", "multi_choice"):
        return value["choices"][0] if kind == "choice" and len(value["choices"]) == 1 else value["choices"]
    if "text" in value:
        return value["text"] if isinstance(value["text"], str) else "\n".join(value["text"])
    return value["number"] if "number" in value else value["rating"] or None


def answers(
    reading: NativeRead,
    where: str,
    config: Config,
    results: Sequence[Mapping[str, Any]],
    systems: Sequence[str],
    *,
    whole: bool,
) -> dict[str, Any]:
    """Return the answers by question.

    In a `whole` annotation, nothing ticked or marked is an answer: Label Studio writes no result for it.
    """
    values: dict[str, Any] = {}
    for result in results:
        name = result.get("from_name")
        if name not in config.questions:
            reading.note("Left out: results that no question holds", f"{name or result.get('type')} in {where}")
        elif (kind := config.questions[name]["type"]) in MARKS:
            for mark in _marks(reading, where, kind, result):
                if mark in values.setdefault(name, []):
                    reading.note("A mark that stands twice counts once", where)
                else:
                    values[name].append(mark)
        elif name in config.ticks:
            values[name] = "yes" if any(result["value"].values()) else "no"
        elif (answer := _answer(kind, result["value"], systems)) is not None:
            values[name] = answer
    if whole:
        for name, question in config.questions.items():
            if name in config.ticks:
                values.setdefault(name, "no")
            elif question["type"] in (*MARKS, "multi_choice"):
                values.setdefault(name, [])
    return {
        name: {systems[config.about_side[name]]: value} if name in config.about_side else value
        for name, value in values.items()
    }


def unflattened(name: str, kind: str, cell: Any) -> list[dict[str, Any]]:
    """Return the results behind one cell of a CSV or JSON-MIN export."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if cell in (None, ""):
        return []
    entries = cell if isinstance(cell, list) else [cell]
    if all(isinstance(entry, dict) for entry in entries):
        return [{**entry, "from_name": name, "value": entry} for entry in entries]
    return [{"from_name": name, "value": {"text" if kind == "text" else "choices": list(map(as_text, entries))}}]
