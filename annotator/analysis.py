"""`study.analysis()` and `annotator.analyse(table)`: results from one reading of a study or a table of ratings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Unpack

from annotator.base.errors import InputError
from annotator.base.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

    from annotator.lead.analysis.agreement.api import Depth
    from annotator.lead.analysis.evidence import Evidence
    from annotator.lead.analysis.judges.api import Judges, Reread
    from annotator.lead.analysis.systems.api import Systems
    from annotator.lead.report.api import Report, ReportOptions
    from annotator.model.sources import RatingTableOptions


class Analysis:
    """The results of one reading. It does not follow later changes to the study, and any thread can use it."""

    def __init__(self, evidence: Evidence, reread: Reread | None = None) -> None:
        self._evidence = evidence
        self.columns = evidence.columns
        self.notes = evidence.notes
        self._reread = reread

    @cached_property
    def agreement(self) -> Depth:
        from annotator.lead.analysis.agreement.api import Depth

        return Depth(self._evidence)

    @cached_property
    def systems(self) -> Systems:
        from annotator.lead.analysis.systems.api import Systems

        return Systems(self._evidence)

    @cached_property
    def judges(self) -> Judges:
        from annotator.lead.analysis.judges.api import Judges

        return Judges(self._evidence, self._reread)

    def report(self, path: PathLike | None = None, **options: Unpack[ReportOptions]) -> Report:
        """Make the report, as `Study.report` does. A study is read again for it."""
        from annotator.lead.report.api import of_evidence

        evidence = self._evidence
        if evidence.asked and all(asked.automatic for asked in evidence.asked.values()):
            raise InputError(f"{evidence.title} holds a program’s verdicts, and a report is about people’s ratings.")
        return of_evidence(evidence, path, **options)


def analyse(
    table: PathLike | Sequence[PathLike] | pd.DataFrame,
    *,
    columns: Mapping[str, str] | None = None,
    level: str | None = None,
    judges: Sequence[str] = (),
    **read_options: Unpack[RatingTableOptions],
) -> Analysis:
    """Read a table of ratings for its results.

    `columns` names the columns that are not recognised, and `judges` the raters who are models.
    """
    from annotator.formats.table import table_reader
    from annotator.lead.analysis.judges import table_judges

    names = [judges] if isinstance(judges, str) else judges
    reread = partial(table_judges.gather, table_reader.of(table, **read_options), columns or {}, level, names)
    return Analysis(reread((), ()), reread)
