"""Finds the tables of predictions, which name each row's system and have no fields, and the instances they join."""

from collections.abc import Sequence
from dataclasses import replace

from annotator.formats.table import table_reader
from annotator.formats.table.rows import find_column
from annotator.lead.ingest.updates import known_columns
from annotator.model.corrections import ValueGroup
from annotator.model.sources import ID, OUTPUT, Join, Source
from annotator.questions.form import Form
from annotator.store.file import File

_SWE_BENCH_ID = "instance_id"
_SWE_BENCH_TASK = "problem_statement"
_SWE_BENCH_SYSTEM = "model_name_or_path"
_SWE_BENCH_OUTPUT = "model_patch"
_SWE_BENCH_ENDINGS = ("jsonl", "json")
_SWE_BENCH = {_SWE_BENCH_ID, _SWE_BENCH_SYSTEM, _SWE_BENCH_OUTPUT}


def with_instance_ids(file: File, source: Source) -> Source:
    """Return a table of SWE-bench instances with `instance_id` as its ids, unless the study knows them by others."""
    if source.id_column or source.joins or source.path.is_dir() or _SWE_BENCH_ID in source.hidden:
        return source
    header = known_columns.header_of(source)
    if not {_SWE_BENCH_ID, _SWE_BENCH_TASK} <= set(header) or find_column(ID, header):
        return source
    for layout in known_columns.layouts_of(file):
        has_fields = any(part.group is ValueGroup.FIELDS for part in layout.columns.values())
        if has_fields and layout.id_column != _SWE_BENCH_ID:
            return source
    # Adding the table says what is wrong with a bad row.
    ids = [row.text(_SWE_BENCH_ID).strip() for row in table_reader.read(source, bad=lambda _: None)]
    if not all(ids) or (len(set(ids)) < len(ids) and not source.by_system):
        return source
    return replace(source, id_column=_SWE_BENCH_ID)


def _as_predictions(form: Form, source: Source) -> Source:
    """Return a source as one that joins items, if its columns show that it cannot make any."""
    if source.joins or source.path.is_dir():
        return source
    if not (source.system_column or table_reader.ending(source.path) in _SWE_BENCH_ENDINGS):
        return source
    header = known_columns.header_of(source)
    fields = [source.columns.get(field.name, field.name) for field in form.fields]
    if not header or any(find_column(name, header) or name.partition(".")[0] in header for name in fields):
        return source
    if set(header) >= _SWE_BENCH and not any(role.startswith("outputs.") for role in source.columns):
        # The fields that were named are those of the file of instances, which may be added with it.
        columns = {role: column for role, column in source.columns.items() if column not in fields}
        source = replace(
            source,
            columns={OUTPUT: _SWE_BENCH_OUTPUT} | columns,
            system_column=source.system_column or _SWE_BENCH_SYSTEM,
        )
    elif not source.system_column or source.id_column or find_column("id", header):
        return source
    return replace(source, joins=True, join=Join.ID if source.id_column else None)


def joining(form: Form, sources: Sequence[Source]) -> list[Source]:
    """Return the sources with such tables set to join, and after the others."""
    if not (form.outputs and any(field.required and not field.kind.is_media for field in form.fields)):
        return list(sources)
    pairs = [(source, _as_predictions(form, source)) for source in sources]
    return [read for given, read in sorted(pairs, key=lambda pair: pair[0] is not pair[1])]
