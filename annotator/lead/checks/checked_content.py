"""The items as raters would be given them, and the problems that a check notes in them."""

import hashlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import Any

from annotator.base.progress import advance, in_bulk
from annotator.base.words import count
from annotator.lead.checks import masked_parts
from annotator.lead.core import settings
from annotator.lead.core.settings import Settings
from annotator.model import transcript
from annotator.model.findings import Excerpt, Fault, Finding, Remedy
from annotator.model.settings import Kind, MarkUnit
from annotator.model.transcript import ASSISTANT, USER, Turn
from annotator.model.transcript_view import WHOLE, TranscriptView
from annotator.store import open_half
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import items, remedies, units
from annotator.store.key.items import Item, Output

SPANS_WOULD_MOVE = (
    "Masking it would move the offsets of spans that raters, gold answers or suggestions may have, "
    "so change the runs before adding them."
)
_EXAMPLES = 5
_STRUCTURED = (Kind.CHAT, Kind.LIST)
_TESTED_AT_ONCE = 50  # Items.
_NOTHING: Mapping[Any, Any] = {}  # Shared, since an empty dictionary for each item adds up.
_AROUND = 50  # Characters on each side of an excerpt.


@dataclass(slots=True, eq=False)  # Not frozen, which would make each several times as slow to build.
class ItemContent:
    """One field of an item, or one output."""

    item: int
    item_id: str
    output: int | None
    name: str  # The field's, or the system's.
    kind: Kind
    content: int
    stored: Stored
    texts: tuple[str, ...]  # A chat has several, and a medium none. Those that are hidden are left out.
    argument_names: Mapping[int, str]  # By index, for the texts that are values of a call's arguments.
    turns: Sequence[Turn] = ()  # Of an output that is a transcript, as raters get them.
    view: TranscriptView = WHOLE
    whole: bool = False  # Whether a list's texts include those under keys that no rater gets.

    @property
    def media(self) -> str | None:
        """The id of its image or clip, if it is one."""
        return self.stored["media"] if isinstance(self.stored, dict) else None

    @property
    def place(self) -> str:
        """What identifies it in a stored remedy."""
        return f"{self.item}:{self.name}" if self.output is None else f"{self.item}/{self.output}"

    def rewritten(self, texts: Sequence[str]) -> str:
        """Return what would be stored for it with other texts."""
        if self.kind is Kind.LIST:
            return masked_parts.rewritten_list(str(self.stored), texts, whole=self.whole)
        if self.kind is not Kind.CHAT:
            return texts[0]
        turns = transcript.turns(str(self.stored), USER)
        remaining = iter(texts)
        return transcript.stored(self.view.with_texts(turns, lambda _text, _name: next(remaining)))


@dataclass(slots=True)
class CheckedItem:
    """An item, with its contents read."""

    id: str
    metadata: Mapping[str, Any]
    gold: Mapping[str, Any]
    fields: tuple[ItemContent, ...]
    outputs: tuple[ItemContent, ...]
    suggestions: Mapping[str, Any]


