"""The Questions and Plan tabs, which change the settings of a study that exists."""

from collections.abc import Callable
from copy import deepcopy

from PySide6.QtWidgets import QStackedWidget

from annotator.gui.lead.after_change import AfterChange
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.setup import settings_merge
from annotator.gui.lead.setup.controls import Table
from annotator.gui.lead.setup.display_options import DisplayOptionsForm
from annotator.gui.lead.setup.form_with_preview import FormWithPreview, Trial
from annotator.gui.lead.setup.intake_and_care import IntakeAndCareForm
from annotator.gui.lead.setup.plan import PlanForm
from annotator.gui.lead.setup.questions import QuestionsForm
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import STRETCH, column, frame, row, scrolling
from annotator.gui.widgets.choice_dialog import ChoiceDialog
from annotator.gui.words import tr
from annotator.model.sources import Survey


def _without_empty_tables(table: Table) -> Table:
    return {key: value for key, value in table.items() if value != {}}


class SettingsPage(Page):
    """The forms for a copy of the settings, which reaches the study when it is applied."""

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        shell = context.shell
        self.table: Table = {}
        self._base: Table = {}  # The study's settings when `table` was copied from them.
        self._begun = True
        self._plan_is_shown = False  # Whether the Plan tab has controls for `table`. It gets them when it is opened.
        self._warned = ""
        self.questions = QuestionsForm(shell)
        self.display = DisplayOptionsForm()
        self.plan = PlanForm(shell, lambda: len(context.study.team))
        self.intake_and_care = IntakeAndCareForm(shell)
        self._tabs = {
            "settings": scrolling(column(self.questions, self.display, STRETCH, gap=12, margins=(20, 14))),
            "plan": scrolling(column(self.plan, self.intake_and_care, STRETCH, gap=12, margins=(20, 14))),
        }
        self._forms = QStackedWidget()
        for tab in self._tabs.values():
            self._forms.addWidget(tab)
        saving = shell.action(tr("Save as study.toml…"), lambda: self.before_leaving(self._write_toml), "link")
        footer = row(
            saving,
            STRETCH,
            shell.action(tr("Undo changes"), self._revert),
            shell.action(tr("Apply"), self._apply, "primary"),
        )
        self.after_change = AfterChange(context, margins=(20, 10))
        # Above the forms alone, which scroll. The preview needs the whole height to show every label.
        forms = frame("", column(self.after_change, (self._forms, 1), gap=0))
        self.editor = FormWithPreview(shell, forms, footer, self._trial, 470)
        self.setLayout(column(frame("rule"), (self.editor, 1), gap=0))
        for form in (self.questions, self.display, self.plan, self.intake_and_care):
            form.changed.connect(self.editor.refresh)
        self.display.changed.connect(self.questions.follow_fields)
        self._revert()

    def _revert(self) -> None:
        self._show_table(self.context.study.settings)

    def _show_table(self, table: Table) -> None:
        """Show settings that are the study's present ones, with or without edits."""
        self._base = self.context.study.settings
        self.table = table
        self.questions.show_table(self.table, stored=True)
        self.display.show_table(self.table)
        self._plan_is_shown = False
        if self._forms.currentWidget() is self._tabs["plan"]:
            self._show_plan()
        self.editor.refresh()

    def _show_plan(self) -> None:
        """Build the plan's controls anew, since they depend on the questions and on how outputs are shown."""
        self.plan.show_table(self.table)
        if not self._plan_is_shown:
            self._plan_is_shown = True
            self.intake_and_care.show_table(self.table, stored=True)
            self.editor.refresh()

    def show_tab(self, name: str) -> None:
        self._forms.setCurrentWidget(self._tabs[name])
        self._follow_study()
        if name == "plan":
            self._show_plan()

    def _follow_study(self) -> list[str]:
        """Take in changes that were made to the settings elsewhere, and keep the edits.

        If some settings were changed on both sides, leave the forms as they are, and return the names of those.
        """
        stored = self.context.study.settings
        if stored == self._base:
            return []
        merged, conflicts = settings_merge.merge(self._base, self.table, stored)
        if not conflicts:
            self._show_table(merged)
        return conflicts

    def _ask_about_conflicts(self, conflicts: list[str]) -> None:
        def take_stored() -> None:
            merged, _ = settings_merge.merge(self._base, self.table, self.context.study.settings)
            self._show_table(merged)

        text = tr(
            "Nothing was applied. While you edited them, these settings were changed elsewhere: {names}. "
            "Load their new values, and then edit them again. Your other changes are kept.",
            names=", ".join(conflicts),
        )
        answers = {tr("Load the new values"): lambda: self.shell.attempt(take_stored)}
        ChoiceDialog(self, tr("The settings have changed"), text, answers).open()

    def load(self) -> None:
        self._follow_study()
        self.read(lambda study: study.survey(), self._surveyed)

    def _surveyed(self, survey: Survey) -> None:
        self._begun = survey.begun
        self.plan.show_survey(survey)
        self.editor.refresh()

    def _trial(self) -> Trial:
        result = self.context.study.try_settings(self.table)  # Here, since its media are read on this thread.
        if self._plan_is_shown:
            self.plan.estimate()
        return lambda: result

    @property
    def has_unapplied_changes(self) -> bool:
        return _without_empty_tables(self.table) != _without_empty_tables(self._base)

    def ask_to_leave(self, leave: Callable[[], object]) -> None:
        def discard() -> None:
            self.table = deepcopy(self._base)  # So that the lead can leave even if the study's file has gone.
            self.shell.attempt(self._revert)
            self.shell.attempt(leave)

        def apply() -> None:
            self._apply()
            has_question = self.after_change.isVisible()  # About the guideline and earlier items.
            if not self.has_unapplied_changes and not has_question:
                leave()

        answers = {tr("Discard"): discard, tr("Apply"): lambda: self.shell.attempt(apply)}
        text = tr("You changed the questions or the plan, and have not applied that yet.")
        ChoiceDialog(self, tr("Apply your changes?"), text, answers, cancel=tr("Keep editing")).open()

    def _rewording_warning(self) -> str:
        """Return a warning that lists the reworded options, or an empty string.

        Only the lead can tell a rewording from a new meaning, so once rating has begun the change is spelled out first.
        """
        before = self.context.study.form.questions
        after, _ = self.context.study.try_settings(self.table)
        changes = []
        for name, question in after.questions.items():
            if name not in before:
                continue
            for new in question.options:
                for old in before[name].options:
                    if old.value == new.value and old.caption != new.caption:
                        changes.append(f"“{old.caption}” → “{new.caption}”")
        words = tr(
            "Answers that were given will read differently: {changes}. Apply again only if the meaning is the same.",
            changes=", ".join(changes),
        )
        return words if changes and self._begun else ""

    def _apply(self) -> None:
        if conflicts := self._follow_study():
            self._ask_about_conflicts(conflicts)
            return
        warning = self._rewording_warning()
        if warning and warning != self._warned:
            self._warned = warning
            self.say(warning)
            return
        version = self.context.study.guideline.version
        self.after_change.ask_about(self.context.study.configure(deepcopy(self.table)))
        self.context.reconfigured()
        self.context.changed(but=self)
        self._revert()
        if self.context.study.guideline.version == version:
            self.say(tr("The settings are changed. Raters get them in their next packet."), "good")
        else:
            self.say(tr("The template’s guideline was for other questions, so an outline replaces it. See Guideline."))

    def _write_toml(self) -> None:
        study = self.context.study
        if path := self.shell.ask_new_file(self, tr("Save the settings"), study.path.absolute().with_suffix(".toml")):
            study.write_settings(path, replace=True)
            self.say(tr("Wrote {path}.", path=path), "good")

    def press(self, key: str) -> bool:
        return self.editor.preview.press(key)

    def handlers(self) -> Handlers:
        return self.editor.preview.handlers()
