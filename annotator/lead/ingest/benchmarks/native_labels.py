"""Stores a native format's own labels, as gold or as a rater's, and the judgments that it brings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted
from annotator.formats.native.base import NativeItem, NativeJudgment, NativeRead
from annotator.lead.core import raters, slot_mapping
from annotator.lead.ingest.benchmarks.native_form import Match, in_terms_of
from annotator.lead.ingest.erased_rows import ErasedRowFilter
from annotator.model.settings import About, Purpose, Show
from annotator.model.tasks import SEEN_SUGGESTION, Judgment, RaterKind, counting, now, random_id
from annotator.model.values import Target, Value
from annotator.questions import stored_answers
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.questions.text import check_text
from annotator.rater.judgment_writer import check_seconds
from annotator.store import judgments
from annotator.store.file import File
from annotator.store.key import item_records, item_writer, items, ledger, units
from annotator.store.key.items import Item


def write(
    file: File, form: Form, match: Match, examples: Sequence[NativeItem], reading: NativeRead, name: str, labels_as: str
) -> list[str]:
    """Store the examples' labels and judgments, and return sentences on what was stored."""
    writer = _LabelWriter(file, form, match, reading)
    erased = ErasedRowFilter(file)
    for done, example in enumerate(examples):
        advance(done, len(examples))
        if (example.labels or example.verdicts) and (item := items.named(file, example.id)):
            verdicts = list(example.verdicts)
            if labels_as == "gold":
                writer.gold(example, item)
            else:
                verdicts += _as_verdicts(form, example, name)
            kept = [verdict for verdict in verdicts if not erased.stops_judgment(verdict.rater, item.name)]
            writer.judge(example, item, kept)
    if writer.judged:
        ledger.record(file, "import", file=reading.heads[0].path.name, judgments=writer.judged.total(), revised=0)
    return [*writer.summary(), *erased.finish()]


def _as_verdicts(form: Form, example: NativeItem, name: str) -> list[NativeJudgment]:
    """Turn an example's labels into judgments by the benchmark."""
    per_output = form.outputs and form.outputs.show is Show.ONE
    shown = [(system,) for system in example.outputs] if per_output else [tuple(example.outputs)]
    return [NativeJudgment(name, RaterKind.BENCHMARK, example.labels, systems) for systems in shown if example.labels]


def _by_part(question: Question, value: Value, item: Item, target: Target) -> Iterable[tuple[int | None, Value]]:
    """Return an answer with no part, or each part's answer if the question is asked for each."""
    if not question.each:
        return [(None, value)]
    system = target.systems[0] if target.systems else None
    return stored_answers.by_part(stored_answers.fitted(value, item.count_parts(question.each, system)))


