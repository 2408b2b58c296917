"""GLUE's tab-separated files, in which a quote is text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import dropwhile, islice

from annotator.base.errors import InputError
from annotator.base.words import count
from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, rest, text_field
from annotator.formats.native.files import Head, plain_lines
from annotator.formats.table import cell_grid
from annotator.formats.table.rows import TableRow, plain_name


@dataclass(frozen=True, slots=True)
class _Task:
    """One of GLUE's tasks: its columns, and the question that it becomes."""

    fields: Mapping[str, str]  # Each one's column.
    label: str
    question: str
    prompt: str
    options: Mapping[str, str]  # By the file's code. Empty for a score.


_YES_NO = {"1": "yes", "0": "no"}
_ENTAILS = {"entailment": "yes", "not_entailment": "no"}
_PAIR = {"premise": "sentence1", "hypothesis": "sentence2"}
_FOLLOWS = "Does the hypothesis follow from the premise?"
_MNLI = _Task(
    fields=_PAIR,
    label="gold_label",
    question="relation",
    prompt="",
    options={name: name for name in ("entailment", "neutral", "contradiction")},
)
_COLA = _Task(
    fields={"text": "sentence"},
    label="acceptable",
    question="acceptable",
    prompt="Is the sentence grammatical?",
    options=_YES_NO,
)
_COLA_HEADER = ["source", "acceptable", "mark", "sentence"]  # Its files have none.
_TASKS = (
    _Task(  # MRPC
        fields={"first": "#1 String", "second": "#2 String"},
        label="Quality",
        question="paraphrase",
        prompt="Do the two mean the same?",
        options=_YES_NO,
    ),
    _Task(  # QQP
        fields={"first": "question1", "second": "question2"},
        label="is_duplicate",
        question="duplicate",
        prompt="Do the two ask the same?",
        options=_YES_NO,
    ),
    _Task(  # STS-B
        fields={"first": "sentence1", "second": "sentence2"},
        label="score",
        question="similarity",
        prompt="How alike are they in meaning?",
        options={},
    ),
    _MNLI,
    _Task(  # RTE and WNLI
        fields=_PAIR,
        label="label",
        question="follows",
        prompt=_FOLLOWS,
        options=_ENTAILS | _YES_NO,
    ),
    _Task(  # QNLI
        fields={"question": "question", "sentence": "sentence"},
        label="label",
        question="answers",
        prompt="Does the sentence answer it?",
        options=_ENTAILS,
    ),
    _Task(  # SST-2
        fields={"text": "sentence"},
        label="label",
        question="sentiment",
        prompt="What is the writer's attitude?",
        options={"1": "positive", "0": "negative"},
    ),
)


def _cells(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Return each row with its line's number, from the first that is no title."""
    rows = ((number, line.split("\t")) for number, line in enumerate(lines, 1) if line.strip())
    return dropwhile(lambda row: cell_grid.filled(row[1]) < 2, rows)


def _task(head: Head) -> _Task | None:
    """Return the task that a file's header and first row fit, if any."""
    start = [cells for _, cells in islice(_cells(head.text.splitlines()), 2)] if head.suffix == ".tsv" else []
    if not start:
        return None
    if re.fullmatch(r"\w+\t[01]\t[*?]*\t[^\t]+", "\t".join(start[0])):
        return _COLA
    first = dict(zip((plain_name(name.strip('" ')) for name in start[0]), start[-1], strict=False))
    for task in _TASKS:
        has_columns = first.keys() >= set(map(plain_name, (*task.fields.values(), task.label)))
        if has_columns and (not task.options or first[plain_name(task.label)].strip() in task.options):
            return task
    return None


def _read(reading: NativeRead) -> Dataset:
    task = _task(reading.heads[0])
    examples = []
    assert task
    for head in reading.heads:
        if _task(head) is not task:
            raise InputError(f"{head.path} and {reading.heads[0].path} are of different tasks. Make a study of each.")
        table = list(_cells(plain_lines(head.path, reading.encoding)))
        header = _COLA_HEADER if task is _COLA else [name.strip('" ') for name in table.pop(0)[1]]
        spelled = {plain_name(name): name for name in (*task.fields.values(), task.label)}
        header = [spelled.get(plain_name(name), name) for name in header]
        for number, (line, cells) in enumerate(table):
            row = TableRow(str(head.path), line, dict(zip(header, cells, strict=False)), False)
            reading.place = row.place
            if len(cells) != len(header):
                row.refuse(f"it has {count(len(cells), 'cell')}, and {len(header)} are needed. Correct its tabs.")
            fields = {name: row.cells[column] for name, column in task.fields.items()}
            code = row.cells[task.label].strip()
            label = task.options.get(code, code) if task.options else round(float(code), 1)
            metadata = rest(row.cells, *task.fields.values())
            name = f"{head.stem}/{number}"
            examples.append(NativeItem(row, name, fields, metadata=metadata, labels={task.question: label}))
    if task is _MNLI:
        return Dataset(examples, "sentence-pair")
    choice = {"type": "choice", "options": list(dict.fromkeys(task.options.values()))}
    scale = {"type": "scale", "min": 0, "max": 5, "step": 0.1, "tolerance": 1}
    question = {"name": task.question, "prompt": task.prompt, **(choice if task.options else scale)}
    settings = {"title": task.prompt, "fields": list(map(text_field, task.fields)), "questions": [question]}
    return Dataset(examples, None, settings, "Read the text as an ordinary reader would, and look nothing up.")


FORMAT = NativeFormat("GLUE", lambda head: _task(head) is not None, _read)
