"""Options as buttons: one of them, or any number. Short ones stand in a row, and long ones in a list."""

from functools import partial

from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QLayout

from annotator.gui import theme
from annotator.gui.editors.base import Editor, Scene, codes_for, step_along
from annotator.gui.widgets.basics import Label, clear, column, row
from annotator.gui.widgets.button import WIDEST, Button
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import caption_of, tr
from annotator.model.values import Value
from annotator.questions.base import Option, Question


class OneOf(Editor):
    def __init__(self, question: Question, name: str) -> None:
        super().__init__(question, name)
        self.buttons: dict[str, Button] = {}
        self._shown: tuple[Option, ...] = ()
        self._holder = column()
        self.setLayout(self._holder)

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        if (options := self._options()) != self._shown:
            clear(self._holder)
            self._shown, values = options, [one.value for one in options]
            self.codes = dict(zip(codes_for(values), values, strict=True))
            self._holder.addLayout(self._laid_out())

    def _laid_out(self) -> QLayout:
        metrics = QFontMetrics(theme.font(bold=True))
        listed = bool(self.question.own_fields) or any(
            metrics.horizontalAdvance(one.caption) > WIDEST for one in self._shown
        )
        self.buttons = {}
        lines = []
        for code, option in zip(self.codes, self._shown, strict=True):
            caption = option.caption.removeprefix(f"{code} ") if option.value == int(code) else option.caption
            caption = caption_of(self.question, caption)
            button = self.buttons[code] = Button(
                "" if listed else caption, partial(self.pick, code), key=code, look="choice"
            )
            button.setAccessibleName(caption)
            button.setAccessibleDescription(self.accessibleName())
            if listed:
                lines.append(row(button, (Label(caption, wrap=True), 1), gap=10))
        return column(*lines, gap=4) if listed else Flow(*self.buttons.values())

    def _options(self) -> tuple[Option, ...]:
        return self.question.offered(self.scene.task)

    def _is_on(self, option: Value) -> bool:
        return bool(option == self.value)

    def show_value(self, value: Value) -> None:
        super().show_value(value)
        for code, button in self.buttons.items():
            button.set_on(self._is_on(self.codes[code]))

    def set_live(self, live: bool) -> None:
        for code, button in self.buttons.items():
            button.set_key(code, live=live)

    def stepped(self, steps: int) -> Value:
        return step_along(list(self.codes.values()), self.value, steps) if self.single else self.value


class ManyOf(OneOf):
    single = False

    def _options(self) -> tuple[Option, ...]:
        return (*self.question.options, Option(None, tr("None of these")))

    def _is_on(self, option: Value) -> bool:
        return isinstance(self.value, list) and (self.value == [] if option is None else option in self.value)

    def picked(self, code: str) -> Value:
        if self.codes[code] is None:
            return None if self.value == [] else []
        # Unticking the last option leaves no answer. "None of these" is said on purpose.
        return sorted(set(self.value if isinstance(self.value, list) else ()) ^ {self.codes[code]}) or None
