"""`analysis.judges`: whether a model can replace a rater."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, TypeAlias, Unpack

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.formats.table import table_reader
from annotator.lead.analysis import automatic_verdicts
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import Evidence
from annotator.lead.analysis.judges import judge_summary, metadata_judge
from annotator.model.judges import (
    EPSILON,
    SCORES,
    Judged,
    JudgeFigure,
    JudgeReport,
    JudgeTestOptions,
    Offer,
    Verdicts,
    WrongVerdict,
)
from annotator.model.settings import Level
from annotator.model.sources import RatingTableOptions

if TYPE_CHECKING:
    import pandas as pd

Reread: TypeAlias = Callable[[Sequence[str], Sequence[Verdicts]], Evidence]
_SUMMARY_COLUMNS = ("question", "judge", "standing", "verdicts", "unparsable", "winning_rate", "advantage")
_FIGURE_COLUMNS = ("question", "judge", "part", "of", "figure", "value", "low", "high", "count")


class Judges:
    """The LLM judges of a study or a table, set against its people."""

    def __init__(
        self,
        evidence: Evidence,
        reread: Reread | None = None,
        raters: Sequence[str] = (),
        files: Sequence[Verdicts] = (),
    ) -> None:
        """`reread` reads a table again with other judges. `raters` and `files` are those that it was last given."""
        self._evidence = evidence
        self.notes = evidence.notes  # On how the table and the files of verdicts were read.
        self._reread = reread
        self._raters = raters
        self._files = files
        self._last: Judges | None = None

    def offer(self) -> Offer:
        """Return the judges, and what the options of `report` can be."""
        evidence = self._evidence
        judged = judge_summary.judged(evidence.asked.values())
        raters = (CodedRecords.of(asked.answers).raters.distinct().terms for asked in evidence.asked.values())
        return Offer(
            judges=tuple(judge_summary.names(evidence)),
            raters=tuple(sorted(set().union(*raters))),
            systems=evidence.systems,
            values={asked.name: judge_summary.values_of(asked) for asked in judged},
            choices=frozenset(asked.name for asked in judged if asked.level is Level.NOMINAL and not asked.parts),
            sealed=evidence.sealed,
            metadata=tuple(automatic_verdicts.keys(evidence)),
            pass_questions=metadata_judge.offered(evidence),
        )

    def with_verdicts(
        self,
        table: PathLike | Sequence[PathLike] | pd.DataFrame,
        *,
        judge: str = "",
        columns: Mapping[str, str] | None = None,
        spellings: Mapping[str, str] | None = None,
        **read_options: Unpack[RatingTableOptions],
    ) -> Judges:
        """Return a plain table's judges with those of a second table. `judge` names one whose table does not."""
        added = Verdicts(table_reader.of(table, **read_options), judge, columns or {}, spellings or {})
        return self.joined((), [added])

    def with_raters(self, *names: str) -> Judges:
        """Return a plain table's judges with some of its raters, who then are no longer among the people."""
        return self.joined(names, ())

    def joined(self, raters: Sequence[str], files: Sequence[Verdicts]) -> Judges:
        """Do `with_raters` and `with_verdicts` at once.

        Files that were read for the last such call are not read again.
        """
        if not (raters or files):
            return self
        if self._reread is None:
            raise InputError("A study holds its own judges. Take verdicts in with `annotator import --judge NAME`.")
        all_raters = [*self._raters, *raters]
        all_files = [*self._files, *files]
        last = self._last
        in_memory = any(source.table.in_memory for source in files)
        if last is None or (last._raters, last._files) != (all_raters, all_files) or in_memory:
            last = Judges(self._reread(all_raters, all_files), self._reread, all_raters, all_files)
            self._last = last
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
        """Report on every judge, on every question or on one. Figures by system are left out while they are hidden."""
        options = JudgeTestOptions(
            epsilon=epsilon,
            unparsable=None if unparsable is None else str(unparsable),
            own=own or {},
            rate_of=rate_of,
            random_sample=random_sample,
        )
        return judge_summary.report(self._evidence, question, options)

    def report_on_metadata(
        self,
        key: str,
        question: str | None = None,
        *,
        passing: str | float | None = None,
        epsilon: float = EPSILON,
        random_sample: bool = False,
    ) -> Judged:
        """Take a key of the outputs' metadata as a judge, and report how often that automatic verdict is wrong.

        `question` is needed where several could be meant. `passing` is needed where some values are neither a pass nor
        a failure: it lists those that pass, or is a threshold such as ">=0.5".
        """
        options = JudgeTestOptions(epsilon=epsilon, random_sample=random_sample)
        return metadata_judge.report(self._evidence, key, question, "" if passing is None else str(passing), options)

    def wrong_verdicts(self, found: Judged) -> pd.DataFrame:
        """Return a row for each output on which people and the verdict of `report_on_metadata` differ."""
        import pandas as pd

        rows = [asdict(output) for report in found.reports if report.automatic for output in report.automatic.outputs]
        return pd.DataFrame(rows, columns=[field.name for field in fields(WrongVerdict)])

    def summary(self, found: Judged | None = None) -> pd.DataFrame:
        """Return a row for each judge and question, of `report()` unless another is given."""
        import pandas as pd

        reports = (found or self.report()).reports
        scores = [key for key in SCORES if any(key in report.scores for report in reports)]
        rows = [
            (
                report.question,
                report.judge,
                report.standing.value,
                report.verdicts,
                report.unparsable,
                report.test.winning_rate if report.test else None,
                report.test.advantage.value if report.test else None,
                *(report.scores[key].value if key in report.scores else None for key in scores),
                report.headline,
            )
            for report in reports
        ]
        return pd.DataFrame(rows, columns=[*_SUMMARY_COLUMNS, *scores, "headline"])

    def figures(self, found: Judged | None = None) -> pd.DataFrame:
        """Return a row for each figure, with its interval and its count."""
        import pandas as pd

        rows = []
        for report in (found or self.report()).reports:
            for part, subject, name, figure in _each_figure(report):
                if figure:
                    low, high = figure.interval or (None, None)
                    rows.append(
                        (report.question, report.judge, part, subject, name, figure.value, low, high, figure.count)
                    )
        return pd.DataFrame(rows, columns=list(_FIGURE_COLUMNS))


