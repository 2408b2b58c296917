"""The reports on judges as DataFrames."""

from __future__ import annotations

from collections.abc import Iterator

from annotator.base.lazy_pandas import pd
from annotator.model.judges import SCORES, Judged, JudgeFigure, JudgeReport

_SUMMARY = ("question", "judge", "standing", "verdicts", "unparsable", "winning_rate", "advantage")
_FIGURES = ("question", "judge", "part", "of", "figure", "value", "low", "high", "count")


def summary(found: Judged) -> pd.DataFrame:
    scores = [key for key in SCORES if any(key in one.scores for one in found.reports)]
    rows = [
        (
            *(one.question, one.judge, one.standing.value, one.verdicts, one.unparsable),
            *((one.test.winning_rate, one.test.advantage.value) if one.test else (None, None)),
            *(one.scores[key].value if key in one.scores else None for key in scores),
            one.headline,
        )
        for one in found.reports
    ]
    return pd.DataFrame(rows, columns=[*_SUMMARY, *scores, "headline"])


def _each(one: JudgeReport) -> Iterator[tuple[str, str, str, JudgeFigure | None]]:
    yield from (("scores", "", key, figure) for key, figure in one.scores.items())
    for label in one.classes:
        yield from (("classes", label.label, key, getattr(label, key)) for key in ("precision", "recall", "f1"))
    for part, rows in (("agreement", one.agreement), ("biases", one.biases)):
        yield from (
            (part, row.name, key, getattr(row, key)) for row in rows for key in ("judge", "people", "difference")
        )
    yield "biases", "", "flips", one.flips
    if one.test:
        yield "test", "", "advantage", one.test.advantage
        for duel in one.test.duels:
            yield from (("test", duel.rater, key, getattr(duel, key)) for key in ("judge_as_good", "rater_lead"))
    for system in one.estimates:
        yield from (("estimates", system.system, key, getattr(system, key)) for key in ("people", "judge", "powered"))


def figures(found: Judged) -> pd.DataFrame:
    rows = [
        (one.question, one.judge, *place, figure.value, *(figure.interval or (None, None)), figure.count)
        for one in found.reports
        for *place, figure in _each(one)
        if figure
    ]
    return pd.DataFrame(rows, columns=list(_FIGURES))
