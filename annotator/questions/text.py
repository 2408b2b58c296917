"""Text: a comment, a transcript, or an edit of something that the task shows."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from math import fsum
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.messages import Message
from annotator.base.words import quoted
from annotator.media.text import word_diff
from annotator.model.settings import Kind, Level, OnDisagreement, ValueType
from annotator.model.settings_reader import Section
from annotator.model.tasks import Content, Task
from annotator.model.values import Value, storable
from annotator.questions.base import Merged, Question
from annotator.stats import ratio_estimates
from annotator.stats.ratio_estimates import RatioFigure, Sums

MAX_LENGTH = 100_000
_FEW_EDITS = 64  # The search for edits starts with so many, and widens. It is exact, and quick for similar texts.


def check_text(value: Value) -> str:
    """Return a value as text. Refuse one that is no string, cannot be stored or is too long."""
    if not isinstance(value, str) or not storable(value):
        raise AnswerError(Message("{0} is not text. Give a string.", quoted(value)))
    if len(value) > MAX_LENGTH:
        raise AnswerError(
            Message("the text has {0} characters. Shorten it to {1}.", f"{len(value):,}", f"{MAX_LENGTH:,}")
        )
    return str(value)


def _count_edits(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the Levenshtein distance between two texts, or two lists of words."""
    from rapidfuzz.distance import Levenshtein  # Here, so that no start waits for it.

    return Levenshtein.distance(first, second, score_hint=_FEW_EDITS)


@lru_cache(128)
def _characters_edited(texts: frozenset[str]) -> int:
    """Return the distance between two texts. Routing, merging and agreement all ask for the same pairs."""
    return _count_edits(*texts) if len(texts) == 2 else 0


def _distance(first: str, second: str) -> float:
    """Return the distance between two texts as a share of the longer."""
    return _characters_edited(frozenset((first, second))) / max(len(first), len(second), 1)


def share_edited(before: str, after: str) -> float:
    """Return the characters put in, taken out or replaced, as a share of the longer text."""
    return _distance(before.replace("\r\n", "\n"), after.replace("\r\n", "\n"))


class Text(Question):
    """A question that is answered by typing."""

    type = "text"
    editor = "text"
    value_type = ValueType.TEXT
    is_free_text = True
    has_tolerance = True  # The share of characters that two answers may differ in.
    own_keys = ("transcript", "edit", "on")

    def __init__(self, section: Section) -> None:
        self.transcript = section.switch("transcript", False)
        self.edit = section.switch("edit", False)
        # Two comments always differ, as do two edits, and no expert need hear of it.
        self.default_on_disagreement = None if self.transcript else OnDisagreement.MERGE
        self.subject_kinds = (Kind.TEXT, Kind.MARKDOWN, Kind.CODE) if self.edit else ()
        if self.transcript:
            self.level = Level.TRANSCRIPT
            self.answer_phrase = "a transcript"
            self.error_rate = "wer"
        else:
            self.level = Level.TEXT
            self.answer_phrase = "free text"
        super().__init__(section)

    def normalised(self, text: str) -> str:
        """Return a text as it is compared.

        Spacing never counts. In a transcript neither do case and punctuation, an apostrophe in a word aside.
        """
        text = unicodedata.normalize("NFC", text)
        if self.transcript:
            text = "".join(
                " " if unicodedata.category(character)[0] == "P" and character != "'" else character
                for character in text.casefold().replace("’", "'")
            )
            return " ".join(filter(None, (word.strip("'") for word in text.split())))
        return " ".join(text.split())

    def check(self, value: Value) -> str | None:
        text = check_text(value)
        return text if text.strip() else None

    def start(self, subject: Content | None) -> Value:
        return self.check(subject) if isinstance(subject, str) and len(subject) <= MAX_LENGTH else None

    def agree(self, values: Sequence[Value]) -> bool:
        return all(_distance(a, b) <= self.tolerance for a, b in combinations(map(self.normalised, values), 2))

    def merge(self, values: Sequence[Value]) -> Merged:
        texts = [self.normalised(value) for value in values]
        totals = [fsum(_distance(text, other) for other in texts) for text in texts]
        _, central = min(zip(totals, values, strict=True))
        return Merged([central], "central")

    def common(self, values: Sequence[Value]) -> Value:
        return self.merge(values).values[0] if self.transcript or self.edit else None

    def datum(self, value: Value, systems: tuple[str, ...]) -> Hashable:
        return self.normalised(value)

    def sums(self, values: Sequence[Value], extent: tuple[float, ...]) -> Sums:
        sums: Sums = Counter()
        texts = [self.normalised(value) for value in values]
        for first, second in combinations(texts, 2):
            sums["characters edited"] += _characters_edited(frozenset((first, second)))
            sums["characters"] += max(len(first), len(second))
        for first_words, second_words in combinations(map(word_diff.words, texts), 2):
            sums["words edited"] += _count_edits(first_words, second_words)
            sums["words"] += max(len(first_words), len(second_words))
        return sums

    def sums_against(self, label: Value, values: Sequence[Value]) -> Sums:
        reference = word_diff.words(self.normalised(label))
        errors = sum(_count_edits(reference, word_diff.words(self.normalised(text))) for text in values)
        return Counter({"errors": errors, "labelled": len(reference) * len(values)})

    def figures(self, keys: Sequence[str]) -> list[RatioFigure]:
        rates = [
            ratio_estimates.share(f"{unit}_edit_rate", f"{unit}s edited", f"{unit}s") for unit in ("word", "character")
        ]
        if self.transcript:
            rates.append(ratio_estimates.share("wer_against_label", "errors", "labelled"))
        return rates

    def extras(self, value: Value, task: Task, subject: Content | None) -> dict[str, Any]:
        if isinstance(subject, str) and isinstance(value, str):
            return {"edited": round(share_edited(subject, value), 4)}
        return {}

    def contrasts(self, first: Value, second: Value) -> set[str]:
        if self.on_disagreement is OnDisagreement.MERGE or self.agree([first, second]):
            return set()
        return {"different texts"}

    def meaning(self) -> Mapping[str, object]:
        return {**super().meaning(), "edit": self.edit}
