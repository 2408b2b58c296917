"""Finds items by their text, their metadata and what became of them."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from annotator.formats.table.rows import as_text
from annotator.lead.core import disagreements, item_history, routing
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.status import label_counts
from annotator.model import entries, transcript
from annotator.model.cases import Status
from annotator.model.item_search import Disagreement, Filter
from annotator.model.settings import Show
from annotator.store.file import File
from annotator.store.key import item_records, item_scan, items, output_queries

# Accents, and the vowel signs and stretching of Hebrew and Arabic, which writers may leave out.
_OPTIONAL = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_SAMPLED_STRETCHES = 5
_MOST_VALUES = 200


def _folded(text: str) -> str:
    """Return a text without case or accents, for matching."""
    return text.lower() if text.isascii() else _OPTIONAL.sub("", unicodedata.normalize("NFKD", text)).casefold()


def _strings(value: Any) -> Iterator[str]:
    """Yield the texts in stored content, without the keys, the roles of a chat or the ids of media."""
    if isinstance(value, list):
        for inner in value:
            yield from _strings(inner)
    elif isinstance(value, dict):
        if value.keys() != {"media"}:
            for inner in value.values():
                yield from _strings(inner)
    elif isinstance(value, str) and transcript.looks_stored(value):
        yield from transcript.texts(transcript.turns(value, "user"))
    elif isinstance(value, str) and entries.looks_stored(value):
        for entry in entries.read(value):
            yield from (entry.text, entry.title, *entry.headings, *entry.tags)
    else:
        yield as_text(value)


def _with_words(file: File, among: range, words: list[str]) -> set[int]:
    """Return the items whose texts hold every one of the folded words."""
    unescaped = [word for word in words if not {'"', "\\"} & set(word)]
    matches = set()
    for number, stored in item_scan.texts(file, among):
        # The stored JSON is looked at first, since few items pass and parsing is slow. Its keys do not count.
        if not all(map(_folded(stored).__contains__, unescaped)):
            continue
        text = _folded("\n".join(_strings(json.loads(stored))))
        if all(map(text.__contains__, words)):
            matches.add(number)
    return matches


def _values(metadata: Any) -> list[str]:
    return [as_text(value) for value in (metadata if isinstance(metadata, list) else [metadata])]


def _of_outputs(file: File, among: range) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the item of each output that has a run or metadata, and that metadata with the run among it."""
    for number, run, stored in output_queries.in_items(file, among):
        yield number, ({"run": run} if run else {}) | json.loads(stored)


def _with_value(file: File, among: range, key: str, value: str) -> set[int]:
    """Return the items that have a value under a key, in their own metadata or in that of any output."""
    matches = {
        number for number, stored in item_scan.metadata(file, among) if value in _values(json.loads(stored).get(key))
    }
    return matches.union(
        number for number, metadata in _of_outputs(file, among) if key in metadata and value in _values(metadata[key])
    )


def find(file: File, wanted: Filter) -> Iterator[Sequence[int]]:
    """Yield the numbers of matching items a stretch at a time, so that the first show while the rest are searched."""
    context = routing.context(file)
    words = _folded(wanted.text).split()
    filters_on_work = bool(wanted.flag or wanted.rater or wanted.parting)
    named = None if wanted.items is None else item_scan.numbers(file, wanted.items)
    if wanted.label:
        labelled = label_counts.items_with(file, wanted.label)
        named = labelled if named is None else named & labelled
    for stretch in item_scan.stretches(file):
        if wanted == Filter(text=wanted.text) and not words:
            yield item_scan.present(file, stretch)
            continue
        matches = _with_words(file, stretch, words) if words else set(item_scan.present(file, stretch))
        if named is not None:
            matches &= named
        for key, value in wanted.metadata:
            matches &= _with_value(file, stretch, key, value)
        if matches and (filters_on_work or wanted.status):
            touched = matches & item_scan.touched(file, stretch)
            if wanted.status is Status.PENDING and not filters_on_work:
                # An item that no one has touched is pending, unless it has too few outputs to have any label.
                if outputs := context.settings.form.outputs:
                    touched |= matches & item_scan.with_fewer_outputs(
                        file, stretch, 1 if outputs.show is Show.ONE else 2
                    )
                matches -= touched
            else:
                matches = set()
            for stored_item in item_records.of_items(file, items.numbered(file, sorted(touched))):
                if _work_matches(context, item_history.assemble(context.settings.form, stored_item), wanted):
                    matches.add(stored_item.item.id)
        yield sorted(matches)


def _work_matches(context: Context, history: ItemHistory, wanted: Filter) -> bool:
    """Tell whether an item's judgments and labels meet the filter's flag, rater, disagreement and status."""
    opinions = [opinion for record in history.units for opinion in record.opinions]
    if wanted.flag and not any(wanted.flag in opinion.judgment.flags for opinion in opinions):
        return False
    if wanted.rater and not any(opinion.rater.name == wanted.rater for opinion in opinions):
        return False
    disagreement = wanted.parting
    if disagreement and not any(
        question == disagreement.question and disagreement.answers in ("", answers)
        for question, answers in disagreements.find_disagreements(context.settings.form, history)
    ):
        return False
    return not wanted.status or any(
        label.asked and label.status is wanted.status for label in routing.settle(context, history).labels()
    )


def top_disagreements(file: File) -> list[Disagreement]:
    """Return the ways in which raters disagree, the commonest first."""
    ways = results_cache.read(file, CacheTable.PARTINGS)[CacheTable.PARTINGS].columns[0].in_order()
    counted = [Disagreement(question, answers, times) for (question, answers), times in ways.map(json.loads).counted()]
    return sorted(counted, key=lambda disagreement: -disagreement.times)


def metadata_values(file: File) -> dict[str, list[str]]:
    """Return the values of each key that has few enough to choose from, as found in a sample of the study."""
    values: dict[str, set[str]] = defaultdict(set)
    stretches = list(item_scan.stretches(file))
    step = math.ceil(len(stretches) / _SAMPLED_STRETCHES) or 1
    for stretch in stretches[::step]:
        of_items = map(json.loads, {stored for _, stored in item_scan.metadata(file, stretch)})
        for metadata in chain(of_items, (metadata for _, metadata in _of_outputs(file, stretch))):
            for key, value in metadata.items():
                if len(values[key]) <= _MOST_VALUES:
                    values[key].update(_values(value))
    return {
        key: sorted(choices)
        for key, choices in values.items()
        if 0 < len(choices) <= _MOST_VALUES and max(map(len, choices)) <= 80
    }
