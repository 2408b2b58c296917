"""Agreement in depth: further coefficients, labels, pairs of raters, confusions and slices, and their charts."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, TypeAlias

from annotator.base.words import count, plural_of
from annotator.model import intervals
from annotator.model.charts import Chart, ChartRow, Dots, Matrix, MatrixCell
from annotator.model.results import RELIABLE, TENTATIVE
from annotator.model.settings import Level

LEAST = 10  # A slice or a pair of raters with fewer items, outputs or comparisons is withheld.
MOST_ROWS = 60
TITLES = {
    "observed": "Same answer (raw agreement)",
    "alpha": "Krippendorff’s α",
    "fleiss_kappa": "Fleiss’s κ",
    "cohen_kappa": "Cohen’s κ",
    "weighted_kappa_linear": "Weighted κ, linear",
    "weighted_kappa_quadratic": "Weighted κ, quadratic",
    "weighted_kappa_custom": "Weighted κ, your weights",
    "gwet_ac1": "Gwet’s AC1",
    "icc_1_1": "One rater, one-way: ICC(1,1)",
    "icc_2_1": "One rater, absolute: ICC(2,1)",
    "icc_3_1": "One rater, consistency: ICC(3,1)",
    "icc_1_k": "Raters’ mean, one-way: ICC(1,k)",
    "icc_2_k": "Raters’ mean, absolute: ICC(2,k)",
    "icc_3_k": "Raters’ mean, consistency: ICC(3,k)",
    "f1": "F1 at an IoU of 0.5",
    "f1_overlap": "F1 of overlapping spans",
    "f1_exact": "F1 of exact spans",
    "event_f1": "F1 of events",
    "word_edit_rate": "Word edit rate (lower is closer)",
    "wer_against_first": "WER, the first as reference",
    "wer_against_second": "WER, the second as reference",
    "der_against_first": "DER, the first as reference",
    "der_against_second": "DER, the second as reference",
}
# For a list in a sentence, where a title's own commas would mislead.
_SHORT_TITLES = TITLES | {
    "weighted_kappa_linear": "Weighted κ linear",
    "weighted_kappa_quadratic": "Weighted κ quadratic",
    "weighted_kappa_custom": "Weighted κ your weights",
    "icc_1_1": "ICC(1,1)",
    "icc_2_1": "ICC(2,1)",
    "icc_3_1": "ICC(3,1)",
    "icc_1_k": "ICC(1,k)",
    "icc_2_k": "ICC(2,k)",
    "icc_3_k": "ICC(3,k)",
}
_GUIDES = f" Dashed lines: {TENTATIVE} and {RELIABLE}."
_FIGURE = ("value", "interval", "units", "note")
COLUMNS = {
    "coefficients": ("name", *_FIGURE),
    "labels": ("label", *_FIGURE, "observed"),
    "pairs": ("first", "second", "name", *_FIGURE),
    "confusions": ("row", "column", "count"),
    "slices": ("slice", *_FIGURE, "observed"),
    "disputed_parts": ("text", "split", "rated", "share", "lower_bound", "in_items"),
}
Rows: TypeAlias = dict[str, list[dict[str, Any]]]


def _row(part: str, cells: tuple[Any, ...], behind: frozenset[str], *, items: bool) -> dict[str, Any]:
    row = dict(zip(COLUMNS[part], cells, strict=True))
    if items:
        row["items"] = sorted(behind)
    return row


def units_title(part_noun: str) -> str:
    """Return the title of a column that counts what was rated twice. `part_noun` is empty unless those are parts."""
    return plural_of(part_noun).capitalize() if part_noun else "Rated twice"


class NoValue(StrEnum):
    """Why a coefficient has no value."""

    UNDEFINED = "undefined"
    WITHHELD = "withheld"
    INAPPLICABLE = "does not apply"


@dataclass(frozen=True)
class Coefficient:
    """One figure of agreement, with its interval and the units that it rests on."""

    name: str  # Of a coefficient, a key of TITLES; or else the label or the slice.
    value: float | None  # Where it is None, `no_value` and `note` say why.
    interval: tuple[float, float] | None = None
    units: int = 0
    note: str = ""
    observed: float | None = None  # Raw agreement, of a label or a slice.
    items: frozenset[str] = frozenset()
    no_value: NoValue | None = None

    def cells(self) -> tuple[Any, ...]:
        """Return the cells that every row of a figure has."""
        return self.name, self.value, self.interval and list(self.interval), self.units, self.note

    def drawn(self, *, muted: bool = False) -> ChartRow:
        """Return the figure as a row of a chart."""
        observed = "" if self.observed is None else f"{self.observed:.0%}"
        return ChartRow(
            label=self.name,
            value=self.value,
            interval=self.interval,
            note=self.note,
            beside=(observed, f"{self.units:,}"),
            items=self.items,
            muted=muted,
        )


@dataclass(frozen=True)
class Pair:
    """The agreement of two raters."""

    first: str
    second: str
    figures: tuple[Coefficient, ...]  # The first is the matrix's.
    items: frozenset[str]  # Where the two differ.
    shared_items: int = 0  # How many both rated.

    def beside(self) -> str:
        """Return the figures other than the matrix's, in words."""
        return "; ".join(
            f"{TITLES[figure.name]} {figure.value:.3f}" for figure in self.figures[1:] if figure.value is not None
        )


