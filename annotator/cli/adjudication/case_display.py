"""Prints a case as its expert may see it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from annotator.base.words import count
from annotator.cli import printing
from annotator.model import entries, transcript
from annotator.model.cases import Brief, Case, Outcome, Vote
from annotator.model.parts import PartKind
from annotator.model.settings import Kind
from annotator.model.tasks import Content, Task
from annotator.model.transcript_text import PlainText
from annotator.model.values import NOT_APPLICABLE, Cell, Value, to_json
from annotator.study import Study

if TYPE_CHECKING:
    from annotator.packet import CasePacket
    from annotator.questions.form import Form


_LONGEST_PART = 300  # Characters. The output above has all of a sentence or a step.


def numbers(study: Study | CasePacket, ids: list[int], *, blind: bool) -> list[int]:
    """Return the number to print for each case. Those of a packet are blind already."""
    return study.experts.blind_numbers(ids) if blind and isinstance(study, Study) else ids


def _answer_text(form: Form, cell: Cell, value: Value) -> str:
    """Return an answer in words.

    Words cannot hold all of a mark or a grade, so those also come as `rule --answer` takes them.
    """
    parts = value if isinstance(value, list) else [value]
    exact = f" {to_json(value)}" if any(isinstance(part, dict) for part in parts) else ""
    return form.describe(cell.question, value) + exact


def _answers(form: Form, values: Mapping[Cell, Value]) -> list[str]:
    return [f"{cell.dotted}: {_answer_text(form, cell, value)}" for cell, value in values.items()]


def _ruling(form: Form, values: Mapping[Cell, Value], outcome: Outcome, reason: str) -> str:
    parts = []
    if outcome is not Outcome.EXCLUDED:
        parts += _answers(form, {cell: value for cell, value in values.items() if value is not None})
    if outcome is not Outcome.ANSWERED:
        parts.append(outcome.value)
    if reason:
        parts.append(f"“{reason}”")
    return "; ".join(parts)


def print_contents(shown: Iterable[tuple[str, Content]]) -> None:
    """Print fields and outputs under their names. Media are only named."""
    for name, content in shown:
        text = content if isinstance(content, str) else f"({content.type}: see it in the window)"
        if transcript.looks_stored(text):
            turns = transcript.turns(text, transcript.USER)
            if transcript.stored(turns) == text:  # Any other text only begins like a transcript.
                text = PlainText(turns).text
        printing.say(f"[{name}]\n{text}\n")


def print_task(form: Form, task: Task) -> None:
    """Print a case's fields and outputs. The entries of a list are numbered."""

    def readable(content: Content, kind: Kind) -> Content:
        if kind is not Kind.LIST or not isinstance(content, str):
            return content
        return "\n".join(f"{number}. {entry.text}" for number, entry in enumerate(entries.read(content), 1))

    fields = {field.name: field for field in form.fields}
    for name, content in task.fields.items():
        caption = f"{name}, for experts only" if fields[name].experts_only else name
        print_contents([(caption, readable(content, fields[name].kind))])
    if form.outputs:
        print_contents((slot, readable(content, form.outputs.kind)) for slot, content in task.outputs.items())


def disputed_questions(case: Case) -> str:
    """Name a case's disputed questions, each with the number of its disputed parts."""
    parts = Counter(cell.question for cell in case.brief.disputed if cell.part)
    return ", ".join(f"{name} ({count(parts[name], 'part')})" if parts[name] else name for name in case.disputed)


def _wholes(values: Mapping[Cell, Value]) -> dict[Cell, Value]:
    return {cell: value for cell, value in values.items() if not cell.part}


def _names(cells: Sequence[Cell]) -> str:
    """Name some cells. The parts of one question and slot are named once."""
    parts = Counter(cell.whole for cell in cells if cell.part)
    wholes = dict.fromkeys(cell.whole for cell in cells)
    return ", ".join(f"{cell.dotted} ({count(parts[cell], 'part')})" if parts[cell] else cell.dotted for cell in wholes)


