"""`study.record`: what was done to the study, why a label is what it is, and erasure."""

from __future__ import annotations

from pathlib import Path

from annotator.base.files import PathLike
from annotator.base.lazy_pandas import pd
from annotator.lead.analysis import data_frames
from annotator.lead.history import entries, erasure, label_explanation
from annotator.lead.history.records import Explanation
from annotator.model.history import Erasure, HistoryEntry
from annotator.store.file import File


class History:
    def __init__(self, file: File) -> None:
        self._file = file

    def entries(self, search: str = "", *, kind: str | None = None) -> list[HistoryEntry]:
        """What was done, newest first: the entries of one kind that hold every word of `search`."""
        return entries.entries(self._file, kind, search)

    def history(self, search: str = "", *, kind: str | None = None) -> pd.DataFrame:
        return data_frames.of_rows(entries.rows(self.entries(search, kind=kind)), entries.COLUMNS)

    def export(self, path: PathLike, search: str = "", *, kind: str | None = None, replace: bool = False) -> int:
        """Writes the history in the format that the file's name says. Gives the number of entries."""
        return entries.write(self._file, self.entries(search, kind=kind), Path(path), replace=replace)

    def explain(self, item: str, question: str | None = None) -> list[Explanation]:
        """For each label of an item: its rule, the judgments that count and those that do not, and its ruling."""
        return label_explanation.explain(self._file, item, question)

    def erase_rater(self, name: str, *, dry_run: bool = False) -> Erasure:
        """Erases a rater or an expert for good. With `dry_run`, only says what would go."""
        return erasure.rater(self._file, name, dry_run=dry_run)

    def erase_items(self, *item_ids: str, dry_run: bool = False) -> Erasure:
        """Erases items for good. With `dry_run`, only says what would go."""
        return erasure.some_items(self._file, item_ids, dry_run=dry_run)

    def allow(self, name: str) -> None:
        """Lets `add` take an erased item's id again, or an import an erased rater's name."""
        erasure.allow(self._file, name)
