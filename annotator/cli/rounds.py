"""Commands for a pilot and further rounds."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from annotator.base.words import count, duration
from annotator.cli import printing
from annotator.cli.options import command, json_option, open_study, study_argument
from annotator.lead.analysis.agreement.views import reading_cell, units_cell
from annotator.lead.rounds import views
from annotator.lead.rounds.records import PILOT_ITEMS, PRECISION, Round, VersionAgreement
from annotator.model.cases import Cause
from annotator.model.results import Agreement

_PRECISION = "Half the width that alpha's 95% interval should have."


def _print_result(result: Any, as_json: bool) -> None:
    if as_json:
        printing.as_json(asdict(result))
    else:
        printing.say(result)


@command("annotator pilot answers.study --items 40 --raters r1,r2,r3")
@study_argument
@click.option(
    "--items", type=click.IntRange(1), default=PILOT_ITEMS, show_default=True, help="The number of items in the sample."
)
@click.option("--raters", metavar="NAMES", help="The whole team, comma-separated, if it is not named yet.")
@json_option
def pilot(path: Path, items: int, raters: str | None, as_json: bool) -> None:
    """Give out a small seeded sample first."""
    with open_study(path) as study:
        _print_result(study.rounds.pilot(items, raters), as_json)


@command("annotator forecast answers.study --precision 0.05")
@study_argument
@click.option("--precision", type=float, default=PRECISION, show_default=True, help=_PRECISION)
@json_option
def forecast(path: Path, precision: float, as_json: bool) -> None:
    """Say how many more items and hours a precision of alpha needs."""
    with open_study(path) as study:
        outlook = study.rounds.forecast(precision)
        noun = study.form.unit_noun
    if as_json:
        printing.as_json(asdict(outlook) | {"note": str(outlook)})
        return
    printing.say(
        f"Given out: {outlook.given:,} of {count(outlook.items, 'item')}. Back: {outlook.back:,}.\n{outlook}\n"
    )
    more_units = () if noun == "item" else (f"More {noun}s",)
    printing.table(
        ("Question", "Alpha", "Reading", "Rated twice", "Precision", "More items", *more_units, "With all items"),
        (
            (
                need.agreement.name,
                views.headline_cell(need.agreement),
                reading_cell(need.agreement),
                units_cell(need.agreement),
                need.precision and f"±{need.precision:.3f}",
                need.more_items,
                *([need.more_units] if more_units else []),
                need.with_all and f"±{need.with_all:.3f}",
            )
            for need in outlook.questions
            if not need.agreement.comment
        ),
    )
    if outlook.more_items and outlook.hours:
        printing.say("")
        printing.table(
            ("Rater", "More tasks", "Mean time", "Tasks timed", "Hours"),
            (
                (
                    load.rater,
                    f"{load.tasks:,}",
                    duration(load.seconds_each or 0),
                    f"{load.timed:,}",
                    f"{load.hours:.1f}",
                )
                for load in outlook.raters
            ),
        )
    for need in outlook.questions:
        if need.note:
            printing.say(f"\n{need.agreement.name}: {need.note}")


@command("annotator extend answers.study --precision 0.05\nannotator extend answers.study --all")
@study_argument
@click.option("--precision", type=float, help=f"Add the items that this precision needs. {_PRECISION}")
@click.option("--items", type=click.IntRange(1), help="Add this many items.")
@click.option("--all", "everything", is_flag=True, help="Add all remaining items.")
@json_option
def extend(path: Path, precision: float | None, items: int | None, everything: bool, as_json: bool) -> None:
    """Give out more items after a pilot."""
    if (precision is not None) + (items is not None) + everything != 1:
        raise click.UsageError("Say how far, with one of --precision, --items and --all.")
    with open_study(path) as study:
        _print_result(study.rounds.extend(items, precision=precision), as_json)


@command(
    "annotator resend answers.study --earlier --sample 40 --dry-run\n"
    'annotator resend answers.study --question better --answers "a winner against a tie"'
)
@study_argument
@click.option("--earlier", is_flag=True, help="What was judged under an earlier guideline version.")
@click.option("--changed", is_flag=True, help="What was judged before the questions or their labels changed.")
@click.option(
    "--label",
    "labels",
    metavar="LABEL",
    multiple=True,
    help="What a rater or a ruling gave this label.",
)
@click.option("--disputed", is_flag=True, help="What raters disagree on.")
@click.option("--question", metavar="NAME", help="What has a disagreement on this question.")
@click.option("--answers", metavar="PAIR", help='What has this disagreement, as in "cat against dog" or cat,dog.')
@click.option(
    "--cause",
    type=click.Choice([choice.value for choice in Cause]),
    help="The cases that were decided with this cause.",
)
@click.option(
    "--item", "items", metavar="ID", multiple=True, help="All that was judged of this item. Repeat it for more."
)
@click.option("--sample", type=click.IntRange(1), metavar="ITEMS", help="A seeded sample of the items that are left.")
@click.option("--reason", default="", help="The reason, for the history. Raters do not see it.")
@click.option("--dry-run", is_flag=True, help="Count, and change nothing.")
@json_option
def resend(path: Path, question: str | None, reason: str, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Send items, outputs or comparisons out again, as a new round. They must meet every option given."""
    choice: Any = {key: value for key, value in options.items() if value}
    if question:
        choice["disputed"] = question
    if not choice:
        raise click.UsageError("Say what goes again, as with --earlier, --disputed, --cause or --item.")
    with open_study(path) as study:
        if dry_run:
            _print_result(study.rounds.preview(**choice), as_json)
            return
        sent = study.rounds.send_again(reason=reason, **choice)
    _print_result(sent, as_json)
    if not as_json:
        for remark in (*sent.selection.held, *sent.selection.notes):
            printing.say(remark)


def _print_notes(figures: Sequence[tuple[str, Agreement]]) -> None:
    for name, agreement in figures:
        if agreement.note and not agreement.comment:
            printing.say(f"{agreement.name}, {name}: {agreement.note}")


def _print_versions(versions: Sequence[VersionAgreement]) -> None:
    table = views.by_version(versions)
    printing.table(table.header, table.rows)
    for version in versions:
        guideline, round_title = views.version_cells(version)
        _print_notes([(f"version {guideline}, round {round_title}", agreement) for agreement in version.questions])


def _print_round(later: Round, unit_noun: str) -> None:
    counts = f"{count(later.units, unit_noun)}, {later.waiting:,} still out"
    origin = f"sent under version {later.guideline}" if later.guideline else "imported"
    printing.say(f"\nRound {later.round}, {origin}: {counts}. {later.reason}".rstrip())
    table = views.changes([later])
    printing.table(table.header, table.rows)
    for note in later.notes:
        printing.say(note)
    for change in later.questions:
        _print_notes([(f"round {later.round - 1}", change.before), (f"round {later.round}", change.after)])


@command("annotator rounds answers.study")
@study_argument
@json_option
def rounds(path: Path, as_json: bool) -> None:
    """Show agreement for each guideline version, and each round beside the one before."""
    with open_study(path) as study:
        versions = study.rounds.versions()
        later = study.rounds.compare()
        noun = study.form.unit_noun
    if as_json:
        printing.as_json({"versions": list(map(asdict, versions)), "rounds": list(map(asdict, later))})
        return
    if versions:
        _print_versions(versions)
    else:
        printing.say("There are no answers yet.")
    for later_round in later:
        _print_round(later_round, noun)
