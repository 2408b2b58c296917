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
_KEYS = {
    "version": (tr("Version"), tr("The exact model, checkpoint or date.")),
    "prompt": (tr("Prompt"), tr("The system prompt or the template.")),
    "temperature": (tr("Temperature"), tr("Such as 0.7.")),
    "cost": (tr("Cost"), tr("With its unit, such as $0.002 for each output.")),
    "latency": (tr("Latency"), tr("With its unit, such as 1.4 s.")),
}
_LOWEST = 36
_HIGHEST = 220


class GrowingTextBox(QTextEdit):
    """A box that grows with its text."""

    left = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setProperty("role", "box")
        self.setAccessibleName(name)
        self.setAcceptRichText(False)
        self.setAcceptDrops(False)
        self.setTabChangesFocus(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedHeight(_LOWEST)
        self._stored = ""
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def _fit(self) -> None:
        self.setFixedHeight(min(max(round(self.document().size().height()) + 8, _LOWEST), _HIGHEST))

    @property
    def text(self) -> str:
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n").strip()

    @property
    def edited(self) -> bool:
        return self.text != self._stored

    def show_stored(self, text: str) -> None:
        """What was typed and is not yet saved stays."""
        if not self.edited and text != self.text:
            self.setPlainText(text)
            self.mark_saved()

    def mark_saved(self) -> None:
        self._stored = self.text

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if self.edited:
            self.left.emit()


def _asking(question: str, hint: str, box: GrowingTextBox) -> QLayout:
    parts = [Label(question, "strong", wrap=True), *[Label(hint, "small", wrap=True)] * bool(hint)]
    return column(column(*parts, gap=1), box, gap=5)


class Fold(QWidget):
    """One line, until it is opened."""

    def __init__(self, title: str, body: QLayout) -> None:
        super().__init__()
        self._title = title
        self._given = pill()
        self._body = frame("", body)
        self._button = Button(title, lambda: self.set_open(self._body.isHidden()), look="link")
        self.setLayout(column(frame("rule"), row(self._button, STRETCH, self._given), self._body, gap=8))
        self.set_open(False)

    def set_open(self, on: bool) -> None:
        self._body.setVisible(on)
        self._button.set_caption(f"{'▾' if on else '▸'}  {self._title}")
        self._button.setAccessibleName(self._title)

    def show_count(self, given: int, total: int) -> None:
        self._given.setText(tr("{n} of {total} given", n=given, total=total))
        restyle(self._given, "role", "good" if given == total else "")


class FactsForm(QWidget):
    def __init__(self, desk: PageContext, left: Callable[[], object]) -> None:
        super().__init__()
        self._desk = desk
        self.boxes = {name: GrowingTextBox(retold(fact.title)) for name, fact in FACTS.items()}
        self.folds: dict[Group, Fold] = {}
        for group, title in _GROUPS.items():
            asked = (one for one in FACTS.values() if one.group is group)
            parts = (_asking(retold(one.question), retold(one.hint), self.boxes[one.name]) for one in asked)
            self.folds[group] = Fold(title, column(*parts, gap=12, margins=(4, 4)))
        for box in self.boxes.values():
            box.left.connect(left)
        self.setLayout(column(*self.folds.values()))

    def show_facts(self, facts: Mapping[str, Fact]) -> None:
        for name, box in self.boxes.items():
            box.show_stored(facts[name].text)
        for group, fold in self.folds.items():
            given = [not one.missing for one in facts.values() if one.group is group]
            fold.show_count(sum(given), len(given))

    def save(self) -> bool:
        """Tells whether there was anything to save."""
        if edited := {name: box for name, box in self.boxes.items() if box.edited}:
            self._desk.study.protocol.set_facts({name: box.text for name, box in edited.items()})
            for box in edited.values():
                box.mark_saved()
        return bool(edited)


class SystemsForm(QWidget):
    def __init__(self, desk: PageContext, left: Callable[[], object]) -> None:
        super().__init__()
        self._desk = desk
        self._left = left
        self._known: dict[str, Configuration] = {}
        self._shown: str | None = None
        self.boxes: dict[str, GrowingTextBox] = {}
        self._system = Picker(tr("System"))
        self._rows = column(gap=12)
        self._system.activated.connect(lambda: desk.shell.attempt(self._switch))
        self._key = text_box(tr("Another key"), hint=tr("Another key, such as top_p"))
        self._key.returnPressed.connect(lambda: desk.shell.attempt(self._add_key))
        self._more = desk.shell.action(tr("Add the key"), self._add_key)
        body = column(self._system, self._rows, row((self._key, 1), self._more), gap=12, margins=(4, 4))
        self.fold = Fold(tr("How each system was run"), body)
        self.setLayout(column(self.fold))
        self.hide()

    def show_systems(self, known: Mapping[str, Configuration]) -> None:
        self._known = dict(known)
        self.setVisible(bool(known))
        self.fold.show_count(sum(map(bool, known.values())), len(known))
        self._system.offer(((name, name) for name in known), self._shown)
        self._show()

    def _show(self) -> None:
        if self._system.value != self._shown:
            self._shown = self._system.value
            self.boxes = {}
            clear(self._rows)
        own = self._known.get(self._shown or "", {})
        for key in dict.fromkeys([*USUAL_KEYS, *self.boxes, *own]):
            self._box(key).show_stored(spelled(own.get(key, "")))

    def _box(self, key: str) -> GrowingTextBox:
        if key not in self.boxes:
            name, hint = _KEYS.get(key, (key, ""))
            last = next(reversed(self.boxes.values()), self._system)
            self.boxes[key] = GrowingTextBox(name)
            self.boxes[key].left.connect(self._left)
            self._rows.addLayout(_asking(name, hint, self.boxes[key]))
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
        edited = {key: box for key, box in self.boxes.items() if box.edited}
        if edited and self._shown is not None:
            values = {key: typed(key, box.text) for key, box in edited.items()}
            self._desk.study.protocol.set_system(self._shown, values)
            for box in edited.values():
                box.mark_saved()
        return bool(edited)
