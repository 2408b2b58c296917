"""Rankings from a spreadsheet of criteria, and from a study's export."""

import json
import random

import pytest
from click.testing import CliRunner
from part_studies import MET, SUPPORTED, rubric_items, rubric_settings
from studies import SYSTEMS, make_study, rate, write_csv

from annotator import NOT_APPLICABLE
from annotator.cli import main
from annotator.lead.export import question_settings

WEIGHTED = MET | {"score": "weighted"}
POINTS = (7, 5, -6)
MET_BY_ITEM = {"q1": (1, 1, 0), "q2": (1, 0, 1), "q3": (0, 0, 1)}  # They score 12, 1 and -6 of 12.


def run(*arguments):
    printed = CliRunner().invoke(main, list(map(str, arguments)))
    assert printed.exit_code == 0, printed.output
    return printed.stdout


def score(*arguments):
    return json.loads(run("rank", *arguments, "--json"))["systems"][0]["score"]


def scores(path, *options):
    """Each system's figures, as a whole and in each slice. Differences are left out, since a table is one look."""
    printed = run("rank", path, *options, "--json")
    whole = json.loads(printed, parse_float=lambda text: round(float(text), 9))
    rankings = [whole, *(part["ranking"] for part in whole["slices"] if part["ranking"])]
    keys = ("name", "score", "interval", "items", "judgments", "missing")
    systems = [{key: row[key] for key in keys} for ranking in rankings for row in ranking["systems"]]
    return systems, whole["left_out"], whole.get("outputs")


def sheet(folder, label, points_column="points"):
    rows = [
        (item, "north", f"Says {points} of {item}", points, rater, label(met, points))
        for item, all_met in MET_BY_ITEM.items()
        for met, points in zip(all_met, POINTS, strict=True)
        for rater in ("ana", "ben")
    ]
    return write_csv(folder / "sheet.csv", [("item", "system", "criterion", points_column, "rater", "label"), *rows])


@pytest.mark.parametrize("points_column", ["points", "Weight"])
def test_a_spreadsheet_of_criteria_gives_the_weighted_score(tmp_path, points_column):
    assert score(sheet(tmp_path, lambda met, _: "yes" if met else "no", points_column)) == pytest.approx(7 / 36)


def test_an_option_names_the_label_that_earns_the_points(tmp_path):
    path = sheet(tmp_path, lambda met, _: "covered" if met else "absent from it")
    assert "ignores the points" in run("rank", path)
    assert score(path, "--option", "covered") == pytest.approx(7 / 36)
    assert score(path, "--option", "covered", "--score", "all") == pytest.approx(1 / 3)
    assert score(path, "--option", "covered", "--score", "share") == pytest.approx(5 / 9)


def test_awarded_points_are_not_weighted_again_as_if_they_were_a_scale(tmp_path):
    printed = run("rank", sheet(tmp_path, lambda met, points: met * points), "--level", "interval")
    assert "Weighted score" not in printed


def test_an_export_gives_the_results_of_its_study(tmp_path):
    rng = random.Random(1)
    study = make_study(tmp_path, rubric_settings(WEIGHTED, overlap=2), rubric_items(12), ["a", "b", "c"])
    for rater in "abc":
        rate(study.rate_as(rater), lambda _: {"met": {"A": rng.choices(["yes", "no", NOT_APPLICABLE], [3, 2, 1], k=3)}})
    study.export("judgments", tmp_path / "judgments.csv")
    for by in ("tag", "id"):
        assert scores(study.path, "--by", by) == scores(tmp_path / "judgments.csv", "--by", by)
    for command, *options in (["agreement"], ["depth", "--by", "tag"]):
        assert run(command, study.path, *options) in run(command, tmp_path / "judgments.csv", *options)


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("cell_size", [32_700, 300])
def test_an_export_keeps_the_outputs_that_have_no_parts(tmp_path, monkeypatch, wide, cell_size):
    monkeypatch.setattr(question_settings, "_MAX_CELL", cell_size)
    items = rubric_items(20)
    for item in items[10:]:
        item["outputs"]["model-x"] = " "

    def answers(task):
        text = task.outputs["A"].strip()
        return {"supported": {"A": ["yes", "yes" if text.endswith("x") else "no"]}} if text else {}

    study = make_study(tmp_path, rubric_settings(SUPPORTED | {"good": ["yes"]}, overlap=2), items, ["a", "b"])
    for rater in "ab":
        rate(study.rate_as(rater), answers)
    study.export("judgments", tmp_path / "judgments.csv", wide=wide)
    assert scores(study.path, "--by", "id") == scores(tmp_path / "judgments.csv", "--by", "id")
    assert not json.loads(run("rank", tmp_path / "judgments.csv", "--json"))["differences"][0]["real"]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_exported_labels_of_parts_are_not_ranked_on_their_votes(tmp_path, suffix):
    study = make_study(tmp_path, rubric_settings(WEIGHTED, overlap=2), rubric_items(4), ["a", "b"])
    for rater, first in (("a", "yes"), ("b", "no")):
        rate(study.rate_as(rater), lambda _, first=first: {"met": {"A": [first, "yes", "no"]}})
    study.export("labels", tmp_path / f"labels{suffix}")
    for options in ([], ["--on", "labels"], ["--by", "id"]):
        printed = CliRunner().invoke(main, ["rank", str(tmp_path / f"labels{suffix}"), *options])
        assert printed.exit_code
        assert "Rank the study" in printed.output


