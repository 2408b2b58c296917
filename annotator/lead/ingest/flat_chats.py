"""Recognises the chats of studies from before transcripts had steps, so that adding their table again adds nothing.

Those studies hold each message as a role and a text, with tool calls as code blocks and without reasoning.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from annotator.base.words import count
from annotator.formats.table.rows import as_text
from annotator.formats.transcripts.messages import written_out
from annotator.lead.ingest.item_rows import ItemRow
from annotator.model.corrections import ValueGroup
from annotator.model.transcript import ASSISTANT, ROLES, SYSTEM, USER
from annotator.model.values import to_json
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import items, output_queries, remedies

_SAME_ROLE = {"human": USER, "prompter": USER, "developer": SYSTEM}
_CONTENTS = ("content", "value", "text")
_ARGUMENTS = ("arguments", "args", "input")


def _call(call: dict[str, Any]) -> str:
    function = call.get("function")
    named = function if isinstance(function, dict) else call
    arguments: Any = next((named[key] for key in _ARGUMENTS if key in named), {})
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(arguments)
            to_json(parsed)  # Refuses NaN.
            arguments = parsed
    return f"```json\n{to_json({'name': named.get('name', function), 'arguments': arguments})}\n```"


def _part(part: object) -> str:
    if not isinstance(part, dict):
        return _content(part)
    if "text" in part or "content" in part:
        return _content(part.get("text", part.get("content")))
    if "name" in part and part.keys() & _ARGUMENTS:
        return _call(part)
    return "[…]" if "type" in part else to_json(part)


def _content(value: object) -> str:
    if isinstance(value, list) and any(isinstance(part, dict) for part in value):
        return "\n\n".join(map(_part, value))
    if isinstance(value, dict) and value.get("type") == "text":
        return _part(value)
    if isinstance(value, str):
        return value
    return "" if value is None else to_json(value)


def _turn(entry: object, usual_role: str) -> dict[str, str]:
    if not isinstance(entry, dict):
        return {"role": usual_role, "content": _content(entry)}
    role = str(entry.get("role", entry.get("from", usual_role))).lower()
    role = _SAME_ROLE.get(role, role)
    texts = [_content(next((entry[key] for key in _CONTENTS if key in entry), None))]
    if isinstance(calls := entry.get("tool_calls"), list):
        texts += [_call(call) for call in calls if isinstance(call, dict)]
    return {"role": role if role in ROLES else ASSISTANT, "content": "\n\n".join(filter(None, texts))}


def flattened(row: ItemRow, part: ValueGroup, stored: Mapping[str, Stored]) -> dict[str, Stored]:
    """Return a row's fields or its outputs, with each chat as such a study holds it."""
    flat = dict(stored)
    for name in stored:
        if cell := row.chat_cells.get((part, name)):
            value = cell if isinstance(cell, list | dict) else written_out(as_text(cell)) or as_text(cell)
            entries = value if isinstance(value, list) else [value]
            flat[name] = to_json([_turn(entry, USER if part is ValueGroup.FIELDS else ASSISTANT) for entry in entries])
    return flat


class FlatChats:
    """Finds the flat chats that the rows of one source stand for."""

    def __init__(self, file: File, *, has_chats: bool) -> None:
        self._file = file
        self._last_item, self._last_output = output_queries.before_steps(file) if has_chats else (0, 0)
        self._recognised: set[tuple[int, ValueGroup, str]] = set()

    @property
    def any(self) -> bool:
        """Whether the study can have any."""
        return bool(self._last_item)

    def has_item(self, name: str) -> bool:
        """Tell whether the item with this id is from that time."""
        item = items.named(self._file, name)
        return item is not None and item.id <= self._last_item

    def as_stored(self, row: ItemRow, item_name: str, part: ValueGroup, given: dict[str, Stored]) -> dict[str, Stored]:
        """Return a row's fields or its outputs, with the flat form of each chat that its item has in that form."""
        item = items.named(self._file, item_name) if self.any else None
        if not item or item.id > self._last_item:
            return given
        item = remedies.as_added(self._file, item)
        if part is ValueGroup.FIELDS:
            stored = contents.body(self._file, item.content)
        else:
            earlier = {name: output for name, output in item.outputs.items() if output.id <= self._last_output}
            stored = {name: contents.body(self._file, output.content) for name, output in earlier.items()}
        flat = flattened(row, part, given)
        same = {name: text for name, text in flat.items() if text == stored.get(name) != given[name]}
        self._recognised.update((item.id, part, name) for name in same)
        return given | same

    def notices(self) -> Iterator[str]:
        """Count the chats that stay without their steps."""
        if self._recognised:
            yield (
                f"Left as an earlier release added them, as plain messages: {count(len(self._recognised), 'chat')}. "
                "To show their steps and reasoning, add the file to a new study."
            )
