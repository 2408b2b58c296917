"""Alpha without a rater, from one example of each kind of item, equals alpha from all the ratings that remain."""

import numpy as np
import pytest

from annotator.model.settings import Level
from annotator.stats.alpha import Ratings, alpha
from annotator.stats.alpha_by_rater import TeamRatings
from annotator.stats.alpha_intervals import jackknife

RATERS = 6
SET_ASIDE = 5


@pytest.mark.parametrize(
    ("level", "domain"),
    [
        (Level.NOMINAL, ["a", "b", "c"]),
        (Level.ORDINAL, [1, 2, 3]),
        (Level.INTERVAL, [1, 2, 7]),
        (Level.MIRRORED, [0, 1, 2]),
        (Level.GRADED, [-1, 0, 1]),
        (Level.MASI, [(), ("a",), ("a", "b")]),
    ],
)
def test_condensed_ratings_give_the_figures_of_all_ratings(level, domain):
    chance = np.random.default_rng(1)
    units, raters = np.nonzero(chance.random((400, RATERS)) < 0.4)
    codes = np.where(chance.random(len(units)) < 0.7, units % 3, chance.integers(3, size=len(units)))
    items = units * 2 // 3  # Some items have one unit, and some have two.
    counted = np.arange(RATERS) != SET_ASIDE
    team = TeamRatings(Ratings(units, items, codes, domain, level), raters, counted)
    cases = [(team.without(rater), counted[raters] & (raters != rater)) for rater in range(RATERS)]
    cases.append((team.joined_by(SET_ASIDE), raters >= 0))
    cases.append((team.as_it_is(), counted[raters]))
    for condensed, kept in cases:
        full = Ratings(units[kept], items[kept], codes[kept], domain, level).pairable()
        point = alpha(full)
        assert condensed.count == len(full.codes)
        assert condensed.alpha() == pytest.approx(point)
        assert condensed.interval(point) == pytest.approx(jackknife(full, point))
    assert len(team.as_it_is().ratings.codes) < team.as_it_is().count


def test_without_one_of_two_raters_alpha_is_undefined():
    units = np.array([0, 0, 1, 1])
    ratings = Ratings(units, units, np.array([0, 0, 1, 1]), ["a", "b"], Level.NOMINAL)
    team = TeamRatings(ratings, np.array([0, 1, 0, 1]), np.array([True, True]))
    assert team.as_it_is().alpha() == 1
    assert team.without(0).alpha() is None
