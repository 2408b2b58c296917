"""Computes the rows that one item adds to each table of the results cache."""

import random
from collections.abc import Collection, Hashable, Iterator
from functools import cached_property

from annotator.lead.core import (
    case_brief,
    case_priority,
    disagreements,
    independent_judgments,
    labels,
    offered_labels,
    rater_weights,
    routing,
    slot_mapping,
    verdict_notes,
)
from annotator.lead.core.cache import census_rows
from annotator.lead.core.cache.cache_tables import (
    AgreementAnswer,
    Answered,
    CacheTable,
    CaseRow,
    ItemCounts,
    UnitWork,
    case_contents,
)
from annotator.lead.core.cache.rater_rows import RaterRows
from annotator.lead.core.context import Context
from annotator.lead.core.independent_judgments import Returned
from annotator.lead.core.item_history import (
    ItemHistory,
    Opinion,
    by_target,
    is_planned_person,
    one_per_rater,
    voters_by_target,
)
from annotator.lead.core.pairing import Pairer, can_show, without_systems
from annotator.lead.core.routing import Settlement
from annotator.model.cases import FinalLabel
from annotator.model.settings import Kind, Purpose
from annotator.model.tasks import SEEN_SUGGESTION, Flag, RaterKind, counting, extent_of
from annotator.model.values import State, Target, to_json
from annotator.questions.form import NO_TASK, Form
from annotator.store import case_briefs
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.cache_blocks import Row
from annotator.store.key.item_records import POOL
from annotator.store.key.items import Item

# The JSON of cells that were encoded before, by all that is in them. An answer goes by its `repr`.
SharedTexts = dict[Hashable, str]


def extent(file: File, form: Form, item: Item, target: Target) -> tuple[float, ...]:
    """Return the extent of the clip that a question marks, or nothing if it marks no clip."""
    if Kind.AUDIO not in form.questions[target.question].subject_kinds:
        return ()
    shown = items.task(file, item, target.systems)
    return extent_of(form.subject(slot_mapping.cell_of(form, target, target.systems), shown))


def _repeated(opinions: list[Opinion]) -> set[tuple[str, Target]]:
    """Return the task and the target of each answer that gives way to another by the same rater."""
    repeated: set[tuple[str, Target]] = set()
    if len({opinion.rater.id for opinion in opinions}) < len(opinions):
        for target, on_target in by_target(opinions).items():
            answered = {opinion.task.id for opinion in on_target if opinion.values[target] is not None}
            counted = {opinion.task.id for opinion in one_per_rater(on_target, target)}
            repeated.update((task, target) for task in answered - counted)
    return repeated


