"""Turns the people's answers for each step into a pass or a failure of the run, to compare with a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from annotator.lead.analysis.evidence import Evidence, PartEvidence, PartsKey, QuestionEvidence, Rated
from annotator.lead.analysis.pass_fail import FAIL, PASS
from annotator.model.cases import FinalLabel, Status
from annotator.model.parts import PartKind
from annotator.model.settings import About, Level
from annotator.model.values import NOT_APPLICABLE, State, Value


def questions(evidence: Evidence) -> list[QuestionEvidence]:
    """Return the questions that pass or fail each step of an output."""
    if not evidence.output_metadata:
        return []
    of_outputs = (asked for asked in evidence.asked.values() if asked.about is About.OUTPUT and not asked.follows)
    return [asked for asked in of_outputs if asked.parts and asked.parts.score and asked.parts.noun == PartKind.STEP]


def prompt(asked: QuestionEvidence) -> str:
    """Return what such a question is offered as."""
    return f"No failed step ({asked.prompt or asked.name})"


def _outcome(parts: PartEvidence, whole: PartsKey, values: Sequence[Value]) -> str | None:
    """Return a run's outcome from the values that its steps have. It is unknown while one that could fail has none."""
    if any(value is not NOT_APPLICABLE and parts.credit(value) == 0 for value in values):
        return FAIL
    return PASS if len(values) >= len(parts.entries(whole)) else None


def _answers(asked: QuestionEvidence, parts: PartEvidence) -> Iterator[Rated]:
    """Yield each rater's outcome of each run."""
    by_run: dict[tuple[PartsKey, str], list[Rated]] = defaultdict(list)
    for answer in asked.answers:
        if answer.state in (State.ANSWERED, State.NOT_APPLICABLE) and not answer.apart:
            by_run[(answer.item, answer.systems), answer.rater].append(answer)
    for (whole, _), answers in by_run.items():
        values = [answer.value if answer.state is State.ANSWERED else NOT_APPLICABLE for answer in answers]
        if outcome := _outcome(parts, whole, values):
            yield replace(answers[0], state=State.ANSWERED, value=outcome, datum=outcome, part=None)


def _labels(asked: QuestionEvidence, parts: PartEvidence) -> Iterator[FinalLabel]:
    """Yield each run's label. A run without an outcome takes the status of its first step without a label."""
    by_run: dict[PartsKey, list[FinalLabel]] = defaultdict(list)
    for label in asked.labels:
        by_run[label.item, label.target.systems].append(label)
    for whole, labels in by_run.items():
        outcome = _outcome(parts, whole, [label.value for label in labels if label.value is not None])
        lacking = (label.status for label in labels if label.value is None)
        status = Status.MERGED if outcome else next(lacking, Status.PENDING)
        yield FinalLabel(labels[0].item, labels[0].target.whole, status, outcome)


def of_runs(asked: QuestionEvidence) -> QuestionEvidence:
    """Return a question on steps as one on whole runs, which pass if no step fails."""
    assert asked.parts
    return replace(
        asked,
        level=Level.NOMINAL,
        domain=(PASS, FAIL),
        question=None,
        answers=list(_answers(asked, asked.parts)),
        labels=list(_labels(asked, asked.parts)),
        verdicts=(),
        good=(PASS,),
        parts=None,
    )
