"""Splits raters' marks or transcripts into what is agreed and what is in conflict, and tracks an expert's choices."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self, TypeAlias

from annotator.media.text import word_diff
from annotator.media.text.word_diff import Span
from annotator.model.cases import Brief
from annotator.model.values import NOT_APPLICABLE, Cell, Value, to_json
from annotator.questions.form import Form
from annotator.questions.marks import Mark, Marks
from annotator.questions.text import Text


class NoRater(StrEnum):
    """The ways to decide a conflict without taking one rater's version."""

    NEITHER = "neither"
    BOTH = "both"  # The marks are of different things.
    OWN = "own"  # The expert changed a version, or typed over it.


FIRST_ANSWER = 0  # The expert's own first answer is a side like a rater's, and has this number.
Choice: TypeAlias = int | NoRater  # A number is a rater's, counted from 1 within the case.
Versions: TypeAlias = Mapping[int, Value]  # One conflict: each rater's mark or words, or None where they have none.


@dataclass(frozen=True, kw_only=True)
class Resolution(ABC):
    """An expert's answer in the making, with the choice that was made in each conflict so far."""

    sides: Sequence[int]
    conflicts: Sequence[Versions]
    choices: Mapping[int, Choice]  # By the conflict's index.
    value: Value
    said_not_applicable: Collection[int] = ()  # These sides have nothing in any conflict.
    applies: bool = True  # If not, the value and the choices are only kept for when it does again.

    @property
    def answer(self) -> Value:
        """What a ruling would store."""
        return self.value if self.applies else NOT_APPLICABLE

    @property
    def undecided(self) -> list[int]:
        """The indexes of the conflicts that need a choice."""
        return [index for index in range(len(self.conflicts)) if self.applies and index not in self.choices]

    def version(self, index: int, side: int) -> Value:
        """Return a side's mark or words in a conflict, None, or NOT_APPLICABLE."""
        return NOT_APPLICABLE if side in self.said_not_applicable else self.conflicts[index][side]

    def allowed(self, index: int) -> list[Choice]:
        """Return all that can be chosen in a conflict."""
        return [*self.conflicts[index], NoRater.NEITHER]

    def choose(self, index: int, choice: Choice) -> Self:
        """Decide a conflict. To take a side that said "Not applicable" says so of the whole answer."""
        if choice in self.said_not_applicable:
            return replace(self, applies=False)
        return replace(self._with_choice(index, choice), applies=True)

    @abstractmethod
    def _with_choice(self, index: int, choice: Choice) -> Self:
        """Put a rater's version of a conflict into the answer, or with `NoRater.NEITHER` nothing."""

    @abstractmethod
    def edited(self, value: Value) -> Self:
        """Follow a change that the expert made in the answer itself."""


@dataclass(frozen=True, kw_only=True)
class MarkResolution(Resolution):
    """The resolution of marks. A mark that the expert draws decides no conflict, since it may be of another thing."""

    question: Marks
    agreed: Sequence[Mark]
    overlaps: Sequence[float | None]  # How well the raters' marks of each agreed one overlap. None with one rater.
    held: Sequence[Sequence[Mark]]  # The answer's marks for each conflict, and then for each agreed mark.

    @classmethod
    def of(cls, question: Marks, answers: Mapping[int, list[Mark]], not_offered: Mapping[int, set[str]]) -> Self:
        """Start from the marks that all sides agree on. Of those, the expert's own version stays if there is one."""
        values = list(answers.values())
        conflicts = [
            _with_unmarked(thing, answers, not_offered)
            for conflict in question.conflicts(values)
            for thing in _apart(question, dict(zip(answers, conflict.versions, strict=True)))
        ]
        if FIRST_ANSWER in answers:
            disputed = {to_json(versions.get(FIRST_ANSWER)) for versions in conflicts}
            agreed = [mark for mark in answers[FIRST_ANSWER] if to_json(mark) not in disputed]
        else:
            agreed = question.common(values)
        return cls(
            sides=list(answers),
            conflicts=conflicts,
            choices={},
            value=agreed,
            question=question,
            agreed=agreed,
            overlaps=_least_overlaps(question, agreed, values),
            held=[[] for _ in conflicts] + [[mark] for mark in agreed],
        )

    @property
    def kept(self) -> list[Mark | None]:
        """The answer's mark for each agreed mark, or None where it has none."""
        return [marks[0] if marks else None for marks in self.held[len(self.conflicts) :]]

    @property
    def added(self) -> list[Mark]:
        """The marks of the answer that come from no rater."""
        from_raters = {to_json(mark) for marks in self.held for mark in marks}
        return [mark for mark in self.value if to_json(mark) not in from_raters]

    def things(self, index: int) -> list[Mark]:
        """Return one mark of each thing that a conflict may be about. Marks that are alike and near are of one."""
        question = self.question
        things: list[Mark] = []
        for mark in filter(None, self.conflicts[index].values()):
            if not any(
                question.kind(mark) == question.kind(other) and _near(question, mark, other) for other in things
            ):
                things.append(mark)
        return things

    def allowed(self, index: int) -> list[Choice]:
        both = [NoRater.BOTH] if 1 < len(self.things(index)) <= self.question.most else []
        return [*super().allowed(index), *both]

    def _with_choice(self, index: int, choice: Choice) -> Self:
        taken = self.things(index) if choice is NoRater.BOTH else []
        if isinstance(choice, int) and (version := self.conflicts[index][choice]):
            taken = [version]
        marks = [mark for mark in self.value if mark not in self.held[index]]
        if taken and self.question.most == 1:
            marks = []
        without = self.edited(marks)
        held = list(without.held)
        held[index] = taken
        value = self.question.in_order([*marks, *taken])
        return replace(self, value=value, held=held, choices={**without.choices, index: choice})

    def edited(self, value: Value) -> Self:
        before = set(map(to_json, self.value))
        after = {to_json(mark): mark for mark in value}
        gone = before - after.keys()
        new = [mark for key, mark in after.items() if key not in before]
        successors = new if len(gone) == len(new) == 1 else []  # It was moved, resized or relabelled.
        held = list(self.held)
        choices = dict(self.choices)
        for index, marks in enumerate(self.held):
            staying = [mark for mark in marks if to_json(mark) not in gone]
            if len(staying) < len(marks):
                held[index] = staying + successors
                if index < len(self.conflicts):
                    choices[index] = NoRater.OWN if held[index] else NoRater.NEITHER
        return replace(self, value=value, held=held, choices=choices)


