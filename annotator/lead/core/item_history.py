"""Builds an item's history: all that was judged and ruled about it, in systems."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

from annotator.base.errors import InputError
from annotator.base.messages import Message
from annotator.lead.core import slot_mapping
from annotator.model.cases import Deed, Outcome, Ruling, UnitDeed
from annotator.model.settings import Purpose
from annotator.model.tasks import SEEN_ANSWER, Flag, Judgment, Rater, RaterKind, counting
from annotator.model.values import Target, Value
from annotator.questions.form import Form
from annotator.rater.ruling_checks import agree
from annotator.store.file import File
from annotator.store.key import item_records, items
from annotator.store.key.item_records import POOL, ItemRecords, KeyedTask, Unit
from annotator.store.key.items import Item
from annotator.store.key.lead_decisions import Mark

_FOR_LABELS = (Purpose.PLANNED, Purpose.TIE_BREAK)
_REVEALING = (UnitDeed.PRACTICE, UnitDeed.EXAMPLE)


@dataclass
class Opinion:
    """A judgment, with its slots mapped to systems."""

    task: KeyedTask
    judgment: Judgment
    values: Mapping[Target, Value]
    form: Form
    rater: Rater = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self.rater = self.task.rater  # Quicker to read than a property.

    @property
    def rank(self) -> tuple[int, int]:
        """The order among one rater's answers for a target. The highest counts: the last in that rater's queue."""
        return (0, 0) if self.task.position is None else (1, self.task.position)

    def covers(self, target: Target) -> bool:
        """Tell whether the judgment answers a target, or had no need to."""
        if target in self.values or Flag.BAD_ITEM in self.judgment.flags:
            return True
        return self._spares(target) or self.predates(target)

    def predates(self, target: Target) -> bool:
        """Tell whether the judgment was made under an earlier version of the form, which did not ask for a target."""
        then = self.form.as_of(self.judgment.form_version)
        if then is self.form or target in self.values:
            return False
        if target.question not in then.questions:
            return True
        return not then.questions[target.question].required or self._spared_then(target)

    @cached_property
    def _spares(self) -> Callable[[Target], bool]:
        return self.form.spared_by(self.values)

    @cached_property
    def _spared_then(self) -> Callable[[Target], bool]:
        then = self.form.as_of(self.judgment.form_version)
        answers = {name: answer for name, answer in self.judgment.answers.items() if name in then.questions}
        return then.spared_by(slot_mapping.to_systems(then, answers, self.task.order))

    def not_offered(self, target: Target) -> frozenset[str]:
        """Return the labels that the rater could not pick for a target, and so did not say no to."""
        return not_offered(self.form, self.task, self.judgment, target.question, self.values.get(target))


def not_offered(form: Form, task: KeyedTask, judgment: Judgment, question: str, value: Value) -> frozenset[str]:
    """Return the labels that a rater could pick neither in a judgment nor in an earlier revision of it."""
    imported = task.source is not None
    lacking = form.not_offered(question, judgment.form_version, imported=imported)
    if not lacking:
        return lacking
    for earlier in task.revisions:
        was_asked = not earlier.skipped and question in form.as_of(earlier.form_version).questions
        if was_asked and earlier.revision < judgment.revision:
            lacking &= form.not_offered(question, earlier.form_version, imported=imported)
    return lacking - form.questions[question].labels_in(value)


@dataclass(frozen=True, slots=True)
class Decision:
    """A ruling, with its slots mapped to systems. A target whose value is None takes the ruling's outcome."""

    ruling: Ruling
    expert: Rater
    values: Mapping[Target, Value]


