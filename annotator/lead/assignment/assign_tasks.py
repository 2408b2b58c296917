"""Gives out whatever tasks are due, and takes back those that no longer are."""

import random
from collections.abc import Collection, Iterable
from dataclasses import replace

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.progress import in_bulk
from annotator.base.words import count, listed, quoted
from annotator.lead.assignment import (
    allocation,
    control_tasks,
    late_systems,
    practice_units,
    seat_allocation,
    suggestions,
    unit_draw,
)
from annotator.lead.core import item_history, placements, raters, routing, system_states
from annotator.lead.core.context import Context
from annotator.model.results import Assigned
from annotator.model.seats import Role
from annotator.model.tasks import Rater
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import corrections, hubs, items, lead_decisions, ledger, pool, seats, units
from annotator.store.queue import Queue


def assign(
    file: File,
    names: Iterable[str] | None,
    *,
    rebalance: bool,
    joining: Collection[str] = (),
    may_be_short: bool = False,
    new_systems: bool = False,
    draw: bool | None = None,
) -> Assigned:
    """Give out what is due. Those who are `joining`, by id, get a share of the unsent tasks, as newly named raters do.

    A team that is smaller than the overlap is refused when it is first named or is replaced, unless it `may_be_short`.
    Waiting systems get the plan's usual units only with `new_systems`, which is for when the lead asks for that.
    `draw` says whether the plan draws units of its own. By default it does, unless the study `has_only_batches`.
    """
    with file.writing(), in_bulk():
        if not items.count(file):
            raise InputError(f"{file.path} has no items to give out. Add some first.")
        off_team = {seat.rater for seat in seats.every(file).values() if seat.role is not Role.SEAT}
        before = [rater for rater in open_half.raters(file) if rater.active and rater.id not in off_team]
        team = before if names is None else _named_team(file, names)
        team = _with_seats(file, team, before)
        if not (team or before or hubs.exists(file)):
            cure = Cure("Give the whole team, as in --raters r1,r2,r3.", window="Give the whole team.")
            raise InputError(Message("No rater is named. {0}", cure))
        aside = lead_decisions.set_aside(file)
        if named := [rater.name for rater in team if rater.id in aside]:
            raise InputError(f"{quoted(named[0])} is set aside. Take them back first, or leave them out of the team.")
        open_half.set_team(file, [rater.id for rater in team])
        admitted = system_states.admit_waiting(file) if new_systems else []
        late = late_systems.recorded(file)
        plan_waits = draw is None and has_only_batches(file)
        draw = not plan_waits if draw is None else draw
        if hubs.exists(file):
            result = _assign_through_hub(file, team, rebalance=rebalance, draw=draw)
        else:
            result = _assign_directly(
                file, team, before, late, rebalance=rebalance, joining=joining, may_be_short=may_be_short, draw=draw
            )
        if plan_waits:
            cure = Cure(
                "`annotator assign` gives out the plan's usual tasks.",
                window="Give out the plan's usual tasks under Team.",
            )
            result.notices.append(Message("Only the placements' batches are given out. {0}", cure))
        if admitted:
            result.notices.append(_cost_notice(file, admitted))
        corrections.link_earlier(file)
        detail = {"late_systems": sorted(late)} if late else {}
        ledger.record(file, "assign", raters=[rater.name for rater in team], given=result.given, **detail)
        return result


def judgments_wanted(file: File, systems: Collection[str]) -> int:
    """Count the judgments that the plan still wants of some systems."""
    context = routing.context(file)
    names = system_states.output_names(file, systems)
    return sum(
        max(context.raters_wanted(record) - context.judged(record), 0)
        for history in item_history.everything(file, context.settings.form)
        for record in history.units
        if context.is_open(record) and names.intersection(record.unit.systems)
    )


def _cost_notice(file: File, admitted: list[str]) -> str:
    """Say how many judgments the plan now wants of the systems that waited, and how to spend fewer."""
    judgments = judgments_wanted(file, admitted)
    cure = Cure(
        "To place a new system within a budget instead, use `annotator assign --compare SYSTEM --budget N`.",
        window="To place a new system within a budget instead, use “Add a system…” under Results > Systems.",
    )
    return Message("The plan's usual work for {0} costs {1}. {2}", listed(admitted), count(judgments, "judgment"), cure)


def _named_team(file: File, names: Iterable[str]) -> list[Rater]:
    """Find or add the raters with these names, each once."""
    named = [raters.ensure(file, name) for name in names]
    return list({rater.id: rater for rater in named}.values())


def _assign_through_hub(file: File, team: list[Rater], *, rebalance: bool, draw: bool) -> Assigned:
    result = _prepare(file, rebalance=rebalance, draw=draw)
    result.notices.append("The next sync puts what is due in the hub's pool.")
    invited = {login.rater for login in hubs.logins(file) if not (login.expert or login.revoked)}
    if outside := [rater.name for rater in team if rater.id not in invited]:
        result.notices.append(f"Not invited to it, and so without tasks: {listed(outside, 8)}.")
    return result


