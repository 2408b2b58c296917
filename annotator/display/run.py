"""A run as the viewer shows it: sections, their parts, and the parts' texts. Any thread can build one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from html import unescape

from annotator.display import plain_text
from annotator.media.text import diffs, markup
from annotator.media.text.markup import RenderedText
from annotator.model.tasks import Media
from annotator.model.transcript import SYSTEM, TOOL, USER, ToolCall, Turn, step_numbers

# Beyond so many lines or characters, a part starts folded.
_LONG_RESULT = (8, 600)
_LONG_ARGUMENTS = (30, 2400)
_LONG_MARKDOWN = (1000, 40_000)  # This is not formatted, since only plain text is laid out piece by piece.
PREVIEW_LINES = 3
_PREVIEW_CHARACTERS = 160
_PREVIEW_ARGUMENTS = 3
_LONG_JSON = 12  # Commas, each of which ends a line once it is indented.
_SHELL = re.compile(r"bash|shell|terminal|^(?:z?sh|exec|(?:exec|execute|run)_command)$", re.IGNORECASE)
_COMMAND_ARGUMENTS = ("command", "cmd", "keystrokes")
_LONGEST_PRELUDE = 400  # Characters.
# What many commands start with says nothing about the step: a comment, `bash -c`, `cd x &&`, a variable, a folder.
_FIRST_WORD = re.compile(
    r"\s*(?:(?:#.*\n|\w*sh -l?c ['\"]?|cd \S+ *(?:&&|;)|\w+=\S* )\s*)*(?:[\w.~/-]*/)?([^\s;|&'\"]{1,30})"
)
_FORMATTED_AHEAD = 8  # Sections, which is about a screen.
_WIDEST_NAME = 18  # Characters of an argument's name that fit beside its value.
_MARKDOWN_SHARE = 0.5  # Of a budget, for each text. Several are laid out for one screen.
_MAY_BE_MARKUP = re.compile(r"[*_`\[$~|#>\\]|^\s*(?:-|\d+[.)])|  ", re.MULTILINE)
_LINE_TAG = re.compile(r"<br>|<img[^>]*>|</(?:p|li|td|th|pre|h\d)>|<[uo]l[^>]*>")


class Face(Enum):
    """How a passage is set."""

    MARKDOWN = auto()
    PLAIN = auto()
    MONOSPACE = auto()
    NAME = auto()  # A tool's, in a heading.


@dataclass(eq=False)
class Passage:
    """One text of a run. What is costly is worked out when it is first shown or searched."""

    face: Face
    source: str
    raw: bool = False  # Whether escape codes are shown.
    label: str = ""  # An argument's name, with the spaces or the line end that lead to its value.
    indent: int = 0  # Characters before the value's later lines.
    is_json_line: bool = False  # It is indented if it turns out to be JSON.

    @cached_property
    def text(self) -> str:
        """The passage as plain text."""
        text = self.source if self.raw else plain_text.without_escape_codes(self.source)
        if self.is_json_line:
            text = plain_text.indented_json(text)
        return plain_text.printable(self.label + text).removesuffix("\n")

    @property
    def preview(self) -> str:
        """The start of the passage, which shows while it is folded."""
        if self.is_json_line:  # More of it fits as it was written.
            line = plain_text.printable(self.source[:_PREVIEW_CHARACTERS].rstrip())
            return f"{line} …" if len(self.source) > _PREVIEW_CHARACTERS else line
        start = "\n".join(self.text[:_PREVIEW_CHARACTERS].split("\n")[:PREVIEW_LINES])
        return start if start == self.text else f"{start} …"

    @cached_property
    def page(self) -> RenderedText:
        """The passage as formatted Markdown."""
        return markup.markdown(self.text, share=_MARKDOWN_SHARE)

    @cached_property
    def shown_text(self) -> str:
        """The characters that a reader sees, which are those that a search goes by."""
        if self.face is not Face.MARKDOWN or not _MAY_BE_MARKUP.search(self.text):
            return self.text
        return unescape(re.sub("<[^>]*>", "", _LINE_TAG.sub("\n", self.page.html)))

    @cached_property
    def patch_lines(self) -> list[diffs.LineKind]:
        """The kind of each line if the passage is a patch, and otherwise nothing."""
        value = self.text[len(self.label) :]
        if self.raw or self.face is not Face.MONOSPACE or not diffs.is_patch(value):
            return []
        return [diffs.LineKind.CONTEXT] * self.label.count("\n") + diffs.line_kinds(value)


class TurnPartKind(Enum):
    """What a part of a turn is."""

    TEXT = auto()
    REASONING = auto()
    CALL = auto()
    RESULT = auto()
    NO_RESULT = auto()


@dataclass(eq=False, slots=True)
class TurnPart:
    """A piece of a turn: its text, its reasoning, a call or a result."""

    kind: TurnPartKind
    passages: Sequence[Passage] = ()
    images: Sequence[str] = ()
    name: Passage | None = None  # Of a call's tool.
    error: bool = False
    foldable: bool = False  # It starts folded.

    @property
    def previewed(self) -> Sequence[Passage]:
        """The passages whose starts show while the part is folded."""
        return () if self.kind is TurnPartKind.REASONING else self.passages[:_PREVIEW_ARGUMENTS]


@dataclass(eq=False, slots=True)
class TurnSection:
    """One turn. Any section can be folded to its heading."""

    role: str
    step: int  # From 1, and 0 for a turn that is no step.
    parts: list[TurnPart]
    tools: list[str] = field(default_factory=list)
    error: bool = False  # Whether the turn itself is an error message.
    refusal: bool = False
    repeats: str = ""  # The caption of the field that says the same.

    @property
    def error_count(self) -> int:
        return self.error + sum(part.error for part in self.parts if self.role != TOOL)

    @property
    def starts_folded(self) -> bool:
        return bool(self.parts) and (self.role == SYSTEM or bool(self.repeats))

    def has_heading(self, part: TurnPart) -> bool:
        """Tell whether one of the section's parts gets a heading of its own."""
        return part.kind is not TurnPartKind.TEXT and (self.role != TOOL or part.foldable)