@dataclass(slots=True)
class UnitRecord:
    """One unit of an item, with its judgments, its waiting tasks and its rulings."""

    item: str
    unit: Unit
    targets: list[Target]
    required: Collection[Target]
    opinions: list[Opinion]  # People's planned judgments and tie-breaks, of the unit's present round.
    skips: list[Opinion]
    waiting: list[KeyedTask]  # Given out or in the pool, and neither judged nor withdrawn.
    decisions: list[Decision]  # Those not undone, oldest first.
    item_excluded: bool = False
    request: str | None = None  # The lead's words, while the lead waits for a ruling on it.
    revealed: bool = False  # Its item is shown to raters with the answer, so no one can judge it blind any more.
    extra: int = 0  # How many more raters should break a tie. Settling its item sets this, and the next.
    voters: frozenset[str] = frozenset()  # Who answered the tied question, in this unit or another.
    siblings: Sequence[Unit] = ()  # The units of its item that have tasks.
    metadata: Mapping[str, Any] = field(default_factory=dict)  # Of its item, like the next.
    declined: frozenset[str] = frozenset()  # Who declined any task of it.
    rivals: Sequence[Decision] = ()  # Rulings of several experts that differ, and that no later one has replaced.
    contested: Sequence[Target] = ()  # What those differ on.
    last_ruling: str | None = None  # The last that the study got: a ruling made now replaces all up to it.

    @property
    def live(self) -> bool:
        """Whether it still needs labels. One that left the plan before anyone judged it does not."""
        return bool(self.unit.planned or self.opinions or self.decisions)

    @property
    def excluded(self) -> bool:
        """Whether the lead excluded its item, or an uncontested ruling excluded the unit."""
        if self.item_excluded or not self.decisions:
            return self.item_excluded
        return self.decisions[-1].ruling.outcome is Outcome.EXCLUDED and not self.rivals

    def changed_since(self, ruling: Ruling) -> bool:
        """Tell whether it has a judgment, or a revision, that the ruling's expert did not see."""
        return any(opinion.judgment.id not in ruling.saw for opinion in self.opinions)

    @property
    def involved(self) -> set[str]:
        """Who cannot be given this unit: they have it, have had it, or have seen its case."""
        people = {opinion.rater.id for opinion in (*self.opinions, *self.skips) if self.is_whole(opinion)}
        return people | self.voters | self.experts | {task.rater.id for task in self.waiting}

    @property
    def told(self) -> set[str]:
        """Who was told its ruling, as feedback."""
        return {rater for mark in self.unit.marks if mark.deed is UnitDeed.FEEDBACK for rater in mark.detail["raters"]}

    @property
    def experts(self) -> set[str]:
        """Who has seen its case, or was told its ruling."""
        return self.told | {task.rater.id for task in self.unit.tasks if task.purpose is Purpose.CASE}

    @property
    def locked(self) -> bool:
        """Whether raters may know its answer, so that it cannot go out again."""
        return self.revealed or self.unit.last(UnitDeed.FEEDBACK) is not None

    @property
    def waived(self) -> bool:
        """Whether it lies outside the experts' budget. A new judgment brings it back."""
        mark = self.unit.last(UnitDeed.WAIVED) if self.unit.marks else None
        seen = mark and mark.detail["saw"]
        if not seen:
            return False
        return {opinion.judgment.id for opinion in self.opinions} <= set(seen)

    def is_whole(self, opinion: Opinion) -> bool:
        """Tell whether an opinion covers every required target. An import may bring only some of the answers."""
        return opinion.task.source is None or opinion.judgment.skipped or all(map(opinion.covers, self.required))


@dataclass(slots=True)
class ItemHistory:
    """An item, with all that was judged and ruled about its units."""

    item: Item
    units: list[UnitRecord]
    decisions: list[Decision]  # Of all its units, oldest first.
    exclusion: Mark | None  # By the lead.

    @property
    def blind(self) -> bool:
        """Whether it can still go out with no one knowing its answer."""
        return not self.exclusion and not any(record.locked for record in self.units)

    def undone(self) -> Iterator[KeyedTask]:
        """Yield the blind tasks that wait in raters' queues, and those of the plan in a hub's pool."""
        yield from (task for record in self.units for task in record.waiting if task.rater is POOL)
        for task in (task for record in self.units for task in record.unit.tasks):
            if (
                task.position is not None
                and task.rater.kind is RaterKind.PERSON
                and task.purpose is not Purpose.PRACTICE
                and not (task.revisions or task.withdrawn)
            ):
                yield task

    def met(self) -> set[str]:
        """Return the raters who have the item, have had it, or saw it as a case."""
        tasks = (task for record in self.units for task in record.unit.tasks)
        return {task.rater.id for task in tasks if task.sent or task.revisions or not task.withdrawn}

    def related(self, record: UnitRecord) -> list[UnitRecord]:
        """Return a unit and those that share a target with it. Its case shows answers from them all."""
        targets = set(record.targets)
        return [other for other in self.units if other is record or not targets.isdisjoint(other.targets)]


