"""Reads one table of settings, and names the place of whatever is wrong in it."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NoReturn, TypeVar

from annotator.base.errors import InputError
from annotator.base.messages import Cure, joined
from annotator.base.words import quoted, suggestion

E = TypeVar("E", bound=StrEnum)
_WINDOW_NOUNS = {"questions": "Question", "fields": "Field"}


def _numbered(key: str, number: int) -> str:
    """Name one of a list of tables, as study.toml has it and as the window does."""
    if key in _WINDOW_NOUNS:
        return Cure("[[{0}]] number {1}", key, number, _WINDOW_NOUNS[key], window="{2} {1}")
    return f"[[{key}]] number {number}"


class Section:
    """One table of settings. Each reader refuses a key that is missing and has no default, or is of the wrong type."""

    def __init__(self, table: object, place: str) -> None:
        self.place = place
        if not isinstance(table, Mapping):
            self.refuse(f"expected a table of settings, found {quoted(table)}.")
        self.table: Mapping[str, Any] = table
        self._known: set[str] = set()

    def refuse(self, problem: str) -> NoReturn:
        """Raise an InputError that names this table."""
        raise InputError(joined([self.place, problem], ": "))

    def within(self, part: str) -> str:
        """Return the place of a part of this table."""
        return joined([self.place, part], ", ")

    def get(self, key: str, default: Any = None) -> Any:
        """Return a value unchecked, and note that its key is a setting."""
        self._known.add(key)
        return self.table.get(key, default)

    def _typed(self, key: str, default: Any, kinds: tuple[type, ...], wanted: str) -> Any:
        value = self.get(key, default)
        if value is None:
            self.refuse(f"`{key}` is missing. Add it as {wanted}.")
        if not isinstance(value, kinds) or (isinstance(value, bool) and bool not in kinds):
            self.refuse(f"`{key}` is {quoted(value)}. Write it as {wanted}.")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        """Read a text."""
        return str(self._typed(key, default, (str,), "text in quotes"))

    def name(self) -> str:
        """Read the key `name`."""
        name = self.text("name")
        if not name or name != name.strip() or not name.isprintable():
            self.refuse(f"the name {quoted(name)} is empty, or has spaces at its ends. Give a plain name.")
        return name

    def switch(self, key: str, default: bool) -> bool:
        """Read true or false."""
        return bool(self._typed(key, default, (bool,), "true or false"))

    def number(self, key: str, default: float | None = None, least: float = -math.inf) -> float:
        """Read a number."""
        value: float = self._typed(key, default, (int, float), "a number")
        if not abs(value) < 1e15:
            self.refuse(f"`{key}` is {value}. Write an ordinary number.")
        if value < least:
            self.refuse(f"`{key}` is {value}. It must be {least} or more.")
        return value

    def share(self, key: str, default: float, most: float = 1) -> float:
        """Read a number from 0 to `most`."""
        value = self.number(key, default, 0)
        if value > most:
            self.refuse(f"`{key}` is {value}. Write it as a share from 0 to {most}, such as 0.1 for 10%.")
        return value

    def whole(self, key: str, default: int | None = None, least: int = 0) -> int:
        """Read a whole number."""
        self._typed(key, default, (int,), "a whole number")
        return int(self.number(key, default, least))

    def entries(self, key: str, default: list[Any] | None = None) -> list[Any]:
        """Read a list."""
        return list(self._typed(key, default, (list, tuple), "a list in square brackets"))

    def choice(self, key: str, kind: type[E], default: E | None = None) -> E:
        """Read a member of an enumeration."""
        return self.member(key, kind, self.text(key, default))

    def member(self, key: str, kind: type[E], value: object) -> E:
        """Return the member of an enumeration that has this value, or refuse it."""
        names = [member.value for member in kind]
        if value not in names:
            self.refuse(f"`{key}` cannot be {quoted(value)}. {suggestion(value, names)}")
        return kind(str(value))

    def section(self, key: str) -> "Section":
        """Return the table under a key."""
        return Section(self.get(key, {}), self.within(f"[{key}]"))

    def sections(self, key: str) -> list["Section"]:
        """Return the list of tables under a key."""
        tables = self.entries(key, [])
        return [Section(table, self.within(_numbered(key, number))) for number, table in enumerate(tables, 1)]

    def finish(self) -> None:
        """Refuse the keys that nothing asked for: a misspelt setting must not pass for a default."""
        for key in self.table:
            if key not in self._known:
                self.refuse(f"{quoted(key)} is not a setting here. {suggestion(key, sorted(self._known))}")
