"""One rating in a table."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NoReturn
from unicodedata import normalize

from annotator.base.messages import Cure, Message
from annotator.base.words import listed, quoted
from annotator.formats.ratings import winner_words
from annotator.formats.table.rows import TableRow, plain_name
from annotator.model.tasks import RaterKind
from annotator.model.values import TIE


class Recoded(str):
    """A value that the user gave in place of what a cell holds. No guess overrules it."""

    __slots__ = ()


def is_export(columns: Mapping[str, str]) -> bool:
    """Tell whether these are the columns of a study's exported judgments."""
    return "purpose" in columns and "set_aside" in columns


@dataclass(slots=True)  # Not frozen, which would make each of a million rows slower to build.
class RatingRow:
    """One rating: a row of a table, and the column that plays each role."""

    row: TableRow
    columns: Mapping[str, str]

    def text(self, role: str) -> str:
        """Return the cell of a role as text, or "" if no column plays it."""
        return self.row.text(self.columns.get(role))

    @property
    def exported(self) -> bool:
        """Whether a study wrote it. In other tables a column such as `round` may mean anything."""
        return is_export(self.columns)

    @property
    def round(self) -> int:
        """The round that an exported rating belongs to. Any other rating is of round 1."""
        text = self.text("round").strip() if self.exported else ""
        if text and not (text.isascii() and text.isdigit() and len(text) < 4 and int(text)):
            self.row.refuse(f"{quoted(text)} is not a round. Give a number from 1 to 999.", self.columns["round"])
        return int(text or 1)

    @property
    def set_aside(self) -> bool:
        """Whether the study that exported the rating had set it aside."""
        return self.exported and self.text("set_aside").casefold() == "true"

    @property
    def by_person(self) -> bool:
        """Whether the rating is a person's, and not an LLM judge's or a benchmark's."""
        return self.text("rater_kind") not in (RaterKind.JUDGE, RaterKind.BENCHMARK)

    def name(self, role: str) -> str:
        """Return an id or a name, and refuse the row if it is empty."""
        name = self.text(role).strip()
        if role == "rater":
            name = normalize("NFC", name)  # As a study keeps it.
        if not name:
            self.refuse_empty(role)
        return name

    def refuse_empty(self, role: str) -> NoReturn:
        """Refuse the row because it lacks an id or a name."""
        self.row.refuse(f"the {role} is empty. Fill it in, or remove the row.", self.columns[role])

    def names(self, role: str) -> list[str]:
        """Return a list of names, which a CSV cell holds as JSON or between separators."""
        text = self.text(role).strip()
        try:
            names = json.loads(text) if text.startswith("[") else text.replace(",", " ").replace(";", " ").split()
        except (ValueError, RecursionError):
            self.row.refuse(f'{quoted(text)} is not a list. Write it as ["a", "b"].', self.columns[role])
        return [str(name) for name in names]

    @property
    def value(self) -> object:
        """The value as JSON gave it, or as text. None for an empty cell."""
        value = self.row.cells.get(self.columns["value"])
        return None if isinstance(value, str) and not value.strip() else value

    @property
    def compared(self) -> list[str]:
        """The systems of a comparison; empty for any other rating."""
        return [self.name("left"), self.name("right")] if "left" in self.columns else self.names("systems")

    def with_cell(self, column: str, cell: object) -> "RatingRow":
        """Return a copy of the rating with one cell changed or added."""
        row = self.row
        return RatingRow(TableRow(row.source, row.line, {**row.cells, column: cell}, row.typed, row.unit), self.columns)

    def side_named(self, text: str, systems: Sequence[str] = ()) -> str | None:
        """Return the system that a text names as the winner, or TIE. Return None if it names neither."""
        sides = self.compared or list(systems)
        if text in sides:
            return text
        side = winner_words.side(text)
        if side == TIE:
            return TIE
        spelled = plain_name(text.removesuffix(".0"))
        spellings = {plain_name(system): system for system in sides}
        if spelled in spellings or "left" not in self.columns:
            return spellings.get(spelled)
        for role, system in zip(("left", "right"), sides, strict=True):
            if spelled == plain_name(self.columns[role]):
                return system
        return sides[side == "right"] if side else None

    def winner(self, systems: Sequence[str] = ()) -> str | None:
        """Return the winning system's name, or TIE. Return None for an empty cell."""
        text = self.text("value").strip()
        if not text:
            return None
        return self.side_named(text, systems) or self._refuse_winner(text, systems)

    def _refuse_winner(self, text: str, systems: Sequence[str]) -> NoReturn:
        known = [*(self.compared or systems), *(["left", "right"] if "left" in self.columns else []), TIE]
        cure = Cure(
            'Or give --recode "{0}=WINNER" with one of those for WINNER, or with nothing if it means no answer.',
            text[:60],
            window="Or recode the values as “{0}=” followed by one of those, or by nothing if it means no answer.",
        )
        problem = Message("{0} names no winner. Use one of: {1}. {2}", quoted(text), listed(known), cure)
        self.row.refuse(problem, self.columns["value"])
