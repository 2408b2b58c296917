"""HumanEval: specifications with their canonical solutions, and files of completions. No code is run."""

from collections import defaultdict

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, free_name, rest, text_field
from annotator.formats.native.files import Head
from annotator.formats.table.rows import as_text


def _asks(head: Head) -> bool:
    return head.has("task_id", "prompt", "canonical_solution")


def _claims(head: Head) -> bool:
    return _asks(head) or ("completion" in head.first and str(head.first.get("task_id")).startswith("HumanEval/"))


def _read(reading: NativeRead) -> Dataset:
    examples = []
    taken: dict[str, set[str]] = defaultdict(set)
    for head in sorted(reading.heads, key=lambda head: not _asks(head)):
        for row in reading.rows(head.path):
            cells = row.cells
            name = as_text(row.cells["task_id"])
            if _asks(head):
                metadata = rest(cells, "task_id", "prompt", "canonical_solution")
                example = NativeItem(row, name, {"specification": cells["prompt"]}, {}, metadata)
                system = "canonical"
                code = cells["canonical_solution"]
            else:
                example = NativeItem(row, name, {})
                system = free_name(reading.system or head.stem.removesuffix(".jsonl_results"), taken[name])
                code = cells["completion"]
            passed = _asks(head) or cells.get("passed")
            taken[name].add(system)
            example.outputs = {system: code}
            example.labels = {} if passed is None else {"correct": {system: "yes" if passed else "no"}}
            examples.append(example)
    return Dataset(examples, "code-review", {"fields": [text_field("specification", "code") | {"language": "python"}]})


FORMAT = NativeFormat("HumanEval", _claims, _read, lambda head: _asks(head) or head.has("passed"), _asks, is_flat=False)
