"""The rows that one item adds to each table of the digest.

A cell is a number or a text. What many items share is one text of JSON, which a reader parses once.
"""

from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from annotator.lead.core import case_brief, case_priority, independent_judgments, rater_weights, routing, slot_mapping
from annotator.lead.core.context import Context
from annotator.lead.core.disagreements import partings
from annotator.lead.core.independent_judgments import Returned
from annotator.lead.core.item_history import ItemHistory, one_each
from annotator.lead.core.pairing import can_show
from annotator.lead.core.routing import Settlement
from annotator.model.cases import FinalLabel, Status
from annotator.model.settings import Kind, Purpose
from annotator.model.tasks import SEEN_SUGGESTION, Flag, RaterKind, counting, extent_of
from annotator.model.values import State, Target, Value, answers_from_json, to_json
from annotator.questions.form import NO_TASK, Form
from annotator.store import case_briefs
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.cache_blocks import Row
from annotator.store.key.item_records import POOL
from annotator.store.key.items import Item


class CacheTable(Enum):
    """Each with its columns. `ItemRows` has a method of the same name for it."""

    NAMES = ("name",)
    COUNTS = ("Counts",)
    WORK = ("rater", "state", "seconds", "whether it is in a packet")
    PARTINGS = ("question and answers",)
    AGREEMENT = ("Compared", "rater")
    ANSWERS = ("Answered", "rater's name", "time")
    LABELS = ("label",)
    CASES = ("unit", "brief", "contents", "judgments seen", "expert", "doubt by votes")
    BALLOTS = ("question", "ballot of the item", "rater", "class")
    DOUBTS = ("question", "ballot of the case", "rater", "class", "unit")

    @property
    def width(self) -> int:
        return len(self.value)


class ItemCounts(NamedTuple):
    statuses: list[str]
    cases: list[list[str]]  # The reasons for each.
    units: int
    given: bool  # Whether any unit is planned.
    untouched: bool  # None is, and some could be.
    unassigned: bool
    pooled: int
    excluded: bool
    drawn: bool | None  # Whether the plan's sample took it. None where it can be no part of one.
    as_drawn: bool  # Whether people judged the units that are planned, and no others.


class AgreementAnswer(NamedTuple):
    """An answer as agreement takes it."""

    question: str
    left_out: str  # Why, if it is. Then there is nothing more to it.
    systems: tuple[str, ...] = ()
    value: Value = None
    unsure: bool = False
    suggested: bool = False
    extent: tuple[float, ...] = ()


class Answered(NamedTuple):
    """An answer as `results.evidence.Rated` has it."""

    question: str
    systems: tuple[str, ...]
    kind: str
    state: str
    value: Value
    shown: tuple[str, ...]
    ordered: bool
    apart: str
    unsure: bool
    suggested: bool
    raw: str


def label_of(text: str, item: str = "") -> FinalLabel:
    question, systems, status, value, votes, *rest = answers_from_json(text)
    return FinalLabel(item, Target(question, tuple(systems)), Status(status), value, tuple(votes), *rest)


def extent(file: File, form: Form, item: Item, target: Target) -> tuple[float, ...]:
    """Of the clip that a question marks."""
    if Kind.AUDIO not in form.questions[target.question].subject_kinds:
        return ()
    shown = items.task(file, item, target.systems)
    return extent_of(form.subject(slot_mapping.cell_of(form, target, target.systems), shown))


