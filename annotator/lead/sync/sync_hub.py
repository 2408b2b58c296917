"""One sync: pulls the work, decides what is due, and pushes that. It can be cut off anywhere and run again."""

import random
from contextlib import suppress

from annotator.base.errors import BackupError, CopyError, LeakError
from annotator.base.messages import Cure, joined
from annotator.base.progress import advance, in_bulk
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
from annotator.lead.sync.push_tasks import HubWriter, short_hash
from annotator.lead.sync.task_pool import PoolKeeper
from annotator.model.hub import Synced
from annotator.model.tasks import random_id
from annotator.store import row_batches
from annotator.store.file import File
from annotator.store.key import hubs, items, ledger, pool
from annotator.store.key.tombstones import TombstoneKind, Tombstones


def check_turn(study: File, link: HubConnection) -> None:
    """Refuse a hub that another copy of the study has pushed to since. Two copies would each undo the other's pool."""
    with link.transaction():
        if push_queries.turn(link) not in hubs.get_value(study, "turns", [""]):
            problem = "The hub was last synced with another copy of this study, or one of the two is from a backup."
            cure = Cure(
                "Use the latest copy, or go on with this one by `annotator hub sync --afresh`.",
                window="Use the latest copy, or choose “Go on with this copy”.",
            )
            raise CopyError(joined([problem, cure]))


def _take_turn(study: File, link: HubConnection) -> None:
    """Give the hub a new token that marks it as this copy's.

    Until the hub has it for certain, the study accepts both.
    """
    with link.transaction():
        old_turn = push_queries.turn(link)
        new_turn = random_id()
        hubs.set_values(study, turns=[old_turn, new_turn])
        push_queries.set_turn(link, new_turn)
    hubs.set_values(study, turns=[new_turn])


def _pull(study: File, link: HubConnection, result: Synced, *, after_erasure: bool) -> None:
    """Pull the hub's work, and delete the logins of erased people.

    Their work is pulled before it is deleted, since the study must learn which tasks it used up.
    """
    with link.transaction():
        members = logins.every(link) if after_erasure else {}
    erased = Tombstones(study)
    erased_roles = [role for role, rater in members.items() if erased.has(TombstoneKind.RATER, rater)]
    for role in erased_roles:
        logins.lock_out(link, role)
    pull_work.pull(study, link, result)
    for role in erased_roles:
        with link.transaction():
            logins.forget(link, role)


def _edition(study: File, context: Context) -> str:
    """Return a hash that changes when any item may need other tasks."""
    extra_units = sorted(context.extra_units.items())
    return short_hash([hubs.last_study_wide_event(study), sorted(context.team), context.intake, extra_units])


def _decide(study: File, context: Context, touched: set[int] | None, result: Synced) -> None:
    """Work out the tasks and cases that the touched items need, or that all do if `touched` is None.

    Until someone is invited nothing is posted, and the settings stay free.
    """
    people = hubs.logins(study)
    rng = random.Random(ledger.derive(context.seed, f"pool {hubs.last_row_numbers(study)}"))
    with study.writing():
        feedback.prepare(study, {login.rater for login in people if not login.expert})
        pool.post_practice(study)
        pool_keeper = PoolKeeper(study, context, people, rng, result)
        distributor = CaseDistributor(study, context, people, result)
    waiting = [] if touched is None else hubs.get_value(study, "cases", [])
    numbers = items.numbers(study) if touched is None else sorted(touched.union(waiting[: distributor.room]))
    for done, chunk in enumerate(row_batches.split(numbers if people else ())):
        advance(done * row_batches.SIZE, len(numbers))
        with in_bulk(), study.writing():  # Of few items, since the lead's own next ruling may have to wait for it.
            posted = pool.of_items(study, chunk)
            for history in item_history.numbered(study, context.settings.form, chunk):
                settlement = pool_keeper.follow(history, posted)
                distributor.follow(settlement, posted)
    looked_at = set(numbers)
    with study.writing():
        hubs.set_values(study, cases=[item for item in waiting if item not in looked_at] + sorted(distributor.waiting))
        pool.close_spent(study)


def _sync(study: File, link: HubConnection, result: Synced) -> None:
    erasures = ledger.times_done(study, "erase")
    after_erasure = erasures != hubs.get_value(study, "erasures", 0)
    _pull(study, link, result, after_erasure=after_erasure)
    try:
        _push(study, link, result, erasures, after_erasure=after_erasure)
    except (LeakError, BackupError) as error:
        _push_removals(study, link, after_erasure=after_erasure)
        done = "The hub's work was taken in, and what was withdrawn or erased has left it."
        raise type(error)(joined([str(error), done])) from None


def _push_removals(study: File, link: HubConnection, *, after_erasure: bool) -> None:
    """Take from the hub what the study has withdrawn or erased, while nothing new may go there."""
    writer = HubWriter(study, link, routing.context(study))
    writer.withdraw_tasks()
    if after_erasure:
        erased_tasks = writer.compare()
        with link.transaction():
            push_queries.erase(link, erased_tasks)


def _push(study: File, link: HubConnection, result: Synced, erasures: int, *, after_erasure: bool) -> None:
    """Decide what is due, and put it in the hub. `erasures` is how many the study had when the sync began."""
    if hubs.logins(study):
        Checks(study).require_blind()
    context = routing.context(study)
    ends = hubs.last_row_numbers(study)
    edition = _edition(study, context)
    check_all_items = edition != hubs.get_value(study, "edition")
    if check_all_items:
        with study.writing():
            result.notices += assign_tasks.prepare(study).notices
            context = routing.context(study)
            edition = _edition(study, context)
            ends = hubs.last_row_numbers(study)
    writer = HubWriter(study, link, context)
    touched = None if check_all_items else hubs.items_changed_since(study, hubs.get_value(study, "ends"))
    shared = short_hash(writer.shared())
    shared_changed = check_all_items or shared != hubs.get_value(study, "shared")
    if not (shared_changed or touched or hubs.get_value(study, "pushing")):
        return
    hubs.set_values(study, pushing=True)
    _take_turn(study, link)
    if shared_changed:
        writer.put_shared()
    erased_tasks = writer.compare() if check_all_items else []
    _decide(study, context, touched, result)
    if hubs.logins(study):
        backup_schedule.secure_keys(study)
    writer.put_tasks()
    if after_erasure:
        with link.transaction():
            push_queries.erase(link, erased_tasks)
    with study.writing():
        hubs.set_values(study, edition=edition, ends=ends, shared=shared, erasures=erasures, pushing=False)


def sync(study: File, *, afresh: bool = False) -> Synced:
    """Pull and push once, and return what that did. After a deadlock it tries again, up to three times."""
    result = Synced()
    with hub_setup.entered(study) as link:
        if afresh:
            with study.writing():
                hubs.set_values(study, pull=0, edition=None)
            _take_turn(study, link)
        check_turn(study, link)
        for _ in range(3):
            with suppress(Deadlock):
                _sync(study, link, result)
                return result
        _sync(study, link, result)
    return result