def _near(question: Marks, mark: Mark, other: Mark) -> bool:
    return bool(question.overlaps([mark], [other])[0, 0] >= question.matched_from)


def _apart(question: Marks, versions: Versions) -> list[dict[int, Mark]]:
    """Split overlapping marks by side where they have neither their label nor their place in common.

    Where an answer has only one mark, they stay alternatives.
    """

    def one_thing(mark: Mark, other: Mark) -> bool:
        return question.most == 1 or mark["label"] == other["label"] or _near(question, mark, other)

    things: list[dict[int, Mark]] = []
    for side, mark in versions.items():
        if not mark:
            continue
        same = [thing for thing in things if any(one_thing(mark, other) for other in thing.values())]
        if same:
            same[0][side] = mark
        else:
            things.append({side: mark})
    return sorted(things, key=lambda thing: [next(iter(thing.values())).get(key, "") for key in question.shape_keys])


def _with_unmarked(marks: dict[int, Mark], sides: Iterable[int], not_offered: Mapping[int, set[str]]) -> Versions:
    """Add the sides that left a thing unmarked. A rater who was not offered its label said nothing about it."""
    labels = {mark["label"] for mark in marks.values()}
    return {side: marks.get(side) for side in sides if side in marks or labels - not_offered.get(side, set())}


def _least_overlaps(question: Marks, agreed: list[Mark], answers: list[list[Mark]]) -> list[float | None]:
    """Return for each agreed mark the least overlap between two raters' marks of it."""
    if len(answers) < 2 or not agreed:
        return [None] * len(agreed)
    nearest = [[marks[column] for column in question.overlaps(agreed, marks).argmax(axis=1)] for marks in answers]
    return [float(question.overlaps(marks[:-1], marks[1:]).min()) for marks in zip(*nearest, strict=True)]


