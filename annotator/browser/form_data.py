"""Turns a form, a task's cells and a lesson into the tables that the page answers and grades by.

`resources/browser/answers.js` has their types. What is empty or false is left out of a task's table, to keep it small.
"""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cache
from typing import Any, TypeAlias

from annotator.browser import span_text
from annotator.model import parts, transcript
from annotator.model.entries import Entry
from annotator.model.settings import Kind, MarkUnit, Show
from annotator.model.tasks import Task
from annotator.model.values import NOT_APPLICABLE, Cell, Value, answers_from_json, to_json
from annotator.questions import checklists, conditions, label_keys
from annotator.questions.base import Option, Question
from annotator.questions.form import Form
from annotator.questions.label_colors import legible
from annotator.questions.spans import Spans

Table: TypeAlias = dict[str, Any]
_SEARCHED = ("search", "search_many")  # The editors whose options have no keys.
_LAST_CASED = 0x1FFFF  # No later code point has a case.


def refusal(form: Form) -> str:
    """Say why a page cannot ask a form's questions. Return "" if it can."""
    for question in form.questions.values():
        if question.mark_unit not in (None, MarkUnit.CHARACTERS):
            return f"its question “{question.name}” asks for {question.answer_phrase}, which only the app can draw"
    outputs = form.outputs
    compares_clips = outputs is not None and outputs.kind is Kind.AUDIO and outputs.show is Show.ALL
    if compares_clips and any(field.kind is Kind.AUDIO and not field.experts_only for field in form.fields):
        return "it compares several clips with a reference clip, and only the app switches clips at the same sample"
    return ""


def cell_id(cell: Cell) -> str:
    """Return a cell's name in the page. The question comes last, since its name can have dots of its own."""
    return f"{cell.slot or ''}.{cell.part or ''}.{cell.question}"


def of_form(form: Form) -> Table:
    """Return what all tasks share: each question with its options, condition and credits."""
    has_transcript = any(question.transcript for question in form.questions.values())
    return {
        "questions": {name: _question(form, question) for name, question in form.questions.items()},
        "version": form.version,
        "must_listen": form.rating.must_listen,
        "submit_on_key": form.rating.submit_on_key,
        "case_folds": _case_folds() if has_transcript else {},
    }


@cache
def _case_folds() -> dict[str, str]:
    """Return the letters whose folded case is not their lower case. JavaScript has only the latter."""
    letters = map(chr, range(_LAST_CASED))
    return {letter: letter.casefold() for letter in letters if letter.casefold() != letter.lower()}


def _storable(question: Question) -> list[Value]:
    """Return every option or number that can be stored. Those of a list come in its stored order."""
    values = list(question.offered_numbers()) or [option.value for option in question.with_merged_options]
    return sorted(values) if question.takes_many_labels else values


def _question(form: Form, question: Question) -> Table:
    name = question.name
    storable = _storable(question)
    table = {
        "name": name,
        "editor": question.editor,
        "prompt": question.prompt,
        "help": question.help,
        "required": question.required,
        "many": question.takes_many_labels,
        "of_pairs": question.level.of_pairs,
        "transcript": question.transcript,
        "edit": question.edit,
        "ties": question.ties,
        "on": question.on,
        "values": storable,
        "options": [] if question.own_fields else _options(question, Task("", {}, {})),
        "ticks": [[point, question.describe(point)] for point in question.captioned_numbers()],
        "merged": [[merged.value, option.value] for option in question.options for merged in option.includes],
        "when": _accepted_by_condition(form, question),
        "follows_parts": _follows_parts(form, question),
        "credits": _credits(question, storable),
        "stops_at_failure": question.stops_at_failure,
        "asked_since": next(at for at, version in enumerate(form.versions) if name in version.questions),
        "not_offered": [sorted(form.not_offered(name, version)) for version in range(form.version + 1)],
    }
    if question.mark_unit:
        assert isinstance(question, Spans)  # Other marks are refused.
        table["marks"] = span_text.of_question(question)
    return table


def _options(question: Question, task: Task) -> list[Table]:
    """Return the options in the order shown. The one with the value None says "None of these"."""
    if question.mark_unit or question.editor in _SEARCHED:
        coded = [("", option) for option in question.options]
        none_code = ""
    else:
        coded = list(label_keys.coded_options(question, task).items()) if question.options else []
        none_code = label_keys.code_of_none(code for code, _ in coded) if coded else ""
    if question.takes_many_labels and not question.mark_unit:
        coded.append((none_code, Option(None, "")))
    return [
        {
            "value": option.value,
            "caption": option.caption,
            "on_button": label_keys.button_caption(code, option),
            "code": label_keys.printed(code),
            "color": option.color and legible(option.color),
            "retired": option.retired,
        }
        for code, option in coded
    ]


def _accepted_by_condition(form: Form, question: Question) -> list[Value] | None:
    """Return the options, numbers and texts after which a question is asked, or None if it always is."""
    if question.when is None:
        return None
    candidates = [*_storable(form.questions[question.when.name]), *question.when.values]
    plain = (value for value in candidates if isinstance(value, str | int | float))
    return list(dict.fromkeys(filter(question.when.matches, plain)))