@dataclass(frozen=True)
class DisputedCriterion:
    """One criterion, pooled over the items that have its words, and how often raters split on it."""

    text: str
    split: int
    rated: int  # The outputs on which two raters or more answered it.
    lower_bound: float  # Of the share of splits: the lower end of Wilson's 95% interval.
    in_items: int  # How many items those outputs come from.
    items: frozenset[str]  # Where raters split on it.


@dataclass(frozen=True)
class DisputedParts:
    """The criteria of one question on which raters split, the worst first."""

    question: str
    prompt: str
    noun: str  # What one is called.
    whole: str  # What each is asked about: "output" or "item".
    parts: tuple[DisputedCriterion, ...]
    compared: int  # All that were rated twice, with or without a split.

    @property
    def title(self) -> str:
        """The heading of their table."""
        return f"{plural_of(self.noun).capitalize()} that raters disagree on most"

    @property
    def caption(self) -> str:
        """The sentences that say how to read their table."""
        return (
            f"Raters split on {len(self.parts):,} of {count(self.compared, self.noun)}, with those of the same words "
            "pooled. The order allows for how often each was rated."
        )

    def split_cell(self, part: DisputedCriterion) -> str:
        """Return how often raters split, as in "7 of 8 outputs"."""
        return f"{part.split:,} of {count(part.rated, self.whole)}"

    def rows(self, *, items: bool = False) -> Rows:
        """Return the criteria as plain rows. `items` adds the ids behind each."""
        rows = []
        for part in self.parts:
            cells = part.text, part.split, part.rated, part.split / part.rated, part.lower_bound, part.in_items
            rows.append(_row("disputed_parts", cells, part.items, items=items))
        return {"disputed_parts": rows}


