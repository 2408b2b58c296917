"""What was recognised in files that are in a benchmark's, or another tool's, own format."""

from dataclasses import dataclass

from annotator.model.values import Value

LABELS_AS = ("gold", "rater")


@dataclass(frozen=True, slots=True)
class Recognised:
    """The format that some files are in, and what they hold."""

    name: str  # Of the format.
    found: str  # A sentence.
    has_labels: bool  # So that `labels_as` makes a difference.
    makes_study: bool  # False for outputs alone, which join the items of a study that exists.


@dataclass(frozen=True, slots=True)
class LabelDifference:
    """A label of people's that is not the benchmark's own, beyond the question's tolerance."""

    item: str
    question: str
    systems: tuple[str, ...]
    label: Value
    benchmark: Value
