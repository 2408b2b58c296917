"""Converts a form to Label Studio's labeling config, and answers to the results that the config describes."""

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
    """A tag that asks a question."""

    question: Question
    slot: int | None  # Of the output that it is about.
    tag: str
    name: str
    to: str  # The names of the tags that show what it asks about.
    attributes: Mapping[str, str]  # The control of each attribute of its marks.


class TaskLayout:
    """The keys of a task's data, and the tags that show and ask them. Every tag needs a name of its own."""

    def __init__(self, form: Form, questions: Sequence[Question], slots: int) -> None:
        self.form = form
        self._names = {question.name for question in questions}
        self._keys = {field.name for field in form.fields}
        single = form.outputs is not None and form.outputs.show is Show.ONE
        self._slot_suffixes = [""] if single else [f"_{slot.lower()}" for slot in SLOTS[:slots]]
        self.item = _claim_name("item_id", self._keys)
        self.outputs = [_claim_name(f"output{suffix}", self._keys) for suffix in self._slot_suffixes]
        self.systems = [_claim_name(f"model{suffix}", self._keys) for suffix in self._slot_suffixes]
        self.runs = [_claim_name(f"run{suffix}", self._keys) for suffix in self._slot_suffixes]
        self.ranked = (
            _claim_name("ranked", self._keys) if any(question.type == "ranking" for question in questions) else ""
        )
        shown = [*(field.name for field in form.fields), *self.outputs, *filter(None, [self.ranked])]
        self._tags = {key: _claim_name(key, self._names) for key in shown}
        self.controls = [control for question in questions for control in self._controls(question)]

    def _controls(self, question: Question) -> Iterator[Control]:
        stars = isinstance(question, Scale) and not question.slider and question.min == question.step == 1
        tag = "Rating" if stars else _CONTROLS[question.type]
        slots: Sequence[int | None] = range(len(self.outputs)) if question.about is About.OUTPUT else [None]
        for slot in slots:
            suffix = "" if slot is None else self._slot_suffixes[slot]
            name = _claim_name(question.name + suffix, self._names) if suffix else question.name
            to = ",".join(self._tags[key] for key in self._subject_keys(question, tag, slot))
            mark_attributes = question.attributes if isinstance(question, Marks) else {}
            attributes = {key: _claim_name(key + suffix, self._names) for key in mark_attributes}
            yield Control(question=question, slot=slot, tag=tag, name=name, to=to, attributes=attributes)

    def _subject_keys(self, question: Question, tag: str, slot: int | None) -> list[str]:
        """Return the keys of the data that a control asks about."""
        if question.about is About.COMPARISON and tag == "Pairwise":
            return self.outputs[:2]
        if question.about is About.COMPARISON and tag == "Ranker":
            return [self.ranked]
        if question.on:
            return [question.on]
        return [next(iter(self._tags)) if slot is None else self.outputs[slot]]

    def config(self) -> str:
        """Return the labeling config as XML."""
        view = Element("View", className=OWN_CONFIG)
        outputs = self.form.outputs
        shown = [(field.name, field.kind, field.caption) for field in self.form.fields]
        if outputs:
            shown += [(key, outputs.kind, key.replace("_", " ").title()) for key in self.outputs]
        for key, kind, caption in shown:
            _add_header(view, caption, key)
            if kind is Kind.CHAT and self.form.marks_transcript("" if key in self.outputs else key):
                kind = Kind.TEXT  # Its spans need one text.
            chat = {"layout": "dialogue", "nameKey": "role", "textKey": "content"} if kind is Kind.CHAT else {}
            SubElement(view, _OBJECTS.get(kind, "Text"), {"name": self._tags[key], "value": f"${key}", **chat})
        if self.ranked:
            SubElement(view, "List", name=self._tags[self.ranked], value=f"${self.ranked}")
        for control in self.controls:
            _add_control(view, control)
        ElementTree.indent(view)
        return _NOT_XML.sub("\ufffd", ElementTree.tostring(view, encoding="unicode")) + "\n"


def _claim_name(name: str, taken: set[str]) -> str:
    """Return the name with as many underscores as make it new, and add it to `taken`."""
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _add_header(view: Element, words: str, name: str) -> None:
    # Label Studio takes what follows a dollar sign for a key of the data.
    SubElement(view, "Header", value=name if "$" in words or not words else words)


def _add_control(view: Element, control: Control) -> None:
    question = control.question
    _add_header(view, question.prompt, control.name)
    tag = SubElement(view, control.tag, name=control.name, toName=control.to)
    if isinstance(question, Scale):
        if control.tag == "Rating":
            tag.set("maxRating", str(question.max))
        else:
            tag.attrib |= {"min": str(question.min), "max": str(question.max), "step": str(question.step)}
    elif control.tag == "Choices":
        tag.set("choice", "single" if question.type == "choice" else "multiple")
        for value, caption, *_ in question.options:
            SubElement(tag, "Choice", {"value": value} if value == caption else {"value": caption, "alias": value})
    elif control.tag == "TextArea":
        tag.attrib |= {"editable": "true", "maxSubmissions": "1"}
    elif isinstance(question, Marks):
        for value, caption, *_ in question.options:
            SubElement(tag, "Label", {"value": value} if value == caption else {"value": caption, "alias": value})
        for key, name in control.attributes.items():
            choices = SubElement(view, "Choices", name=name, toName=control.to, perRegion="true")
            for value in question.attributes[key].values:
                SubElement(choices, "Choice", value=value)


def _geometry(mark: Mapping[str, Any], frame: Mapping[str, Any]) -> dict[str, Any]:
    """Return where a mark lies. On an image, Label Studio counts in percent of its sides."""
    if "start" in mark:
        return {key: mark[key] for key in ("start", "end", "text") if key in mark}
    width = frame["width"]
    height = frame["height"]
    if "points" in mark:
        return {"points": [[100 * x / width, 100 * y / height] for x, y in mark["points"]], "closed": True}
    sides = {"x": width, "y": height, "width": width, "height": height}
    return {key: 100 * mark[key] / side for key, side in sides.items()} | {"rotation": 0}


def results(control: Control, value: Value, frame: Mapping[str, Any], systems: Sequence[str]) -> list[dict[str, Any]]:
    """Return an answer as Label Studio's results. It must be one that Label Studio can hold, so no tie."""
    kind = control.tag.lower()
    common: dict[str, Any] = {
        "from_name": control.name,
        "to_name": control.name if kind == "pairwise" else control.to,
        "type": kind,
    }
    if not isinstance(control.question, Marks):
        return [{"id": control.name, **common, "value": _value(control, value, systems)}]
    if "width" in frame:
        common |= {"original_width": frame["width"], "original_height": frame["height"], "image_rotation": 0}
    regions = []
    for number, mark in enumerate(value, 1):
        region: dict[str, Any] = {"id": f"{control.name}_{number}", **common}
        place = _geometry(mark, frame)
        regions.append(region | {"value": place | {kind: [mark["label"]]}})
        regions += [
            region | {"from_name": name, "type": "choices", "value": place | {"choices": [mark[key]]}}
            for key, name in control.attributes.items()
        ]
    return regions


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
