"""Agreement within parts of the data: by metadata, by a part of the id, by system or by time."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import numpy as np

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import count, quoted, suggestion
from annotator.formats.table.rows import as_text, plain_name
from annotator.lead.analysis.agreement.coded_answers import CodedAnswers, grouped, in_order, withheld
from annotator.lead.analysis.agreement.records import Slices
from annotator.lead.analysis.agreement.table_agreement import number_in
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.stats.distances import Ints

_NONE = "(none)"
_SEPARATORS = ("__", "::", "/", "|")
_TIMES = ("created", "createdat", "timestamp", "submittime", "time", "date")
_PERIODS = ("%Y-%m-%d %H:00", "%Y-%m-%d", "%G, week %V", "%Y-%m", "%Y")
_MOST_PERIODS = 14
_MOST_NUMBERS = 12


def _moment(one: Rated) -> datetime | None:
    for text in [one.created] if one.created else (as_text(v) for k, v in one.cells.items() if plain_name(k) in _TIMES):
        with suppress(ValueError, OverflowError):
            if "-" in text:  # Or a number of milliseconds could pass for a date.
                moment = datetime.fromisoformat(text.strip())
                return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def _separator(items: set[str]) -> str:
    """What cuts every id into the same number of parts."""
    return next((one for one in _SEPARATORS if len(n := {item.count(one) for item in items}) == 1 and 0 not in n), "")


def _keys(evidence: Evidence) -> dict[str, str]:
    """Each key of the metadata, by the name that asks for it."""
    keys = dict.fromkeys(key for metadata in evidence.metadata.values() for key in metadata)
    return {"metadata." * (key in ("system", "time") or key.startswith("id.")) + key: key for key in keys}


def _id_parts(asked: QuestionEvidence) -> tuple[str, list[str]]:
    items = {one.item for one in asked.answers}
    cut = _separator(items)
    return cut, [f"id.{at + 1}" for at in range(min(items).count(cut) + 1)] if cut else []


def offered(evidence: Evidence, asked: QuestionEvidence) -> list[str]:
    """What is worth slicing by. A key with one value, or with a text of its own for most items, is not."""
    found = ["system"] * any(one.systems for one in asked.answers)
    found += ["time"] * any(map(_moment, asked.answers[:100]))
    for name, key in _keys(evidence).items():
        texts = {text for metadata in evidence.metadata.values() for text in _texts(metadata.get(key))}
        numeric = all(number_in(text) is not None for text in texts - {_NONE})
        found += [name] * (len(texts) > 1 and (numeric or len(texts) <= max(2, len(evidence.metadata) // 2)))
    return found + _id_parts(asked)[1] + list(evidence.groups)


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return list(dict.fromkeys(filter(None, (as_text(one).strip() for one in values)))) or [_NONE]


def _banded(names: list[list[str]], notes: list[str]) -> list[list[str]]:
    """Many different numbers become quarters."""
    numbers = {text: number_in(text) for texts in names for text in texts if text != _NONE}
    known = {text: number for text, number in numbers.items() if number is not None}
    if len(known) < len(numbers) or len(known) <= _MOST_NUMBERS:
        return names
    values = np.sort([known[text] for texts in names for text in texts if text in known])
    cuts = np.searchsorted(values, values[np.arange(4) * len(values) // 4])
    bands = [(values[start], values[end - 1]) for start, end in pairwise(np.unique([*cuts, len(values)]))]
    band = {
        text: next(f"{low:g} to {high:g}" for low, high in bands if number <= high)
        for text, number in sorted(known.items(), key=lambda entry: entry[1])
    }
    notes.append("The values are numbers, and are taken in quarters.")
    return [list(dict.fromkeys(band.get(text, text) for text in texts)) for texts in names]


def _by_time(units: Sequence[Sequence[Rated]], notes: list[str]) -> list[list[str]]:
    moments = [max(filter(None, map(_moment, unit)), default=None) for unit in units]
    hours = {one.replace(minute=0, second=0, microsecond=0) for one in moments if one}
    if units and not hours:
        raise InputError("These ratings have no times. Give the table a column `created`, such as 2025-03-01 14:30.")
    periods = _PERIODS[not any(one.hour for one in hours) :]
    period = next((one for one in periods if len({hour.strftime(one) for hour in hours}) <= _MOST_PERIODS), "%Y")
    notes.append(
        "A unit stands at the time of its last answer, in UTC. In a study, an import has the time it was made."
    )
    return [[one.strftime(period) if one else _NONE] for one in moments]


def _names(
    evidence: Evidence, asked: QuestionEvidence, by: str, units: Sequence[Sequence[Rated]], notes: list[str]
) -> list[list[str]]:
    """The slices that each unit belongs to."""
    if by == "time":
        return _by_time(units, notes)
    if by == "system":
        evidence.require_open()
        if units and not any(unit[0].systems for unit in units):
            raise InputError(f"{quoted(asked.name)} is about the item, and no system. Slice it by something else.")
        if any(len(unit[0].systems) > 1 for unit in units):
            notes.append("A comparison counts for each of its systems.")
        return [list(unit[0].systems) or [_NONE] for unit in units]
    cut, parts = _id_parts(asked)
    if by in parts:
        return [[unit[0].item.split(cut)[parts.index(by)] or _NONE] for unit in units]
    if by not in (keys := _keys(evidence)):
        known = offered(evidence, asked)
        cure = suggestion(by, known) if known else "Its items have no metadata, systems or times."
        raise InputError(f"{evidence.title} cannot be sliced by {quoted(by)}. {cure}")
    return _banded([_texts(evidence.metadata.get(unit[0].item, {}).get(keys[by])) for unit in units], notes)


def _place(name: str) -> tuple[Any, ...]:
    return name == _NONE, in_order(name.partition(" to ")[0]), name


def _members(evidence: Evidence, coded: CodedAnswers, by: str, notes: list[str]) -> dict[str, list[Ints]]:
    """For each slice, the places of the answers on each of its units."""
    units = [coded.shared[one] for one in grouped(coded.ratings.units[coded.shared])]
    if groups := evidence.groups.get(by):
        notes.append("A group’s figure compares its own raters with each other.")
        notes += [groups.note] * groups.withheld
        within = {
            name: np.array([one.rater in raters for one in coded.answers]) for name, raters in groups.named.items()
        }
        return {name: [unit[own[unit]] for unit in units if own[unit].sum() > 1] for name, own in within.items()}
    members = defaultdict(list)
    names = _names(evidence, coded.asked, by, [[coded.answers[at] for at in unit.tolist()] for unit in units], notes)
    for unit, own in zip(units, names, strict=True):
        for name in own:
            members[name].append(unit)
    return members


def sliced(evidence: Evidence, coded: CodedAnswers, by: str, least: int) -> Slices:
    notes = list[str]()
    found = []
    members = _members(evidence, coded, by, notes)
    for done, name in enumerate(sorted(members, key=_place)):
        advance(done, len(members))
        places = np.concatenate([coded.shared[:0], *members[name]])
        size = len(members[name])
        one = withheld(name, size, least) if size < least else coded.measure(name, places)
        found.append(replace(one, items=coded.items(places)))
    if few := [one.units for one in found if one.units < least]:
        notes.append(
            f"Withheld: {count(len(few), 'slice')} with fewer than {count(least, 'unit')} judged twice. "
            "Their units count in the whole."
        )
    if coded.level.has_alpha and len(found) > 1:
        notes.append("α is lower where a slice’s units are alike, so read it beside the share of same answers.")
    whole = replace(coded.measure("All", coded.shared), items=coded.items(coded.shared))
    return Slices(coded.asked.name, by, coded.statistic, whole, tuple(found), tuple(notes))
