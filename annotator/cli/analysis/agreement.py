"""Commands for agreement in depth."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from annotator.base.files import replacing
from annotator.cli import printing
from annotator.cli.options import PATH, analysis_of, column_options, command, json_option, table_options
from annotator.lead.analysis.agreement.records import LEAST, TITLES, Coefficient, InDepth, Slices
from annotator.model.charts import Chart, Matrix
from annotator.model.sources import ReadOptions

_MOST_LINES = 60


def _cells(one: Coefficient) -> tuple[str | None, ...]:
    value = one.note.partition(":")[0].lower() if one.value is None else f"{one.value:.4f}"
    return value, one.interval and "{:.3f} to {:.3f}".format(*one.interval), f"{one.units:,}"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if listed := list(rows):
        printing.say("")
        printing.table(header, listed[:_MOST_LINES])
    if len(listed) > _MOST_LINES:
        printing.say(f"And {len(listed) - _MOST_LINES:,} more, which --json gives.")


def _figures(name: str, statistic: str, units: str, figures: Iterable[Coefficient]) -> None:
    rows = ((one.name, *_cells(one), None if one.observed is None else f"{one.observed:.1%}") for one in figures)
    _table((name, TITLES[statistic], "95% interval", units, "Same answer"), rows)


def _confusions(matrix: Matrix) -> None:
    def counts(row: int) -> Iterable[str]:
        cells = (matrix.cells.get((row, column)) for column in range(len(matrix.columns)))
        return (f"{cell.value:,}" if cell else "" for cell in cells)

    header = f"{matrix.row_title} ↓ {matrix.column_title} →", *matrix.columns
    _table(header, ((name, *counts(at)) for at, name in enumerate(matrix.rows)))


def _print(found: InDepth, sliced: list[Slices]) -> None:
    printing.say(f"{found.question} ({found.level})")
    given = [one for one in found.coefficients if one.value is not None]
    _table(("Coefficient", "Value", "95% interval", "Units"), ((TITLES[one.name], *_cells(one)) for one in given))
    _figures("Label", "alpha", "Units with it", found.labels)
    if found.pairs:
        header = "Rater", "Rater", TITLES[found.pairs[0].figures[0].name], "95% interval", "Units", "Beside it"
        _table(header, ((one.first, one.second, *_cells(one.figures[0]), one.beside()) for one in found.pairs))
    if found.confusion:
        _confusions(found.confusion)
    for one in sliced:
        _figures("Slice", one.statistic, "Units", (one.whole, *one.slices))
    notes = [*found.lacking(), *found.notes, *(note for one in sliced for note in one.notes)]
    printing.say("\n".join(["", *dict.fromkeys(notes), ""]))


def _json(found: InDepth, sliced: list[Slices], *, items: bool) -> dict[str, Any]:
    slices = [{"by": one.by, "statistic": one.statistic, **one.rows(items=items), "notes": one.notes} for one in sliced]
    rows = found.rows(items=items)
    return {"name": found.question, "level": found.level.value, **rows, "sliced": slices, "notes": found.notes}


def _save(charts: Iterable[tuple[str, Chart]], folder: Path) -> None:
    from annotator.media.charts import file_name, svg

    for number, (question, chart) in enumerate(charts, 1):
        path = folder / f"{number:02}-{file_name(f'{question} {chart.title}')}.svg"
        with replacing(path) as scratch:
            scratch.write_text(svg(chart), encoding="utf-8")
        printing.say(f"Wrote {path}.", aside=True)


@command("annotator depth answers.study --by topic --by system\nannotator depth ratings.csv --scale 1..5 --json")
@click.argument("path", metavar="STUDY|TABLE", type=PATH)
@click.option("--only", metavar="QUESTION", help="One question, and not all.")
@click.option("--by", metavar="KEY", multiple=True, help="Slice by system, time, a key of the metadata, or id.N.")
@click.option("--least", type=click.IntRange(1), default=LEAST, help=f"The fewest units for a slice or pair ({LEAST}).")
@click.option("--scale", metavar="POINTS", help="Every point, the lowest first: 1..5 or bad,fair,good.")
@click.option("--weights", metavar="COSTS", help="Disagreement costs, row by row, such as '0,1,3;1,0,6;3,6,0'.")
@click.option("--charts", metavar="FOLDER", type=PATH, help="Save the charts there as SVG.")
@click.option("--items", is_flag=True, help="With --json: the ids behind each row and cell.")
@column_options
@click.option("--question", metavar="COLUMN", help="The column that says which question a row answers.")
@click.option("--level", metavar="LEVEL", help="As for `agreement`.")
@table_options
@json_option
def depth(
    path: Path,
    only: str | None,
    by: tuple[str, ...],
    least: int,
    scale: str | None,
    weights: str | None,
    charts: Path | None,
    items: bool,
    level: str | None,
    how: ReadOptions,
    as_json: bool,
    **columns: str | None,
) -> None:
    """Show kappas, AC1, ICC, agreement by label and rater, confusions and slices."""
    if items and not as_json:
        raise click.UsageError("--items adds to the JSON. Give --json too.")
    # Points may be words, which only the scale puts in order.
    level = "nominal" if scale and level == "ordinal" else level
    agreement = analysis_of(path, columns, level, how).agreement
    names = [only] if only else list(agreement.questions()) or [""]
    # A question about the item has no systems, which must not keep the others from being sliced by them.
    by_system = [name for name in names if "system" in by and "system" in agreement.slicings(name)] or names
    found = [
        (
            agreement.measure(name, scale=scale, weights=weights, least=least),
            [
                agreement.measure_slices(key, name, scale=scale, least=least)
                for key in by
                if key != "system" or name in by_system
            ],
        )
        for name in names
    ]
    if charts:
        drawn = ((one.question, [*one.charts(), *map(Slices.chart, sliced)]) for one, sliced in found)
        _save(((question, chart) for question, own in drawn for chart in own), charts)
    if as_json:
        printing.as_json({"questions": [_json(*one, items=items) for one in found]})
        return
    for one in found:
        _print(*one)
    if not by and (offered := agreement.slicings(names[0])):
        printing.say(f"Slice with --by: {', '.join(offered)}.", aside=True)


COMMANDS: tuple[click.Command, ...] = (depth,)
