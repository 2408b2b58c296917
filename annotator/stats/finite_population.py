"""Exact 95% intervals for a random sample of units, some of which were found wrong."""

from bisect import bisect_left
from math import exp, lgamma

_TAIL = 0.025


def share_interval(found: int, drawn: int) -> tuple[float, float]:
    """Return Clopper and Pearson's interval for the share, where `found` of the `drawn` units were wrong."""
    from scipy.special import betaincinv

    low = betaincinv(found, drawn - found + 1, _TAIL) if found else 0
    high = betaincinv(found + 1, drawn - found, 1 - _TAIL) if found < drawn else 1
    return float(low), float(high)


def _log_choose(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)


def _at_most(found: int, drawn: int, wrong: int, total: int) -> float:
    """Return the hypergeometric distribution function. SciPy's takes two seconds to import."""
    possible = range(max(drawn + wrong - total, 0), min(found, wrong) + 1)
    return sum(
        exp(_log_choose(wrong, k) + _log_choose(total - wrong, drawn - k) - _log_choose(total, drawn)) for k in possible
    )


def rest_interval(found: int, drawn: int, rest: int) -> tuple[int, int]:
    """Bound the wrong units among the `rest` not drawn, by the counts that the hypergeometric test does not reject."""
    total = drawn + rest
    counts = range(rest + 1)
    low = bisect_left(counts, True, key=lambda more: 1 - _at_most(found - 1, drawn, found + more, total) > _TAIL)
    beyond = bisect_left(counts, True, key=lambda more: _at_most(found, drawn, found + more, total) <= _TAIL)
    return low, beyond - 1
