"""What raters accept and answer before their tasks, and what follows from the answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from annotator.model.settings import Trigger
from annotator.model.values import NOT_APPLICABLE, Answers, Value

BY_RATER = "rater."  # Before the name of an intake question, as something to slice by.
SMALL_GROUPS = "(small groups)"
LEAST_GROUP = 5


@dataclass(frozen=True, slots=True)
class Signed:
    """One revision of a rater's consent and answers."""

    id: str
    rater: str
    revision: int
    consent: str  # The very text that was accepted.
    answers: Answers
    created: str


def _plain(value: Value) -> set[str]:
    """Return a value, or each in a list of them, as text without case."""
    values = value if isinstance(value, list) else [value]
    return {str(entry).strip().casefold() for entry in values}


@dataclass(frozen=True, slots=True)
class Requirement:
    """Who may have some items."""

    question: str
    answer: Trigger | None  # What the answer has to be; or else
    same_as: str  # the key of the metadata whose value it has to be.
    where: Trigger | None  # On the metadata of the items that it is about. Without it, all.

    @property
    def of_all_items(self) -> bool:
        return not (self.same_as or self.where)

    def admits(self, answers: Answers | None, metadata: Mapping[str, Any]) -> bool:
        """Tell whether a rater with these intake answers may have an item with this metadata.

        Before a form is back, a rule for all items trusts the rater: one packet must do for a stranger.
        """
        if self.where and not self.where.matches(metadata.get(self.where.name)):
            return True
        wanted = metadata.get(self.same_as)
        if self.same_as and wanted in (None, "", []):
            return True
        if answers is None:
            return self.of_all_items
        answer = answers.get(self.question)
        if answer is None or answer is NOT_APPLICABLE:
            return False
        return self.answer.matches(answer) if self.answer else bool(_plain(answer) & _plain(wanted))


@dataclass(frozen=True, slots=True)
class Groups:
    """The raters by their answer to one question."""

    named: Mapping[str, frozenset[str]]  # Raters' names, by the answer in words.
    withheld: bool  # Whether any group is too small to be named.
    least: int

    @property
    def note(self) -> str:
        return f"Withheld: groups of fewer than {self.least:,} raters, whose answers could tell who they are."


@dataclass(frozen=True, slots=True)
class Enrolled:
    """A rater's consent and answers, as the lead reads them."""

    rater: str
    consented: str | None  # When they accepted the present text.
    outdated: bool  # They accepted only an earlier text.
    answers: Mapping[str, str] | None  # In words, by question. None until the form is back.
    eligible: bool  # Whether they meet the rules that are about all items.

    @property
    def standing(self) -> str:
        remarks = []
        if self.outdated:
            remarks.append("accepted an earlier text")
        if not self.eligible:
            remarks.append("does not meet the rules")
        if not remarks and self.answers is None and not self.consented:
            return "not back yet"
        return ", ".join(remarks)
