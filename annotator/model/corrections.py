"""Corrections of items: what changed, and what became of the work on the earlier version."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from annotator.base.messages import joined
from annotator.base.words import count
from annotator.model.settings import Kind
from annotator.model.values import to_json


class ValueGroup(StrEnum):
    """The parts of an item. Each holds values by name, and is the prefix of their columns, except for fields."""

    FIELDS = "fields"
    OUTPUTS = "outputs"
    METADATA = "metadata"
    OUTPUT_METADATA = "output_metadata"  # Its values go by `of_output`.
    GOLD = "gold"
    SUGGESTIONS = "suggestions"

    def column(self, name: str) -> str:
        """Return what a value of this part is called in a correction: `prompt`, or `outputs.model-x`."""
        if self is ValueGroup.OUTPUT_METADATA:
            return ValueGroup.METADATA.column(name)
        return name if self is ValueGroup.FIELDS else f"{self.value}.{name}"


def of_output(key: str, output: str) -> str:
    """Return the name of a value in an output's metadata, such as `reward of model-x`."""
    return f"{key} of {output}"


def key_and_output(name: str, outputs: Iterable[str]) -> tuple[str, str] | None:
    """Undo `of_output`, if a name is that of a value of one of these outputs."""
    fitting = [output for output in outputs if name.endswith(of_output("", output))]
    if not fitting:
        return None
    output = max(fitting, key=len)
    return name.removesuffix(of_output("", output)), output


class Outdated(StrEnum):
    """Why a judgment or a ruling no longer stands."""

    RATED_AGAIN = "item_corrected"
    MARKS = "marked_content_corrected"
    BAD_ITEM = "bad_item_corrected"

    @property
    def words(self) -> str:
        return {
            Outdated.RATED_AGAIN: "The item was corrected afterwards, and is rated again.",
            Outdated.MARKS: "What it marks, edits or rates part by part was corrected afterwards.",
            Outdated.BAD_ITEM: "It flags a bad item without answering, and the item was corrected afterwards.",
        }[self]


@dataclass(frozen=True, slots=True)
class CorrectionOptions:
    """What the lead chooses when correcting items."""

    keep_judgments: bool = False  # Earlier judgments and rulings stand. Otherwise the item is rated again.
    reason: str = ""
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class ItemValue:
    """One value of an item that can be corrected."""

    column: str
    part: ValueGroup
    caption: str
    kind: Kind
    text: str  # As it would be typed in a cell. Of an image or a clip, the path that it was added by.
    locked: bool = False  # It would unblind the expert, who sees it only masked.


@dataclass(frozen=True, slots=True)
class Change:
    """One value of one item, before and after a correction. None is no value, and a medium goes by its path."""

    item: str
    column: str
    old: Any
    new: Any


@dataclass(frozen=True, slots=True)
class Correction:
    """A change that was made."""

    item: str
    column: str
    old: Any
    new: Any
    when: str
    who: str
    reason: str

    def lines(self) -> tuple[str, str]:
        """Return the old value and the new one, each after the column's name."""
        return f"{self.column} was: {cell_text(self.old)}", f"{self.column} is now: {cell_text(self.new)}"


@dataclass(slots=True)
class Corrected:
    """What correcting items did, or would do in a dry run."""

    changes: list[Change] = field(default_factory=list)
    done: bool = True  # False after a dry run.
    judgments: int = 0  # Those that were made on what changed.
    outdated: int = 0  # Those of them that no longer stand.
    marks: int = 0  # Those of them that cannot stand, since they mark or edit what changed.
    rulings: int = 0  # This and the next are as for judgments.
    outdated_rulings: int = 0
    sent: int = 0  # Unfinished tasks that went out with the earlier version.
    tasks: int = 0  # New tasks that show the corrected items.
    missing: int = 0  # The study's items that a sheet lacks.
    notices: list[str] = field(default_factory=list)

    @property
    def items(self) -> list[str]:
        """The ids of the items that changed."""
        return list(dict.fromkeys(change.item for change in self.changes))

    @property
    def has_choice(self) -> bool:
        """Of a dry run that keeps judgments: whether rating again would come to anything else."""
        return self.judgments > self.outdated or self.rulings > self.outdated_rulings or self.sent > 0

    def at_stake(self) -> str:
        """Say how much work was made on the earlier version, or may still be."""
        work = _work(self.judgments, self.rulings)
        verb = "was" if self.judgments + self.rulings == 1 else "were"
        sentences = [f"{work} {verb} made on the earlier version."] if work else []
        if self.sent:
            sentences.append(self.still_out())
        return " ".join(sentences)

    def still_out(self) -> str:
        """Say how many unfinished tasks went out with the earlier version."""
        return f"Raters still have the earlier version in {count(self.sent, 'unfinished task')}."

    def effects(self) -> list[str]:
        """Say what becomes of the earlier work."""
        sentences = []
        standing = _work(self.judgments - self.outdated, self.rulings - self.outdated_rulings)
        if standing:
            sentences.append(f"Earlier work that stands: {standing}.")
        if outdated := _work(self.outdated, self.outdated_rulings):
            sentences.append(f"No longer counted, but kept in the study: {outdated}.")
        if self.marks:
            sentences.append("Marks, edits and answers by part never stand on what has changed.")
        return sentences

    def sentences(self) -> list[str]:
        """Say all that the correction does, apart from the changes themselves."""
        if not self.changes:
            return ["Nothing to correct.", *self.notices]
        verb = "Corrected" if self.done else "Would correct"
        summary = f"{verb} {count(len(self.items), 'item')}."
        return [summary, *self.effects(), *self.notices]

    def __str__(self) -> str:
        return joined(self.sentences())


def cell_text(value: Any) -> str:
    """Return a value of a change as text."""
    if value is None or value == "":
        return "(empty)"
    return value if isinstance(value, str) else to_json(value)


def _work(judgments: int, rulings: int) -> str:
    counts = {"judgment": judgments, "ruling": rulings}
    return " and ".join(count(number, noun) for noun, number in counts.items() if number)
