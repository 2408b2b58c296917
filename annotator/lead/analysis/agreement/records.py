"""Agreement in depth: further coefficients, labels, pairs of raters, confusions and slices, and their charts."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from annotator.base.words import count
from annotator.model.charts import Chart, ChartRow, Dots, Matrix, MatrixCell
from annotator.model.reports import RELIABLE, TENTATIVE
from annotator.model.settings import Level

LEAST = 10  # A slice or a pair of raters with fewer units is withheld.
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
_GUIDES = f" Dashed lines: {TENTATIVE} and {RELIABLE}."
_FIGURE = ("value", "interval", "units", "note")
COLUMNS = {
    "coefficients": ("name", *_FIGURE),
    "labels": ("label", *_FIGURE, "observed"),
    "pairs": ("first", "second", "name", *_FIGURE),
    "confusions": ("row", "column", "count"),
    "slices": ("slice", *_FIGURE, "observed"),
}
Rows: TypeAlias = dict[str, list[dict[str, Any]]]


def _row(part: str, cells: tuple[Any, ...], behind: frozenset[str], *, items: bool) -> dict[str, Any]:
    return dict(zip(COLUMNS[part], cells, strict=True)) | ({"items": sorted(behind)} if items else {})


@dataclass(frozen=True)
class Coefficient:
    name: str  # Of a coefficient, a key of TITLES; or else the label or the slice.
    value: float | None  # None where it is undefined, withheld or does not apply. `note` says which.
    interval: tuple[float, float] | None = None
    units: int = 0
    note: str = ""
    observed: float | None = None  # Raw agreement, of a label or a slice.
    items: frozenset[str] = frozenset()

    def cells(self) -> tuple[Any, ...]:
        return self.name, self.value, self.interval and list(self.interval), self.units, self.note

    def drawn(self, *, muted: bool = False) -> ChartRow:
        beside = "" if self.observed is None else f"{self.observed:.0%}", f"{self.units:,}"
        return ChartRow(self.name, self.value, self.interval, self.note, beside, self.items, muted)


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    figures: tuple[Coefficient, ...]  # The first is the matrix's.
    items: frozenset[str]  # Where the two differ.

    def beside(self) -> str:
        """The other figures, in words."""
        return "; ".join(f"{TITLES[one.name]} {one.value:.3f}" for one in self.figures[1:] if one.value is not None)


@dataclass(frozen=True)
class InDepth:
    question: str
    prompt: str
    level: Level
    coefficients: tuple[Coefficient, ...]  # Those that do not apply too, with the reason.
    labels: tuple[Coefficient, ...]
    raters: tuple[str, ...]
    pairs: tuple[Pair, ...]
    confusion: Matrix | None
    notes: tuple[str, ...]

    def rows(self, *, items: bool = False) -> Rows:
        """Each part as plain rows. `items` adds the ids behind each."""
        matrix = self.confusion or Matrix("", (), ())
        return {
            "coefficients": [_row("coefficients", one.cells(), one.items, items=False) for one in self.coefficients],
            "labels": [_row("labels", (*one.cells(), one.observed), one.items, items=items) for one in self.labels],
            "pairs": [
                _row("pairs", (pair.first, pair.second, *one.cells()), pair.items, items=items)
                for pair in self.pairs
                for one in pair.figures
            ],
            "confusions": [
                _row("confusions", (matrix.rows[row], matrix.columns[column], cell.value), cell.items, items=items)
                for (row, column), cell in sorted(matrix.cells.items())
            ],
        }

    def lacking(self) -> list[str]:
        """A sentence for each reason why coefficients have no value."""
        reasons: dict[str, list[str]] = {}
        for one in self.coefficients:
            if one.value is None:
                reasons.setdefault(one.note, []).append(TITLES[one.name].rpartition(": ")[2].replace(", ", " "))
        return [f"{', '.join(names)}: {why}" for why, names in reasons.items()]

    def coefficient_chart(self) -> Dots | None:
        rows = tuple(
            ChartRow(
                TITLES[one.name], one.value, one.interval, one.note, (f"{one.units:,}",), muted=one.name == "observed"
            )
            for one in self.coefficients
            if one.value is not None
        )
        caption = "The same answers by each coefficient that applies, with its 95% interval."
        return Dots("Coefficients", rows, "Figure", ("Units",), span=(0, 1), caption=caption) if rows else None

    def label_chart(self) -> Dots | None:
        caption = "Krippendorff’s α for giving each label or not. A row stands for the items where raters part on it."
        caption += _GUIDES
        rows = tuple(one.drawn() for one in self.labels)
        columns = ("Same answer", "Units with it")
        chart = Dots("Agreement on each label", rows, "α", columns, ".2f", (0, 1), (TENTATIVE, RELIABLE), caption)
        return chart if rows else None

    def rater_chart(self) -> Matrix | None:
        if not any(pair.figures[0].value is not None for pair in self.pairs):
            return None
        place = {name: at for at, name in enumerate(self.raters)}
        cells = {}
        for pair in self.pairs:
            one = pair.figures[0]
            a = place[pair.first]
            b = place[pair.second]
            ends = "{:.2f} to {:.2f}".format(*one.interval) if one.interval else ""
            note = ", ".join(filter(None, [ends, count(one.units, "unit"), one.note, pair.beside()]))
            cells[a, b] = cells[b, a] = MatrixCell(one.value, note, pair.items)
        caption = (
            f"{TITLES[self.pairs[0].figures[0].name]} of each two raters. "
            "A cell stands for the items where the two differ."
        )
        caption += " A dot is withheld or undefined." * any(cell.value is None for cell in cells.values())
        return Matrix("Rater by rater", self.raters, self.raters, cells, span=(0, 1), centre=0, caption=caption)

    def charts(self) -> list[Chart]:
        found = self.coefficient_chart(), self.label_chart(), self.rater_chart(), self.confusion
        return [chart for chart in found if chart]


@dataclass(frozen=True)
class Slices:
    question: str
    by: str
    statistic: str  # A key of TITLES.
    whole: Coefficient
    slices: tuple[Coefficient, ...]
    notes: tuple[str, ...]

    def rows(self, *, items: bool = False) -> Rows:
        return {"slices": [_row("slices", (*one.cells(), one.observed), one.items, items=items) for one in self.slices]}

    def chart(self) -> Dots:
        kept = sorted(range(len(self.slices)), key=lambda at: -self.slices[at].units)[: MOST_ROWS - 1]
        rows = self.whole.drawn(muted=True), *(self.slices[at].drawn() for at in sorted(kept))
        caption = f"{TITLES[self.statistic]} within each slice, with its 95% interval."
        caption += f" These are the {len(kept)} largest of {len(self.slices):,}." * (len(kept) < len(self.slices))
        caption += _GUIDES * (self.statistic == "alpha")
        axis, guides = ("α", (TENTATIVE, RELIABLE)) if self.statistic == "alpha" else ("Figure", ())
        return Dots(f"Agreement by {self.by}", rows, axis, ("Same answer", "Units"), ".2f", (0, 1), guides, caption)
