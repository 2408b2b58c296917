"""A ranking as the columns of a table, for the command line and the report."""

from collections.abc import Callable

from annotator.lead.analysis.systems.records import ScoreKind, SystemRanking
from annotator.model import intervals

_NONE = "–"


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
    for kind in ranking.figures:
        columns.append((kind.title, [cell(system.figures.get(kind.name), kind) for system in systems]))
    columns += [
        ("Items", [f"{system.items:,}" for system in systems]),
        (ranking.method.on.capitalize(), [f"{system.judgments:,}" for system in systems]),
    ]
    return columns
