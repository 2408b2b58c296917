"""Which of the tasks that came back are planned and independent, and so count towards agreement."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from annotator.lead.core import first_failures, offered_labels
from annotator.lead.core.item_history import ItemHistory, Opinion, UnitRecord, is_planned_person, one_per_rater, opinion
from annotator.lead.core.round_changes import resends_of
from annotator.model.tasks import SEEN_ANSWER, SEEN_CASE, Judgment, RaterKind, counting
from annotator.model.values import NOT_APPLICABLE, Target, Value
from annotator.questions.form import Form
from annotator.store.key.item_records import KeyedTask, Unit


@dataclass(slots=True)
class Returned:
    """A task that came back: its opinion, or else why it does not count."""

    record: UnitRecord
    task: KeyedTask
    opinion: Opinion | None
    why: str = ""
    unasked: frozenset[Target] = frozenset()  # Of one that does not count: the dependent questions that it never met.


def independent(task: KeyedTask, unit: Unit | None = None) -> Judgment | None:
    """Return a task's last revision from before its rater saw the case or the answer.

    If `unit` is passed, it is also from before the next round's guideline: going back to an old task cannot rewrite its
    round.
    """
    blind = [revision for revision in task.revisions if revision.seen not in (SEEN_CASE, SEEN_ANSWER)]
    if unit and task.round < unit.round:
        next_guideline = resends_of(unit)[task.round - 1].guideline or 0
        imported = task.source is not None
        blind = [
            revision for revision in blind if not revision.may_have_had(next_guideline, imported=imported)
        ] or blind
    return counting(blind)


def _why_left_out(task: KeyedTask, judgment: Judgment | None) -> str:
    """Return why a task does not count towards agreement, or "" if it counts."""
    if not is_planned_person(task):
        return "not_planned"
    if task.aside:
        return "set_aside"
    if judgment is None:
        return "not_independent"
    return str(judgment.passed or "")


def _unasked(form: Form, record: UnitRecord, task: KeyedTask) -> frozenset[Target]:
    """Return the targets that a task's judgment did not come to: follow-ups, and what a judge left alone."""
    last = counting(task.revisions)
    picks = task.rater.kind is not RaterKind.PERSON and last is not None and not last.skipped
    names = {name for name, question in form.questions.items() if question.when or picks}
    dependent = frozenset(target for target in record.targets if target.question in names)
    judgment = last if dependent else None
    return dependent.difference(opinion(form, task, judgment).values) if judgment else dependent


def of(form: Form, history: ItemHistory) -> Iterator[Returned]:
    """Yield an item's returned tasks, of every round.

    Excluded units stay in: leaving out what raters disagreed on would flatter them.
    """
    for record in history.units:
        known = {counted.judgment.id: counted for counted in record.opinions}
        for task in record.unit.tasks:
            if not task.revisions:
                continue
            judgment = independent(task, record.unit)
            why = _why_left_out(task, judgment)
            if why or not judgment:
                yield Returned(record, task, None, why, _unasked(form, record, task))
            else:
                yield Returned(record, task, known.get(judgment.id) or opinion(form, task, judgment))


def first_round(returned: Iterable[Returned]) -> Iterator[Returned]:
    """Yield the same tasks, with those of later rounds marked as not counting."""
    for entry in returned:
        if entry.task.round > 1 and entry.opinion:
            unasked = _unasked(entry.opinion.form, entry.record, entry.task)
            yield Returned(entry.record, entry.task, None, "later_round", unasked)
        else:
            yield entry


def _with_first_failures(record: UnitRecord, given: Opinion) -> Opinion:
    """Return an opinion in which a question that stops at a failure has one answer: where that failure lies."""
    questions = given.form.questions
    if not (given.form.has_parts and any(question.stops_at_failure for question in questions.values())):
        return given
    values = {}
    by_whole: dict[Target, dict[int, Value]] = defaultdict(dict)
    for target, value in given.values.items():
        if target.part and questions[target.question].stops_at_failure:
            by_whole[target.whole][target.part] = value
        else:
            values[target] = value
    sizes = Counter(target.whole for target in record.targets)
    for whole, by_part in by_whole.items():
        values[whole] = first_failures.locate(by_part, sizes[whole], questions[whole.question].credit)
    return replace(given, values=values)


def as_compared(form: Form, targets: Iterable[Target]) -> list[Target]:
    """Return the targets, with one whole in place of the parts of a question that stops at a failure."""
    stopping = {name for name, question in form.questions.items() if question.stops_at_failure}
    return list(dict.fromkeys(target.whole if target.question in stopping else target for target in targets))


def split_counted(
    form: Form, returned: Iterable[Returned]
) -> tuple[dict[Target, list[Opinion]], list[tuple[Target, str]]]:
    """Return each rater's one answer for each target, and every other answer's target with why it is left out."""
    answered: dict[Target, list[Opinion]] = defaultdict(list)
    left_out: list[tuple[Target, str]] = []
    for entry in returned:
        if entry.opinion is None:
            asked = (target for target in entry.record.targets if target not in entry.unasked)
            left_out += [(target, entry.why) for target in as_compared(form, asked)]
            continue
        given = _with_first_failures(entry.record, entry.opinion)
        for target, value in given.values.items():
            if value is None:
                left_out.append((target, "blank"))
            else:
                answered[target].append(given)
    for target, opinions in answered.items():
        counted = one_per_rater(opinions, target)
        applicable = [kept for kept in counted if kept.values[target] is not NOT_APPLICABLE]
        if len(applicable) < len(opinions):
            left_out += [(target, "repeated")] * (len(opinions) - len(counted))
            left_out += [(target, "not_applicable")] * (len(counted) - len(applicable))
        answered[target] = offered_labels.comparable(applicable, target)
    return answered, left_out
