"""GSM8K: word problems, and models' solutions with whether each is correct."""

import re
from collections.abc import Mapping
from typing import Any

from annotator.formats.native.base import (
    Dataset,
    NativeFormat,
    NativeItem,
    NativeRead,
    grade,
    made_id,
    rest,
    text_field,
    to_solve,
)
from annotator.formats.native.files import Head


def _solutions(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: one for key, one in cells.items() if isinstance(one, dict) and {"solution", "is_correct"} <= one.keys()
    }


def _claims(head: Head) -> bool:
    first = head.first
    return "question" in first and ("\n#### " in str(first.get("answer")) or bool(_solutions(first)))


def _read(reading: NativeRead) -> Dataset:
    examples = []
    for head in reading.heads:
        for row in reading.rows(head.path):
            cells = row.cells
            solved = _solutions(row.cells)
            key = re.split(r"\n(?:####|A:) ", cells["ground_truth" if solved else "answer"])[-1].strip()
            example = NativeItem(row, made_id(cells["question"]), {"problem": cells["question"], "reference": key})
            example.metadata = rest(cells, "question", *solved)
            example.outputs = {system: one["solution"] for system, one in solved.items()}
            if solved:
                example.labels = {"grade": {system: grade(one["is_correct"]) for system, one in solved.items()}}
            examples.append(example)
    if any(example.outputs for example in examples):
        fields = [text_field("problem"), text_field("reference") | {"caption": "Reference answer"}]
        return Dataset(examples, "answer-grading", {"fields": fields, "outputs": {"kind": "text", "show": "one"}})
    for example in examples:
        example.labels = {"answer": example.fields["reference"]}
    return to_solve(examples, "Solve the word problem", "text")


FORMAT = NativeFormat("GSM8K", _claims, _read)
