"""Rates, and the variance of sums, where answers to one item or by one rater go together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotator.stats.codes import Codes, crossed
from annotator.stats.standings import ALPHA, Floats, JointEstimate

Spread = tuple[Floats, Floats]  # A covariance or its diagonal, and Student's degrees for each score.
_MOST_LEVERAGE = 0.9


def sums(codes: Codes, weights: Floats | None = None, size: int = 0) -> Floats:
    """Sum the weights of each code, or with none count it. The result has `size` entries or more."""
    return np.bincount(codes, weights, size).astype(float)


def shares(clusters: Codes, columns: Codes, weights: Floats, size: int) -> tuple[Floats, Floats]:
    """Return each entry's cluster's share of its column, and each column's effective number of clusters less one."""
    cells = crossed(clusters, columns) if size > 1 else clusters
    total = sums(columns, weights, size)
    share = sums(cells, weights)[cells] / total[columns]
    with np.errstate(divide="ignore", invalid="ignore"):
        effective = np.nan_to_num(total / sums(columns, weights * share, size))
    return share, np.where(effective > 1 + 1e-9, np.maximum(effective - 1, 1), 0)


def inflated(residuals: Floats, leverage: Floats) -> Floats:
    """Scale residuals up by their leverage (Bell and McCaffrey).

    A cluster pulls the fit towards itself, so its residuals understate the noise.
    """
    return np.asarray(residuals / np.sqrt(1 - np.minimum(leverage, _MOST_LEVERAGE)))


def by_cluster(clusters: Codes, rows: Any) -> Any:
    """Sum the rows of a sparse matrix within each cluster."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(clusters)), (clusters, np.arange(len(clusters))))) @ rows


def two_way(spread: Callable[[Codes], Spread], items: Codes, raters: Codes | None, padding: Floats) -> Spread:
    """Return the spread over items, plus whatever the raters add to it (Cameron, Gelbach and Miller)."""
    covariance, freedom = spread(items)
    covariance = covariance + padding
    if raters is None or raters.min() == raters.max():
        return covariance, freedom
    of_raters, rater_freedom = spread(raters)
    added = of_raters - spread(crossed(items, raters))[0]
    if added.ndim == 1:
        added = np.maximum(added, 0)
        parts = covariance, added, of_raters
    else:
        values, vectors = np.linalg.eigh(added)
        added = (vectors * np.maximum(values, 0)) @ vectors.T
        parts = np.diag(covariance), np.diag(added), np.diag(of_raters)
    item_variance, added_variance, rater_variance = parts
    with np.errstate(divide="ignore", invalid="ignore"):  # Satterthwaite's degrees.
        joint = (item_variance + added_variance) ** 2 / (
            item_variance**2 / freedom + np.maximum(rater_variance, added_variance) ** 2 / np.maximum(rater_freedom, 1)
        )
    return covariance + added, np.where(freedom > 0, np.clip(np.nan_to_num(joint), 1, np.maximum(freedom, 1)), 0)


@dataclass(frozen=True, slots=True)
class Outcomes:
    """Values from 0 to 1, each of which counts for one column."""

    columns: Codes
    values: Floats
    items: Codes
    raters: Codes | None
    size: int
    overlap: float  # Values for each unit.


def rates(outcomes: Outcomes, *, joint: bool = True) -> JointEstimate:
    """Estimate the mean of each column. Only with `joint` is there a covariance, whose size is their number squared.

    A small or skewed sample may hold no loss, and would claim a certainty that it lacks. So the intervals and tests,
    and not the rates, take in one more unit that is won and one that is lost. Half of each moves an interval's middle.
    """
    from scipy.sparse import csr_array
    from scipy.special import expit, logit, stdtrit

    columns = outcomes.columns
    size = outcomes.size
    pad = outcomes.overlap
    counts = sums(columns, None, size)
    won = sums(columns, outcomes.values, size)
    total = counts + 2 * pad
    centres = (won + pad) / total
    influence = (outcomes.values - centres[columns]) / total[columns]
    rows = np.arange(len(columns))

    def spread(clusters: Codes) -> Spread:
        share, freedom = shares(clusters, columns, np.ones(len(columns)), size)
        influences = csr_array((inflated(influence, share), (rows, columns)), shape=(len(rows), size))
        summed = by_cluster(clusters, influences)
        return (summed.T @ summed).toarray() if joint else (summed * summed).sum(axis=0), freedom

    padding = (pad / total) ** 2 * (centres**2 + (1 - centres) ** 2)
    if joint:  # What one system wins, the others lose.
        against = -np.sqrt(np.outer(padding, padding)) / max(size - 1, 1)
        padding = against + np.diag(padding - np.diag(against))
    covariance, freedom = two_way(spread, outcomes.items, outcomes.raters, padding)
    error = np.sqrt(np.diag(covariance) if joint else covariance)
    half_width = stdtrit(np.where(freedom > 0, freedom + 2, np.nan), 1 - ALPHA / 2) * error / (centres * (1 - centres))
    points = won / np.where(counts, counts, np.nan)
    middle = logit((won + pad / 2) / (counts + pad))
    low = np.minimum(expit(middle - half_width), points)
    high = np.maximum(expit(middle + half_width), points)
    freedom = np.where(freedom > 0, freedom + 2, 0)
    return JointEstimate(
        points=points,
        covariance=covariance if joint else None,
        freedom=freedom,
        intervals=np.column_stack([low, high]),
        bounds=(0, 1),
        centres=centres,
    )
