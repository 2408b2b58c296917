"""The screen that makes a new study in four steps, beside a preview of what its raters will see."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from enum import IntEnum
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from annotator.base.bundled import templates
from annotator.base.errors import AnnotatorError, InputError
from annotator.base.messages import joined
from annotator.gui.background_jobs import Job
from annotator.gui.lead.ingest.raters_step import RatersStep, check_team, free_study_path
from annotator.gui.lead.setup import template_gallery
from annotator.gui.lead.setup.column_roles import DataForm
from annotator.gui.lead.setup.controls import Table, captioned
from annotator.gui.lead.setup.display_options import DisplayOptionsForm
from annotator.gui.lead.setup.form_with_preview import FormWithPreview, Trial
from annotator.gui.lead.setup.guideline_step import GuidelineStep
from annotator.gui.lead.setup.questions import QuestionsForm
from annotator.gui.lead.setup.unsaved_form import UnsavedFormScreen
from annotator.gui.shell import Handlers, Shell, top_bar
from annotator.gui.widgets.basics import (
    STRETCH,
    Label,
    Picker,
    card,
    clear,
    column,
    row,
    scrolling,
    tip,
)
from annotator.gui.widgets.choice_dialog import ChoiceDialog
from annotator.gui.words import tr
from annotator.model.native import Recognised
from annotator.model.sources import Source, Survey
from annotator.study import Study
from annotator.tables import native, study_preview, study_start

# A study's name goes on to the folder of packets, and runs come in files and folders that are named for their system.
NAME_FOR_RUNS = "agent-runs"
Opened = Callable[[Path, str | None, str], None]  # Given the study, the rater who starts at once, and notices.
Convert = Callable[[Sequence[Path], Recognised, str | None], None]  # Given the files, their format and a template.


class _Step(IntEnum):
    DATA = 0
    QUESTIONS = 1
    GUIDELINE = 2
    RATERS = 3


def _scrolling_step(*parts: QWidget) -> QWidget:
    return scrolling(column(*parts, STRETCH, gap=12, margins=(16, 14)))


class NewStudyScreen(UnsavedFormScreen):
    """The steps Data, Questions, Guideline and Raters, which edit one table of settings and one text."""

    def __init__(
        self,
        shell: Shell,
        paths: Sequence[Path],
        opened: Opened,
        convert: Convert,
        as_ratings: Callable[[Sequence[Path]], None],
    ) -> None:
        """`convert` takes files that are in a benchmark's own format, and `as_ratings` those that hold ratings."""
        super().__init__(shell)
        self._opened = opened
        self._chosen_template = False
        self._started_from: str | None = None  # The template that the table began as.
        self._table_is_edited = False
        self._survey_job: Job | None = None
        self.table: Table = {}
        self._title = ""  # The last title that followed from the questions. Any other is the lead's own.
        self._template_titles = {entry.name: entry.title for entry in template_gallery.entries()}
        self.template = Picker(tr("Template"), [(None, tr("None: my own question")), *self._template_titles.items()])
        self._fitting_templates = row(gap=6)
        self.gallery = template_gallery.Gallery(self._choose_template)
        self._browse = shell.action(tr("Browse"), lambda: self._show_gallery(self.gallery.isHidden()))
        self._picking = card(row((captioned(self.template), 1), column(STRETCH, self._browse)), self._fitting_templates)
        self.template.activated.connect(lambda: self._choose_template(self.template.value))
        self.data = DataForm(shell)
        self.display = DisplayOptionsForm()
        self.questions = QuestionsForm(shell)
        self.guideline = GuidelineStep(shell)
        self._raters = RatersStep(shell, lambda: self.table, self._usual_path)
        self.names = self._raters.names
        self.plan = self._raters.plan
        self.intake_and_care = self._raters.intake_and_care
        steps = {
            tr("Data"): _scrolling_step(self._picking, self.data, self.gallery),
            tr("Questions"): _scrolling_step(self.questions, self.display),
            tr("Guideline"): self.guideline,
            tr("Raters"): _scrolling_step(self._raters),
        }
        self._steps = QStackedWidget()
        self._tabs = [
            shell.action(f"{index + 1}  {title}", partial(self._go_to, index)) for index, title in enumerate(steps)
        ]
        for step in steps.values():
            self._steps.addWidget(step)
        self._back = shell.action(tr("Back"), lambda: self._go_to(self._steps.currentIndex() - 1))
        self.next = shell.button("submit", tr("Next"), "primary")
        self.rate = shell.action(tr("Create and rate"), partial(self._create, rate=True))
        self.editor = FormWithPreview(shell, self._steps, row(self._back, STRETCH, self.rate, self.next), self._trial)
        self.editor.without_tasks = tr("Choose your data to see its first item here, or a template to see a sample.")
        self._as_ratings = shell.action(
            tr("Use it as ratings instead"), lambda: self.before_leaving(partial(as_ratings, self.data.paths))
        )
        self._as_ratings.setToolTip(tip(tr("For a table that people have already rated: shows how well they agree.")))
        cancel = shell.button("close", tr("Cancel"))
        self.setLayout(
            column(
                top_bar(Label(tr("New study"), "strong"), *self._tabs, STRETCH, self._as_ratings, cancel),
                self.notice,
                (self.editor, 1),
                gap=0,
            )
        )

        self.data.chosen.connect(self.setFocus)  # So that Enter is the key of Next.
        self.data.loaded.connect(self._guess)
        self.data.changed.connect(self._fit_to_data)
        self.questions.changed.connect(self._follow_questions)
        self.display.changed.connect(self.questions.follow_fields)
        self.guideline.changed.connect(self._show_guideline)
        self.data.changed.connect(self._keep_template)
        self.names.returnPressed.connect(lambda: shell.run("submit") if self.names.text() else self.setFocus())
        for signal in (
            self.display.changed,
            self.questions.changed,
            self.plan.changed,
            self.intake_and_care.changed,
            self.names.textEdited,
        ):
            signal.connect(self.editor.refresh)
        for form in (self.display, self.questions, self.plan, self.intake_and_care):
            form.changed.connect(self._note_table_edit)
        for signal in (self.guideline.edited, self.names.textEdited, self._raters.browser_chosen):
            signal.connect(self.note_edit)
        self._guess()
        self._go_to(_Step.DATA)
        self._as_ratings.setVisible(bool(paths))  # Also if they cannot be read as items.
        self.data.add(paths)
        self.data.divert = partial(self._divert, convert)

    def _divert(self, convert: Convert, paths: Sequence[Path]) -> bool:
        """Hand files in a benchmark's own format to `convert`, and tell whether they went.

        They go if nothing is chosen yet. Agents' logs also go with a template for them.
        """
        template = self.template.value
        for_agents = template in native.AGENT_TEMPLATES and native.are_agent_logs(paths)
        if self.data.batches or (not for_agents and (self._chosen_template or self.has_unapplied_changes)):
            return False
        recognised = native.recognise(paths)
        if not recognised:
            return False
        if recognised.makes_study:
            self.before_leaving(partial(convert, paths, recognised, template if for_agents else None))
        return recognised.makes_study

    def _show_gallery(self, shown: bool) -> None:
        """Show or hide the gallery. Without data there is room for it, and with data it takes the data's place."""
        self.gallery.setVisible(shown)
        self.data.setVisible(not (shown and self.data.batches))
        self._picking.setVisible(bool(self.data.batches))
        self._browse.set_on(shown)

    def _choose_template(self, name: str | None) -> None:
        """Start over from a template, after asking if that discards edits. The same one again discards nothing."""
        if name == self._started_from or not self._table_is_edited:
            self._start_from(name)
            return
        self.template.choose(self._started_from)
        text = tr("This starts over, so your changes to the questions and the plan would be lost.")
        answers = {tr("Discard"): partial(self.shell.attempt, partial(self._start_from, name))}
        ChoiceDialog(self, tr("Discard your questions?"), text, answers, cancel=tr("Keep editing")).open()

    def _start_from(self, template: str | None) -> None:
        self.template.choose(template)
        if template != self._started_from:
            self.table = {}
            self._table_is_edited = False
        self._keep_template()
        self._guess()

    def _note_table_edit(self) -> None:
        self._table_is_edited = True
        self._keep_template()
        self.note_edit()

    def _keep_template(self) -> None:
        self._chosen_template = True

    def _guess(self) -> None:
        """Guess the template, and the roles of the columns.

        More files change neither the questions nor the template, once the user has touched either.
        """
        batches = self.data.batches
        self.say("")
        if not self._chosen_template:
            self.template.choose(study_start.suggested_template(batches))
        if not (self._chosen_template and self.table):
            self.table = study_start.starting_settings(self.template.value)
            self._started_from = self.template.value
            self._title = self.table.get("title", "")
        self.data.form = study_start.required_form(self.template.value, batches)
        self.data.show_guesses(study_start.with_roles(self.template.value, batches))
        self.gallery.show_chosen(self.template.value)
        self._show_gallery(not batches)
        self._offer_ratings()
        self._fit_to_data()

    def _fit_to_data(self) -> None:
        """Adapt the settings to the columns' roles, and show them in every form."""
        self.table = study_start.fitted(self.template.value, self.table, self.data.batches)
        self._offer_templates()
        for form in (self.questions, self.display, self.plan, self.intake_and_care):
            form.show_table(self.table)
        self._raters.show_path()
        self.plan.show_survey(None)
        self.editor.refresh()
        self._survey()

    def _offer_ratings(self) -> None:
        """Offer to read the data as ratings, in the first step and unless they are folders of media or texts."""
        batches = self.data.batches
        only_folders = bool(batches) and all(path.is_dir() for batch in batches for path in batch.paths)
        in_view = self._steps.currentIndex() == _Step.DATA
        self._as_ratings.setVisible(in_view and bool(self.data.paths) and not only_folders)

    def _offer_templates(self) -> None:
        """Name the templates for the data's images or clips, as long as none is chosen."""
        clear(self._fitting_templates)
        fitting = [] if self.template.value else study_start.templates_for_media(self.data.batches)
        if fitting:
            self._fitting_templates.addWidget(Label(tr("Or try"), "small"))
            for name in fitting:
                choose = partial(self._choose_template, name)
                self._fitting_templates.addWidget(self.shell.action(self._template_titles[name], choose, "link"))
            self._fitting_templates.addStretch(1)

    def _follow_questions(self) -> None:
        """Title the study after its questions, unless the lead has given it a title."""
        if self.table.get("title", self._title) == self._title:
            self._title = study_start.title_for(self.template.value, self.table)
            self.table.pop("title", None)
            if self._title:
                self.table["title"] = self._title
            self.display.show_table(self.table)

    def _show_guideline(self) -> None:
        in_view = self._steps.currentIndex() == _Step.GUIDELINE
        self.editor.preview.show_guideline(self.guideline.text if in_view else None)

    def _survey(self) -> None:
        """Count the whole data in the background. What is wrong with it is said when the study is made."""
        if self._survey_job:
            self._survey_job.drop()
        table = study_start.for_preview(self.table)
        sources = self.data.sources

        def work() -> Survey | None:
            try:
                return study_preview.survey(table, sources) if sources else None
            except AnnotatorError:
                return None

        self._survey_job = self.shell.work.start(self, work, self._surveyed)

    def _surveyed(self, survey: Survey | None) -> None:
        self._raters.data_notice.say(joined(survey.notices) if survey else "")
        self.plan.show_survey(survey)
        self.editor.refresh()

    def _trial(self) -> Trial:
        table = study_start.for_preview(self.table)
        sources = self.data.sources
        if not self.data.batches:
            if not self.template.value:
                return lambda: (study_start.checked(table).form, [])
            sources = [Source(templates()[self.template.value].with_name("items.jsonl"))]
        if self._steps.currentIndex() == _Step.RATERS:
            self.plan.estimate()
        return lambda: study_preview.tasks(table, sources)

    def _usual_path(self) -> Path:
        name = NAME_FOR_RUNS if self.template.value in native.AGENT_TEMPLATES else ""
        return free_study_path(self.data.namesake or Path.home() / "new", name)

    def _require_questions(self) -> None:
        """Go to the questions, and refuse to go on, while one of them is not written."""
        try:
            study_start.require_written(self.table)
        except InputError:
            self._go_to(_Step.QUESTIONS)
            raise

    def _go_to(self, step: int) -> None:
        self.say("")
        if step > _Step.QUESTIONS:
            self._require_questions()
        if step >= _Step.GUIDELINE and self.guideline.show_questions(self.template.value, self.table):
            step = _Step.GUIDELINE
        last = step == _Step.RATERS
        self._steps.setCurrentIndex(step)
        self._show_guideline()
        for number, tab in enumerate(self._tabs):
            tab.set_on(number == step)
        self._back.setVisible(step > _Step.DATA)
        self._offer_ratings()
        self.rate.setVisible(last)
        self.next.set_caption(tr("Create") if last else tr("Next"))
        # In these steps the lead is typing, and Enter belongs to the text.
        is_typing = step in (_Step.QUESTIONS, _Step.GUIDELINE)
        self.next.set_key("Ctrl+Enter" if is_typing else self.shell.keymap.key("submit"))
        self.setFocus()
        if step == _Step.QUESTIONS and not all(question.get("prompt") for question in self.table["questions"]):
            prompts = [box for box in self.questions.findChildren(QLineEdit) if box.isVisible() and not box.text()]
            for box in prompts[:1]:
                box.setFocus()
        elif step == _Step.GUIDELINE:
            self.guideline.take_focus()
        elif last:
            self._raters.offer_browser()
            self.plan.show_table(self.table)
            self.editor.refresh()
            self.names.setFocus()

    def _next(self) -> None:
        if self._steps.currentIndex() < _Step.RATERS:
            self._go_to(self._steps.currentIndex() + 1)
        else:
            self._create(rate=False)

    def _create(self, *, rate: bool) -> None:
        self._require_questions()
        names = self._raters.team
        table = deepcopy(self.table)
        sources = self.data.sources
        path = self._raters.path
        self.say("")
        self.names.setFocus()
        if rate and not (names and sources):
            raise InputError(tr("To rate at once, choose data and name the raters, yourself first."))
        if sources:
            check_team(names, table)
        guideline = self.guideline.text
        in_browser = self._raters.in_browser

        def work() -> list[str]:
            with Study.building(path, table, guideline=guideline) as study:
                notices = study.add_sources(sources).notices
                if in_browser:
                    study.post.use_browser()
                if names and sources:
                    return notices + study.assign(names).notices
                return notices

        self.shell.work.start(
            self,
            work,
            lambda notices: self._opened(path, names[0] if rate else None, joined(notices)),
            tr("Creating the study…"),
        )

    def take_files(self, paths: list[Path]) -> bool:
        if any(path.suffix in (".study", ".packet") for path in paths):
            return False
        self._go_to(_Step.DATA)
        self.data.add(paths)
        return True

    def press(self, key: str) -> bool:
        return self.guideline.editor.press(key) or self.editor.preview.press(key)

    def handlers(self) -> Handlers:
        return self.editor.preview.handlers() | {"submit": self._next, "open": self.data.ask}

    def release(self) -> None:
        self.editor.release()
        if self._survey_job:
            self._survey_job.drop()
