"""Turns a run into the rows that are stacked in the viewer, leaving out what is folded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate, chain

from annotator.display import plain_text
from annotator.display.run import PREVIEW_LINES, Face, Passage, Run, TurnPart, TurnSection

_USUAL_LINE_HEIGHT = 22  # Pixels.
_USUAL_LINE_LENGTH = 90  # Characters.

Fold = tuple[int, int]  # The index of a section, and of its part or WHOLE.
WHOLE = -1


class RowKind(Enum):
    """What a row shows."""

    HEADING = auto()  # Of a section or of a part.
    TEXT = auto()  # A formatted passage, or a piece of a plain one.
    PREVIEW = auto()  # The start of a folded passage.
    IMAGE = auto()


@dataclass(eq=False, slots=True)
class Row:
    """A strip of the viewer that is laid out on its own."""

    kind: RowKind
    section: TurnSection
    fold: Fold  # Where in the run it belongs.
    part: TurnPart | None = None
    passage: Passage | None = None
    start: int = 0  # Of its piece, in the passage's text.
    end: int = 0
    image: str = ""
    folded: bool = False
    opens_box: bool = False  # Whether it is the first row of its part's body.
    closes_box: bool = False
    closes_section: bool = False
    height: int = 0  # In pixels: an estimate until the row has been laid out.

    @property
    def opens_section(self) -> bool:
        return self.part is None

    @property
    def folds(self) -> bool:
        """Whether a click on the row folds or unfolds something."""
        if self.part is None:
            return bool(self.section.parts)
        return self.part.foldable and self.kind in (RowKind.HEADING, RowKind.PREVIEW)

    @property
    def boxed(self) -> bool:
        return self.passage is not None and self.passage.face is Face.MONOSPACE

    @property
    def is_piece(self) -> bool:
        """Whether the row shows `start` to `end` of its passage, character for character."""
        return self.kind is RowKind.TEXT and self.passage is not None and self.passage.face is not Face.MARKDOWN

    @property
    def text(self) -> str:
        """The row's share of its passage."""
        if self.passage is None:
            return ""
        if self.kind is RowKind.PREVIEW:
            return self.passage.preview
        text = self.passage.text
        return text[self.start : self.end] if self.is_piece else text


def _body(section: TurnSection, fold: Fold, part: TurnPart, *, folded: bool) -> Iterator[Row]:
    if folded:
        for passage in part.previewed:
            yield Row(RowKind.PREVIEW, section, fold, part, passage)
        return
    for passage in part.passages:
        if passage.face is Face.MARKDOWN:
            yield Row(RowKind.TEXT, section, fold, part, passage, end=len(passage.source))
        else:
            for start, end in plain_text.pieces(passage.text):
                yield Row(RowKind.TEXT, section, fold, part, passage, start, end)


def _part_rows(section: TurnSection, fold: Fold, part: TurnPart, *, folded: bool) -> list[Row]:
    rows = list(_body(section, fold, part, folded=folded))
    if rows:
        rows[0].opens_box = True
        rows[-1].closes_box = True
    if section.has_heading(part):
        rows.insert(0, Row(RowKind.HEADING, section, fold, part, part.name, folded=folded))
    return rows + [Row(RowKind.IMAGE, section, fold, part, image=link) for link in part.images]


def _estimated_height(row: Row) -> int:
    """Guess a row's height without laying it out. Only the scroll bar goes by it."""
    lines = {RowKind.PREVIEW: PREVIEW_LINES, RowKind.IMAGE: 12}.get(row.kind, 1)
    lines += (row.end - row.start) // _USUAL_LINE_LENGTH
    if row.is_piece and row.passage:
        lines = max(lines, row.passage.text.count("\n", row.start, row.end) + 1)
    return lines * _USUAL_LINE_HEIGHT + 8


def usual_folds(run: Run) -> set[Fold]:
    """Return what is folded when a run is first shown."""
    folds = set()
    for index, section in enumerate(run.sections):
        if section.starts_folded:
            folds.add((index, WHOLE))
        folds.update((index, number) for number, part in enumerate(section.parts) if part.foldable)
    return folds


class RunRows:
    """The rows of a run, with the folds that decide which there are."""

    def __init__(self, run: Run, folds: Iterable[Fold]) -> None:
        self.run = run
        self.folds = frozenset(folds)
        self._by_section = [self._section_rows(index) for index in range(len(run.sections))]
        self._join()

    def _section_rows(self, index: int) -> list[Row]:
        section = self.run.sections[index]
        rows = [Row(RowKind.HEADING, section, (index, WHOLE), folded=(index, WHOLE) in self.folds)]
        if not rows[0].folded:
            for number, part in enumerate(section.parts):
                rows += _part_rows(section, (index, number), part, folded=(index, number) in self.folds)
        rows[-1].closes_section = True
        for row in rows:
            row.height = _estimated_height(row)
        return rows

    def _join(self) -> None:
        self.rows = list(chain.from_iterable(self._by_section))
        self._starts = [0, *accumulate(map(len, self._by_section))]

    def set_folds(self, folds: Iterable[Fold]) -> None:
        """Fold these, and unfold the rest. Sections that do not change keep their rows."""
        before = self.folds
        self.folds = frozenset(folds)
        for index in {section for section, _ in before ^ self.folds}:
            self._by_section[index] = self._section_rows(index)
        self._join()

    def of_section(self, index: int) -> range:
        """Return the indexes of a section's rows."""
        return range(self._starts[index], self._starts[index + 1])

    def index_of(self, fold: Fold) -> int:
        """Return the index of a part's first row, or of its section's heading while that is folded."""
        indexes = self.of_section(fold[0])
        return next((index for index in indexes if self.rows[index].fold == fold), indexes[0])
