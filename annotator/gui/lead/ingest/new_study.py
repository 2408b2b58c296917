"""A new study in three steps, beside what its raters will see."""

import os
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QStackedWidget

from annotator.base.bundled import templates
from annotator.base.errors import AnnotatorError, InputError
from annotator.gui.background_jobs import Job
from annotator.gui.lead.raters.page import names_in
from annotator.gui.lead.setup import template_gallery
from annotator.gui.lead.setup.column_roles import DataForm
from annotator.gui.lead.setup.controls import Table, captioned
from annotator.gui.lead.setup.display_options import ShowingForm
from annotator.gui.lead.setup.form_with_preview import FormWithPreview, Trial
from annotator.gui.lead.setup.intake_and_care import PeopleForm
from annotator.gui.lead.setup.plan import PlanForm
from annotator.gui.lead.setup.questions import QuestionsForm
from annotator.gui.shell import Handlers, Screen, Shell, top_bar
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, card, column, row, scrolling, text_box
from annotator.gui.words import tr
from annotator.model.sources import Source, Survey
from annotator.study import Study
from annotator.tables import column_detection, native, study_preview, template_settings

Opened = Callable[[Path, str | None, str], None]  # Given the study, the rater who starts at once, and notices.


def check_team(names: Sequence[str], table: Table) -> None:
    if names and len(names) < (overlap := table["plan"].get("overlap", 2)):
        raise InputError(
            tr("The plan asks for {n} raters for each unit. Name that many, or lower the number.", n=overlap)
        )


def free_name(data: Path) -> Path:
    """For a study beside its data, or else in the user's home."""
    first = data.absolute() if os.access(data.absolute().parent, os.W_OK) else Path.home() / data.name
    names = (first.with_name(f"{first.stem}{f'-{n}' if n > 1 else ''}.study") for n in range(1, 10**4))
    return next(path for path in names if not path.exists())


