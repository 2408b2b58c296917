"""The report counts, scores and quotes criteria, sentences and steps as what they are."""

from importlib.metadata import version

import pytest
from part_studies import MET, SOUND, SUPPORTED, rubric_items, rubric_settings, step_items, step_settings
from studies import make_study, rate, write_csv

from annotator import analyse

WEIGHTED = MET | {"score": "weighted"}


def judged(folder, settings, items, *answers):
    raters = [f"r{number}" for number in range(1, len(answers) + 1)]
    study = make_study(folder, settings | {"plan": {"overlap": len(raters)}}, items, raters)
    for rater, given in zip(raters, answers, strict=True):
        rate(study.rate_as(rater), {name: {"A": values} for name, values in given.items()})
    return study


def rows(report, key):
    (table,) = (table for table in report.tables if table.key == key)
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]


@pytest.fixture
def rubric(tmp_path):
    """Twelve outputs that meet the first criterion and not the third. The two raters split on the second."""
    answers = {"met": ["yes", "no", "no"]}, {"met": ["yes", "yes", "no"]}
    return judged(tmp_path, rubric_settings(WEIGHTED), rubric_items(12, ["model-x"]), *answers)


def test_the_methods_describe_the_criteria_and_their_score(rubric):
    methods = rubric.report().methods
    for fact in ("36 criteria", "from −6 to 7", "not show raters the points or tags", "1 for “yes”", "positive points"):
        assert fact in methods


def test_the_methods_say_when_raters_saw_the_points(tmp_path):
    settings = rubric_settings()
    settings["fields"][-1]["show_points"] = True
    methods = judged(tmp_path, settings, rubric_items(1, ["model-x"]), {"met": ["yes", "no", "no"]}).report().methods
    assert "showed raters the points of the criteria, but not their tags" in methods
    assert "mean rating" not in methods


def test_disagreement_is_counted_in_criteria(rubric):
    report = rubric.report()
    (row,) = rows(report, "disagreement")
    assert (row["Rated twice"], row["With a disagreement"], row["Share"]) == ("36 criteria", "12", "33.3%")
    (disputed,) = rows(report, "most-disputed-1")
    assert (disputed["Criterion"], disputed["Raters split on"]) == ("Asks about swelling", "12 of 12 outputs")


def test_a_ruling_is_counted_in_the_criteria_that_it_decided(rubric):
    rubric.rule(rubric.cases()[0], {"met": {"A": ["yes", "yes", "no"]}}, by="expert-1")
    assert "Rulings gave 1 of the 36 labels of criteria" in rubric.report().html


def test_scores_and_agreement_are_given_by_tag(rubric):
    report = rubric.report()
    scores = {row["Tag"]: row["Weighted score"] for row in rows(report, "results-by-tag-1")}
    assert scores == {"advice": "1.0000", "context": "0.5000"}
    assert {row["Tag"]: row["Raw"] for row in rows(report, "agreement-by-tag-1")} == {
        "advice": "100.0%",
        "context": "0.0%",
    }


def test_hidden_results_are_not_given_by_tag(rubric):
    rubric.protocol.hide()
    assert not [table.key for table in rubric.report().tables if table.key.startswith(("results", "breakdown"))]


def test_a_disputed_sentence_is_quoted_without_its_private_data(tmp_path):
    items = [rubric_items(1)[0] | {"outputs": {"model-x": "Rest it. Write to maria.lopez@clinic-north.org today."}}]
    answers = {"supported": ["yes", "no"]}, {"supported": ["yes", "yes"]}
    report = judged(tmp_path, rubric_settings(SUPPORTED), items, *answers).report()
    assert [row["Sentence"] for row in rows(report, "disputed-examples-1")] == ["Write to [e-mail] today."]
    assert "clinic-north" not in report.html
    assert f"sentencex {version('sentencex')}" in report.methods


def test_first_failures_are_compared_by_output(tmp_path):
    answers = {"sound": ["yes", "no"]}, {"sound": ["yes", "yes", "no"]}
    report = judged(tmp_path, step_settings(SOUND), step_items(2), *answers).report()
    (row,) = rows(report, "disagreement")
    assert (row["Rated twice"], row["With a disagreement"]) == ("2 outputs", "2")
    assert [row["Step"] for row in rows(report, "disputed-examples-1")] == ["Step 2 of 1.", "Step 2 of 2."]
    shares = {row["First failure"]: row["Share"] for row in rows(report, "breakdown-1")}
    assert shares == {"step 1": "0.0%", "step 2": "50.0%", "step 3": "50.0%"}


def test_one_raters_different_answers_for_two_steps_are_no_disagreement(tmp_path):
    report = judged(tmp_path, step_settings(SOUND), step_items(2), {"sound": ["yes", "no"]}).report()
    assert "disagreement" not in [table.key for table in report.tables]


def test_a_judge_has_its_first_error_accuracy_and_its_macro_f1(tmp_path):
    study = judged(tmp_path, step_settings(SOUND), step_items(2), {"sound": ["yes", "no"]})
    verdicts = [["q1", "model-x", '["yes", "no"]'], ["q2", "model-x", '["no"]']]
    study.import_judgments(write_csv(tmp_path / "judge.csv", [["item", "system", "value"], *verdicts]), judge="gpt")
    report = study.report()
    (row,) = rows(report, "judges-1")
    assert row["First-error accuracy"].startswith("50.0%")
    assert any("macro F1" in row["Figure"] for row in rows(report, "judge-1"))


def test_a_table_of_parts_counts_answers_and_not_judgments(rubric, tmp_path):
    rubric.export("judgments", tmp_path / "judgments.csv")
    report = analyse(tmp_path / "judgments.csv").report()
    assert "gave 72 answers on 12 items" in report.methods
    assert rows(report, "disagreement") == rows(rubric.report(), "disagreement")


def test_raters_who_are_only_numbered_by_their_place_are_not_counted_as_people(tmp_path):
    study = make_study(tmp_path, rubric_settings(), rubric_items(1, ["model-x"]))
    votes = [["q1", "model-x", f"anonymous-{place}", '["yes", "no", "no"]'] for place in (1, 2)]
    study.import_judgments(write_csv(tmp_path / "votes.csv", [["item", "system", "rater", "value"], *votes]))
    report = study.report()
    assert report.methods.startswith("An unknown number of raters gave 2 judgments")
    assert not any("rest on 2 raters" in limit for limit in report.limits)
