"""Gives the study a task for each claim on a hub that was worked on."""

import hashlib
from collections.abc import Mapping

from annotator.lead.core import item_history
from annotator.model.cases import UnitDeed
from annotator.model.tasks import SEEN_ANSWER, SEEN_CASE
from annotator.questions.form import Form
from annotator.store import judgments, tasks
from annotator.store.file import File
from annotator.store.key import pool, units


def task_id(source: str, rater: str) -> str:
    """Return the id that the hub gives to a rater's copy of a task of the pool.

    No rater learns a source's id, so the copies of one cannot be told to belong together.
    """
    return hashlib.sha256((source + rater).encode()).hexdigest()[:20]


def adopt(study: File, form: Form, rater: str, sources: Mapping[str, str]) -> None:
    """Add a rater's claimed tasks to the study. `sources` has the pool's task for each, in the rater's order.

    Each is marked as seen where it would be, had the study known of it.
    """
    new = tasks.not_offered_to(study, rater, sources)
    new_units = pool.copy(study, rater, {task: source for task, source in sources.items() if task in new})
    maybe_seen = pool.items_maybe_seen(study, new_units, rater)
    for history in item_history.numbered(study, form, maybe_seen):
        practised = any(record.unit.last(UnitDeed.PRACTICE) for record in history.units)
        for record in history.units:
            adopted = [task.id for task in record.unit.tasks if task.id in new]
            if practised or record.unit.last(UnitDeed.FEEDBACK):
                units.mark_seen(study, adopted, SEEN_ANSWER)
            elif any(rater in other.experts | other.unit.informed for other in history.related(record)):
                units.mark_seen(study, adopted, SEEN_CASE)


def adopt_from_file(study: File, form: Form, rater: str, packet: File) -> set[str]:
    """Adopt the claims in a packet whose work could not go by the hub. Return its tasks that came from the pool.

    The hub is not asked.
    """
    held = set(tasks.ids(packet))
    sources = {task: source for source in pool.every(study) if (task := task_id(source, rater)) in held}
    adopt(study, form, rater, {task: sources[task] for task in judgments.in_order(packet) if task in sources})
    return set(sources)
