"""What the Systems view computes in the background for the chosen options."""

from dataclasses import dataclass, field
from typing import Any

from annotator.base.errors import AnnotatorError
from annotator.lead.analysis.systems.records import OutputScore, Slice, SystemRanking
from annotator.tables import Analysis


@dataclass(frozen=True, slots=True)
class RankingResults:
    """A ranking, with the choices that its controls and tabs offer."""

    ranking: SystemRanking
    questions: dict[str, str]
    verdicts: dict[str, str]  # The automatic ones, which rank as a question does.
    options: list[str]
    keys: list[str]
    screened: dict[str, str]
    outputs: list[OutputScore]
    slices: dict[str, tuple[Slice, ...]] = field(default_factory=dict)  # By key, as they are asked for.


def rank(chosen: dict[str, Any], analysis: Analysis) -> RankingResults | AnnotatorError:
    """Rank the systems with the chosen options, or else return why not, such as for a setting that was mistyped."""
    systems = analysis.systems
    try:
        ranking = systems.ranking(**chosen)
        screened = systems.screened(**chosen)
    except AnnotatorError as error:
        return error
    options = systems.options(ranking.question) if ranking.question else []
    return RankingResults(
        ranking=ranking,
        questions=systems.questions(),
        verdicts=systems.verdicts(),
        options=options,
        keys=systems.slice_keys(ranking.question),
        screened=screened,
        outputs=systems.each_output(**chosen) if ranking.part else [],
    )
