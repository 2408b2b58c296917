"""Which units become cases, and the label that each other one gets."""

import pytest
from studies import (
    BETTER,
    CORRECT,
    LABEL,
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

from annotator import NOT_APPLICABLE

TAGS = LABEL | {"name": "tags", "type": "multi_choice"}
COMMENT = {"name": "comment", "type": "text"}
MERGE = {"on_disagreement": "merge"}
OPEN = (None, "unresolved")


def reasons(study):
    return [case.reasons for case in study.cases()]


@pytest.mark.parametrize(
    ("question", "votes", "label"),
    [
        (LABEL, ["cat"], ("cat", "single")),
        (LABEL, ["cat", "cat"], ("cat", "unanimous")),
        (LABEL, ["cat", "cat", "dog"], OPEN),
        (LABEL, ["cat", NOT_APPLICABLE], OPEN),
        (LABEL, [NOT_APPLICABLE, NOT_APPLICABLE], (None, "unanimous")),
        (LABEL | MERGE, ["cat", "dog", "cat"], ("cat", "merged")),
        (LABEL | MERGE, ["cat", "dog"], OPEN),
        (SCORE, [3, 4], OPEN),
        (SCORE | {"tolerance": 1}, [3, 4], (3.5, "unanimous")),
        (SCORE | {"tolerance": 1}, [2, 3, 4], OPEN),
        (SCORE | MERGE, [1, 2, 5, 5], (3.25, "merged")),
        (TAGS, [["dog", "cat"], ["cat", "dog"]], (["cat", "dog"], "unanimous")),
        (TAGS, [[], []], ([], "unanimous")),
        (TAGS, [[], ["cat"]], OPEN),
        (TAGS | MERGE, [["cat"], ["cat", "dog"], ["bird"]], (["cat"], "merged")),
        (COMMENT, ["a cat", "a cap", "no idea"], ("a cap", "merged")),
        (COMMENT | {"on_disagreement": "expert"}, ["a cat", "a cap"], OPEN),
        (COMMENT | {"on_disagreement": "expert"}, ["a cat", "a  cat "], ("a  cat ", "unanimous")),
        (COMMENT | {"required": False}, [None, ""], (None, "unanimous")),
    ],
)
def test_votes_settle_or_make_a_case(tmp_path, question, votes, label):
    study = judged_study(tmp_path, text_settings(question), *({question["name"]: vote} for vote in votes))
    assert labels_of(study) == [label]
    assert reasons(study) == [["disagreement"]] * (label == OPEN)


def test_a_merged_label_names_its_rule_and_keeps_the_votes(tmp_path):
    study = judged_study(tmp_path, text_settings(SCORE, on_disagreement="merge"), {"score": 5}, {"score": 2})
    (row,) = study.rows("labels")
    assert (row["value"], row["rule"], row["votes"]) == (3.5, "mean", [2, 5])


def test_labels_are_pending_until_every_planned_judgment_is_in(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=3), text_items(1))
    assert labels_of(study) == [(None, "pending")]
    study.assign("r1,r2,r3")
    rate(study.rate_as("r1"), {"label": "cat"})
    rate(study.rate_as("r2"), {"label": "dog"})
    assert (labels_of(study), reasons(study)) == ([(None, "pending")], [])


def test_an_agreed_question_keeps_its_label_while_another_is_disputed(tmp_path):
    answers = {"label": "cat", "score": 1}, {"label": "cat", "score": 5}
    study = judged_study(tmp_path, text_settings(LABEL, SCORE), *answers)
    assert labels_of(study) == [("cat", "unanimous"), OPEN]
    assert study.cases()[0].disputed == ["score"]


@pytest.mark.parametrize("flag", ["unsure", "bad_item", "escalate"])
def test_a_flag_routes_agreed_answers_unless_the_plan_switches_it_off(tmp_path, flag):
    study = make_study(tmp_path, text_settings(), text_items(1), "r1,r2")
    rate(study.rate_as("r1"), {"label": "cat"})
    rate(study.rate_as("r2"), {"label": "cat"}, flags=[flag], note="Cut off.")
    assert (reasons(study), labels_of(study)) == ([[flag]], [OPEN])
    study.configure(text_settings(route=sorted({"disagreement", "unsure", "bad_item", "escalate"} - {flag})))
    assert (reasons(study), labels_of(study)) == ([], [("cat", "unanimous")])


