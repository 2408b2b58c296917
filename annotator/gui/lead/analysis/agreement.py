"""Agreement: the card that several pages show, and the page that explains it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.background_jobs import Job
from annotator.gui.lead.analysis.agreement_details import DepthView
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, card, clear, column, pill, row, scrolling, tip
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.small_charts import IntervalPlot, grid
from annotator.gui.words import MEASURES, READINGS, retold, tr, trn
from annotator.model.item_search import Disagreement, Filter
from annotator.model.native import LabelDifference
from annotator.model.reports import RELIABLE, TENTATIVE, Agreement, AlphaReading, Measure
from annotator.model.settings import Level

_UNFOLD = tr("Show agreement in depth")
_TONES = {AlphaReading.RELIABLE: "good", AlphaReading.LOW: "warn"}
LEVELS = {
    Level.NOMINAL: tr("nominal"),
    Level.ORDINAL: tr("ordinal"),
    Level.INTERVAL: tr("interval"),
    Level.RATIO: tr("ratio"),
    Level.MASI: tr("sets, by MASI"),
    Level.JACCARD: tr("sets, by Jaccard"),
    Level.KENDALL: tr("rankings, by Kendall"),
    Level.MIRRORED: tr("nominal on the winning system, mirrored"),
    Level.GRADED: tr("ordinal on how much better, mirrored"),
    Level.TEXT: tr("free text"),
    Level.TRANSCRIPT: tr("transcripts, without case and punctuation"),
    Level.SPANS: tr("spans"),
    Level.BOXES: tr("boxes"),
    Level.POLYGONS: tr("polygons"),
    Level.SEGMENTS: tr("segments"),
}


def method_picker() -> Picker:
    return Picker(
        tr("Method of the interval"),
        [("jackknife", tr("Interval by padded jackknife")), ("bootstrap", tr("Interval by bootstrap"))],
    )


def _name(measure: Measure) -> str:
    name, _, label = measure.name.partition(":")
    return MEASURES.get(name, name) + f" ({label})" * bool(label)


def _headline(one: Agreement) -> Measure | None:
    if one.level.has_alpha:
        return None if one.alpha is None else Measure("α", one.alpha, one.interval)
    return next(iter(one.measures), None)


def _span(measure: Measure, digits: int) -> str:
    if not measure.interval:
        return tr("no interval yet")
    return tr("{low} to {high}", low=f"{measure.interval[0]:.{digits}f}", high=f"{measure.interval[1]:.{digits}f}")


def lowest_of(questions: Iterable[Agreement]) -> float:
    """Where an axis starts that holds all of their intervals."""
    return min([0, *(one.interval[0] if one.interval else one.value for one in map(_headline, questions) if one)])


def plotted(one: Agreement, lowest: float) -> tuple[str | QWidget, QWidget | QLayout]:
    """Two cells of a table: the plot, and the figure with its interval."""
    if not (headline := _headline(one)):
        undefined = Label(tr("undefined"), "muted")
        undefined.setToolTip(tip(retold(one.note)))
        return "", undefined
    plot = IntervalPlot(headline.value, headline.interval, lowest, (TENTATIVE, RELIABLE) * one.level.has_alpha)
    return plot, row(Label(f"{headline.value:.2f}", "strong"), Label(_span(headline, 2), "muted"), STRETCH, gap=6)


def remarks_on(one: Agreement) -> QLayout:
    headline = None if one.level.has_alpha else _headline(one)
    remarks = [pill(_name(headline))] if headline else []
    remarks += [pill(READINGS[one.reading], _TONES.get(one.reading, ""))] if one.reading else []
    remarks += [pill(tr("Not independent"), "warn")] if one.suggested else []
    return row(*remarks, STRETCH)


def _line(one: Agreement, lowest: float) -> tuple[str | QWidget | QLayout, ...]:
    counts = "" if one.observed is None else f"{one.observed:.1%}", f"{one.units:,}"
    return one.prompt, *plotted(one, lowest), *counts, remarks_on(one)


def summary(questions: Sequence[Agreement]) -> QWidget:
    lowest = lowest_of(questions)
    rows = [_line(one, lowest) for one in questions]
    only_alpha = all(one.level.has_alpha for one in questions)
    header = (
        tr("Question"),
        "",
        "α" if only_alpha else tr("Figure"),
        tr("Same answer"),
        tr("Judged twice"),
        tr("Reading"),
    )
    words = tr(
        "Krippendorff’s α with its 95% interval, from planned, independent judgments. Dashed lines: 0.667 and 0.8."
    )
    if not only_alpha:
        words = tr("Krippendorff’s α, or the measure that is named, with its 95% interval, from planned judgments.")
    later = any("later_round" in one.left_out for one in questions)
    title = tr("Agreement in the first round") if later else tr("Agreement")
    return card(
        row(Label(title, "heading"), (Line(words, "muted"), 1), gap=12),
        grid(header, rows, (3, 4, 0, 0, 0, 0)),
    )


def details(questions: Sequence[Agreement], show_items: Callable[[Filter], None] | None = None) -> list[QWidget]:
    advice = {
        AlphaReading.RELIABLE: tr("The whole interval is at 0.8 or above: these labels can carry firm conclusions."),
        AlphaReading.TENTATIVE: tr("The whole interval is at 0.667 or above: enough for tentative conclusions."),
        AlphaReading.LOW: tr(
            "The whole interval is below 0.667. Look at where raters part, and say more in the guideline."
        ),
        AlphaReading.TOO_EARLY: tr("The interval reaches both sides of 0.667. More units judged twice will narrow it."),
    }
    cards: list[QWidget] = [summary(questions)]
    for one in questions:
        counts = (
            trn("{n} unit", "{n} units", one.units),
            trn("{n} judgment", "{n} judgments", one.judgments),
            trn("{n} rater", "{n} raters", one.raters),
        )
        figures = [] if one.alpha is None else [f"α = {one.alpha:.4f}"]
        figures += (
            [tr("95% interval {low} to {high}", low=f"{one.interval[0]:.3f}", high=f"{one.interval[1]:.3f}")]
            if one.interval
            else []
        )
        facts = Label(" · ".join([*figures, LEVELS[one.level], *counts]), "muted", wrap=True)
        words = " ".join(filter(None, [advice.get(one.reading) if one.reading else "", retold(one.note)]))
        parted = partial(show_items, Filter(parting=Disagreement(one.name, ""))) if show_items else None
        link = (
            [Button(tr("Show the items where raters part"), parted, look="link")]
            if parted and one.units and one.observed != 1
            else []
        )
        rows = [(_name(measure), f"{measure.value:.3f}", _span(measure, 3)) for measure in one.measures]
        table = [grid((tr("Measure"), tr("Figure"), tr("95% interval")), rows, (1, 1, 2))] if rows else []
        cards.append(card(row((Line(one.prompt, "heading"), 1), *link), facts, *table, Label(words, wrap=True), gap=6))
    return cards


class AgreementPage(Page):
    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        self._method = method_picker()
        self._cards = column(gap=12)
        self._method.setMinimumWidth(260)
        self._method.activated.connect(lambda: self.load())
        self._depth = DepthView(desk.shell, desk)
        self._fold = Button(_UNFOLD, self._toggle)
        self._fold.setToolTip(tr("Kappas, AC1 and ICC; each label and each pair of raters; confusions and slices"))
        self._deepening: Job | None = None
        controls = row(self._fold, STRETCH, self._method)
        self._area = scrolling(column(self._cards, controls, self._depth, STRETCH, gap=12, margins=(20, 16)))
        self.setLayout(column(self._area))
        self._depth.hide()

    def _toggle(self) -> None:
        self._depth.setVisible(unfolded := self._depth.isHidden())
        self._fold.set_caption(tr("Hide agreement in depth") if unfolded else _UNFOLD)
        self._deepen()
        if unfolded:
            bar = self._area.verticalScrollBar()
            bar.rangeChanged.connect(lambda: bar.setValue(self._fold.y() - 12), Qt.ConnectionType.SingleShotConnection)

    def _deepen(self) -> None:
        """Nothing is read while it is folded."""
        self._stop_deepening()
        if not self._depth.isHidden():
            self._depth.wait()
            self._deepening = self.desk.work(self, lambda study: study.analysis(), self._depth.show_analysis)

    def _stop_deepening(self) -> bool:
        reading = self._deepening in self.shell.work.jobs
        if self._deepening and reading:
            self._deepening.drop()
        return self._depth.release() or reading

    def release(self) -> None:
        super().release()
        self.stale |= self._stop_deepening()

    def load(self) -> None:
        method = self._method.value
        clear(self._cards)
        self._cards.addWidget(card(Label(tr("Measuring agreement…"), "muted")))
        self.read(lambda study: (study.measure(method), study.differences()), lambda found: self._show(*found))
        self._deepen()

    def _show(self, questions: list[Agreement], differences: list[LabelDifference]) -> None:
        clear(self._cards)
        for made in details(questions, self.desk.show_items):
            self._cards.addWidget(made)
        if differences:
            wanted = Filter(items=frozenset(one.item for one in differences), about=tr("unlike the benchmark’s labels"))
            words = trn(
                "{n} label differs from the benchmark’s own",
                "{n} labels differ from the benchmark’s own",
                len(differences),
            )
            link = Button(tr("Show the items"), partial(self.desk.show_items, wanted), look="link")
            self._cards.addWidget(card(row((Line(words, "heading"), 1), link)))
