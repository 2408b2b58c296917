"""Tries settings and data out without making a study: the first tasks, and how much there is to judge."""

import json
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import Any

from annotator.base.errors import InputError
from annotator.formats.table.rows import as_text
from annotator.lead.core import gold_and_suggestions, hidden_parts, settings
from annotator.lead.core.pairing import Pairer, refuse_runs_without_opponents, sample_rank
from annotator.lead.core.settings import Settings
from annotator.lead.ingest import add_items, item_rows, item_sample, source_adder
from annotator.lead.ingest.columns import shared_columns
from annotator.lead.ingest.empty_items import EmptyItems
from annotator.lead.ingest.item_rows import ItemRow
from annotator.lead.ingest.rows_without_items import RowsWithoutItems
from annotator.media.registry import MEDIA_KINDS
from annotator.model import entries, parts, sentences
from annotator.model.parts import Each, PartKind
from annotator.model.sentences import SplitText
from annotator.model.settings import Kind
from annotator.model.sources import Join, Source, Survey
from annotator.model.tasks import Content, Media, Task, TextWithImages
from annotator.model.transcript_text import reading_length
from annotator.model.transcript_view import TranscriptView
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import items, ledger, units
from annotator.store.key.items import Item
from annotator.store.schema import STUDY

_ITEMS = 5
_ROWS = 20_000
_TIMED = 500
_COUNTED = 30  # Fields or outputs whose parts are counted.
# Rough figures, for a plan's hours: reading speed, and the seconds that a medium takes.
_CHARACTERS_PER_SECOND = 30


def _item_key(row: ItemRow) -> Hashable:
    return row.name or tuple(row.fields.values()) or (row.row.source, row.row.line)


def _identity(row: ItemRow, source: Source) -> Hashable:
    """Return what the rows of one item share. Without an id that is the content from which the study makes one."""
    if row.name:
        return row.name
    content = [row.fields] if source.by_system and row.fields else [row.fields, row.outputs, row.other_cells]
    return hash(json.dumps(content, sort_keys=True))


def _keys(row: ItemRow) -> set[str]:
    """Return the values by which a row could be joined."""
    cells = (cell for column, cell in row.metadata.items() if shared_columns.can_identify(column))
    return {row.name or "", *row.fields.values(), *map(as_text, cells)} - {""}


def _read(form: Form, source: Source) -> Iterator[ItemRow]:
    return item_rows.read(form, source, source_adder.quietly(source))


def tasks(table: Mapping[str, Any], sources: Sequence[Source], *, partly: bool = False) -> tuple[Form, list[Task]]:
    """Return the form and the tasks of the first items, made by the code that makes a study.

    `partly` allows for outputs that are elsewhere.
    """
    study_settings = settings.read(table, settings.UNNAMED)
    kept: set[Hashable] = set()
    kept_keys: set[str] = set()
    ids_by_line: dict[int, str] = {}  # The ids of the kept items, by their line.
    joined_by_line = {source.path for source in sources if source.join is Join.LINE}

    def first_rows(form: Form, source: Source) -> Iterator[ItemRow]:
        for row in islice(_read(form, source), _ROWS):
            if source.joins:
                if source.path in joined_by_line:  # Only the first items are there, so the rows cannot be counted off.
                    row.name = ids_by_line.get(row.position, "")
                    row.id_column = None
                    row.metadata = {}
                    if row.name:
                        yield row
                elif source.join is Join.TEXT or (row.name is None and (kept or row.fields)) or _keys(row) & kept_keys:
                    yield row
                continue
            if len(kept) < _ITEMS and (row.fields or not form.fields):
                kept.add(_item_key(row))
            if _item_key(row) in kept:
                kept_keys.update(_keys(row))
                if joined_by_line:
                    row.name = row.name or str(row.position)
                    ids_by_line[row.position] = row.name
                yield row
            elif not source.is_long:
                return

    with tempfile.TemporaryDirectory() as folder, File.create(Path(folder) / "trial", STUDY) as file:
        unsampled = [
            replace(source, sample=None, join=None if source.path in joined_by_line else source.join)
            for source in sources
        ]
        add_items.add(file, study_settings, unsampled, first_rows)
        previews = [detached(task) for task in first_tasks(file, study_settings)]
        if not previews and not partly:
            refuse_runs_without_opponents(file, study_settings)
            raise InputError(
                "No item has the outputs that a task shows. Say which columns hold them, "
                "add a file for each system, or choose another template."
            )
    return study_settings.form, previews


