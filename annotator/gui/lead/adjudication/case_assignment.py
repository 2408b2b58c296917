"""The lead's hold on the cases: who gets which, and how many there are. Experts never see its filters."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from annotator.gui.background_jobs import Job
from annotator.gui.lead.page import PageContext
from annotator.gui.lead.setup.controls import NumberBox
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, card, column, frame, row, text_box
from annotator.gui.words import REASONS, tr, trn
from annotator.model.cases import Case
from annotator.model.experts import Budgeted, Merges
from annotator.model.item_search import Filter
from annotator.study import Study


def _merged(merges: Merges) -> str:
    return trn(
        "{n} case is merged without an expert, {drawn} by a draw.",
        "{n} cases are merged without an expert, {drawn} by a draw.",
        merges.cases,
        drawn=f"{merges.drawn:,}",
    )


def _write_packet(study: Study, name: str, folder: Path, cases: list[Case]) -> str:
    sent = study.experts.packet(name, folder, cases=cases)
    many = tr("Wrote {n} packets in {folder}. Each stands alone.", n=len(sent.files), folder=folder)
    return " ".join([many, *sent.notices] if sent.files[1:] else str(sent).splitlines())


class CaseAssignmentCard(QWidget):
    def __init__(self, desk: PageContext) -> None:
        super().__init__()
        self._desk = desk
        shell = desk.shell
        self._cases: list[Case] = []
        self._chosen: list[Case] = []
        self._metadata: dict[str, list[str]] = {}
        self._merges = Merges(0, 0)
        self._open = 0
        self._job: Job | None = None

        self._state = Line(role="muted")
        self._merged_items = shell.action(tr("Show items"), self._show_merged, "link")
        self._toggle = shell.action(
            tr("Give out or limit the cases"), lambda: self._unfold(self._body.isHidden()), "link"
        )
        names = tr("Reason"), tr("Question"), tr("Metadata"), tr("Value"), tr("Given to")
        self._pickers = self._reason, self._question, self._key, self._value, self._given = tuple(map(Picker, names))
        self._key.activated.connect(self._offer_values)
        for picker in self._pickers:
            picker.activated.connect(lambda: shell.attempt(self._select))
        self._matching = shell.action("", self._show_chosen, "link")
        self._name = text_box(tr("Expert’s name"))
        self._budget = NumberBox(tr("Budget of cases"), 0, 0)
        self._name.setMaximumWidth(220)
        self._name.returnPressed.connect(lambda: shell.attempt(self._give))
        self._budget.setFixedWidth(110)
        self._lift = shell.action(tr("Lift the budget"), lambda: self._limit(None))
        giving = row(
            self._matching,
            STRETCH,
            self._name,
            shell.action(tr("Give them"), self._give),
            shell.action(tr("Send as a packet…"), self._send),
            shell.action(tr("Take them back"), lambda: self._hand_over(None)),
        )
        words = tr("Keep only the most doubtful cases. The rest are merged from the raters’ answers, and marked so.")
        limiting = row(
            (Label(words, "muted", wrap=True), 1),
            self._budget,
            shell.action(tr("Keep so many"), lambda: self._limit(int(self._budget.number))),
            self._lift,
        )
        filters = row(*((picker, 1) for picker in self._pickers))
        self._body = frame("", column(filters, giving, frame("rule"), limiting, gap=10))
        self._body.hide()
        heading = row(Label(tr("Experts"), "heading"), self._state, self._merged_items, STRETCH, self._toggle, gap=12)
        self.setLayout(column(card(heading, self._body)))
        self.hide()

    def show_counts(self, *, cases: int | None = None, merges: Merges | None = None) -> None:
        self._open, self._merges = self._open if cases is None else cases, merges or self._merges
        any_merged = bool(self._merges.cases)
        state = trn("{n} case is open.", "{n} cases are open.", self._open)
        self._state.setText(f"{state} {_merged(self._merges)}" if any_merged else state)
        self._merged_items.setVisible(any_merged)
        self._lift.setVisible(any_merged)
        self.setVisible(bool(self._open) or any_merged)
        if cases is not None:
            self._budget.setValue(cases)
            self._unfold(not self._body.isHidden())

    def _unfold(self, shown: bool) -> None:
        if self._job:
            self._job.drop()
        self._body.setVisible(shown)
        self._body.setEnabled(False)
        if shown:
            self._matching.set_caption(tr("Reading the cases…"))
            self._job = self._desk.work(
                self, lambda study: (study.cases(), study.metadata_values()), lambda found: self._offer(*found)
            )

    def hideEvent(self, event: QHideEvent) -> None:
        """An expert or a rater may be next to see this page, and metadata can name a system."""
        if not event.spontaneous():
            self._unfold(False)
            for picker in self._pickers:
                picker.offer([])

    def _offer(self, cases: list[Case], metadata: dict[str, list[str]]) -> None:
        self._cases = cases
        self._metadata = metadata
        reasons = {reason for case in cases for reason in case.brief.reasons}
        questions = self._desk.study.form.questions
        experts = sorted({case.expert for case in cases if case.expert})
        offers: dict[Picker, list[tuple[object, str]]] = {
            self._reason: [(None, tr("Any reason")), *(entry for entry in REASONS.items() if entry[0] in reasons)],
            self._question: [(None, tr("Any question")), *((name, one.prompt) for name, one in questions.items())],
            self._key: [(None, tr("Any metadata")), *((key, key) for key in metadata)],
            self._given: [
                (None, tr("Given or not")),
                ("", tr("Given to no one")),
                *((name, tr("Given to {name}", name=name)) for name in experts),
            ],
        }
        for picker, entries in offers.items():
            picker.offer(entries, picker.value)
        self._question.setVisible(len(questions) > 1)
        self._key.setVisible(bool(metadata))
        self._offer_values()
        self._body.setEnabled(True)
        self._select()

    def _offer_values(self) -> None:
        self._value.offer([(one, one) for one in self._metadata.get(self._key.value, [])], self._value.value)
        self._value.setVisible(self._key.value is not None)

    def _select(self) -> None:
        self._chosen = self._desk.study.experts.cases(
            reason=self._reason.value,
            question=self._question.value,
            where={} if self._key.value is None else {self._key.value: self._value.value},
            expert=self._given.value,
            among=self._cases,
        )
        self._matching.set_caption(trn("{n} case matches", "{n} cases match", len(self._chosen)))

    def _show_chosen(self) -> None:
        self._desk.show_items(Filter(items=frozenset(case.item for case in self._chosen), about=tr("Chosen cases")))

    def _show_merged(self) -> None:
        self._desk.show_items(Filter(items=frozenset(self._merges.items), about=tr("Merged without an expert")))

    def _expert(self) -> str:
        if not (name := self._name.text().strip()):
            self._name.setFocus()
            self._desk.say(tr("Name the expert who gets these cases."), "warn")
        return name

    def _give(self) -> None:
        if name := self._expert():
            self._hand_over(name)

    def _send(self) -> None:
        if not (name := self._expert()):
            return
        chosen = self._chosen
        for folder in self._desk.shell.ask_folder(self, tr("The folder for the expert’s packet")):
            self._desk.write(
                self, tr("Writing the packet…"), partial(_write_packet, name=name, folder=folder, cases=chosen)
            )

    def _hand_over(self, name: str | None) -> None:
        def done(number: int) -> None:
            self._desk.changed()
            given = trn("Gave {n} case to {name}.", "Gave {n} cases to {name}.", number, name=name)
            self._desk.say(given if name else trn("Took back {n} case.", "Took back {n} cases.", number), "good")

        chosen = self._chosen
        self._desk.work(self, lambda study: study.experts.give(chosen, name), done, tr("Giving out the cases…"))

    def _limit(self, budget: int | None) -> None:
        def done(result: Budgeted) -> None:
            self._desk.changed()
            words = [trn("{n} case is open.", "{n} cases are open.", result.open)]
            over = budget is not None and result.open > budget
            words += [tr("That is over the budget: audits, flags and requests cannot be merged.")] * over
            words += [_merged(result.merged)] * bool(result.merged.cases)
            self._desk.say(" ".join(words), "warn" if over else "good")

        self._desk.work(self, lambda study: study.experts.budget(budget), done, tr("Merging cases…"))
