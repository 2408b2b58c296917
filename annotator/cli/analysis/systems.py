"""Commands for ranking the systems."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from annotator.cli import printing
from annotator.cli.analysis.judges import passing_option
from annotator.cli.options import (
    F,
    Paths,
    analysis_of,
    column_options,
    command,
    how_read,
    is_study,
    json_option,
    rating_table_options,
    ratings_argument,
)
from annotator.lead.analysis.systems import views
from annotator.lead.analysis.systems.records import (
    FEW_PAIRS,
    Basis,
    OutputScore,
    Slice,
    SystemDifference,
    SystemRanking,
)
from annotator.lead.analysis.systems.score_records import SETTINGS, Metric
from annotator.model import intervals
from annotator.model.sources import RatingTableOptions

_METRICS = f"For comparisons: bradley-terry, win-rate or lead. Otherwise: {', '.join(Metric)}."


def _score_options(function: F) -> F:
    for setting in reversed(SETTINGS.values()):
        function = click.option(
            f"--{setting.name}", metavar=setting.metavar, help=_METRICS if setting.name == "metric" else setting.help
        )(function)
    return function


def _print_scores(ranking: SystemRanking) -> None:
    columns = [
        *views.score_columns(ranking),
        ("What is missing", [system.missing_text for system in ranking.systems]),
        ("Note", [f"{system.note} {system.configured}".strip() for system in ranking.systems]),
    ]
    shown = {title: cells for title, cells in columns if any(cells)}
    printing.say(f"{ranking.summary}\n")
    if shown:
        printing.table(list(shown), zip(*shown.values(), strict=True))
        printing.say("")
    for line in filter(None, (ranking.basis, *ranking.notes)):
        printing.say(line)
    if rates := ranking.pass_rates:
        titles, cells = zip(*views.pass_rate_columns(rates), strict=True)
        printing.say("")
        printing.table(titles, zip(*cells, strict=True))
        printing.say("\n".join([rates.basis, *rates.notes]))
    if breakdown := ranking.breakdown:
        titles, cells = zip(*views.breakdown_columns(breakdown), strict=True)
        printing.say("")
        printing.table(titles, zip(*cells, strict=True))
        printing.say(breakdown.basis)


def _print_outputs(ranking: SystemRanking, outputs: Sequence[OutputScore]) -> None:
    columns = {
        "Item": [output.item for output in outputs],
        "System": [output.system for output in outputs],
        "Run": [output.run for output in outputs],
        ranking.measure.title: [ranking.measure.text(output.score) for output in outputs],
        "Parts": [f"{output.parts:,}" for output in outputs],
        "Note": [output.note for output in outputs],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    printing.say("")
    printing.table(list(shown), zip(*shown.values(), strict=True))


def _print_differences(ranking: SystemRanking, pairs: Sequence[SystemDifference]) -> None:
    columns = dict(views.difference_columns(ranking, pairs))
    printing.say("")
    printing.table(list(columns), zip(*columns.values(), strict=True))
    printing.say(" ".join(views.difference_notes(ranking, pairs)))


def _print_head_to_head(ranking: SystemRanking) -> None:
    places = {system.name: place for place, system in enumerate(ranking.systems)}
    records = [record for record in ranking.head_to_head if places[record.system] < places[record.opponent]]
    records.sort(key=lambda record: (places[record.system], places[record.opponent]))
    rows = (
        (
            record.system,
            record.opponent,
            record.wins,
            record.ties,
            record.losses,
            record.items,
            f"{record.win_rate:.1%}",
            intervals.span(record.interval, ".1%") or "–",
        )
        for record in records
    )
    printing.say("")
    printing.table(("System", "Opponent", "Won", "Tied", "Lost", "Items", "Win rate", "95% interval"), rows)


def _print(ranking: SystemRanking, slices: Sequence[Slice], by: str | None, *, pairs: bool) -> None:
    if ranking.question:
        printing.say(f"{ranking.question}: {ranking.measure.title}. {ranking.measure.meaning}")
    _print_scores(ranking)
    for effect in filter(None, (ranking.slot, *ranking.style)):
        printing.say(effect.sentence)
    if ranking.differences and (pairs or len(ranking.differences) <= FEW_PAIRS):
        _print_differences(ranking, ranking.differences)
    if pairs and ranking.head_to_head:
        _print_head_to_head(ranking)
    for part in slices:
        printing.say(f"\n{by} = {part.value}")
        if part.ranking:
            _print_scores(part.ranking)
        else:
            printing.say(part.note)


@command(
    "annotator rank answers.study --style --by topic\n"
    "annotator rank agents.study --for reward\n"
    "annotator rank rubric.study --score all --by tag\n"
    "annotator rank votes.csv --item prompt --json"
)
@ratings_argument()
@click.option(
    "--for", "asked", metavar="QUESTION", help="The question to rank on, or an automatic verdict such as reward."
)
@passing_option
@click.option(
    "--on", type=click.Choice([basis.value for basis in Basis]), help="Rank on planned judgments, or on final labels."
)
@click.option("--keep-excluded", is_flag=True, help="Count the judgments of excluded items too.")
@click.option("--style", is_flag=True, help="For comparisons: hold length and formatting equal.")
@click.option("--baseline", metavar="SYSTEM", help="For comparisons: win rates against this system alone.")
@_score_options
@click.option(
    "--by",
    metavar="KEY",
    help="Also rank each slice, by this metadata of the items or the outputs. For parts, `tag` slices by their tags, "
    "and `id` gives each output's score.",
)
@click.option("--pairs", is_flag=True, help="Print every difference, and the direct comparisons.")
@column_options
@click.option("--question", metavar="COLUMN", help="The column that says which question a row answers.")
@click.option("--level", metavar="LEVEL", help="nominal, ordinal, interval or ratio; for rankings kendall.")
@rating_table_options
@json_option
def rank(
    path: Paths,
    asked: str | None,
    by: str | None,
    pairs: bool,
    level: str | None,
    read_options: RatingTableOptions,
    as_json: bool,
    **rest: Any,
) -> None:
    """Rank the systems, and say which differences are significant. With several runs, give pass@k and pass^k."""
    options = {name: rest.pop(name) for name in ("on", "keep_excluded", "style", "baseline", "passing", *SETTINGS)}
    if is_study(path):  # It has no columns, so this can only mean the question itself.
        asked = rest.pop("question") or asked
    analysis = analysis_of(path, rest, level, read_options)
    systems = analysis.systems
    ranking = systems.ranking(asked, **options)
    screened = systems.screened(asked, **options)
    by_output = bool(ranking.part) and by == "id"
    outputs = systems.each_output(asked, **options) if by_output else []
    slices = systems.slices(by, asked, **options) if by and not by_output else ()
    if others := [name for name in systems.questions() if not asked and name != ranking.question]:
        printing.say(f"Ranked on {ranking.question}. --for chooses another question: {', '.join(others)}.", aside=True)
    if not asked and (verdicts := systems.verdicts()):
        printing.say(f"To rank by an automatic verdict, name it with --for: {', '.join(verdicts)}.", aside=True)
    if as_json:
        sliced = [
            {"value": part.value, "note": part.note, "ranking": part.ranking and systems.as_json(part.ranking)}
            for part in slices
        ]
        further = {"screened": screened, "slices": sliced}
        listed = {"outputs": list(map(asdict, outputs))} if by_output else {}
        printing.as_json(systems.as_json(ranking) | further | listed | how_read(analysis))
        return
    _print(ranking, slices, by, pairs=pairs)
    if outputs:
        _print_outputs(ranking, outputs)
    for rater, why in screened.items():
        printing.say(f"Screened out: {rater}, {why}")
