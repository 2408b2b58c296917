"""Tests whether a judge departs from the raters systematically: in a score, or in its recall of an answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from annotator.stats import estimates
from annotator.stats.codes import crossed, first_rows, how_many, renumbered
from annotator.stats.distances import Floats, Ints, sums

MIN_ITEMS = 10  # Fewer can hardly show a gap, and would only weaken the other tests through Holm's correction.
_LEVEL = 0.025  # For the scores and for the recalls, so 0.05 for a judge.

Name = TypeVar("Name")


@dataclass(frozen=True, slots=True)
class Gap:
    """A figure of the judge beside the raters', with the test of their difference."""

    by_judge: float
    by_raters: float
    items: int
    p: float
    by_labels: float | None = None  # Only a score has it.

    @property
    def size(self) -> float:
        return abs(self.by_judge - self.by_raters)


@dataclass(frozen=True, slots=True)
class PairedScores:
    """One system's scores. Each array has an entry for each answer of a rater."""

    units: Ints
    items: Ints
    raters: Ints
    by_rater: Floats
    by_judge: Floats  # Of the answer's unit, as is the next.
    by_label: Floats  # NaN where there is no label.


def significant(gaps: Mapping[Name, Gap | None]) -> dict[Name, Gap]:
    """Return the gaps that are significant after Holm's correction, the widest first."""
    tested = [(name, gap) for name, gap in gaps.items() if gap]
    corrected = estimates.holm(np.array([gap.p for _, gap in tested]))
    kept = [named for named, p in zip(tested, corrected, strict=True) if p < _LEVEL]
    return dict(sorted(kept, key=lambda named: -named[1].size))


def widest(gaps: Mapping[Name, Gap | None]) -> tuple[Name, Gap] | None:
    """Return the widest of the significant gaps, with its name."""
    return next(iter(significant(gaps).items()), None)


def recall_gap(by_judge: Floats, by_others: Floats, items: Ints, margin: float) -> Gap | None:
    """Test whether the judge's recall is more than `margin` below another rater's. Too few items give None.

    Each array has an entry for each time that a rater gave the answer.
    """
    if how_many(items) < MIN_ITEMS:
        return None
    excess = estimates.mean(by_others - by_judge - margin, items)
    return Gap(float(by_judge.mean()), float(by_others.mean()), excess.items, excess.above_zero())


def _gap_among_raters(scores: PairedScores) -> float:
    """Return the root mean square of each rater's gap from the other raters, without what chance adds to it."""
    votes = sums(scores.units)[scores.units]
    shared = votes > 1
    if not shared.any():
        return 0.0
    by_others = (sums(scores.units, scores.by_rater)[scores.units] - scores.by_rater)[shared] / (votes[shared] - 1)
    raters = renumbered(scores.raters[shared])[1]
    cells = crossed(raters, renumbered(scores.items[shared])[1])
    cell_raters = raters[first_rows(cells)]

    def across_items(values: Floats) -> float:
        """Sum the products of one rater's values on two different items. Chance adds nothing to these."""
        return float((sums(cell_raters, values) ** 2).sum() - values @ values)

    pairs = across_items(sums(cells))
    products = across_items(sums(cells, scores.by_rater[shared] - by_others))
    return (max(products, 0.0) / pairs) ** 0.5 if pairs else 0.0


def score_gap(scores: PairedScores, least: float) -> Gap | None:
    """Test whether the judge's score is further from the raters' than theirs are from each other.

    A gap of `least` or less, from the raters or from the labels, has a p of 1. Too few items give None.
    """
    if how_many(scores.items) < MIN_ITEMS:
        return None
    units = renumbered(scores.units)[1]
    first = first_rows(units)
    by_raters = sums(units, scores.by_rater) / sums(units)
    by_judge = scores.by_judge[first]
    by_label = np.where(np.isnan(scores.by_label[first]), by_raters, scores.by_label[first])
    direction = np.sign((by_judge - by_raters).mean())
    differences = direction * (by_judge - by_raters)
    excess = estimates.mean(differences - _gap_among_raters(scores), scores.items[first])
    # Raters' slips pull a rate towards the middle. A judge that makes fewer stays near the labels.
    matters = min(differences.mean(), direction * (by_judge - by_label).mean()) > least
    p = min(2 * excess.above_zero(), 1.0) if matters else 1.0
    return Gap(float(by_judge.mean()), float(by_raters.mean()), excess.items, p, float(by_label.mean()))
