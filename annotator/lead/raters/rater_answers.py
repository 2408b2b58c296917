"""Gathers, in one pass over a study, the answers that the figures about raters rest on."""

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from annotator.lead.core import gold, item_history, labels
from annotator.lead.core.independent_judgments import independent
from annotator.lead.core.item_history import ItemHistory, Opinion, UnitRecord, one_each
from annotator.model.settings import Level, Purpose
from annotator.model.tasks import Rater
from annotator.model.values import NOT_APPLICABLE, Target, Value
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.stats.alpha import FIRST, TIED
from annotator.stats.peer_agreement import Scores
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import units
from annotator.store.key.items import Item

_LONGER_BY = 1.1  # A smaller difference in length is hardly seen.


class Entries:
    def __init__(self) -> None:
        self._rows: list[tuple[int, int, int, int, float]] = []

    def add(self, rater: int, item: int, target: int, place: int | None, value: float) -> None:
        self._rows.append((rater, item, target, -1 if place is None else place, value))

    @cached_property
    def scores(self) -> Scores:
        table = np.array(self._rows, dtype=np.float64).reshape(-1, 5)
        raters, items, targets, places = table[:, :4].T.astype(np.int64)
        return Scores(raters, items, targets, places, table[:, 4])


@dataclass
class QuestionAnswers:
    """The answers to one question."""

    question: Question
    planned: Entries = field(default_factory=Entries)  # Those that alpha takes, as positions in `values`.
    values: list[Value] = field(default_factory=list)
    data: list[Any] = field(default_factory=list)  # Each value as alpha takes it.
    gold: Entries = field(default_factory=Entries)
    fair_gold: Entries = field(default_factory=Entries)  # Without tie-breaks and later rounds, which are harder.
    repeats: Entries = field(default_factory=Entries)
    slot_a: Entries = field(default_factory=Entries)  # In place of a target, the number of slots.
    longer: Entries = field(default_factory=Entries)
    pressed: Entries = field(default_factory=Entries)  # A number for each answer as it looked on screen.
    _codes: dict[Hashable, int] = field(default_factory=dict)

    def code(self, value: Value, systems: tuple[str, ...]) -> int:
        datum = self.question.datum(value, systems) if self.question.level.has_alpha else None
        code = self._codes.setdefault((repr(value), datum), len(self.values))
        if code == len(self.values):
            self.values.append(value)
            self.data.append(datum)
        return code

    def same(self, first: Value, second: Value) -> bool:
        return labels.agree(self.question, [first, second])

    def picked(self, value: Value, systems: tuple[str, ...]) -> str | None:
        """The one system that a comparison puts first, if it does."""
        level = self.question.level
        if value is NOT_APPLICABLE or not (level.of_pairs or level is Level.KENDALL):
            return None
        datum: Any = self.question.datum(value, systems)
        if level is Level.KENDALL:
            return str(datum[0][0]) if len(datum[0]) == 1 else None
        if level is Level.GRADED:
            return systems[datum < 0] if datum else None
        return None if datum == TIED else systems[datum != FIRST]


