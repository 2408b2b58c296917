"""What is kept of an erasure, so that it holds: keyed hashes and random ids, and never a name."""

import hmac
import json
import unicodedata
from collections.abc import Iterable, Mapping
from enum import StrEnum

from annotator.store.file import File
from annotator.store.key import ledger


class TombstoneKind(StrEnum):
    """What a tombstone stands for."""

    NAME = "name"  # A rater's.
    RATER = "rater"  # The random id that their packets carry.
    ITEM = "item"  # Its id.
    FIELDS = "fields"  # What it showed, by which it is known under another id.
    TASK = "task"  # Of an erased item.
    NOTE = "note"  # A judgment whose note lost a name, and so differs from its packet's.
    NUMBER = "number"  # The highest row of a table, which is not used again.


_KINDS_IN_USE = f"""
    SELECT value FROM json_each('{json.dumps(list(TombstoneKind))}')
    WHERE EXISTS (SELECT 1 FROM erasures WHERE kind = value)
"""


class Tombstones:
    """Tells whether something was erased from a study, and records that it was."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._seed = ledger.seed(file)
        self._kinds = {kind for (kind,) in file.rows(_KINDS_IN_USE)}

    def _token(self, kind: TombstoneKind, what: str | Mapping[str, object]) -> str:
        text = what if isinstance(what, str) else json.dumps(what, sort_keys=True)
        if kind is TombstoneKind.NAME:
            text = unicodedata.normalize("NFC", text.strip()).casefold()
        return hmac.digest(self._seed, f"erased {kind} {text}".encode(errors="replace"), "sha256").hex()

    def any(self, kind: TombstoneKind) -> bool:
        """Tell whether anything of a kind was erased."""
        return kind in self._kinds

    def has(self, kind: TombstoneKind, what: str | Mapping[str, object]) -> bool:
        """Tell whether this was erased."""
        sql = "SELECT 1 FROM erasures WHERE kind = ? AND token = ?"
        return kind in self._kinds and bool(self._file.value(sql, kind.value, self._token(kind, what)))

    def add(self, kind: TombstoneKind, erased: Iterable[str | Mapping[str, object]], item: str | None = None) -> None:
        """Record that these were erased. Tombstones that belong to an `item` are lifted with it."""
        link = "" if item is None else self._token(TombstoneKind.ITEM, item)
        rows = [(kind.value, self._token(kind, what), link) for what in erased]
        self._file.run_many("INSERT OR REPLACE INTO erasures VALUES (?, ?, ?)", rows)
        self._kinds.add(kind)

    def lift(self, kind: TombstoneKind, what: str) -> None:
        """Delete a tombstone and those that belong to it, so that the erased thing may come back."""
        self._file.run("DELETE FROM erasures WHERE token = ?1 OR link = ?1", self._token(kind, what))


def keep_numbers(file: File) -> None:
    """Record the highest numbers in use, so that no later item or case gets the number of an erased one."""
    for table in ("items", "units"):
        sql = f"INSERT OR REPLACE INTO erasures VALUES ('number', '{table}', {last_number(table)})"
        file.run(sql)


def last_number(table: str) -> str:
    """Return SQL for the highest number that a row of `items` or `units` has, or had before it was erased."""
    return f"""max(
        coalesce((SELECT max(id) FROM {table}), 0),
        coalesce((SELECT CAST(link AS INTEGER) FROM erasures WHERE kind = 'number' AND token = '{table}'), 0)
    )"""
