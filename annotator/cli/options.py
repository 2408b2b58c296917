"""Arguments and options that several commands share."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import click

from annotator.cli import printing

if TYPE_CHECKING:
    from annotator.model.sources import ReadOptions
    from annotator.study import Study
    from annotator.tables import Analysis

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
study_argument = click.argument("path", metavar="STUDY", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_TABLE_OPTIONS = (
    click.option("--encoding", metavar="NAME", help="The encoding, such as cp1252, if it is not UTF-8."),
    click.option("--no-header", is_flag=True, help="The first row is data. Columns are `column 1`, `column 2`, …"),
    click.option("--header", metavar="NAMES", help="Comma-separated column names. The first row is data."),
    click.option("--sheet", metavar="NAME", help="The sheet to read, if the workbook has several."),
    click.option("--records", metavar="KEY", help="The dotted path of the list to read in a JSON file."),
    click.option("--format", metavar="NAME", help="Read it as csv, tsv, json, jsonl, xlsx, parquet or txt."),
)
skip_bad_option = click.option("--skip-bad", is_flag=True, help="Take the good rows, and write the others to a file.")

_ROLES = {
    "item": "the item's id",
    "rater": "the rater",
    "value": "the rating",
    "system": "the system whose output was rated",
    "left": "one system of a comparison",
    "right": "the other system",
    "winner": "the winner of a comparison",
}


class CommandWithExample(click.Command):
    """A command whose epilog is its example."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write("".join(f"  {line}\n" for line in str(self.epilog).splitlines()))


def command(example: str, name: str | None = None) -> Callable[[Callable[..., Any]], click.Command]:
    return click.command(name, cls=CommandWithExample, epilog=example)


def table_options(function: F) -> F:
    """The command gets them as one argument, `how`."""

    @wraps(function)
    def gathered(no_header: bool, header: str | None, **rest: Any) -> Any:
        names = [name.strip() for name in header.split(",")] if header else [] if no_header else None
        how = {key: rest.pop(key) for key in ("encoding", "sheet", "records", "format")}
        return function(how=how | {"header": names}, **rest)

    for option in reversed(_TABLE_OPTIONS):
        option(gathered)
    return cast(F, gathered)


def column_options(function: F) -> F:
    function = click.option("--raters", metavar="COLUMNS", help="A wide table's rater columns, comma-separated.")(
        function
    )
    for role, what in reversed(_ROLES.items()):
        function = click.option(f"--{role}", metavar="COLUMN", help=f"The column of {what}.")(function)
    return function


def given(options: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in options.items() if value is not None}


def pairs(option: str, entries: Iterable[str]) -> dict[str, str]:
    split = [entry.partition("=") for entry in entries]
    for name, equals, _ in split:
        if not equals:
            raise click.UsageError(f"{option} {name} lacks an equals sign. Write it as {option} {name}=….")
    return {name.strip(): value for name, _, value in split}


def open_study(path: Path) -> "Study":
    from annotator.study import Study

    return Study.open(path)


def is_study(path: Path) -> bool:
    from annotator.packet import kind_of

    return path.suffix == ".study" or bool(path.is_file() and kind_of(path))


def analysis_of(
    path: Path, columns: Mapping[str, str | None], level: str | None, how: "ReadOptions", judges: Iterable[str] = ()
) -> "Analysis":
    """Of a study, or of a table of ratings, of which it says what columns it took."""
    from annotator.tables import analyse

    if is_study(path):
        if level or given(columns) or judges:
            raise click.UsageError("A study knows its own columns and levels. Leave those options out.")
        with open_study(path) as study:
            return study.analysis()
    found = analyse(path, columns=given(columns), level=level, judges=list(judges), **how)
    printing.columns_taken(found.columns)
    return found
