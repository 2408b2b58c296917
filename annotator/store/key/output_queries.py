"""Reads the runs and the hidden metadata of outputs, over a whole study."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from annotator.base.progress import advance
from annotator.model.values import to_json
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.items import OUTPUT_NAME

_CHUNK = 5000
_LOOKED_AT = 1000  # Outputs at each end of the table.


def _any_run(file: File) -> bool:
    return bool(file.rows("SELECT 1 FROM outputs WHERE run != '' LIMIT 1"))


def runs_per_item(file: File) -> dict[str, tuple[int, int]]:
    """Return the fewest and the most outputs that each system has of one item. It is empty if no output has a run."""
    if not _any_run(file):
        return {}
    sql = """
        SELECT system, min(runs), max(runs) FROM (SELECT system, count(*) AS runs FROM outputs GROUP BY item, system)
        GROUP BY system ORDER BY system
    """
    return {system: (fewest, most) for system, fewest, most in file.rows(sql)}


def all_bodies(file: File) -> dict[tuple[str, str], Any]:
    """Return the stored content of every output, by its item's id and its own name."""
    sql = f"""
        SELECT o.id, i.name, {OUTPUT_NAME}, c.body
        FROM outputs o JOIN items i ON i.id = o.item LEFT JOIN contents c ON c.id = o.content
        WHERE o.id > ? ORDER BY o.id LIMIT {_CHUNK}
    """
    bodies: dict[tuple[str, str], Any] = {}
    last = 0
    while rows := file.rows(sql, last):
        advance()
        _, item_ids, names, texts = zip(*rows, strict=True)
        keys = zip(item_ids, map(sys.intern, names), strict=True)
        bodies.update(zip(keys, contents.all_decoded(file, texts), strict=True))
        last = rows[-1][0]
    return bodies


def has_metadata(file: File) -> bool:
    """Tell whether any output has metadata."""
    return bool(file.rows("SELECT 1 FROM outputs WHERE metadata != '{}' LIMIT 1"))


def metadata_keys(file: File) -> list[str]:
    """Return the keys of the outputs' metadata, in the order in which they first came."""
    sql = """
        SELECT e.key FROM outputs o, json_each(o.metadata) e WHERE o.metadata != '{}'
        GROUP BY e.key ORDER BY min(o.id), min(e.id)
    """
    return [key for (key,) in file.rows(sql)]


def metadata_of_item(file: File, item: str) -> dict[str, str]:
    """Return the metadata of each output of the item with this id as JSON, by the output's name."""
    sql = f"SELECT {OUTPUT_NAME}, metadata FROM outputs WHERE item = (SELECT id FROM items WHERE name = ?)"
    return dict(file.rows(sql, item))


def all_metadata(file: File) -> dict[tuple[str, str], dict[str, Any]]:
    """Return the metadata of every output, by its item's id and its name. It is empty if no output has any."""
    if not has_metadata(file):
        return {}
    sql = f"""
        SELECT o.id, i.name, {OUTPUT_NAME}, o.metadata FROM outputs o JOIN items i ON i.id = o.item
        WHERE o.id > ? ORDER BY o.id LIMIT ?
    """
    by_output = {}
    last = 0
    while rows := file.rows(sql, last, _CHUNK):
        advance()
        for _, item, name, text in rows:
            by_output[item, name] = json.loads(text)
        last = rows[-1][0]
    return by_output


def seem_to_hold_verdicts(file: File) -> bool:
    """Tell quickly, from the first and the last outputs, whether some metadata looks like a pass or a failure."""
    sql = """
        SELECT 1 FROM (
            SELECT * FROM (SELECT metadata FROM outputs ORDER BY id LIMIT ?1)
            UNION ALL SELECT * FROM (SELECT metadata FROM outputs ORDER BY id DESC LIMIT ?1)
        ), json_each(metadata)
        WHERE metadata != '{}'
        AND lower(atom) IN ('1', '0', '1.0', '0.0', 'true', 'false', 'c', 'i', 'pass', 'fail', 'passed', 'failed')
        LIMIT 1
    """
    return bool(file.rows(sql, _LOOKED_AT))


def units_with_runs(file: File, units: Iterable[int]) -> set[int]:
    """Return those of these units that show an output with a run."""
    if not _any_run(file):
        return set()
    sql = """
        SELECT DISTINCT u.id FROM units u, json_each(u.outputs) e JOIN outputs o ON o.id = e.value
        WHERE u.id IN (SELECT value FROM json_each(?)) AND o.run != ''
    """
    return {unit for (unit,) in file.rows(sql, to_json(list(units)))}


def in_items(file: File, among: range) -> list[tuple[int, str, str]]:
    """Return the item, the run and the metadata as JSON of each output that has either, for a range of items."""
    sql = "SELECT item, run, metadata FROM outputs WHERE item BETWEEN ? AND ? AND (run != '' OR metadata != '{}')"
    return file.rows(sql, among[0], among[-1])


def before_steps(file: File) -> tuple[int, int]:
    """Return the last item and the last output from before transcripts had steps. The first call stores them."""
    marks = to_json([items.last_item(file), items.last_output(file)])
    file.run("INSERT OR IGNORE INTO secrets VALUES ('before_steps', ?)", marks)
    item, output = json.loads(file.value("SELECT value FROM secrets WHERE key = 'before_steps'"))
    return item, output
