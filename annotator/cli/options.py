"""Arguments and options that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard, TypeVar, cast

import click

from annotator.cli import printing
from annotator.cli.paths import PathsArgument, PathType

if TYPE_CHECKING:
    from annotator.model.sources import RatingTableOptions, ReadOptions
    from annotator.study import Study
    from annotator.tables import Analysis


F = TypeVar("F", bound=Callable[..., Any])

Paths: TypeAlias = Path | tuple[Path, ...]

PATH = PathType(path_type=Path, readable=False)
study_argument = click.argument("path", metavar="STUDY", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_TABLE_OPTIONS = (
    click.option("--encoding", metavar="NAME", help="The encoding, such as cp1252, in place of the one detected."),
    click.option("--no-header", is_flag=True, help="The first row is data. Columns are `column 1`, `column 2`, …"),
    click.option("--header", metavar="NAMES", help="Comma-separated column names. The first row is data."),
    click.option("--sheet", metavar="NAME", help="The sheet to read, if the workbook has several."),
    click.option("--records", metavar="KEY", help="The dotted path of the list to read in a JSON file."),
    click.option("--format", metavar="NAME", help="Read it as csv, tsv, json, jsonl, xlsx, parquet or txt."),
)
_layout_option = click.option(
    "--layout",
    type=click.Choice(["long", "rater-columns", "rater-rows"]),
    help="A row for each rating, a column for each rater, or a row for each rater.",
)
skip_bad_option = click.option("--skip-bad", is_flag=True, help="Take the good rows, and write the others to a file.")

_ROLES = {
    "item": "the item's id, or several with commas",
    "rater": "the rater",
    "value": "the rating, or one for each question with commas",
    "system": "the system whose output was rated",
    "run": "the run, if it is not `run` or `trial`; or `none`",
    "part": "the criterion, sentence or step, if it is not `part`; COLUMN+1 if it counts from 0; or `none`",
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
    """Declare a command with the example that its help ends in."""
    return click.command(name, cls=CommandWithExample, epilog=example)


def table_options(function: F) -> F:
    """Add the options for reading a table to a command, which gets them as one argument, `read_options`."""

    @wraps(function)
    def with_read_options(no_header: bool, header: str | None, **rest: Any) -> Any:
        read_options = {key: rest.pop(key) for key in ("encoding", "sheet", "records", "format")}
        if recodings := rest.pop("recode", ()):
            read_options["recode"] = key_values("--recode", recodings)
        if header:
            read_options["header"] = [name.strip() for name in header.split(",")]
        else:
            read_options["header"] = [] if no_header else None
        return function(read_options=read_options, **rest)

    for option in reversed(_TABLE_OPTIONS):
        option(with_read_options)
    return cast(F, with_read_options)


def rating_table_options(function: F) -> F:
    """Add the options for reading a table, and the layout of its ratings, as one argument, `read_options`."""

    @wraps(function)
    def with_layout(layout: str | None, read_options: ReadOptions, **rest: Any) -> Any:
        return function(read_options={**read_options, "layout": layout}, **rest)

    return cast(F, _layout_option(table_options(with_layout)))


def ratings_argument(name: str = "path", metavar: str = "STUDY|TABLE...") -> Callable[[F], F]:
    """Declare the argument for one path or several tables of ratings, which a command gets as `Paths`."""

    def one_or_several(_context: click.Context, _argument: click.Parameter, paths: tuple[Path, ...]) -> Paths:
        return paths[0] if len(paths) == 1 else paths

    return click.argument(
        name, metavar=metavar, type=PATH, cls=PathsArgument, nargs=-1, required=True, callback=one_or_several
    )


def column_options(function: F) -> F:
    """Add an option for each role that a column of a table of ratings can have."""
    recode_help = "Read a value of the table as another, or with nothing after = as missing."
    function = click.option("--recode", metavar="WRITTEN=VALUE", multiple=True, help=recode_help)(function)
    function = click.option("--raters", metavar="COLUMNS", help="A wide table's rater columns, comma-separated.")(
        function
    )
    for role, what in reversed(_ROLES.items()):
        function = click.option(f"--{role}", metavar="COLUMN", help=f"The column of {what}.")(function)
    return function


def without_none(options: Mapping[str, str | None]) -> dict[str, str]:
    """Return the options that were given."""
    return {name: value for name, value in options.items() if value is not None}


def key_values(option: str, entries: Iterable[str]) -> dict[str, str]:
    """Parse the KEY=VALUE entries of an option that can be repeated."""
    split = [entry.partition("=") for entry in entries]
    for name, equals, _ in split:
        if not equals:
            raise click.UsageError(f"{option} {name} lacks an equals sign. Write it as {option} {name}=….")
    return {name.strip(): value for name, _, value in split}


def open_study(path: Path) -> Study:
    """Open a study."""
    from annotator.study import Study

    return Study.open(path)


def is_study(path: Paths) -> TypeGuard[Path]:
    """Tell whether a path is to be opened as a study, and not read as a table."""
    if not isinstance(path, Path):
        if any(map(is_study, path)):
            raise click.UsageError("Give one study, or several tables of ratings.")
        return False
    if path.suffix == ".study":
        return True
    from annotator.packet import kind_of

    return bool(path.is_file() and kind_of(path))


def how_read(analysis: Analysis, notes: Sequence[str] = ()) -> dict[str, Any]:
    """Return the keys of `--json` that say how a table was read. A study has none.

    `notes` are those of its judges, which include those on files of verdicts.
    """
    return {"columns": analysis.columns, "reading_notes": notes or analysis.notes} if analysis.columns else {}


def analysis_of(
    path: Paths,
    columns: Mapping[str, str | None],
    level: str | None,
    read_options: RatingTableOptions,
    judges: Iterable[str] = (),
) -> Analysis:
    """Return the analysis of a study or of a table of ratings. For a table, print which columns were taken."""
    if is_study(path):
        if level or without_none(columns) or judges or read_options.get("layout"):
            raise click.UsageError("A study knows its own columns and levels. Leave those options out.")
        with open_study(path) as study:
            return study.analysis()
    from annotator.tables import analyse

    analysis = analyse(path, columns=without_none(columns), level=level, judges=list(judges), **read_options)
    printing.columns_taken(analysis.columns, analysis.notes)
    return analysis
