"""`study.record`: what was done to the study, why a label is what it is, and erasure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotator.base.errors import InputError
from annotator.base.files import PathLike
from annotator.base.words import quoted
from annotator.formats.out import table_writer
from annotator.formats.out.staging import staged
from annotator.lead.analysis import data_frames
from annotator.lead.export import export_study
from annotator.lead.history import entries, erasure, label_explanation
from annotator.lead.history.records import Explanation
from annotator.model.history import Erasure, HistoryEntry, Topic
from annotator.model.settings_reader import Section
from annotator.store.file import File
from annotator.store.key import ledger
from annotator.store.key.tombstones import TombstoneKind, Tombstones

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("number", "when", "who", "kind", "action", "text", "detail")
_SUFFIXES = (".csv", ".jsonl", ".xlsx", ".parquet")


def _rows(history: Iterable[HistoryEntry]) -> Iterator[dict[str, Any]]:
    for entry in history:
        yield {name: getattr(entry, name) for name in _COLUMNS} | {"kind": entry.kind.value}


class History:
    """Reads a study's history, explains its labels, and erases raters and items on request."""

    def __init__(self, file: File) -> None:
        self._file = file

    @property
    def last_event(self) -> int:
        """A number that changes with each recorded change of the study, whichever program made it."""
        return ledger.last_event(self._file)

    def entries(self, search: str = "", *, kind: str | None = None) -> list[HistoryEntry]:
        """Return what was done, newest first: the entries of one kind that hold every word of `search`."""
        topic = Section({}, "The history").member("kind", Topic, kind) if kind else None
        words = search.casefold().split()
        matching = [entry for entry in entries.every(self._file) if entry.matches(topic, words)]
        return matching[::-1]

    def history(self, search: str = "", *, kind: str | None = None) -> pd.DataFrame:
        """Return the same entries as a table."""
        return data_frames.of_rows(_rows(self.entries(search, kind=kind)), _COLUMNS)

    def export(self, path: PathLike, search: str = "", *, kind: str | None = None, replace: bool = False) -> int:
        """Write the history in the format that the file's name says, and return the number of entries."""
        matching = self.entries(search, kind=kind)
        target = Path(path)
        suffix = target.suffix.lower()
        if suffix not in _SUFFIXES:
            raise InputError(f"{target} names no format of a table. End its name in .csv, .jsonl, .xlsx or .parquet.")
        with staged(target, replace=replace) as stage:
            written = table_writer.write(stage.file, suffix, _rows(matching), lambda: _COLUMNS)
        export_study.log(self._file, "history", target, written)
        return written

    def explain(self, item: str, question: str | None = None) -> list[Explanation]:
        """Explain each label of an item: its rule, the judgments that count and those that do not, and its ruling."""
        return label_explanation.explain(self._file, item, question)

    def erase_rater(self, name: str, *, dry_run: bool = False) -> Erasure:
        """Erase a rater or an expert for good. With `dry_run`, only say what would go."""
        return erasure.erase_rater(self._file, name, dry_run=dry_run)

    def erase_items(self, *item_ids: str, dry_run: bool = False) -> Erasure:
        """Erase items for good. With `dry_run`, only say what would go."""
        return erasure.erase_items(self._file, item_ids, dry_run=dry_run)

    def allow(self, name: str) -> None:
        """Let `add` take an erased item's id again, or an import an erased rater's name.

        The erased packets and tasks stay refused.
        """
        with self._file.writing():
            tombstones = Tombstones(self._file)
            kinds = [kind for kind in (TombstoneKind.NAME, TombstoneKind.ITEM) if tombstones.has(kind, name)]
            if not kinds:
                raise InputError(f"No rater or item {quoted(name)} is barred by an erasure. Check the spelling.")
            for kind in kinds:
                tombstones.lift(kind, name)
            ledger.record(self._file, "allow")
