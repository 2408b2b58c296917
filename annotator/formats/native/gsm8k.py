"""GSM8K: word problems, and models' solutions with whether each is correct."""

import re
from collections.abc import Mapping
from typing import Any

from annotator.formats.native.base import (
    Dataset,
    NativeFormat,
    NativeItem,
    NativeRead,
    content_id,
    grade,
    rest,
    text_field,
    to_solve,
)
from annotator.formats.native.files import Head


def _solutions(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: cell for key, cell in cells.items() if isinstance(cell, dict) and {"solution", "is_correct"} <= cell.keys()
    }


def _recognises(head: Head) -> bool:
    first = head.first
    return "question" in first and ("\n#### " in str(first.get("answer")) or bool(_solutions(first)))


def _read(reading: NativeRead) -> Dataset:
    examples = []
    for head in reading.heads:
        for row in reading.rows(head.path):
            cells = row.cells
            solutions = _solutions(row.cells)
            key = re.split(r"\n(?:####|A:) ", cells["ground_truth" if solutions else "answer"])[-1].strip()
            example = NativeItem(row, content_id(cells["question"]), {"problem": cells["question"], "reference": key})
            example.metadata = rest(cells, "question", *solutions)
            example.outputs = {system: solution["solution"] for system, solution in solutions.items()}
            if solutions:
                example.labels = {
                    "grade": {system: grade(solution["is_correct"]) for system, solution in solutions.items()}
                }
            examples.append(example)
    if any(example.outputs for example in examples):
        fields = [text_field("problem"), text_field("reference") | {"caption": "Reference answer"}]
        return Dataset(examples, "answer-grading", {"fields": fields, "outputs": {"kind": "text", "show": "one"}})
    for example in examples:
        example.labels = {"answer": example.fields["reference"]}
    return to_solve(examples, "Solve the word problem", "text")


FORMAT = NativeFormat("GSM8K", _recognises, _read)
