"""Gives the study a task for each claim on a hub that was worked on."""

import hashlib
from collections.abc import Iterable

from annotator.lead.core import item_history
from annotator.model.cases import UnitDeed
from annotator.model.tasks import SEEN_ANSWER, SEEN_CASE
from annotator.questions.form import Form
from annotator.store import judgments, tasks
from annotator.store.file import File
from annotator.store.key import pool, units
from annotator.store.key.pool import Claim


def task_id(source: str, rater: str) -> str:
    """Return the id that the hub gives to a rater's copy of a task of the pool.

    No rater learns a source's id, so the copies of one cannot be told to belong together.
    """
    return hashlib.sha256((source + rater).encode()).hexdigest()[:20]


def adopt(study: File, form: Form, claims: Iterable[Claim]) -> None:
    """Add claimed tasks to the study, unless it has them. Each rater's claims come in that rater's order.

    Each is marked as seen where it would be, had the study known of it.
    """
    distinct = list(dict.fromkeys(claims))
    holders = tasks.holders(study, [claim.task for claim in distinct])
    new = [claim for claim in distinct if holders.get(claim.task) != claim.rater]
    new_units = pool.copy(study, new)
    new_tasks = {claim.task for claim in new}
    maybe_seen = pool.items_maybe_seen(study, new_units, {claim.rater for claim in new})
    for history in item_history.numbered(study, form, maybe_seen):
        practised = any(record.unit.last(UnitDeed.PRACTICE) for record in history.units)
        for record in history.units:
            adopted = [task for task in record.unit.tasks if task.id in new_tasks]
            if practised or record.unit.last(UnitDeed.FEEDBACK):
                units.mark_seen(study, [task.id for task in adopted], SEEN_ANSWER)
            else:
                informed = {rater for other in history.related(record) for rater in other.experts | other.unit.informed}
                units.mark_seen(study, [task.id for task in adopted if task.rater.id in informed], SEEN_CASE)


def adopt_from_file(study: File, form: Form, rater: str, packet: File) -> set[str]:
    """Adopt the claims in a packet whose work could not go by the hub. Return its tasks that came from the pool.

    The hub is not asked.
    """
    held = set(tasks.ids(packet))
    sources = {task: source for source in pool.every(study) if (task := task_id(source, rater)) in held}
    adopt(study, form, [Claim(rater, task, sources[task]) for task in judgments.in_order(packet) if task in sources])
    return set(sources)
