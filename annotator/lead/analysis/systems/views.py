"""A ranking as the columns of tables, for the command line, the window and the report."""

from collections.abc import Callable, Sequence

from annotator.lead.analysis.systems.records import (
    Breakdown,
    LookMethod,
    PassRate,
    PassRates,
    Resampling,
    ScoreKind,
    SystemDifference,
    SystemRanking,
)
from annotator.model import intervals

PASS_FORM = ".3f"
SHARE_FORM = ".1%"
_NONE = "–"
_USUAL_K = frozenset((*range(1, 11), 16, 20, 32, 50, 64, 100, 128, 200, 256, 500, 512, 1000))


def score_columns(
    ranking: SystemRanking, number: Callable[[float, str], str] = intervals.number
) -> list[tuple[str, list[str]]]:
    """Return each column's title with its cell for each system. `number` writes a value in a format."""
    systems = ranking.systems
    measure = ranking.measure

    def cell(value: float | None, kind: ScoreKind) -> str:
        return _NONE if value is None else number(value, kind.form)

    def write_score(value: float) -> str:
        return number(value, measure.form)

    columns = []
    if any(system.group > 1 for system in systems):
        columns.append(("Group", [str(system.group) if system.rank else _NONE for system in systems]))
    columns += [
        ("Rank", [str(system.rank or _NONE) for system in systems]),
        ("Could be", [system.rank_range for system in systems]),
        ("System", [system.name for system in systems]),
        (measure.title, [cell(system.score, measure) for system in systems]),
        ("95% interval", [intervals.span(system.interval, write_score) or _NONE for system in systems]),
    ]
    if ranking.adjustment_shows:
        columns.append(("Unadjusted", [cell(system.unadjusted, measure) for system in systems]))
    for kind in ranking.figures:
        columns.append((kind.title, [cell(system.figures.get(kind.name), kind) for system in systems]))
    columns += [
        ("Items", [f"{system.items:,}" for system in systems]),
        (ranking.counted, [f"{system.judgments:,}" for system in systems]),
    ]
    if any(system.missing_share for system in systems):
        columns.append(("Missing", [system.missing_percent for system in systems]))
    return columns


def shown_pass_rates(rates: PassRates) -> list[PassRate]:
    """Return the rows that a table or a chart shows: every k up to 10, then round numbers and the last."""
    most = {rate.system: rate.k for rate in rates.rows}
    return [rate for rate in rates.rows if rate.k in _USUAL_K or rate.k == most[rate.system]]


def pass_count_columns(rates: Sequence[PassRate]) -> list[tuple[str, list[str]]]:
    """Return the denominators of pass@k and pass^k, and what they leave out if they do."""
    columns = [("Items", [f"{rate.items:,}" for rate in rates]), ("Runs", [f"{rate.runs:,}" for rate in rates])]
    if any(rate.items_left_out for rate in rates):
        columns.append(("Items left out", [f"{rate.items_left_out:,}" for rate in rates]))
    if any(rate.undecided for rate in rates):
        columns.append(("Undecided runs", [f"{rate.undecided:,}" for rate in rates]))
    return columns


def pass_rate_columns(
    rates: PassRates, number: Callable[[float, str], str] = intervals.number
) -> list[tuple[str, list[str]]]:
    """Return each column's title with its cell for each system and k. `number` writes a value in a format."""
    shown = shown_pass_rates(rates)

    def write(value: float) -> str:
        return number(value, PASS_FORM)

    columns = [("System", [rate.system for rate in shown]), ("k", [str(rate.k) for rate in shown])]
    for title, figures in (
        ("pass@k", [rate.pass_at_k for rate in shown]),
        ("pass^k", [rate.pass_hat_k for rate in shown]),
    ):
        columns.append((title, [_NONE if figure.value is None else write(figure.value) for figure in figures]))
        columns.append(("95% interval", [intervals.span(figure.interval, write) or _NONE for figure in figures]))
    return columns + pass_count_columns(shown)


