"""The Guideline page: writing the draft beside its preview, publishing versions, and comparing them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import QStackedWidget

from annotator.gui.background_jobs import Job
from annotator.gui.lead.page import Page, PageContext
from annotator.gui.lead.setup import guideline_advice
from annotator.gui.lead.setup.guideline_advice import DraftAdvice, DraftFix
from annotator.gui.lead.setup.markdown_editor import MarkdownEditor
from annotator.gui.rater.guideline_pane import GuidelineView
from annotator.gui.viewers.text import TextView
from annotator.gui.widgets.basics import STRETCH, Label, Picker, card, row
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import tr
from annotator.media.media_files import medium_of
from annotator.media.text import worked_examples
from annotator.media.text.markup import changes
from annotator.model.tasks import Guideline
from annotator.tables import guideline_merges, guideline_outline, study_start


class GuidelinePage(Page):
    """An editor for the guideline's draft, which is saved as it is typed."""

    needs_overview = False

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self._versions: list[Guideline] = []
        self.editor = MarkdownEditor(lambda: context.shell.attempt(self._ask_media))
        self.box = self.editor.box
        self._advice = Notice()
        self._advising: Job | None = None
        self._saved = context.study.guideline_draft
        self.box.setPlainText(self._saved)
        self._pause = QTimer(self, singleShot=True, interval=250)
        self._pause.timeout.connect(lambda: context.shell.attempt(self._save_and_preview))
        self.box.textChanged.connect(self._pause.start)
        self._state = Label(role="muted")
        self._publish = context.shell.action(tr("Publish"), self._publish_draft, "primary")
        writing = card(
            row(Label(tr("Draft"), "heading"), self._state, STRETCH, gap=12),
            (self.editor, 1),
            self._advice,
            row(STRETCH, self._publish),
            gap=10,
        )

        notice = Notice(closable=True)
        self.preview = GuidelineView(context.study.media, notice)
        self.compared = TextView(tr("Changes"), 14)
        self.compared.let_tab_reach()
        self._views = QStackedWidget()
        self._views.addWidget(self.preview)
        self._views.addWidget(self.compared)
        self.shown = Picker(tr("Version shown"))
        self.against = Picker(tr("Version to compare with"))
        for picker in (self.shown, self.against):
            picker.activated.connect(lambda: self._show())
        reading = card(row((self.shown, 1), (self.against, 1)), notice, (self._views, 1), gap=12)
        self.setLayout(row((writing, 1), (reading, 1), gap=12, margins=(20, 16)))

    def load(self) -> None:
        self._sync_draft()
        self._versions = self.context.study.guidelines()
        latest_first = self._versions[::-1]
        versions = [(guideline, tr("Version {n}", n=guideline.version)) for guideline in latest_first]
        self.shown.offer([(None, tr("The draft, as raters will see it")), *versions])
        bases = [(guideline, tr("Changes since version {n}", n=guideline.version)) for guideline in latest_first]
        self.against.offer([(None, tr("Not compared")), *bases])
        self._show()

    def _save_and_preview(self) -> None:
        self.save()
        self.shown.choose(None)
        self._show()

    def _show(self) -> None:
        draft = guideline_outline.without_placeholders(self.editor.text)
        text = self.shown.value.text if self.shown.value else draft
        if self.against.value:
            self.compared.show_page(changes(self.against.value.text, text, whole=True))
        else:
            share = self.preview.scrolled
            self.preview.show_text(text)
            self.preview.scroll_to(share)
        self._views.setCurrentWidget(self.compared if self.against.value else self.preview)
        latest = self._versions[-1]
        edited = self.editor.text != latest.text
        self._state.setText(
            tr("Saved, and not yet published") if edited else tr("The same as version {n}", n=latest.version)
        )
        self._publish.set_caption(tr("Publish as version {n}", n=latest.version + 1))
        self._publish.setEnabled(edited)
        self._advise()

    def _advise(self) -> None:
        """Say under the editor how the draft does not fit the questions, and offer the cure.

        That is worked out in the background, since the first time it reads every template.
        """
        if self._advising:
            self._advising.drop()
        work = partial(guideline_advice.advise, self.editor.text, self.context.study.settings)
        self._advising = self.shell.work.start(self, work, self._show_advice)

    def _show_advice(self, advice: DraftAdvice) -> None:
        if advice.text != self._advice.text:
            self._advice.say(advice.text)
        if advice.text and advice.fix:
            actions = {
                DraftFix.START_FROM_LABELS: self.start_from_labels,
                DraftFix.ADD_SECTIONS: self.add_label_sections,
                DraftFix.FOLD_MERGED_LABELS: self.fold_merged_labels,
            }
            self._advice.offer(advice.caption, actions[advice.fix])

    def fold_merged_labels(self) -> None:
        """Move the definition of each merged label into that of the label that includes it."""
        study_settings = study_start.checked(self.context.study.settings)
        self._replace_draft(guideline_merges.with_folded_definitions(self.editor.text, study_settings))

    def add_label_sections(self) -> None:
        """Add to the draft a section for each label that it lacks, and select the first placeholder."""
        self._replace_draft(self.context.study.guideline_with_labels(self.editor.text))

    def start_from_labels(self) -> None:
        """Replace the draft with an outline of the study's questions and labels. Its worked examples stay."""
        examples = worked_examples.found_in(self.editor.text).values()
        self._replace_draft(worked_examples.added(self.context.study.guideline_outline(), *examples))

    def _replace_draft(self, text: str) -> None:
        self.editor.replace_text(text)
        self.box.setFocus()
        self.shell.attempt(self._save_and_preview)

    def press(self, key: str) -> bool:
        return self.editor.press(key)

    def save(self) -> None:
        self._pause.stop()
        if self.box.document().isModified():
            self._sync_draft()

    def _sync_draft(self) -> None:
        """Save what was typed, and show the worked examples that came into the draft meanwhile."""
        typed = self.editor.text if self.box.document().isModified() else self._saved
        self._saved = self.context.study.rulings.save_draft(typed, since=self._saved)
        if self._saved != typed:
            cursor = self.box.textCursor()
            scrolled = self.box.verticalScrollBar().value()
            position = cursor.position()
            with QSignalBlocker(self.box):
                self.box.setPlainText(self._saved)
            cursor.setPosition(min(position, self.box.document().characterCount() - 1))
            self.box.setTextCursor(cursor)
            self.box.verticalScrollBar().setValue(scrolled)
        self.box.document().setModified(False)

    def _publish_draft(self) -> None:
        self._pause.stop()
        self._sync_draft()
        version = self.context.study.publish_guideline(self.editor.text)
        self.context.changed()
        self.say(
            tr("Version {n} is published. Raters get it in their next packet, and are shown what changed.", n=version),
            "good",
        )

    def _ask_media(self) -> None:
        file_filter = (
            tr("Images and audio")
            + " (*.png *.jpg *.jpeg *.webp *.gif *.bmp *.tif *.tiff *.avif *.wav *.flac *.mp3 *.ogg *.opus *.m4a)"
        )
        self.take_files(self.shell.ask_files(self, tr("Add an image or a clip"), file_filter))

    def take_files(self, paths: list[Path]) -> bool:
        if not paths or not all(map(medium_of, paths)):
            return False
        # The file's name stays out of the text, since it may name a system.
        self.context.work(
            self, lambda study: [study.attach(path, tr("Example")) for path in paths], self._insert, tr("Adding media…")
        )
        return True

    def _insert(self, links: list[str]) -> None:
        self.box.insertPlainText("\n" + "\n".join(links) + "\n")
        self.box.setFocus()

    def take_focus(self) -> None:
        self.box.setFocus()
