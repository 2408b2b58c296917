"""The answers that results are computed from, in one shape for a study and for a plain table of ratings."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from annotator.base.errors import InputError, LevelNeededError, SetsOrLabelsError
from annotator.base.messages import Cure, Message
from annotator.base.words import quoted, suggestion
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.core.planned_size import PlanProgress
from annotator.lead.core.runs import NO_RUNS, Runs
from annotator.model.cases import FinalLabel, Status
from annotator.model.entries import Entry
from annotator.model.intake import Groups
from annotator.model.parts import PartScore
from annotator.model.settings import About, Better, Kind, Level
from annotator.model.tasks import RaterKind
from annotator.model.values import State, Value
from annotator.questions.base import Question
from annotator.stats.codes import Codes, crossed, in_order_met

OutputKey: TypeAlias = tuple[str, str]  # An item's id, and the name of one of its outputs.
SHARES_HIDDEN = (
    "Figures that show how often each answer was given are hidden until the study is closed, since they are the "
    "result of its one system."
)


@dataclass(frozen=True, slots=True)
class Rated:
    """One answer, or the lack of one, in systems."""

    item: str
    # Its target: none for the item, one for an output, several for a comparison. These are the outputs' names, which
    # `Evidence.runs.system` turns into systems where there are runs.
    systems: tuple[str, ...]
    rater: str
    kind: RaterKind
    state: State
    value: Value  # None unless it is answered.
    datum: Hashable  # The value as agreement takes it.
    shown: tuple[str, ...]  # The systems of its unit.
    ordered: bool  # Whether `shown` is the order on the screen.
    # Why agreement leaves it out, as a key of `left_out`. Of a plain table, means and rankings take the "repeated" too.
    apart: str = ""
    unsure: bool = False
    created: str = ""
    cells: Mapping[str, Any] = field(default_factory=dict)  # Its row, in a table.
    raw: str = ""  # What a judge wrote in place of a verdict.
    suggested: bool = False  # A model had filled the task in.
    extent: tuple[float, ...] = ()  # The length of the clip that it marks. An export gives an image's size too.
    not_offered: tuple[str, ...] = ()  # Labels that its rater could not pick, and so did not say no to.
    part: int | None = None  # From 1, if its question is asked for each part.


def shares_are_a_result(systems: Collection[str], about: About) -> bool:
    """Tell whether how often each answer was given is a system's result, as it is where there is only one."""
    return len(systems) == 1 and about is About.OUTPUT


def coded(answers: Sequence[Rated]) -> CodedRecords[Rated]:
    """Code answers, with shapes that tell all that a ranking asks of an answer."""
    return CodedRecords.of(
        answers,
        lambda answer: (
            answer.systems,
            answer.state,
            answer.datum,
            answer.shown,
            answer.ordered,
            answer.apart,
            "purpose" in answer.cells,
            answer.not_offered,
            answer.part,
        ),
    )


def unit_codes(answers: CodedRecords[Rated]) -> Codes:
    """Number the targets of some answers from 0, in the order in which they come."""
    within_item = answers.shapes.map(lambda answer: (answer.systems, answer.part)).distinct()
    return in_order_met(crossed(answers.items.distinct().codes, within_item.codes))


def _counts(answer: Rated) -> bool:
    return answer.state is State.ANSWERED and not answer.apart


PartsKey: TypeAlias = tuple[str, tuple[str, ...]]  # An item, and the systems of a target.


@dataclass(frozen=True, slots=True)
class PartEvidence:
    """What is known of the parts that a question is asked for."""

    noun: str  # What one is called: "criterion", "sentence" or "step", for example.
    score: PartScore | None  # None unless its answers have credits.
    credit: Callable[[Value], float | None]  # What a part earns with an answer or a label.
    # Reads all parts of one whole, in order, with their words, points and tags as far as those are known.
    entries: Callable[[PartsKey], Sequence[Entry]]
    # Reads how many parts each output has, by item and output. It is empty where they are a field's, or unknown.
    sizes: Callable[[], Mapping[OutputKey, int]] = dict
    has_penalties: bool = True  # Whether negative points count against its credit, as where it says if a part is met.
    has_points: bool = False  # Whether a plain table gives them points, and so calls for a weighted score.
    scale: tuple[float, float] | None = None  # In a plain table of scores, the values in use that earn 0 and 1.


