"""A pilot, its forecast, and extending it."""

import json
import random

import pytest
from click.testing import CliRunner
from studies import LABEL, SCORE, make_study, output_items, output_settings, rate, text_items, text_settings

from annotator import InputError
from annotator.cli import main

TEAM = ["r1", "r2", "r3"]
SECONDS = {"r1": 18, "r2": 36, "r3": 54}


def simulate(study, chance, accuracy=0.85, **constant):
    def answers(task):
        truth = int(task.fields["text"].split()[1]) % 3
        return {"label": LABEL["options"][truth if chance.random() < accuracy else chance.randrange(3)], **constant}

    with study.together():
        for rater in study.team:
            rate(study.rate_as(rater), answers, seconds=SECONDS[rater])


def test_a_pilot_replaces_what_was_assigned_and_not_begun_and_cannot_shrink_afterwards(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(50), TEAM)
    done = study.rounds.pilot(9)
    assert (done.given, done.items, done.assigned.given) == (9, 50, dict.fromkeys(TEAM, 6))
    study.packets(tmp_path / "out")
    with pytest.raises(InputError, match="sample of 9 items, which cannot shrink"):
        study.rounds.pilot(5)
    assert study.rounds.extend(6).given == study.settings["plan"]["items"] == 15
    assert study.rounds.extend().given == 50
    assert "items" not in study.settings["plan"]
    with pytest.raises(InputError, match="no sample to extend"):
        study.rounds.extend()


@pytest.mark.parametrize(("plan", "raters", "words"), [({"overlap": 1}, TEAM, "two raters"), ({}, None, "No rater")])
def test_a_pilot_that_cannot_run_leaves_the_plan_alone(tmp_path, plan, raters, words):
    study = make_study(tmp_path, text_settings(**plan), text_items(50))
    with pytest.raises(InputError, match=words):
        study.rounds.pilot(9, raters)
    assert study.settings["plan"] == plan


@pytest.mark.parametrize("share", [1, 0.5])
def test_extending_by_the_forecast_gives_its_tasks_and_reaches_about_its_precision(tmp_path, share):
    study = make_study(tmp_path, text_settings(overlap_share=share), text_items(900))
    chance = random.Random(3)
    study.rounds.pilot(round(60 / share), TEAM)
    simulate(study, chance)
    found = study.rounds.forecast(0.08)
    assert found.back == found.given
    assert found.questions[0].precision > 0.12
    assert found.hours == pytest.approx(found.more_tasks * 36 / 3600, rel=0.01)
    assert [one.hours for one in found.raters] == [one.tasks * SECONDS[one.rater] / 3600 for one in found.raters]
    assert sum(study.rounds.extend(precision=0.08).assigned.given.values()) == found.more_tasks
    assert study.rounds.forecast(0.08).more_items == 0  # What is still out counts.
    simulate(study, chance)
    assert study.rounds.forecast(0.08).questions[0].precision == pytest.approx(0.08, rel=0.25)


def test_the_forecast_says_when_there_are_too_few_items_and_when_alpha_is_undefined(tmp_path):
    study = make_study(tmp_path, text_settings(LABEL, SCORE), text_items(40))
    assert "Start a pilot" in str(study.rounds.forecast())
    study.rounds.pilot(15, TEAM)
    with pytest.raises(InputError, match="no forecast yet"):
        study.rounds.extend(precision=0.05)
    simulate(study, random.Random(1), score=3)
    found = study.rounds.forecast(0.05)
    label, score = found.questions
    assert (found.more_items, found.lacking_items) == (25, label.more_items - 25)
    assert "too few" in str(found)
    assert 0.05 < label.with_all < label.precision
    assert "rough" in label.note
    assert score.more_items is None
    assert "every answer has the same value" in score.note
    for bad in (0, 5, float("nan"), "fine"):
        with pytest.raises(InputError, match="half the width"):
            study.rounds.forecast(bad)


def test_the_commands_run_a_pilot_of_pairs(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(200, ("m-x", "m-y", "m-z")))

    def run(command, *options):
        result = CliRunner().invoke(main, [command, str(study.path), *options])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "10 of 200 items. Gave out 60 tasks" in run("pilot", "--items", "10", "--raters", "r1,r2")
    chance = random.Random(1)
    with study.together():
        for rater in study.team:
            rate(study.rate_as(rater), lambda _: {"better": chance.choice("AB")})
    found = json.loads(run("forecast", "--precision", "0.15", "--json"))
    assert found["more_units"] == 3 * found["more_items"] > 0
    assert found["hours"] is None
    assert "No task was timed" in run("forecast")
    assert json.loads(run("extend", "--precision", "0.15", "--json"))["given"] == 10 + found["more_items"]
