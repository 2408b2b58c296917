"""Connects the parts that questions are asked for, and the passages that outputs cite, with a stage's cards."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from annotator.display.card_parts import CardParts
from annotator.gui.shell import Handlers
from annotator.gui.viewers.cards import Card, TextCard
from annotator.gui.viewers.marked_transcript import MarkedTranscriptCard
from annotator.gui.viewers.part_labels import PartLabel
from annotator.gui.viewers.text_parts import TextParts
from annotator.gui.words import WORDING
from annotator.media.text.citations import Citation
from annotator.model.parts import Each
from annotator.model.settings import Kind
from annotator.model.tasks import Task
from annotator.questions.form import Form

if TYPE_CHECKING:
    from annotator.gui.viewers.transcript.card import RunCard


class StageParts(QObject):
    """Shows the current part and the answers in the cards of one stage, and reports which part the user turns to."""

    chosen = Signal(object, object, int)  # The `Each`, the slot or None, and the part.

    def __init__(self, parent: QObject, form: Form) -> None:
        super().__init__(parent)
        self._cards = CardParts(form)
        self.scrolling_chooses = True  # Whether scrolling a step out of view chooses another.
        self.passages_card = self._cards.passages_card
        self.texts: dict[str, TextParts] = {}  # By the names of their cards, as are the runs.
        self._runs: dict[str, RunCard] = {}
        self._slot_for_field: dict[str, str | None] = {}  # A field's parts can be asked about for each output.
        self._current: tuple[str, int] | None = None  # A card's name, and its part.
        self._followed: tuple[str, Citation] | None = None  # The citation that was last followed, with its card's name.

    def _cites(self, name: str) -> bool:
        return self.passages_card in self.texts and self._cards.can_cite(name)

    def connect_cards(self, cards: Sequence[Card], run_cards: Sequence["RunCard"]) -> None:
        """Follow new cards. Those without parts or citations are left alone."""
        self._runs = {card.name: card for card in run_cards if self._cards.each(card.name)}
        for name, run_card in self._runs.items():
            run_card.view.scrolling_chooses = self.scrolling_chooses
            run_card.view.step_chosen.connect(partial(self._report, name))
        self.texts = {}
        text_cards = [card for card in cards if isinstance(card, TextCard)]
        for card in sorted(text_cards, key=lambda card: card.name != self.passages_card):
            if card.name == self.passages_card or self._cards.each(card.name) or self._cites(card.name):
                placed = card.step_headings if isinstance(card, MarkedTranscriptCard) else None
                text = TextParts(card.view, as_blocks=self._cards.settings(card.name).kind is Kind.LIST, placed=placed)
                text.choosable = self._cards.each(card.name) is not None
                text.clicked.connect(partial(self._report, card.name))
                text.citation_clicked.connect(partial(self._follow, card.name))
                self.texts[card.name] = text

    def take_task(self, task: Task) -> None:
        """Find the parts and the citations of a task, before its cards show it."""
        self._current = None
        self._followed = None
        self._slot_for_field = {}
        for name, text in self.texts.items():
            text.take(*self._cards.locate(task, name, WORDING, cites=self._cites(name)))

    def _report(self, name: str, part: int) -> None:
        each = self._cards.each(name)
        assert each
        self.chosen.emit(each, self._slot_for_field.get(each.field) if each.field else name, part)

    @staticmethod
    def _card_name(each: Each, slot: str | None) -> str:
        return f".{each.field}" if each.field else slot or ""

    def _highlight(self, name: str, part: int | None) -> None:
        if name in self._runs:
            self._runs[name].show_step(part)
        elif text := self.texts.get(name):
            text.show_current([part] if part else [])
            if self._cites(name):
                cited = text.shown_citations(part) if part and text.current else []
                passages = {number for citation in cited for number in citation.passages}
                self.texts[self.passages_card].show_current(sorted(passages))

    def show_part(self, each: Each, slot: str | None, part: int | None) -> None:
        """Make a part the stage's only current one, or with None take the highlight off that text."""
        name = self._card_name(each, slot)
        if part is None and (self._current is None or self._current[0] != name):
            return
        self._slot_for_field[each.field] = slot
        current = (name, part) if part else None
        stepped_away = name in self._runs and self._runs[name].view.step != part
        if current == self._current and not stepped_away:  # The user may have scrolled away on purpose.
            return
        if self._current and self._current[0] != name:
            self._highlight(self._current[0], None)
        self._current = current
        self._followed = None
        self._highlight(name, part)

    def return_to_step(self) -> bool:
        """Bring the step that is being judged back into view, and return whether it was out of it."""
        name, step = self._current or ("", 0)
        if name not in self._runs or self._runs[name].shows_step(step):
            return False
        self._runs[name].go_to_step(step)
        return True

    def label_parts(self, each: Each, slot: str | None, answers: Mapping[int, tuple[str, float | None]]) -> None:
        """Show these answers at their parts, in place of those that were shown there."""
        name = self._card_name(each, slot)
        labels = {part: PartLabel(*answer) for part, answer in answers.items()}
        if name in self._runs:
            self._runs[name].label_steps(labels)
        elif name in self.texts:
            self.texts[name].show_labels(labels)

    def _follow(self, name: str, citation: Citation) -> None:
        self._followed = (name, citation)
        self.texts[self.passages_card].show_current(citation.passages)

    def _citations(self) -> list[tuple[str, Citation]]:
        """Return the citations of the current sentence, or if it has none, those of every text."""
        if self._current and (text := self.texts.get(self._current[0])) and text.current:
            name, part = self._current
            if cited := text.shown_citations(part):
                return [(name, citation) for citation in cited]
        return [(name, citation) for name, text in self.texts.items() for citation in text.shown_citations()]

    def _next_citation(self) -> None:
        cited = self._citations()
        following = cited.index(self._followed) + 1 if self._followed in cited else 0
        name, citation = cited[following % len(cited)]
        self.texts[name].reveal_citation(citation)
        self._follow(name, citation)

    def handlers(self) -> Handlers:
        """Return the command that follows citations, if the task has any."""
        return {"next_citation": self._next_citation} if self._citations() else {}
