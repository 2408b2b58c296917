"""Pages that take a file into a study that exists: items and outputs, or judgments made elsewhere."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.messages import joined
from annotator.gui.lead.analysis.judge_forms import JudgedByForm
from annotator.gui.lead.ingest.correction_review import CorrectionReview
from annotator.gui.lead.leaderboard.placement_dialog import ask_to_place
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.setup.column_roles import DataForm
from annotator.gui.lead.setup.controls import captioned
from annotator.gui.lead.setup.form_with_preview import FormWithPreview, Trial
from annotator.gui.lead.table_screen import RatingColumns, title_of
from annotator.gui.shell import Handlers
from annotator.gui.widgets.basics import (
    STRETCH,
    Label,
    Picker,
    card,
    check_box,
    column,
    frame,
    row,
    scrolling,
    text_box,
)
from annotator.gui.words import retold, tr
from annotator.model.corrections import CorrectionOptions
from annotator.model.native import Recognised
from annotator.model.results import Added
from annotator.model.sources import Source
from annotator.study import Study
from annotator.tables import column_detection, study_preview

_OUTPUTS = "outputs."


def _add_sources(page: Page, sources: list[Source]) -> None:
    """Add items and outputs to the study. If the files change items that it has, offer to correct those.

    A system that is new to a running study gets no tasks: the lead is asked how to place it.
    """
    context = page.context
    waited = context.study.leaderboard.waiting

    def ask_about_new_system() -> None:
        new = [system for system in context.study.leaderboard.waiting if system not in waited]
        if new and context.study.team:
            ask_to_place(context, new[0])

    def preview(study: Study) -> Added | None:
        tried = study.add_sources(_updating(sources, CorrectionOptions(keep_judgments=True, dry_run=True)))
        return tried if tried.corrected and tried.corrected.changes else None

    def add_or_preview(study: Study) -> str | Added:
        if study.systems and any(source.is_long for source in sources):
            with suppress(InputError):  # Adding would take a changed cell that the rows lacked for each output's own.
                if changes := preview(study):
                    return changes
        try:
            return _add_and_assign(study, sources)
        except InputError:
            if changes := preview(study):
                return changes
            raise

    def update(keep_judgments: bool, reason: str) -> None:
        corrections = _updating(sources, CorrectionOptions(keep_judgments, reason))
        title = tr("Correcting items…")
        context.write(page, title, lambda study: _add_and_assign(study, corrections), ask_about_new_system)

    def show(result: str | Added) -> None:
        if isinstance(result, str):
            context.changed()
            page.say(retold(result), "good")
            ask_about_new_system()
        elif result.corrected:
            also = result.counts(tr("It also adds")) if result.items or result.outputs else ""
            CorrectionReview(page, result.corrected, update, also=also).open()

    context.work(page, add_or_preview, show, tr("Adding items…"))


def _updating(sources: list[Source], options: CorrectionOptions) -> list[Source]:
    return [replace(source, update=options) for source in sources]


def _only_system(sources: Sequence[Source]) -> str | None:
    """Return the system whose outputs the sources hold, if there is just one and no column names it."""
    names = {source.system for source in sources if source.system}
    names |= {key.removeprefix(_OUTPUTS) for source in sources for key in source.columns if key.startswith(_OUTPUTS)}
    is_named_by_rows = any(source.system_column for source in sources)
    return names.pop() if len(names) == 1 and not is_named_by_rows else None


def _renamed(source: Source, old: str, new: str) -> Source:
    columns = {_OUTPUTS + new if key == _OUTPUTS + old else key: name for key, name in source.columns.items()}
    return replace(source, system=new if source.system else None, columns=columns)


def _add_and_assign(study: Study, sources: list[Source]) -> str:
    """Add the sources, give out their tasks if there is a team, and say what was done."""
    with study.together():
        added = study.add_sources(sources)
        only_corrected = added.corrected and not (added.items or added.outputs)
        assigned = study.assign(new_systems=False) if study.team and not only_corrected else ""
        summary = joined([str(added), str(assigned)])
        return joined([summary, *added.understood], "\n")


class AddingPage(Page):
    """Adds items or outputs from tables, whose columns are matched to the study's fields."""

    def __init__(self, context: PageContext, paths: list[Path]) -> None:
        super().__init__(context)
        shell = context.shell
        self._form = context.study.form
        has_items = bool(self._form.fields and context.study.sources())
        self.data = DataForm(
            shell,
            self._form,
            has_items=has_items,
            systems=context.study.systems,
            layouts=context.study.source_layouts(),
        )
        self._system = text_box(tr("Name of the system"))
        self._naming = frame("", captioned(self._system))
        self._naming.hide()
        advice = tr("New rows and outputs are added. If a row changes an item, you see the change first.")
        forms = scrolling(
            column(
                Label(tr("Add or update items"), "heading"),
                Label(advice, "muted", wrap=True),
                self._naming,
                self.data,
                STRETCH,
                gap=12,
                margins=(16, 14),
            )
        )
        footer = row(
            STRETCH,
            shell.action(tr("Cancel"), lambda: shell.run("page_overview")),
            shell.button("submit", tr("Add"), "primary"),
        )
        self.editor = FormWithPreview(shell, forms, footer, self._trial, 420)
        self.editor.without_tasks = tr(
            "New items appear here. Outputs alone join the study’s items when you add them, "
            "and those that find none are named."
        )
        self.setLayout(column(self.editor))
        self.data.chosen.connect(self.setFocus)  # So that Enter is the key of Add.
        self.data.loaded.connect(self._guess_roles)
        self.data.changed.connect(self._follow_roles)
        self.data.add(paths)

    def _guess_roles(self) -> None:
        self.say("")
        self.data.show_guesses(column_detection.guess_for(self._form, self.data.batches, self.data.systems))
        self._follow_roles()

    def _follow_roles(self) -> None:
        """Offer to name the system if the files hold one system's outputs, and preview them."""
        system = _only_system(self.data.sources)
        self._system.setPlaceholderText(system or "")
        self._naming.setVisible(system is not None)
        self.editor.refresh()

    def _trial(self) -> Trial:
        table = self.context.study.settings
        sources = self.data.sources
        return lambda: study_preview.tasks(table, sources, partly=True)

    def _add(self) -> None:
        sources = self.data.sources
        if not sources:
            self.say(tr("Nothing was added: no column is a field or an output. Choose each column’s role."), "bad")
            return
        system = _only_system(sources)
        if system and (name := self._system.text().strip()):
            sources = [_renamed(source, system, name) for source in sources]
        _add_sources(self, sources)

    def take_files(self, paths: list[Path]) -> bool:
        self.data.add(paths)
        return True

    def press(self, key: str) -> bool:
        return self.editor.preview.press(key)

    def handlers(self) -> Handlers:
        return self.editor.preview.handlers() | {"submit": self._add}

    def release(self) -> None:
        self.editor.release()


