"""Picks among many options by typing part of a caption."""

from functools import partial

from annotator.gui.editors.base import Editor
from annotator.gui.editors.option_lookup import Lookup
from annotator.gui.widgets.basics import clear, row
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import tr
from annotator.model.values import Value
from annotator.questions.base import Option, Question


class Search(Editor):
    wide = typed = True

    def __init__(self, question: Question, name: str) -> None:
        super().__init__(question, name)
        self.single = question.editor == "search"
        self._options = [*question.options, *([] if self.single else [Option(None, tr("None of these"))])]
        hint = tr("Type to search {n} options", n=f"{len(question.options):,}")
        self.lookup = Lookup(self, self._options, name, hint)
        self.lookup.box.setFixedWidth(280)
        self.lookup.picked.connect(self._pick)
        self.lookup.entered.connect(self.entered)
        self.lookup.left.connect(self.left)
        self._chosen = Flow()
        self.setLayout(row(self.lookup.box, (self._chosen, 1)))

    def _pick(self, option: Value) -> None:
        held = set(self.value) if isinstance(self.value, list) else set()
        self.edited.emit(
            option if self.single else [] if option is None else sorted(held ^ {option}) or None, self.single
        )

    def show_value(self, value: Value) -> None:
        if value != self.value:
            clear(self._chosen)
            values = (value or [None]) if isinstance(value, list) else [value] * (value is not None)
            for option in (one for one in self._options if one.value in values):
                button = Button(option.caption, partial(self._drop, option.value), look="choice")
                button.set_on(True)
                self._chosen.addWidget(button)
        super().show_value(value)

    def _drop(self, option: Value) -> None:
        self.edited.emit(None if self.single else [one for one in self.value if one != option] or None, False)

    def enter(self) -> None:
        self.lookup.box.setFocus()
