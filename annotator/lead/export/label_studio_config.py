"""A form as Label Studio's labeling config, and its answers as the results that the config describes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from annotator.formats.native.label_studio.labelling_config import OWN_CONFIG
from annotator.model.settings import About, Kind, Show
from annotator.model.values import SLOTS, Value
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.questions.marks import Marks
from annotator.questions.scale import Scale

_OBJECTS = {Kind.IMAGE: "Image", Kind.AUDIO: "Audio", Kind.CHAT: "Paragraphs"}
_CONTROLS = {
    "choice": "Choices",
    "multi_choice": "Choices",
    "scale": "Number",
    "pairwise": "Pairwise",
    "ranking": "Ranker",
    "text": "TextArea",
    "spans": "Labels",
    "segments": "Labels",
    "boxes": "RectangleLabels",
    "polygons": "PolygonLabels",
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class Control:
    question: Question
    slot: int | None  # Of the output that it is about.
    tag: str
    name: str
    to: str
    attributes: Mapping[str, str]  # The control of each attribute of its marks.


class Layout:
    """The keys of a task's data, and the tags that show and ask them. Every tag needs a name of its own."""

    def __init__(self, form: Form, questions: Sequence[Question], slots: int) -> None:
        self.form = form
        self._names = {one.name for one in questions}
        self._keys = {one.name for one in form.fields}
        single = form.outputs is not None and form.outputs.show is Show.ONE
        self._ends = [""] if single else [f"_{slot.lower()}" for slot in SLOTS[:slots]]
        self.item = _free("item_id", self._keys)
        self.outputs = [_free(f"output{end}", self._keys) for end in self._ends]
        self.systems = [_free(f"model{end}", self._keys) for end in self._ends]
        self.ranked = _free("ranked", self._keys) if any(one.type == "ranking" for one in questions) else ""
        shown = [*(one.name for one in form.fields), *self.outputs, *filter(None, [self.ranked])]
        self._tags = {key: _free(key, self._names) for key in shown}
        self.controls = [control for one in questions for control in self._controls(one)]

    def _controls(self, question: Question) -> Iterator[Control]:
        stars = isinstance(question, Scale) and not question.slider and question.min == question.step == 1
        tag = "Rating" if stars else _CONTROLS[question.type]
        for slot in range(len(self.outputs)) if question.about is About.OUTPUT else [None]:
            end = "" if slot is None else self._ends[slot]
            name = _free(question.name + end, self._names) if end else question.name
            if question.about is About.COMPARISON and tag in ("Pairwise", "Ranker"):
                keys = self.outputs[:2] if tag == "Pairwise" else [self.ranked]
            else:
                keys = [question.on or (next(iter(self._tags)) if slot is None else self.outputs[slot])]
            own = question.attributes if isinstance(question, Marks) else {}
            attributes = {key: _free(key + end, self._names) for key in own}
            yield Control(question, slot, tag, name, ",".join(self._tags[key] for key in keys), attributes)

    def config(self) -> str:
        view = Element("View", className=OWN_CONFIG)
        outputs = self.form.outputs
        shown = [(one.name, one.kind, one.caption) for one in self.form.fields]
        if outputs:
            shown += [(key, outputs.kind, key.replace("_", " ").title()) for key in self.outputs]
        for key, kind, caption in shown:
            _header(view, caption, key)
            chat = {"layout": "dialogue", "nameKey": "role", "textKey": "content"} if kind is Kind.CHAT else {}
            SubElement(view, _OBJECTS.get(kind, "Text"), {"name": self._tags[key], "value": f"${key}", **chat})
        if self.ranked:
            SubElement(view, "List", name=self._tags[self.ranked], value=f"${self.ranked}")
        for control in self.controls:
            _ask(view, control)
        ElementTree.indent(view)
        return _NOT_XML.sub("\ufffd", ElementTree.tostring(view, encoding="unicode")) + "\n"


def _free(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _header(view: Element, words: str, name: str) -> None:
    # Label Studio takes what follows a dollar sign for a key of the data.
    SubElement(view, "Header", value=name if "$" in words or not words else words)


def _ask(view: Element, control: Control) -> None:
    question = control.question
    _header(view, question.prompt, control.name)
    tag = SubElement(view, control.tag, name=control.name, toName=control.to)
    if isinstance(question, Scale):
        ends = {"min": question.min, "max": question.max, "step": question.step}
        for key, number in ({"maxRating": question.max} if control.tag == "Rating" else ends).items():
            tag.set(key, str(number))
    elif control.tag == "Choices":
        tag.set("choice", "single" if question.type == "choice" else "multiple")
        for value, caption in question.options:
            SubElement(tag, "Choice", {"value": value} if value == caption else {"value": caption, "alias": value})
    elif control.tag == "TextArea":
        tag.attrib |= {"editable": "true", "maxSubmissions": "1"}
    elif isinstance(question, Marks):
        for option in question.options:
            SubElement(tag, "Label", value=option.value)
        for key, name in control.attributes.items():
            choices = SubElement(view, "Choices", name=name, toName=control.to, perRegion="true")
            for value in question.attributes[key].values:
                SubElement(choices, "Choice", value=value)


def _place(mark: Mapping[str, Any], frame: Mapping[str, Any]) -> dict[str, Any]:
    """On an image, Label Studio counts in percent of its sides."""
    if "start" in mark:
        return {key: mark[key] for key in ("start", "end", "text") if key in mark}
    across = frame["width"]
    down = frame["height"]
    if "points" in mark:
        return {"points": [[100 * x / across, 100 * y / down] for x, y in mark["points"]], "closed": True}
    sides = {"x": across, "y": down, "width": across, "height": down}
    return {key: 100 * mark[key] / side for key, side in sides.items()} | {"rotation": 0}


def results(control: Control, value: Value, frame: Mapping[str, Any], systems: Sequence[str]) -> list[dict[str, Any]]:
    """Of an answer that Label Studio can hold: no tie."""
    kind = control.tag.lower()
    head: dict[str, Any] = {
        "from_name": control.name,
        "to_name": control.name if kind == "pairwise" else control.to,
        "type": kind,
    }
    if not isinstance(control.question, Marks):
        return [{"id": control.name, **head, "value": _value(control, value, systems)}]
    if "width" in frame:
        head |= {"original_width": frame["width"], "original_height": frame["height"], "image_rotation": 0}
    found = []
    for number, mark in enumerate(value, 1):
        region: dict[str, Any] = {"id": f"{control.name}_{number}", **head}
        place = _place(mark, frame)
        found.append(region | {"value": place | {kind: [mark["label"]]}})
        found += [
            region | {"from_name": name, "type": "choices", "value": place | {"choices": [mark[key]]}}
            for key, name in control.attributes.items()
        ]
    return found


def _value(control: Control, value: Value, systems: Sequence[str]) -> dict[str, Any]:
    match control.tag:
        case "Choices":
            return {"choices": value if isinstance(value, list) else [value]}
        case "TextArea":
            return {"text": [value]}
        case "Pairwise":
            winner = value["winner"] if isinstance(value, dict) else value
            return {"selected": "left" if winner == systems[0] else "right"}
        case "Ranker":
            return {"ranker": {control.name: [system for (system,) in value]}}
        case _:
            return {control.tag.lower(): value}