class NewStudyScreen(Screen):
    def __init__(
        self, shell: Shell, paths: Sequence[Path], opened: Opened, convert: Callable[[Sequence[Path]], None]
    ) -> None:
        """`convert` takes files that are in a benchmark's own format."""
        super().__init__(shell)
        self._opened = opened
        self._chosen_template = False
        self._place: Path | None = None
        self._surveying: Job | None = None
        self.table: Table = {}
        self.template = Picker(tr("Template"), [(one.name, one.title) for one in template_gallery.entries()])
        self.gallery = template_gallery.Gallery(self._choose_template)
        self._browse = shell.action(tr("Gallery"), lambda: self._show_gallery(self.gallery.isHidden()))
        self._picking = card(row((captioned(self.template), 1), column(STRETCH, self._browse)))
        self.template.activated.connect(self._pick_template)
        self.data = DataForm(shell)
        self.showing = ShowingForm()
        self.questions = QuestionsForm(shell)
        self.names = text_box(
            tr("Raters, with commas"), hint=tr("Such as: me, rater-2, rater-3. Or none yet, to use numbered seats")
        )
        self.plan = PlanForm(shell, lambda: len(names_in(self.names.text())))
        self._file = Line(role="muted")
        self.people = PeopleForm(shell)
        place = row(
            Label(tr("Saved as"), "caption"), (self._file, 1), shell.action(tr("Change…"), self._ask_place, "link")
        )
        steps = {
            tr("Data"): (self._picking, self.data, self.gallery),
            tr("Questions"): (self.questions, self.showing),
            tr("Raters"): (card(captioned(self.names), place), self.plan, self.people),
        }
        self._steps = QStackedWidget()
        self._tabs = [shell.action(f"{n + 1}  {title}", partial(self._go_to, n)) for n, title in enumerate(steps)]
        for parts in steps.values():
            self._steps.addWidget(scrolling(column(*parts, STRETCH, gap=12, margins=(16, 14))))
        self._back = shell.action(tr("Back"), lambda: self._go_to(self._steps.currentIndex() - 1))
        self.next = shell.button("submit", tr("Next"), "primary")
        self.rate = shell.action(tr("Create and rate"), partial(self._create, rate=True))
        self.bench = FormWithPreview(shell, self._steps, row(self._back, STRETCH, self.rate, self.next), self._trial)
        self.setLayout(
            column(
                top_bar(Label(tr("New study"), "strong"), *self._tabs, STRETCH, shell.button("close", tr("Cancel"))),
                self.notice,
                (self.bench, 1),
                gap=0,
            )
        )

        self.data.loaded.connect(self._guess)
        self.data.changed.connect(self._fit_to_data)
        for signal in (self.showing.changed, self.questions.changed, self.data.changed):
            signal.connect(self._keep_template)
        self.names.returnPressed.connect(lambda: shell.run("submit") if self.names.text() else self.setFocus())
        for signal in (
            self.showing.changed,
            self.questions.changed,
            self.plan.changed,
            self.people.changed,
            self.names.textEdited,
        ):
            signal.connect(self.bench.refresh)
        self._guess()
        self._go_to(0)
        self.data.add(paths)
        self.data.divert = partial(self._divert, convert)

    def _divert(self, convert: Callable[[Sequence[Path]], None], paths: Sequence[Path]) -> bool:
        if self.data.batches or self._chosen_template or not (found := native.recognise(paths)):
            return False
        if found.makes_study:
            convert(paths)
        return found.makes_study

    def _show_gallery(self, shown: bool) -> None:
        """Without data there is room for both. With it, the gallery takes its place."""
        self.gallery.setVisible(shown)
        self.data.setVisible(not (shown and self.data.batches))
        self._picking.setVisible(bool(self.data.batches))
        self._browse.set_on(shown)

    def _choose_template(self, name: str) -> None:
        self.template.choose(name)
        self._pick_template()

    def _pick_template(self) -> None:
        self._chosen_template = True
        self.table = {}
        self.data.forget_roles()
        self._guess()

    def _keep_template(self) -> None:
        self._chosen_template = True

    def _guess(self) -> None:
        """More files change neither the questions nor the template, once the user has touched either."""
        batches = self.data.batches
        self.say("")
        if not self._chosen_template:
            self.template.choose(column_detection.template_for(batches))
        if not (self._chosen_template and self.table):
            self.table = template_settings(self.template.value)
        form, _ = study_preview.tasks(template_settings(self.template.value), [], partly=True)
        # Where the guideline or a question speaks of a field, columns are matched to the template's own.
        self.data.form = (
            form
            if len(form.fields) > 1
            or any(one.reads_task for one in form.questions.values())
            or "hidden_reference" in self.table.get("outputs", {})
            else None
        )
        self.data.show_guesses(
            column_detection.guess_for(form, batches)
            if self.data.form
            else column_detection.guess(batches, outputs="outputs" in self.table)
        )
        self.gallery.show_chosen(self.template.value)
        self._show_gallery(not batches)
        self._fit_to_data()

    def _fit_to_data(self) -> None:
        if self.data.batches and not self.data.form:
            self.table = column_detection.adapted(self.table, self.data.batches)
        for form in (self.questions, self.showing, self.plan, self.people):
            form.show_table(self.table)
        self._file.setText(str(self._path()))
        self.plan.show_survey(None)
        self.bench.refresh()
        self._survey()

    def _survey(self) -> None:
        """Counts the whole data in the background. What is wrong with it is said when the study is made."""
        if self._surveying:
            self._surveying.drop()
        table = deepcopy(self.table)
        sources = self.data.sources

        def work() -> Survey | None:
            try:
                return study_preview.survey(table, sources) if sources else None
            except AnnotatorError:
                return None

        self._surveying = self.shell.work.start(self, work, self._surveyed)

    def _surveyed(self, survey: Survey | None) -> None:
        self.plan.show_survey(survey)
        self.bench.refresh()

    def _trial(self) -> Trial:
        table = deepcopy(self.table)
        samples = templates()[self.template.value].with_name("items.jsonl")
        sources = self.data.sources if self.data.batches else [Source(samples)]
        self.plan.estimate()
        return lambda: study_preview.tasks(table, sources)

    def _path(self) -> Path:
        return self._place or free_name(self.data.namesake or Path.home() / "new")

    def _ask_place(self) -> None:
        self._place = self.shell.ask_new_file(self, tr("Where to keep the study"), self._path()) or self._place
        self._file.setText(str(self._path()))

    def _go_to(self, step: int) -> None:
        last = step == len(self._tabs) - 1
        self._steps.setCurrentIndex(step)
        for number, tab in enumerate(self._tabs):
            tab.set_on(number == step)
        self._back.setVisible(step > 0)
        self.rate.setVisible(last)
        self.next.set_caption(tr("Create") if last else tr("Next"))
        if last:
            self.plan.show_table(self.table)
        (self.names if last else self).setFocus()

    def _next(self) -> None:
        if self._steps.currentIndex() < len(self._tabs) - 1:
            self._go_to(self._steps.currentIndex() + 1)
        else:
            self._create(rate=False)

    def _create(self, *, rate: bool) -> None:
        names = names_in(self.names.text())
        table = deepcopy(self.table)
        sources = self.data.sources
        path = self._path()
        self.say("")
        self.names.setFocus()
        if rate and not (names and sources):
            raise InputError(tr("To rate at once, choose data and name the raters, yourself first."))
        check_team(names if sources else (), table)
        guideline = templates()[self.template.value].with_name("guideline.md").read_text(encoding="utf-8")

        def work() -> list[str]:
            with Study.building(path, table, guideline=guideline) as study:
                notices = study.add_sources(sources).notices
                return notices + (study.assign(names).notices if names and sources else [])

        self.shell.work.start(
            self,
            work,
            lambda notices: self._opened(path, names[0] if rate else None, " ".join(notices)),
            tr("Making the study…"),
        )

    def take_files(self, paths: list[Path]) -> bool:
        if any(path.suffix in (".study", ".packet") for path in paths):
            return False
        self._go_to(0)
        self.data.add(paths)
        return True

    def press(self, key: str) -> bool:
        return self.bench.preview.press(key)

    def handlers(self) -> Handlers:
        return self.bench.preview.handlers() | {"submit": self._next, "open": self.data.ask}

    def release(self) -> None:
        self.bench.release()
        if self._surveying:
            self._surveying.drop()
