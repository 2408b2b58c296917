"""Lets the lead correct one item, from the Items page or from a case."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QLayout, QPlainTextEdit, QWidget

from annotator.base.errors import InputError
from annotator.gui.lead.ingest.correction_review import CorrectionReview
from annotator.gui.lead.page import Page
from annotator.gui.widgets.basics import STRETCH, Line, column, row, scrolling, text_box
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import retold, tr
from annotator.model.cases import Case
from annotator.model.corrections import Corrected, ItemValue, ValueGroup
from annotator.study import Study

_CAPTIONS = {
    ValueGroup.FIELDS: "{name}",
    ValueGroup.OUTPUTS: tr("Output {name}"),
    ValueGroup.METADATA: tr("Metadata: {name}"),
    ValueGroup.OUTPUT_METADATA: tr("Metadata: {name}"),
    ValueGroup.GOLD: tr("Known right answer (gold): {name}"),
}
_CHARACTERS_PER_LINE = 90
_MOST_LINES = 14


class CorrectionDialog(QDialog):
    """An item's values in boxes. It stays open, with what was typed, until the correction is made or given up."""

    def __init__(self, page: Page, item: str | Case, then: Callable[[], object]) -> None:
        """`then` runs once the item is corrected."""
        super().__init__(page)
        self._page = page
        self._item = item
        self._then = then
        self._readers: dict[str, Callable[[], str]] = {}  # What each box holds, by its column.
        title = tr("Correct the item") if isinstance(item, Case) else tr("Correct {name}", name=item)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        boxes = [self._captioned_box(value) for value in page.context.study.item_values(item)]
        self._initial = {name: read() for name, read in self._readers.items()}
        self.notice = Notice()
        self._review_button = Button(tr("Review changes"), self._review, key="Ctrl+Enter", look="primary")
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(QKeySequence(keys), self).activated.connect(self._review)
        actions = row(Button(tr("Cancel"), self.reject, key="Esc"), STRETCH, self._review_button)
        form = column(*boxes, STRETCH, gap=12, margins=(2, 2))
        area = scrolling(form)
        self.setLayout(column(Line(title, "heading"), (area, 1), self.notice, actions, gap=12, margins=(24, 18)))
        window = page.window()
        self.resize(min(820, window.width()), min(form.sizeHint().height() + 170, 680, window.height()))
        area.focusNextChild()

    def _captioned_box(self, value: ItemValue) -> QLayout:
        caption = _CAPTIONS[value.part].format(name=value.caption)
        box: QWidget | QLayout
        if value.kind.is_media:
            box = self._file_box(value, caption)
        elif value.part in (ValueGroup.FIELDS, ValueGroup.OUTPUTS) or "\n" in value.text:
            box = self._text_box(value, caption)
        else:
            box = line = text_box(caption, value.text, hint=tr("None"))
            line.setCursorPosition(0)
            self._readers[value.column] = line.text
        if value.locked:
            caption = tr("{name} · masked for experts, so correct it under Data > Items", name=caption)
        return column(Line(caption, "caption"), box, gap=4)

    def _text_box(self, value: ItemValue, caption: str) -> QWidget:
        box = QPlainTextEdit()
        box.setPlainText(value.text)
        box.setAccessibleName(caption)
        box.setReadOnly(value.locked)
        box.setTabChangesFocus(True)
        lines = sum(len(line) // _CHARACTERS_PER_LINE + 1 for line in value.text.split("\n"))
        box.setFixedHeight(min(lines + 1, _MOST_LINES) * box.fontMetrics().lineSpacing() + 24)
        # The raw text keeps no-break spaces, which `toPlainText` would turn into plain ones.
        self._readers[value.column] = lambda: box.document().toRawText().replace("\u2029", "\n")
        return box

    def _file_box(self, value: ItemValue, caption: str) -> QLayout:
        name = Line(value.text or tr("As it is now"), "muted")
        chosen = [""]

        def replace_file() -> None:
            if path := self._page.shell.ask_file(self, tr("Replace {name}", name=caption), ""):
                chosen[0] = str(path)
                name.setText(tr("Replaced with {name}", name=path.name))

        self._readers[value.column] = lambda: chosen[0]
        button = Button(tr("Replace…"), replace_file)
        button.setAccessibleName(tr("Replace {name}", name=caption))
        return row(button, (name, 1))

    def _review(self) -> None:
        """Try the correction, and show what it would change."""
        if self._page.shell.work.blocking:
            return
        values = {name: text for name, read in self._readers.items() if (text := read()) != self._initial[name]}

        def preview(study: Study) -> Corrected | InputError:
            try:
                return study.correct(self._item, values, keep_judgments=True, dry_run=True)
            except InputError as error:  # It is shown here, beside what was typed.
                return error

        def show(result: Corrected | InputError) -> None:
            if isinstance(result, InputError):
                self.notice.say(retold(str(result)), "bad")
            elif not result.changes:
                self.notice.say(tr("Nothing is changed yet."))
            else:
                self.notice.say("")
                is_case = isinstance(self._item, Case)
                CorrectionReview(self, result, lambda *choice: self._correct(values, *choice), blind=is_case).open()

        self._page.context.work(self, preview, show, tr("Finding what would change…"))

    def _correct(self, values: dict[str, str], keep_judgments: bool, reason: str) -> None:
        page = self._page
        item = self._item
        then = self._then

        def done(corrected: Corrected) -> None:
            page.context.changed(but=page)
            then()
            page.say(retold(str(corrected)), "good")

        self.accept()
        page.context.work(
            page,
            lambda study: study.correct(item, values, keep_judgments=keep_judgments, reason=reason),
            done,
            tr("Correcting the item…"),
        )


def ask_to_correct(page: Page, item: str | Case | None, then: Callable[[], object]) -> None:
    """Open the dialog for an item, or for the item of a case."""
    if item is None:
        page.say(tr("Open a case first, to correct its item."))
    else:
        CorrectionDialog(page, item, then).open()
