"""Units as Label Studio's tasks, each with its final labels as one annotation."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, TextIO
from urllib.parse import quote

from annotator.base.words import quoted
from annotator.formats.out import document
from annotator.formats.table.rows import as_text
from annotator.lead.export.final_labels import Final, Finals
from annotator.lead.export.label_studio_config import Layout, results
from annotator.model.settings import About, Kind, Show
from annotator.model.values import BOTH_BAD, TIE, Target
from annotator.store.key import items

_LOCAL_FILES = "/data/local-files/?d="


def _slots(finals: Finals) -> int:
    outputs = finals.form.outputs
    if outputs is None:
        return 0
    if outputs.show is Show.ALL:
        return max([2, *(len(one.outputs) for one in items.every(finals.file))])
    return 1 if outputs.show is Show.ONE else 2


def _units(final: Final, slots: int) -> list[tuple[str, ...]]:
    """Those that the study has, or for an item that has none yet, all that it could have."""
    present = final.line.get("outputs", {})
    held = (
        tuple(one for one in record.unit.systems if one in present) for record in final.dossier.units if record.live
    )
    return list(dict.fromkeys(held)) or list(combinations(present, min(slots, len(present))))


def _can_hold(finals: Finals, final: Final, target: Target) -> bool:
    question = finals.form.questions[target.question]
    value = final.labels[target]["value"]
    tied = question.type == "ranking" and any(place[1:] for place in value)
    if tied or (question.type == "pairwise" and value in (TIE, BOTH_BAD)):
        finals.left.add("label", "both bad" if value == BOTH_BAD else "tied")
        return False
    if question.type == "pairwise" and isinstance(value, dict):
        finals.left.remark(f"Label Studio has no grades, so {quoted(question.name)} holds only its winners.")
    return True


def _data(finals: Finals, layout: Layout, final: Final, systems: Sequence[str]) -> dict[str, Any]:
    def shown(content: Any, kind: Kind) -> Any:
        if not content:  # Label Studio refuses a task that lacks a key of its config.
            return [] if kind is Kind.CHAT else ""
        return _LOCAL_FILES + quote(finals.use(content)) if kind.is_media else content

    form = finals.form
    outputs = final.line.get("outputs", {})
    data = {layout.item: final.line["id"]} | {
        one.name: shown(final.line.get(one.name), one.kind) for one in form.fields
    }
    if form.outputs:
        for at, (key, name) in enumerate(zip(layout.outputs, layout.systems, strict=True)):
            system = systems[at] if at < len(systems) else ""
            data |= {key: shown(outputs.get(system), form.outputs.kind), name: system}
        if layout.ranked:
            data[layout.ranked] = [
                {"id": system, "title": key.replace("_", " ").title(), "body": as_text(data[key])}
                for system, key in zip(systems, layout.outputs, strict=False)
            ]
    metadata = finals.masks.value(dict(final.dossier.item.metadata))
    return data | {"metadata." * (key in data) + key: value for key, value in metadata.items()}


def _tasks(finals: Finals, layout: Layout) -> Iterator[dict[str, Any]]:
    excluded = items.excluded(finals.file)
    for final in finals:
        if final.dossier.item.id in excluded:
            continue
        waiting = {target for target in final.labels if _can_hold(finals, final, target)}
        held = set(waiting)
        for systems in _units(final, len(layout.outputs)):
            found = []
            answered = False
            for control in layout.controls:
                about = systems if control.question.about is About.COMPARISON else ()
                if control.slot is not None:
                    about = systems[control.slot : control.slot + 1]
                if (target := Target(control.question.name, about)) in held:
                    row = final.labels[target]
                    found += results(control, row["value"], row["frame"] or {}, systems)
                    waiting.discard(target)
                    answered = True
            annotations = [{"result": found, "was_cancelled": False, "ground_truth": False}] if answered else []
            yield {"data": _data(finals, layout, final, systems), "annotations": annotations, "predictions": []}
        finals.left.add("label", "about outputs that no task shows", len(waiting))


def write(finals: Finals, out: TextIO) -> int:
    """The config goes beside the media, and so a stream has none."""
    layout = Layout(finals.form, finals.questions, _slots(finals))
    written = 0

    def numbered() -> Iterator[dict[str, Any]]:
        nonlocal written
        for written, task in enumerate(_tasks(finals, layout), 1):
            yield {"id": written, **task}

    document.write(numbered(), out)
    if finals.media:
        name = finals.media.name.removesuffix("_media") + ".config.xml"
        finals.media.with_name(name).write_text(layout.config(), encoding="utf-8")
    else:
        finals.left.remark("The labeling config is written only beside a file. Name one with -o.")
    return written
