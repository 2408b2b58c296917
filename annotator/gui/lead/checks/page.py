"""The Checks tab: what would unblind raters or waste their time, with a remedy for each finding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QAbstractButton, QLayout, QWidget

from annotator.gui.lead.page import Page, PageContext, empty
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, pill, row, scrolling, tip
from annotator.gui.widgets.short_ids import shorten_id
from annotator.gui.words import retold, tr, trn
from annotator.model.findings import Applied, Fault, Finding, Remedy
from annotator.model.item_search import Filter

_EXAMPLES = 3
_ID_WIDTH = 240  # At most.
# For each remedy: its button's caption, its mark once applied, and its effect.
_REMEDIES = {
    Remedy.MASK: (tr("Mask the words"), tr("Masked"), tr("Raters get other words. The original is kept.")),
    Remedy.LEVEL: (tr("Level the media"), tr("Levelled"), tr("Raters get media of one form. The originals are kept.")),
    Remedy.REENCODE: (
        tr("Re-encode the media"),
        tr("Re-encoded"),
        tr("Raters get the same pixels or samples in one encoding. The originals are kept."),
    ),
    Remedy.EXCLUDE: (tr("Exclude"), tr("Excluded"), tr("The items get no tasks.")),
    Remedy.ACCEPT: (tr("Accept"), tr("Accepted"), tr("Nothing changes, and you are not told again.")),
}


def _effect(finding: Finding, remedy: Remedy) -> str:
    """Say what a remedy does about a finding."""
    if remedy is Remedy.EXCLUDE and finding.kind in (Fault.DUPLICATE, Fault.NEAR_DUPLICATE, Fault.SPLIT_OVERLAP):
        return tr("The items get no tasks. Of duplicates, the first stays.")
    _, _, effect = _REMEDIES[remedy]
    return effect


def _beside_their_effects(buttons: Sequence[QWidget]) -> QLayout:
    """Give each remedy's button a line of its own, with what it does."""
    width = max(button.sizeHint().width() for button in buttons)
    for button in buttons:
        button.setFixedWidth(width)
    return column(*(row(button, (Line(button.accessibleDescription(), "small"), 1)) for button in buttons), gap=6)


@dataclass(frozen=True)
class Waiting:
    """What the findings stopped, and the caption of the button that goes on with it."""

    caption: str
    action: Callable[[], None]
    heeds_every_finding: bool = False  # Or only those that block sending.