class ItemRows:
    def __init__(self, file: File, context: Context, dossier: ItemHistory) -> None:
        self._file = file
        self._context = context
        self._form = context.settings.form
        self._dossier = dossier

    def rows(self, part: CacheTable) -> list[Row]:
        return list(getattr(self, f"_{part.name.lower()}")())

    @cached_property
    def _settlement(self) -> Settlement:
        return routing.settle(self._context, self._dossier)

    @cached_property
    def _final(self) -> list[FinalLabel]:
        return list(self._settlement.labels())

    @cached_property
    def _returned(self) -> list[Returned]:
        return list(independent_judgments.of(self._form, self._dossier))

    def _counts(self) -> Iterator[Row]:
        context = self._context
        dossier = self._dossier
        records = dossier.units
        stays = not dossier.exclusion
        begun = any(record.unit.planned for record in records)
        drawable = not dossier.item.planned and can_show(context.settings, dossier.item)
        sampled = stays and bool(records) and not any(record.revealed for record in records)
        counts = ItemCounts(
            [label.status for label in self._final],
            [list(dispute.reasons) for dispute in self._settlement.disputes],
            sum(record.unit.planned or bool(record.opinions) for record in records),
            stays and begun,
            stays and drawable and not begun,
            stays and begun and (drawable or any(context.due(record) > 0 for record in records)),
            sum(task.rater is POOL for record in records for task in record.waiting),
            not stays,
            begun if sampled else None,
            all(record.unit.planned == bool(record.opinions) for record in records),
        )
        yield (to_json(counts),)

    def _agreement(self) -> Iterator[Row]:
        answered, left_out = independent_judgments.sift(independent_judgments.first_round(self._returned))
        for target, why in left_out:
            yield to_json(AgreementAnswer(target.question, why)), ""
        for target, opinions in answered.items():
            size = extent(self._file, self._form, self._dossier.item, target)
            for one in opinions:
                swayed = Flag.UNSURE in one.judgment.flags, one.judgment.seen == SEEN_SUGGESTION
                compared = AgreementAnswer(target.question, "", target.systems, one.values[target], *swayed, size)
                yield to_json(compared), one.rater.id

    def _answers(self) -> Iterator[Row]:
        returned = [one for one in self._returned if one.task.purpose is not Purpose.CASE]
        first = [one.opinion for one in returned if one.opinion and one.task.round == 1]
        targets = {target for one in first for target in one.values}
        counted = {(one.task.id, target) for target in targets for one in one_each(first, target)}
        for one in returned:
            task = one.task
            judgment = one.opinion.judgment if one.opinion else counting(task.revisions)
            assert judgment
            values = (
                one.opinion.values if one.opinion else slot_mapping.to_systems(self._form, judgment.answers, task.order)
            )
            why = ("" if one.why == judgment.passed else one.why) or "later_round" * (task.round > 1)
            if task.rater.kind is not RaterKind.PERSON and task.purpose is Purpose.PLANNED:
                why = ""
            for target in one.record.targets if judgment.skipped else values:
                value = values.get(target)
                state = judgment.passed or State.of(value)
                given = state is State.ANSWERED
                repeated = one.opinion and value is not None and (task.id, target) not in counted
                answered = Answered(
                    *target,
                    task.rater.kind,
                    state,
                    value if given else None,
                    task.order,
                    task.order_known,
                    why or ("repeated" if repeated else ""),
                    Flag.UNSURE in judgment.flags,
                    judgment.seen == SEEN_SUGGESTION,
                    "" if given or task.rater.kind is RaterKind.PERSON else judgment.note.partition("\n")[0],
                )
                yield to_json(answered), task.rater.name, judgment.created

    def _labels(self) -> Iterator[Row]:
        for one in self._final:
            rest = one.rule, one.reason, one.expert, one.expert_had_rated, one.asked
            yield (to_json([*one.target, one.status, one.value, one.votes, *rest]),)

    def _cases(self) -> Iterator[Row]:
        """A conflict has no brief here, since it quotes experts with every rater's name taken out."""
        context = self._context
        item = self._dossier.item
        for dispute in self._settlement.disputes:
            case = case_brief.case(self._file, context, self._settlement, dispute, NO_TASK)
            shown = [item.outputs[system].content for system in case_brief.expert_order(context, dispute.record)]
            yield (
                case.id,
                "" if case.brief.rulings else case_briefs.encode(case.brief),
                to_json([item.content, *shown]),
                to_json(sorted(case.saw)),
                case.expert,
                case_priority.by_votes(self._form, self._settlement, dispute),
            )

    def _doubts(self) -> Iterator[Row]:
        for dispute in self._settlement.disputes:
            for row in case_priority.ballots(self._form, self._settlement, dispute):
                yield *row, dispute.record.unit.id

    def _names(self) -> Iterator[Row]:
        yield (self._dossier.item.name,)

    def _work(self) -> Iterator[Row]:
        tasks = (task for one in self._dossier.units for task in one.unit.tasks if task.purpose is not Purpose.CASE)
        for task in tasks:
            judgment = counting(task.revisions)
            state = ""
            seconds = None
            if judgment and not judgment.declined:  # A declined one is as if they had never been given it.
                times = [one.seconds for one in task.revisions if one.seconds is not None]
                state, seconds = ("skipped", None) if judgment.skipped else ("done", sum(times) if times else None)
            elif not (judgment or task.withdrawn or task.spare):
                state = "sent" if task.sent else "unsent"
            yield task.rater.id, state, seconds, task.sent and not task.spare

    def _partings(self) -> Iterator[Row]:
        return ((to_json(one),) for one in partings(self._form, self._dossier))

    def _ballots(self) -> Iterator[Row]:
        return rater_weights.ballots(self._form.questions, self._dossier)
