"""Guesses the role of each column of data files, and which columns raters see."""

import re
from collections.abc import Sequence
from dataclasses import replace

from annotator.formats.table.rows import plain_name
from annotator.lead.ingest.columns import agent_columns, list_columns
from annotator.lead.ingest.columns.agent_columns import is_transcript
from annotator.lead.ingest.columns.column_names import (
    MODEL_NAMES,
    OUTPUT_NAMES,
    bare_name,
    columns_named,
    field_name,
    is_answer_key,
    is_just_output,
    is_usual_field,
    name_matches,
)
from annotator.lead.ingest.columns.id_columns import id_role
from annotator.lead.ingest.columns.output_columns import (
    has_row_per_output,
    holds_outputs,
    is_lines,
    output_roles,
    wide_outputs,
)
from annotator.model.settings import Kind
from annotator.model.sources import FIELD, ID, OUTPUT, OWN_OUTPUT, Batch, SourceColumn
from annotator.questions.form import Form
from annotator.questions.form_reader import RESERVED

_KEY_FILES = re.compile(r"gold|truth|reference|judg")


def _showable(batch: Batch, roles: dict[str, str]) -> list[SourceColumn]:
    return [
        column
        for column in batch.columns
        if column.name not in roles and any(column.examples) and not is_answer_key(column)
    ]


def _shown_columns(batch: Batch, roles: dict[str, str]) -> list[SourceColumn]:
    """Guess the columns that raters see."""
    plain = _shown_plain_columns(batch, roles)
    ids = [column for column in batch.columns if roles.get(column.name) == ID]
    item_key = next(iter(ids or plain), None)
    return [*plain, *list_columns.to_show(_showable(batch, roles), batch, item_key)]


def _shown_plain_columns(batch: Batch, roles: dict[str, str]) -> list[SourceColumn]:
    """Guess the columns without lists that raters see.

    Where no name is usual, it is the first running text that could be no key, output or system's.
    """
    free = [column for column in _showable(batch, roles) if not column.list_of]
    if any(is_transcript(column) and roles.get(column.name) in (OUTPUT, OWN_OUTPUT) for column in batch.columns):
        task = agent_columns.task_column(free)
        return [task] if task else [column for column in free if is_usual_field(column) and column.is_content]
    safe = [
        column
        for column in free
        if column.is_content and not name_matches(OUTPUT_NAMES, column) and not name_matches(MODEL_NAMES, column)
    ]
    media = [column for column in safe if column.kind.is_media]
    usual = [column for column in free if is_usual_field(column) or [column] == media]
    texts = [column for column in usual if not column.kind.is_media]
    # A `source` beside a question says where it came from.
    usual = [
        column
        for column in usual
        if column.kind.is_media or bare_name(column) not in ("source", "src") or (len(texts) == 1 and column.is_content)
    ]
    has_lists = any(column.list_of in list_columns.TEMPLATES for column in batch.columns)
    if usual or (OUTPUT in roles.values() and not has_lists):
        return usual
    stems = {column.name: re.sub(r"\d", "", column.name) for column in safe if not column.kind.is_media}
    return [column for column in safe if column.name in stems and stems[column.name] == next(iter(stems.values()))]


def _holds_keys(batch: Batch, batches: Sequence[Batch]) -> bool:
    """Tell whether a batch's file or own folder is named for gold or judges, beside data that is not."""

    def named(candidate: Batch) -> bool:
        folder = candidate.paths[0].absolute().parent
        others = (other.paths[0].absolute() for other in batches if other is not candidate)
        has_own_folder = not any(path.is_relative_to(folder) for path in others)
        if has_own_folder and _KEY_FILES.search(folder.name.lower()):
            return True
        return all(_KEY_FILES.search(path.stem.lower()) for path in candidate.paths)

    return named(batch) and not all(map(named, batches))


def _items_batch(batches: Sequence[Batch]) -> Batch | None:
    """Among several batches, find the one file of items that the outputs in the others are joined to."""
    with_ids = [
        batch
        for batch in batches
        if len(batch.paths) == 1 and not has_row_per_output(batch) and id_role(batch, batches)
    ]
    showing = [batch for batch in with_ids if _shown_columns(batch, id_role(batch, batches))]
    if not showing:  # Without ids, the others must look like nothing but outputs.
        others = [batch for batch in batches if not holds_outputs(batch)]
        showing = [batch for batch in others if len(others) == len(batch.paths) == 1 and _shown_columns(batch, {})]
    return min(showing, key=holds_outputs) if showing and len(batches) > 1 else None


