"""Places the raters' answers, the conflicts and the questions around a case's task."""

from collections.abc import Sequence

from PySide6.QtWidgets import QBoxLayout, QLayout, QSizePolicy, QWidget

from annotator.gui.editors.question_sheet import MARGIN, QuestionSheet
from annotator.gui.expert.conflict_pane import ConflictPane
from annotator.gui.expert.votes import Votes
from annotator.gui.widgets.basics import column, frame, row
from annotator.model.settings import Kind, MarkUnit
from annotator.model.values import Cell
from annotator.questions.form import Form

_PANE_WIDTHS = 270, 370
_CHECKLIST_PANE_WIDTHS = 360, 620
_CHECKLIST_PANE_SHARE = 0.45
_STEPS_PANE_SHARE = 0.4  # A step's row is short, and the run needs the width.


class CaseLayout:
    """The side pane and the bottom bar of a case. Votes and questions move there when the task needs the height."""

    def __init__(
        self,
        form: Form,
        sheet: QuestionSheet,
        conflicts: ConflictPane,
        votes: Votes,
        votes_heading: QLayout,
        footer: QLayout,
    ) -> None:
        self._form = form
        self._sheet = sheet
        self._conflicts = conflicts
        self._votes = votes
        self._votes_aside = False
        self._sheet_aside = False
        self._has_runs = False
        self._width = 0
        self._votes_layout = column(votes_heading, (votes, 1), gap=10, margins=(MARGIN, 0))
        self.votes_section = frame("", self._votes_layout)
        self._sheet_beside = column(margins=(1, 10))
        self._sheet_card = frame("card", self._sheet_beside)
        self._beside = column((conflicts, 1), self._sheet_card, margins=(12, 12))
        self._side = frame("", self._beside)
        self._sheet_below = column(footer, gap=14, margins=(0, 10))
        self._bar = frame("bottom", self._sheet_below)
        self._under_task = column()

    def around(self, header: QLayout, task: QWidget) -> QLayout:
        """Put the header above the task, the side pane beside it, and the bar under both."""
        middle = row((column(header, (task, 1), self._under_task, gap=0), 1), self._side, gap=0)
        return column((middle, 1), self._bar, gap=0)

    def begin(self, panel: QBoxLayout) -> None:
        """Take up the panel under the task, where the votes and the questions stand unless they are moved."""
        self._panel = panel
        panel.insertWidget(panel.indexOf(self._sheet), self.votes_section)
        if checklist := self._sheet.checklist:
            self._move_votes_aside()
            checklist.setMinimumWidth(0)
            # Its rows scroll, so they must take no height from the questions below.
            checklist.view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
            self._beside.addWidget(checklist, 1)
            self._under_task.setContentsMargins(MARGIN, 0, MARGIN, 8)
        elif any(shown and shown.kind is Kind.IMAGE for shown in (*self._form.fields, self._form.outputs)):
            self._move_votes_aside()

    def _move_votes_aside(self) -> None:
        if not self._votes_aside:
            self._votes_aside = True
            self._votes.stack()
            self._votes_layout.setContentsMargins(0, 0, 0, 0)
            self._beside.insertWidget(0, self.votes_section)

    def make_room_for_runs(self) -> None:
        """Move the answers and the questions beside the task, for this case and all later ones.

        The questions stay below if they are answered with marks, or if a checklist has the side pane.
        """
        self._has_runs = True
        self.fit(self._width)
        self._move_votes_aside()
        needs_width = any(question.mark_unit for question in self._form.questions.values())
        if not (self._sheet_aside or needs_width or self._form.has_parts):
            self._sheet_aside = True
            self._sheet.make_narrow()

    @property
    def has_side(self) -> bool:
        """Whether the case has a pane beside it, for its conflicts, the raters' answers or the questions."""
        if self._sheet_aside or self._form.has_parts:
            return True
        return bool(self._conflicts.resolutions) or (self._votes_aside and not self.votes_section.isHidden())

    @property
    def for_precedents(self) -> QBoxLayout | None:
        """Where similar rulings can go in a case with a side pane. A checklist needs that pane, and a run the rest."""
        if not self._form.has_parts:
            return self._beside
        return None if self._has_runs else self._under_task

    def show(self, *, covered: bool) -> None:
        """Show what the case has. The side pane and the bar go while the item is covered, since they quote it."""
        has_conflicts = bool(self._conflicts.resolutions)
        has_checklist = bool(self._sheet.sections)
        self._conflicts.setVisible(has_conflicts)
        self._beside.setStretchFactor(self.votes_section, int(not (has_conflicts or has_checklist)))
        has_votes = self._votes_aside and not self.votes_section.isHidden()
        self._side.setVisible((self._sheet_aside or has_conflicts or has_votes or has_checklist) and not covered)
        self._bar.setVisible(not covered)
        if self._form.has_parts:
            self._sheet.setHidden(self._sheet.is_blank)

    def fit(self, width: int) -> None:
        """Give the side pane its share of the panel's width."""
        self._width = width
        checklist_share = _STEPS_PANE_SHARE if self._has_runs else _CHECKLIST_PANE_SHARE
        narrowest, widest = _CHECKLIST_PANE_WIDTHS if self._form.has_parts else _PANE_WIDTHS
        share = int(width * checklist_share) if self._form.has_parts else width // 3
        self._side.setFixedWidth(min(max(share, narrowest), widest))

    def place_sheet(self, cells: Sequence[Cell], *, focus: QWidget, has_notes: bool) -> None:
        """Put the questions where they take the least height from an image or a run.

        That is the side pane for a run, and for an image whose marks are all there is. Else it is the whole
        width. The panel under the task is hidden if it has neither the questions nor any notes.
        """
        resolutions = self._conflicts.resolutions
        aside = self._sheet_aside or (
            len(cells) == 1
            and cells[0] in resolutions
            and self._form.questions[cells[0].question].mark_unit is MarkUnit.PIXELS
        )
        if aside:
            home = self._sheet_beside
            place = 0
        elif self._votes_aside and not resolutions:
            home = self._sheet_below
            place = 0
        else:
            home = self._panel
            place = -1
        if home.indexOf(self._sheet) < 0:
            focus.setFocus()  # The move would pass the focus to a button, which Space and Enter would then press.
            home.insertWidget(place, self._sheet)
            self._sheet.show()
        self._sheet_card.setVisible(aside)
        if under_the_item := self._panel.parentWidget():
            under_the_item.setHidden(home is not self._panel and not has_notes)
