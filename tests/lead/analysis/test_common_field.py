"""Win rates and leads of systems that met different opponents."""

import numpy as np
import pandas as pd
import pytest
from leaderboards import NEW, RATERS, add_system
from scipy.special import expit
from studies import BETTER, make_study, output_items, output_settings, rate

from annotator import analyse
from annotator.stats import bradley_terry, common_field


def votes(**meetings):
    """One vote an item. Each keyword names two systems, and gives the first one's wins and losses."""
    rows = [
        (*pair, winner) for pair, (wins, losses) in meetings.items() for winner in ["left"] * wins + ["right"] * losses
    ]
    return pd.DataFrame(rows, columns=["left", "right", "winner"]).assign(item=range(len(rows)))


def scores(ranking):
    return {system.name: system.score for system in ranking.systems}


def test_a_system_that_mostly_met_the_best_ranks_above_one_that_it_beats():
    # The odds are exactly those of the strengths below.
    systems = analyse(votes(ab=(200, 100), bc=(40, 20), ac=(16, 4), cd=(240, 60))).systems
    ranking = systems.ranking(metric="win-rate")
    strengths = {"a": 4, "b": 2, "c": 1, "d": 0.25}
    expected = {
        name: np.mean([own / (own + other) for other in strengths.values() if other != own])
        for name, own in strengths.items()
    }
    assert list(scores(ranking)) == ["a", "b", "c", "d"]
    assert scores(ranking) == pytest.approx(expected)
    assert ranking.measure.title == "Adjusted win rate"
    usual = systems.ranking()
    assert {system.name: system.figures["win-rate"] for system in usual.systems} == pytest.approx(expected)
    assert [usual.system(name).figures["raw_win_rate"] for name in "bc"] == pytest.approx([140 / 360, 264 / 380])
    assert [kind.title for kind in usual.figures] == ["Adjusted win rate", "Ties"]


def test_systems_that_met_equally_often_keep_their_raw_win_rates():
    ranking = analyse(votes(ab=(30, 10), bc=(25, 15), ac=(20, 20))).systems.ranking(metric="win-rate")
    assert ranking.measure.title == "Win rate"
    assert scores(ranking) == {"a": 50 / 80, "b": 35 / 80, "c": 35 / 80}


def test_a_slightly_uneven_spread_does_not_reverse_two_close_systems():
    systems = analyse(votes(ab=(99, 11), ac=(82, 8), bc=(51, 49))).systems
    usual = systems.ranking()
    assert usual.system("b").figures["raw_win_rate"] < usual.system("c").figures["raw_win_rate"]
    assert list(scores(systems.ranking(metric="win-rate"))) == list(scores(usual)) == ["a", "b", "c"]


def test_the_covariance_is_that_of_rates_computed_from_drawn_strengths():
    first = np.repeat([0, 1, 2], [3000, 600, 1500])
    won = (np.random.default_rng(0).random(len(first)) < 0.7) * 1.0
    outcomes = bradley_terry.PairwiseOutcomes(first, first + 1, won, np.arange(len(first)), None, 4)
    strengths = bradley_terry.fit(outcomes).scores
    draws = np.random.default_rng(1).multivariate_normal(strengths.points, strengths.covariance, 5000, method="eigh")
    rates = (expit((draws[:, :, None] - draws[:, None]) / bradley_terry.POINTS).sum(axis=2) - 0.5) / 3
    estimate = common_field.win_rates(strengths, outcomes.groups)
    assert estimate.covariance == pytest.approx(np.cov(rates.T), rel=0.1, abs=3e-6)
    assert estimate.intervals == pytest.approx(np.quantile(rates, [0.025, 0.975], axis=0).T, abs=0.003)


def test_the_lead_in_grades_of_a_placed_system_allows_for_its_opponent(tmp_path):
    settings = output_settings(BETTER | {"grades": ["better", "much better"]}, overlap=1)
    study = make_study(tmp_path, settings, output_items(30, ["model-a", "model-b", "model-z"]), RATERS, leaky=True)

    def later_letter_wins(task):
        winner = max(task.outputs, key=lambda slot: task.outputs[slot][-1])
        letters = {text[-1] for text in task.outputs.values()}
        return {"better": {"winner": winner, "by": 1 if "n" in letters else 2}}

    def rate_all():
        for rater in RATERS:
            rate(study.rate_as(rater), later_letter_wins)

    rate_all()
    add_system(study, 30)
    study.assign(compare=NEW, budget=20, opponents="model-z", mix=0)
    rate_all()
    ranking = study.analysis().systems.ranking(metric="lead")
    assert ranking.measure.title == "Adjusted lead in grades"
    assert list(scores(ranking)) == ["model-z", NEW, "model-b", "model-a"]  # Raw leads are -1 for it and 0 for b.
