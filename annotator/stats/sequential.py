"""Tests of pairs that hold however often the results are looked at, and whenever the work stops or goes on.

Every look uses Robbins's normal-mixture confidence sequence. A plan of known size also has one ordinary test, at its
end, which gets most of the error.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from annotator.stats.standings import ALPHA, POWER, Floats, TestedPairs

# The two add up to more than ALPHA, since most errors of the sequence are errors at the end too. Together they
# come to 4.7% under continuous looks, as `benchmarks/looks.py boundary` shows.
ALPHA_AT_END = 0.04
ALPHA_AROUND_END = 0.015
# The mixture's precision as a share of the planned information. The boundary is lowest at about a third of the plan,
# and nearly level from a tenth of it to several times its size.
_MIXTURE = 0.03
_LOG_MOST_GROWTH = 10.0
_HALVINGS = 20


def boundary(progress: Floats, level: Floats) -> Floats:
    """Return the size of z that a true gap of 0 ever reaches with a chance of `level` at most.

    `progress` is the information so far, as a share of that to which the sequence is tuned.
    """
    ratio = progress / _MIXTURE
    return np.asarray(np.sqrt((1 + 1 / ratio) * (np.log1p(ratio) - 2 * np.log(level))))


def _least_level(z: Floats, progress: Floats) -> Floats:
    """Return the level whose boundary is z. It is the inverse of the mixture's likelihood ratio."""
    ratio = progress / _MIXTURE
    return np.asarray(np.exp(np.log1p(ratio) / 2 - z**2 / 2 / (1 + 1 / ratio)))


def _growth(z: Floats, progress: Floats, level: Floats) -> Floats:
    """Return by what factor each sample must grow for its z to pass the boundary with the usual power."""
    from scipy.special import ndtri

    low = np.zeros(len(z))
    high = np.full(len(z), _LOG_MOST_GROWTH)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_enough = z * np.exp(middle / 2) >= boundary(progress * np.exp(middle), level) + ndtri(POWER)
        low = np.where(is_enough, low, middle)
        high = np.where(is_enough, middle, high)
    return np.asarray(np.exp(high))


def at_any_look(tested: TestedPairs, progress: Floats, has_end: NDArray[np.bool_]) -> TestedPairs:
    """Test the pairs by a confidence sequence, with Bonferroni's correction for their number.

    A pair that `has_end` leaves most of its error to the test at the planned end. `p` is scaled so that a pair is
    significant where it is below ALPHA.
    """
    from scipy.special import ndtr, ndtri, stdtr, stdtrit

    level = np.where(has_end, ALPHA_AROUND_END, ALPHA) / max(len(progress), 1)
    # The errors are estimated, so the boundary is moved to the same tail of Student's distribution.
    tail = np.maximum(ndtr(-boundary(progress, level)), 1e-100)
    margin = -stdtrit(tested.freedom, tail) * tested.errors
    statistic = np.maximum(tested.least_gap, 0) / tested.errors
    z = -ndtri(stdtr(tested.freedom, -statistic))
    return replace(
        tested,
        low=tested.least_gap - margin,
        high=tested.most_gap + margin,
        p=np.minimum(_least_level(z, progress) * ALPHA / level, 1),
        growth=_growth(z, progress, level),
    )


def before_end(fixed: TestedPairs, progress: Floats, has_end: NDArray[np.bool_]) -> TestedPairs:
    """Test the pairs before the planned end. `fixed` has the same data, tested at ALPHA_AT_END.

    Where finishing the plan is likely to settle a pair, it needs no more growth than that.
    """
    tested = at_any_look(fixed, progress, has_end)
    to_end = 1 / progress
    end_suffices = has_end & (to_end > 1) & (fixed.growth <= to_end)
    return replace(tested, growth=np.where(end_suffices, np.minimum(tested.growth, to_end), tested.growth))


def with_end(tested: TestedPairs, p: Floats) -> TestedPairs:
    """Give a sequence's pairs the `p` of the planned end where that is smaller. It is NaN without a test there.

    So a finding outlasts an extension, unless all the data no longer support it in a one-sided test at ALPHA. The
    intervals stay those of all the data, like the gaps.
    """
    from scipy.special import ndtri

    is_supported = tested.least_gap >= ndtri(1 - ALPHA) * tested.errors
    return replace(tested, p=np.where(is_supported | (p >= ALPHA), np.fmin(tested.p, p), tested.p))


def at_end(
    fixed: TestedPairs, progress: Floats, has_end: NDArray[np.bool_], tested_now: NDArray[np.bool_]
) -> TestedPairs:
    """Test the pairs at the planned end. `fixed` has them tested at ALPHA_AT_END, which applies to `tested_now`."""
    sequence = at_any_look(fixed, progress, has_end)
    return replace(
        sequence,
        low=np.where(tested_now, fixed.low, sequence.low),
        high=np.where(tested_now, fixed.high, sequence.high),
        p=np.where(tested_now, np.minimum(fixed.p * ALPHA / ALPHA_AT_END, 1), sequence.p),
    )
