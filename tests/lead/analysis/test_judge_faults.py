"""What is said of a simulated judge that has a fault, and of the raters beside it."""

import numpy as np
import pandas as pd
import pytest

from annotator import analyse
from annotator.lead.analysis.judges import views

CRITERIA = [f"Makes point {number}" for number in range(18)] + ["Names a drug", "Claims a diagnosis"]


def rubric_table(missed, penalty=-6):
    """Two raters who seldom slip, and a judge that never finds the `missed` criteria. The last two are penalties."""
    random = np.random.default_rng(0)
    rows = []
    for item in range(60):
        for number, criterion in enumerate(CRITERIA):
            is_met = random.random() < (0.5 if number < 18 else 0.4)
            answers = {rater: is_met != (random.random() < 0.03) for rater in "ab"}
            answers["bot"] = is_met and criterion not in missed
            points = 3 if number < 18 else penalty
            rows += [
                (f"q{item}", "x", criterion, points, rater, "yes" if met else "no") for rater, met in answers.items()
            ]
    columns = ["item", "system", "criterion", "points", "rater", "value"]
    return analyse(pd.DataFrame(rows, columns=columns), judges=["bot"])


def only(analysis):
    (report,) = analysis.judges.report().reports
    return report


def test_the_raters_alpha_on_criteria_has_the_same_interval_beside_a_judge():
    analysis = rubric_table([])
    (alpha,) = (figure for figure in analysis.agreement.measure().coefficients if figure.name == "alpha")
    beside_judge = only(analysis).agreement[1].people
    assert beside_judge.value == pytest.approx(alpha.value)
    assert beside_judge.interval == pytest.approx(alpha.interval)


def test_penalties_that_are_all_missed_are_named_together():
    report = only(rubric_table(CRITERIA[18:]))
    assert "on criteria with negative points it misses" in report.headline
    assert not any(criterion in report.headline for criterion in CRITERIA)
    assert views.can_replace(report) == "No"


def test_one_missed_penalty_is_not_blamed_on_both():
    headline = only(rubric_table(["Names a drug"])).headline
    assert "“Names a drug”" in headline
    assert "negative points" not in headline


def test_missed_criteria_of_no_common_kind_are_each_named():
    headline = only(rubric_table(CRITERIA[18:], penalty=1)).headline
    assert [criterion for criterion in CRITERIA if f"“{criterion}”" in headline] == CRITERIA[18:]


@pytest.mark.parametrize(("passes_of_y", "is_reversed"), [(110, True), (140, False)])
def test_a_judge_that_reverses_two_systems_is_said_to(passes_of_y, is_reversed):
    passes = {"x": {"a": 100, "b": 100, "bot": 120}, "y": dict.fromkeys(("a", "b", "bot"), passes_of_y)}
    rows = [
        (f"q{item}", system, rater, "yes" if item < number else "no")
        for item in range(200)
        for system, by_rater in passes.items()
        for rater, number in by_rater.items()
    ]
    analysis = analyse(pd.DataFrame(rows, columns=["item", "system", "rater", "value"]), judges=["bot"])
    (report,) = analysis.judges.report().reports
    assert report.shortfalls == ("system_score",)
    assert (" above " in report.headline) == is_reversed
    if is_reversed:  # The score is the rate of "no".
        assert (
            "y above x (45.0% against 40.0%), where the raters score x above y (50.0% against 45.0%)" in report.headline
        )


def test_a_judge_that_only_lacks_items_has_no_fault():
    rows = [
        (f"q{item}", rater, "yes" if (item % 2) != (rater == "bot" and item < 4) else "no")
        for item in range(30)
        for rater in ("a", "b", "bot")
    ]
    report = only(analyse(pd.DataFrame(rows, columns=["item", "rater", "value"]), judges=["bot"]))
    assert report.standing == "fails"
    assert views.can_replace(report) == "Not shown"