@dataclass(frozen=True)
class Material:
    """The items that a check looks at, with their study."""

    file: File
    settings: Settings
    entries: Sequence[CheckedItem]  # Without the excluded.

    @cached_property
    def runs(self) -> list[ItemContent]:
        """The outputs that are transcripts."""
        return [part for entry in self.entries for part in entry.outputs if part.turns]

    @cached_property
    def has_agents(self) -> bool:
        """Whether the outputs are runs of agents, with calls or reasoning, and not plain chats."""
        return any(turn.calls or turn.reasoning for run in self.runs for turn in run.turns)

    def suspects(self, is_worth_a_search: Callable[[Sequence[CheckedItem]], bool]) -> Iterator[CheckedItem]:
        """Yield the items that pass a quick test. It is tried on many at once, and must pass them if it passes any."""
        for start in range(0, len(self.entries), _TESTED_AT_ONCE):
            advance()
            entries = self.entries[start : start + _TESTED_AT_ONCE]
            if is_worth_a_search(entries):
                yield from (entry for entry in entries if is_worth_a_search([entry]))

    @property
    def can_move_text(self) -> bool:
        """Whether a mask may change the lengths of the outputs' texts.

        Under a question with spans, it may in transcripts, until a span can exist. Spans then count in the masked text.
        """
        form = self.settings.form
        with_spans = {name for name, question in form.questions.items() if question.mark_unit is MarkUnit.CHARACTERS}
        if not with_spans:
            return not masked_parts.is_split(form)
        if not form.outputs or form.outputs.kind is not Kind.CHAT or units.begun(self.file):
            return False
        return not any(with_spans & {*entry.gold, *entry.suggestions} for entry in self.entries)

    def has_marks_in(self, unit: MarkUnit) -> bool:
        """Tell whether raters make marks whose positions are counted in this unit. The outputs' sentences count too."""
        form = self.settings.form
        return form.has_marks_in(unit) or (unit is MarkUnit.CHARACTERS and masked_parts.is_split(form))


@dataclass(frozen=True, slots=True)
class Hit:
    """A place where a check found something."""

    part: ItemContent
    excerpt: str
    spared: bool = False  # The first of several copies, which excluding keeps.


@dataclass(frozen=True, slots=True)
class ContentChange:
    """How masking or levelling alters a part."""

    make: Callable[[ItemContent], Stored]
    moves_marks: bool = False  # Whether offsets or pixels are not where they were.
    whole: bool = False  # Whether all of an item's parts must change, or none.


class Variant(StrEnum):
    """What tells a problem from others of its kind. The ids of stored remedies depend on these values."""

    USUAL = ""
    FIXED = "fixed"  # No mask can take it away.
    FIELDS = "fields"
    TOOLSET = "toolset"
    FOLDER = "folder"
    ERRORS = "errors"
    REFUSALS = "refusals"
    OPENING = "opening"
    SPACING = "spacing"
    SERVICE = "service"
    CLOCK = "clock"
    ENVIRONMENT = "environment"
    REASONING = "reasoning"
    SYSTEM_PROMPTS = "system_prompts"


@dataclass(frozen=True, slots=True)
class Problem:
    """What a check found, with the means to remedy it. The lead sees it as a `Finding`."""

    kind: Fault
    key: Variant
    hits: Sequence[Hit]
    message: Callable[[str], str]  # Given the number of items in words, such as "3 items".
    remedies: tuple[Remedy, ...]
    change: ContentChange | None = None
    reencoding: ContentChange | None = None  # What `reencode` does in place of `change`.
    hides_substance: bool = False  # Whether a mask takes away something that a judgment could turn on.

    @property
    def id(self) -> str:
        return finding_id(self.kind, self.key)

    def finding(self) -> Finding:
        """Summarise the problem for the lead."""
        first_excerpts: dict[str, str] = {}
        for hit in self.hits:
            first_excerpts.setdefault(hit.part.item_id, hit.excerpt)
        examples = tuple(Excerpt(*pair) for pair in islice(first_excerpts.items(), _EXAMPLES))
        message = self.message(count(len(first_excerpts), "item"))
        advised = self.remedies[0]
        is_safe = advised in (Remedy.MASK, Remedy.REENCODE) and not self.hides_substance
        return Finding(
            id=self.id,
            kind=self.kind,
            unblinds=self.kind.unblinds,
            message=message,
            items=tuple(first_excerpts),
            examples=examples,
            remedies=self.remedies,
            safe_remedy=advised if is_safe else None,
        )


def finding_id(kind: Fault, key: str) -> str:
    """Return the id of a finding. The key tells it from others of its kind."""
    return hashlib.sha256(f"{kind} {key}".encode()).hexdigest()[:8]


