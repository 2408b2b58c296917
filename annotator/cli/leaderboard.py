"""Commands for placing a system among the others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator.base.words import count, duration
from annotator.cli import printing
from annotator.cli.options import F, command, json_option, open_study, study_argument
from annotator.study import Study

if TYPE_CHECKING:
    from annotator.lead.leaderboard.records import Placement, PlacementPreview, ScoreProgress


_PLACEMENT_OPTIONS: tuple[Callable[[Any], Any], ...] = (
    click.option("--compare", metavar="SYSTEM", help="Place this system among the others, in batches."),
    click.option("--budget", type=int, metavar="N", help="The most judgments for it, with its earlier batches."),
    click.option("--opponents", metavar="NAMES", help="Comma-separated. The default is every system not retired."),
    click.option(
        "--margin",
        type=float,
        help="Settle a comparison that is this close: 5 is a win rate of 45% to 55%. For scales, in the score's units.",
    ),
    click.option("--question", metavar="NAME", help="The question that decides, if not the one that `rank` takes."),
    click.option("--mix", type=float, metavar="SHARE", help="The share of a batch that shows only older systems."),
    click.option("--batch-size", type=int, metavar="N", help="Judgments in a batch. The default is about budget / 4."),
    click.option(
        "--automatic/--no-automatic", default=None, help="Let batches follow after a hub's sync or a watched folder."
    ),
    click.option("--dry-run", is_flag=True, help="Show what --compare would cost, and give out nothing."),
)


def placement_options(function: F) -> F:
    """Add the options of `assign --compare` to a command."""
    for option in reversed(_PLACEMENT_OPTIONS):
        option(function)
    return function


def print_preview(preview: PlacementPreview) -> None:
    """Print what a placement would cost, and where its first batch would go."""
    printing.say(preview)
    if preview.judgments:
        batch = preview.first_batch
        rows = [(row.name, row.finding_text, row.next_batch_text) for row in preview.opponents]
        other_pairs = 0 if batch.alone else batch.mixed_in - batch.repeats
        rest = {f"{preview.system} itself": batch.alone, "Other pairs": other_pairs, "Repeats": batch.repeats}
        rows += [(name, "", f"{number:,}") for name, number in rest.items() if number]
        printing.table(("Opponent", "Finding", "Batch"), rows)
    printing.say("Nothing was given out.")


def _print_placement(placement: Placement) -> None:
    printing.say(f"{placement.headline}\n{placement.detail}")
    measure = placement.measure
    has_meetings = any(row.wins is not None for row in placement.opponents)
    printing.table(
        ("Opponent", *["Wins, ties, losses"] * has_meetings, "Difference", "Interval", "Finding", "Next batch"),
        (
            (
                row.name,
                *[row.record_text] * has_meetings,
                measure.text(row.difference),
                measure.span(row.interval),
                row.finding_text,
                row.next_batch_text,
            )
            for row in placement.opponents
        ),
    )
    batch = placement.next_batch
    if batch.judgments:
        size = f"{count(batch.judgments, 'judgment')}, about {duration(batch.hours * 3600)}"
        printing.say(f"The next batch would have {size}. {batch.note}".rstrip())
    if placement.can_continue:
        printing.say("`annotator leaderboard --next` gives it out.")
    printing.say("")


def _print_progress(progress: ScoreProgress) -> None:
    if not progress.systems:
        printing.say("No question of this study ranks systems.")
        return
    measure = progress.measure
    has_groups = len({point.group for point in progress.systems if point.score is not None}) > 1
    rows = []
    for point in progress.systems:
        notes = {"retired": point.retired, "no work yet": point.waiting, f"group {point.group}": has_groups}
        note = ", ".join(words for words, applies in notes.items() if applies)
        rows.append((point.system, measure.text(point.score), measure.span(point.interval), point.judgments, note))
    printing.table(("In the order added", measure.title, "95% interval", "Judgments", ""), rows)
    if has_groups:
        printing.say("Scores compare only within a group.")


def _as_json(record: Placement | ScoreProgress) -> dict[str, Any]:
    return asdict(record) | {"measure": record.measure.name}


def _show(study: Study, question: str | None, *, as_json: bool) -> None:
    board = study.leaderboard
    placements = board.placements()
    progress = None if board.hidden else board.progress(question)
    if as_json:
        printing.as_json(
            {
                "placements": [_as_json(placement) for placement in placements],
                "progress": progress and _as_json(progress),
                "waiting": board.waiting,
                "retired": board.retired,
            }
        )
        return
    for placement in placements:
        _print_placement(placement)
    if progress:
        _print_progress(progress)
    else:
        printing.say("Scores are hidden until the study is closed.")
    for system in board.waiting:
        printing.say(f"{system} has no work yet. `annotator assign --compare` places it within a budget.")


@command(
    "annotator leaderboard answers.study\n"
    "annotator leaderboard answers.study --next\n"
    "annotator leaderboard answers.study --retire model-a"
)
@study_argument
@click.option("--next", "give_next", is_flag=True, help="Give out the next batch of each placement that is ready.")
@click.option("--system", metavar="SYSTEM", help="With --next, only this system's batch.")
@click.option("--stop", metavar="SYSTEM", help="Give out no more batches for this system.")
@click.option("--retire", metavar="SYSTEM", help="Keep this system out of new work. It keeps its place.")
@click.option("--reinstate", metavar="SYSTEM", help="Undo --retire.")
@click.option("--question", metavar="NAME", help="The question whose scores are listed.")
@json_option
def leaderboard(
    path: Path,
    give_next: bool,
    system: str | None,
    stop: str | None,
    retire: str | None,
    reinstate: str | None,
    question: str | None,
    as_json: bool,
) -> None:
    """Show what is settled about new systems, and give out the next batch."""
    if give_next + sum(name is not None for name in (stop, retire, reinstate)) > 1:
        raise click.UsageError("Give only one of --next, --stop, --retire and --reinstate.")
    if system is not None and not give_next:
        raise click.UsageError("--system says whose batch to give out. Add --next, or leave it out.")
    with open_study(path) as study:
        board = study.leaderboard
        done = ""
        if give_next:
            done = str(board.next_batch(system))
        elif stop is not None:
            done = board.stop(stop)
        elif retire is not None:
            done = board.retire(retire)
        elif reinstate is not None:
            done = board.reinstate(reinstate)
        if done:
            printing.say(done, aside=as_json)
        if as_json or not done:
            _show(study, question, as_json=as_json)
