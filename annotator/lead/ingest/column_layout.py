"""Finds which column of a row holds its id, and each of its fields, outputs and gold answers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import listed, quoted, suggestion
from annotator.formats.table import cell_grid, dotted_paths, table_reader
from annotator.formats.table.rows import TableRow, find_column, plain_name
from annotator.lead.ingest import item_parts
from annotator.lead.ingest.item_parts import RUN_ROLE, SYSTEM_ROLE
from annotator.lead.ingest.output_cells import OUTPUT_DETAILS
from annotator.model.settings import Kind
from annotator.model.source_layout import ItemPart
from annotator.model.sources import OUTPUT, Source
from annotator.questions.form import Form

# A CSV cell cannot tell an empty output from none, so `export items` lists the empty ones in this column.
EMPTY_OUTPUTS = "empty_outputs"
GIVEN = ("gold", "suggestions")
_GROUPS = ("outputs", *GIVEN)
_NESTED = (*_GROUPS, EMPTY_OUTPUTS, OUTPUT_DETAILS)
_FILE_NAME = "file_name"  # The column of media in the table that Hugging Face keeps in a folder of them.
PATCH = "modelpatch"  # The output of a SWE-bench prediction, by its plain name.
_USUAL_OUTPUTS = (OUTPUT, "response", "answer", "completion", "prediction", "text", "path", PATCH)
_NAMED_AS_ID = re.compile(r"(?i:(^|[\W_])(id|uid|uuid|guid|idx|qid|key)$)|[a-zA-Z]Id$|[a-z]ID$")
# A batch of results from MTurk has a row for each worker of each HIT, and keeps the HIT's own data under a prefix.
_HIT = "HITId"
_MTURK = {_HIT, "AssignmentId", "WorkerId"}
_HIT_INPUT = "Input."


def is_named_as_id(column: str) -> bool:
    """Tell whether a column has a name such as `id`, `instance_id` or `HITId`."""
    return bool(_NAMED_AS_ID.search(column))


@dataclass(frozen=True, slots=True)
class ColumnLayout:
    """Which column holds what, in rows with one set of keys."""

    id: str | None
    fields: Mapping[str, str]
    outputs: Mapping[str, str]
    given: Mapping[str, Mapping[str, str]]
    nested: Mapping[str, str]
    metadata: tuple[str, ...]
    output: str | None  # The column of the row's one output, and those of its system and its run.
    system: str | None
    run: str | None
    plain: bool  # It has fields and metadata only.
    words: str
    parts: Mapping[str, ItemPart]
    is_export: bool  # Of a dataset, whose empty cells were empty in the table that it came from.
    has_made_ids: bool  # In the column that an export adds. A row that the lead has added since has none.


class LayoutFinder:
    """Finds the layout of each of a source's rows, once for each set of keys."""

    def __init__(self, form: Form, source: Source) -> None:
        self._form = form
        self._source = source
        self._kinds = {field.name: field.kind for field in form.fields}
        self._layouts: dict[tuple[str, ...], ColumnLayout] = {}
        file_format = table_reader.format_of(source)
        self._named_by_kind = file_format in (table_reader.FOLDER, "txt")  # Its columns are named for their kinds.
        known = [field.name for field in form.fields]
        if source.by_system:
            known.append(OUTPUT)
        elif source.run_column:
            raise InputError("--run-column needs to know whose runs they are. Give --system or --system-column too.")
        for name in source.columns:
            if name not in known and not name.startswith(tuple(f"{group}." for group in _GROUPS)):
                raise InputError(
                    f"--map names {quoted(name)}, which is no field. {suggestion(name, [*known, 'outputs.SYSTEM'])}"
                )

    def _columns_by_role(self, row: TableRow) -> dict[str, str]:
        """Find the column for each role: as the source maps it, or else by the column's name."""
        header = list(row.cells)
        optional = {field.name for field in self._form.fields if not field.required}
        keys = {
            "id": self._source.id_column,
            SYSTEM_ROLE: self._source.system_column,
            RUN_ROLE: self._source.run_column,
        }
        wanted = {**self._source.columns, **{role: column for role, column in keys.items() if column}}
        taken: dict[str, str] = {}
        for name, column in wanted.items():
            if match := find_column(column, header):
                taken[name] = match
            elif not (row.typed and name in optional):
                row.refuse(f"there is no column {quoted(column)}. {suggestion(column, header)}")
        header = [column for column in header if column not in self._source.hidden]
        if self._named_by_kind:
            taken = self._by_kind([name for name in header if name not in taken.values()], taken) | taken
        if self._source.by_system and OUTPUT not in taken:
            taken[OUTPUT] = self._output_column(row, [name for name in header if name not in taken.values()])
        for name in ("id", *(field.name for field in self._form.fields), *_NESTED):
            # The column of ids can be a field too: files with no ids are joined on their prompts.
            used = {column for role, column in taken.items() if role != "id"}
            if name not in wanted and (match := find_column(name, (other for other in header if other not in used))):
                taken.setdefault(name, match)
        if row.cells.keys() >= _MTURK:
            taken.setdefault("id", _HIT)
            for name in self._kinds:
                if name not in taken and (match := find_column(_HIT_INPUT + name, header)):
                    taken[name] = match
        media = [name for name, kind in self._kinds.items() if kind.is_media and name not in (*taken, *wanted)]
        if len(media) == 1 and _FILE_NAME in header and _FILE_NAME not in taken.values():
            taken[media[0]] = _FILE_NAME
        for column in header:
            group, dot, name = column.partition(".")
            if dot and plain_name(group) in _GROUPS and column not in taken.values():
                taken.setdefault(f"{plain_name(group)}.{name.strip()}", column)
        return taken

    def _layout(self, row: TableRow) -> ColumnLayout:
        taken = self._columns_by_role(row)
        exported = item_parts.exported_columns(row.cells, self._form.questions)
        has_made_ids = item_parts.MADE_ID in row.cells and bool(exported or self._source.update)
        if has_made_ids:
            taken.setdefault("id", item_parts.MADE_ID)
        made_ids = [item_parts.MADE_ID] if has_made_ids else []
        own_columns = [column for column in row.cells if column not in made_ids]
        strata = self._source.sample.strata if self._source.sample else ()
        cell_grid.refuse_repeated(row.source, row.cells, [*taken.values(), *strata])

        def under(prefix: str) -> dict[str, str]:
            return {name.removeprefix(prefix): column for name, column in taken.items() if name.startswith(prefix)}

        fields = {field.name: taken[field.name] for field in self._form.fields if field.name in taken}
        nested = {name: taken[name] for name in _NESTED if name in taken}
        metadata = tuple(column for column in row.cells if column not in (*taken.values(), *exported, *made_ids))
        left_out: list[str] = []
        if row.cells.keys() >= _MTURK and taken["id"] != "AssignmentId" and not self._source.by_system:
            left_out = [column for column in metadata if column != _HIT and not column.startswith(_HIT_INPUT)]
            metadata = tuple(column for column in metadata if column not in left_out)
        roles = (
            role.strip("\0") + ("" if role == column else f" from {quoted(column)}") for role, column in taken.items()
        )
        words = ", ".join(roles) or "no field"
        if "id" not in taken and not self._source.joins:
            words += "; ids made from the content"
        if metadata:
            words += f"; metadata {listed(metadata)}"
        if unused := [column for column in exported if column not in taken.values()]:
            words += f"; left out the labels that an export added: {listed(unused, 3)}"
        if left_out:
            words += f"; left out MTurk's own columns and the workers' answers: {listed(reversed(left_out), 5)}"
        return ColumnLayout(
            id=taken.get("id"),
            fields=fields,
            outputs=under("outputs."),
            given={group: under(f"{group}.") for group in GIVEN},
            nested=nested,
            metadata=metadata,
            output=taken[OUTPUT] if self._source.by_system else None,
            system=taken.get(SYSTEM_ROLE),
            run=taken.get(RUN_ROLE),
            plain=taken.keys() <= {"id", *fields},
            words=words,
            is_export=bool(exported),
            has_made_ids=has_made_ids,
            parts=item_parts.of_columns(own_columns, taken, fields, metadata, by_system=self._source.by_system),
        )

    def _by_kind(self, header: list[str], taken: Mapping[str, str]) -> dict[str, str]:
        """Give the output, and then each field, the column of its kind."""
        outputs = self._form.outputs
        kinds = ({OUTPUT: outputs.kind} if outputs and self._source.by_system else {}) | self._kinds
        columns: dict[str, str] = {}
        for role, kind in sorted(kinds.items(), key=lambda entry: (entry[0] != OUTPUT, entry[0] not in header)):
            column = kind.value if kind.is_media else "text"
            if role not in taken and column in header and column not in columns.values():
                columns[role] = column
        return columns

    def _output_column(self, row: TableRow, header: list[str]) -> str:
        """Find the column that holds a row's one output, or refuse the row."""
        fields = {plain_name(field.name) for field in self._form.fields} | {"id"}
        free = [name for name in header if plain_name(name) not in fields]
        usual = [name for name in free if plain_name(name) in _USUAL_OUTPUTS]
        if self._form.outputs and self._form.outputs.kind is Kind.CHAT and not find_column(OUTPUT, usual):
            from annotator.formats.table.column_preview import as_chat

            usual = [name for name in free if dotted_paths.is_chat(as_chat(row.cells[name]))] or usual
        if not usual and self._source.system_column:  # What is left of such a table describes the item.
            cure = Cure("Name it with --map output=COLUMN", window="Choose its column")
            row.refuse(Message("no column looks like the output. {0}: {1}.", cure, listed(header)))
        usual = usual or [name for name in free if not is_named_as_id(name)] or free
        if named_output := find_column(OUTPUT, usual):
            return named_output
        if len(usual) != 1:
            cure = Cure("Name its column with --map output=COLUMN.", window="Choose its column.")
            row.refuse(Message("the output could be any of {0}. {1}", listed(usual), cure))
        return usual[0]

    def layout_of(self, row: TableRow) -> ColumnLayout:
        """Return the layout of a row, or refuse a row that lacks a column."""
        keys = tuple(row.cells)
        return self._layouts.get(keys) or self._layouts.setdefault(keys, self._layout(row))