def _with_parts(form: Form, name: str, content: Content, stored: Any) -> Content:
    """Return a field, or under the name "" an output, as raters would get it under a form that may not be saved yet."""
    shown = next((field for field in form.fields if field.name == name), None)
    if shown and shown.kind is Kind.LIST:
        return entries.for_raters(stored, points=shown.show_points, tags=shown.show_tags)
    if not name and form.outputs and form.outputs.kind is Kind.LIST:
        return entries.for_raters(stored)
    each = Each(PartKind.SENTENCE, name)
    is_split = any(question.each == each for question in form.questions.values())
    if is_split and isinstance(content, str) and not isinstance(content, SplitText):
        return SplitText(content, tuple(sentences.split(content, form.language_of(each))))
    return content


def _task(file: File, form: Form, item: Item, order: Sequence[str], view: TranscriptView) -> Task:
    in_slots = [item.outputs[name].content for name in order]
    task = contents.task(file, item.name, item.content, in_slots, view)
    stored = contents.body(file, item.content)
    fields = {name: _with_parts(form, name, content, stored[name]) for name, content in task.fields.items()}
    outputs = {slot: _with_parts(form, "", content, content) for slot, content in task.outputs.items()}
    return replace(task, fields=fields, outputs=outputs)


def first_tasks(file: File, study_settings: Settings) -> list[Task]:
    """Return one task for each of a study's first items."""
    rng = random.Random(0)
    pairer = Pairer(study_settings, (), rng)
    view = hidden_parts.view_under(file, study_settings.form)
    previews = []
    for item in islice(items.every(file), _ITEMS):
        if drawn := pairer.units(item, [], []):
            systems = rng.choice(drawn)
            order = rng.sample(systems, len(systems))
            task = _task(file, study_settings.form, item, order, view)
            suggested = {}
            if study_settings.plan.suggestions:
                suggested = gold_and_suggestions.in_slots(study_settings.form, item.suggestions, order, task)
            previews.append(replace(task, suggested=suggested))
    return previews


def detached(task: Task) -> Task:
    """Return a task whose media are in memory, so that it outlives its study's file."""

    def loaded(medium: Media) -> Media:
        return replace(medium, _load={medium.id: medium.read()}.__getitem__)

    def in_memory(content: Content) -> Content:
        if isinstance(content, Media):
            return loaded(content)
        if isinstance(content, TextWithImages):
            return TextWithImages(content, {link: loaded(image) for link, image in content.images.items()})
        return content

    fields = {name: in_memory(content) for name, content in task.fields.items()}
    outputs = {slot: in_memory(content) for slot, content in task.outputs.items()}
    return replace(task, fields=fields, outputs=outputs)


def _seconds(form: Form, fields: Iterable[Mapping[str, Any]], outputs: Iterable[Any]) -> tuple[float, float]:
    """Estimate the mean time that a rater needs for an item's fields, and for one output."""

    def seconds_for(kind: Kind, content: Any) -> float:
        if kind is Kind.CHAT:
            return reading_length(content) / _CHARACTERS_PER_SECOND
        if kind is Kind.LIST:
            return sum(len(entry.text) for entry in entries.read(content)) / _CHARACTERS_PER_SECOND
        return MEDIA_KINDS[kind].usual_seconds if kind.is_media else len(content) / _CHARACTERS_PER_SECOND

    per_item = [
        sum(seconds_for(field.kind, shown[field.name]) for field in form.fields if field.name in shown)
        for shown in fields
    ]
    per_output = [seconds_for(form.outputs.kind, content) for content in outputs] if form.outputs else []
    return fmean(per_item or [0]), fmean(per_output or [0])


