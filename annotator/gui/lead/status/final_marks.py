"""Draws an item's final boxes, polygons, spans and segments on its cards, where they cannot be changed."""

from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from annotator.gui.editors.base import Editor, Scene
from annotator.gui.editors.registry import make_editor
from annotator.gui.viewers.layers import Layer
from annotator.gui.viewers.stage import Stage
from annotator.model.item_search import ItemDetail
from annotator.model.values import SLOTS, Cell
from annotator.questions.form import Form


class _ViewOnly:
    """A layer that paints as an editor's does, and leaves the mouse to the viewer."""

    live = True

    def __init__(self, layer: Layer) -> None:
        self._layer = layer

    def isEnabled(self) -> bool:
        return False

    def paint(self, painter: QPainter) -> None:
        self._layer.paint(painter)

    def mouse(self, event: QMouseEvent) -> bool:
        return False


class FinalMarks(QWidget):
    """Holds the editors that do the drawing. It is never shown itself."""

    def __init__(self, parent: QWidget, form: Form, stage: Stage) -> None:
        super().__init__(parent)
        self._form = form
        self._stage = stage
        self._editors: dict[Cell, Editor] = {}
        self.hide()

    def show_item(self, item: ItemDetail) -> None:
        """Draw an item's final marks. The stage must show its task."""
        slot_of = dict(zip(item.systems, SLOTS, strict=False))
        for label in item.labels:
            question = self._form.questions[label.target.question]
            if not (question.mark_unit and isinstance(label.value, list) and label.value):
                continue
            cell = Cell(question.name, slot_of.get(label.target.systems[0]) if label.target.systems else None)
            card = self._stage.card(f".{question.on}" if question.on else cell.slot or "")
            if card is None:
                continue
            if cell not in self._editors:
                self._editors[cell] = make_editor(question, question.prompt)
                self._editors[cell].setParent(self)
            editor = self._editors[cell]
            editor.attach(Scene(task=item.task, subject=self._form.subject(cell, item.task), card=card, votes=()))
            editor.show_value(label.value)
        for card in self._stage.cards:
            card.view.layers[:] = [_ViewOnly(layer) for layer in card.view.layers]
            card.view.unsetCursor()
        self._stage.refit()
