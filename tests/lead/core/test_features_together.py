"""Where practice, gold, feedback, rounds and rulings meet."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from studies import (
    BETTER,
    CORRECT,
    LABEL,
    add_items,
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    text_items,
    text_settings,
)

from annotator import AnswerError, Packet
from annotator.lead.core import rater_weights

CAT = {"label": "cat"}
DOG = {"label": "dog"}
THREE = ("model-x", "model-y", "model-z")


def replan(study, **plan):
    settings = study.settings
    study.configure(settings | {"plan": settings["plan"] | plan})


def texts(study, rater):
    return [task.fields["text"] for task in study.rate_as(rater).tasks()]


def with_gold_ruling(folder, **plan):
    """r1 and r2 parted on q1, and e1's ruling on it is gold."""
    study = make_study(folder, text_settings(**plan), text_items(1), ["r1", "r2"])
    rate(study.rate_as("r1"), CAT)
    rate(study.rate_as("r2"), DOG)
    study.rule(case := study.cases()[0], CAT, by="e1", reason="It purrs.")
    study.rulings.make_gold(case)
    return study


def overruled_on_an_output(folder, reason=""):
    """Of three pairs on one item, r2 alone calls model-x wrong, and is overruled."""
    items = output_items(1, THREE)
    study = make_study(folder, output_settings(CORRECT, feedback=True), items, ["r1", "r2"])
    add_items(study, output_items(1, ("model-x", "model-w"), start=2))
    rate(study.rate_as("r1"), {"correct": {"A": "yes", "B": "yes"}})
    rate(
        study.rate_as("r2"),
        lambda task: {"correct": {slot: "no" if text[-1] == "x" else "yes" for slot, text in task.outputs.items()}},
    )
    (case,) = study.cases()
    study.rule(case, {"correct": {"A": "yes", "B": "yes"}}, by="e1", reason=reason)
    return study


def lessons(path):
    with Packet.open(path) as packet:
        return [lesson for task in packet.tasks(include_done=True) if (lesson := packet.lesson(task))]


def test_feedback_names_no_system_of_another_item_and_no_rater(tmp_path):
    study = overruled_on_an_output(tmp_path, "Unlike model-w it is right, as R1 saw on line 12.")
    (lesson,) = lessons(study.packet("r2", tmp_path / "r2.packet"))
    assert lesson.reason == "Unlike [another output] it is right, as [someone] saw on line 12."


def test_feedback_on_an_output_closes_the_raters_other_pairs_that_show_it(tmp_path):
    study = overruled_on_an_output(tmp_path)
    with Packet.open(study.packet("r2", tmp_path / "r2.packet")) as packet:
        showing = [task for task in packet.tasks(include_done=True) if "Answer 1 by x" in task.outputs.values()]
        assert len(showing) == 2
        for task in showing:
            with pytest.raises(AnswerError, match="closed"):
                packet.submit(task, {"correct": {"A": "yes", "B": "yes"}})


def test_feedback_leaves_packets_when_it_is_switched_off(tmp_path):
    study = overruled_on_an_output(tmp_path)
    assert lessons(study.packet("r2", tmp_path / "r2.packet"))
    replan(study, feedback=False)
    study.undo_ruling()
    assert not lessons(study.packet("r2", tmp_path / "r2.packet"))


@pytest.mark.parametrize("damage", ["lesson = '{'", "lesson = '[]', lesson_read = 7", "slots = '['"])
def test_a_damaged_practice_task_that_is_not_done_costs_no_judgment(tmp_path, damage):
    items = [one | {"gold": CAT} for one in text_items(4)]
    study = make_study(tmp_path, text_settings(practice=2), items, ["r1", "r2"])
    with Packet.open(path := study.packet("r1", tmp_path / "r1.packet")) as packet:
        packet.submit(next(packet.tasks()), CAT)
    with closing(sqlite3.connect(path)) as raw, raw:
        raw.execute(f"UPDATE tasks SET {damage} WHERE lesson != '' AND state = 'open'")
    assert [(one.new, bool(one.refusal)) for one in study.collect(path).receipts] == [(1, False)]


def test_practice_takes_a_gold_ruling_only_once_someone_is_new_to_it(tmp_path):
    study = with_gold_ruling(tmp_path, practice=1)
    add_items(study, [one | {"gold": CAT} for one in text_items(1, start=2)])
    study.assign()
    assert study.rate_as("r1").practice().total == 1


def test_practice_leaves_an_item_alone_while_judgments_on_its_other_pairs_are_out(tmp_path):
    study = make_study(tmp_path, output_settings(BETTER, practice=1), output_items(1, THREE), ["r1", "r2"])
    for rater, answer in (("r1", "A"), ("r2", "tie")):
        packet = study.rate_as(rater)
        task = next(one for one in packet.tasks() if "Answer 1 by z" not in one.outputs.values())
        packet.submit(task, {"better": answer})
    for path in study.packets(tmp_path / "out"):
        with Packet.open(path) as packet:
            rate(packet, {"better": "tie"})
    study.rule(case := study.cases()[0], {"better": "tie"}, by="e1")
    study.rulings.make_gold(case)
    study.assign(["r1", "r2", "r3"])
    study.collect(tmp_path / "out")
    assert Counter(status for _, status in labels_of(study)) == {"adjudicated": 1, "unanimous": 2}
    study.assign()
    assert study.rate_as("r3").practice().total == 1


