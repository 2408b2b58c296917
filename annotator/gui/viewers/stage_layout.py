"""Arranges a stage's cards in rows, and gives each its height."""

from collections.abc import Sequence

from PySide6.QtWidgets import QBoxLayout, QGridLayout, QSizePolicy

from annotator.gui.viewers.cards import AudioCard, Card, ImageCard, TextCard
from annotator.gui.viewers.height_sharing import Claim, share_height
from annotator.gui.widgets.basics import clear, column, row, scrolling
from annotator.model.settings import Kind
from annotator.questions.form import Form

GAP = 12
_LEAST_TEXT = 76
_LEAST_OUTPUT = 150
_LEAST_IMAGE = 150
_LEAST_RUN = 260  # Where runs fill several rows, so that the stage scrolls anyway.
_NARROWEST_WITH_PASSAGES = 480  # Below this, as in a preview, passages stand above the output.
_NARROWEST_RUN = 280  # With its outline.
_ROOM_FOR_MARKS = 24  # For what is drawn under a text's last line.
_FIELDS_SHARE = 0.4  # Of the height, at most, for the fields above images.
_FIELDS_SHARE_BY_RUNS = 0.27  # The same, above runs.
_OUTPUTS_WEIGHT = 1.5  # A row of long outputs gets so many times the height of a long field.


def _wanted_height(cards: Sequence[Card]) -> int:
    """Return the height at which all of these cards show whole, with the marks that are drawn on them."""
    return max(card.wanted_height() + (_ROOM_FOR_MARKS if card.view.layers else 0) for card in cards)


