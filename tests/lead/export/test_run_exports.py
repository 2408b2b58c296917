"""Runs and outputs' metadata in exports, imports, releases and the lead's views, and never on the rater's side."""

import json
from collections import Counter

import pandas as pd
import pytest
from run_studies import prefers_x, shown, study_with_runs
from studies import BETTER, CORRECT, make_study, output_items, output_settings, rate, write_csv

from annotator import Study, analyse
from annotator.base.errors import InputError

RUNS = {"model-x": "12", "model-y": "12"}
ALONE = output_settings(CORRECT, outputs={"show": "one"}, overlap=1)
PAIRS = output_settings(overlap=1)
RANKING = {"name": "rank", "type": "ranking"}


def reward(item, run):
    return {"reward": int(run == "1"), "value": f"{item}-{run}"}


def answers(task):
    outputs = dict(zip(task.slots, shown(task), strict=True))
    return {
        **prefers_x(task),
        "graded": {"winner": prefers_x(task)["better"], "by": 2},
        "correct": {slot: "yes" if name.endswith("1") else "no" for slot, name in outputs.items()},
        "rank": [[slot] for slot in sorted(outputs, key=outputs.get)],
    }


def judged(folder, settings, runs=RUNS, metadata=reward, raters=("r1",)):
    study = study_with_runs(folder, settings, runs, raters, count=2, metadata=metadata)
    for rater in raters:
        rate(study.rate_as(rater), lambda task: {name: answers(task)[name] for name in study.form.questions})
    return study


def test_a_study_without_runs_has_no_column_for_them(tmp_path):
    study = make_study(tmp_path, PAIRS, output_items(1), ["r1"])
    rate(study.rate_as("r1"), {"better": "A"})
    assert not {"run", "runs"} & {*study.judgments(), *study.labels(), *next(study.rows("labels"))}


def test_labels_of_outputs_have_the_system_and_the_run(tmp_path):
    labels = judged(tmp_path, ALONE).labels()
    assert set(zip(labels["system"], labels["run"], labels["value"], strict=True)) == {
        (system, run, value) for system in RUNS for run, value in (("1", "yes"), ("2", "no"))
    }


def test_a_winner_is_a_system_unless_both_sides_are_its_runs(tmp_path):
    study = judged(tmp_path, output_settings(outputs={"run_pairs": "all"}, overlap=1))
    for what in ("judgments", "labels"):
        winners = {(*row["systems"], *row["runs"]): row["value"] for row in study.rows(what)}
        assert winners["model-x", "model-y", "2", "1"] == "model-x"
        assert winners["model-y", "model-y", "1", "2"] == "model-y#1"


@pytest.mark.parametrize(("suffix", "wide"), [(".csv", False), (".jsonl", False), (".xlsx", False), (".csv", True)])
@pytest.mark.parametrize(
    "settings",
    [
        ALONE,
        PAIRS,
        output_settings(outputs={"run_pairs": "all"}, overlap=1),
        output_settings(BETTER | {"name": "graded", "grades": ["a little", "much"]}, overlap=1),
        output_settings(RANKING, outputs={"show": "all"}, overlap=1),
    ],
)
def test_exported_judgments_import_again(tmp_path, settings, suffix, wide):
    settings = settings | {"plan": {"overlap": 2}}
    study = judged(tmp_path, settings, raters=("r1", "r2"))
    path = tmp_path / f"judgments{suffix}"
    study.export("judgments", path, wide=wide, output_metadata=not wide)
    other = study_with_runs(tmp_path, settings, RUNS, count=2, name="other")
    other.import_judgments(path)
    other.assign(["r1", "r2"])
    assert sorted(map(str, other.rows("labels"))) == sorted(map(str, study.rows("labels")))


def test_answers_about_the_outputs_of_a_pair_import_again(tmp_path):
    settings = output_settings(BETTER, CORRECT, outputs={"run_pairs": "all"}, overlap=1)
    study = judged(tmp_path, settings)
    study.export("judgments", tmp_path / "judgments.csv")
    other = study_with_runs(tmp_path, settings, RUNS, count=2, name="other")
    other.import_judgments(tmp_path / "judgments.csv")
    columns = ["item", "system", "run", "systems", "runs", "question", "value", "order"]
    assert sorted(map(str, other.judgments()[columns].values)) == sorted(map(str, study.judgments()[columns].values))


