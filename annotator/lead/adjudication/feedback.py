"""Tells raters where an expert decided otherwise, on items that nothing more is awaited for, and locks those units."""

from annotator.lead.core import item_history, labels, routing, settings
from annotator.lead.core.examples.lesson_writer import LessonWriter
from annotator.lead.core.gold import Gold
from annotator.lead.core.item_history import ItemHistory, Opinion, UnitRecord
from annotator.lead.core.routing import Settlement
from annotator.model.cases import Status, UnitDeed
from annotator.model.tasks import SEEN_ANSWER, SEEN_CASE
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import marks, units


def prepare(file: File, raters: set[str]) -> None:
    """For the raters, by id, whose packets are about to be written."""
    wanted = settings.load(file).plan.feedback
    # Where it was switched off, the lessons that went out earlier are taken away.
    if not (numbers := units.ruled_items(file) if wanted else marks.items_with(file, UnitDeed.FEEDBACK)):
        return
    context = routing.context(file)
    teacher = LessonWriter(file, context.settings.form)
    for dossier in item_history.numbered(file, context.settings.form, numbers):
        settlement = routing.settle(context, dossier)
        closed = wanted and not (settlement.disputes or settlement.awaits_raters or any(dossier.undone()))
        for record in dossier.units:
            right = _ruled(settlement, record) if closed else None
            told = set()
            for one in record.opinions:
                if one.rater.id in raters and one.task.position is not None:
                    lesson = ""  # A ruling that was undone or reopened takes its lesson with it.
                    if right and _differs(context.settings.form, one, right):
                        lesson = teacher.lesson(dossier.item, record, right, one.task.order, None)
                        told.add(one.rater.id)
                    units.set_lesson(file, one.task.id, lesson)
            if right:
                _lock(file, dossier, record, right, told - record.told)


def _ruled(settlement: Settlement, record: UnitRecord) -> Gold | None:
    found = {target: settlement.verdicts[target].label for target in record.targets if target in settlement.verdicts}
    decided = [one for one in record.decisions if any(value is not None for value in one.values.values())]
    values = {
        target: label.value
        for target, label in found.items()
        if label.status is Status.ADJUDICATED
        and label.value is not None
        and any(target in one.values for one in decided)
    }
    return Gold(values, decided[-1].ruling.reason, decided[-1]) if values else None


def _differs(form: Form, one: Opinion, right: Gold) -> bool:
    return any(
        one.values.get(target) is not None
        and not labels.agree(form.questions[target.question], [one.values[target], value])
        for target, value in right.values.items()
    )


def _lock(file: File, dossier: ItemHistory, record: UnitRecord, right: Gold, told: set[str]) -> None:
    """The unit closes for all. Those who are told could also copy the answer into other pairs that ask the same."""
    if not told:
        return
    marks.add_to_unit(file, record.unit.id, UnitDeed.FEEDBACK, raters=sorted(told))
    units.mark_seen(file, (task.id for task in record.unit.tasks if task.position is not None), SEEN_ANSWER)
    for other in dossier.units:
        for task in other.unit.tasks if right.values.keys() & other.targets else ():
            if task.rater.id in told and task.position is not None:
                units.mark_seen(file, [task.id], SEEN_ANSWER if task.revisions else SEEN_CASE)
