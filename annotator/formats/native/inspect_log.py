"""Inspect's logs: one JSON document, or a zip file with one for each sample."""

import base64
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotator.base.errors import InputError
from annotator.base.files import unreadable
from annotator.formats.native.base import (
    Dataset,
    NativeFormat,
    NativeItem,
    NativeRead,
    content_id,
    free_name,
    with_options,
)
from annotator.formats.native.files import Head, parsed
from annotator.formats.table.archives import Members
from annotator.formats.table.rows import TableRow, as_text
from annotator.formats.table.streams import ANY_RATIO_UP_TO, MAX_WHOLE

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_MAX_RATIO = 1000  # More than for a table, since a log repeats a conversation at each of its steps.
_ATTACHED = "attachment://"
_SCORES = {
    "C": "correct",
    "I": "incorrect",
    "N": "no_answer",
    "1": "correct",
    "0": "incorrect",
    "1.0": "correct",
    "0.0": "incorrect",
    "true": "correct",
    "false": "incorrect",
}
_KEPT = ("id", "epoch", "input", "choices", "target", "output", "scores", "metadata", "attachments")


def _unzipped(path: Path) -> dict[str, Any]:
    """Read an .eval file as the JSON document that it stands for."""
    try:
        with zipfile.ZipFile(path) as archive:
            packed_size = path.stat().st_size
            members = Members(path, archive, packed_size)
            most = min(MAX_WHOLE, max(ANY_RATIO_UP_TO, _MAX_RATIO * packed_size))
            if members.unpacked_size > most:
                raise InputError(
                    f"{path} unpacks to more than {most // 10**6:,} MB. Log fewer samples, or convert it to .json."
                )

            def member(name: str) -> Any:
                return parsed(f"{path}, {name}", b"".join(members.blocks(name)))

            names = list(dict.fromkeys(archive.namelist()))
            header = member("header.json" if "header.json" in names else "_journal/start.json")
            samples = (member(name) for name in names if name.startswith("samples/") and name.endswith(".json"))
            return {**header, "samples": [{key: sample[key] for key in _KEPT if key in sample} for sample in samples]}
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, RuntimeError):
        raise InputError(f"{path} is cut off, damaged or locked. Get the log again.") from None
    except OSError as error:
        raise unreadable(path, error) from error


def _parts(content: Any, kind: str, attachments: Mapping[str, str]) -> list[str]:
    """Return a message's parts of one kind, such as text or images, with the attachments filled in."""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    values = [part[kind] for part in parts if part["type"] == kind]
    return [attachments[value.removeprefix(_ATTACHED)] if value.startswith(_ATTACHED) else value for value in values]


def _fields(reading: NativeRead, row: TableRow) -> dict[str, Any]:
    cells = row.cells
    attachments = row.cells.get("attachments") or {}
    contents = [cells["input"]] if isinstance(cells["input"], str) else [turn["content"] for turn in cells["input"]]
    asked = "\n\n".join(text for content in contents for text in _parts(content, "text", attachments))
    target = cells.get("target", "")
    fields: dict[str, Any] = {
        "problem": with_options(asked, cells.get("choices") or []),
        "reference": (" or ".join(target) if isinstance(target, list) else target).strip(),
    }
    for image in (image for content in contents for image in _parts(content, "image", attachments)):
        if "figure" not in fields and image.startswith("data:") and (data := base64.b64decode(image.partition(",")[2])):
            fields["figure"] = data
        else:
            reading.note("Left out: images after a sample's first, and those that the log does not hold", row.place)
    if any(_parts(content, kind, attachments) for content in contents for kind in ("audio", "video", "document")):
        reading.note("Left out: audio, video and documents in the input", row.place)
    return fields


def _read(reading: NativeRead) -> Dataset:
    examples: dict[str, NativeItem] = {}
    for head in reading.heads:
        reading.place = str(head.path)
        log = _unzipped(head.path) if head.suffix == ".eval" else reading.document(head.path)
        task = log["eval"]["task"]
        model = reading.system or log["eval"]["model"]
        if not log.get("samples"):
            reading.note("Left out: logs with no samples", head.path)
        ordered = sorted(
            log.get("samples") or [], key=lambda sample: (str(sample["id"]).zfill(20), sample.get("epoch", 1))
        )
        for row in reading.records(head.path, ordered):
            cells = row.cells
            fields = _fields(reading, row)
            name = f"{task}/{cells['id']}"
            if name in examples and examples[name].fields != fields:  # Another run numbered its samples otherwise.
                name += f"-{content_id(fields['problem'], fields['reference'])[:6]}"
            metadata = {**(cells.get("metadata") or {}), "task": task}
            example = examples.setdefault(name, NativeItem(row, name, fields, metadata=metadata))
            choices = cells.get("output", {}).get("choices")
            if not choices:
                reading.note("No output, since the model gave none", row.place)
                continue
            system = free_name(model, example.outputs)
            texts = _parts(choices[0]["message"]["content"], "text", cells.get("attachments") or {})
            example.outputs[system] = "\n\n".join(texts)
            scores = [as_text(score["value"]) for score in (cells.get("scores") or {}).values()]
            if scores and scores[0] in _SCORES:
                example.labels.setdefault("grade", {})[system] = _SCORES[scores[0]]
            else:
                reading.note("No label, since no score says right or wrong", row.place)
    return Dataset(list(examples.values()), "answer-grading")


def _recognises(head: Head) -> bool:
    return head.suffix == ".eval" or (
        head.suffix == ".json" and head.mentions("version", "status", "eval", "task", "model")
    )


FORMAT = NativeFormat("Inspect", _recognises, _read, is_flat=False)
