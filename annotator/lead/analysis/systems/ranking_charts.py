"""The charts of a ranking."""

from collections.abc import Sequence
from itertools import pairwise

from annotator.base.words import count
from annotator.lead.analysis.systems.comparisons import STRENGTH, UNADJUSTED
from annotator.lead.analysis.systems.position_style_bias import chance
from annotator.lead.analysis.systems.records import (
    FEW_PAIRS,
    Basis,
    Effect,
    Resampling,
    ScoreKind,
    Slice,
    SystemDifference,
    SystemRanking,
    SystemStanding,
)
from annotator.model.charts import ChartRow, Dots, Matrix, MatrixCell
from annotator.stats.bradley_terry import MEAN


def _style(measure: ScoreKind) -> str:
    return f".{measure.digits}{'%' if measure.percent else 'f'}"


def _scored(found: SystemRanking) -> list[SystemStanding]:
    return [one for one in found.systems if one.rank]


def scores(found: SystemRanking) -> Dots:
    grouped = any(one.group > 1 for one in found.systems)
    missing = any(one.missing_share for one in found.systems)
    # Win rates do not hold style equal, and would crowd out the marks.
    figures = [one for one in found.figures if not found.method.style or one is UNADJUSTED]
    counted = "Labels" if found.method.on is Basis.LABELS else "Judgments"
    columns = [*["Group"] * grouped, "Rank", "Could be", *(one.title for one in figures), "Items", counted]

    def row(one: SystemStanding) -> ChartRow:
        beside = [str(one.group) if one.rank else "–"] * grouped + [str(one.rank or "–"), one.rank_range]
        beside += [figure.text(one.figures.get(figure.name)) for figure in figures]
        beside += [f"{one.items:,}", f"{one.judgments:,}", *[one.missing_percent] * missing]
        note = " ".join(filter(None, (one.note, one.missing_text and f"Missing: {one.missing_text}.", one.configured)))
        return ChartRow(one.name, one.score, one.interval, note, tuple(beside), one.behind)

    rows = tuple(map(row, found.systems))
    measure = found.measure
    # A table's question has no words but the name of its column.
    title = found.prompt if found.prompt not in ("", found.question) else f"Ranking by {found.question}"
    return Dots(
        title, rows, measure.title, (*columns, *["Missing"] * missing), _style(measure), caption=measure.meaning
    )


def head_to_head(found: SystemRanking) -> Matrix:
    places = {one.name: at for at, one in enumerate(_scored(found))}
    cells = {}
    for one in found.head_to_head:
        note = f"{one.wins:,} won, {one.ties:,} tied and {one.losses:,} lost, on {count(one.items, 'item')}."
        note += " 95% interval: {:.0%} to {:.0%}.".format(*one.interval) if one.interval else ""
        cells[places[one.system], places[one.opponent]] = MatrixCell(one.win_rate, note, one.behind)
    caption = "How often the row's system beat the column's, with a tie as half a win. An empty cell: they never met."
    names = tuple(places)
    return Matrix("Head to head", names, names, cells, "System", "Opponent", ".0%", (0, 1), 0.5, caption)


def differences(found: SystemRanking, system: str | None) -> Dots:
    """Those of one system; or else all, and of many those between neighbours in rank."""
    rows = {one.name: one for one in found.systems}
    measure = found.measure
    pairs = list(found.differences)
    title = "Differences"
    if system:
        pairs = [one for one in pairs if system in (one.better, one.worse)]
        title = f"Differences with {system}"
    elif len(pairs) > FEW_PAIRS:
        neighbours = set(pairwise(rows))
        pairs = [one for one in pairs if (one.better, one.worse) in neighbours]
        title = "Differences between neighbours"

    def row(one: SystemDifference) -> ChartRow:
        needed = "–" if one.real else f"about {one.units_needed:,}" if one.units_needed else "very many"
        beside = "Real" if one.real else "Too close", one.p_text, needed
        items = rows[one.better].behind | rows[one.worse].behind
        return ChartRow(f"{one.better} over {one.worse}", one.difference, one.interval, "", beside, items, not one.real)

    caption = (
        "A lead is real where its interval stays clear of 0. The intervals hold for all pairs at once. More units "
        "are those with either system, and would likely settle the pair if its gap is what it seems."
    )
    if found.method.scoring.over == Resampling.BOTH:
        caption += " They need more raters in the same proportion."
    columns = "Verdict", "Corrected p", "More units"
    return Dots(title, tuple(map(row, pairs)), "Lead", columns, _style(measure), (0, 0), (0,), caption)


def effects(found: SystemRanking) -> Dots:
    def row(one: Effect) -> ChartRow:
        interval = one.interval and (chance(one.interval[0]), chance(one.interval[1]))
        beside = "Real" if one.real else "May be noise", f"{one.comparisons:,}"
        return ChartRow(one.title, chance(one.points), interval, "", beside, muted=not one.real)

    rows = tuple(row(one) for one in (found.slot, *found.style) if one)
    caption = "How often the output with that trait wins between equal systems. At 50% the trait does not matter."
    columns = "Verdict", "Comparisons"
    return Dots("What else sways a comparison", rows, "Wins", columns, ".1%", (0.4, 0.6), (0.5,), caption)


def slices(whole: SystemRanking, parts: Sequence[Slice], by: str) -> Matrix:
    places = {one.name: at for at, one in enumerate(_scored(whole))}
    measure = whole.measure
    cells: dict[tuple[int, int], MatrixCell] = {}
    for column, part in enumerate(parts):
        if not part.ranking:
            cells |= {(row, column): MatrixCell(None, part.note, part.items) for row in places.values()}
            continue
        # Scores of groups that never met must not be read against each other.
        grouped = any(one.group > 1 for one in part.ranking.systems)
        for one in part.ranking.systems:
            if one.name in places and one.rank:
                note = f"Rank {one.rank} (could be {one.rank_range}), on {count(one.items, 'item')}."
                note += f" 95% interval: {measure.span(one.interval)}." if one.interval else ""
                note += f" It holds only within group {one.group} of this slice." * grouped
                cells[places[one.name], column] = MatrixCell(one.score, note, one.behind, muted=grouped)
    caption = "Each slice is ranked on its own, so compare within a column. A dot: too few items."
    columns = tuple(one.value for one in parts)
    title = f"{measure.title} by {by}"
    values = [one.value for one in cells.values() if one.value is not None]
    span = min(values, default=0), max(values, default=1)
    centre = MEAN if measure.name == STRENGTH.name else None
    return Matrix(title, tuple(places), columns, cells, "System", by, _style(measure), span, centre, caption)