class NativePage(Page):
    """Adds files in a benchmark's own format, which need no matching of columns."""

    def __init__(
        self, context: PageContext, paths: list[Path], recognised: Recognised, as_table: Callable[[], None]
    ) -> None:
        super().__init__(context)
        self._paths = paths
        self._system = text_box(tr("The system that wrote the outputs"), hint=tr("Only if the files do not say"))
        self._outside = check_box(tr("Allow media from outside the data’s folder"))
        self._encoding = text_box(tr("Encoding"), hint=tr("Detected"))
        actions = row(
            context.shell.action(tr("Match the columns myself"), as_table),
            STRETCH,
            context.shell.button("submit", tr("Add"), "primary"),
        )
        words = Label(retold(recognised.found), "muted", wrap=True)
        panel = card(
            Label(recognised.name, "heading"),
            words,
            captioned(self._system),
            captioned(self._encoding),
            self._outside,
            actions,
            gap=12,
        )
        self.setLayout(column(panel, STRETCH, margins=(20, 16)))

    def _add(self) -> None:
        system = self._system.text().strip() or None
        outside = self._outside.isChecked()
        encoding = self._encoding.text().strip() or None
        sources = [
            Source(path, encoding=encoding, system=system, joins=bool(system), outside_media=outside)
            for path in self._paths
        ]
        _add_sources(self, sources)

    def handlers(self) -> Handlers:
        return {"submit": self._add}


class ImportPage(Page):
    """Imports a table of judgments that were made elsewhere."""

    def __init__(self, context: PageContext, paths: Sequence[Path], as_items: Callable[[], None]) -> None:
        super().__init__(context)
        shell = context.shell
        self._paths = paths
        questions = [(name, question.prompt) for name, question in context.study.form.questions.items()]
        self._question = Picker(tr("Every row answers"), [(None, tr("As recognised")), *questions])
        self.columns = RatingColumns(
            shell, paths, lambda: self.say(""), question=(tr("Every row answers"), self._question)
        )
        self._judged_by = JudgedByForm()
        self._skip_bad = check_box(tr("Skip bad rows, and list them in a file"))
        words = tr(
            "{name} looks like judgments that were made elsewhere. It goes in whole or not at all, "
            "and importing it twice changes nothing.",
            name=title_of(paths),
        )
        actions = row(
            shell.action(tr("Use it as items instead"), as_items),
            STRETCH,
            shell.button("submit", tr("Import"), "primary"),
        )
        panel = card(
            Label(tr("Import judgments"), "heading"),
            Label(words, "muted", wrap=True),
            self._judged_by,
            self.columns,
            self._skip_bad,
            actions,
            gap=12,
        )
        self.setLayout(column(panel, STRETCH, margins=(20, 16)))

    def _import(self) -> None:
        columns = self.columns.named
        question = self._question.value
        read_options = self.columns.options
        skip_bad = self._skip_bad.isChecked()
        judge = self._judged_by.judge
        spellings = self._judged_by.spellings
        self.context.write(
            self,
            tr("Importing judgments…"),
            lambda study: study.import_judgments(
                self._paths,
                columns=columns,
                question=question,
                skip_bad=skip_bad,
                judge=judge,
                spellings=spellings,
                **read_options,
            ),
        )

    def handlers(self) -> Handlers:
        return {"submit": self._import}