def _follows_parts(form: Form, question: Question) -> bool:
    """Tell whether a question depends, perhaps through others, on one that is asked for each part."""
    if question.when is None:
        return False
    earlier = form.questions[question.when.name]
    return earlier.each is not None or _follows_parts(form, earlier)


def _credits(question: Question, storable: Sequence[Value]) -> list[list[Value]]:
    """Return each option with what it earns. None stands for "None of these"."""
    if question.credits is None:
        return []
    if question.takes_many_labels:
        return [[None, question.credit([])], *([value, question.credit([value])] for value in storable)]
    return [[value, question.credit(value)] for value in storable]


def _filled(table: Table) -> Table:
    """Leave out what is None or empty."""
    return {key: value for key, value in table.items() if value not in (None, "", [], {})}


def of_task(form: Form, task: Task) -> Table:
    """Return a task's cells in the order that they are stored, with its checklists and starting answers."""
    cells = form.cells(task)
    start = form.start(task)
    table: Table = {
        "slots": list(task.slots),
        "start": {cell_id(cell): value for cell, value in start.items()},
    }
    if form.outputs and form.outputs.kind is Kind.AUDIO:
        table["slots_play"] = True
    if form.has_parts:
        arranged = checklists.arrange(form, checklists.all_cells(form, task))
        sections = [entry for entry in arranged if isinstance(entry, checklists.ChecklistSection)]
        in_turn = (entry.cells if isinstance(entry, checklists.ChecklistSection) else (entry,) for entry in arranged)
        table["order"] = [cell_id(cell) for group in in_turn for cell in group]
        table["checklists"] = [_checklist(form, task, section) for section in sections]
    return {"cells": [_cell(form, task, cell, cells, start) for cell in cells], **_filled(table)}


def _cell(form: Form, task: Task, cell: Cell, cells: Sequence[Cell], start: Mapping[Cell, Value]) -> Table:
    question = form.questions[cell.question]
    subject = form.subject(cell, task)
    table: Table = {"id": cell_id(cell), "question": cell.question, "slot": cell.slot, "part": cell.part}
    if question.when:
        table["after"] = [cell_id(earlier) for earlier in conditions.depended_on(form.questions, cell, cells)]
        table["opens_with"] = start.get(cell, question.start(subject))
    if question.own_fields:
        table["options"] = _options(question, task)
    if question.edit:
        table["subject"] = subject
    if question.mark_unit and isinstance(subject, str):
        assert isinstance(question, Spans)
        table["marked"] = span_text.of_subject(question, subject)
    return {key: value for key, value in table.items() if value is not None}


def _step_words(turn: transcript.Turn) -> str:
    """Return what a step says, or else its calls with their arguments, which tell two calls of one tool apart."""
    calls = (" ".join([call.name, *map(_argument_words, call.arguments.values())]) for call in turn.calls)
    return turn.content.strip() or ", ".join(calls)


def _argument_words(value: object) -> str:
    return f"· {value if isinstance(value, str) else to_json(value)}"


def _checklist(form: Form, task: Task, section: checklists.ChecklistSection) -> Table:
    each = section.each
    source = parts.source(task, each, section.slot)
    entries = parts.as_entries(source, each.kind)
    if each.kind is parts.PartKind.STEP and isinstance(source, str):
        steps = transcript.steps(transcript.turns(source, transcript.ASSISTANT))
        entries = tuple(Entry(_step_words(step.turn)) for step in steps)
    rows = []
    headings: tuple[str, ...] = ()
    for entry in entries:
        row = {
            "heading": " › ".join(entry.headings) if entry.headings != headings else "",
            "title": entry.title,
            "words": checklists.part_words(entry, each, form),
            "points": None if entry.points is None else f"{entry.points:+.4g}".replace("-", "−"),
            "tags": list(entry.tags),
        }
        rows.append(_filled(row))
        headings = entry.headings
    return {
        "kind": each.kind.value,
        "field": each.field or None,
        "slot": section.slot,
        "questions": [question.name for question in section.questions],
        "has_main": section.main is not None,
        "rows": rows,
    }


def of_lesson(form: Form, task: Task, lesson_json: str) -> Table:
    """Return a lesson's right answers, each with the options that pass for it, or else with its tolerance."""
    stored = answers_from_json(lesson_json)
    right = form.flatten(stored["answers"])
    answers = []
    for cell in form.cells(task):
        if cell not in right:
            continue
        value = right[cell]
        question = copy(form.questions[cell.question])
        question.tolerance = stored["tolerances"][cell.question]
        answer = {"cell": cell_id(cell), "value": value, "tolerance": question.tolerance}
        options = [] if question.takes_many_labels else _storable(question)
        if options and value is not None and value is not NOT_APPLICABLE:
            answer["accepted"] = [option for option in options if question.agree([option, value])]
        answers.append(answer)
    return {
        "answers": answers,
        "reason": str(stored["reason"]),
        "hint": str(stored["hint"]),
        "pass_mark": stored["pass_mark"],
    }