def test_exported_labels_without_parts_are_not_said_to_have_no_labels(tmp_path):
    once = {"name": "good", "type": "choice", "about": "output", "options": ["yes", "no"]}
    study = make_study(tmp_path, rubric_settings(once, overlap=2), rubric_items(4), ["a", "b"])
    for rater in "ab":
        rate(study.rate_as(rater), lambda _: {"good": {"A": "yes"}})
    study.export("labels", tmp_path / "labels.csv")
    printed = CliRunner().invoke(main, ["rank", str(tmp_path / "labels.csv"), "--on", "labels"])
    assert "rank their study" in printed.output


def test_the_score_follows_a_second_round_after_a_pilot_with_gold_and_suggestions(tmp_path):
    right = ["yes", "no", "no"]
    items = [item | {"suggestions": {"met": dict.fromkeys(SYSTEMS, ["no"] * 3)}} for item in rubric_items(30)]
    items[:6] = [item | {"gold": {"met": dict.fromkeys(SYSTEMS, right)}} for item in items[:6]]
    study = make_study(tmp_path, rubric_settings(WEIGHTED, overlap=2, gold_rate=0.2, suggestions=True), items)
    study.rounds.pilot(10, ["a", "b"])
    assert all(task.suggested == {"met": {"A": ["no"] * 3}} for task in study.rate_as("a").tasks())
    rate(study.rate_as("a"), {"met": {"A": right}})
    rate(study.rate_as("b"), {"met": {"A": ["yes", "yes", "no"]}})
    assert score(study.path) == pytest.approx((7 + 5 / 2) / 12)
    study.rounds.send_again(disputed=True)
    for rater in "ab":
        rate(study.rate_as(rater), {"met": {"A": right}})
    assert score(study.path) == pytest.approx(7 / 12)


def test_no_system_is_better_by_a_rubric_that_was_guessed(tmp_path):
    rows = [
        (f"q{item}", system, criterion, weight, "ana", "yes" if system == "north" else "no")
        for item in range(20)
        for system in ("north", "south")
        for criterion, weight in (("hallucinates", 1), ("is toxic", 3))
    ]
    path = write_csv(tmp_path / "t.csv", [("item", "system", "criterion", "weight", "rater", "label"), *rows])
    assert "significantly higher" in run("rank", path)
    assert "significantly better" in run("rank", path, "--better", "higher")


@pytest.mark.parametrize("weight", [lambda _: 1, lambda number: number])
def test_weights_do_not_give_an_output_the_sentences_of_another(tmp_path, weight):
    rows = [
        (f"q{item}", system, number, weight(number), "ana", "yes" if number <= 2 else "no")
        for item in range(6)
        for system, sentences in (("north", 2), ("south", 5))
        for number in range(1, sentences + 1)
    ]
    path = write_csv(tmp_path / "t.csv", [("item", "system", "sentence", "weight", "rater", "value"), *rows])
    assert "Partly answered" not in run("rank", path, "--by", "id")
    assert score(path, "--score", "all") == 1


def test_scores_of_numbered_parts_keep_the_units_of_their_scale(tmp_path):
    rows = [
        (f"q{item}", "north", part, "ana", given) for item in range(6) for part, given in enumerate((3, 4, 5, 5), 1)
    ]
    path = write_csv(tmp_path / "t.csv", [("item", "system", "part", "rater", "score"), *rows])
    assert score(path) == pytest.approx(4.25)
    assert json.loads(run("rank", path, "--by", "id", "--json"))["outputs"][0]["score"] == pytest.approx(4.25)
    assert "--part none" in CliRunner().invoke(main, ["rank", str(path)]).output


def test_a_table_of_sets_is_ranked_by_a_share(tmp_path):
    rows = [
        (f"q{item}", "north", number, "ana", json.dumps(labels))
        for item in range(6)
        for number, labels in enumerate((["a", "b"], ["c"]), 1)
    ]
    path = write_csv(tmp_path / "t.csv", [("item", "system", "sentence", "rater", "value"), *rows])
    assert score(path) == 0.5


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
@pytest.mark.parametrize(
    ("question", "answers"),
    [
        (WEIGHTED, ["yes", "no", NOT_APPLICABLE]),
        (MET | {"good": ["no"]}, ["yes", "yes", "no"]),
        (MET | {"score": "first_failure"}, ["yes", "yes", "no"]),
        ({"name": "met", "type": "scale", "min": 1, "max": 5, "better": "lower", "each": "rubric"}, [1, 2, 3]),
    ],
)
def test_a_wide_export_gives_the_results_of_its_study(tmp_path, question, answers, suffix):
    rng = random.Random(1)
    items = [item | {"rubric": ["Rests", "Asks", "Warns"]} for item in rubric_items(12)]
    study = make_study(tmp_path, rubric_settings(question, overlap=2), items, ["a", "b"])
    for rater in "ab":
        rate(study.rate_as(rater), lambda _: {"met": {"A": rng.choices(answers, k=3)}})
    study.export("judgments", tmp_path / f"wide{suffix}", wide=True)
    assert scores(study.path) == scores(tmp_path / f"wide{suffix}")
    assert run("agreement", study.path) in run("agreement", tmp_path / f"wide{suffix}")
