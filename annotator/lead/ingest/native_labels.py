"""Stores a native format's own labels, as gold or as a rater's, and the judgments that it brings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted
from annotator.formats.native.base import NativeItem, NativeJudgment, NativeRead
from annotator.lead.core import raters, slot_mapping
from annotator.lead.ingest.erased_rows import Bar
from annotator.lead.ingest.native_form import Match, in_terms_of
from annotator.model.settings import About, Purpose, Show
from annotator.model.tasks import SEEN_SUGGESTION, Judgment, RaterKind, counting, now, random_id
from annotator.model.values import Target, Value
from annotator.questions.form import Form
from annotator.questions.text import check_text
from annotator.rater.judgment_writer import check_seconds
from annotator.store import judgments
from annotator.store.file import File
from annotator.store.key import item_records, items, ledger, units
from annotator.store.key.items import Item


def write(
    file: File, form: Form, match: Match, examples: Sequence[NativeItem], reading: NativeRead, name: str, labels_as: str
) -> list[str]:
    """Gives sentences on what was stored."""
    writer = _LabelWriter(file, form, match, reading)
    bar = Bar(file)
    for done, example in enumerate(examples):
        advance(done, len(examples))
        if (example.labels or example.verdicts) and (item := items.named(file, example.id)):
            verdicts = list(example.verdicts)
            if labels_as == "gold":
                writer.gold(example, item)
            else:
                verdicts += _as_verdicts(form, example, name)
            writer.judge(example, item, [one for one in verdicts if not bar.stops_judgment(one.rater, item.name)])
    if writer.judged:
        ledger.record(file, "import", file=reading.heads[0].path.name, judgments=writer.judged.total(), revised=0)
    return [*writer.summary(), *bar.finish()]


def _as_verdicts(form: Form, example: NativeItem, name: str) -> list[NativeJudgment]:
    each = form.outputs and form.outputs.show is Show.ONE
    shown = [(system,) for system in example.outputs] if each else [tuple(example.outputs)]
    return [NativeJudgment(name, RaterKind.BENCHMARK, example.labels, systems) for systems in shown if example.labels]


class _LabelWriter:
    def __init__(self, file: File, form: Form, match: Match, reading: NativeRead) -> None:
        self._file = file
        self._form = form
        self._match = match
        self._reading = reading
        self._rater = cache(lambda name, kind: raters.of_kind(file, name, kind))
        self.judged: Counter[tuple[RaterKind, str, bool]] = Counter()
        self._gold: set[int] = set()

    def _values(self, item: Item, given: dict[str, Any], systems: Sequence[str]) -> dict[Target, Value]:
        """Those of the answers that a task with these systems can hold. The others are named."""
        form = self._form
        values = {}
        task = items.task(self._file, item, systems)
        targets = slot_mapping.targets(form, systems)
        for name, answer in given.items():
            if not (question := self._match.questions.get(name)):
                self._reading.note("Not taken as answers, since the study has no such question, or shows them", name)
                continue
            for cell, target in targets.items():
                if cell.question != question.name:
                    continue
                value = answer.get(target.systems[0]) if question.about is About.OUTPUT else answer
                try:
                    if value is not None:
                        values[target] = slot_mapping.from_table(
                            form, cell, in_terms_of(question, value), task, systems
                        )
                except AnswerError as error:
                    self._reading.note(
                        "Left out: answers that do not fit", f"item {item.name}, {str(error).rstrip('.')}"
                    )
        return values

    def gold(self, example: NativeItem, item: Item) -> None:
        gold = dict(item.gold)
        systems = tuple(system for system in example.outputs if system in item.outputs)
        for name, answer in example.labels.items():
            question = self._match.questions.get(name)
            each = question is not None and question.about is About.OUTPUT
            for shown in [(system,) for system in systems] if each else [systems[:2]]:
                for target, value in self._values(item, {name: answer}, shown).items():
                    old = gold.get(target.question, {}).get(shown[0]) if each else gold.get(target.question)
                    if old is not None and old != value:
                        example.row.refuse(
                            f"the item {quoted(item.name)} has another gold answer to {quoted(target.question)} "
                            "already. Add this version to a study of its own."
                        )
                    gold[target.question] = gold.get(target.question, {}) | {shown[0]: value} if each else value
        if gold != item.gold:
            items.annotate(self._file, replace(item, gold=gold))
            self._gold.add(item.id)

    def _can_show(self, item: Item, systems: Sequence[str]) -> bool:
        show = self._form.outputs.show if self._form.outputs else None
        size = {None: 0, Show.ONE: 1, Show.PAIR: 2, Show.ALL: len(item.outputs)}[show]
        return len(set(systems)) == len(systems) == size and set(systems) <= item.outputs.keys()

    def judge(self, example: NativeItem, item: Item, verdicts: Sequence[NativeJudgment]) -> None:
        if not verdicts:
            return
        file = self._file
        form = self._form
        stored = {unit.systems: unit.tasks for unit in item_records.of_item(file, item).units}
        seen: Counter[tuple[tuple[str, ...], str]] = Counter()
        # An answer goes before the same rater's skip, so that it is the one that counts.
        for verdict in sorted(verdicts, key=lambda one: one.skipped):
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
            earlier = seen[systems, rater.id]
            seen[systems, rater.id] += 1
            held = [task for task in stored.get(systems, []) if task.rater.id == rater.id and task.revisions]
            if earlier < len(held):
                last = counting(held[earlier].revisions)
                if last and slot_mapping.to_systems(form, last.answers, held[earlier].order) != values:
                    self._reading.note("Left out: judgments that differ from those already in the study", item.name)
                continue
            order = verdict.systems if verdict.order_known else systems
            unit = units.ensure(file, item, systems, planned=False)
            purpose = Purpose.REPEAT if earlier else Purpose.PLANNED
            source = Path(example.row.source).name
            task = units.add_task(
                file, item, unit, rater.id, order, purpose, source=source, order_known=verdict.order_known
            )
            self._append(
                example, verdict, task, form.nest(slot_mapping.to_slots(form, values, order)) if values else {}
            )
            self.judged[rater.kind, rater.name, verdict.skipped] += 1

    def _append(self, example: NativeItem, verdict: NativeJudgment, task: str, answers: Any) -> None:
        try:
            note, seconds = check_text(verdict.note), check_seconds(verdict.seconds)
        except AnswerError as error:
            example.row.refuse(str(error))
        seen = SEEN_SUGGESTION if verdict.suggested else ""
        judgment = Judgment(random_id(), task, None, 1, verdict.skipped, answers, (), note, seconds, None, seen, now())
        judgments.append(self._file, judgment)

    def summary(self) -> Iterator[str]:
        if self._gold:
            yield f"Its own labels are gold for {count(len(self._gold), 'item')}."
        for kind in RaterKind:
            own = {(name, skipped): times for (one, name, skipped), times in self.judged.items() if one is kind}
            if own:
                skips = sum(times for (_, skipped), times in own.items() if skipped)
                done = count(sum(own.values()) - skips, "judgment") + (f" and {count(skips, 'skip')}" if skips else "")
                names = listed(sorted({name for name, _ in own}))
                yield (
                    f"{done} by {names}."
                    if kind is RaterKind.PERSON
                    else f"{done} by the {kind} {names}, never counted as a person's."
                )
