"""Commands for the raters."""

from collections.abc import Sequence
from pathlib import Path

import click

from annotator.base.words import count, duration
from annotator.cli import printing
from annotator.cli.options import command, json_option, open_study, study_argument
from annotator.lead.raters.records import LEVEL, AsideCategory, RaterFigure, RaterReport, RaterTrait
from annotator.model import intervals
from annotator.model.results import RaterProgress

rater_argument = click.argument("rater", metavar="RATER")


def _standing(progress: RaterProgress) -> str:
    if progress.set_aside:
        return "set aside"
    if not progress.active:
        return "not on the team"
    return "below the pass mark" if progress.practice.failed else "on the team"


def _hits(report: RaterReport, trait: RaterTrait) -> str:
    hits, answers = report.total(trait)
    return f"{hits:,} / {answers:,}" if answers else ""


def _print_all(reports: Sequence[RaterReport]) -> None:
    printing.table(
        ("Rater", "Done", "Skipped", "Median time", "Gold", "Repeats", "Standing", "Warnings"),
        (
            (
                report.name,
                f"{report.progress.done:,} / {report.progress.tasks:,}",
                report.progress.skipped,
                report.progress.median_seconds and duration(report.progress.median_seconds),
                _hits(report, RaterTrait.GOLD),
                _hits(report, RaterTrait.CONSISTENCY),
                _standing(report.progress),
                "; ".join(dict.fromkeys(figure.headline for figure in report.warnings)),
            )
            for report in reports
        ),
    )


def _figure_row(figure: RaterFigure) -> tuple[object, ...]:
    written = figure.measured.written
    return (
        figure.question,
        figure.title,
        written(figure.value),
        intervals.span(figure.interval, written),
        f"{figure.count:,}",
        None if figure.against is None else written(figure.against),
        "warning" if figure.warning else "",
    )


def _print_rater(report: RaterReport) -> None:
    progress = report.progress
    practice = progress.practice
    printing.say(
        f"{report.name}: {progress.done:,} of {count(progress.tasks, 'task')} done, {progress.skipped:,} skipped."
    )
    printing.say(f"Set aside: {progress.set_aside}" if progress.set_aside else f"{_standing(progress).capitalize()}.")
    if practice.total:
        mark = "admitted by the lead" if progress.admitted else f"the pass mark is {practice.pass_mark:.0%}"
        printing.say(f"Practice: {practice.right} right of {practice.done} done, out of {practice.total}; {mark}.")
    if report.signs:
        printing.say("")
        printing.table(
            ("Question", "Figure", "Value", "95% interval", "Answers", "Against", ""), map(_figure_row, report.signs)
        )
    for figure in report.warnings:
        more = f" and {len(figure.items) - 10:,} more, which --json lists" if figure.items[10:] else ""
        printing.say(f"\n{figure.headline} (adjusted p = {figure.p:.1g}). Items: {', '.join(figure.items[:10])}{more}.")
    if report.note:
        printing.say(f"\n{report.note}")


@command("annotator raters answers.study\nannotator raters answers.study --show r1 --json")
@study_argument
@click.option("--show", metavar="RATER", help="Print one rater in full, with the items behind each figure.")
@json_option
def raters(path: Path, show: str | None, as_json: bool) -> None:
    """Show each rater's progress, accuracy, habits and warnings."""
    with open_study(path) as study:
        reports = study.panel.reports() if show is None else [study.panel.report(show)]
    tests = reports[0].tests if reports else 0
    if as_json:
        rows = []
        for report in reports:
            figures = [figure.as_row() | ({} if show or figure.warning else {"items": None}) for figure in report.signs]
            rows.append(report.as_row() | {"figures": figures, "left_out": report.left_out})
        printing.as_json({"raters": rows, "tests": tests})
        return
    if not reports:
        printing.say("No one is rating yet. Name the raters with `annotator assign --raters`.")
    elif show is None:
        _print_all(reports)
    else:
        _print_rater(reports[0])
    if tests:
        printing.say(f"\nOver all {count(tests, 'test')}, the chance of any false warning is held to {LEVEL:.0%}.")


@command(
    'annotator set-aside answers.study r3 --reason "Answers at random." --category quality\n'
    "annotator set-aside answers.study r3 --undo",
    "set-aside",
)
@study_argument
@rater_argument
@click.option("--reason", default="", help="The reason. The reason. It stays in the history, and is never published.")
@click.option(
    "--category",
    type=click.Choice([category.value for category in AsideCategory]),
    default=AsideCategory.UNSPECIFIED.value,
    help="What the report says in place of the reason.",
)
@click.option("--undo", is_flag=True, help="Take the rater back.")
def set_aside(path: Path, rater: str, reason: str, category: str, undo: bool) -> None:
    """Leave a rater's judgments out of figures and labels, and offer their tasks to others."""
    with open_study(path) as study:
        if undo:
            message = f"Took {rater} back. {study.panel.take_back(rater)}"
        else:
            message = f"Set {rater} aside. {study.panel.set_aside(rater, reason=reason, category=category)}"
    printing.say(message)


@command("annotator admit answers.study r3")
@study_argument
@rater_argument
def admit(path: Path, rater: str) -> None:
    """Let a rater go on, whatever they scored in practice."""
    with open_study(path) as study:
        printing.say(f"Admitted {rater}. {study.panel.admit(rater)} Send them a fresh packet.")
