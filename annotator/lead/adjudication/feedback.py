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
from annotator.store.key import lead_decisions, units


def prepare(file: File, raters: set[str]) -> None:
    """Write or take away the lessons of the raters, by id, whose packets are about to be written."""
    wanted = settings.load(file).plan.feedback
    # Where it was switched off, the lessons that went out earlier are taken away.
    numbers = units.ruled_items(file) if wanted else lead_decisions.items_with(file, UnitDeed.FEEDBACK)
    if not numbers:
        return
    context = routing.context(file)
    writer = LessonWriter(file, context.settings.form)
    for history in item_history.numbered(file, context.settings.form, numbers):
        settlement = routing.settle(context, history)
        closed = wanted and not (settlement.disputes or settlement.awaits_raters or any(history.undone()))
        for record in history.units:
            ruled = _ruled_answers(settlement, record) if closed else None
            informed = set()
            for opinion in record.opinions:
                if opinion.rater.id in raters and opinion.task.position is not None:
                    lesson = ""  # A ruling that was undone or reopened takes its lesson with it.
                    if ruled and _differs(context.settings.form, opinion, ruled):
                        lesson = writer.lesson(history.item, record, ruled, opinion.task.order, None)
                        informed.add(opinion.rater.id)
                    units.set_lesson(file, opinion.task.id, lesson)
            if ruled:
                _lock(file, history, record, ruled, informed - record.told)


def _ruled_answers(settlement: Settlement, record: UnitRecord) -> Gold | None:
    """Return the labels that experts gave a unit, with the last reason, if there are any."""
    final_labels = {
        target: settlement.verdicts[target].label for target in record.targets if target in settlement.verdicts
    }
    decided = [
        decision for decision in record.decisions if any(value is not None for value in decision.values.values())
    ]
    values = {
        target: label.value
        for target, label in final_labels.items()
        if label.status is Status.ADJUDICATED
        and label.value is not None
        and any(target in decision.values for decision in decided)
    }
    return Gold(values, decided[-1].ruling.reason, decided[-1]) if values else None


def _differs(form: Form, opinion: Opinion, ruled: Gold) -> bool:
    """Tell whether a rater gave any answer that disagrees with the ruling."""
    return any(
        opinion.values.get(target) is not None
        and not labels.agree(form.questions[target.question], [opinion.values[target], value])
        for target, value in ruled.values.items()
    )


def _lock(file: File, history: ItemHistory, record: UnitRecord, ruled: Gold, informed: set[str]) -> None:
    """Close a unit for everyone, once some raters are told its ruling.

    Their tasks on other pairs that ask the same are marked too, since they could copy the answer there.
    """
    if not informed:
        return
    lead_decisions.add_to_unit(file, record.unit.id, UnitDeed.FEEDBACK, raters=sorted(informed))
    units.mark_seen(file, (task.id for task in record.unit.tasks if task.position is not None), SEEN_ANSWER)
    for other in history.units:
        if not ruled.values.keys() & other.targets:
            continue
        for task in other.unit.tasks:
            if task.rater.id in informed and task.position is not None:
                units.mark_seen(file, [task.id], SEEN_ANSWER if task.revisions else SEEN_CASE)