def test_a_row_that_names_no_run_or_an_unknown_one_is_refused(tmp_path):
    study = study_with_runs(tmp_path, ALONE, RUNS)
    rows = [("item", "system", "rater", "value"), ("q1", "model-x", "r1", "yes")]
    with pytest.raises(InputError, match=r"names none.*run"):
        study.import_judgments(write_csv(tmp_path / "none.csv", rows))
    with pytest.raises(InputError, match="has no run"):
        study.import_judgments(write_csv(tmp_path / "unknown.csv", [(*rows[0], "run"), (*rows[1], "7")]))
    assert study.judgments().empty


def test_a_judges_verdicts_name_a_run_beside_each_side(tmp_path):
    study = study_with_runs(tmp_path, PAIRS, RUNS)
    rows = [
        ("id", "model_a", "run_a", "model_b", "run_b", "winner"),
        ("q1", "model-y", "1", "model-x", "2", "model_a"),
        ("q1", "model-y", "2", "model-x", "2", "model-x"),
    ]
    study.import_judgments(write_csv(tmp_path / "verdicts.csv", rows), judge="gpt")
    verdicts = [(row["runs"], row["value"], row["order"]) for row in study.rows("judgments")]
    assert verdicts == [
        (["2", "1"], "model-y", ["model-y", "model-x"]),
        (["2", "2"], "model-x", ["model-y", "model-x"]),
    ]


def test_a_table_of_one_systems_trials_needs_no_system(tmp_path):
    study = study_with_runs(tmp_path, ALONE, {"model-x": "01"})
    rows = [("task_id", "trial", "rater", "label")]
    rows += [(f"q{item}", run, rater, "yes") for item in (1, 2) for run in "01" for rater in ("ann", "bob")]
    assert study.import_judgments(write_csv(tmp_path / "trials.csv", rows)).repeats == 0
    assert list(study.judgments()["run"]) == ["0", "1"] * 4


@pytest.mark.parametrize(("what", "wide"), [("judgments", False), ("labels", False), ("labels", True)])
def test_output_metadata_is_exported_on_request_and_overwrites_no_column(tmp_path, what, wide):
    study = judged(tmp_path, ALONE)
    study.export(what, tmp_path / "plain.csv", wide=wide)
    study.export(what, tmp_path / "full.csv", wide=wide, output_metadata=True)
    full = pd.read_csv(tmp_path / "full.csv")
    assert list(full["reward"]) == [int(run == 1) for run in full["run"]]
    assert list(full["output.value"]) == [f"{item}-{run}" for item, run in zip(full["item"], full["run"], strict=True)]
    assert full.drop(columns=["reward", "output.value"]).equals(pd.read_csv(tmp_path / "plain.csv"))


def test_a_comparison_lists_the_metadata_of_its_outputs(tmp_path):
    rows = judged(tmp_path, PAIRS, {"model-x": "1", "model-y": "2"}).rows("labels", output_metadata=True)
    assert [row["outputs.reward"] for row in rows] == [[1, 0], [1, 0]]


def test_preferences_and_label_studio_have_the_runs(tmp_path):
    study = judged(tmp_path, PAIRS, {"model-x": "1", "model-y": "2"})
    study.export("preferences", tmp_path / "pairs.csv")
    pair = pd.read_csv(tmp_path / "pairs.csv").iloc[0]
    assert list(pair[["chosen_system", "chosen_run", "rejected_system", "rejected_run"]]) == [
        "model-x",
        1,
        "model-y",
        2,
    ]
    study.export("label-studio", tmp_path / "tasks.json")
    data = json.loads((tmp_path / "tasks.json").read_text(encoding="utf-8"))[0]["data"]
    assert [data[key] for key in ("model_a", "run_a", "model_b", "run_b")] == ["model-x", "1", "model-y", "2"]


