"""`analysis.agreement`: agreement in depth."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from annotator.base.errors import InputError
from annotator.lead.analysis import metadata_slices
from annotator.lead.analysis.agreement import coefficients, confusions, disputed_parts, rater_pairs, slices
from annotator.lead.analysis.agreement.coded_answers import NUMERIC, CodedAnswers, Scale
from annotator.lead.analysis.agreement.records import COLUMNS, LEAST, DisputedParts, InDepth, Slices
from annotator.lead.analysis.evidence import SHARES_HIDDEN, Evidence, QuestionEvidence
from annotator.model.settings import Level

if TYPE_CHECKING:
    import pandas as pd


class AgreementOptions(TypedDict, total=False):
    """The options that every figure of agreement in depth takes."""

    scale: Scale | None  # Every point, the lowest first: "1..5", or ["bad", "fair", "good"].
    weights: coefficients.Weights | None  # The cost of each disagreement, for a weighted kappa of one's own.
    least: int  # The items, outputs or comparisons that a slice or a pair of raters needs.


def _least(options: AgreementOptions) -> int:
    least = options.get("least", LEAST)
    if least < 1:
        raise InputError(f"A figure cannot rest on {least} items. Ask for 1 or more.")
    return least


class Depth:
    """Agreement in depth. With no question named, a record is of the first, and a DataFrame of all."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.sealed = evidence.sealed  # Slices by system are refused.

    def questions(self) -> dict[str, str]:
        """Return each question's prompt, by name."""
        return {name: asked.prompt for name, asked in self._evidence.asked.items()}

    def _asked(self, question: str | None) -> QuestionEvidence:
        if not self._evidence.asked:
            raise InputError(f"{self._evidence.subject} has no ratings that count. Choose another table.")
        return self._evidence.named(question or next(iter(self._evidence.asked)))

    def measure(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> InDepth:
        """Measure a question by every coefficient, by label and by pair of raters, with its confusions."""
        coded = CodedAnswers.of(self._asked(question), options.get("scale"))
        least = _least(options)
        costs = coefficients.costs_of(coded, options.get("weights"))
        asked = coded.asked
        figures = coefficients.coefficients(coded, costs, least)
        hidden = self._evidence.hides_shares(asked)
        coded = replace(coded, tally=replace(coded.tally, hides_shares=hidden))
        notes = [coded.summary("jackknife").note]
        notes += [figure.note for figure in figures if figure.value is not None]
        if coded.level.of_pairs:
            notes.append("Comparisons are mirrored, so no figure rests on a side of the screen or on a system’s name.")
        if coded.level in NUMERIC and coded.has_classes and not (asked.question or coded.points):
            notes.append(
                "No scale was declared. Weights follow the numbers as they are, and AC1 knows only the points in use."
            )
        if coded.level is Level.NOMINAL and not (asked.question or coded.of_first_failures):
            notes.append("A table does not list the labels that were on offer, so AC1 knows only those in use.")
        if hidden:
            notes.append(SHARES_HIDDEN)
        per_label = () if hidden else confusions.per_label(coded, notes)
        raters, pairs = rater_pairs.of_raters(coded, costs, least, notes)
        confusion = None if hidden else confusions.confusion(coded, notes)
        return InDepth(
            question=asked.name,
            prompt=asked.prompt,
            level=coded.level,
            coefficients=figures,
            labels=per_label,
            raters=raters,
            pairs=pairs,
            confusion=confusion,
            notes=tuple(dict.fromkeys(filter(None, notes))),
            part_noun=coded.part_noun,
        )

    def slicings(self, question: str | None = None) -> list[str]:
        """Return what it is worth slicing a question by."""
        return slices.offered(self._evidence, self._asked(question))

    def output_slicings(self) -> list[str]:
        """Return the keys of the outputs' metadata, by which only questions about outputs can be sliced."""
        return list(metadata_slices.keys_by_name(self._evidence))

    def measure_slices(self, by: str, question: str | None = None, **options: Unpack[AgreementOptions]) -> Slices:
        """Measure a question within each slice. `by` is one of `slicings`."""
        coded = CodedAnswers.of(self._asked(question), options.get("scale"))
        return slices.sliced(self._evidence, coded, by, _least(options))

    def measure_disputed_parts(self, question: str | None = None) -> DisputedParts | None:
        """Find the criteria that raters split on most. There is no record unless the parts are an item's list."""
        return disputed_parts.find(self._asked(question))

    def _measured(
        self, part: str, name: str, options: AgreementOptions, by: str
    ) -> InDepth | Slices | DisputedParts | None:
        if part == "disputed_parts":
            return self.measure_disputed_parts(name)
        return self.measure_slices(by, name, **options) if part == "slices" else self.measure(name, **options)

    def questions_for(self, by: str) -> list[str]:
        """Return the questions that a slicing is for: all, unless it is by tag and only some have tags."""
        tagged = [name for name, asked in self._evidence.asked.items() if by == slices.TAG and slices.has_tags(asked)]
        return tagged or list(self.questions())

    def _frame(self, part: str, question: str | None, options: AgreementOptions, by: str = "") -> pd.DataFrame:
        import pandas as pd

        rows: list[dict[str, Any]] = []
        for name in [question] if question else self.questions_for(by):
            if measured := self._measured(part, name, options, by):
                rows += ({"question": name} | row for row in measured.rows(items=True)[part])
        columns = ["question", *COLUMNS[part]]
        if part != "coefficients":
            columns.append("items")
        return pd.DataFrame(rows, columns=columns)

    def coefficients(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        """Return a row for each coefficient."""
        return self._frame("coefficients", question, options)

    def labels(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        """Return a row for the agreement on each label."""
        return self._frame("labels", question, options)

    def pairs(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        """Return a row for each figure of each two raters."""
        return self._frame("pairs", question, options)

    def confusions(self, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        """Return a row for each cell of the confusion matrix."""
        return self._frame("confusions", question, options)

    def slices(self, by: str, question: str | None = None, **options: Unpack[AgreementOptions]) -> pd.DataFrame:
        """Return a row for each slice."""
        return self._frame("slices", question, options, by)

    def disputed_parts(self, question: str | None = None) -> pd.DataFrame:
        """Return a row for each criterion that raters split on, the worst first."""
        return self._frame("disputed_parts", question, {})
