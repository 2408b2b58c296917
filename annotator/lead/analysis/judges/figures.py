"""Estimates as figures with their intervals."""

import numpy as np

from annotator.model.judges import JudgeFigure
from annotator.stats import estimates
from annotator.stats.distances import Floats, Ints
from annotator.stats.estimates import Estimate
from annotator.stats.judge_accuracy import Flags

UNDEFINED = JudgeFigure(None, None, 0)


def as_share(found: Estimate) -> JudgeFigure:
    return JudgeFigure(found.value, found.wilson(), found.answers, share=True)


def as_mean(found: Estimate, step: float, *, share: bool = False) -> JudgeFigure:
    return JudgeFigure(found.value, found.student(step), found.answers, share)


def share(hits: Flags | Floats, items: Ints) -> JudgeFigure:
    return as_share(estimates.mean(hits.astype(np.float64), items)) if len(hits) else UNDEFINED


def mean(values: Floats, items: Ints, step: float, *, share: bool = False) -> JudgeFigure:
    return as_mean(estimates.mean(values, items), step, share=share) if len(values) else UNDEFINED


def within(found: JudgeFigure, low: float, high: float = float("inf")) -> JudgeFigure:
    """With its interval cut to what is possible."""
    if found.value is None or found.interval is None:
        return found
    bounds = min(max(found.interval[0], low), found.value), max(min(found.interval[1], high), found.value)
    return JudgeFigure(found.value, bounds, found.count, found.share)
