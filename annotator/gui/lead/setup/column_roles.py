"""The form that shows the columns of data files with an example each, and the role that each is taken for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from annotator.base.errors import AnnotatorError
from annotator.base.words import listed, quoted
from annotator.gui.lead.setup.sample_options import SampleOptionsForm
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, card, clear, column, row, tip
from annotator.gui.words import retold, tr, trn
from annotator.media.video import UNSUPPORTED
from annotator.model.source_layout import SourceLayout
from annotator.model.sources import (
    FIELD,
    ID,
    OUTPUT,
    OWN_OUTPUT,
    RUN,
    SYSTEM,
    TABLE_PATTERNS,
    Batch,
    Join,
    Source,
    SourceColumn,
)
from annotator.questions.form import Form
from annotator.tables import column_names, inspect, known_columns

_MOST_COLUMNS = 60
_MOST_NOTES = 6
_PICKER_WIDTH = 214


def _join_words(source: Source) -> str:
    """Say how the outputs of a file find their items."""
    if source.join is Join.TEXT:
        return tr("Each goes to the item with the same text.")
    if source.join is Join.LINE:
        return tr("They go to the items line by line.")
    if source.id_column:
        return tr("Each goes to the item with the same {column}.", column=quoted(source.id_column))
    return tr("They need a column that they share with the items.") if source.joins else ""


def data_file_filter() -> str:
    """Return the file dialog's filter for data files."""
    return tr("Data files") + f" ({TABLE_PATTERNS});;" + tr("All files") + " (*)"


def _with_role(batch: Batch, name: str, role: str) -> Batch:
    """Give a column a role, which moves from the column that had it. Only OWN_OUTPUT can be on several columns."""
    roles = {
        other: other_role
        for other, other_role in batch.roles.items()
        if other != name and (other_role != role or role == OWN_OUTPUT)
    }
    if role:
        roles[name] = role
    return replace(batch, roles=roles)


def _with_fields_in_order(batch: Batch, form: Form, shown: Sequence[str], chosen: Mapping[str, str]) -> Batch:
    """Give a form's fields, in order, to the columns that are to be `shown` and to those that were guessed to be.

    A column keeps a field that was `chosen` for it, or that it is named for.
    """
    movable = [
        source_column
        for source_column in batch.columns
        if source_column.name in shown or source_column in batch.having(FIELD)
        if batch.roles.get(source_column.name, "")
        not in (chosen.get(source_column.name), FIELD + source_column.name.lower())
    ]
    for source_column in movable:
        batch = _with_role(batch, source_column.name, "")
    free = [field for field in form.fields if FIELD + field.name not in batch.roles.values()]
    if len(movable) > len(free):
        movable.sort(key=lambda source_column: source_column.name not in shown)
    for source_column in movable:
        for field in free:
            if field.kind is source_column.kind or not (field.kind.is_media or source_column.kind.is_media):
                batch = _with_role(batch, source_column.name, FIELD + field.name)
                free.remove(field)
                break
    return batch


