"""Win rates against a common field, which compare systems that met different opponents."""

import numpy as np

from annotator.stats.bradley_terry import POINTS, PairwiseOutcomes
from annotator.stats.clustered_rates import sums
from annotator.stats.codes import Codes
from annotator.stats.standings import ALPHA, Floats, JointEstimate


def _field(groups: Codes) -> Floats:
    """Return each system's weights for its opponents as a row: equal for the others of its group, and else 0."""
    others = (groups[:, None] == groups) & ~np.eye(len(groups), dtype=bool)
    return np.asarray(others / others.sum(axis=1, keepdims=True))


def unevenness(outcomes: PairwiseOutcomes) -> float:
    """Return the largest share of a system's comparisons that an even spread would give to other opponents."""
    size = outcomes.size
    met = sums(outcomes.first * size + outcomes.second, None, size * size).reshape(size, size)
    met += met.T
    gaps = np.abs(met / met.sum(axis=1, keepdims=True) - _field(outcomes.groups))
    return float(gaps.sum(axis=1).max() / 2)


def win_rates(strengths: JointEstimate, groups: Codes) -> JointEstimate:
    """Estimate how often each system would win if it met every other of its group equally often.

    The rates are in the order of the Bradley-Terry strengths. Their covariance comes from the delta method.
    """
    from scipy.special import expit, logit, stdtrit

    field = _field(groups)

    def chances(scores: Floats) -> Floats:
        return np.asarray(expit((scores[:, None] - scores) / POINTS))

    assert strengths.centres is not None
    points = (field * chances(strengths.points)).sum(axis=1)
    cautious = chances(strengths.centres)
    centres = (field * cautious).sum(axis=1)
    slopes = field * cautious * (1 - cautious) / POINTS
    jacobian = np.diag(slopes.sum(axis=1)) - slopes
    covariance = jacobian @ strengths.spread() @ jacobian.T
    freedom = strengths.degrees()
    errors = np.sqrt(np.maximum(np.diag(covariance), 0)) / (centres * (1 - centres))
    half_width = stdtrit(np.where(freedom > 0, freedom, np.nan), 1 - ALPHA / 2) * errors
    low = np.minimum(expit(logit(centres) - half_width), points)
    high = np.maximum(expit(logit(centres) + half_width), points)
    return JointEstimate(
        points=points,
        covariance=covariance,
        freedom=freedom,
        intervals=np.column_stack([low, high]),
        bounds=(0, 1),
        centres=centres,
    )