class _LabelWriter:
    def __init__(self, file: File, form: Form, match: Match, reading: NativeRead) -> None:
        self._file = file
        self._form = form
        self._match = match
        self._reading = reading
        self._rater = cache(lambda name, kind: raters.of_kind(file, name, kind))
        self.judged: Counter[tuple[RaterKind, str, bool]] = Counter()
        self._gold: set[int] = set()

    def _values(self, item: Item, answers_by_name: dict[str, Any], systems: Sequence[str]) -> dict[Target, Value]:
        """Return those of the answers that a task with these systems can hold, and note the others."""
        form = self._form
        values = {}
        task = items.task(self._file, item, systems)
        targets = slot_mapping.whole_targets(form, systems)
        for name, answer in answers_by_name.items():
            question = self._match.questions.get(name)
            if not question:
                self._reading.note("Not taken as answers, since the study has no such question, or shows them", name)
                continue
            for cell, target in targets.items():
                if cell.question != question.name:
                    continue
                value = answer.get(target.systems[0]) if question.about is About.OUTPUT else answer
                if value is None:
                    continue
                try:
                    for part, given in _by_part(question, value, item, target):
                        values[target._replace(part=part)] = slot_mapping.from_table(
                            form, cell._replace(part=part), in_terms_of(question, given), task, systems
                        )
                except AnswerError as error:
                    self._reading.note(
                        "Left out: answers that do not fit", f"item {item.name}, {str(error).rstrip('.')}"
                    )
        return values

    def gold(self, example: NativeItem, item: Item) -> None:
        """Add an example's labels to its item's gold. Refuse one that contradicts it."""
        gold = dict(item.gold)
        systems = tuple(system for system in example.outputs if system in item.outputs)
        for name, answer in example.labels.items():
            question = self._match.questions.get(name)
            per_output = question is not None and question.about is About.OUTPUT
            units_shown = [(system,) for system in systems] if per_output else [systems[:2]]
            for shown in units_shown:
                for target, value in self._values(item, {name: answer}, shown).items():
                    old = gold.get(target.question, {}).get(shown[0]) if per_output else gold.get(target.question)
                    if old is not None and old != value:
                        example.row.refuse(
                            f"the item {quoted(item.name)} has another gold answer to {quoted(target.question)} "
                            "already. Add this version to a study of its own."
                        )
                    gold[target.question] = gold.get(target.question, {}) | {shown[0]: value} if per_output else value
        if gold != item.gold:
            item_writer.annotate(self._file, replace(item, gold=gold))
            self._gold.add(item.id)

    def _can_show(self, item: Item, systems: Sequence[str]) -> bool:
        show = self._form.outputs.show if self._form.outputs else None
        size = {None: 0, Show.ONE: 1, Show.PAIR: 2, Show.ALL: len(item.outputs)}[show]
        return len(set(systems)) == len(systems) == size and set(systems) <= item.outputs.keys()

    def judge(self, example: NativeItem, item: Item, verdicts: Sequence[NativeJudgment]) -> None:
        """Store the judgments of an example that the study lacks."""
        if not verdicts:
            return
        file = self._file
        form = self._form
        stored = {unit.systems: unit.tasks for unit in item_records.of_item(file, item).units}
        times_met: Counter[tuple[tuple[str, ...], str]] = Counter()
        # An answer goes before the same rater's skip, so that it is the one that counts.
        for verdict in sorted(verdicts, key=lambda verdict: verdict.skipped):
            if not self._can_show(item, verdict.systems):
                self._reading.note("Left out: judgments of outputs that the study does not show so", item.name)
                continue
            values = self._values(item, verdict.values, verdict.systems)
            if not values and not verdict.skipped:
                if not verdict.values:
                    self._reading.note("Left out: judgments with no answer", item.name)
                continue
            rater = self._rater(verdict.rater, verdict.kind)
            systems = tuple(sorted(verdict.systems))
            earlier = times_met[systems, rater.id]
            times_met[systems, rater.id] += 1
            judged_tasks = [task for task in stored.get(systems, []) if task.rater.id == rater.id and task.revisions]
            if earlier < len(judged_tasks):
                last = counting(judged_tasks[earlier].revisions)
                if last and slot_mapping.to_systems(form, last.answers, judged_tasks[earlier].order) != values:
                    self._reading.note("Left out: judgments that differ from those already in the study", item.name)
                continue
            order = verdict.systems if verdict.order_known else systems
            unit = units.ensure(file, item, systems, planned=False)
            purpose = Purpose.REPEAT if earlier else Purpose.PLANNED
            source = Path(example.row.source).name
            task = units.add_task(
                file, item, unit, rater.id, order, purpose, source=source, order_known=verdict.order_known
            )
            answers = form.nest(slot_mapping.to_slots(form, values, order)) if values else {}
            self._append(example, verdict, task, answers)
            self.judged[rater.kind, rater.name, verdict.skipped] += 1

    def _append(self, example: NativeItem, verdict: NativeJudgment, task: str, answers: Any) -> None:
        try:
            note = check_text(verdict.note)
            seconds = check_seconds(verdict.seconds)
        except AnswerError as error:
            example.row.refuse(str(error))
        judgment = Judgment(
            id=random_id(),
            task=task,
            replaces=None,
            revision=1,
            skipped=verdict.skipped,
            answers=answers,
            flags=(),
            note=note,
            seconds=seconds,
            guideline=None,
            seen=SEEN_SUGGESTION if verdict.suggested else "",
            created=now(),
        )
        judgments.append(self._file, judgment)

    def summary(self) -> Iterator[str]:
        """Yield sentences on what was stored."""
        if self._gold:
            yield f"Its own labels are gold for {count(len(self._gold), 'item')}."
        for kind in RaterKind:
            counts = {
                (name, skipped): times for (its_kind, name, skipped), times in self.judged.items() if its_kind is kind
            }
            if not counts:
                continue
            skips = sum(times for (_, skipped), times in counts.items() if skipped)
            done = count(sum(counts.values()) - skips, "judgment")
            if skips:
                done += f" and {count(skips, 'skip')}"
            names = listed(sorted({name for name, _ in counts}))
            if kind is RaterKind.PERSON:
                yield f"{done} by {names}."
            else:
                yield f"{done} by the {kind} {names}, never counted as a person's."
