"""Keeps the lead's facts and the systems' configurations, as events of which the last counts."""

from collections.abc import Iterable, Mapping
from typing import Any

from annotator.base.errors import InputError
from annotator.base.words import quoted, suggestion
from annotator.model.study_details import USUAL_KEYS, Configuration, Declared, Setting
from annotator.model.tasks import RaterKind
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import items, ledger, protocol


def _latest_values(entries: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Return the last value of each name. An empty one removes the name."""
    latest = {entry["name"]: entry["text"] for entry in entries}
    return {name: value for name, value in latest.items() if value != ""}


def _changed_entries(old: Configuration, new: Configuration) -> list[dict[str, Setting]]:
    """Return an entry for each changed value. The value goes under `text`, where an erasure looks for names."""
    return [{"name": name, "text": value} for name, value in new.items() if str(old.get(name, "")) != str(value)]


def facts(file: File) -> dict[str, str]:
    """Return the details that the lead gave about the study."""
    return _latest_values(entry for event in protocol.events(file, "facts") for entry in event.detail["entries"])


def _system_and_judge_names(file: File) -> list[str]:
    return [*items.systems(file), *(rater.name for rater in open_half.raters(file) if rater.kind is RaterKind.JUDGE)]


def systems(file: File) -> dict[str, dict[str, Setting]]:
    """Return the configuration of every system and then of every judge, with the usual keys first."""
    entries: dict[str, list[Any]] = {name: [] for name in _system_and_judge_names(file)}
    for event in protocol.events(file, "configure_system"):
        entries.get(event.detail.get("system") or event.detail["rater"], []).extend(event.detail["entries"])
    configurations = {}
    for name, system_entries in entries.items():
        values = _latest_values(system_entries)
        configurations[name] = {key: values[key] for key in USUAL_KEYS if key in values} | values
    return configurations


def declare(file: File, declared: Declared, place: str) -> int:
    """Store the study's details and the systems' configurations, and return how many values changed."""
    with file.writing():
        if entries := _changed_entries(facts(file), declared.facts):
            ledger.record(file, "facts", entries=entries)
        changed = len(entries)
        known = systems(file) if declared.systems else {}
        for name, configuration in declared.systems.items():
            if name not in known:
                cure = suggestion(name, known) if known else "Add its outputs first."
                raise InputError(f"{place}: the study has no system or judge {quoted(name)}. {cure}")
            if entries := _changed_entries(known[name], configuration):
                name_key = "system" if name in items.systems(file) else "rater"  # A judge can be erased.
                ledger.record(file, "configure_system", entries=entries, **{name_key: name})
                changed += len(entries)
        return changed
