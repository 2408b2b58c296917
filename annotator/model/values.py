"""Answers, what they are about, and how they are written as JSON."""

import json
from collections.abc import Iterable, Mapping
from enum import Enum, StrEnum
from string import ascii_uppercase
from typing import Any, NamedTuple, TypeAlias

SLOTS = tuple(ascii_uppercase)
TIE = "tie"
BOTH_BAD = "both_bad"


class NotApplicable(Enum):
    """The answer that a question does not apply."""

    NOT_APPLICABLE = "not_applicable"

    def __repr__(self) -> str:
        return "NOT_APPLICABLE"


NOT_APPLICABLE = NotApplicable.NOT_APPLICABLE

# The shape of a value belongs to its question type. None is "left blank"; an absent key is "not asked".
Value: TypeAlias = Any
# By question name; a question about outputs holds a further mapping, by slot. One about parts holds a list.
Answers: TypeAlias = dict[str, Any]


class Cell(NamedTuple):
    """A place for one answer on a rater's screen."""

    question: str
    slot: str | None = None
    part: int | None = None  # From 1, if the question is asked for each part.

    @property
    def whole(self) -> "Cell":
        """The cell that stands for all parts together."""
        return Cell(self.question, self.slot)

    @property
    def dotted(self) -> str:
        """Its name for scripts and the command line, such as `met.A.3`."""
        return ".".join(str(piece) for piece in self if piece)

    def of_item(self, question: str) -> "Cell":
        """Return the cell of the same part, for a question about the item."""
        return Cell(question, None, self.part)

    def as_json(self) -> tuple[Any, ...]:
        """Return what is stored of it, which has a part only if it has one."""
        return self[:2] if self.part is None else self


class Target(NamedTuple):
    """A place for one label within an item: no system for the item, one for an output, several for a comparison."""

    question: str
    systems: tuple[str, ...] = ()
    part: int | None = None  # From 1, if the question is asked for each part.

    @property
    def whole(self) -> "Target":
        """The target that stands for all parts together."""
        return Target(self.question, self.systems)

    def of_item(self, question: str) -> "Target":
        """Return the target of the same part, for a question about the item."""
        return Target(question, (), self.part)

    def as_json(self) -> tuple[Any, ...]:
        """Return what is stored of it, which has a part only if it has one."""
        return self[:2] if self.part is None else self


def cells_as_json(values: Mapping[Cell, Value]) -> list[list[Any]]:
    """Return values by cell as rows of JSON."""
    return [[*cell.as_json(), value] for cell, value in values.items()]


def cells_from_json(rows: Iterable[list[Any]]) -> dict[Cell, Value]:
    """Undo `cells_as_json`."""
    return {Cell(question, slot, *part): value for question, slot, *part, value in rows}


class State(StrEnum):
    """What an exported value stands for, since several kinds of nothing must stay apart."""

    ANSWERED = "answered"
    NOT_APPLICABLE = "not_applicable"
    BLANK = "blank"
    SKIPPED = "skipped"
    DECLINED = "declined"
    NOT_ASKED = "not_asked"

    @classmethod
    def of(cls, value: Value) -> "State":
        """Return the state of a stored value."""
        if value is NOT_APPLICABLE:
            return cls.NOT_APPLICABLE
        return cls.BLANK if value is None else cls.ANSWERED


_MARKER = {"not_applicable": True}


def _encode(value: object) -> object:
    if value is NOT_APPLICABLE:
        return _MARKER
    raise TypeError(f"{type(value).__name__} is not JSON")


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_encode, allow_nan=False).encode


def ids_to_json(ids: Iterable[int]) -> str:
    """Do as `to_json` for a few whole numbers, without the cost of setting its encoder up."""
    return f"[{','.join(map(str, ids))}]"


answers_from_json = json.JSONDecoder(object_hook=lambda table: NOT_APPLICABLE if table == _MARKER else table).decode


def storable(text: str) -> bool:
    """Tell whether text is whole Unicode. Half of a surrogate pair cannot be written to any file."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
