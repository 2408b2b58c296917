"""The rows of the results cache that the figures about raters rest on. `lead/raters/rater_answers.py` reads them.

Raters who are set aside have rows too, since the lead may want to see why they were.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from enum import StrEnum
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from annotator.lead.core import gold, item_history, labels, offered_labels
from annotator.lead.core.independent_judgments import Returned, independent
from annotator.lead.core.item_history import ItemHistory, Opinion, UnitRecord, by_target, one_per_rater
from annotator.model.settings import Purpose
from annotator.model.tasks import RaterKind
from annotator.model.values import NOT_APPLICABLE, Target, Value, answers_from_json, to_json
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.key.cache_blocks import Row
from annotator.store.key.item_records import KeyedTask

RULED_ON = "ruled_on"
RULED_ON_IF_EXPERT = "ruled_on_if_expert"  # Who is an expert depends on other items, so the reader decides.


class RaterScoreKind(StrEnum):
    """What a score from 0 to 1 says of an answer."""

    GOLD = "gold"
    FAIR_GOLD = "fair_gold"  # Without tie-breaks and later rounds, which are harder.
    REPEAT = "repeat"
    SLOT_A = "slot_a"


class ScoreSubject(NamedTuple):
    """What a score is about."""

    kind: str
    question: str
    systems: tuple[str, ...]
    slots: int  # How many outputs its task showed.
    ruled: bool  # Whether it was scored against a ruling.


def is_examined(question: Question) -> bool:
    """Tell whether raters get figures on a question. Comments and edits have none."""
    return question.transcript or not question.is_free_text


@lru_cache(16)
def _examined(form: Form) -> Mapping[str, Question]:
    return {name: question for name, question in form.questions.items() if is_examined(question)}


@lru_cache(4096)
def _shared_text(about: Target | ScoreSubject) -> str:
    """Encode what many rows are about."""
    return to_json(about)


def scored_of(text: str) -> ScoreSubject:
    """Decode a cell that says what a score is about."""
    kind, question, systems, slots, ruled = answers_from_json(text)
    return ScoreSubject(kind, question, tuple(systems), slots, ruled)


def target_of(text: str) -> Target:
    """Decode a cell that holds a target."""
    question, systems, part = answers_from_json(text)
    return Target(question, tuple(systems), part)


def _place(task: KeyedTask) -> int:
    """Return a task's place in its rater's queue, or -1 where the order is not known."""
    return -1 if task.position is None else task.position


def _is_first_planned(task: KeyedTask) -> bool:
    return task.purpose is Purpose.PLANNED and task.round == 1


def _ruling_saw(record: UnitRecord, opinion: Opinion, target: Target) -> bool:
    """Tell whether a ruling on the target was made in sight of the judgment.

    Such units were picked for their dispute.
    """
    revisions = {revision.id for revision in opinion.task.revisions}
    return any(target in decision.values and decision.ruling.saw & revisions for decision in record.decisions)


class RaterRows:
    """One item's rows of the four tables about raters."""

    def __init__(self, form: Form, history: ItemHistory, returned: list[Returned], texts: dict[Hashable, str]) -> None:
        self._texts = texts
        self._form = form
        self._history = history
        self._questions = _examined(form)
        self.left_out: list[Row] = []
        self.scores: list[Row] = []
        self._blind = self._blind_opinions(returned)
        self._score_slots()
        self._score_gold()
        self._score_repeats()

    def _blind_opinions(self, returned: list[Returned]) -> list[tuple[UnitRecord, Opinion]]:
        """Return people's independent judgments apart from practice, rater by rater, in the order of their queues."""
        by_rater = defaultdict(list)
        for entry in returned:
            opinion = entry.opinion or self._uncounted_opinion(entry.record, entry.task)
            if opinion:
                by_rater[opinion.rater.id].append((entry.record, opinion))
        blind = []
        for of_rater in by_rater.values():
            if len(of_rater) > 1:
                of_rater.sort(key=lambda pair: (pair[1].task.purpose is Purpose.REPEAT, pair[1].rank))
            blind += of_rater
        for _, opinion in blind:
            if not _is_first_planned(opinion.task):
                self.left_out.append((opinion.rater.id, "not_planned"))
        return blind

    def _uncounted_opinion(self, record: UnitRecord, task: KeyedTask) -> Opinion | None:
        """Return the blind opinion of a task that agreement does not count, or else note why it has none."""
        if task.rater.kind is not RaterKind.PERSON or task.purpose in (Purpose.PRACTICE, Purpose.CASE):
            return None
        judgment = independent(task, record.unit)
        if judgment and not judgment.skipped:
            return item_history.opinion(self._form, task, judgment)
        if not (judgment and judgment.declined):
            self.left_out.append((task.rater.id, "skipped" if judgment else "not_independent"))
        return None

    def _encoded(self, value: Value) -> str:
        """Return an answer as JSON, which is encoded once for all that have the same `repr`."""
        key = repr(value)
        text = self._texts.get(key)
        if text is None:
            text = self._texts[key] = to_json(value)
        return text

    def tasks(self) -> Iterator[Row]:
        """Yield each judgment's time, and its answers as they were on screen, if its place in the queue is known."""
        for _, opinion in self._blind:
            task = opinion.task
            times = [revision.seconds for revision in task.revisions if revision.seconds is not None]
            if not times and task.position is None:
                continue
            page = next((revision.page for revision in task.revisions if revision.page), "")
            pressed = {}
            if task.position is not None:
                for name, answer in opinion.judgment.answers.items():
                    if answer is not None and name in self._questions and self._questions[name].level.has_alpha:
                        pressed[name] = answer
            yield task.rater.id, _place(task), sum(times) if times else None, page, self._encoded(pressed)

    def answers(self) -> Iterator[Row]:
        """Yield the answers that raters are compared on. Those for one target follow each other."""
        planned = by_target(opinion for _, opinion in self._blind if _is_first_planned(opinion.task))
        for target, opinions in planned.items():
            if target.question not in self._questions:
                continue
            text = _shared_text(target)
            for opinion in offered_labels.able_to_agree(one_per_rater(opinions, target), target):
                value = opinion.values[target]
                if value is not NOT_APPLICABLE:
                    yield opinion.task.rater.id, _place(opinion.task), text, self._encoded(value)

    def _same(self, target: Target, values: list[Value]) -> bool:
        return labels.agree(self._questions[target.question], values)

    def _add_score(
        self, kind: RaterScoreKind, task: KeyedTask, target: Target, score: float, *, ruled: bool = False
    ) -> None:
        """Add a row of scores. `ruled` says that it was scored against a ruling."""
        about = _shared_text(ScoreSubject(kind, target.question, target.systems, len(task.order), ruled))
        self.scores.append((task.rater.id, _place(task), about, score))

    def _add_hits(
        self, kind: RaterScoreKind, task: KeyedTask, hits: Mapping[Target, bool], *, ruled: bool = False
    ) -> None:
        """Add a judgment's hits. The parts of one output count as one answer, with the share of them that hit."""
        by_whole = defaultdict(list)
        for target, hit in hits.items():
            by_whole[target.whole].append(hit)
        for whole, of_parts in by_whole.items():
            self._add_score(kind, task, whole, fmean(of_parts), ruled=ruled)

    def _score_slots(self) -> None:
        """Score whether each comparison puts the output in slot A first."""
        for _, opinion in self._blind:
            task = opinion.task
            if not task.order or not task.order_known:
                continue
            for target, value in opinion.values.items():
                if value is None or value is NOT_APPLICABLE or target.question not in self._questions:
                    continue
                picked = self._questions[target.question].winner(value)
                if picked is not None:
                    self._add_score(
                        RaterScoreKind.SLOT_A, task, Target(target.question), float(picked == task.order[0])
                    )

    def _score_gold(self) -> None:
        """Score each rater's first answer for each target that has gold.

        Gold that is a ruling does not count for a judgment that the ruling saw.
        """
        gold_by_unit = {
            record.unit.id: unit_gold
            for record in self._history.units
            if not record.excluded and (unit_gold := gold.of(self._form, self._history.item, record))
        }
        if not gold_by_unit:
            return
        met: set[tuple[str, Target]] = set()
        for record, opinion in self._blind:
            firsts = []
            for target, value in opinion.values.items():
                if value is not None and target.question in self._questions and (opinion.rater.id, target) not in met:
                    met.add((opinion.rater.id, target))
                    firsts.append(target)
            if right := gold_by_unit.get(record.unit.id):
                self._score_against(right, record, opinion, [target for target in firsts if target in right.values])

    def _score_against(self, right: gold.Gold, record: UnitRecord, opinion: Opinion, targets: list[Target]) -> None:
        """Score a judgment's answers for some targets against their gold."""
        task = opinion.task
        ruled = right.decision is not None
        unseen = [target for target in targets if not (ruled and _ruling_saw(record, opinion, target))]
        if ruled and targets:
            self.left_out.append((task.rater.id, RULED_ON if len(unseen) < len(targets) else RULED_ON_IF_EXPERT))
        hits = {}
        for target in unseen:
            compared = gold.comparable(opinion, target, right.values[target])
            if None not in compared:
                hits[target] = self._same(target, compared)
        self._add_hits(RaterScoreKind.GOLD, task, hits, ruled=ruled)
        if task.purpose is Purpose.GOLD or _is_first_planned(task):
            self._add_hits(RaterScoreKind.FAIR_GOLD, task, hits, ruled=ruled)

    def _score_repeats(self) -> None:
        """Score each repeat against the same rater's first answer in that round."""
        firsts: dict[tuple[str, int, int], Opinion] = {}
        for record, opinion in self._blind:
            task = opinion.task
            first = firsts.setdefault((task.rater.id, record.unit.id, task.round), opinion)
            if first is opinion or task.purpose is not Purpose.REPEAT:
                continue
            hits = {}
            for target, value in opinion.values.items():
                if value is not None and first.values.get(target) is not None and target.question in self._questions:
                    pair = [each.values[target] for each in offered_labels.able_to_agree([opinion, first], target)]
                    if len(pair) == 2:
                        hits[target] = self._same(target, pair)
            self._add_hits(RaterScoreKind.REPEAT, task, hits)
