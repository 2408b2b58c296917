"""Commands for ranking the systems."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from annotator.cli import printing
from annotator.cli.options import PATH, F, analysis_of, column_options, command, is_study, json_option, table_options
from annotator.lead.analysis.systems.records import FEW_PAIRS, Basis, Slice, SystemDifference, SystemRanking
from annotator.lead.analysis.systems.score_records import SETTINGS, Metric
from annotator.model.sources import ReadOptions

_METRICS = f"For comparisons: bradley-terry, win-rate or lead. Otherwise: {', '.join(Metric)}."


def _score_options(function: F) -> F:
    for one in reversed(SETTINGS.values()):
        function = click.option(
            f"--{one.name}", metavar=one.metavar, help=_METRICS if one.name == "metric" else one.help
        )(function)
    return function


def _print_scores(found: SystemRanking) -> None:
    measure = found.measure
    grouped = any(one.group > 1 for one in found.systems)
    lacking = any(one.missing_share for one in found.systems)
    columns: dict[str, list[object]] = {
        "Group": [one.group if grouped and one.rank else "" for one in found.systems],
        "Rank": [one.rank or "–" for one in found.systems],
        "Could be": [one.rank_range for one in found.systems],
        "System": [one.name for one in found.systems],
        measure.title: [measure.text(one.score) for one in found.systems],
        "95% interval": [measure.span(one.interval) for one in found.systems],
        **{more.title: [more.text(one.figures.get(more.name)) for one in found.systems] for more in found.figures},
        "Items": [f"{one.items:,}" for one in found.systems],
        found.method.on.capitalize(): [f"{one.judgments:,}" for one in found.systems],
        "Missing": [one.missing_percent if lacking else "" for one in found.systems],
        "Why": [one.missing_text for one in found.systems],
        "Note": [f"{one.note} {one.configured}".strip() for one in found.systems],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    printing.say(f"{found.summary}\n")
    if shown:
        printing.table(list(shown), zip(*shown.values(), strict=True))
        printing.say("")
    for line in filter(None, (found.basis, *found.notes)):
        printing.say(line)


def _print_differences(found: SystemRanking, pairs: Sequence[SystemDifference]) -> None:
    measure = found.measure
    rows = (
        (one.better, one.worse, measure.text(one.difference), measure.span(one.interval), one.p_text, one.verdict)
        for one in pairs
    )
    printing.say("")
    printing.table(("System", "Ahead of", "By", "Joint 95% interval", "Corrected p", "Verdict"), rows)


def _print_meetings(found: SystemRanking) -> None:
    order = {one.name: at for at, one in enumerate(found.systems)}
    met = sorted(found.head_to_head, key=lambda one: (order[one.system], order[one.opponent]))
    rows = (
        (
            *(one.system, one.opponent, one.wins, one.ties, one.losses, one.items, f"{one.win_rate:.1%}"),
            "{:.1%} to {:.1%}".format(*one.interval) if one.interval else "–",
        )
        for one in met
        if order[one.system] < order[one.opponent]
    )
    printing.say("")
    printing.table(("System", "Opponent", "Won", "Tied", "Lost", "Items", "Win rate", "95% interval"), rows)


def _print(found: SystemRanking, parts: Sequence[Slice], by: str | None, *, pairs: bool) -> None:
    if found.question:
        printing.say(f"{found.question}: {found.measure.title}. {found.measure.meaning}")
    _print_scores(found)
    for effect in filter(None, (found.slot, *found.style)):
        printing.say(effect.sentence)
    if found.differences and (pairs or len(found.differences) <= FEW_PAIRS):
        _print_differences(found, found.differences)
    if pairs and found.head_to_head:
        _print_meetings(found)
    for part in parts:
        printing.say(f"\n{by} = {part.value}")
        if part.ranking:
            _print_scores(part.ranking)
        else:
            printing.say(part.note)


@command("annotator rank answers.study --style --by topic\nannotator rank votes.csv --item prompt --json")
@click.argument("path", metavar="STUDY|TABLE", type=PATH)
@click.option("--for", "asked", metavar="QUESTION", help="The question to rank on, where there are several.")
@click.option(
    "--on", type=click.Choice([one.value for one in Basis]), help="Rank on planned judgments, or on final labels."
)
@click.option("--keep-excluded", is_flag=True, help="Count the judgments of excluded items too.")
@click.option("--style", is_flag=True, help="For comparisons: hold length and formatting equal.")
@click.option("--baseline", metavar="SYSTEM", help="For comparisons: win rates against this system alone.")
@_score_options
@click.option("--by", metavar="KEY", help="Also rank each slice of the items, by this metadata.")
@click.option("--pairs", is_flag=True, help="Print every difference, and the direct comparisons.")
@column_options
@click.option("--question", metavar="COLUMN", help="The column that says which question a row answers.")
@click.option("--level", metavar="LEVEL", help="nominal, ordinal, interval or ratio; for rankings kendall.")
@table_options
@json_option
def rank(
    path: Path,
    asked: str | None,
    by: str | None,
    pairs: bool,
    level: str | None,
    how: ReadOptions,
    as_json: bool,
    **rest: Any,
) -> None:
    """Rank the systems, and say which differences are significant."""
    options = {name: rest.pop(name) for name in ("on", "keep_excluded", "style", "baseline", *SETTINGS)}
    if is_study(path):  # It has no columns, so this can only mean the question itself.
        asked = rest.pop("question") or asked
    analysis = analysis_of(path, rest, level, how)
    systems = analysis.systems
    found = systems.ranking(asked, **options)
    screened = systems.screened(asked, **options)
    parts = systems.slices(by, asked, **options) if by else ()
    if others := [name for name in systems.questions() if not asked and name != found.question]:
        printing.say(f"Ranked on {found.question}. --for chooses another question: {', '.join(others)}.", aside=True)
    if as_json:
        sliced = [
            {"value": one.value, "note": one.note, "ranking": one.ranking and systems.as_json(one.ranking)}
            for one in parts
        ]
        taken = {"columns": analysis.columns} if analysis.columns else {}
        printing.as_json(systems.as_json(found) | {"screened": screened, "slices": sliced} | taken)
        return
    _print(found, parts, by, pairs=pairs)
    for rater, why in screened.items():
        printing.say(f"Screened out: {rater}, {why}")


COMMANDS: tuple[click.Command, ...] = (rank,)
