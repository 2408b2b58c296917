"""Items and their outputs."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from json.encoder import encode_basestring
from typing import Any

from annotator.base.progress import advance
from annotator.model.tasks import Task
from annotator.model.values import answers_from_json, to_json
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key.tombstones import last_number

CHUNK = 500  # Items read at once.
_ADD_OUTPUT = "INSERT INTO outputs (item, system, content, path, place) VALUES (?, ?, ?, ?, ?)"
_EXCLUDED = """
    SELECT item FROM (SELECT item, deed, max(number) FROM marks WHERE deed IN ('excluded', 'included') GROUP BY item)
    WHERE deed = 'excluded'
"""


@dataclass(frozen=True, slots=True)
class Output:
    id: int
    system: str
    content: int
    path: str | None  # Of a medium, as the data file gave it.
    planned: bool  # Whether it was there when the item's units were last drawn.


@dataclass(frozen=True, slots=True)
class Item:
    id: int
    name: str  # The id that users know.
    content: int
    metadata: Mapping[str, Any]
    gold: Mapping[str, Any]
    suggestions: Mapping[str, Any]
    paths: Mapping[str, str]
    planned: bool  # Whether its units were drawn since it last gained an output.
    outputs: Mapping[str, Output]  # By system, in order of name.


def _load(file: File, condition: str, *parameters: object) -> list[Item]:
    rows = file.rows(
        f"SELECT id, name, content, metadata, gold, suggestions, paths, planned FROM items WHERE {condition}",
        *parameters,
    )
    if not rows:
        return []
    outputs: dict[int, list[Output]] = defaultdict(list)
    sql = "SELECT item, id, system, content, path, planned FROM outputs WHERE item IN (SELECT value FROM json_each(?))"
    for item, *output in file.rows(sql, to_json([row[0] for row in rows])):
        outputs[item].append(Output(*output))
    return [
        Item(
            item,
            name,
            content,
            json.loads(metadata) if metadata != "{}" else {},
            answers_from_json(gold) if gold != "{}" else {},
            answers_from_json(suggestions) if suggestions != "{}" else {},
            json.loads(paths) if paths != "{}" else {},
            bool(planned),
            {output.system: output for output in sorted(outputs[item], key=lambda output: output.system)},
        )
        for item, name, content, metadata, gold, suggestions, paths, planned in rows
    ]


def every(file: File, *, only_unplanned: bool = False) -> Iterator[Item]:
    last = 0
    total = file.value("SELECT max(id) FROM items")
    while found := _load(file, "id > ? AND NOT (? AND planned) ORDER BY id LIMIT ?", last, only_unplanned, CHUNK):
        yield from found
        last = found[-1].id
        advance(last, total)


def numbers(file: File) -> list[int]:
    return [item for (item,) in file.rows("SELECT id FROM items ORDER BY id")]


def numbered(file: File, numbers: Sequence[int]) -> list[Item]:
    return _load(file, "id IN (SELECT value FROM json_each(?)) ORDER BY id", to_json(list(numbers)))


def systems_of_each(file: File) -> Iterator[tuple[int, str, frozenset[str]]]:
    """The number, the id and the systems of each item that the lead has not excluded."""
    sql = """
        SELECT id, name, (SELECT json_group_array(system) FROM outputs WHERE item = i.id)
        FROM items i WHERE id > ? ORDER BY id LIMIT 20000
    """
    out = excluded(file)
    last = 0
    parsed = cache(lambda names: frozenset(json.loads(names)))
    while rows := file.rows(sql, last):
        advance()
        yield from ((item, name, parsed(names)) for item, name, names in rows if item not in out)
        last = rows[-1][0]


def given_out(file: File) -> set[int]:
    return {item for (item,) in file.rows("SELECT DISTINCT item FROM units WHERE planned")}


def excluded(file: File) -> set[int]:
    return {item for (item,) in file.rows(_EXCLUDED)}


def named(file: File, name: str) -> Item | None:
    return next(iter(_load(file, "name = ?", name)), None)


def of_unit(file: File, unit: int) -> Item | None:
    return next(iter(_load(file, "id = (SELECT item FROM units WHERE id = ?)", unit)), None)


def count(file: File) -> int:
    return int(file.value("SELECT count(*) FROM items"))


def systems(file: File) -> list[str]:
    sql = """
        WITH RECURSIVE each (name) AS (
            SELECT min(system) FROM outputs
            UNION ALL SELECT (SELECT min(system) FROM outputs WHERE system > name) FROM each WHERE name IS NOT NULL
        )
        SELECT name FROM each WHERE name IS NOT NULL
    """
    return [system for (system,) in file.rows(sql)]


def metadata(file: File) -> dict[str, dict[str, Any]]:
    """Of every item, by its id."""
    sql = """
        SELECT max(id), '{' || group_concat(json_quote(name) || ':' || metadata) || '}'
        FROM (SELECT id, name, metadata FROM items WHERE id > ? ORDER BY id LIMIT 5000)
    """
    found: dict[str, dict[str, Any]] = {}
    last = 0
    text = "{}"
    while last is not None:
        advance()
        found |= json.loads(text)
        last, text = file.rows(sql, last)[0]
    return found


def exists(file: File, name: str) -> bool:
    return bool(file.rows("SELECT 1 FROM items WHERE name = ?", name))


def place(file: File, item: int, system: str | None = None) -> str:
    """Where an item, or one of its outputs, stood in its file."""
    if system is None:
        return str(file.value("SELECT place FROM items WHERE id = ?", item))
    return str(file.value("SELECT place FROM outputs WHERE item = ? AND system = ?", item, system))


def by_position(file: File, sha256: str) -> dict[int, str]:
    sql = "SELECT position, name FROM items WHERE source IN (SELECT id FROM sources WHERE sha256 = ?)"
    return dict(file.rows(sql, sha256))


def fields_of_each(file: File) -> Iterator[tuple[str, dict[str, Stored]]]:
    """As they were added, before any mask."""
    sql = """
        SELECT i.id, name, body FROM items i JOIN contents c ON c.id = coalesce(
            (SELECT original FROM remedies WHERE item = i.id AND output IS NULL ORDER BY number LIMIT 1), i.content
        )
        WHERE i.id > ? ORDER BY i.id LIMIT ?
    """
    last = 0
    while rows := file.rows(sql, last, CHUNK):
        advance()
        yield from ((name, json.loads(body)) for _, name, body in rows)
        last = rows[-1][0]


def lacking(file: File, system: str) -> list[str]:
    sql = (
        "SELECT name FROM items i WHERE NOT EXISTS (SELECT 1 FROM outputs WHERE item = i.id AND system = ?) ORDER BY id"
    )
    return [name for (name,) in file.rows(sql, system)]


def _json(value: Any) -> str:
    """As `to_json`, and twice as fast for the usual object, which holds strings only."""
    if type(value) is not dict:
        return to_json(value)
    try:
        return (
            "{" + ",".join([f"{encode_basestring(key)}:{encode_basestring(one)}" for key, one in value.items()]) + "}"
        )
    except TypeError:
        return to_json(value)


class ItemWriter:
    """New items, written many at a time. Nothing else may add contents until it is flushed."""

    _ITEMS = 500
    _CHARACTERS = 4_000_000
    _HASHES = 2**23

    def __init__(self, file: File, source: int) -> None:
        self._file = file
        self._source = source
        self._names: set[str] = set()
        # In a study that was empty, a clear byte at an id's hash saves looking the id up.
        self._maybe = None if file.rows("SELECT 1 FROM items LIMIT 1") else bytearray(self._HASHES)
        self._contents: list[tuple[int, str]] = []
        self._items: list[tuple[object, ...]] = []
        self._outputs: list[tuple[object, ...]] = []
        self._item = self._content = self._size = 0

    def named(self, name: str) -> Item | None:
        """The item with this id, whether it is written or waits."""
        if self._maybe and not self._maybe[hash(name) % self._HASHES]:
            return None
        if name not in self._names and not exists(self._file, name):
            return None
        self.flush()
        return named(self._file, name)

    def _hold(self, body: object) -> int:
        self._content += 1
        self._contents.append((self._content, text := _json(body)))
        self._size += len(text)
        return self._content

    def add(
        self,
        name: str,
        fields: Mapping[str, Stored],
        about: tuple[Mapping[str, Any], ...],
        outputs: Iterable[tuple[str, Stored, str | None]],
        position: int,
        place: str,
    ) -> int:
        """`about` is the metadata, gold, suggestions and paths. An output is its system, body and path."""
        if not self._items:
            self._item = self._file.value(f"SELECT {last_number('items')}")
            self._content = self._file.value("SELECT max(id) FROM contents") or 0
        item = self._item = self._item + 1
        self._names.add(name)
        if self._maybe:
            self._maybe[hash(name) % self._HASHES] = 1
        texts = [_json(one) if one else "{}" for one in about]
        self._items.append((item, name, self._hold(fields), *texts, self._source, position, place))
        for system, body, path in outputs:
            self._outputs.append((item, system, self._hold(body), path, place))
        if len(self._items) >= self._ITEMS or self._size > self._CHARACTERS:
            self.flush()
        return item

    def flush(self) -> None:
        if not self._items:
            return
        columns = "id, name, content, metadata, gold, suggestions, paths, source, position, place"
        self._file.run_many("INSERT INTO contents (id, body) VALUES (?, ?)", self._contents)
        self._file.run_many(f"INSERT INTO items ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", self._items)
        self._file.run_many(_ADD_OUTPUT, self._outputs)
        self._names = set()
        self._contents = []
        self._items = []
        self._outputs = []
        self._size = 0


def annotate(file: File, item: Item) -> None:
    sql = "UPDATE items SET metadata = ?, gold = ?, suggestions = ? WHERE id = ?"
    file.run(sql, *map(to_json, (item.metadata, item.gold, item.suggestions)), item.id)


def task(file: File, item: Item, order: Sequence[str], task_id: str = "") -> Task:
    """The item as a task with these systems in its slots shows it."""
    return contents.task(file, task_id, item.content, [item.outputs[system].content for system in order])


def add_output(file: File, item: int, system: str, body: Stored, path: str | None, place: str = "") -> None:
    file.run(_ADD_OUTPUT, item, system, contents.add(file, body), path, place)
    file.run("UPDATE items SET planned = 0 WHERE id = ? AND planned", item)


def set_planned(file: File, item: int) -> None:
    file.run("UPDATE items SET planned = 1 WHERE id = ?", item)
    file.run("UPDATE outputs SET planned = 1 WHERE item = ?", item)
