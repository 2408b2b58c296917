"""Alpha and its interval against published values, the krippendorff package and plain arithmetic."""

import json

import krippendorff
import numpy as np
import pytest
from scipy import stats
from studies import write_csv, write_jsonl

import annotator
from annotator.model.settings import Level
from annotator.stats.alpha import Ratings, alpha, sparse_alpha
from annotator.stats.alpha_intervals import bootstrap, jackknife

LEVELS = (Level.NOMINAL, Level.ORDINAL, Level.INTERVAL, Level.RATIO)


def measured(path, **options):
    return annotator.agreement(path, **options).to_dict("records")


def coded(matrix, domain, level):
    """Ratings from a raters x units matrix of positions in the domain, with NaN for a missing one."""
    raters, units = np.nonzero(~np.isnan(matrix))
    return Ratings(units, units, matrix[raters, units].astype(np.int64), domain, level).pairable()


def simulated(random, items, skill, raters=2, values=3):
    truth = random.integers(values, size=items)
    guesses = random.integers(values, size=(raters, items))
    return np.where(random.random((raters, items)) < skill, truth, guesses).astype(float)


def test_every_alpha_and_ac1_of_the_worked_examples(shared_data, tmp_path):
    checked = 0
    for case in json.loads((shared_data / "reference.json").read_text(encoding="utf-8"))["cases"]:
        table = write_jsonl(
            tmp_path / "t.jsonl", (dict(zip(("item", "rater", "value"), row, strict=True)) for row in case["rows"])
        )
        for name, expected in case["expected"].items():
            if name.startswith("alpha_"):
                found = measured(table, level=name.removeprefix("alpha_"))[0]["alpha"]
            elif name in ("gwet_ac1", "percent_agreement"):
                found = measured(table, level="nominal")[0]["ac1" if name == "gwet_ac1" else "observed"]
            else:
                continue
            assert found == pytest.approx(expected["value"], abs=expected["tolerance"]), (case["id"], name)
            checked += 1
    assert checked == 14


@pytest.mark.parametrize(("level", "published"), list(zip(LEVELS, (0.743, 0.815, 0.849, 0.797), strict=True)))
def test_the_example_of_krippendorff_2011(tmp_path, level, published):
    raters = {"A": "12332141 2...", "B": "12332241 25.3", "C": ".3332342 251.", "D": "12332441 251."}
    rows = [(unit, rater, v) for rater, row in raters.items() for unit, v in enumerate(row) if v.isdigit()]
    (found,) = measured(write_csv(tmp_path / "t.csv", [("item", "rater", "value"), *rows]), level=level.value)
    assert found["alpha"] == pytest.approx(published, abs=0.0005)
    assert (found["units"], found["judgments"], found["left_out"]) == (11, 40, {"alone": 1})


def test_the_summeval_experts_by_criterion_and_pooled(shared_data, tmp_path):
    experts = json.loads((shared_data / "ratings/summeval/human_annotations.json").read_text(encoding="utf-8"))
    rows = [(*key.rsplit("__", 1), rater, score) for rater, given in experts.items() for key, score in given.items()]
    table = write_csv(tmp_path / "t.csv", [("item", "criterion", "rater", "score"), *rows])
    assert {row["name"]: row["alpha"] for row in measured(table, level="interval")} == pytest.approx(
        {"coherence": 0.5591, "consistency": 0.8993, "fluency": 0.7262, "relevance": 0.4526}, abs=0.00005
    )
    write_csv(table, [("item", "rater", "score"), *((item + criterion, *rest) for item, criterion, *rest in rows)])
    assert measured(table, level="interval")[0]["alpha"] == pytest.approx(0.7187, abs=0.00005)


@pytest.mark.parametrize(("name", "computed"), [("product", 0.1575), ("dog", 0.5194)])
def test_crowd_tables_are_read_with_no_options(shared_data, name, computed):
    (found,) = measured(shared_data / "ratings/truth_inference" / name / "answer.csv")
    assert (found["level"], found["alpha"]) == ("nominal", pytest.approx(computed, abs=0.00005))


@pytest.mark.parametrize("level", LEVELS)
def test_the_sparse_alpha_equals_the_krippendorff_package(level):
    random = np.random.default_rng(7)
    for _ in range(40):
        domain = np.sort(random.choice(50, random.integers(2, 8), replace=False)).astype(float)
        matrix = simulated(random, random.integers(15, 40), random.random(), random.integers(3, 7), len(domain))
        values = domain[matrix.astype(int)]
        missing = random.random(matrix.shape) < 0.3
        matrix[missing] = values[missing] = np.nan
        expected = krippendorff.alpha(values, value_domain=domain, level_of_measurement=level.value)
        assert sparse_alpha(coded(matrix, list(domain), level)) == pytest.approx(expected, abs=1e-9)


def test_mirrored_alpha_is_nominal_alpha_on_the_data_and_its_mirror():
    matrix = simulated(np.random.default_rng(1), 60, 0.7)
    mirror = np.array([1.0, 0.0, 2.0])[matrix.astype(int)]
    expected = krippendorff.alpha(np.hstack([matrix, mirror]), level_of_measurement="nominal")
    assert alpha(coded(matrix, [0, 1, 2], Level.MIRRORED)) == pytest.approx(expected)


def test_on_many_items_both_intervals_equal_a_plain_jackknife():
    matrix = simulated(np.random.default_rng(2), 400, 0.8)
    ratings = coded(matrix, [0, 1, 2], Level.NOMINAL)
    z = np.arctanh([krippendorff.alpha(np.delete(matrix, n, 1), level_of_measurement="nominal") for n in range(400)])
    half = stats.t.ppf(0.975, 399) * np.sqrt(399 * z.var())
    expected = np.tanh(np.arctanh(alpha(ratings)) + np.array([-half, half]))
    assert jackknife(ratings, alpha(ratings)) == pytest.approx(expected, abs=0.003)
    assert bootstrap(ratings) == pytest.approx(expected, abs=0.01)


def test_the_interval_covers_the_true_alpha_on_twenty_items():
    random = np.random.default_rng(3)
    skill = 0.8
    samples = (coded(simulated(random, 20, skill), [0, 1, 2], Level.NOMINAL) for _ in range(400))
    # Two raters agree beyond chance when both see the truth.
    covered = [low <= skill**2 <= high for low, high in (jackknife(one, alpha(one)) for one in samples)]
    assert 0.92 <= np.mean(covered) <= 0.995


def test_perfect_agreement_on_few_items_claims_no_certainty():
    low, high = jackknife(coded(np.array([[0.0, 1, 0, 1, 0]] * 2), [0, 1], Level.NOMINAL), 1.0)
    assert low < 0.667
    assert high == 1


def test_units_of_one_item_count_as_one_draw():
    ratings = coded(simulated(np.random.default_rng(4), 100, 0.7), [0, 1, 2], Level.NOMINAL)
    units = np.concatenate([ratings.units + 100 * n for n in range(4)])
    copied = Ratings(units, np.tile(ratings.items, 4), np.tile(ratings.codes, 4), [0, 1, 2], Level.NOMINAL)
    assert jackknife(copied, alpha(copied)) == pytest.approx(jackknife(ratings, alpha(ratings)), abs=0.01)
