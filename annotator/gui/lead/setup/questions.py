"""Edits the questions of a table of settings."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.lead.setup import question_parts
from annotator.gui.lead.setup.controls import DISAGREEMENT_POLICIES, BoundControls, Table, captioned, slug
from annotator.gui.lead.setup.question_direction import DirectionControls
from annotator.gui.lead.setup.question_settings import TypeSettings, captions_of, rule_picker
from annotator.gui.shell import Shell
from annotator.gui.widgets import tab_order
from annotator.gui.widgets.basics import STRETCH, Label, Part, Picker, card, clear, column, frame, row
from annotator.gui.words import tr
from annotator.model.parts import Each, noun
from annotator.questions import TYPES

_TYPES = {
    "choice": tr("One of several options"),
    "multi_choice": tr("Any number of options"),
    "scale": tr("A scale"),
    "pairwise": tr("Which of two is better"),
    "ranking": tr("A ranking of all"),
    "text": tr("Text"),
    "spans": tr("Spans of text"),
    "boxes": tr("Boxes"),
    "polygons": tr("Polygons"),
    "segments": tr("Segments of audio"),
}


class QuestionsForm(QWidget):
    """A card for each question, and a button that adds one."""

    changed = Signal()

    def __init__(self, shell: Shell, only: Sequence[str] = ()) -> None:
        """With `only` some types, the questions are those of the intake form."""
        super().__init__()
        self._only = only
        self._shell = shell
        self._cards = column(gap=12)
        self._table: Table = {"questions": []}
        self._stored: dict[str, Table] = {}
        self._opened: set[int] = set()
        self._parts: dict[Each, str] = {}  # Those that the cards offer.
        adding = shell.action(tr("Add an intake question") if only else tr("Add a question"), self._add)
        self.setLayout(column(self._cards, row(adding, STRETCH), gap=12))

    def show_table(self, table: Table, *, stored: bool = False) -> None:
        """Build the cards for a table of settings, which they edit in place.

        Once answers may be `stored`, names and values stay as their wording changes. Until then they follow it.
        """
        self._table = table
        self._opened = set()
        self._stored = {question["name"]: deepcopy(question) for question in table["questions"]} if stored else {}
        self.rebuild()

    def rebuild(self) -> None:
        """Build every card anew."""
        clear(self._cards)
        self._parts = question_parts.offered_parts(self._table)
        for number, question in enumerate(self._table["questions"]):
            self._cards.addWidget(self._card(number, question))

    def follow_fields(self) -> None:
        """Offer the parts that the fields and the outputs have now."""
        if question_parts.offered_parts(self._table) != self._parts:
            self.rebuild()

    def _restructure(self) -> None:
        self.rebuild()
        self.changed.emit()

    def _add(self) -> None:
        questions = self._table["questions"]
        name = slug("question", [question["name"] for question in questions])
        added: Table = {"name": name, "type": "choice", "prompt": tr("Your question?")}
        if "outputs" in self._table:
            added["about"] = "output"
        added.update(deepcopy(TYPES["choice"].starter))
        questions.append(added)
        self._restructure()

    def _move(self, number: int, to: int | None) -> None:
        """Move a question to the position `to`, or remove it if that is None."""
        question = self._table["questions"].pop(number)
        if to is not None:
            self._table["questions"].insert(to, question)
        self._restructure()

    def _change_type(self, question: Table, picker: Picker) -> None:
        old = TYPES[question["type"]]
        new = TYPES[picker.value]
        if old is not new:
            for key in {*old.own_keys, "tolerance"} - set(new.own_keys):
                question.pop(key, None)
            if "options" not in question:  # Its credits were those of labels or points that are gone.
                question.pop("credit", None)
            if new.default_about != "item":
                question.pop("about", None)
            question.update({**deepcopy(new.starter), **question, "type": picker.value})
            self._restructure()

    def _card(self, number: int, question: Table) -> QWidget:
        score = question_parts.ScoreControls(self._table, question, self.changed.emit)

        def direction_edited() -> None:
            score.follow_question()
            self.changed.emit()

        direction = DirectionControls(question, direction_edited)

        def edited() -> None:
            score.follow_question()
            direction.follow_question()
            self.changed.emit()

        bound = BoundControls(question, edited)
        kind = TYPES[question["type"]]
        offered = [name for name in self._only or TYPES if TYPES[name].can_repeat or "each" not in question]
        types = Picker(tr("Answered with"), [(name, _TYPES.get(name, name)) for name in offered], question["type"])
        types.activated.connect(lambda: self._change_type(question, types))
        about_field = []
        if "outputs" in self._table and kind.default_about == "item":
            about_field.append((captioned(self._about_picker(question, bound)), 1))
        parts_picker = [] if self._only else question_parts.parts_picker(self._table, question, self._restructure)
        has_parts = question_parts.has_parts(self._table)
        prompt = bound.text(
            "prompt", tr("Intake question {n}", n=number + 1) if self._only else tr("Question {n}", n=number + 1)
        )
        name = bound.text("name", tr("Its name in exports"))

        def name_after_prompt(text: str) -> None:
            if not name.isModified():
                name.setText(self._rename(question, text))

        if question["name"] not in self._stored:
            prompt.textEdited.connect(name_after_prompt)
        stored = self._stored.get(question["name"], {})
        type_controls = TypeSettings(self._table, question, stored, edited, of_intake=bool(self._only)).controls()
        seldom_used = column(gap=10)  # Filled when it is first opened, since pickers are slow to build.
        more_parts: list[Part] = [*([] if has_parts else parts_picker), seldom_used, captioned(name)]
        if not self._only:
            more_parts.append(
                Label(tr("Exports use this name, and a short value for each option."), "small", wrap=True)
            )
        more = frame("", column(*more_parts, gap=10))

        def show_more() -> None:
            is_open = id(question) in self._opened
            if is_open and not seldom_used.count():
                seldom_used.addLayout(self._more_controls(number, question, bound))
                tab_order.follow_layout(self)
            more.setVisible(is_open)

        def toggle() -> None:
            self._opened ^= {id(question)}
            show_more()

        show_more()
        up = [self._shell.action(tr("Move up"), partial(self._move, number, number - 1), "link")] if number else []
        links = (
            self._shell.action(tr("More"), toggle, "link"),
            *up,
            self._shell.action(tr("Remove"), partial(self._move, number, None), "link"),
        )
        question_card = card(
            captioned(prompt),
            row((captioned(types), 1), *about_field),
            *(parts_picker if has_parts else []),
            *type_controls,
            direction,
            score,
            row(bound.switch("required", tr("Required"), True), STRETCH, *links),
            more,
            gap=10,
        )
        direction.follow_question()
        return question_card

    def _about_picker(self, question: Table, bound: BoundControls) -> Picker:
        about = [("item", tr("The item")), ("output", tr("Each output")), ("comparison", tr("The outputs together"))]
        each = question_parts.parts_of(self._table, question)
        if each is None:
            return bound.pick("about", tr("About"), about, "item")
        picker = Picker(tr("About"), about, question_parts.about_of(self._table, question))
        picker.setEnabled(bool(each.field))  # The parts of an output are about that output.

        def pick() -> None:
            if question["each"] != each.field:
                question["on"] = each.field
            bound.put("about", picker.value)

        picker.activated.connect(pick)
        return picker

    def _rename(self, question: Table, prompt: str) -> str:
        """Name a question after its prompt, update what refers to it, and return the new name."""
        old = question.get("name")
        others = [other for other in self._table["questions"] if other is not question]
        question["name"] = slug(prompt, [other.get("name", "") for other in others])
        references = [other.get("when", {}) for other in others]
        references += self._table.get("plan", {}).get("route_when", [])
        references += self._table.get("rules", [])
        for reference in references:
            if reference.get("question") == old:
                reference["question"] = question["name"]
        return str(question["name"])

    def _conditions(self, number: int, question: Table) -> list[tuple[Table | None, str]]:
        """List the conditions on earlier answers under which a question can be asked, each with its caption."""
        conditions: list[tuple[Table | None, str]] = [(None, tr("Always"))]
        each = question_parts.parts_of(self._table, question)
        for earlier in self._table["questions"][:number]:
            prompt = earlier.get("prompt", earlier["name"])
            if earlier_each := question_parts.parts_of(self._table, earlier):
                if each not in (None, earlier_each):
                    continue
                words = tr("For that {part}: {prompt}") if each else tr("For any {part}: {prompt}")
                prompt = words.format(part=noun(earlier_each), prompt=prompt)
            for value, caption in captions_of(earlier.get("options", [])).items():
                conditions.append(({"question": earlier["name"], "values": [value]}, f"{prompt} {caption}"))
            if "min" in earlier and earlier["max"] - earlier["min"] <= 10:
                for point in range(int(earlier["min"]), int(earlier["max"])):
                    conditions.append(({"question": earlier["name"], "at_most": point}, f"{prompt} ≤ {point}"))
        if question.get("when") not in [condition for condition, _ in conditions]:
            conditions.append((question["when"], tr("As the settings say")))
        return conditions

    def _more_controls(self, number: int, question: Table, bound: BoundControls) -> QLayout:
        """Build the controls that are folded away under “More”."""
        conditions = self._conditions(number, question)
        policies = [(None, tr("As the plan says")), *DISAGREEMENT_POLICIES]
        parts = [
            captioned(bound.text("help", tr("Help, shown under the answers"))),
            captioned(bound.pick("when", tr("Asked when"), conditions)),
        ]
        if self._only:
            return column(*parts, gap=10)
        tolerance = []
        if TYPES[question["type"]].has_tolerance or "grades" in question:
            tolerance.append((captioned(bound.number("tolerance", tr("Answers this far apart agree"), 0, 0, 3)), 1))
        parts.append(
            row((captioned(bound.pick("on_disagreement", tr("When raters disagree"), policies)), 1), *tolerance)
        )
        return column(*parts, *rule_picker(question, bound), gap=10)
