"""Reads all contents without their items, for a search that finds something in few of them."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from annotator.base.progress import advance
from annotator.model.values import to_json
from annotator.store.file import File

_CHUNK = 1000


def bodies(file: File) -> Iterator[dict[int, Any]]:
    """Yield the bodies of all contents by their ids, many at a time."""
    last = 0
    while rows := file.rows("SELECT id, body FROM contents WHERE id > ? ORDER BY id LIMIT ?", last, _CHUNK):
        advance()
        contents, texts = zip(*rows, strict=True)
        yield dict(zip(contents, json.loads(f"[{','.join(texts)}]"), strict=True))
        last = rows[-1][0]


def items_that_may_have(file: File, contents: Sequence[int]) -> list[int]:
    """Return, in order, the items that have one of these contents or a missing one, and those that a remedy touched."""
    sql = """
        WITH wanted AS (SELECT value FROM json_each(?))
        SELECT id FROM items WHERE content IN wanted OR content NOT IN (SELECT id FROM contents)
        UNION SELECT item FROM outputs WHERE content IN wanted OR content NOT IN (SELECT id FROM contents)
        UNION SELECT item FROM remedies WHERE item IS NOT NULL
        ORDER BY 1
    """
    return [item for (item,) in file.rows(sql, to_json(list(contents)))]