def excerpt(text: str, start: int = 0, end: int = 0) -> str:
    """Return a stretch of text with some of what surrounds it, on one line."""
    low = max(start - _AROUND, 0)
    high = min(max(end, start + _AROUND), start + 4 * _AROUND) + _AROUND
    before = "…" if low > 0 else ""
    after = "…" if high < len(text) else ""
    return before + " ".join(text[low:high].split()) + after


def _content(
    item: Item, name: str, output: Output | None, kind: Kind, stored: Stored, view: TranscriptView, original: bool
) -> ItemContent:
    """Return a field of an item, or one of its outputs."""
    texts: tuple[str, ...] = (stored,) if isinstance(stored, str) else ()
    argument_names: Mapping[int, str] = _NOTHING
    turns: Sequence[Turn] = ()
    if texts and kind in _STRUCTURED:
        if kind is Kind.LIST:
            texts = masked_parts.list_texts(texts[0], whole=original)
        elif stored:
            whole = transcript.turns(texts[0], ASSISTANT if output else USER)
            turns = view.turns(whole) if output else ()
            texts, argument_names = view.texts(whole)
    # By position, which is quicker: this runs for every text of a study.
    return ItemContent(
        item.id,
        item.name,
        output.id if output else None,
        sys.intern(name),
        kind,
        output.content if output else item.content,
        stored,
        texts,
        argument_names,
        turns,
        view,
        original,
    )


def read(file: File, only: Sequence[int] | None = None) -> Material:
    """Read all items that are not excluded, or `only` some of them."""
    excluded = items.excluded(file)
    wanted = items.every(file) if only is None else items.numbered(file, only)
    return _read(file, (item for item in wanted if item.id not in excluded), open_half.transcript_view(file))


def read_originals(file: File, view: TranscriptView = WHOLE) -> Material:
    """Read every item as it was added, the excluded too."""
    return _read(file, remedies.originals(file, items.every(file)), view, originals=True)


def each_original(file: File, numbers: Sequence[int]) -> Iterator[CheckedItem]:
    """Yield some items as they were added, with few of them in memory at a time."""
    chunks = (numbers[start : start + items.CHUNK] for start in range(0, len(numbers), items.CHUNK))
    wanted = (item for chunk in chunks for item in items.numbered(file, chunk))
    return _entries(file, settings.load(file), remedies.originals(file, wanted), WHOLE, originals=True)


def _read(file: File, unread: Iterator[Item], view: TranscriptView, *, originals: bool = False) -> Material:
    study_settings = settings.load(file)
    with in_bulk():
        return Material(file, study_settings, list(_entries(file, study_settings, unread, view, originals=originals)))


def _entries(
    file: File, study_settings: Settings, unread: Iterator[Item], view: TranscriptView, *, originals: bool
) -> Iterator[CheckedItem]:
    kinds = {field.name: field.kind for field in study_settings.form.fields}
    output_kind = study_settings.form.outputs.kind if study_settings.form.outputs else Kind.TEXT
    while chunk := list(islice(unread, items.CHUNK)):
        wanted = {item.content for item in chunk}
        wanted.update(output.content for item in chunk for output in item.outputs.values())
        bodies = remedies.bodies(file, wanted)
        if len(bodies) < len(wanted):
            raise file.damaged("the content of an item is missing")
        for item in chunk:
            fields = [
                _content(item, name, None, kinds[name], stored, WHOLE, originals)
                for name, stored in bodies[item.content].items()
                if name in kinds
            ]
            outputs = [
                _content(item, output.system, output, output_kind, bodies[output.content], view, originals)
                for output in item.outputs.values()
            ]
            yield CheckedItem(
                id=item.name,
                metadata=item.metadata or _NOTHING,
                gold=item.gold or _NOTHING,
                fields=tuple(fields),
                outputs=tuple(outputs),
                suggestions=item.suggestions or _NOTHING,
            )
