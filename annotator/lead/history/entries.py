"""The history of a study: each event as an entry with its kind, its person and a sentence."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from annotator.base.errors import InputError
from annotator.formats.out import table_writer
from annotator.formats.out.staging import staged
from annotator.lead.export import export_study
from annotator.lead.history import entry_sentences
from annotator.model.history import HistoryEntry, Topic
from annotator.model.settings_reader import Section
from annotator.store.file import File
from annotator.store.key import events, ledger

COLUMNS = ("number", "when", "who", "kind", "action", "text", "detail")
_SUFFIXES = (".csv", ".jsonl", ".xlsx", ".parquet")


def _changes(old: Any, new: Any, key: str = "") -> Iterator[dict[str, Any]]:
    """Questions and fields are known by their names."""
    both = [one for one in (old, new) if one is not None]
    if all(isinstance(one, list) and all(isinstance(part, dict) and "name" in part for part in one) for one in both):
        old, new = (one and {part["name"]: part for part in one} for one in (old, new))
        both = [old or {}, new or {}]
        if old and new and old.keys() == new.keys() and list(old) != list(new):
            yield {"setting": key, "from": list(old), "to": list(new)}
    if all(isinstance(one, dict) for one in both) and (len(both) == 2 or "." not in key):
        old = old or {}
        new = new or {}
        for name in dict.fromkeys([*new, *old]):
            if old.get(name) != new.get(name):
                yield from _changes(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    else:
        yield {"setting": key, "from": old, "to": new}


def _every(file: File) -> Iterator[HistoryEntry]:
    sources = iter(ledger.sources(file))  # A source is kept just when its adding is recorded.
    for event in events.every(file):
        action = event.action
        detail = event.detail
        who = event.who
        if action == "add":
            detail |= {key: value for key, value in next(sources, {}).items() if key != "added"}
        elif action == "rulings":
            action, who = ("undo_ruling", who) if detail["outcome"] == "undone" else ("ruling", detail["expert"])
        elif action == "remedies":
            action = "undo_remedy" if detail["of"] else "remedy"
        elif action == "guidelines":
            action = "guideline"
        elif action == "settings" and detail["before"] is None:
            action = "create"
            detail = {"settings": detail["after"]}
        elif action == "settings":
            detail = {"changes": list(_changes(detail["before"], detail["after"]))}
            if not detail["changes"]:
                continue
        kind, text = entry_sentences.of(action, detail)
        yield HistoryEntry(event.number, event.created, who, kind, action, text, detail)


def entries(file: File, kind: str | None, search: str) -> list[HistoryEntry]:
    """Newest first."""
    topic = Section({}, "The history").member("kind", Topic, kind) if kind else None
    words = search.casefold().split()
    return [one for one in _every(file) if one.matches(topic, words)][::-1]


def rows(found: Iterable[HistoryEntry]) -> Iterator[dict[str, Any]]:
    return ({name: getattr(one, name) for name in COLUMNS} | {"kind": one.kind.value} for one in found)


def write(file: File, found: list[HistoryEntry], path: Path, *, replace: bool) -> int:
    if (suffix := path.suffix.lower()) not in _SUFFIXES:
        raise InputError(f"{path} names no format of a table. End its name in .csv, .jsonl, .xlsx or .parquet.")
    with staged(path, replace=replace) as stage:
        written = table_writer.write(stage.file, suffix, rows(found), lambda: COLUMNS)
    export_study.log(file, "history", path, written)
    return written
