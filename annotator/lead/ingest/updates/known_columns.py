"""Reads a corrected sheet, or a study's own dataset export, as the study's earlier files were read."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

from annotator.base.errors import AnnotatorError, InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import quoted
from annotator.formats.table import table_reader
from annotator.formats.table.rows import find_column
from annotator.lead.core.settings import Settings
from annotator.lead.ingest import column_layout, item_parts, item_rows
from annotator.lead.ingest.row_values import RowValues
from annotator.lead.ingest.updates import row_matching
from annotator.model.corrections import ValueGroup
from annotator.model.source_layout import RowRole, SourceLayout
from annotator.model.sources import FIELD, ID, OUTPUT, RUN, Batch, Source
from annotator.store.file import File
from annotator.store.key import items, source_layouts


def _mapping(layout: SourceLayout) -> dict[str, str]:
    """Return the columns of a layout that had to be mapped, by role, as `--map` takes them."""
    columns = {}
    for column, part in layout.columns.items():
        if part.group is ValueGroup.FIELDS:
            columns[part.name] = column
        elif part.group is RowRole.OUTPUT:
            columns[f"outputs.{layout.system}" if layout.system and not layout.is_long else OUTPUT] = column
        elif part.name and part.group is not ValueGroup.METADATA:
            columns[f"{part.group}.{part.name}"] = column
    return {role: column for role, column in columns.items() if role != column}


def _metadata(layout: SourceLayout) -> frozenset[str]:
    return frozenset(column for column, part in layout.columns.items() if part.group is ValueGroup.METADATA)


def header_of(source: Source) -> list[str]:
    with suppress(AnnotatorError):  # Adding it says what is wrong.
        return list(next(table_reader.read(source)).cells)
    return []


def _fits(layout: SourceLayout, header: Collection[str]) -> bool:
    """Tell whether a header has every column that had to be named when a layout's file was added."""
    named = {*_mapping(layout).values(), layout.column_of(RowRole.SYSTEM), layout.column_of(RowRole.RUN)}
    return named - {None} <= set(header)


def _names_its_systems(file: File, layout: SourceLayout) -> bool:
    """Tell whether a layout's columns say whose outputs they hold. Other systems' files can have the same ones."""
    if layout.system:
        return False
    systems = {part.name for part in layout.columns.values() if part.group is ValueGroup.OUTPUTS}
    is_mapped = any(role.startswith("outputs.") for role in _mapping(layout))
    return not is_mapped or systems >= set(items.systems(file))


def _read_as(source: Source, layout: SourceLayout, header: Collection[str]) -> Source:
    """Return a source with the roles of a layout's columns. What the lead gave stands."""
    given = {*source.columns.values(), source.id_column, source.system_column, source.run_column}
    remembered = {
        role: column
        for role, column in _mapping(layout).items()
        # The window hides a column of known answers too, since it offers no role for one.
        if column not in given and (column not in source.hidden or role.partition(".")[0] in column_layout.GIVEN)
    }
    added = {role: column for role, column in item_parts.ADDED_COLUMNS.items() if layout.is_long and column in header}
    system_column = source.system_column or layout.column_of(RowRole.SYSTEM) or added.get(RowRole.SYSTEM)
    return replace(
        source,
        columns=remembered | dict(source.columns),
        system=source.system or (layout.system if layout.is_long and not system_column else None),
        system_column=system_column,
        run_column=source.run_column or layout.column_of(RowRole.RUN) or added.get(RowRole.RUN),
        hidden=source.hidden or _metadata(layout).intersection(header),
    )


def _require_one_reading(source: Source, layouts: Sequence[SourceLayout], given: Collection[str] = ()) -> None:
    """Refuse a source if one earlier file took a field from a column that another had too, and passed over.

    The wrong one of the two would look like a correction. `given` has the fields whose column the lead has named.
    """
    for first, second in permutations(layouts, 2):
        second_columns = {part: column for column, part in second.columns.items()}
        for column, part in first.columns.items():
            other = second_columns.get(part, column)
            if (
                part.group is ValueGroup.FIELDS
                and part.name not in given
                and other != column
                and column in second.columns
            ):
                cure = Cure(
                    "Update from each of those files, and name its column with --map.",
                    window="Update from each of those files, and choose its column.",
                )
                problem = "{0}: earlier files had {1} in different columns, {2} and {3}, and this has both. {4}"
                raise InputError(Message(problem, source.path, quoted(part.name), quoted(column), quoted(other), cure))


