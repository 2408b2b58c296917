"""Whether a model can stand in for the people."""

from collections.abc import Iterator, Sequence

from PySide6.QtWidgets import QWidget

from annotator.gui.lead.analysis import judge_cards, judge_forms
from annotator.gui.lead.page import PageContext, empty
from annotator.gui.lead.protocol.embargo import sealed_card
from annotator.gui.lead.result_views import View
from annotator.gui.lead.setup.column_roles import data_kinds
from annotator.gui.lead.setup.controls import captioned
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, check_box, clear, column, frame, row, scrolling
from annotator.gui.widgets.chart import chart_card
from annotator.gui.words import retold, tr
from annotator.lead.analysis.judges import views
from annotator.model.judges import EPSILON, NOT_RANDOM, Judged, JudgeReport, Offer, Verdicts
from annotator.study import Study
from annotator.tables import Analysis

_MARGINS = ((0.1, tr("A crowd (0.1)")), (0.15, tr("Skilled (0.15)")), (0.2, tr("Experts (0.2)")))


class JudgesView(View):
    def __init__(self, shell: Shell, desk: PageContext | None) -> None:
        super().__init__(shell, desk)
        self._found = Judged(())
        self._own: dict[str, str] = {}
        self._offer = Offer()
        # How a table's judges came in, to do again when it is read anew.
        self._raters: list[str] = []
        self._files: list[Verdicts] = []
        self._detailed = False
        self._question = Picker(tr("Question"))
        self._judge = Picker(tr("Judge"))
        self._margin = Picker(tr("The raters are (margin)"), _MARGINS, EPSILON)
        self._unparsable = Picker(tr("Unparsable verdicts are"))
        self._system = Picker(tr("The judge’s own system"))
        self._rate_of = Picker(tr("Estimate the rate of"))
        self._random = check_box(tr("People judged a random sample of the units"))
        for picker in (self._question, self._margin, self._unparsable, self._rate_of):
            picker.activated.connect(lambda: self.refresh())
        self._random.clicked.connect(lambda: self.refresh())
        self._judge.activated.connect(lambda: self._fill())
        self._system.activated.connect(lambda: self._name_own())
        pickers = self._question, self._judge, self._margin, self._unparsable, self._system, self._rate_of
        self._boxes = {picker: frame("", column(captioned(picker))) for picker in pickers}
        self._controls = card(row(*((box, 1) for box in self._boxes.values())), self._random)
        self._intro = Label(tr("Can a model stand in for the people?"), "heading")
        self._bar = frame("", row(self._intro, STRETCH, *self._ways_in()))
        self._form = column()
        self._cards = column(gap=12)
        self._shown = frame("", self._cards)
        body = column(self._bar, self._form, self._controls, (self._shown, 1000), STRETCH, gap=12, margins=(20, 16))
        self.setLayout(column(scrolling(body)))
        self._controls.hide()
        self._bar.hide()

    def _ways_in(self, look: str = "plain") -> list[QWidget]:
        shell = self.shell
        if self.desk:
            return [
                shell.action(tr("Import verdicts…"), self._ask_verdicts, look),
                shell.action(tr("Packet for a judge…"), self._ask_packet),
            ]
        return [
            shell.action(tr("Add a file of verdicts…"), self._ask_verdicts, look),
            shell.action(tr("A rater is a model…"), self._ask_rater),
        ]

    def _ask(self, form: QWidget | None = None) -> None:
        clear(self._form)
        if form:
            self._form.addWidget(form)
        self._shown.setVisible(form is None or bool(self._offer.values))

    def _ask_packet(self) -> None:
        if self.desk:
            self._ask(judge_forms.packet_card(self.desk, self, self._ask))

    def _ask_verdicts(self) -> None:
        if path := self.shell.ask_file(self, tr("Choose a file of verdicts"), data_kinds()):
            self._ask(judge_forms.verdicts_card(self.shell, path, self._take, self._ask))

    def _take(self, source: Verdicts) -> None:
        def work(study: Study) -> object:
            path = source.table.path
            judge = source.judge or True
            return study.import_judgments(path, columns=source.columns, judge=judge, spellings=source.spellings)

        if self.desk:
            self.desk.write(self, tr("Importing verdicts…"), work, self._ask)
        else:
            self._measure(files=[source])

    def _ask_rater(self) -> None:
        self._ask(judge_forms.rater_card(self.shell, self._offer.raters, lambda one: self._measure([one]), self._ask))

    def _name_own(self) -> None:
        self._own[self._judge.value] = self._system.value
        self.refresh()

    def refresh(self) -> None:
        self._measure()

    def _measure(self, raters: Sequence[str] = (), files: Sequence[Verdicts] = ()) -> None:
        """More judges of a table are kept only if they can be read. A file that comes again replaces itself."""
        again = [(one.table, one.judge) for one in files]
        joined = (
            [*self._raters, *raters],
            [*(one for one in self._files if (one.table, one.judge) not in again), *files],
        )
        question = self._question.value
        unparsable = self._unparsable.value
        rate_of = self._rate_of.value
        own = dict(self._own)
        epsilon = self._margin.value
        random_sample = self._random.isChecked()

        def work(analysis: Analysis) -> tuple[Offer, str | None, Judged]:
            door = analysis.judges.joined(*joined)
            offer = door.offer()
            asked = question if question in offer.values else next(iter(offer.values), None)
            values = offer.values[asked] if asked else ()
            found = door.report(
                asked,
                epsilon=epsilon,
                unparsable=unparsable if unparsable in values else None,
                own={
                    judge: system for judge, system in own.items() if judge in offer.judges and system in offer.systems
                },
                rate_of=rate_of if rate_of in values else None,
                random_sample=random_sample,
            )
            return offer, asked, found

        def done(result: tuple[Offer, str | None, Judged]) -> None:
            self._offer, asked, self._found = result
            self._raters, self._files = joined
            if raters or files:
                self._ask()
            self._set_controls(asked)
            self._fill()

        self.compute(work, done)

    def _set_controls(self, question: str | None) -> None:
        offer = self._offer
        reports = self._found.reports
        values = [(one, one) for one in (offer.values[question] if question else ())]
        self._question.offer([(one, one) for one in offer.values], question)
        self._judge.offer([(one.judge, one.judge) for one in reports], self._judge.value)
        self._unparsable.offer([(None, tr("Wrong")), *values], self._unparsable.value)
        self._system.offer([(None, tr("None")), *((one, one) for one in offer.systems)])
        self._rate_of.offer([(None, tr("The first option")), *values], self._rate_of.value)
        shown = {
            self._question: len(offer.values) > 1,
            self._judge: len(reports) > 1,
            self._unparsable: any(one.unparsable for one in reports),
            self._system: bool(offer.systems) and not offer.sealed,
            self._rate_of: question in offer.choices and any(one.estimates for one in reports),
        }
        for picker, wanted in shown.items():
            self._boxes[picker].setVisible(wanted)
        self._random.setVisible(self._random.isChecked() or any(NOT_RANDOM in one.notes for one in reports))
        self._controls.setVisible(bool(offer.values))
        self._bar.setVisible(bool(offer.values))

    def _fill(self) -> None:
        clear(self._cards)
        if found := next((one for one in self._found.reports if one.judge == self._judge.value), None):
            self._system.choose(self._own.get(found.judge))
            for made in self._of_judge(found):
                self._cards.addWidget(made)
            self._cards.addStretch(1)
        elif self._question.value:
            self._cards.addWidget(judge_cards.notes_card(self._found.notes))
            self._cards.addStretch(1)
        else:
            advice = tr("Bring in a model’s verdicts to see whether it can stand in for the people.")
            self._cards.addWidget(empty(tr("No judge yet"), advice, *self._ways_in("primary")), 1)

    def _toggle(self) -> None:
        self._detailed = not self._detailed
        self._fill()

    def _of_judge(self, found: JudgeReport) -> Iterator[QWidget]:
        shell = self.shell
        reports = self._found.reports
        opener = self.show_items if self.desk else None
        yield judge_cards.headline_card(shell, found, opener)
        sheets = [views.overview(reports)] * (len(reports) > 1)
        sheets += [views.scores(found), views.agreement(found), views.biases(found)]
        yield from (judge_cards.sheet_card(shell, one, opener) for one in sheets if one.rows)
        if chart := views.estimates_chart(found):
            warning = [Label(retold(NOT_RANDOM), "warn", wrap=True)] * (NOT_RANDOM in found.notes)
            yield chart_card(shell, chart, None, *warning)
        if self.desk and self._offer.sealed:
            yield card(sealed_card(self.desk))
        if notes := tuple(note for note in found.notes if not (chart and note == NOT_RANDOM)):
            yield judge_cards.notes_card(notes)
        caption = tr("Hide the details") if self._detailed else tr("Show each value, rater and system")
        yield frame("", row(shell.action(caption, self._toggle, "link"), STRETCH))
        if self._detailed:
            if len(reports) > 1 and (chart := views.judges_chart(reports)):
                yield chart_card(shell, chart)
            sheets = [views.classes(found), views.duels(found), views.estimates(found)]
            yield from (judge_cards.sheet_card(shell, one, opener) for one in sheets if one.rows)
