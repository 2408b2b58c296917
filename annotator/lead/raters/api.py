"""`study.panel`: the raters' quality, hours and intake answers, and the lead's decisions about them."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import listed, quoted
from annotator.lead.analysis import data_frames, intake_answers
from annotator.lead.assignment import assign_tasks, practice_units
from annotator.lead.core import raters
from annotator.lead.export import rater_sheets
from annotator.lead.raters import hours, rater_quality
from annotator.lead.raters.hours_records import COLUMNS, PayTerms, Worked
from annotator.lead.raters.records import AsideCategory, RaterFigure, RaterReport
from annotator.model.cases import RaterDeed
from annotator.model.intake import Enrolled
from annotator.model.results import Assigned, RaterProgress
from annotator.model.tasks import Rater, RaterKind
from annotator.questions.text import check_text
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, lead_decisions, ledger, units
from annotator.store.queue import Queue

if TYPE_CHECKING:
    import pandas as pd


class Panel:
    """The people who rate in a study."""

    def __init__(self, file: File) -> None:
        self._file = file

    def reports(self) -> list[RaterReport]:
        """Return the progress, figures and warnings of everyone who rates or has rated."""
        return rater_quality.reports(self._file)

    def report(self, rater: str) -> RaterReport:
        """Return one rater's report."""
        name = self._person(rater).name
        for report in self.reports():
            if report.name == name:
                return report
        cure = Cure("List those who have with `annotator raters`.", window="")
        raise InputError(joined([Message("{0} has had no task to rate.", quoted(name)), cure]))

    def raters(self) -> pd.DataFrame:
        """Return a row for each rater."""
        blank = RaterReport(RaterProgress("", False, 0, 0, 0, 0, None), (), 0)  # For the columns, even with no rater.
        return data_frames.of_rows((report.as_row() for report in self.reports()), list(blank.as_row()))

    def figures(self) -> pd.DataFrame:
        """Return a row for each figure of each rater."""
        import pandas as pd

        rows = [{"rater": report.name, **figure.as_row()} for report in self.reports() for figure in report.signs]
        return pd.DataFrame(rows, columns=["rater", *(field.name for field in fields(RaterFigure))])

    def worked(self, **terms: Unpack[PayTerms]) -> list[Worked]:
        """Return each rater's active time, and with a `rate` their pay."""
        return hours.worked(self._file, **terms)

    def hours(self, **terms: Unpack[PayTerms]) -> pd.DataFrame:
        """Return what `worked` does, as a table."""
        import pandas as pd

        return pd.DataFrame([work.as_row() for work in self.worked(**terms)], columns=list(COLUMNS))

    def write_hours(self, path: PathLike, *, replace: bool = False, **terms: Unpack[PayTerms]) -> None:
        """Write the table of hours as .csv or .xlsx."""
        rows = [work.as_row() for work in self.worked(**terms)]
        rater_sheets.write(self._file, "hours", Path(path), COLUMNS, rows, replace=replace)

    def enrolled(self) -> list[Enrolled]:
        """Return each rater's consent and intake answers."""
        return intake_answers.enrolled(self._file)

    def intake(self, *, pseudonyms: bool = False) -> pd.DataFrame:
        """Return what `enrolled` does, as a table. No other export, report or release has these answers."""
        import pandas as pd

        return pd.DataFrame(
            intake_answers.rows(self._file, nameless=pseudonyms),
            columns=intake_answers.columns(self._file),
            dtype=object,
        )

    def write_intake(self, path: PathLike, *, pseudonyms: bool = False, replace: bool = False) -> None:
        """Write the table of intake answers as .csv or .xlsx."""
        file = self._file
        with file.writing():  # So that the columns and the rows are of one moment.
            columns = intake_answers.columns(file)
            rows = intake_answers.rows(file, nameless=pseudonyms)
            rater_sheets.write(file, "intake", Path(path), columns, rows, replace=replace)

    def set_aside(self, rater: str, *, reason: str, category: AsideCategory | str = "unspecified") -> Assigned:
        """Leave a rater's judgments out of every figure and label, and give their units to the others.

        The reason stays in the history. The report gives the category.
        """
        if category not in list(AsideCategory):
            offered = listed(known.value for known in AsideCategory)
            raise InputError(f"{quoted(category)} is no category for setting a rater aside. Use one of: {offered}.")
        reason = check_text(reason).strip()
        if not reason:
            raise InputError("To set a rater aside, give a reason.")
        file = self._file
        with file.writing():
            person = self._person(rater)
            if person.id in lead_decisions.set_aside(file):
                raise InputError(f"{quoted(person.name)} is set aside already.")
            lead_decisions.add_to_rater(file, person.id, RaterDeed.SET_ASIDE, reason)
            ledger.record(file, "set_aside", rater=person.name, reason=reason, category=AsideCategory(category).value)
            open_half.set_team(file, self._team_without(person))
            units.withdraw_all(file, person.id)
            return self._reassign(joining=[])

    def take_back(self, rater: str) -> Assigned:
        """Undo `set_aside`. The rater's judgments count again, and one who was ever given tasks rejoins the team."""
        file = self._file
        with file.writing():
            person = self._person(rater)
            if person.id not in lead_decisions.set_aside(file):
                raise InputError(f"{quoted(person.name)} is not set aside.")
            lead_decisions.add_to_rater(file, person.id, RaterDeed.TAKEN_BACK, "")
            ledger.record(file, "take_back", rater=person.name)
            joining = [person.id] if Queue(file, person.id).end() > 1 else []
            open_half.set_team(file, self._team_without(person) + joining)
            return self._reassign(joining)

    def admit(self, rater: str) -> Assigned:
        """Let a rater go on, whatever they scored in practice."""
        file = self._file
        with file.writing():
            person = self._person(rater)
            if person.id in lead_decisions.set_aside(file):
                raise InputError(f"{quoted(person.name)} is set aside. Take them back first.")
            if person.id in lead_decisions.admitted(file):
                raise InputError(f"{quoted(person.name)} is admitted already.")
            lead_decisions.add_to_rater(file, person.id, RaterDeed.ADMITTED, "")
            ledger.record(file, "admit", rater=person.name)
            practice_units.refresh(file)
            return self._reassign(joining=[person.id])

    def _person(self, name: str) -> Rater:
        """Return the rater who has this name. Refuse a judge or a benchmark."""
        rater = raters.named(self._file, name)
        if rater.kind is not RaterKind.PERSON:
            raise InputError(f"{quoted(rater.name)} is a {rater.kind}, and never counts as a rater. Name a person.")
        return rater

    def _team_without(self, person: Rater) -> list[str]:
        return [rater.id for rater in open_half.raters(self._file) if rater.active and rater.id != person.id]

    def _reassign(self, joining: list[str]) -> Assigned:
        """Assign the tasks anew. A decision about a rater never fails for lack of raters or items."""
        if items.count(self._file) and any(rater.active for rater in open_half.raters(self._file)):
            return assign_tasks.assign(self._file, None, rebalance=False, joining=joining, may_be_short=True)
        return Assigned({})
