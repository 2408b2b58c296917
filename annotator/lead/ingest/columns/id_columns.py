"""Guesses which column holds the ids of items, by which files are joined."""

import re
from collections.abc import Sequence

from annotator.formats.table.rows import plain_name
from annotator.lead.ingest.column_layout import is_named_as_id
from annotator.lead.ingest.columns import agent_columns, shared_columns
from annotator.lead.ingest.columns.agent_columns import is_transcript
from annotator.lead.ingest.columns.column_names import (
    ID_NAMES,
    OUTPUT_NAMES,
    ROW_IDS,
    bare_name,
    columns_named,
    is_usual_field,
    name_matches,
)
from annotator.lead.ingest.columns.output_columns import has_row_per_output
from annotator.model.sources import ID, Batch, SourceColumn

# How a spreadsheet's first column names its rows, as in "Ticket no".
_OWN_ID = re.compile(r"[ _-](id|no\.?|nr\.?|number|#)$", re.IGNORECASE)
_SERIAL = re.compile(r"[0-9]{4,}")


def _has_repeats(column: SourceColumn) -> bool:
    return len(set(column.examples)) < len(column.examples)


def _could_be_id(column: SourceColumn) -> bool:
    if column.is_content or _has_repeats(column) or not all(column.examples):
        return False
    is_row_number = shared_columns.is_row_number(column.name, column.examples)
    return shared_columns.can_identify(column.name) and not is_row_number and not is_usual_field(column)


def _shared_ids(batch: Batch, batches: Sequence[Batch]) -> list[SourceColumn]:
    """Return the columns that a batch shares with another, and that tell the rows of each apart."""
    shared = [
        column
        for column in filter(_could_be_id, batch.columns)
        if any(_is_shared(column, batch, other) for other in batches if other is not batch)
    ]
    return sorted(shared, key=lambda column: (not is_named_as_id(column.name), plain_name(column.name)))


def _is_shared(column: SourceColumn, batch: Batch, other: Batch) -> bool:
    """Tell whether another batch holds the same ids in a column of the same name."""
    twin = next(filter(_could_be_id, columns_named(other, [plain_name(column.name)])), None)
    if twin is None:
        return False
    common = set(column.examples) & set(twin.examples)
    if 2 * len(common) > min(len(column.examples), len(twin.examples)):
        return True
    # The first rows of items and of their outputs need not overlap, since their order may differ.
    are_alike = {own.name for own in batch.columns} == {theirs.name for theirs in other.columns}
    return is_named_as_id(column.name) and not are_alike and not name_matches(OUTPUT_NAMES, column)


def id_role(batch: Batch, batches: Sequence[Batch]) -> dict[str, str]:
    """Guess the column of ids: the one that the most files share.

    In a file alone it must tell the rows apart, unless they name systems or runs.
    """
    usual = columns_named(batch, ID_NAMES)
    if not has_row_per_output(batch):
        usual = [column for column in usual if not _has_repeats(column)]
    elif len(batches) == 1:
        # A plain `id` may number the rows, and would then part an item's outputs.
        fields = [column for column in batch.columns if is_usual_field(column) and not is_transcript(column)]
        fields = fields or [column for column in [agent_columns.task_column(batch.columns)] if column]
        spans = len(batch.paths) == 1 and bool(fields) and all(map(_has_repeats, fields))
        usual = [column for column in usual if _has_repeats(column) or not (spans and bare_name(column) in ROW_IDS)]
        usual.sort(key=lambda column: bare_name(column) in ROW_IDS)
    usual.sort(key=lambda column: -sum(bool(columns_named(other, [plain_name(column.name)])) for other in batches))
    shared = [] if batch.per_system else _shared_ids(batch, batches)
    if shared:
        others = [other for other in batches if other is not batch]
        usual = [column for column in usual if any(columns_named(other, [plain_name(column.name)]) for other in others)]
        # A column that only numbers the rows matches in any order, so a real id goes first.
        usual = sorted([*usual, *shared], key=lambda column: _is_counter(column, batches))
    if not usual and len(batches) == len(batch.paths) == 1 and not has_row_per_output(batch):
        usual = [column for column in batch.columns[:1] if _names_rows(column) and _could_be_id(column)]
    return {usual[0].name: ID} if usual else {}


def _names_rows(column: SourceColumn) -> bool:
    """Tell whether a sheet's first column is headed as an id, or holds serial numbers such as 1001, 1002, 1005."""
    if _OWN_ID.search(column.name):
        return True
    examples = list(column.examples)
    are_serials = all(_SERIAL.fullmatch(example) for example in examples) and len(set(map(len, examples))) == 1
    return len(examples) > 2 and are_serials and examples == sorted(examples)


def _is_counter(column: SourceColumn, batches: Sequence[Batch]) -> bool:
    """Tell whether the column of this name numbers the rows in any of the batches."""
    namesakes = (other for batch in batches for other in columns_named(batch, [plain_name(column.name)]))
    return any(shared_columns.counts_rows(other.examples) for other in namesakes)
