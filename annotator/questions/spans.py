"""Labelled stretches of a text. Offsets are code points into the source string, and an end is exclusive.

In a transcript they count in its marked text, which `model/transcript_text.py` defines.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from annotator.base.errors import AnswerError
from annotator.base.words import quoted
from annotator.model.settings import Kind, Level, MarkUnit
from annotator.model.settings_reader import Section
from annotator.model.tasks import Content
from annotator.model.transcript_text import LOCATION, MarkedText
from annotator.questions.marks import Mark, Marks, by_ends, number
from annotator.stats import ratio_estimates
from annotator.stats.ratio_estimates import RatioFigure

if TYPE_CHECKING:
    from annotator.stats.distances import Floats


class Spans(Marks):
    """Parts of a text, each stored as `start`, `end` and the `text` between them."""

    type = "spans"
    noun = "span"
    level = Level.SPANS
    answer_phrase = "marked spans of text"
    mark_unit = MarkUnit.CHARACTERS
    subject_kinds = (Kind.TEXT, Kind.MARKDOWN, Kind.CODE, Kind.CHAT)
    shape_keys = ("start", "end", "text")
    derived_keys = (LOCATION,)
    matched_from = 1e-12  # Any overlap counts.
    grouped_from = 1e-12
    own_keys = (*Marks.own_keys, "snap", "omissions")
    starter: ClassVar = {"options": ["Error"]}

    def __init__(self, section: Section) -> None:
        super().__init__(section)
        self.snap = section.switch("snap", False)
        self.omissions = section.switch("omissions", False)

    def shape(self, mark: Mapping[str, Any]) -> Mark:
        start = number(mark, "start", 9)
        end = number(mark, "end", 9)
        least_length = 0 if self.omissions else 1
        if start % 1 or end % 1 or end < start + least_length:
            raise AnswerError(f"it runs from {start} to {end}. Give whole offsets, the end after the start.")
        if not isinstance(mark.get("text", ""), str):
            raise AnswerError(f"its `text` is {quoted(mark['text'])}. Give the words that it covers, or leave it out.")
        shape: Mark = {"start": start, "end": end}
        if "text" in mark:
            shape["text"] = mark["text"]
        return shape

    def place(self, mark: Mark, subject: Content) -> Mark:
        assert isinstance(subject, str)
        if mark["start"] < 0 or mark["end"] > len(subject):
            raise self.outside(mark, f"its text, which has {len(subject):,} code points")
        if isinstance(subject, MarkedText) and subject and not subject.piece_with(mark["start"], mark["end"]):
            raise AnswerError(
                f"the span at {self.where(mark)} is not inside one message, argument or result. Split it or move it."
            )
        text = subject[mark["start"] : mark["end"]]
        if mark.get("text", text) != text:
            raise AnswerError(
                f"the span at {self.where(mark)} covers {quoted(text)}, and not {quoted(mark['text'])}. "
                "Count its offsets in code points."
            )
        return {"start": mark["start"], "end": mark["end"], "text": text} | mark

    def in_order(self, marks: Sequence[Mark]) -> list[Mark]:
        unique = {(mark["start"], mark["end"], self.kind(mark)): mark for mark in marks}
        return super().in_order(list(unique.values()))

    def overlaps(self, first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
        return by_ends(first, second)

    def blend(self, marks: Sequence[Mark]) -> list[Mark]:
        """Return the span from where most of the marks have begun, to where most have not yet ended."""
        start = sorted(mark["start"] for mark in marks)[len(marks) // 2]
        end = sorted(mark["end"] for mark in marks)[(len(marks) - 1) // 2]
        letters = {offset: letter for mark in marks for offset, letter in enumerate(mark["text"], mark["start"])}
        if end <= start or not all(offset in letters for offset in range(start, end)):
            return [{key: marks[0][key] for key in self.shape_keys}]
        return [{"start": start, "end": end, "text": "".join(letters[offset] for offset in range(start, end))}]

    def where(self, mark: Mark) -> str:
        return f"[{mark['start']}, {mark['end']})"

    def figures(self, keys: Sequence[str]) -> list[RatioFigure]:
        return [
            ratio_estimates.share("f1_overlap", "found", "marks"),
            ratio_estimates.share("f1_exact", "exact", "marks"),
            self._label_alpha(keys),
        ]

    def meaning(self) -> Mapping[str, object]:
        return {**super().meaning(), "omissions": self.omissions}