def opinion(form: Form, task: KeyedTask, judgment: Judgment) -> Opinion:
    """Map a judgment's slots to the systems that its task showed."""
    return Opinion(task, judgment, slot_mapping.to_systems(form, judgment.answers, task.order), form)


def is_planned_person(task: KeyedTask) -> bool:
    """Tell whether a task is a planned one for a person."""
    return task.purpose is Purpose.PLANNED and task.rater.kind is RaterKind.PERSON


def _counts_for_labels(task: KeyedTask, unit: Unit) -> bool:
    """Tell whether a task's judgment counts towards labels."""
    return (
        task.purpose in _FOR_LABELS
        and task.rater.kind is RaterKind.PERSON
        and not task.aside
        and task.round == unit.round
    )


def assemble(form: Form, stored: ItemRecords) -> ItemHistory:
    """Build an item's history from its stored records."""
    records: list[UnitRecord] = []
    case_tasks: dict[str, tuple[UnitRecord, KeyedTask]] = {}
    revealed = any(mark.deed in _REVEALING for unit in stored.units for mark in unit.marks)
    declined = frozenset(
        task.rater.id
        for unit in stored.units
        for task in unit.tasks
        for revision in task.revisions
        if revision.declined and all(other.skipped for other in task.revisions)
    )
    siblings = [unit for unit in stored.units if unit.tasks]
    for unit in stored.units:
        targets = list(slot_mapping.targets(form, stored.item, unit.systems).values())
        record = UnitRecord(
            item=stored.item.name,
            unit=unit,
            targets=targets,
            required={target for target in targets if form.questions[target.question].required},
            opinions=[],
            skips=[],
            waiting=[],
            decisions=[],
            revealed=revealed,
            siblings=siblings,
            metadata=stored.item.metadata,
            declined=declined,
        )
        records.append(record)
        for task in unit.tasks:
            if task.purpose is Purpose.CASE:
                case_tasks[task.id] = record, task
            elif not _counts_for_labels(task, unit):
                continue
            elif judgment := counting(task.revisions):
                if judgment.seen == SEEN_ANSWER or judgment.declined:
                    continue
                if judgment.skipped:
                    record.skips.append(opinion(form, task, judgment))
                else:
                    record.opinions.append(opinion(form, task, judgment))
            elif not (task.withdrawn or task.spare):
                record.waiting.append(task)
        if unit.pooled:
            record.waiting += [task for task in unit.pooled if _counts_for_labels(task, unit)]

    decisions = _apply_rulings(form, stored, records, case_tasks) if stored.rulings else []
    exclusion = _apply_marks(stored, records) if stored.marks else None
    return ItemHistory(stored.item, records, decisions, exclusion)


def _apply_rulings(
    form: Form, stored: ItemRecords, records: list[UnitRecord], case_tasks: dict[str, tuple[UnitRecord, KeyedTask]]
) -> list[Decision]:
    """Give each unit its rulings that are not undone, and return them all, oldest first."""
    undone = {ruling.replaces for ruling in stored.rulings if ruling.outcome is Outcome.UNDONE}
    decisions = []
    for ruling in stored.rulings:
        # A ruling whose task a correction has outdated is not among the `case_tasks`.
        if ruling.outcome is not Outcome.UNDONE and ruling.id not in undone and ruling.task in case_tasks:
            record, task = case_tasks[ruling.task]
            decision = Decision(ruling, task.rater, slot_mapping.to_systems(form, ruling.answers, task.order))
            decisions.append(decision)
            record.decisions.append(decision)
            record.last_ruling = ruling.id
    for record in records:
        if len(record.decisions) > 1:
            tasks = (case_tasks[decision.ruling.task][1] for decision in record.decisions)
            if any(task.sent for task in tasks):
                decisions = _find_conflicts(form, stored, record, decisions)
    return decisions


