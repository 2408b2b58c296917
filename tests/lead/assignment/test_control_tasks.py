"""Practice, hidden gold, hidden repeats, feedback, and setting a rater aside."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from studies import (
    SCORE,
    judged_study,
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
)

from annotator import AnswerError, InputError, Packet

TEAM = ["r1", "r2", "r3"]


def with_gold(items, count, gold=None):
    extra = {"gold": gold or {"label": "cat"}, "gold_reason": "It purrs."}
    return [one | extra if n < count else one for n, one in enumerate(items)]


def finished(study, answers):
    for rater in study.team:
        with study.together():
            rate(study.rate_as(rater), answers)
    return study.judgments()


def test_practice_comes_first_shows_its_reason_and_counts_for_nothing(tmp_path):
    study = make_study(tmp_path, text_settings(practice=2), with_gold(text_items(6), 2), ["r1", "r2"])
    with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as packet:
        first, second, third, *_ = packet.tasks()
        assert {first.fields["text"], second.fields["text"]} == {"Text 1", "Text 2"}
        assert packet.lesson(first) is None
        with pytest.raises(AnswerError, match="practice"):
            packet.submit(third, {"label": "cat"})
        packet.submit(first, {"label": "dog"})
        lesson = packet.lesson(first)
        assert (list(lesson.answers.values()), len(lesson.wrong), lesson.reason) == (["cat"], 1, "It purrs.")
        with pytest.raises(AnswerError, match="closed"):
            packet.submit(first, {"label": "cat"})
        rate(packet, {"label": "cat"})
        assert (packet.practice().right, packet.progress().done) == (1, 6)
    study.collect(tmp_path / "r1.packet")
    finished(study, {"label": "cat"})
    assert Counter(labels_of(study)) == {(None, "excluded"): 2, ("cat", "unanimous"): 4}
    assert study.measure()[0].units == 4
    with pytest.raises(InputError, match="practice"):
        study.include("q1")


def test_below_the_pass_mark_a_rater_stops_and_others_get_the_work_until_admitted(tmp_path):
    settings = text_settings(practice=2, pass_mark=0.6, overlap=1)
    study = make_study(tmp_path, settings, with_gold(text_items(8), 2), ["r1", "r2"])
    rate(study.rate_as("r1"), {"label": "dog"})
    assert study.rate_as("r1").progress().done == 2
    assert not list(study.rate_as("r1").tasks())
    assigned = study.assign()
    assert assigned.given["r2"] == 3
    assert "pass mark" in str(assigned)
    study.panel.admit("r1")
    assert len(list(study.rate_as("r1").tasks())) == 3


def test_practice_is_marked_within_the_tolerance_that_the_packet_lacks(tmp_path):
    settings = text_settings(SCORE | {"tolerance": 1}, practice=1, pass_mark=1, overlap=1)
    study = make_study(tmp_path, settings, with_gold(text_items(2), 1, {"score": 4}), ["r1"])
    with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as packet:
        rate(packet, {"score": 5})
        assert packet.practice().passed
        assert packet.progress().done == 2


def test_practice_items_return_when_the_plan_drops_practice_before_it_begins(tmp_path):
    study = make_study(tmp_path, text_settings(practice=2), with_gold(text_items(4), 2), TEAM)
    study.configure(text_settings())
    assert study.status().labels == {"pending": 4}


def test_gold_and_repeats_come_at_their_rates_and_move_neither_labels_nor_alpha(tmp_path):
    settings = text_settings(gold_rate=0.2, repeat_rate=0.1, overlap=1)
    study = make_study(tmp_path, settings, with_gold(text_items(120), 10), TEAM)
    assert not any(study.assign().given.values())
    rows = finished(study, {"label": "dog"})
    for rater in TEAM:
        own = rows[rows.rater == rater]
        first = own[own.purpose != "repeat"]
        assert sum(own.purpose == "planned") == 40
        assert sum(own.purpose == "repeat") == 4
        assert first["item"].is_unique
        assert sum(first["item"].isin([f"q{n}" for n in range(1, 11)])) == 8
    assert set(labels_of(study)) == {("dog", "single")}
    assert study.measure()[0].units == 0


def test_a_repeat_is_far_from_its_twin_with_the_outputs_the_other_way_round(tmp_path):
    study = make_study(tmp_path, output_settings(repeat_rate=0.1, overlap=1), output_items(60), ["r1"])
    seen = {}
    repeats = 0
    for at, task in enumerate(study.rate_as("r1").tasks()):
        if before := seen.get(task.fields["prompt"]):
            assert at - before[0] >= 20
            assert before[1] != slot_of(task, "model-x")
            repeats += 1
        seen[task.fields["prompt"]] = at, slot_of(task, "model-x")
    assert repeats == 6


def test_nothing_in_a_packet_tells_gold_from_other_tasks(tmp_path):
    items = with_gold(output_items(40, ("model-x", "model-y", "model-z")), 12, {"better": "model-x"})
    study = make_study(tmp_path, output_settings(gold_rate=0.5, overlap=1), items, TEAM)
    path = study.packet("r1", tmp_path / "r1.packet")
    with closing(sqlite3.connect(path)) as db:
        assert (
            len(db.execute("SELECT DISTINCT rater, suggested, withdrawn, seen, state, lesson FROM tasks").fetchall())
            == 1
        )
        shown = [fields for (fields,) in db.execute("SELECT fields FROM tasks ORDER BY position")]
    assert shown == sorted(shown)
    assert b"gold" not in path.read_bytes()
    assert b"purrs" not in path.read_bytes()
    rows = finished(study, {"better": "A"})
    gold = rows[(rows.rater == "r1") & (rows.purpose == "gold")]
    assert len(gold)
    assert set(gold.groupby("item").size()) == {3}


def test_gold_outside_a_pilot_serves_the_plan_later_and_is_not_given_twice(tmp_path):
    items = with_gold(text_items(60), 60)
    study = make_study(
        tmp_path, text_settings(gold_rate=0.5, items=12), items[:6] + text_items(54, start=7), ["r1", "r2"]
    )
    assert "gold" in set(finished(study, {"label": "cat"}).purpose)
    study.configure(text_settings())
    study.assign()
    rows = finished(study, {"label": "cat"})
    assert len(rows) == 120
    assert set(rows.purpose) == {"planned"}
    assert set(labels_of(study)) == {("cat", "unanimous")}


def test_a_rater_set_aside_leaves_figures_and_labels_until_taken_back(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(6), TEAM)
    for rater in TEAM:
        rate(study.rate_as(rater), {"label": "dog" if rater == "r3" else "cat"})
    before = labels_of(study), study.measure()
    assert sum(study.panel.set_aside("r3", reason="Answers at random.").given.values()) == 4
    assert not study.cases()
    assert study.status().labels == {"unanimous": 2, "pending": 4}
    assert study.measure()[0].observed == 1
    assert study.measure()[0].left_out["set_aside"] == 4
    with pytest.raises(InputError, match="set aside"):
        study.assign(TEAM)
    study.panel.take_back("r3")
    assert (labels_of(study), study.measure()) == before
    assert not any(study.rate_as("r1").tasks())


def test_feedback_tells_only_the_overruled_rater_in_their_own_slots_and_locks_the_unit(tmp_path):
    study = make_study(tmp_path, output_settings(feedback=True), output_items(1), ["r1", "r2"])
    for rater, system in (("r1", "model-x"), ("r2", "model-y")):
        rate(study.rate_as(rater), lambda task, system=system: {"better": slot_of(task, system)})
    old = study.packet("r2", tmp_path / "old.packet")
    (case,) = study.cases()
    study.rule(case, {"better": slot_of(case, "model-x")}, by="expert-1", reason="model-y miscounts.")
    with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as packet:
        assert packet.sitting().lesson is None
    with Packet.open(study.packet("r2", tmp_path / "r2.packet")) as packet:
        sitting = packet.sitting()
        assert list(sitting.lesson.answers.values()) == [slot_of(sitting.task, "model-x")]
        assert sitting.lesson.reason == f"[{slot_of(sitting.task, 'model-y')}] miscounts."
        sitting.submit()
        assert sitting.task is None
    assert b"model-" not in (tmp_path / "r2.packet").read_bytes()
    with Packet.open(old) as packet:
        packet.submit(next(packet.tasks(include_done=True)), {"better": "tie"})
    assert study.collect(tmp_path / "r2.packet", old).new == 1
    assert labels_of(study) == [("model-x", "adjudicated")]
    assert study.rate_as("r2").sitting().lesson is None
    assert sorted(study.judgments().value) == ["model-x", "model-y"]


def test_no_feedback_goes_out_while_a_judgment_is_awaited(tmp_path):
    study = judged_study(tmp_path, text_settings(feedback=True), {"label": "cat"}, {"label": "dog"})
    study.rule(study.cases()[0], {"label": "cat"}, by="expert-1")
    study.configure(text_settings(feedback=True, overlap=3))
    study.assign(TEAM)
    with Packet.open(study.packet("r2", tmp_path / "r2.packet")) as packet:
        assert packet.sitting().lesson is None
