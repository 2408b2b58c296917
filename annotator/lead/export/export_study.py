"""Writes a study's contents to a file or a stream, as a table or in an outside format."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from annotator.base.errors import FileError, InputError
from annotator.base.words import count, listed, quoted, suggestion
from annotator.formats.out import table_writer
from annotator.formats.out.staging import staged
from annotator.formats.table import cell_grid, jsonl
from annotator.lead.core import item_history, part_columns, planned_size, settings
from annotator.lead.core.runs import Runs
from annotator.lead.export import item_export, judgment_rows, preference_export, rows, wide_tables
from annotator.lead.export.dataset import LabelledDataset
from annotator.lead.export.label_studio_export import write as to_label_studio
from annotator.lead.export.labelled_items import LabelledItems
from annotator.lead.export.mark_export import to_coco, to_conll, to_squad
from annotator.lead.export.omissions import Omissions
from annotator.lead.export.records import EXPORTS, Export, Exported, offered
from annotator.lead.export.run_columns import RunColumns
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import items, ledger, source_layouts

TABLES = ("dataset", "items", "judgments", "labels")
_DOCUMENTS: dict[str, Callable[[LabelledItems, TextIO], int]] = {
    "coco": to_coco,
    "squad": to_squad,
    "conll": to_conll,
    "label-studio": to_label_studio,
}
Rows: TypeAlias = Iterator[dict[str, Any]]


def table(file: File, what: str, *, history: bool = False, output_metadata: bool = False) -> Rows:
    """Return the rows of one of the `TABLES`, which the caller may change."""
    table_rows = _table(file, what, history=history, media=None, output_metadata=output_metadata)
    return map(judgment_rows.unshared, table_rows) if what == "judgments" else table_rows


def _table(file: File, what: str, *, history: bool, media: Path | None, output_metadata: bool) -> Rows:
    """Return a table's rows, which may share their lists. With `media`, items' media are written there."""
    if what == "dataset":
        return iter(LabelledDataset(file, None, ".jsonl", media, Omissions()))
    if what == "items":
        return item_export.rows(file, media)
    if what not in TABLES:
        raise InputError(f"{quoted(what)} is not a table. {suggestion(what, TABLES)}")
    form = settings.load(file).form
    run_columns = RunColumns(file, form, output_metadata=output_metadata)
    if what == "judgments":
        return run_columns.rows(judgment_rows.rows(file, form, history=history))
    return run_columns.rows(rows.labels(file))


def long_columns(file: File, what: str, *, output_metadata: bool = False) -> list[str]:
    """Return the columns of the study's "judgments" or "labels"."""
    run_columns = RunColumns(file, settings.load(file).form, output_metadata=output_metadata)
    return run_columns.columns(rows.JUDGMENT_COLUMNS if what == "judgments" else rows.LABEL_COLUMNS)


@dataclass(frozen=True, slots=True)
class _Request:
    file: File
    form: Form
    export: Export
    questions: Sequence[Question]
    history: bool
    wide: bool
    output_metadata: bool
    omissions: Omissions = field(default_factory=Omissions)


def _chosen_questions(form: Form, export: Export, chosen: str | None) -> list[Question]:
    """Return the questions to export: the chosen one, or else all that the format can hold."""
    fitting = export.questions(form.questions.values(), form.fields)
    if export.types and not fitting:
        others = [other.name for other in offered(form.questions.values(), form.fields)]
        raise InputError(f"{quoted(export.name)} needs {export.needs}. This study can give: {listed(others)}.")
    if chosen is not None and not fitting:
        raise InputError("Items belong to no question. Leave --question out.")
    if chosen is not None and chosen not in fitting:
        problem = f"is not {export.holds}"
        if chosen not in form.questions:
            problem += " of this study"
        raise InputError(f"{quoted(chosen)} {problem}. {suggestion(chosen, fitting)}")
    if chosen is None and export.one_question and len(fitting) > 1:
        raise InputError(f"{quoted(export.name)} holds one question. Choose it with --question: {listed(fitting)}.")
    return [form.questions[name] for name in (fitting if chosen is None else [chosen])]


def _checked_request(
    file: File, what: str, *, history: bool, wide: bool, question: str | None, output_metadata: bool
) -> _Request:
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
    if output_metadata and (not export.wide or (wide and export.history)):
        raise InputError(
            "Outputs' metadata goes beside labels, or judgments that are not wide. Leave --output-metadata out."
        )
    questions = _chosen_questions(form, export, question)
    return _Request(
        file=file,
        form=form,
        export=export,
        questions=questions,
        history=history,
        wide=wide,
        output_metadata=output_metadata,
    )


def _labelled_items(request: _Request, media: Path | None) -> LabelledItems:
    return LabelledItems(request.file, request.questions, media, request.omissions)


