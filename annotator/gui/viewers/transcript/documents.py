"""Sets the text of one row as a document that Qt can lay out."""

from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextOption,
)

from annotator.display.run import Face, Passage, TurnPartKind
from annotator.gui import theme
from annotator.gui.language import mirrored
from annotator.gui.viewers import text
from annotator.gui.viewers.raw_text import with_short_spaces
from annotator.gui.viewers.transcript import headings
from annotator.gui.viewers.transcript.rows import Row, RowKind
from annotator.media.text.diffs import LineKind
from annotator.media.text.direction import RIGHT_TO_LEFT, runs_backwards
from annotator.media.text.markup import Fallback, RenderedText

_LINE_GAP = 3
_DEEPEST_WRAP = 10  # Characters.


@dataclass(frozen=True)
class RowAppearance:
    """What the appearance of a row depends on, apart from its width."""

    size: int
    colors: theme.Colors
    direction: str
    pixel_ratio: float

    @cached_property
    def prose(self) -> QFont:
        return theme.font(self.size)

    @cached_property
    def small(self) -> QFont:
        return theme.font(round(self.size * 0.84))

    @cached_property
    def monospace(self) -> QFont:
        return theme.monospace(round(self.size * 0.86))

    @cached_property
    def character_width(self) -> float:
        return QFontMetricsF(self.monospace).horizontalAdvance("0")

    def runs_backwards(self, line: str) -> bool:
        """Tell whether a line of prose runs from right to left."""
        if self.direction != "auto":
            return self.direction == "rtl"
        return _mostly_right_to_left(line)


def _mostly_right_to_left(line: str) -> bool:
    return bool(RIGHT_TO_LEFT.search(line)) and runs_backwards(line)


class _Document(QTextDocument):
    """A document that loads no file."""

    def __init__(self, font: QFont) -> None:
        super().__init__()
        self.formulas: dict[str, QImage] = {}
        self.setUndoRedoEnabled(False)
        self.setDocumentMargin(0)
        self.setDefaultFont(font)

    def loadResource(self, _kind: int, address: QUrl | str) -> QImage:
        if formula := self.formulas.get(address if isinstance(address, str) else address.toString()):
            return formula
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)  # Given nothing, Qt would go and look for a file.
        blank.fill(0)
        return blank


def _ink(color: str, *, bold: bool = False) -> QTextCharFormat:
    ink = QTextCharFormat()
    ink.setForeground(QColor(color))
    if bold:
        ink.setFontWeight(QFont.Weight.DemiBold)
    return ink


def _line_format(*, backwards: bool) -> QTextBlockFormat:
    line = QTextBlockFormat()
    line.setLayoutDirection(Qt.LayoutDirection.RightToLeft if backwards else Qt.LayoutDirection.LeftToRight)
    line.setLineHeight(_LINE_GAP, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    return line


def _heading(row: Row, look: RowAppearance) -> QTextDocument:
    heading = headings.of_row(row)
    is_tool = row.passage is not None
    document = _Document(look.small)
    title = _ink(look.colors.text if is_tool else look.colors.muted, bold=True)
    if is_tool:
        title.setFont(theme.font(look.size - 1, bold=True))
    cursor = QTextCursor(document)
    cursor.setBlockFormat(_line_format(backwards=mirrored()))
    cursor.insertText(heading.title, title)
    if heading.detail:
        cursor.insertText(f" · {heading.detail}", _ink(look.colors.muted))
    return document


def _markdown(passage: Passage, look: RowAppearance) -> QTextDocument:
    page = passage.page
    document = _Document(look.prose)
    document.setIndentWidth(26)
    document.setDefaultStyleSheet(text.style_sheet(look.colors, look.size))
    option = QTextOption()
    option.setWrapMode(text.wrap_mode_for(page.html))
    document.setDefaultTextOption(option)
    for number, drawing in enumerate(page.drawings):
        image = text.formula_image(drawing.svg, look.colors.text, look.size, look.pixel_ratio)
        document.formulas[f"formula:{number}"] = image
    document.setHtml(with_short_spaces(page.html))
    if look.direction != "auto" or RIGHT_TO_LEFT.search(page.html):
        text.set_directions(document, look.direction)
    return document


def note_above(row: Row) -> str:
    """Return why a row that starts a passage of prose is not formatted, if it is not."""
    passage = row.passage
    if passage is None or row.kind is not RowKind.TEXT or row.start or passage.raw or row.boxed:
        return ""
    too_long = RenderedText("", fallback=Fallback.TOO_COMPLEX)
    return text.fallback_note(passage.page if passage.face is Face.MARKDOWN else too_long)


def _patch_colors(kind: LineKind, colors: theme.Colors) -> tuple[str, str]:
    """Return the colours of a patch's line and of its background, each "" where it is the usual one."""
    return {
        LineKind.FILE: (colors.text, colors.line),
        LineKind.HUNK: (colors.accent_text, ""),
        LineKind.ADDED: (colors.added, colors.added_soft),
        LineKind.REMOVED: (colors.removed, colors.removed_soft),
    }.get(kind, ("", ""))


def _lines(row: Row, passage: Passage, look: RowAppearance) -> QTextDocument:
    """Set a row's text character for character, with an argument's value indented under or beside its name."""
    colors = look.colors
    document = _Document(look.monospace if row.boxed else look.prose)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTabStopDistance(4 * look.character_width)
    document.setDefaultTextOption(option)
    lines = row.text.split("\n")
    kinds: list[LineKind] = []
    if row.is_piece and passage.patch_lines:
        first = passage.text.count("\n", 0, row.start)
        kinds = passage.patch_lines[first : first + len(lines)]
    is_code = bool(kinds) or (row.part is not None and row.part.kind is TurnPartKind.CALL)
    usual_color = colors.muted if row.kind is RowKind.PREVIEW else colors.text
    indent = passage.indent * look.character_width
    cursor = QTextCursor(document)
    cursor.beginEditBlock()
    for number, line in enumerate(lines):
        backwards = _mostly_right_to_left(line) if row.boxed else look.runs_backwards(line)
        line_format = _line_format(backwards=backwards and not is_code)
        # What wraps stays as far in as its line's text began.
        hanging = len(line[:_DEEPEST_WRAP]) - len(line[:_DEEPEST_WRAP].lstrip(" -")) if row.boxed else 0
        line_format.setLeftMargin(indent + hanging * look.character_width)
        line_format.setTextIndent(-hanging * look.character_width)
        if kinds:  # Qt leaves a gap between lines without their background.
            line_format.setLineHeight(0, QTextBlockFormat.LineHeightTypes.SingleHeight.value)
        color, background = _patch_colors(kinds[number], colors) if kinds else ("", "")
        if background:
            line_format.setBackground(QColor(background))
        label_length = 0
        if number:
            cursor.insertBlock(line_format)
        else:
            if row.start == 0:
                label_length = len(passage.label)
                line_format.setTextIndent(-line_format.leftMargin())
            cursor.setBlockFormat(line_format)
        if label_length:
            cursor.insertText(line[:label_length], _ink(colors.muted))
        cursor.insertText(line[label_length:], _ink(color or usual_color))
    cursor.endEditBlock()
    return document


def of_row(row: Row, look: RowAppearance) -> QTextDocument:
    """Return the document of a row. That of an image is empty."""
    if row.kind is RowKind.HEADING:
        return _heading(row, look)
    if row.passage is None:
        return _Document(look.small)
    if row.passage.face is Face.MARKDOWN:
        return _markdown(row.passage, look)
    return _lines(row, row.passage, look)
