"""Reads from a ranking which of a system's comparisons are settled, and how uncertain the others are."""

import math
from dataclasses import replace

from annotator.lead.analysis.evidence import QuestionEvidence
from annotator.lead.analysis.systems.comparisons import STRENGTH
from annotator.lead.analysis.systems.records import Interval, ScoreKind, SystemDifference, SystemRanking
from annotator.lead.core.placements import Settled, StoredPlacement
from annotator.lead.leaderboard.records import Opponent, OpponentResult

_HALF_WIDTH = 1.96  # Of a 95% interval, in standard errors.
_POINTS_PER_DECADE = 400  # Of strength, for tenfold odds of winning.
# The weights' width, in standard errors. Real votes are not quite transitive, so a narrower one misplaces a system
# that happens to do well or badly against its nearest opponent.
_REACH = 2
_FARTHEST = 30.0  # Of such widths. Beyond it a weight would underflow.


def margin_unit(measure: ScoreKind) -> str:
    """Say what a margin is given in."""
    if measure.name == STRENGTH.name:
        return "percentage points of win rate"
    return "percentage points" if measure.percent else "points of the score"


def widest_margin(measure: ScoreKind, asked: QuestionEvidence) -> float:
    """Return the bound that a margin must stay below, since no difference can be larger."""
    if measure.name == STRENGTH.name:
        return 50
    if measure.percent:
        return 100
    numbers = asked.question.offered_numbers() if asked.question else ()
    return max(numbers) - min(numbers) if numbers else math.inf


def margin_in_score(measure: ScoreKind, margin: float) -> float:
    """Turn a margin into a difference of scores. A win rate of 55% is a lead of 35 in strength."""
    if measure.name == STRENGTH.name:
        return _POINTS_PER_DECADE * math.log10((50 + margin) / (50 - margin))
    return margin / 100 if measure.percent else margin


def _widest_gap(pair: SystemDifference) -> float:
    """Return the largest gap, either way, that both today's interval and any of the planned end leave open."""
    low, high = pair.interval
    if at_end := pair.at_planned_end:
        earlier_low, earlier_high = at_end.interval
        if earlier_low <= pair.difference <= earlier_high:
            low = max(low, earlier_low)
            high = min(high, earlier_high)
    return max(abs(low), abs(high))


class Findings:
    """Looks up the tested differences of a ranking."""

    def __init__(self, ranking: SystemRanking) -> None:
        self._ranking = ranking
        self._standings = {standing.name: standing for standing in ranking.systems}
        self._differences = {frozenset((pair.better, pair.worse)): pair for pair in ranking.differences}
        self._meetings = {(meeting.system, meeting.opponent): meeting for meeting in ranking.head_to_head}

    def is_significant(self, system: str, opponent: str) -> bool:
        """Tell whether two systems differ significantly."""
        pair = self._differences.get(frozenset((system, opponent)))
        return bool(pair and pair.real)

    def against(self, placement: StoredPlacement, opponent: str) -> Opponent:
        """Return how a system stands against an opponent. What was settled at a batch stays settled."""
        row = self._today(placement.system, opponent, placement.margin)
        if row.finding is OpponentResult.OPEN and (earlier := self._settled_earlier(placement, opponent)):
            row = replace(row, finding=OpponentResult(earlier.finding), settled_at=earlier.batch)
        return replace(row, chosen=opponent in placement.opponents)

    def newly_settled(self, placement: StoredPlacement) -> tuple[Settled, ...]:
        """Return the comparisons that are settled today, and are not stored as such."""
        settled = []
        for opponent in (*placement.opponents, *placement.former_opponents):
            finding = self._finding(placement.system, opponent, placement.margin)
            earlier = self._settled_earlier(placement, opponent)
            if finding is not OpponentResult.OPEN and not (earlier and earlier.finding == finding):
                judgments = self._judgments(placement.system, opponent)
                batch = len(placement.batches)
                settled.append(Settled(opponent, placement.question, finding.value, batch, placement.margin, judgments))
        return tuple(settled)

    def _judgments(self, system: str, opponent: str) -> tuple[int, int]:
        first = self._standings.get(system)
        second = self._standings.get(opponent)
        return first.judgments if first else 0, second.judgments if second else 0

    def _settled_earlier(self, placement: StoredPlacement, opponent: str) -> Settled | None:
        """Return the latest stored finding, unless the margin has narrowed or judgments were taken out since."""
        today = self._judgments(placement.system, opponent)
        for settled in reversed(placement.settled):
            if (settled.opponent, settled.question) != (opponent, placement.question):
                continue
            is_narrower = settled.finding == OpponentResult.WITHIN_MARGIN and (placement.margin or 0) < (
                settled.margin or 0
            )
            has_lost = any(now < then for now, then in zip(today, settled.judgments, strict=True))
            return None if is_narrower or has_lost else settled
        return None

    def _today(self, system: str, opponent: str, margin: float | None) -> Opponent:
        meeting = self._meetings.get((system, opponent))
        difference, interval = self._difference(system, opponent)
        return Opponent(
            name=opponent,
            finding=self._finding(system, opponent, margin),
            wins=meeting.wins if meeting else None,
            ties=meeting.ties if meeting else None,
            losses=meeting.losses if meeting else None,
            difference=difference,
            interval=interval,
        )

    def _difference(self, system: str, opponent: str) -> tuple[float | None, Interval | None]:
        pair = self._differences.get(frozenset((system, opponent)))
        if pair is None:
            return None, None
        low, high = pair.interval
        is_bounded = math.isfinite(low) and math.isfinite(high)
        if (pair.better == system) == self._ranking.measure.higher_is_better:
            return pair.difference, (low, high) if is_bounded else None
        return -pair.difference, (-high, -low) if is_bounded else None

    def _finding(self, system: str, opponent: str, margin: float | None) -> OpponentResult:
        measure = self._ranking.measure
        pair = self._differences.get(frozenset((system, opponent)))
        if pair is None:
            return OpponentResult.OPEN
        if pair.real and self._ranking.says_better:
            return OpponentResult.BETTER if pair.better == system else OpponentResult.WORSE
        if pair.real:
            return (
                OpponentResult.HIGHER if (pair.better == system) == measure.higher_is_better else OpponentResult.LOWER
            )
        if margin and _widest_gap(pair) <= margin_in_score(measure, margin):
            return OpponentResult.WITHIN_MARGIN
        return OpponentResult.OPEN

    def doubt(self, system: str, opponent: str) -> float:
        """Weigh a comparison by how uncertain its order is: 1 for level systems, and 1 while nothing is known."""
        first = self._standings[system]
        second = self._standings[opponent]
        if first.score is None or second.score is None or first.group != second.group:
            return 1.0
        if not (first.interval and second.interval):
            return 1.0
        widths = (first.interval[1] - first.interval[0], second.interval[1] - second.interval[0])
        error = math.hypot(*widths) / (2 * _HALF_WIDTH)
        if not error:
            return 1.0
        distance = min(abs(first.score - second.score) / (_REACH * error), _FARTHEST)
        return math.exp(-(distance**2) / 2)
