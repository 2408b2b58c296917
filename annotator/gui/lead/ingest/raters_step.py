"""The last step of a new study: its raters, where it is kept, where they rate, and its plan."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnnotatorError, InputError
from annotator.browser import form_data
from annotator.gui.lead.packets.browser_card import TeamBrowserCard
from annotator.gui.lead.raters.page import parse_names
from annotator.gui.lead.setup.controls import Table, captioned
from annotator.gui.lead.setup.intake_and_care import IntakeAndCareForm
from annotator.gui.lead.setup.plan import PlanForm
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import (
    Label,
    Line,
    card,
    column,
    row,
    text_box,
)
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import tr
from annotator.tables import study_start


def check_team(names: Sequence[str], table: Table) -> None:
    """Refuse a team that is smaller than the plan's overlap. A study may begin with no team at all."""
    if not names:
        return
    overlap = table["plan"].get("overlap", 2)
    if len(names) < overlap:
        raise InputError(
            tr("The plan asks for {n} raters to judge each item. Name that many, or lower the number.", n=overlap)
        )


def free_study_path(data: Path, name: str = "") -> Path:
    """Return an unused path for a study: beside its data if that folder can be written, or else in the user's home.

    Without a `name`, it is named for the data.
    """
    base = data.absolute() if os.access(data.absolute().parent, os.W_OK) else Path.home() / data.name
    name = name or base.stem
    stems = (name if number == 1 else f"{name}-{number}" for number in range(1, 10**4))
    paths = (base.with_name(f"{stem}.study") for stem in stems)
    return next(path for path in paths if not path.exists())


class RatersStep(QWidget):
    """The cards of the step. `table` gives the new study's settings, and `usual_path` its file unless one is chosen."""

    browser_chosen = Signal()

    def __init__(self, shell: Shell, table: Callable[[], Table], usual_path: Callable[[], Path]) -> None:
        super().__init__()
        self._shell = shell
        self._table = table
        self._usual_path = usual_path
        self._chosen_path: Path | None = None
        self._wants_browser = False
        self.data_notice = Notice()
        self.names = text_box(tr("Raters, with commas"), hint=tr("Such as: Ana, Ben. They can also be named later."))
        self._file = Line(role="muted")
        self._where = TeamBrowserCard(self._choose_browser)
        self.plan = PlanForm(shell, lambda: len(self.team))
        self.intake_and_care = IntakeAndCareForm(shell)
        place = row(
            Label(tr("Saved as"), "caption"), (self._file, 1), shell.action(tr("Change…"), self._ask_path, "link")
        )
        team_card = card(captioned(self.names), place)
        self.setLayout(column(self.data_notice, team_card, self._where, self.plan, self.intake_and_care, gap=12))
        for form in (self.plan, self.intake_and_care):
            form.changed.connect(self.offer_browser)

    @property
    def team(self) -> list[str]:
        """The names that were typed."""
        return parse_names(self.names.text())

    @property
    def path(self) -> Path:
        """Where the study will be kept."""
        return self._chosen_path or self._usual_path()

    def show_path(self) -> None:
        """Show where the study will be kept, which follows the data until a place is chosen."""
        self._file.setText(str(self.path))

    def _ask_path(self) -> None:
        if chosen := self._shell.ask_new_file(self, tr("Where to keep the study"), self.path):
            self._chosen_path = chosen
        self.show_path()

    @property
    def in_browser(self) -> bool:
        """Whether the team will rate in a browser."""
        return self._wants_browser and self._browser_fits()

    def _browser_fits(self) -> bool:
        """Tell whether a page can ask the questions as they stand."""
        try:
            return not form_data.refusal(study_start.checked(self._table()).form)
        except AnnotatorError:  # The preview says what is wrong.
            return False

    def offer_browser(self) -> None:
        """Offer rating in a browser, if that is possible."""
        self._where.setVisible(self._browser_fits())
        self._where.choice.tick([self._wants_browser])

    def _choose_browser(self, browser: bool) -> None:
        self._wants_browser = browser
        self._where.choice.tick([browser])
        self.browser_chosen.emit()
