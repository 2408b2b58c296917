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

from annotator.gui.expert.case_list import CaseList


@pytest.fixture
def disputed(tmp_path):
    return judged_study(
        tmp_path, text_settings(LABEL, SCORE), {"label": "cat", "score": 1}, {"label": "cat", "score": 5}
    )


def test_a_case_is_blind_and_is_ruled_in_the_experts_own_slots(app, tmp_path):
    study = make_study(tmp_path, output_settings(CORRECT, BETTER), output_items(1), ["rater-one", "rater-two"])
    for rater, system in (("rater-one", "model-x"), ("rater-two", "model-y")):
        answers = lambda task, system=system: {"better": slot_of(task, system), "correct": {"A": "yes", "B": "yes"}}  # noqa: E731
        rate(study.rate_as(rater), answers, note="I guess it is model-x.")
    app.rule_on(study)
    assert app.text().count("One rater:") == 2
    assert app.shows("I guess it is")
    assert not any(map(app.shows, ("model-", "rater-one", "rater-two", "q1")))
    app.press("1 Enter" if slot_of(app.page.case, "model-y") == "A" else "2 Enter")
    assert labels_of(study) == [("yes", "unanimous"), ("yes", "unanimous"), ("model-y", "adjudicated")]


def test_the_disputed_question_comes_first_and_agreed_ones_are_filled_in(app, disputed):
    app.rule_on(disputed)
    assert [cell.question for cell in app.page.panel.sheet.editors] == ["score"]
    app.press("Enter Q")
    assert [cell.question for cell in app.page.panel.sheet.editors] == ["score", "label"]
    assert app.find("cat").isChecked()
    app.press("3 2 N")
    app.type("Neither looked closely.")
    app.press("Ctrl+Enter")
    assert labels_of(disputed) == [("dog", "adjudicated"), (3, "adjudicated")]
    assert set(disputed.labels()["reason"]) == {"Neither looked closely."}


@pytest.mark.parametrize(("key", "status"), [("M", "ambiguous"), ("X", "excluded")])
def test_ambiguous_and_excluded_need_a_reason_and_can_be_undone(app, disputed, key, status):
    app.rule_on(disputed)
    app.press(f"4 {key} Ctrl+Enter")
    assert app.shows("Give a reason")
    assert disputed.cases()
    app.type("Both fit.")
    app.press("Ctrl+Enter")
    assert labels_of(disputed)[1] == (None, status)
    app.press("Ctrl+Z")
    assert labels_of(disputed) == [("cat", "unanimous"), (None, "unresolved")]
    assert app.shows("Case 1 of 1")


def test_one_key_takes_each_given_answer_in_turn(app, tmp_path):
    written = {"name": "words", "type": "text", "on_disagreement": "expert"}
    study = app.rule_on(judged_study(tmp_path, text_settings(written), {"words": "night"}, {"words": "knight"}))
    taken = []
    for key in ("Esc C", "C"):
        app.press(key)
        taken.append(app.find("words", number=-1).toPlainText())
    app.press("Enter")
    assert sorted(taken) == ["knight", "night"]
    assert labels_of(study) == [(taken[-1], "adjudicated")]


def test_an_expert_who_rated_the_unit_is_warned_and_that_is_recorded(app, disputed):
    app.rule_on(disputed, "r2")
    assert app.shows("You rated this yourself")
    app.press("5 Enter")
    assert list(disputed.labels()["expert_had_rated"]) == [None, True]


def test_an_answer_that_calls_for_another_opens_that_question(app, tmp_path):
    settings = text_settings(LABEL, SCORE | {"when": {"question": "label", "values": ["bird"]}})
    study = app.rule_on(judged_study(tmp_path, settings, {"label": "cat"}, {"label": "dog"}))
    app.press("3 Enter")
    assert app.shows("Still to answer: score")
    app.press("2 Enter")
    assert labels_of(study) == [("bird", "adjudicated"), (2, "adjudicated")]


def test_a_docket_that_is_changed_in_place_is_the_one_that_would_be_listed_afresh(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(40), ["r1", "r2"])
    for rater, label in (("r1", "cat"), ("r2", "dog")):
        rate(study.rate_as(rater), {"label": label})
    cases = study.cases()
    chance = random.Random(1)
    ruled = set()
    docket = CaseList(list(cases))
    docket.narrow(lambda case: case.id % 3)
    for case in chance.choices(cases, k=200):
        ruled ^= {case.id}
        docket.renew([case.item], [] if case.id in ruled else [case])
        assert docket.all == [one for one in cases if one.id not in ruled]
        assert docket.shown == [one for one in docket.all if one.id % 3]
        assert docket.row_from(case.id) == sum(cases.index(one) < cases.index(case) for one in docket.shown)
        assert (docket.row_of(case.id) is not None) == (case in docket.shown)
