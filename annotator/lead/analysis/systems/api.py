"""`analysis.systems`: which system is better, and whether that is significant."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from annotator.base.errors import InputError
from annotator.base.words import quoted, suggestion
from annotator.lead.analysis import automatic_verdicts
from annotator.lead.analysis.evidence import Evidence
from annotator.lead.analysis.systems import pairwise_outcomes, position_style_bias, ranking, ranking_charts
from annotator.lead.analysis.systems.records import (
    Basis,
    Breakdown,
    OutputScore,
    PassRate,
    RankingMethod,
    Slice,
    SystemRanking,
)
from annotator.lead.analysis.systems.score_records import SETTINGS, Scoring
from annotator.model.cases import Status
from annotator.model.charts import Dots, Matrix
from annotator.model.settings_reader import Section

if TYPE_CHECKING:
    import pandas as pd

_RANKING_OPTIONS = ("on", "keep_excluded", "style", "baseline", "passing")
_STANDING_COLUMNS = (
    "name",
    "score",
    "low",
    "high",
    "rank",
    "best_rank",
    "worst_rank",
    "items",
    "units",
    "judgments",
    "raters",
)
_DIFFERENCE_COLUMNS = ("better", "worse", "difference", "low", "high", "p", "real", "units_needed")
_MEETING_COLUMNS = ("system", "opponent", "wins", "ties", "losses", "items", "win_rate", "low", "high")
_SHARE_COLUMNS = ("system", "label", "share", "low", "high", "among")
_PASS_COLUMNS = (
    *("system", "k"),
    *("pass_at_k", "pass_at_k_low", "pass_at_k_high", "pass_hat_k", "pass_hat_k_low", "pass_hat_k_high"),
    *("items", "runs", "items_left_out", "undecided"),
)


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value)


def _method(question: str | None, options: dict[str, Any]) -> RankingMethod:
    """Turn keyword options into a method. Refuse an unknown one."""
    if unknown := [name for name in options if name not in (*_RANKING_OPTIONS, *SETTINGS)]:
        raise InputError(
            f"A ranking has no option {quoted(unknown[0])}. {suggestion(unknown[0], [*_RANKING_OPTIONS, *SETTINGS])}"
        )
    chosen = {name: value for name, value in options.items() if value is not None}
    texts = {name: _as_text(value) for name, value in chosen.items()}
    return RankingMethod(
        question=question or "",
        on=Section({}, "The ranking").member("on", Basis, texts["on"]) if texts.get("on") else None,
        keep_excluded=bool(chosen.get("keep_excluded")),
        style=bool(chosen.get("style")),
        baseline=texts.get("baseline", ""),
        scoring=Scoring(**{name: text for name, text in texts.items() if name in SETTINGS}),
        passing=texts.get("passing", ""),
    )


def _as_row(record: Any) -> dict[str, Any]:
    """Return a record's fields, with its interval, its ranks and its further figures as columns."""
    row = {field.name: getattr(record, field.name) for field in fields(record)}
    row["low"], row["high"] = record.interval or (None, None)
    row["best_rank"], row["worst_rank"] = row.get("ranks") or (None, None)
    return row | dict(row.get("figures", {}))


def _pass_row(rate: PassRate) -> dict[str, Any]:
    row = {field.name: getattr(rate, field.name) for field in fields(rate)}
    for name in ("pass_at_k", "pass_hat_k"):
        figure = row[name]
        row[name] = figure.value
        row[f"{name}_low"], row[f"{name}_high"] = figure.interval or (None, None)
    return row


def _frame(result: SystemRanking) -> pd.DataFrame:
    import pandas as pd

    further_columns = (
        *(["unadjusted"] if result.method.scoring.adjust else []),
        *(figure.name for figure in result.figures),
        "missing",
        "missing_share",
        "group",
        "configuration",
        "note",
    )
    frame = pd.DataFrame(map(_as_row, result.systems), columns=[*_STANDING_COLUMNS, *further_columns])
    frame.attrs |= {"summary": result.summary, "basis": result.basis, "notes": list(result.notes)}
    return frame.astype(dict.fromkeys(("rank", "best_rank", "worst_rank"), "Int64"))


