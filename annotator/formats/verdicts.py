"""A table of a model's verdicts, which often names no rater, and spells its values in its own way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from annotator.base.errors import InputError
from annotator.base.messages import Cure
from annotator.base.words import quoted, suggestion
from annotator.formats.ratings import rater_files, reader, roles, spelling
from annotator.formats.ratings.rating_row import RatingRow, Recoded
from annotator.formats.table import table_reader
from annotator.formats.table.rows import OnBad, raising
from annotator.model.judges import Verdicts
from annotator.model.sources import TableFile
from annotator.model.tasks import RaterKind
from annotator.model.values import State

SPELLING_CURE = Cure(
    "Bring the file in again, and say what the judge’s words stand for with --read WRITTEN=VALUE.",
    window="Bring the file in again, and say what the judge’s words stand for under “Other spellings”, as in Y=yes.",
)


def spells_not_applicable(text: str) -> bool:
    """Tell whether a text says "not applicable", as one of the exports spells it."""
    return spelling.key(text.replace("_", " ")) == spelling.key("not applicable")


def yes_or_no(text: str, options: Iterable[str]) -> str | None:
    """Return the option that "true" or "false" stands for, where the options are just yes and no."""
    meant = {"true": "yes", "false": "no"}.get(text.strip().casefold())
    if meant is None:
        return None
    by_word = {option.casefold(): option for option in options}
    return by_word[meant] if by_word.keys() == {"yes", "no"} else None


def as_not_applicable(rating: RatingRow) -> RatingRow:
    """Return a copy of a rating that has no value, and the state "not applicable"."""
    return with_cells(rating, value=None, state=State.NOT_APPLICABLE.value)


def with_cells(rating: RatingRow, **cells: object) -> RatingRow:
    """Return a copy of a rating with these values, by role."""
    names = {role: rating.columns.get(role, f"({role})") for role in cells}
    row = replace(rating.row, cells={**rating.row.cells, **{names[role]: cell for role, cell in cells.items()}})
    return RatingRow(row, {**rating.columns, **names})


def fitting(table: TableFile, named: Mapping[str, str]) -> dict[str, str]:
    """Return those of the columns named for another table that this one has too."""
    first = next(iter(rater_files.parts(table, []).values()))
    header = {name for row in islice(table_reader.read(first), 200) for name in row.cells}
    return {
        role: name for role, name in named.items() if role != roles.WIDE and roles.named_columns(name, list(header))
    }


def read(
    source: Verdicts,
    only: Sequence[str] = (),
    *,
    bad: OnBad = raising,
    notes: list[str] | None = None,
    questions: Mapping[str, bool] | None = None,
) -> tuple[dict[str, str], Iterator[RatingRow]]:
    """Return the column of each role, and the ratings with the judges' marked as such.

    Every rater is a judge, or else `only` those, each of which must occur. For a study's verdicts, `questions` says
    of each of its questions whether it is asked for each part.
    """
    lone = source.judge or table_reader.stem(source.table.path)
    columns, rows = reader.read(
        source.table, source.columns, bad=bad, lone=lone, notes=notes, verdicts=True, questions=questions
    )
    spellings = {written.strip().casefold(): meant for written, meant in source.spellings.items()}
    wanted = {name.strip().casefold(): name for name in only}

    def marked() -> Iterator[RatingRow]:
        seen: dict[str, str] = {}
        for rating in rows:
            name = rating.text("rater").strip()
            seen[name.casefold()] = name
            if wanted and name.casefold() not in wanted:
                yield rating
                continue
            meant = spellings.get(rating.text("value").strip().casefold())
            if meant is None:
                yield with_cells(rating, rater_kind=RaterKind.JUDGE.value)
            else:
                yield with_cells(rating, rater_kind=RaterKind.JUDGE.value, value=Recoded(meant))
        for key in sorted(wanted.keys() - seen.keys()):
            name = wanted[key]
            raise InputError(f"{source.table.path} has no rater {quoted(name)}. {suggestion(name, seen.values())}")

    return columns, marked()
