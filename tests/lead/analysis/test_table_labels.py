"""Labels by majority and by Dawid-Skene, of tables and as a study's preview; and exports that keep purposes."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from studies import judged_study, labels_of, make_study, text_items, text_settings, write_csv

import annotator
from annotator.cli import main

TRUTH = Path(__file__).parents[4] / "shared" / "data" / "ratings" / "truth_inference"


@pytest.mark.skipif(not TRUTH.is_dir(), reason="the crowd's labels are not beside this checkout")
@pytest.mark.parametrize(("name", "majority", "least"), [("product", 0.8966, 0.935), ("dog", 0.8222, 0.835)])
def test_dawid_skene_beats_the_majority_on_crowd_labels_with_known_truth(name, majority, least):
    (folder,) = TRUTH.glob(f"*{name}*")
    truth = dict(pd.read_csv(folder / "truth.csv", dtype=str).values.tolist())

    def accuracy(method):
        found = annotator.labels(folder / "answer.csv", method=method)
        return (found["item"].map(truth) == found["value"]).mean()

    assert accuracy("majority") == pytest.approx(majority, abs=0.01)
    assert accuracy("dawid-skene") >= least


def test_a_tied_vote_in_a_table_is_drawn_and_marked_whatever_the_order_of_rows(tmp_path):
    rows = [["a", "r1", "x"], ["a", "r2", "y"], ["b", "r1", "x"], ["b", "r2", "x"], ["c", "r1", "y"]]
    found = []
    for given in (rows, rows[::-1]):
        path = write_csv(tmp_path / "votes.csv", [["item", "rater", "value"], *given])
        printed = json.loads(CliRunner().invoke(main, ["labels", str(path), "--json"]).stdout)["labels"]
        found.append(sorted((one["item"], one["status"], one["rule"], one["value"]) for one in printed))
    assert found[0] == found[1]
    assert [one[1:3] for one in found[0]] == [("merged", "draw"), ("unanimous", None), ("single", None)]


@pytest.mark.parametrize("method", ["majority", "dawid-skene"])
def test_the_label_of_a_comparison_is_a_system_whichever_side_it_stood_on(method):
    rows = [(1, "r1", "x", "y", "left"), (1, "r2", "y", "x", "right"), (1, "r3", "y", "x", "left")]
    table = pd.DataFrame(rows, columns=["item", "rater", "left", "right", "winner"])
    (label,) = annotator.labels(table, method=method).to_dict("records")
    assert (label["value"], label["systems"], label["votes"]) == ("x", ["x", "y"], ["x", "x", "y"])


def test_a_method_previews_a_study_and_changes_nothing(tmp_path):
    study = judged_study(tmp_path, text_settings(), *({"label": one} for one in ("cat", "dog", "dog")))
    assert study.labels(method="majority")[["value", "rule"]].values.tolist() == [["dog", "votes"]]
    assert list(study.labels(method="dawid-skene")["rule"]) == ["dawid-skene"]
    assert labels_of(study) == [(None, "unresolved")]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_tie_breaks_gold_repeats_and_raters_set_aside_stay_out_of_alpha_in_an_export(tmp_path, suffix):
    items = [one | {"gold": {"label": "cat"}} if n < 6 else one for n, one in enumerate(text_items(60))]
    settings = text_settings(on_disagreement="extra_rater", gold_rate=0.3, repeat_rate=0.1, practice=1)
    study = make_study(tmp_path, settings, items, ["r1", "r2", "r3", "r4", "r5"])
    for wave in range(3):
        for rater in study.team:
            with study.together():
                for task in (packet := study.rate_as(rater)).tasks():
                    number = int(task.fields["text"].split()[1])
                    packet.submit(task, {"label": ["cat", "dog"][(number + (number % 5 == int(rater[1]))) % 2]})
        study.assign() if wave else study.panel.set_aside("r5", reason="A trial.")
    assert set(study.judgments().purpose) == {"planned", "tie_break", "gold", "repeat", "practice"}
    (own,) = study.measure()
    study.export("judgments", long := tmp_path / f"long{suffix}")
    study.export("judgments", wide := tmp_path / f"wide{suffix}", wide=True)
    copy = make_study(tmp_path, text_settings(on_disagreement="extra_rater"), items, name="copy")
    copy.import_judgments(long)
    assert copy.import_judgments(long).judgments == 0
    alphas = annotator.agreement(long).alpha[0], annotator.agreement(wide).alpha[0], copy.measure()[0].alpha
    assert alphas == pytest.approx([own.alpha] * 3)
    assert own.alpha < 1
    settled = {row["item"]: row["value"] for row in study.rows("labels") if row["status"] in ("merged", "unanimous")}
    assert settled.items() <= {row["item"]: row["value"] for row in copy.rows("labels")}.items()


def test_a_table_s_labels_go_to_a_file_that_replaces_no_other(tmp_path):
    path = write_csv(tmp_path / "votes.csv", [["item", "rater", "value"], ["007", "r1", "NA"], ["007", "r2", "NA"]])
    command = ["labels", str(path), "--recode", "NA=NA", "-o", str(tmp_path / "labels.jsonl")]
    assert CliRunner().invoke(main, command).exit_code == 0
    assert json.loads((tmp_path / "labels.jsonl").read_text(encoding="utf-8"))["value"] == "NA"
    assert "exists already" in CliRunner().invoke(main, command).output


@pytest.mark.parametrize("method", ["majority", "dawid-skene", "dawid-skene-unsmoothed"])
def test_a_rater_s_repeated_rows_do_not_outvote_the_others(tmp_path, method):
    rows = [["a", "r1", "x"], ["a", "R1", "x"], ["a", "r1", "x"], ["a", "r2", "y"], ["a", "r3", "y"]]
    rows += [[item, rater, label] for item, label in zip("bc", "xy", strict=True) for rater in ("r1", "r2", "r3")]
    path = write_csv(tmp_path / "votes.csv", [["item", "rater", "value"], *rows])
    printed = CliRunner().invoke(main, ["labels", str(path), "--method", method, "--json"])
    label = json.loads(printed.stdout)["labels"][0]
    assert (label["value"], label["votes"]) == ("y", ["x", "y", "y"])
    assert "2 repeated ratings" in printed.stderr


def test_the_rating_that_counts_for_a_label_is_the_one_that_agreement_takes():
    table = pd.DataFrame({"item": "a", "rater": ["r1", "r2", "r1"], "value": ["x", "x", "y"]})
    assert annotator.agreement(table).observed[0] == 1
    assert annotator.labels(table).votes[0] == ["x", "x"]


@pytest.mark.parametrize(("items", "expected"), [(200, ("mid", "merged")), (40, ("low", "unanimous"))])
def test_dawid_skene_gives_a_label_that_nobody_gave_only_where_it_knows_the_raters_well(items, expected):
    # Two strict raters call the middle items low.
    rows = []
    for item in range(items):
        truth = ("bad", "mid", "mid", "high")[item % 4]
        rows += [(item, f"exact{number}", truth) for number in range(3)]
        rows += [(item, f"strict{number}", "low" if truth == "mid" else truth) for number in range(2)]
    rows += [("last", "strict0", "low"), ("last", "strict1", "low")]
    labels = annotator.labels(pd.DataFrame(rows, columns=["item", "rater", "value"]), method="dawid-skene")
    assert (labels.value.iloc[-1], labels.status.iloc[-1]) == expected
