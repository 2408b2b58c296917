"""HumanEval: specifications with their canonical solutions, and files of completions. No code is run."""

from collections import defaultdict

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, free_name, rest, text_field
from annotator.formats.native.files import Head
from annotator.formats.table.rows import as_text


def _has_problems(head: Head) -> bool:
    return head.has("task_id", "prompt", "canonical_solution")


def _recognises(head: Head) -> bool:
    return _has_problems(head) or (
        "completion" in head.first and str(head.first.get("task_id")).startswith("HumanEval/")
    )


def _read(reading: NativeRead) -> Dataset:
    examples = []
    taken: dict[str, set[str]] = defaultdict(set)
    for head in sorted(reading.heads, key=lambda head: not _has_problems(head)):
        for row in reading.rows(head.path):
            cells = row.cells
            name = as_text(row.cells["task_id"])
            if _has_problems(head):
                metadata = rest(cells, "task_id", "prompt", "canonical_solution")
                example = NativeItem(row, name, {"specification": cells["prompt"]}, metadata=metadata)
                system = "canonical"
                code = cells["canonical_solution"]
            else:
                example = NativeItem(row, name, {})
                system = free_name(reading.system or head.stem.removesuffix(".jsonl_results"), taken[name])
                code = cells["completion"]
            passed = _has_problems(head) or cells.get("passed")
            taken[name].add(system)
            example.outputs = {system: code}
            example.labels = {} if passed is None else {"correct": {system: "yes" if passed else "no"}}
            examples.append(example)
    return Dataset(examples, "code-review", {"fields": [text_field("specification", "code") | {"language": "python"}]})


FORMAT = NativeFormat(
    "HumanEval",
    claims=_recognises,
    read=_read,
    labelled=lambda head: _has_problems(head) or head.has("passed"),
    has_items=_has_problems,
    is_flat=False,
)
