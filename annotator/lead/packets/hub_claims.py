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
    """As the hub makes it. No rater learns a source's id, so the copies of one cannot be told to belong together."""
    return hashlib.sha256((source + rater).encode()).hexdigest()[:20]


def adopt(study: File, form: Form, rater: str, sources: Mapping[str, str]) -> None:
    """`sources` are by task, in the rater's order. Each is marked as it would be, had the study known of it."""
    new = {
        task: pool.copy(study, source, task, rater)
        for task, source in sources.items()
        if not tasks.offered_to(study, task)
    }
    for found in item_history.numbered(study, form, pool.maybe_told(study, list(filter(None, new.values())), rater)):
        practised = any(record.unit.last(UnitDeed.PRACTICE) for record in found.units)
        for record in found.units:
            own = [task.id for task in record.unit.tasks if task.id in new]
            if practised or record.unit.last(UnitDeed.FEEDBACK):
                units.mark_seen(study, own, SEEN_ANSWER)
            elif any(rater in other.experts for other in found.related(record)):
                units.mark_seen(study, own, SEEN_CASE)


def adopt_from_file(study: File, form: Form, rater: str, packet: File) -> set[str]:
    """For work that could not go by the hub, which is not asked. Gives the packet's tasks that came from the pool."""
    held = set(tasks.ids(packet))
    sources = {task: source for source in pool.every(study) if (task := task_id(source, rater)) in held}
    adopt(study, form, rater, {task: sources[task] for task in judgments.in_order(packet) if task in sources})
    return set(sources)
