"""The form for what only the lead knows: facts in folded groups, and each system's configuration."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QLayout, QTextEdit, QWidget

from annotator.gui.lead.page import PageContext
from annotator.gui.widgets.basics import STRETCH, Label, Picker, clear, column, frame, pill, restyle, row, text_box
from annotator.gui.widgets.button import Button
from annotator.gui.words import retold, tr
from annotator.model.study_details import (
    FACTS,
    USUAL_KEYS,
    Configuration,
    Fact,
    Group,
    checked_configuration,
    spelled,
    typed,
)

_GROUPS = {
    Group.PLAN: tr("The plan in words"),
    Group.RATERS: tr("The raters"),
    Group.ETHICS: tr("Consent and ethics"),
    Group.DATA: tr("The task and the data"),
    Group.PUBLICATION: tr("Authors, licence and use"),
}
_KEY_CAPTIONS = {
    "version": (tr("Version"), tr("The exact model, checkpoint or date.")),
    "prompt": (tr("Prompt"), tr("The system prompt or the template.")),
    "temperature": (tr("Temperature"), tr("Such as 0.7.")),
    "cost": (tr("Cost"), tr("Such as $0.002 for each output.")),
    "latency": (tr("Latency"), tr("Such as 1.4 s.")),
}
_MIN_HEIGHT = 36
_MAX_HEIGHT = 220


class GrowingTextBox(QTextEdit):
    """A text box that grows with its text. It emits `left` when it loses the focus with changes that are not saved."""

    left = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setProperty("role", "box")
        self.setAccessibleName(name)
        self.setAcceptRichText(False)
        self.setAcceptDrops(False)
        self.setTabChangesFocus(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedHeight(_MIN_HEIGHT)
        self._stored = ""
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def _fit(self) -> None:
        self.setFixedHeight(min(max(round(self.document().size().height()) + 8, _MIN_HEIGHT), _MAX_HEIGHT))

    @property
    def text(self) -> str:
        """The text, with plain line breaks and no space around it."""
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n").strip()

    @property
    def edited(self) -> bool:
        """Whether the text differs from what the study has."""
        return self.text != self._stored

    def show_stored(self, text: str) -> None:
        """Show the study's text, unless something was typed that is not yet saved."""
        if not self.edited and text != self.text:
            self.setPlainText(text)
            self.mark_saved()

    def mark_saved(self) -> None:
        """Note that the present text is what the study has."""
        self._stored = self.text

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self.edited:
            self.left.emit()


def _question_layout(question: str, hint: str, box: GrowingTextBox) -> QLayout:
    parts = [Label(question, "strong", wrap=True)]
    if hint:
        parts.append(Label(hint, "small", wrap=True))
    return column(column(*parts, gap=1), box, gap=5)


class FoldedSection(QWidget):
    """A section that takes one line until it is opened."""

    def __init__(self, title: str, body: QLayout) -> None:
        super().__init__()
        self._title = title
        self._count = pill()
        self._body = frame("", body)
        self._button = Button(title, lambda: self.set_open(self._body.isHidden()), look="link")
        self._column = column(frame("rule"), row(self._button, STRETCH, self._count), gap=8)
        self.setLayout(self._column)
        self.destroyed.connect(self._body.deleteLater)
        self.set_open(False)

    def set_open(self, on: bool) -> None:
        """Open or close the section. Its body joins the page when first opened, since Qt is slow to take widgets in."""
        if on and not self._body.parentWidget():
            self._column.addWidget(self._body)
        self._body.setVisible(on)
        self._button.set_caption(f"{'▾' if on else '▸'}  {self._title}")
        self._button.setAccessibleName(self._title)

    def show_count(self, filled: int, total: int) -> None:
        """Show how many of the section's entries are filled in."""
        self._count.setText(tr("{n} of {total} given", n=filled, total=total))
        restyle(self._count, "role", "good" if filled == total else "")


