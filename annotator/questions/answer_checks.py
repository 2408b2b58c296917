"""Checks answers, flags and whole judgments against a form, and returns them in their stored form."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from annotator.base.errors import AnswerError
from annotator.base.messages import Message
from annotator.base.words import listed, quoted, suggestion
from annotator.model.settings import About
from annotator.model.tasks import Flag, Task
from annotator.model.values import NOT_APPLICABLE, Answers, Cell, Value
from annotator.questions import stored_answers
from annotator.questions.text import check_text

if TYPE_CHECKING:
    from annotator.questions.form import Form


def name_of(cell: Cell) -> Message:
    """Name a cell at the start of a message."""
    if cell.part:
        return Message("{0}, part {1}", name_of(cell.whole), cell.part)
    if cell.slot:
        return Message("The question {0} for {1}", quoted(cell.question), cell.slot)
    return Message("The question {0}", quoted(cell.question))


def check_flags(flags: Iterable[str]) -> tuple[Flag, ...]:
    """Return the named flags, each once and in their stored order."""
    names = [flags] if isinstance(flags, str) else list(flags)
    known = [flag.value for flag in Flag]
    for flag in names:
        if flag == NOT_APPLICABLE.value:
            raise AnswerError("`not_applicable` stands in place of one answer. Give annotator.NOT_APPLICABLE there.")
        if flag not in known:
            raise AnswerError(f"{quoted(flag)} is not a flag. {suggestion(flag, known)}")
    return tuple(flag for flag in Flag if flag in names)


def check_answers(
    form: "Form", answers: object, task: Task, taken_as_is: Mapping[Cell, Value] | None = None
) -> dict[Cell, Value]:
    """Check answers from outside, and return them by cell in their stored form.

    They need not be complete. A value that equals the one in `taken_as_is` is not checked.
    """
    if not isinstance(answers, Mapping):
        raise AnswerError(f"The answers are {quoted(answers)}. Give a mapping from question names to values.")
    slots = task.slots
    cells = form.cells(task)
    asked = list(dict.fromkeys(cell.question for cell in form.whole_cells(slots)))
    for name, answer in answers.items():
        if name not in asked:
            raise AnswerError(f"{quoted(name)} is not a question here. {suggestion(name, asked)}")
        by_slot = form.questions[name].about is About.OUTPUT
        if by_slot and not (isinstance(answer, Mapping) and all(slot in slots for slot in answer)):
            raise AnswerError(f"{quoted(name)} is asked about each output. Key its answers by {listed(slots)}.")
    values = form.flatten_as_stored({name: _fitted(form, name, answer, task) for name, answer in answers.items()})
    unchanged = {cell: value for cell, value in (taken_as_is or {}).items() if values.get(cell) == value}
    return {
        cell: unchanged[cell] if cell in unchanged else check_value(form, cell, values[cell], task)
        for cell in cells
        if cell in values
    }


def _fitted(form: "Form", name: str, answer: Value, task: Task) -> Value:
    """Check that an answer about parts has a value for no part that the task lacks. One can stand for them all."""
    if not form.questions[name].each:
        return answer

    def of_cell(cell: Cell, values: Value) -> Value:
        count = len(form.part_texts(cell, task))
        try:
            return stored_answers.fitted(values, count)
        except AnswerError as error:
            raise AnswerError(Message("{0}: {1}", name_of(cell), error)) from None

    if form.questions[name].about is About.OUTPUT:
        return {slot: of_cell(Cell(name, slot), values) for slot, values in answer.items()}
    return of_cell(Cell(name), answer)


def check_value(
    form: "Form", cell: Cell, value: Value, task: Task, *, draft: Mapping[Cell, Value] | None = None
) -> Value:
    """Return one cell's value in its stored form. It may be incomplete only as a change to a `draft`."""
    if value is None or value is NOT_APPLICABLE:
        return value
    question = form.questions[cell.question]
    try:
        value = question.check_change(value, (draft or {}).get(cell), task, form.subject(cell, task))
        if draft is None and (lack := form.lacks(cell, value, task)):
            raise AnswerError(lack)
    except AnswerError as error:
        raise AnswerError(Message("{0}: {1}", name_of(cell), error)) from None
    return value


def check_judgment(
    form: "Form", answers: object, task: Task, flags: Iterable[str], note: str, *, by_judge: bool = False
) -> tuple[Answers, tuple[Flag, ...], str]:
    """Check a whole judgment, and return its answers, flags and note in their stored form.

    A question that was asked and left blank is stored as None. A judge may leave out some parts of a whole, for
    which its model's reply could not be read.
    """
    values = check_answers(form, answers, task)
    checked_flags = check_flags(flags)
    note = check_text(note)
    begun = {cell.whole for cell, value in values.items() if cell.part and value is not None} if by_judge else ()
    if Flag.BAD_ITEM in checked_flags:
        if not note.strip():
            raise AnswerError("A bad item needs a reason. Say in the note what is wrong with it.")
    elif missing := [cell for cell in form.missing(values, task) if cell.whole not in begun]:
        raise AnswerError(Message("{0} has no answer. Answer it, or give NOT_APPLICABLE.", name_of(missing[0])))
    asked = set(form.asked(values, task))
    if unasked := [cell for cell, value in values.items() if value is not None and cell not in asked]:
        raise AnswerError(Message("{0} is not asked after these answers. Leave it out.", name_of(unasked[0])))
    wholes = {cell.whole for cell in asked}
    stored = {cell: values.get(cell) for cell in form.cells(task) if cell.whole in wholes}
    return stored_answers.nest(stored, as_lists=True), checked_flags, note


def check_offered(form: "Form", answers: Answers, kept: Iterable[Mapping[Cell, Value]]) -> None:
    """Refuse a retired label, unless it stood in that cell already among the values that are `kept`."""
    earlier = [form.with_merges(values) for values in kept]
    for cell, value in form.flatten(answers).items():
        question = form.questions[cell.question]
        picked = question.labels_in(value).difference(*(question.labels_in(old.get(cell)) for old in earlier))
        for option in question.labels.entries:
            if option.retired and option.value in picked:
                problem = "{0}: {1} is no longer offered. Choose another label."
                raise AnswerError(Message(problem, name_of(cell), quoted(option.caption)))
