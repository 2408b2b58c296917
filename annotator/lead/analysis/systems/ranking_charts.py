"""The charts of a ranking."""

from collections.abc import Sequence
from itertools import pairwise

from annotator.base.words import count, plural_of
from annotator.lead.analysis.systems import views
from annotator.lead.analysis.systems.comparisons import STRENGTH, UNADJUSTED
from annotator.lead.analysis.systems.position_style_bias import chance
from annotator.lead.analysis.systems.records import (
    FEW_PAIRS,
    Breakdown,
    Effect,
    OutputScore,
    PassRates,
    Slice,
    SystemRanking,
    SystemStanding,
)
from annotator.model import intervals
from annotator.model.charts import ChartRow, Dots, Matrix, MatrixCell
from annotator.stats.bradley_terry import MEAN

_MOST_OUTPUTS = 30


def _ranked(ranking: SystemRanking) -> list[SystemStanding]:
    return [system for system in ranking.systems if system.rank]


def scores(ranking: SystemRanking) -> Dots:
    """Return a chart of each system's score, with its rank and its denominators."""
    grouped = any(system.group > 1 for system in ranking.systems)
    missing = any(system.missing_share for system in ranking.systems)
    # Win rates do not hold style equal, and would crowd out the marks.
    figures = [figure for figure in ranking.figures if not ranking.method.style or figure is UNADJUSTED]
    columns = ["Group"] if grouped else []
    adjusted = ranking.adjustment_shows
    columns += ["Rank", "Could be"]
    if adjusted:
        columns.append("Unadjusted")
    columns += [*(figure.title for figure in figures), "Items", ranking.counted]
    if missing:
        columns.append("Missing")

    def row(system: SystemStanding) -> ChartRow:
        beside = []
        if grouped:
            beside.append(str(system.group) if system.rank else "–")
        beside += [str(system.rank or "–"), system.rank_range]
        if adjusted:
            beside.append(ranking.measure.text(system.unadjusted))
        beside += [figure.text(system.figures.get(figure.name)) for figure in figures]
        beside += [f"{system.items:,}", f"{system.judgments:,}"]
        if missing:
            beside.append(system.missing_percent)
        note = " ".join(
            filter(None, (system.note, system.missing_text and f"Missing: {system.missing_text}.", system.configured))
        )
        return ChartRow(
            label=system.name,
            value=system.score,
            interval=system.interval,
            note=note,
            beside=tuple(beside),
            items=system.behind,
        )

    rows = tuple(map(row, ranking.systems))
    measure = ranking.measure
    # A table's question has no words but the name of its column.
    title = ranking.prompt if ranking.prompt not in ("", ranking.question) else f"Ranking by {ranking.question}"
    return Dots(
        title=title,
        rows=rows,
        axis=measure.title,
        columns=tuple(columns),
        style=measure.form,
        span=(0, 1) if measure.percent and not any(row.interval for row in rows) else None,
        caption=measure.meaning,
    )


def pass_rates(rates: PassRates, *, every_run: bool) -> Dots:
    """Return a chart of pass^k, for which `every_run` must pass, or else of pass@k."""
    shown = views.shown_pass_rates(rates)
    several = len({rate.system for rate in shown}) > 1
    sign = "^" if every_run else "@"
    counts = dict(views.pass_count_columns(shown))
    rows = []
    for rate, *beside in zip(shown, *counts.values(), strict=True):
        figure = rate.pass_hat_k if every_run else rate.pass_at_k
        note = f"No item has {count(rate.k, 'judged run')}." if figure.value is None else ""
        if figure.bounds and not note:
            note = f"With the undecided runs: {intervals.span(figure.bounds, views.PASS_FORM)}."
        label = f"pass{sign}{rate.k}"
        rows.append(
            ChartRow(
                label=f"{rate.system}, {label}" if several else label,
                value=figure.value,
                interval=figure.interval,
                note=note,
                beside=tuple(beside),
                items=rate.behind,
            )
        )
    return Dots(
        title="All k runs pass (pass^k)" if every_run else "At least one of k runs passes (pass@k)",
        rows=tuple(rows),
        axis=f"pass{sign}k",
        columns=tuple(counts),
        style=views.PASS_FORM,
        span=(0, 1),
    )


def breakdown(found: Breakdown) -> Dots:
    """Return a chart of each answer's share of the parts, or of where the first failures lie."""
    several = len({share.system for share in found.rows}) > 1
    rows = tuple(
        ChartRow(
            label=f"{share.system}, {share.label}" if several else share.label,
            value=share.share,
            interval=share.interval,
            beside=(f"{share.among:,}",),
            items=share.behind,
        )
        for share in found.rows
    )
    return Dots(
        title=found.title,
        rows=rows,
        axis="Share",
        columns=(found.among_title,),
        style=views.SHARE_FORM,
        span=(0, 1),
        caption=found.basis,
    )


