"""Sets bad rows aside in a file beside the study, which appears only if the rest is taken."""

from contextlib import ExitStack
from itertools import chain, count
from pathlib import Path
from typing import TextIO

from annotator.base import words
from annotator.base.errors import InputError
from annotator.base.files import replacing
from annotator.base.messages import Message
from annotator.formats.table import jsonl
from annotator.formats.table.rows import RowError
from annotator.store.file import File

_HOPELESS = 1000  # So many bad rows and no good one mean a wrong option, which skipping does not cure.


class Rejects(ExitStack):
    """Collects the bad rows of one action. Enter it inside the action's transaction."""

    def __init__(self, file: File) -> None:
        super().__init__()
        self._file = file
        self._out: TextIO | None = None
        self._first: RowError | None = None
        self.path: Path | None = None
        self.rows = 0
        self.any_good = False

    def add(self, error: RowError) -> None:
        """Write a bad row to the file of rejects, with the reason."""
        if self._out is None:
            study = self._file.path
            suffixes = chain([""], (f"-{number}" for number in count(2)))
            names = (f"{study.stem}.rejects{suffix}.jsonl" for suffix in suffixes)
            self.path = next(path for path in map(study.with_name, names) if not path.exists())
            scratch = self._file.at_commit.enter_context(replacing(self.path))
            self._out = self.enter_context(scratch.open("w", encoding="utf-8"))
            self._first = error
        self.rows += jsonl.write([{**error.row.cells, "rejected": str(error)}], self._out)
        if self.rows >= _HOPELESS:
            self.check()

    def check(self) -> None:
        """Raise if there were bad rows and no good one."""
        if self._first and not self.any_good:
            # Not a RowError, which would be set aside in its turn.
            raise InputError(Message("{0} No row was good, so none was skipped.", self._first))

    def __str__(self) -> str:
        return Message(
            "Skipped {0}, listed in {1}. The first: {2}", words.count(self.rows, "bad row"), self.path, self._first
        )
