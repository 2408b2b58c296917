"""The statistics behind the figures about raters, against scipy and arithmetic."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from annotator.stats import estimates, peer_agreement
from annotator.stats.estimates import mean
from annotator.stats.peer_agreement import AnswerPairs, Scores, Usual


def scores(*rows):
    """From (rater, target, value). Each target is an item."""
    raters, targets, values = map(np.array, zip(*rows, strict=True))
    return Scores(raters, targets, targets, targets, values.astype(float))


@pytest.mark.parametrize("hits", [0, 3, 17, 20])
def test_a_share_of_independent_answers_has_wilsons_interval_and_the_binomial_tail(hits):
    found = mean((np.arange(20) < hits).astype(float), np.arange(20))
    assert found.wilson() == pytest.approx(tuple(stats.binomtest(hits, 20).proportion_ci(method="wilson")))
    assert found.above(0.4) == pytest.approx(stats.binomtest(hits, 20, 0.4, alternative="greater").pvalue)


@pytest.mark.parametrize("hits", [14, 20])
def test_copies_of_an_answer_within_an_item_add_no_certainty(hits):
    values = (np.arange(20) < hits).astype(float)
    items = np.arange(20)
    once = mean(values, items)
    thrice = mean(np.repeat(values, 3), np.repeat(items, 3))
    assert (*thrice.wilson(), thrice.above(0.5)) == pytest.approx((*once.wilson(), once.above(0.5)))


def test_a_mean_has_students_interval_and_a_paired_gap_has_mcnemars_p():
    values = np.random.default_rng(1).normal(size=15)
    assert mean(values, np.arange(15)).student() == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    gaps = np.repeat([1.0, -1.0, 0.0], [15, 5, 30])
    assert mean(gaps, np.arange(50)).above_zero() == pytest.approx(stats.chi2.sf((15 - 5) ** 2 / 20, 1) / 2)
    assert mean(np.zeros(5), np.arange(5)).student(1) == pytest.approx((-2.7764 / 5, 2.7764 / 5), abs=1e-4)


def test_the_interval_of_a_median_is_that_of_the_sign_test():
    values = np.random.default_rng(1).lognormal(size=100)
    known = stats.quantile_test(values, q=1).confidence_interval()
    assert estimates.median_interval(values, np.arange(100)) == pytest.approx(tuple(known))


def test_halves_follow_the_order_of_the_work():
    assert estimates.halves(np.array([5.0, 1, 7, 3]), np.arange(4), np.array([30, 10, 40, 20])).value == 4


def test_the_chance_of_a_run_bounds_that_of_every_order():
    codes = np.array([0, 1, 1, 1, 1, 0, 2])
    start, length, bound = estimates.longest_run(codes)
    exact = np.mean(["1111" in "".join(order) for order in permutations("0111102")])
    assert (start, length, bound) == (1, 4, pytest.approx(exact))


def test_holm_multiplies_by_the_tests_that_are_left():
    assert estimates.holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("size", [1, 2, 5, 20, 21, 60])
def test_an_answer_meets_every_other_once_up_to_a_bound(size):
    pairs = AnswerPairs.among(scores(*((rater, target, 0) for rater in range(size) for target in (3, 8))))
    met = set(zip(pairs.own.tolist(), pairs.peer.tolist(), strict=True))
    assert len(met) == len(pairs.own) == 2 * size * min(size - 1, 2 * peer_agreement.REACH)
    assert all(a != b and (b, a) in met and pairs.scores.targets[a] == pairs.scores.targets[b] for a, b in met)


def test_the_usual_score_is_the_peers_with_third_raters_on_that_target_or_else_on_all():
    rows = [(0, 0, 1), (1, 0, 0), (2, 0, 0), (0, 1, 1), (1, 1, 1)]
    rows += [row for target in range(2, 11) for row in ((1, target, 0), (2, target, target < 5))]
    pairs = AnswerPairs.among(scores(*rows))
    apart = np.abs(pairs.scores.values[pairs.own] - pairs.scores.values[pairs.peer])
    usual, _ = Usual(pairs, apart, np.ones(3, dtype=bool)).of(0)
    assert sorted(usual) == pytest.approx([0, 0, 3 / 10])
