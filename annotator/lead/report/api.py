"""`study.report` and `analysis.report`: the whole job on one page, for a reviewer."""

from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.base.progress import in_bulk
from annotator.base.words import quoted, suggestion
from annotator.formats import facts_toml
from annotator.formats.out.staging import staged
from annotator.lead.analysis.evidence import Evidence
from annotator.lead.analysis.judges.api import Judges
from annotator.lead.analysis.systems.api import Systems
from annotator.lead.analysis.systems.records import SystemRanking
from annotator.lead.export import export_study
from annotator.lead.report import read_subject
from annotator.lead.report.records import Report
from annotator.lead.report.report_data import ReportChoices
from annotator.model.judges import EPSILON, Judged
from annotator.model.study_details import Declared, checked_facts
from annotator.store.file import File
from annotator.store.schema import STUDY

__all__ = ["Report", "ReportOptions", "of_evidence", "of_study"]


class ReportOptions(TypedDict, total=False):
    """The keyword arguments of `report()`."""

    replace: bool
    epsilon: float  # The margin of the test of judges.
    unparsable: str | None  # What such a verdict scores as.
    own: Mapping[str, str]  # Each judge's own system.
    scoring: Mapping[str, object]  # Options of a ranking: for every question, or under a question's name.
    facts: PathLike | Mapping[str, object] | None  # For a table, which cannot hold them.
    judges: Judges | None  # For a table: `analysis.judges.with_verdicts(…)`.


def _rankings(scoring: Mapping[str, object], evidence: Evidence) -> list[SystemRanking]:
    """Rank the systems on each question that can rank them, with the lead's options of scoring."""
    systems = Systems(evidence)
    by_question = {name: value for name, value in scoring.items() if isinstance(value, Mapping)}
    shared = {name: value for name, value in scoring.items() if name not in by_question}
    names = list(systems.questions())
    if scoring and not names:
        raise InputError(f"{evidence.subject} has no question that ranks systems. Leave the options of scoring out.")
    if unknown := [name for name in by_question if name not in names]:
        raise InputError(f"{quoted(unknown[0])} is no question that ranks systems. {suggestion(unknown[0], names)}")
    if any("question" in options for options in (shared, *by_question.values())):
        raise InputError("The report ranks on every question, so `question` is no option of scoring. Leave it out.")
    return [systems.ranking(name, **{**shared, **by_question.get(name, {})}) for name in names]


def _test_judges(options: ReportOptions, evidence: Evidence) -> Judged | None:
    """Compare the LLM judges with the raters. Return None if there is no judge."""
    judges = options.get("judges") or Judges(evidence)
    if not (names := judges.offer().judges):
        return None
    if options.get("judges") and (both := set(names) & set(Judges(evidence).offer().raters)):
        raise InputError(f"{quoted(min(both))} would count as a rater too. Name it in `analyse(table, judges=[…])`.")
    return judges.report(
        epsilon=options.get("epsilon", EPSILON), unparsable=options.get("unparsable"), own=options.get("own")
    )


def _make_and_save(make: Callable[[ReportChoices], Report], path: PathLike | None, options: ReportOptions) -> Report:
    """Check the options, make the report, and save its page if there is a path."""
    if unknown := sorted(options.keys() - ReportOptions.__optional_keys__):
        raise TypeError(f"report() has no option {unknown[0]!r}")
    choices = ReportChoices(
        rankings=partial(_rankings, options.get("scoring") or {}),
        judged=partial(_test_judges, options),
        epsilon=options.get("epsilon", EPSILON),
    )
    if path is None:
        return make(choices)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} is not named as a web page. End its name in .html; a browser prints that as a PDF.")
    with staged(Path(path), replace=options.get("replace", False)) as stage:
        report = make(choices)
        stage.file.write_bytes(report.html.encode())
    return report


def of_study(file: File, path: PathLike | None, **options: Unpack[ReportOptions]) -> Report:
    """Return a study's report. With a path, also save it there and note that in the history."""
    if options.get("facts") is not None:
        raise InputError(f"{file.path} holds its own study details. Give them with `annotator facts`.")
    if options.get("judges") is not None:
        raise InputError(f"{file.path} holds its own judges. Take verdicts in with `annotator import --judge NAME`.")
    with in_bulk():
        report = _make_and_save(lambda choices: read_subject.of_study(file, choices), path, options)
    if path is not None:
        export_study.log(file, "report", Path(path), len(report.tables))
    return report


def of_evidence(evidence: Evidence, path: PathLike | None, **options: Unpack[ReportOptions]) -> Report:
    """Return the report of an analysis, whether that is of a study or of a table of ratings."""
    if evidence.study:
        with closing(File.open(evidence.study, STUDY)) as file:
            return of_study(file, path, **options)
    facts = options.get("facts") or {}
    if isinstance(facts, Mapping):
        declared = Declared(checked_facts(facts, "The study details"))
    else:
        declared = facts_toml.read(Path(facts))
    return _make_and_save(lambda choices: read_subject.of_table(evidence, declared, choices), path, options)
