"""Conversations as OpenAI-style `messages`, whose last turn, if the assistant's, is the output."""

from typing import Any

from annotator.formats.native.base import (
    Dataset,
    NativeFormat,
    NativeItem,
    NativeRead,
    content_id,
    free_name,
    rest,
    text_field,
)
from annotator.formats.native.files import Head
from annotator.formats.table.rows import as_text


def _recognises(head: Head) -> bool:
    turns = head.first.get("messages")
    is_chat = isinstance(turns, list) and all(isinstance(turn, dict) and "role" in turn for turn in turns)
    return is_chat and not head.first.keys() & {"outputs", "output", "response", "completion"}


def _read(reading: NativeRead) -> Dataset:
    examples: dict[tuple[str, str], NativeItem] = {}
    for head in reading.heads:
        for row in reading.rows(head.path):
            cells = row.cells
            turns = list(row.cells["messages"])
            answer: list[Any] = []
            while turns and turns[-1]["role"] in ("assistant", "tool"):
                answer.insert(0, turns.pop())
            prompt_id = content_id([(turn["role"], turn.get("content")) for turn in turns])
            name = as_text(cells.get("id")) or prompt_id
            metadata = rest(cells, "id", "messages", "model")
            example = examples.setdefault(
                (name, prompt_id), NativeItem(row, name, {"prompt": turns}, metadata=metadata)
            )
            if answer:
                example.outputs[free_name(reading.system or cells.get("model") or head.stem, example.outputs)] = answer
    paired = all(len(example.outputs) > 1 for example in examples.values())
    settings = {
        "fields": [text_field("prompt", "chat")],
        "outputs": {"kind": "chat", "show": "pair" if paired else "one"},
    }
    return Dataset(list(examples.values()), "pairwise-preference" if paired else "rubric", settings)


FORMAT = NativeFormat("OpenAI-style messages", _recognises, _read, labelled=lambda _: False)
