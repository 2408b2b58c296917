"""Who has consented, and what they answered on the intake form."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from annotator.gui.lead.page import Page
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, check_box, clear, column, row, scrolling
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import retold, tr
from annotator.model.intake import Enrolled
from annotator.study import Study


class IntakeView(QWidget):
    def __init__(self, page: Page, back: Callable[[], object]) -> None:
        super().__init__()
        self._page = page
        shell = page.shell
        self._table = column()
        self._nameless = check_box(tr("Under the pseudonyms of reports and releases"))
        top = row(
            shell.action(tr("← All raters"), back, "link"), Label(tr("Consent and intake"), "heading"), STRETCH, gap=12
        )
        words = tr("These answers are in no export, report or release. They leave the study only by this button.")
        saving = row(
            (Label(words, "small", wrap=True), 1), self._nameless, shell.action(tr("Save as CSV…"), self._save), gap=12
        )
        self.setLayout(column(scrolling(column(card(top, self._table, saving, gap=12), STRETCH, margins=(20, 16)))))

    def load(self) -> None:
        self._page.desk.work(self, lambda study: study.panel.enrolled(), self._show)

    def _show(self, found: list[Enrolled]) -> None:
        clear(self._table)
        intake = self._page.desk.study.form.intake
        header = tr("Rater"), tr("Consented") * bool(intake.consent), *intake.questions, ""
        rows: list[tuple[str | QWidget, ...]] = [
            (
                Line(one.rater),
                (one.consented or "")[:10],
                *(Line((one.answers or {}).get(name, "")) for name in intake.questions),
                retold(one.standing).capitalize(),
            )
            for one in found
        ]
        self._table.addLayout(grid(header, rows, (2, int(bool(intake.consent)), *[2] * len(intake.questions), 2)))

    def _save(self) -> None:
        desk = self._page.desk
        proposal = desk.study.path.absolute().with_name(f"{desk.study.path.stem}-intake.csv")
        if path := desk.shell.ask_new_file(self, tr("Save the intake answers"), proposal):
            nameless = self._nameless.isChecked()

            def work(study: Study) -> str:
                study.panel.write_intake(path, pseudonyms=nameless, replace=True)
                return tr("The answers are saved in {path}.", path=path)

            desk.write(self._page, tr("Saving…"), work)
