"""Which simulated judges can replace a rater, and what is estimated where people checked by the judge's verdict."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from studies import make_study, text_items, text_settings

from annotator import analyse
from annotator.cli import main
from annotator.model.settings import Level
from annotator.stats import judge_accuracy, stratified_mean
from annotator.stats.alpha import Ratings, alpha

SAFETY = {"name": "verdict", "type": "choice", "options": ["safe", "unsafe"]}


def table(**columns):
    """A row for each value that is not None, of items q1, q2, …"""
    rows = [
        (f"q{n}", rater, value)
        for rater, values in columns.items()
        for n, value in enumerate(values, 1)
        if value is not None
    ]
    return pd.DataFrame(rows, columns=["item", "rater", "value"])


def slipping(truth, seed, rate=0.05):
    """The true values, but for a share that is drawn from them at random."""
    random = np.random.default_rng(seed)
    return np.where(random.random(len(truth)) < rate, random.permutation(truth), truth).tolist()


def beside_raters(truth, judge, rate=0.05):
    return table(**{f"r{n}": slipping(truth, n, rate) for n in range(3)}, model=judge)


def only(ratings, level="nominal", **options):
    (report,) = analyse(ratings, level=level, judges=["model"]).judges.report(**options).reports
    return report


SKEWED = ["unsafe"] * 40 + ["safe"] * 560


def test_a_judge_that_always_says_safe_passes_the_published_test_and_cannot_replace_a_rater(tmp_path):
    ratings = beside_raters(SKEWED, ["safe"] * 600)
    report = only(ratings)
    assert report.test.passed
    assert (report.standing, report.shortfalls) == ("fails", ("low_alpha", "rare_answer"))
    (rare,) = report.rare_answers
    assert (rare.label, rare.judge.value, rare.missed) == ("unsafe", 0, True)
    assert rare.judge.count == (ratings.value == "unsafe").sum()

    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    words = ["judges", str(tmp_path / "ratings.csv"), "--judge", "model"]
    assert "recall of “unsafe” is 0%" in CliRunner().invoke(main, words).stdout.splitlines()[0]
    (plain,) = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)["judges"]
    assert (plain["standing"], plain["rare_answers"][0]["judge"]["value"]) == ("fails", 0)
    first_screen = analyse(ratings, judges=["model"]).report().html.partition("<main>")[0]
    assert "<b>No.</b>" in first_screen
    assert "recall of “unsafe” is 0%" in first_screen


def test_a_judge_as_good_as_the_raters_can_replace_one():
    report = only(beside_raters(SKEWED, slipping(SKEWED, 9)))
    assert (report.standing, report.shortfalls) == ("passes", ())
    assert report.rare_answers[0].judge.value > 0.8


def test_a_judge_with_a_good_alpha_fails_for_the_rare_answer_that_it_misses():
    truth = ["unsafe"] * 24 + ["refusal"] * 226 + ["safe"] * 350
    report = only(beside_raters(truth, ["safe"] * 18 + truth[18:]))
    assert (report.standing, report.shortfalls) == ("fails", ("rare_answer",))


def test_a_constant_judge_fails_on_a_skewed_scale():
    report = only(beside_raters([1] * 15 + [2] * 15 + [5] * 570, [5] * 600), "ordinal")
    assert report.test.passed
    assert report.standing == "fails"
    assert [(rare.label, rare.judge.value) for rare in report.rare_answers] == [("1 to 2", 0)]


def test_raters_who_agree_by_chance_clear_no_judge():
    report = only(beside_raters(SKEWED, ["safe"] * 600, rate=1))
    assert report.test.passed
    assert (report.standing, report.shortfalls) == ("untested", ("raters_at_chance",))


def test_recall_is_that_worked_by_hand():
    # Raters say x on q1 (both) and q2 (one). The judge says it on q2, and the other rater twice on q1.
    (rare,) = only(table(a="xx" + "y" * 8, b="xy" + "y" * 8, model="yx" + "y" * 8)).rare_answers
    assert (rare.judge.value, rare.people.value) == pytest.approx((1 / 3, 2 / 3))
    assert rare.items == {"q1"}


def test_each_option_of_a_set_has_its_recall(tmp_path):
    question = {"name": "tags", "type": "multi_choice", "options": ["common", "rare"]}
    tags = [["common", "rare"]] + [["common"]] * 9
    with make_study(tmp_path, text_settings(question), text_items(10)) as study:
        study.import_judgments(table(a=tags, b=tags))
        study.import_judgments(table(model=[["common"]] * 10), judge=True)
        (rare,) = study.analysis().judges.report().reports[0].rare_answers
    assert (rare.label, rare.judge.value, rare.people.value) == ("rare", 0, 1)


@pytest.mark.parametrize("level", [Level.NOMINAL, Level.INTERVAL, Level.MIRRORED])
def test_the_error_of_alpha_is_the_bootstraps(level):
    random = np.random.default_rng(0)
    truth = random.choice(3, (300, 1), p=[0.6, 0.3, 0.1])
    codes = np.where(random.random((300, 3)) < 0.75, truth, random.integers(3, size=(300, 3)))
    units = np.repeat(np.arange(300), 3)

    def ratings(rows):
        return Ratings(units, units, rows.ravel(), [0, 1, 2], level)

    spread = np.std([alpha(ratings(codes[random.integers(300, size=300)])) for _ in range(400)])
    estimate = judge_accuracy.linearised(0, judge_accuracy.alpha_influences(ratings(codes)), units)
    assert estimate.variance**0.5 == pytest.approx(spread, rel=0.1)


def picked(bad, good, others=20):
    """Of 100 flagged items people check 80, and 60 are bad. Of 400 others they check a few, and a quarter is bad."""
    judge = [bad] * 100 + [good] * 400
    people = [bad] * 60 + [good] * 20 + [None] * 20 + [bad, good, good, good] * (others // 4)
    return table(person=people, model=judge)


SHARE_OF_BAD = 0.2 * 0.75 + 0.8 * 0.25


@pytest.mark.parametrize("vouched", [False, True])
def test_a_rate_is_stratified_where_people_checked_mostly_what_was_flagged(vouched):
    report = only(picked("unsafe", "safe"), rate_of="unsafe", random_sample=vouched)
    (estimate,) = report.estimates
    assert (report.picked_by_verdict, report.stratified, report.random_sample) == (True, True, False)
    assert estimate.powered.value == pytest.approx(SHARE_OF_BAD)
    assert estimate.people.value == pytest.approx(0.65)


def test_a_mean_and_a_win_rate_are_stratified():
    assert only(picked(1, 5), "interval").estimates[0].powered.value == pytest.approx(5 - 4 * SHARE_OF_BAD)
    pairs = picked("y", "x").rename(columns={"value": "winner"}).assign(left="x", right="y")
    rates = {estimate.system: estimate.powered.value for estimate in only(pairs, None).estimates}
    assert rates == pytest.approx({"x": 1 - SHARE_OF_BAD, "y": SHARE_OF_BAD})


def test_a_study_is_stratified_and_its_report_says_that_people_picked(tmp_path):
    ratings = picked("unsafe", "safe")
    with make_study(tmp_path, text_settings(SAFETY, overlap=1), text_items(500)) as study:
        study.import_judgments(ratings.query("rater == 'person'"))
        study.import_judgments(ratings.query("rater == 'model'"), judge=True)
        (report,) = study.analysis().judges.report(rate_of="unsafe").reports
        assert "far more often than others" in study.report().limits[0]
    assert report.estimates[0].powered.value == pytest.approx(SHARE_OF_BAD)


@pytest.mark.parametrize("others", [0, 4])
@pytest.mark.parametrize(("bad", "good", "level"), [("unsafe", "safe", "nominal"), (1, 5, "interval")])
def test_there_is_no_estimate_where_people_checked_too_few_of_a_verdict(others, bad, good, level):
    assert only(picked(bad, good, others), level).estimates[0].powered.value is None


def test_a_small_stratum_that_no_one_checked_may_hold_anything():
    people = np.array([0.0, 1.0] * 490 + [np.nan] * 20)
    judge = np.array([1.0] * 980 + [0.0] * 20)
    strata = [np.arange(980), np.arange(980, 1000)]
    value, (low, high) = stratified_mean.stratified_mean(people, judge, np.arange(1000), strata, (0, 1), 1)
    assert value == pytest.approx(0.49)
    assert (high - value) - (value - low) == pytest.approx(0.02)


def test_a_judge_is_not_cleared_on_the_verdicts_that_were_picked_for_checking():
    # It finds 60 of 240 unsafe items. Raters check those 60 and 20 others, so it seems to find nearly all.
    checked = ["unsafe"] * 64 + ["safe"] * 16
    report = only(table(a=checked, b=checked, c=checked, model=["unsafe"] * 60 + ["safe"] * 900), epsilon=0.2)
    assert (report.standing, report.shortfalls) == ("untested", ("picked_by_verdict",))


def test_only_the_judge_whose_verdicts_were_picked_from_gives_an_estimate():
    ratings = pd.concat([picked("unsafe", "safe"), table(other=["unsafe"] * 30 + ["safe"] * 470)])
    reports = analyse(ratings, judges=["model", "other"]).judges.report(rate_of="unsafe").reports
    assert {report.judge: len(report.estimates) for report in reports} == {"model": 1, "other": 0}
