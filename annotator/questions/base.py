"""The base class of question types, and the settings they share. Nothing outside this package branches on a type."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import permutations
from typing import Any, ClassVar, NamedTuple

from annotator.base.errors import AnswerError
from annotator.base.words import listed, quoted
from annotator.model.parts import Each, PartScore, is_failure
from annotator.model.settings import About, Better, Kind, Level, MarkUnit, OnDisagreement, Rule, Trigger, ValueType
from annotator.model.settings_reader import Section
from annotator.model.tasks import Content, Task, extent_of
from annotator.model.values import NOT_APPLICABLE, Value
from annotator.questions.options import Option as Option
from annotator.questions.options import OptionList
from annotator.stats.ratio_estimates import RatioFigure, Sums

MAX_BUTTONS = 20  # More options are picked by typing.
MAX_CLASSES = 100  # Dawid-Skene keeps a table of this size squared for each rater.
# The settings of a question that raters are not given.
LEAD_ONLY = ("tolerance", "on_disagreement", "merge", "better", "good", "score", "credit")
FOR_FAILURES = ("better", "good", "score", "credit")  # Of those, what raters need where they may stop at a failure.
# Each key of `Question.meaning`, in words for a lead who has never seen study.toml.
MEANINGS = {
    "type": "its type",
    "about": "what it is about: the item, each output or their comparison",
    "on": "the field that it works on",
    "each": "the parts that it is asked for, or being asked once",
    "stops_at_failure": "letting raters stop at the first failure, or not",
    "failures": "the answers that count as a failure",
    "options": "the same options, though their captions and order can change",
    "options_from": "the fields that its options come from",
    "shuffle": "its options shuffled, or in order, as they were",
    "min": "its lowest point",
    "max": "its highest point",
    "step": "the distance between its points",
    "slider": "its slider, or its buttons",
    "grades": "its number of grades",
    "both_bad": "offering “Both are bad”, or not",
    "ties": "allowing ties, or not",
    "attributes": "the attributes of its marks, and their options",
    "most": "the number of marks that it allows",
    "omissions": "allowing marks of omissions, or not",
    "edit": "starting from a text to edit, or from nothing",
}


class Merged(NamedTuple):
    """The values that a rule leaves: one, or several that it cannot choose between."""

    values: list[Value]
    rule: str


def against(first: str, second: str) -> str:
    """Name a disagreement between two answers, given in words."""
    return f"{first} against {second}"


class Question(ABC):
    """One question of a form. Each type overrides how its answers are checked, compared, merged and described."""

    type: ClassVar[str]
    editor: str
    level: Level
    answer_phrase: str  # What an answer is, as the report's methods say it: "a ranking".
    value_type = ValueType.JSON  # How a release writes an answer.
    default_about = About.ITEM
    default_on_disagreement: OnDisagreement | None = None  # None follows the plan.
    has_tolerance = False
    rules: tuple[Rule, ...] = ()  # What `merge` can be set to.
    own_keys: ClassVar[tuple[str, ...]] = ()  # The settings that only this type has.
    starter: ClassVar[dict[str, Any]] = {}  # Those that a new question of the type starts with.
    # What an answer can be, in the order shown, with the retired options. Values are stored; captions can change.
    options: tuple[Option, ...] = ()
    labels = OptionList(())  # Those of its options that the lead names, and can merge, retire and add to.
    attributes: Mapping[str, OptionList] = {}  # What a mark has besides its label, by name.
    earlier_keys: Mapping[tuple[str, str], int] = {}  # The numbers of its options' keys in the version before.
    takes_many_labels = False  # Whether an answer is a list, which says yes or no to each label.
    subject_kinds: tuple[Kind, ...] = ()  # What it marks or edits: the output that it is about, or the field `on`.
    own_fields: tuple[str, ...] = ()  # Fields that it shows itself, and that get no card.
    mark_unit: MarkUnit | None = None  # None unless an answer is a list of marks on the subject.
    noun: ClassVar[str] = ""  # What one of its marks is called. It is the label of marks without labels.
    is_free_text = False  # Whether raters type the answer, so that it can hold private data.
    transcript = False  # Whether they type what they hear or see, so that their texts should agree.
    edit = False  # Whether their text starts as a copy of the subject.
    ties = False  # Whether outputs that are put in order may share a place.
    answer_is_winner = False  # Whether an answer is just the name of the better output of two, or a tie.
    contrasts_are_telling = False  # Whether two cases are alike if raters confused the same two answers in both.
    better: Better | None = None  # The good end of a scale, if it is declared.
    good: tuple[str, ...] | None = None  # The options of a choice that speak for an output, if they are declared.
    error_rate = ""  # The name of the error rate that `sums_against` gives the sums of, if it gives any.
    can_repeat = False  # Whether it can be asked for each part.
    # The form sets these three on a question that is asked for each part.
    each: Each | None = None
    score: PartScore | None = None  # None unless its answers have credits.
    credits: Mapping[Value, float] | None = None  # From 0 to 1, by option or point.
    declares_credit: bool = False  # Its settings give `credit`, and so say which answers are better.

    def __init__(self, section: Section) -> None:
        self.name = section.name()
        self.prompt = section.text("prompt", self.name)
        self.help = section.text("help", "")
        self.when: Trigger | None = None  # It is asked only after such an answer. The form sets it.
        self.about = section.choice("about", About, self.default_about)
        self.on = section.text("on", "") if self.subject_kinds else ""  # The form fills it in.
        self.required = section.switch("required", True)
        self.tolerance = section.number("tolerance", 0, least=0)
        if self.tolerance and not self.has_tolerance:
            section.refuse(f"answers to a {self.type} are equal or not, so it has no `tolerance`. Remove it.")
        self.on_disagreement = self.default_on_disagreement
        if section.get("on_disagreement") is not None:
            self.on_disagreement = section.choice("on_disagreement", OnDisagreement)
        self.rule: Rule | None = None

    def read_rule(self, section: Section, *offered: Rule) -> None:
        """Read the `merge` setting. The first rule offered is the default.

        A type that can merge in several ways calls this once its options are known.
        """
        if self.level.has_classes and len(self.domain()) <= MAX_CLASSES:
            offered += (Rule.DAWID_SKENE,)
        self.rules = offered
        self.rule = section.choice("merge", Rule, offered[0])
        if self.rule not in offered:
            section.refuse(f"these answers cannot merge by {quoted(self.rule.value)}. Use one of: {listed(offered)}.")

    @property
    def reads_task(self) -> bool:
        """Whether checking and exporting a value need the task's content."""
        return bool(self.subject_kinds or self.own_fields)

    def default_credits(self) -> Mapping[Value, float] | None:
        """Return what each option or point earns unless `credit` says so, or None if the settings do not tell."""
        return None

    def credit(self, value: Value) -> float | None:
        """Return what a part earns with this answer or label, from 0 to 1. Nothing and "not applicable" have none."""
        if self.credits is None or value is None or value is NOT_APPLICABLE:
            return None
        return self.credit_from(self.with_merges(value), self.credits)

    def credit_from(self, value: Value, credits: Mapping[Value, float]) -> float:
        """Return what an answer earns, given the credit of each option or point."""
        return credits[value]

    def with_lowest_credit(self, values: Sequence[Value]) -> list[Value]:
        """Return the answers that earn least. Without credits, that is all of them."""
        lowest = min(self.credit(value) or 0 for value in values)
        return [value for value in values if (self.credit(value) or 0) == lowest]

    @property
    def stops_at_failure(self) -> bool:
        """Whether a rater may leave the parts after the first failed one unanswered."""
        return self.score is PartScore.FIRST_FAILURE

    def stops_at(self, value: Value) -> bool:
        """Tell whether a rater may stop after this answer: it is a failure, which is one that earns nothing."""
        return self.stops_at_failure and is_failure(self.credit(value))

    @property
    def active_options(self) -> tuple[Option, ...]:
        """The options that are not retired."""
        return tuple(option for option in self.options if not option.retired)

    @property
    def with_merged_options(self) -> tuple[Option, ...]:
        """The options, followed by those that are merged into them."""
        return *self.options, *(merged for option in self.options for merged in option.includes)

    def with_merges(self, value: Value) -> Value:
        """Return a stored answer with each merged label replaced by the one that it counts as."""
        return self.labels.counts_as(value)

    def labels_in(self, value: Value) -> set[str]:
        """Return the labels that an answer names."""
        return {value} if isinstance(value, str) and value in self.labels.stored_values else set()

    def without_labels(self, value: Value, labels: Collection[str]) -> Value:
        """Return what is left of an answer without some labels. Of a single choice that can be None."""
        return None if self.labels_in(value).intersection(labels) else value

    def comparable(self, answers: Sequence[tuple[Value, Collection[str]]]) -> list[Value]:
        """Return answers as agreement compares them. Each comes with the labels that its rater was not offered.

        Lists are cut down to the labels that everyone had. Single choices all stay, since leaving out those that
        differ by a new label would remove only disagreements.
        """
        lacking = {label for _, not_offered in answers for label in not_offered} if self.takes_many_labels else ()
        return [self.without_labels(value, lacking) if lacking else value for value, _ in answers]

    @abstractmethod
    def check(self, value: Value) -> Value:
        """Return the value in its one stored form. Raise AnswerError for a value that was never offered."""

    def fit(self, value: Value, task: Task, subject: Content | None) -> Value:
        """Return a checked value as it is stored for this task. Raise AnswerError if it does not fit the task."""
        return value

    def check_change(self, value: Value, before: Value, task: Task, subject: Content | None) -> Value:
        """Check and fit a draft's new value. `before` is its earlier value, which was valid."""
        return self.fit(self.check(value), task, subject)

    def lacks(self, value: Value, task: Task) -> str:
        """Say why a value that will do for a draft is not yet an answer. Return "" if it is one."""
        return ""

    def start(self, subject: Content | None) -> Value:
        """Return the value that a rater's answer starts as."""
        return None

    def offered(self, task: Task) -> tuple[Option, ...]:
        """Return the options that this task shows, in their order."""
        return self.active_options

    def common(self, values: Sequence[Value]) -> Value:
        """Return the value that an expert's answer starts as, given the raters' answers."""
        return None

    def sums(self, values: Sequence[Value], extent: tuple[float, ...]) -> Sums:
        """Return what two or more answers for one target add to the sums behind the type's own measures."""
        return Counter()

    def sums_against(self, label: Value, values: Sequence[Value]) -> Sums:
        """Return what answers add to those sums when they are compared with the final label."""
        return Counter()

    def figures(self, keys: Sequence[str]) -> list[RatioFigure]:
        """Return the type's own measures, given the keys that the sums came to have."""
        return []

    def extras(self, value: Value, task: Task, subject: Content | None) -> dict[str, Any]:
        """Return the extra export columns that say how to read a value."""
        extent = extent_of(subject)
        if len(extent) == 2:
            return {"frame": {"width": extent[0], "height": extent[1], "unit": "pixels of the upright image"}}
        return {"frame": {"seconds": round(extent[0], 3)}} if extent else {}

    def parse(self, text: str) -> Value:
        """Read a value from a table's cell or the command line. It is still to be checked."""
        return text

    def watchable(self, value: Value) -> Value:
        """Check a value that a rule or a condition looks for, and return it as it occurs in answers."""
        return self.check(value)

    def gaps(self, values: Sequence[Value]) -> tuple[tuple[float, float], ...]:
        """Return the intervals between these values in which a merged answer can lie, but no rater's answer."""
        return ()

    def translate(self, value: Value, names: Mapping[str, str]) -> Value:
        """Return the value with slots turned into systems, or systems into slots."""
        return value

    def agree(self, values: Sequence[Value]) -> bool:
        """Tell whether the answers are the same, within the question's tolerance."""
        return all(value == values[0] for value in values)

    def leading(self, values: Sequence[Value]) -> list[Value]:
        """Return the largest group of answers that agree with each other."""
        groups = []
        for first in range(len(values)):
            group: list[Value] = []
            for value in (*values[first:], *values[:first]):
                if not group or self.agree([*group, value]):
                    group.append(value)
            groups.append(group)
        return max(groups, key=len, default=[])

    def merge(self, values: Sequence[Value]) -> Merged:
        """Combine several raters' answers by the question's rule."""
        counts = Counter(values)
        most = max(counts.values())
        return Merged([value for value, times in counts.items() if times == most], "votes")

    def datum(self, value: Value, systems: tuple[str, ...]) -> Hashable:
        """Return a value, which names systems and not slots, as the agreement measure takes it."""
        hashable: Hashable = value
        return hashable

    def domain(self) -> list[Any]:
        """Return every datum that was on offer, where they can be listed."""
        return [option.value for option in self.options]

    def offered_numbers(self) -> Sequence[float]:
        """Return every number that can be answered, lowest first. It is empty unless answers are numbers."""
        return ()

    def captioned_numbers(self) -> Sequence[float]:
        """Return the numbers that a slider names: those with a caption, and its two ends."""
        return ()

    def winner(self, value: Value) -> str | None:
        """Return the one output that an answer puts first, if it does."""
        return None

    def describe(self, value: Value) -> str:
        """Return a value in the words that people see."""
        return next((option.caption for option in self.options if option.value == value), str(value))

    def describe_marks(self, value: Value) -> list[tuple[str, str]]:
        """Return the caption of each mark in a value, with the text that it covers or else its position."""
        return []

    def contrasts(self, first: Value, second: Value) -> set[str]:
        """Name the ways in which two different answers differ, in words that do not depend on their order."""
        offered = [option.value for option in self.options]
        first, second = sorted((first, second), key=offered.index)
        return {against(self.describe(first), self.describe(second))}

    def merges_for(self, contrast: str) -> list[tuple[Option, Option]]:
        """Return each label, with one to merge it into, that could end a disagreement which `contrasts` named."""
        named = [option for option in self.labels.entries if option.caption in contrast]
        return [
            (label, host)
            for label, host in permutations(named, 2)
            if contrast in (against(label.caption, host.caption), against(host.caption, label.caption))
            and (label.retired or not host.retired)
        ]

    def meaning(self) -> Mapping[str, object]:
        """Return the settings that stored answers depend on. A set among them may grow; the others may not change."""
        credits = self.credits if self.credits and self.stops_at_failure else {}
        failures = [value for value, credit in credits.items() if is_failure(credit)]
        return {
            "type": self.type,
            "about": self.about.value,
            "on": self.on,
            "each": self.each,
            "stops_at_failure": self.stops_at_failure,
            "failures": {str(spelling) for value in failures for spelling in self.labels.spellings(value)},
        }


def read_trigger(rule: Section, name: str, question: Question | None) -> Trigger:
    """Read a condition on the answers to `name`: some values, or a range. Check it against `question`, if given."""
    values = rule.entries("values", [])
    least = None if rule.get("at_least") is None else rule.number("at_least")
    most = None if rule.get("at_most") is None else rule.number("at_most")
    if bool(values) == (least is not None or most is not None):
        rule.refuse("give either `values`, or `at_least` and `at_most`.")
    rule.finish()
    if question:
        if not values and question.level not in (Level.ORDINAL, Level.INTERVAL):
            rule.refuse(f"answers to {quoted(name)} are not on a scale. Give `values` instead.")
        try:
            values = [question.watchable(value) for value in values]
        except AnswerError as error:
            rule.refuse(str(error))
        # Answers are checked as they are stored, so a condition on a label holds for all that are merged with it.
        values = [spelling for value in values for spelling in question.labels.spellings(value)]
    return Trigger(name, tuple(values), least, most, question.gaps(values) if question else ())