def _rows_and_columns(request: _Request, suffix: str, media: Path | None) -> tuple[Rows, Callable[[], Sequence[str]]]:
    """Return the rows, and a function that gives their columns. For items, the columns take a pass of their own."""
    file = request.file
    what = request.export.name
    if what == "dataset":
        dataset = LabelledDataset(file, request.questions, suffix, media, request.omissions)
        return iter(dataset), lambda: dataset.columns
    if what == "preferences":
        return _preferences(_labelled_items(request, media)), lambda: preference_export.columns(
            request.form, Runs.of(file)
        )
    long_rows = _table(file, what, history=request.history, media=media, output_metadata=request.output_metadata)
    if what == "items":
        if excluded := items.excluded(file):
            request.omissions.remark(
                f"The file holds {count(len(excluded), 'excluded item')}, and does not mark them. They count again in "
                "a study that you add it to, until you exclude them there. "
                "`annotator items --status excluded` lists them."
            )
        item_rows = map(item_export.flat, long_rows) if suffix != ".jsonl" else long_rows
        return item_rows, lambda: item_export.columns(file, request.form)
    names = {question.name for question in request.questions}
    if names != request.form.questions.keys():
        long_rows = (row for row in long_rows if row["question"] in names)
    if not request.wide:
        return long_rows, lambda: long_columns(file, what, output_metadata=request.output_metadata)
    run_columns = RunColumns(file, request.form, output_metadata=request.output_metadata)
    keys = wide_tables.key_columns(request.questions, has_runs=bool(run_columns.runs))
    of_parts = [name for name in part_columns.columns(request.form) if "part" in keys and name not in keys]
    if what == "labels":
        columns = [*wide_tables.label_columns(keys, request.questions, of_parts), *run_columns.metadata_columns]
        return wide_tables.labels(long_rows, keys, columns, run_columns.metadata_columns), lambda: columns
    columns = wide_tables.judgment_columns(keys, _raters_who_judged(file, request.form), of_parts)
    return wide_tables.judgments(long_rows, keys, columns, request.omissions), lambda: columns


def _preferences(labelled_items: LabelledItems) -> Rows:
    yield from preference_export.rows(labelled_items)
    labelled_items.drop_unused_media()


def _raters_who_judged(file: File, form: Form) -> set[str]:
    """Return the names of those who have judged: neither an expert, nor a rater who has yet to begin."""
    units = (record.unit for history in item_history.everything(file, form) for record in history.units)
    return {task.rater.name for unit in units for task in (*unit.tasks, *unit.outdated) if task.revisions}


def log(file: File, what: str, path: Path | None, written: int, **options: object) -> None:
    """Note an export in the history. A study that cannot be written can still be exported, with no entry."""
    chosen = {name: value for name, value in options.items() if value}
    with suppress(FileError):
        ledger.record(file, "export", what=what, path=path and str(path.absolute()), rows=written, **chosen)
        if what in EXPORTS and what != "items":
            planned_size.record_export(file)


def to_stream(
    file: File, what: str, out: TextIO, *, history: bool, wide: bool, question: str | None, output_metadata: bool
) -> Exported:
    """Write an export to a text stream. A table is written as JSON Lines."""
    request = _checked_request(
        file, what, history=history, wide=wide, question=question, output_metadata=output_metadata
    )
    if what in _DOCUMENTS:
        written = _DOCUMENTS[what](_labelled_items(request, None), out)
    else:
        table_rows, _ = _rows_and_columns(request, ".jsonl", None)
        written = jsonl.write(table_rows, out)
    log(file, what, None, written, history=history, wide=wide, question=question)
    return Exported(written, request.omissions.notices())


def to_file(
    file: File,
    what: str,
    path: Path,
    *,
    history: bool,
    replace: bool,
    wide: bool,
    question: str | None,
    output_metadata: bool,
) -> Exported:
    """Write an export in the format that the file's name says, with its media in a folder beside it."""
    request = _checked_request(
        file, what, history=history, wide=wide, question=question, output_metadata=output_metadata
    )
    suffix = path.suffix.lower()
    if suffix not in request.export.suffixes:
        *others, last = request.export.suffixes
        endings = f"{', '.join(others)} or {last}" if others else last
        raise InputError(f"{path} names no format that {quoted(what)} can be written in. End its name in {endings}.")
    with staged(path, replace=replace) as stage:
        media = stage.folder / f"{path.stem}_media"
        if what in _DOCUMENTS:
            labelled_items = _labelled_items(request, media)
            with stage.file.open("w", encoding="utf-8", newline="") as out:
                written = _DOCUMENTS[what](labelled_items, out)
            labelled_items.drop_unused_media()
        else:
            table_rows, columns = _rows_and_columns(request, suffix, media)
            titles = cell_grid.repeated_names(columns()) if what == "dataset" else {}
            sheet = source_layouts.first_sheet(file) if what == "dataset" else None
            delimiter = source_layouts.csv_delimiter(file) if what == "dataset" else ","
            written = table_writer.write(stage.file, suffix, table_rows, columns, titles, sheet, delimiter)
    beside = [str(written_path.absolute()) for written_path in stage.beside]
    log(file, what, path, written, history=history, wide=wide, question=question, beside=beside)
    return Exported(written, request.omissions.notices(), stage.beside)
