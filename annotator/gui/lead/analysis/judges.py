"""The Judges view, which shows whether a model can replace a rater."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from annotator.base.errors import InputError
from annotator.gui.lead.analysis import judge_cards, judge_forms, verdict_cards
from annotator.gui.lead.page import PageContext, empty
from annotator.gui.lead.protocol.embargo import embargo_card
from annotator.gui.lead.result_views import View
from annotator.gui.lead.setup.column_roles import data_file_filter
from annotator.gui.lead.setup.controls import captioned
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, check_box, clear, column, frame, row, scrolling
from annotator.gui.widgets.chart import chart_card
from annotator.gui.words import retold, tr
from annotator.lead.analysis.judges import views
from annotator.model.item_search import Filter
from annotator.model.judges import EPSILON, Judged, JudgeReport, Offer, Verdicts
from annotator.study import Study
from annotator.tables import Analysis

_MARGINS = ((0.1, tr("A crowd (0.1)")), (0.15, tr("Skilled (0.15)")), (0.2, tr("Experts (0.2)")))


class JudgesView(View):
    """Compares each judge with the raters, and offers the ways to add a judge."""

    def __init__(self, shell: Shell, context: PageContext | None) -> None:
        super().__init__(shell, context)
        self._judged = Judged(())
        self._own_systems: dict[str, str] = {}
        self._offer = Offer()
        # How a table's judges came in, to do again when it is read anew.
        self._raters: list[str] = []
        self._files: list[Verdicts] = []
        self._imported_judge = ""  # The judge to show once its report is there.
        self._packet: tuple[str, Path] | None = None  # The last one written here, after its judge's name.
        self._detailed = False
        self._request = ""  # What must be said before an automatic verdict can be checked.
        self._source = Picker(tr("Compare people with"))
        self._answered = Picker(tr("The question that it answers"))
        self._passing = verdict_cards.passing_box("", lambda _: self.refresh())
        self._source.activated.connect(lambda: self._choose_source())
        self._answered.activated.connect(lambda: self.refresh())
        self._question = Picker(tr("Question"))
        self._judge = Picker(tr("Judge"))
        self._margin = Picker(tr("The raters are (margin)"), _MARGINS, EPSILON)
        self._unparsable = Picker(tr("Unparsable verdicts are"))
        self._system = Picker(tr("The judge’s own system"))
        self._rate_of = Picker(tr("Estimate the rate of"))
        self._random = check_box(tr("People checked a random sample of the verdicts"))
        for picker in (self._question, self._margin, self._unparsable, self._rate_of):
            picker.activated.connect(lambda: self.refresh())
        self._random.clicked.connect(lambda: self.refresh())
        self._judge.activated.connect(lambda: self._show_cards())
        self._system.activated.connect(lambda: self._set_own_system())
        controls: list[QWidget] = [self._source, self._answered, self._passing, self._question, self._judge]
        controls += [self._margin, self._unparsable, self._system, self._rate_of]
        self._boxes = {control: frame("", column(captioned(control))) for control in controls}
        self._controls = card(row(*((box, 1) for box in self._boxes.values())), self._random)
        self._intro = Label(tr("Can a model replace a rater?"), "heading")
        self._bar = frame("", row(self._intro, STRETCH, *self._add_judge_buttons()))
        self._form = column()
        self._cards = column(gap=12)
        self._results = frame("", self._cards)
        body = column(self._bar, self._form, self._controls, (self._results, 1000), STRETCH, gap=12, margins=(20, 16))
        self.setLayout(column(scrolling(body)))
        self._controls.hide()
        self._bar.hide()

    def _add_judge_buttons(self, look: str = "plain") -> list[QWidget]:
        shell = self.shell
        if self.context:
            return [
                shell.action(tr("Import verdicts…"), self._ask_verdicts, look),
                shell.action(tr("Packet for a judge…"), self._ask_packet),
            ]
        return [
            shell.action(tr("Add a file of verdicts…"), self._ask_verdicts, look),
            shell.action(tr("A rater is a model…"), self._ask_rater),
        ]

    def _show_form(self, form: QWidget | None = None) -> None:
        """Show a form above the results. With None, close the form."""
        if self.isVisible() and (page := self.parentWidget()):
            page.setFocus()  # Qt would pass the focus from a control that goes to one at the top of the window.
        clear(self._form)
        if form:
            self._form.addWidget(form)
            form.show()
            form.setFocus()
        self._results.setVisible(form is None or bool(self._offer.values or self._offer.metadata))

    def _ask_packet(self) -> None:
        if self.context:
            self._show_form(judge_forms.packet_card(self.context, self, self._await_packet, self._show_form))

    def _await_packet(self, judge: str, path: Path) -> None:
        self._packet = judge, path
        self._show_form()
        self._show_cards()

    def _ask_verdicts(self) -> None:
        if path := self.shell.ask_file(self, tr("Choose a file of verdicts"), data_file_filter()):
            self._show_form(judge_forms.verdicts_card(self.shell, path, self._add_verdicts, self._show_form))

    def _add_verdicts(self, source: Verdicts) -> None:
        judges: list[str] = []

        def work(study: Study) -> object:
            path = source.table.path
            judge = source.judge or True
            imported = study.import_judgments(path, columns=source.columns, judge=judge, spellings=source.spellings)
            judges.extend(imported.judges)
            return imported

        def show_judge() -> None:
            self._imported_judge = next(iter(judges), "")
            self._show_form()
            self.refresh()

        if self.context:
            self.context.write(self, tr("Importing verdicts…"), work, show_judge)
        else:
            self._measure(files=[source])

    def _ask_rater(self) -> None:
        self._show_form(
            judge_forms.rater_card(self.shell, self._offer.raters, lambda name: self._measure([name]), self._show_form)
        )

    def _set_own_system(self) -> None:
        self._own_systems[self._judge.value] = self._system.value
        self.refresh()

    def _choose_source(self) -> None:
        self._passing.clear()
        self._answered.choose(None)
        self.refresh()

    def refresh(self) -> None:
        self._measure()

    def _check_verdict(self, offer: Offer, key: str) -> None:
        """Compute how often an automatic verdict is wrong, or else find out what must be said first."""
        question = self._answered.value if self._answered.value in offer.pass_questions else None
        passing = self._passing.text()
        epsilon = self._margin.value
        random_sample = self._random.isChecked()
        raters = list(self._raters)

        def work(analysis: Analysis) -> Judged | InputError:
            try:
                return analysis.judges.joined(raters, ()).report_on_metadata(
                    key, question, passing=passing, epsilon=epsilon, random_sample=random_sample
                )
            except InputError as request:
                return request

        def done(result: Judged | InputError) -> None:
            self._offer = offer
            self._judged = result if isinstance(result, Judged) else Judged(())
            self._request = "" if isinstance(result, Judged) else retold(result)
            self._set_controls(None, key)
            self._show_cards()

        self.compute(work, done)

    def _measure(self, raters: Sequence[str] = (), files: Sequence[Verdicts] = ()) -> None:
        """Compute the judges' reports, with any further `raters` and `files` of a table as judges.

        These are kept only if they can be read. A file that comes again replaces itself.
        """
        replaced = [(file.table, file.judge) for file in files]
        kept_files = [file for file in self._files if (file.table, file.judge) not in replaced]
        all_files = [*kept_files, *files]
        all_raters = [*self._raters, *raters]
        question = self._question.value
        unparsable = self._unparsable.value
        rate_of = self._rate_of.value
        own_systems = dict(self._own_systems)
        epsilon = self._margin.value
        random_sample = self._random.isChecked()
        imported_judge = self._imported_judge
        source = None if raters or files or imported_judge else self._source.value

        def verdict_in(offer: Offer) -> str | None:
            """Return the automatic verdict that is to be checked: the chosen one, or else the first if no judge is."""
            if source in offer.metadata:
                return str(source)
            return None if offer.values else next(iter(offer.metadata), None)

        def work(analysis: Analysis) -> tuple[Offer, str | None, Judged]:
            judges = analysis.judges.joined(all_raters, all_files)
            offer = judges.offer()
            if verdict_in(offer):
                return offer, None, Judged(())
            measured_question = question if question in offer.values else next(iter(offer.values), None)
            values = offer.values[measured_question] if measured_question else ()
            judged = judges.report(
                measured_question,
                epsilon=epsilon,
                unparsable=unparsable if unparsable in values else None,
                own={
                    judge: system
                    for judge, system in own_systems.items()
                    if judge in offer.judges and system in offer.systems
                },
                rate_of=rate_of if rate_of in values else None,
                random_sample=random_sample,
            )
            return offer, measured_question, judged

        def done(result: tuple[Offer, str | None, Judged]) -> None:
            offer, measured_question, judged = result
            if key := verdict_in(offer):
                self._check_verdict(offer, key)
                return
            new_judges = [judge for judge in offer.judges if judge not in self._offer.judges]
            self._offer = offer
            self._judged = judged
            self._request = ""
            self._raters = all_raters
            self._files = all_files
            if raters or files:
                self._show_form()
            self._set_controls(measured_question, None)
            if imported_judge in offer.judges:
                self._judge.choose(imported_judge)
                self._imported_judge = ""
            elif new_judges and (raters or files):
                self._judge.choose(new_judges[0])
            self._show_cards()

        self.compute(work, done)

    def _set_controls(self, question: str | None, verdict: str | None) -> None:
        """Offer what fits the LLM judges of a question, or else an automatic verdict."""
        offer = self._offer
        reports = self._judged.reports
        answers = offer.values[question] if question else ()
        values = [(answer, answer) for answer in answers]
        sources: list[tuple[str | None, str]] = [(None, tr("LLM judges"))] if offer.values else []
        sources += [(key, tr("{key} (automatic verdict)", key=key)) for key in offer.metadata]
        self._source.offer(sources, verdict)
        answered = reports[0].question if verdict and reports else self._answered.value
        self._answered.offer([(None, tr("Choose…")), *offer.pass_questions.items()], answered)
        self._intro.setText(
            tr("How often is the automatic verdict wrong?") if verdict else tr("Can a model replace a rater?")
        )
        self._question.offer([(name, name) for name in offer.values], question)
        self._judge.offer([(report.judge, report.judge) for report in reports], self._judge.value)
        self._unparsable.offer([(None, tr("Wrong")), *values], self._unparsable.value)
        self._system.offer([(None, tr("None")), *((system, system) for system in offer.systems)])
        self._rate_of.offer([(None, tr("The first option")), *values], self._rate_of.value)
        shown: dict[QWidget, bool] = {
            self._source: bool(offer.metadata),
            self._answered: bool(verdict and offer.pass_questions),
            self._passing: bool(verdict),
            self._margin: not verdict,
            self._question: len(offer.values) > 1 and not verdict,
            self._judge: len(reports) > 1,
            self._unparsable: any(report.unparsable for report in reports),
            self._system: bool(offer.systems) and not (offer.sealed or verdict),
            self._rate_of: question in offer.choices and any(report.estimates for report in reports),
        }
        for control, wanted in shown.items():
            self._boxes[control].setVisible(wanted)
        may_be_random = any(report.stratified and not report.picked_by_verdict for report in reports)
        self._random.setVisible(self._random.isChecked() or may_be_random)
        self._controls.setVisible(bool(offer.values or verdict))
        self._bar.setVisible(bool(offer.values or verdict))

    def _show_cards(self) -> None:
        clear(self._cards)
        chosen = next((report for report in self._judged.reports if report.judge == self._judge.value), None)
        if chosen:
            self._system.choose(self._own_systems.get(chosen.judge))
            for widget in self._judge_cards(chosen):
                self._cards.addWidget(widget)
            self._cards.addStretch(1)
        elif self._request:
            self._cards.addWidget(card(Label(self._request, "heading", wrap=True), role="next"))
            self._cards.addStretch(1)
        elif self._question.value or self._source.value:
            self._cards.addWidget(judge_cards.notes_card(self._judged.notes))
            self._cards.addStretch(1)
        elif self._packet:
            judge, path = self._packet
            title = tr("Waiting for the verdicts of {judge}", judge=judge)
            self._cards.addWidget(empty(title, judge_forms.next_step(path), *self._add_judge_buttons()), 1)
        else:
            advice = tr("Bring in a model’s verdicts to see whether it can replace a rater.")
            self._cards.addWidget(empty(tr("No judge yet"), advice, *self._add_judge_buttons("primary")), 1)

    def _toggle(self) -> None:
        self._detailed = not self._detailed
        self._show_cards()

    def _show_verdicts(
        self, report: JudgeReport, items: frozenset[str], about: str, output: tuple[str, str] | None = None
    ) -> None:
        """Open the Items page on some items, with the judge's verdicts beside their labels."""
        if self.context:
            verdicts_of = None if report.automatic else (report.judge, report.question)
            self.context.show_items(Filter(items=items, about=about, output=output, verdicts_of=verdicts_of))

    def _judge_cards(self, report: JudgeReport) -> Iterator[QWidget]:
        shell = self.shell
        reports = self._judged.reports
        opener = partial(self._show_verdicts, report) if self.context else None
        tables = [views.overview(reports)] if len(reports) > 1 else []
        if report.automatic:
            yield from verdict_cards.cards(shell, report, opener)
        else:
            yield judge_cards.headline_card(shell, report, opener)
            tables.append(views.rare_answers(report))
        tables += [views.scores(report), views.agreement(report), views.by_tag(report)]
        tables += [views.missed_parts(report), views.biases(report)]
        yield from (judge_cards.table_card(shell, table, opener) for table in tables if table.rows)
        if chart := views.estimates_chart(report):
            yield chart_card(shell, chart)
        if self.context and self._offer.sealed:
            yield card(embargo_card(self.context))
        if report.notes:
            yield judge_cards.notes_card(report.notes)
        caption = tr("Hide the details") if self._detailed else tr("Show each value, rater and system")
        yield frame("", row(shell.action(caption, self._toggle, "link"), STRETCH))
        if self._detailed:
            if len(reports) > 1 and (chart := views.judges_chart(reports)):
                yield chart_card(shell, chart)
            tables = [views.classes(report), views.duels(report), views.estimates(report)]
            yield from (judge_cards.table_card(shell, table, opener) for table in tables if table.rows)
