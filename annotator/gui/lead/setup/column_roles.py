"""Shows the columns of data files with an example each, and what each is taken for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnnotatorError
from annotator.base.words import listed
from annotator.gui.lead.setup.sample_options import TakingForm
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Line, Picker, card, clear, column, row, tip
from annotator.gui.words import tr, trn
from annotator.model.sources import (
    FIELD,
    ID,
    OUTPUT,
    OWN_OUTPUT,
    SYSTEM,
    TABLE_PATTERNS,
    Batch,
    Join,
    Source,
    SourceColumn,
)
from annotator.questions.form import Form
from annotator.tables import column_detection, inspect

_MOST_COLUMNS = 60
_JOINS: dict[Join | None, str] = {
    Join.TEXT: tr("Each goes to the item with the same text."),
    Join.LINE: tr("They go to the items line by line."),
}


def data_kinds() -> str:
    return tr("Data files") + f" ({TABLE_PATTERNS});;" + tr("All files") + " (*)"


class DataForm(QWidget):
    loaded = Signal()  # The files have changed, and their roles are to be guessed.
    changed = Signal()

    def __init__(self, shell: Shell, form: Form | None = None, *, has_items: bool = False) -> None:
        """With the form of a study, columns are matched to its fields. Without, any column can become one."""
        super().__init__()
        self._shell = shell
        self.form = form
        self._has_items = has_items
        self.divert: Callable[[Sequence[Path]], bool] = lambda _: False  # Takes files that belong on another screen.
        self.batches: list[Batch] = []
        self.pickers: dict[tuple[int, str], Picker] = {}
        self._set: dict[Path, Mapping[str, str]] = {}
        self._cards = column(gap=12)
        self._given: list[Path] = []  # As the user chose them: a folder may stand for many files.
        self._refused: list[Path] = []  # They are tried again when an option changes.
        self.taking = TakingForm()
        self.taking.changed.connect(self.changed)
        self.changed.connect(self._show_joins)
        self._joins: list[Label] = []
        self.taking.reread.connect(lambda: self._read(self._refused))
        self._choose = shell.action(tr("Choose files…"), self.ask)
        self._options = shell.action(tr("Options"), lambda: self._show_options(self.taking.isHidden()))
        choosing = row(self._choose, shell.action(tr("Choose a folder…"), self._ask_folder), STRETCH, self._options)
        self.setLayout(column(self._cards, choosing, self.taking, gap=12))
        self._show_options(False)
        self.show_batches([])

    @property
    def sources(self) -> list[Source]:
        return self.taking.sources(self.batches, has_items=self._has_items)

    def _show_options(self, shown: bool) -> None:
        self.taking.setVisible(shown)
        self._options.set_on(shown)

    def ask(self) -> None:
        self.add(self._shell.ask_files(self, tr("Choose data files"), data_kinds()))

    @property
    def namesake(self) -> Path | None:
        """What to call a study after. Never a system, since the folder of packets takes the name too."""
        if not self.batches:
            return None
        first = self.batches[0].paths[0]
        folder = next((one for one in self._given if one in first.parents), None)
        return folder or (first.with_name("outputs") if self.batches[0].per_system else first)

    def _ask_folder(self) -> None:
        self.add(self._shell.ask_folder(self, tr("Choose a folder of data files")))

    def add(self, paths: Sequence[Path]) -> None:
        if paths and not self.divert(paths):
            self._read(paths)

    def _read(self, more: Sequence[Path]) -> None:
        every = [*self._given, *more]
        how = self.taking.reading.how
        per_system = self.taking.by_system
        skip_bad = self.taking.skip_bad.isChecked()

        def work() -> list[Batch] | AnnotatorError:
            try:
                return inspect(every, per_system=per_system, skip_bad=skip_bad, **how)
            except AnnotatorError as error:
                return error

        def done(found: list[Batch] | AnnotatorError) -> None:
            if isinstance(found, AnnotatorError):
                self._refused = list(more)
                self._show_options(True)
                raise found
            self._given = every
            self._refused = []
            if any(batch.per_system for batch in found):  # Folders of classes can look the same.
                self._show_options(True)
            self._take(found)

        if every:
            self._shell.work.start(self, work, done, tr("Reading the data…"))

    def _take(self, batches: list[Batch]) -> None:
        self.batches = batches
        self.loaded.emit()

    def show_guesses(self, guessed: list[Batch]) -> None:
        """Roles that the user set stand."""
        self.show_batches([replace(one, roles=self._set.get(one.paths[0], one.roles)) for one in guessed])

    def forget_roles(self) -> None:
        self._set = {}

    def show_batches(self, batches: list[Batch]) -> None:
        self.batches = batches
        self.pickers = {}
        self._joins = []
        clear(self._cards)
        self._choose.set_caption(tr("Add more files…") if batches else tr("Choose files…"))
        self.taking.show_batches(batches)
        for number, batch in enumerate(batches):
            self._cards.addWidget(self._card(number, batch))
        if not batches:
            words = tr(
                "Drop tables, a benchmark’s own files, or a folder of media or texts here. The outputs of systems "
                "can be columns, rows that name their system, or a file for each."
            )
            self._cards.addWidget(Label(words, "muted", wrap=True))
        self._show_joins()

    def _show_joins(self) -> None:
        """Says whose outputs each batch's files are taken for, and how they find their items."""
        sources = self.sources
        for batch, label in zip(self.batches, self._joins, strict=False):
            own = [one for one in sources if one.path in batch.paths and one.system]
            label.setVisible(bool(own))
            if own:
                names = listed([one.system or "" for one in own], 6)
                label.setText(f"{tr('Outputs of {systems}.', systems=names)} {_JOINS.get(own[0].join, '')}".strip())

    def _card(self, number: int, batch: Batch) -> QWidget:
        first = batch.paths[0].name
        others = len(batch.paths) - 1
        title = Line(
            trn("{name} and {n} more", "{name} and {n} more", others, name=first) if others else first, "heading"
        )
        title.setToolTip(tip("\n".join(map(str, batch.paths))))
        self._joins.append(Label(role="muted", wrap=True))
        lines = []
        for one in sorted(batch.columns, key=lambda one: one.name not in batch.roles)[:_MOST_COLUMNS]:
            picker = self.pickers[number, one.name] = Picker(
                one.name, self._roles(one, batch), batch.roles.get(one.name, "")
            )
            picker.setFixedWidth(196)
            picker.activated.connect(partial(self._set_role, number, one.name))
            example = next(filter(None, one.examples), tr("(empty)"))
            lines.append(row((column(Line(one.name, "strong"), Line(example[:200], "small"), gap=0), 1), picker))
        return card(
            row((title, 1), self._shell.action(tr("Remove"), partial(self._remove, number), "link")),
            self._joins[-1],
            *lines,
        )

    def _remove(self, number: int) -> None:
        kept = self.batches[:number] + self.batches[number + 1 :]
        self._given = [path for batch in kept for path in batch.paths]
        self._take(kept)

    def _roles(self, one: SourceColumn, batch: Batch) -> list[tuple[str, str]]:
        roles = [("", tr("Hidden from raters")), (ID, tr("The item’s id"))]
        if self.form:
            roles += [
                (FIELD + field.name, tr("Shown as {caption}", caption=field.caption)) for field in self.form.fields
            ]
        else:
            roles.append((FIELD + column_detection.field_name(one.name), tr("Shown to raters")))
            theirs = {role for other in self.batches if other is not batch for role in other.roles.values()}
            roles += [
                (role, tr("The same as {name}", name=role.removeprefix(FIELD)))
                for role in sorted(theirs - dict(roles).keys())
                if role.startswith(FIELD)
            ]
        if not self.form or self.form.outputs:
            roles += [
                (OWN_OUTPUT, tr("One system’s output")),
                (OUTPUT, tr("The row’s output")),
                (SYSTEM, tr("The row’s system")),
            ]
        return roles

    def _set_role(self, number: int, name: str, _index: int) -> None:
        batch = self.batches[number]
        role = self.pickers[number, name].value
        roles = {
            other: its for other, its in batch.roles.items() if other != name and (its != role or role == OWN_OUTPUT)
        }
        self.batches[number] = batch = replace(batch, roles=roles | ({name: role} if role else {}))
        self._set[batch.paths[0]] = batch.roles
        self.taking.show_batches(self.batches)
        for (its_number, other), picker in self.pickers.items():
            if its_number == number:
                picker.choose(batch.roles.get(other, ""))
        self.changed.emit()
