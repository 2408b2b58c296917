"""Gives the remaining parts of a checklist the answer that was given last."""

from collections.abc import Iterable

from annotator.gui.editors.checklist_rows import CellStates
from annotator.model.values import Cell, Value
from annotator.questions.form import Form


class RemainingParts:
    """Remembers the last answer in each checklist of a task, and which parts got theirs in one go."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self._last: dict[Cell, Cell] = {}  # The part that was answered last, by its whole.
        self._filled: set[Cell] = set()
        self.undo: tuple[Cell, dict[Cell, Value]] | None = None  # The cursor and the values before the last edit.

    def note_edit(self, cell: Cell) -> None:
        """Note that a cell was answered by itself."""
        self._last[cell.whole] = cell
        self._filled.discard(cell)
        self.undo = None

    def answer(self, at: Cell, answers: CellStates) -> Value:
        """Return what the rest would get: the last answer, or in a resumed draft the nearest one before the cursor.

        A failure that ends the checklist leaves no rest.
        """
        earlier = (Cell(at.question, at.slot, part) for part in range(at.part or 0, 0, -1))
        source = self._last.get(at.whole)
        if source not in answers.values:
            source = next((cell for cell in earlier if cell in answers.values), None)
        value = answers.values[source] if source else None
        return None if at not in answers.due or self._form.questions[at.question].stops_at(value) else value

    def fill(self, at: Cell, cells: Iterable[Cell], answers: CellStates) -> dict[Cell, Value]:
        """Return the answers for the parts from the cursor on. Those that were answered one by one keep theirs."""
        rest = [
            cell
            for cell in cells
            if (cell.question, cell.slot) == (at.question, at.slot)
            and (cell.part or 0) >= (at.part or 0)
            and cell in answers.due
            and (cell not in answers.values or cell in self._filled)
        ]
        self._filled.update(rest)
        self.undo = at, {cell: answers.values.get(cell) for cell in rest}
        return dict.fromkeys(rest, self.answer(at, answers))
