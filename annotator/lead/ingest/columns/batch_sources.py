"""Turns batches of files, with the roles that the user settled on for their columns, into sources."""

from collections import Counter
from collections.abc import Sequence

from annotator.formats.table import table_reader
from annotator.formats.table.rows import plain_name
from annotator.lead.ingest.columns.output_columns import is_lines
from annotator.lead.ingest.source_options import without_shared_parts
from annotator.model.sources import FIELD, ID, OUTPUT, OWN_OUTPUT, RUN, SYSTEM, Batch, Join, SampleOptions, Source

_READ_BY_NAME = ("gold", "suggestions", "emptyoutputs", "outputdetails")


def _makes_items(batch: Batch) -> bool:
    return bool(batch.having(FIELD)) and not batch.having(OUTPUT)


def _join_of(batch: Batch, batches: Sequence[Batch], *, has_items: bool) -> Join | None:
    """Return how a file of outputs finds items that are elsewhere, where it has no ids to do so.

    Only plain lines of text go by line. A table is left to find a column that it shares with the items.
    """
    if not batch.having(OUTPUT) or batch.having(ID):
        return None
    if batch.having(FIELD):
        makes_items = any(map(_makes_items, batches))
        return Join.TEXT if makes_items or (has_items and not batch.having(SYSTEM)) else None
    elsewhere = has_items or any(other.having(FIELD) for other in batches)
    return Join.LINE if elsewhere and is_lines(batch) else None


def build(
    batches: Sequence[Batch],
    *,
    join: Join | None = None,
    sample: SampleOptions | None = None,
    skip_bad: bool = False,
    has_items: bool = False,
) -> list[Source]:
    """Turn batches with roles into sources. A file with nothing to show is left out.

    Files with fields come first, so that outputs find their items. `has_items` says that they go into a study with
    items, which outputs can join too.
    """
    result = []
    stems = Counter(table_reader.stem(path) for batch in batches if batch.having(OUTPUT) for path in batch.paths)
    any_fields = has_items or any(batch.having(FIELD) for batch in batches)
    for batch in sorted(batches, key=lambda batch: (not batch.having(FIELD), not _makes_items(batch))):
        by_role = {role: name for name, role in batch.roles.items()}
        columns = {
            role.removeprefix(FIELD): name for role, name in by_role.items() if role.startswith(FIELD) or role == OUTPUT
        }
        system_columns = [column.name for column in batch.having(OWN_OUTPUT)]
        if not (columns or system_columns):
            continue
        foreign = [name for name in system_columns if name.partition(".")[0] != "outputs"]
        for own_system, name in zip(without_shared_parts(foreign), foreign, strict=True):
            known_system = batch.roles[name].partition(":")[2]
            columns[f"outputs.{known_system or own_system}"] = name
        # Gold is never shown, and has no role to choose.
        unused = (column.name for column in batch.columns if column.name not in batch.roles)
        hidden = frozenset(name for name in unused if plain_name(name).split(".")[0] not in _READ_BY_NAME)
        guessed_join = _join_of(batch, batches, has_items=has_items)
        joins = bool(guessed_join) or (any_fields and not batch.having(FIELD))
        names = dict(zip(batch.paths, without_shared_parts(list(map(table_reader.stem, batch.paths))), strict=True))
        system_column = by_role.get(SYSTEM) if OUTPUT in by_role else None
        for path in batch.paths:
            system = None
            if OUTPUT in by_role and not system_column:
                system = path.absolute().parent.name if stems[table_reader.stem(path)] > 1 else names[path]
            source = Source(
                path,
                id_column=by_role.get(ID),
                columns=columns,
                system=system,
                system_column=system_column,
                run_column=by_role.get(RUN) if OUTPUT in by_role else None,
                sparse=frozenset(column.name for column in batch.columns if column.is_sparse).intersection(batch.roles),
                joins=joins,
                hidden=hidden,
                join=(join or guessed_join) if joins else None,
                sample=sample,
                skip_bad=skip_bad,
                **batch.how,
            )
            result.append(source)
    return result
