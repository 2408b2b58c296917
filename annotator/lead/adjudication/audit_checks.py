"""Notes what the ruling on an audit found, while the labels that it checks still stand."""

from collections.abc import Mapping
from dataclasses import replace

from annotator.lead.core import case_brief, item_history, labels, routing, slot_mapping
from annotator.lead.core.context import Context
from annotator.model.cases import Ruling, UnitDeed
from annotator.model.values import Target, Value
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key import item_records, lead_decisions
from annotator.store.key.items import Item


def _contradicted(form: Form, standing: Mapping[Target, Value], answers: Mapping[Target, Value]) -> list[str]:
    """Return the questions with a label that the answers contradict, or that they do not call for at all."""
    wrong = []
    for target, label in standing.items():
        answer = answers.get(target)
        question = form.questions[target.question]
        if form.spared(target, answers) or (answer is not None and not labels.agree(question, [label, answer])):
            wrong.append(target.question)
    return list(dict.fromkeys(wrong))


def note(file: File, context: Context, item: Item, unit: int, ruling: Ruling, expert: str) -> None:
    """Record which labels an audit's ruling checked, and which of them it and the first answer contradict."""
    form = context.settings.form
    stored = item_records.of_item(file, item)
    # An expert who rules again checks the raters' labels again, and not their own ruling.
    unit_tasks = {task.id for stored_unit in stored.units if stored_unit.id == unit for task in stored_unit.tasks}
    other_rulings = [other for other in stored.rulings if other.task not in unit_tasks]
    settlement = routing.settle(context, item_history.assemble(form, replace(stored, rulings=other_rulings)))
    record = next(record for record in settlement.history.units if record.unit.id == unit)
    values = {target: settlement.verdicts[target].label.value for target in record.targets}
    standing = {target: values[target] for target in routing.auditable(context, settlement, record)}
    if not standing:
        return
    order = case_brief.expert_order(context, record)
    first = case_brief.first_answer(form, record, expert)
    lead_decisions.add_to_unit(
        file,
        unit,
        UnitDeed.AUDITED,
        ruling=ruling.id,
        round=record.unit.round,
        checked=list(dict.fromkeys(target.question for target in standing)),
        wrong=_contradicted(form, standing, values | slot_mapping.to_systems(form, ruling.answers, order)),
        doubted=first and _contradicted(form, standing, slot_mapping.to_systems(form, form.nest(first.values), order)),
    )
