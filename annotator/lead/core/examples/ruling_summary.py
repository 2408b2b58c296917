"""Reads the ruling that stands on a unit: its answers, the answers that raters confused, and how to tell it blind."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from annotator.base.errors import InputError
from annotator.lead.core import item_history, labels, slot_mapping
from annotator.lead.core.examples.lesson_writer import LessonWriter
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.model.cases import Outcome
from annotator.model.item_search import Disagreement
from annotator.model.rulings import Precedent
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import items


def around(file: File, form: Form, case: int) -> tuple[ItemHistory, UnitRecord]:
    return item_history.of_case(file, form, case, "List those that were ruled with `annotator rulings`.")


def standing(file: File, form: Form, case: int) -> tuple[ItemHistory, UnitRecord]:
    dossier, record = around(file, form, case)
    if not record.decisions:
        raise InputError(f"No ruling stands on case {case}. List those that do with `annotator rulings`.")
    return dossier, record


def order(record: UnitRecord) -> tuple[str, ...]:
    """The systems as the expert saw them."""
    return next(task.order for task in record.unit.tasks if task.id == record.decisions[-1].ruling.task)


def answers(form: Form, dossier: ItemHistory, record: UnitRecord) -> dict[Cell, Value]:
    """What was ruled on this unit. An output that was ruled again in another pair has the later answer."""
    own = {target for decision in record.decisions for target in decision.values}
    values = {
        target: value
        for decision in dossier.decisions
        if decision.ruling.outcome is not Outcome.EXCLUDED
        for target, value in decision.values.items()
        if target in own
    }
    excluded = record.decisions[-1].ruling.outcome is Outcome.EXCLUDED
    return {} if excluded else slot_mapping.to_slots(form, values, order(record))


def contrasts(question: Question, values: Iterable[Value]) -> set[Disagreement]:
    offered = [option.value for option in question.options]
    ways = set()
    for first, second in combinations([one for one in values if one is not None], 2):
        # A mean that an expert let stand is not among the points of its scale.
        between = any(isinstance(one, int | float) and offered and one not in offered for one in (first, second))
        if not labels.agree(question, [first, second]) and (NOT_APPLICABLE in (first, second) or not between):
            ways |= labels.contrasts(question, first, second)
    return {Disagreement(question.name, way) for way in ways}


def partings(form: Form, dossier: ItemHistory, record: UnitRecord) -> tuple[Disagreement, ...]:
    """Of the judgments that the expert saw, whatever became of them. Where they agreed, they meet the ruling."""
    last = record.decisions[-1]
    seen = [
        item_history.opinion(form, task, judgment)
        for other in dossier.related(record)
        for task in other.unit.tasks
        for judgment in task.revisions
        if judgment.id in last.ruling.saw
    ]
    found: set[Disagreement] = set()
    for target, value in last.values.items():
        question = form.questions[target.question]
        given = [o.values[target] for o in item_history.one_each(seen, target)]
        found |= contrasts(question, given) or contrasts(question, [*given, value])
    return tuple(sorted(found, key=lambda one: (one.question, one.answers)))


def blind(file: File, form: Form, found: Sequence[tuple[ItemHistory, UnitRecord]]) -> Iterator[Precedent]:
    teacher = LessonWriter(file, form)
    for dossier, record in found:
        decision = record.decisions[-1]
        shown = order(record)
        item = dossier.item
        ruling = decision.ruling
        reason, _ = teacher.told(item, record, ruling.reason, decision, shown)
        task = items.task(file, item, shown)
        ruled = answers(form, dossier, record)
        yield Precedent(record.unit.id, task, ruling.outcome, ruled, reason, ruling.cause, ruling.guideline)
