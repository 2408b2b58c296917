"""Changes the settings of a study that exists."""

from copy import deepcopy

from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.setup.controls import Table
from annotator.gui.lead.setup.display_options import ShowingForm
from annotator.gui.lead.setup.form_with_preview import FormWithPreview, Trial
from annotator.gui.lead.setup.intake_and_care import PeopleForm
from annotator.gui.lead.setup.plan import PlanForm
from annotator.gui.lead.setup.questions import QuestionsForm
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import STRETCH, column, row, scrolling
from annotator.gui.words import tr
from annotator.model.sources import Survey


def _tidy(table: Table) -> Table:
    return {key: value for key, value in table.items() if value != {}}


class SettingsPage(Page):
    def __init__(self, desk: PageContext) -> None:
        super().__init__(desk)
        shell = desk.shell
        self.table: Table = {}
        self._begun = True
        self._warned = ""
        self.questions = QuestionsForm(shell)
        self.showing = ShowingForm()
        self.plan = PlanForm(shell, lambda: len(desk.study.team))
        self.people = PeopleForm(shell)
        forms = scrolling(
            column(self.questions, self.showing, self.plan, self.people, STRETCH, gap=12, margins=(16, 14))
        )
        saving = shell.action(tr("Save as study.toml…"), self._write_toml, "link")
        footer = row(
            saving,
            STRETCH,
            shell.action(tr("Undo changes"), self._revert),
            shell.action(tr("Apply"), self._apply, "primary"),
        )
        self.bench = FormWithPreview(shell, forms, footer, self._trial, 460)
        self.setLayout(column(self.bench))
        for form in (self.questions, self.showing, self.plan, self.people):
            form.changed.connect(self.bench.refresh)
        self._revert()

    def _revert(self) -> None:
        self.table = self.desk.study.settings
        self.questions.show_table(self.table, stored=True)
        self.showing.show_table(self.table)
        self.plan.show_table(self.table)
        self.people.show_table(self.table, stored=True)
        self.bench.refresh()

    def load(self) -> None:
        self.read(lambda study: study.survey(), self._surveyed)

    def _surveyed(self, survey: Survey) -> None:
        self._begun = self.questions.begun = survey.begun
        self.plan.show_survey(survey)
        self.bench.refresh()

    def _trial(self) -> Trial:
        found = self.desk.study.try_settings(self.table)  # Here, since its media are read on this thread.
        self.plan.estimate()
        return lambda: found

    @property
    def edited(self) -> bool:
        return _tidy(self.table) != _tidy(self.desk.study.settings)

    def _reworded(self) -> str:
        """Only the lead can tell a rewording from a new meaning, so the change is spelled out first."""
        before = self.desk.study.form.questions
        (after, _) = self.desk.study.try_settings(self.table)
        changes = [
            f"“{old.caption}” → “{new.caption}”"
            for name, question in after.questions.items()
            for new in question.options
            for old in (before[name].options if name in before else ())
            if old.value == new.value and old.caption != new.caption
        ]
        words = tr(
            "Answers that were given will read differently: {changes}. Apply again only if the meaning is the same.",
            changes=", ".join(changes),
        )
        return words if changes and self._begun else ""

    def _apply(self) -> None:
        if (reworded := self._reworded()) and reworded != self._warned:
            self._warned = reworded
            self.say(reworded)
            return
        self.desk.study.configure(deepcopy(self.table))
        self.desk.reconfigured()
        self.desk.changed(but=self)
        self._revert()
        self.say(tr("The settings are changed. Raters get them in their next packet."), "good")

    def _write_toml(self) -> None:
        study = self.desk.study
        if path := self.shell.ask_new_file(self, tr("Save the settings"), study.path.absolute().with_suffix(".toml")):
            study.write_settings(path, replace=True)
            self.say(tr("Wrote {path}.", path=path), "good")

    def press(self, key: str) -> bool:
        return self.bench.preview.press(key)

    def handlers(self) -> Handlers:
        return self.bench.preview.handlers()
