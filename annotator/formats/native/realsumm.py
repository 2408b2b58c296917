"""REALSumm: MTurk's tables, with a row for each worker who checked a summary for the facts of its article."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path

from annotator.base.words import quoted
from annotator.formats.native.base import (
    Dataset,
    NativeFormat,
    NativeItem,
    NativeRead,
    text_field,
    votes_by_part,
    yes_or_no_for_each,
)
from annotator.formats.table.rows import TableRow, find_column
from annotator.model.settings import Rule
from annotator.model.tasks import RaterKind

_ARTICLE = "Input.eventId"
_SYSTEM = "Input.summaryId"
_SUMMARY = "Input.summary_text"
_WORKER = "WorkerId"
_FILLER = "BLANK"  # Fills the form where an article has fewer facts.
_ANSWERS = {"p": "yes", "n": "no"}
# The published scores count a fact only if more than half of the workers found it.
_QUESTION = yes_or_no_for_each("facts", "present", "Does the summary state this fact?") | {
    "merge": Rule.VOTES_THEN_WORST.value
}
_ADVICE = (
    "Read the summary, and then each fact. Answer Yes if the fact can be inferred from the summary alone, in any "
    "wording. Answer No if it cannot, even if you know it to be true."
)


def _folder(row: TableRow) -> str:
    return Path(row.source).absolute().parent.name


def _systems(rows: Sequence[TableRow]) -> list[str]:
    """Return each row's system. A name that several folders use, as `abs` and `ext` do, gets its folder's."""
    folders = defaultdict(set)
    for row in rows:
        folders[row.cells[_SYSTEM]].add(_folder(row))
    names = [row.text(_SYSTEM).strip() for row in rows]
    return [
        f"{_folder(row)}/{name}" if len(folders[row.cells[_SYSTEM]]) > 1 else name
        for row, name in zip(rows, names, strict=True)
    ]


def _facts(row: TableRow) -> list[tuple[str, str]]:
    """Return each fact of a row with the worker's answer."""
    facts = []
    columns = takewhile(bool, (find_column(f"Input.statement_{number}", row.cells) for number in count(1)))
    for number, column in enumerate(columns, 1):
        fact = row.text(column).strip()
        if fact not in ("", _FILLER):
            answer_column = find_column(f"Answer.S{number}Answer", row.cells)
            answer = row.text(answer_column).strip().casefold()
            if answer and answer not in _ANSWERS:
                row.refuse(f"{quoted(answer)} is no answer. Write p for present, or n for not.", answer_column)
            facts.append((fact, _ANSWERS.get(answer, "")))
    return facts


def _read(reading: NativeRead) -> Dataset:
    columns = (_ARTICLE, _SYSTEM, _SUMMARY, _WORKER)
    rows = [row for head in reading.heads for row in reading.table(head.path, columns)]
    examples: dict[tuple[str, str], NativeItem] = {}
    workers: Counter[tuple[str, str]] = Counter()
    systems = _systems(rows)
    if reading.system and len(set(systems)) > 1:
        rows[-1].refuse(f"several systems would be called {quoted(reading.system)}. Add each on its own.")
    for row, own_name in zip(reading.following(rows), systems, strict=True):
        from annotator.formats.ratings import listed_ratings

        system = reading.system or own_name
        article = row.text(_ARTICLE).strip()
        facts = _facts(row)
        own = NativeItem(row, article, {"facts": [fact for fact, _ in facts]}, {system: row.cells[_SUMMARY]})
        example = examples.setdefault((article, system), own)
        if (example.fields, example.outputs) != (own.fields, own.outputs):
            row.refuse(f"its facts or its summary differ from those in {example.row.place}. Make them the same.")
        workers[article, system] += 1
        worker = row.text(_WORKER).strip() or listed_ratings.anonymous(workers[article, system])
        answers = {part: answer for part, (_, answer) in enumerate(facts, 1) if answer}
        example.verdicts.append(votes_by_part(worker, RaterKind.PERSON, _QUESTION["name"], system, answers))
    if not all(row.text(_WORKER) for row in rows):
        reading.note("The workers are anonymous, and are numbered for each summary, so one name is several people")
    reading.note(f"Statements that are {_FILLER} only fill the form, and are left out with their answers")
    settings = {
        "title": "Which facts does the summary state?",
        "fields": [text_field("facts", "list")],
        "outputs": {"kind": "text", "show": "one"},
        "questions": [_QUESTION],
        "plan": {"on_disagreement": "merge"},
    }
    return Dataset(list(examples.values()), template=None, settings=settings, advice=_ADVICE)


FORMAT = NativeFormat(
    "REALSumm",
    claims=lambda head: head.has(_ARTICLE, _SYSTEM, _SUMMARY, "Input.statement_1", "Answer.S1Answer"),
    read=_read,
    labelled=lambda _: False,
    is_flat=False,
)