def test_pairs_of_runs_come_back_from_label_studio(tmp_path):
    study = judged(tmp_path, PAIRS)
    study.export("label-studio", tmp_path / "tasks.json")
    Study.convert(tmp_path / "other.study", tmp_path / "tasks.json")
    other = Study.open(tmp_path / "other.study")
    assert [output.name for output in other.item("q1").outputs] == list(study.item("q1").systems)
    assert set(other.judgments()["value"]) == {"model-x"}


def test_gold_and_practice_name_a_run(tmp_path):
    settings = output_settings(CORRECT, outputs={"show": "one"}, overlap=1, practice=1)
    study = study_with_runs(tmp_path, settings, RUNS)
    study.correct("q1", {"gold.correct": {"model-x#2": "no"}})
    study.assign(["r1"])
    assert next(iter(study.rate_as("r1").tasks())).outputs == {"A": "Answer 1 by x2"}


def released(folder, table):
    return [json.loads(line) for line in (folder / "data" / f"{table}.jsonl").read_text(encoding="utf-8").splitlines()]


def test_a_release_has_runs_and_keeps_output_metadata_back(tmp_path):
    study = judged(tmp_path, output_settings(BETTER, CORRECT, overlap=1))
    study.releases.write(tmp_path / "v1", parquet=True)
    assert released(tmp_path / "v1", "items")[0]["outputs"][1] == {
        "system": "model-x",
        "run": "2",
        "output": "Answer 1 by x2",
    }
    for table in ("labels", "judgments"):
        wins = [row for row in released(tmp_path / "v1", table) if row["question"] == "better"]
        assert {(*row["systems"], *row["runs"], row["value"]) for row in wins} == {
            ("model-x", "model-y", run, run, "model-x") for run in "12"
        }
    card = (tmp_path / "v1" / "README.md").read_text(encoding="utf-8")
    assert "outputs of 2 systems" in card
    assert "2 runs of model-x, model-y" in card


def test_released_output_metadata_is_reviewed_and_masked(tmp_path):
    study = judged(tmp_path, ALONE, metadata=lambda item, run: {"reward": 1, "by": "kim.lee@mailbox.org"})
    with pytest.raises(InputError, match="private data"):
        study.releases.write(tmp_path / "v1", output_metadata=True)
    study.releases.review(mask="all", output_metadata=True)
    study.releases.write(tmp_path / "v1", output_metadata=True)
    assert json.loads(released(tmp_path / "v1", "items")[0]["outputs"][0]["metadata"]) == {
        "reward": 1,
        "by": "[e-mail]",
    }
    study.releases.write(tmp_path / "v2", output_metadata=True, withhold_test=True, shares="test=100")
    assert released(tmp_path / "v2", "items")[0]["outputs"][0]["metadata"] is None


def test_the_report_counts_systems_and_says_how_runs_met(tmp_path):
    judged(tmp_path, PAIRS).report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "outputs of 2 systems" in text
    assert "Each run was matched" in text


def test_items_are_found_by_their_outputs_metadata(tmp_path):
    study = judged(tmp_path, ALONE)
    assert list(study.items("q2-1")["item"]) == ["q2"]
    assert list(study.items(where={"value": "q1-2"})["item"]) == ["q1"]
    assert study.metadata_values()["run"] == ["1", "2"]
    assert [(output.run, output.metadata["reward"]) for output in study.item("q1").outputs[:2]] == [("1", 1), ("2", 0)]


def test_only_the_output_whose_metadata_matches_goes_to_an_expert(tmp_path):
    rule = {"metadata": "reward", "at_most": 0}
    study = judged(tmp_path, output_settings(CORRECT, outputs={"show": "one"}, overlap=1, route_when=[rule]))
    assert Counter(shown(case.brief.task)[0] for case in study.cases()) == {"x2": 2, "y2": 2}


def test_a_rule_on_a_winner_names_its_system(tmp_path):
    rule = {"question": "better", "values": ["model-x"]}
    assert len(judged(tmp_path, output_settings(overlap=1, route_when=[rule])).cases()) == 4


SECRET_RUNS = dict.fromkeys(RUNS, ("zebraseed1", "zebraseed2"))


def secret(item, run):
    return {"okapikey": f"quagga-{item}"}


