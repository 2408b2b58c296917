"""The report: what it still lacks, saving and opening it, and the parts to paste into a paper."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSaveFile, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.lead.analysis import judge_forms
from annotator.gui.lead.page import PageContext
from annotator.gui.lead.report import options
from annotator.gui.lead.report.options import ChosenReportOptions, Offered
from annotator.gui.lead.result_views import View, ViewPage
from annotator.gui.lead.setup.column_roles import data_kinds
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, clear, column, frame, pill, row, scrolling
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import retold, tr, trn
from annotator.lead.report.records import Report, ReportTable
from annotator.model.judges import Verdicts
from annotator.model.study_details import Declared, as_form
from annotator.tables import Analysis

_NAMED = 5  # Of the missing facts.


def _make(
    chosen: ChosenReportOptions, facts: Path | None, offer: bool, analysis: Analysis
) -> tuple[Report, Offered | None] | str:
    """Or else why not, such as for a setting that was mistyped."""
    try:
        return analysis.report(facts=facts, **chosen.options(analysis)), chosen.offered(analysis) if offer else None
    except AnnotatorError as error:
        return str(error)


class ReportView(View):
    """For a table it is a tab like the others."""

    def __init__(self, shell: Shell, desk: PageContext | None) -> None:
        super().__init__(shell, desk)
        self.source = desk.study.path if desk else Path("ratings")  # The report is proposed beside it.
        self.saved: Path | None = None
        self._facts: Path | None = None
        self._report: Report | None = None
        self._chosen = ChosenReportOptions()
        self._notice = Notice(closable=True)
        self._cards = column(gap=12)
        self._open = shell.action(tr("Open it"), self._open_saved)
        self._form = Picker(tr("Copy as"), [("latex", tr("LaTeX")), ("markdown", tr("Markdown"))])
        self._form.setMinimumWidth(130)
        self._form.activated.connect(lambda: self._report and self.show_report(self._report))
        words = tr("One web page for a reviewer, with raters under pseudonyms. A browser prints it as a PDF.")
        heading = column(Label(tr("The report"), "heading"), Label(words, "muted", wrap=True), gap=4)
        self._saver = shell.action(tr("Save the report…"), self._save, "primary")
        self._controls = column(gap=12)
        self._intake = column()
        self._lacking = column()
        self._options = frame("", column(frame("rule"), self._controls, gap=12))
        options = shell.action(tr("Options"), self._toggle_options, "link")
        top = card(row((heading, 1), options, self._open, self._saver, gap=12), self._options, gap=12)
        pasting = row(Label(tr("For your paper"), "heading"), STRETCH, Label(tr("Tables as"), "muted"), self._form)
        body = column(top, self._intake, self._lacking, pasting, self._cards, STRETCH, gap=12, margins=(20, 16))
        self.setLayout(column(self._notice, (scrolling(body), 1), gap=0))
        self._open.hide()
        self._options.hide()
        self.wait()

    def wait(self) -> None:
        """Figures that may be out of date must not be copied."""
        self._report = None
        self._saver.setEnabled(False)
        self._options.setEnabled(False)
        clear(self._lacking)
        clear(self._cards)
        self._cards.addWidget(Label(tr("Writing the methods paragraph and the tables…"), "muted"))

    def refresh(self) -> None:
        self._try(self._chosen, self._facts)

    def _try(self, chosen: ChosenReportOptions, facts: Path | None) -> None:
        """A choice is kept only if the report can be made with it."""

        def done(made: tuple[Report, Offered | None] | str) -> None:
            if isinstance(made, str):
                self._refused(made, new=(chosen, facts) != (self._chosen, self._facts))
                return
            self._chosen = chosen
            self._facts = facts
            self.show_report(made[0])
            self._offer(made[1])

        self.wait()
        self.compute(partial(_make, chosen, facts, not self._options.isHidden()), done)

    def _refused(self, why: str, *, new: bool) -> None:
        if new:
            self._notice.say(retold(why))
        elif (
            self._chosen != ChosenReportOptions() or self._facts
        ):  # The study, the columns or a file has changed under them.
            self._notice.say(tr("{why} The options are back to the usual ones.", why=retold(why)))
            self._chosen = ChosenReportOptions()
            self._facts = None
        else:
            clear(self._cards)
            self._cards.addWidget(card(Label(retold(why), wrap=True), role="warn"))
            return
        self.refresh()

    def _choose(self, chosen: ChosenReportOptions) -> None:
        self._notice.say("")
        self._try(chosen, self._facts)

    def _toggle_options(self) -> None:
        self._options.setVisible(self._options.isHidden())
        if self.analysis and not self._options.isHidden():
            self.refresh()

    def _offer(self, offered: Offered | None) -> None:
        clear(self._controls)
        self._options.setEnabled(True)
        if offered is None:
            return
        for group in options.groups(offered, self._chosen, self._choose):
            self._controls.addWidget(group)
        if not self.desk:
            self._controls.addLayout(row(self.shell.action(tr("Add a file of verdicts…"), self._ask_verdicts), STRETCH))
        elif not self._controls.count():
            self._controls.addWidget(
                Label(tr("There are no results by system, and no judges, to choose for."), "muted")
            )

    def _ask_verdicts(self) -> None:
        def take(added: Verdicts) -> None:
            clear(self._intake)
            others = (one for one in self._chosen.verdicts if (one.table, one.judge) != (added.table, added.judge))
            self._choose(replace(self._chosen, verdicts=(*others, added)))

        if path := self.shell.ask_file(self, tr("Choose a file of verdicts"), data_kinds()):
            clear(self._intake)
            self._intake.addWidget(judge_forms.verdicts_card(self.shell, path, take, partial(clear, self._intake)))

    def show_report(self, report: Report) -> None:
        self._report = report
        self._saver.setEnabled(True)
        clear(self._lacking)
        clear(self._cards)
        self._lacking.addWidget(self._missing(report))
        methods = Label(report.methods, wrap=True)
        methods.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        latex = self._copier(tr("Copy as LaTeX"), tr("Methods"), report.methods_latex)
        title = Label(tr("Methods"), "strong")
        self._cards.addWidget(
            card(row(title, STRETCH, latex, self._copier(tr("Copy"), tr("Methods"), report.methods)), methods)
        )
        self._cards.addWidget(card(*map(self._table, report.tables), gap=6))

    def _missing(self, report: Report) -> QWidget:
        if not report.missing:
            return card(
                row(
                    pill(tr("✓ Complete"), "good"),
                    Label(tr("You have given every fact that the report asks for.")),
                    STRETCH,
                )
            )
        named = ", ".join(map(retold, report.missing[:_NAMED]))
        rest = len(report.missing) - _NAMED
        words = trn("{names}, and {n} more.", "{names}, and {n} more.", rest, names=named) if rest > 0 else f"{named}."
        title = trn(
            "{n} fact that only you know is marked as missing",
            "{n} facts that only you know are marked as missing",
            len(report.missing),
        )
        if self.desk:
            ways = [self.shell.action(tr("Give them on the Protocol page"), partial(self.shell.run, "page_protocol"))]
        else:
            ways = [
                self.shell.action(tr("Save a form to fill in…"), self._save_form),
                self.shell.action(tr("Read them from a file…"), self._ask_facts),
            ]
        return card(
            row((column(Label(title, "strong", wrap=True), Label(words, wrap=True), gap=4), 1), *ways, gap=12),
            role="warn",
        )

    def _table(self, table: ReportTable) -> QWidget:
        source = QPlainTextEdit(getattr(table, self._form.value))
        source.setReadOnly(True)
        source.setAccessibleName(table.title)
        source.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        source.setFixedHeight(220)
        show = self.shell.action(tr("Show"), lambda: source.setVisible(source.isHidden()), "link")
        rows = Label(trn("{n} row", "{n} rows", len(table.rows)), "muted")
        copy = self._copier(tr("Copy"), table.title, source.toPlainText())
        made = QWidget()
        made.setLayout(column(row((Label(table.title, wrap=True), 1), rows, show, copy, gap=12), source))
        source.hide()
        return made

    def _copier(self, caption: str, what: str, text: str) -> QWidget:
        def copy() -> None:
            QApplication.clipboard().setText(text)
            self._notice.say(tr("Copied: {what}.", what=what), "good")

        button = self.shell.action(caption, copy)
        button.setAccessibleName(f"{caption}: {what}")
        return button

    def _save_form(self) -> None:
        proposal = self.source.absolute().with_name(f"{self.source.stem}-facts.toml")
        if path := self.shell.ask_new_file(self, tr("Save a form for the facts"), proposal):
            file = QSaveFile(str(path))
            if (
                file.open(QSaveFile.OpenModeFlag.WriteOnly)
                and file.write(as_form(Declared()).encode())
                and file.commit()
            ):
                self._notice.say(
                    tr("Wrote {path}. Fill it in with a text editor, then read it here.", path=path), "good"
                )
            else:
                self._notice.say(
                    tr("{path} could not be written: {why}. Choose another place.", path=path, why=file.errorString())
                )

    def _ask_facts(self) -> None:
        if path := self.shell.ask_file(self, tr("Facts for the report"), "*.toml"):
            self._notice.say("")
            self._try(self._chosen, path)

    def _save(self) -> None:
        analysis = self.analysis
        chosen = self._chosen
        facts = self._facts
        proposal = self.source.absolute().with_name(f"{self.source.stem}-report.html")
        if analysis and (path := self.shell.ask_new_file(self, tr("Save the report"), proposal)):
            agreed = path.exists()
            self.shell.work.start(
                self,
                lambda: analysis.report(path, replace=agreed, facts=facts, **chosen.options(analysis)),
                partial(self._was_saved, path),
                tr("Writing the report…"),
            )

    def _was_saved(self, path: Path, report: Report) -> None:
        self.saved = path
        self._open.show()
        self.show_report(report)
        self._notice.say(tr("Wrote {path}.", path=path), "good")
        if self.desk:  # The history has a new entry.
            self.desk.changed(but=self.parent())

    def _open_saved(self) -> None:
        if not (self.saved and self.saved.is_file()):
            self._notice.say(tr("{path} is no longer there. Save the report again.", path=self.saved))
        elif not QDesktopServices.openUrl(QUrl.fromLocalFile(self.saved)):
            self._notice.say(tr("No browser would open it. Open {path} yourself.", path=self.saved))


class ReportPage(ViewPage):
    view: ReportView

    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk, ReportView)

    def load(self) -> None:
        self.view.wait()
        super().load()
