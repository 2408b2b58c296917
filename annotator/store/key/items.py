"""Reads items and their outputs."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import Any

from annotator.base.progress import advance
from annotator.model.parts import Each
from annotator.model.runs import RUN_SEPARATOR, OutputDetails, output_name
from annotator.model.tasks import Task
from annotator.model.transcript_view import WHOLE
from annotator.model.values import answers_from_json, to_json
from annotator.store import contents, parts
from annotator.store.contents import Stored
from annotator.store.file import File

CHUNK = 500  # Items read at once.
OUTPUT_NAME = f"iif(run = '', system, system || '{RUN_SEPARATOR}' || run)"  # `output_name`, for a query of outputs.
_EXCLUDED = """
    SELECT item FROM (SELECT item, deed, max(number) FROM marks WHERE deed IN ('excluded', 'included') GROUP BY item)
    WHERE deed = 'excluded'
"""


@dataclass(slots=True)  # Not frozen, which would make it several times slower to build.
class Output:
    """What one system produced for an item."""

    id: int
    system: str
    content: int
    path: str | None  # Of a medium, as the data file gave it.
    planned: bool  # Whether it was there when the item's units were last drawn.
    run: str
    metadata_json: str

    @property
    def metadata(self) -> dict[str, Any]:
        """The data about this output that raters never see."""
        return dict(json.loads(self.metadata_json))

    @property
    def details(self) -> OutputDetails:
        """Its system, its run and its metadata."""
        return OutputDetails(self.system, self.run, self.metadata if self.metadata_json != "{}" else {})


@dataclass(slots=True)  # Not frozen, which would make it several times slower to build.
class Item:
    """An item with its outputs. `id` is its number within the study."""

    id: int
    name: str  # The id that users know.
    content: int
    metadata: Mapping[str, Any]
    gold: Mapping[str, Any]
    suggestions: Mapping[str, Any]
    paths: Mapping[str, str]
    planned: bool  # Whether its units were drawn since it last gained an output.
    outputs: Mapping[str, Output]  # By `output_name`, in order of name.
    part_counts: Mapping[int, Mapping[Each, int]] = field(default_factory=dict)  # By content.

    def count_parts(self, each: Each, output: str | None) -> int:
        """Return how many parts a field has, or the named output."""
        content = self.content if each.field or output is None else self.outputs[output].content
        return self.part_counts.get(content, {}).get(each, 0)

    @property
    def details(self) -> dict[str, OutputDetails]:
        """The details of the outputs that have a run or metadata, by name."""
        return {
            name: output.details for name, output in self.outputs.items() if output.run or output.metadata_json != "{}"
        }


def _load(file: File, condition: str, *parameters: object) -> list[Item]:
    rows = file.rows(
        f"SELECT id, name, content, metadata, gold, suggestions, paths, planned FROM items WHERE {condition}",
        *parameters,
    )
    if not rows:
        return []
    outputs: dict[int, dict[str, Output]] = defaultdict(dict)
    sql = f"""
        SELECT item, {OUTPUT_NAME}, id, system, content, path, planned, run, metadata FROM outputs
        WHERE item IN (SELECT value FROM json_each(?))
    """
    for item, name, *output in file.rows(sql, to_json([row[0] for row in rows])):
        outputs[item][name] = Output(*output)
    loaded = [
        # By position, which is quicker: this runs for every item of a study.
        Item(
            item,
            name,
            content,
            json.loads(metadata) if metadata != "{}" else {},
            answers_from_json(gold) if gold != "{}" else {},
            answers_from_json(suggestions) if suggestions != "{}" else {},
            json.loads(paths) if paths != "{}" else {},
            bool(planned),
            dict(sorted(outputs[item].items())),
        )
        for item, name, content, metadata, gold, suggestions, paths, planned in rows
    ]
    return _with_part_counts(file, loaded) if parts.sources(file) else loaded


def _with_part_counts(file: File, loaded: list[Item]) -> list[Item]:
    contents_of = [[item.content, *(output.content for output in item.outputs.values())] for item in loaded]
    counts = parts.counts(file, chain.from_iterable(contents_of))
    return [
        replace(item, part_counts={content: counts[content] for content in own if content in counts})
        for item, own in zip(loaded, contents_of, strict=True)
    ]


def every(file: File, *, only_unplanned: bool = False) -> Iterator[Item]:
    """Yield all items in the order of their numbers, or only those whose units are still to be drawn."""
    last = 0
    total = file.value("SELECT max(id) FROM items")
    while chunk := _load(file, "id > ? AND NOT (? AND planned) ORDER BY id LIMIT ?", last, only_unplanned, CHUNK):
        yield from chunk
        last = chunk[-1].id
        advance(last, total)


def numbers(file: File) -> list[int]:
    """Return the numbers of all items, in order."""
    return [item for (item,) in file.rows("SELECT id FROM items ORDER BY id")]


def numbered(file: File, numbers: Sequence[int]) -> list[Item]:
    """Return the items of these numbers, in the order of their numbers."""
    return _load(file, "id IN (SELECT value FROM json_each(?)) ORDER BY id", to_json(list(numbers)))


def systems_of_each(file: File) -> Iterator[tuple[int, str, frozenset[str]]]:
    """Yield the number, the id and the outputs' names of each item that the lead has not excluded."""
    sql = f"""
        SELECT id, name, (SELECT json_group_array({OUTPUT_NAME}) FROM outputs WHERE item = i.id)
        FROM items i WHERE id > ? ORDER BY id LIMIT 20000
    """
    excluded_items = excluded(file)
    last = 0
    parse_systems = cache(lambda names: frozenset(json.loads(names)))
    while rows := file.rows(sql, last):
        advance()
        yield from ((item, name, parse_systems(names)) for item, name, names in rows if item not in excluded_items)
        last = rows[-1][0]