def _mean_parts(form: Form, fields: Sequence[Mapping[str, Any]], outputs: Sequence[Any]) -> dict[Each, float]:
    """Estimate how many of each kind of part that is asked about a field or an output has."""
    means = {}
    for each in set(form.each.values()):
        holders = [shown.get(each.field) for shown in fields] if each.field else outputs
        counts = [parts.count_in_new(holder, each.kind, form.language_of(each)) for holder in holders[:_COUNTED]]
        means[each] = fmean(counts or [1])
    return means


def survey(table: Mapping[str, Any], sources: Sequence[Source]) -> Survey:
    """Count the items in some sources by the systems that they have, and estimate the time to read one."""
    study_settings = settings.read(table, settings.UNNAMED)
    form = study_settings.form
    systems: dict[Hashable, frozenset[str]] = defaultdict(frozenset)
    alike: dict[frozenset[str], frozenset[str]] = {}  # So that a million items share a few sets.
    timed: list[ItemRow] = []
    runs: dict[str, str] = {}
    empty_items = EmptyItems(form)
    without_items = RowsWithoutItems()
    sampled = [source for source in sources if source.sample and not source.joins]
    sample = sampled[0].sample if sampled else None
    drawn = item_sample.draw(sample, (row for source in sampled for row in _read(form, source))) if sample else None
    # What an output can join by, where that is not the id.
    needs_index = any(source.joins and (source.join or not source.id_column) for source in sources)
    by_line: dict[int, Hashable] = {}
    by_text: dict[tuple[str, ...], Hashable] = {}
    for source in sources:
        for number, row in enumerate(_read(form, source)):
            without_items.note_blanks_above(row.row)
            key = _identity(row, source)
            if source.joins and systems:
                if source.join is Join.LINE:
                    key = by_line.get(row.position)
                elif source.join is Join.TEXT or not row.name:
                    key = by_text.get(tuple(row.fields.values()))
                if key not in systems:
                    continue
            elif drawn and source.sample and row not in drawn:
                continue
            elif needs_index:
                by_line[row.position] = key
                by_text[tuple(row.fields.values())] = key
            if key not in systems:
                empty_items.note(row)
            elif not source.joins and systems[key].issuperset(row.outputs) and not row.spans:
                without_items.note_repeat(row.row)
            item_systems = systems[key].union(row.outputs, study_settings.controls.systems)
            systems[key] = alike.setdefault(item_systems, item_systems)
            runs.update((name, details.system) for name, details in row.details.items() if details.run)
            if number < _TIMED:
                timed.append(row)
    fields = [row.fields for row in timed if row.fields]
    outputs = [output for row in timed for output in row.outputs.values()]
    field_seconds, output_seconds = _seconds(form, fields, outputs)
    mean_parts = _mean_parts(form, fields, outputs)
    return Survey(
        items=Counter(systems.values()),
        field_seconds=field_seconds,
        output_seconds=output_seconds,
        runs=runs,
        parts=mean_parts,
        notices=[*without_items.notices(), *empty_items.notices()],
    )


def survey_study(file: File, form: Form) -> Survey:
    """Do as `survey`, for the items in a study."""
    timed = list(islice(items.every(file), _TIMED))
    bodies = (contents.body(file, output.content) for item in timed for output in item.outputs.values())
    field_seconds, output_seconds = _seconds(form, (contents.body(file, item.content) for item in timed), bodies)
    counted = timed[:_COUNTED] if form.has_parts else []
    fields = [contents.body(file, item.content) for item in counted]
    outputs = [contents.body(file, output.content) for item in counted for output in item.outputs.values()]
    every = list(items.systems_of_each(file))
    begun = units.begun(file)
    seed = ledger.seed(file)
    given_out = items.given_out(file) if begun else set()
    counts = Counter(systems for _, _, systems in every)
    ranked = []
    if len(counts) > 1:
        every.sort(key=lambda entry: (entry[0] not in given_out, sample_rank(seed, entry[1])))
        ranked = [systems for _, _, systems in every]
    return Survey(
        items=counts,
        field_seconds=field_seconds,
        output_seconds=output_seconds,
        begun=begun,
        given=sum(item in given_out for item, _, _ in every),
        ranked=ranked,
        runs={name: details.system for name, details in items.runs(file).items()},
        parts=_mean_parts(form, fields, outputs),
    )