class CheckPage(Page):
    """Shows a card for each finding, and the remedies that were applied."""

    needs_overview = False

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._cards = column(gap=12)
        self.waiting: Waiting | None = None
        self.setLayout(column(scrolling(column((self._cards, 1), margins=(20, 16)))))

    def load(self) -> None:
        clear(self._cards)
        self._cards.addWidget(empty(tr("Checking the items…"), ""))
        self.read(
            lambda study: (study.checks.find(), study.checks.applied(), study.checks.hidden()),
            lambda result: self.show_findings(*result),
        )

    def stop_waiting(self) -> None:
        """Stop offering what the findings held up."""
        self.waiting = None
        self.stale = True

    def _go_on(self, waiting: Waiting) -> None:
        self.stop_waiting()
        waiting.action()

    def show_findings(self, findings: list[Finding], applied: list[Applied], hidden: Sequence[str] = ()) -> None:
        """Show the findings, under a card that says whether tasks can go out."""
        clear(self._cards)
        self.stale = False
        leaks = sum(finding.unblinds for finding in findings)
        headline = tr("Nothing is left to deal with")
        detail = tr("No leak, duplicate or private detail is open.")
        if findings:
            headline = trn("{n} finding to look at", "{n} findings to look at", len(findings))
            detail = tr("None of them gives a system away.")
        is_blocked = any(finding.blocks for finding in findings)
        if is_blocked:
            detail = tr("The guideline is for other questions, which keeps all tasks from going out.")
        if any(finding.kind is Fault.KEY for finding in findings):
            detail = tr("Keys or tokens would go to raters, which keeps all tasks from going out.")
        if leaks:
            detail = trn(
                "{n} of them could tell raters which system they judge, and keeps all tasks from going out.",
                "{n} of them could tell raters which system they judge, and keep all tasks from going out.",
                leaks,
            )
        heading = row((column(Label(headline, "heading"), Label(detail, "muted", wrap=True), gap=4), 1))
        has_primary_button = False
        if self.waiting and not is_blocked:
            go_on = partial(self._go_on, self.waiting)
            if findings and self.waiting.heeds_every_finding:
                heading.addWidget(self.shell.action(tr("{action} anyway", action=self.waiting.caption), go_on))
            else:
                heading.addWidget(self.shell.action(self.waiting.caption, go_on, "primary"))
                has_primary_button = True
        if (safe := sum(bool(finding.safe_remedy) for finding in findings)) > 1:
            heading.addWidget(self._safe_remedies_button(safe, "plain" if has_primary_button else "primary"))
            has_primary_button = True
        self._cards.addWidget(card(heading, role="next"))
        for system, choice in self.context.placing.held_up.items():
            words = Label(tr("The work that you chose for {system} has not gone out.", system=system), wrap=True)
            self._cards.addWidget(card(row((words, 1), self.shell.action(tr("Back to its budget…"), choice.reopen))))
        for finding in findings:
            self._cards.addWidget(self._finding_card(finding, first=finding is findings[0] and not has_primary_button))
        if hidden:
            self._cards.addWidget(self._hidden_card(hidden))
        if applied:
            self._cards.addWidget(card(Label(tr("Dealt with"), "heading"), *map(self._applied_row, applied)))
        self._cards.addStretch(1)
        for button in self.findChildren(QAbstractButton):
            button.installEventFilter(self)

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """Drop the second click of a double click. By then the first has put another card under the pointer."""
        return event.type() == QEvent.Type.MouseButtonDblClick

    def _safe_remedies_button(self, number: int, look: str) -> QWidget:
        button = self.shell.action(tr("Apply {n} safe remedies", n=number), self._apply_safe_remedies, look)
        effect = tr("Masks and re-encodes. No item is excluded, no finding is accepted, and the originals are kept.")
        button.setToolTip(tip(effect))
        button.setAccessibleDescription(effect)
        return button

    def _finding_card(self, finding: Finding, *, first: bool) -> QWidget:
        examples = []
        ids = [item for item, _ in finding.examples[:_EXAMPLES]]
        measure = self.fontMetrics().horizontalAdvance
        for item, excerpt in finding.examples[:_EXAMPLES]:
            name = Line(shorten_id(item, ids, lambda text: measure(text) <= _ID_WIDTH), "muted")
            name.setFixedWidth(min(max(map(measure, ids)), _ID_WIDTH) + 8)
            examples.append(row(name, (Line(excerpt), 1)))
        buttons: list[QWidget] = []
        if not finding.items:
            of_title = finding.kind is Fault.TEMPLATE_TITLE
            edit = partial(self.shell.run, "page_settings" if of_title else "page_guideline")
            caption = tr("Change the title") if of_title else tr("Edit the guideline")
            buttons.append(self.shell.action(caption, edit, "primary" if first else "plain"))
        for remedy in finding.remedies:
            caption, _, _ = _REMEDIES[remedy]
            effect = _effect(finding, remedy)
            look = "primary" if first and not buttons else "plain"
            button = self.shell.action(caption, partial(self._apply, finding, remedy), look)
            button.setToolTip(tip(effect))
            button.setAccessibleDescription(effect)
            buttons.append(button)
        wanted = Filter(items=frozenset(finding.items), about=tr("found by the check"))
        showing = trn("Show {n} item", "Show {n} items", len(finding.items))
        link = self.shell.action(showing, partial(self.context.show_items, wanted), "link")
        if finding.items:
            choices = _beside_their_effects(buttons)
        else:
            choices = row(*buttons, STRETCH)
            link.hide()
        marks = [pill(tr("Could unblind"), "warn")] if finding.unblinds else []
        return card(
            row((Label(retold(finding.message), "strong", wrap=True), 1), *marks),
            column(*examples, gap=4),
            row((choices, 1), column(STRETCH, link)),
            gap=10,
        )

    def _hidden_card(self, sentences: Sequence[str]) -> QWidget:
        change = self.shell.action(tr("Change"), partial(self.shell.run, "page_settings"), "link")
        heading = row((Label(tr("Hidden from raters"), "heading"), 1), change)
        return card(heading, *(Label(sentence, "muted", wrap=True) for sentence in sentences))

    def _applied_row(self, applied: Applied) -> QWidget:
        undo = self.shell.action(tr("Undo"), partial(self._undo, applied), "link")
        _, mark, _ = _REMEDIES[applied.remedy]
        widget = QWidget()
        widget.setLayout(row(pill(mark, "good"), (Line(retold(applied.message)), 1), undo))
        return widget

    def _apply(self, finding: Finding, remedy: Remedy) -> None:
        self.context.write(self, tr("Applying the remedy…"), lambda study: study.checks.remedy(finding, remedy))

    def _apply_safe_remedies(self) -> None:
        self.context.write(self, tr("Applying the remedies…"), lambda study: study.checks.remedy_safely())

    def _undo(self, applied: Applied) -> None:
        self.context.write(self, tr("Undoing the remedy…"), lambda study: study.checks.undo(applied))
