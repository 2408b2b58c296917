"""The score of one output, from what each of its parts earns."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import prod
from statistics import fmean
from typing import NamedTuple


class ScoredPart(NamedTuple):
    """A part that applies to its output."""

    number: int
    earned: float | None  # From 0 to 1, or None if nobody answered it.
    points: float = 1
    passes: Mapping[Hashable, float] | None = None  # By rater, where several votes stand in for one answer.


class Figure(NamedTuple):
    """An output's score, and the least and the most that answers for its unanswered parts could make it."""

    value: float | None  # None where the answered parts do not give one.
    low: float
    high: float
    answered: Sequence[ScoredPart]
    unanswered: int
    floor: float = 0  # The score of an output that meets every part with negative points, and no other.


def _split(parts: Sequence[ScoredPart]) -> tuple[list[ScoredPart], list[ScoredPart]]:
    return [part for part in parts if part.earned is not None], [part for part in parts if part.earned is None]


def mean(parts: Sequence[ScoredPart]) -> Figure:
    """Return the mean credit of the answered parts. There must be one."""
    answered, unanswered = _split(parts)
    total = sum(part.earned or 0 for part in answered)
    high = (total + len(unanswered)) / len(parts)
    return Figure(total / len(answered), total / len(parts), high, answered, len(unanswered))


def weighted(parts: Sequence[ScoredPart], all_points: Sequence[float]) -> Figure | None:
    """Return the points earned, negative ones included, over the positive points. With none of those, return None.

    Unanswered positive points are earned at the rate of the answered ones, and an unanswered penalty is not incurred.
    `all_points` has those of the parts that do not apply too. The score is never below the least that they allow.
    """
    possible = sum(max(part.points, 0) for part in parts)
    if not possible:
        return None
    answered, unanswered = _split(parts)
    total = sum(part.points * (part.earned or 0) for part in answered)
    offered = sum(max(part.points, 0) for part in answered)
    low = (total + sum(min(part.points, 0) for part in unanswered)) / possible
    high = (total + sum(max(part.points, 0) for part in unanswered)) / possible
    value = None
    if offered:
        rate = sum(max(part.points, 0) * (part.earned or 0) for part in answered) / offered
        value = (total + rate * sum(max(part.points, 0) for part in unanswered)) / possible
    all_positive = sum(max(points, 0) for points in all_points)
    floor = sum(min(points, 0) for points in all_points) / max(all_positive, possible)
    if value is not None:
        value = max(value, floor)
    return Figure(value, max(low, floor), max(high, floor), answered, len(unanswered), floor)


def _with_verdicts(answered: Sequence[ScoredPart]) -> set[Hashable]:
    """Return the raters whose votes decide the whole output, or all of them if none voted on every disputed part."""
    disputed = [part.passes for part in answered if part.passes and min(part.passes.values()) < 1]
    raters = {rater for passes in disputed for rater in passes}
    complete = {rater for rater in raters if all(rater in passes for passes in disputed)}
    failing = {rater for passes in disputed for rater, passed in passes.items() if passed < 1}
    return complete | failing if complete else raters


def _pass_shares(answered: Sequence[ScoredPart]) -> Iterator[float]:
    """Yield for each part the share that passes it, of the raters who passed the parts before it.

    Their product is the share of raters who pass the whole output. A decided part counts alike for all of them.
    """
    standing = _with_verdicts(answered)
    for part in answered:
        votes = {rater: passed for rater, passed in (part.passes or {}).items() if rater in standing}
        yield fmean(votes.values()) if votes else part.earned or 0
        standing -= {rater for rater, passed in votes.items() if not passed}


def all_pass(parts: Sequence[ScoredPart]) -> Figure:
    """Return whether every part passes, or where some are disputed, the share of raters for whom they all do.

    One failure settles it. Otherwise an unanswered part leaves it open.
    """
    answered, unanswered = _split(parts)
    chance = prod(_pass_shares(answered))
    if unanswered and chance:
        return Figure(None, 0, chance, answered, len(unanswered))
    return Figure(chance, chance, chance, answered, 0)


def first_failures(answered: Sequence[ScoredPart]) -> dict[int, float]:
    """Return for each part's number the chance that it is the first to fail, if there is any."""
    chances = {}
    reached = 1.0
    for part, passes in zip(answered, _pass_shares(answered), strict=True):
        if reached and passes < 1:
            chances[part.number] = reached * (1 - passes)
        reached *= passes
    return chances
