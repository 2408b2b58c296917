"""Controls for the settings that only some question types have. Each is chosen by its key, and not by the type."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from PySide6.QtWidgets import QLayout, QPlainTextEdit

from annotator.base.errors import AnnotatorError
from annotator.gui.lead.setup.controls import Bound, Table, captioned
from annotator.gui.widgets.basics import Part, column, row
from annotator.gui.words import tr
from annotator.model.settings import Rule
from annotator.model.settings_reader import Section
from annotator.questions import TYPES

_NUMBERS = {"min": tr("From"), "max": tr("To"), "step": tr("In steps of")}
_SWITCHES = {
    "both_bad": (tr("Offer “Both are bad”"), False),
    "ties": (tr("Allow ties"), True),
    "transcript": (tr("It is a transcript"), False),
    "edit": (tr("It starts from the text on screen, to be edited"), False),
    "snap": (tr("Spans take whole words"), False),
    "omissions": (tr("An omission can be marked"), False),
}
_RULES = {
    Rule.VOTES: tr("The commonest"),
    Rule.MEAN: tr("The mean"),
    Rule.MEDIAN: tr("The median"),
    Rule.WORST: tr("The worst: the highest, or the last option"),
    Rule.DAWID_SKENE: tr("The likeliest, by each rater’s record (Dawid-Skene)"),
}


def rule_picker(question: Table, bound: Bound) -> list[Part]:
    """Nothing where the type has one way to merge, or the question is half written."""
    try:
        rules = TYPES[question["type"]](
            Section({key: one for key, one in question.items() if key != "merge"}, "")
        ).rules
    except AnnotatorError:
        return []
    offered = [(rule.value, _RULES[rule]) for rule in rules]
    return [captioned(bound.pick("merge", tr("Merged answers come to"), offered, offered[0][0]))] if offered[1:] else []


def slug(text: str, taken: Collection[str]) -> str:
    stem = "_".join(re.findall(r"\w+", text.casefold())[:4]) or "x"
    return next(name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)


def captions_of(entries: list[Any]) -> dict[str, str]:
    """Captions by value."""
    tables = [entry if isinstance(entry, dict) else {"value": entry} for entry in entries]
    return {str(table["value"]): str(table.get("caption", table["value"])) for table in tables}


def reworded(before: dict[str, str], captions: list[str]) -> list[dict[str, str]]:
    """Options for lines of captions. One keeps its value if its line was moved, or reworded in place."""
    by_caption = {caption: value for value, caption in before.items()}
    in_order = list(before)
    values: list[str] = []
    for at, caption in enumerate(captions):
        in_place = in_order[at] if len(captions) == len(before) and before[in_order[at]] not in captions else None
        values.append(by_caption.get(caption) or in_place or slug(caption, {*before, *values}))
    return [{"value": value, "caption": caption} for value, caption in zip(values, captions, strict=True)]


class OwnSettings:
    def __init__(self, table: Table, question: Table, stored: Table, changed: Callable[[], object]) -> None:
        """`stored` is the question as the study has it, whose values must stay."""
        self._table = table
        self._question = question
        self._stored = stored
        self._changed = changed
        self._bound = Bound(question, changed)

    def controls(self) -> list[Part]:
        question = self._question
        bound = self._bound
        keys = TYPES[question["type"]].own_keys
        fields = [(one["name"], one.get("caption", one["name"])) for one in self._table.get("fields", [])]
        parts: list[Part] = []
        if "min" in keys:
            numbers = (
                bound.number(key, name, 1 if key == "step" else None, decimals=3) for key, name in _NUMBERS.items()
            )
            parts.append(row(*((captioned(box), 1) for box in numbers)))
        if "on" in keys and len(fields) > 1 and (question.get("edit") or "edit" not in keys):
            parts.append(
                captioned(
                    bound.pick("on", tr("It works on"), [(None, tr("The output, or the one field that fits")), *fields])
                )
            )
        lists: dict[str, tuple[str, Iterable[str], Callable[[list[str]], object]]] = {
            "options": (
                tr("Options, one on each line"),
                captions_of(question.get("options", [])).values(),
                self._options,
            ),
            "captions": (
                tr("Captions, one on each line, such as “1 Bad”"),
                self._caption_lines(),
                lambda lines: dict(line.partition(" ")[::2] for line in lines),
            ),
            "grades": (tr("Grades, the weakest first, such as “is much better”"), question.get("grades", []), list),
            "attributes": (
                tr("Attributes, such as “severity: minor, major”"),
                self._attribute_lines(),
                self._attributes,
            ),
        }
        if len(fields) > 2:
            lists["options_from"] = (
                tr("Fields that are options, one on each line"),
                question.get("options_from", []),
                list,
            )
        parts += [self._lines(key, *how) for key, how in lists.items() if key in keys]
        switches = _SWITCHES | ({"shuffle": (tr("Shuffle those fields"), False)} if "options_from" in lists else {})
        return [*parts, column(*(bound.switch(key, *how) for key, how in switches.items() if key in keys), gap=0)]

    def _lines(self, key: str, name: str, lines: Iterable[str], read: Callable[[list[str]], object]) -> QLayout:
        box = QPlainTextEdit("\n".join(lines))
        box.setAccessibleName(name)
        box.setTabChangesFocus(True)
        box.setFixedHeight(88 if key in ("options", "captions") else 52)
        box.textChanged.connect(
            lambda: self._bound.put(
                key, read([line.strip() for line in box.toPlainText().splitlines() if line.strip()]) or None
            )
        )
        return captioned(box)

    def _options(self, lines: list[str]) -> list[dict[str, str]]:
        """What depends on an option follows it when its wording gives it a new value."""
        question = self._question
        before = list(captions_of(question.get("options", [])))
        options = reworded(captions_of(self._stored.get("options", [])), lines)
        after = [option["value"] for option in options]
        renamed = {
            old: new for old, new in zip(before, after, strict=False) if old not in after and len(before) == len(after)
        }
        for rule in (
            *(one.get("when", {}) for one in self._table["questions"]),
            *self._table.get("plan", {}).get("route_when", []),
        ):
            if rule.get("question") == question["name"] and "values" in rule:
                rule["values"] = [renamed.get(value, value) for value in rule["values"]]
        return options

    def _caption_lines(self) -> list[str]:
        question = self._question
        held = question.get("captions", {})
        pairs = (
            held.items()
            if isinstance(held, dict)
            else ((question["min"] + n * question.get("step", 1), text) for n, text in enumerate(held))
        )
        return [f"{point} {text}" for point, text in pairs]

    def _attribute_lines(self) -> list[str]:
        return [
            f"{one['name']}: {', '.join(captions_of(one['options']).values())}"
            for one in self._question.get("attributes", [])
        ]

    def _attributes(self, lines: list[str]) -> list[Table]:
        stored = {one["name"]: captions_of(one["options"]) for one in self._stored.get("attributes", [])}
        split = [
            (name.strip(), [one.strip() for one in rest.split(",") if one.strip()])
            for name, _, rest in (line.partition(":") for line in lines)
        ]
        return [{"name": name, "options": reworded(stored.get(name, {}), captions)} for name, captions in split]
