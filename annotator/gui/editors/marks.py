"""What the editors of spans, boxes, polygons and segments share: labels, selecting, undo, and an expert's conflicts."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnswerError
from annotator.gui import text_direction, theme
from annotator.gui.editors.base import Editor, Scene, codes_for
from annotator.gui.editors.option_lookup import Lookup
from annotator.gui.keys import Keymap
from annotator.gui.language import mirrored
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import Label, Line, column
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.flow_layout import Flow
from annotator.gui.words import cap, retold, tr, trn
from annotator.model.values import Value, to_json
from annotator.questions.base import Question
from annotator.questions.marks import Conflict, Mark, Marks

# Light, so that dark text reads on each and they show on any picture. A mark also carries its label in words.
_HUES = ("#ffd43b", "#74c0fc", "#8ce99a", "#ffa8a8", "#d0bfff", "#ffc078", "#66d9e8", "#faa2c1", "#c0eb75", "#ced4da")
_DASHES = ([4, 2], [1, 2], [6, 2, 1, 2], [10, 3], [1, 1, 1, 4])  # A rater's own, beside their number.
_MOST_BUTTONS = 20  # With more labels than this, they are searched for, and only the recent ones have keys.
_RECENT = 5
INK = "#14171c"


def tag(painter: QPainter, corner: QPointF, text: str, face: str, *, strong: bool = False) -> QRectF:
    """A word on a patch, whose bottom left corner is given. It is kept in view."""
    painter.setFont(theme.font(11, bold=strong))
    width = painter.fontMetrics().horizontalAdvance(text) + 8
    box = QRectF(max(min(corner.x(), painter.window().width() - width), 0), max(corner.y() - 14, 0), width, 14)
    painter.fillRect(box, QColor(face))
    painter.setPen(QColor(INK))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    return box


def raters_pen(rater: int, color: str, width: float) -> QPen:
    pen = QPen(QColor(color), width, c=Qt.PenCapStyle.FlatCap)
    pen.setDashPattern(_DASHES[rater % len(_DASHES)])
    return pen


class MarksEditor(Editor):
    """Its buttons stand on the sheet, and it draws on the viewer of what it marks."""

    wide = True
    full = True
    single = False
    hint = ""

    def __init__(self, question: Question, name: str) -> None:
        super().__init__(question, name)
        assert isinstance(question, Marks)
        self.rules = question
        self.live = False
        self.canvas: QWidget | None = None
        self.selected: Mark | None = None
        self.dragged: Mark | None = None  # The selected mark, or a new one, while the mouse holds it.
        self.votes: Sequence[Value] = ()
        self.conflicts: list[Conflict] = []
        self._at = -1
        self._visited = set[int]()
        self._undo: list[Value] = []
        offered = {"label": question.options} | {key: options.entries for key, options in question.attributes.items()}
        self.lookup: Lookup | None = None
        self._recent: list[Value] = []  # The labels that have keys, the longest unused first.
        flow = Flow(gap=6)
        if len(question.options) > _MOST_BUTTONS:
            offered["label"] = question.options[:_RECENT]
            self._recent = [option.value for option in reversed(offered["label"])]
            self.lookup = Lookup(self, question.options, tr("Find a label"), "")
            self.lookup.box.setFixedSize(210, 36)
            self.lookup.picked.connect(self._found)
            self.lookup.entered.connect(self.entered)
            self.lookup.left.connect(self.left)
            flow.addWidget(self.lookup.box)
        self.kind = {key: options[0].value for key, options in offered.items()}
        entries = [(key, option) for key, options in offered.items() for option in options]
        codes = codes_for([(key, option.value) for key, option in entries])
        self.codes = {code: (key, option.value) for code, (key, option) in zip(codes, entries, strict=True)}
        self.codes["0" * len(codes[0])] = None
        self._buttons: dict[str, Button] = {}
        for code, caption in zip(
            self.codes, [*(option.caption for _, option in entries), tr("Nothing to mark")], strict=True
        ):
            self._buttons[code] = Button(caption, partial(self.pick, code), key=code, look="choice")
            if (value := self.codes[code]) and value[0] == "label":
                self._buttons[code].swatch = self.hue({"label": value[1]})
            elif value and value[1] == offered[value[0]][0].value:
                heading = Label(value[0].capitalize(), "caption")
                heading.setFixedHeight(36)
                heading.setIndent(8)
                flow.addWidget(heading)
            flow.addWidget(self._buttons[code])
        self.status = Line(role="small")
        self.setLayout(column(flow, self.status, gap=4))

    def hue(self, mark: Mark) -> str:
        return _HUES[[option.value for option in self.rules.options].index(mark["label"]) % len(_HUES)]

    @property
    def marks(self) -> list[Mark]:
        return self.value if isinstance(self.value, list) else []

    def drawn(self) -> list[tuple[Mark, bool]]:
        """Each mark with whether it is the selected one, which comes last."""
        chosen = self.dragged or self.selected
        return [(mark, False) for mark in self.marks if mark != self.selected] + ([(chosen, True)] if chosen else [])

    def theirs(self) -> list[tuple[int, Mark, bool]]:
        """For an expert: each rater's number and marks, with whether a mark is part of the current conflict."""
        current = self.conflicts[self._at].versions if self._at >= 0 else ()
        return [
            (rater, mark, mark in current)
            for rater, marks in enumerate(self.votes)
            if isinstance(marks, list)
            for mark in marks
        ]

    def disputed(self) -> list[Mark]:
        return [mark for conflict in self.conflicts for mark in conflict.versions if mark]

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self.selected = self.dragged = self.canvas = None
        self._undo, self.votes, self._at, self._visited = [], scene.votes, -1, set()
        self.conflicts = self.rules.conflicts([vote for vote in scene.votes if isinstance(vote, list)])

    def show_value(self, value: Value) -> None:
        super().show_value(value)
        if self.selected not in self.marks:
            self.selected = None
        self._describe()

    def set_live(self, live: bool) -> None:
        if live != self.live:
            self.live = live
            self.select(self.selected if live else None)
        for code, button in self._buttons.items():
            button.set_key(code, live=live)

    def show_keys(self, keymap: Keymap) -> None:
        if self.lookup:
            hint = tr("Press {key} to search {n} labels", key=cap(keymap.key("find_label")), n=len(self.rules.options))
            self.lookup.box.setPlaceholderText(hint)

    def _key_for(self, label: Value) -> str:
        """A label that has no key takes that of the longest unused, so that the other keys stay as they are."""
        held = label if label in self._recent else self._recent[0]
        self._recent.remove(held)
        self._recent.append(label)
        code = next(code for code, value in self.codes.items() if value == ("label", held))
        if held != label:
            self.codes[code] = ("label", label)
            self._buttons[code].swatch = self.hue({"label": label})
            self._buttons[code].set_caption(next(one.caption for one in self.rules.options if one.value == label))
        return code

    def _found(self, label: Value) -> None:
        self.setFocus()
        self.pick(self._key_for(label))

    def _describe(self) -> None:
        if self.lookup:
            self._key_for(self.kind["label"])
        for code, button in self._buttons.items():
            value = self.codes[code]
            button.set_on(self.value == [] if value is None else self.kind[value[0]] == value[1] and self.value != [])
        parts = [trn("{n} mark", "{n} marks", len(self.marks))]
        if self._at >= 0:
            numbers = (n for n, vote in enumerate(self.votes, 1) if isinstance(vote, list))
            said = "; ".join(
                tr("rater {n}: {mark}", n=n, mark=self.rules.caption(mark) if mark else tr("no mark"))
                for n, mark in zip(numbers, self.conflicts[self._at].versions, strict=True)
            )
            parts.insert(0, tr("Conflict {at} of {all}", at=self._at + 1, all=len(self.conflicts)) + f" ({said})")
        elif self.conflicts:
            parts.insert(0, trn("{n} conflict", "{n} conflicts", len(self.conflicts)))
        if self.selected:
            parts += [
                self._in_words(self.selected),
                tr("A digit relabels it, and Backspace removes it."),
            ]
        else:
            parts.append(tr(self.hint))
        self.status.setText(" · ".join(parts))
        self.redraw()

    def _in_words(self, mark: Mark) -> str:
        parts = self.rules.caption(mark), retold(self.rules.where(mark))
        return (
            text_direction.backwards(" ".join(map(text_direction.isolated, parts))) if mirrored() else " ".join(parts)
        )

    def redraw(self) -> None:
        if self.canvas:
            self.canvas.update()

    def select(self, mark: Mark | None) -> None:
        self.selected = mark
        self.kind = {key: mark[key] for key in self.kind} if mark else self.kind
        self._describe()

    def reveal(self, mark: Mark) -> None:
        """Brings a mark into view."""

    def _store(self, value: Value, finished: bool = False) -> None:
        if value != self.value:
            self._undo.append(self.value)
        self.edited.emit(value, finished)

    def put(self, shape: Mark, old: Mark | None = None) -> None:
        """Adds a mark of the current kind, or puts it in place of an old one. One with no extent is dropped."""
        self.dragged = None
        with suppress(AnswerError):
            (mark,) = self.rules.fit(self.rules.check([self.kind | shape]), self.scene.task, self.scene.subject)
            self.selected = mark
            self._store([one for one in self.marks if one != old and self.rules.most > 1] + [mark])
        self._describe()

    def pending(self) -> Mark | None:
        """A place that is chosen with the keys, and waits for its label."""
        return None

    def pick(self, code: str, *, last: bool = True) -> None:
        if (value := self.codes[code]) is None:
            self._store(None if self.value == [] else [], self.value != [])
            return
        self.entered.emit()
        self.kind[value[0]] = value[1]
        if self.selected:
            self.put(self.selected | self.kind, self.selected)
        elif shape := self.pending():
            self.put(shape)
        self._describe()

    def _remove(self) -> None:
        if self.selected or not self.marks:  # An expert who removes the last mark has ruled that there is none.
            self._store([mark for mark in self.marks if mark != self.selected] or ([] if self.votes else None))

    def _step(self, way: int) -> None:
        if marks := self.marks:
            mark = marks[(marks.index(self.selected) + way if self.selected in marks else min(way, 0)) % len(marks)]
            self.select(mark)
            self.reveal(mark)

    def undo(self) -> bool:
        if not self._undo:
            return False
        self.edited.emit(self._undo.pop(), False)
        return True

    def _held(self) -> Mark | None:
        """The answer's mark for the current conflict: one of its versions, or what was made of one."""
        versions = list(filter(None, self.conflicts[self._at].versions))
        taken = next((mark for mark in self.marks if mark in versions), None)
        others = [one for conflict in self.conflicts for one in conflict.versions] + self.rules.common(
            [vote for vote in self.votes if isinstance(vote, list)]
        )
        own = [mark for mark in self.marks if mark not in others]
        near = self.rules.overlaps(own, versions).max(axis=1)
        return taken or (own[int(near.argmax())] if own and near.max() >= self.rules.grouped_from else None)

    def _next_conflict(self) -> None:
        self._at = (self._at + 1) % len(self.conflicts)
        self._visited.add(self._at)
        self.select(self._held())
        self.reveal(next(filter(None, self.conflicts[self._at].versions)))

    def _take(self) -> None:
        """Each rater's version in turn, and then none."""
        if self._at < 0:
            self._next_conflict()
        versions: list[Mark | None] = [
            *{to_json(one): one for one in self.conflicts[self._at].versions if one}.values(),
            None,
        ]
        held = self._held()
        taken = versions[(versions.index(held) + 1) % len(versions) if held in versions else 0]
        self._store([mark for mark in self.marks if mark != held and self.rules.most > 1] + ([taken] if taken else []))
        self.select(taken if taken in self.marks else None)

    def unvisited(self) -> int:
        return len(self.conflicts) - len(self._visited) if isinstance(self.value, list) else 0

    def press(self, key: str) -> bool:
        if key == "Del":
            self._remove()
        elif key == "Esc" and (self.selected or self.dragged):
            self.dragged = None
            self.select(None)
        else:
            return False
        return True

    def handlers(self) -> Handlers:
        found: Handlers = {
            "clear": self._remove,
            "next_mark": partial(self._step, 1),
            "previous_mark": partial(self._step, -1),
        }
        if self.canvas:
            found["new_mark"] = self.begin
        if self.lookup:
            found["find_label"] = self.lookup.box.setFocus
        return found | ({"next_conflict": self._next_conflict, "take": self._take} if self.conflicts else {})

    def begin(self) -> None:
        """Makes a mark without the mouse."""

    def paint(self, painter: QPainter) -> None:
        raise NotImplementedError

    def mouse(self, event: QMouseEvent) -> bool:
        """The left button marks. The others are the viewer's."""
        left = Qt.MouseButton.LeftButton
        kind = event.type()
        if kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick) and event.button() == left:
            self.entered.emit()
            self.pressed(event)
        elif kind == QEvent.Type.MouseMove and event.buttons() in (left, Qt.MouseButton.NoButton):
            self.moved(event.position(), held=bool(event.buttons()))
        elif kind == QEvent.Type.MouseButtonRelease and event.button() == left:
            self.released(event.position())
        else:
            return False
        return True

    def pressed(self, event: QMouseEvent) -> None:
        raise NotImplementedError

    def moved(self, point: QPointF, *, held: bool) -> None:
        raise NotImplementedError

    def released(self, point: QPointF) -> None:
        if self.dragged:
            self.put(self.dragged, self.selected)
