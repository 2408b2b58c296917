"""Edits the questions of a table of settings."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.lead.setup.controls import SETTLING, Bound, Table, captioned
from annotator.gui.lead.setup.question_settings import OwnSettings, captions_of, rule_picker, slug
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, clear, column, frame, row
from annotator.gui.words import tr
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
        self.begun = True  # Whether tasks are out, so that a new question can only be optional.
        adding = shell.action(tr("Add an intake question") if only else tr("Add a question"), self._add)
        self.setLayout(column(self._cards, row(adding, STRETCH), gap=12))

    def show_table(self, table: Table, *, stored: bool = False) -> None:
        """Once answers may be `stored`, names and values stay as their wording changes. Until then they follow it."""
        self._table, self._opened = table, set()
        self._stored = {one["name"]: deepcopy(one) for one in table["questions"]} if stored else {}
        self.rebuild()

    def rebuild(self) -> None:
        clear(self._cards)
        for number, question in enumerate(self._table["questions"]):
            self._cards.addWidget(self._card(number, question))

    def _restructure(self) -> None:
        self.rebuild()
        self.changed.emit()

    def _add(self) -> None:
        questions = self._table["questions"]
        name = slug("question", [one["name"] for one in questions])
        about = {"about": "output"} if "outputs" in self._table else {}
        late = {"required": False} if self._stored and self.begun else {}
        questions.append(
            {
                "name": name,
                "type": "choice",
                "prompt": tr("Your question?"),
                **about,
                **late,
                **deepcopy(TYPES["choice"].starter),
            }
        )
        self._restructure()

    def _move(self, number: int, to: int | None) -> None:
        question = self._table["questions"].pop(number)
        if to is not None:
            self._table["questions"].insert(to, question)
        self._restructure()

    def _retype(self, question: Table, picker: Picker) -> None:
        old = TYPES[question["type"]]
        new = TYPES[picker.value]
        if old is not new:
            for key in {*old.own_keys, "tolerance"} - set(new.own_keys):
                question.pop(key, None)
            if new.default_about != "item":
                question.pop("about", None)
            question.update({**deepcopy(new.starter), **question, "type": picker.value})
            self._restructure()

    def _card(self, number: int, question: Table) -> QWidget:
        bound = Bound(question, self.changed.emit)
        kind = TYPES[question["type"]]
        types = Picker(
            tr("Answered with"), [(name, _TYPES.get(name, name)) for name in self._only or TYPES], question["type"]
        )
        types.activated.connect(lambda: self._retype(question, types))
        about = [("item", tr("The item")), ("output", tr("Each output")), ("comparison", tr("The outputs together"))]
        second = (
            [(captioned(bound.pick("about", tr("About"), about, "item")), 1)]
            if "outputs" in self._table and kind.default_about == "item"
            else []
        )
        prompt = bound.text(
            "prompt", tr("Intake question {n}", n=number + 1) if self._only else tr("Question {n}", n=number + 1)
        )
        name = bound.text("name", tr("Its name in exports"))
        if question["name"] not in self._stored:
            prompt.textEdited.connect(
                lambda text: None if name.isModified() else name.setText(self._rename(question, text))
            )
        own = OwnSettings(self._table, question, self._stored.get(question["name"], {}), self.changed.emit).controls()
        more = frame("", self._more(number, question, bound, captioned(name)))
        more.setVisible(id(question) in self._opened)

        def toggle() -> None:
            self._opened ^= {id(question)}
            more.setVisible(id(question) in self._opened)

        up = [self._shell.action(tr("Move up"), partial(self._move, number, number - 1), "link")] if number else []
        links = (
            self._shell.action(tr("More"), toggle, "link"),
            *up,
            self._shell.action(tr("Remove"), partial(self._move, number, None), "link"),
        )
        return card(
            captioned(prompt),
            row((captioned(types), 1), *second),
            *own,
            row(bound.switch("required", tr("Required"), True), STRETCH, *links),
            more,
            gap=10,
        )

    def _rename(self, question: Table, prompt: str) -> str:
        old = question.get("name")
        others = [one for one in self._table["questions"] if one is not question]
        question["name"] = slug(prompt, [one.get("name", "") for one in others])
        for user in (
            *(one.get("when", {}) for one in others),
            *self._table.get("plan", {}).get("route_when", []),
            *self._table.get("rules", []),
        ):
            if user.get("question") == old:
                user["question"] = question["name"]
        return str(question["name"])

    def _more(self, number: int, question: Table, bound: Bound, name: QLayout) -> QLayout:
        conditions: list[tuple[Table | None, str]] = [(None, tr("Always"))]
        for earlier in self._table["questions"][:number]:
            offered = captions_of(earlier.get("options", []))
            conditions += [
                (
                    {"question": earlier["name"], "values": [value]},
                    f"{earlier.get('prompt', earlier['name'])} {caption}",
                )
                for value, caption in offered.items()
            ]
            if "min" in earlier and earlier["max"] - earlier["min"] <= 10:
                for point in range(int(earlier["min"]), int(earlier["max"])):
                    conditions.append(
                        (
                            {"question": earlier["name"], "at_most": point},
                            f"{earlier.get('prompt', earlier['name'])} ≤ {point}",
                        )
                    )
        if question.get("when") not in [one for one, _ in conditions]:
            conditions.append((question["when"], tr("As the settings say")))
        settling = [(None, tr("As the plan says")), *SETTLING]
        parts = [
            captioned(bound.text("help", tr("Help, shown under the answers"))),
            captioned(bound.pick("when", tr("Asked when"), conditions)),
        ]
        if self._only:
            return column(*parts, name, gap=10)
        tolerance = (
            [(captioned(bound.number("tolerance", tr("Answers this far apart agree"), 0, 0, 3)), 1)]
            if TYPES[question["type"]].has_tolerance or "grades" in question
            else []
        )
        parts.append(
            row((captioned(bound.pick("on_disagreement", tr("When raters disagree"), settling)), 1), *tolerance)
        )
        return column(
            *parts,
            *rule_picker(question, bound),
            name,
            Label(tr("Exports use this name, and a short value for each option."), "small", wrap=True),
            gap=10,
        )
