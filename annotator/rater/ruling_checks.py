"""Checks rulings and first answers. It needs only a case's brief, so it serves a study and a packet alike."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from annotator.base.errors import AnswerError, InputError
from annotator.base.messages import Message
from annotator.base.words import quoted, suggestion
from annotator.model.cases import Brief, Case, Cause, Outcome, Proposal, Ruling
from annotator.model.settings_reader import Section
from annotator.model.tasks import Task, now, random_id
from annotator.model.values import NOT_APPLICABLE, Cell, Value
from annotator.questions import case_cells, conflict_choices
from annotator.questions.answer_checks import name_of
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.questions.text import check_text


def agree(question: Question, votes: list[Value]) -> bool:
    """Tell whether votes agree. "Not applicable" agrees only with itself."""
    answers = [vote for vote in votes if vote is not NOT_APPLICABLE]
    return not answers or (len(answers) == len(votes) and question.agree(answers))


def checked_outcome(outcome_name: str, reason: str) -> tuple[Outcome, str]:
    """Return the named outcome and the trimmed reason. Any outcome but "answered" needs a reason."""
    outcomes = [outcome.value for outcome in Outcome if outcome is not Outcome.UNDONE]
    if outcome_name not in outcomes:
        raise InputError(
            Message("{0} is not an outcome. {1}", quoted(outcome_name), suggestion(outcome_name, outcomes))
        )
    outcome = Outcome(outcome_name)
    reason = check_text(reason).strip()
    if outcome is not Outcome.ANSWERED and not reason:
        raise AnswerError(Message("To mark a case {0}, give a reason.", outcome.value))
    return outcome, reason


def checked_cause(name: str | None) -> Cause | None:
    """Return the named cause of a disagreement, if one is named."""
    return Section({}, Message("The ruling")).member("cause", Cause, name) if name else None


def require_first_answer(case: Case) -> None:
    """Refuse a case that still waits for the expert's first answer."""
    if case.brief.veiled:
        raise InputError(f"Case {case.id} waits for a first answer. Give it to answer(), and the result to rule().")


def check_once(cases: Iterable[Case]) -> None:
    """Refuse a list that has a case twice."""
    if twice := [number for number, times in Counter(case.id for case in cases).items() if times > 1]:
        raise InputError(Message("Case {0} is answered twice. Give each case once.", twice[0]))


def decided(form: Form, brief: Brief, answers: object, outcome: Outcome) -> dict[Cell, Value]:
    """Check a ruling's answers, and return the cells it covers: the disputed ones, and any that the expert changed."""
    if isinstance(answers, Mapping):
        answers = conflict_choices.applied(form, brief, answers)
    # A merged mean lies between the points of its scale. Handing it back unchanged is no new answer.
    values = form.check(answers, brief.task, taken_as_is=brief.settled)
    values = {cell: value for cell, value in values.items() if value is not None}
    if outcome is Outcome.EXCLUDED:
        if values:
            raise AnswerError(
                Message("An excluded case takes no answers. Leave them out, or decide with them instead.")
            )
        # An output that was fine keeps the label that its other units give it.
        return dict.fromkeys(brief.at_fault)
    standing = {**brief.settled, **values}
    asked = set(form.asked(standing, brief.task))
    if unasked := [cell for cell, value in values.items() if cell not in asked and brief.settled.get(cell) != value]:
        raise AnswerError(Message("{0} is not asked after these answers. Leave it out.", name_of(unasked[0])))
    open_cells = [
        cell for cell in form.before_failure(brief.disputed, standing) if cell in asked and cell not in values
    ]
    if open_cells and outcome is Outcome.ANSWERED:
        raise AnswerError(
            Message("{0} is disputed and has no answer. Answer it, or mark it ambiguous.", name_of(open_cells[0]))
        )
    if outcome is Outcome.AMBIGUOUS:
        open_cells += case_cells.still_required(form, brief, _undisputed(brief) | values)
    if not open_cells and outcome is Outcome.AMBIGUOUS:
        raise AnswerError(
            Message("Every disputed question has an answer. Leave out the answer of each that is ambiguous.")
        )
    disputed = set(brief.disputed)
    changed = {cell: value for cell, value in values.items() if cell in disputed or brief.settled.get(cell) != value}
    return changed | dict.fromkeys(open_cells)


def _undisputed(brief: Brief) -> dict[Cell, Value]:
    disputed = set(brief.disputed)
    return {cell: value for cell, value in brief.settled.items() if cell not in disputed}


def undoing(ruling: Ruling) -> Ruling:
    """Return the record that withdraws a ruling."""
    return replace(
        ruling, id=random_id(), replaces=ruling.id, outcome=Outcome.UNDONE, answers={}, reason="", created=now()
    )


def with_votes_hidden(form: Form, case: Case) -> Case:
    """Return a case with all that the raters said hidden, so that an audit and a dispute look alike."""
    task = case.brief.task
    brief = Brief(task, (), tuple(form.cells(task)), {}, (), veiled=True)
    return Case(case.id, case.item, brief, frozenset(), case.expert, each=case.each)


def first_values(form: Form, task: Task, answers: object, outcome: Outcome) -> dict[Cell, Value]:
    """Check an expert's first answer, and return it by cell."""
    values = {cell: value for cell, value in form.check(answers, task).items() if value is not None}
    if outcome is Outcome.ANSWERED and (missing := form.missing(values, task)):
        raise AnswerError(Message("{0} has no answer. A first answer covers every question.", name_of(missing[0])))
    asked = set(form.asked(values, task))
    if unasked := [cell for cell in values if cell not in asked]:
        raise AnswerError(Message("{0} is not asked after these answers. Leave it out.", name_of(unasked[0])))
    return values


def with_first_answer(form: Form, case: Case, first: Proposal) -> Case:
    """Return a case with the expert's first answer, and the ruling that follows from it."""
    return replace(case, brief=replace(case.brief, first=first, proposal=_proposal(form, case.brief, first)))


def _proposal(form: Form, brief: Brief, first: Proposal) -> Proposal:
    """Return the ruling that a first answer proposes.

    The expert had to answer everything, which must not overrule matters of taste, rulings or answers that agree.
    """
    if first.outcome is Outcome.EXCLUDED:
        return replace(first, values=brief.settled)

    disputed = set(brief.disputed)
    uncalled = set(brief.uncalled)
    factual = set(brief.factual)

    def stands(cell: Cell, value: Value) -> bool:
        if cell not in brief.settled:
            return cell in uncalled
        return cell in factual and not agree(form.questions[cell.question], [brief.settled[cell], value])

    experts = {cell: value for cell, value in first.values.items() if cell in disputed or stands(cell, value)}
    values = form.without_unasked(_undisputed(brief) | experts)
    needed = form.before_failure(form.asked(values, brief.task), values)
    undecided = [cell for cell in needed if cell in disputed and cell not in values]
    undecided += case_cells.still_required(form, brief, values)
    return Proposal(values, first.outcome if undecided else Outcome.ANSWERED, first.reason)


def confirming(case: Case, by: str, reason: str) -> tuple[dict[str, Value], str, str]:
    """Return the answers, the reason and the outcome of the ruling that confirms a first answer."""
    proposal = case.brief.proposal
    if not proposal:
        raise InputError(
            Message("{0} has given no first answer to case {1}, so there is none to confirm. Answer it.", by, case.id)
        )
    answers = {} if proposal.outcome is Outcome.EXCLUDED else Form.nest(proposal.values)
    return answers, reason or proposal.reason, proposal.outcome.value
