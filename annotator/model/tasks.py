"""The records of the open half: all that a rater or an expert may be given."""

import json
import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Self, TypeAlias

from annotator.model import entries, transcript
from annotator.model.transcript import MEDIA_LINK
from annotator.model.values import Answers, Cell, State, Value

# What a rater had seen before judging a task, the strongest first. After the answer, a judgment counts for nothing.
SEEN = SEEN_ANSWER, SEEN_CASE, SEEN_SUGGESTION = "answer", "case", "suggestion"
_FIRST_TURN = re.compile(r'\[\{"role":"(?!system)\w+","content":"((?:[^"\\]|\\["\\nrt])+)')  # Of a stored chat.
# The id of a judgment from the grid is its page's id, this sign, and a random id. So returns and hubs carry the page.
PAGE_SEPARATOR = "."
MAX_TOKEN = 64  # The length of an id or a time that comes back in a packet.
_ID_BYTES = 10


def random_id() -> str:
    """Draw an id for a study, a rater, a task or a piece of work."""
    return secrets.token_hex(_ID_BYTES)


def random_ids(count: int) -> list[str]:
    """Draw many ids, with one call of the system's generator."""
    return secrets.token_bytes(_ID_BYTES * count).hex(" ", _ID_BYTES).split()


def now() -> str:
    """Return the time in UTC, for the record only: no decision rests on a clock."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Flag(StrEnum):
    """What a rater can say of a task besides answering it."""

    UNSURE = "unsure"
    BAD_ITEM = "bad_item"
    ESCALATE = "escalate"


class RaterKind(StrEnum):
    """Whose judgments a rater's are. Only a person's count towards labels."""

    PERSON = "person"
    JUDGE = "judge"
    BENCHMARK = "benchmark"


@dataclass(frozen=True, slots=True)
class Rater:
    """A person, a model judge or a benchmark whose judgments a study has."""

    id: str
    name: str
    kind: RaterKind = RaterKind.PERSON
    active: bool = False  # On the team that `assign` gives tasks to.


@dataclass(frozen=True, slots=True)
class Media:
    """An image or a clip. It is read on demand, while its study or packet is open."""

    id: str
    type: str
    extent: tuple[float, ...]  # An upright image's width and height in pixels, or a clip's seconds.
    _load: Callable[[str], bytes] = field(repr=False, compare=False)

    def read(self) -> bytes:
        return self._load(self.id)

    __bytes__ = read


class TextWithImages(str):
    """A stored transcript that shows images."""

    images: Mapping[str, Media]  # By their links in the transcript.

    def __new__(cls, text: str, images: Mapping[str, Media]) -> Self:
        content = super().__new__(cls, text)
        content.images = images
        return content

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (str(self), self.images)


Content: TypeAlias = str | Media


def extent_of(content: Content | None) -> tuple[float, ...]:
    """Return an image's size or a clip's length, and nothing for a text."""
    return content.extent if isinstance(content, Media) else ()


def _first_words(text: str) -> str:
    """Return the start of a text. That of a transcript is its first message or call, and never a system prompt."""
    start = text[:400]
    if entries.looks_stored(text):
        return entries.read(text)[0].text[:400]
    if not transcript.looks_stored(text):
        return start
    if turn := _FIRST_TURN.match(start):  # A long run need not be parsed.
        return str(json.loads(f'"{turn[1]}"', strict=False))
    spoken = (turn for turn in transcript.turns(text, transcript.USER) if turn.role != transcript.SYSTEM)
    openings = (turn.content.strip() or " ".join(call.name for call in turn.calls) for turn in spoken)
    return next(filter(None, openings), "")[:400]


@dataclass(frozen=True, slots=True)
class Task:
    """What one person is shown: the fields of an item, and outputs in slots."""

    id: str
    fields: Mapping[str, Content]
    outputs: Mapping[str, Content]
    suggested: Answers = field(default_factory=dict)  # A model's answers, where the plan has raters start from them.
    corrected: bool = False  # Whether its rater met its item before that was corrected.

    @property
    def slots(self) -> tuple[str, ...]:
        return tuple(self.outputs)

    @property
    def headline(self) -> str:
        """The first words of the task's text, to know it by in a list."""
        contents = (*self.fields.values(), *self.outputs.values())
        openings = (_first_words(content) for content in contents if isinstance(content, str) and content.strip())
        text = next(filter(None, openings), "")
        return " ".join(text.split())[:120]


