"""Writes a study's contents to a file or a stream, as a table or in an outside format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from annotator.base.errors import FileError, InputError
from annotator.base.words import listed, quoted, suggestion
from annotator.formats.out import table_writer
from annotator.formats.out.staging import staged
from annotator.formats.table import jsonl
from annotator.lead.core import item_history, settings
from annotator.lead.export import item_export, label_studio_export, mark_export, preference_export, rows, wide_tables
from annotator.lead.export.final_labels import Finals
from annotator.lead.export.omissions import Omissions
from annotator.lead.export.records import EXPORTS, Export, Exported, offered
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import ledger

TABLES = ("items", "judgments", "labels")
_DOCUMENTS: dict[str, Callable[[Finals, TextIO], int]] = {
    "coco": mark_export.to_coco,
    "squad": mark_export.to_squad,
    "conll": mark_export.to_conll,
    "label-studio": label_studio_export.write,
}
Rows: TypeAlias = Iterator[dict[str, Any]]


def table(file: File, what: str, *, history: bool = False, media: Path | None = None) -> Rows:
    if what == "items":
        return item_export.rows(file, media)
    if what == "judgments":
        form = settings.load(file).form
        return rows.judgments(file, form, item_history.everything(file, form), history=history)
    if what == "labels":
        return rows.labels(file)
    raise InputError(f"{quoted(what)} is not a table. {suggestion(what, TABLES)}")


@dataclass(frozen=True, slots=True)
class _Request:
    file: File
    form: Form
    export: Export
    questions: Sequence[Question]
    history: bool
    wide: bool
    left: Omissions = field(default_factory=Omissions)


def _questions(form: Form, export: Export, chosen: str | None) -> list[Question]:
    fitting = export.questions(form.questions.values(), form.fields)
    if export.types and not fitting:
        others = [one.name for one in offered(form.questions.values(), form.fields)]
        raise InputError(f"{quoted(export.name)} needs {export.needs}. This study can give: {listed(others)}.")
    if chosen is not None and not fitting:
        raise InputError("Items belong to no question. Leave --question out.")
    if chosen is not None and chosen not in fitting:
        problem = f"is not {export.needs.partition(',')[0]}" + " of this study" * (chosen not in form.questions)
        raise InputError(f"{quoted(chosen)} {problem}. {suggestion(chosen, fitting)}")
    if chosen is None and export.one_question and len(fitting) > 1:
        raise InputError(f"{quoted(export.name)} holds one question. Choose it with --question: {listed(fitting)}.")
    return [form.questions[name] for name in (fitting if chosen is None else [chosen])]


def _request(file: File, what: str, *, history: bool, wide: bool, question: str | None) -> _Request:
    if what not in EXPORTS:
        raise InputError(f"{quoted(what)} cannot be exported. {suggestion(what, EXPORTS)}")
    export = EXPORTS[what]
    form = settings.load(file).form
    if history and not export.history:
        raise InputError("Only judgments have revisions. Leave --history out.")
    if wide and not export.wide:
        raise InputError("Only judgments and labels can be wide. Leave --wide out.")
    if wide and history:
        raise InputError("A wide table has one cell for a rater's answer, and none for its revisions. Leave one out.")
    return _Request(file, form, export, _questions(form, export, question), history, wide)


def _table(request: _Request, finals: Finals, *, flat: bool) -> tuple[Rows, Callable[[], Sequence[str]]]:
    """The rows, and a way to their columns, which for items takes a pass of its own."""
    file = request.file
    what = request.export.name
    if what == "preferences":
        return preference_export.rows(finals), lambda: preference_export.columns(request.form)
    found = table(file, what, history=request.history, media=finals.media)
    if what == "items":
        return map(item_export.flat, found) if flat else found, lambda: item_export.columns(file, request.form)
    names = {one.name for one in request.questions}
    found = (row for row in found if row["question"] in names)
    if not request.wide:
        return found, lambda: rows.JUDGMENT_COLUMNS if what == "judgments" else rows.LABEL_COLUMNS
    if what == "labels":
        columns = wide_tables.label_columns(request.questions)
        return wide_tables.labels(found, columns), lambda: columns
    columns = wide_tables.judgment_columns(request.questions, _raters(file, request.form))
    return wide_tables.judgments(found, columns, request.left), lambda: columns


def _raters(file: File, form: Form) -> set[str]:
    """Those who have judged: neither an expert, nor a rater who has yet to begin."""
    units = (record.unit for one in item_history.everything(file, form) for record in one.units)
    return {task.rater.name for unit in units for task in unit.tasks if task.revisions}


def log(file: File, what: str, path: Path | None, written: int, **options: object) -> None:
    """A study that cannot be written can still be exported, with no entry in its history."""
    chosen = {name: value for name, value in options.items() if value}
    with suppress(FileError):
        ledger.record(file, "export", what=what, path=path and str(path.absolute()), rows=written, **chosen)


def to_stream(file: File, what: str, out: TextIO, *, history: bool, wide: bool, question: str | None) -> Exported:
    request = _request(file, what, history=history, wide=wide, question=question)
    finals = Finals(file, request.questions, None, request.left)
    if what in _DOCUMENTS:
        written = _DOCUMENTS[what](finals, out)
    else:
        written = jsonl.write(_table(request, finals, flat=False)[0], out)
    log(file, what, None, written, history=history, wide=wide, question=question)
    return Exported(written, request.left.notices())


def to_file(
    file: File, what: str, path: Path, *, history: bool, replace: bool, wide: bool, question: str | None
) -> Exported:
    request = _request(file, what, history=history, wide=wide, question=question)
    suffix = path.suffix.lower()
    if suffix not in request.export.suffixes:
        *others, last = request.export.suffixes
        endings = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"{path} names no format that {quoted(what)} can be written in. End its name in {endings}.")
    with staged(path, replace=replace) as stage:
        finals = Finals(file, request.questions, stage.folder / f"{path.stem}_media", request.left)
        if what in _DOCUMENTS:
            with stage.file.open("w", encoding="utf-8", newline="") as out:
                written = _DOCUMENTS[what](finals, out)
        else:
            written = table_writer.write(stage.file, suffix, *_table(request, finals, flat=suffix != ".jsonl"))
        if what not in TABLES:
            finals.drop_unused_media()
    beside = [str(one.absolute()) for one in stage.beside]
    log(file, what, path, written, history=history, wide=wide, question=question, beside=beside)
    return Exported(written, request.left.notices(), stage.beside)