def _assign_directly(
    file: File,
    team: list[Rater],
    before: list[Rater],
    late: set[str],
    *,
    rebalance: bool,
    joining: Collection[str],
    may_be_short: bool,
    draw: bool,
) -> Assigned:
    """Put what is due into raters' own queues: the seats' tasks, the other planned ones, then the control tasks.

    Systems that turn out to be late are added to `late`.
    """
    context, rng, notices = _draw(file, new_units=draw)
    if seats.lines(file):
        notices += seat_allocation.lay_out(file, context)
        context = routing.context(file)
    seated = seat_allocation.deal(file, context, rng)
    team_ids = {rater.id for rater in team}
    joined = (team_ids - {rater.id for rater in before}).union(joining)
    working = [rater for rater in team if rater.id in context.team]
    failed = [rater.name for rater in team if rater not in working]
    result = allocation.deal(
        file,
        context,
        working,
        rng,
        seated,
        late,
        move_unsent=bool(joined) or rebalance,
        move_sent=rebalance,
        may_be_short=may_be_short or _only_joins_or_leaves(file, team, before),
    )
    control_tasks.mix(file, context, working + seated.spares, rng, result)
    suggestions.refresh(file, context.settings)
    awaited = [rater.name for rater in working if rater.id not in context.intake]
    if awaited and not all(rule.of_all_items for rule in context.settings.requirements):
        notices.append(
            f"Some items wait for the intake forms of {listed(awaited, 8)}. "
            "Send their packets, collect them, and give out tasks again."
        )
    if failed:
        notices.append(f"Below the pass mark, and given no tasks until you admit them: {', '.join(failed)}.")
    if left := [rater.name for rater in before if rater.id not in team_ids]:
        notices.append(f"No longer on the team: {', '.join(left)}. What they return is still taken.")
    given_nothing = [rater for rater in working if before and rater.id in joined and not result.given[rater.name]]
    # One who is admitted after their practice may still hold their first tasks.
    if idle := [rater.name for rater in given_nothing if not Queue(file, rater.id).progress().left]:
        option = Cure("--rebalance", window="“Rebalance”")
        notices.append(
            Message("Nothing was free for {0}. {1} moves undone tasks out of sent packets.", ", ".join(idle), option)
        )
    result.notices = notices + result.notices
    return result


def _only_joins_or_leaves(file: File, team: list[Rater], before: list[Rater]) -> bool:
    """Tell whether a team that is at work grows, shrinks or stays, and is not exchanged for another."""
    new_ids = {rater.id for rater in team}
    old_ids = {rater.id for rater in before}
    return ledger.times_done(file, "assign") > 0 and (new_ids <= old_ids or new_ids >= old_ids)


def _draw(file: File, *, new_units: bool) -> tuple[Context, random.Random, list[str]]:
    """Choose the practice and the units of new items. Return the context, the seeded generator and any notices."""
    practice_units.refresh(file)
    context = routing.context(file)
    rng = random.Random(ledger.derive(context.seed, f"assign {ledger.times_done(file, 'assign')}"))
    notices = practice_units.choose(file, context, rng)
    if new_units:
        notices += unit_draw.draw_units(file, context, rng)
    context = replace(context, extra_units=units.extra(file))
    return context, rng, notices


def has_only_batches(file: File) -> bool:
    """Tell whether placements are all the work that the study has planned. Only the lead then starts the usual plan."""
    return bool(placements.systems(file)) and not units.drawn_items(file)


def prepare(file: File) -> Assigned:
    """Draw new units and give out practice, for a study whose other tasks go through a hub. Needs a transaction."""
    return _prepare(file, rebalance=False, draw=not has_only_batches(file))


def _prepare(file: File, *, rebalance: bool, draw: bool) -> Assigned:
    if not items.count(file):
        return Assigned({})
    context, rng, notices = _draw(file, new_units=draw)
    working = [rater for rater in open_half.raters(file) if rater.id in context.team]
    result = Assigned({rater.name: 0 for rater in working}, pool.take_back(file, sent_too=rebalance))
    control_tasks.mix_practice(file, context, working, rng, result)
    result.notices = notices
    return result


def _with_seats(file: File, team: list[Rater], before: list[Rater]) -> list[Rater]:
    """Return the team with its seats. A team that names no seat leaves the seats as they are."""
    seat_rows = seats.every(file)
    named = [rater for rater in team if rater.id in seat_rows]
    if without_share := [rater.name for rater in named if seat_rows[rater.id].role is not Role.SEAT]:
        raise InputError(
            f"{quoted(without_share[0])} holds no share of its own, so it cannot join the team. Leave it out."
        )
    if named or not team:
        return team
    return [rater for rater in before if rater.id in seat_rows] + team
