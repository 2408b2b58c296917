"""The card of a transcript in which spans are marked."""

from collections.abc import Mapping

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QDialog

from annotator.base.errors import AnnotatorError
from annotator.display import marked_pieces
from annotator.gui.viewers.cards import TextCard
from annotator.gui.viewers.image import DecodedImage, ImageView
from annotator.gui.viewers.marked_transcript_view import MarkedTranscriptView
from annotator.gui.widgets.basics import column
from annotator.gui.words import retold, tr
from annotator.model import transcript, transcript_text
from annotator.model.tasks import Media, Task, TextWithImages
from annotator.questions.form import Form


class MarkedTranscriptCard(TextCard):
    """Shows a transcript as one continuous text. "Raw text" unfolds its reasoning and system prompts."""

    def __init__(self, name: str, caption: str, size: int, direction: str) -> None:
        super().__init__(name, caption, size, direction)
        self._transcript: MarkedTranscriptView | None = None
        self._images: dict[str, bytes] = {}  # By link. They are decoded when they come into view.
        self.view.picture = self._picture

    def show_task(self, form: Form, task: Task, *, source: bool) -> None:
        """Show this card's field or output of a task."""
        content = task.outputs[self.name] if self.is_slot else task.fields[self.name.removeprefix(".")]
        role = transcript.ASSISTANT if self.is_slot else transcript.USER
        turns = transcript.turns(str(content), role)
        by_turn = marked_pieces.by_turn(form, task, turns, is_output=self.is_slot)
        media: dict[str, Media] = {}
        for shown in (content, *task.fields.values()):
            if isinstance(shown, TextWithImages):
                media |= shown.images
        self.note.say("")
        self._read_images(media)
        self._transcript = MarkedTranscriptView(
            self.view,
            transcript_text.marked_text(str(content), role),
            by_turn,
            extents={link: image.extent for link, image in media.items()},
            quoted=marked_pieces.quoted_arguments(turns, by_turn),
            open_image=self._open_image,
        )
        self._transcript.fold_all(not source)
        self._exact = self._transcript
        self.view.show_raw(self._transcript, "\n".join(piece.text for pieces in by_turn for piece in pieces))

    def step_headings(self) -> list[tuple[int, int]]:
        """Return where each step's heading starts and ends in the view's document."""
        return self._transcript.step_headings if self._transcript else []

    def show_source(self, source: bool) -> None:
        if self._transcript:
            self._transcript.fold_all(not source)

    def _report(self, error: AnnotatorError) -> None:
        self.note.say(
            tr(
                "Part of this task cannot be shown: {error} Flag it as a bad item, or skip it.",
                error=retold(str(error)),
            )
        )

    def _read_images(self, media: Mapping[str, Media]) -> None:
        self._images = {}
        for link, image in media.items():
            try:
                self._images[link] = image.read()
            except AnnotatorError as error:
                self._report(error)

    def _decoded(self, link: str) -> DecodedImage | None:
        try:
            return DecodedImage.of(self._images[link]) if link in self._images else None
        except AnnotatorError as error:
            self._report(error)
            return None

    def _picture(self, media_id: str) -> QImage | None:
        decoded = self._decoded(transcript.MEDIA_LINK + media_id)
        return decoded.halves[-1] if decoded else None

    def _open_image(self, link: str) -> None:
        """Show an image over the window, where it can be zoomed. Esc closes it."""
        dialog = QDialog(self)
        dialog.setWindowTitle(tr("Image"))
        view = ImageView(tr("Image"))
        view.show_picture(self._decoded(link))
        dialog.setLayout(column((view, 1)))
        dialog.resize(self.window().size() * 0.9)
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