class Answers:
    """Raters are numbered by their place in the list that is given."""

    def __init__(self, file: File, form: Form, raters: list[Rater]) -> None:
        self._file = file
        self._form = form
        self._experts = units.experts(file)
        self._numbers = {rater.id: number for number, rater in enumerate(raters)}
        self._targets: dict[Target, int] = {}  # Of the present item.
        self._lengths: dict[str, int] = {}  # Likewise.
        self._next_target = 0
        self._looks = dict[str, int]()
        self.sheets = {
            name: QuestionAnswers(one) for name, one in form.questions.items() if one.level is not Level.TEXT
        }
        self.items: list[str] = []
        self.seconds = Entries()
        self.left_out: dict[int, Counter[str]] = defaultdict(Counter)

    def _enter(self, entries: Entries, one: Opinion, target: int, value: float) -> None:
        entries.add(self._numbers[one.rater.id], len(self.items) - 1, target, one.task.position, value)

    def _blind(self, dossier: ItemHistory) -> list[tuple[UnitRecord, Opinion]]:
        """People's judgments apart from practice, in the order in which each rater met them."""
        found = []
        for record in dossier.units:
            for task in record.unit.tasks:
                number = self._numbers.get(task.rater.id)
                if number is None or not task.revisions or task.purpose in (Purpose.PRACTICE, Purpose.CASE):
                    continue
                if (judgment := independent(task, record.unit)) and not judgment.skipped:
                    found.append((record, item_history.opinion(self._form, task, judgment)))
                elif not (judgment and judgment.declined):
                    self.left_out[number]["skipped" if judgment else "not_independent"] += 1
        return sorted(found, key=lambda one: (one[1].task.purpose is Purpose.REPEAT, one[1].rank))

    def add(self, dossier: ItemHistory) -> None:
        if not (blind := self._blind(dossier)):
            return
        self.items.append(dossier.item.name)
        self._next_target += len(self._targets)
        targets = dict.fromkeys(target for _, one in blind for target in one.values if target.question in self.sheets)
        self._targets = {target: n for n, target in enumerate(targets, self._next_target)}
        self._lengths = {}
        planned = []
        for _, one in blind:
            self._screen(one)
            if one.task.purpose is Purpose.PLANNED and one.task.round == 1:
                planned.append(one)
            else:
                self.left_out[self._numbers[one.rater.id]]["not_planned"] += 1
        for target, number in self._targets.items():
            sheet = self.sheets[target.question]
            for one in one_each(planned, target):
                if (value := one.values[target]) is not NOT_APPLICABLE:
                    self._enter(sheet.planned, one, number, sheet.code(value, target.systems))
                    picked = sheet.picked(value, target.systems)
                    if picked is not None and (longest := self._longest(dossier.item, target.systems)) is not None:
                        self._enter(sheet.longer, one, number, picked == longest)
        self._gold(dossier, blind)
        self._repeats(blind)

    def _screen(self, one: Opinion) -> None:
        """What needs no other rater: the time, the slot and the keys."""
        if times := [revision.seconds for revision in one.task.revisions if revision.seconds is not None]:
            self._enter(self.seconds, one, 0, sum(times))
        for target, value in one.values.items() if one.task.order_known else ():
            sheet = self.sheets.get(target.question)
            if sheet and value is not None and (picked := sheet.picked(value, target.systems)) is not None:
                self._enter(sheet.slot_a, one, len(one.task.order), picked == one.task.order[0])
        for name, answer in one.judgment.answers.items() if one.task.position is not None else ():
            if answer is not None and (sheet := self.sheets.get(name)) and sheet.question.level.has_alpha:
                look = repr(sorted(answer.items()) if isinstance(answer, dict) else answer)
                self._enter(sheet.pressed, one, 0, self._looks.setdefault(look, len(self._looks)))

    def _longest(self, item: Item, systems: tuple[str, ...]) -> str | None:
        for system in set(systems) - set(self._lengths):
            body = contents.body(self._file, item.outputs[system].content)
            self._lengths[system] = len(body) if isinstance(body, str) else 0
        ranked = sorted(systems, key=self._lengths.__getitem__, reverse=True)
        clear = len(ranked) > 1 and self._lengths[ranked[0]] > _LONGER_BY * self._lengths[ranked[1]]
        return ranked[0] if clear else None

    def _gold(self, dossier: ItemHistory, blind: list[tuple[UnitRecord, Opinion]]) -> None:
        rights = {
            one.unit.id: None if one.excluded else gold.of(self._form, dossier.item, one) for one in dossier.units
        }
        met: set[tuple[str, Target]] = set()
        for record, one in blind:
            right = rights[record.unit.id]
            ruled_on = False
            for target, value in one.values.items():
                if value is None or target not in self._targets or (one.rater.id, target) in met:
                    continue
                met.add((one.rater.id, target))
                if not right or target not in right.values:
                    continue
                if right.decision and (one.rater.id in self._experts or _saw(record, one, target)):
                    ruled_on = True
                    continue
                sheet = self.sheets[target.question]
                fair = one.task.purpose is Purpose.GOLD or (one.task.purpose is Purpose.PLANNED and one.task.round == 1)
                for entries in (sheet.gold, sheet.fair_gold)[: 1 + fair]:
                    self._enter(entries, one, self._targets[target], sheet.same(value, right.values[target]))
            if ruled_on:
                self.left_out[self._numbers[one.rater.id]]["ruled_on"] += 1

    def _repeats(self, blind: list[tuple[UnitRecord, Opinion]]) -> None:
        twins: dict[tuple[str, int, int], Opinion] = {}
        for record, one in blind:
            twin = twins.setdefault((one.rater.id, record.unit.id, one.task.round), one)
            if twin is one or one.task.purpose is not Purpose.REPEAT:
                continue
            for target, value in one.values.items():
                if value is not None and twin.values.get(target) is not None and target in self._targets:
                    sheet = self.sheets[target.question]
                    self._enter(sheet.repeats, one, self._targets[target], sheet.same(value, twin.values[target]))


def _saw(record: UnitRecord, one: Opinion, target: Target) -> bool:
    """Whether a ruling on the target was made in sight of the judgment. Such units were picked for their dispute."""
    revisions = {revision.id for revision in one.task.revisions}
    return any(target in decision.values and decision.ruling.saw & revisions for decision in record.decisions)