def outputs(ranking: SystemRanking, found: Sequence[OutputScore]) -> Dots:
    """Return a chart of each output's score, from the last in rank. Of many, it has only the last."""
    measure = ranking.measure
    scored = [output for output in found if output.score is not None]
    scored.sort(key=lambda output: output.score or 0, reverse=not measure.higher_is_better)
    several = len(ranking.systems) > 1
    rows = tuple(
        ChartRow(
            label=", ".join(filter(None, (output.item, output.system if several else "", output.run))),
            value=output.score,
            beside=(f"{output.parts:,}",),
            items=frozenset([output.item]),
        )
        for output in scored[:_MOST_OUTPUTS]
    )
    end = "lowest" if measure.higher_is_better else "highest"
    return Dots(
        title=f"The {len(rows)} {end} of {len(scored):,} scores" if len(rows) < len(scored) else "Each score",
        rows=rows,
        axis=measure.title,
        columns=(plural_of(ranking.part).capitalize(),),
        style=measure.form,
        span=(0, 1),
    )


def head_to_head(ranking: SystemRanking) -> Matrix:
    """Return a matrix of how often each system beat each other."""
    places = {system.name: row for row, system in enumerate(_ranked(ranking))}
    cells = {}
    for meeting in ranking.head_to_head:
        items = count(meeting.items, "item")
        note = f"{meeting.wins:,} won, {meeting.ties:,} tied and {meeting.losses:,} lost, on {items}."
        if meeting.interval:
            note += f" {intervals.named_span(meeting.interval, '.0%')}."
        cells[places[meeting.system], places[meeting.opponent]] = MatrixCell(meeting.win_rate, note, meeting.behind)
    caption = "How often the row's system beat the column's, with a tie as half a win. An empty cell: they never met."
    names = tuple(places)
    return Matrix(
        title="Head to head",
        rows=names,
        columns=names,
        cells=cells,
        row_title="System",
        column_title="Opponent",
        style=".0%",
        span=(0, 1),
        centre=0.5,
        caption=caption,
    )


def differences(ranking: SystemRanking, system: str | None) -> Dots:
    """Return a chart of one system's differences; or else of all, and of many those between neighbours in rank."""
    standings = {standing.name: standing for standing in ranking.systems}
    measure = ranking.measure
    pairs = list(ranking.differences)
    title = "Differences"
    if system:
        pairs = [pair for pair in pairs if system in (pair.better, pair.worse)]
        title = f"Differences with {system}"
    elif len(pairs) > FEW_PAIRS:
        neighbours = set(pairwise(standings))
        pairs = [pair for pair in pairs if (pair.better, pair.worse) in neighbours]
        title = "Differences between neighbours"

    verdicts = dict(views.verdict_columns(ranking, pairs))
    rows = tuple(
        ChartRow(
            label=f"{pair.better} over {pair.worse}",
            value=pair.difference,
            interval=pair.interval,
            beside=tuple(beside),
            items=standings[pair.better].behind | standings[pair.worse].behind,
            muted=not pair.real,
        )
        for pair, *beside in zip(pairs, *verdicts.values(), strict=True)
    )
    caption = " ".join(views.difference_notes(ranking, pairs))
    return Dots(
        title=title,
        rows=rows,
        axis="Gap",
        columns=tuple(verdicts),
        style=measure.form,
        span=(0, 0),
        guides=(0,),
        caption=caption,
    )


def effects(ranking: SystemRanking) -> Dots:
    """Return a chart of the effects of slot and style, each as a chance to win."""

    def row(effect: Effect) -> ChartRow:
        interval = effect.interval and (chance(effect.interval[0]), chance(effect.interval[1]))
        beside = "Significant" if effect.real else "May be noise", f"{effect.comparisons:,}"
        return ChartRow(effect.title, chance(effect.points), interval, beside=beside, muted=not effect.real)

    rows = tuple(row(effect) for effect in (ranking.slot, *ranking.style) if effect)
    caption = "How often the output with that trait wins between equal systems. At 50% the trait does not matter."
    return Dots(
        title="What else sways a comparison",
        rows=rows,
        axis="Wins",
        columns=("Verdict", "Comparisons"),
        style=".1%",
        span=(0.4, 0.6),
        guides=(0.5,),
        caption=caption,
    )


def slices(whole: SystemRanking, parts: Sequence[Slice], by: str) -> Matrix:
    """Return a matrix of each system's score in each slice."""
    places = {system.name: index for index, system in enumerate(_ranked(whole))}
    measure = whole.measure
    cells: dict[tuple[int, int], MatrixCell] = {}
    for column, part in enumerate(parts):
        if not part.ranking:
            cells |= {(row, column): MatrixCell(None, part.note, part.items) for row in places.values()}
            continue
        # Scores of groups that never met must not be read against each other.
        grouped = any(system.group > 1 for system in part.ranking.systems)
        for system in part.ranking.systems:
            if system.name in places and system.rank:
                note = f"Rank {system.rank} (could be {system.rank_range}), on {count(system.items, 'item')}."
                if system.interval:
                    note += f" {intervals.named_span(system.interval, measure.text)}."
                if grouped:
                    note += f" It holds only within group {system.group} of this slice."
                cells[places[system.name], column] = MatrixCell(system.score, note, system.behind, muted=grouped)
    caption = "Each slice is ranked on its own, so compare within a column. A dot: too few items."
    values = [cell.value for cell in cells.values() if cell.value is not None]
    return Matrix(
        title=f"{measure.title} by {by}",
        rows=tuple(places),
        columns=tuple(part.value for part in parts),
        cells=cells,
        row_title="System",
        column_title=by,
        style=measure.form,
        span=(min(values, default=0), max(values, default=1)),
        centre=MEAN if measure.name == STRENGTH.name else None,
        caption=caption,
    )