def breakdown_columns(
    breakdown: Breakdown, number: Callable[[float, str], str] = intervals.number
) -> list[tuple[str, list[str]]]:
    """Return each column's title with its cell for each share. `number` writes a value in a format."""
    rows = breakdown.rows

    def write(value: float) -> str:
        return number(value, SHARE_FORM)

    return [
        ("System", [row.system for row in rows]),
        (breakdown.label_title, [row.label for row in rows]),
        ("Share", [write(row.share) for row in rows]),
        ("95% interval", [intervals.span(row.interval, write) or _NONE for row in rows]),
        (breakdown.among_title, [f"{row.among:,}" for row in rows]),
    ]


def verdict_columns(
    ranking: SystemRanking, pairs: Sequence[SystemDifference], number: Callable[[float, str], str] = intervals.number
) -> list[tuple[str, list[str]]]:
    """Return the columns that say whether each difference is significant, and what might settle it."""

    def write(value: float) -> str:
        return number(value, ranking.measure.form)

    columns = [("Corrected p", [pair.p_text for pair in pairs]), ("Verdict", [pair.verdict for pair in pairs])]
    kept = [pair.kept_finding for pair in pairs]
    if any(kept):
        cells = [f"{write(gap.difference)} ({intervals.span(gap.interval, write)})" if gap else _NONE for gap in kept]
        columns.append(("Gap then", cells))
    if not all(pair.real for pair in pairs):
        columns.append(("More needed", [pair.units_needed_text for pair in pairs]))
    return columns


def difference_columns(
    ranking: SystemRanking, pairs: Sequence[SystemDifference], number: Callable[[float, str], str] = intervals.number
) -> list[tuple[str, list[str]]]:
    """Return each column's title with its cell for each of some differences. `number` writes a value in a format."""

    def write(value: float) -> str:
        return number(value, ranking.measure.form)

    return [
        ("System", [pair.better for pair in pairs]),
        ("Ranked ahead of", [pair.worse for pair in pairs]),
        ("Gap", [write(pair.difference) for pair in pairs]),
        ("95% interval", [intervals.span(pair.interval, write) for pair in pairs]),
        *verdict_columns(ranking, pairs, number),
    ]


def difference_notes(ranking: SystemRanking, pairs: Sequence[SystemDifference]) -> list[str]:
    """Return the sentences that say how to read some differences."""
    notes = ["A gap is significant where its interval stays clear of 0."]
    if ranking.measure.percent:
        notes.append("It is in percentage points.")
    method = ranking.looks.method
    if method is not LookMethod.ONE_LOOK:
        pairs_too = "all pairs at once and " if len(ranking.differences) > 1 else ""
        notes.append(f"Intervals and p are corrected for {pairs_too}any number of looks.")
    elif len(ranking.differences) > 1:
        notes.append("Intervals and p are corrected for all pairs at once.")
    if method is LookMethod.EXTENDED:
        notes.append("Each gap and its interval rest on all the data so far.")
    if any(pair.kept_finding for pair in pairs):
        notes.append(
            "A finding of the planned end stays while all the data still support it, even if the stricter interval "
            "beyond the plan includes 0. “Gap then” gives its gap and interval at the planned end."
        )
    if not all(pair.real for pair in pairs):
        notes.append(
            "“More needed” counts the further outputs or comparisons with either system that give an 80% chance of "
            "settling a pair, if its gap is what it seems."
        )
        if method is LookMethod.INTERIM:
            notes.append(
                "It includes the work that is still planned. Finishing the plan gives the most sensitive test."
            )
        elif method is not LookMethod.ONE_LOOK:
            notes.append("It allows for the stricter test that applies beyond a plan.")
        if ranking.method.scoring.over == Resampling.BOTH:
            notes.append("They need more raters in the same proportion.")
    return notes
