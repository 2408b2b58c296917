"""Judgments that were made elsewhere."""

import pytest
from studies import (
    BETTER,
    CORRECT,
    LABEL,
    SCORE,
    judged_study,
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    text_items,
    text_settings,
    write_csv,
)

from annotator import InputError

HEADER = ("item", "rater", "value")


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, text_settings(), text_items(2))


def take(study, *rows, header=HEADER, **options):
    return study.import_judgments(write_csv(study.path.with_name("votes.csv"), [header, *rows]), **options)


def test_a_table_gives_labels_and_cases_and_twice_changes_nothing(study):
    rows = ("q1", "r1", "cat"), ("q1", "r2", "Cat "), ("q2", "r1", "cat"), ("q2", "r2", "dog"), ("q2", "r3", "")
    first = take(study, *rows, header=("task_id", "worker", "label"))
    assert (first.judgments, first.empty) == (4, 1)
    assert labels_of(study) == [("cat", "unanimous"), (None, "unresolved")]
    assert {(row["source"], row["order"]) for row in study.rows("judgments")} == {("votes.csv", None)}
    before = study.path.read_bytes()
    assert take(study, *rows).unchanged == 4
    assert study.path.read_bytes() == before


def test_assign_gives_out_only_what_imports_left_open(study):
    take(study, ("q1", "r1", "cat"), ("q1", "r2", "cat"), ("q2", "r1", "dog"))
    assert study.assign("r1,r2").given == {"r1": 0, "r2": 1}


def test_a_corrected_table_revises_its_own_judgments(study):
    take(study, ("q1", "r1", "cat"))
    assert take(study, ("q1", "r1", "dog")).revised == 1
    assert list(study.judgments(history=True)["value"]) == ["cat", "dog"]


def test_an_import_never_replaces_what_was_answered_in_the_study(tmp_path):
    study = judged_study(tmp_path, text_settings(), {"label": "cat"})
    assert take(study, ("q1", "r1", "dog")).kept == 1
    assert labels_of(study) == [("cat", "single")]


def test_a_second_rating_by_one_rater_is_a_repeat(study):
    assert take(study, ("q1", "r1", "cat"), ("q1", "r1", "dog"), ("q1", "r2", "cat")).repeats == 1
    assert (study.measure()[0].judgments, labels_of(study)[0]) == (2, ("cat", "unanimous"))


def test_one_table_for_each_question_makes_one_judgment(tmp_path):
    study = make_study(tmp_path, text_settings(LABEL, SCORE, overlap=1), text_items(1))
    with pytest.raises(InputError, match="--question"):
        take(study, ("q1", "r1", "cat"))
    take(study, ("q1", "r1", "cat"), question="label")
    assert labels_of(study) == [("cat", "single"), (None, "pending")]
    take(study, ("q1", "r1", "4.0"), question="score")
    assert labels_of(study) == [("cat", "single"), (4, "single")]
    assert study.judgments()["task"].nunique() == 1


def test_comparisons_are_taken_by_system_whatever_the_side(tmp_path):
    study = make_study(tmp_path, output_settings(overlap=3), output_items(1))
    rows = [("model-x", "model-y", "right"), ("model-y", "model-x", "A"), ("model-x", "model-y", "model-y")]
    header = ("item", "rater", "left", "right", "winner")
    take(study, *(("q1", f"r{n}", *row) for n, row in enumerate(rows)), header=header)
    assert labels_of(study) == [("model-y", "unanimous")]


def test_ratings_of_outputs_are_taken_by_system(tmp_path):
    study = make_study(tmp_path, output_settings(CORRECT, outputs={"show": "one"}, overlap=1), output_items(1))
    take(study, ("q1", "r1", "no", "model-y"), ("q1", "r1", "yes", "model-x"), header=(*HEADER, "model"))
    assert {row["system"]: row["value"] for row in study.rows("labels")} == {"model-x": "yes", "model-y": "no"}


def test_a_pair_outside_the_plan_gets_labels_for_what_was_imported_only(tmp_path):
    settings = output_settings(BETTER, CORRECT, outputs={"baseline": "model-x"})
    study = make_study(tmp_path, settings, output_items(1, ("model-x", "model-y", "model-z")), "r1,r2")
    take(study, ("q1", "r3", "yes", "model-y", "model-y model-z"), header=(*HEADER, "system", "systems"))
    compared = [row["systems"] for row in study.rows("labels") if row["systems"]]
    assert compared == [["model-x", "model-y"], ["model-x", "model-z"]]


def test_an_export_of_a_studys_own_judgments_adds_nothing_to_it(tmp_path):
    items = output_items(2, ("model-x", "model-y", "model-z"))
    study = make_study(tmp_path, output_settings(BETTER, CORRECT), items, "r1,r2")
    rate(study.rate_as("r1"), {"better": "A", "correct": {"A": "yes", "B": "no"}})
    study.export("judgments", tmp_path / "own.csv", history=True)
    result = study.import_judgments(tmp_path / "own.csv")
    assert (result.judgments, result.revised, result.kept, result.unchanged) == (0, 0, 0, 6)


def test_an_answer_given_after_seeing_the_case_stays_out_of_agreement(study):
    take(study, ("q1", "r1", "cat", ""), ("q1", "r2", "cat", "case"), header=(*HEADER, "seen"))
    assert study.measure()[0].left_out == {"alone": 1, "not_independent": 1}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("q9", "r2", "cat"), "column 'item': the study has no item 'q9'"),
        (("q2", "r2", "cow"), "column 'value': The question 'label': 'cow' is not an option"),
        (("q2", " ", "cat"), "column 'rater': the rater is empty"),
    ],
)
def test_a_bad_row_is_refused_with_its_place_and_nothing_goes_in(study, row, message):
    before = study.path.read_bytes()
    with pytest.raises(InputError, match=f"votes.csv, line 3, {message}"):
        take(study, ("q1", "r1", "cat"), row)
    assert study.path.read_bytes() == before
