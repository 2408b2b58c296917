"""What `check` finds in a study's items and guideline, and what can be done about it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from annotator.base.words import count


class Remedy(StrEnum):
    """What the lead can do about a finding."""

    MASK = "mask"  # Raters get other words.
    LEVEL = "level"  # Raters get media of one size, rate, loudness and format.
    REENCODE = "reencode"  # Raters get the same pixels or samples, in one encoding.
    EXCLUDE = "exclude"
    ACCEPT = "accept"


class Fault(StrEnum):
    """The kinds of finding, worst first."""

    SELF_NAMING = "self_naming"
    SYSTEM_NAMED = "system_named"
    PREFIX = "prefix"
    TAGS = "tags"
    TOOL_NAMES = "tool_names"
    AGENT_NAMED = "agent_named"
    BOILERPLATE = "boilerplate"
    TRANSCRIPT_FORM = "transcript_form"
    DIFFERENT_TASK = "different_task"
    MEDIA_FORM = "media_form"
    MEDIA_ENCODING = "media_encoding"
    OPENING = "opening"
    TEMPLATE_GUIDELINE = "template_guideline"
    TEMPLATE_PROMPT = "template_prompt"
    TEMPLATE_TITLE = "template_title"
    UNKNOWN_LABELS = "unknown_labels"
    UNDEFINED_LABELS = "undefined_labels"
    PLACEHOLDERS = "placeholders"
    KEY = "key"
    UNREADABLE_MEDIA = "unreadable_media"
    SPLIT_OVERLAP = "split_overlap"
    EMAIL = "email"
    PHONE = "phone"
    MISSING_MEDIA = "missing_media"
    EMPTY_ITEM = "empty_item"
    EMPTY_OUTPUT = "empty_output"
    DUPLICATE = "duplicate"
    NEAR_DUPLICATE = "near_duplicate"
    IDENTICAL_OUTPUTS = "identical_outputs"

    @property
    def unblinds(self) -> bool:
        """Whether a finding of this kind can tell raters which system they judge."""
        return self in _UNBLINDING


_UNBLINDING = frozenset(
    {
        Fault.SELF_NAMING,
        Fault.SYSTEM_NAMED,
        Fault.PREFIX,
        Fault.TAGS,
        Fault.TOOL_NAMES,
        Fault.AGENT_NAMED,
        Fault.BOILERPLATE,
        Fault.TRANSCRIPT_FORM,
        Fault.DIFFERENT_TASK,
        Fault.MEDIA_FORM,
        Fault.MEDIA_ENCODING,
        Fault.OPENING,
    }
)


class Excerpt(NamedTuple):
    """A short piece of an item that shows a finding."""

    item: str
    excerpt: str


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem that `check` found, with the items that have it. One about the guideline or the title has none."""

    id: str  # The same for as long as the finding stands.
    kind: Fault
    unblinds: bool
    message: str
    items: tuple[str, ...]
    examples: tuple[Excerpt, ...]
    remedies: tuple[Remedy, ...]  # Those that fit, the advised one first.
    safe_remedy: Remedy | None = None  # The advised one, if it keeps every item and all that is to be judged.

    @property
    def blocks(self) -> bool:
        """Whether no task goes out while the finding is open."""
        return self.unblinds or self.kind in (Fault.TEMPLATE_GUIDELINE, Fault.KEY)


@dataclass(frozen=True, slots=True)
class Applied:
    """A remedy that stands."""

    id: int
    message: str  # Of the finding, as it was then.
    remedy: Remedy


@dataclass(frozen=True, slots=True)
class Remedied:
    """What applying or undoing a remedy did."""

    id: int  # For `undo`.
    remedy: Remedy
    items: tuple[str, ...]
    left: tuple[str, ...]  # The items that could not be changed.
    sentence: str

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True, slots=True)
class SafelyRemedied:
    """What applying every safe remedy did."""

    applied: tuple[Applied, ...]
    open: tuple[Finding, ...]  # The findings that are left for the lead to decide.

    def __str__(self) -> str:
        done = (
            f"Applied {count(len(self.applied), 'remedy', 'remedies')}."
            if self.applied
            else "No safe remedy can be applied."
        )
        if not self.open:
            return f"{done} No finding is open."
        return f"{done} Left for you to decide: {count(len(self.open), 'finding')}."
