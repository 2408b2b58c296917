"""Guesses which columns of a table hold the runs of agents: a transcript, its task, its system and its run."""

import re
from collections.abc import Iterable, Sequence

from annotator.formats.table.rows import plain_name
from annotator.formats.table.run_names import is_named_as_run
from annotator.model.settings import Kind
from annotator.model.sources import Batch, SourceColumn

_TRANSCRIPT = re.compile(r"(agent)?(traj(ectory)?|transcript|rollout|trace|episode)")
_TASKS = ("task", "instruction", "goal", "intent", "taskdescription", "problemstatement")
_SYSTEMS = (
    "system",
    "model",
    "modelid",
    "modelname",
    "modelnameorpath",
    "systemname",
    "systemid",
    "generator",
    "output.system",
)
_AGENTS = ("agent", "agentname", "pipelinename")  # Beside anything but a transcript, an agent may be a person.


def _last_name(column: SourceColumn) -> str:
    return plain_name(column.name.rpartition(".")[2])


def is_transcript(column: SourceColumn) -> bool:
    """Tell whether a column holds what an agent did: chats that have tool calls, or are named as its runs."""
    return column.kind is Kind.CHAT and (column.has_calls or bool(_TRANSCRIPT.fullmatch(_last_name(column))))


def system_columns(batch: Batch) -> list[SourceColumn]:
    """Return the columns that are named as each row's system, the likeliest first."""
    names = _SYSTEMS + _AGENTS if any(map(is_transcript, batch.columns)) else _SYSTEMS
    columns = [column for name in names for column in batch.columns if plain_name(column.name) == name]
    # Beside Anthropic's messages, `system` is the system prompt.
    return [column for column in columns if not (column.is_content and any(map(is_transcript, batch.columns)))]


def task_column(columns: Iterable[SourceColumn]) -> SourceColumn | None:
    """Return the column that says what an agent was asked, also if it is nested, as `info.instruction` is."""
    tasks = [
        column
        for column in columns
        if _last_name(column) in _TASKS and not column.is_sparse and not column.kind.is_media
        if column.is_content or "." not in column.name
    ]
    return min(tasks, key=lambda column: (not column.is_content, column.name.count(".")), default=None)


def tell_rows_apart(columns: Sequence[SourceColumn]) -> bool:
    """Tell whether no two of the first rows agree in all of these columns."""
    rows = list(zip(*(column.examples for column in columns), strict=True))
    return len(set(rows)) == len(rows)


def run_column(batch: Batch, item_keys: Iterable[Sequence[SourceColumn]]) -> SourceColumn | None:
    """Return the column of runs, if an item and a system repeat and it tells those rows apart.

    Each of `item_keys` has columns that may say which item a row is for.
    """
    system = system_columns(batch)[:1]
    candidates = [column for column in batch.columns if is_named_as_run(column.name) and not column.is_content]
    for key in item_keys if candidates else ():
        if key and not tell_rows_apart([*key, *system]):
            for column in candidates:
                if column not in key and tell_rows_apart([*key, *system, column]):
                    return column
    # An export adds this column only if there are runs.
    return next((column for column in candidates if column.name == "output.run"), None)
