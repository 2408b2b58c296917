"""One reading of a study, from which each placement's findings and next batch follow."""

import random
import statistics
from dataclasses import dataclass, replace
from functools import cached_property

from annotator.lead.analysis import study_evidence
from annotator.lead.analysis.systems import ranking
from annotator.lead.analysis.systems.records import RankingMethod, SystemRanking
from annotator.lead.core import routing, system_states
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable
from annotator.lead.core.placements import Draw, StoredPlacement
from annotator.lead.ingest.setup import study_preview, workload
from annotator.lead.leaderboard import sentences
from annotator.lead.leaderboard.batches import BatchChooser, PlacementBatch
from annotator.lead.leaderboard.findings import Findings
from annotator.lead.leaderboard.records import BatchCost, Opponent, OpponentResult, Placement, PlacementState
from annotator.lead.leaderboard.unit_pool import UnitPool
from annotator.lead.status import overview
from annotator.model.settings import Show
from annotator.store.file import File
from annotator.store.key import ledger


@dataclass(frozen=True, slots=True)
class PlacementOutlook:
    """A placement as the lead may see it, with the draws of its next batch."""

    placement: Placement
    draws: tuple[Draw, ...]
    held: str  # Why they cannot go out now, if they cannot.


class Board:
    """The rankings and the units of a study as it stands. Only `record_look` writes."""

    def __init__(self, file: File) -> None:
        self._file = file
        self.context = routing.context(file)
        self.evidence = study_evidence.gather(file)
        self.retired = system_states.retired(file)
        self.waiting = system_states.waiting(file)
        outputs = self.context.settings.form.outputs
        self.in_pairs = outputs is not None and outputs.show is Show.PAIR
        self._rankings: dict[str, SystemRanking] = {}

    @cached_property
    def pool(self) -> UnitPool:
        """The study's units."""
        return UnitPool(self._file, self.context)

    @cached_property
    def _seconds_each(self) -> float:
        """The median of the raters' median times for a task, or else an estimate from the items' length."""
        raters = overview.rater_progress(self._file, results_cache.read(self._file, CacheTable.WORK))
        timed = [rater for rater in raters if rater.set_aside is None]
        if medians := [rater.median_seconds for rater in timed if rater.median_seconds]:
            return statistics.median(medians)
        survey = study_preview.survey_study(self._file, self.context.settings.form)
        return workload.of(ledger.settings(self._file), survey, 1).seconds_each

    def hours(self, judgments: int) -> float:
        """Estimate how long some judgments take."""
        return judgments * self._seconds_each / 3600

    def ranking(self, question: str) -> SystemRanking:
        """Rank the systems, also while results are hidden: batches follow the results, which no one need see."""
        if question not in self._rankings:
            plan = self.evidence.plan
            unseen = replace(self.evidence, sealed=False, plan=plan.unseen() if plan else None)
            ranked = ranking.rank(unseen, RankingMethod(question=question))
            self._rankings[question] = self._rankings[ranked.question] = ranked
        return self._rankings[question]

    def record_look(self) -> None:
        """Count this reading as a look, because its findings are shown or a batch follows them."""
        plan = self.evidence.plan
        if plan and len(plan.judged) > 1:
            plan.record_look()

    def opponents(self, placement: StoredPlacement) -> list[str]:
        """Return a placement's opponents, with the former ones, the best first."""
        names = {*placement.opponents, *placement.former_opponents}
        ranked = self.ranking(placement.question)
        return [standing.name for standing in ranked.systems if standing.name in names]

    def with_settled(self, placement: StoredPlacement) -> StoredPlacement:
        """Return a placement that keeps what is settled now. While results are hidden, nothing is."""
        if self.evidence.sealed:
            return placement
        settled = Findings(self.ranking(placement.question)).newly_settled(placement)
        return replace(placement, settled=placement.settled + settled)

    def outlook(self, placement: StoredPlacement) -> PlacementOutlook:
        """Work out a placement's findings, and draw its next batch. The same study gives the same draws."""
        ranked = self.ranking(placement.question)
        findings = Findings(ranked)
        rows = [findings.against(placement, name) for name in self.opponents(placement)]
        hidden = self.evidence.sealed
        # While results are hidden nothing is settled, since whether a batch is due would tell a finding.
        unsettled = [row.name for row in rows if row.chosen and (hidden or row.finding is OpponentResult.OPEN)]
        open_opponents = [name for name in unsettled if name not in self.retired]
        retired = sorted(self.retired.intersection(unsettled))
        is_stopped = placement.stopped or placement.system in self.retired
        batch = PlacementBatch() if is_stopped else self._draw(placement, findings, open_opponents)
        out = self.pool.count_out(placement.batches[-1]) if placement.batches else 0
        state = PlacementState.STOPPED if is_stopped else _state(placement, batch, open_opponents, retired, out)
        held = sentences.why_held(state, placement, out, retired, self.pool.outside_sample)
        judged = sum(map(self.pool.count_judged, placement.batches))
        opponents = self._shown(rows, batch)
        shown = Placement(
            system=placement.system,
            question=placement.question,
            measure=ranked.measure,
            state=state,
            headline=sentences.headline(placement.system, opponents),
            detail=sentences.detail(placement, judged, held, hidden=hidden),
            budget=placement.budget,
            spent=placement.spent,
            judged=judged,
            mixed_in=sum(draw.mixed_in for given in placement.batches for draw in given),
            batches=len(placement.batches),
            margin=placement.margin,
            automatic=placement.automatic,
            is_new=placement.is_new,
            hidden=hidden,
            opponents=opponents,
            next_batch=self._cost(placement, batch),
            limited_by_sample=state is PlacementState.OUT_OF_ITEMS and self.pool.outside_sample > 0,
        )
        return PlacementOutlook(shown, tuple(batch.draws), held)

    def _draw(self, placement: StoredPlacement, findings: Findings, open_opponents: list[str]) -> PlacementBatch:
        purpose = f"batch {len(placement.batches)} of {placement.system}"
        rng = random.Random(ledger.derive(self.context.seed, purpose))
        with self.pool.trying():
            chooser = BatchChooser(placement, self.pool, findings, rng)
            if not self.in_pairs:
                return chooser.of_outputs(open_opponents)
            left_out = {placement.system, *self.retired, *self.waiting}
            others = [row.name for row in self.ranking(placement.question).systems if row.name not in left_out]
            if self.evidence.sealed:  # How much can be mixed in must not depend on which systems are neighbours.
                others.sort()
            return chooser.of_pairs(open_opponents, others)

    def _shown(self, rows: list[Opponent], batch: PlacementBatch) -> tuple[Opponent, ...]:
        if self.evidence.sealed:  # Even the order of the rows would tell the ranking.
            return tuple(
                Opponent(row.name, OpponentResult.HIDDEN, retired=row.name in self.retired, chosen=row.chosen)
                for row in sorted(rows, key=lambda row: row.name)
            )
        return tuple(
            replace(
                row,
                next_batch=batch.by_opponent[row.name],
                out_of_items=row.name in batch.out_of_items,
                retired=row.name in self.retired,
            )
            for row in rows
        )

    def _cost(self, placement: StoredPlacement, batch: PlacementBatch) -> BatchCost:
        judgments = len(batch.draws)
        mixed_in = sum(draw.mixed_in for draw in batch.draws)
        repeats = sum(draw.is_repeat for draw in batch.draws)
        note = sentences.mix_note(
            judgments, mixed_in, repeats, in_pairs=self.in_pairs, is_wanted=placement.mix != 0, is_new=placement.is_new
        )
        hours = self.hours(judgments) if judgments else 0.0
        return BatchCost(judgments, mixed_in, hours, note, repeats, alone=0 if self.in_pairs else judgments - mixed_in)


def _state(
    placement: StoredPlacement, batch: PlacementBatch, open_opponents: list[str], retired: list[str], out: int
) -> PlacementState:
    if not open_opponents:
        return PlacementState.OPPONENTS_RETIRED if retired else PlacementState.SETTLED
    if placement.spent >= placement.budget:
        return PlacementState.SPENT
    if placement.batches and 2 * out > len(placement.batches[-1]):
        return PlacementState.WAITING
    return PlacementState.READY if batch.draws else PlacementState.OUT_OF_ITEMS
