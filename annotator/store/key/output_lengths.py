"""Reads how long many outputs are, without loading their items."""

from collections.abc import Sequence

from annotator.model.transcript_text import reading_length
from annotator.model.values import to_json
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key.items import OUTPUT_NAME

_BODIES = f"""
    SELECT item, {OUTPUT_NAME}, (SELECT body FROM contents WHERE contents.id = outputs.content) FROM outputs
    WHERE item IN (SELECT value FROM json_each(?1)) AND {OUTPUT_NAME} IN (SELECT value FROM json_each(?2))
"""


def reading_lengths(file: File, items: Sequence[int], names: Sequence[str]) -> dict[tuple[int, str], int]:
    """Return how many characters a rater reads of these items' outputs with these names. A medium has none."""
    rows = file.rows(_BODIES, to_json(items), to_json(names))
    bodies = contents.all_decoded(file, [text for _, _, text in rows])
    return {
        (item, name): reading_length(body) if isinstance(body, str) else 0
        for (item, name, _), body in zip(rows, bodies, strict=True)
    }
