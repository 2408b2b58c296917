"""The stamp of the results cache: a hash of all that its rows depend on besides their own item."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from annotator.base.bundled import source_hash
from annotator.lead.core import settings
from annotator.lead.core.context import Context
from annotator.store.file import File
from annotator.store.key import item_records

# The settings that bear on no row, by the table that they are in. Any other setting is taken to bear on them all.
# The captions of options and of a scale's points do, since the rows name disagreements in those words.
NO_BEARING = {
    "": ("title", "care", "rating"),
    "fields": ("caption", "direction"),
    "outputs": ("direction",),
    "questions": ("prompt", "help", "winner_caption", "tie_caption"),
    "questions.options": ("color",),
    "intake": ("consent", "least_group"),
    "intake.questions": ("prompt", "help"),
    "plan": ("suggestions", "gold_rate", "repeat_rate", "answer_first", "feedback"),
}


def _bearing(value: Any, path: str) -> Any:
    """Return a part of the settings without the keys that bear on no row."""
    if isinstance(value, list):
        return [_bearing(entry, path) for entry in value]
    if not isinstance(value, Mapping):
        return value
    table = {
        key: _bearing(entry, f"{path}.{key}" if path else key)
        for key, entry in value.items()
        if key not in NO_BEARING.get(path, ())
    }
    if path == "questions.options" and table.keys() == {"value"}:
        return table["value"]  # The short way to write the same option.
    return table if path else {"plan": {}, "intake": {}} | table


def stamp(file: File, context: Context) -> str:
    """Return the stamp that a study's cache must have. The cache starts afresh when this changes."""
    basis = [
        source_hash(),
        _bearing(context.settings.table, ""),
        settings.earlier_versions(file),
        sorted(context.team),
        context.intake,
        item_records.stamp(file) if context.weights else (),
        context.held_back,
        sorted(context.retired_outputs),
    ]
    return hashlib.sha256(json.dumps(basis, sort_keys=True, default=repr).encode()).hexdigest()
