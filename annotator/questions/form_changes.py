"""What differs between two versions of a form, as changes that can be told to raters and listed in a report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum

from annotator.base.messages import Message, tr_noop
from annotator.questions.base import Question


class ChangeKind(StrEnum):
    """A way in which the questions of a running study can change."""

    ADDED_QUESTION = "added_question"
    ADDED_OPTIONAL_QUESTION = "added_optional_question"
    REQUIRED = "required"
    OPTIONAL = "optional"
    ADDED = "added"
    MERGED = "merged"
    UNMERGED = "unmerged"
    RETIRED = "retired"
    OFFERED_AGAIN = "offered_again"
    REWORDED = "reworded"
    KEY_MOVED = "key_moved"


_ASK_MORE = (
    ChangeKind.ADDED_QUESTION,
    ChangeKind.ADDED_OPTIONAL_QUESTION,
    ChangeKind.REQUIRED,
    ChangeKind.ADDED,
    ChangeKind.UNMERGED,
    ChangeKind.OFFERED_AGAIN,
)
# {0} is the question, {1} the label, and {2} the other label.
_SENTENCES = {
    ChangeKind.ADDED_QUESTION: "Added the required question “{0}”.",
    ChangeKind.ADDED_OPTIONAL_QUESTION: "Added the optional question “{0}”.",
    ChangeKind.REQUIRED: "Made the question “{0}” required.",
    ChangeKind.OPTIONAL: "Made the question “{0}” optional.",
    ChangeKind.ADDED: "Added the label “{1}” to “{0}”.",
    ChangeKind.MERGED: "Merged the label “{1}” into “{2}” in “{0}”.",
    ChangeKind.UNMERGED: "Undid the merge of “{1}” into “{2}” in “{0}”.",
    ChangeKind.RETIRED: "Retired the label “{1}” of “{0}”.",
    ChangeKind.OFFERED_AGAIN: "Offered the label “{1}” of “{0}” again.",
    ChangeKind.REWORDED: "Reworded the label “{2}” of “{0}” to “{1}”.",
    ChangeKind.KEY_MOVED: "Gave the label “{1}” of “{0}” the key {2}.",
}


# What a rater is told of each kind of change.
SENTENCES = {
    ChangeKind.ADDED_QUESTION: tr_noop("This question is new."),
    ChangeKind.ADDED_OPTIONAL_QUESTION: tr_noop("This question is new. It is optional."),
    ChangeKind.REQUIRED: tr_noop("This question now needs an answer."),
    ChangeKind.OPTIONAL: tr_noop("This question is now optional."),
    ChangeKind.ADDED: tr_noop("“{label}” is a new label."),
    ChangeKind.MERGED: tr_noop("“{label}” is now part of “{other}”."),
    ChangeKind.UNMERGED: tr_noop("“{label}” is a label of its own again, apart from “{other}”."),
    ChangeKind.RETIRED: tr_noop("“{label}” is no longer offered."),
    ChangeKind.OFFERED_AGAIN: tr_noop("“{label}” is offered again."),
    ChangeKind.REWORDED: tr_noop("“{other}” is now called “{label}”."),
    ChangeKind.KEY_MOVED: tr_noop("“{label}” now has the key {other}."),
}


@dataclass(frozen=True, slots=True)
class FormChange:
    """One change of a question. Labels are given by their captions at the time."""

    kind: ChangeKind
    question: str  # Its name.
    prompt: str
    label: str = ""
    other: str = ""  # The label that it is, or was, merged into; or its earlier wording; or its new key.

    @property
    def setting(self) -> str:
        """The dotted key of the setting that changed."""
        if self.label:
            return f"questions.{self.question}.options"
        is_switch = self.kind in (ChangeKind.REQUIRED, ChangeKind.OPTIONAL)
        return f"questions.{self.question}.required" if is_switch else f"questions.{self.question}"

    def __str__(self) -> str:
        return Message(_SENTENCES[ChangeKind(self.kind)], self.prompt, self.label, self.other)


@dataclass(frozen=True, slots=True)
class Configured:
    """How the questions of a running study changed. Before rating has begun, no change is listed."""

    changes: tuple[FormChange, ...] = ()

    @property
    def asks_more(self) -> bool:
        """Whether raters now get a label or a question that earlier judgments may lack."""
        return any(change.kind in _ASK_MORE for change in self.changes)

    @property
    def added_to(self) -> set[str]:
        """The names of the questions that offer a label which they did not before."""
        return {change.question for change in self.changes if change.label and change.kind in _ASK_MORE}

    @property
    def advice(self) -> str:
        """What the changes mean for the judgments that were made before them."""
        if self.asks_more:
            return Message("Earlier judgments stay as they are, though their raters could not give the new answers.")
        if any(change.kind is ChangeKind.MERGED for change in self.changes):
            return Message("Earlier judgments follow the merge by themselves, and it can be undone.")
        return Message("Earlier judgments stand.")

    def __str__(self) -> str:
        return " ".join(map(str, self.changes))


def _label_changes(old: Question, new: Question) -> Iterator[tuple[ChangeKind, str, str]]:
    """Yield the kind of each change of a question's labels, with the label and the other one."""
    before = {option.value: (option, counted) for option, counted in old.labels.with_merged()}
    for option, counted in new.labels.with_merged():
        earlier, earlier_counted = before.get(option.value, (None, option))
        if earlier is None and option is counted and not option.retired:
            yield ChangeKind.ADDED, option.caption, ""
        if counted.value != earlier_counted.value:
            if option is counted:
                yield ChangeKind.UNMERGED, option.caption, earlier_counted.caption
            else:
                yield ChangeKind.MERGED, (earlier or option).caption, counted.caption
        if earlier is None or option is not counted:
            continue
        if option.retired != earlier.retired:
            yield ChangeKind.RETIRED if option.retired else ChangeKind.OFFERED_AGAIN, option.caption, ""
        if option.caption != earlier.caption and earlier is earlier_counted:
            yield ChangeKind.REWORDED, option.caption, earlier.caption


def between(old: Mapping[str, Question], new: Mapping[str, Question]) -> list[FormChange]:
    """List the changes that lead from the old questions to the new ones."""
    changes = []
    for name, question in new.items():
        if name not in old:
            kind = ChangeKind.ADDED_QUESTION if question.required else ChangeKind.ADDED_OPTIONAL_QUESTION
            changes.append(FormChange(kind, name, question.prompt))
            continue
        if question.required != old[name].required:
            kind = ChangeKind.REQUIRED if question.required else ChangeKind.OPTIONAL
            changes.append(FormChange(kind, name, question.prompt))
        for kind, label, other in _label_changes(old[name], question):
            changes.append(FormChange(kind, name, question.prompt, label, other))
    return changes
