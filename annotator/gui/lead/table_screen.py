"""The screen for a table of ratings with no study: its agreement, its results and its report."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QLineEdit, QStackedWidget, QVBoxLayout, QWidget

from annotator.base.errors import (
    AnnotatorError,
    InputError,
    LevelNeededError,
    OrderNeededError,
    OrientationNeededError,
    SetsOrLabelsError,
)
from annotator.base.messages import joined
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
from annotator.gui.words import retold, tr
from annotator.model.results import TableAgreement
from annotator.model.settings import Level
from annotator.model.sources import Layout, RatingTableOptions
from annotator.tables import (
    FROM_ZERO,
    NO_PART,
    NO_RUN,
    Analysis,
    NoRatersError,
    analyse,
    label_table,
    measure_table,
    rating_columns,
    write_labels,
)

_ROLES = {
    "item": tr("Item"),
    "rater": tr("Rater"),
    "value": tr("Rating"),
    "question": tr("Question"),
    "system": tr("System"),
    "run": tr("Run"),
    "part": tr("Part"),
    "left": tr("One system of a pair"),
    "right": tr("The other system"),
    "winner": tr("Winner"),
}

_LAYOUTS = {
    Layout.LONG.value: tr("A row for each rating"),
    Layout.RATER_COLUMNS.value: tr("A column for each rater"),
    Layout.RATER_ROWS.value: tr("A row for each rater"),
}
_VIEWS = {tr("In depth"): AgreementDetailsView, tr("Systems"): SystemsView, tr("LLM judges"): JudgesView}


def title_of(paths: Sequence[Path]) -> str:
    """Name one file or folder of ratings, or the first of several."""
    if len(paths) == 1:
        return paths[0].absolute().name
    return tr("{name} with {number} more", name=paths[0].name, number=len(paths) - 1)


class RatingColumns(QVBoxLayout):
    """The controls that say how a table of ratings is read, and which column is which."""

    def __init__(
        self, shell: Shell, paths: Sequence[Path], changed: Callable[[], object], **extra_pickers: tuple[str, Picker]
    ) -> None:
        super().__init__()
        self._paths = paths
        self.reading = FileOptionsForm()
        self.pickers = {role: Picker(caption) for role, caption in _ROLES.items()}
        self._raters = text_box(tr("Raters’ columns, with commas"), hint=tr("If each rater has one"))
        self._items = text_box(tr("Item’s columns, with commas"), hint=tr("If there are several"))
        self._values = text_box(tr("Ratings’ columns, with commas"), hint=tr("If each question has one"))
        self._recode = text_box(tr("Recode the values"), hint=tr("Such as: 0=left, 1=right, skip="))
        boxes = self._raters, self._items, self._values, self._recode
        for box in boxes:
            box.editingFinished.connect(partial(self._call_if_edited, box, changed))
        grid = QGridLayout()
        self.layout_picker = Picker(tr("Layout"), [(None, tr("As recognised")), *_LAYOUTS.items()])
        pickers = [self.layout_picker, *self.pickers.values()]
        captions = [tr("Layout"), *_ROLES.values()]
        for caption, picker in extra_pickers.values():
            captions.append(caption)
            pickers.append(picker)
        captions += [box.accessibleName() for box in boxes]
        for number, (caption, control) in enumerate(zip(captions, (*pickers, *boxes), strict=True)):
            grid.addLayout(column(Label(caption, "caption"), control, gap=4), *divmod(number, 4))
            grid.setColumnStretch(number % 4, 1)
        for picker in pickers:
            picker.activated.connect(lambda: changed())
        self.reading.changed.connect(self._offer_columns)
        self.reading.changed.connect(changed)
        options = shell.action(tr("Options"), lambda: self.reading.setVisible(self.reading.isHidden()), "link")
        self._notes = Label(wrap=True)
        self._notes.hide()
        self.addLayout(column(grid, self._notes, row(options, STRETCH), self.reading))
        self.reading.hide()
        self._offer_columns()

    @staticmethod
    def _call_if_edited(box: QLineEdit, changed: Callable[[], object]) -> None:
        if box.isModified():
            box.setModified(False)
            changed()

    def _offer_columns(self) -> None:
        try:
            names = rating_columns(self._paths, **self.reading.options)
        except AnnotatorError:  # Reading the whole table says what is wrong.
            names = []
            self.reading.show()
        for role, picker in self.pickers.items():
            choices = [(name, name) for name in names]
            if role == "run":
                choices.insert(0, (NO_RUN, tr("No runs")))
            if role == "part":
                from_zero = [(name + FROM_ZERO, tr("{column}, counted from 0", column=name)) for name in names]
                choices = [(NO_PART, tr("No parts")), *choices, *from_zero]
            picker.offer([(None, tr("As recognised")), *choices])

    @property
    def options(self) -> RatingTableOptions:
        """How the table is to be read."""
        recode = {}
        for entry in filter(None, map(str.strip, self._recode.text().split(","))):
            written, equals, meant = entry.partition("=")
            if not equals:
                raise InputError(tr("“{entry}” lacks an equals sign. Write it as 0=left.", entry=entry))
            recode[written.strip()] = meant.strip()
        return {**self.reading.options, "layout": self.layout_picker.value, "recode": recode or None}

    @property
    def named(self) -> dict[str, str]:
        """The columns that the user named, by role."""
        named = {role: picker.value for role, picker in self.pickers.items()}
        for role, box in (("raters", self._raters), ("item", self._items), ("value", self._values)):
            named[role] = box.text().strip() or named.get(role)
        return {role: name for role, name in named.items() if name}

    def show_notes(self, notes: Sequence[str]) -> None:
        """Show what was understood, left out or taken as missing."""
        self._notes.setText("\n".join(map(retold, notes)))
        self._notes.setVisible(bool(notes))

    def show_recognised(self, columns: dict[str, str]) -> None:
        """Show which column was recognised for each role that the user left open."""
        self._raters.setPlaceholderText(columns.get("raters", tr("If each rater has one")))
        for role, picker in self.pickers.items():
            if not picker.value:
                picker.setItemText(
                    0, tr("{column} (recognised)", column=columns[role]) if role in columns else tr("None")
                )


class LevelQuestion(QWidget):
    """Asks whether numbers are points of a scale, or in which order labels stand, and takes the answer."""

    def __init__(self, shell: Shell, chosen: Callable[[Level], object]) -> None:
        super().__init__()
        self.text = Label(wrap=True)
        self.order = text_box(tr("Order of the labels"), hint=tr("The lowest first, with commas"))
        self.order.returnPressed.connect(partial(chosen, Level.ORDINAL))
        self._for_numbers: list[QWidget] = [
            shell.action(tr("Points of a scale"), partial(chosen, Level.ORDINAL), "primary"),
            shell.action(tr("Measurements"), partial(chosen, Level.INTERVAL)),
        ]
        self._for_words = [self.order, shell.action(tr("Use this order"), partial(chosen, Level.ORDINAL), "primary")]
        self._for_sets = shell.action(tr("Sets of labels"), partial(chosen, Level.MASI))
        unordered = shell.action(tr("Unordered labels"), partial(chosen, Level.NOMINAL))
        self.order.setMinimumWidth(360)
        answers = row(*self._for_words, *self._for_numbers, self._for_sets, unordered, STRETCH)
        self.setLayout(column(card(self.text, answers, role="next"), margins=(20, 8)))
        self.hide()

    def ask(self, text: str, *, for_order: bool, for_sets: bool = False) -> None:
        """Show a question, with the controls that answer it."""
        self.text.setText(text)
        for control in self._for_numbers:
            control.setVisible(not (for_order or for_sets))
        self._for_sets.setVisible(for_sets)
        for control in self._for_words:
            control.setVisible(for_order)
        self.show()


class LayoutQuestion(QWidget):
    """Asks whether the raters are the rows or the columns of a matrix."""

    def __init__(self, shell: Shell, chosen: Callable[[Layout], object]) -> None:
        super().__init__()
        self.text = Label(wrap=True)
        layouts = Layout.RATER_ROWS, Layout.RATER_COLUMNS
        answers = [shell.action(_LAYOUTS[layout], partial(chosen, layout)) for layout in layouts]
        self.setLayout(column(card(self.text, row(*answers, STRETCH), role="next"), margins=(20, 8)))
        self.hide()


class TableScreen(Screen):
    """A table of ratings, with a tab for each kind of result."""

    def __init__(self, shell: Shell, paths: Sequence[Path], as_items: Callable[[], None]) -> None:
        super().__init__(shell)
        self._paths = paths
        self._cards = column(gap=12)
        self._job: Job | None = None
        levels = [
            (level.value, words) for level, words in agreement.LEVELS.items() if level.has_alpha and not level.of_pairs
        ]
        self.level = Picker(tr("Level"), [(None, tr("As recognised")), *levels])
        self.question = LevelQuestion(shell, self._choose_level)
        self._needed: LevelNeededError | OrderNeededError | None = None
        self._layout_question = LayoutQuestion(shell, self._choose_layout)
        self._has_labels = False  # Some question was measured as unordered labels.
        self._method = agreement.method_picker()
        self.columns = RatingColumns(
            shell, paths, self._measure, level=(tr("Level"), self.level), method=(tr("Interval"), self._method)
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
        self._report.source = paths[0]
        self._views = {title: view_class(shell, None) for title, view_class in _VIEWS.items()} | {
            tr("Report"): self._report
        }
        self._tabs = [
            shell.action(title, partial(self._go_to, index))
            for index, title in enumerate((tr("Agreement"), *self._views))
        ]
        bar = top_bar(
            Line(title_of(paths), "strong"),
            *self._tabs,
            STRETCH,
            shell.action(tr("Use it as items instead"), as_items),
            shell.button("close"),
        )
        self._pages.addWidget(scrolling(body))
        for view in self._views.values():
            self._pages.addWidget(view)
        self.setLayout(column(bar, self.notice, self._layout_question, self.question, (self._pages, 1), gap=0))
        self._go_to(0)
        self._measure()

    def _go_to(self, number: int) -> None:
        """Show a tab. The table is analysed when the first tab needs it."""
        self._pages.setCurrentIndex(number)
        for index, tab in enumerate(self._tabs):
            tab.set_on(index == number)
        view = self._pages.currentWidget()
        self._ask_if_needed()
        if not isinstance(view, View) or self._analysis_job in self.shell.work.jobs:
            return
        if self._job in self.shell.work.jobs or not view.isEnabled():
            return  # Measuring agreement finds out whether the level is needed, and comes back here.
        if self._analysis is None:
            named = self.columns.named
            level = self._named_level()
            read_options = self.columns.options
            self._analysis_job = self.shell.work.start(
                self, lambda: analyse(self._paths, columns=named, level=level, **read_options), self._take_analysis
            )
        elif view.analysis is not self._analysis:
            view.show_analysis(self._analysis)

    def _ask_if_needed(self) -> None:
        """Show the open question above each tab that waits for its answer. Systems can be ranked at any level."""
        page = self._pages.currentWidget()
        for_order = isinstance(self._needed, OrderNeededError)
        waits = self._needed is not None and (for_order or not isinstance(page, SystemsView))
        waits = waits or not self._layout_question.isHidden()
        takes_order = self._has_labels or self.question.order.text().strip()
        if isinstance(page, View):
            page.setEnabled(not waits)
        if self._needed and waits:
            for_sets = isinstance(self._needed, SetsOrLabelsError)
            self.question.ask(retold(self._needed), for_order=for_order, for_sets=for_sets)
        elif self.level.value == Level.ORDINAL and takes_order and not isinstance(page, View):
            self.question.ask(tr("The labels, from the lowest to the highest:"), for_order=True)
        else:
            self.question.hide()

    def _named_level(self) -> str | None:
        """Return the level that is chosen, with the order of the labels if one was typed."""
        level: str | None = self.level.value
        order = self.question.order.text().strip()
        return f"{level}:{order}" if level == Level.ORDINAL and order else level

    def _choose_level(self, level: Level) -> None:
        self.level.choose(level.value)
        self._measure()

    def _choose_layout(self, layout: Layout) -> None:
        self.columns.layout_picker.choose(layout.value)
        self._measure()

    def _take_analysis(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.columns.show_recognised(dict(analysis.columns))
        self.columns.show_notes(analysis.notes)
        self._go_to(self._pages.currentIndex())

    def _measure(self) -> None:
        """Measure agreement with the columns as they are chosen now, and forget the earlier analysis."""
        self.release()
        self._analysis = None
        self._report.wait()
        self.say("")
        clear(self._cards)
        self._layout_question.hide()
        self.columns.show_notes(())
        columns = self.columns.named
        level = self._named_level()
        method = self._method.value
        read_options = self.columns.options

        def measure() -> TableAgreement | AnnotatorError:
            try:
                return measure_table(self._paths, columns, level, method, **read_options)
            except AnnotatorError as error:
                return error

        self._needed = None
        self._has_labels = False
        self._ask_if_needed()
        self._job = self.shell.work.start(self, measure, self._show)

    def _show(self, measured: TableAgreement | AnnotatorError) -> None:
        if isinstance(measured, TableAgreement):
            self._has_labels = any(question.level is Level.NOMINAL for question in measured.questions)
            self.columns.show_recognised(dict(measured.columns))
            self.columns.show_notes(measured.notes)
            for widget in agreement.details(measured.questions):
                self._cards.addWidget(widget)
        elif isinstance(measured, LevelNeededError | OrderNeededError):
            self._needed = measured
        elif isinstance(measured, OrientationNeededError):
            self._layout_question.text.setText(retold(measured))
            self._layout_question.show()
        elif isinstance(measured, NoRatersError):
            self._cards.addWidget(card(Label(retold(measured), wrap=True)))
            if not self.columns.named:  # It was just opened, and has nothing else to show.
                self._pages.setCurrentWidget(self._views[tr("Systems")])
        elif not isinstance(self._pages.currentWidget(), View):
            raise measured
        self._go_to(self._pages.currentIndex())

    def _save_labels(self) -> None:
        columns = self.columns.named
        merging = self._merging.value
        read_options = self.columns.options
        # Among the raters' files, the labels would be read as one more rater's.
        source = self._paths[0].absolute() if len(self._paths) == 1 else self._paths[0].absolute().parent
        proposal = source.parent / f"{source.stem}-labels.csv"
        path = self.shell.ask_new_file(self, tr("Save the labels"), proposal)
        if not path:
            return

        def save() -> list[str]:
            labelled = label_table(self._paths, columns, merging, **read_options)
            write_labels(labelled.rows, path, replace=True)
            return labelled.notes

        def saved(notes: list[str]) -> None:
            self.say(retold(joined([tr("Wrote {path}.", path=path), *notes])), "good")

        self.shell.work.start(self, save, saved, tr("Exporting…"))

    def release(self) -> None:
        for job in (self._job, self._analysis_job):
            if job:
                job.drop()
        self._analysis_job = None
        for view in self._views.values():
            view.release()
