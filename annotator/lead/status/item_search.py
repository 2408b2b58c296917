"""Finds items by their text, their metadata and what became of them."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from annotator.formats.table.rows import as_text
from annotator.lead.core import item_history, results_cache, routing
from annotator.lead.core.context import Context
from annotator.lead.core.disagreements import partings as partings_of
from annotator.lead.core.item_history import ItemHistory
from annotator.lead.core.results_cache_rows import CacheTable
from annotator.media.text import chat
from annotator.model.cases import Status
from annotator.model.item_search import Disagreement, Filter
from annotator.model.settings import Show
from annotator.store.file import File
from annotator.store.key import item_records, item_scan, items

# Accents, and the vowel signs and stretching of Hebrew and Arabic, which writers may leave out.
_OPTIONAL = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_STORED_CHAT = '[{"role":'
_SAMPLED = 5
_MOST_VALUES = 200


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else _OPTIONAL.sub("", unicodedata.normalize("NFKD", text)).casefold()


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        inner = value if isinstance(value, list) else [] if value.keys() == {"media"} else value.values()
        yield from (text for one in inner for text in _strings(one))
    elif isinstance(value, str) and value.startswith(_STORED_CHAT):
        yield from (turn.content for turn in chat.turns(value, "user"))
    else:
        yield as_text(value)


def _holding(file: File, among: range, words: list[str]) -> set[int]:
    unescaped = [word for word in words if not {'"', "\\"} & set(word)]
    found = set()
    for number, stored in item_scan.texts(file, among):
        # The stored JSON is looked at first, since few items pass and parsing is slow. Its keys do not count.
        if all(map(_folded(stored).__contains__, unescaped)) and all(
            map(_folded("\n".join(_strings(json.loads(stored)))).__contains__, words)
        ):
            found.add(number)
    return found


def _values(metadata: Any) -> list[str]:
    return [as_text(one) for one in (metadata if isinstance(metadata, list) else [metadata])]


def find(file: File, wanted: Filter) -> Iterator[Sequence[int]]:
    """The numbers of the items, a stretch at a time, so that the first show while the rest are searched."""
    context = routing.context(file)
    words = _folded(wanted.text).split()
    of_work = bool(wanted.flag or wanted.rater or wanted.parting)
    named = None if wanted.items is None else item_scan.numbers(file, wanted.items)
    for stretch in item_scan.stretches(file):
        if wanted == Filter(text=wanted.text) and not words:
            yield item_scan.present(file, stretch)
            continue
        found = _holding(file, stretch, words) if words else set(item_scan.present(file, stretch))
        if named is not None:
            found &= named
        for key, value in wanted.metadata:
            found &= {
                number
                for number, stored in item_scan.metadata(file, stretch)
                if value in _values(json.loads(stored).get(key))
            }
        if found and (of_work or wanted.status):
            touched = found & item_scan.touched(file, stretch)
            if wanted.status is Status.PENDING and not of_work:
                # An item that no one has touched is pending, unless it has too few outputs to have any label.
                if outputs := context.settings.form.outputs:
                    touched |= found & item_scan.with_fewer_outputs(file, stretch, 1 if outputs.show is Show.ONE else 2)
                found -= touched
            else:
                found = set()
            for stored_item in item_records.of_items(file, items.numbered(file, sorted(touched))):
                if _meets(context, item_history.assemble(context.settings.form, stored_item), wanted):
                    found.add(stored_item.item.id)
        yield sorted(found)


def _meets(context: Context, dossier: ItemHistory, wanted: Filter) -> bool:
    opinions = [one for record in dossier.units for one in record.opinions]
    if wanted.flag and not any(wanted.flag in one.judgment.flags for one in opinions):
        return False
    if wanted.rater and not any(one.rater.name == wanted.rater for one in opinions):
        return False
    if (parting := wanted.parting) and not any(
        question == parting.question and parting.answers in ("", answers)
        for question, answers in partings_of(context.settings.form, dossier)
    ):
        return False
    return not wanted.status or any(
        label.status is wanted.status for label in routing.settle(context, dossier).labels()
    )


def partings(file: File) -> list[Disagreement]:
    """The commonest first."""
    ways = results_cache.read(file, CacheTable.PARTINGS)[CacheTable.PARTINGS].columns[0].in_order()
    counted = [Disagreement(question, answers, times) for (question, answers), times in ways.map(json.loads).counted()]
    return sorted(counted, key=lambda one: -one.times)


def metadata_values(file: File) -> dict[str, list[str]]:
    """The keys with few enough values to choose from, as found in some stretches spread over the study."""
    values: dict[str, set[str]] = defaultdict(set)
    every = list(item_scan.stretches(file))
    for stretch in islice(every, 0, None, -(-len(every) // _SAMPLED) or 1):
        for stored in {stored for _, stored in item_scan.metadata(file, stretch)}:
            for key, value in json.loads(stored).items():
                if len(values[key]) <= _MOST_VALUES:
                    values[key].update(_values(value))
    return {
        key: sorted(found)
        for key, found in values.items()
        if 0 < len(found) <= _MOST_VALUES and max(map(len, found)) <= 80
    }
