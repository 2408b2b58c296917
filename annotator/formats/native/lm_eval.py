"""The samples that lm-evaluation-harness logs: a row for each document and filter."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, grade, with_options
from annotator.formats.native.files import Head
from annotator.formats.table.rows import TableRow, as_text

_NAME = re.compile(r"(?:samples_)?(?P<task>.+?)(?:_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+))?")
_ASKED = ("question", "problem", "query", "input", "prompt", "text", "ctx", "goal", "sentence")
_METRICS = ("exact_match", "acc", "math_verify")


def _named(head: Head) -> re.Match[str]:
    named = _NAME.fullmatch(head.stem)
    assert named
    return named


def _requests(cells: Mapping[str, Any]) -> list[list[Any]]:
    arguments = cells["arguments"]
    return [list(request.values()) for request in arguments.values()] if isinstance(arguments, dict) else arguments


def _problem(reading: NativeRead, row: TableRow) -> str:
    """Return the problem's text from the document, since the prompt as sent holds one model's chat template."""
    doc = row.cells["doc"]
    asked = next((doc[key] for key in _ASKED if isinstance(doc.get(key), str)), None)
    if asked is None:
        reading.note("Raters see the prompt as it was sent, which may hold a model's chat template", row.place)
        return as_text(_requests(row.cells)[0][0])
    options = doc.get("options", doc.get("choices", doc.get("endings", [])))
    context = [doc[key] for key in ("passage", "context") if isinstance(doc.get(key), str)]
    if isinstance(options, dict):
        options = options.get("text", [])
    return with_options("\n\n".join([*context, asked]), options)


def _answer_and_key(cells: Mapping[str, Any]) -> tuple[str, str]:
    responses = cells["resps"]
    key = as_text(cells["target"])
    if isinstance(responses[0][0], str):
        return responses[0][0], key
    # Each option was scored by its likelihood, and the likeliest is the answer.
    options = [as_text(request[1]).strip() for request in _requests(cells)]
    likeliest = max(range(len(responses)), key=lambda index: float(responses[index][0][0]))
    by_number = key.isdecimal() and int(key) < len(options)
    return options[likeliest], options[int(key)] if by_number else key


def _read(reading: NativeRead) -> Dataset:
    examples = []
    runs = Counter((head.path.parent, _named(head)["task"]) for head in reading.heads)
    for head in reading.heads:
        task = _named(head)["task"]
        seen = set()
        system = reading.system or head.path.absolute().parent.name.replace("__", "/")
        if runs[head.path.parent, task] > 1:
            system += f"@{_named(head)['time'] or head.stem}"
        if not reading.system:
            reading.note("The files name no model, so systems are called after their folder", system)
        for row in reading.rows(head.path):
            cells = row.cells
            if cells["doc_id"] in seen:
                reading.note("A document's label is from its first filter; left out", f"filter {cells.get('filter')}")
                continue
            seen.add(cells["doc_id"])
            answer, key = _answer_and_key(cells)
            fields = {"problem": _problem(reading, row), "reference": key}
            example = NativeItem(
                row, f"{task}/{cells['doc_id']}", fields, outputs={system: answer}, metadata={"task": task}
            )
            score = next((cells[metric] for metric in _METRICS if metric in cells), None)
            if score in (0, 1):
                example.labels["grade"] = {system: grade(score)}
            else:
                reading.note("No label, since no metric says right or wrong", row.place)
            examples.append(example)
    return Dataset(examples, "answer-grading")


def _recognises(head: Head) -> bool:
    return head.has("doc_id", "doc", "resps") or (head.stem.startswith("samples_") and head.mentions("doc_id", "doc"))


FORMAT = NativeFormat("lm-evaluation-harness", _recognises, _read, is_flat=False)
