"""The screen for a table of ratings with no study: its agreement, its results and its report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QStackedWidget, QVBoxLayout

from annotator.base.errors import AnnotatorError
from annotator.gui.background_jobs import Job
from annotator.gui.lead.analysis import agreement
from annotator.gui.lead.analysis.agreement_details import AgreementDetailsView
from annotator.gui.lead.analysis.judges import JudgesView
from annotator.gui.lead.analysis.systems import SystemsView
from annotator.gui.lead.report.page import ReportView
from annotator.gui.lead.result_views import View
from annotator.gui.lead.setup.file_options import FileOptionsForm
from annotator.gui.shell import Screen, Shell, top_bar
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, card, clear, column, row, scrolling, text_box
from annotator.gui.words import tr
from annotator.model.results import TableAgreement
from annotator.tables import Analysis, analyse, inspect, label_table, measure_table, write_labels

_ROLES = {
    "item": tr("Item"),
    "rater": tr("Rater"),
    "value": tr("Rating"),
    "question": tr("Question"),
    "system": tr("System"),
    "left": tr("One system of a pair"),
    "right": tr("The other system"),
    "winner": tr("Winner"),
}


_VIEWS = {tr("In depth"): AgreementDetailsView, tr("Systems"): SystemsView, tr("Judges"): JudgesView}


class RatingColumns(QVBoxLayout):
    """The controls that say how a table of ratings is read, and which column is which."""

    def __init__(
        self, shell: Shell, path: Path, changed: Callable[[], object], **extra_pickers: tuple[str, Picker]
    ) -> None:
        super().__init__()
        self._path = path
        self.reading = FileOptionsForm()
        self.pickers = {role: Picker(caption) for role, caption in _ROLES.items()}
        self._raters = text_box(tr("Raters’ columns, with commas"), hint=tr("If each rater has one"))
        self._raters.editingFinished.connect(changed)
        grid = QGridLayout()
        pickers = list(self.pickers.values())
        captions = list(_ROLES.values())
        for caption, picker in extra_pickers.values():
            captions.append(caption)
            pickers.append(picker)
        captions.append(self._raters.accessibleName())
        for number, (caption, control) in enumerate(zip(captions, (*pickers, self._raters), strict=True)):
            grid.addLayout(column(Label(caption, "caption"), control, gap=4), *divmod(number, 4))
            grid.setColumnStretch(number % 4, 1)
        for picker in pickers:
            picker.activated.connect(lambda: changed())
        self.reading.changed.connect(self._offer_columns)
        self.reading.changed.connect(changed)
        options = shell.action(tr("Options"), lambda: self.reading.setVisible(self.reading.isHidden()), "link")
        self.addLayout(column(grid, row(options, STRETCH), self.reading))
        self.reading.hide()
        self._offer_columns()

    def _offer_columns(self) -> None:
        try:
            batch = inspect([self._path], skip_bad=True, **self.reading.options)[0]
            names = [source_column.name for source_column in batch.columns]
        except AnnotatorError:  # Reading the whole table says what is wrong.
            names = []
            self.reading.show()
        for picker in self.pickers.values():
            picker.offer([(None, tr("As recognised")), *((name, name) for name in names if "." not in name)])

    @property
    def named(self) -> dict[str, str]:
        """The columns that the user named, by role."""
        named = {role: picker.value for role, picker in self.pickers.items()} | {"raters": self._raters.text().strip()}
        return {role: name for role, name in named.items() if name}

    def show_recognised(self, columns: dict[str, str]) -> None:
        """Show which column was recognised for each role that the user left open."""
        self._raters.setPlaceholderText(columns.get("raters", tr("If each rater has one")))
        for role, picker in self.pickers.items():
            if not picker.value:
                picker.setItemText(
                    0, tr("{column} (recognised)", column=columns[role]) if role in columns else tr("None")
                )


class TableScreen(Screen):
    """A table of ratings, with a tab for each kind of result."""

    def __init__(self, shell: Shell, path: Path, as_items: Callable[[], None]) -> None:
        super().__init__(shell)
        self._path = path
        self._cards = column(gap=12)
        self._job: Job | None = None
        levels = [
            (level.value, words) for level, words in agreement.LEVELS.items() if level.has_alpha and not level.of_pairs
        ]
        self.level = Picker(tr("Level"), [(None, tr("As recognised")), *levels])
        self._method = agreement.method_picker()
        self.columns = RatingColumns(
            shell, path, self._measure, level=(tr("Level"), self.level), method=(tr("Interval"), self._method)
        )
        self._merging = Picker(tr("Labels by"), [("majority", tr("Majority")), ("dawid-skene", tr("Dawid-Skene"))])
        self._merging.setMinimumWidth(160)
        words = tr("One for each item. Dawid-Skene weighs each rater by their record. A tie is drawn, and marked so.")
        heading = column(Label(tr("Labels"), "heading"), Label(words, "muted", wrap=True), gap=4)
        labels = card(row((heading, 1), self._merging, shell.action(tr("Save as…"), self._save_labels)))
        body = column(
            card(Label(tr("Columns"), "heading"), self.columns), self._cards, labels, STRETCH, gap=12, margins=(20, 16)
        )
        self._analysis: Analysis | None = None
        self._analysis_job: Job | None = None
        self._pages = QStackedWidget()
        self._report = ReportView(shell, None)
        self._report.source = path
        self._views = {title: view_class(shell, None) for title, view_class in _VIEWS.items()} | {
            tr("Report"): self._report
        }
        self._tabs = [
            shell.action(title, partial(self._go_to, index))
            for index, title in enumerate((tr("Agreement"), *self._views))
        ]
        bar = top_bar(
            Line(path.name, "strong"),
            *self._tabs,
            STRETCH,
            shell.action(tr("Use it as items instead"), as_items),
            shell.button("close"),
        )
        self._pages.addWidget(scrolling(body))
        for view in self._views.values():
            self._pages.addWidget(view)
        self.setLayout(column(bar, self.notice, (self._pages, 1), gap=0))
        self._go_to(0)
        self._measure()

    def _go_to(self, number: int) -> None:
        """Show a tab. The table is analysed when the first tab needs it."""
        self._pages.setCurrentIndex(number)
        for index, tab in enumerate(self._tabs):
            tab.set_on(index == number)
        view = self._pages.currentWidget()
        if not isinstance(view, View) or self._analysis_job in self.shell.work.jobs:
            return
        if self._analysis is None:
            named = self.columns.named
            level = self.level.value
            read_options = self.columns.reading.options
            self._analysis_job = self.shell.work.start(
                self, lambda: analyse(self._path, columns=named, level=level, **read_options), self._take_analysis
            )
        elif view.analysis is not self._analysis:
            view.show_analysis(self._analysis)

    def _take_analysis(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._go_to(self._pages.currentIndex())

    def _measure(self) -> None:
        """Measure agreement with the columns as they are chosen now, and forget the earlier analysis."""
        self.release()
        self._analysis = None
        self._report.wait()
        self.say("")
        clear(self._cards)
        columns = self.columns.named
        level = self.level.value
        method = self._method.value
        read_options = self.columns.reading.options
        self._job = self.shell.work.start(
            self, lambda: measure_table(self._path, columns, level, method, **read_options), self._show
        )

    def _show(self, table_agreement: TableAgreement) -> None:
        self.columns.show_recognised(dict(table_agreement.columns))
        for widget in agreement.details(table_agreement.questions):
            self._cards.addWidget(widget)

    def _save_labels(self) -> None:
        columns = self.columns.named
        merging = self._merging.value
        read_options = self.columns.reading.options
        proposal = self._path.absolute().with_name(f"{self._path.stem}-labels.csv")
        if path := self.shell.ask_new_file(self, tr("Save the labels"), proposal):
            self.shell.work.start(
                self,
                lambda: write_labels(label_table(self._path, columns, merging, **read_options)[1], path, replace=True),
                lambda _: self.say(tr("Wrote {path}.", path=path), "good"),
                tr("Exporting…"),
            )

    def release(self) -> None:
        for job in (self._job, self._analysis_job):
            if job:
                job.drop()
        self._analysis_job = None
        for view in self._views.values():
            view.release()
