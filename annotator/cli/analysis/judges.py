"""Commands for model judges."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from annotator.cli import printing
from annotator.cli.options import (
    PATH,
    Paths,
    analysis_of,
    column_options,
    command,
    how_read,
    json_option,
    key_values,
    rating_table_options,
    ratings_argument,
)
from annotator.lead.analysis.judges import views
from annotator.lead.analysis.judges.views import JudgeTable
from annotator.model.judges import EPSILON, JudgeReport, as_plain
from annotator.model.sources import RatingTableOptions

read_option = click.option(
    "--read", "spellings", metavar="WRITTEN=VALUE", multiple=True, help="Read what a judge wrote as this value."
)
passing_option = click.option(
    "--passing", metavar="VALUES", help="For an automatic verdict: the values that pass, such as C,P or '>=0.5'."
)
_MOST_LISTED = 40


def _print_sheet(sheet: JudgeTable) -> None:
    printing.say(f"\n{sheet.title}")
    printing.table(sheet.header, sheet.rows)
    if sheet.caption:
        printing.say(sheet.caption)


def _print_notes(reports: Sequence[JudgeReport]) -> None:
    """Print a note that all judges share once, and any other under its judge's name."""
    lines = []
    for report in reports:
        for note in report.notes:
            is_shared = all(note in other.notes for other in reports)
            lines.append(note if is_shared else f"{report.judge}: {note}")
    for line in dict.fromkeys(lines):
        printing.say(line)


def _print_automatic(report: JudgeReport, *, full: bool) -> None:
    """Print how often an automatic verdict is wrong, and where."""
    assert report.automatic
    printing.say(report.automatic.headline)
    printing.say("; ".join(f"{count.number:,} {count.what}" for count in report.counts) + ".")
    listing = views.wrong_verdicts(report)
    if not full and len(listing.rows) > _MOST_LISTED:
        caption = f"And {len(listing.rows) - _MOST_LISTED:,} more, which --full and --json give."
        listing = replace(listing, rows=listing.rows[:_MOST_LISTED], caption=caption)
    further = views.all_tables(report) if full else [views.scores(report), views.estimates(report)]
    for sheet in (views.verdict_errors(report), listing, *further):
        if sheet.rows:
            _print_sheet(sheet)
    printing.say("\n" + "\n".join([report.headline, *report.notes]))


def _print_question(reports: Sequence[JudgeReport], *, full: bool) -> None:
    if reports[0].automatic:
        _print_automatic(reports[0], full=full)
        return
    several = len(reports) > 1
    if several:
        for report in reports:
            printing.say(report.headline)
        _print_sheet(views.overview(reports))
    if several and not full:
        _print_notes(reports)
        printing.say("--full gives every figure of each judge.")
        return
    for report in reports:
        printing.say(f"\n{report.headline}" if several else report.headline)
        printing.say("; ".join(f"{count.number:,} {count.what}" for count in report.counts) + ".")
        for sheet in views.all_tables(report):
            _print_sheet(sheet)
        printing.say("\n" + "\n".join(report.notes))


def _print_tags(reports: Sequence[JudgeReport], *, wanted: bool) -> None:
    """Print each judge's figures by tag if they are wanted, or else say that there are some."""
    tagged = [report for report in reports if report.tags]
    if wanted and not tagged:
        printing.say("There are no figures by tag: no compared part has a tag, or the results are hidden.")
    elif wanted:
        for report in tagged:
            _print_sheet(views.by_tag(report))
    elif tagged:
        printing.say("--by tag gives the figures for each tag.")


