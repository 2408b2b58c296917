"""`analysis.agreement`: agreement in depth."""

from __future__ import annotations

from typing import Any, TypedDict, Unpack

from annotator.base.errors import InputError
from annotator.base.lazy_pandas import pd
from annotator.lead.analysis.agreement import coefficients, confusions, rater_pairs, slices
from annotator.lead.analysis.agreement.coded_answers import NUMERIC, CodedAnswers, Scale
from annotator.lead.analysis.agreement.records import COLUMNS, LEAST, InDepth, Slices
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence


class AgreementOptions(TypedDict, total=False):
    scale: Scale | None  # Every point, the lowest first: "1..5", or ["bad", "fair", "good"].
    weights: coefficients.Weights | None  # The cost of each disagreement, for a weighted kappa of one's own.
    least: int  # The units that a slice or a pair of raters needs.


def _least(options: AgreementOptions) -> int:
    if (least := options.get("least", LEAST)) < 1:
        raise InputError(f"A figure cannot rest on {least} units. Ask for 1 or more.")
    return least


class Depth:
    """With no question named, a record is of the first, and a DataFrame of all."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.sealed = evidence.sealed  # Slices by system are refused.

    def questions(self) -> dict[str, str]:
        """Their prompts, by name."""
        return {name: one.prompt for name, one in self._evidence.asked.items()}

    def _asked(self, question: str | None) -> QuestionEvidence:
        if not self._evidence.asked:
            raise InputError(f"{self._evidence.title} has no ratings that count. Choose another table.")
        return self._evidence.named(question or next(iter(self._evidence.asked)))

    def measure(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> InDepth:
        coded = CodedAnswers.of(self._asked(question), options.get("scale"))
        least = _least(options)
        costs = coefficients.costs_of(coded, options.get("weights"))
        asked = coded.asked
        found = coefficients.coefficients(coded, costs, least)
        notes = [coded.tally.measure(coded.level, coded.ratings.domain, "jackknife").note]
        notes += [one.note for one in found if one.value is not None]
        if coded.level.of_pairs:
            notes.append("Comparisons are mirrored, so no figure rests on a side of the screen or on a system’s name.")
        if coded.level in NUMERIC and coded.has_classes and not (asked.question or coded.points):
            notes.append(
                "No scale was declared. Weights follow the numbers as they are, and AC1 knows only the points in use."
            )
        per_label = confusions.per_label(coded, notes)
        (raters, each) = rater_pairs.of_raters(coded, costs, least, notes)
        confusion = confusions.confusion(coded, notes)
        told = tuple(dict.fromkeys(filter(None, notes)))
        return InDepth(asked.name, asked.prompt, coded.level, found, per_label, raters, each, confusion, told)

    def slicings(self, question: str | None = None) -> list[str]:
        """What it is worth slicing by."""
        return slices.offered(self._evidence, self._asked(question))

    def measure_slices(self, by: str, question: str | None = None, **options: Unpack[AgreementOptions]) -> Slices:
        return slices.sliced(
            self._evidence, CodedAnswers.of(self._asked(question), options.get("scale")), by, _least(options)
        )

    def _frame(self, part: str, question: str | None, options: AgreementOptions, by: str = "") -> pd.DataFrame:
        found: list[dict[str, Any]] = []
        for name in [question] if question else self.questions():
            made = self.measure_slices(by, name, **options) if part == "slices" else self.measure(name, **options)
            found += ({"question": name} | row for row in made.rows(items=True)[part])
        return pd.DataFrame(found, columns=["question", *COLUMNS[part], *["items"] * (part != "coefficients")])

    def coefficients(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        return self._frame("coefficients", question, options)

    def labels(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        return self._frame("labels", question, options)

    def pairs(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        return self._frame("pairs", question, options)

    def confusions(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        return self._frame("confusions", question, options)

    def slices(self, by: str, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        return self._frame("slices", question, options, by)
