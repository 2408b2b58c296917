"""Reads a study into the lines of a release's tables. What is withheld never enters them, nor any count."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import numpy as np

from annotator.base.progress import advance
from annotator.formats.table import jsonl
from annotator.lead.analysis.agreement import study_agreement
from annotator.lead.checks import pii_masking
from annotator.lead.core import item_history
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable, ItemCounts
from annotator.lead.core.runs import Runs
from annotator.lead.export.judgment_reader import JudgedItem, JudgedTask
from annotator.lead.release import splits
from annotator.lead.release.answer_lines import AnswerLines, LabelLine, ShapePieces
from annotator.lead.release.local_paths import is_path
from annotator.lead.release.redaction import Redactor
from annotator.lead.release.released_item import ReleasedItem, reads_item, with_bodies, with_image_paths
from annotator.lead.release.table_lines import LINE_END, TableLines
from annotator.lead.release.tables import ITEMS, JUDGMENTS, LABELS, SENTENCE_OFFSETS, ReleaseSchema, field_column
from annotator.lead.report.report_data import is_simulated, is_stand_in
from annotator.media import media_files
from annotator.model import entries
from annotator.model.cases import Status
from annotator.model.entries import Entry
from annotator.model.parts import Each, PartKind
from annotator.model.releases import TEST, ReleaseOptions, TextPlace
from annotator.model.settings import Kind, Purpose
from annotator.model.tasks import Media, RaterKind
from annotator.model.values import Target, Value, to_json
from annotator.store import contents
from annotator.store.contents import Stored
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.cache_blocks import CachedTable
from annotator.store.key.item_records import ItemRecords
from annotator.store.key.items import Item
from annotator.store.key.released import ReleasedItemRow


@dataclass(slots=True)
class PublishedCounts:
    """Counts of what is published, for the dataset card."""

    statuses: Counter[str] = field(default_factory=Counter)  # Of the labels that are not empty.
    empty: int = 0  # Labels that were not asked for, or are optional and have no answer.
    votes: Counter[int] = field(default_factory=Counter)  # Labels, by their number of votes.
    raters: set[str] = field(default_factory=set)
    set_aside: set[str] = field(default_factory=set)  # Among the raters, as are the simulated.
    simulated: set[str] = field(default_factory=set)
    stand_ins: set[str] = field(default_factory=set)  # Each can be several people.
    experts: set[str] = field(default_factory=set)
    machines: set[str] = field(default_factory=set)
    systems: set[str] = field(default_factory=set)
    imported: int = 0  # People's answers, as are those made here and the scripted.
    made_here: int = 0
    scripted: int = 0  # Not imported, and with no time on task, which the window always records.


class ReleaseContent:
    """The rows and media of a release, with the counts for its card and its warnings.

    The constructor takes labels and agreement from the results cache, and the rest in one pass over the study.
    """

    def __init__(self, file: File, options: ReleaseOptions, redactor: Redactor) -> None:
        cached = results_cache.read(file, CacheTable.COUNTS, CacheTable.LABELS)
        self.file = file
        self.options = options
        self.context = cached.context
        self.form = self.context.settings.form
        self._runs = Runs.of(file)
        self.schema = ReleaseSchema(self.form, options, has_runs=bool(self._runs))
        self.assignments = splits.assign(file, self.form, options)
        self.redactor = redactor
        self._answer_lines = AnswerLines(file, self.form, options, self.schema, redactor)
        self._last_read: ReleasedItem | None = None

        self.lines: dict[tuple[str, str], TableLines] = defaultdict(TableLines)  # By table and split.
        self.withheld_lines = TableLines()  # The labels that are withheld.
        self.media: dict[str, Media] = {}  # By path.
        self.item_rows: dict[str, ReleasedItemRow] = {}  # What the study keeps of each item, by its id in the study.
        self.parts: dict[Each, list[Entry]] = {each: [] for each in self.form.each.values()}
        self.lacks_extra_keys = False  # Whether a list had some that were left out.
        self.counts = PublishedCounts()
        # These are for the lead's warnings, and cover the withheld too.
        self.cases: list[str] = []  # The item of each.
        self.pending: list[str] = []
        self.undone = 0
        self.naming_a_rater: list[str] = []  # The items in whose id, texts or typed answers a rater's name stays.
        self.named_like_paths: list[str] = []

        table = cached[CacheTable.COUNTS]
        item_counts = table.columns[0].distinct().map(lambda text: ItemCounts(*json.loads(text)))
        is_excluded = item_counts.where(lambda counts: counts.excluded)
        self.excluded: list[int] = table.items[is_excluded].tolist()
        cases = item_counts.only(~is_excluded).map(lambda counts: len(counts.cases))
        self._add_items(
            dict(zip(table.items[~is_excluded].tolist(), cases.values(), strict=True)), cached[CacheTable.LABELS]
        )
        withheld = [item for item in self.assignments if self._is_withheld(item)]
        self.agreement = study_agreement.measure(file, "jackknife", withheld)

    def medium(self, media_id: str) -> str:
        """Take a medium into the release, under a name that tells nothing, and return its path."""
        medium = contents.medium(self.file, {"media": media_id})
        path = f"media/{media_id[:2]}/{media_id[:20]}{media_files.suffix(medium.type)}"
        self.media[path] = medium
        return path

    def answer(self, item: str, target: Target, value: Value) -> Value:
        """Return any answer about a released item as this release would give it."""
        if not reads_item(self.form.questions.get(target.question)):
            return self.redactor.identifiers(value, TextPlace.ANSWER, item)
        if not self._last_read or self._last_read.name != item:
            [self._last_read] = self._released(items.numbered(self.file, [self.item_rows[item].item]))
        return self._last_read.answer(target.question, target.systems, value)

    def _is_withheld(self, item: int) -> bool:
        return self.options.withhold_test and self.assignments[item].split == TEST

    def _released(self, shown: Sequence[Item]) -> Iterator[ReleasedItem]:
        marked = list(with_bodies(self.file, shown))
        names = [item.name for item in shown] + [output.system for item in shown for output in item.outputs.values()]
        self.redactor.look_over(names + pii_masking.texts_in(body for _, bodies in marked for body in bodies))
        for item, bodies in marked:
            extra_keys = self.options.list_keys and not self._is_withheld(item.id)
            yield ReleasedItem(self.form, self.redactor, item, bodies, extra_keys=extra_keys)

    def _add_items(self, cases: dict[int, int], labels: CachedTable) -> None:
        """Add the items whose numbers are the keys of `cases`, which says how many open cases each has."""
        numbers = list(cases)
        texts = labels.columns[0].values()
        for done in range(0, len(numbers), items.CHUNK):
            advance(done, len(numbers))
            judged_items = self._answer_lines.reader.of_items(numbers[done : done + items.CHUNK])
            chunk = [judged.item for judged in judged_items]
            starts = np.searchsorted(labels.items, [item.id for item in chunk]).tolist()
            ends = np.searchsorted(labels.items, [item.id for item in chunk], "right").tolist()
            for judged, released, start, end in zip(judged_items, self._released(chunk), starts, ends, strict=True):
                self._add(judged, released, texts[start:end])
                self.cases += [released.name] * cases[judged.item.id]

    def _add(self, judged: JudgedItem, released: ReleasedItem, cached_labels: Sequence[str]) -> None:
        item = judged.item
        split = self.assignments[item.id].split
        withheld = self._is_withheld(item.id)
        row = to_json(self._item(item, released, withheld))
        key_cells = jsonl.on_one_line(f':{to_json(released.id)},"split":{to_json(split)},')
        self.lines[ITEMS, split].add('{"id"', key_cells, jsonl.on_one_line(row[1:-1]), LINE_END)
        start = '{"item"' + key_cells
        self.counts.systems.update(self._runs.systems(item.outputs))

        labels = [self._answer_lines.label(judged, released, text) for text in cached_labels]
        label_lines = self.withheld_lines if withheld else self.lines[LABELS, split]
        for line in labels:
            label_lines.add(start, line.text)
            if line.label.status is Status.PENDING:
                self.pending.append(item.name)
            if not withheld:
                self._count_label(line)
        self.item_rows[item.name] = ReleasedItemRow(
            item=item.id,
            name=item.name,
            split=split,
            withheld=withheld,
            digest=hashlib.sha256(row.encode()).hexdigest()[:32],
            labels_json="[" + ",".join([line.stored for line in labels]) + "]",
        )
        typed = [] if withheld else self._add_judgments(judged.judged, released, start, self.lines[JUDGMENTS, split])
        self._note_for_card(item, released)
        self._note_for_warnings(judged.records, released, typed)

    def _note_for_card(self, item: Item, released: ReleasedItem) -> None:
        self.lacks_extra_keys |= released.lacks_extra_keys
        for each, found in self.parts.items():
            for output in released.outputs or [""]:
                found += released.parts(each, output)

    def _note_for_warnings(self, stored: ItemRecords | None, released: ReleasedItem, typed: Sequence[str]) -> None:
        if stored and any(unit.pooled or not all(task.revisions for task in unit.tasks) for unit in stored.units):
            self.undone += sum(1 for _ in item_history.assemble(self.form, stored).undone())
        if self.redactor.names_someone(released.id, *released.texts, *typed):
            self.naming_a_rater.append(released.name)
        if is_path(released.id):
            self.named_like_paths.append(released.name)

    def _cell(self, stored: Stored | None, kind: Kind) -> str | None:
        if isinstance(stored, dict):
            return self.medium(stored["media"])
        if stored and kind is Kind.CHAT:
            return with_image_paths(stored, self.medium)
        if stored is not None and kind is Kind.LIST:
            return to_json(entries.as_json(entries.read(stored)))
        return None if kind.is_media and not stored else stored

    def _output(
        self, item: Item, released: ReleasedItem, name: str, cell: str | None, withheld: bool
    ) -> dict[str, Any]:
        output = item.outputs[name]
        system, run = self.redactor.systems([output.system, output.run])
        entry = {"system": system, **({"run": run or None} if self._runs else {}), "output": cell}
        if self.schema.splits_outputs:
            entry[SENTENCE_OFFSETS] = to_json(released.sentences(Each(PartKind.SENTENCE), name))
        if self.options.output_metadata:
            metadata = {} if withheld else output.metadata
            redacted = self.redactor.metadata(metadata, item.name, released.texts)
            entry["metadata"] = to_json(redacted) if redacted else None
        return entry

    def _item(self, item: Item, released: ReleasedItem, withheld: bool) -> dict[str, Any]:
        row: dict[str, Any] = {
            field_column(field.name): self._cell(released.fields[field.name], field.kind) for field in self.form.fields
        }
        if split_fields := self.schema.split_fields:
            row[SENTENCE_OFFSETS] = to_json(
                {field_column(each.field): released.sentences(each) for each in split_fields}
            )
        if outputs := self.form.outputs:
            row["outputs"] = [
                self._output(item, released, name, self._cell(stored, outputs.kind), withheld)
                for name, stored in released.outputs.items()
            ]
        metadata = {} if withheld else released.metadata()
        gold = {} if withheld else released.gold()
        return row | {"metadata": to_json(metadata) if metadata else None, "gold": to_json(gold) if gold else None}

    def _count_label(self, line: LabelLine) -> None:
        label = line.label
        required = self.form.questions[label.target.question].required
        if label.asked and (required or label.votes or label.value is not None):
            self.counts.statuses[label.status.value] += 1
        else:
            self.counts.empty += 1
        if label.votes:
            self.counts.votes[len(label.votes)] += 1
        if line.expert:
            self.counts.experts.add(line.expert)

    def _add_judgments(
        self, judged_tasks: Sequence[JudgedTask], released: ReleasedItem, start: str, lines: TableLines
    ) -> list[str]:
        """Add a line for each answer about an item, and return those answers that were typed."""
        pieces = self._answer_lines
        set_aside = pieces.reader.set_aside
        typed: list[str] = []
        judgments = []
        for judged in judged_tasks:
            shape = judged.shape
            if shape.is_outdated or not shape.answers:  # An outdated one is about a text that the release lacks.
                continue
            shared = pieces.shape(released, shape, judged.rater.id in set_aside)
            ending = pieces.ending(released, judged)
            name, rater = pieces.rater(judged.rater)
            judgments.append((name, rater, shared.lines, ending))
            typed += shared.typed
            self._count_judgment(judged, shared)
        judgments.sort(key=itemgetter(0))  # The export's order is that of the real names.
        for _, rater, answers, ending in judgments:
            for target, answer in answers:
                lines.add(start, target, rater, answer, ending)
        return typed

    def _count_judgment(self, judged: JudgedTask, shared: ShapePieces) -> None:
        counts = self.counts
        name = judged.rater.name
        rater = self._answer_lines.raters[name]
        if judged.rater.kind is not RaterKind.PERSON:
            counts.machines.add(rater)
            return
        if judged.shape.purpose is Purpose.CASE:
            return
        if judged.shape.is_imported:
            counts.imported += len(shared.lines)
        else:
            counts.made_here += len(shared.lines)
            if judged.seconds is None:
                counts.scripted += shared.with_value
        if rater in counts.raters:
            return
        counts.raters.add(rater)
        if judged.rater.id in self._answer_lines.reader.set_aside:
            counts.set_aside.add(rater)
        if is_stand_in(name):
            counts.stand_ins.add(rater)
        if is_simulated(name):
            counts.simulated.add(rater)