def _as_export(source: Source, layouts: Sequence[SourceLayout], header: Collection[str]) -> Source:
    """Return a dataset export as a source that reads each row as its own file was read."""
    fitting = [layout for layout in layouts if _fits(layout, header) and layout.id_column in (None, *header)]
    if not fitting:
        return source
    _require_one_reading(source, fitting)
    unmapped = replace(source, columns={}, id_column=None, hidden=frozenset())
    others = (replace(_read_as(unmapped, layout, header), id_column=layout.id_column) for layout in fitting[1:])
    first = _read_as(source, fitting[0], header)
    return replace(first, id_column=source.id_column or fitting[0].id_column, alternatives=tuple(others))


def _with_known_ids(
    file: File, settings: Settings, source: Source, layouts: Sequence[SourceLayout], header: list[str]
) -> Source:
    """Name the column that held an earlier file's ids. A new batch can number its rows afresh, so it is checked."""
    if source.id_column:
        return source
    # In a new batch, another image or clip can have the path and the number of a known one.
    media = {field.name: field.kind for field in settings.form.fields if field.kind.is_media and not source.update}
    for earlier in dict.fromkeys(layout.id_column for layout in layouts if layout.id_column):
        column = find_column(earlier, header)
        if not column or column in (find_column(ID, header), *source.hidden):
            continue
        with_ids = replace(source, id_column=column)
        if source.update and not any(earlier in _metadata(layout) for layout in layouts):
            return with_ids
        with suppress(AnnotatorError):  # Adding it says what is wrong, as it does of a bad row.
            rows = item_rows.read(settings.form, with_ids, lambda _: None)
            values = RowValues(file, settings, source)
            if not find_column(ID, header) and row_matching.ids_fit(file, rows, values, media):
                return with_ids
    return source


def known_sheet(layouts: Sequence[SourceLayout], sheets: Collection[str]) -> str | None:
    """Return the one sheet of a workbook that has the name of a sheet that was added before."""
    known = {layout.sheet for layout in layouts}.intersection(sheets)
    return known.pop() if len(known) == 1 else None


def layouts_of(file: File) -> list[SourceLayout]:
    """Return the layouts of the tables that were added, oldest first."""
    return [layout for _, layout in sorted(source_layouts.layouts(file).items())]


def with_known_columns(file: File, settings: Settings, source: Source) -> Source:
    """Return a source with the sheet, the column of ids and the other roles that the study's earlier files had."""
    layouts = layouts_of(file)
    if not layouts or source.joins or source.path.is_dir():
        return source
    source = replace(source, sheet=source.sheet or known_sheet(layouts, table_reader.several_sheets(source)))
    header = header_of(source)
    if item_parts.exported_columns(header, settings.form.questions):
        return _as_export(source, layouts, header)
    if source.update:
        fitting = [layout for layout in layouts if _fits(layout, header) and _names_its_systems(file, layout)]
        if fitting:
            most_shared = max(len(layout.columns.keys() & header) for layout in fitting)
            closest = [layout for layout in fitting if len(layout.columns.keys() & header) == most_shared]
            _require_one_reading(source, closest, given=source.columns)
            source = _read_as(source, closest[0], header)
    return _with_known_ids(file, settings, source, layouts, header)


def with_known_roles(batch: Batch, layouts: Sequence[SourceLayout]) -> Batch:
    """Put the ids, fields and runs of an earlier file in place of the guesses, if a batch has its columns."""
    header = {column.name for column in batch.columns}
    roles = dict(batch.roles)
    if batch.having(OUTPUT) and not batch.having(RUN):  # One more run of each item shows no repeats to guess by.
        earlier = (layout.column_of(RowRole.RUN) for layout in layouts)
        if run := next((column for column in earlier if column in header and column not in roles), None):
            roles[run] = RUN
    for layout in layouts:
        known = {
            column: FIELD + part.name for column, part in layout.columns.items() if part.group is ValueGroup.FIELDS
        }
        if not known or not known.keys() <= header:
            continue
        if layout.id_column in header:
            known.setdefault(layout.id_column, ID)
        hidden = _metadata(layout)
        roles = {
            column: role
            for column, role in roles.items()
            if role not in known.values() and not (column in hidden and role.startswith((ID, FIELD)))
        }
        return replace(batch, roles=roles | known)
    return replace(batch, roles=roles)
