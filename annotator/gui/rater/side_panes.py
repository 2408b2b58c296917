"""The pane beside a rater's task: the guideline, or the list of earlier tasks."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget, QWidget

from annotator.gui.rater.guideline_pane import GuidelinePane
from annotator.gui.widgets.basics import Label, column, frame
from annotator.gui.words import tr
from annotator.model.tasks import Guideline, Task
from annotator.packet import Packet, Session

if TYPE_CHECKING:
    from annotator.gui.rater.earlier_tasks import EarlierTasks


class SidePanes(QStackedWidget):
    """Holds the two panes. Each is built when it is first shown, so that the first task does not wait for it."""

    def __init__(
        self, packet: Packet, session: Session, known: Guideline | None, revisit: Callable[[Task], object]
    ) -> None:
        """`known` is the guideline that the rater last worked under. `revisit` opens an earlier task."""
        super().__init__()
        self._packet = packet
        self._session = session
        self._guideline = packet.guideline
        self._known = known
        self._revisit = revisit

    @cached_property
    def guide(self) -> GuidelinePane:
        """The guideline's pane."""
        guide = GuidelinePane(self._packet.media)
        guide.show_guideline(self._guideline, self._known)
        self.addWidget(guide)
        return guide

    @cached_property
    def history(self) -> EarlierTasks:
        """The list in `history_pane`."""
        from annotator.gui.rater.earlier_tasks import EarlierTasks

        return EarlierTasks(self._session, self._revisit)

    @cached_property
    def history_pane(self) -> QWidget:
        """The list of earlier tasks, under its heading."""
        heading = Label(tr("Earlier tasks"), "heading")
        advice = Label(tr("Enter opens one. Esc closes the list."), "small")
        pane = frame("", column(heading, advice, self.history))
        self.addWidget(pane)
        return pane
