"""Edits how fields and outputs are shown, and how raters answer."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.lead.setup.controls import Bound, Table, captioned
from annotator.gui.widgets.basics import Label, Part, card, clear, column, row
from annotator.gui.words import tr

_KINDS = [
    ("text", tr("Plain text")),
    ("markdown", tr("Markdown")),
    ("code", tr("Code")),
    ("chat", tr("A chat")),
    ("image", tr("An image")),
    ("audio", tr("Audio")),
]
_DIRECTIONS = [("auto", tr("Automatic")), ("ltr", tr("Left to right")), ("rtl", tr("Right to left"))]
_SHOWS = [("one", tr("One at a time")), ("pair", tr("In pairs")), ("all", tr("All together"))]


class ShowingForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._cards = column(gap=12)
        self.setLayout(self._cards)

    def show_table(self, table: Table) -> None:
        clear(self._cards)
        parts: list[Part] = [captioned(Bound(table, self.changed.emit).text("title", tr("Title, which raters see")))]
        for field in table.get("fields", []):
            caption = Bound(field, self.changed.emit).text(
                "caption", tr("Caption of {name}", name=field["name"]), field["name"]
            )
            hidden = Bound(field, self.changed.emit).switch(
                "experts_only", tr("Show {name} to experts only", name=field["name"])
            )
            parts.append(column(self._line(caption, field, "text"), hidden, gap=2))
        if outputs := table.get("outputs"):
            show = Bound(outputs, lambda: self._reshow(outputs)).pick("show", tr("Outputs"), _SHOWS)
            parts.append(self._line(show, outputs, "markdown"))
        rating = Bound(table.setdefault("rating", {}), self.changed.emit)
        switches = [rating.switch("submit_on_key", tr("Where there is one question, its key also submits"))]
        if any(one.get("kind") == "audio" for one in (*table.get("fields", []), outputs or {})):
            switches.append(rating.switch("must_listen", tr("A clip must be heard before it is judged")))
            switches.append(rating.switch("waveforms", tr("Show waveforms"), True))
            switches.append(rating.switch("match_loudness", tr("Play every clip at the same loudness")))
        self._cards.addWidget(card(Label(tr("What raters see"), "heading"), *parts, column(*switches, gap=0), gap=10))

    def _reshow(self, outputs: Table) -> None:
        if outputs["show"] != "pair":
            for key in ("pairs", "pairs_per_item", "baseline"):
                outputs.pop(key, None)
        self.changed.emit()

    def _line(self, first: QWidget, table: Table, usual: str) -> QLayout:
        bound = Bound(table, self.changed.emit)
        kind = bound.pick("kind", tr("Shown as"), _KINDS, usual)
        line = row((captioned(first), 1), (captioned(kind), 1))
        if table.get("kind") not in ("image", "audio"):
            line.addLayout(captioned(bound.pick("direction", tr("Direction"), _DIRECTIONS, "auto")), 1)
        language = bound.text("language", tr("Language of the code, such as python"))
        language.setVisible(table.get("kind") == "code")
        kind.activated.connect(lambda: language.setVisible(kind.value == "code"))
        return column(line, language)
