"""The screen that makes a study from a benchmark's own files, from agents' logs, or from a Label Studio project."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

from annotator.base.errors import AnnotatorError, InputError
from annotator.base.messages import joined
from annotator.gui.lead.ingest.new_study import NAME_FOR_RUNS, Opened
from annotator.gui.lead.ingest.raters_step import check_team, free_study_path
from annotator.gui.lead.raters.page import parse_names
from annotator.gui.lead.setup.controls import Table, captioned
from annotator.gui.lead.setup.form_with_preview import FormWithPreview, Trial
from annotator.gui.lead.setup.plan import PlanForm
from annotator.gui.lead.setup.unsaved_form import UnsavedFormScreen
from annotator.gui.shell import Handlers, Shell, top_bar
from annotator.gui.widgets.basics import (
    STRETCH,
    Label,
    Line,
    Picker,
    card,
    check_box,
    clear,
    column,
    frame,
    row,
    scrolling,
    text_box,
)
from annotator.gui.words import retold, tr
from annotator.model.native import Recognised
from annotator.model.tasks import Task
from annotator.questions.form import Form
from annotator.study import Study
from annotator.tables import native

_NAME_FOR_OUTPUTS = "outputs"


def _study_name(data: Path, tried: native.Tried) -> str:
    """Return a name for the study that is no system's, or "" if the data's own name will do."""
    if tried.has_agent_runs:
        return NAME_FOR_RUNS
    stem = data.absolute().stem.casefold()
    systems = (system.casefold() for system in tried.survey.systems)
    return _NAME_FOR_OUTPUTS if any(system in stem or stem in system for system in systems) else ""


class ConvertScreen(UnsavedFormScreen):
    """Shows what was understood of the files, beside a preview of their tasks."""

    def __init__(
        self,
        shell: Shell,
        paths: Sequence[Path],
        recognised: Recognised,
        opened: Opened,
        as_table: Callable[[], None],
        template: str | None = None,
    ) -> None:
        super().__init__(shell)
        self._paths = list(paths)
        self._opened = opened
        self._study_path = free_study_path(paths[0], _NAME_FOR_OUTPUTS)  # Until the systems are known.
        self._path_is_chosen = False
        self._template = template  # Until the lead chooses, it follows from the data.
        self._tried: list[native.Tried] = []
        self._table: Table = {}
        self._earlier_plan: Table = {}  # As it was before the files were read again.
        self._labels = Picker(
            tr("The labels that come with the data"),
            [
                ("gold", tr("Are the known answers (gold), hidden from raters")),
                ("rater", tr("Count as one more rater, to compare with")),
            ],
        )
        self._judged = Picker(tr("Raters judge"))
        self._judged_choice = frame("", captioned(self._judged))
        self._judged_choice.hide()
        self._outside = check_box(tr("Allow media from outside the data’s folder"))
        self._encoding = text_box(tr("Encoding"), hint=tr("Detected"))
        self._system = text_box(tr("The system that wrote the outputs"), hint=tr("As the files say"))
        self._options = frame("", column(captioned(self._system), captioned(self._encoding)))
        self._options.hide()
        options = shell.action(tr("Options"), lambda: self._options.setVisible(self._options.isHidden()), "link")
        self.names = text_box(tr("Raters, with commas"), hint=tr("Such as: Ana, Ben. They can also be named later."))
        self.plan = PlanForm(shell, lambda: len(parse_names(self.names.text())))
        self.plan.hide()
        self._file = Line(str(self._study_path), "muted")
        self._understood = column(Label(retold(recognised.found), wrap=True), Label(tr("Reading the data…"), "muted"))
        self._labels_choice = frame("", captioned(self._labels))
        place = row(
            Label(tr("Saved as"), "caption"), (self._file, 1), shell.action(tr("Change…"), self._ask_study_path, "link")
        )
        forms = column(
            card(
                Label(recognised.name, "heading"),
                self._judged_choice,
                self._understood,
                row(options, STRETCH),
                self._options,
            ),
            card(self._labels_choice, captioned(self.names), self._outside, place, gap=10),
            self.plan,
            Label(
                tr("The questions and the guideline can be changed under Setup, once the study is created."),
                "small",
                wrap=True,
            ),
            STRETCH,
            gap=12,
            margins=(16, 14),
        )
        self._labels_choice.setVisible(recognised.has_labels)
        footer = row(
            shell.action(tr("Match the columns myself"), partial(self.before_leaving, as_table), "link"),
            STRETCH,
            shell.action(tr("Create and rate"), partial(self._create, rate=True)),
            shell.button("submit", tr("Create"), "primary"),
        )
        self.editor = FormWithPreview(shell, scrolling(forms), footer, self._trial)
        self.editor.tried.connect(self._show_understood)
        bar = top_bar(Label(tr("New study"), "strong"), STRETCH, shell.button("close", tr("Cancel")))
        self.setLayout(column(bar, self.notice, (self.editor, 1), gap=0))
        self._labels.activated.connect(self.editor.refresh)
        self._judged.activated.connect(self._choose_template)
        self._outside.toggled.connect(self.editor.refresh)
        self._encoding.editingFinished.connect(self._read_again)
        self._system.editingFinished.connect(self._read_again)
        self.names.returnPressed.connect(lambda: shell.run("submit") if self.names.text() else self.setFocus())
        for signal in (self.names.textEdited, self.plan.changed):
            signal.connect(lambda: self.shell.attempt(self.plan.estimate))
        for signal in (self.names.textEdited, self.plan.changed, self._labels.activated, self._judged.activated):
            signal.connect(self.note_edit)
        self.editor.refresh()

    def take_focus(self) -> None:
        self.names.setFocus()

    def _read_again(self) -> None:
        if self._encoding.isModified() or self._system.isModified():
            self._system.setModified(False)
            self._encoding.setModified(False)
            self._start_over()

    def _choose_template(self) -> None:
        self._template = self._judged.value
        # This is only for outputs that are judged one at a time.
        self._table.get("plan", {}).pop("max_raters", None)
        self._start_over()

    def _start_over(self) -> None:
        self._earlier_plan = self._table.get("plan", self._earlier_plan)
        self._table = {}  # Its options followed from the earlier reading.
        self.editor.refresh()

    def _trial(self) -> Trial:
        """Return the work that converts the files on trial. It leaves its whole result in `_tried`."""
        labels_as = self._labels.value
        outside = self._outside.isChecked()
        encoding = self._encoding.text().strip() or None
        system = self._system.text().strip() or None
        template = self._template
        tried: list[native.Tried] = []
        self._tried = tried

        def work() -> tuple[Form, list[Task]]:
            tried.append(
                native.tried(
                    self._paths,
                    labels_as=labels_as,
                    outside_media=outside,
                    encoding=encoding,
                    system=system,
                    template=template,
                )
            )
            return tried[0].form, tried[0].tasks

        return work

    def _show_understood(self) -> None:
        clear(self._understood)
        for tried in self._tried:
            added = tried.added
            if tried.has_agent_runs:
                self._labels_choice.hide()  # Their verdicts are metadata, and never gold.
                self._show_templates(tried)
            if not self._path_is_chosen:
                self._study_path = free_study_path(self._paths[0], _study_name(self._paths[0], tried))
                self._file.setText(str(self._study_path))
            if not self._table:
                self._table = deepcopy(dict(tried.settings))
                self._table["plan"] = self._earlier_plan or self._table.get("plan", {})
            self.plan.show_table(self._table)
            self.plan.show_survey(tried.survey)
            self.plan.estimate()
            self.plan.show()
            self._understood.addWidget(Label(added.counts(tr("It holds")), "strong", wrap=True))
            for sentence in (*added.understood, *added.notices):
                self._understood.addWidget(Label(retold(sentence), wrap=True))

    def _show_templates(self, tried: native.Tried) -> None:
        """Offer the ways to judge agents' runs. A comparison needs two systems."""
        is_paired = tried.settings["outputs"]["show"] == "pair"
        templates = [("agent-success", tr("Each run by itself")), ("step-review", tr("Each step of a run"))]
        if is_paired or len(tried.survey.systems) > 1:
            templates.append(("agent-comparison", tr("Two runs side by side")))
        self._judged.offer(templates, self._template or ("agent-comparison" if is_paired else "agent-success"))
        self._judged_choice.show()

    def _ask_study_path(self) -> None:
        if path := self.shell.ask_new_file(self, tr("Where to keep the study"), self._study_path):
            self._study_path = path
            self._path_is_chosen = True
            self._file.setText(str(path))

    def _create(self, *, rate: bool = False) -> None:
        path = self._study_path
        names = parse_names(self.names.text())
        table = deepcopy(self._table)
        self.say("")
        if rate and not names:
            self.names.setFocus()
            raise InputError(tr("To rate at once, name the raters, yourself first."))
        if table:
            check_team(names, table)
        labels_as = self._labels.value
        outside = self._outside.isChecked()
        encoding = self._encoding.text().strip() or None
        system = self._system.text().strip() or None
        template = self._template

        def work() -> tuple[str | None, str]:
            """Make the study. Return the rater who starts at once, if any, and the notices."""
            Study.convert(
                path,
                *self._paths,
                labels_as=labels_as,
                outside_media=outside,
                encoding=encoding,
                system=system,
                template=template,
            )
            with Study.open(path) as study:
                try:
                    if table:
                        edited = {key: table[key] for key in ("plan", "outputs") if key in table}
                        study.configure(study.settings | edited)
                    notices = study.assign(names).notices if names else []
                    return names[0] if rate else None, joined(notices)
                except AnnotatorError as error:  # The study stands, and its raters can be named there.
                    return None, str(error)

        self.shell.work.start(self, work, lambda result: self._opened(path, *result), tr("Creating the study…"))

    def press(self, key: str) -> bool:
        return self.editor.preview.press(key)

    def handlers(self) -> Handlers:
        return self.editor.preview.handlers() | {"submit": self._create}

    def release(self) -> None:
        self.editor.release()
