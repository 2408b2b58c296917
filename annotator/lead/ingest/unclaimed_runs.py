"""Refuses a table of agents' runs that does not say whose they are, since they would become metadata."""

import shlex
from contextlib import suppress
from itertools import islice

from annotator.base.errors import AnnotatorError, InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import quoted
from annotator.lead.ingest import item_rows
from annotator.model.settings import Kind
from annotator.model.sources import ID, RUN, SYSTEM, Batch, Source, SourceColumn
from annotator.questions.form import Form

_ROWS = 60


def _spare_columns(form: Form, source: Source) -> set[str]:
    """Return the columns that would be metadata, or none if the first rows have outputs."""
    rows = list(islice(item_rows.read(form, source, lambda _: None), _ROWS))
    if any(row.outputs for row in rows):
        return set()
    return {column for row in rows for column in row.metadata} - source.hidden


def _holds_runs(column: SourceColumn) -> bool:
    from annotator.lead.ingest.columns import column_names

    if column.kind is Kind.CHAT and column_names.is_just_output(column):
        return True
    from annotator.lead.ingest.columns import agent_columns

    return agent_columns.is_transcript(column) and not column_names.is_answer_key(column)


def _options(form: Form, source: Source, batch: Batch, runs: list[SourceColumn]) -> str:
    """Return the options of `add` that read these columns as outputs."""
    if len(runs) > 1:
        return shlex.join(word for column in runs for word in ("--map", f"outputs.{column.name}={column.name}"))
    from annotator.lead.ingest.columns import column_detection

    (guessed,) = column_detection.guess_for(form, [batch])
    columns = {role: column for column, role in guessed.roles.items()}
    words = []
    if id_column := source.id_column or columns.get(ID):
        words += ["--id", id_column]
    words += ["--system-column", columns[SYSTEM]] if SYSTEM in columns else ["--system", "NAME"]
    if RUN in columns:
        words += ["--run-column", columns[RUN]]
    if "." in runs[0].name:
        words += ["--map", f"output={runs[0].name}"]
    return shlex.join(words)


def refuse(form: Form, source: Source) -> None:
    """Refuse a source that would give a study of chats no outputs, though it has a column of runs."""
    if not form.outputs or form.outputs.kind is not Kind.CHAT:
        return
    if source.by_system or source.update or source.path.is_dir():
        return
    from annotator.formats.table import column_preview

    batch = None
    with suppress(AnnotatorError):  # Adding it says what is wrong.
        spare = _spare_columns(form, source)
        batch = column_preview.of_table(source) if spare else None
    if batch is None:
        return
    unused = [column for column in batch.columns if column.name.partition(".")[0] in spare]
    if runs := [column for column in unused if _holds_runs(column)]:
        cure = Cure(
            "Add it with {0}. If they are examples and no system's, put `reference` in the column's name.",
            _options(form, source, batch, runs),
            window="Choose its column.",
        )
        problem = "{0}: {1} holds runs, and nothing says whose they are. {2}"
        raise InputError(Message(problem, source.path, quoted(runs[0].name), cure))
