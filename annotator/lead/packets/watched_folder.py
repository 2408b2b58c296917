"""Collects returns from a folder as they settle there."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from annotator.base.errors import AnnotatorError, FileError, InputError
from annotator.formats import encryption
from annotator.lead.core import settings
from annotator.lead.packets import collect_packets
from annotator.model.results import Collected, Receipt
from annotator.store.file import File

_FileState = tuple[int, int]  # A file's size, and when it was last changed.


def _state_of(path: Path) -> _FileState | None:
    """Return a file's state, or None if it went away or a rater's window is writing to it."""
    with suppress(OSError):
        if path.is_file() and not path.with_name(f"{path.name}-journal").exists():
            stat = path.stat()
            return stat.st_size, stat.st_mtime_ns
    return None


@dataclass
class Watcher:
    """A file is taken once it is the same at two looks, and again whenever it has changed. The folder is only read."""

    folder: Path
    waiting: dict[Path, str] = field(default_factory=dict)  # Why each file was refused. It may be half copied.
    _seen: dict[Path, _FileState | None] = field(default_factory=dict)
    _tried: dict[Path, _FileState] = field(default_factory=dict)

    def _settled(self) -> Iterator[tuple[Path, _FileState]]:
        """Yield each file that is not empty, is the same as at the last look, and was not tried in that state."""
        if not self.folder.is_dir():
            raise InputError(f"{self.folder} is not a folder, or its drive is away. Check the name and the connection.")
        before = self._seen
        self._seen = {path: _state_of(path) for path in collect_packets.packets_in(self.folder)}
        self.waiting = {path: refusal for path, refusal in self.waiting.items() if path in self._seen}
        for path, state in self._seen.items():
            if state and state[0] and state == before.get(path) and state != self._tried.get(path):
                yield path, state

    def look(self, study: File) -> Collected:
        """Collect the settled files. Return the receipts that are news: work that came in, and each refusal once."""
        receipts = []
        for path, state in list(self._settled()):
            receipt = self._take(study, path, state)
            last_refusal = self.waiting.pop(path, None)
            if not receipt:
                continue
            if receipt.refusal:
                self.waiting[path] = receipt.refusal
            if receipt.is_news or receipt.older_copy or receipt.refusal not in (None, last_refusal):
                receipts.append(receipt)
        return Collected(tuple(receipts))

    def _take(self, study: File, path: Path, state: _FileState) -> Receipt | None:
        # From a copy: SQLite would lock the file, and locks do not hold on shared drives.
        with encryption.scratch_file() as copy:
            try:
                shutil.copyfile(path, copy)
            except OSError as error:
                return Receipt(path, refusal=f"{path} cannot be read yet: {error.strerror}. It will be tried again.")
            if _state_of(path) != state:
                return None
            form = settings.load(study).form
            try:
                receipt = collect_packets.take_or_raise(study, form, path, copy, passing=True)
            except AnnotatorError as error:
                receipt = collect_packets.refused(path, error)
                if isinstance(error, FileError) and error.path == study.path:
                    return receipt  # A study that is locked or full is no fault of the file, which is tried again.
        self._tried[path] = state
        return receipt
