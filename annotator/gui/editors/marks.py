"""What the editors of spans, boxes, polygons and segments share: labelling, selecting, undo and the mouse."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnswerError
from annotator.gui import text_direction
from annotator.gui.editors.base import Editor, Scene
from annotator.gui.editors.mark_conflicts import ConflictOverlay
from annotator.gui.editors.mark_kinds import KindButtons
from annotator.gui.editors.mark_list import MarkList, mark_menu
from annotator.gui.editors.mark_painting import PaintedMark
from annotator.gui.keys import Keymap
from annotator.gui.language import mirrored
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import Label, Line, column
from annotator.gui.words import cap, retold, tr, trn
from annotator.model.values import Value
from annotator.questions.base import Question
from annotator.questions.label_colors import label_color
from annotator.questions.marks import Mark, Marks

DRAG_FROM = 4  # Screen pixels. A shorter move is a click.


class MarksEditor(Editor):
    """The base of the editors that mark something. Its buttons stand on the sheet, and it draws on a viewer.

    A new mark is `selected`, so that it can be adjusted or deleted at once. But a label's key changes only a mark that
    was selected `on_purpose`. Otherwise it chooses the label of the next mark.
    """

    conflict_clicked = Signal(int)
    refreshed = Signal()  # Its selection may have changed.
    wide = True
    full = True
    single = False
    hint = ""
    adjust_hint = ""

    def __init__(self, question: Question, name: str) -> None:
        super().__init__(question, name)
        assert isinstance(question, Marks)
        self.rules = question
        self.live = False
        self.canvas: QWidget | None = None
        self.selected: Mark | None = None
        self.on_purpose = False
        self.dragged: Mark | None = None  # The selected mark, or a new one, while the mouse holds it.
        self.overlay: ConflictOverlay | None = None  # Only for an expert.
        self.down = QPointF()  # Where a button went down, on the viewer.
        self._chosen_before: Mark | None = None  # What was selected on purpose when it did.
        self._undo: list[Value] = []
        self._wiped: list[Mark] = []  # What "Nothing to mark" removed, for as long as that is the answer.
        self._undo_key = ""
        self._buttons = KindButtons(self, question, self.hue, self.pick)
        self.codes = self._buttons.codes
        self.kind = dict(self._buttons.first_kind)  # The next mark's label and attributes.
        self.lookup = self._buttons.lookup
        if self.lookup:
            self.lookup.picked.connect(self._pick_label)
            self.lookup.entered.connect(self.entered)
            self.lookup.left.connect(self.left)
        for key, picker in self._buttons.pickers.items():
            picker.activated.connect(partial(self._pick_from_list, key))
        self.mark_list = MarkList(question, self.hue)
        self.mark_list.chosen.connect(self.go_to_mark)
        self.mark_list.deleted.connect(self._delete)
        self.mark_list.menu_wanted.connect(self._open_menu)
        self.status = Line(role="small")
        self.warning = Label(role="problem", wrap=True)
        self.setLayout(column(self._buttons.box, self.warning, self.status, self.mark_list, gap=4))

    def hue(self, mark: Mark) -> str:
        """Return the colour of a mark's label."""
        return label_color(self.rules.options, mark["label"])

    @property
    def marks(self) -> list[Mark]:
        """The marks of the answer."""
        return self.value if isinstance(self.value, list) else []

    @property
    def wants_digits(self) -> bool:
        """Whether a label's key would label something now. If not, an expert's digits decide the current conflict."""
        return self.selected is not None

    def look_of(self, mark: Mark, *, selected: bool = False) -> PaintedMark:
        """Return a mark's usual look, in the colour of its label."""
        return PaintedMark(mark, self.rules.caption(mark), self.hue(mark), selected=selected)

    def drawn(self) -> list[PaintedMark]:
        """Return all that is to be painted, the strongest last."""
        looks = [self.look_of(mark) for mark in self.marks if mark != self.selected]
        if selected := self.dragged or self.selected:
            looks.append(self.look_of(selected, selected=True))
        if self.overlay:
            looks = self.overlay.restyled(looks) + self.overlay.versions()
        return sorted(looks, key=lambda look: look.rank)

    def attach(self, scene: Scene) -> None:
        super().attach(scene)
        self.selected = None
        self.on_purpose = False
        self.dragged = None
        self.canvas = None
        self.overlay = None
        self._undo = []
        self._wiped = []

    def show_value(self, value: Value) -> None:
        super().show_value(value)
        if value != []:
            self._wiped = []
        if self.selected not in self.marks:
            self.selected = None
            self.on_purpose = False
        self.refresh()

    def show_conflicts(self, overlay: ConflictOverlay) -> None:
        """Draw the raters' versions beside the answer. The expert's list of conflicts replaces the list of marks."""
        self.overlay = overlay
        self.refresh()

    def set_live(self, live: bool) -> None:
        if live != self.live:
            self.live = live
            if not live:
                self.select(None)
            self.refresh()

    def show_keys(self, keymap: Keymap) -> None:
        self._undo_key = cap(keymap.key("back"))
        if self.lookup:
            hint = tr("Press {key} to search {n} labels", key=cap(keymap.key("find_label")), n=len(self.rules.options))
            self.lookup.box.setPlaceholderText(hint)

    def refresh(self) -> None:
        """Bring the buttons, the status line, the list and the viewer up to date."""
        in_conflict = self.overlay is not None and self.overlay.current is not None
        has_conflicts = self.overlay is not None and bool(self.overlay.resolution.conflicts)
        self._buttons.nothing_button.setHidden(has_conflicts)  # There, "Neither" says so for each.
        self._buttons.show_kind(
            None if self.value == [] and not has_conflicts else self.kind,
            live=self.live and (self.wants_digits or not in_conflict),
        )
        parts = [trn("{n} mark", "{n} marks", len(self.marks))]
        if self.selected and self.on_purpose:
            parts += [self._in_words(self.selected), tr("A label’s key relabels it."), tr(self.adjust_hint)]
        elif self.selected:
            parts += [tr("A label’s key is for the next mark. To relabel this one, click it."), tr(self.adjust_hint)]
        else:
            parts.append(tr(self.hint))
        self.status.setText(" · ".join(parts))
        removed = len(self._wiped)
        words = trn(
            "Removed {n} mark. {key} restores it.",
            "Removed {n} marks. {key} restores them.",
            removed,
            key=self._undo_key,
        )
        self.warning.say(words if removed else "")
        self._buttons.fold(self.overlay is not None)
        for widget in (self.status, self.mark_list):
            widget.setHidden(self.overlay is not None)
        self.mark_list.show_marks(self.marks, self.selected)
        self.redraw()
        self.refreshed.emit()

    def _in_words(self, mark: Mark) -> str:
        parts = self.rules.caption(mark), retold(self.rules.where(mark))
        if mirrored():
            return text_direction.backwards(" ".join(map(text_direction.isolated, parts)))
        return " ".join(parts)

    def redraw(self) -> None:
        """Have the viewer paint the marks again."""
        if self.canvas:
            self.canvas.update()

    def select(self, mark: Mark | None) -> None:
        """Select a mark on purpose, or none. The next new mark gets the label and attributes of the selected one."""
        self.selected = mark
        self.on_purpose = mark is not None
        if mark:
            self.kind |= {key: mark[key] for key in self.kind if self._buttons.offers(key, mark[key])}
        self.refresh()

    def go_to_mark(self, mark: Mark) -> None:
        """Select a mark of the answer, and bring it into view."""
        self.entered.emit()
        self.select(mark)
        if self.canvas:
            self.reveal(mark)

    def reveal(self, mark: Mark) -> None:
        """Bring a mark into view."""

    def show_versions(self, marks: Sequence[Mark]) -> None:
        """Bring the versions of a conflict into view. There are none after the last conflict."""
        if marks:
            self.reveal(marks[0])

    def _store(self, value: Value, finished: bool = False) -> None:
        if value != self.value:
            self._undo.append(self.value)
        self.edited.emit(value, finished)

    def put(self, shape: Mark, old: Mark | None = None) -> None:
        """Add a mark of the current kind, or put it in place of an old one. One with no extent is dropped."""
        self.dragged = None
        kind = {key: old[key] for key in self.kind} if old else self.kind
        with suppress(AnswerError):
            (mark,) = self.rules.fit(self.rules.check([kind | shape]), self.scene.task, self.scene.subject)
            self.selected = mark
            self.on_purpose = self.on_purpose and old is not None
            others = [other for other in self.marks if other != old] if self.rules.most > 1 else []
            self._store([*others, mark])
        self.refresh()

    def pending(self) -> Mark | None:
        """Return a place that was chosen with the keys and waits for its label, and forget it."""
        return None

    def _pick_label(self, label: Value) -> None:
        self.setFocus()
        self.pick(self._buttons.code_for(label))

    def _pick_from_list(self, key: str, _row: int) -> None:
        value = self._buttons.pickers[key].value
        self.setFocus()
        self.entered.emit()
        self.set_kind(key, value)

    def pick(self, code: str, *, last: bool = True) -> None:
        if meaning := self.codes[code]:
            self.entered.emit()
            self.set_kind(*meaning)
        elif self._buttons.nothing_button.isHidden():
            return
        elif self.value == []:  # "Nothing to mark" turns on and off.
            self._store(self._wiped or None)
        else:
            self._wiped = self.marks
            self._store([], finished=not self._wiped)  # The cursor stays where the marks can be restored.

    def set_kind(self, key: str, value: Value) -> None:
        """Choose a label or an attribute: for a mark that was selected on purpose, and for the next one."""
        self.kind[key] = value
        if self.selected and self.on_purpose:
            self.put(self.selected | {key: value}, self.selected)
        elif self.selected:
            self.select(None)
        elif key == "label" and (shape := self.pending()):
            self.put(shape)
        self.refresh()

    def _delete(self, mark: Mark | None) -> None:
        remaining = [other for other in self.marks if other != mark]
        # An expert who removes the last mark has ruled that there is none.
        self._store(remaining if remaining or self.scene.votes else None)

    def _delete_selected(self) -> None:
        """Delete the selected mark. Where there are no marks, clear the answer."""
        if self.selected or not self.marks:
            self._delete(self.selected)

    def _open_menu(self, mark: Mark, place: QPoint) -> None:
        self.entered.emit()
        self.select(mark)
        mark_menu(self, self.rules, mark, self.set_kind, self._delete_selected).popup(place)

    def _step(self, direction: int) -> None:
        """Select the next mark, or with -1 the previous one. After drawing, the first step selects the new mark."""
        marks = self.marks
        if self.selected in marks:
            self.go_to_mark(marks[(marks.index(self.selected) + direction * self.on_purpose) % len(marks)])
        elif marks:
            self.go_to_mark(marks[0] if direction > 0 else marks[-1])

    def undo(self) -> bool:
        if not self._undo:
            return False
        self.edited.emit(self._undo.pop(), False)
        return True

    def press(self, key: str) -> bool:
        if key == "Del":
            self._delete_selected()
        elif key == "Esc" and (self.selected or self.dragged):
            self.dragged = None
            self.select(None)
        elif key in ("Menu", "Shift+F10") and self.selected:
            self._open_menu(self.selected, self.status.mapToGlobal(QPoint()))
        else:
            return False
        return True

    def handlers(self) -> Handlers:
        handlers: Handlers = {
            "clear": self._delete_selected,
            "next_mark": partial(self._step, 1),
            "previous_mark": partial(self._step, -1),
        }
        if self.canvas:
            handlers["new_mark"] = self.begin
        if self.lookup:
            handlers["find_label"] = self.lookup.box.setFocus
        return handlers

    def begin(self) -> None:
        """Make a mark without the mouse."""

    def paint(self, painter: QPainter) -> None:
        """Paint the marks over the viewer."""
        raise NotImplementedError

    def under(self, point: QPointF, marks: Sequence[Mark]) -> list[Mark]:
        """Return those of some marks that are at a point of the viewer, the likeliest to be meant first."""
        raise NotImplementedError

    def click(self, point: QPointF) -> None:
        """Select the mark at a point, or go to the conflict there. Further clicks go round those that overlap."""
        conflicts: dict[int, int] = {}  # The conflict of each disputed mark, by the mark's id.
        if self.overlay:
            for index in self.overlay.resolution.undecided:
                conflicts |= {id(mark): index for mark in self.overlay.resolution.conflicts[index].values() if mark}
        disputed = [look.mark for look in self.drawn() if id(look.mark) in conflicts]
        marks = self.under(point, [*self.marks, *disputed])
        mark = marks[0] if marks else None
        if self._chosen_before in marks:
            mark = marks[(marks.index(self._chosen_before) + 1) % len(marks)]
        if id(mark) in conflicts:
            self.conflict_clicked.emit(conflicts[id(mark)])
        else:
            self.select(mark)

    def mouse(self, event: QMouseEvent) -> bool:
        """Handle the left button and a right click, and return whether the event was used. The rest is the viewer's."""
        left = Qt.MouseButton.LeftButton
        kind = event.type()
        point = event.position()
        if kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            self.down = point
            if event.button() != left:
                return False
            self.entered.emit()
            self._chosen_before = self.selected if self.on_purpose else None
            self.pressed(event)
        elif kind == QEvent.Type.MouseMove and event.buttons() in (left, Qt.MouseButton.NoButton):
            self.moved(point, held=bool(event.buttons()))
        elif kind == QEvent.Type.MouseButtonRelease and event.button() == left:
            self.released(point)
        elif kind == QEvent.Type.MouseButtonRelease and event.button() == Qt.MouseButton.RightButton:
            marks = self.under(point, self.marks)
            if marks and not self.has_left(point):
                meant = self.selected if self.selected and self.selected in marks else marks[0]
                self._open_menu(meant, event.globalPosition().toPoint())
        else:
            return False
        return True

    def has_left(self, point: QPointF) -> bool:
        """Tell whether the mouse has moved far enough from where its button went down to make a drag."""
        return self.dragged is not None or (point - self.down).manhattanLength() >= DRAG_FROM

    def pressed(self, event: QMouseEvent) -> None:
        """Handle a press of the left button on the viewer."""
        raise NotImplementedError

    def moved(self, point: QPointF, *, held: bool) -> None:
        """Handle a move of the mouse over the viewer, with the left button `held` or not."""
        raise NotImplementedError

    def released(self, point: QPointF) -> None:
        """Handle the release of the left button, which keeps the mark that was dragged, or else is a click."""
        if self.dragged:
            self.put(self.dragged, self.selected)
        elif not self.has_left(point):
            self.click(point)
