"""Exports units as Label Studio's tasks, each with its final labels as one annotation."""

import random
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, TextIO
from urllib.parse import quote

from annotator.base.words import listed, quoted
from annotator.formats.out import document
from annotator.formats.table.rows import as_text
from annotator.lead.core import settings
from annotator.lead.core.pairing import Pairer
from annotator.lead.export import item_export, transcript_export
from annotator.lead.export.label_studio_config import TaskLayout, results
from annotator.lead.export.labelled_items import LabelledItem, LabelledItems
from annotator.model.settings import About, Kind, Show
from annotator.model.values import BOTH_BAD, TIE, Target
from annotator.store.key import items

_LOCAL_FILES = "/data/local-files/?d="


def _pairer(labelled_items: LabelledItems) -> Pairer:
    return Pairer(settings.load(labelled_items.file), (), random.Random(0))


def _slot_count(labelled_items: LabelledItems) -> int:
    outputs = labelled_items.form.outputs
    if outputs is None:
        return 0
    if outputs.show is Show.ALL:
        pairer = _pairer(labelled_items)
        drawn = (shown for item in items.every(labelled_items.file) for shown in pairer.units(item, [], []))
        return max([2, *map(len, drawn)])
    return 1 if outputs.show is Show.ONE else 2


def _units(labelled_items: LabelledItems, labelled: LabelledItem, slots: int) -> list[tuple[str, ...]]:
    """Return the systems of each of an item's units, or for an item that has no unit yet, all that it could have."""
    present = labelled.line.get("outputs", {})
    units = [
        tuple(system for system in record.unit.systems if system in present)
        for record in labelled.history.units
        if record.live
    ]
    if not units and labelled_items.runs:
        return _pairer(labelled_items).units(labelled.history.item, [], [])
    return list(dict.fromkeys(units)) or list(combinations(present, min(slots, len(present))))


def _can_hold(labelled_items: LabelledItems, labelled: LabelledItem, target: Target) -> bool:
    """Tell whether Label Studio can hold a label, and note what is lost."""
    question = labelled_items.form.questions[target.question]
    if target.part:
        labelled_items.omissions.add("label", "of single parts, which the export `labels` has")
        return False
    value = labelled.labels[target]["value"]
    tied = question.type == "ranking" and any(place[1:] for place in value)
    if tied or (question.type == "pairwise" and value in (TIE, BOTH_BAD)):
        labelled_items.omissions.add("label", "both bad" if value == BOTH_BAD else "tied")
        return False
    if question.type == "pairwise" and isinstance(value, dict):
        labelled_items.omissions.remark(
            f"Label Studio has no grades, so {quoted(question.name)} holds only its winners."
        )
    return True


def _task_data(
    labelled_items: LabelledItems, layout: TaskLayout, labelled: LabelledItem, systems: Sequence[str]
) -> dict[str, Any]:
    def shown(content: Any, kind: Kind, field: str = "") -> Any:
        if kind is Kind.CHAT:
            is_marked = labelled_items.form.marks_transcript(field)
            return transcript_export.for_label_studio(content, labelled_items.omissions, is_marked=is_marked)
        if kind is Kind.LIST:
            labelled_items.omissions.remark("Lists are written as numbered lines, without their points and tags.")
            return item_export.list_as_text(content)
        if not content:  # Label Studio refuses a task that lacks a key of its config.
            return ""
        return _LOCAL_FILES + quote(labelled_items.use(content)) if kind.is_media else content

    form = labelled_items.form
    outputs = labelled.line.get("outputs", {})
    data = {layout.item: labelled.line["id"]}
    for field in form.fields:
        data[field.name] = shown(labelled.line.get(field.name), field.kind, field.name)
    if form.outputs:
        for slot, (key, name) in enumerate(zip(layout.outputs, layout.systems, strict=True)):
            system = systems[slot] if slot < len(systems) else ""
            data |= {key: shown(outputs.get(system), form.outputs.kind), name: labelled_items.runs.system(system)}
            if labelled_items.runs:
                data[layout.runs[slot]] = labelled_items.runs.run(system)
        if layout.ranked:
            data[layout.ranked] = [
                {"id": system, "title": key.replace("_", " ").title(), "body": as_text(data[key])}
                for system, key in zip(systems, layout.outputs, strict=False)
            ]
    metadata = labelled_items.masks.value(dict(labelled.history.item.metadata))
    return data | {(f"metadata.{key}" if key in data else key): value for key, value in metadata.items()}


def _tasks(labelled_items: LabelledItems, layout: TaskLayout) -> Iterator[dict[str, Any]]:
    excluded = items.excluded(labelled_items.file)
    for labelled in labelled_items:
        if labelled.history.item.id in excluded:
            continue
        unshown = {target for target in labelled.labels if _can_hold(labelled_items, labelled, target)}
        exportable = set(unshown)
        for systems in _units(labelled_items, labelled, len(layout.outputs)):
            task_results = []
            answered = False
            for control in layout.controls:
                about = systems if control.question.about is About.COMPARISON else ()
                if control.slot is not None:
                    about = systems[control.slot : control.slot + 1]
                target = Target(control.question.name, about)
                if target in exportable:
                    row = labelled.labels[target]
                    value = row["value"]
                    if target.question in labelled_items.form.on_transcripts:
                        marked = labelled.content(control.question, target)
                        value = transcript_export.spans_for_label_studio(marked, value)
                    task_results += results(control, value, row["frame"] or {}, systems)
                    unshown.discard(target)
                    answered = True
            annotations = [{"result": task_results, "was_cancelled": False, "ground_truth": False}] if answered else []
            yield {
                "data": _task_data(labelled_items, layout, labelled, systems),
                "annotations": annotations,
                "predictions": [],
            }
        labelled_items.omissions.add("label", "about outputs that no task shows", len(unshown))


def write(labelled_items: LabelledItems, out: TextIO) -> int:
    """Write the tasks, and return their number. The config goes beside the media, and so a stream has none."""
    asked_once = [question for question in labelled_items.questions if not question.each]
    if repeated := [question.name for question in labelled_items.questions if question.each]:
        labelled_items.omissions.remark(
            f"Label Studio cannot ask a question for each part, so the config lacks {listed(repeated)}."
        )
    layout = TaskLayout(labelled_items.form, asked_once, _slot_count(labelled_items))
    written = 0

    def numbered() -> Iterator[dict[str, Any]]:
        nonlocal written
        for written, task in enumerate(_tasks(labelled_items, layout), 1):
            yield {"id": written, **task}

    document.write(numbered(), out)
    if labelled_items.media:
        name = labelled_items.media.name.removesuffix("_media") + ".config.xml"
        labelled_items.media.with_name(name).write_text(layout.config(), encoding="utf-8")
    else:
        labelled_items.omissions.remark("The labeling config is written only beside a file. Name one with -o.")
    return written
