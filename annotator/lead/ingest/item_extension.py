"""Gives a known item what a later row adds to it, and refuses a row that would change it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from annotator.base.messages import Cure, joined
from annotator.base.words import quoted
from annotator.lead.ingest import output_names, row_values
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.output_metadata import OutputColumns
from annotator.lead.ingest.updates.cell_comparison import CellComparison
from annotator.lead.ingest.updates.row_matching import MADE_ID
from annotator.model.corrections import ValueGroup, of_output
from annotator.model.results import Added
from annotator.model.sources import Source
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import item_writer, items
from annotator.store.key.items import Item

UPDATE = Cure("To correct the item, add the file with --update.", window="Or correct the item under Data > Items.")
# What a message calls each part, and what the lead has to tell apart.
_WORDS = {
    ValueGroup.FIELDS: ("field", "each item an id"),
    ValueGroup.OUTPUTS: ("output of", "each version of a system a name"),
    ValueGroup.METADATA: ("metadata", "each item an id"),
    ValueGroup.OUTPUT_METADATA: ("metadata", "each version of a system a name"),
    ValueGroup.SUGGESTIONS: ("suggestion for", "each item an id"),
    ValueGroup.GOLD: ("gold for", "each item an id"),
}


def _has_made_id(known: Item, item: ItemRow) -> bool:
    """Tell whether a row's item goes by a hash of its content, which the lead cannot find in any file."""
    return not item.name and bool(MADE_ID.fullmatch(known.name))


class ItemExtension:
    """Extends known items with the rows of one source."""

    def __init__(
        self, file: File, source: Source, added: Added, comparison: CellComparison, output_columns: OutputColumns
    ) -> None:
        self._file = file
        self._by_system = source.by_system
        self._added = added
        self._has_runs = source.run_column is not None
        self._output_columns = output_columns
        self._last_output = items.last_output(file)
        self._comparison = comparison
        self._last_known = items.last_item(file)
        self.annotated = False  # Whether an item or an output got metadata, gold or suggestions.

    def _accepted(
        self, known: Item, item: ItemRow, part: ValueGroup, old: Mapping[str, Any], new: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Return a row's values of a part, but none that a correction removed. Refuse a row that changes one."""
        comparison = self._comparison
        for name, value in new.items():
            if name in old and comparison.differs(known, part, name, old[name], value):
                if part in (ValueGroup.OUTPUTS, ValueGroup.OUTPUT_METADATA):
                    self._refuse_repeat(known, item)
                what, cure = _WORDS[part]
                place = items.place(self._file, known.id, name if part is ValueGroup.OUTPUTS else None)
                if _has_made_id(known, item):
                    problem = f"it is the same item as {place}, but has another {what} {quoted(name)}."
                else:
                    problem = (
                        f"the id {quoted(known.name)} is taken by an item with another {what} {quoted(name)}, "
                        f"from {place}."
                    )
                problem += f" Give {cure} of its own."
                item.row.refuse(joined([problem, UPDATE if known.id <= self._last_known else ""]))
        return {
            name: value
            for name, value in new.items()
            if name in old or not comparison.is_outdated(known, part, name, None, value)
        }

    def _refuse_repeat(self, known: Item, item: ItemRow) -> None:
        """Refuse a row with one output, if an earlier row of the same source had that output's name."""
        name = item.own_output or ""
        if not (item.spans and name in known.outputs and known.outputs[name].id > self._last_output):
            return
        place = items.place(self._file, known.id, name)
        which = "this item" if _has_made_id(known, item) else f"the item {quoted(known.name)}"
        problem = f"{quoted(name)} has another row for {which}, at {place}."
        if self._has_runs:
            item.row.refuse(f"{problem} Give each run a name of its own, and each item an id of its own.")
        item.row.refuse(joined([problem, output_names.run_cure(item), "If not, give each item an id of its own."]))

    def _output_metadata(self, known: Item, item: ItemRow) -> dict[str, dict[str, Any]]:
        """Return the whole metadata of each known output to which a row adds some. Refuse a row that changes any."""
        extended = {}
        for name, details in item.details.items():
            if not (details.metadata and name in known.outputs and name in item.outputs):
                continue
            output = known.outputs[name]
            stored = output.metadata
            had = stored
            if item.spans and output.id > self._last_output:
                had = dict.fromkeys(details.metadata) | {**known.metadata, **stored}
            elif item.spans and details.metadata.keys() - stored.keys():
                had = self._output_columns.noted_cells(known).get(name, {}) | stored
            old = {of_output(key, name): value for key, value in had.items()}
            new = {of_output(key, name): value for key, value in details.metadata.items()}
            accepted = self._accepted(known, item, ValueGroup.OUTPUT_METADATA, old, new)
            lacking = [key for key in details.metadata if key not in stored and of_output(key, name) in accepted]
            if lacking:
                extended[name] = stored | {key: had.get(key, details.metadata[key]) for key in lacking}
        return extended

    def extend(
        self,
        known: Item,
        item: ItemRow,
        fields: Mapping[str, Stored],
        outputs: Mapping[str, Stored],
        gold: Mapping[str, Any],
        suggestions: Mapping[str, Any],
        gaps: Mapping[str, Any],
    ) -> None:
        """Give a known item new outputs, metadata, gold and suggestions. What it has already never changes.

        `gaps` has the cells of an output's row that the item's earlier rows left empty.
        """
        file = self._file
        metadata = {} if self._by_system else item.metadata
        had_outputs = {
            name: contents.body(file, output.content) for name, output in known.outputs.items() if name in outputs
        }
        had_fields = dict.fromkeys(fields) | contents.body(file, known.content) if fields else {}
        self._accepted(known, item, ValueGroup.FIELDS, had_fields, fields)
        self._accepted(known, item, ValueGroup.OUTPUTS, had_outputs, outputs)
        metadata = self._accepted(known, item, ValueGroup.METADATA, known.metadata, metadata)
        suggestions = self._accepted(known, item, ValueGroup.SUGGESTIONS, known.suggestions, suggestions)
        gold = self._accepted(known, item, ValueGroup.GOLD, known.gold, gold)
        output_metadata = self._output_metadata(known, item)
        for name, values in output_metadata.items():
            item_writer.set_output_metadata(file, known.outputs[name], values)
            self.annotated = True
        fresh = {system: body for system, body in outputs.items() if system not in known.outputs}
        for output in row_values.new_outputs(item, fresh):
            item_writer.add_output(file, known.id, output, item.row.place)
        self._added.outputs += len(fresh)
        kept = known.metadata
        if item.output_cells and not item.spans:  # An earlier release kept these cells with the item.
            kept = {key: value for key, value in kept.items() if (key, value) not in item.output_cells.items()}
        extended = {**metadata, **kept, **gaps}, {**gold, **known.gold}, {**suggestions, **known.suggestions}
        if extended != (known.metadata, known.gold, known.suggestions):
            all_metadata, all_gold, all_suggestions = extended
            item_writer.annotate(
                file, replace(known, metadata=all_metadata, gold=all_gold, suggestions=all_suggestions)
            )
            self.annotated = True
        elif not (fresh or output_metadata):
            self._added.unchanged += 1
