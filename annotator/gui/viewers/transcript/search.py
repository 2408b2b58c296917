"""Finds a text in a run, also in what is folded."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtGui import QTextDocument

from annotator.display.run import Passage, Run
from annotator.gui.viewers.transcript.rows import Fold, Row, RowKind

_TWO_POSITIONS = re.compile("[\U00010000-\U0010ffff]")  # Qt counts in UTF-16.


class SearchMatch(NamedTuple):
    """One match: its place in the run, and which of its passage's matches it is."""

    fold: Fold
    passage: Passage
    number: int
    offset: int


class Search:
    """The matches of one text in one run, whatever their case."""

    def __init__(self, run: Run, wanted: str) -> None:
        self._pattern = re.compile(re.escape(wanted), re.IGNORECASE)
        self._length = len(wanted)
        self._places: list[tuple[Fold, Passage]] = []
        self._offsets: dict[Passage, list[int]] = {}
        for index, section in enumerate(run.sections):
            for number, part in enumerate(section.parts):
                for passage in (part.name, *part.passages):
                    if passage and (offsets := self._offsets_in(passage.shown_text)):
                        self._places.append(((index, number), passage))
                        self._offsets[passage] = offsets
        self._before = [0, *accumulate(map(len, self._offsets.values()))]
        self.count = self._before[-1]

    def _offsets_in(self, text: str) -> list[int]:
        return [match.start() for match in self._pattern.finditer(text)]

    def hit(self, number: int) -> SearchMatch:
        """Return a match by its number in the run, from 0."""
        place = bisect_right(self._before, number) - 1
        fold, passage = self._places[place]
        number -= self._before[place]
        return SearchMatch(fold, passage, number, self._offsets[passage][number])

    def in_row(self, row: Row, document: QTextDocument) -> dict[int, tuple[int, int]]:
        """Return the start and end in a row's document of each match there, by its number in the passage."""
        if row.passage not in self._offsets or row.passage is None:
            return {}
        if row.is_piece:  # A match may begin in one piece of a long line, and end in the next.
            text = row.text
            offsets = self._offsets[row.passage]
            numbers = range(bisect_right(offsets, row.start - self._length), bisect_left(offsets, row.end))
            starts = {number: offsets[number] - row.start for number in numbers}
        else:
            text = row.text if row.kind is RowKind.HEADING else document.toPlainText()
            starts = dict(enumerate(self._offsets_in(text)))
        wide = [match.start() for match in _TWO_POSITIONS.finditer(text)]

        def position(offset: int) -> int:
            return max(offset, 0) + bisect_left(wide, offset)

        return {number: (position(start), position(start + self._length)) for number, start in starts.items()}
