"""Prints a case as its expert may see it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from annotator.cli import printing
from annotator.model.cases import Case, Outcome
from annotator.model.tasks import Content
from annotator.model.values import Cell, Value, to_json

if TYPE_CHECKING:
    from annotator.packet import CasePacket
    from annotator.questions.form import Form
    from annotator.study import Study


def key(cell: Cell) -> str:
    return f"{cell.question}.{cell.slot}" if cell.slot else cell.question


def _in_full(form: "Form", cell: Cell, value: Value) -> str:
    """Words cannot hold all of a mark or a grade, so those also come as `rule --answer` takes them."""
    parts = value if isinstance(value, list) else [value]
    exact = f" {to_json(value)}" if any(isinstance(part, dict) for part in parts) else ""
    return form.describe(cell.question, value) + exact


def _answers(form: "Form", values: Mapping[Cell, Value]) -> list[str]:
    return [f"{key(cell)}: {_in_full(form, cell, value)}" for cell, value in values.items()]


def _ruling(form: "Form", values: Mapping[Cell, Value], outcome: Outcome, reason: str) -> str:
    given = {cell: value for cell, value in values.items() if value is not None and outcome is not Outcome.EXCLUDED}
    remarks = [outcome.value * (outcome is not Outcome.ANSWERED), reason and f"“{reason}”"]
    return "; ".join(filter(None, [*_answers(form, given), *remarks]))


def contents(shown: Iterable[tuple[str, Content]]) -> None:
    for name, content in shown:
        text = content if isinstance(content, str) else f"({content.type}: see it in the window)"
        printing.say(f"[{name}]\n{text}\n")


def said(study: "Study | CasePacket", case: Case) -> None:
    """All but the item itself."""
    from annotator.study import Study

    form = study.form
    brief = case.brief
    if brief.veiled:
        printing.say(f"Answer first: {', '.join(map(key, brief.disputed))}.")
        printing.say("`annotator rule` stores your answers, and then shows what the raters said.")
        return
    printing.say(f"Reasons: {', '.join(brief.reasons)}. Disputed: {', '.join(map(key, brief.disputed))}.")
    if brief.request:
        printing.say(f"The lead asks: “{brief.request}”")
    for vote in brief.votes:
        remarks = [*vote.flags, *(["skipped"] if vote.skipped else []), vote.note and f"“{vote.note}”", vote.hint]
        printing.say("One rater: " + "; ".join(filter(None, [*_answers(form, vote.values), *remarks])))
    if brief.first:
        printing.say(f"Your first answer: {_ruling(form, brief.first.values, brief.first.outcome, brief.first.reason)}")
    for one in study.rulings.similar(case) if isinstance(study, Study) else ():
        headline = one.task.headline and f" ({form.care.listed(one.task.headline)})"
        printing.say(
            f"Similar ruling, case {one.case}{headline}: {_ruling(form, one.answers, one.outcome, one.reason)}"
        )