def given_out(file: File) -> set[int]:
    """Return the items that have a planned unit."""
    return {item for (item,) in file.rows("SELECT DISTINCT item FROM units WHERE planned")}


def with_units(file: File, numbers: Iterable[int]) -> list[int]:
    """Return those of these items that have a unit."""
    sql = "SELECT DISTINCT item FROM units WHERE item IN (SELECT value FROM json_each(?))"
    return [item for (item,) in file.rows(sql, to_json(list(numbers)))]


def excluded(file: File) -> set[int]:
    """Return the items that the lead has excluded."""
    return {item for (item,) in file.rows(_EXCLUDED)}


def named(file: File, name: str) -> Item | None:
    """Return the item that users know by this id, if there is one."""
    return next(iter(_load(file, "name = ?", name)), None)


def numbers_and_systems(file: File, names: Iterable[str]) -> dict[str, tuple[int, str | None]]:
    """Return the number of each item with one of these ids, and its systems as JSON, or None if it has runs."""
    sql = """
        SELECT name, id, (SELECT iif(max(run != ''), NULL, json_group_array(system)) FROM outputs WHERE item = i.id)
        FROM items i WHERE name IN ({})
    """
    wanted = list(dict.fromkeys(names))
    rows = file.rows(sql.format(",".join("?" * len(wanted))), *wanted)
    return {name: (item, systems) for name, item, systems in rows}


def of_unit(file: File, unit: int) -> Item | None:
    """Return the item of a unit, if there is such a unit."""
    return next(iter(_load(file, "id = (SELECT item FROM units WHERE id = ?)", unit)), None)


def numbers_of_units(file: File, units: Iterable[int]) -> list[int]:
    """Return the numbers of the items that have these units, in order."""
    sql = "SELECT DISTINCT item FROM units WHERE id IN (SELECT value FROM json_each(?)) ORDER BY item"
    return [item for (item,) in file.rows(sql, to_json(list(units)))]


def count(file: File) -> int:
    """Count the items, with the excluded ones."""
    return int(file.value("SELECT count(*) FROM items"))


def systems(file: File) -> list[str]:
    """Return the names of all systems, in order."""
    sql = """
        WITH RECURSIVE each (name) AS (
            SELECT min(system) FROM outputs
            UNION ALL SELECT (SELECT min(system) FROM outputs WHERE system > name) FROM each WHERE name IS NOT NULL
        )
        SELECT name FROM each WHERE name IS NOT NULL
    """
    return [system for (system,) in file.rows(sql)]