@dataclass(frozen=True, kw_only=True)
class TextResolution(Resolution):
    """The resolution of a transcript or an edit. Until it is decided, a conflict has the words of the central text."""

    question: Text
    spans: Sequence[Span]  # Where each conflict is in the answer, without the spaces around it.
    spaced: bool  # Some scripts put no spaces between words.
    typing_in: int | None = None  # The conflict that takes in all that is typed at its ends, spaces too.

    @classmethod
    def of(cls, question: Text, answers: Mapping[int, str]) -> Self:
        """Start from the text that is closest to the others, or from the expert's first answer if there is one."""
        texts = [text.replace("\r\n", "\n") for text in answers.values()]
        first = answers.get(FIRST_ANSWER)
        text = first.replace("\r\n", "\n") if first else question.common(list(filter(None, texts)))
        conflicts = []
        spans = []
        for (start, end), versions in word_diff.disputed(text, texts, question.normalised):
            conflicts.append({rater: words.strip() or None for rater, words in zip(answers, versions, strict=True)})
            spans.append((start, start + len(text[start:end].rstrip())))
        return cls(
            sides=list(answers),
            conflicts=conflicts,
            choices={},
            value=text,
            question=question,
            spans=spans,
            spaced=any(" " in other.strip() for other in (text, *texts)),
        )

    def words(self, index: int) -> str:
        """Return what the answer has in the place of a conflict."""
        start, end = self.spans[index]
        return str(self.value[start:end])

    def _with_choice(self, index: int, choice: Choice) -> Self:
        words = self.conflicts[index][choice] if isinstance(choice, int) else None
        return replace(
            self._with_words(index, words or "", padded=bool(words)), choices={**self.choices, index: choice}
        )

    def with_room(self, index: int) -> Self:
        """Put spaces around a conflict's place, so that what is typed there joins no other word."""
        return replace(self._with_words(index, self.words(index), padded=True), typing_in=index)

    def without_room(self) -> Self:
        """End the typing in a conflict's place, and take out the spaces that are left over."""
        if self.typing_in is None:
            return self
        words = self.words(self.typing_in).strip(" ")
        return replace(self._with_words(self.typing_in, words, padded=bool(words)), typing_in=None)

    def _with_words(self, index: int, words: str, *, padded: bool) -> Self:
        start, end = self.spans[index]
        before = self.value[:start]
        after = self.value[end:]
        if padded and self.spaced:
            if before and not before[-1].isspace():
                before += " "
            if after and not after[0].isspace():
                after = " " + after
        elif not words:
            if not before or before[-1].isspace():
                after = after.removeprefix(" ")
            if not after or after[0] == "\n":
                before = before.removesuffix(" ")
        text = before + words + after
        start = len(before)
        end = start + len(words)
        shift = len(text) - len(self.value)
        earlier = [(min(left, start), min(right, start)) for left, right in self.spans[:index]]
        later = [(max(left + shift, end), max(right + shift, end)) for left, right in self.spans[index + 1 :]]
        return replace(self, value=text, spans=[*earlier, (start, end), *later])

    def _spans_after_typing(self, text: str) -> list[Span]:
        if (index := self.typing_in) is not None:
            start, end = self.spans[index]
            shift = len(text) - len(self.value)
            if start <= end + shift and text.startswith(self.value[:start]) and text.endswith(self.value[end:]):
                later = [(left + shift, right + shift) for left, right in self.spans[index + 1 :]]
                return [*self.spans[:index], (start, end + shift), *later]
        return _moved_spans(self.spans, self.value, text)

    def edited(self, value: Value) -> Self:
        if value == self.value:
            return self
        moved = replace(self, value=value, spans=self._spans_after_typing(value))
        normalised = self.question.normalised
        typed_over = {
            index: NoRater.OWN
            for index in range(len(self.spans))
            if normalised(moved.words(index)) != normalised(self.words(index))
        }
        return replace(moved, choices={**self.choices, **typed_over})


def _moved_spans(spans: Sequence[Span], old: str, new: str) -> list[Span]:
    """Return where the spans of a text are after an edit. A span takes in what is typed in it or against it."""
    from rapidfuzz.distance import Postfix, Prefix  # Here, so that no start waits for it.

    edit_start = Prefix.similarity(old, new)
    same_ending = Postfix.similarity(old[edit_start:], new[edit_start:])
    edit_end = len(old) - same_ending
    typed = new[edit_start : len(new) - same_ending]
    shift = len(new) - len(old)
    moved: list[Span] = []
    for start, end in spans:
        if end < edit_start or (start < end == edit_start and not typed[:1].strip()):
            moved.append((start, end))
        elif start > edit_end or (end > start == edit_end and not typed[-1:].strip()):
            moved.append((start + shift, end + shift))
        else:
            earliest = moved[-1][1] if moved else 0  # Where one edit covers several, the first takes what was typed.
            moved.append((max(min(start, edit_start), earliest), max(end, edit_end) + shift))
    return moved


def resolutions(form: Form, brief: Brief, first_answer: Mapping[Cell, Value] | None = None) -> dict[Cell, Resolution]:
    """Return the starting resolution of each cell of marks, transcripts or edits that a case asks to decide.

    "Not applicable" is in conflict with all that the others gave.
    """
    started: dict[Cell, Resolution] = {}
    votes = dict(enumerate(brief.sides, 1))
    for cell in brief.to_decide:
        question = form.questions[cell.question]
        answers = {side: vote.values[cell] for side, vote in votes.items() if vote.values.get(cell) is not None}
        if answers and first_answer and cell in first_answer:
            answers[FIRST_ANSWER] = first_answer[cell]
        contents = {side: answer for side, answer in answers.items() if answer is not NOT_APPLICABLE}
        said_not_applicable = answers.keys() - contents.keys()
        if not answers or (said_not_applicable and not any(contents.values())):
            continue  # Only the whole answer is in question.
        resolution: Resolution
        if isinstance(question, Marks):
            not_offered = {
                side: {label for name, label in vote.not_offered if name == cell.question}
                for side, vote in votes.items()
                if side in contents
            }
            resolution = MarkResolution.of(question, {side: contents.get(side, []) for side in answers}, not_offered)
        elif isinstance(question, Text) and (question.transcript or question.edit):
            resolution = TextResolution.of(question, {side: contents.get(side, "") for side in answers})
        else:
            continue
        started[cell] = replace(resolution, said_not_applicable=said_not_applicable)
    return started
