"""What the lead's actions and figures give back."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from pathlib import Path

from annotator.base.messages import Cure, Message, joined
from annotator.base.words import count
from annotator.model.backups import OLDER_COPY
from annotator.model.cases import Deed, Reason, Status
from annotator.model.corrections import Corrected
from annotator.model.settings import About, Level
from annotator.model.tasks import Practice

SPLIT_OR_KEEP = Cure(
    "Split the copies, or keep them as one, with `annotator split`.",
    window="Split the copies, or keep them as one, under Team > Raters.",
)


def _sentence(first: str, *more: tuple[int, str]) -> str:
    """Join a first clause and those further ones whose count is not 0."""
    return "; ".join([first, *(text for number, text in more if number)]) + "."


@dataclass(slots=True)
class Added:
    """What adding items or outputs did."""

    items: int = 0
    outputs: int = 0
    unchanged: int = 0
    notices: list[str] = field(default_factory=list)
    understood: list[str] = field(default_factory=list)  # How each source was read.
    unjoined: list[str] = field(default_factory=list)  # The ids, or else the places, of outputs that found no item.
    rejected: int = 0
    rejects: Path | None = None  # The file that lists them.
    corrected: Corrected | None = None  # Of an update.

    def counts(self, verb: str = "Added") -> str:
        outputs = f" and {count(self.outputs, 'output')}" if self.outputs else ""
        known = self.unchanged, f"{count(self.unchanged, 'row')} held nothing new"
        return _sentence(f"{verb} {count(self.items, 'item')}{outputs}", known)

    def __str__(self) -> str:
        verb = "Would add" if self.corrected and not self.corrected.done else "Added"
        return joined([*(self.corrected.sentences() if self.corrected else ()), self.counts(verb), *self.notices])


@dataclass(slots=True)
class Imported:
    """What importing judgments did."""

    columns: Mapping[str, str]
    judgments: int = 0
    revised: int = 0
    unchanged: int = 0
    repeats: int = 0
    kept: int = 0  # Judgments made in this study, which an import never replaces.
    empty: int = 0
    rejected: int = 0
    notices: list[str] = field(default_factory=list)
    judges: tuple[str, ...] = ()  # The raters of the table who are models.
    warning: str = ""  # What must be put right before the judgments are of use.

    def __str__(self) -> str:
        counts = _sentence(
            f"Imported {count(self.judgments, 'judgment')}",
            (self.repeats, f"{self.repeats:,} of them are repeats by the same rater, which agreement leaves out"),
            (self.revised, f"{self.revised:,} imported earlier were revised"),
            (self.unchanged, f"{self.unchanged:,} were here already"),
            (self.kept, f"{self.kept:,} differ from what the same rater answered in this study, which stands"),
            (self.empty, f"{count(self.empty, 'row')} had no value"),
        )
        return joined([self.warning, counts, *self.notices])


@dataclass(slots=True)
class Assigned:
    """The tasks that were given out and taken back."""

    given: dict[str, int]  # New tasks, by rater.
    withdrawn: dict[str, int] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        def shares(tasks: Mapping[str, int]) -> str:
            return ", ".join(f"{name} {number:,}" for name, number in tasks.items() if number)

        given = sum(self.given.values())
        withdrawn = sum(self.withdrawn.values())
        first = f"Gave out {count(given, 'task')} ({shares(self.given)})" if given else "No new tasks were due"
        back = withdrawn, f"took back {count(withdrawn, 'undone task')} ({shares(self.withdrawn)})"
        return joined([_sentence(first, back), *self.notices])


def new_judgments_in_words(new: int, revised: int) -> str:
    """Say how many judgments came in. Those among the `new` that are `revised` answers are counted apart."""
    judgments = count(new - revised, "new judgment")
    if not revised:
        return judgments
    revisions = count(revised, "revision")
    return f"{judgments} and {revisions}" if new > revised else revisions


@dataclass(frozen=True, slots=True)
class Receipt:
    """What came of one packet."""

    path: Path
    rater: str | None = None
    new: int = 0  # Revisions that the study lacked.
    conflicts: int = 0  # Tasks that another copy had judged apart from this one.
    refusal: str | None = None
    _: KW_ONLY
    revised: int = 0  # Those of the new revisions that replace an earlier answer to their task.
    intake: bool = False  # Whether it brought a consent or an intake form.
    erased: int = 0  # Its tasks of erased items.
    unusable: int = 0  # Its work that does not fit this copy of the study.
    outdated: int = 0  # Its new work on items as they were before a correction, which does not stand.
    older_copy: bool = False  # Whether it shows that the study is older than the copy that sent it.
    cure: str = ""  # How its unusable work can be taken after all.
    second_copy: str = ""  # A hint, if it is a second copy of a packet, and the lead has yet to say whose.
    still_out: int = 0  # Its rater's unfinished tasks, if nothing new came from them.

    @property
    def is_news(self) -> bool:
        return bool(self.new or self.intake)

    @property
    def remarkable(self) -> bool:
        """Whether the lead should read it, and not only the total."""
        return bool(
            self.refusal or self.conflicts or self.erased or self.outdated or self.older_copy or self.second_copy
        ) or bool(self.still_out)

    def __str__(self) -> str:
        if self.refusal:
            return self.refusal
        new = new_judgments_in_words(self.new, self.revised) if self.new else "nothing new"
        if self.intake:
            new = f"the intake form and {new}" if self.new else "the intake form"
        twice = f"{count(self.conflicts, 'task')} also judged in another copy: both judgments are kept, and one counts"
        sentences = [_sentence(f"{self.path}: {new} from {self.rater}", (self.conflicts, twice))]
        if self.still_out:
            sentences.append(
                f"{self.rater} still has {count(self.still_out, 'task')} out, so this may be an old file. "
                "Ask them to press “Send my work”, and to send the file that it names."
            )
        if self.second_copy:
            sentences.append(Message("Two people may have used {0}'s packet.", self.rater))
            sentences += [self.second_copy, SPLIT_OR_KEEP]
        if self.outdated:
            sentences.append(
                f"Kept, but not counted: {count(self.outdated, 'task')} of items that were corrected since."
            )
        if self.erased:
            sentences.append(
                f"Left out: {count(self.erased, 'task')} of erased items. "
                "Have its rater delete their packet, and send a fresh one."
            )
        if self.unusable:
            unusable = f"Unusable: {count(self.unusable, 'judgment')} of {self.rater}."
            sentences += [unusable, OLDER_COPY, self.cure]
        elif self.older_copy:
            sentences.append(
                "All its work is in, but this study looks like an older copy of the one that sent it. "
                f"Send {self.rater} an update."
            )
        return joined(sentences)


@dataclass(frozen=True, slots=True)
class Collected:
    """What came of each file that was collected."""

    receipts: tuple[Receipt, ...]

    @property
    def new(self) -> int:
        return sum(receipt.new for receipt in self.receipts)

    @property
    def revised(self) -> int:
        """How many of the new judgments replace an earlier answer."""
        return sum(receipt.revised for receipt in self.receipts)

    @property
    def unusable(self) -> int:
        """The judgments and rulings that were left out, since this copy of the study lacks what they rest on."""
        return sum(receipt.unusable for receipt in self.receipts)

    @property
    def refused(self) -> list[Receipt]:
        return [receipt for receipt in self.receipts if receipt.refusal]

    def __str__(self) -> str:
        return joined(map(str, self.receipts), "\n")


@dataclass(slots=True)
class Marked:
    """What excluding or escalating items, or undoing that, did."""

    deed: Deed
    items: int = 0
    unchanged: int = 0

    def __str__(self) -> str:
        words = {
            Deed.EXCLUDED: "Excluded {}",
            Deed.INCLUDED: "Took {} back in",
            Deed.ESCALATED: "Sent {} to an expert",
            Deed.RECALLED: "Called {} back from the expert",
        }
        return _sentence(
            words[self.deed].format(count(self.items, "item")), (self.unchanged, f"{self.unchanged:,} needed no change")
        )


# Krippendorff's customary bounds for tentative and for firm conclusions.
TENTATIVE = 0.667
RELIABLE = 0.8
NEAR = 0.05  # An interval that stays so close to TENTATIVE on both sides shows that alpha sits at that bound.


class AlphaReading(StrEnum):
    """What an alpha's interval allows one to conclude. The values are those of the JSON."""

    RELIABLE = "reliable"
    TENTATIVE = "tentative"
    LOW = "low"
    BORDERLINE = "borderline"
    TOO_EARLY = "too early to tell"

    @classmethod
    def of(cls, low: float, high: float) -> "AlphaReading":
        """Compare an interval with the customary bounds."""
        if low >= RELIABLE:
            return cls.RELIABLE
        if low >= TENTATIVE:
            return cls.TENTATIVE
        if high < TENTATIVE:
            return cls.LOW
        if low >= TENTATIVE - NEAR and high <= TENTATIVE + NEAR:
            return cls.BORDERLINE
        return cls.TOO_EARLY


