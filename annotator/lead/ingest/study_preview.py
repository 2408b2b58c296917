"""Tries settings and data out without making a study: the first tasks, and how much there is to judge."""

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
from annotator.lead.core import given_answers, settings
from annotator.lead.core.pairing import Pairer, sample_rank
from annotator.lead.core.settings import Settings
from annotator.lead.ingest import add_items, item_rows, item_sample
from annotator.lead.ingest.item_rows import ItemRow
from annotator.model.settings import Kind
from annotator.model.sources import Join, Source, Survey
from annotator.model.tasks import Content, Media, Task
from annotator.questions.form import Form
from annotator.store import contents
from annotator.store.file import File
from annotator.store.key import items, ledger, units
from annotator.store.schema import STUDY

_ITEMS = 5
_ROWS = 20_000
_TIMED = 500
# Rough figures, for a plan's hours: reading speed, and the seconds that a medium takes.
_CHARACTERS_PER_SECOND = 30
_SECONDS = {Kind.IMAGE: 4.0, Kind.AUDIO: 8.0}


def _key(row: ItemRow) -> Hashable:
    return row.name or tuple(row.fields.values()) or (row.row.source, row.row.line)


def _read(form: Form, source: Source) -> Iterator[ItemRow]:
    return item_rows.read(form, source, add_items.quietly(source))


def tasks(table: Mapping[str, Any], sources: Sequence[Source], *, partly: bool = False) -> tuple[Form, list[Task]]:
    """The tasks of the first items, by the code that makes a study. `partly` allows for outputs that are elsewhere."""
    chosen = settings.read(table, settings.UNNAMED)
    kept: set[Hashable] = set()
    at: dict[int, str] = {}
    lined = {one.path for one in sources if one.join is Join.LINE}

    def first_rows(form: Form, source: Source) -> Iterator[ItemRow]:
        for row in islice(_read(form, source), _ROWS):
            if source.joins:
                if source.path in lined:  # Only the first items are there, so the rows cannot be counted off.
                    row.name = at.get(row.position, "")
                if row.name is None or source.join is Join.TEXT or row.name in kept or row.name in at.values():
                    yield row
                continue
            if len(kept) < _ITEMS and (row.fields or not form.fields):
                kept.add(_key(row))
            if _key(row) in kept:
                if lined:
                    row.name = at[row.position] = row.name or str(row.position)
                yield row
            elif not source.system_column:
                return

    with tempfile.TemporaryDirectory() as folder, File.create(Path(folder) / "trial", STUDY) as file:
        add_items.add(
            file,
            chosen,
            [replace(one, sample=None, join=None if one.path in lined else one.join) for one in sources],
            first_rows,
        )
        found = [detached(task) for task in first_tasks(file, chosen)]
        if not found and not partly:
            raise InputError(
                "No item has the outputs that a task shows. Say which columns hold them, "
                "add a file for each system, or pick another template."
            )
    return chosen.form, found


def first_tasks(file: File, chosen: Settings) -> list[Task]:
    chance = random.Random(0)
    pairer = Pairer(chosen, (), chance)
    found = []
    for item in islice(items.every(file), _ITEMS):
        if drawn := pairer.units(item, [], []):
            systems = chance.choice(drawn)
            order = chance.sample(systems, len(systems))
            task = items.task(file, item, order, item.name)
            suggested = (
                given_answers.in_slots(chosen.form, item.suggestions, order, task) if chosen.plan.suggestions else {}
            )
            found.append(replace(task, suggested=suggested))
    return found


def detached(task: Task) -> Task:
    def held(content: Content) -> Content:
        return (
            replace(content, _load={content.id: content.read()}.__getitem__) if isinstance(content, Media) else content
        )

    fields, outputs = ({name: held(one) for name, one in part.items()} for part in (task.fields, task.outputs))
    return replace(task, fields=fields, outputs=outputs)


def _seconds(form: Form, fields: Iterable[Mapping[str, Any]], outputs: Iterable[Any]) -> tuple[float, float]:
    def one(kind: Kind, content: Any) -> float:
        return _SECONDS.get(kind) or len(content) / _CHARACTERS_PER_SECOND

    per_item = [
        sum(one(field.kind, shown[field.name]) for field in form.fields if field.name in shown) for shown in fields
    ]
    per_output = [one(form.outputs.kind, content) for content in outputs] if form.outputs else []
    return fmean(per_item or [0]), fmean(per_output or [0])


def survey(table: Mapping[str, Any], sources: Sequence[Source]) -> Survey:
    chosen = settings.read(table, settings.UNNAMED)
    form = chosen.form
    systems: dict[Hashable, frozenset[str]] = defaultdict(frozenset)
    alike: dict[frozenset[str], frozenset[str]] = {}  # So that a million items share a few sets.
    timed: list[ItemRow] = []
    sampled = [one for one in sources if one.sample and not one.joins]
    sample = sampled[0].sample if sampled else None
    drawn = item_sample.draw(sample, (row for one in sampled for row in _read(form, one))) if sample else None
    # What an output can join by, where that is not the id.
    wanted = any(one.joins and (one.join or not one.id_column) for one in sources)
    by_line: dict[int, Hashable] = {}
    by_text: dict[tuple[str, ...], Hashable] = {}
    for source in sources:
        for number, row in enumerate(_read(form, source)):
            key = _key(row)
            if source.joins and systems:
                if source.join is Join.LINE:
                    key = by_line.get(row.position)
                elif source.join is Join.TEXT or not row.name:
                    key = by_text.get(tuple(row.fields.values()))
                if key not in systems:
                    continue
            elif drawn and source.sample and row not in drawn:
                continue
            elif wanted:
                by_line[row.position] = by_text[tuple(row.fields.values())] = key
            held = systems[key].union(row.outputs, chosen.controls.systems)
            systems[key] = alike.setdefault(held, held)
            timed += [row] * (number < _TIMED)
    seconds = _seconds(
        form, (row.fields for row in timed if row.fields), (one for row in timed for one in row.outputs.values())
    )
    return Survey(Counter(systems.values()), *seconds)


def survey_study(file: File, form: Form) -> Survey:
    timed = list(islice(items.every(file), _TIMED))
    bodies = (contents.body(file, output.content) for item in timed for output in item.outputs.values())
    seconds = _seconds(form, (contents.body(file, item.content) for item in timed), bodies)
    every = list(items.systems_of_each(file))
    begun = units.begun(file)
    seed = ledger.seed(file)
    out = items.given_out(file) if begun else set()
    counts = Counter(systems for _, _, systems in every)
    ranked = []
    if len(counts) > 1:
        every.sort(key=lambda one: (one[0] not in out, sample_rank(seed, one[1])))
        ranked = [systems for _, _, systems in every]
    return Survey(counts, *seconds, begun, sum(item in out for item, _, _ in every), ranked)
