"""Which of the tasks that came back are planned and independent, and so count towards agreement."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from annotator.lead.core.item_history import ItemHistory, Opinion, UnitRecord, is_planned_person, one_each, opinion
from annotator.lead.core.round_changes import departures
from annotator.model.tasks import SEEN_ANSWER, SEEN_CASE, Judgment, counting
from annotator.model.values import NOT_APPLICABLE, Target
from annotator.questions.form import Form
from annotator.store.key.item_records import Showing, Unit


@dataclass(frozen=True, slots=True)
class Returned:
    """A task that came back: its opinion, or else why it does not count."""

    record: UnitRecord
    task: Showing
    opinion: Opinion | None
    why: str = ""


def independent(task: Showing, unit: Unit | None = None) -> Judgment | None:
    """The last revision from before its rater saw the case or the answer.

    With its unit, also from before the guideline of the next round: going back to an old task cannot rewrite its round.
    """
    blind = [one for one in task.revisions if one.seen not in (SEEN_CASE, SEEN_ANSWER)]
    if unit and task.round < unit.round:
        following = departures(unit)[task.round - 1].guideline or 0
        imported = task.source is not None
        blind = [one for one in blind if not one.may_have_had(following, imported=imported)] or blind
    return counting(blind)


def _left_out(task: Showing, judgment: Judgment | None) -> str:
    if not is_planned_person(task):
        return "not_planned"
    if task.aside:
        return "set_aside"
    return "not_independent" if judgment is None else str(judgment.passed or "")


def of(form: Form, dossier: ItemHistory) -> Iterator[Returned]:
    """Of every round. Excluded units stay in: leaving out what raters disagreed on would flatter them."""
    for record in dossier.units:
        known = {one.judgment.id: one for one in record.opinions}
        for task in record.unit.tasks:
            if task.revisions:
                judgment = independent(task, record.unit)
                if (why := _left_out(task, judgment)) or not judgment:
                    yield Returned(record, task, None, why)
                else:
                    yield Returned(record, task, known.get(judgment.id) or opinion(form, task, judgment))


def first_round(returned: Iterable[Returned]) -> Iterator[Returned]:
    for one in returned:
        yield Returned(one.record, one.task, None, "later_round") if one.task.round > 1 and one.opinion else one


def sift(returned: Iterable[Returned]) -> tuple[dict[Target, list[Opinion]], list[tuple[Target, str]]]:
    """Each rater's one answer for each target; and every other answer, with why it is left out."""
    answered: dict[Target, list[Opinion]] = defaultdict(list)
    left_out: list[tuple[Target, str]] = []
    for one in returned:
        if one.opinion is None:
            left_out += [(target, one.why) for target in one.record.targets]
            continue
        for target, value in one.opinion.values.items():
            if value is None:
                left_out.append((target, "blank"))
            else:
                answered[target].append(one.opinion)
    for target, opinions in answered.items():
        counted = one_each(opinions, target)
        answered[target] = [one for one in counted if one.values[target] is not NOT_APPLICABLE]
        left_out += [(target, "repeated")] * (len(opinions) - len(counted))
        left_out += [(target, "not_applicable")] * (len(counted) - len(answered[target]))
    return answered, left_out
