"""`study.leaderboard`: places a system within a budget, batch by batch."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message, joined
from annotator.base.words import count, listed, quoted
from annotator.lead.analysis import study_evidence
from annotator.lead.analysis.systems import ranking
from annotator.lead.analysis.systems.records import RankingMethod
from annotator.lead.assignment import assign_tasks, extra_units, retirement
from annotator.lead.checks.api import Checks
from annotator.lead.core import embargo, placements, system_states
from annotator.lead.core.placements import StoredPlacement
from annotator.lead.leaderboard import findings, request, sentences
from annotator.lead.leaderboard.board import Board, PlacementOutlook
from annotator.lead.leaderboard.records import BatchCost, Placement, PlacementPreview, ProgressPoint, ScoreProgress
from annotator.lead.leaderboard.request import PlacementOptions
from annotator.model.results import Assigned
from annotator.store.file import File
from annotator.store.key import ledger

__all__ = ["Leaderboard", "PlacementOptions"]

_LARGEST_PROPOSAL = 1000


def _together(first: Assigned, second: Assigned) -> Assigned:
    """Return the result of two rounds of giving out tasks."""
    given = Counter(first.given)
    given.update(second.given)
    withdrawn = Counter(first.withdrawn) + Counter(second.withdrawn)
    return Assigned(dict(given), dict(withdrawn), list(dict.fromkeys(first.notices + second.notices)))


def _all_pairs(board: Board, placement: StoredPlacement) -> int:
    """Count the judgments that every unused unit of the system against its opponents takes at the plan's overlap."""
    system = placement.system
    shown = [(system, name) for name in placement.opponents] if board.in_pairs else [(system,)]
    plan = board.context.settings.plan
    return round(sum(map(board.pool.count_units, shown)) * (1 + plan.overlap_share * (plan.overlap - 1)))