@dataclass(frozen=True, slots=True)
class Measure:
    """A question type's own measure of agreement."""

    name: str
    value: float
    interval: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class PartBasis:
    """What agreement rests on, where a question is asked for each part."""

    noun: str  # What a part is called: "criterion", "sentence" or "step", for example.
    whole: str  # What the question is about: "output" or "item".
    first_failure: bool  # Raters are compared on where a whole's first failure lies, and not on each part.
    items: int = 0  # Those that the units come from.

    @property
    def unit(self) -> str:
        """What is compared, and what `Agreement.units` counts."""
        return self.whole if self.first_failure else self.noun

    def counted(self, units: int) -> str:
        """Return a number of units with their items, as in "120 criteria of 20 items"."""
        if self.unit == "item" or not units:
            return count(units, self.unit)
        return f"{count(units, self.unit)} of {count(self.items, 'item')}"


@dataclass(frozen=True, slots=True)
class Agreement:
    """Agreement on one question."""

    name: str
    prompt: str
    level: Level
    alpha: float | None
    interval: tuple[float, float] | None
    observed: float | None
    units: int  # With two answers or more.
    judgments: int  # The answers in those units.
    raters: int
    reading: AlphaReading | None
    ac1: float | None
    unsure: int
    alpha_without_unsure: float | None
    left_out: Mapping[str, int]
    note: str
    measures: tuple[Measure, ...] = ()  # The type's own. Where it has no alpha, the first is its headline.
    suggested: int = 0  # Answers that started from a model's.
    comment: bool = False  # Optional free text, on which raters are not meant to agree.
    not_offered: int = 0  # Disagreements in which a rater chose a label that another was not offered.
    parts: PartBasis | None = None  # None unless the question is asked for each part.

    def counted(self, noun: str) -> str:
        """Return the units that were rated twice, in words. `noun` names those of a question without parts."""
        return self.parts.counted(self.units) if self.parts else count(self.units, noun)

    @property
    def headline(self) -> Measure | None:
        """The main figure: alpha, or for a type that has none, its first measure."""
        if not self.level.has_alpha:
            return next(iter(self.measures), None)
        return None if self.alpha is None else Measure("α", self.alpha, self.interval)

    @property
    def is_edit_rate(self) -> bool:
        """Whether the headline says how much raters' texts differ, so that lower is better."""
        return self.level in (Level.TEXT, Level.TRANSCRIPT)

    @property
    def why_undefined(self) -> str:
        """Why the question has no headline figure, as a clause. It is empty if there is one."""
        if self.comment:
            return "optional free text is a comment, on which raters are not meant to agree"
        if not self.units:
            if self.left_out.get("alone"):
                return "nothing was answered by two raters"
            if self.left_out.keys() == {"blank"}:
                return "every rater left it blank"
            return "no answer counts towards agreement" if self.left_out else "there are no answers yet"
        if not self.level.has_alpha:
            return "" if self.measures else "every answer is empty, or marks the whole"
        if self.alpha is None:
            return "every answer has the same value, so agreement cannot be told from chance"
        return ""