@dataclass(frozen=True, slots=True)
class QuestionEvidence:
    """A question with all its answers."""

    name: str
    prompt: str
    level: Level
    about: About
    domain: Sequence[Any]  # Every datum that was on offer; in a plain table, that was given.
    question: Question | None  # None in a plain table, unless its labels were put in order.
    answers: Sequence[Rated]  # People's.
    verdicts: Sequence[Rated]  # Judges' and benchmarks'.
    labels: Sequence[FinalLabel] = ()  # A table has none, but an export has those that are excluded.
    better: Better | None = None  # The good end of its scale, if that is declared.
    good: tuple[str, ...] | None = None  # The options that speak for an output, if they are declared.
    follows: str = ""  # The question on whose answer it depends, if it is not always asked.
    automatic: bool = False  # Its answers are a program's verdicts, and no person's.
    passing_note: str = ""  # Which values of such a verdict were read as a pass.
    parts: PartEvidence | None = None  # None unless it is asked for each part.
    # The rest is of a table alone.
    declared: bool = False  # An export gave its settings, so `question` and `domain` are the study's own.
    other_rows: Mapping[str, int] = field(default_factory=dict)  # Not in `answers`, by why agreement leaves them out.
    remark: str = ""  # What is doubtful about how its values were read.
    no_agreement: str = ""  # Why its agreement is refused, if it is. Systems can be ranked all the same.
    level_request: str = ""  # Asks for its level, if its numbers look ordered and results depend on that.
    sets_request: str = ""  # Asks whether its cells are sets or single labels, if they could be either.
    spelling_note: str = ""  # Which labels and raters' names were taken as one. It is part of `remark` too.
    has_variants: bool = False  # Whether any were.
    label_data: Mapping[str, Hashable] = field(default_factory=dict)  # By `spelling.key` of each label.

    def require_level(self) -> None:
        """Refuse to go on with a guessed level that the answers contradict."""
        if self.sets_request:
            raise SetsOrLabelsError(self.sets_request)
        if self.level_request:
            raise LevelNeededError(self.level_request)

    def labelled(self, status: Status) -> Sequence[FinalLabel]:
        """Return the final labels that have a status."""
        return CodedRecords.of(self.labels).where(lambda label: label.status is status)

    def counted(self) -> list[Rated]:
        """Return the planned, independent answers, one for each rater and target."""
        return list(filter(_counts, self.answers))

    def counted_in_columns(self) -> CodedRecords[Rated]:
        """Return the same as coded records, which are quicker to count."""
        return CodedRecords.of(self.answers).where(_counts)

    def comparable(self) -> CodedRecords[Rated]:
        """Return the counted answers, with lists cut down to the labels that all raters of their target were offered.

        In each, `not_offered` has the labels that any of those raters lacked.
        """
        answers = self.counted_in_columns()
        lacking: dict[tuple[str, tuple[str, ...], int | None], set[str]] = {}
        for answer in answers.where(lambda answer: answer.not_offered):
            lacking.setdefault((answer.item, answer.systems, answer.part), set()).update(answer.not_offered)
        if not lacking:
            return answers
        cut_down = [
            self.without_labels(answer, labels)
            if (labels := lacking.get((answer.item, answer.systems, answer.part)))
            else answer
            for answer in answers
        ]
        return CodedRecords.of(cut_down)

    def without_labels(self, answer: Rated, labels: Collection[str]) -> Rated:
        """Return an answer as if some labels had not been offered. A single choice stays as it is."""
        answer = replace(answer, not_offered=tuple(sorted(labels)))
        if self.question and self.question.takes_many_labels:
            value = self.question.without_labels(answer.value, labels)
            return replace(answer, value=value, datum=self.question.datum(value, answer.systems))
        if self.level in (Level.MASI, Level.JACCARD) and isinstance(answer.datum, tuple):  # A table without settings.
            members = tuple(label for label in answer.datum if label not in labels)
            return replace(answer, value=list(members), datum=members)
        return answer


@dataclass(frozen=True, slots=True)
class Evidence:
    """All that results are computed from. It holds no open file, so any thread can use it."""

    title: str
    asked: Mapping[str, QuestionEvidence]
    metadata: Mapping[str, Mapping[str, Any]]  # By item. Of a table, the columns that never vary within an item.
    systems: tuple[str, ...]
    texts: Callable[[], Mapping[tuple[str, str], str]]  # Reads the outputs that are text, by item and system.
    study: Path | None = None
    excluded: frozenset[str] = frozenset()  # Items that the lead took out.
    columns: Mapping[str, str] = field(default_factory=dict)  # Those that were taken, of a table.
    notes: tuple[str, ...] = ()  # On how a table was read.
    exported: bool = False  # The table is a study's export.
    holds_labels: bool = False  # The table has final labels, of which only the votes were read.
    from_frame: bool = False  # The table is a DataFrame, so its title is no file's name.
    sealed: bool = False  # Results by system are hidden until the study is closed.
    outputs: Kind | None = None  # What the outputs are, in a study that has some, or in its export.
    configurations: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # By system.
    random_sample: bool = False  # People judged the units that the plan drew, and no others.
    groups: Mapping[str, Groups] = field(default_factory=dict)  # The raters by each intake question.
    runs: Runs = NO_RUNS
    output_metadata: Mapping[OutputKey, Mapping[str, Any]] = field(default_factory=dict)  # Of all outputs, or none.
    plan: PlanProgress | None = None  # Of a study.
    # Finds when a person first gave an answer, in a study that has one.
    first_answer_time: Callable[[], str | None] = lambda: None

    @property
    def subject(self) -> str:
        """What a message that starts with it calls the source. A study's title can be a sentence of its own."""
        return "The study" if self.study else self.title

    def systems_of(self, outputs: tuple[str, ...]) -> tuple[str, ...]:
        """Return the systems behind some outputs, each once."""
        return tuple(dict.fromkeys(self.runs.systems(outputs))) if self.runs else outputs

    def output_keys(self) -> list[str]:
        """Return the keys of the outputs' metadata that hold single values, in the order in which they come."""
        is_single: dict[str, bool] = {}
        for cells in self.output_metadata.values():
            for key, value in cells.items():
                is_single[key] = is_single.get(key, True) and not isinstance(value, dict | list)
        return [key for key, single in is_single.items() if single]

    def named(self, question: str) -> QuestionEvidence:
        """Return the question of this name, or refuse the name."""
        if question not in self.asked:
            raise InputError(f"{self.subject} has no question {quoted(question)}. {suggestion(question, self.asked)}")
        return self.asked[question]

    def hides_shares(self, asked: QuestionEvidence) -> bool:
        """Tell whether how often each answer was given is hidden now."""
        return self.sealed and shares_are_a_result(self.systems, asked.about)

    def require_open(self) -> None:
        """Refuse while results by system are hidden."""
        if self.sealed:
            cure = Cure(
                "Close it (`annotator close`), or look early (`annotator look`), which the report lists.",
                window="Close it under Setup > Preregistration, or look early there, which the report lists.",
            )
            raise InputError(Message("Results by system are hidden until the study is closed. {0}", cure))
