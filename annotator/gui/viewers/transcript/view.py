"""Shows a run, with its current step, its folds and the matches of a search."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent

from annotator.display.run import Run
from annotator.gui import theme
from annotator.gui.viewers.layers import Layers
from annotator.gui.viewers.part_labels import PartLabel
from annotator.gui.viewers.transcript import headings
from annotator.gui.viewers.transcript.documents import RowAppearance
from annotator.gui.viewers.transcript.row_layout import SECTION_GAP, Highlight, RowLayout
from annotator.gui.viewers.transcript.row_scroller import RowScroller
from annotator.gui.viewers.transcript.rows import WHOLE, Fold, Row, RowKind, RunRows, usual_folds
from annotator.gui.viewers.transcript.screenshots import Screenshots
from annotator.gui.viewers.transcript.search import Search, SearchMatch
from annotator.gui.viewers.transcript.selection import TextSelection
from annotator.gui.words import tr
from annotator.model.transcript import USER

_BAR = 12  # Pixels that are kept for the scroll bar, so that its coming changes no line.
_NARROWEST = 160
_STILL_IN_VIEW = 70  # Pixels of the current step. With fewer on screen, another becomes current.
_SPOKEN = 1000  # Characters of each passage, for a screen reader.


class RunView(RowScroller):
    """A run as a column of sections. Only the rows on screen are laid out."""

    changed = Signal()  # Of the current step, or of the folds.
    found = Signal()  # A search went to a match here.
    step_chosen = Signal(int)  # By a click or a key, or by scrolling the step that is judged out of view.

    def __init__(self, name: str, size: int, direction: str) -> None:
        super().__init__()
        self.layers = Layers()  # No editor draws here.
        self.screenshots = Screenshots(self)
        self.step = 0  # The current one, from 1. It is 0 in a run without steps.
        self.in_focus = True  # Whether the keys act on this run.
        self.labels: Mapping[int, PartLabel] = {}  # The answers, by step.
        self._held = False  # The current step is being judged, so that it stays current while it is in view.
        self.scrolling_chooses = True  # Whether another step is chosen once the one that is judged has left the view.
        self._keeps_step_in_view = False  # Through a change of size, from `hold_step` until the user scrolls.
        self.selection: TextSelection | None = None
        self._stack = RunRows(Run((), {}, {}), ())
        self._search: Search | None = None
        self._hit: SearchMatch | None = None
        self._opened_by_search: frozenset[Fold] = frozenset()
        self._error_at = -1  # The section that `next_error` last went to, until the user moves on.
        look = RowAppearance(size, theme.colors(), direction, self.devicePixelRatioF())
        self.row_layout = RowLayout(look, _NARROWEST, self.screenshots)
        self.setAccessibleName(name)
        self.setProperty("role", "run")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(60, 20)
        self.screenshots.arrived.connect(self.viewport().update)
        self.scrolled.connect(self._follow_scrolling)

    @property
    def run(self) -> Run:
        return self._stack.run

    @property
    def folds(self) -> frozenset[Fold]:
        return self._stack.folds

    def measure(self, row: Row) -> int:
        return self.row_layout.of(row).height

    def show_run(self, rows: RunRows, *, raw: bool) -> None:
        """Show a new run from its start."""
        run = rows.run
        self.labels = {}
        self._held = False
        self._keeps_step_in_view = False
        self.screenshots.use(run.images)
        self._take(RunRows(replace(run, raw=True), rows.folds) if raw else rows)
        self._opened_by_search = frozenset()
        self._restack(0, 0)
        self._set_step(min(len(run.steps), 1))

    def show_raw(self, raw: bool) -> None:
        """Switch between the formatted run and its raw text, at the same place."""
        if raw != self.run.raw and self.rows:
            place = self._place_in_run()
            self._take(RunRows(replace(self.run, raw=raw), self.folds))
            self._restack(self._stack.index_of(place[0]), place[1])

    def _take(self, stack: RunRows) -> None:
        self._stack = stack
        self._search = None
        self._hit = None
        self.row_layout = RowLayout(self.row_layout.look, self.row_layout.width, self.screenshots)

    def _restack(self, index: int, y: int) -> None:
        self.selection = None
        self.set_rows(self._stack.rows, index, y)

    def _place_in_run(self) -> tuple[Fold, int]:
        """Return the part at the top of the viewport, and where its start should stand after a change."""
        index, y = self.anchor
        fold = self.rows[index].fold
        return fold, y if self._stack.index_of(fold) == index and y > -_STILL_IN_VIEW else 0

    def redraw(self, size: int | None = None) -> None:
        """Show the same place in the current theme and width, and in a new size if one is given."""
        old = self.row_layout
        look = RowAppearance(size or old.look.size, theme.colors(), old.look.direction, self.devicePixelRatioF())
        width = max(self.width() - _BAR, _NARROWEST)
        if (look, width) != (old.look, old.width):
            self.row_layout = RowLayout(look, width, self.screenshots)
        self.place(*self.anchor)

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.redraw()
        if self._keeps_step_in_view:
            self._bring_into_view(self.step)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.rows:
            self.redraw()

    def _set_step(self, step: int) -> None:
        self.step = step
        section = self.run.sections[self.run.steps[step - 1]] if step else None
        self._error_at = -1
        self.setAccessibleDescription(headings.as_text(section, _SPOKEN) if section else "")
        self.viewport().update()
        self.changed.emit()

    def choose_step(self, step: int) -> None:
        """Make a step the current one at the user's wish, without scrolling."""
        if step and step != self.step:
            self._set_step(step)
        if step:
            self.step_chosen.emit(step)

    def _drift_to(self, step: int) -> None:
        """Follow the user's scrolling or search to a step, unless the one that is judged can still be seen."""
        self._keeps_step_in_view = False
        if not self._held:
            if step and step != self.step:
                self._set_step(step)
        elif self.scrolling_chooses and (in_view := self.steps_in_view()) and self.step not in in_view:
            self.choose_step(step if step in in_view else in_view[0])

    def steps_in_view(self) -> list[int]:
        """Return the steps that show whole, or far enough to be read."""
        height = self.viewport().height()
        shown = dict(self.on_screen())
        steps = []
        for section, top, bottom in self._sections_on_screen():
            rows = self._stack.of_section(section)
            is_whole = rows[0] in shown and rows[-1] in shown and top >= 0 and bottom - SECTION_GAP <= height
            is_readable = min(bottom, height) - max(top, 0) >= min(_STILL_IN_VIEW, height // 2)
            if (step := self.run.sections[section].step) and (is_whole or is_readable):
                steps.append(step)
        return steps

    def hold_step(self, step: int | None) -> None:
        """Keep a step current while it is judged, and scroll to it unless it is in view. None lets it go."""
        self._held = False
        if step is None or not 1 <= step <= len(self.run.steps):
            return
        self._held = True
        self._keeps_step_in_view = True
        section = self.run.steps[step - 1]
        if step == self.step and any(index == section for index, _, _ in self._sections_on_screen()):
            return
        self.set_folds(self.folds - {(section, WHOLE)})
        self._bring_into_view(step)
        self._set_step(step)

    def _bring_into_view(self, step: int) -> None:
        """Scroll to a step unless all of it shows."""
        rows = self._stack.of_section(self.run.steps[step - 1])
        tops = dict(self.on_screen())
        end = tops[rows[-1]] + self.height_at(rows[-1]) if rows[-1] in tops else None
        if tops.get(rows[0], -1) < 0 or end is None or end > self.viewport().height():
            self._scroll_to_step(step)

    def _sections_on_screen(self) -> list[tuple[int, int, int]]:
        """Return each section in the viewport: its index, and the top and bottom of its rows that are there."""
        sections = []
        for section, shown in groupby(self.on_screen(), key=lambda entry: self.rows[entry[0]].fold[0]):
            rows = list(shown)
            last, last_top = rows[-1]
            sections.append((section, rows[0][1], last_top + self.height_at(last)))
        return sections

    def _follow_scrolling(self) -> None:
        """Make the first step in view the current one, or the last at the run's end."""
        height = self.viewport().height()
        steps = [
            self.run.sections[section].step
            for section, top, bottom in self._sections_on_screen()
            if self.run.sections[section].step and (top >= 0 or bottom >= min(_STILL_IN_VIEW, height))
        ]
        bar = self.verticalScrollBar()
        steps = steps or [0]
        self._drift_to(steps[-1] if bar.value() == bar.maximum() else steps[0])

    def _with_lead_in(self, step: int) -> range:
        """Return the sections that go with a step: the turns before it, itself, and any after the last step."""
        steps = self.run.steps
        start = steps[step - 2] + 1 if step > 1 else 0
        return range(start, steps[step - 1] + 1 if step < len(steps) else len(self.run.sections))

    def go_to_step(self, step: int) -> None:
        """Make a step the current one at the user's wish, and scroll to it."""
        if not self.run.steps:
            return
        step = min(max(step, 1), len(self.run.steps))
        self._scroll_to_step(step)
        self._set_step(step)
        self.step_chosen.emit(step)

    def _scroll_to_step(self, step: int) -> None:
        """Scroll to a step. The turns that led to it stay in view if there is room."""
        heading = self._stack.of_section(self.run.steps[step - 1])[0]
        lead_in = 0
        for index in reversed(range(self._stack.of_section(self._with_lead_in(step)[0])[0], heading)):
            lead_in += self.height_at(index)
            if lead_in > self.viewport().height() // 2:
                lead_in = self.viewport().height() // 3
                break
        self.place(heading, lead_in)

    def next_error(self) -> None:
        """Go to the next error or refusal, from the current step on, and after the last one to the first."""
        errors = self.run.troubles
        if not errors:
            return
        start = self._error_at + 1
        if self._error_at < 0 and self.step:
            start = self._with_lead_in(self.step)[0]
        index = next((error for error in errors if error >= start), errors[0])
        self.set_folds(self.folds - {(index, WHOLE)})
        self.place(self._stack.of_section(index)[0], 0)
        parts = self.run.sections[index].parts
        failed = next((number for number, part in enumerate(parts) if part.error), WHOLE)
        self._reveal(self._stack.index_of((index, failed)), 0)
        self.choose_step(self._step_near(index))
        self._error_at = index

    def _step_near(self, section: int) -> int:
        """Return the step that a section goes with."""
        steps = self.run.steps
        return next((number for number, index in enumerate(steps, 1) if index >= section), len(steps))

    def _reveal(self, index: int, below_top: int) -> None:
        """Scroll a place in a row into view, unless it is well within it."""
        top = dict(self.on_screen()).get(index)
        height = self.viewport().height()
        if top is None or not 0 <= top + below_top <= height - 3 * self.row_layout.look.size:
            self.place(index, height // 3 - below_top)

    def set_folds(self, folds: Iterable[Fold], keep: Fold | None = None) -> None:
        """Fold these and unfold the rest. The start of `keep`, or else what is at the top, stays where it is."""
        folds = frozenset(folds)
        if folds == self.folds:
            return
        fold, y = self._place_in_run()
        if keep:
            fold = keep
            y = max(dict(self.on_screen()).get(self._stack.index_of(keep), 0), 0)
        self._stack.set_folds(folds)
        self._opened_by_search = frozenset()
        self._restack(self._stack.index_of(fold), y)
        self.changed.emit()

    def toggle_fold(self, fold: Fold) -> None:
        """Fold or unfold one section or part."""
        self.set_folds(self.folds ^ {fold}, keep=fold)

    def _current_heading(self) -> Fold | None:
        return (self.run.steps[self.step - 1], WHOLE) if self.step else None

    def _current_sections(self) -> range:
        return self._with_lead_in(self.step) if self.step else range(len(self.run.sections))

    def folded_in_step(self) -> set[Fold]:
        """Return what is folded in the current step, or if nothing is, in the turns that led to it."""
        sections = self._current_sections()
        folded = {fold for fold in self.folds if fold[0] in sections}
        return {fold for fold in folded if self.run.sections[fold[0]].step} or folded

    def toggle_step(self) -> None:
        """Unfold the current step, then the turns that led to it, and then fold them again."""
        sections = self._current_sections()
        heading = self._current_heading()
        if folded := self.folded_in_step():
            self.set_folds(self.folds - folded, keep=(min(folded)[0], WHOLE))
        elif usual := {fold for fold in usual_folds(self.run) if fold[0] in sections}:
            self.set_folds(self.folds | usual, keep=(min(usual)[0], WHOLE))
        elif heading:
            self.toggle_fold(heading)

    def fold_all(self, folded: bool) -> None:
        """Unfold everything, or fold all but the conversation: each step with a call becomes one line."""
        folds: set[Fold] = set()
        if folded:
            calls = {(index, WHOLE) for index, section in enumerate(self.run.sections) if section.tools}
            folds = usual_folds(self.run) | calls
        self.set_folds(folds, keep=self._current_heading() if self.anchor != (0, 0) else None)

    def mark_found(self, wanted: str) -> range:
        """Highlight the matches of a text, and return their numbers."""
        self._search = Search(self.run, wanted) if wanted else None
        self.select(None)
        return range(self._search.count if self._search else 0)

    def select(self, number: int | None) -> None:
        """Unfold a match and scroll to it. What was unfolded for the match before is folded again."""
        self._hit = None
        self.viewport().update()
        if number is None or self._search is None:
            return
        hit = self._search.hit(number)
        before = self.folds | self._opened_by_search
        self.set_folds(before - {hit.fold, (hit.fold[0], WHOLE)})
        self._opened_by_search = before - self.folds
        self._hit = hit
        index = next(
            index
            for index in self._stack.of_section(hit.fold[0])
            if (row := self.rows[index]).passage is hit.passage and (not row.is_piece or hit.offset < row.end)
        )
        row = self.rows[index]
        start, _ = self._search.in_row(row, self.row_layout.of(row).document).get(hit.number, (0, 0))
        self._reveal(index, self.row_layout.height_of(row, start))
        self._drift_to(self._step_near(hit.fold[0]))
        self.found.emit()

    def images_on_screen(self) -> list[Row]:
        """Return the rows of the images in the viewport, those of the current step first."""
        rows = [self.rows[index] for index, _ in self.on_screen() if self.rows[index].kind is RowKind.IMAGE]
        return sorted(rows, key=lambda row: row.section.step != self.step)

    def _highlights(self, index: int) -> list[Highlight]:
        colors = self.row_layout.look.colors
        row = self.rows[index]
        highlights: list[Highlight] = []
        if self._search:
            for number, stretch in self._search.in_row(row, self.row_layout.of(row).document).items():
                if self._hit and self._hit.passage is row.passage and self._hit.number == number:
                    highlights.append(Highlight(*stretch, colors.accent, colors.on_accent))
                elif highlights and highlights[-1].end == stretch[0] and highlights[-1].background == colors.found:
                    highlights[-1] = highlights[-1]._replace(end=stretch[1])  # Qt is slow with thousands.
                else:
                    highlights.append(Highlight(*stretch, colors.found, colors.text))
        if self.selection and (selected := self.selection.in_row(index)):
            highlights.append(Highlight(*selected, colors.accent, colors.on_accent))
        return highlights

    def _paint_section(self, painter: QPainter, index: int, top: int, bottom: int) -> None:
        """Shade a user's turn, or frame the current step. An end that is out of view stays open."""
        colors = self.row_layout.look.colors
        section = self.run.sections[index]
        rows = self._stack.of_section(index)
        shown = dict(self.on_screen())
        box = QRectF(0.5, top + 0.5, self.row_layout.width - 1, bottom - top - SECTION_GAP - 1)
        box.adjust(0, 0 if rows[0] in shown else -20, 0, 0 if rows[-1] in shown else 20)
        if section.role == USER and not self.rows[rows[0]].folded:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.accent_soft))
            painter.drawRoundedRect(box, 6, 6)
        elif section.step and section.step == self.step:
            painter.setPen(QColor(colors.accent if self.in_focus else colors.line))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(box, 8, 8)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.rows:
                painter.setPen(QColor(self.row_layout.look.colors.muted))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, tr("This is empty."))
            for section in self._sections_on_screen():
                self._paint_section(painter, *section)
            for index, top in self.on_screen():
                painter.save()
                painter.translate(0, top)
                visible = QRectF(self.viewport().rect()).translated(0, -top)
                row = self.rows[index]
                self.row_layout.paint(painter, row, visible, self._highlights(index))
                if row.opens_section and (label := self.labels.get(row.section.step)):
                    self.row_layout.paint_answer(painter, row, headings.answer_badge(label))
                painter.restore()