class FactsForm(QWidget):
    """The facts that the report asks for, in folded groups."""

    def __init__(self, context: PageContext, left: Callable[[], object]) -> None:
        """`left` is called when an edited box loses the focus."""
        super().__init__()
        self._context = context
        self.boxes = {name: GrowingTextBox(retold(fact.title)) for name, fact in FACTS.items()}
        self.folds: dict[Group, FoldedSection] = {}
        for group, title in _GROUPS.items():
            group_facts = (fact for fact in FACTS.values() if fact.group is group)
            parts = (
                _question_layout(retold(fact.question), retold(fact.hint), self.boxes[fact.name])
                for fact in group_facts
            )
            self.folds[group] = FoldedSection(title, column(*parts, gap=12, margins=(4, 4)))
        for box in self.boxes.values():
            box.left.connect(left)
        self.setLayout(column(*self.folds.values()))

    def show_facts(self, facts: Mapping[str, Fact]) -> None:
        """Show the study's facts, and count those that are given in each group."""
        for name, box in self.boxes.items():
            box.show_stored(facts[name].text)
        for group, fold in self.folds.items():
            filled = [not fact.missing for fact in facts.values() if fact.group is group]
            fold.show_count(sum(filled), len(filled))

    def save(self) -> bool:
        """Save the edited facts, and tell whether there were any."""
        if edited := {name: box for name, box in self.boxes.items() if box.edited}:
            self._context.study.protocol.set_facts({name: box.text for name, box in edited.items()})
            for box in edited.values():
                box.mark_saved()
        return bool(edited)


class SystemsForm(QWidget):
    """How each system was run, shown for one system at a time."""

    def __init__(self, context: PageContext, left: Callable[[], object]) -> None:
        super().__init__()
        self._context = context
        self._left = left
        self._configurations: dict[str, Configuration] = {}
        self._shown: str | None = None
        self.boxes: dict[str, GrowingTextBox] = {}
        self._system = Picker(tr("System"))
        self._rows = column(gap=12)
        self._system.activated.connect(lambda: context.shell.attempt(self._switch))
        self._key = text_box(tr("Another key"), hint=tr("Another key, such as top_p"))
        self._key.returnPressed.connect(lambda: context.shell.attempt(self._add_key))
        self._add_button = context.shell.action(tr("Add the key"), self._add_key)
        body = column(self._system, self._rows, row((self._key, 1), self._add_button), gap=12, margins=(4, 4))
        self.fold = FoldedSection(tr("How each system was run"), body)
        self.setLayout(column(self.fold))
        self.hide()

    def show_systems(self, configurations: Mapping[str, Configuration]) -> None:
        """Show the study's configurations, by system."""
        self._configurations = dict(configurations)
        self.setVisible(bool(configurations))
        self.fold.show_count(sum(map(bool, configurations.values())), len(configurations))
        self._system.offer(((name, name) for name in configurations), self._shown)
        self._show()

    def _show(self) -> None:
        if self._system.value != self._shown:
            self._shown = self._system.value
            self.boxes = {}
            clear(self._rows)
        configuration = self._configurations.get(self._shown or "", {})
        for key in dict.fromkeys([*USUAL_KEYS, *self.boxes, *configuration]):
            self._box(key).show_stored(spelled(configuration.get(key, "")))

    def _box(self, key: str) -> GrowingTextBox:
        """Return the box for a key, and add one if there is none."""
        if key not in self.boxes:
            name, hint = _KEY_CAPTIONS.get(key, (key, ""))
            last = next(reversed(self.boxes.values()), self._system)
            self.boxes[key] = GrowingTextBox(name)
            self.boxes[key].left.connect(self._left)
            self._rows.addLayout(_question_layout(name, hint, self.boxes[key]))
            self.setTabOrder(last, self.boxes[key])
        return self.boxes[key]

    def _switch(self) -> None:
        wanted = self._system.value
        self._system.choose(self._shown)
        self._left()
        if not any(box.edited for box in self.boxes.values()):  # Or it could not be saved, and must stay in view.
            self._system.choose(wanted)
            self._show()

    def _add_key(self) -> None:
        (key,) = checked_configuration({self._key.text(): ""}, tr("Another key"))
        self._key.clear()
        self._box(key).setFocus()

    def save(self) -> bool:
        """Save the edited keys of the system in view, and tell whether there were any."""
        edited = {key: box for key, box in self.boxes.items() if box.edited}
        if edited and self._shown is not None:
            values = {key: typed(key, box.text) for key, box in edited.items()}
            self._context.study.protocol.set_system(self._shown, values)
            for box in edited.values():
                box.mark_saved()
        return bool(edited)
