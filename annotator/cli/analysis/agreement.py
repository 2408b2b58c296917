"""Commands for agreement in depth."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from annotator.base.files import replacing
from annotator.cli import printing
from annotator.cli.options import (
    PATH,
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
from annotator.lead.analysis.agreement import views
from annotator.lead.analysis.agreement.records import (
    LEAST,
    TITLES,
    Coefficient,
    DisputedParts,
    InDepth,
    Slices,
    units_title,
)
from annotator.model.charts import Chart, Matrix
from annotator.model.sources import RatingTableOptions

_MOST_LINES = 60
_DIGITS = 4
_MOST_DISPUTED = 15


def _print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if listed := list(rows):
        printing.say("")
        printing.table(header, listed[:_MOST_LINES])
    if len(listed) > _MOST_LINES:
        printing.say(f"And {len(listed) - _MOST_LINES:,} more, which --json gives.")


def _print_figures(
    name: str, statistic: str, units: str, figures: Iterable[Coefficient], *, with_items: bool = False
) -> None:
    rows = []
    for figure in figures:
        items = [f"{len(figure.items):,}"] if with_items else []
        rows.append((figure.name, *views.coefficient_cells(figure, _DIGITS), *items, views.raw_cell(figure.observed)))
    counts = (units, "Items") if with_items else (units,)
    _print_table((name, TITLES[statistic], "95% interval", *counts, "Same answer"), rows)


def _print_disputed(disputed: DisputedParts) -> None:
    printing.say(f"\n{disputed.title}. {disputed.caption}")
    rows = (
        (part.text, disputed.split_cell(part), views.ids_cell(part.items)) for part in disputed.parts[:_MOST_DISPUTED]
    )
    _print_table((disputed.noun.capitalize(), "Raters split on", "In items"), rows)
    if len(disputed.parts) > _MOST_DISPUTED:
        printing.say(f"And {len(disputed.parts) - _MOST_DISPUTED:,} more, which --json gives.")


def _print_confusions(matrix: Matrix) -> None:
    def counts(row: int) -> Iterable[str]:
        cells = (matrix.cells.get((row, column)) for column in range(len(matrix.columns)))
        return (f"{cell.value:,}" if cell else "" for cell in cells)

    header = f"{matrix.row_title} ↓ {matrix.column_title} →", *matrix.columns
    _print_table(header, ((name, *counts(row)) for row, name in enumerate(matrix.rows)))


def _print(details: InDepth, sliced: list[Slices], disputed: DisputedParts | None) -> None:
    printing.say(f"{details.question} ({details.level})")
    coefficients = views.coefficients(details.coefficients, _DIGITS)
    _print_table((*coefficients.header[:-1], units_title(details.part_noun)), coefficients.rows)
    _print_figures("Label", "alpha", "Used on", details.labels)
    if details.pairs:
        header = "Rater", "Rater", TITLES[details.pairs[0].figures[0].name], "95% interval", "Rated twice", "Beside it"
        rows = (
            (
                pair.first,
                pair.second,
                *views.coefficient_cells(pair.figures[0], _DIGITS)[:2],
                details.shared_by(pair),
                pair.beside(),
            )
            for pair in details.pairs
        )
        _print_table(header, rows)
    if details.confusion:
        _print_confusions(details.confusion)
    for slicing in sliced:
        figures = slicing.whole, *slicing.slices
        units = units_title(slicing.part_noun)
        _print_figures("Slice", slicing.statistic, units, figures, with_items=bool(slicing.part_noun))
    if disputed:
        _print_disputed(disputed)
    notes = [*details.lacking(), *details.notes, *(note for slicing in sliced for note in slicing.notes)]
    printing.say("\n".join(["", *dict.fromkeys(notes), ""]))


def _json(details: InDepth, sliced: list[Slices], disputed: DisputedParts | None, *, items: bool) -> dict[str, Any]:
    slices = [
        {"by": slicing.by, "statistic": slicing.statistic, **slicing.rows(items=items), "notes": slicing.notes}
        for slicing in sliced
    ]
    rows = details.rows(items=items)
    if disputed:
        rows |= disputed.rows(items=items)
    return {"name": details.question, "level": details.level.value, **rows, "sliced": slices, "notes": details.notes}


def _charts(results: Iterable[tuple[InDepth, list[Slices], DisputedParts | None]]) -> Iterator[tuple[str, Chart]]:
    """Yield every chart with the name of its question."""
    for details, sliced, _ in results:
        for chart in [*details.charts(), *(slicing.chart() for slicing in sliced)]:
            yield details.question, chart


def _save_charts(charts: Iterable[tuple[str, Chart]], folder: Path) -> None:
    from annotator.media.charts import file_name, svg

    for number, (question, chart) in enumerate(charts, 1):
        path = folder / f"{number:02}-{file_name(f'{question} {chart.title}')}.svg"
        with replacing(path) as scratch:
            scratch.write_text(svg(chart), encoding="utf-8")
        printing.say(f"Wrote {path}.", aside=True)


@command("annotator depth answers.study --by topic --by system\nannotator depth ratings.csv --scale 1..5 --json")
@ratings_argument()
@click.option("--only", metavar="QUESTION", help="One question, and not all.")
@click.option(
    "--by", metavar="KEY", multiple=True, help="Slice by system, time, tag, metadata of items or outputs, or id.N."
)
@click.option(
    "--least", type=click.IntRange(1), default=LEAST, help=f"A slice or pair needs so many rated twice ({LEAST})."
)
@click.option("--scale", metavar="POINTS", help="Every point, the lowest first: 1..5 or bad,fair,good.")
@click.option("--weights", metavar="COSTS", help="Disagreement costs, row by row, such as '0,1,3;1,0,6;3,6,0'.")
@click.option("--charts", metavar="FOLDER", type=PATH, help="Save the charts there as SVG.")
@click.option("--items", is_flag=True, help="With --json: the ids behind each row and cell.")
@column_options
@click.option("--question", metavar="NAME", help="Of a study, one question. Of a table, the column of questions.")
@click.option("--level", metavar="LEVEL", help="As for `agreement`.")
@rating_table_options
@json_option
def depth(
    path: Paths,
    only: str | None,
    by: tuple[str, ...],
    least: int,
    scale: str | None,
    weights: str | None,
    charts: Path | None,
    items: bool,
    level: str | None,
    read_options: RatingTableOptions,
    as_json: bool,
    **columns: str | None,
) -> None:
    """Show kappas, AC1, ICC, agreement by label and rater, confusions, slices and disputed criteria."""
    if items and not as_json:
        raise click.UsageError("--items adds to the JSON. Give --json too.")
    # Points may be words, which only the scale puts in order.
    level = "nominal" if scale and level == "ordinal" else level
    if is_study(path) and (question := columns.pop("question")):
        if only not in (None, question):
            raise click.UsageError("--question and --only name different questions. Give one of them.")
        only = question
    analysis = analysis_of(path, columns, level, read_options)
    agreement = analysis.agreement
    names = [only] if only else list(agreement.questions()) or [""]
    # A question about the item has no systems, which must not keep the others from being sliced by outputs.
    of_outputs = {"system", *agreement.output_slicings()}.intersection(by)
    about_outputs = [name for name in names if of_outputs and "system" in agreement.slicings(name)] or names
    results = []
    for name in names:
        details = agreement.measure(name, scale=scale, weights=weights, least=least)
        keys = [key for key in by if key not in of_outputs or name in about_outputs]
        if not only:
            keys = [key for key in keys if name in agreement.questions_for(key)]
        sliced = [agreement.measure_slices(key, name, scale=scale, least=least) for key in keys]
        results.append((details, sliced, agreement.measure_disputed_parts(name)))
    if charts:
        _save_charts(_charts(results), charts)
    if as_json:
        as_rows = [_json(*result, items=items) for result in results]
        printing.as_json({"questions": as_rows} | how_read(analysis))
        return
    for result in results:
        _print(*result)
    if not by and (offered := agreement.slicings(names[0])):
        printing.say(f"Slice with --by: {', '.join(offered)}.", aside=True)
