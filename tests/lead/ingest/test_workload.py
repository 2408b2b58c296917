"""The work that a plan needs, and plans that take only some items."""

import json

import pytest
from click.testing import CliRunner
from studies import CORRECT, LABEL, make_study, output_items, output_settings, rate, text_items, text_settings

from annotator import InputError
from annotator.cli import main

SYSTEMS = ("model-w", "model-x", "model-y", "model-z")


def take(study, items):
    study.configure(study.settings | {"plan": study.settings["plan"] | {"items": items}})


def texts(study):
    return {task.fields["text"] for task in study.rate_as("r1").tasks()}


@pytest.mark.parametrize("items", [0, 7])
@pytest.mark.parametrize(
    "outputs", [{"show": "one"}, {"show": "all"}, {}, {"pairs_per_item": 2}, {"baseline": "model-w"}], ids=str
)
def test_the_plan_predicts_what_assign_gives_out(tmp_path, outputs, items):
    uneven = [item for n in range(5) for item in output_items(3, SYSTEMS[n:], start=3 * n)]
    uneven += output_items(9, SYSTEMS[:2], start=20)
    study = make_study(tmp_path, output_settings(CORRECT, outputs=outputs, items=items), uneven)
    study.exclude("q1", reason="Cut off.")
    planned = study.plan(team=3)
    given = study.assign(["r1", "r2", "r3"]).given
    assert (planned.judgments, planned.judgments_per_rater) == (sum(given.values()), max(given.values()))
    assert study.plan().judgments == planned.judgments


def test_a_higher_number_extends_the_sample_and_a_lower_takes_nothing_back(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1, items=3), text_items(30), ["r1"])
    first = texts(study)
    study.packets(tmp_path)
    take(study, 8)
    study.assign()
    at_once = make_study(tmp_path, text_settings(overlap=1, items=8), text_items(30), ["r1"], name="other")
    assert first < texts(study) == texts(at_once) != {item["text"] for item in text_items(8)}
    take(study, 2)
    study.assign()
    assert study.plan().judgments == len(texts(study)) == 8
    with pytest.raises(InputError, match="were given out"):
        study.plan(seconds=3600, fit_hours=5)


@pytest.mark.parametrize(("hours", "items", "units"), [(60, 10, 60), (35, 10, 30), (4.5, 4, 4)])
def test_fitting_gives_up_pairs_before_items(tmp_path, hours, items, units):
    path = make_study(tmp_path, output_settings(), output_items(10, SYSTEMS)).path
    arguments = ["plan", str(path), "--team", "2", "--seconds", "3600", "--fit-hours", str(hours), "--json"]
    found = json.loads(CliRunner().invoke(main, arguments).stdout)
    assert (found["items"], found["units"], found["hours_per_rater"]) == (items, units, units)


def test_items_that_the_sample_leaves_out_await_no_label(tmp_path):
    study = make_study(tmp_path, text_settings(LABEL, overlap=1, items=3), text_items(10), ["r1"])
    assert (study.status().labels, study.status().outside_sample) == ({"pending": 3}, 7)
    rate(study.rate_as("r1"), {"label": "cat"})
    assert list(study.labels()["status"]) == ["single"] * 3
    take(study, 4)
    study.assign()
    assert (study.status().labels, study.status().outside_sample) == ({"pending": 1, "single": 3}, 6)


def test_a_lower_number_takes_items_back_while_nothing_is_sent(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(10), ["r1"])
    assert study.plan(seconds=3600, fit_hours=4).items == len(texts(study)) == 4


def test_a_rater_who_left_with_a_packet_stays_listed(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(6), "r1,r2,r3")
    study.packet("r2", tmp_path / "r2.packet")
    study.assign("r1")
    assert [(one.name, one.active, one.tasks) for one in study.status().raters] == [("r1", True, 6), ("r2", False, 0)]
