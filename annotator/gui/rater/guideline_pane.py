"""The guideline as its readers get it: searchable, with its images and example clips, and what has changed."""

from collections.abc import Callable
from functools import partial
from html import escape

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QWidget

from annotator.base.errors import AnnotatorError
from annotator.gui.shell import Handlers
from annotator.gui.viewers.find_box import FindBox
from annotator.gui.viewers.image import to_qt
from annotator.gui.viewers.player import Player
from annotator.gui.viewers.text import TextView, fallback_note
from annotator.gui.widgets.basics import STRETCH, Label, column, pill, row, tip
from annotator.gui.widgets.notice import Notice
from annotator.gui.words import retold, tr
from annotator.media.text import markup, worked_examples
from annotator.media.text.markup import RenderedText
from annotator.model.tasks import Guideline


class GuidelineView(TextView):
    """Shows a guideline's Markdown with its images, and plays its clips. `load` gives a medium's bytes by its id."""

    def __init__(self, load: Callable[[str], bytes], notice: Notice, size: int = 14) -> None:
        super().__init__(tr("Guideline"), size)
        self._load = load
        self._notice = notice
        self._playing = ""
        self.picture = self._load_image
        self.player = Player(self)
        self.player.failed.connect(notice.say)
        self.let_tab_reach()
        self.anchorClicked.connect(self._follow_link)
        self.highlighted.connect(lambda link: self.setToolTip("" if link.scheme() == "media" else tip(link.toString())))

    def _load_image(self, media: str) -> QImage | None:
        from annotator.media.image import images

        try:
            image = to_qt(images.decode(self._load(media)))
        except AnnotatorError:
            return None
        ratio = self.devicePixelRatioF()
        widest = int(max(self.width() - 24, 260) * ratio)
        if image.width() * ratio > widest:
            image = image.scaledToWidth(widest, Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(ratio)
        return image

    def handlers(self) -> Handlers:
        """Return the commands that scroll it, for a page where it is all there is to read."""
        steps = {"scroll_down": 0.8, "scroll_up": -0.8, "next_question": 0.2, "previous_question": -0.2}
        return {name: partial(self.scroll_pages, pages) for name, pages in steps.items()}

    def _follow_link(self, link: QUrl) -> None:
        if link.scheme() != "media":
            QDesktopServices.openUrl(link)
        elif self._playing == link.path() and self.player.playing:
            self.player.pause()
        else:
            from annotator.media.audio import audio_files

            try:
                self.player.load({"example": audio_files.decode(self._load(link.path()))})
            except AnnotatorError as error:
                self._notice.say(tr("The example cannot be played: {error}", error=retold(error)))
                return
            self._playing = link.path()
            self.player.play()

    def show_text(self, text: str, news: str = "") -> None:
        """Show a text in Markdown, under the HTML that tells what is new in it."""
        page = markup.markdown(text if text.strip() else tr("This study has no guideline."), guideline=True)
        if page.fallback:
            news += f'<p class="muted"><i>{escape(fallback_note(page))}</i></p>'
        self.show_page(RenderedText(news + page.html, page.drawings))

    def hideEvent(self, _: object) -> None:
        self.player.pause()


class GuidelinePane(QWidget):
    """The guideline under a heading, its version and a search box."""

    def __init__(self, load: Callable[[str], bytes], size: int = 14) -> None:
        super().__init__()
        self._version = pill()
        notice = Notice(closable=True)
        self.view = GuidelineView(load, notice, size)
        self.finder = FindBox(tr("Search the guideline"), lambda: [self.view])
        self._text = ""
        self._news = ""
        self._drawn = False
        self.setLayout(
            column(
                row(Label(tr("Guideline"), "heading"), self._version, STRETCH),
                self.finder,
                notice,
                (self.view, 1),
                gap=12,
            )
        )

    def show_guideline(self, guideline: Guideline, known: Guideline | None = None) -> None:
        """Show a guideline, and what has changed since `known`, the version that the reader last worked under."""
        self._version.setText(tr("version {n}", n=guideline.version))
        self._text = guideline.text
        self._news = ""
        self._drawn = False
        if known and known.text != guideline.text:
            heading = escape(tr("New since version {n}", n=known.version))
            changed = worked_examples.news(known.text, guideline.text)
            self._news = markup.boxed("news", f"<p><strong>{heading}</strong></p>{changed}")
        if self.isVisible():
            self.showEvent(None)

    def showEvent(self, _: object) -> None:
        if not self._drawn:  # Only now is the width known that its images must fit.
            self._drawn = True
            self.view.show_text(self._text, self._news)
