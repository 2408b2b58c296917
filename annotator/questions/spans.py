"""Labelled stretches of a text. Offsets are code points into the source string, and an end is exclusive."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from annotator.base.errors import AnswerError
from annotator.base.words import quoted
from annotator.model.settings import Kind, Level
from annotator.model.settings_reader import Section
from annotator.model.tasks import Content
from annotator.questions.marks import Mark, Marks, by_ends, number
from annotator.stats import ratio_estimates
from annotator.stats.distances import Floats
from annotator.stats.ratio_estimates import RatioFigure


class Spans(Marks):
    type = "spans"
    noun = "span"
    level = Level.SPANS
    subject_kinds = (Kind.TEXT, Kind.MARKDOWN, Kind.CODE)
    shape_keys = ("start", "end", "text")
    matched_from = grouped_from = 1e-12
    own_keys = (*Marks.own_keys, "snap", "omissions")
    starter: ClassVar = {"options": ["Error"]}

    def __init__(self, section: Section) -> None:
        super().__init__(section)
        self.snap = section.switch("snap", False)
        self.omissions = section.switch("omissions", False)

    def shape(self, mark: Mapping[str, Any]) -> Mark:
        start = number(mark, "start", 9)
        end = number(mark, "end", 9)
        if start % 1 or end % 1 or end < start + (not self.omissions):
            raise AnswerError(f"it runs from {start} to {end}. Give whole offsets, the end after the start.")
        if not isinstance(mark.get("text", ""), str):
            raise AnswerError(f"its `text` is {quoted(mark['text'])}. Give the words that it covers, or leave it out.")
        return {"start": start, "end": end} | ({"text": mark["text"]} if "text" in mark else {})

    def place(self, mark: Mark, subject: Content) -> Mark:
        assert isinstance(subject, str)
        if mark["start"] < 0 or mark["end"] > len(subject):
            raise self.outside(mark, f"its text, which has {len(subject):,} code points")
        text = subject[mark["start"] : mark["end"]]
        if mark.get("text", text) != text:
            raise AnswerError(
                f"the span at {self.where(mark)} covers {quoted(text)}, and not {quoted(mark['text'])}. "
                "Count its offsets in code points."
            )
        return {"start": mark["start"], "end": mark["end"], "text": text} | mark

    def in_order(self, marks: Sequence[Mark]) -> list[Mark]:
        return super().in_order(list({(one["start"], one["end"], self.kind(one)): one for one in marks}.values()))

    def overlaps(self, first: Sequence[Mark], second: Sequence[Mark]) -> Floats:
        return by_ends(first, second)

    def blend(self, marks: Sequence[Mark]) -> list[Mark]:
        """From where most of them have begun, to where most have not yet ended."""
        start = sorted(one["start"] for one in marks)[len(marks) // 2]
        end = sorted(one["end"] for one in marks)[(len(marks) - 1) // 2]
        letters = {at: letter for one in marks for at, letter in enumerate(one["text"], one["start"])}
        if end <= start or not all(at in letters for at in range(start, end)):
            return [{key: marks[0][key] for key in self.shape_keys}]
        return [{"start": start, "end": end, "text": "".join(letters[at] for at in range(start, end))}]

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