def _each_figure(report: JudgeReport) -> Iterator[tuple[str, str, str, JudgeFigure | None]]:
    """Yield each figure of a report, after its part, what it is of, and its name."""
    for name, figure in report.scores.items():
        yield "scores", "", name, figure
    if report.automatic:
        for name in ("wrong", "false_passes", "false_failures", "wrong_passes", "wrong_failures"):
            yield "automatic", "", name, getattr(report.automatic, name)
    for label in report.classes:
        for name in ("precision", "recall", "f1"):
            yield "classes", label.label, name, getattr(label, name)
    for answer in report.rare_answers:
        for name in ("judge", "people", "difference"):
            yield "rare_answers", answer.label, name, getattr(answer, name)
    for part, rows in (("agreement", report.beside_raters), ("biases", report.biases)):
        for row in rows:
            for name in ("judge", "people", "difference"):
                yield part, row.name, name, getattr(row, name)
    for tag in report.tags:
        for name, figure in tag.scores.items():
            yield "tags", tag.tag, name, figure
        if tag.macro_f1:
            for name in ("judge", "people", "difference"):
                yield "tags", tag.tag, f"macro_f1_{name}", getattr(tag.macro_f1, name)
    yield "biases", "", "flips", report.flips
    if report.test:
        yield "test", "", "advantage", report.test.advantage
        for duel in report.test.duels:
            for name in ("judge_as_good", "rater_lead"):
                yield "test", duel.rater, name, getattr(duel, name)
    for system in report.estimates:
        for name in ("people", "judge", "powered"):
            yield "estimates", system.system, name, getattr(system, name)