@dataclass(frozen=True, slots=True)
class TableAgreement:
    """Agreement in a table of ratings, with the columns that were read."""

    columns: Mapping[str, str]
    questions: tuple[Agreement, ...]
    notes: tuple[str, ...] = ()  # On how the table was read.


@dataclass(frozen=True, slots=True)
class RaterProgress:
    """How far one rater is."""

    name: str
    active: bool
    tasks: int
    done: int
    skipped: int
    unsent: int  # Undone tasks that no packet has carried yet.
    median_seconds: float | None
    practice: Practice = field(default_factory=Practice)
    admitted: bool = False  # Whatever they score in practice.
    set_aside: str | None = None  # The reason.


@dataclass(frozen=True, slots=True)
class LabelCounts:
    """How often each final label of one question was given, over all systems."""

    question: str
    prompt: str
    about: About
    labels: int  # The items, outputs or comparisons that have a final label.
    counts: Mapping[str, int]  # By caption, in the order of the options. Several can be ticked or marked in one label.
    of_marks: bool  # Whether marks are counted, and not labels.
    of_parts: bool = False  # Whether each label is that of a part, such as a criterion.


@dataclass(frozen=True, slots=True)
class Overview:
    """Where a study stands."""

    title: str
    items: int
    systems: int
    units: int
    unassigned: int  # Items that `assign` has more to give out for.
    labels: Mapping[Status, int]
    cases: int
    reasons: Mapping[Reason, int]
    raters: tuple[RaterProgress, ...]
    outside_sample: int = 0  # Items that the plan's sample leaves out. No label is awaited for them.
    pooled: int | None = None  # The plan's tasks that wait in the pool of the study's hub, if it has one.
    runs: Mapping[str, int] = field(default_factory=dict)  # Each system's most runs of one item, if any has runs.
    waiting: tuple[str, ...] = ()  # The systems that were added after rating began, and have no work planned yet.

    @property
    def labels_wanted(self) -> int:
        """How many labels the study is to have. Excluded ones are not among them."""
        return sum(self.labels.values()) - self.labels.get(Status.EXCLUDED, 0)

    @property
    def labels_done(self) -> int:
        """How many of the wanted labels wait for neither a rater nor an expert."""
        return self.labels_wanted - self.labels.get(Status.PENDING, 0) - self.labels.get(Status.UNRESOLVED, 0)
