"""Guesses which columns hold outputs, and which name their systems and runs."""

import re
from statistics import fmean

from annotator.formats.lists import ListOf
from annotator.formats.table import parallel_files, table_reader
from annotator.lead.ingest.columns import agent_columns, list_columns
from annotator.lead.ingest.columns.agent_columns import is_transcript, system_columns
from annotator.lead.ingest.columns.column_names import (
    BARE_KEYS,
    ID_NAMES,
    KEY_NAMES,
    MODEL_NAMES,
    OUTPUT_NAMES,
    ROW_IDS,
    bare_name,
    columns_named,
    is_answer_key,
    is_just_output,
    is_usual_field,
    name_matches,
)
from annotator.lead.ingest.output_cells import OUTPUT_DETAILS
from annotator.model.settings import Kind
from annotator.model.sources import OUTPUT, OWN_OUTPUT, RUN, SYSTEM, Batch, SourceColumn, TableFile

_TRUE_ANSWER = re.compile(r"(groundtruths?|reference|gold|expected)(answers?)?")


def _mean_length(column: SourceColumn) -> float:
    return fmean(map(len, column.examples))


def output_roles(batch: Batch, roles: dict[str, str], *, joined: bool) -> dict[str, str]:
    """Guess the roles of the columns that hold outputs. A batch that is `joined` has its items elsewhere."""
    free = [column for column in batch.columns if column.name not in roles and column.name != OUTPUT_DETAILS]
    if native := [column.name for column in free if column.name.partition(".")[0] == "outputs"]:
        return dict.fromkeys(native, OWN_OUTPUT)
    free = [column for column in free if not is_answer_key(column) and not bare_name(column).endswith("id")]
    system = next(iter(system_columns(batch)), None)
    run = _run_column(batch)
    free = [column for column in free if column is not system and column is not run]
    has_lists = any(column.list_of in list_columns.TEMPLATES for column in free)
    free = [
        column
        for column in free
        if not column.list_of or name_matches(OUTPUT_NAMES, column) or name_matches(MODEL_NAMES, column)
        if column.list_of != ListOf.CRITERIA
    ]
    transcripts = [column for column in free if is_transcript(column)]
    if batch.per_system and not parallel_files.SOURCE.search(batch.paths[0].name):
        files = [column for column in free if column.kind.is_media]
        files = files or [column for column in free if column.name == "text"]
        return {files[0].name: OUTPUT} if files else {}
    if not (system or run or joined) and len(batch.paths) == 1 and len(transcripts) != 1:
        wide = {column.name: OWN_OUTPUT for column in transcripts} or wide_outputs(free)
        return wide or (_graded_output(batch, free) if has_lists else {})
    output = transcripts[0] if transcripts else _single_output(batch, free, joined=joined)
    if output is None:
        return {}
    chosen = {SYSTEM: system, RUN: run, OUTPUT: output}
    return {column.name: role for role, column in chosen.items() if column}


def _graded_output(batch: Batch, free: list[SourceColumn]) -> dict[str, str]:
    """Guess the one output that stands beside criteria or passages. An `answer` is it only if the key is elsewhere."""
    has_key = any(_TRUE_ANSWER.fullmatch(bare_name(column)) for column in batch.columns)
    named = [
        column
        for column in free
        if name_matches(OUTPUT_NAMES, column) and column.is_content and not is_usual_field(column)
        if has_key or bare_name(column) not in BARE_KEYS
    ]
    outputs = list(filter(is_just_output, free)) or named
    return {outputs[0].name: OUTPUT} if outputs else {}


def _run_column(batch: Batch) -> SourceColumn | None:
    """Guess the column that tells apart one system's rows for one item."""
    ids = [[column] for column in columns_named(batch, ID_NAMES)]
    task = agent_columns.task_column(batch.columns)
    fields = [column for column in batch.columns if is_usual_field(column) and not is_transcript(column)]
    has_output = any(
        is_transcript(column) or (name_matches(OUTPUT_NAMES, column) and column not in fields)
        for column in batch.columns
    )
    # Where a real id tells the rows apart, items that share a text are no runs.
    has_real_id = any(bare_name(column) not in ROW_IDS for (column,) in ids)
    keys = ids if has_real_id else [*ids, fields or ([task] if task else [])]
    return agent_columns.run_column(batch, keys) if has_output or system_columns(batch) else None


def has_row_per_output(batch: Batch) -> bool:
    return bool(system_columns(batch) or _run_column(batch))


def wide_outputs(free: list[SourceColumn], least: int = 2) -> dict[str, str]:
    """Guess the roles in a table with a column for each system. It takes `least` such columns or more."""
    wide = [
        column
        for column in free
        if column.is_content and not is_usual_field(column) and bare_name(column) not in BARE_KEYS
        if name_matches(OUTPUT_NAMES, column) or name_matches(MODEL_NAMES, column) or column.kind.is_media
    ]
    media = [column for column in wide if column.kind.is_media]
    wide = media if len(media) > 1 else [column for column in wide if column not in media]
    return {column.name: OWN_OUTPUT for column in wide} if len(wide) >= least else {}


def _single_output(batch: Batch, free: list[SourceColumn], *, joined: bool) -> SourceColumn | None:
    """Guess which column is the output, in a table with one output in each row."""
    fields = [column for column in free if is_usual_field(column)]
    # Of a row with its system, an audio clip is what was made, and a lone chat holds the answers as well.
    generated = [
        column for column in fields if column.kind is Kind.AUDIO or (column.kind is Kind.CHAT and len(fields) == 1)
    ]
    others = free if joined else [column for column in free if column not in fields]
    named = [column for column in others if name_matches(OUTPUT_NAMES, column)]
    candidates = (
        [column for column in others if is_just_output(column)]
        or [column for column in named if bare_name(column) not in BARE_KEYS and column.is_content]
        or [column for column in named if bare_name(column) in BARE_KEYS]
        or generated
        or [column for column in others if column.is_content or is_lines(batch)]
    )
    return max(candidates, key=_mean_length, default=None)


def is_lines(batch: Batch) -> bool:
    """Tell whether a batch's files are plain lines of text."""
    return table_reader.format_of(TableFile(batch.paths[0], **batch.how)) == "txt"


def holds_outputs(batch: Batch) -> bool:
    if is_lines(batch):
        return not parallel_files.SOURCE.search(batch.paths[0].stem)
    if any(map(is_transcript, batch.columns)):
        return True
    return batch.per_system or any(
        name_matches(OUTPUT_NAMES, column) and not (name_matches(KEY_NAMES, column) or is_usual_field(column))
        for column in batch.columns
        if len(batch.paths) > 1 or bare_name(column) not in BARE_KEYS
    )