@dataclass(slots=True)  # Not frozen, which would make it several times slower to build.
class Judgment:
    """One revision of a rater's answers to a task, in slots."""

    id: str
    task: str
    replaces: str | None
    revision: int
    skipped: bool
    answers: Answers
    flags: tuple[Flag, ...]
    note: str
    seconds: float | None
    guideline: int | None
    seen: str  # What could have swayed the rater: one of SEEN, or "" for nothing.
    created: str
    declined: bool = False  # A skip of something that the rater would rather not see. It counts against no one.
    form_version: int = 0  # Of the questions that it answers.

    def may_have_had(self, version: int, *, imported: bool) -> bool:
        """Tell whether it may have been made under this version of the guideline, or under a later one.

        Unless it is imported, a judgment with no version was made under one that a restored study lacks.
        """
        if self.guideline is None:
            return not imported
        return self.guideline >= version

    @property
    def page(self) -> str:
        """The id of the page of the grid that it was made on, or "" if it was made alone."""
        return self.id.rpartition(PAGE_SEPARATOR)[0]

    @property
    def passed(self) -> State | None:
        """Which kind of nothing it is, if it has no answers."""
        return State.DECLINED if self.declined else State.SKIPPED if self.skipped else None


def counting(revisions: Iterable[Judgment]) -> Judgment | None:
    """Return the revision that counts: a blind one, an answer over a skip, the longer line, the greater id."""
    if type(revisions) is list and len(revisions) == 1:  # As nearly every task has.
        only: Judgment = revisions[0]
        return only
    return max(revisions, key=_precedence, default=None)


def _precedence(judgment: Judgment) -> tuple[bool, bool, int, str]:
    return judgment.seen != SEEN_ANSWER, not judgment.skipped, judgment.revision, judgment.id


@dataclass(frozen=True, slots=True)
class Draft:
    """What is on screen and not yet submitted."""

    values: Mapping[Cell, Value] = field(default_factory=dict)
    flags: frozenset[Flag] = frozenset()
    note: str = ""


@dataclass(frozen=True, slots=True)
class Guideline:
    """One version of the guideline, in Markdown."""

    version: int
    text: str


def media_in_guideline(text: str) -> list[str]:
    """Return the ids of the images and clips that a guideline shows."""
    return re.findall(rf"\](?:\(|: ){MEDIA_LINK}(\w+)", text)


@dataclass(frozen=True, slots=True)
class Progress:
    """How many of a rater's tasks are judged or skipped."""

    total: int
    done: int
    skipped: int

    @property
    def left(self) -> int:
        return self.total - self.done - self.skipped


@dataclass(frozen=True, slots=True)
class Lesson:
    """The right answers to a task that is done, in its slots: of practice, or an expert's as feedback."""

    answers: Mapping[Cell, Value]
    wrong: tuple[Cell, ...]  # Where the rater answered otherwise.
    reason: str
    hint: str  # How to read slot letters in the reason, when its writer saw another order.
    practice: bool
    spared: tuple[Cell, ...] = ()  # What the rater's own answers to parts left unasked. It is neither right nor wrong.

    @property
    def score(self) -> float:
        """How right the rater was, from 0 to 1.

        Each question about parts earns the share of them that is right. All other questions together earn 0 or 1.
        """
        wrong = set(self.wrong)
        spared = set(self.spared)
        by_question: dict[str, list[bool]] = {}
        others: list[bool] = []
        for cell in self.answers:
            if cell not in spared:
                results = by_question.setdefault(cell.question, []) if cell.part else others
                results.append(cell not in wrong)
        shares = [sum(results) / len(results) for results in by_question.values()]
        if others:
            shares.append(all(others))
        if not shares:
            return 0 if spared else 1
        return sum(shares) / len(shares)


@dataclass(frozen=True, slots=True)
class Practice:
    """How a rater stands in the practice tasks."""

    total: int = 0
    done: int = 0
    right: float = 0  # A task with parts can be partly right.
    pass_mark: float = 0.0

    @property
    def passed(self) -> bool:
        return self.done == self.total and self.right >= self.pass_mark * self.total - 1e-9

    @property
    def failed(self) -> bool:
        return self.done == self.total and not self.passed
