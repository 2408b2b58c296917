"""WMT's MQM tables: a row for each error that a translator marked between <v> and </v>."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeJudgment, NativeRead
from annotator.model.tasks import RaterKind

_TAGS = re.compile("</?v>")
_NO_ERROR = "no-error"
_COLUMNS = ("system", "doc", "rater", "source", "target", "category", "severity")


def _span(marked: str, text: str, others: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the position in `text` of the error that `marked` has between its tags."""
    before, opening, after = marked.partition("<v>")
    if not opening:
        # Each has a place of its own, or two of one kind would be stored as one.
        offset = max(len(text) - sum(span["start"] == span["end"] for span in others), 0)
        return {"start": offset, "end": offset}
    words = _TAGS.sub("", after.partition("</v>")[0])
    start = len(before) if text.startswith(words, len(before)) else max(text.find(words), 0)
    return {"start": start, "end": start + len(words), "text": words}


def _read(reading: NativeRead) -> Dataset:
    examples: dict[str, NativeItem] = {}
    verdicts: dict[tuple[str, str, str], NativeJudgment] = {}
    categories = set()
    severities = {"minor", "major"}
    for head in reading.heads:
        for row in reading.table(head.path, (*_COLUMNS, "seg_id", "comment")):
            cells = row.cells
            segment = "seg_id" if "seg_id" in cells else "globalSegId"
            name = f"{cells['doc']}/{cells[segment]}"
            system = cells["system"]
            metadata = {"doc": cells["doc"], "seg_id": cells[segment]}
            fields = {"source": _TAGS.sub("", cells["source"])}
            example = examples.setdefault(name, NativeItem(row, name, fields, metadata=metadata))
            text = example.outputs.setdefault(system, _TAGS.sub("", cells["target"]))
            key = (name, system, cells["rater"])
            if key not in verdicts:
                verdicts[key] = NativeJudgment(cells["rater"], RaterKind.PERSON, {"errors": {system: []}}, (system,))
                example.verdicts.append(verdicts[key])
            verdict = verdicts[key]
            severity = cells["severity"].lower()
            verdict.note = "\n".join(filter(None, [verdict.note, cells.get("comment")]))
            if _NO_ERROR in (severity, cells["category"].lower()):
                continue
            if "<v>" not in cells["target"]:
                reading.note("Errors with no place in the translation stand at its end", row.place)
            spans = verdict.values["errors"][system]
            span = _span(cells["target"], text, spans) | {"label": cells["category"], "severity": severity}
            if span in spans:
                reading.note("An error that one rater marked twice counts once", row.place)
            spans.append(span)
            categories.add(cells["category"])
            severities.add(severity)
    span_counts = [len(verdict.values["errors"][system]) for (_, system, _), verdict in verdicts.items()]
    errors = {
        "options": sorted(categories) or ["Other"],
        "attributes": [{"name": "severity", "options": sorted(severities, reverse=True)}],
        "most": max([5, *span_counts]),
    }
    return Dataset(list(examples.values()), "translation-mqm", changes={"errors": errors})


FORMAT = NativeFormat("WMT MQM", lambda head: head.has(*_COLUMNS), _read, labelled=lambda _: False, is_flat=False)
