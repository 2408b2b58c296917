"""Commands for the plan and the guideline."""

from __future__ import annotations

from difflib import unified_diff
from pathlib import Path

import click

from annotator.base.words import count, duration
from annotator.cli import printing
from annotator.cli.options import PATH, command, json_option, open_study, study_argument

_POSITIVE = click.FloatRange(0, 1e6, min_open=True)


@command("annotator plan answers.study --team 4\nannotator plan answers.study --team 4 --fit-hours 3")
@study_argument
@click.option(
    "--team", type=click.IntRange(1), metavar="NUMBER", help="The number of raters, if they are not named yet."
)
@click.option("--seconds", type=_POSITIVE, help="Seconds per task. The default is estimated from its length.")
@click.option("--fit-hours", type=_POSITIVE, metavar="HOURS", help="Change the plan to fit this many hours per rater.")
@json_option
def plan(path: Path, team: int | None, seconds: float | None, fit_hours: float | None, as_json: bool) -> None:
    """Show the work that the plan needs."""
    with open_study(path) as study:
        workload = study.plan(team=team, seconds=seconds, fit_hours=fit_hours)
        noun = study.form.unit_noun
    if as_json:
        keys = ("items", "units", "judgments", "raters", "seconds_each", "judgments_per_rater", "hours_per_rater")
        printing.as_json({key: getattr(workload, key) for key in keys})
    else:
        units = "" if noun == "item" else f", {count(workload.units, noun)}"
        printing.say(
            f"{count(workload.items, 'item')}{units}, {count(workload.judgments, 'judgment')}. "
            f"Each of {count(workload.raters, 'rater')} has {workload.judgments_per_rater:,}: "
            f"about {duration(workload.hours_per_rater * 3600)}, at {duration(workload.seconds_each)} a task."
        )


@command("annotator guideline answers.study --publish guideline.md\nannotator guideline answers.study --since 1")
@study_argument
@click.option("--publish", type=PATH, metavar="FILE", help="Publish this Markdown file as the next version.")
@click.option("--version", "number", type=int, help="Print this version, and not the latest.")
@click.option("--since", type=int, metavar="VERSION", help="Print only what changed since this version.")
@click.option("--outline", is_flag=True, help="Print a guideline to fill in, from the study's questions and labels.")
@click.option("--add-labels", is_flag=True, help="Print the guideline with a section for each label that it lacks.")
def guideline(
    path: Path, publish: Path | None, number: int | None, since: int | None, outline: bool, add_labels: bool
) -> None:
    """Print, compare or publish the guideline."""
    from annotator.tables import guideline_outline

    if (outline or add_labels) and sum([outline, add_labels, bool(publish), number is not None, since is not None]) > 1:
        raise click.UsageError("Give --outline or --add-labels alone. Fill in what it prints, then --publish that.")
    with open_study(path) as study:
        if outline or add_labels:
            printing.say((study.guideline_outline() if outline else study.guideline_with_labels()).rstrip("\n"))
            return
        if publish:
            printing.say(
                f"The guideline is at version {study.publish_guideline(publish)}. Raters get it in their next packet."
            )
            if left := guideline_outline.count_placeholders(publish.read_text(encoding="utf-8", errors="replace")):
                printing.say(f"Left out {count(left, 'unfilled placeholder')}.", aside=True)
            for finding in study.checks.of_guideline():
                printing.say(finding.message, aside=True)
            return
        texts = {edition.version: edition.text for edition in study.guidelines()}
    number = max(texts) if number is None else number
    if not {number, since} <= {*texts, None}:
        raise click.UsageError(f"{path} has versions 1 to {max(texts)} of its guideline. Name one of those.")
    if since is None:
        printing.say(texts[number].rstrip("\n"))
    else:
        lines = unified_diff(
            texts[since].splitlines(), texts[number].splitlines(), f"version {since}", f"version {number}", lineterm=""
        )
        printing.say("\n".join(lines) or "Nothing changed.")