class ItemRows:
    """Computes one item's rows, sharing the work between the tables."""

    def __init__(self, file: File, context: Context, history: ItemHistory, texts: SharedTexts) -> None:
        self._file = file
        self._context = context
        self._form = context.settings.form
        self._history = history
        self._texts = texts

    def rows(self, part: CacheTable) -> list[Row]:
        """Return the item's rows for one table."""
        return list(getattr(self, part.method_name)())

    @property
    def has_case(self) -> bool:
        return bool(self._settlement.disputes)

    @property
    def has_drawn_label(self) -> bool:
        """Whether chance settled a tie, which it does for each item anew."""
        return any(outcome.label.rule == labels.DRAW for outcome in self._settlement.verdicts.values())

    @cached_property
    def _settlement(self) -> Settlement:
        return routing.settle(self._context, self._history)

    @cached_property
    def _final_labels(self) -> list[FinalLabel]:
        return list(self._settlement.labels())

    @cached_property
    def _returned(self) -> list[Returned]:
        return list(independent_judgments.of(self._form, self._history))

    @cached_property
    def _voters(self) -> dict[Target, list[Opinion]]:
        return voters_by_target(self._history)

    def _encoded(self, cell: Hashable) -> str:
        """Return a cell as JSON. It must hold no answer, since JSON tells 1 from 1.0 and equality does not."""
        text = self._texts.get(cell)
        if text is None:
            text = self._texts[cell] = to_json(cell)
        return text

    def _is_covered(self) -> bool:
        """Tell whether every unit that the plan would draw has its judgments already."""
        context = self._context
        history = self._history
        overlap = context.overlap(history.item.name)
        judged = [record.unit.systems for record in history.units if context.judged(record) >= overlap]
        if not judged or (self._settlement.disputes and context.settings.breaks_ties):
            return False
        wanted = Pairer(context.settings, (), random.Random(0), context.held_back).units(history.item, [], judged)
        return set(wanted) <= set(judged)

    def _counts(self) -> Iterator[Row]:
        context = self._context
        history = self._history
        records = history.units
        included = not history.exclusion
        begun = any(map(context.is_drawn, records))
        drawable = not history.item.planned and can_show(
            context.settings, without_systems(history.item, context.held_back)
        )
        sampled = included and bool(records) and not any(record.revealed for record in records)
        outside_sample = self._settlement.is_outside_sample
        counts = ItemCounts(
            statuses=() if outside_sample else tuple([label.status for label in self._final_labels if label.asked]),
            cases=tuple([dispute.reasons for dispute in self._settlement.disputes]),
            units=sum(record.unit.planned or bool(record.opinions) for record in records),
            given=included and begun,
            untouched=included and drawable and not begun,
            covered=included and drawable and not begun and self._is_covered(),
            unassigned=included and ((begun and drawable) or any(context.due(record) > 0 for record in records)),
            pooled=sum(task.rater is POOL for record in records for task in record.waiting),
            excluded=not included,
            drawn=begun if sampled else None,
            as_drawn=all(record.unit.planned == bool(record.opinions) for record in records),
            outside_sample=outside_sample,
        )
        yield (self._encoded(counts),)

    def _agreement(self) -> Iterator[Row]:
        first_round = independent_judgments.first_round(self._returned)
        answered, left_out = independent_judgments.split_counted(self._form, first_round)
        for target, why in left_out:
            yield to_json(AgreementAnswer(target.question, why)), ""
        for target, opinions in answered.items():
            size = extent(self._file, self._form, self._history.item, target)
            lacked_label = offered_labels.one_lacked_the_label(opinions, target)
            for opinion in opinions:
                value = opinion.values[target]
                judgment = opinion.judgment
                key = "agreement", target, repr(value), judgment.flags, judgment.seen, size, lacked_label
                text = self._texts.get(key)
                if text is None:
                    answer = AgreementAnswer(
                        question=target.question,
                        left_out="",
                        systems=target.systems,
                        value=value,
                        unsure=Flag.UNSURE in judgment.flags,
                        suggested=judgment.seen == SEEN_SUGGESTION,
                        extent=size,
                        lacked_label=lacked_label,
                        part=target.part,
                    )
                    text = self._texts[key] = to_json(answer)
                yield text, opinion.task.rater.id

    def _answers(self) -> Iterator[Row]:
        returned = [entry for entry in self._returned if entry.task.purpose is not Purpose.CASE]
        repeated = _repeated([entry.opinion for entry in returned if entry.opinion and entry.task.round == 1])
        for entry in returned:
            yield from self._answers_of_task(entry, repeated)

    def _answers_of_task(self, entry: Returned, repeated: Collection[tuple[str, Target]]) -> Iterator[Row]:
        task = entry.task
        opinion = entry.opinion
        judgment = opinion.judgment if opinion else counting(task.revisions)
        assert judgment
        values = opinion.values if opinion else slot_mapping.to_systems(self._form, judgment.answers, task.order)
        is_person = task.rater.kind is RaterKind.PERSON
        passed = judgment.passed
        if not is_person and task.purpose is Purpose.PLANNED:
            why_apart = ""
        elif entry.why and entry.why != passed:
            why_apart = entry.why
        else:
            why_apart = "later_round" if task.round > 1 else ""
        unsure = Flag.UNSURE in judgment.flags
        suggested = judgment.seen == SEEN_SUGGESTION
        of_task = is_person or task.rater.kind, passed, task.order, task.order_known, unsure, suggested
        for target in entry.record.targets if judgment.skipped else values:
            value = values.get(target)
            apart = why_apart or ("repeated" if repeated and (task.id, target) in repeated else "")
            raw = ""
            if judgment.note and not is_person and (passed or State.of(value)) is not State.ANSWERED:
                cell = slot_mapping.cell_of(self._form, target, task.order)
                raw = verdict_notes.in_place_of(judgment.note, cell, skipped=judgment.skipped)
            not_offered = opinion.not_offered(target) if opinion and self._form.earlier else ()
            key = of_task, target, repr(value), apart, raw, not_offered
            text = self._texts.get(key)
            if text is None:
                state = passed or State.of(value)
                answered = Answered(
                    question=target.question,
                    systems=target.systems,
                    kind=task.rater.kind,
                    state=state,
                    value=value if state is State.ANSWERED else None,
                    shown=task.order,
                    ordered=task.order_known,
                    apart=apart,
                    unsure=unsure,
                    suggested=suggested,
                    raw=raw,
                    not_offered=sorted(not_offered),
                    part=target.part,
                )
                text = self._texts[key] = to_json(answered)
            yield text, task.rater.name, judgment.created

    def _labels(self) -> Iterator[Row]:
        """Yield each label's fields after `item`, in the order that `label_of` reads them."""
        for label in self._final_labels:
            origin = label.rule, label.reason, label.expert, label.expert_had_rated, label.asked
            voters = label.voters if label.value is None else ()  # Without them, equal labels share one text.
            key = label.target, label.status, repr((label.value, label.votes)), origin, label.not_offered, voters
            text = self._texts.get(key)
            if text is None:
                cells = [*label.target, label.status, label.value, label.votes, *origin, label.not_offered, voters]
                text = self._texts[key] = to_json(cells)
            yield (text,)

    def _cases(self) -> Iterator[CaseRow]:
        """Yield a row for each case. A conflict has no brief here, since that needs every rater's name masked."""
        context = self._context
        for dispute in self._settlement.disputes:
            order = case_brief.expert_order(context, dispute.record)
            case = case_brief.case_in_order(self._file, context, self._settlement, dispute, NO_TASK, order)
            yield CaseRow(
                unit=case.id,
                brief="" if case.brief.rulings else case_briefs.encode(case.brief),
                contents=case_contents(self._history.item, order),
                saw=to_json(sorted(case.saw)),
                expert=case.expert,
                doubt=case_priority.by_votes(self._form, self._settlement, dispute),
            )

    def _doubts(self) -> Iterator[Row]:
        for dispute in self._settlement.disputes:
            for row in case_priority.ballots(self._form, self._settlement, dispute):
                yield *row, dispute.record.unit.id

    def _names(self) -> Iterator[Row]:
        yield (self._history.item.name,)

    @cached_property
    def _rater_rows(self) -> RaterRows:
        return RaterRows(self._form, self._history, self._returned, self._texts)

    def _rater_tasks(self) -> Iterator[Row]:
        return self._rater_rows.tasks()

    def _rater_answers(self) -> Iterator[Row]:
        return self._rater_rows.answers()

    def _rater_scores(self) -> Iterator[Row]:
        return iter(self._rater_rows.scores)

    def _rater_left_out(self) -> Iterator[Row]:
        return iter(self._rater_rows.left_out)

    def _work(self) -> Iterator[Row]:
        tasks = (
            task
            for record in self._history.units
            for task in (*record.unit.tasks, *record.unit.outdated)
            if task.purpose is not Purpose.CASE
        )
        for task in tasks:
            judgment = counting(task.revisions)
            state = ""
            seconds = None
            if judgment and not judgment.declined:  # A declined one is as if they had never been given it.
                if judgment.skipped:
                    state = "skipped"
                else:
                    state = "done"
                    times = [revision.seconds for revision in task.revisions if revision.seconds is not None]
                    seconds = sum(times) if times else None
            elif not (judgment or task.withdrawn or task.spare):
                state = "sent" if task.sent else "unsent"
            yield task.rater.id, state, seconds, task.sent and not task.spare

    def _plan(self) -> Iterator[Row]:
        context = self._context
        outputs = self._history.item.outputs
        spoken_for: set[str] = set()  # Those who would get an earlier unit, where each may have only one.
        for record in self._history.units:
            rounds = [
                task.round
                for task in record.unit.tasks
                if is_planned_person(task) and not task.aside and not all(given.skipped for given in task.revisions)
            ]
            done = rounds.count(1)
            again = record.unit.round - 1 + len(rounds) - done
            owed = 0
            lost = 0
            if record.unit.round == 1 and not record.item_excluded:
                owed = sum(task.purpose is Purpose.PLANNED for task in record.waiting)
                short = max(context.raters_wanted(record) - context.judged(record) - owed, 0)
                if short and record.unit.planned and not context.is_retired(record):
                    if record.excluded or record.locked or context.given_up(record):
                        lost = short
                    else:
                        takers = sorted(context.team - context.barred(record) - spoken_for)[:short]
                        owed += len(takers)
                        if context.settings.plan.once_per_item:
                            spoken_for.update(takers)
            if done or owed or lost or again:
                systems = sorted({outputs[name].system for name in record.unit.systems})
                yield (self._encoded(UnitWork(tuple(systems), done, owed, lost, again)),)

    def _task_facts(self) -> Iterator[Row]:
        return census_rows.of_tasks(self._history)

    def _unit_facts(self) -> Iterator[Row]:
        return census_rows.of_units(self._history)

    def _exclusions(self) -> Iterator[Row]:
        return census_rows.of_exclusion(self._history)

    def _partings(self) -> Iterator[Row]:
        return ((self._encoded(disagreement),) for disagreement in disagreements.among(self._form, self._voters))

    def _ballots(self) -> Iterator[Row]:
        return iter(rater_weights.ballots(self._form.questions, self._voters))