def print_parts(form: Form, brief: Brief, cells: Iterable[Cell]) -> None:
    """Print the cells that are parts, each with its words and what raters and experts said of it."""
    for cell in cells:
        if not cell.part:
            continue
        words = " ".join(form.part_texts(cell, brief.task)[cell.part - 1].split())
        if len(words) > _LONGEST_PART and form.each[cell.question].kind is not PartKind.ENTRY:
            words = words[:_LONGEST_PART] + "…"
        printing.say(f"{cell.dotted}: {words}")
        said = [
            f"expert {number}: {form.describe(cell.question, ruling.values[cell])}"
            for number, ruling in enumerate(brief.rulings, 1)
            if cell in ruling.values
        ]
        votes = Counter(form.describe(cell.question, vote.values[cell]) for vote in brief.votes if cell in vote.values)
        said += [f"{times} × {answer}" for answer, times in votes.most_common()]
        if brief.first and cell in brief.first.values:
            said.append(f"you: {form.describe(cell.question, brief.first.values[cell])}")
        if said:
            printing.say(f"  {'; '.join(said)}")


def _stops(form: Form, vote: Vote) -> list[str]:
    """Say where a rater found the first failure, for each question that ends there."""
    from annotator.questions import case_cells

    return [
        f"{whole.dotted}: " + (f"first failure at {part}" if part else "no failure")
        for whole, part in case_cells.stops(form, vote.values).items()
    ]


def _print_conflicts(form: Form, cell: Cell, conflicts: list[dict[int, Value]], who: str) -> None:
    def in_words(version: Value) -> str:
        if version is None:
            return "nothing"
        if version is NOT_APPLICABLE:
            return "not applicable"
        return f"“{version}”" if isinstance(version, str) else form.describe(cell.question, [version])

    if conflicts:
        printing.say(f"Conflicts in {cell.dotted}. Give --take {cell.dotted}= with a number, neither or both for each:")
    for number, versions in enumerate(conflicts, 1):
        sides = " | ".join(f"{who} {rater}: {in_words(version)}" for rater, version in versions.items())
        printing.say(f"  Conflict {number}: {sides}")


def print_brief(study: Study | CasePacket, case: Case) -> None:
    """Print all of a case but the item itself: its reasons, the raters' answers and similar rulings."""
    form = study.form
    brief = case.brief
    if brief.veiled:
        printing.say(f"Answer first: {_names(brief.disputed)}.")
        print_parts(form, brief, brief.disputed)
        printing.say("`annotator rule` stores your answers, and then shows what the raters said.")
        return
    from annotator.questions import conflict_choices

    printing.say(f"Reasons: {', '.join(brief.reasons)}. Disputed: {_names(brief.disputed)}.")
    if brief.request:
        printing.say(f"The lead asks: “{brief.request}”")
    conflicts = conflict_choices.listed(form, brief)
    for number, rival in enumerate(brief.rulings, 1):
        printing.say(f"Expert {number}: {_ruling(form, _wholes(rival.values), rival.outcome, rival.note)}")
    for number, vote in enumerate(brief.votes, 1):
        remarks: list[str] = list(vote.flags)
        if vote.skipped:
            remarks.append("skipped")
        if vote.note:
            remarks.append(f"“{vote.note}”")
        remarks.append(vote.hint)
        who = f"Rater {number}" if conflicts and not brief.rulings else "One rater"
        said = "; ".join(filter(None, [*_answers(form, _wholes(vote.values)), *_stops(form, vote), *remarks]))
        if said or not vote.values:
            printing.say(f"{who}: {said}")
    print_parts(form, brief, brief.to_decide)
    to_decide = set(brief.to_decide)
    if settled := {cell: value for cell, value in brief.settled.items() if cell.part and cell not in to_decide}:
        printing.say(f"Settled: {'; '.join(_answers(form, settled))}")
    for cell in brief.to_decide:
        _print_conflicts(form, cell, conflicts.get(cell.dotted, []), "expert" if brief.rulings else "rater")
    if brief.first and (first := _ruling(form, _wholes(brief.first.values), brief.first.outcome, brief.first.reason)):
        printing.say(f"Your first answer: {first}")
    if not isinstance(study, Study):
        return
    for precedent in study.rulings.similar(case):
        headline = f" ({form.care.listed(precedent.task.headline)})" if precedent.task.headline else ""
        ruling = _ruling(form, precedent.answers_in_point, precedent.outcome, precedent.reason)
        (number,) = numbers(study, [precedent.case], blind=True)
        printing.say(f"Similar ruling, case {number}{headline}: {ruling}")
