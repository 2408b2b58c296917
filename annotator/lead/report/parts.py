"""What a part of the report is made of, and how figures are worded in it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

import numpy as np

from annotator.base.words import quoted
from annotator.lead.report import typesetting
from annotator.lead.report.records import ReportTable
from annotator.model.charts import Chart
from annotator.stats import estimates
from annotator.stats.alpha_intervals import MIN_ITEMS

Interval: TypeAlias = tuple[float, float] | None
NONE = "–"
_NUMBERS = {
    str(n): word
    for n, word in enumerate(("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten"), 1)
}


class Tone(StrEnum):
    PLAIN = "plain"
    GOOD = "good"
    WARN = "warn"


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Notes:
    lines: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True, slots=True)
class Facts:
    """Terms and what is known of each. None is marked as missing."""

    entries: Sequence[tuple[str, str | None]]
    title: str = ""


@dataclass(frozen=True, slots=True)
class ChartFigure:
    chart: Chart
    caption: str


@dataclass(frozen=True, slots=True)
class Quoted:
    """HTML that media/text/markup.py made, in which users' text is escaped already."""

    html: str
    warning: str = ""  # It stays covered until the reader opens it.


@dataclass(frozen=True, slots=True)
class Pasted:
    """A paragraph for a paper."""

    text: str

    @property
    def latex(self) -> str:
        return typesetting.latex(self.text)

    @property
    def markdown(self) -> str:
        return typesetting.markdown(self.text)


Block: TypeAlias = str | Pasted | Heading | Notes | Facts | ChartFigure | Quoted | ReportTable


@dataclass(frozen=True, slots=True)
class ReviewerAnswer:
    """To a reviewer's question, on the first screen."""

    question: str
    verdict: str
    detail: str = ""
    tone: Tone = Tone.PLAIN


@dataclass(slots=True)
class ReportSection:
    """A section, with what it adds to the first screen, the methods paragraph and the limits."""

    key: str
    title: str
    blocks: list[Block] = field(default_factory=list)
    answers: list[ReviewerAnswer] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)

    def add(self, *blocks: Block | None) -> None:
        """Leaves out what is empty."""
        for one in blocks:
            empty = (isinstance(one, ReportTable) and not one.rows) or (isinstance(one, Notes) and not one.lines)
            if one and not empty:
                self.blocks.append(one)

    def tell(self, *sentences: str) -> None:
        """A paragraph that the methods have too."""
        self.add(prose(*sentences))
        self.methods += filter(None, sentences)


def prose(*sentences: str) -> str:
    """A small number that opens a sentence is spelled out, unless it is one "of" another."""
    parted = (one.partition(" ") for one in sentences if one)
    return " ".join(
        (first if rest.startswith("of ") else _NUMBERS.get(first, first)) + gap + rest for first, gap, rest in parted
    )


def joined(words: Iterable[str], most: int = 8) -> str:
    """`a`, `a and b`, `a, b and c`."""
    every = list(words)
    if len(every) > most:
        every = [*every[: most - 1], f"{len(every) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(every[:-1]), *every[-1:]]))


def cited(text: str) -> str:
    return f"“{text}”"


def typeset(text: str, names: Iterable[str]) -> str:
    """A message of the program as print: names lose its straight quotes, and a list of them gains its "and"."""
    plain = {quoted(name): name for name in names}
    one = "|".join(map(re.escape, plain)) or "(?!)"
    return re.sub(
        rf"(?:{one})(?:, (?:{one}))*( and [\d,]+ more)?",
        lambda run: joined([*(plain[name] for name in re.findall(one, run[0])), *([run[1][5:]] if run[1] else [])], 99),
        text,
    )


def curled(text: str) -> str:
    """The program's straight quotes, as print has them."""
    return re.sub(r"(?<!\w)'(.*?)'(?!\w)", r"“\1”", text)


def opening(text: str) -> str:
    return text[:1].upper() + text[1:]


def was(number: int) -> str:
    return "was" if number == 1 else "were"


def has(number: int) -> str:
    return "has" if number == 1 else "have"


def figure(value: float | None, form: str = ".2f") -> str:
    return NONE if value is None else format(value, f"+z{form[1:]}" if form[0] == "+" else f"z{form}").replace("-", "−")


def span(interval: Interval, form: str = ".2f") -> str:
    return f"{figure(interval[0], form)} to {figure(interval[1], form)}" if interval else NONE


def estimate(value: float, interval: Interval, form: str = ".2f") -> str:
    return (
        f"{figure(value, form)} ({f'95% CI {span(interval, form)}' if interval else 'too few items for an interval'})"
    )


def share(hits: Sequence[tuple[str, bool]]) -> tuple[float, Interval]:
    """Of outcomes that each name their item. Those of one item are not independent, and the interval allows for it."""
    _, items = np.unique([item for item, _ in hits], return_inverse=True)
    found = estimates.mean(np.array([hit for _, hit in hits], dtype=float), items)
    return found.value, found.wilson() if found.items >= MIN_ITEMS else None