class Systems:
    """Rankings of the systems.

    The options are `on`, `keep_excluded`, `style`, `baseline`, `passing`, and the settings of a score, such as
    `metric`. In place of a question, any method takes the name of an automatic verdict.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @property
    def sealed(self) -> bool:
        """Whether results by system are hidden until the study is closed."""
        return self._evidence.sealed

    def questions(self) -> dict[str, str]:
        """Return the prompts of the questions that can rank the systems, by name. The first is the default."""
        return {asked.name: asked.prompt for asked in ranking.questions(self._evidence)}

    def verdicts(self) -> dict[str, str]:
        """Return a caption for each automatic verdict in the outputs' metadata, by the name that ranks on it."""
        return {name: automatic_verdicts.prompt(key) for name, key in ranking.verdicts(self._evidence).items()}

    def options(self, question: str) -> list[str]:
        """Return the options that can matter for a question, besides the settings of its score."""
        evidence = self._evidence
        if question not in evidence.asked and automatic_verdicts.key_named(evidence, question):
            return ["keep_excluded", "passing"] if evidence.excluded else ["passing"]
        asked = evidence.named(question)
        compares = pairwise_outcomes.compares(asked)
        matters = {
            "on": bool(evidence.study),
            "keep_excluded": bool(asked.labelled(Status.EXCLUDED)),
            "style": compares and position_style_bias.has_texts(evidence, asked.answers),
            "baseline": compares,
            "passing": asked.automatic,
        }
        return [name for name in _RANKING_OPTIONS if matters[name]]

    def ranking(self, question: str | None = None, **options: Any) -> SystemRanking:
        """Rank the systems on a question."""
        return ranking.rank(self._evidence, _method(question, options))

    def slice_keys(self, question: str | None = None) -> list[str]:
        """Return the metadata that has few enough values to slice by, the groups of raters, and a question's tags."""
        return ranking.slice_keys(self._evidence, question)

    def slices(self, by: str, question: str | None = None, **options: Any) -> tuple[Slice, ...]:
        """Rank the systems within each slice. `by` is one of `slice_keys`."""
        return ranking.slices(self._evidence, _method(question, options), by)

    def screened(self, question: str | None = None, **options: Any) -> dict[str, str]:
        """Return why each rater was screened out, by name."""
        return ranking.screened(self._evidence, _method(question, options))

    def scores(self, question: str | None = None, *, by: str | None = None, **options: Any) -> pd.DataFrame:
        """Return a row for each system, the best first.

        With `by`, there are rows for each slice, and one for a withheld slice.
        """
        if by is None:
            return _frame(self.ranking(question, **options))
        import pandas as pd

        frames = []
        for part in self.slices(by, question, **options):
            frame = _frame(part.ranking) if part.ranking else pd.DataFrame({"note": [part.note]})
            frames.append(frame.assign(slice=part.value))
        joined = pd.concat(frames, ignore_index=True)
        return joined.reindex(columns=list(dict.fromkeys(["slice", *_STANDING_COLUMNS, *joined.columns])))

    def each_output(self, question: str | None = None, **options: Any) -> list[OutputScore]:
        """Return each output's score, on a question that is asked for each part."""
        return ranking.each_output(self._evidence, _method(question, options))

    def output_scores(self, question: str | None = None, **options: Any) -> pd.DataFrame:
        """Return a row for each output, with the score that its parts come to."""
        import pandas as pd

        columns = [field.name for field in fields(OutputScore)]
        return pd.DataFrame(map(asdict, self.each_output(question, **options)), columns=columns)

    def breakdown(self, question: str | None = None, **options: Any) -> pd.DataFrame:
        """Return a row for each system and answer, or each place of a first failure. Other scores have none."""
        import pandas as pd

        found = self.ranking(question, **options).breakdown
        return pd.DataFrame(map(_as_row, found.rows if found else ()), columns=list(_SHARE_COLUMNS))

    def differences(self, question: str | None = None, **options: Any) -> pd.DataFrame:
        """Return a row for each two systems whose difference can be tested."""
        import pandas as pd

        frame = pd.DataFrame(
            map(_as_row, self.ranking(question, **options).differences), columns=list(_DIFFERENCE_COLUMNS)
        )
        return frame.astype({"units_needed": "Int64"})

    def head_to_head(self, question: str | None = None, **options: Any) -> pd.DataFrame:
        """Return a row for each two systems that were compared, from each side."""
        import pandas as pd

        return pd.DataFrame(
            map(_as_row, self.ranking(question, **options).head_to_head), columns=list(_MEETING_COLUMNS)
        )

    def pass_rates(self, question: str | None = None, **options: Any) -> pd.DataFrame:
        """Return a row for each system and k, with pass@k and pass^k. It is empty unless systems have several runs."""
        import pandas as pd

        rates = self.ranking(question, **options).pass_rates
        frame = pd.DataFrame(map(_pass_row, rates.rows if rates else ()), columns=list(_PASS_COLUMNS))
        frame.attrs |= {"basis": rates.basis, "notes": list(rates.notes)} if rates else {}
        return frame

    @staticmethod
    def pass_rate_charts(found: SystemRanking) -> list[Dots]:
        """Return a chart of pass^k and one of pass@k, or none unless systems have several runs."""
        rates = found.pass_rates
        return [ranking_charts.pass_rates(rates, every_run=every) for every in (True, False)] if rates else []

    @staticmethod
    def chart(found: SystemRanking) -> Dots:
        """Return a chart of the scores."""
        return ranking_charts.scores(found)

    @staticmethod
    def breakdown_chart(found: Breakdown) -> Dots:
        """Return a chart of each answer's share of the parts, or of where the first failures lie."""
        return ranking_charts.breakdown(found)

    @staticmethod
    def outputs_chart(found: SystemRanking, outputs: Sequence[OutputScore]) -> Dots:
        """Return a chart of the outputs that score worst."""
        return ranking_charts.outputs(found, outputs)

    @staticmethod
    def differences_chart(found: SystemRanking, system: str | None = None) -> Dots:
        """Return a chart of the differences, or of one system's."""
        return ranking_charts.differences(found, system)

    @staticmethod
    def head_to_head_chart(found: SystemRanking) -> Matrix:
        """Return a matrix of how often each system beat each other."""
        return ranking_charts.head_to_head(found)

    @staticmethod
    def effects_chart(found: SystemRanking) -> Dots:
        """Return a chart of the effects of slot and style."""
        return ranking_charts.effects(found)

    @staticmethod
    def slices_chart(whole: SystemRanking, parts: Sequence[Slice], by: str) -> Matrix:
        """Return a matrix of each system's score in each slice."""
        return ranking_charts.slices(whole, parts, by)

    @staticmethod
    def as_json(found: SystemRanking) -> dict[str, Any]:
        """Return a ranking as values that JSON can hold, without the ids of the items."""

        def plain(record: Any) -> dict[str, Any]:
            return {field.name: getattr(record, field.name) for field in fields(record) if field.name != "behind"}

        method = plain(found.method)
        scoring = asdict(method.pop("scoring"))
        if not found.method.passing:
            del method["passing"]
        whole = plain(found) | {
            "measure": plain(found.measure),
            "method": method | {field.name: scoring[field.name] for field in fields(Scoring) if scoring[field.name]},
            "looks": plain(found.looks),
            "slot": found.slot and plain(found.slot),
        }
        if rates := found.pass_rates:
            rows = [
                plain(rate) | {"pass_at_k": plain(rate.pass_at_k), "pass_hat_k": plain(rate.pass_hat_k)}
                for rate in rates.rows
            ]
            whole["pass_rates"] = plain(rates) | {"rows": rows}
        if breakdown := found.breakdown:
            whole["breakdown"] = plain(breakdown) | {"rows": [plain(share) for share in breakdown.rows]}
        if not found.part:
            del whole["part"]
            del whole["breakdown"]
        del whole["settings"]
        del whole["limits"]  # They are among the notes.
        lists = ("systems", "differences", "figures", "head_to_head", "style")
        return whole | {name: [plain(entry) for entry in getattr(found, name)] for name in lists}
