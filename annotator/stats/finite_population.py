"""Exact 95% intervals for a random sample of units, some of which were found wrong."""

from bisect import bisect_left
from math import exp, lgamma

_TAIL = 0.025


def share_interval(seen_wrong: int, drawn: int) -> tuple[float, float]:
    """Return Clopper and Pearson's interval for the share of wrong units, from those seen among the `drawn`."""
    from scipy.special import betaincinv

    low = betaincinv(seen_wrong, drawn - seen_wrong + 1, _TAIL) if seen_wrong else 0
    high = betaincinv(seen_wrong + 1, drawn - seen_wrong, 1 - _TAIL) if seen_wrong < drawn else 1
    return float(low), float(high)


def _log_choose(among: int, chosen: int) -> float:
    return lgamma(among + 1) - lgamma(chosen + 1) - lgamma(among - chosen + 1)


def _at_most(seen_wrong: int, drawn: int, wrong: int, total: int) -> float:
    """Return the hypergeometric distribution function. SciPy's takes two seconds to import."""
    possible = range(max(drawn + wrong - total, 0), min(seen_wrong, wrong) + 1)
    return sum(
        exp(_log_choose(wrong, k) + _log_choose(total - wrong, drawn - k) - _log_choose(total, drawn)) for k in possible
    )


def rest_interval(seen_wrong: int, drawn: int, rest: int) -> tuple[int, int]:
    """Bound the wrong units among the `rest` not drawn, by the counts that the hypergeometric test does not reject."""
    total = drawn + rest
    counts = range(rest + 1)
    low = bisect_left(
        counts, True, key=lambda more: 1 - _at_most(seen_wrong - 1, drawn, seen_wrong + more, total) > _TAIL
    )
    beyond = bisect_left(counts, True, key=lambda more: _at_most(seen_wrong, drawn, seen_wrong + more, total) <= _TAIL)
    return low, beyond - 1
