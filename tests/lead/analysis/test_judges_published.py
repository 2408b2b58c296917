"""Judges against published figures and oracle libraries."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from studies import make_study, output_settings

from annotator import analyse
from annotator.cli import main
from annotator.stats import judge_accuracy

SETS = {
    "wax": ("alttest/wax", "llm_annotations.json", None),
    "mtbench": ("alttest/mtbench", "llm_annotations.json", None),
    "summeval": ("summeval", "llm_annotations.json.gz", "interval"),
}


@pytest.mark.parametrize("name", SETS)
def test_every_published_row_of_the_alternative_annotator_test(shared_data, name):
    """Calderon, Reichart and Dror (2025)."""
    with (shared_data / "ratings/alttest/expected.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] == name]
    folder, verdicts, level = shared_data / "ratings" / SETS[name][0], *SETS[name][1:]
    judges = analyse(folder / "human_annotations.json", level=level).judges.with_verdicts(folder / verdicts)
    found = {one.judge: one.test for one in judges.report(epsilon=float(rows[0]["epsilon"])).reports}
    assert len(rows) == 6
    assert {
        name: (one.scoring, f"{one.winning_rate:.2f}", f"{one.advantage.value:.2f}") for name, one in found.items()
    } == {row["llm"]: (row["scoring"], row["published_winning_rate"], row["published_advantage_prob"]) for row in rows}


def test_pandalms_published_accuracies_from_the_files_as_they_are(shared_data):
    folder = shared_data / "ratings/pandalm"
    files = [f"--verdicts={folder / name}-testset-v1.json" for name in ("gpt-3.5-turbo", "pandalm-7b")]
    words = ["judges", str(folder / "testset-v1.json"), *files, "--read", "Tie=0", "--unparsable", "0", "--json"]
    found = json.loads(CliRunner().invoke(main, words).stdout)["judges"]
    assert [(round(100 * one["scores"]["accuracy"]["value"], 2), one["unparsable"]) for one in found] == [
        (71.07, 25),
        (66.77, 0),
    ]


def test_pandalm_in_a_study_scores_garbage_as_the_user_says(shared_data, tmp_path):
    folder = shared_data / "ratings/pandalm"
    pairs = pd.read_json(folder / "testset-v1.json", dtype=False)
    pairs[["left", "right"]] = pairs.cmp_key.str.split("_", expand=True)
    items = [
        {"id": one.idx, "prompt": "?", "outputs": {one.left: str(one.response1), one.right: str(one.response2)}}
        for one in pairs.itertuples()
    ]
    verdicts = pd.read_json(folder / "gpt-3.5-turbo-testset-v1.json").merge(pairs[["idx", "left", "right"]])
    with make_study(tmp_path, output_settings(overlap=3, on_disagreement="merge"), items) as study:
        study.import_judgments(pairs[["idx", "left", "right", "annotator1", "annotator2", "annotator3"]])
        assert "25 verdicts, such as 'garbage' (25)" in str(study.import_judgments(verdicts, judge="gpt-3.5"))
        judges = study.analysis().judges
    (as_tie,) = judges.report(unparsable="tie").reports
    (as_wrong,) = judges.report().reports
    assert round(100 * as_tie.scores["accuracy"].value, 2) == 71.07
    assert [one.recall.count for one in as_tie.classes] == [422, 472, 105]
    assert as_wrong.scores["accuracy"].value < as_tie.scores["accuracy"].value
    assert as_tie.agreement[1].people.value == pytest.approx(0.8645, abs=0.0002)


def test_macro_scores_are_those_worked_by_hand():
    # Class 0: 2 of 3 verdicts, 2 of 4 labels. Class 1: 1 of 2, 1 of 2. One verdict is unparsable.
    labels = np.array([0, 0, 0, 0, 1, 1])
    verdicts = np.array([0, 0, 1, -1, 1, 0])
    found = [one.value for one in judge_accuracy.macro(labels, verdicts, np.arange(6))]
    assert found == pytest.approx([(2 / 3 + 1 / 2) / 2, 1 / 2, (4 / 7 + 1 / 2) / 2])


def test_the_errors_of_macro_scores_and_of_a_correlation_are_the_bootstraps():
    random = np.random.default_rng(0)
    items = np.arange(400)
    labels = random.choice(3, 400, p=[0.6, 0.3, 0.1])
    verdicts = np.where(random.random(400) < 0.6, labels, random.integers(-1, 3, 400))
    draws = random.integers(400, size=(600, 400))
    spread = np.std([[one.value for one in judge_accuracy.macro(labels[n], verdicts[n], items)] for n in draws], axis=0)
    assert [one.variance**0.5 for one in judge_accuracy.macro(labels, verdicts, items)] == pytest.approx(
        spread, rel=0.1
    )
    r, interval = judge_accuracy.correlation(labels * 1.0, verdicts * 1.0, items)
    assert r == pytest.approx(stats.pearsonr(labels, verdicts).statistic)
    drawn = [np.corrcoef(labels[n], verdicts[n])[0, 1] for n in draws]
    assert interval == pytest.approx(np.quantile(drawn, [0.025, 0.975]), abs=0.02)


def test_the_correction_is_scipys():
    for p in np.random.default_rng(1).random((50, 8)) ** 6:
        assert list(judge_accuracy.benjamini_yekutieli(p)) == list(
            stats.false_discovery_control(p, method="by") <= 0.05
        )


def test_the_powered_mean_is_the_formulas_and_covers_where_the_judge_alone_does_not():
    random = np.random.default_rng(2)
    items = np.arange(1000)
    covered = []
    widths = []
    for _ in range(400):
        truth = random.normal(size=1000)
        judge = truth + 0.5 + random.normal(0, 0.5, 1000)
        people = np.where(items < 60, truth, np.nan)
        found, alone = (judge_accuracy.powered_mean(people, judge, items, 0, weight) for weight in (None, 0.0))
        covered.append(found.interval[0] <= 0 <= found.interval[1])
        widths.append(np.ptp(found.interval) / np.ptp(alone.interval))
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.mean(widths) < 0.55
    y = truth[:60]
    f = judge[:60]
    g = judge[60:]
    weight = np.cov(y, f)[0, 1] / ((1 + 60 / 940) * f.var(ddof=1))
    assert found.value == pytest.approx(weight * g.mean() + np.mean(y - weight * f))
    error = (np.var(weight * g) / 940 + np.var(y - weight * f) / 60) ** 0.5
    assert np.ptp(found.interval) == pytest.approx(2 * 1.96 * error, rel=0.05)
