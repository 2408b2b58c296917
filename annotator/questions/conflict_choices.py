"""Lists a case's conflicts for a script or the command line, and turns a choice for each into an answer."""

from collections.abc import Mapping
from typing import Any

from annotator.base.errors import AnswerError
from annotator.base.messages import Message
from annotator.base.words import quoted
from annotator.model.cases import Brief
from annotator.model.values import Cell, Value
from annotator.questions.answer_checks import name_of
from annotator.questions.conflicts import NoRater, Resolution, resolutions
from annotator.questions.form import Form


class Take:
    """An answer that keeps what is agreed, and takes a rater's number, "neither" or "both" for each conflict."""

    def __init__(self, *choices: int | str) -> None:
        self.choices = choices

    def __repr__(self) -> str:
        return f"Take({', '.join(map(repr, self.choices))})"


def listed(form: Form, brief: Brief) -> dict[str, list[dict[int, Any]]]:
    """Return each conflict's versions by rater, under QUESTION or QUESTION.SLOT."""
    return {
        cell.dotted: [
            {rater: resolution.version(index, rater) for rater in versions}
            for index, versions in enumerate(resolution.conflicts)
        ]
        for cell, resolution in resolutions(form, brief).items()
    }


def applied(form: Form, brief: Brief, answers: Mapping[str, Any]) -> dict[str, Any]:
    """Return a ruling's answers, with each `Take` replaced by the marks or the text that it stands for."""

    def value_of(cell: Cell, answer: Value) -> Value:
        if not isinstance(answer, Take):
            return answer
        return _taken(cell, resolutions(form, brief).get(cell), answer)

    whole = {}
    for name, answer in answers.items():
        if isinstance(answer, Mapping):
            whole[name] = {slot: value_of(Cell(name, slot), value) for slot, value in answer.items()}
        else:
            only_cell = [cell for cell in form.whole_cells(brief.task.slots) if cell.question == name]
            whole[name] = value_of(only_cell[0] if len(only_cell) == 1 else Cell(name, None), answer)
    return whole


def _taken(cell: Cell, resolution: Resolution | None, take: Take) -> Value:
    name = name_of(cell)
    if resolution is None:
        raise AnswerError(Message("{0} has no marks or transcripts to choose between. Give the answer itself.", name))
    if len(take.choices) != len(resolution.conflicts):
        raise AnswerError(
            Message(
                "{0} needs one choice for each conflict. Give {1}, not {2}.",
                name,
                len(resolution.conflicts),
                len(take.choices),
            )
        )
    for index, choice in enumerate(take.choices):
        allowed = resolution.allowed(index)
        if isinstance(choice, bool) or choice not in allowed:
            offered = ", ".join(map(str, allowed))
            raise AnswerError(Message("{0} is no choice for {1}. Give one of: {2}.", quoted(choice), name, offered))
        resolution = resolution.choose(index, choice if isinstance(choice, int) else NoRater(choice))
    not_applicable = [choice in resolution.said_not_applicable for choice in take.choices]
    if any(not_applicable) and not all(not_applicable):
        raise AnswerError(
            Message('"Not applicable" is a whole answer to {0}. Take it in every conflict, or in none.', name)
        )
    if list(resolution.choices.values()).count(NoRater.NEITHER) > take.choices.count(NoRater.NEITHER):
        raise AnswerError(Message("{0} takes only one mark. Choose neither for the others.", name))
    return resolution.answer