@dataclass(frozen=True)
class InDepth:
    """Every figure of agreement on one question."""

    question: str
    prompt: str
    level: Level
    coefficients: tuple[Coefficient, ...]  # Those that do not apply too, with the reason.
    labels: tuple[Coefficient, ...]
    raters: tuple[str, ...]
    pairs: tuple[Pair, ...]
    confusion: Matrix | None
    notes: tuple[str, ...]
    part_noun: str = ""  # What the figures' units are called, if they are parts.

    def shared_by(self, pair: Pair) -> str:
        """Return how much two raters both rated."""
        units = pair.figures[0].units
        if not self.part_noun:
            return f"{units:,}"
        return f"{count(units, self.part_noun)} of {count(pair.shared_items, 'item')}"

    def rows(self, *, items: bool = False) -> Rows:
        """Return each part as plain rows. `items` adds the ids behind each."""
        matrix = self.confusion or Matrix("", (), ())
        return {
            "coefficients": [
                _row("coefficients", figure.cells(), figure.items, items=False) for figure in self.coefficients
            ],
            "labels": [
                _row("labels", (*label.cells(), label.observed), label.items, items=items) for label in self.labels
            ],
            "pairs": [
                _row("pairs", (pair.first, pair.second, *figure.cells()), pair.items, items=items)
                for pair in self.pairs
                for figure in pair.figures
            ],
            "confusions": [
                _row("confusions", (matrix.rows[row], matrix.columns[column], cell.value), cell.items, items=items)
                for (row, column), cell in sorted(matrix.cells.items())
            ],
        }

    def lacking(self) -> list[str]:
        """Return a sentence for each reason why coefficients have no value."""
        reasons: dict[str, list[str]] = {}
        for figure in self.coefficients:
            if figure.value is None:
                reasons.setdefault(figure.note, []).append(_SHORT_TITLES[figure.name])
        return [f"{', '.join(names)}: {why}" for why, names in reasons.items()]

    def coefficient_chart(self) -> Dots | None:
        """Return a chart of the coefficients that have a value, if any has."""
        rows = tuple(
            ChartRow(
                label=TITLES[figure.name],
                value=figure.value,
                interval=figure.interval,
                note=figure.note,
                beside=(f"{figure.units:,}",),
                muted=figure.name == "observed",
            )
            for figure in self.coefficients
            if figure.value is not None
        )
        caption = "The same answers by each coefficient that applies, with its 95% interval."
        columns = (units_title(self.part_noun),)
        return Dots("Coefficients", rows, "Figure", columns, span=(0, 1), caption=caption) if rows else None

    def label_chart(self) -> Dots | None:
        """Return a chart of the agreement on each label, if there are labels."""
        if not self.labels:
            return None
        caption = "Krippendorff’s α for giving each label or not. A row stands for the items where raters differ on it."
        return Dots(
            title="Agreement on each label",
            rows=tuple(label.drawn() for label in self.labels),
            axis="α",
            columns=("Same answer", "Used on"),
            span=(0, 1),
            guides=(TENTATIVE, RELIABLE),
            caption=caption + _GUIDES,
        )

    def rater_chart(self) -> Matrix | None:
        """Return a matrix of the agreement of each two raters, if any two have a figure."""
        if not any(pair.figures[0].value is not None for pair in self.pairs):
            return None
        place = {name: index for index, name in enumerate(self.raters)}
        cells = {}
        for pair in self.pairs:
            figure = pair.figures[0]
            a = place[pair.first]
            b = place[pair.second]
            ends = intervals.span(figure.interval, ".2f")
            note = ", ".join(filter(None, [ends, f"{self.shared_by(pair)} rated by both", figure.note, pair.beside()]))
            cells[a, b] = MatrixCell(figure.value, note, pair.items)
            cells[b, a] = cells[a, b]
        caption = (
            f"{TITLES[self.pairs[0].figures[0].name]} of each two raters. "
            "A cell stands for the items where the two differ."
        )
        if any(cell.value is None for cell in cells.values()):
            caption += " A dot is withheld or undefined."
        return Matrix("Rater by rater", self.raters, self.raters, cells, span=(0, 1), centre=0, caption=caption)

    def charts(self) -> list[Chart]:
        """Return every chart that has something to show."""
        charts = self.coefficient_chart(), self.label_chart(), self.rater_chart(), self.confusion
        return [chart for chart in charts if chart]


@dataclass(frozen=True)
class Slices:
    """Agreement on one question, as a whole and within each slice."""

    question: str
    by: str
    statistic: str  # A key of TITLES.
    whole: Coefficient
    slices: tuple[Coefficient, ...]
    notes: tuple[str, ...]
    part_noun: str = ""  # What the figures' units are called, if they are parts.

    def rows(self, *, items: bool = False) -> Rows:
        """Return the slices as plain rows. `items` adds the ids behind each."""
        return {
            "slices": [
                _row("slices", (*figure.cells(), figure.observed), figure.items, items=items) for figure in self.slices
            ]
        }

    def chart(self) -> Dots:
        """Return a chart of the whole and the largest slices."""
        kept = sorted(range(len(self.slices)), key=lambda index: -self.slices[index].units)[: MOST_ROWS - 1]
        rows = self.whole.drawn(muted=True), *(self.slices[index].drawn() for index in sorted(kept))
        columns: tuple[str, ...] = ("Same answer", units_title(self.part_noun))
        if self.part_noun:
            rows = tuple(replace(row, beside=(*row.beside, f"{len(row.items):,}")) for row in rows)
            columns += ("Items",)
        caption = f"{TITLES[self.statistic]} within each slice, with its 95% interval."
        if len(kept) < len(self.slices):
            caption += f" These are the {len(kept)} largest of {len(self.slices):,}."
        is_alpha = self.statistic == "alpha"
        if is_alpha:
            caption += _GUIDES
        return Dots(
            title=f"Agreement by {self.by}",
            rows=rows,
            axis="α" if is_alpha else "Figure",
            columns=columns,
            span=(0, 1),
            guides=(TENTATIVE, RELIABLE) if is_alpha else (),
            caption=caption,
        )
