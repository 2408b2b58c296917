"""Adds the rows of one source to a study: each as a new item, or to the item that it stands for."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, NoReturn

from annotator.base.messages import Cure, Message, joined
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted
from annotator.formats.table import cell_grid, folder, table_reader
from annotator.formats.table.rows import OnBad, RowError, TableRow, raising
from annotator.lead.core.settings import Settings
from annotator.lead.ingest import (
    flat_chats,
    item_parts,
    item_sample,
    part_limit,
    row_values,
)
from annotator.lead.ingest.empty_items import EmptyItems
from annotator.lead.ingest.erased_rows import ErasedRowFilter
from annotator.lead.ingest.item_extension import UPDATE, ItemExtension
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.layout_recorder import LayoutRecorder
from annotator.lead.ingest.output_join import Joiner
from annotator.lead.ingest.output_metadata import OutputColumns
from annotator.lead.ingest.output_names import OutputNames
from annotator.lead.ingest.path_guard import PathGuard
from annotator.lead.ingest.rejected_rows import Rejects
from annotator.lead.ingest.row_values import RowValues
from annotator.lead.ingest.rows_without_items import RowsWithoutItems
from annotator.lead.ingest.updates.cell_comparison import CellComparison
from annotator.lead.ingest.updates.row_matching import RespelledIds, RowMatcher
from annotator.model.corrections import ValueGroup
from annotator.model.results import Added
from annotator.model.settings import Kind, Show
from annotator.model.sources import Join, Source
from annotator.model.values import SLOTS
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import item_writer, items, ledger, remedies
from annotator.store.key.item_writer import NewItem
from annotator.store.key.items import Item

if TYPE_CHECKING:
    from annotator.lead.ingest.updates.sheet_update import SheetUpdate

ReadRows = Callable[[Source, OnBad], Iterable[ItemRow]]
_sorted_json = json.JSONEncoder(sort_keys=True).encode


def quietly(source: Source) -> OnBad:
    """Return what to do with a bad row while looking ahead. One that is skipped is set aside when it is met again."""
    return (lambda _: None) if source.skip_bad else raising


def _starts_with_run(rows: Iterable[ItemRow]) -> bool:
    return any(output.run for row in islice(rows, 1) for output in row.details.values())


class SourceAdder:
    """Adds the rows of one source."""

    def __init__(
        self,
        file: File,
        study_settings: Settings,
        source: Source,
        added: Added,
        output_columns: OutputColumns,
        drawn: item_sample.Drawn | None,
        update: SheetUpdate | None,
        comparison: CellComparison,
    ) -> None:
        self._file = file
        self._form = study_settings.form
        self._source = source
        self._added = added
        self._output_columns = output_columns
        self._output_names = OutputNames(file, output_columns)
        self._last_known = items.last_item(file)
        self.left_out: Counter[str] = Counter()  # Of the transcripts.
        self._controls = study_settings.controls
        self._drawn = drawn
        self._update = update
        self._matcher: RowMatcher | None = None
        self._respelled: RespelledIds | None = None
        self._values = RowValues(file, study_settings, source)
        self._extension = ItemExtension(file, source, added, comparison, output_columns)
        form = study_settings.form
        self._kinds = {field.name: field.kind for field in form.fields}
        self._required = dict.fromkeys(field.name for field in form.fields if field.required).keys()  # An ordered set.
        self._media = frozenset(name for name, kind in self._kinds.items() if kind.is_media)
        self._stored_apart = self._media | {name for name, kind in self._kinds.items() if kind is Kind.CHAT}
        self._output_kind = form.outputs.kind if form.outputs else Kind.TEXT
        self._outputs_apart = self._output_kind.is_media or self._output_kind is Kind.CHAT
        self._path_guard = PathGuard(form, source)
        self._flat_chats = flat_chats.FlatChats(file, has_chats=bool(item_parts.chats_in(form)))
        self._erased = ErasedRowFilter(file)
        self._empty_items = EmptyItems(form)
        self._without_items = RowsWithoutItems()
        self._by_system = source.by_system
        self._joiner = Joiner(file, source, self._media) if source.joins else None
        digest = table_reader.fingerprint(source) if source.in_memory or source.path.exists() else ""
        self._source_number = ledger.add_source(file, source.path.name, digest, drawn.record() if drawn else None)
        self._has_media = bool(self._stored_apart or self._outputs_apart)  # A transcript can have images.
        self._writer = item_writer.ItemWriter(file, self._source_number)
        self._recorder = LayoutRecorder(file, form, source, self._source_number, has_media=self._has_media)

    def add_rows(self, read: ReadRows, rejects: Rejects) -> int:
        """Add every row, and return the number of empty cells that were taken for no output."""
        source = self._source
        added = self._added
        joiner = self._joiner
        if joiner and source.join is Join.LINE:
            skipped: list[RowError] = []
            good_rows = sum(1 for _ in read(source, skipped.append if source.skip_bad else raising))
            joiner.align(good_rows + len(skipped))
        elif joiner and source.join is not Join.TEXT:
            joiner.find_key(read(source, quietly(source)))
        elif not joiner:
            self._matcher = self._match_rows(read)
            if self._update:
                self._respelled = RespelledIds(self._file, read(source, quietly(source)))
        if items.last_output(self._file) and (source.run_column or _starts_with_run(read(source, quietly(source)))):
            with self._file.trying():  # The rows' media are stored to be compared.
                self._output_names.find_earlier_runs(self._rows_of_known_items(read))
        before = (added.items, added.outputs)
        bad = rejects.add if source.skip_bad else raising
        unread = 0

        def unreadable(error: RowError) -> None:
            nonlocal unread
            unread += 1
            bad(error)

        # The media of a row that is then refused must not stay.
        undoable = source.skip_bad and self._has_media
        empty = 0
        rows = 0
        last = 0
        understood = ""
        for rows, item in enumerate(read(source, unreadable), 1):
            item.position = item.position or rows
            last = item.position
            understood = understood or item.understood
            if not rows % items.CHUNK:
                advance()
            self._without_items.note_blanks_above(item.row)
            if self._drawn and item not in self._drawn:
                continue
            try:
                if undoable:
                    with self._file.writing():
                        self._add_row(item)
                        self._writer.flush()
                else:
                    self._add_row(item)
            except RowError as error:
                bad(error)
            else:
                rejects.any_good = True
                empty += item.empty_cells
                if item.left_out:
                    self.left_out += item.left_out
        self._path_guard.finish()
        self._writer.flush()
        self._report(understood)
        if (added.items, added.outputs) == before and not self._extension.annotated:
            ledger.drop_source(self._file, self._source_number)  # It held nothing new.
        else:
            self._recorder.finish()
            ledger.set_rows(self._file, self._source_number, max(last, rows + unread))
            ledger.record(self._file, "add", file=source.path.name)
        return empty

    def _match_rows(self, read: ReadRows) -> RowMatcher | None:
        """Match the rows to the study's items by their content, if they have no ids and may stand for some."""
        source = self._source
        has_media = self._media or self._output_kind.is_media  # Another file can have the path of a known one.
        if not items.count(self._file) or (has_media and not self._update):
            return None
        rows = iter(read(source, quietly(source)))
        first = next(rows, None)
        if first is None or first.name or first.id_column:
            return None
        return RowMatcher(self._file, chain([first], rows), by_system=self._by_system, updating=bool(self._update))

    def _known_name(self, item: ItemRow, made_id: str) -> str | None:
        """Return the id of the item that a row without an id stands for. Refuse a row that may be a correction."""
        matcher = self._matcher
        if not matcher:
            return None
        if name := matcher.same_item(item):
            return name
        if items.exists(self._file, made_id):  # The row is as it was added, and its item was corrected since.
            return made_id
        name = matcher.corrected_item(item)
        if name and not self._update and matcher.mostly_known:
            cure = "If it is a new item, add it from a file of its own."
            item.row.refuse(Message("it looks like the item {0}, changed. {1} {2}", quoted(name), cure, UPDATE))
        if not self._update:
            return None
        if not name and (resembled := matcher.resembled_item(item)):
            item.row.refuse(
                f"it may be a new item, or a correction of the item {quoted(resembled)}, and has no id to tell by. "
                "Export the items, which gives them ids, and correct that file."
            )
        return name

    def _report(self, understood: str) -> None:
        """Say how the source was read, and what was left out of it."""
        source = self._source
        added = self._added
        joiner = self._joiner
        added.notices += self._without_items.notices()
        added.notices += self._empty_items.notices()
        added.notices += self._erased.finish()
        added.notices += self._output_names.notices()
        added.notices += self._flat_chats.notices()
        if joiner:
            added.notices += joiner.notices()
            added.unjoined += joiner.unjoined
        if not understood:
            return
        if source.path.is_dir() and (others := folder.passed_over(source.path)):
            added.notices.append(
                f"Left out {count(len(others), 'file')} of {source.path.name}, of no kind that can be shown: "
                f"{listed(others, 5)}."
            )
            added.notices += folder.video_notes(source.path)
        whose = f"; outputs of {quoted(source.system)}" if source.system else ""
        joined = f", joined by {joiner.words}" if joiner and joiner.words else ""
        added.understood.append(f"Read {source.path} as {table_reader.described(source)}: {understood}{whose}{joined}.")
        added.notices += table_reader.encoding_notes(source)

    def _rows_of_known_items(self, read: ReadRows) -> Iterator[tuple[ItemRow, Item, dict[str, Stored]]]:
        """Yield each row whose item the study has, with that item and the row's outputs. A bad row is met again."""
        joiner = self._joiner and self._joiner.rehearsal()
        for row in read(self._source, quietly(self._source)):
            item = replace(row, metadata=dict(row.metadata))
            with suppress(RowError):
                name, _, outputs = self._identify(item, joiner)
                if name and (known := items.named(self._file, name)):
                    yield item, known, outputs

    def _identify(
        self, item: ItemRow, joiner: Joiner | None
    ) -> tuple[str | None, dict[str, Stored], dict[str, Stored]]:
        """Return the id of a row's item, or None if it joins none, and its fields and outputs as they are stored."""
        row = item.row
        name = item.name
        if name and self._respelled:
            name = self._respelled.name_for(item, name)
        if joiner:
            name = joiner.name_for(item)
            if name is None:
                return None, {}, {}
            if joiner.how is Join.TEXT:
                item.fields = {}  # They matched, but for their spaces.
        fields: dict[str, Stored] = {}
        for field, kind in self._kinds.items():
            value = item.fields.get(field)
            if value or (value == "" and field in self._required):
                fields[field] = self._values.store(row, field, value, kind) if field in self._stored_apart else value
        outputs: dict[str, Stored] = {}
        for system, text in item.outputs.items():
            outputs[system] = (
                self._values.store(row, f"outputs.{system}", text, self._output_kind) if self._outputs_apart else text
            )
        if not name:
            made_id = self._made_id(item, fields, outputs)
            name = self._id_of_flat_item(item, fields, outputs) or self._known_name(item, made_id) or made_id
        if self._flat_chats.any:
            fields = self._flat_chats.as_stored(item, name, ValueGroup.FIELDS, fields)
            outputs = self._flat_chats.as_stored(item, name, ValueGroup.OUTPUTS, outputs)
        return name, fields, outputs

    def _made_id(self, item: ItemRow, fields: Mapping[str, Stored], outputs: Mapping[str, Stored]) -> str:
        parts = (fields,) if self._by_system and fields else (fields, outputs, item.other_cells)
        return hashlib.sha256(_sorted_json(parts).encode()).hexdigest()[:16]

    def _id_of_flat_item(
        self, item: ItemRow, fields: Mapping[str, Stored], outputs: Mapping[str, Stored]
    ) -> str | None:
        """Return the id that a row got before transcripts had steps, if the study has that item or has erased it."""
        if not self._flat_chats.any:
            return None
        flat_fields = flat_chats.flattened(item, ValueGroup.FIELDS, fields)
        name = self._made_id(item, flat_fields, flat_chats.flattened(item, ValueGroup.OUTPUTS, outputs))
        return name if self._flat_chats.has_item(name) or self._erased.has_id(name) else None

    def _add_row(self, item: ItemRow) -> None:
        """Add one row: as a new item, or to the item that has its id."""
        self._path_guard.check(item)
        row = item.row
        name, fields, outputs = self._identify(item, self._joiner)
        if name is None:
            return
        if self._form.has_parts and (problem := part_limit.problem(self._form, fields, outputs)):
            row.refuse(problem)
        known = self._writer.named(name)
        if outputs:
            self._output_names.check(item, known)
            outputs = self._output_names.match(item, known, outputs) if known else outputs
        if known and self._update and self._update.knows(known):
            self._correct(known, item, fields, outputs, self._update)
            return
        if not known and self._erased.stops_item(name, fields, outputs):
            return
        known = known and remedies.as_added(self._file, known)
        known_outputs = known.outputs if known else ()
        if self._controls.reference in fields:
            outputs = (
                self._values.make_controls(row, fields[self._controls.reference], {*outputs, *known_outputs}) | outputs
            )
        if outputs or known:
            self._check_room(row, {*outputs, *known_outputs})
        gold = self._values.checked_answers(item, "gold", known, fields, outputs) if item.given["gold"] else {}
        suggestions = (
            self._values.checked_answers(item, "suggestions", known, fields, outputs)
            if item.given["suggestions"]
            else {}
        )
        if known:
            is_from_own_row = self._by_system and known.id > self._last_known  # The row of another output made it.
            gaps = self._output_columns.gaps_filled(item, known) if is_from_own_row else {}
            differing = self._sort_cells(item, replace(known, metadata={**known.metadata, **gaps}) if gaps else known)
            self._extension.extend(known, item, fields, outputs, gold, suggestions, gaps)
            self._output_columns.take(item, known, differing)
            self._recorder.met(item, known, gold, suggestions)
            return
        if not self._required <= fields.keys():
            self._refuse_missing(row, next(name for name in self._required if name not in fields))
        metadata = self._output_columns.sort_first_row(item) if item.own_output or item.details else item.metadata
        paths = {name: item.fields[name] for name in fields if name in self._media} if self._media else {}
        new_outputs = row_values.new_outputs(item, outputs) if outputs else ()
        new = NewItem(name, fields, new_outputs, metadata, gold, suggestions, paths, item.position, row.place)
        self._recorder.made(item, self._writer.add(new), name, gold, suggestions)
        self._empty_items.note(item)
        self._added.items += 1
        self._added.outputs += len(outputs)

    def _sort_cells(self, item: ItemRow, known: Item) -> list[str]:
        """Give a row's output the cells that describe it, and return the columns in which it differs from its item."""
        differing = self._output_columns.differing(item, known) if item.spans else []
        self._output_columns.give_to_output(item, known, differing)
        return differing

    def _check_room(self, row: TableRow, systems: set[str]) -> None:
        outputs = self._form.outputs
        if outputs and outputs.show is Show.ALL and len(systems) > len(SLOTS):
            row.refuse(f'a task shows {len(SLOTS)} outputs at most. Set `show = "one"`, or add fewer systems.')

    def _correct(
        self,
        known: Item,
        item: ItemRow,
        fields: Mapping[str, Stored],
        outputs: Mapping[str, Stored],
        update: SheetUpdate,
    ) -> None:
        """Give a known item its new outputs, and note where the row differs from what it has."""
        file = self._file
        self._check_room(item.row, {*outputs, *known.outputs})
        fresh = {system: body for system, body in outputs.items() if system not in known.outputs}
        differing = self._sort_cells(item, known) if fresh or not item.spans else []
        self._writer.flush()
        with file.writing():  # A row that is refused and skipped leaves no output behind.
            for output in row_values.new_outputs(item, fresh):
                item_writer.add_output(file, known.id, output, item.row.place)
            (extended,) = items.numbered(file, [known.id]) if fresh else [known]
            differs = update.compare(extended, item, fields, outputs, is_new_output=bool(fresh))
        if fresh:
            self._output_columns.take(item, known, differing)
        if fresh and item.spans:
            self._recorder.met(item, known, known.gold, known.suggestions)
        self._added.outputs += len(fresh)
        self._added.unchanged += not (differs or fresh)

    @staticmethod
    def _refuse_missing(row: TableRow, field: str) -> NoReturn:
        columns = listed(column for column, value in row.cells.items() if value is not None)
        cure = Cure(
            "Name its column with --map {0}=COLUMN, or set `required = false`", field, window="Choose its column"
        )
        problem = Message("the field {0} is missing. {1}; the row has {2}.", quoted(field), cure, columns)
        row.refuse(problem if row.typed else joined([problem, cell_grid.NO_HEADER]))
