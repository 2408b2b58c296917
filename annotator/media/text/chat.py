"""Conversations: how they are stored, and how one system's answers fit between the turns that all were given."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from annotator.base.errors import InputError
from annotator.model.values import to_json

_SAME_ROLE = {
    "human": "user",
    "prompter": "user",
    "gpt": "assistant",
    "model": "assistant",
    "bot": "assistant",
    "developer": "system",
}
_ROLES = ("user", "assistant", "system", "tool")
_CONTENTS = ("content", "value", "text")
_ARGUMENTS = ("arguments", "args", "input")
_MESSAGE = re.compile(r"""\s*\[\s*\{\s*["'](role|from|content)["']\s*:""")


class Turn(NamedTuple):
    """One message of a conversation."""

    role: str
    content: str


def _call(call: dict[str, object]) -> str:
    """Return a tool call's name and arguments as a code block. Its id would tell whose interface it came from."""
    inner = call.get("function")
    call = inner if isinstance(inner, dict) else call
    name = call.get("name", inner)
    arguments = next((call[key] for key in _ARGUMENTS if key in call), {})
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = _as_json(arguments)
    return f"```json\n{to_json({'name': name, 'arguments': arguments})}\n```"


def _as_json(text: str) -> object:
    value = json.loads(text)
    to_json(value)  # Refuses NaN.
    return value


def _part(part: object) -> str:
    if not isinstance(part, dict):
        return _content(part)
    if "text" in part or "content" in part:
        return _content(part.get("text", part.get("content")))
    if "name" in part and part.keys() & _ARGUMENTS:
        return _call(part)
    # A picture, or hidden reasoning: its keys and addresses are its maker's.
    return "[…]" if "type" in part else to_json(part)


def _content(value: object) -> str:
    if isinstance(value, list) and any(isinstance(part, dict) for part in value):
        return "\n\n".join(map(_part, value))
    if isinstance(value, dict) and value.get("type") == "text":
        return _part(value)
    if isinstance(value, str):
        return value
    return "" if value is None else to_json(value)


def _turn(entry: object, usual_role: str) -> Turn:
    if isinstance(entry, str):
        return Turn(usual_role, entry)
    if not isinstance(entry, dict) or not entry.keys() & {*_CONTENTS, "tool_calls"}:
        raise InputError('a chat is a list of texts, or of {"role": "user", "content": "…"}. Correct its turns.')
    role = str(entry.get("role", entry.get("from", usual_role))).lower()
    role = _SAME_ROLE.get(role, role)
    content = next((entry[key] for key in _CONTENTS if key in entry), None)
    calls = entry.get("tool_calls")
    called = [_call(call) for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
    # A role that is not one of the usual may be a model's name.
    return Turn(role if role in _ROLES else "assistant", "\n\n".join(filter(None, [_content(content), *called])))


def _is_message(entry: object) -> bool:
    return isinstance(entry, dict) and bool(entry.keys() & {"role", "from"} and entry.keys() & _CONTENTS)


def written_out(text: str) -> list[object] | None:
    """Return the turns in a table's cell, written as JSON or as pandas writes a list, or None for any other text."""
    if not text.lstrip().startswith(("[", "{")):
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = parse(text.strip())
            entries = value if isinstance(value, list) else [value]
            is_list_of_texts = isinstance(value, list) and value and all(isinstance(entry, str) for entry in value)
            if is_list_of_texts or any(map(_is_message, entries)):
                to_json(entries).encode()  # Refuses what JSON could not hold.
                return entries
    return None


def stored(value: object, usual_role: str) -> str:
    """Return a list of turns, or one text, as JSON with roles and contents alone.

    Any other key could name the system.
    """
    if isinstance(value, str):
        if _MESSAGE.match(value) and not written_out(value):
            raise InputError("it starts as a list of turns, and is cut off or broken. Correct it.")
        value = written_out(value) or value
    entries = value if isinstance(value, list) else [value]
    return to_json([_turn(entry, usual_role)._asdict() for entry in entries]) if entries else ""


def turns(text: str, usual_role: str) -> list[Turn]:
    """Return the turns of a stored chat. A text that is no list of turns is one turn."""
    with suppress(InputError):
        return [_turn(entry, usual_role) for entry in written_out(text) or [text]]
    return [Turn(usual_role, text)]


def opening(asked: Sequence[Turn]) -> list[Turn]:
    """Return the turns that every system had before its first answer.

    The user's later turns follow each system's own answers.
    """
    end = len(asked)
    while end > 1 and asked[end - 1].role == asked[end - 2].role == "user":
        end -= 1
    return list(asked[:end])


def conversation(asked: Sequence[Turn], answered: Sequence[Turn]) -> list[Turn]:
    """Return one system's conversation from its first answer on."""
    start = opening(asked)
    if any(turn.role == "user" for turn in answered):  # It holds the whole conversation already.
        return list(answered[len(start) :] if list(answered[: len(start)]) == start else answered)
    return [turn for pair in zip_longest(answered, asked[len(start) :]) for turn in pair if turn]
