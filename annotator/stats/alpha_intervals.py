"""95% intervals for alpha. Both methods treat the item, not the rating, as what was sampled."""

import numpy as np

from annotator.stats.alpha import Ratings, sparse_alpha
from annotator.stats.distances import sums

MIN_ITEMS = 3
DRAWS = 2000
_PADDING = 0.5  # The weight of each of the two pseudo-pairs.
_EDGE = 1 - 1e-12


def jackknife(ratings: Ratings, point: float) -> tuple[float, float]:
    """Return the jackknife interval: one item is left out at a time, in closed form, on Fisher's z with Student's t.

    Small or skewed samples often hold no disagreement, or no agreement on a rare value, and would claim a certainty
    that they lack. So the interval, and not alpha itself, takes in half an agreeing and half a disagreeing pair.
    """
    from scipy.special import stdtrit

    copies = 2 if ratings.level.of_pairs else 1
    ratings = ratings.unfolded()
    totals = ratings.totals()
    distance = ratings.distance(totals)
    against = distance.against(totals)
    n = totals.sum()
    expected = totals @ against

    # What each item adds to the count, to the observed disagreement, and to the expected one.
    item_n = sums(ratings.items)
    item_observed = sums(ratings.items, ratings.disagreement(distance))
    item_expected = 2 * sums(ratings.items, against[ratings.codes]) - distance.within(ratings.items, ratings.codes)

    # The pseudo-pairs bring a new value, as far from all others as two unequal values are on average.
    # The first pair agrees on it; the second sets it against an average rating.
    mean_distance = expected / (n**2 - totals @ totals)
    weight = _PADDING * copies
    pad_n = weight * np.array([2.0, 2.0])
    pad_observed = weight * np.array([0.0, 2 * mean_distance])
    pad_expected = 2 * weight * np.array([2 * n * mean_distance, n * mean_distance + expected / n])

    all_n = n + pad_n.sum()
    all_observed = item_observed.sum() + pad_observed.sum()
    # Leaving an item out also takes its ratings from what the pseudo-pairs are set against.
    item_expected = item_expected + pad_expected.sum() * item_n / n
    n_without = all_n - np.concatenate([item_n, pad_n])
    observed_without = all_observed - np.concatenate([item_observed, pad_observed])
    expected_without = expected + pad_expected.sum() - np.concatenate([item_expected, pad_expected])

    centre = np.arctanh(np.clip(1 - (all_n - 1) * all_observed / (expected + pad_expected.sum()), -_EDGE, _EDGE))
    # Without the only disagreement z would be infinite, and perfect agreement would get the widest interval of all.
    observed_without = np.maximum(observed_without, pad_observed.sum() / 4)
    z = np.arctanh(np.clip(1 - (n_without - 1) * observed_without / expected_without, -_EDGE, _EDGE))
    items = len(item_n)
    deviations = (z - z[:items].mean()) ** 2
    variance = (deviations[:items].sum() + deviations[items:].sum()) * (items - 1) / items
    half_width = stdtrit(items - 1, 0.975) * np.sqrt(variance)
    return min(float(np.tanh(centre - half_width)), point), max(float(np.tanh(centre + half_width)), point)


def bootstrap(ratings: Ratings, seed: int = 0) -> tuple[float, float] | None:
    """Return the percentile interval over items drawn with replacement. Draws with one value only are left out."""
    ratings = ratings.unfolded()
    random = np.random.default_rng(seed)
    items = int(ratings.items.max()) + 1
    draws = (sums(random.integers(items, size=items), size=items)[ratings.items] for _ in range(DRAWS))
    drawn_alphas = (sparse_alpha(ratings, weights) for weights in draws)
    alphas = [value for value in drawn_alphas if value is not None]
    if not alphas:
        return None
    low, high = np.quantile(alphas, [0.025, 0.975])
    return float(low), float(high)