def test_neither_raters_nor_experts_get_a_run_or_its_metadata(tmp_path):
    study = study_with_runs(tmp_path, output_settings(), SECRET_RUNS, ["r1", "r2"], count=2, metadata=secret)
    packet = study.packet("r1", tmp_path / "r1.packet")
    rate(study.rate_as("r1"), {"better": "A"}, note="model-x and model-y#zebraseed1 look alike", flags=["escalate"])
    rate(study.rate_as("r2"), {"better": "B"})
    briefs = repr([case.brief for case in study.cases()])
    assert "look alike" in briefs
    study.experts.packet("eve", tmp_path / "eve.packet")
    for content in (packet.read_bytes(), (tmp_path / "eve.packet").read_bytes(), briefs.encode()):
        assert b"Prompt 1" in content
        assert not [word for word in (b"zebraseed", b"okapi", b"quagga", b"model-") if word in content]


def test_erasing_an_item_erases_its_outputs_metadata(tmp_path):
    study = judged(tmp_path, ALONE, SECRET_RUNS, secret)
    study.record.erase_items("q1")
    study.close()
    content = study.path.read_bytes()
    assert b"quagga-q2" in content
    assert b"quagga-q1" not in content


def test_an_import_can_decline_the_column_of_runs(tmp_path):
    study = study_with_runs(tmp_path, ALONE, {"model-x": "1"}, count=2)
    rows = pd.DataFrame({"item": ["q1", "q2"], "system": "model-x", "trial": [7, 8], "rater": "r1", "label": "yes"})
    assert study.import_judgments(rows, columns={"run": "none"}).judgments == 2
    assert study.judgments().run.tolist() == ["1", "1"]


@pytest.mark.parametrize("runs", ["12", "1"])
def test_metadata_that_is_exported_under_a_prefix_is_found_again(tmp_path, runs):
    settings = output_settings(CORRECT | {"good": ["yes"]}, outputs={"show": "one"}, overlap=1)
    study = judged(tmp_path, settings, {"model-x": runs}, lambda item, run: {"score": int(item == "q1" and run == "1")})
    study.export("judgments", tmp_path / "judgments.csv", output_metadata=True)
    assert "output.score" in pd.read_csv(tmp_path / "judgments.csv")
    exported = analyse(tmp_path / "judgments.csv")
    assert list(exported.systems.verdicts()) == ["score"]
    for name in ("score", "output.score"):
        assert exported.systems.ranking(name).systems[0].score == pytest.approx(1 / (2 * len(runs)))
        assert exported.judges.report_on_metadata(name).reports[0].automatic.wrong.count == 2 * len(runs)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_the_dataset_has_columns_for_each_pair_of_systems_and_not_of_runs(tmp_path, suffix):
    study = judged(tmp_path, PAIRS, dict.fromkeys(("model-x", "model-y", "model-z"), "1234"))
    study.export("dataset", tmp_path / f"dataset{suffix}")
    rows = list(study.rows("dataset"))
    pairs = ["better.model-x vs model-y", "better.model-x vs model-z", "better.model-y vs model-z"]
    columns = [column for column in rows[0] if column.startswith("better")]
    assert columns == [pair + end for pair in pairs for end in ("", ".status", ".votes")]
    assert {len(row[pair]) for row in rows for pair in pairs} == {4}
    for outputs, winner in rows[0][pairs[0]].items():
        assert outputs.split(" vs ")[0] in winner
    assert rows[0][pairs[0]].keys() == rows[0][f"{pairs[0]}.status"].keys()
    assert study.add(tmp_path / f"dataset{suffix}").items == 0


def test_a_runs_row_of_the_dataset_has_its_own_comparisons(tmp_path):
    study = make_study(tmp_path, PAIRS, [])
    runs = [("q1", "Prompt", system, run, f"By {system}{run}") for system in "xy" for run in "12"]
    table = pd.DataFrame(runs, columns=["id", "prompt", "system", "trial", "output"])
    study.add(table, system_column="system", run_column="trial")
    study.checks.accept_leaks()
    study.assign(["r1"])
    rate(study.rate_as("r1"), prefers_x)
    for row in study.rows("dataset"):
        (outputs,) = row["better.x vs y"]
        assert f"{row['system']}#{row['trial']}" in outputs.split(" vs ")