class DataForm(QWidget):
    """Takes data files, and has a card of columns for each batch of them."""

    chosen = Signal()  # The user has given files, and is done with the button that asks for them.
    loaded = Signal()  # The files have changed, and their roles are to be guessed.
    changed = Signal()

    def __init__(
        self,
        shell: Shell,
        form: Form | None = None,
        *,
        has_items: bool = False,
        systems: Sequence[str] = (),
        layouts: Sequence[SourceLayout] = (),
    ) -> None:
        """With a study's form and systems, columns are matched to those. Without, any column can become a field.

        `layouts` are those of the study's earlier files.
        """
        super().__init__()
        self._shell = shell
        self.form = form
        self.systems = systems
        self._has_items = has_items
        self._layouts = layouts
        self._user_sheets: dict[Path, str] = {}
        self.divert: Callable[[Sequence[Path]], bool] = lambda _: False  # Takes files that belong on another screen.
        self.batches: list[Batch] = []
        self.pickers: dict[tuple[int, str], Picker] = {}
        self._user_roles: dict[Path, dict[str, str]] = {}  # By their batch's first path, in the order chosen.
        self._cards = column(gap=12)
        self._paths: list[Path] = []  # As the user chose them: a folder may stand for many files.
        self._refused: list[Path] = []  # They are tried again when an option changes.
        self.sampling = SampleOptionsForm()
        self.sampling.changed.connect(self.changed)
        self.changed.connect(self._show_joins)
        self._join_labels: list[Label] = []
        self.sampling.reread.connect(lambda: self._read(self._refused))
        self._choose = shell.action(tr("Choose files…"), self.ask)
        self._options = shell.action(tr("Options"), lambda: self._show_options(self.sampling.isHidden()))
        choosing = row(self._choose, shell.action(tr("Choose a folder…"), self._ask_folder), STRETCH, self._options)
        self.setLayout(column(self._cards, choosing, self.sampling, gap=12))
        self._show_options(False)
        self.show_batches([])

    @property
    def sources(self) -> list[Source]:
        """The files as sources for a study, with their roles and options."""
        return self.sampling.sources(self.batches, has_items=self._has_items)

    @property
    def paths(self) -> list[Path]:
        """The files and folders as they were given, with any that were just refused."""
        return [*self._paths, *self._refused]

    def _show_options(self, shown: bool) -> None:
        self.sampling.setVisible(shown)
        self._options.set_on(shown)

    def ask(self) -> None:
        """Ask for data files, and add them."""
        self.add(self._shell.ask_files(self, tr("Choose data files"), data_file_filter()))

    @property
    def namesake(self) -> Path | None:
        """The path to name a study after. It is never a system's, since the folder of packets takes the name too."""
        if not self.batches:
            return None
        first = self.batches[0].paths[0]
        folder = next((path for path in self._paths if path in first.parents), None)
        batch = self.batches[0]
        names_a_system = batch.per_system or (batch.having(OUTPUT) and not batch.having(SYSTEM))
        return folder or (first.with_name("outputs") if names_a_system else first)

    def _ask_folder(self) -> None:
        self.add(self._shell.ask_folder(self, tr("Choose a folder of data files")))

    def add(self, paths: Sequence[Path]) -> None:
        """Add files or folders, unless `divert` takes them."""
        if paths and not self.divert(paths):
            self.chosen.emit()
            self._read(paths)

    def _read(self, more: Sequence[Path]) -> None:
        """Inspect the earlier paths and `more` in the background. If they are refused, show the options."""
        paths = [*self._paths, *more]
        read_options = self.sampling.reading.options
        per_system = self.sampling.by_system
        skip_bad = self.sampling.skip_bad.isChecked()

        user_sheets = dict(self._user_sheets)

        def choose_sheet(path: Path, rows: dict[str, int]) -> str:
            if user_sheets.get(path) in rows:
                return user_sheets[path]
            return known_columns.known_sheet(self._layouts, rows) or max(rows, key=rows.__getitem__)

        def work() -> list[Batch] | AnnotatorError:
            try:
                return inspect(
                    paths, per_system=per_system, skip_bad=skip_bad, choose_sheet=choose_sheet, **read_options
                )
            except AnnotatorError as error:
                return error

        def done(result: list[Batch] | AnnotatorError) -> None:
            if isinstance(result, AnnotatorError):
                self._refused = list(more)
                if UNSUPPORTED not in str(result):  # No option makes a video readable.
                    self._show_options(True)
                raise result
            self._paths = paths
            self._refused = []
            if any(batch.per_system for batch in result):  # Folders of classes can look the same.
                self._show_options(True)
            self._set_batches(result)

        if paths:
            self._shell.work.start(self, work, done, tr("Reading the data…"))

    def _set_batches(self, batches: list[Batch]) -> None:
        self.batches = batches
        self.loaded.emit()

    def show_guesses(self, guessed: list[Batch]) -> None:
        """Show batches with their guessed roles, except where the user has set the roles."""
        guessed = [known_columns.with_known_roles(batch, self._layouts) for batch in guessed]
        self.batches = guessed
        self.show_batches([self._with_user_roles(batch) for batch in guessed])

    def _with_user_roles(self, batch: Batch) -> Batch:
        """Apply the user's choices to a batch, as far as the present form has a place for them."""
        columns = {source_column.name: source_column for source_column in batch.columns}
        chosen = {name: role for name, role in self._user_roles.get(batch.paths[0], {}).items() if name in columns}
        unplaced = []  # They were to be shown, as fields of another template.
        for name, role in chosen.items():
            if role in dict(self._role_entries(columns[name], batch)):
                batch = _with_role(batch, name, role)
            elif not role.startswith(FIELD):  # An output or a system's name never becomes a field.
                batch = _with_role(batch, name, "")
            elif not self.form:
                batch = _with_role(batch, name, FIELD + column_names.field_name(name))
            else:
                unplaced.append(name)
        if self.form and unplaced:
            return _with_fields_in_order(batch, self.form, unplaced, chosen)
        return batch

    def show_batches(self, batches: list[Batch]) -> None:
        """Show a card for each batch, or else how to add data."""
        self.batches = batches
        self.pickers = {}
        self._join_labels = []
        clear(self._cards)
        self._choose.set_caption(tr("Add more files…") if batches else tr("Choose files…"))
        self.sampling.show_batches(batches)
        for number, batch in enumerate(batches):
            self._cards.addWidget(self._card(number, batch))
        if not batches:
            words = tr(
                "Drop your data here: a spreadsheet or another table, a folder of images, clips or texts, or a "
                "benchmark’s own files. To compare models, give each one’s outputs as a column, rows or a file."
            )
            self._cards.addWidget(Label(words, "muted", wrap=True))
        self._show_joins()

    def _show_joins(self) -> None:
        """Say whose outputs each batch's files are taken for, and how they find their items."""
        sources = self.sources
        for batch, label in zip(self.batches, self._join_labels, strict=False):
            outputs = [source for source in sources if source.path in batch.paths and source.by_system]
            sentences = [_join_words(source) for source in outputs[:1]]
            if names := [source.system for source in outputs if source.system]:
                sentences.insert(0, tr("Outputs of {systems}.", systems=listed(names, 6)))
            label.setText(" ".join(sentences).strip())
            label.setVisible(any(sentences))

    def _card(self, number: int, batch: Batch) -> QWidget:
        first = batch.paths[0].name
        others = len(batch.paths) - 1
        title = Line(
            trn("{name} and {n} more", "{name} and {n} more", others, name=first) if others else first, "heading"
        )
        title.setToolTip(tip("\n".join(map(str, batch.paths))))
        self._join_labels.append(Label(role="muted", wrap=True))
        lines = []
        used_first = sorted(batch.columns, key=lambda source_column: source_column.name not in batch.roles)
        for source_column in used_first[:_MOST_COLUMNS]:
            picker = Picker(
                source_column.name, self._role_entries(source_column, batch), batch.roles.get(source_column.name, "")
            )
            self.pickers[number, source_column.name] = picker
            picker.setFixedWidth(_PICKER_WIDTH)
            picker.activated.connect(partial(self._set_role, number, source_column.name))
            example = next(filter(None, source_column.examples), tr("(empty)"))
            lines.append(
                row(
                    (
                        column(
                            Line(source_column.name, "strong"), Line(" ".join(example[:200].split()), "small"), gap=0
                        ),
                        1,
                    ),
                    picker,
                )
            )
        advice = tr("Choose which columns raters see. The others are kept for your export.")
        return card(
            row((title, 1), self._shell.action(tr("Remove"), partial(self._remove, number), "link")),
            *([self._sheet_row(batch)] if batch.sheets else []),
            Label(advice, "small", wrap=True),
            self._join_labels[-1],
            *(Label(retold(note), wrap=True) for note in batch.notes[:_MOST_NOTES]),
            *lines,
        )

    def _sheet_row(self, batch: Batch) -> QLayout:
        picker = Picker(tr("Sheet"), [(name, name) for name in batch.sheets], batch.how["sheet"])
        picker.setFixedWidth(_PICKER_WIDTH)

        def choose() -> None:
            self._user_sheets[batch.paths[0]] = picker.value
            self._read([])

        picker.activated.connect(choose)
        words = trn("This workbook has {n} sheet.", "This workbook has {n} sheets.", len(batch.sheets))
        return row((Label(words, wrap=True), 1), picker)

    def _remove(self, number: int) -> None:
        kept = self.batches[:number] + self.batches[number + 1 :]
        self._paths = [path for batch in kept for path in batch.paths]
        self._set_batches(kept)

    def _role_entries(self, source_column: SourceColumn, batch: Batch) -> list[tuple[str, str]]:
        roles = [("", tr("Hidden from raters")), (ID, tr("The item’s id"))]
        if self.form:
            roles += [
                (FIELD + field.name, tr("Shown as {caption}", caption=field.caption)) for field in self.form.fields
            ]
        else:
            roles.append((FIELD + column_names.field_name(source_column.name), tr("Shown to raters")))
            roles_elsewhere = {role for other in self.batches if other is not batch for role in other.roles.values()}
            roles += [
                (role, tr("The same as {name}", name=role.removeprefix(FIELD)))
                for role in sorted(roles_elsewhere - dict(roles).keys())
                if role.startswith(FIELD)
            ]
        if not self.form or self.form.outputs:
            roles += [
                *((f"{OWN_OUTPUT}:{system}", tr("Output of {system}", system=system)) for system in self.systems),
                (OWN_OUTPUT, tr("One system’s output")),
                (OUTPUT, tr("Output, of the row’s system")),
                (SYSTEM, tr("Name of the row’s system")),
                (RUN, tr("Run")),
            ]
        return roles

    def _set_role(self, number: int, name: str, _index: int) -> None:
        role = self.pickers[number, name].value
        batch = _with_role(self.batches[number], name, role)
        chosen = self._user_roles.setdefault(batch.paths[0], {})
        for displaced in self.batches[number].roles.keys() - batch.roles.keys():
            chosen[displaced] = ""
        chosen.pop(name, None)
        chosen[name] = role
        self.batches[number] = batch
        self.sampling.show_batches(self.batches)
        for (batch_number, other), picker in self.pickers.items():
            if batch_number == number:
                picker.choose(batch.roles.get(other, ""))
        self.changed.emit()
