"""Forms that bring a judge in: who made a file, a packet for a model, and the verdicts beside a plain table."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from annotator.base.errors import InputError
from annotator.gui.lead.page import PageContext
from annotator.gui.lead.setup.controls import captioned, slug
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Part, Picker, card, check_box, frame, row, text_box
from annotator.gui.words import tr
from annotator.model.judges import Verdicts
from annotator.model.settings import Show
from annotator.model.sources import TableFile
from annotator.study import Study
from annotator.tables import inspect


def _spellings_box() -> QLineEdit:
    return text_box(tr("Other spellings, with commas"), hint=tr("Such as: Draw=tie, Y=yes"))


def _entries(box: QLineEdit) -> list[str]:
    return [entry.strip() for entry in box.text().split(",") if entry.strip()]


def _spellings(box: QLineEdit) -> dict[str, str]:
    """Parse entries such as `Draw=tie` into a map from what is written to what it means."""
    spellings = {}
    for entry in _entries(box):
        if "=" not in entry:
            raise InputError(tr("“{entry}” lacks an equals sign. Write a spelling as Draw=tie.", entry=entry))
        written, _, meant = entry.partition("=")
        spellings[written] = meant.strip()
    return spellings


class JudgedByForm(QWidget):
    """Asks whether a file's judgments are people's or a model's."""

    def __init__(self) -> None:
        super().__init__()
        self._kind = Picker(tr("Judged by"), [(False, tr("People")), (True, tr("A model"))])
        self._names = text_box(tr("The judge’s name"), hint=tr("Empty takes the file’s raters, or its name"))
        self._spellings = _spellings_box()
        self._more = frame("", row(captioned(self._names), captioned(self._spellings)))
        self._kind.setMinimumWidth(160)
        self._kind.activated.connect(lambda: self._more.setVisible(self._kind.value))
        self.setLayout(row(captioned(self._kind), (self._more, 100), STRETCH))
        self._more.hide()

    @property
    def judge(self) -> list[str] | bool:
        """The judges' names, True for a model that the file names, or False for people."""
        if not self._kind.value:
            return False
        return _entries(self._names) or True

    @property
    def spellings(self) -> dict[str, str]:
        """The model's other spellings of the answers."""
        return _spellings(self._spellings) if self._kind.value else {}


def _form_card(first: QWidget, *parts: Part, gap: int = 8) -> QFrame:
    """Make a card that passes the focus to its first control."""
    form = card(*parts, gap=gap)
    form.setFocusProxy(first)
    return form


def next_step(path: Path) -> str:
    """Say what to do with a judge's packet."""
    return tr(
        "Have your script fill in {name} (see Python in the manual), then drop it on this window.", name=path.name
    )


def packet_card(
    context: PageContext, owner: QWidget, written: Callable[[str, Path], object], close: Callable[[], object]
) -> QFrame:
    """Build the form that writes a packet for a judge, and passes the judge's name and the path to `written`."""
    name = text_box(tr("The judge’s name"), hint=tr("The model, and its prompt’s version"))
    noun = context.study.form.unit_noun
    every_unit_box = check_box(tr("Also the {noun}s that the plan leaves out", noun=noun))
    both_orders_box = check_box(tr("Each task in both orders"))
    outputs = context.study.form.outputs
    has_order = outputs is not None and outputs.show is not Show.ONE

    def write() -> None:
        judge = name.text().strip()
        every_unit = every_unit_box.isChecked()
        both_orders = both_orders_box.isChecked()
        if not judge:
            raise InputError(tr("The judge has no name. Type one first."))
        proposal = context.study.path.absolute().with_name(f"{slug(judge, ())}.packet")

        def work(study: Study, path: Path) -> str:
            study.judge_packet(judge, path, every_unit=every_unit, both_orders=both_orders)
            return " ".join([tr("Wrote {path}.", path=path), next_step(path)])

        if path := context.shell.ask_new_file(owner, tr("Write the judge’s packet"), proposal):
            context.write(
                owner, tr("Writing the packet…"), lambda study: work(study, path), partial(written, judge, path)
            )

    name.returnPressed.connect(lambda: context.shell.attempt(write))
    boxes = [every_unit_box, both_orders_box] if has_order else [every_unit_box]
    words = tr("It is as blind as a rater’s. A script fills it in through the Python interface, and you collect it.")
    actions = context.shell.action(tr("Cancel"), close), context.shell.action(tr("Write the packet…"), write, "primary")
    heading = Label(tr("A packet for a judge"), "heading")
    return _form_card(
        name,
        heading,
        Label(words, "muted", wrap=True),
        captioned(name),
        row(*boxes, STRETCH, *actions, gap=12),
    )


def verdicts_card(shell: Shell, path: Path, add: Callable[[Verdicts], object], close: Callable[[], object]) -> QFrame:
    """Build the form that says how to read a file of verdicts, and passes the result to `add`."""
    names = [source_column.name for source_column in inspect([path], skip_bad=True)[0].columns[:100]]
    entries = [(None, tr("As recognised")), *((name, name) for name in names)]
    pickers = {
        "item": Picker(tr("The column of items"), entries),
        "value": Picker(tr("The column of verdicts"), entries),
    }
    name = text_box(tr("The judge’s name"), hint=tr("If the file names none"))
    spellings = _spellings_box()

    def take() -> None:
        columns = {role: picker.value for role, picker in pickers.items() if picker.value}
        add(Verdicts(TableFile(path), name.text().strip(), columns, _spellings(spellings)))

    fields = row(*((captioned(control), 1) for control in (*pickers.values(), name, spellings)))
    actions = row(STRETCH, shell.action(tr("Cancel"), close), shell.action(tr("Compare"), take, "primary"))
    return _form_card(
        pickers["item"], Label(tr("Verdicts in {name}", name=path.name), "heading", wrap=True), fields, actions, gap=12
    )


def rater_card(
    shell: Shell, raters: Sequence[str], add: Callable[[str], object], close: Callable[[], object]
) -> QFrame:
    """Build the form that marks one of a table's raters as a model, and passes the name to `add`."""
    rater = Picker(tr("The rater who is a model"), [(name, name) for name in raters])

    words = tr("On this tab it is then compared with the others, and is not among them.")
    actions = shell.action(tr("Cancel"), close), shell.action(tr("Compare"), lambda: add(rater.value), "primary")
    return _form_card(rater, captioned(rater), row((Label(words, "muted", wrap=True), 1), *actions), gap=12)
