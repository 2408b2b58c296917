"""The Assign tab, on which the lead gives cases to experts and limits their number. Experts never see its filters."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QHideEvent

from annotator.base.messages import joined
from annotator.gui.lead.packets.folders import PacketFolders
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.setup.controls import NumberBox
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, card, column, row, scrolling, text_box
from annotator.gui.words import REASONS, tr, trn
from annotator.model.cases import Case
from annotator.model.experts import Budgeted, Merges
from annotator.model.item_search import Filter
from annotator.study import Study


def _describe_merges(merges: Merges) -> str:
    return trn(
        "{n} case is merged without an expert, {drawn} by a draw.",
        "{n} cases are merged without an expert, {drawn} by a draw.",
        merges.cases,
        drawn=f"{merges.drawn:,}",
    )


def _write_packet(study: Study, name: str, folder: Path, cases: list[Case]) -> str:
    """Write an expert's packet, and return what to tell the lead."""
    sent = study.experts.packet(name, folder, cases=cases)
    if len(sent.files) > 1:
        summary = tr("Wrote {n} packets in {folder}. Each stands alone.", n=len(sent.files), folder=folder)
        return joined([summary, *sent.notices])
    return " ".join(str(sent).splitlines())


def _read(study: Study) -> tuple[list[Case], dict[str, list[str]], Merges]:
    return study.cases(), study.metadata_values(), study.experts.merged()


