"""`study.panel`: the raters."""

from __future__ import annotations

from pathlib import Path
from typing import Unpack

from annotator.base.files import PathLike
from annotator.base.lazy_pandas import pd
from annotator.lead.analysis import intake_answers
from annotator.lead.raters import hours, rater_quality, rater_status
from annotator.lead.raters.hours_records import COLUMNS, PayTerms, Worked
from annotator.lead.raters.records import AsideCategory, RaterReport
from annotator.model.intake import Enrolled
from annotator.model.reports import Assigned
from annotator.store.file import File


class Panel:
    def __init__(self, file: File) -> None:
        self._file = file

    def reports(self) -> list[RaterReport]:
        """Progress, figures and warnings, for everyone who rates or has rated."""
        return rater_quality.reports(self._file)

    def report(self, rater: str) -> RaterReport:
        return rater_quality.report(self._file, rater)

    def raters(self) -> pd.DataFrame:
        """A row for each rater."""
        return rater_quality.of_raters(self.reports())

    def figures(self) -> pd.DataFrame:
        """A row for each figure of each rater."""
        return rater_quality.of_signs(self.reports())

    def worked(self, **terms: Unpack[PayTerms]) -> list[Worked]:
        """Each rater's active time, and with a `rate` their pay."""
        return hours.worked(self._file, **terms)

    def hours(self, **terms: Unpack[PayTerms]) -> pd.DataFrame:
        """The same, as a table."""
        return pd.DataFrame([one.as_row() for one in self.worked(**terms)], columns=list(COLUMNS))

    def write_hours(self, path: PathLike, *, replace: bool = False, **terms: Unpack[PayTerms]) -> None:
        """As .csv or .xlsx."""
        hours.write(self._file, self.worked(**terms), Path(path), replace=replace)

    def enrolled(self) -> list[Enrolled]:
        """Each rater's consent and intake answers."""
        return intake_answers.enrolled(self._file)

    def intake(self, *, pseudonyms: bool = False) -> pd.DataFrame:
        """The same, as a table. No other export, report or release has them."""
        return pd.DataFrame(
            intake_answers.rows(self._file, nameless=pseudonyms),
            columns=intake_answers.columns(self._file),
            dtype=object,
        )

    def write_intake(self, path: PathLike, *, pseudonyms: bool = False, replace: bool = False) -> None:
        """As .csv or .xlsx."""
        intake_answers.write(self._file, Path(path), nameless=pseudonyms, replace=replace)

    def set_aside(self, rater: str, *, reason: str, category: AsideCategory | str = "unspecified") -> Assigned:
        """Leave a rater's judgments out of every figure and label, and give their units to the others.

        The reason stays in the history. The report gives the category.
        """
        return rater_status.set_aside(self._file, rater, reason, category)

    def take_back(self, rater: str) -> Assigned:
        """Undoes `set_aside`."""
        return rater_status.take_back(self._file, rater)

    def admit(self, rater: str) -> Assigned:
        """Lets a rater go on, whatever they scored in practice."""
        return rater_status.admit(self._file, rater)
