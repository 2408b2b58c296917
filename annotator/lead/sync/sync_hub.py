"""One sync: pulls the work, decides what is due, and pushes that. It can be cut off anywhere and run again."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from annotator.base.errors import BackupError, CopyError, LeakError
from annotator.base.progress import advance
from annotator.hub import logins, push_queries
from annotator.hub.connection import Deadlock, HubConnection
from annotator.lead.adjudication import feedback
from annotator.lead.assignment import assign_tasks
from annotator.lead.backups import backup_schedule
from annotator.lead.checks.api import Checks
from annotator.lead.core import item_history, routing
from annotator.lead.core.context import Context
from annotator.lead.sync import hub_setup, pull_work
from annotator.lead.sync.case_distribution import CaseDistributor
from annotator.lead.sync.push_tasks import HubWriter, digest
from annotator.lead.sync.task_pool import PoolKeeper
from annotator.model.hub import Synced
from annotator.model.tasks import random_id
from annotator.store.file import File
from annotator.store.key import hubs, items, ledger, pool
from annotator.store.key.tombstones import TombstoneKind, Tombstones

_AT_ONCE = 200  # Items in one transaction, for which the lead's own next ruling may have to wait.


def check_turn(study: File, link: HubConnection) -> None:
    """Two copies of a study would each undo the other's pool."""
    with link.transaction():
        if push_queries.turn(link) not in hubs.noted(study, "turns", [""]):
            raise CopyError(
                "The hub was last synced with another copy of this study, or one of the two is from a backup. "
                "Use the latest copy, or go on with this one by `annotator hub sync --afresh`."
            )


def _take_turn(study: File, link: HubConnection) -> None:
    """Until the hub has the new turn for certain, the study goes by either."""
    with link.transaction():
        hubs.note(study, turns=[push_queries.turn(link), drawn := random_id()])
        push_queries.set_turn(link, drawn)
    hubs.note(study, turns=[drawn])


def _pull(study: File, link: HubConnection, result: Synced, *, after_erasure: bool) -> None:
    """An erased person's work is pulled before it is deleted, since the study must learn which tasks it used up."""
    with link.transaction():
        members = logins.every(link) if after_erasure else {}
    erased = Tombstones(study)
    going = [role for role, rater in members.items() if erased.has(TombstoneKind.RATER, rater)]
    for role in going:
        logins.lock_out(link, role)
    pull_work.pull(study, link, result)
    for role in going:
        with link.transaction():
            logins.forget(link, role)


def _edition(study: File, context: Context) -> str:
    """Changes when any item may need other tasks."""
    return digest([hubs.last_upheaval(study), sorted(context.team), context.intake])


def _chunks(numbers: Iterable[int]) -> Iterator[list[int]]:
    rest = iter(numbers)
    while chunk := list(islice(rest, _AT_ONCE)):
        yield chunk


def _decide(study: File, context: Context, touched: set[int] | None, result: Synced) -> None:
    """For the touched items, or all. Until someone is invited nothing is posted, and the settings stay free."""
    people = hubs.logins(study)
    chance = random.Random(ledger.derive(context.seed, f"pool {hubs.ends(study)}"))
    with study.writing():
        feedback.prepare(study, {one.rater for one in people if not one.expert})
        pool.post_practice(study)
        stock = PoolKeeper(study, context, people, chance, result)
        docket = CaseDistributor(study, context, people, result)
    waiting = [] if touched is None else hubs.noted(study, "cases", [])
    numbers = items.numbers(study) if touched is None else sorted(touched.union(waiting[: docket.room]))
    for done, chunk in enumerate(_chunks(numbers if people else ())):
        advance(done * _AT_ONCE, len(numbers))
        with study.writing():
            posted = pool.of_items(study, chunk)
            for found in item_history.numbered(study, context.settings.form, chunk):
                docket.follow(stock.follow(found, posted), posted)
    looked_at = set(numbers)
    with study.writing():
        hubs.note(study, cases=[one for one in waiting if one not in looked_at] + sorted(docket.waiting))
        pool.close_spent(study)


def _sync(study: File, link: HubConnection, result: Synced) -> None:
    erasures = ledger.times_done(study, "erase")
    erased = erasures != hubs.noted(study, "erasures", 0)
    _pull(study, link, result, after_erasure=erased)
    try:
        _push(study, link, result, erasures, after_erasure=erased)
    except (LeakError, BackupError) as error:
        _push_removals(study, link, after_erasure=erased)
        done = "The hub's work was taken in, and what was withdrawn or erased has left it."
        raise type(error)(f"{error} {done}") from None


def _push_removals(study: File, link: HubConnection, *, after_erasure: bool) -> None:
    """Take from the hub what the study has withdrawn or erased, while nothing new may go there."""
    poster = HubWriter(study, link, routing.context(study))
    poster.withdraw_tasks()
    if after_erasure:
        gone = poster.compare()
        with link.transaction():
            push_queries.erase(link, gone)


def _push(study: File, link: HubConnection, result: Synced, erasures: int, *, after_erasure: bool) -> None:
    """Decide what is due, and put it in the hub. `erasures` is how many the study had when the sync began."""
    if hubs.logins(study):
        Checks(study).require_blind()
    context = routing.context(study)
    ends = hubs.ends(study)
    if whole := (edition := _edition(study, context)) != hubs.noted(study, "edition"):
        with study.writing():
            result.notices += assign_tasks.prepare(study).notices
            context = routing.context(study)
            edition = _edition(study, context)
            ends = hubs.ends(study)
    poster = HubWriter(study, link, context)
    touched = None if whole else hubs.touched(study, hubs.noted(study, "ends"))
    shared = digest(poster.shared())
    stale = whole or shared != hubs.noted(study, "shared")
    if not (stale or touched or hubs.noted(study, "pushing")):
        return
    hubs.note(study, pushing=True)
    _take_turn(study, link)
    if stale:
        poster.put_shared()
    gone = poster.compare() if whole else []
    _decide(study, context, touched, result)
    if hubs.logins(study):
        backup_schedule.secure_keys(study)
    poster.put_tasks()
    if after_erasure:
        with link.transaction():
            push_queries.erase(link, gone)
    with study.writing():
        hubs.note(study, edition=edition, ends=ends, shared=shared, erasures=erasures, pushing=False)


def sync(study: File, *, afresh: bool = False) -> Synced:
    result = Synced()
    with hub_setup.entered(study) as link:
        if afresh:
            with study.writing():
                hubs.note(study, pull=0, edition=None)
            _take_turn(study, link)
        check_turn(study, link)
        for _ in range(3):
            with suppress(Deadlock):
                _sync(study, link, result)
                return result
        _sync(study, link, result)
    return result
