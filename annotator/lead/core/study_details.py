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


def _standing(entries: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {name: value for name, value in {one["name"]: one["text"] for one in entries}.items() if value != ""}


def _differing(old: Configuration, new: Configuration) -> list[dict[str, Setting]]:
    """A value goes under `text`, where an erasure looks for names."""
    return [{"name": name, "text": value} for name, value in new.items() if str(old.get(name, "")) != str(value)]


def facts(file: File) -> dict[str, str]:
    return _standing(one for event in protocol.events(file, "facts") for one in event.detail["entries"])


def _names(file: File) -> list[str]:
    return [*items.systems(file), *(one.name for one in open_half.raters(file) if one.kind is RaterKind.JUDGE)]


def systems(file: File) -> dict[str, dict[str, Setting]]:
    """Every system and then every judge, with the usual keys first."""
    entries: dict[str, list[Any]] = {name: [] for name in _names(file)}
    for event in protocol.events(file, "configure_system"):
        entries.get(event.detail.get("system") or event.detail["rater"], []).extend(event.detail["entries"])
    found = {name: _standing(own) for name, own in entries.items()}
    return {name: {key: own[key] for key in USUAL_KEYS if key in own} | own for name, own in found.items()}


def declare(file: File, declared: Declared, place: str) -> int:
    """Gives the number of values that changed."""
    with file.writing():
        if entries := _differing(facts(file), declared.facts):
            ledger.record(file, "facts", entries=entries)
        changed = len(entries)
        known = systems(file) if declared.systems else {}
        for name, configuration in declared.systems.items():
            if name not in known:
                cure = suggestion(name, known) if known else "Add its outputs first."
                raise InputError(f"{place}: the study has no system or judge {quoted(name)}. {cure}")
            if entries := _differing(known[name], configuration):
                whose = "system" if name in items.systems(file) else "rater"  # A judge can be erased.
                ledger.record(file, "configure_system", entries=entries, **{whose: name})
                changed += len(entries)
        return changed
