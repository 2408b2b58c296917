"""What an expert is shown, and what a ruling does."""

import pytest
from studies import (
    LABEL,
    SCORE,
    judged_study,
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_settings,
)

from annotator import AnswerError, InputError
from annotator.model.values import Cell

AGREED = (3, "unanimous")


@pytest.fixture
def study(tmp_path):
    answers = {"label": "cat", "score": 3}, {"label": "dog", "score": 3}
    return judged_study(tmp_path, text_settings(LABEL, SCORE), *answers)


@pytest.fixture
def case(study):
    return study.cases()[0]


def revise(study, rater, answers, **options):
    packet = study.rate_as(rater)
    packet.submit(next(packet.tasks(include_done=True)), answers, **options)


def test_a_brief_holds_the_disputed_the_agreed_and_the_votes(case):
    assert (case.brief.disputed, case.brief.settled) == ((Cell("label"),), {Cell("score"): 3})
    assert sorted(vote.values[Cell("label")] for vote in case.brief.votes) == ["cat", "dog"]


def test_the_expert_may_give_an_answer_that_no_rater_gave(study, case):
    assert study.rule(case, {"label": "bird", "score": 3}, by="expert-1", reason="It has wings.") is False
    assert (labels_of(study), study.cases()) == ([("bird", "adjudicated"), AGREED], [])
    row = next(study.rows("labels"))
    assert (row["expert"], row["reason"], row["expert_had_rated"]) == ("expert-1", "It has wings.", False)


def test_the_expert_may_overrule_an_agreed_answer(study, case):
    study.rule(case, {"label": "cat", "score": 5}, by="expert-1")
    assert labels_of(study) == [("cat", "adjudicated"), (5, "adjudicated")]


def test_ambiguous_keeps_the_votes_and_the_agreed_labels(study, case):
    study.rule(case, by="expert-1", outcome="ambiguous", reason="Both are in it.")
    assert labels_of(study) == [(None, "ambiguous"), AGREED]
    assert next(study.rows("labels"))["votes"] == ["cat", "dog"]


def test_excluded_takes_the_whole_unit_out(study, case):
    study.rule(case, by="expert-1", outcome="excluded", reason="A duplicate.")
    assert labels_of(study) == [(None, "excluded")] * 2


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        ({"score": 3}, {}, "'label' is disputed and has no answer"),
        ({"label": "cow"}, {}, "'cow' is not an option"),
        ({}, {"outcome": "excluded"}, "give a reason"),
        ({"label": "cat"}, {"outcome": "excluded", "reason": "Why"}, "takes no answers"),
        ({"label": "cat"}, {"outcome": "ambiguous", "reason": "Why"}, "Every disputed question has an answer"),
    ],
)
def test_a_ruling_that_does_not_fit_is_refused(study, case, answers, options, message):
    with pytest.raises(AnswerError, match=message):
        study.rule(case, answers, by="expert-1", **options)
    assert study.cases() == [case]


def test_undo_steps_back_through_the_rulings(study, case):
    study.rule(case, {"label": "cat"}, by="expert-1")
    study.rule(case, {"label": "dog"}, by="expert-1")
    assert study.undo_ruling() == case.id
    assert labels_of(study)[0] == ("cat", "adjudicated")
    study.undo_ruling(case)
    assert study.cases() == [case]
    with pytest.raises(InputError, match="no ruling to undo"):
        study.undo_ruling()


def test_a_changed_answer_reopens_the_case(study, case):
    study.rule(case, {"label": "cat"}, by="expert-1")
    revise(study, "r1", {"label": "bird", "score": 3})
    (reopened,) = study.cases()
    assert "changed" in reopened.reasons
    assert labels_of(study) == [(None, "unresolved"), AGREED]
    study.rule(reopened, {"label": "bird"}, by="expert-1")
    assert (labels_of(study)[0], study.cases()) == (("bird", "adjudicated"), [])


def test_a_ruling_on_a_stale_view_does_not_close_the_case(study, case):
    revise(study, "r1", {"label": "bird", "score": 3})
    study.rule(case, {"label": "cat"}, by="expert-1")
    assert "changed" in study.cases()[0].reasons


def test_a_new_note_alone_reopens_nothing(study, case):
    study.rule(case, {"label": "cat"}, by="expert-1")
    revise(study, "r1", {"label": "cat", "score": 3}, note="Whiskers.")
    assert study.cases() == []


def test_an_expert_who_rated_the_unit_is_told_and_that_is_recorded(study, case):
    assert (study.review(case, by="R1"), study.review(case, by="expert-1")) == (True, False)
    assert study.rule(case, {"label": "cat"}, by="r1") is True
    assert next(study.rows("labels"))["expert_had_rated"] is True


def test_a_brief_is_blind_and_in_the_experts_own_slots(tmp_path):
    items = [item | {"id": f"secret-{item['id']}", "topic": "hidden-topic"} for item in output_items(12)]
    study = make_study(tmp_path, output_settings(), items, ["rater-one", "rater-two"])
    packet = study.rate_as("rater-one")
    for task in packet.tasks():
        slot = slot_of(task, "model-x")
        packet.submit(task, {"better": slot}, note=f"{slot} reads like Model-X")
    rate(study.rate_as("rater-two"), {"better": "tie"})

    hinted = set()
    for case in study.cases():
        shown = repr(case.brief).lower()
        assert [word for word in ("secret-", "hidden-topic", "model-", "rater-") if word in shown] == []
        ours = slot_of(case, "model-x")
        (vote,) = (vote for vote in case.brief.votes if vote.note)
        assert (vote.values, vote.note[1:]) == ({Cell("better"): ours}, f" reads like [{ours}]")
        assert (f"their {vote.note[0]} is your {ours}" in vote.hint) == (vote.note[0] != ours)
        hinted.add(bool(vote.hint))
        study.rule(case, {"better": ours}, by="expert-1")
    assert hinted == {True, False}
    assert labels_of(study) == [("model-x", "adjudicated")] * 12
