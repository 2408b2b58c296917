"""Edits the consent, the intake form and the care for raters. All stays folded away until it is asked for."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QPlainTextEdit, QWidget

from annotator.gui.lead.setup.controls import Bound, Table, captioned
from annotator.gui.lead.setup.quality_controls import explained
from annotator.gui.lead.setup.question_settings import captions_of
from annotator.gui.lead.setup.questions import QuestionsForm
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, clear, column, row, text_box
from annotator.gui.words import tr
from annotator.questions.form_reader import INTAKE_TYPES


class PeopleForm(QWidget):
    changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._cards = column(gap=12)
        self._rules = column(gap=10)
        self._table: Table = {}
        self._care: Table = {}
        self._intake: Table = {}
        self.setLayout(self._cards)

    def show_table(self, table: Table, *, stored: bool = False) -> None:
        self._table = table
        self._care, self._intake = dict(table.get("care", {})), {"questions": [], **table.get("intake", {})}
        clear(self._cards)
        if "care" in table or "intake" in table:
            self._unfold(stored=stored)
        else:
            link = self._shell.action(
                tr("Consent, intake form and care…"), partial(self._unfold, stored=stored), "link"
            )
            self._cards.addLayout(row(link, STRETCH))

    def _put(self) -> None:
        """A part with nothing in it leaves the settings."""
        for key, part in (("care", self._care), ("intake", self._intake)):
            self._table.pop(key, None)
            if kept := {name: value for name, value in part.items() if value != []}:
                self._table[key] = kept
        self.changed.emit()

    def _unfold(self, *, stored: bool) -> None:
        clear(self._cards)
        self._cards.addWidget(card(Label(tr("Care for raters"), "heading"), *self._care_rows(), gap=10))
        consent = QPlainTextEdit(self._intake.get("consent", ""))
        consent.setAccessibleName(tr("Consent text, in Markdown"))
        consent.setTabChangesFocus(True)
        consent.setFixedHeight(110)
        consent.textChanged.connect(
            lambda: Bound(self._intake, self._put).put("consent", consent.toPlainText().strip(), "")
        )
        words = tr("Raters accept it before their first task, and again if it changes. Intake questions follow it.")
        heading = Label(tr("Consent and intake"), "heading")
        self._cards.addWidget(card(heading, captioned(consent), Label(words, "small", wrap=True), gap=10))
        questions = QuestionsForm(self._shell, INTAKE_TYPES)
        questions.begun = False
        questions.show_table(self._intake, stored=stored)
        questions.changed.connect(self._questions_changed)
        self._rules = column(gap=10)
        self._cards.addWidget(questions)
        self._cards.addLayout(self._rules)
        self._show_rules()

    def _care_rows(self) -> list[QLayout]:
        bound = Bound(self._care, self._put)
        warning = bound.text("warning", tr("Content warning"), tr("None. With one, items stay covered until revealed"))
        decline = bound.switch("decline", tr("Raters can decline an item"), None)
        decline.blockSignals(True)
        decline.setChecked(self._care.get("decline", bool(self._care.get("warning"))))
        decline.blockSignals(False)
        warning.textEdited.connect(lambda text: None if "decline" in self._care else decline.setChecked(bool(text)))
        numbers = {
            bound.number("break_minutes", tr("Minutes before a break"), 0, 0): tr("A page between two tasks reminds."),
            bound.number("daily_tasks", tr("Tasks a day"), 0, 0): tr("After so many, the rest wait for tomorrow."),
            bound.number("daily_minutes", tr("Minutes a day"), 0, 0): tr("The same, by active time."),
        }
        for box in numbers:
            box.setSpecialValueText(tr("Off"))
        sentences = [(decline, tr("It goes to someone else, and counts against no one.")), *numbers.items()]
        return [captioned(warning), *(explained(control, words) for control, words in sentences)]

    def _questions_changed(self) -> None:
        names = {one.get("name") for one in self._intake["questions"]}
        self._intake["rules"] = [rule for rule in self._intake.get("rules", []) if rule["question"] in names]
        self._show_rules()
        self._put()

    def _show_rules(self) -> None:
        clear(self._rules)
        if lines := [self._rule(one) for one in self._intake["questions"] if "name" in one]:
            self._rules.addWidget(card(Label(tr("Who gets items"), "heading"), *lines, gap=10))

    def _rule(self, question: Table) -> QLayout:
        name = question["name"]
        held = [rule for rule in self._intake.get("rules", []) if rule["question"] == name]
        key = text_box(tr("Key of the metadata"), held[0].get("same_as", name) if held else name)
        entries: list[tuple[list[Table] | None, str]] = [([], tr("Anyone"))]
        for value, caption in captions_of(question.get("options", [])).items():
            entries.append(([{"question": name, "values": [value]}], tr("Only who answers {answer}", answer=caption)))
        entries.append((None, tr("Only whose answer is the item’s metadata")))
        by_key = held == [{"question": name, "same_as": key.text()}]
        if not by_key and held not in [rules for rules, _ in entries]:
            entries.append((held, tr("As the settings say")))
        picker = Picker(str(question.get("prompt", name)), entries, None if by_key else held)
        key.setVisible(by_key)

        def choose() -> None:
            key.setVisible(picker.value is None)
            chosen = [{"question": name, "same_as": key.text().strip()}] if picker.value is None else picker.value
            self._intake["rules"] = [one for one in self._intake.get("rules", []) if one["question"] != name] + chosen
            self._put()

        picker.activated.connect(choose)
        key.textEdited.connect(choose)
        return column(captioned(picker), key, gap=4)
