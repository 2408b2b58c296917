"""`analysis.systems`: which system is better, and whether that is more than noise."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

from annotator.base.errors import InputError
from annotator.base.lazy_pandas import pd
from annotator.base.words import quoted, suggestion
from annotator.lead.analysis.evidence import Evidence
from annotator.lead.analysis.systems import pairwise_outcomes, position_style_bias, ranking, ranking_charts
from annotator.lead.analysis.systems.records import Basis, RankingMethod, Slice, SystemRanking
from annotator.lead.analysis.systems.score_records import SETTINGS, Scoring
from annotator.model.cases import Status
from annotator.model.charts import Dots, Matrix
from annotator.model.settings_reader import Section

_OWN = ("on", "keep_excluded", "style", "baseline")
_STANDING = ("name", "score", "low", "high", "rank", "best_rank", "worst_rank", "items", "units", "judgments", "raters")
_DIFFERENCE = ("better", "worse", "difference", "low", "high", "p", "real", "units_needed")
_MEETING = ("system", "opponent", "wins", "ties", "losses", "items", "win_rate", "low", "high")


def _method(question: str | None, options: dict[str, Any]) -> RankingMethod:
    if unknown := [name for name in options if name not in (*_OWN, *SETTINGS)]:
        raise InputError(f"A ranking has no option {quoted(unknown[0])}. {suggestion(unknown[0], [*_OWN, *SETTINGS])}")
    given = {name: value for name, value in options.items() if value is not None}
    texts = {name: ("off", "on")[one] if isinstance(one, bool) else str(one) for name, one in given.items()}
    return RankingMethod(
        question or "",
        Section({}, "The ranking").member("on", Basis, texts.get("on") or Basis.JUDGMENTS),
        bool(given.get("keep_excluded")),
        bool(given.get("style")),
        texts.get("baseline", ""),
        Scoring(**{name: text for name, text in texts.items() if name in SETTINGS}),
    )


def _flat(record: Any) -> dict[str, Any]:
    row = {one.name: getattr(record, one.name) for one in fields(record)}
    row["low"], row["high"] = record.interval or (None, None)
    row["best_rank"], row["worst_rank"] = row.get("ranks") or (None, None)
    return row | dict(row.get("figures", {}))


def _frame(found: SystemRanking) -> pd.DataFrame:
    more = (*(one.name for one in found.figures), "missing", "missing_share", "group", "configuration", "note")
    frame = pd.DataFrame(map(_flat, found.systems), columns=[*_STANDING, *more])
    frame.attrs |= {"summary": found.summary, "basis": found.basis, "notes": list(found.notes)}
    return frame.astype(dict.fromkeys(("rank", "best_rank", "worst_rank"), "Int64"))


class Systems:
    """The options are `on`, `keep_excluded`, `style`, `baseline`, and the settings of a score, such as `metric`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @property
    def sealed(self) -> bool:
        return self._evidence.sealed

    def questions(self) -> dict[str, str]:
        """The prompts of those that can rank the systems, by name. The first is the default."""
        return {one.name: one.prompt for one in ranking.questions(self._evidence)}

    def options(self, question: str) -> list[str]:
        """Which options can matter for a question, besides the settings of its score."""
        evidence = self._evidence
        asked = self._evidence.named(question)
        compares = pairwise_outcomes.compares(asked)
        excludes = bool(asked.labelled(Status.EXCLUDED))
        styled = compares and position_style_bias.has_texts(evidence, asked.answers)
        return [name for name, fits in zip(_OWN, (evidence.study, excludes, styled, compares), strict=True) if fits]

    def ranking(self, question: str | None = None, **options: Any) -> SystemRanking:
        return ranking.rank(self._evidence, _method(question, options))

    def slice_keys(self) -> list[str]:
        """The metadata that has few enough values to slice by."""
        return ranking.slice_keys(self._evidence)

    def slices(self, by: str, question: str | None = None, **options: Any) -> tuple[Slice, ...]:
        return ranking.slices(self._evidence, _method(question, options), by)

    def screened(self, question: str | None = None, **options: Any) -> dict[str, str]:
        """Why each rater was screened out."""
        return ranking.screened(self._evidence, _method(question, options))

    def scores(self, question: str | None = None, *, by: str | None = None, **options: Any) -> pd.DataFrame:
        """A row for each system, the best first. With `by`, for each slice too, and one for a withheld slice."""
        if by is None:
            return _frame(self.ranking(question, **options))
        frames = [
            (_frame(one.ranking) if one.ranking else pd.DataFrame({"note": [one.note]})).assign(slice=one.value)
            for one in self.slices(by, question, **options)
        ]
        joined = pd.concat(frames, ignore_index=True)
        return joined.reindex(columns=list(dict.fromkeys(["slice", *_STANDING, *joined.columns])))

    def differences(self, question: str | None = None, **options: Any) -> pd.DataFrame:
        found = pd.DataFrame(map(_flat, self.ranking(question, **options).differences), columns=list(_DIFFERENCE))
        return found.astype({"units_needed": "Int64"})

    def head_to_head(self, question: str | None = None, **options: Any) -> pd.DataFrame:
        return pd.DataFrame(map(_flat, self.ranking(question, **options).head_to_head), columns=list(_MEETING))

    @staticmethod
    def chart(found: SystemRanking) -> Dots:
        return ranking_charts.scores(found)

    @staticmethod
    def differences_chart(found: SystemRanking, system: str | None = None) -> Dots:
        return ranking_charts.differences(found, system)

    @staticmethod
    def head_to_head_chart(found: SystemRanking) -> Matrix:
        return ranking_charts.head_to_head(found)

    @staticmethod
    def effects_chart(found: SystemRanking) -> Dots:
        return ranking_charts.effects(found)

    @staticmethod
    def slices_chart(whole: SystemRanking, parts: Sequence[Slice], by: str) -> Matrix:
        return ranking_charts.slices(whole, parts, by)

    @staticmethod
    def as_json(found: SystemRanking) -> dict[str, Any]:
        def plain(record: Any) -> dict[str, Any]:
            return {one.name: getattr(record, one.name) for one in fields(record) if one.name != "behind"}

        method = plain(found.method)
        scoring = asdict(method.pop("scoring"))
        whole = plain(found) | {
            "measure": plain(found.measure),
            "method": method | {one.name: scoring[one.name] for one in fields(Scoring) if scoring[one.name]},
            "slot": found.slot and plain(found.slot),
        }
        del whole["settings"]
        lists = ("systems", "differences", "figures", "head_to_head", "style")
        return whole | {name: [plain(one) for one in getattr(found, name)] for name in lists}