def _find_conflicts(form: Form, stored: ItemRecords, record: UnitRecord, decisions: list[Decision]) -> list[Decision]:
    """Note which of a unit's rulings conflict, and return the item's decisions with the unit's reordered.

    Rulings from packets arrive in any order, so they take the order in which their cases were handed out.
    """
    handed_out = {task.id: place for place, task in enumerate(record.unit.tasks)}
    arrived = {ruling.id: place for place, ruling in enumerate(stored.rulings)}
    record.decisions.sort(key=lambda decision: (handed_out[decision.ruling.task], decision.ruling.id))
    replaced = max(arrived.get(decision.ruling.replaces or "", -1) for decision in record.decisions)
    latest = {decision.expert.id: decision for decision in record.decisions}
    standing = [decision for decision in latest.values() if arrived[decision.ruling.id] > replaced]
    contested = {target for pair in combinations(standing, 2) for target in _differences(form, record, *pair)}
    if contested:
        record.rivals = standing
        record.contested = [target for target in record.targets if target in contested]
    reordered = iter(record.decisions)
    return [next(reordered) if decision.ruling.task in handed_out else decision for decision in decisions]


def _differences(form: Form, record: UnitRecord, first: Decision, second: Decision) -> Iterator[Target]:
    """Yield the targets on which two rulings differ."""
    exclusions = sum(decision.ruling.outcome is Outcome.EXCLUDED for decision in (first, second))
    if exclusions == 2:
        return
    for target in first.values.keys() | second.values.keys():
        values = [decision.values[target] for decision in (first, second) if target in decision.values]
        if len(values) == 1:  # The other expert let the raters' answers stand.
            values += [opinion.values[target] for opinion in one_per_rater(record.opinions, target)]
        answers = [value for value in values if value is not None]
        if exclusions or (answers and (answers != values or not agree(form.questions[target.question], answers))):
            yield target


def _apply_marks(stored: ItemRecords, records: list[UnitRecord]) -> Mark | None:
    """Apply the lead's exclusions and escalations to the units, and return the exclusion that stands, if any."""

    def standing(deed: Deed, undoing: Deed) -> Mark | None:
        last = next((mark for mark in reversed(stored.marks) if mark.deed in (deed, undoing)), None)
        return last if last and last.deed is deed else None

    exclusion = standing(Deed.EXCLUDED, Deed.INCLUDED)
    request = standing(Deed.ESCALATED, Deed.RECALLED)
    for record in records:
        record.item_excluded = exclusion is not None
        if request and record.live and not record.excluded:
            answered = any(decision.ruling in stored.rulings[request.rulings :] for decision in record.decisions)
            record.request = None if answered else request.reason
    return exclusion


def everything(file: File, form: Form) -> Iterator[ItemHistory]:
    """Yield the history of every item."""
    return (assemble(form, stored) for stored in item_records.everything(file))


def of_item(file: File, form: Form, item: Item) -> ItemHistory:
    """Return the history of one item."""
    return assemble(form, item_records.of_item(file, item))


def of_case(file: File, form: Form, case: int, cure: str) -> tuple[ItemHistory, UnitRecord]:
    """Return the history of a case's item, and the case's unit. A case has its unit's id."""
    item = items.of_unit(file, case) if 0 < case < 2**63 else None
    if item is None:
        raise InputError(Message("{0} has no case {1}. {2}", file.path, case, cure))
    history = of_item(file, form, item)
    return history, next(record for record in history.units if record.unit.id == case)


def numbered(file: File, form: Form, numbers: Sequence[int]) -> Iterator[ItemHistory]:
    """Yield the histories of the items with these row numbers."""
    return (assemble(form, stored) for stored in item_records.numbered(file, numbers))


def by_target(opinions: Iterable[Opinion]) -> dict[Target, list[Opinion]]:
    """Group opinions under each target that they have a value for, so that no target needs a scan of them all."""
    groups: dict[Target, list[Opinion]] = defaultdict(list)
    for opinion in opinions:
        for target in opinion.values:
            groups[target].append(opinion)
    return dict(groups)


def voters_by_target(history: ItemHistory) -> dict[Target, list[Opinion]]:
    """Return each rater's one opinion for each target of an item, with those on excluded units."""
    opinions = [opinion for record in history.units for opinion in record.opinions]
    return {target: one_per_rater(on_target, target) for target, on_target in by_target(opinions).items()}


def one_per_rater(opinions: list[Opinion], target: Target) -> list[Opinion]:
    """Return each rater's one opinion for a target, which may have been on screen in several units."""
    latest: dict[str, Opinion] = {}
    for opinion in opinions:
        if opinion.values.get(target) is not None:
            rater = opinion.rater.id
            if rater not in latest or opinion.rank >= latest[rater].rank:
                latest[rater] = opinion
    return list(latest.values())