def test_with_disagreement_switched_off_a_tied_vote_is_drawn_and_marked(tmp_path):
    study = judged_study(tmp_path, text_settings(route=[]), {"label": "cat"}, {"label": "dog"})
    (row,) = study.rows("labels")
    assert (row["status"], row["rule"], reasons(study)) == ("merged", "draw", [])
    assert row["value"] in ("cat", "dog")
    assert list(study.rows("labels")) == [row]


def test_with_skips_switched_off_a_unit_that_everyone_skipped_is_excluded(tmp_path):
    study = make_study(tmp_path, text_settings(route=[]), text_items(1), "r1,r2")
    for packet in map(study.rate_as, study.team):
        packet.skip(next(packet.tasks()))
    (row,) = study.rows("labels")
    assert (row["status"], row["reason"], reasons(study)) == ("excluded", "No rater answered it.", [])


def test_a_bad_item_is_a_case_before_the_other_rater_has_answered(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(1), "r1,r2")
    rate(study.rate_as("r1"), {}, flags=["bad_item"], note="Empty.")
    (case,) = study.cases()
    study.rule(case, by="expert-1", outcome="excluded", reason="It is empty.")
    assert study.assign().withdrawn == {"r2": 1}
    assert labels_of(study) == [(None, "excluded")]


@pytest.mark.parametrize(
    ("question", "rule", "routed", "passed"),
    [
        (LABEL, {"values": ["bird"]}, "bird", "cat"),
        (SCORE, {"at_least": 4}, 4, 3),
        (SCORE, {"at_most": 1}, 1, 2),
        (TAGS, {"values": ["bird"]}, ["bird", "cat"], ["cat"]),
    ],
)
def test_the_plan_routes_on_an_agreed_answer(tmp_path, question, rule, routed, passed):
    name = question["name"]
    settings = text_settings(question, route_when=[{"question": name, **rule}])
    study = make_study(tmp_path, settings, text_items(2), "r1,r2")
    for rater in study.team:
        rate(study.rate_as(rater), lambda task: {name: routed if task.fields["text"] == "Text 1" else passed})
    (case,) = study.cases()
    assert (case.item, case.reasons) == ("q1", ["answer"])
    study.rule(case, {name: routed}, by="expert-1")
    assert labels_of(study) == [(routed, "adjudicated"), (passed, "unanimous")]


def test_the_plan_routes_on_metadata(tmp_path):
    items = [item | {"risk": risk} for item, risk in zip(text_items(2), ("severe", "mild"), strict=True)]
    study = make_study(tmp_path, text_settings(route_when=[{"metadata": "risk", "values": ["severe"]}]), items, "r1,r2")
    for rater in study.team:
        rate(study.rate_as(rater), {"label": "cat"})
    (case,) = study.cases()
    assert (case.item, case.reasons) == ("q1", ["metadata"])
    study.rule(case, {"label": "dog"}, by="expert-1")
    assert labels_of(study) == [("dog", "adjudicated"), ("cat", "unanimous")]


def test_an_output_in_several_pairs_has_one_label_and_is_put_to_the_expert_once(tmp_path):
    items = output_items(1, ("model-x", "model-y", "model-z"))
    study = make_study(tmp_path, output_settings(BETTER, CORRECT), items, "r1,r2")
    for rater, on_x in (("r1", "yes"), ("r2", "no")):
        packet = study.rate_as(rater)
        for task in packet.tasks():
            correct = {slot: on_x if text.endswith("x") else "yes" for slot, text in task.outputs.items()}
            packet.submit(task, {"better": "tie", "correct": correct})
    (case,) = study.cases()
    study.rule(case, {"correct": {slot_of(case, "model-x"): "no"}}, by="expert-1")
    assert {row["system"]: (row["value"], row["votes"]) for row in study.rows("labels") if row["system"]} == {
        "model-x": ("no", ["no", "yes"]),
        "model-y": ("yes", ["yes", "yes"]),
        "model-z": ("yes", ["yes", "yes"]),
    }
    assert study.cases() == []