def _proposed_budget(placement: StoredPlacement, all_pairs: int) -> int:
    if placement.budget > placement.spent:
        return placement.budget
    return placement.spent + min(max(all_pairs // 2, 100 if all_pairs < 2 else 1), _LARGEST_PROPOSAL)


class Leaderboard:
    """Places systems among the others, and retires them.

    A placement's options are `opponents`, `margin`, `question`, `mix`, `batch_size` and `automatic`.
    """

    def __init__(self, file: File) -> None:
        self._file = file

    @property
    def hidden(self) -> bool:
        """Whether results by system are hidden. Batches go on, but findings are withheld and `progress` refuses."""
        return embargo.is_embargoed(self._file)

    @property
    def waiting(self) -> list[str]:
        """The systems that were added after rating began and have no work yet, in the order added."""
        waiting = system_states.waiting(self._file)
        return [system for system in system_states.in_order_added(self._file) if system in waiting]

    @property
    def retired(self) -> list[str]:
        """The systems that get no new work, by name."""
        return sorted(system_states.retired(self._file))

    @property
    def in_order_added(self) -> list[str]:
        """Every system, the oldest first."""
        return system_states.in_order_added(self._file)

    @property
    def added_later(self) -> list[str]:
        """The systems that were added after rating began, the oldest first."""
        file = self._file
        later = {*system_states.waiting(file), *system_states.late(file), *placements.new_systems(file)}
        return [system for system in self.in_order_added if system in later]

    @property
    def can_place(self) -> bool:
        """Whether the study's design allows batches."""
        return request.is_suitable(self._file, Board(self._file))

    def usual_work(self) -> BatchCost:
        """Return what the plan's usual work for the waiting systems would cost, and write nothing."""
        file = self._file
        waiting = self.waiting
        with file.trying():
            assign_tasks.assign(file, None, rebalance=False, new_systems=True, draw=True)
            judgments = assign_tasks.judgments_wanted(file, waiting)
        return BatchCost(judgments, hours=Board(file).hours(judgments))

    def preview(
        self, system: str, *, budget: int | None = None, **options: Unpack[PlacementOptions]
    ) -> PlacementPreview:
        """Return what `compare` would cost, and write nothing. Without a budget, one is proposed."""
        board = Board(self._file)
        placement = request.read(self._file, board, system, options)
        all_pairs = _all_pairs(board, placement)
        placement = request.with_budget(placement, _proposed_budget(placement, all_pairs) if budget is None else budget)
        outlook = board.outlook(placement)
        batch = outlook.placement.next_batch
        judgments = placement.budget - placement.spent if batch.judgments else 0
        summary = []
        if judgments:
            work = f"Placing {system}" if placement.is_new else "This comparison"
            summary.append(f"{work} takes at most {sentences.cost(judgments, board.hours(judgments))}.")
            which = "next" if placement.batches else "first"
            summary += [f"The {which} batch has {sentences.cost(batch.judgments, batch.hours)}.", batch.note]
            summary.append(sentences.beside_budget(board.context.settings))
        if all_pairs:
            everything = "All pairs" if board.in_pairs else "All its outputs"
            summary.append(f"{everything} would take {sentences.cost(all_pairs, board.hours(all_pairs))}.")
        may_run_out = board.pool.outside_sample > 0 and judgments > all_pairs
        if may_run_out:
            summary.append("The items may run out before the budget is spent.")
            summary.append(sentences.sample_limit(board.pool.outside_sample))
        return PlacementPreview(
            system=system,
            budget=placement.budget,
            judgments=judgments,
            hours=board.hours(judgments),
            all_pairs_judgments=all_pairs,
            all_pairs_hours=board.hours(all_pairs),
            first_batch=batch,
            opponents=tuple(row for row in outlook.placement.opponents if row.chosen),
            margin_unit=findings.margin_unit(outlook.placement.measure),
            summary=joined([*summary, outlook.held]),
            limited_by_sample=may_run_out or outlook.placement.limited_by_sample,
        )

    def compare(
        self, system: str, *, budget: int, raters: Iterable[str] | None = None, **options: Unpack[PlacementOptions]
    ) -> Assigned:
        """Start or change a placement, and give out a batch if one is due. `budget` counts its earlier batches too.

        `raters` is the whole team, as for `Study.assign`.
        """
        file = self._file
        self._require_sendable()
        with file.writing():
            placement = request.with_budget(request.read(file, Board(file), system, options), budget)
            if placement != placements.of(file, system):
                placements.save(file, placement)
                ledger.record(
                    file,
                    "compare",
                    system=system,
                    budget=budget,
                    opponents=list(placement.opponents),
                    margin=placement.margin,
                    question=placement.question,
                    automatic=placement.automatic,
                )
            # The team comes first, since it decides which units can take another rater.
            assigned = (
                Assigned({}) if raters is None else assign_tasks.assign(file, raters, rebalance=False, draw=False)
            )
            board = Board(file)
            outlook = board.outlook(placement)
            if outlook.placement.can_continue:
                assigned = _together(assigned, self._give(board, placement, outlook))
                if (others := sum(assigned.given.values()) - len(outlook.draws)) > 0:
                    assigned.notices.append(f"Due under the plan, and outside the budget: {count(others, 'task')}.")
                return assigned
            if not placement.batches:
                raise InputError(joined([f"There is nothing to give out for {quoted(system)}.", outlook.held]))
            assigned.notices.append(outlook.held)
            return assigned

    def placements(self) -> list[Placement]:
        """Return where each placement stands, the newest first."""
        stored = placements.every(self._file)
        if not stored:
            return []
        board = Board(self._file)
        if not board.evidence.sealed:
            board.record_look()
        return [board.outlook(placement).placement for placement in reversed(stored)]

    def next_batch(self, system: str | None = None) -> Assigned:
        """Give out a placement's next batch, or that of every placement that is ready. Refuse if none is."""
        stored = placements.every(self._file) if system is None else [self._stored(system)]
        if not stored:
            cure = Cure("Start with `annotator assign --compare SYSTEM --budget N`.", window="Choose “Add a system…”.")
            raise InputError(Message("No system is being placed. {0}", cure))
        self._require_sendable()
        assigned, held = self._give_ready([placement.system for placement in stored])
        if assigned is None:
            raise InputError(joined(held, "\n"))
        return assigned

    def follow(self) -> Assigned | None:
        """Give out the next batch of each automatic placement that is ready. Return None if none is."""
        file = self._file
        automatic = [
            placement.system
            for placement in placements.every(file)
            if placement.automatic and not placement.stopped and placement.spent < placement.budget
        ]
        if not automatic or embargo.closed(file):
            return None
        self._require_sendable()
        return self._give_ready(automatic)[0]

    def stop(self, system: str) -> str:
        """Give out no more batches for a system, and return a message. The tasks that are out stay out."""
        with self._file.writing():
            placement = self._stored(system)
            if not placement.stopped:
                placements.save(self._file, replace(placement, stopped=True))
                ledger.record(self._file, "stop_placement", system=system, spent=placement.spent)
        return f"No more batches go out for {system}. Judgments that are still out will count."

    def retire(self, system: str) -> str:
        """Keep a system out of new work, and return a message. It keeps its place in the ranking."""
        withdrawn = retirement.retire(self._file, system)
        taken_back = f"Took back {count(withdrawn, 'undone task')}." if withdrawn else ""
        return joined([f"{system} gets no new work, and keeps its place in the ranking.", taken_back])

    def reinstate(self, system: str) -> str:
        """Undo `retire`, and return a message."""
        retirement.reinstate(self._file, system)
        return f"{system} can get new work again."

    def progress(self, question: str | None = None) -> ScoreProgress:
        """Return each system's score and interval, in the order in which the systems were added."""
        ranked = ranking.rank(study_evidence.gather(self._file), RankingMethod(question=question or ""))
        standings = {standing.name: standing for standing in ranked.systems}
        retired = system_states.retired(self._file)
        waiting = system_states.waiting(self._file)
        points = tuple(
            ProgressPoint(
                system=system,
                score=standing.score,
                interval=standing.interval,
                judgments=standing.judgments,
                retired=system in retired,
                waiting=system in waiting,
                group=standing.group,
            )
            for system in system_states.in_order_added(self._file)
            if (standing := standings.get(system))
        )
        return ScoreProgress(ranked.question, ranked.measure, points)

    def _stored(self, system: str) -> StoredPlacement:
        system_states.require_system(self._file, system)
        placement = placements.of(self._file, system)
        if placement is None:
            placed = listed(sorted(placements.systems(self._file)))
            raise InputError(f"{quoted(system)} is not being placed. Systems that are: {placed}.")
        return placement

    def _require_sendable(self) -> None:
        if embargo.closed(self._file):
            raise InputError(f"{self._file.path} is closed. Reopen it to give out another batch.")
        Checks(self._file).require_blind()

    def _give_ready(self, systems: Iterable[str]) -> tuple[Assigned | None, list[str]]:
        """Give out the batches that are ready. Return them, and why the others are held."""
        assigned = None
        held: list[str] = []
        board = None
        with self._file.writing():
            for system in systems:
                board = board or Board(self._file)
                placement = self._stored(system)
                outlook = board.outlook(placement)
                if outlook.placement.can_continue:
                    assigned = _together(assigned or Assigned({}), self._give(board, placement, outlook))
                    board = None
                else:
                    held.append(joined([f"No batch is due for {quoted(system)}.", outlook.held]))
        return assigned, held

    def _give(self, board: Board, placement: StoredPlacement, outlook: PlacementOutlook) -> Assigned:
        """Record a batch, put its units into the plan, and give them out."""
        file = self._file
        board.record_look()
        placement = replace(placement, batches=(*placement.batches, outlook.draws))
        others = [other for other in placements.every(file) if other.system != placement.system]
        # A batch's judgments move every score, so the other placements keep their findings too.
        for updated in [board.with_settled(stored) for stored in (*others, placement)]:
            placements.save(file, updated)
        by_raters = defaultdict(list)
        for draw in outlook.draws:
            if not draw.is_repeat:
                by_raters[draw.raters].append((board.pool.item(draw.item), draw.outputs))
        for raters_each, units in sorted(by_raters.items()):
            extra_units.plan(file, units, raters_each=raters_each)
        batch = outlook.placement.next_batch
        number = len(placement.batches)
        # Each opponent's share stays out of the history, since it would tell hidden results.
        ledger.record(
            file, "batch", system=placement.system, number=number, judgments=batch.judgments, mixed_in=batch.mixed_in
        )
        assigned = assign_tasks.assign(file, None, rebalance=False, draw=False)
        assigned.notices.insert(0, sentences.given(placement.system, number, batch, placement.budget - placement.spent))
        if note := sentences.beside_budget(board.context.settings):
            assigned.notices.insert(1, note)
        return assigned
