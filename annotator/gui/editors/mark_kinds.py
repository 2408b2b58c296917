"""The buttons that choose a mark's label and attributes."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from annotator.gui.editors.option_lookup import Lookup
from annotator.gui.widgets.basics import Label, Picker, frame
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import tr
from annotator.model.values import Value
from annotator.questions import label_keys
from annotator.questions.base import Option
from annotator.questions.label_keys import codes_for
from annotator.questions.marks import Mark, Marks

_MOST_BUTTONS = 20  # With more labels than this, they are searched for, and only the recent ones have keys.
_RECENT = 5
_MOST_BESIDE_CONFLICTS = 3  # With more buttons than this, an expert gets lists that drop down.


def _all_kinds(question: Marks) -> dict[str, Sequence[Option]]:
    return {"label": question.options} | {name: options.entries for name, options in question.attributes.items()}


def offered_kinds(question: Marks) -> dict[str, Sequence[Option]]:
    """Return the options that a mark can be given: under "label", and under each attribute's name."""
    return {key: [option for option in options if not option.retired] for key, options in _all_kinds(question).items()}


class KindButtons:
    """A button for each label and attribute, and one for "Nothing to mark", in `box`.

    `codes` maps what is typed to a key of a mark and its value, or to None for "Nothing to mark".
    """

    def __init__(
        self, owner: QWidget, question: Marks, hue: Callable[[Mark], str], pick: Callable[[str], object]
    ) -> None:
        self._hue = hue
        offered = offered_kinds(question)
        self._offered = offered
        self._labels = offered["label"]
        self.first_kind = {key: options[0].value for key, options in offered.items()}
        flow = Flow(gap=6)
        self.box = frame("", flow)
        self._foldable: list[QWidget] = []  # What the drop-down lists replace.
        self.lookup: Lookup | None = None
        self._recent: list[Value] = []  # The labels that have keys, the longest unused first.
        keyed = dict(offered)
        if len(self._labels) > _MOST_BUTTONS:
            keyed["label"] = self._labels[:_RECENT]
            self._recent = [option.value for option in reversed(keyed["label"])]
            self.lookup = Lookup(owner, self._labels, tr("Find a label"), "")
            self.lookup.box.setFixedSize(210, 36)
            flow.addWidget(self.lookup.box)
        entries = [(key, option) for key, options in keyed.items() for option in options]
        meanings = [(key, option.value) for key, option in entries]
        codes = codes_for(meanings) if self.lookup else list(map(label_keys.codes(question).__getitem__, meanings))
        self.codes: dict[str, Value] = {}
        self._buttons: dict[str, Button] = {}
        for code, (key, option) in zip(codes, entries, strict=True):
            self.codes[code] = (key, option.value)
            self._buttons[code] = Button(option.caption, partial(pick, code), key=code, look="choice")
            if key == "label":
                self._buttons[code].swatch = hue({"label": option.value})
            elif option is offered[key][0]:
                heading = Label(key.capitalize(), "caption")
                heading.setFixedHeight(36)
                heading.setIndent(8)
                self._foldable.append(heading)
            self._foldable.append(self._buttons[code])
        nothing = "0" * len(codes[0])
        self.codes[nothing] = None
        self.nothing_button = Button(tr("Nothing to mark"), partial(pick, nothing), key=nothing, look="choice")
        self._buttons[nothing] = self.nothing_button
        self.pickers = {key: self._picker(key, options) for key, options in offered.items()}
        for widget in (*self._foldable, *self.pickers.values(), self.nothing_button):
            flow.addWidget(widget)
        self.fold(False)

    def _picker(self, key: str, options: Sequence[Option]) -> Picker:
        codes = {} if self.lookup else {meaning: f"{code}   " for code, meaning in self.codes.items()}
        entries = [(option.value, codes.get((key, option.value), "") + option.caption) for option in options]
        picker = Picker(tr("Label") if key == "label" else key.capitalize(), entries)
        picker.setFixedWidth(200 if len(self.first_kind) == 1 else 136)
        picker.setToolTip(tr("For the selected mark, or the next that you draw."))
        picker.view().setMinimumWidth(picker.view().sizeHintForColumn(0) + 24)
        return picker

    def fold(self, folded: bool) -> None:
        """Show drop-down lists in place of the buttons if there are many, or the buttons again."""
        folded = folded and len(self._foldable) > _MOST_BESIDE_CONFLICTS
        for widget in self._foldable:
            widget.setHidden(folded)
        for picker in self.pickers.values():
            picker.setHidden(not folded)

    def offers(self, key: str, value: Value) -> bool:
        """Tell whether a new mark can have this label or attribute."""
        return any(option.value == value for option in self._offered[key])

    def code_for(self, label: Value) -> str:
        """Return the code of a label that was searched for, and count the label as just used.

        A label that has no code takes that of the longest unused, so that the other codes stay as they are.
        """
        code_owner = label if label in self._recent else self._recent[0]
        self._recent.remove(code_owner)
        self._recent.append(label)
        code = next(code for code, meaning in self.codes.items() if meaning == ("label", code_owner))
        if code_owner != label:
            self.codes[code] = ("label", label)
            self._buttons[code].swatch = self._hue({"label": label})
            self._buttons[code].set_caption(next(option.caption for option in self._labels if option.value == label))
        return code

    def show_kind(self, kind: Mark | None, *, live: bool) -> None:
        """Tick a label and its attributes, or with None "Nothing to mark". Keys that are not `live` are faint."""
        if kind and self.lookup:
            self.code_for(kind["label"])
        for code, button in self._buttons.items():
            button.set_on(self.codes[code] in kind.items() if kind else self.codes[code] is None)
            button.set_key(code, live=live)
        for key, picker in self.pickers.items():
            if kind:
                picker.choose(kind[key])
