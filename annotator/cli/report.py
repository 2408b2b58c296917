"""The command that writes the report."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator.base.words import count
from annotator.cli import printing
from annotator.cli.analysis.judges import read_option
from annotator.cli.options import (
    PATH,
    Paths,
    analysis_of,
    column_options,
    command,
    how_read,
    is_study,
    json_option,
    key_values,
    open_study,
    rating_table_options,
    ratings_argument,
    without_none,
)
from annotator.model.judges import EPSILON
from annotator.model.sources import RatingTableOptions

if TYPE_CHECKING:
    from annotator.lead.report.records import Report


def _as_json(report: Report) -> dict[str, object]:
    keys = "key", "caption", "header", "rows", "latex", "markdown"
    tables = [{key: getattr(table, key) for key in keys} for table in report.tables]
    return {
        "title": report.title,
        "methods": report.methods,
        "limits": report.limits,
        "missing": report.missing,
        "tables": tables,
    }


def _scoring(entries: Iterable[str]) -> dict[str, object]:
    """Parse `--score` into the options of ranking, for every question or under a question's name."""
    shared: dict[str, object] = {}
    by_question: dict[str, dict[str, object]] = {}
    for name, text in key_values("--score", entries).items():
        question, _, key = name.rpartition(":")
        key = key.replace("-", "_")
        switch = key in ("style", "keep_excluded")
        if switch and text not in ("on", "off"):
            raise click.UsageError(f"--score {name}={text} is neither on nor off. Write it as --score {name}=on.")
        value = text == "on" if switch else text
        options = by_question.setdefault(question, {}) if question else shared
        options[key] = value
    return {**shared, **by_question}


@command("annotator report answers.study -o report.html\nannotator report ratings.csv --print latex")
@ratings_argument()
@click.option("-o", "--output", type=PATH, help="The page to write, as .html.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@click.option(
    "--print",
    "printed",
    type=click.Choice(["methods", "latex", "markdown"]),
    help="Print the methods paragraph, or that and the tables.",
)
@click.option("--facts", type=PATH, help="For a table: a TOML file of study details.")
@click.option(
    "--score", "scoring", metavar="[QUESTION:]KEY=VALUE", multiple=True, help="An option of `rank`, such as on=labels."
)
@click.option("--epsilon", type=float, default=EPSILON, show_default=True, help="The margin of the test of judges.")
@click.option("--unparsable", metavar="VALUE", help="What a judge's unparsable verdict scores as, such as tie.")
@click.option("--own", metavar="JUDGE=SYSTEM", multiple=True, help="A judge's own system.")
@click.option("--judge", "names", metavar="NAME", multiple=True, help="For a table: this rater is a model.")
@click.option("--verdicts", "files", metavar="FILE", type=PATH, multiple=True, help="For a table: a file of verdicts.")
@click.option("--verdict-column", metavar="COLUMN", help="The column of the verdicts in those files.")
@read_option
@column_options
@click.option("--question", metavar="COLUMN", help="The column that says which question a row answers.")
@click.option("--level", metavar="LEVEL", help="For a table: nominal, ordinal, interval or ratio.")
@rating_table_options
@json_option
def report(
    path: Paths, output: Path | None, printed: str | None, as_json: bool, read_options: RatingTableOptions, **rest: Any
) -> None:
    """Write the report for a reviewer, with a methods paragraph and tables to paste."""
    if not (output or printed or as_json):
        raise click.UsageError("Say where the report goes: -o report.html, or --print methods, latex or markdown.")
    if printed and as_json:
        raise click.UsageError("--json holds all that --print gives. Use one of them.")
    options = {key: rest.pop(key) for key in ("facts", "epsilon", "unparsable")}
    options |= {"replace": rest.pop("force"), "own": key_values("--own", rest.pop("own"))}
    options["scoring"] = _scoring(rest.pop("scoring"))
    level = rest.pop("level")
    names = rest.pop("names")
    files = rest.pop("files")
    column = rest.pop("verdict_column")
    spellings = key_values("--read", rest.pop("spellings"))
    if (column or spellings) and not files:
        raise click.UsageError("--verdict-column and --read are for a file of verdicts. Name it with --verdicts.")
    table_details = {}
    if is_study(path) and not (level or names or files or without_none(rest)):
        with open_study(path) as study:
            result = study.report(output, **options)
    else:
        analysis = analysis_of(path, rest, level, read_options, names)
        judges = analysis.judges
        for file in files:
            judges = judges.with_verdicts(file, columns={"value": column} if column else None, spellings=spellings)
        for note in judges.notes[len(analysis.notes) :]:
            printing.say(note, aside=True)
        table_details = how_read(analysis, judges.notes)
        result = analysis.report(output, judges=judges if files else None, **options)
    if as_json:
        printing.as_json(_as_json(result) | table_details)
    elif printed:
        printing.say(getattr(result, printed))
    if output:
        printing.say(f"Wrote {output}.", aside=True)
    if result.missing:
        cure = "`annotator facts`" if is_study(path) else "--facts"
        titles = ", ".join(result.missing[:5]).lower()
        if len(result.missing) > 5:
            titles += ", …"
        facts = count(len(result.missing), "study detail")
        printing.say(f"Marked as missing: {facts} ({titles}). Give them with {cure}.", aside=True)
