"""Right answers that a rater is shown once a task is done, and how the rater stands in practice."""

import math
from collections.abc import Mapping
from copy import copy

from annotator.base.messages import Message
from annotator.model.tasks import Judgment, Lesson, Practice, counting
from annotator.model.values import NOT_APPLICABLE, Cell, Value, answers_from_json, to_json
from annotator.questions import conditions
from annotator.questions.form import Form
from annotator.store import judgments
from annotator.store.queue import Queue, QueuedTask


def lesson_json(form: Form, answers: Mapping[Cell, Value], reason: str, hint: str, pass_mark: float | None) -> str:
    """Return a lesson as a task stores it.

    Only practice has a pass mark. The tolerances are included because a packet's form lacks them.
    """
    tolerances = {cell.question: form.questions[cell.question].tolerance for cell in answers}
    return to_json(
        {
            "answers": form.nest(answers),
            "reason": reason,
            "hint": hint,
            "tolerances": tolerances,
            "pass_mark": pass_mark,
        }
    )


def _matches(form: Form, name: str, tolerance: float, answer: Value, right: Value) -> bool:
    if answer is None or answer is NOT_APPLICABLE or right is NOT_APPLICABLE:
        return answer is right
    question = copy(form.questions[name])
    question.tolerance = tolerance
    return question.agree([answer, right])


def _is_right(form: Form, judgment: Judgment, cell: Cell, tolerance: float, answer: Value, right: Value) -> bool:
    """Tell whether an answer is right. It is not wrong for lacking a question or a label that was not offered."""
    if answer is None:
        return cell.question not in form.as_of(judgment.form_version).questions
    answer, right = form.comparable_with_gold(cell.question, answer, judgment.form_version, right)
    return answer is None or _matches(form, cell.question, tolerance, answer, right)


def _spared(form: Form, answer: Mapping[Cell, Value], right: Mapping[Cell, Value]) -> list[Cell]:
    """Return the cells that the rater's answers to parts left unasked. One mistake must not count again in those."""
    if not form.has_parts or all(value is None for value in answer.values()):
        return []
    reached = set(form.before_failure(right, answer))
    return [
        cell
        for cell in right
        if answer.get(cell) is None and not (cell in reached and conditions.is_asked(form.questions, cell, answer))
    ]


def graded(form: Form, judgment: Judgment, stored_lesson: str) -> Lesson:
    """Compare a judgment with the right answers in a lesson, as `lesson_json` wrote it."""
    stored = answers_from_json(stored_lesson)
    answer = form.flatten(judgment.answers)
    right = form.flatten(stored["answers"])
    spared = dict.fromkeys(_spared(form, answer, right))
    wrong = tuple(
        cell
        for cell, value in right.items()
        if cell not in spared
        and not _is_right(form, judgment, cell, stored["tolerances"][cell.question], answer.get(cell), value)
    )
    return Lesson(
        answers=right,
        wrong=wrong,
        reason=str(stored["reason"]),
        hint=str(stored["hint"]),
        practice=stored["pass_mark"] is not None,
        spared=tuple(spared),
    )


def lesson_of(form: Form, queue: Queue, entry: QueuedTask) -> Lesson | None:
    """Compare the rater's judgment of a task with its right answers. Return None if there is nothing to show."""
    judgment = counting(judgments.of_task(queue.file, entry.id)) if entry.lesson else None
    if judgment is None or judgment.declined:
        return None
    try:
        return graded(form, judgment, entry.lesson)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise queue.file.damaged(Message("the right answer to a task in it cannot be read")) from error


def practice(form: Form, queue: Queue) -> Practice:
    """Count the rater's practice tasks: all, those done, and those right.

    Each task counts by its lesson's score. A skipped one is wrong, and a declined one is not counted.
    """
    total = 0
    done = 0
    right = 0.0
    pass_mark = 0.0
    for entry in queue.with_lessons():
        try:
            mark = answers_from_json(entry.lesson)["pass_mark"]
            if mark is None:
                continue
            pass_mark = float(mark)
        except (ValueError, LookupError, TypeError) as error:
            raise queue.file.damaged(Message("a practice task in it cannot be read")) from error
        lesson = lesson_of(form, queue, entry)
        if entry.state != "open" and not lesson:
            continue
        total += 1
        if lesson:
            done += 1
            right += lesson.score
    # Rounded down, so that the number on screen never seems to reach a pass mark that was missed.
    right = math.floor(right * 100 + 1e-6) / 100
    return Practice(total, done, int(right) if right.is_integer() else right, pass_mark)
