"""Rules many short cases of one confused pair of answers at once."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from annotator.base.errors import InputError
from annotator.gui import theme
from annotator.gui.expert.case_panel import CausePicker
from annotator.gui.expert.case_source import CaseSource, Holder
from annotator.gui.shell import Handlers
from annotator.gui.viewers.content_warning import ContentWarningCover
from annotator.gui.viewers.image import to_qt
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, clear, column, frame, row, scrolling, text_box
from annotator.gui.widgets.button import Button
from annotator.gui.words import described, tr, trn
from annotator.media.image import images
from annotator.model.experts import ConfusedPair, Tile
from annotator.model.tasks import Media

_ACROSS = 4
_AT_ONCE = 12
_SIDE = 640
_Pictures = dict[str, QImage]


def _pictures(tiles: list[Tile], holder: Holder) -> _Pictures:
    found = {}
    for medium in (one for tile in tiles for _, one in tile.contents if isinstance(one, Media)):
        try:
            found[medium.id] = to_qt(images.thumbnail(holder.media(medium.id), _SIDE))
        except InputError:
            found[medium.id] = QImage()
    return found


class _Picture(QWidget):
    def __init__(self, image: QImage) -> None:
        super().__init__()
        self._image = image
        self.setMinimumSize(60, 100)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def paintEvent(self, _: QPaintEvent) -> None:
        box = QRectF(self.rect())
        box.setSize(QSizeF(self._image.size()).scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
        box.moveCenter(QRectF(self.rect()).center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if self._image.isNull():
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, tr("The image cannot be read."))
            painter.drawImage(box, self._image)


class _TileView(QWidget):
    def __init__(
        self,
        tile: Tile,
        names: Mapping[str, str],
        captions: list[str],
        pictures: _Pictures,
        choose: Callable[[int | None], None],
    ) -> None:
        super().__init__()
        self.tile = tile
        self.current = False
        self._choose = choose
        self.chosen: int | None = None
        self.buttons = [Button(one, partial(choose, n), look="choice") for n, one in enumerate(captions)]
        for button in self.buttons:
            button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        texts = column(gap=4)
        shown = row(gap=6)
        several = len(tile.contents) > 1
        for name, content in tile.contents:
            if isinstance(content, Media):
                shown.addLayout(
                    column(*[Line(names.get(name, name), "caption")] * several, _Picture(pictures[content.id]), gap=2)
                )
            else:
                texts.addLayout(
                    column(*[Line(names.get(name, name), "caption")] * several, Label(content, wrap=True), gap=0)
                )
        rest = (shown, 1) if shown.count() else STRETCH
        self.setLayout(column(texts, rest, row(*self.buttons, gap=6), gap=6, margins=(10, 8)))

    def refresh(self, *, current: bool) -> None:
        self.current = current
        for number, button in enumerate(self.buttons):
            button.set_on(number == self.chosen)
            button.set_key(str(number + 1) * current)
        self.update()

    def mousePressEvent(self, _: QMouseEvent) -> None:
        self._choose(None)

    def paintEvent(self, _: QPaintEvent) -> None:
        colors = theme.colors()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colors.accent if self.current else colors.line), 2 if self.current else 1))
            painter.setBrush(QColor(colors.card))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 8, 8)


class CaseGrid(QWidget):
    ruled = Signal(list)  # The cases.

    def __init__(self, desk: CaseSource) -> None:
        super().__init__()
        self._desk = desk
        self._form = desk.form
        shell = desk.shell
        self.views: list[_TileView] = []
        self._at = 0
        self._expert = ""
        self._passed: dict[int, int] = {}  # Cases that were left unanswered go to the back, in turn.
        self._pair = Picker(tr("Pair of answers"))
        self._prompt = Line(role="strong")
        self._pair.activated.connect(lambda: shell.attempt(self._deal))
        self._pair.setMinimumContentsLength(28)
        self._grid = QGridLayout()
        self._grid.setSpacing(8)
        self._grid.setContentsMargins(20, 0, 20, 8)
        self._area = scrolling(self._grid)
        self._rest = [Button("", partial(self._fill, number), key=str(number + 3)) for number in (0, 1)]
        self.cause = CausePicker(shell)
        self.note = text_box(tr("Reason"))
        self._submit = shell.button("submit", tr("Rule"), "primary")
        top = row((self._prompt, 1), self._pair, margins=(20, 8))
        footer = frame("bottom", row(*self._rest, self.cause, (self.note, 1), self._submit, margins=(20, 10)))
        self._cover = ContentWarningCover(shell, self._form.care.warning, column((self._area, 1), footer, gap=0))
        self.setLayout(column(top, (self._cover, 1), gap=0))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def _captions(self, pair: ConfusedPair) -> list[str]:
        return [described(self._form, pair.question, value) for value in pair.values]

    def show_pairs(self, pairs: list[ConfusedPair], expert: str, wanted: int | None) -> None:
        """The pair of the wanted case, or else the one that was in view."""
        held = self._pair.value
        self._expert = expert
        own = (pair for pair in pairs if any(tile.case.id == wanted for tile in pair.tiles))
        same = (pair for pair in pairs if held and (pair.question, pair.values) == (held.question, held.values))
        entries = [
            (pair, trn("{a} or {b}: {n} case", "{a} or {b}: {n} cases", len(pair.tiles), a=a, b=b))
            for pair in pairs
            for a, b in [self._captions(pair)]
        ]
        self._pair.offer(entries, next(own, None) or next(same, None))
        self._deal()

    def _deal(self) -> None:
        pair: ConfusedPair = self._pair.value
        tiles = sorted(pair.tiles, key=lambda tile: self._passed.get(tile.case.id, 0))[:_AT_ONCE]
        self.views = []
        self._cover.put_over([tile.case.id for tile in tiles])
        clear(self._grid)
        self._prompt.setText(self._form.questions[pair.question].prompt)
        for button, caption in zip(self._rest, self._captions(pair), strict=True):
            button.set_caption(tr("All the rest: {answer}", answer=caption))
        self._desk.work(self, partial(_pictures, tiles), partial(self._show, pair, tiles))
        self.setFocus()

    def _show(self, pair: ConfusedPair, tiles: list[Tile], pictures: _Pictures) -> None:
        if pair is not self._pair.value or self.views:
            return
        holder = self._desk.holder
        with holder.together():
            own = sum(holder.review(tile.case, by=self._expert) for tile in tiles)
        if own:
            self._desk.say(tr("You rated {n} of these yourself. The rulings will record that.", n=own), "warn")
        names = {one.name: one.caption for one in self._form.fields if one.experts_only}
        for number, tile in enumerate(tiles):
            self.views.append(_TileView(tile, names, self._captions(pair), pictures, partial(self._choose, number)))
            self._grid.addWidget(self.views[-1], *divmod(number, _ACROSS))
        for across in range(_ACROSS):
            self._grid.setColumnStretch(across, 1)
        for down in range(_AT_ONCE // _ACROSS):
            self._grid.setRowStretch(down, int(down < 2 or down * _ACROSS < len(tiles)))
        self._go_to(0)

    def _go_to(self, number: int) -> None:
        self._at = min(max(number, 0), len(self.views) - 1)
        for at, view in enumerate(self.views):
            view.refresh(current=at == self._at)
        answered = sum(view.chosen is not None for view in self.views)
        self._submit.set_caption(tr("Rule {n} of {all}", n=answered, all=len(self.views)))
        self._area.ensureWidgetVisible(self.views[self._at], 0, 8)

    def _choose(self, number: int, answer: int | None) -> None:
        if answer is not None:
            self.views[number].chosen = None if self.views[number].chosen == answer else answer
        self.setFocus()
        self._go_to(number)

    def _answer(self, answer: int | None, steps: int) -> None:
        self.views[self._at].chosen = answer
        self._go_to(self._at + steps)

    def _fill(self, answer: int) -> None:
        for view in self.views:
            view.chosen = answer if view.chosen is None else view.chosen
        if self.views:
            self.setFocus()
            self._go_to(self._at)

    def _rule(self) -> None:
        values = self._pair.value.values
        turn = max(self._passed.values(), default=0) + 1
        rulings = [(v.tile.case, v.tile.answers(values[v.chosen])) for v in self.views if v.chosen is not None]
        if rulings:
            self._desk.experts.rule_many(rulings, by=self._expert, reason=self.note.text(), cause=self.cause.value)
        self._passed |= {view.tile.case.id: turn for view in self.views if view.chosen is None}
        self.note.clear()
        self.cause.choose(None)
        self.ruled.emit([case for case, _ in rulings])

    def press(self, key: str) -> bool:
        if self._cover.down:
            return False
        if self.views and key in ("1", "2"):
            self._answer(int(key) - 1, 1)
        elif key in ("3", "4"):
            self._fill(int(key) - 3)
        return key.isdecimal()

    def handlers(self) -> Handlers:
        if not self.views:
            return {}
        moves = {"more": 1, "skip": 1, "less": -1, "next_question": _ACROSS, "previous_question": -_ACROSS}
        found: Handlers = {name: partial(self._go_to, self._at + steps) for name, steps in moves.items()}
        found |= {
            "submit": self._rule,
            "clear": partial(self._answer, None, 0),
            "cause": self.cause.step,
            "note": self.note.setFocus,
        }
        return self._cover.handlers(found)
