"""The step of a new study in which its guideline is written: in a form about its own labels, or as Markdown."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLayout, QLineEdit, QPlainTextEdit, QStackedWidget, QWidget

from annotator.gui.lead.setup.controls import Table, captioned
from annotator.gui.lead.setup.markdown_editor import MarkdownEditor
from annotator.gui.shell import Shell
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, clear, column, frame, row, scrolling, text_box
from annotator.gui.widgets.choice_dialog import ChoiceDialog
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import tr
from annotator.tables import guideline_fit, guideline_outline, guideline_templates, study_start


class GuidelineStep(QStackedWidget):
    """Holds the template's guideline while the questions are the template's, and else one made of the lead's labels."""

    changed = Signal()
    edited = Signal()  # The lead wrote something.

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._notes = guideline_outline.GuidelineNotes()
        self._template: str | None = None
        self._table: Table = {}
        self._follows_questions = True  # Until the lead writes something, or chooses between the text and the form.
        self._given_text = ""  # What the editor held before the lead typed in it.
        self._form_is_filled = False
        self._cards = column(gap=12)
        self._use_template = shell.action(tr("Adapt the template’s guideline"), self._adapt_template, "link")
        words = tr("Say what each label means, so that raters choose alike. What you leave empty is left out.")
        links = row(shell.action(tr("Edit as text"), self._edit_as_text, "link"), self._use_template, STRETCH)
        introduction = column(Label(words, "muted", wrap=True), links, gap=4)
        self._form = scrolling(column(introduction, self._cards, STRETCH, gap=10, margins=(16, 14)))
        self.editor = MarkdownEditor()
        self.editor.box.textChanged.connect(self._text_edited)
        self._origin = Label(role="muted", wrap=True)
        self._misfit = Notice()
        to_form = shell.action(tr("Fill in a form instead"), self._ask_for_form, "link")
        writing = card(self._origin, (self.editor, 1), self._misfit, row(to_form, STRETCH))
        self._writing = frame("", column(writing, margins=(16, 14)))
        self.addWidget(self._form)
        self.addWidget(self._writing)

    @property
    def text(self) -> str:
        """The guideline, as raters will get it."""
        if self.currentWidget() is self._form:
            return guideline_outline.write(self._notes)
        return guideline_outline.without_placeholders(self.editor.text)

    def show_questions(self, template: str | None, table: Table) -> bool:
        """Follow the study's questions, keeping what the lead has written. Settings that are not sound are refused.

        Tell whether the lead should look at the guideline, since their lines were moved out of a template's.
        """
        study_settings = study_start.checked(table)
        self._template = template
        self._table = table
        self._notes = guideline_outline.carried_over(self._notes, guideline_outline.blank_notes(study_settings))
        self._build_form()
        self._use_template.setVisible(bool(template and guideline_templates.keeps_a_question(template, study_settings)))
        own_lines = []
        source = guideline_templates.source_of(self.text) if self.currentWidget() is self._writing else None
        if (
            source
            and guideline_templates.fit(source, self.text, study_settings) is guideline_templates.TemplateFit.REPLACED
        ):
            own_lines = guideline_templates.own_lines(source, self.text)
            self._follows_questions = not own_lines
        is_templates = bool(template and study_start.has_template_questions(template, table))
        if own_lines:
            start = guideline_outline.write(self._notes, placeholders=True)
            if template and is_templates:
                start = study_start.template_guideline(template)
            origin = tr("The template’s rules were for other questions, and are gone. Your own lines are at the end.")
            self._show_text(start, origin, own_lines)
        elif self._follows_questions and template and is_templates:
            origin = tr("This is the template’s guideline. Change what does not fit your data.")
            self._show_text(study_start.template_guideline(template), origin)
        elif self._follows_questions:
            self.setCurrentWidget(self._form)
        self._show_misfit()
        return bool(own_lines)

    def take_focus(self) -> None:
        """Put the caret in the first label's definition, if the form is in view and has one."""
        if self.currentWidget() is self._form:
            boxes = [box for box in self._form.findChildren(QLineEdit) if box.isVisibleTo(self._form)]
            if boxes:
                boxes[0].setFocus()

    def _show_misfit(self) -> None:
        misfits = guideline_fit.misfits(self.editor.text, study_start.checked(self._table))
        self._misfit.say(" ".join(misfit.message for misfit in misfits))

    def _text_edited(self) -> None:
        self._misfit.say("")
        self._note_edit()

    def _note_edit(self) -> None:
        self._follows_questions = False
        self.edited.emit()
        self.changed.emit()

    def _show_text(self, text: str, origin: str, own_lines: Sequence[str] = ()) -> None:
        """Put a text into the editor, with the lead's own lines after it. `origin` says where it comes from."""
        self._given_text = text
        if own_lines:
            text = "\n".join([text, "## Further rules", "", *own_lines, ""])
        with QSignalBlocker(self.editor.box):
            self.editor.replace_text(text)
        self._origin.say(origin)
        self.setCurrentWidget(self._writing)

    def _start_writing(self, text: str) -> None:
        self._follows_questions = False
        self._show_text(text, "")
        self.editor.box.setFocus()
        self._show_misfit()
        self.changed.emit()

    def _edit_as_text(self) -> None:
        self._start_writing(guideline_outline.write(self._notes, placeholders=True))

    def _adapt_template(self) -> None:
        if not self._template:
            return
        text = study_start.template_guideline(self._template)
        adapt = partial(self._start_writing, guideline_fit.with_label_sections(text, study_start.checked(self._table)))
        if self._form_is_filled:
            self._ask_to_discard(tr("The template’s guideline will not have what you wrote in the form."), adapt)
        else:
            adapt()

    def _ask_for_form(self) -> None:
        if self.editor.text == self._given_text:
            self._show_form()
        else:
            self._ask_to_discard(tr("The form will not have what you wrote in the text."), self._show_form)

    def _ask_to_discard(self, text: str, discard: Callable[[], object]) -> None:
        answers = {tr("Discard"): discard}
        ChoiceDialog(self, tr("Discard what you wrote?"), text, answers, cancel=tr("Keep editing")).open()

    def _show_form(self) -> None:
        self._follows_questions = False
        self.setCurrentWidget(self._form)
        self.take_focus()
        self.changed.emit()

    def _build_form(self) -> None:
        clear(self._cards)
        for question in self._notes.questions:
            instructions = self._lines_box(
                tr("How to answer"),
                question.instructions,
                partial(setattr, question, "instructions"),
                tr("What to look at, and what to ignore"),
            )
            labels = [self._label_boxes(label) for label in question.labels]
            self._add_card(card(Label(question.prompt, "heading", wrap=True), instructions, *labels, gap=12))
        hard_cases = self._lines_box(
            tr("Hard cases, one on each line"),
            self._notes.hard_cases,
            partial(setattr, self._notes, "hard_cases"),
            tr("Such as: If two labels fit, choose the one that comes first."),
        )
        unsure = self._lines_box(
            tr("If raters are unsure"), self._notes.unsure, partial(setattr, self._notes, "unsure")
        )
        self._add_card(card(hard_cases, unsure, gap=12))

    def _add_card(self, widget: QWidget) -> None:
        self._cards.addWidget(widget)
        widget.show()  # At once, so that its first box can take the focus.

    def _label_boxes(self, label: guideline_outline.LabelNotes) -> QLayout:
        definition = text_box(
            tr("Definition of {label}", label=label.caption), label.definition, tr("Definition: when to choose it")
        )
        example = text_box(tr("Example of {label}", label=label.caption), label.example, tr("Example"))
        for box, part in ((definition, "definition"), (example, "example")):
            box.setCursorPosition(0)
            box.textEdited.connect(partial(self._store, partial(setattr, label, part)))
            box.returnPressed.connect(self.focusNextChild)
        return column(Line(label.caption, "strong"), definition, example, gap=4)

    def _lines_box(self, name: str, text: str, store: Callable[[str], None], hint: str = "") -> QLayout:
        box = QPlainTextEdit(text)
        box.setAccessibleName(name)
        box.setPlaceholderText(hint)
        box.setTabChangesFocus(True)
        box.setFixedHeight(92 if text else 52)
        box.textChanged.connect(lambda: self._store(store, box.toPlainText()))
        return captioned(box)

    def _store(self, store: Callable[[str], None], text: str) -> None:
        store(text)
        self._form_is_filled = True
        self._note_edit()
