"""`analysis.judges`: whether a model can stand in for the people."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias, Unpack

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.base.lazy_pandas import pd
from annotator.formats.table import table_reader
from annotator.lead.analysis.evidence import Evidence
from annotator.lead.analysis.judges import data_frames, judge_summary
from annotator.model.judges import EPSILON, Judged, JudgeTestOptions, Offer, Verdicts
from annotator.model.sources import ReadOptions

Reread: TypeAlias = Callable[[Sequence[str], Sequence[Verdicts]], Evidence]


class Judges:
    def __init__(
        self,
        evidence: Evidence,
        reread: Reread | None = None,
        raters: Sequence[str] = (),
        files: Sequence[Verdicts] = (),
    ) -> None:
        """A table can be read again, with other judges."""
        self._evidence = evidence
        self._reread = reread
        self._raters = raters
        self._files = files
        self._last: Judges | None = None

    def offer(self) -> Offer:
        """The judges, and what the options of `report` can be."""
        return judge_summary.offer(self._evidence)

    def with_verdicts(
        self,
        table: PathLike | pd.DataFrame,
        *,
        judge: str = "",
        columns: Mapping[str, str] | None = None,
        spellings: Mapping[str, str] | None = None,
        **how: Unpack[ReadOptions],
    ) -> Judges:
        """For a plain table: its judges, and those of a second table. `judge` names one whose table does not."""
        added = Verdicts(table_reader.of(table, **how), judge, columns or {}, spellings or {})
        return self.joined((), [added])

    def with_raters(self, *names: str) -> Judges:
        """For a plain table: its judges, and these of its raters, who then are no longer among the people."""
        return self.joined(names, ())

    def joined(self, raters: Sequence[str], files: Sequence[Verdicts]) -> Judges:
        """Both of those at once. The same again is not read again."""
        wanted = [*self._raters, *raters], [*self._files, *files]
        if not (raters or files):
            return self
        if self._reread is None:
            raise InputError("A study holds its own judges. Take verdicts in with `annotator import --judge NAME`.")
        last = self._last
        if last is None or (last._raters, last._files) != wanted or any(one.table.in_memory for one in files):
            self._last = last = Judges(self._reread(*wanted), self._reread, *wanted)
        return last

    def report(
        self,
        question: str | None = None,
        *,
        epsilon: float = EPSILON,
        unparsable: str | float | None = None,
        own: Mapping[str, str] | None = None,
        rate_of: str | None = None,
        random_sample: bool = False,
    ) -> Judged:
        """Every judge on every question, or on one. Figures by system are left out while they are hidden."""
        scored_as = None if unparsable is None else str(unparsable)
        return judge_summary.report(
            self._evidence, question, JudgeTestOptions(epsilon, scored_as, own or {}, rate_of, random_sample)
        )

    def summary(self, found: Judged | None = None) -> pd.DataFrame:
        """A row for each judge and question, of `report()` unless another is given."""
        return data_frames.summary(found or self.report())

    def figures(self, found: Judged | None = None) -> pd.DataFrame:
        """A row for each figure, with its interval and its count."""
        return data_frames.figures(found or self.report())
