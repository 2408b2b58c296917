"""Hours worked by each rater, as a table to pay from."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from annotator.base.errors import InputError
from annotator.gui.lead.page import Page
from annotator.gui.lead.setup.controls import NumberBox, captioned
from annotator.gui.widgets.basics import STRETCH, Label, card, clear, column, row, scrolling, text_box
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import retold, tr, trn
from annotator.lead.raters.hours_records import COUNTED, PayTerms, Worked
from annotator.study import Study

_LISTED = 100


def _remarks(one: Worked) -> str:
    said = [tr("Set aside")] * one.set_aside + [tr("Two people?")] * one.shared
    return " · ".join(said + [trn("{n} without a time", "{n} without a time", one.untimed)] * bool(one.untimed))


class HoursView(QWidget):
    def __init__(self, page: Page, back: Callable[[], object]) -> None:
        super().__init__()
        self._page = page
        shell = page.shell
        self._table = column()
        self._asked = 0
        self._rate = NumberBox(tr("Rate for an hour"), 0, 0, decimals=2)
        self._rate.setSpecialValueText(tr("None"))
        self._rate.valueChanged.connect(self.load)
        self._since, self._until = (
            text_box(name, hint=tr("Such as 2026-03-31")) for name in (tr("First day"), tr("Last day"))
        )
        for box in (self._since, self._until):
            box.editingFinished.connect(self.load)
        self._total = Label(role="muted")
        top = row(
            shell.action(tr("← All raters"), back, "link"),
            Label(tr("Hours worked"), "heading"),
            self._total,
            STRETCH,
            gap=12,
        )
        terms = row(
            *((captioned(one), 1) for one in (self._rate, self._since, self._until)),
            column(STRETCH, shell.action(tr("Save as CSV…"), partial(self._save, ".csv"))),
            column(STRETCH, shell.action(tr("Save for Excel…"), partial(self._save, ".xlsx"))),
        )
        sheet = card(top, terms, Label(retold(COUNTED), "small", wrap=True), self._table, gap=12)
        self.setLayout(column(scrolling(column(sheet, STRETCH, margins=(20, 16)))))

    def _terms(self) -> PayTerms:
        since = self._since.text().strip()
        until = self._until.text().strip()
        return PayTerms(rate=self._rate.number or None, since=since or None, until=until or None)

    def load(self) -> None:
        terms = self._terms()
        self._asked = self._asked + 1

        def work(study: Study) -> list[Worked] | str:
            try:
                return study.panel.worked(**terms)
            except InputError as error:
                return str(error)

        self._page.desk.work(self, work, partial(self._show, self._asked))

    def _show(self, asked: int, found: list[Worked] | str) -> None:
        if asked != self._asked:
            return
        clear(self._table)
        self._total.clear()
        if isinstance(found, str):
            self._table.addWidget(Label(retold(found), "problem", wrap=True))
            return
        if not found:
            self._table.addWidget(Label(tr("No work was collected for this period."), "muted"))
            return
        paid = found[0].rate is not None
        hours = f"{sum(one.hours for one in found):,.2f}"
        total = trn("{hours} hours by {n} rater.", "{hours} hours by {n} raters.", len(found), hours=hours)
        due = tr("To pay: {pay}.", pay=f"{sum(one.pay or 0 for one in found):,.2f}")
        self._total.setText(f"{total} {due * paid}")
        header = (
            tr("Rater"),
            tr("Hours"),
            tr("Pay") * paid,
            tr("Tasks"),
            tr("Practice"),
            tr("Skips"),
            tr("Revisions"),
            "",
        )
        rows = (
            (
                " · ".join(filter(None, (one.rater, one.name))),
                f"{one.hours:,.2f}",
                "" if one.pay is None else f"{one.pay:,.2f}",
                *(f"{number:,}" for number in (one.tasks, one.practice, one.skips, one.revisions)),
                _remarks(one),
            )
            for one in found[:_LISTED]
        )
        self._table.addLayout(grid(header, rows, (3, 1, int(paid), 1, 1, 1, 1, 2)))
        if more := len(found[_LISTED:]):
            self._table.addWidget(
                Label(trn("The saved table has {n} more.", "The saved table has {n} more.", more), "muted")
            )

    def _save(self, suffix: str) -> None:
        desk = self._page.desk
        terms = self._terms()
        proposal = desk.study.path.absolute().with_name(f"{desk.study.path.stem}-hours{suffix}")
        if path := desk.shell.ask_new_file(self, tr("Save the hours"), proposal):

            def work(study: Study) -> str:
                study.panel.write_hours(path, replace=True, **terms)
                return tr("The hours are saved in {path}.", path=path)

            desk.write(self._page, tr("Saving…"), work)
