"""Shows a page of text. It loads no file and opens no link."""

import re
import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache

from PySide6.QtCore import QEvent, QRectF, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextOption,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QTextBrowser, QTextEdit

from annotator.display import phrases
from annotator.gui import theme
from annotator.gui.viewers.layers import Layers
from annotator.gui.viewers.raw_text import RawTextView, with_short_spaces
from annotator.gui.words import translate
from annotator.media.text import formulas
from annotator.media.text.direction import RIGHT_TO_LEFT, runs_backwards
from annotator.media.text.markup import RenderedText
from annotator.media.text.word_diff import Span
from annotator.model.transcript import MEDIA_LINK

_MAX_FOUND = 1000
_MAX_SIDE = 4000  # Pixels of a drawn formula.
_MAX_MARKED = 1000  # Stretches that differ. Those after it are marked as one.
_MAX_WORD = 5000  # Characters. Qt's time to wrap a word grows with the square of its length.
_MARK_ORDER = ("current", "link", "differs", "found")  # The last is on top.


def fallback_note(page: RenderedText) -> str:
    """Tell the reader why a page is not formatted, if it is not."""
    return translate(phrases.of_fallback(page.fallback)) if page.fallback else ""


def wrap_mode_for(html: str) -> QTextOption.WrapMode:
    """Return how a page's lines can be wrapped quickly."""
    longest_word = max(map(len, html.replace("<", " ").split()), default=0)
    if longest_word > _MAX_WORD:
        return QTextOption.WrapMode.WrapAnywhere
    return QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere


@lru_cache(maxsize=8)
def style_sheet(colors: theme.Colors, size: int) -> str:
    """Return the style sheet of a page."""
    return theme.sheet("text.css", code_size=round(size * 0.88))


@lru_cache(maxsize=512)
def formula_image(svg: bytes, ink: str, size: int, ratio: float) -> QImage:
    """Draw a formula in the text's colour and size."""
    renderer = QSvgRenderer(svg)
    scale = size * 1.14 / formulas.SIZE  # The maths font is small for its size.
    view = renderer.viewBoxF()
    scale = min(scale, _MAX_SIDE / max(view.width(), view.height(), 1))
    # Qt centres an image a quarter of an x above the baseline. Padding puts the formula's own baseline there.
    centre = QFontMetricsF(theme.font(size)).xHeight() / 4
    above = -view.top() * scale - centre
    below = view.bottom() * scale + centre
    half = max(above, below, 1)
    image = QImage(
        int((view.width() * scale + 2) * ratio), int((2 * half + 1) * ratio), QImage.Format.Format_ARGB32_Premultiplied
    )
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    with QPainter(image) as painter:
        renderer.render(painter, QRectF(1, half - above, view.width() * scale, view.height() * scale))
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(image.rect(), QColor(ink))
    return image


def drawer(size: int, ratio: float) -> Callable[[RenderedText], object]:
    """Return a function that draws a page's formulas into the cache, and can run on any thread."""
    ink = theme.colors().text
    return lambda page: [formula_image(drawing.svg, ink, size, ratio) for drawing in page.drawings]


def _turn_around(block: QTextBlock) -> None:
    """Fix a right-to-left block's list and table.

    Qt puts the dot on the wrong side of such a list's numbers, and leaves a table at the left.
    """
    if text_list := block.textList():
        list_format = text_list.format()
        list_format.setNumberPrefix(".")
        list_format.setNumberSuffix("")
        text_list.setFormat(list_format)
    if (table := QTextCursor(block).currentTable()) and table.firstPosition() == block.position():
        table_format = table.format()
        table_format.setAlignment(Qt.AlignmentFlag.AlignRight)
        table.setFormat(table_format)


def set_directions(document: QTextDocument, direction: str) -> None:
    """Give each paragraph a direction, or with "auto" that of most of its letters."""
    # As one edit, so that the page is laid out once and not for each paragraph.
    edit = QTextCursor(document)
    edit.beginEditBlock()
    block = document.begin()
    while block.isValid():
        if block.blockFormat().layoutDirection() != Qt.LayoutDirection.LeftToRight:  # As code is.
            backwards = direction == "rtl" or (direction == "auto" and runs_backwards(block.text()))
            change = QTextBlockFormat()
            change.setLayoutDirection(Qt.LayoutDirection.RightToLeft if backwards else Qt.LayoutDirection.LeftToRight)
            QTextCursor(block).mergeBlockFormat(change)
            if backwards:
                _turn_around(block)
        block = block.next()
    edit.endEditBlock()


