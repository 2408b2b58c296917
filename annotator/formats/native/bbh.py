"""BIG-Bench Hard: a file for each task, with its records under `examples`."""

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, rest, to_solve
from annotator.formats.table.rows import as_text


def _read(reading: NativeRead) -> Dataset:
    examples = []
    for head in reading.heads:
        document = reading.document(head.path)
        for row in reading.records(head.path, document["examples"]):
            key = as_text(row.cells["target"])
            metadata = {"task": head.stem} | rest(document, "examples")  # The canary stays with every export.
            fields = {"problem": row.cells["input"], "reference": key}
            name = f"{head.stem}/{row.line - 1}"
            examples.append(NativeItem(row, name, fields, metadata=metadata, labels={"answer": key}))
    dataset = to_solve(examples, "Solve the task", "text")
    dataset.advice += " Where there are options, type the letter with its brackets, as in (B)."
    return dataset


FORMAT = NativeFormat(
    "BBH", lambda head: head.suffix == ".json" and head.mentions("examples", "input", "target"), _read
)