def runs(file: File) -> dict[str, OutputDetails]:
    """Return the system and the run behind each output's name that has a run. Any other name is a system's own."""
    rows = file.rows("SELECT DISTINCT system, run FROM outputs WHERE run != ''")
    return {output_name(system, run): OutputDetails(system, run) for system, run in rows}


def last_item(file: File) -> int:
    """Return the number of the newest item, or 0."""
    return int(file.value("SELECT coalesce(max(id), 0) FROM items"))


def last_output(file: File) -> int:
    """Return the id of the newest output, or 0."""
    return int(file.value("SELECT coalesce(max(id), 0) FROM outputs"))


def metadata(file: File) -> dict[str, dict[str, Any]]:
    """Return the metadata of every item, by its id."""
    sql = """
        SELECT max(id), '{' || group_concat(json_quote(name) || ':' || metadata) || '}'
        FROM (SELECT id, name, metadata FROM items WHERE id > ? ORDER BY id LIMIT 5000)
    """
    by_name: dict[str, dict[str, Any]] = {}
    last = 0
    text = "{}"
    while last is not None:
        advance()
        by_name |= json.loads(text)
        last, text = file.rows(sql, last)[0]
    return by_name


def names(file: File) -> Iterator[str]:
    """Yield the ids of all items."""
    last = 0
    while rows := file.rows("SELECT id, name FROM items WHERE id > ? ORDER BY id LIMIT 5000", last):
        yield from (name for _, name in rows)
        last = rows[-1][0]


def exists(file: File, name: str) -> bool:
    """Tell whether an item has this id."""
    return bool(file.rows("SELECT 1 FROM items WHERE name = ?", name))


def place(file: File, item: int, output: str | None = None) -> str:
    """Return where an item, or one of its outputs, stood in its file."""
    if output is None:
        return str(file.value("SELECT place FROM items WHERE id = ?", item))
    return str(file.value(f"SELECT place FROM outputs WHERE item = ? AND {OUTPUT_NAME} = ?", item, output))


def by_position(file: File, sha256: str) -> dict[int, str]:
    """Return the ids of the items that came from the file with this hash, by their position in it."""
    sql = "SELECT position, name FROM items WHERE source IN (SELECT id FROM sources WHERE sha256 = ?)"
    return dict(file.rows(sql, sha256))


def fields_of_each(file: File) -> Iterator[tuple[str, dict[str, Stored]]]:
    """Yield each item's id, and its fields as they were added, before any mask."""
    sql = """
        SELECT i.id, name, body FROM items i JOIN contents c ON c.id = coalesce(
            (SELECT original FROM remedies WHERE item = i.id AND output IS NULL AND NOT outdated
             ORDER BY number LIMIT 1),
            i.content
        )
        WHERE i.id > ? ORDER BY i.id LIMIT ?
    """
    last = 0
    while rows := file.rows(sql, last, CHUNK):
        advance()
        yield from ((name, json.loads(body)) for _, name, body in rows)
        last = rows[-1][0]


def metadata_of_each(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each item's id and its metadata."""
    last = 0
    while rows := file.rows("SELECT id, name, metadata FROM items WHERE id > ? ORDER BY id LIMIT ?", last, CHUNK):
        advance()
        yield from ((name, json.loads(metadata)) for _, name, metadata in rows)
        last = rows[-1][0]


def lacking(file: File, system: str) -> list[str]:
    """Return the ids of the items that have no output of a system."""
    sql = (
        "SELECT name FROM items i WHERE NOT EXISTS (SELECT 1 FROM outputs WHERE item = i.id AND system = ?) ORDER BY id"
    )
    return [name for (name,) in file.rows(sql, system)]


def task(file: File, item: Item, order: Sequence[str], task_id: str = "") -> Task:
    """Build a task that shows the item with these systems in its slots."""
    return contents.task(file, task_id, item.content, [item.outputs[system].content for system in order])


def whole_task(file: File, item: Item, order: Sequence[str]) -> Task:
    """Build the same task with all that raters do not get, such as the points and tags of criteria."""
    return contents.task(file, "", item.content, [item.outputs[system].content for system in order], WHOLE)