def _repeated_field_roles(batch: Batch, main: Batch, batches: Sequence[Batch]) -> dict[str, str]:
    """Guess the columns in which a file of outputs repeats the items' fields, under any name."""
    return {
        column.name: FIELD + field_name(field.name)
        for field in _shown_columns(main, id_role(main, batches))
        for column in batch.columns
        if not (field.kind.is_media or is_lines(batch) or name_matches(OUTPUT_NAMES, column))
        if bare_name(column) == bare_name(field) or (column.is_content and column.examples[0] in field.examples)
    }


def guess(batches: Sequence[Batch], *, outputs: bool) -> list[Batch]:
    """Return the batches with roles for a new study, in which any column can become a field."""
    guessed = [replace(batch, roles={}) for batch in batches if _holds_keys(batch, batches)]
    batches = [batch for batch in batches if not _holds_keys(batch, batches)]
    main = _items_batch(batches)
    for batch in batches:
        roles = id_role(batch, batches)
        joined = main is not None and batch is not main and outputs
        if main and joined and not (roles and id_role(main, batches)) and holds_outputs(batch):
            roles = roles if batch.per_system else _repeated_field_roles(batch, main, batches)
            roles |= output_roles(batch, roles, joined=True)
        elif outputs and (roles or not joined):
            roles |= output_roles(batch, roles, joined=joined)
        if not joined:
            roles |= {column.name: FIELD + field_name(column.name) for column in _shown_columns(batch, roles)}
        guessed.append(replace(batch, roles=roles))
    return sorted(guessed, key=lambda batch: (not batch.having(FIELD), not batch.roles))


def _known_system_roles(batch: Batch, systems: Sequence[str]) -> dict[str, str]:
    """Return the roles of the columns that are named for a study's systems, as `north` or `North.answer` is."""
    roles = {}
    for system in systems:
        namesakes = [column for column in batch.columns if column.name == system] or [
            column
            for column in batch.columns
            if column.name.strip().casefold() == system.casefold()
            or (column.is_content and system in (column.name.rpartition(".")[0], column.name.partition(".")[2]))
            if column.name.partition(".")[0] not in RESERVED and column.name not in systems
        ]
        if len(namesakes) == 1:
            roles[namesakes[0].name] = f"{OWN_OUTPUT}:{system}"
    return roles


def guess_for(form: Form, batches: Sequence[Batch], systems: Sequence[str] = ()) -> list[Batch]:
    """Return the batches with roles for a study that has its fields, and perhaps the outputs of some systems."""
    guessed = [replace(batch, roles={}) for batch in batches if _holds_keys(batch, batches)]
    batches = [batch for batch in batches if not _holds_keys(batch, batches)]
    for batch in batches:
        roles = id_role(batch, batches)
        if form.outputs and (batch.per_system or is_lines(batch)) and holds_outputs(batch):
            guessed.append(replace(batch, roles=roles | output_roles(batch, roles, joined=True)))
            continue
        for field in form.fields:
            for column in columns_named(batch, [plain_name(field.name)]):
                roles[column.name] = FIELD + field.name
        lacking = [field for field in form.fields if FIELD + field.name not in roles.values()]
        if form.outputs and (known := _known_system_roles(batch, systems)):
            # Beside them, the columns of new systems count even if there is only one.
            unknown = [column for column in batch.columns if column.name not in roles | known]
            native = {column.name: OWN_OUTPUT for column in unknown if column.name.partition(".")[0] == "outputs"}
            unknown = [column for column in unknown if not is_answer_key(column)]
            roles = known | native | wide_outputs(unknown, least=1) | roles
        elif form.outputs:
            bare = len(lacking) == len(form.fields) and not _shown_columns(batch, roles | {"": OUTPUT})
            has_output = any(map(is_just_output, batch.columns))
            roles |= output_roles(batch, roles, joined=bare) or output_roles(batch, roles, joined=has_output)
        for field in lacking:
            if field.kind is Kind.LIST and (listing := list_columns.for_field(field, _showable(batch, roles))):
                roles[listing.name] = FIELD + field.name
            for column in _shown_plain_columns(batch, roles) if field.kind is not Kind.LIST else ():
                if column.kind is field.kind or not (
                    column.kind.is_media or field.kind.is_media or column.kind is Kind.CHAT
                ):
                    roles[column.name] = FIELD + field.name
                    break
        guessed.append(replace(batch, roles=roles))
    return sorted(guessed, key=lambda batch: (not batch.having(FIELD), not batch.roles))


def output_kind(batches: Sequence[Batch]) -> Kind | None:
    """Return the kind of the outputs that the batches' roles name, if they name any."""
    return next(
        (column.kind for batch in batches for column in (*batch.having(OUTPUT), *batch.having(OWN_OUTPUT))), None
    )
