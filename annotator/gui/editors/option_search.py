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
from annotator.questions.label_colors import legible


class OptionSearch(Editor):
    """A search box, and beside it a button for each chosen option, which takes it out again."""

    wide = True
    typed = True

    def __init__(self, question: Question, name: str) -> None:
        super().__init__(question, name)
        self.single = question.editor == "search"
        self._options = list(question.active_options)
        if not self.single:
            self._options.append(Option(None, tr("None of these")))
        hint = tr("Type to search {n} options", n=f"{len(question.active_options):,}")
        self.lookup = Lookup(self, self._options, name, hint)
        self.lookup.box.setFixedWidth(280)
        self.lookup.picked.connect(self._pick)
        self.lookup.entered.connect(self.entered)
        self.lookup.left.connect(self.left)
        self._chosen = Flow()
        self.setLayout(row(self.lookup.box, (self._chosen, 1)))

    def _pick(self, option: Value) -> None:
        if self.single:
            self.edited.emit(option, True)
        elif option is None:
            self.edited.emit([], False)
        else:
            chosen = set(self.value) if isinstance(self.value, list) else set()
            self.edited.emit(sorted(chosen ^ {option}) or None, False)

    def show_value(self, value: Value) -> None:
        if value != self.value:
            clear(self._chosen)
            chosen = []
            if isinstance(value, list):
                chosen = value or [None]  # An empty list is "None of these".
            elif value is not None:
                chosen = [value]
            for option in self._options:
                if option.value in chosen:
                    button = Button(option.caption, partial(self._drop, option.value), look="choice")
                    button.swatch = legible(option.color) if option.color else ""
                    button.set_on(True)
                    self._chosen.addWidget(button)
        super().show_value(value)

    def _drop(self, option: Value) -> None:
        remaining = [] if self.single else [chosen for chosen in self.value if chosen != option]
        self.edited.emit(remaining or None, False)

    def enter(self) -> None:
        self.lookup.box.setFocus()
