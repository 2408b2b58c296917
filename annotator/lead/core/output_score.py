"""The rules by which the answers for an output's parts make its score, for rankings and for the dataset."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import TypeAlias

from annotator.model import parts
from annotator.model.cases import FinalLabel, Status
from annotator.model.entries import Entry
from annotator.model.parts import PartScore
from annotator.model.values import NOT_APPLICABLE, State, Value
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.stats import part_scores
from annotator.stats.part_scores import Figure, ScoredPart

PASS_OR_FAIL = (PartScore.ALL, PartScore.FIRST_FAILURE)
_UNSETTLED = (Status.UNRESOLVED, Status.PENDING, Status.AMBIGUOUS)
RaterCredits: TypeAlias = dict[Hashable, float | None]  # None for a rater who finds the part not applicable.


def has_penalties(form: Form, question: Question) -> bool:
    """Tell whether a question says if a part is met, so that negative points count against its credit.

    A follow-up for the same part does not, nor does a question with `better`, unless its score is weighted.
    """
    if question.score is PartScore.WEIGHTED:
        return True
    earlier = form.questions.get(question.when.name) if question.when else None
    follows_its_part = earlier is not None and earlier.each == question.each
    return question.better is None and not follows_its_part


def without_penalties(entries: Sequence[Entry]) -> list[Entry]:
    """Return parts whose points only say how much they weigh."""
    return [replace(entry, points=-entry.weight) if entry.weight < 0 else entry for entry in entries]


def earned(
    votes: Iterable[Value],
    *,
    score: str,
    own_score: str | None,
    credit_of: Callable[[Value], float | None],
    entry: Entry,
) -> list[float]:
    """Return the credit of each vote on a part, or whether it passes if the score goes by that.

    Negative points describe a fault, so to meet that part is to fail. Where the question's `own_score` lets raters
    stop at a failure, the answer alone says what one is, since they do not see the points.
    """
    credits = [credit for credit in map(credit_of, votes) if credit is not None]
    if entry.weight < 0 and score != PartScore.WEIGHTED and own_score != PartScore.FIRST_FAILURE:
        credits = [1 - credit for credit in credits]
    if score == PartScore.ALL:
        return [float(credit == 1) for credit in credits]
    if score == PartScore.FIRST_FAILURE:
        return [float(not parts.is_failure(credit)) for credit in credits]
    return credits


def combined(score: str, applicable: Sequence[ScoredPart], entries: Sequence[Entry]) -> Figure | None:
    """Return the score of those of an output's `entries` that apply.

    There is none without an answer, and no weighted one without points.
    """
    if all(part.earned is None for part in applicable):
        return None
    if score in PASS_OR_FAIL:
        return part_scores.all_pass(applicable)
    if score == PartScore.WEIGHTED:
        return part_scores.weighted(applicable, [entry.weight for entry in entries])
    return part_scores.mean(applicable)


def standing_votes(label: FinalLabel) -> tuple[Value, ...]:
    """Return the answers that stand for a part: its label, or its votes while it has none."""
    if label.status is Status.EXCLUDED:
        return ()
    votes = label.votes if label.status in _UNSETTLED else (label.value,)
    return tuple(vote for vote in votes if State.of(vote) is State.ANSWERED)


def ballots(label: FinalLabel) -> dict[Hashable, Value]:
    """Return each rater's vote on a part that has no label yet."""
    return dict(zip(label.voters, label.votes, strict=True)) if label.status in _UNSETTLED else {}


def credits_by_rater(votes: Mapping[Hashable, Value], earns: Callable[[Sequence[Value]], list[float]]) -> RaterCredits:
    """Return what a part earns with each rater's vote."""
    by_rater: RaterCredits = {}
    for rater, vote in votes.items():
        if vote is NOT_APPLICABLE:
            by_rater[rater] = None
        elif State.of(vote) is State.ANSWERED and (credits := earns([vote])):
            by_rater[rater] = credits[0]
    return by_rater


def _with_passes(part: ScoredPart, credits: RaterCredits) -> ScoredPart:
    """Add whether each rater passes a part. It is no failure for one who finds it not applicable."""
    return part._replace(passes={rater: 1.0 if credit is None else credit for rater, credit in credits.items()})


def with_open_parts(
    score: str, applicable: Sequence[ScoredPart], open_parts: Mapping[int, RaterCredits], *, asks_all: bool
) -> list[list[ScoredPart]]:
    """Return an output's parts as each rater has them: the decided ones, and their own votes on the `open_parts`.

    The output counts as the mean of these lists' scores. One list is enough for a score that passes or fails.
    Unless the question `asks_all` parts, one that a rater has no vote on is not among theirs.
    """
    if score in PASS_OR_FAIL:
        return [[_with_passes(part, open_parts.get(part.number, {})) for part in applicable]]
    by_rater: dict[Hashable, list[ScoredPart]] = {rater: [] for credits in open_parts.values() for rater in credits}
    for part in applicable:
        credits = open_parts.get(part.number)
        for rater, own in by_rater.items():
            if not credits or (asks_all and rater not in credits):
                own.append(part)
            elif credits.get(rater) is not None:
                own.append(part._replace(earned=credits[rater]))
    return list(by_rater.values()) or [list(applicable)]


def is_inapplicable(label: FinalLabel) -> bool:
    """Tell whether a part is not applicable by its label, or while it has none, by all who answered it."""
    if label.status in _UNSETTLED:
        return NOT_APPLICABLE in label.votes and not standing_votes(label)
    return label.value is NOT_APPLICABLE


def is_ruled_out(label: FinalLabel) -> bool:
    """Tell whether a part is excluded for another reason than that nobody answered it."""
    return label.status is Status.EXCLUDED and bool(label.votes or label.expert)


def of_labels(form: Form, question: Question, labels: Sequence[FinalLabel], entries: Sequence[Entry]) -> float | None:
    """Return an output's score from the final labels of its parts, as a ranking on labels has it.

    A weighted score is below 0 where penalties outweigh the rest, since only a system's mean is clipped.
    """
    if not question.score:
        return None
    by_number = {label.target.part: label for label in labels}
    if not has_penalties(form, question):
        entries = without_penalties(entries)
    applicable = []
    open_parts = {}
    for number, entry in enumerate(entries, 1):
        label = by_number.get(number)
        if label and (is_inapplicable(label) or is_ruled_out(label)):
            continue
        earns = partial(earned, score=question.score, own_score=question.score, credit_of=question.credit, entry=entry)
        credits = earns(standing_votes(label) if label else ())
        if label and credits:
            open_parts[number] = credits_by_rater(ballots(label), earns)
        if credits or not question.when:  # A follow-up is asked only for some parts.
            applicable.append(ScoredPart(number, fmean(credits) if credits else None, entry.weight))
    of_raters = with_open_parts(question.score, applicable, open_parts, asks_all=not question.when)
    figures = (combined(question.score, own, entries) for own in of_raters)
    values = [figure.value for figure in figures if figure and figure.value is not None]
    return fmean(values) if values else None
