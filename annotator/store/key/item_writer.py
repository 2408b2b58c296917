"""Writes new items and outputs, and the metadata, gold and suggestions of those that a study has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from json.encoder import encode_basestring
from typing import Any

from annotator.model.runs import OutputDetails
from annotator.model.values import to_json
from annotator.store import contents, parts, row_batches
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.items import Item, Output
from annotator.store.key.tombstones import last_number

_ITEMS_AT_ONCE = 1024
_CHARACTERS_AT_ONCE = 4_000_000
_HASHES = 2**23
_IDS_PER_LOOKUP = 8  # So many ids can be read in the time that it takes to look one up.
_ITEM_COLUMNS = ("id", "name", "content", "metadata", "gold", "suggestions", "paths", "source", "position", "place")
_OUTPUT_COLUMNS = ("content", "item", "system", "run", "metadata", "path", "place", "sample")


@dataclass(slots=True)
class NewOutput:
    """An output on its way into a study."""

    details: OutputDetails
    body: Stored
    path: str | None  # Of a medium, as the data file gave it.

    def row(self, item: int, content: int, place: str, last_sample: int) -> tuple[object, ...]:
        """Return its `_OUTPUT_COLUMNS`. `last_sample` is the highest that its system has in the item, or 1.

        A sample keeps a system's outputs of one item apart. It is 1 for the output that has no run.
        """
        details = self.details
        metadata = to_json(details.metadata) if details.metadata else "{}"
        sample = last_sample + 1 if details.run else 1
        return content, item, details.system, details.run, metadata, self.path, place, sample


@dataclass(slots=True)
class NewItem:
    """An item on its way into a study."""

    name: str
    fields: Mapping[str, Stored]
    outputs: Sequence[NewOutput]
    metadata: Mapping[str, Any]
    gold: Mapping[str, Any]
    suggestions: Mapping[str, Any]
    paths: Mapping[str, str]
    position: int
    place: str


def _json(mapping: Mapping[str, Any]) -> str:
    """Return what `to_json` does, twice as fast for the usual object, which holds strings only."""
    pairs = []
    for key, value in mapping.items():
        if type(value) is not str or type(key) is not str:
            return to_json(mapping)
        pairs.append(f"{encode_basestring(key)}:{encode_basestring(value)}")
    return f"{{{','.join(pairs)}}}"


class ItemWriter:
    """Writes new items, many at a time. Nothing else may add contents until it is flushed."""

    def __init__(self, file: File, source: int) -> None:
        self._file = file
        self._source = source
        self._items: dict[str, tuple[object, ...]] = {}  # By the id that users know.
        self._outputs: list[tuple[object, ...]] = []
        self._bodies: list[tuple[int, str]] = []
        self._first_item = 0
        self._first_content = 0
        self._characters = 0
        # A clear byte at an id's hash saves looking the id up. The study's ids are read once that pays.
        self._met_hashes: bytearray | None = None
        self._lookups_left = items.last_item(file) // _IDS_PER_LOOKUP

    def named(self, name: str) -> Item | None:
        """Return the item with this id, whether it is written already or waits. Ask this before adding an item."""
        if self._met_hashes is None:
            self._count_lookup()
        if self._met_hashes is not None:
            place = hash(name) % _HASHES
            if not self._met_hashes[place]:
                self._met_hashes[place] = 1
                return None
        if name not in self._items and not items.exists(self._file, name):
            return None
        self.flush()
        return items.named(self._file, name)

    def _count_lookup(self) -> None:
        """Note the hashes of all ids, once looking ids up has cost as much as that does."""
        self._lookups_left -= 1
        if self._lookups_left < 0:
            self.flush()
            self._met_hashes = bytearray(_HASHES)
            for name in items.names(self._file):
                self._met_hashes[hash(name) % _HASHES] = 1

    def add(self, item: NewItem) -> int:
        """Add an item with its outputs, and return its number."""
        if not self._items:
            self._first_item = self._file.value(f"SELECT {last_number('items')}") + 1
            self._first_content = self._file.value("SELECT coalesce(max(id), 0) FROM contents") + 1
        number = self._first_item + len(self._items)
        self._items[item.name] = (
            number,
            item.name,
            self._add_content(_json(item.fields)),
            _json(item.metadata) if item.metadata else "{}",
            _json(item.gold) if item.gold else "{}",
            _json(item.suggestions) if item.suggestions else "{}",
            _json(item.paths) if item.paths else "{}",
            self._source,
            item.position,
            item.place,
        )
        if item.outputs:
            self._add_outputs(number, item)
        if len(self._items) >= _ITEMS_AT_ONCE or self._characters > _CHARACTERS_AT_ONCE:
            self.flush()
        return number

    def _add_content(self, body: str) -> int:
        content = self._first_content + len(self._bodies)
        self._bodies.append((content, body))
        self._characters += len(body)
        return content

    def _add_outputs(self, number: int, item: NewItem) -> None:
        last_samples: dict[str, int] = {}
        for output in item.outputs:
            system = output.details.system
            last_sample = last_samples.get(system, 1)
            self._outputs.append(output.row(number, self._add_content(to_json(output.body)), item.place, last_sample))
            if output.details.run:
                last_samples[system] = last_sample + 1

    def flush(self) -> None:
        """Write the items that wait."""
        if not self._items:
            return
        row_batches.write(self._file, "INSERT INTO contents (id, body) {rows}", self._bodies)
        parts.record(self._file, self._bodies)
        row_batches.insert_rows(self._file, "items", _ITEM_COLUMNS, list(self._items.values()))
        row_batches.insert_rows(self._file, "outputs", _OUTPUT_COLUMNS, self._outputs)
        self._items = {}
        self._outputs = []
        self._bodies = []
        self._characters = 0


def add_output(file: File, item: int, output: NewOutput, place: str = "") -> None:
    """Add a system's output to an item, whose units then have to be drawn again."""
    sql = "SELECT coalesce(max(sample), 1) FROM outputs WHERE item = ? AND system = ?"
    last_sample = file.value(sql, item, output.details.system) if output.details.run else 1
    row = output.row(item, contents.add(file, output.body), place, last_sample)
    row_batches.insert_rows(file, "outputs", _OUTPUT_COLUMNS, [row])
    file.run("UPDATE items SET planned = 0 WHERE id = ? AND planned", item)


def annotate(file: File, item: Item) -> None:
    """Store an item's metadata, gold and suggestions."""
    sql = "UPDATE items SET metadata = ?, gold = ?, suggestions = ? WHERE id = ?"
    file.run(sql, to_json(item.metadata), to_json(item.gold), to_json(item.suggestions), item.id)


def set_output_metadata(file: File, output: Output, metadata: Mapping[str, Any]) -> None:
    """Replace the metadata of an output."""
    file.run("UPDATE outputs SET metadata = ? WHERE id = ?", to_json(metadata), output.id)
