"""What the sheet asks of every editor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from annotator.gui.keys import Keymap
from annotator.gui.shell import Handlers
from annotator.gui.viewers.cards import Card
from annotator.model.tasks import Content, Task
from annotator.model.values import Value
from annotator.questions.base import Question


@dataclass(frozen=True, slots=True)
class Scene:
    """What an editor's question is being asked about."""

    task: Task
    subject: Content | None  # What it marks or edits, and the card that shows that.
    card: Card | None
    votes: Sequence[Value]  # For an expert: each rater's answer, or None where one gave none.


class ChecklistOption(NamedTuple):
    """An option as a checklist paints it."""

    code: str
    key: str  # What is printed on it.
    caption: str


class Editor(QWidget):
    """Shows the answer to one question, and reports edits through `edited`. It never owns the answer."""

    edited = Signal(object, bool)  # The value, and whether that finishes the question.
    entered = Signal()  # It was clicked, or its text box took the focus.
    left = Signal()  # Tab was pressed in its text box.
    wide = False  # Takes a line of its own.
    full = False  # And the whole width, under its prompt.
    typed = False  # Answered in a text box.
    single = True  # One code gives the whole answer.

    def __init__(self, question: Question, name: str) -> None:
        super().__init__()
        self.question = question
        self.value: Value = None
        self.codes: dict[str, Value] = {}  # What can be typed, and what it stands for.
        self.setAccessibleName(name)

    def attach(self, scene: Scene) -> None:
        """Take up a new task. Its value comes next, through `show_value`."""
        self.scene = scene

    def show_value(self, value: Value) -> None:
        """Show the answer as it now stands."""
        self.value = value

    def set_live(self, live: bool) -> None:
        """Note whether the digits answer here at present."""

    def show_keys(self, keymap: Keymap) -> None:
        """Print the current keys of commands, in an editor that shows any."""

    def choices(self, values: Sequence[Value]) -> list[ChecklistOption]:
        """Return the options to paint for parts with these answers, or none if only the editor itself will do."""
        return []

    def has(self, value: Value, code: str) -> bool:
        """Tell whether an answer has the option with this code."""
        return bool(self.codes[code] == value)

    def picked(self, code: str) -> Value:
        """Return the answer that a typed code would give."""
        return self.codes[code]

    def pick(self, code: str, *, last: bool = True) -> None:
        """Report the answer for a typed code. A code that is not the `last` may still grow by another digit."""
        self.edited.emit(self.picked(code), self.single and last)

    def press(self, key: str) -> bool:
        """Handle a key before it can be a digit, a slot or a command, and return whether it was used."""
        return False

    def undo(self) -> bool:
        """Take back the last edit, and return whether this editor had one to take back."""
        return False

    def handlers(self) -> Handlers:
        """Return the commands that have a meaning of their own here."""
        return {}

    def stepped(self, steps: int) -> Value:
        """Return the answer some steps up or down its scale. Without a scale it stays as it is."""
        return self.value

    def enter(self) -> None:
        """Take the focus now that the cursor has come here, if there is a box to type in."""


def step_along(values: Sequence[Value], value: Value, steps: int) -> Value:
    """Return the value some steps from another, stopping at the ends. Without a value, start from an end."""
    if value not in values:
        return values[0 if steps > 0 else -1]
    return values[min(max(values.index(value) + steps, 0), len(values) - 1)]