class AssignPage(Page):
    """Filters the open cases, gives them to an expert, and limits their number."""

    needs_overview = False
    counts_cases = True

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        shell = context.shell
        self._cases: list[Case] = []
        self._chosen: list[Case] = []
        self._metadata: dict[str, list[str]] = {}
        self._merges = Merges(0, 0)
        self._state = Line(role="muted")
        self._merged_items = shell.action(tr("Show items"), self._show_merged, "link")
        self._reason = Picker(tr("Reason"))
        self._question = Picker(tr("Question"))
        self._key = Picker(tr("Metadata"))
        self._value = Picker(tr("Value"))
        self._assignee = Picker(tr("Given to"))
        self._pickers = (self._reason, self._question, self._key, self._value, self._assignee)
        self._key.activated.connect(self._offer_values)
        for picker in self._pickers:
            picker.activated.connect(lambda: shell.attempt(self._select))
        self._matching = shell.action("", self._show_chosen, "link")
        self._name = text_box(tr("Expert’s name"))
        self._budget = NumberBox(tr("Most open cases"), 0, 0)
        self._name.setMaximumWidth(220)
        self._name.returnPressed.connect(lambda: shell.attempt(self._give))
        self._budget.setFixedWidth(110)
        self._set_limit = shell.action(tr("Limit to 0"), lambda: self._limit(int(self._budget.number)))
        self._budget.valueChanged.connect(
            lambda: self._set_limit.set_caption(tr("Limit to {n}", n=f"{self._budget.number:,}"))
        )
        self._lift = shell.action(tr("Remove the limit"), lambda: self._limit(None))
        giving = card(
            row(Label(tr("Assign cases to an expert"), "heading"), self._matching, STRETCH, gap=12),
            Label(tr("A case that is given to no one is open to every expert."), "muted", wrap=True),
            row(*((picker, 1) for picker in self._pickers)),
            row(
                (self._name, 100),
                shell.action(tr("Assign them"), self._give, "primary"),
                shell.action(tr("Assign and create a packet…"), self._send),
                shell.action(tr("Unassign them"), lambda: self._assign(None)),
                STRETCH,
            ),
            gap=10,
        )
        words = tr("Keep only the most doubtful cases. The rest are merged from the raters’ answers, and marked so.")
        limiting = card(
            row(Label(tr("Limit the number of cases"), "heading"), self._state, self._merged_items, STRETCH, gap=12),
            Label(words, "muted", wrap=True),
            row(self._budget, self._set_limit, self._lift, STRETCH),
            gap=10,
        )
        self._body = scrolling(column(giving, limiting, STRETCH, gap=12, margins=(20, 16)))
        self.setLayout(column(self._body))
        self._merged_items.hide()
        self._lift.hide()

    def load(self) -> None:
        self._body.setEnabled(False)
        self._matching.set_caption(tr("Reading the cases…"))
        self.read(_read, lambda result: self._show(*result))

    def _show(self, cases: list[Case], metadata: dict[str, list[str]], merges: Merges) -> None:
        self._merges = merges
        state = trn("{n} case is open.", "{n} cases are open.", len(cases))
        self._state.setText(f"{state} {_describe_merges(merges)}" if merges.cases else state)
        self._merged_items.setVisible(bool(merges.cases))
        self._lift.setVisible(bool(merges.cases))
        self._budget.setValue(len(cases))
        self.context.count_cases(len(cases))
        self._offer(cases, metadata)

    def hideEvent(self, event: QHideEvent) -> None:
        """Empty the filters: an expert may use the next tab, and metadata can name a system."""
        if not event.spontaneous():
            self.stale = True
            for picker in self._pickers:
                picker.offer([])

    def _offer(self, cases: list[Case], metadata: dict[str, list[str]]) -> None:
        self._cases = cases
        self._metadata = metadata
        reasons = {reason for case in cases for reason in case.brief.reasons}
        questions = self.context.study.form.questions
        experts = sorted({case.expert for case in cases if case.expert})
        offers: dict[Picker, list[tuple[object, str]]] = {
            self._reason: [(None, tr("Any reason")), *(entry for entry in REASONS.items() if entry[0] in reasons)],
            self._question: [
                (None, tr("Any question")),
                *((name, question.prompt) for name, question in questions.items()),
            ],
            self._key: [(None, tr("Any metadata")), *((key, key) for key in metadata)],
            self._assignee: [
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
        self._value.offer([(value, value) for value in self._metadata.get(self._key.value, [])], self._value.value)
        self._value.setVisible(self._key.value is not None)

    def _select(self) -> None:
        self._chosen = self.context.study.experts.cases(
            reason=self._reason.value,
            question=self._question.value,
            where={} if self._key.value is None else {self._key.value: self._value.value},
            expert=self._assignee.value,
            among=self._cases,
        )
        self._matching.set_caption(trn("{n} case matches", "{n} cases match", len(self._chosen)))

    def _show_chosen(self) -> None:
        self.context.show_items(Filter(items=frozenset(case.item for case in self._chosen), about=tr("Chosen cases")))

    def _show_merged(self) -> None:
        self.context.show_items(Filter(items=frozenset(self._merges.items), about=tr("Merged without an expert")))

    def _expert_name(self) -> str:
        """Return the expert's name as typed. If there is none, ask for it."""
        name = self._name.text().strip()
        if not name:
            self._name.setFocus()
            self.context.say(tr("Name the expert who gets these cases."), "warn")
        return name

    def _give(self) -> None:
        if name := self._expert_name():
            self._assign(name)

    def _send(self) -> None:
        name = self._expert_name()
        if not name:
            return
        chosen = self._chosen
        folders = PacketFolders(self.context)
        for folder in self.shell.ask_folder(self, tr("The folder for the expert’s packet"), folders.last_used):
            folders.last_used = folder
            self.context.write(
                self, tr("Writing the packet…"), partial(_write_packet, name=name, folder=folder, cases=chosen)
            )

    def _assign(self, name: str | None) -> None:
        """Give the chosen cases to an expert, or take them back if `name` is None."""

        def done(number: int) -> None:
            self.context.changed()
            assigned = trn("Gave {n} case to {name}.", "Gave {n} cases to {name}.", number, name=name)
            self.context.say(assigned if name else trn("Took back {n} case.", "Took back {n} cases.", number), "good")

        chosen = self._chosen
        self.context.work(self, lambda study: study.experts.give(chosen, name), done, tr("Giving out the cases…"))

    def _limit(self, budget: int | None) -> None:
        """Set the budget of cases, or lift it if `budget` is None."""

        def done(result: Budgeted) -> None:
            self.context.changed()
            words = [trn("{n} case is open.", "{n} cases are open.", result.open)]
            over_budget = budget is not None and result.open > budget
            if over_budget:
                words.append(tr("That is over the limit: audits, flags and requests cannot be merged."))
            if result.merged.cases:
                words.append(_describe_merges(result.merged))
            self.context.say(" ".join(words), "warn" if over_budget else "good")

        self.context.work(self, lambda study: study.experts.budget(budget), done, tr("Merging cases…"))