@command(
    "annotator judges answers.study --epsilon 0.2 --own my-model=model-x\n"
    "annotator judges agents.study --metadata reward --question success\n"
    "annotator judges rubrics.study --by tag\n"
    "annotator judges people.csv --verdicts my-model.csv --unparsable tie"
)
@ratings_argument()
@click.option("--question", metavar="NAME", help="Only this question.")
@click.option("--metadata", metavar="KEY", help="Take this metadata of the outputs as the judge, such as reward.")
@passing_option
@click.option(
    "--epsilon",
    type=float,
    default=EPSILON,
    help="The test's margin: 0.2 for experts, 0.15 for the skilled, 0.1 (the default) for a crowd.",
)
@click.option(
    "--unparsable", metavar="VALUE", help="Score an unparsable verdict as this, such as tie, and not as wrong."
)
@click.option("--own", metavar="JUDGE=SYSTEM", multiple=True, help="The system that is the judge's own.")
@click.option("--rate-of", metavar="OPTION", help="For a choice: the option whose rate is estimated, if not the first.")
@click.option(
    "--random-sample",
    is_flag=True,
    help="People checked a random sample of the verdicts, so the estimates need no strata.",
)
@click.option("--by", type=click.Choice(["tag"]), help="For criteria: also print the figures for each tag.")
@click.option("--full", is_flag=True, help="With several judges, print every figure of each.")
@click.option("--judge", "names", metavar="NAME", multiple=True, help="For a table: this rater is a model.")
@click.option("--verdicts", "files", metavar="FILE", type=PATH, multiple=True, help="For a table: a file of verdicts.")
@click.option("--verdict-column", metavar="COLUMN", help="The column of the verdicts in those files.")
@read_option
@column_options
@click.option("--level", metavar="LEVEL", help="For a table: nominal, ordinal, interval or ratio.")
@rating_table_options
@json_option
def judges(
    path: Paths, files: tuple[Path, ...], full: bool, as_json: bool, read_options: RatingTableOptions, **rest: Any
) -> None:
    """Test whether an LLM judge can replace a rater, or how often an automatic verdict is wrong."""
    test_options = {key: rest.pop(key) for key in ("question", "epsilon", "unparsable", "rate_of", "random_sample")}
    own = key_values("--own", rest.pop("own"))
    spellings = key_values("--read", rest.pop("spellings"))
    column = rest.pop("verdict_column")
    level = rest.pop("level")
    by_tag = bool(rest.pop("by"))
    names = rest.pop("names")
    key = rest.pop("metadata")
    passing = rest.pop("passing")
    if passing and not key:
        raise click.UsageError("--passing is for an automatic verdict. Name it with --metadata.")
    if key and (files or own or test_options["unparsable"] or test_options["rate_of"]):
        raise click.UsageError("--verdicts, --own, --unparsable and --rate-of are not for --metadata. Leave them out.")
    if (column or spellings) and not files:
        raise click.UsageError("--verdict-column and --read are for a file of verdicts. Name it with --verdicts.")
    analysis = analysis_of(path, rest, level, read_options, names)
    judging = analysis.judges
    for file in files:
        judging = judging.with_verdicts(file, columns={"value": column} if column else None, spellings=spellings)
    for note in judging.notes[len(analysis.notes) :]:
        printing.say(note, aside=True)
    if key:
        wanted = {name: test_options[name] for name in ("question", "epsilon", "random_sample")}
        judged = judging.report_on_metadata(key, passing=passing, **wanted)
    else:
        judged = judging.report(own=own, **test_options)
    if as_json:
        printing.as_json(
            {"judges": as_plain(judged.reports), "notes": judged.notes} | how_read(analysis, judging.notes)
        )
        return
    questions = list(dict.fromkeys(report.question for report in judged.reports))
    for question in questions:
        if len(questions) > 1:
            printing.say(f"\nQuestion: {question}")
        reports = [report for report in judged.reports if report.question == question]
        _print_question(reports, full=full)
        _print_tags(reports, wanted=by_tag)
    for note in judged.notes:
        printing.say(note)
    offer = judging.offer()
    if offer.metadata and not key:
        printing.say(
            f"To see how often an automatic verdict is wrong, name it with --metadata: {', '.join(offer.metadata)}."
        )
    if not (offer.judges or key):
        printing.say(
            "A study takes verdicts by `import --judge` or `packet --judge`; a table by --verdicts or --judge."
        )