@dataclass(eq=False, slots=True)
class Run:
    """The sections of one transcript, and what is needed to show it again as raw text."""

    turns: Sequence[Turn]
    images: Mapping[str, Media]  # By their links.
    fields: Mapping[str, str]  # The texts that are shown above the run, by their captions.
    raw: bool = False
    sections: list[TurnSection] = field(init=False)
    steps: list[int] = field(init=False)  # The index of each step's section.
    troubles: list[int] = field(init=False)  # The index of each section with an error or a refusal.
    error_count: int = field(init=False)

    def __post_init__(self) -> None:
        self.sections = []
        numbers = step_numbers(self.turns)
        self.steps = list(numbers)
        for index, turn in enumerate(self.turns):
            step = numbers.get(index, 0)
            tools = [_action(call) for call in turn.calls]
            parts = _parts(turn, raw=self.raw)
            self.sections.append(TurnSection(turn.role, step, parts, tools, error=turn.error, refusal=turn.refusal))
        self.troubles = [index for index, section in enumerate(self.sections) if section.error_count or section.refusal]
        self.error_count = sum(self.sections[index].error_count for index in self.troubles)
        self._note_repeated_field()

    def first_pages(self) -> list[RenderedText]:
        """Format the Markdown that is in view when the run is first shown."""
        parts = [part for section in self.sections[:_FORMATTED_AHEAD] for part in section.parts if not part.foldable]
        return [passage.page for part in parts for passage in part.passages if passage.face is Face.MARKDOWN]

    def _note_repeated_field(self) -> None:
        for turn, section in zip(self.turns, self.sections, strict=True):
            if turn.role == USER and turn.content.strip() and not turn.images:
                words = turn.content.split()
                section.repeats = next((name for name, text in self.fields.items() if text.split() == words), "")
            if turn.role != SYSTEM:
                return


def _is_long(texts: Sequence[str], limits: tuple[int, int]) -> bool:
    lines, characters = limits
    return sum(map(len, texts)) > characters or sum(text.count("\n") + 1 for text in texts) > lines


def _prose(text: str, *, raw: bool) -> list[Passage]:
    if not text.strip():
        return []
    return [Passage(Face.PLAIN if raw or _is_long([text], _LONG_MARKDOWN) else Face.MARKDOWN, text, raw)]


def _argument_table(call: ToolCall) -> list[Passage]:
    """Return a passage for each argument. A value stands beside its name, but code comes last, below its name."""
    column = max((len(name) for name in call.arguments if len(name) <= _WIDEST_NAME), default=0) + 2
    table = []
    for name, value in call.arguments.items():
        shown = plain_text.readable(value)
        if len(name) > _WIDEST_NAME or (isinstance(value, str) and "\n" in value.rstrip("\n")):
            table.append(Passage(Face.MONOSPACE, shown, label=f"{name}\n", indent=2))
        else:
            table.append(Passage(Face.MONOSPACE, shown, label=name.ljust(column), indent=column))
    return sorted(table, key=lambda passage: passage.label.endswith("\n"))


def _call(call: ToolCall, *, raw: bool) -> TurnPart:
    table = _argument_table(call)
    long = _is_long([passage.source for passage in table], _LONG_ARGUMENTS)
    if raw and table:
        table = [Passage(Face.MONOSPACE, plain_text.as_json(dict(call.arguments), indent=2), raw)]
    return TurnPart(TurnPartKind.CALL, table, name=Passage(Face.NAME, call.name, raw), foldable=long)


def _tool_output(kind: TurnPartKind, text: str, images: Sequence[str], *, error: bool, raw: bool) -> TurnPart:
    is_json_line = plain_text.may_be_json_line(text)
    passages = [Passage(Face.MONOSPACE, text, raw, is_json_line=is_json_line and not raw)] if text.strip() else []
    long = _is_long([text], _LONG_RESULT) or (is_json_line and text.count(",") >= _LONG_JSON)
    return TurnPart(kind, passages, images, error=error, foldable=bool(passages) and long)


def _action(call: ToolCall) -> str:
    """Return a tool's name, and for a shell also the first word of its command."""
    command = next((call.arguments[name] for name in _COMMAND_ARGUMENTS if name in call.arguments), None)
    if command is None or not _SHELL.search(call.name):
        return call.name
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        command = " ".join(command)
    first_word = _FIRST_WORD.match(command[:_LONGEST_PRELUDE]) if isinstance(command, str) else None
    return f"{call.name}: {plain_text.printable(first_word[1])}" if first_word else call.name


def _parts(turn: Turn, *, raw: bool) -> list[TurnPart]:
    parts = []
    if turn.reasoning.strip():
        parts.append(TurnPart(TurnPartKind.REASONING, _prose(turn.reasoning, raw=raw), foldable=True))
    if turn.role == TOOL:
        parts.append(_tool_output(TurnPartKind.RESULT, turn.content, turn.images, error=turn.error, raw=raw))
    elif turn.content.strip() or turn.images:
        parts.append(TurnPart(TurnPartKind.TEXT, _prose(turn.content, raw=raw), turn.images))
    for call in turn.calls:
        parts.append(_call(call, raw=raw))
        if result := call.result:
            parts.append(_tool_output(TurnPartKind.RESULT, result.content, result.images, error=result.error, raw=raw))
        else:
            parts.append(TurnPart(TurnPartKind.NO_RESULT))
    return parts
