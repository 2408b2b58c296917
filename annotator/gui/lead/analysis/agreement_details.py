"""Agreement in depth: under a study's Agreement page, and as a tab of a table."""

from collections.abc import Iterable
from dataclasses import dataclass

from PySide6.QtWidgets import QLayout, QSpinBox, QWidget

from annotator.base.errors import InputError
from annotator.gui.lead.page import PageContext
from annotator.gui.lead.protocol.embargo import sealed_card
from annotator.gui.lead.result_views import View
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, clear, column, frame, row, scrolling, text_box
from annotator.gui.widgets.chart import chart_card
from annotator.gui.widgets.item_ids import ItemIds
from annotator.gui.words import retold, tr
from annotator.lead.analysis.agreement.records import LEAST, InDepth, Slices
from annotator.model.charts import Chart
from annotator.tables import Analysis


@dataclass(frozen=True)
class _AgreementDetails:
    slicings: list[str]
    depth: InDepth | str  # A text is a refusal.
    slices: Slices | None


def _field(control: QWidget) -> QLayout:
    return column(Label(control.accessibleName(), "caption"), control, gap=4)


def _notes(notes: Iterable[str]) -> list[QWidget]:
    return [Label(retold(note), "muted", wrap=True) for note in notes]


class DepthView(View):
    """With a desk it is part of a page that scrolls; alone it scrolls itself."""

    def __init__(self, shell: Shell, desk: PageContext | None) -> None:
        super().__init__(shell, desk)
        self._question = Picker(tr("Question"))
        self._by = Picker(tr("Slice by"))
        self._least = QSpinBox(minimum=1, maximum=100_000, value=LEAST)
        self._least.setKeyboardTracking(False)
        self._least.setAccessibleName(tr("Fewest units"))
        self._least.setToolTip(tr("A slice or a pair of raters with fewer units is withheld."))
        self._scale = text_box(tr("Scale, the lowest point first"), hint=tr("1..5, or bad, fair, good"))
        self._weights = text_box(tr("Your own weights for κ"), hint="0,1,3; 1,0,6; 3,6,0")
        more = frame("", row((_field(self._scale), 1), (_field(self._weights), 1), gap=12))
        self._cards = column(gap=12)
        self._known: tuple[object, InDepth] | None = None  # So that a new slicing does not measure the rest again.
        self._asked: object = None
        self._question.activated.connect(self._change_question)
        self._by.activated.connect(lambda: self.refresh())
        self._least.valueChanged.connect(lambda: self.refresh())
        for box in (self._scale, self._weights):
            box.editingFinished.connect(lambda: None if self._asked == self._options() else self.refresh())
        link = shell.action(tr("Scale and weights"), lambda: more.setVisible(more.isHidden()), "link")
        controls = row((_field(self._question), 3), (_field(self._by), 2), _field(self._least), gap=12)
        if desk:
            controls.addLayout(column(STRETCH, link))
        body = column(card(controls, more), self._cards, STRETCH, gap=12, margins=(0, 0) if desk else (20, 16))
        self.setLayout(body if desk else column(scrolling(body)))
        more.setVisible(not desk)

    def show_analysis(self, analysis: Analysis) -> None:
        self._question.offer(analysis.agreement.questions().items(), self._question.value)
        self._known = None
        super().show_analysis(analysis)

    def _change_question(self) -> None:
        self._scale.clear()
        self._weights.clear()
        self.refresh()

    def _options(self) -> tuple[str | None, str | None, str | None, int]:
        scale, weights = (box.text().strip() or None for box in (self._scale, self._weights))
        return self._question.value, scale, weights, self._least.value()

    def refresh(self) -> None:
        self._asked = asked = self._options()
        (question, scale, weights, least) = asked
        by = self._by.value
        known = self._known[1] if self._known and self._known[0] == asked else None

        def work(analysis: Analysis) -> _AgreementDetails:
            agreement = analysis.agreement
            slicings: list[str] = []
            try:
                slicings = agreement.slicings(question)
                depth = known or agreement.measure(question, scale=scale, weights=weights, least=least)
            except InputError as refusal:
                return _AgreementDetails(slicings, str(refusal), None)
            if by not in slicings or (by == "system" and agreement.sealed):
                return _AgreementDetails(slicings, depth, None)
            return _AgreementDetails(slicings, depth, agreement.measure_slices(by, question, scale=scale, least=least))

        self.wait()
        self.compute(work, self._show)

    def wait(self) -> None:
        """It keeps a screen's height meanwhile, so that the page does not jump."""
        clear(self._cards)
        waiting = frame("", column(card(Label(tr("Measuring agreement…"), "muted")), STRETCH))
        waiting.setMinimumHeight(self.window().height() if self.desk else 0)
        self._cards.addWidget(waiting)

    def _card(self, chart: Chart, notes: Iterable[str] = ()) -> QWidget:
        ids = ItemIds(self.shell)
        return chart_card(self.shell, chart, self.show_items if self.desk else ids.list_items, ids, *_notes(notes))

    def _show(self, found: _AgreementDetails) -> None:
        captions = {"system": tr("System"), "time": tr("Time")}
        captions |= {f"id.{n}": tr("Part {n} of the id", n=n) for n in range(1, 10)}
        entries = [(None, tr("Nothing")), *((key, captions.get(key, key)) for key in found.slicings)]
        self._by.offer(entries, self._by.value)
        clear(self._cards)
        if isinstance(depth := found.depth, str):
            self._cards.addWidget(card(Label(retold(depth), wrap=True)))
            return
        self._known = self._asked, depth
        cards = []
        if found.slices:
            cards.append(self._card(found.slices.chart(), found.slices.notes))
        elif self._by.value and self.desk:
            cards.append(card(sealed_card(self.desk)))
        cards += map(self._card, depth.charts())
        if notes := _notes([*depth.lacking(), *depth.notes]):
            cards.append(card(Label(tr("What does not apply, and what was left out"), "heading"), *notes, gap=6))
        for made in cards:
            self._cards.addWidget(made)
