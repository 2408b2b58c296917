"""Tie-breaks, partial overlap, merging by Dawid-Skene, and the order of cases."""

import random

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

from annotator import InputError

TEAM = ["r1", "r2", "r3", "r4", "r5", "r6"]


def answer_in_turn(study, answers, name="label"):
    """Whoever has a task gives the next of the answers, until nothing more is due. Gives the tasks of each wave."""
    waves = []
    answers = iter(answers)
    while wave := [(rater, task) for rater in study.team for task in study.rate_as(rater).tasks()]:
        for rater, task in wave:
            study.rate_as(rater).submit(task, {name: next(answers)})
        waves.append(len(wave))
        study.assign()
    return waves


@pytest.mark.parametrize(
    ("plan", "answers", "waves", "label"),
    [
        ({}, "cat cat", [2], ("cat", "unanimous")),
        ({}, "cat dog dog", [2, 1], ("dog", "merged")),
        ({}, "cat dog bird", [2, 1], (None, "unresolved")),
        ({"lead_by": 2}, "cat dog dog dog", [2, 2], ("dog", "merged")),
        ({"lead_by": 2}, "cat dog dog cat", [2, 2], (None, "unresolved")),
        ({"lead_by": 2}, "cat dog dog bird dog", [2, 2, 1], ("dog", "merged")),
        ({"lead_by": 2, "max_raters": 6}, "cat dog dog cat cat cat", [2, 2, 2], ("cat", "merged")),
    ],
)
def test_extra_raters_are_called_until_an_answer_leads_and_then_the_expert(tmp_path, plan, answers, waves, label):
    study = make_study(tmp_path, text_settings(on_disagreement="extra_rater", **plan), text_items(1), TEAM)
    assert answer_in_turn(study, answers.split()) == waves
    assert labels_of(study) == [label]
    assert len(study.cases()) == (label[0] is None)
    assert study.measure()[0].judgments == 2
    assert sorted(study.judgments()["purpose"]) == ["planned"] * 2 + ["tie_break"] * (sum(waves) - 2)


def test_a_tie_is_pending_until_it_is_broken_and_goes_to_the_expert_when_no_one_is_free(tmp_path):
    study = judged_study(tmp_path, text_settings(on_disagreement="extra_rater"), {"label": "cat"}, {"label": "dog"})
    assert labels_of(study) == [(None, "unresolved")]
    assert study.assign(["r1", "r2", "r3"]).given["r3"] == 1
    assert labels_of(study) == [(None, "pending")]
    assert not study.cases()


def test_a_tie_break_within_the_tolerance_merges_the_answers_that_agree(tmp_path):
    settings = text_settings(SCORE | {"tolerance": 1}, on_disagreement="extra_rater")
    study = make_study(tmp_path, settings, text_items(1), TEAM)
    answer_in_turn(study, [1, 5, 4], "score")
    assert labels_of(study) == [(4.5, "merged")]


def test_an_output_in_several_pairs_gets_one_new_voter(tmp_path):
    settings = output_settings(CORRECT, on_disagreement="extra_rater")
    study = make_study(tmp_path, settings, output_items(1, ("model-x", "model-y", "model-z")), ["r1", "r2"])

    def answers(rater):
        return lambda task: {
            "correct": {s: "no" if rater == "r2" and t.endswith("x") else "yes" for s, t in task.outputs.items()}
        }

    for rater in ("r1", "r2"):
        rate(study.rate_as(rater), answers(rater))
    assert study.assign(["r1", "r2", "r3"]).given == {"r1": 0, "r2": 0, "r3": 1}
    rate(study.rate_as("r3"), answers("r3"))
    assert sorted(labels_of(study)) == [("yes", "merged"), ("yes", "unanimous"), ("yes", "unanimous")]


def test_a_share_gets_the_full_overlap_and_a_larger_share_keeps_it(tmp_path):
    study = make_study(tmp_path, text_settings(overlap_share=0.25), text_items(200), TEAM[:3])
    for rater in study.team:
        rate(study.rate_as(rater), {"label": "cat"})
    twice = study.measure()[0].units
    assert 30 < twice < 70
    assert study.status().labels == {"unanimous": twice, "single": 200 - twice}
    study.configure(text_settings(overlap_share=0.5))
    assigned = study.assign()
    assert 30 < sum(assigned.given.values()) < 70
    assert not assigned.withdrawn


@pytest.mark.parametrize(
    ("question", "answers", "value"),
    [
        (SCORE | {"merge": "worst"}, [1, 1, 3], 3),
        (SCORE | {"merge": "votes"}, [1, 1, 4], 1),
        (SCORE | {"merge": "median"}, [1, 2, 5], 2),
        (LABEL | {"merge": "worst"}, ["cat", "cat", "dog"], "dog"),
    ],
)
def test_each_question_merges_by_its_own_rule(tmp_path, question, answers, value):
    settings = text_settings(question, on_disagreement="merge")
    (row,) = judged_study(tmp_path, settings, *({question["name"]: one} for one in answers)).rows("labels")
    assert (row["value"], row["rule"]) == (value, question["merge"])


def test_a_rule_that_does_not_fit_the_answers_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"cannot merge by 'mean'.*dawid-skene"):
        make_study(tmp_path, text_settings(LABEL | {"merge": "mean"}))


def noisy_study(folder, question, **plan):
    """Two careful raters and two who answer at random judge every item. Item n is truly option n mod 3."""
    study = make_study(folder, text_settings(question, overlap=4, **plan), text_items(90), TEAM[:4])
    chance = random.Random(5)
    for rater in study.team:
        packet = study.rate_as(rater)
        with study.together():
            for task in packet.tasks():
                right = LABEL["options"][int(task.fields["text"].split()[1]) % 3]
                packet.submit(task, {"label": right if rater in ("r1", "r2") else chance.choice(LABEL["options"])})
    return study


def test_dawid_skene_follows_the_careful_raters_where_votes_tie(tmp_path):
    study = noisy_study(tmp_path, LABEL | {"merge": "dawid-skene"}, on_disagreement="merge")
    truth = [LABEL["options"][n % 3] for n in range(1, 91)]
    assert [value for value, _ in labels_of(study)] == truth
    study.panel.set_aside("r1", reason="A trial.")
    study.panel.take_back("r1")
    assert [value for value, _ in labels_of(study)] == truth
    study.configure(text_settings(LABEL, overlap=4, on_disagreement="merge"))
    assert study.cases()


def test_dawid_skene_does_not_favour_the_system_whose_name_comes_first(tmp_path):
    settings = output_settings(BETTER | {"merge": "dawid-skene"}, on_disagreement="merge", overlap=3)
    study = make_study(tmp_path, settings, output_items(20), TEAM[:3])
    for rater in study.team:
        for task in (packet := study.rate_as(rater)).tasks():
            upset = task.fields["prompt"] == "Prompt 1" and rater != "r1"
            packet.submit(task, {"better": slot_of(task, "model-y" if upset else "model-x")})
    assert labels_of(study)[0] == ("model-y", "merged")


def test_cases_come_most_doubtful_first(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=4), text_items(12), TEAM[:4])
    votes = {"Text 11": "cat cat cat dog", "Text 12": "cat cat dog dog"}
    for at, rater in enumerate(study.team):
        for task in (packet := study.rate_as(rater)).tasks():
            usual = [LABEL["options"][int(task.fields["text"].split()[1]) % 2]] * 4
            packet.submit(task, {"label": (votes.get(task.fields["text"], "").split() or usual)[at]})
    first, second = study.cases()
    assert (first.item, second.item) == ("q12", "q11")
    assert first.doubt > second.doubt