class TextView(QTextBrowser):
    """Shows rendered or raw text, with highlights for differences and matches, under whatever editors draw on it."""

    rewritten = Signal()  # It shows another text, or the same in another way.

    def __init__(self, name: str, size: int = theme.TEXT_SIZE, direction: str = "auto") -> None:
        super().__init__()
        self._page = RenderedText("")
        self._size = size
        self._direction = direction
        self._colors = theme.colors()
        self.layers = Layers()
        self._source: RawTextView | None = None
        self._marks: dict[str, list[QTextEdit.ExtraSelection]] = {}
        self.picture: Callable[[str], QImage | None] = lambda _: None  # Gives a guideline's images.
        self.paint_under: Callable[[QPainter], None] | None = None
        self.paint_over: Callable[[QPainter], None] | None = None
        self.setAccessibleName(name)
        self.setLayoutDirection(Qt.LayoutDirection.LeftToRight)  # A text has its own direction, whoever reads it.
        self.setOpenLinks(False)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setUndoRedoEnabled(False)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(26)
        self.setViewportMargins(0, 0, 4, 0)
        self.setMinimumSize(60, 20)

    @property
    def page(self) -> RenderedText:
        """What the view shows."""
        return self._page

    def let_tab_reach(self) -> None:
        """Let Tab put the focus here, for a text that no command scrolls."""
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setProperty("role", "reachable")

    def loadResource(self, _kind: int, address: QUrl | str) -> QImage:
        name = address if isinstance(address, str) else address.toString()
        number = name.removeprefix("formula:")
        if number.isdecimal() and int(number) < len(self._page.drawings):
            svg = self._page.drawings[int(number)].svg
            return formula_image(svg, self._colors.text, self._size, self.devicePixelRatioF())
        if name.startswith(MEDIA_LINK) and (image := self.picture(name.removeprefix(MEDIA_LINK))):
            return image
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)  # Given nothing, Qt would go and look for a file.
        blank.fill(0)
        return blank

    def show_exactly(self, text: str) -> RawTextView:
        """Show a text as it is stored, and return the map between its offsets and this view."""
        source = RawTextView(self, text)
        self.show_raw(source, text)
        return source

    def show_raw(self, source: RawTextView, words: str) -> None:
        """Let a source write itself into this view. `words` are all that it shows."""
        self._show(RenderedText(words), source)

    def show_page(self, page: RenderedText) -> None:
        """Show rendered text."""
        self._show(page, None)

    def _show(self, page: RenderedText, source: RawTextView | None) -> None:
        self._page = page
        self._source = source
        self._colors = theme.colors()
        if self._marks:
            self._marks = {}
            self.setExtraSelections([])
        self.document().setDefaultFont(theme.font(self._size))
        self.document().setDefaultStyleSheet(style_sheet(self._colors, self._size))
        if (wrap_mode := wrap_mode_for(page.html)) != self.wordWrapMode():
            self.clear()  # The last page is not to be wrapped in the new way.
            self.setWordWrapMode(wrap_mode)
        if source:
            source.write()
        else:
            self.setHtml(with_short_spaces(page.html))
        if self._direction != "auto" or RIGHT_TO_LEFT.search(page.html):
            set_directions(self.document(), self._direction)
        self.rewritten.emit()

    def redraw(self, size: int | None = None) -> None:
        """Show the same text in the current theme, and in a new size if one is given, scrolled as far as before."""
        share = self.scrolled
        self._size = size or self._size
        self._show(self._page, self._source)
        self.scroll_to(share)

    def _paint_with(self, paint: Callable[[QPainter], None] | None) -> None:
        if paint:
            with QPainter(self.viewport()) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                paint(painter)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._source:
            with QPainter(self.viewport()) as painter:
                self._source.paint_behind(painter)
        self._paint_with(self.paint_under)
        super().paintEvent(event)
        self._paint_with(self.paint_over)
        if self.layers:
            with QPainter(self.viewport()) as painter:
                self.layers.paint(painter)

    def scrollContentsBy(self, across: int, down: int) -> None:
        super().scrollContentsBy(across, down)
        if self.layers or self._source or self.paint_over:
            self.viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and self._source and self._source.mouse(event):
            return True
        return self.layers.take(event) or super().viewportEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and theme.colors() is not self._colors:
            self.redraw()
        elif event.type() == QEvent.Type.FontChange:
            self.document().setDefaultFont(theme.font(self._size))

    @property
    def scrolled(self) -> float:
        """How far down the view is scrolled, from 0 to 1."""
        return self.verticalScrollBar().value() / max(self.verticalScrollBar().maximum(), 1)

    def scroll_to(self, share: float) -> None:
        """Scroll to a share of the way down."""
        self.verticalScrollBar().setValue(round(share * self.verticalScrollBar().maximum()))

    def scroll_pages(self, pages: float) -> None:
        """Scroll by a number of pages, which may be a fraction or negative."""
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + round(pages * bar.pageStep()))

    def shown_text(self) -> str:
        """Return a character for each position of the document. Equal formulas get equal private characters."""
        drawings = iter(self._page.drawings)

        def stand_in(_: re.Match[str]) -> str:
            drawing = next(drawings, None)
            return chr(0xE100 + zlib.crc32(drawing.svg) % 0x1700) if drawing else " "

        return re.sub("\ufffc", stand_in, self.toPlainText())

    def _mark(self, kind: str, cursors: Iterable[QTextCursor], *, background: str = "", ink: str = "") -> None:
        self._marks[kind] = []
        for cursor in cursors:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = cursor
            if background:
                mark.format.setBackground(QColor(background))
            if ink:
                mark.format.setForeground(QColor(ink))
            mark.format.setProperty(QTextFormat.Property.TextUnderlineStyle, int(kind == "differs"))
            self._marks[kind].append(mark)
        self.setExtraSelections([mark for layer in _MARK_ORDER for mark in self._marks.get(layer, ())])

    def mark_current(self, cursors: Iterable[QTextCursor]) -> None:
        """Tint the sentence that is being judged."""
        self._mark("current", cursors, background=self._colors.accent_soft)

    def mark_links(self, cursors: Iterable[QTextCursor]) -> None:
        """Colour the words that lead somewhere."""
        self._mark("link", cursors, ink=self._colors.accent_text)

    def mark_differences(self, spans: list[Span]) -> None:
        """Highlight spans of `shown_text`, in place of those that were highlighted."""
        if len(spans) > _MAX_MARKED:
            spans = [*spans[:_MAX_MARKED], (spans[_MAX_MARKED][0], spans[-1][1])]
        text = self.shown_text()
        cursors = []
        offset = 0
        units = 0  # Qt counts in UTF-16.
        for span in spans:
            cursor = QTextCursor(self.document())
            for end, mode in zip(span, (QTextCursor.MoveMode.MoveAnchor, QTextCursor.MoveMode.KeepAnchor), strict=True):
                units += len(text[offset:end].encode("utf-16-le")) // 2
                offset = end
                cursor.setPosition(units, mode)
            cursors.append(cursor)
        self._mark("differs", cursors, background=self._colors.warn_soft, ink=self._colors.text)

    def mark_found(self, wanted: str) -> list[QTextCursor]:
        """Highlight the matches of a text, and return a cursor for each."""
        matches: list[QTextCursor] = []
        while wanted and len(matches) < _MAX_FOUND:
            cursor = self.document().find(wanted, matches[-1].position() if matches else 0)
            if cursor.isNull():
                break
            matches.append(cursor)
        self._mark("found", matches, background=self._colors.found, ink=self._colors.text)
        self.select(None)
        return matches

    def select(self, cursor: QTextCursor | None) -> None:
        """Select a match and scroll to it, or with None clear the selection."""
        if cursor is not None:
            if self._source:
                self._source.uncover(cursor.position())
            self.setTextCursor(cursor)
        elif (current := self.textCursor()).hasSelection():
            current.clearSelection()
            self.setTextCursor(current)
