"""Commands for a pilot and further rounds."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from annotator.base.words import count, duration
from annotator.cli import printing
from annotator.cli.options import command, json_option, open_study, study_argument
from annotator.lead.rounds.records import PILOT_ITEMS, PRECISION, Round, VersionAgreement
from annotator.model.cases import Cause
from annotator.model.reports import Agreement

_PRECISION = "Half the width that alpha's 95% interval should have."


def _figure(one: Agreement) -> str:
    own = None if one.level.has_alpha else next(iter(one.measures), None)
    value, interval = (own.value, own.interval) if own else (one.alpha, one.interval)
    if value is None:
        return "undefined"
    return (
        (f"{own.name} " if own else "") + f"{value:.3f}" + (" ({:.3f} to {:.3f})".format(*interval) if interval else "")
    )


def _report(result: Any, as_json: bool) -> None:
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
        _report(study.rounds.pilot(items, raters), as_json)


@command("annotator forecast answers.study --precision 0.05")
@study_argument
@click.option("--precision", type=float, default=PRECISION, show_default=True, help=_PRECISION)
@json_option
def forecast(path: Path, precision: float, as_json: bool) -> None:
    """Say how many more items and hours a precision of alpha needs."""
    with open_study(path) as study:
        found = study.rounds.forecast(precision)
    if as_json:
        printing.as_json(asdict(found) | {"note": str(found)})
        return
    printing.say(f"Given out: {found.given:,} of {count(found.items, 'item')}. Back: {found.back:,}.\n{found}\n")
    printing.table(
        ("Question", "Alpha", "Units", "Precision", "More items", "More units", "With all items"),
        (
            (
                one.agreement.name,
                _figure(one.agreement),
                f"{one.agreement.units:,}",
                one.precision and f"±{one.precision:.3f}",
                one.more_items,
                one.more_units,
                one.with_all and f"±{one.with_all:.3f}",
            )
            for one in found.questions
        ),
    )
    if found.more_items and found.hours:
        printing.say("")
        printing.table(
            ("Rater", "More tasks", "Mean time", "Tasks timed", "Hours"),
            (
                (one.rater, f"{one.tasks:,}", duration(one.seconds_each or 0), f"{one.timed:,}", f"{one.hours:.1f}")
                for one in found.raters
            ),
        )
    for need in found.questions:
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
        _report(study.rounds.extend(items, precision=precision), as_json)


@command(
    "annotator resend answers.study --earlier --sample 40 --dry-run\n"
    'annotator resend answers.study --question better --answers "a winner against a tie"'
)
@study_argument
@click.option("--earlier", is_flag=True, help="Units that were judged under an earlier guideline version.")
@click.option("--disputed", is_flag=True, help="Units on which raters disagree.")
@click.option("--question", metavar="NAME", help="Units with a disagreement on this question.")
@click.option("--answers", metavar="PAIR", help='Units with this disagreement, as in "cat against dog" or cat,dog.')
@click.option("--cause", type=click.Choice([one.value for one in Cause]), help="Units that were ruled with this cause.")
@click.option("--item", "items", metavar="ID", multiple=True, help="The units of this item. Repeat it for more.")
@click.option("--sample", type=click.IntRange(1), metavar="ITEMS", help="A seeded sample of the items that are left.")
@click.option("--reason", default="", help="The reason, for the history. Raters do not see it.")
@click.option("--dry-run", is_flag=True, help="Count, and change nothing.")
@json_option
def resend(path: Path, question: str | None, reason: str, dry_run: bool, as_json: bool, **options: Any) -> None:
    """Send units out again, as a new round. They must meet every option that is given."""
    choice: Any = {key: value for key, value in options.items() if value} | ({"disputed": question} if question else {})
    if not choice:
        raise click.UsageError("Say which units go again, as with --earlier, --disputed, --cause or --item.")
    with open_study(path) as study:
        if dry_run:
            _report(study.rounds.preview(**choice), as_json)
            return
        sent = study.rounds.send_again(reason=reason, **choice)
    _report(sent, as_json)
    for remark in () if as_json else (*sent.selection.held, *sent.selection.notes):
        printing.say(remark)


def _notes(figures: Sequence[tuple[str, Agreement]]) -> None:
    for name, one in figures:
        if one.note:
            printing.say(f"{one.name}, {name}: {one.note}")


def _print_versions(versions: Sequence[VersionAgreement]) -> None:
    rows = [
        (one.guideline or "unknown", f"{one.round}" + " (picked units)" * (not one.fair), figure)
        for one in versions
        for figure in one.questions
    ]
    printing.table(
        ("Version", "Round", "Question", "Alpha", "Units", "Judgments"),
        ((*key, one.name, _figure(one), f"{one.units:,}", f"{one.judgments:,}") for *key, one in rows),
    )
    _notes([(f"version {version}, round {nth}", one) for version, nth, one in rows])


def _print_round(found: Round) -> None:
    counts = f"{count(found.units, 'unit')}, {found.waiting:,} still out"
    origin = f"sent under version {found.guideline}" if found.guideline else "imported"
    printing.say(f"\nRound {found.round}, {origin}: {counts}. {found.reason}".rstrip())
    printing.table(
        ("Question", "Units in both", f"Round {found.round - 1}", f"Round {found.round}", "Change"),
        (
            (
                one.after.name,
                f"{one.after.units:,}",
                _figure(one.before),
                _figure(one.after),
                "{:+.3f} ({:+.3f} to {:+.3f})".format(one.difference or 0, *one.interval)
                if one.interval
                else "not given",
            )
            for one in found.questions
        ),
    )
    for note in found.notes:
        printing.say(note)
    for one in found.questions:
        _notes([(f"round {found.round - 1}", one.before), (f"round {found.round}", one.after)])


@command("annotator rounds answers.study")
@study_argument
@json_option
def rounds(path: Path, as_json: bool) -> None:
    """Show agreement for each guideline version, and each round beside the one before."""
    with open_study(path) as study:
        versions = study.rounds.versions()
        later = study.rounds.compare()
    if as_json:
        printing.as_json({"versions": list(map(asdict, versions)), "rounds": list(map(asdict, later))})
        return
    if versions:
        _print_versions(versions)
    else:
        printing.say("There are no answers yet.")
    for one in later:
        _print_round(one)


COMMANDS = (pilot, forecast, extend, resend, rounds)