def test_a_rater_can_be_admitted_after_failing_on_gold_that_was_taken_back(tmp_path):
    study = with_gold_ruling(tmp_path, practice=1, pass_mark=1)
    add_items(study, text_items(6, start=2))
    study.assign(["r1", "r2", "r3"])
    rate(study.rate_as("r3"), DOG)
    assert study.rate_as("r3").practice().failed
    study.rulings.take_back_gold(study.rulings.standing()[0])
    study.panel.admit("r3")
    assert texts(study, "r3")


@pytest.mark.parametrize("plan", [{"gold_rate": 0.5}, {"practice": 1}])
def test_no_expert_gets_gold_made_of_a_ruling_that_they_may_have_read_as_a_precedent(tmp_path, plan):
    study = with_gold_ruling(tmp_path)
    add_items(study, text_items(12, start=2))
    study.assign()
    study.escalate("q2")
    study.review(study.cases()[0], by="e2")
    replan(study, **plan)
    study.assign(["r1", "r2", "r3", "e2"])
    assert "Text 1" in texts(study, "r3")
    assert "Text 1" not in texts(study, "e2")


def test_hidden_tasks_stay_within_their_room_however_often_tasks_are_given_out(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(20), ["r1", "r2"])
    study.packets(tmp_path / "out")
    add_items(study, text_items(2, start=21))
    replan(study, repeat_rate=0.3)
    assert study.assign().given == {"r1": 3, "r2": 3}
    assert study.assign().given == {"r1": 0, "r2": 0}


def with_gold_judged_outside_a_pilot(folder, question, **plan):
    """Three raters have judged the pilot, and then q7 as hidden gold, each in another way."""
    study = make_study(folder, text_settings(question, items=6, **plan), text_items(6), ["r1", "r2", "r3"])
    add_items(study, [one | {"gold": CAT} for one in text_items(1, start=7)])
    replan(study, gold_rate=0.5)
    study.assign()
    for rater, label in zip(study.team, LABEL["options"], strict=True):
        rate(study.rate_as(rater), lambda task, own=label: {"label": own} if task.fields["text"] == "Text 7" else CAT)
    return study


def test_gold_that_comes_to_serve_the_plan_has_its_tie_broken_at_once(tmp_path):
    study = with_gold_judged_outside_a_pilot(tmp_path, LABEL, on_disagreement="extra_rater")
    study.rounds.extend()
    assert labels_of(study)[-1] == (None, "unresolved")
    assert len(study.cases()[0].brief.votes) == 3


def test_dawid_skene_is_fitted_anew_when_as_much_gold_is_given_as_comes_to_serve_the_plan(tmp_path):
    question = LABEL | {"merge": "dawid-skene"}
    study = with_gold_judged_outside_a_pilot(tmp_path, question, on_disagreement="merge")
    add_items(study, [one | {"gold": CAT} if one["id"] in ("q8", "q9") else one for one in text_items(30, start=8)])
    replan(study, items=37)
    labels_of(study)
    assert "hidden gold 2." in study.assign().notices[0]
    kept = rater_weights.for_merging(study._file, study.form)["label"].model.confusion
    rater_weights._fitted.clear()
    assert (kept == rater_weights.for_merging(study._file, study.form)["label"].model.confusion).all()


def test_a_new_round_goes_first_to_raters_who_have_not_met_the_unit(tmp_path):
    team = ["r1", "r2", "r3", "r4"]
    study = make_study(tmp_path, text_settings(), text_items(24), team)
    met = {rater: set(texts(study, rater)) for rater in team}
    for rater in team:
        rate(study.rate_as(rater), CAT)
    assert study.rounds.send_again(sample=24).assigned.given == dict.fromkeys(team, 12)
    assert not any(met[rater] & set(texts(study, rater)) for rater in team)


def test_audits_stay_spread_for_an_expert_who_lists_the_cases_anew_after_each_ruling(tmp_path):
    study = make_study(tmp_path, text_settings(audit_rate=1), text_items(40), ["r1", "r2"])
    with study.together():
        rate(study.rate_as("r1"), CAT)
        rate(study.rate_as("r2"), lambda task: DOG if int(task.fields["text"][5:]) % 2 else CAT)
        listed = [case.id for case in study.cases()]
        ruled = []
        while cases := study.cases():
            study.rule(cases[0], CAT, by="e1")
            ruled.append(cases[0])
    assert [case.id for case in ruled] == listed
    assert 6 <= sum(case.brief.reasons == ("audit",) for case in ruled[:20]) <= 14


def test_a_tie_goes_to_the_expert_when_a_rater_who_was_needed_to_break_it_fails_the_practice(tmp_path):
    items = [*text_items(1), text_items(1, start=2)[0] | {"gold": CAT}]
    settings = text_settings(on_disagreement="extra_rater", lead_by=2, practice=1, pass_mark=1)
    study = make_study(tmp_path, settings, items, ["r1", "r2"])
    rate(study.rate_as("r1"), CAT)
    rate(study.rate_as("r2"), lambda task: DOG if task.fields["text"] == "Text 1" else CAT)
    study.assign(["r1", "r2", "r3", "r4"])
    rate(study.rate_as("r3"), DOG)
    assert study.assign().withdrawn == {"r3": 1, "r4": 1}
    assert len(study.cases()) == 1


def test_gold_made_of_a_ruling_does_not_count_for_a_rater_who_has_since_been_an_expert(tmp_path):
    study = with_gold_ruling(tmp_path, gold_rate=0.5)
    add_items(study, text_items(12, start=2))
    study.assign(["r1", "r2", "r3"])
    rate(study.rate_as("r3"), CAT)
    assert study.panel.report("r3").as_row()["gold_answers"] == 1
    study.escalate("q2")
    study.review(study.cases()[0], by="r3")
    assert not study.panel.report("r3").as_row()["gold_answers"]
