"""How the runs of systems are shown together, and given out."""

from collections import Counter
from itertools import pairwise

import pytest
from run_studies import add_runs, prefers_x, shown, study_with_runs
from studies import BETTER, CORRECT, output_settings, rate

from annotator.base.errors import InputError
from annotator.lead.assignment import run_spacing
from annotator.lead.ingest.setup import workload

RANKING = {"name": "rank", "type": "ranking"}
FOUR_EACH = {"model-x": "1234", "model-y": "1234"}
UNEQUAL = {"model-x": "123", "model-y": "12", "model-z": [""]}


def tasks_of(study, rater="r1"):
    return list(study.rate_as(rater).tasks())


def of_first_item(study):
    return sorted(tuple(sorted(shown(task))) for task in tasks_of(study) if task.fields["prompt"] == "Prompt 1")


def test_each_run_meets_the_run_with_its_label(tmp_path):
    study = study_with_runs(tmp_path, output_settings(overlap=1), FOUR_EACH, ["r1"])
    assert of_first_item(study) == [("x1", "y1"), ("x2", "y2"), ("x3", "y3"), ("x4", "y4")]


def test_fewer_runs_are_used_equally_often(tmp_path):
    study = study_with_runs(tmp_path, output_settings(overlap=1), {"model-x": "1234", "model-y": "ab"}, ["r1"])
    uses = Counter(name for pair in of_first_item(study) for name in pair)
    assert uses == {"x1": 1, "x2": 1, "x3": 1, "x4": 1, "ya": 2, "yb": 2}


@pytest.mark.parametrize(
    ("question", "outputs", "each"),
    [
        (BETTER, {}, 3 + 3 + 2),
        (BETTER, {"run_pairs": "crossed"}, 6 + 3 + 2),
        (BETTER, {"run_pairs": "within"}, 3 + 1),
        (BETTER, {"run_pairs": "all"}, 15),
        (BETTER, {"baseline": "model-y"}, 3 + 2),
        (BETTER, {"pairs_per_item": 2}, 2),
        (RANKING, {"show": "all"}, 3),
        (RANKING, {"show": "all", "run_pairs": "within"}, 2),
        (RANKING, {"show": "all", "run_pairs": "all"}, 1),
        (CORRECT, {"show": "one"}, 6),
    ],
)
def test_the_workload_counts_the_tasks_that_are_given(tmp_path, question, outputs, each):
    settings = output_settings(question, outputs=outputs, overlap=1)
    study = study_with_runs(tmp_path, settings, UNEQUAL, ["r1"])
    assert len(tasks_of(study)) == 6 * each
    assert workload.of(settings, study.survey(), 1).units == 6 * each
    assert study.survey().systems == tuple(UNEQUAL)
    assert study.status().runs == {"model-x": 3, "model-y": 2, "model-z": 1}


def test_a_task_with_all_systems_has_one_run_of_each(tmp_path):
    study = study_with_runs(tmp_path, output_settings(RANKING, outputs={"show": "all"}, overlap=1), UNEQUAL, ["r1"])
    groups = of_first_item(study)
    assert {"".join(name[0] for name in group) for group in groups} == {"xyz"}
    assert {name for group in groups for name in group} == {"x1", "x2", "x3", "y1", "y2", "z"}


def test_a_sample_is_balanced_over_systems_and_not_runs(tmp_path):
    settings = output_settings(outputs={"pairs_per_item": 1}, overlap=1)
    study = study_with_runs(tmp_path, settings, {"model-x": "123456", "model-y": "1", "model-z": "1"}, ["r1"], count=12)
    pairs = Counter("".join(sorted(name[0] for name in shown(task))) for task in tasks_of(study))
    assert pairs == {"xy": 4, "xz": 4, "yz": 4}


def test_each_system_is_on_each_side_equally_often(tmp_path):
    study = study_with_runs(tmp_path, output_settings(overlap=1), dict.fromkeys(FOUR_EACH, "abcdefgh"), ["r1"], count=1)
    assert Counter(shown(task)[0][0] for task in tasks_of(study)) == {"x": 4, "y": 4}


def test_one_systems_runs_are_paired_only_when_asked(tmp_path):
    study = study_with_runs(tmp_path, output_settings(overlap=1), {"model-x": "123"})
    with pytest.raises(InputError, match="run_pairs"):
        study.assign(["r1"])
    study.configure(output_settings(outputs={"run_pairs": "within"}, overlap=1))
    study.assign(["r1"])
    assert of_first_item(study) == [("x1", "x2"), ("x1", "x3"), ("x2", "x3")]


def test_a_late_run_adds_one_pair_and_keeps_the_others(tmp_path):
    study = study_with_runs(tmp_path, output_settings(overlap=1), {"model-x": "12", "model-y": "ab"}, ["r1"])
    rate(study.rate_as("r1"), prefers_x)
    add_runs(study, "model-x", "3")
    study.assign()
    assert [min(pair) for pair in of_first_item(study)] == ["x3"]
    assert study.status().units == 6 * 3


def test_a_late_system_with_runs_is_linked_as_one_system(tmp_path):
    settings = output_settings(CORRECT, outputs={"show": "one"}, overlap=1, max_raters=2)
    study = study_with_runs(tmp_path, settings, {"model-x": "12"}, ["r1"])
    rate(study.rate_as("r1"), {"correct": {"A": "yes"}})
    add_runs(study, "model-y", "12")
    study.assign(["r2"])
    assert Counter(shown(task)[0][0] for task in tasks_of(study, "r2")) == {"y": 12, "x": 6}


def test_late_runs_do_not_make_their_system_late(tmp_path):
    settings = output_settings(CORRECT, outputs={"show": "one"}, overlap=1, max_raters=2)
    study = study_with_runs(tmp_path, settings, {"model-x": "1234", "model-y": "1"}, ["r1"])
    rate(study.rate_as("r1"), {"correct": {"A": "yes"}})
    add_runs(study, "model-y", "234")
    study.assign(["r2"])
    assert {shown(task)[0] for task in tasks_of(study, "r2")} == {"y2", "y3", "y4"}


@pytest.mark.parametrize("plan", [{}, {"repeat_rate": 0.2}])
@pytest.mark.parametrize(("question", "show"), [(BETTER, "pair"), (CORRECT, "one")])
def test_a_rater_never_gets_one_items_runs_in_a_row(tmp_path, question, show, plan):
    settings = output_settings(question, outputs={"show": show}, overlap=1, **plan)
    prompts = [task.fields["prompt"] for task in tasks_of(study_with_runs(tmp_path, settings, FOUR_EACH, ["r1"]))]
    assert len(prompts) >= 24
    assert all(first != second for first, second in pairwise(prompts))


def test_spacing_keeps_every_task_even_where_it_cannot_succeed():
    assert [item for item, _ in run_spacing.apart(zip([1, 2, 3, 3, 3], "abcde", strict=True))] == [3, 1, 3, 2, 3]
    assert [task for _, task in run_spacing.apart(zip([1, 1, 1], "abc", strict=True))] == ["a", "b", "c"]


def test_a_seat_gets_each_system_equally_often(tmp_path):
    study = study_with_runs(tmp_path, output_settings(CORRECT, outputs={"show": "one"}), FOUR_EACH, count=4)
    study.seats.make(8)
    for seat in study.status().raters:
        assert Counter(shown(task)[0][0] for task in tasks_of(study, seat.name)) == {"x": 2, "y": 2}