class StageLayout:
    """The scrolling area of a stage: fields above, slots below them, and pictures or passages at the side."""

    def __init__(self, form: Form, *, at_bottom: bool) -> None:
        self._code_fields = {f".{field.name}" for field in form.fields if field.kind is Kind.CODE}
        self._at_bottom = at_bottom
        self._body = row(gap=GAP)
        self.area = scrolling(self._body)
        self.field_rows: list[list[Card]] = []
        self.passages: list[Card] = []
        self.main_cards: list[Card] = []  # Under the fields: the slots, or else the pictures.
        self._rows: list[list[Card]] = []  # Of the main cards.
        self._slots: list[Card] = []
        self._runs: list[Card] = []
        self._clips: list[AudioCard] = []
        self._gap = GAP

    def clear(self) -> None:
        """Delete the cards."""
        clear(self._body)

    def arrange(self, fields: list[Card], slots: list[Card], runs: Sequence[Card], passages_card: str) -> None:
        """Lay out new cards. `runs` are those of them that show runs, and `passages_card` names the cited field."""
        cards = fields + slots
        self._slots = slots
        self._runs = list(runs)
        self._clips = [card for card in cards if isinstance(card, AudioCard)]
        pictures = [card for card in fields if isinstance(card, ImageCard)]
        passages = [card for card in fields if card.name == passages_card and len(cards) > 1]
        self.passages = passages
        self.field_rows = self._in_rows([card for card in fields if card not in pictures + passages])
        self._gap = 4 if any(card.flat for card in self._clips) else GAP
        main = column(*(row(*((card, 1) for card in line), gap=GAP) for line in self.field_rows), gap=self._gap)
        if beside := (pictures if slots else []) + passages:
            self._body.addLayout(column(*((card, 1) for card in beside), gap=GAP), 1)
        for card in passages:
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._body.addLayout(main, 1 if len(slots) < 2 else 2)
        below: list[Card] = slots or list(pictures)
        self.main_cards = below
        if slots and isinstance(slots[0], AudioCard):
            columns = 1
        elif len(below) == 4:
            columns = 2
        else:
            columns = 3
        grid = QGridLayout()
        self._grid = grid
        grid.setSpacing(self._gap)
        self._fill_grid(below, columns, is_alone=False)
        for card in below:
            # Slots get equal room whatever they hold, so that none looks the more important.
            card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            card.setMinimumHeight(card.least_height if isinstance(card, AudioCard) else _LEAST_IMAGE)
        main.addLayout(grid, 100)
        if not below or not isinstance(below[0], ImageCard):
            main.insertStretch(0 if self._at_bottom and not passages else -1, 1)

    def share_width(self, *, is_alone: bool) -> None:
        """Give one slot the whole width, or else share it among the columns."""
        self._stretch_columns(is_alone=is_alone)
        self._grid.setSpacing(0 if is_alone else self._gap)

    def _fill_grid(self, cards: list[Card], columns: int, *, is_alone: bool) -> None:
        self._rows = [cards[first : first + columns] for first in range(0, len(cards), columns)]
        for number, card in enumerate(cards):
            self._grid.removeWidget(card)
            self._grid.addWidget(card, *divmod(number, columns))
        self._stretch_columns(is_alone=is_alone)

    def _stretch_columns(self, *, is_alone: bool) -> None:
        in_use = len(self._rows[0]) if self._rows and not (is_alone and self._slots) else 0
        for number in range(self._grid.columnCount()):
            self._grid.setColumnStretch(number, int(number < in_use))

    def _wrap_runs(self, *, is_alone: bool) -> None:
        """Put as many runs in a row as can be read at the stage's width. Two always stand side by side."""
        runs = self._slots
        if len(runs) < 3 or runs[0] not in self._runs:
            return
        fitting = (self.area.width() + GAP) // (_NARROWEST_RUN + GAP)
        widest_row = 4 if len(runs) == 4 else 3
        columns = widest_row if fitting >= widest_row else 2
        if columns != len(self._rows[0]):
            self._fill_grid(runs, columns, is_alone=is_alone)

    def _place_passages(self) -> int:
        """Put the passages beside the other cards, or above them if there is no room. Return the height that takes."""
        is_above = bool(self.passages) and self.area.width() < _NARROWEST_WITH_PASSAGES
        self._body.setDirection(QBoxLayout.Direction.TopToBottom if is_above else QBoxLayout.Direction.LeftToRight)
        height = self.area.height() // 3 if is_above else 0
        for card in self.passages:
            card.setMinimumHeight(height)
        return height + GAP if is_above else 0

    def _in_rows(self, fields: list[Card]) -> list[list[Card]]:
        """Give each field a row. Two fields of code in succession share one, since code is long and its lines short."""
        rows: list[list[Card]] = []
        for card in fields:
            if rows and len(rows[-1]) == 1 and {rows[-1][0].name, card.name} <= self._code_fields:
                rows[-1].append(card)
            else:
                rows.append([card])
        return rows

    def _is_text(self, card: Card) -> bool:
        return isinstance(card, TextCard) or card in self._runs

    def _claim(self, cards: Sequence[Card], room: int) -> Claim:
        """Return the claim of a row of texts. Fields leave most of the room to runs."""
        wanted = _wanted_height(cards)
        if cards[0] in self._runs:
            return Claim(wanted, _LEAST_RUN if len(self._rows) > 1 else _LEAST_OUTPUT, _OUTPUTS_WEIGHT)
        if cards[0].is_slot:
            return Claim(wanted, _LEAST_OUTPUT, _OUTPUTS_WEIGHT)
        if self._runs:
            wanted = min(wanted, max(int(room * _FIELDS_SHARE_BY_RUNS / len(self.field_rows)), _LEAST_TEXT))
        return Claim(wanted, _LEAST_TEXT)

    def refit(self, *, is_alone: bool) -> None:
        """Give each text the height that it needs. Where that is too much, short texts stay whole."""
        self._wrap_runs(is_alone=is_alone)
        fields = [cards for cards in self.field_rows if self._is_text(cards[0])]
        output_rows = [cards for cards in self._rows if self._is_text(cards[0])]
        if is_alone and output_rows:
            output_rows = [self._slots]
        room = self.area.height() - self._gap * (len(self.field_rows) + len(output_rows or self._rows) - 1)
        room -= self._place_passages()
        if self._rows and isinstance(self._rows[0][0], ImageCard):
            room = int(room * _FIELDS_SHARE)
        clips = self._clips
        room -= sum(clip.least_height for clip in clips)
        claims = [self._claim(cards, room) for cards in fields + output_rows]
        if output_rows:  # Slots get equal room whatever they hold.
            claims[len(fields) :] = [max(claims[len(fields) :])] * len(output_rows)
        heights = share_height(room, claims)
        for cards, height in zip(fields + output_rows, heights, strict=True):
            for card in cards:
                card.setFixedHeight(height)
        spare = max(room - sum(heights), 0)
        for clip in clips:  # Waveforms take what is left, and much of it where they are marked.
            tallest = clip.least_height
            if not clip.flat:
                tallest *= 4 if clip.view.layers else 2
            clip.setFixedHeight(min(clip.least_height + spare // len(clips), tallest))
