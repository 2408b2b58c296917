"""Writes labels, judgments or items to a file, as a table or in another tool's format."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.setup.controls import captioned
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, check_box, column, frame, row
from annotator.gui.widgets.lists import EntryList
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import retold, tr, trn
from annotator.lead.export.records import Export, Exported, offered
from annotator.model.cases import Status
from annotator.model.reports import Overview

_FORMATS = {
    ".csv": tr("CSV"),
    ".jsonl": tr("JSON Lines"),
    ".xlsx": tr("Excel"),
    ".parquet": tr("Parquet"),
    ".json": tr("JSON"),
}
_FIRST = ("labels", "judgments", "items")


def _untick(box: QCheckBox, _on: bool = False) -> None:
    box.setChecked(False)


class ExportPage(Page):
    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        self._unsettled = Notice()
        self._missing = 0
        self.listed = EntryList(tr("What to export"), lambda one: (retold(one.caption), retold(one.summary)))
        self.listed.selectionModel().currentChanged.connect(lambda: self._show())
        self.listed.activated.connect(lambda: self.shell.attempt(self._export))
        self._title = Label(role="heading")
        self._summary = Label(role="muted", wrap=True)
        self._format = Picker(tr("Format"))
        self._question = Picker(tr("Question"))
        self._asking = frame("", captioned(self._question))
        self._wide = check_box(tr("Wide"))
        self._history = check_box(tr("With every earlier revision"))
        for box, other in ((self._wide, self._history), (self._history, self._wide)):
            box.clicked.connect(partial(_untick, other))
        warning = tr("These files name the systems. Keep them from the raters until the study is over.")
        choices = card(
            self._title,
            self._summary,
            row((captioned(self._format), 1), (self._asking, 2)),
            column(self._wide, self._history, gap=0),
            self._unsettled,
            row((Label(warning, "small", wrap=True), 1), self.shell.button("submit", tr("Save as…"), "primary")),
            gap=12,
        )
        kinds = card(self.listed)
        kinds.setFixedWidth(440)
        self.setLayout(row(kinds, (column(choices, STRETCH), 1), gap=12, margins=(20, 16)))

    def load(self) -> None:
        form = self.desk.study.form
        fitting = offered(form.questions.values(), form.fields)
        fitting.sort(key=lambda one: _FIRST.index(one.name) if one.name in _FIRST else len(_FIRST))
        self.listed.fill(fitting, self.listed.currentIndex().row())

    def take_focus(self) -> None:
        self.listed.setFocus()

    def _show(self) -> None:
        export: Export | None = self.listed.current
        if export is None:
            return
        form = self.desk.study.form
        self._title.setText(retold(export.caption))
        self._summary.setText(retold(export.summary))
        suffixes = sorted(export.suffixes, key=lambda one: one != ".csv")
        self._format.offer(((one, _FORMATS.get(one, one)) for one in suffixes), self._format.value)
        names = export.questions(form.questions.values(), form.fields)
        every = [] if export.one_question else [(None, tr("All questions"))]
        self._question.offer([*every, *((name, form.questions[name].prompt) for name in names)])
        self._asking.setVisible(len(names) > 1)
        wide = tr("A column for each rater") if export.history else tr("A column for each question")
        self._wide.setText(wide)
        self._wide.setAccessibleName(wide)
        self._wide.setVisible(export.wide)
        self._history.setVisible(export.history)
        words = trn(
            "{n} label is pending or unresolved, and has no value yet.",
            "{n} labels are pending or unresolved, and have no value yet.",
            self._missing,
        )
        self._unsettled.say(words if self._missing and export.name not in ("items", "judgments") else "")

    def show_overview(self, overview: Overview) -> None:
        self._missing = sum(overview.labels.get(status, 0) for status in (Status.PENDING, Status.UNRESOLVED))
        if self.listed.current:
            question = self._question.value
            self._show()
            self._question.choose(question)

    def _export(self) -> None:
        export = self.listed.current
        place = self.desk.study.path.absolute()
        question = self._question.value
        wide = export.wide and self._wide.isChecked()
        history = export.history and self._history.isChecked()
        proposal = place.with_name(f"{place.stem}-{export.name}{self._format.value}")
        if path := self.shell.ask_new_file(self, tr("Export"), proposal):
            agreed = path.exists()  # The dialog asked about this file, and about none beside it.
            self.desk.work(
                self,
                lambda study: study.export(
                    export.name, path, replace=agreed, wide=wide, history=history, question=question
                ),
                lambda written: self._done(export, path, written),
                tr("Exporting…"),
            )

    def _done(self, export: Export, path: Path, written: Exported) -> None:
        self.say("\n".join(map(retold, (written.sentence(export, path), *written.notices))), "good")

    def handlers(self) -> Handlers:
        return {"submit": self._export}
