"""Options as buttons: one of them, or any number. Short ones stand in a row, and long ones in a list."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QLayout

from annotator.gui import theme
from annotator.gui.editors.base import ChecklistOption, Editor, Scene, step_along
from annotator.gui.widgets.basics import Label, Part, clear, column, row
from annotator.gui.widgets.button import WIDEST, Button
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import caption_of, tr
from annotator.model.values import Value
from annotator.questions import label_keys
from annotator.questions.base import Option, Question
from annotator.questions.label_colors import legible
from annotator.questions.label_keys import printed


class OneOf(Editor):
    """A button for each option, of which one can be chosen."""

    def __init__(self, question: Question, name: str) -> None:
        super().__init__(question, name)
        self.buttons: dict[str, Button] = {}
        self._options: dict[str, Option] = {}  # By their codes.
        self._layout = column()
        self.setLayout(self._layout)

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        if (options := self._coded_options()) != self._options:
            clear(self._layout)
            self._options = options
            self.codes = {code: option.value for code, option in options.items()}
            self._layout.addLayout(self._make_buttons())

    def _coded_options(self) -> dict[str, Option]:
        return label_keys.coded_options(self.question, self.scene.task)

    def _make_buttons(self) -> QLayout:
        """Make a button for each option, and return their layout."""
        metrics = QFontMetrics(theme.font(bold=True))
        as_list = bool(self.question.own_fields) or any(
            metrics.horizontalAdvance(option.caption) > WIDEST for option in self._options.values()
        )
        self.buttons = {}
        lines: list[Part] = []
        for code, option in self._options.items():
            caption = caption_of(self.question, label_keys.button_caption(code, option))
            beside = as_list and not option.retired
            button = Button("" if beside else caption, partial(self.pick, code), key=printed(code), look="choice")
            self.buttons[code] = button
            button.swatch = legible(option.color) if option.color else ""
            button.setAccessibleName(caption)
            button.setAccessibleDescription(self.accessibleName())
            if as_list:
                lines.append(row(button, (Label(caption, wrap=True), 1), gap=10) if beside else button)
        return column(*lines, gap=4) if as_list else Flow(*self.buttons.values())

    def choices(self, values: Sequence[Value]) -> list[ChecklistOption]:
        return [
            ChecklistOption(code, printed(code), self.buttons[code].accessibleName())
            for code, option in self._options.items()
            if not option.retired or any(self.has(value, code) for value in values)
        ]

    def has(self, value: Value, code: str) -> bool:
        return self._holds(value, self.codes[code])

    def _holds(self, value: Value, option: Value) -> bool:
        return bool(option == value)

    def _is_on(self, option: Value) -> bool:
        return self._holds(self.value, option)

    def _is_offered(self, option: Option) -> bool:
        """Tell whether an option can be picked. A retired one can only if the answer or a rater's vote has it."""
        if not option.retired or self._is_on(option.value):
            return True
        return any(option.value in (vote if isinstance(vote, list) else [vote]) for vote in self.scene.votes)

    def pick(self, code: str, *, last: bool = True) -> None:
        if self._is_offered(self._options[code]):
            super().pick(code, last=last)

    def show_value(self, value: Value) -> None:
        super().show_value(value)
        for code, option in self._options.items():
            self.buttons[code].set_on(self._is_on(option.value))
            if option.retired:
                self.buttons[code].setVisible(self._is_offered(option))

    def set_live(self, live: bool) -> None:
        for code, button in self.buttons.items():
            button.set_key(printed(code), live=live)

    def stepped(self, steps: int) -> Value:
        offered = [option.value for option in self._options.values() if self._is_offered(option)]
        return step_along(offered, self.value, steps) if self.single else self.value


class ManyOf(OneOf):
    """A button for each option, of which any number can be chosen, and one for "None of these"."""

    single = False

    def _coded_options(self) -> dict[str, Option]:
        options = super()._coded_options()
        return options | {label_keys.code_of_none(options): Option(None, tr("None of these"))}

    def _holds(self, value: Value, option: Value) -> bool:
        if not isinstance(value, list):
            return False
        return value == [] if option is None else option in value

    def picked(self, code: str) -> Value:
        option = self.codes[code]
        if option is None:
            return None if self.value == [] else []
        ticked = set(self.value) if isinstance(self.value, list) else set()
        # Unticking the last option leaves no answer. "None of these" is said on purpose.
        return sorted(ticked ^ {option}) or None
