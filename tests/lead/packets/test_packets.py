"""What a packet holds, what it does not, and what a rater can do with it."""

import sqlite3
from contextlib import closing

import pytest
from studies import (
    BETTER,
    CORRECT,
    LABEL,
    SCORE,
    labels_of,
    make_study,
    output_items,
    output_settings,
    rate,
    text_items,
    text_settings,
)

from annotator import NOT_APPLICABLE, AnswerError, FileError, InputError, Packet


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, output_settings(BETTER, CORRECT), output_items(3), "r1,r2")


@pytest.fixture
def packet(study, tmp_path):
    with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as opened:
        yield opened


def test_a_packet_holds_nothing_of_the_key(tmp_path):
    comment = {"name": "comment", "type": "text"}
    rule = {"metadata": "secret-key", "values": ["secret-trigger"]}
    settings = output_settings(comment, outputs={"baseline": "secret-baseline-x"}, route_when=[rule])
    items = [
        item | {"id": f"secret-id-{item['id']}", "secret-key": "secret-value", "gold": {"comment": "secret-gold"}}
        for item in output_items(30, ("secret-baseline-x", "secret-system-y"))
    ]
    study = make_study(tmp_path, settings, items, ["r1", "secret-rater"], name="secret-file", seed=918273645546)
    rate(study.rate_as("secret-rater"), {"comment": "secret-answer"}, flags=["escalate"], note="secret-note")
    study.rule(study.cases()[0], {"comment": "secret-ruling"}, by="secret-expert", reason="secret-reason")

    data = study.packet("r1", tmp_path / "r1.packet").read_bytes()
    assert b"Answer 30 by y" in data
    for marker in (b"secret-", b"918273645546"):
        assert marker in study.path.read_bytes()
        assert marker not in data


def test_the_order_of_rows_follows_the_screen_and_not_the_systems(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(20), "r1,r2")
    with closing(sqlite3.connect(study.packet("r1", tmp_path / "r1.packet"))) as file:
        rows = file.execute("SELECT position, fields, slots FROM tasks ORDER BY rowid").fetchall()
        assert file.execute("PRAGMA freelist_count").fetchone() == (0,)
    assert rows == [(n + 1, 3 * n + 1, f"[{3 * n + 2},{3 * n + 3}]") for n in range(20)]


def test_a_packet_carries_the_form_and_the_guideline(packet):
    assert (packet.title, packet.rater, packet.guideline.text) == ("Answers", "r1", "# Guideline\n")
    assert [task.slots for task in packet.tasks()] == [("A", "B")] * 3


def test_only_the_last_answer_counts_and_the_others_are_kept(tmp_path):
    study = make_study(tmp_path, text_settings(SCORE, overlap=1), text_items(1), "r1")
    packet = study.rate_as("r1")
    (task,) = packet.tasks()
    for score in (2, 5, 3, 3):
        packet.submit(task, {"score": score})
    assert list(study.judgments()["value"]) == [3]
    assert list(study.judgments(history=True)["value"]) == [2, 5, 3]


def test_an_answer_outlives_reordered_and_recaptioned_options(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(1), "r1")
    rate(study.rate_as("r1"), {"label": "cat"})
    options = ["dog", "bird", {"value": "cat", "caption": "Feline"}]
    study.configure(text_settings(LABEL | {"options": options}, overlap=1))
    assert labels_of(study) == [("cat", "single")]


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        ({"better": "A"}, {}, "'correct' for A has no answer"),
        ({"better": "model-x"}, {}, "neither one of the two outputs"),
        ({"beter": "A"}, {}, "Did you mean 'better'"),
        ({"correct": "yes"}, {}, "Key its answers by 'A', 'B'"),
        ({"correct": {"C": "yes"}}, {}, "Key its answers by 'A', 'B'"),
        ({}, {"flags": ["bad_item"]}, "needs a reason"),
        ({}, {"flags": ["unsure"]}, "has no answer"),
        ({}, {"flags": ["odd"]}, "not a flag"),
        ({}, {"flags": ["bad_item"], "note": "Cut off.", "seconds": -1}, "no length of time"),
    ],
)
def test_an_answer_that_was_not_offered_is_refused(packet, answers, options, message):
    with pytest.raises(AnswerError, match=message):
        packet.submit(next(packet.tasks()), answers, **options)
    assert packet.progress().done == 0


def test_judgments_and_skips_are_there_after_reopening(packet):
    first, second, third = packet.tasks()
    answers = {"better": NOT_APPLICABLE, "correct": {"A": "no", "B": "yes"}}
    packet.submit(first, answers, flags=["unsure"], note="Close.", seconds=4.5)
    packet.skip(second)
    with Packet.open(packet.path) as again:
        judgment = again.judgment(first)
        assert (judgment.answers, judgment.flags, judgment.seconds) == (answers, ("unsure",), 4.5)
        assert [task.id for task in again.tasks()] == [third.id]
        assert (again.progress().done, again.progress().skipped) == (1, 1)


def test_rate_as_reaches_no_other_raters_task(study):
    with pytest.raises(InputError, match="no task"):
        study.rate_as("r1").skip(next(study.rate_as("r2").tasks()))


def test_a_packet_with_uncollected_work_is_not_written_over(study, packet):
    packet.skip(next(packet.tasks()))
    before = packet.path.read_bytes()
    with pytest.raises(FileError, match="Collect it first"):
        study.packet("r1", packet.path)
    assert packet.path.read_bytes() == before


def test_a_packet_is_not_written_over_the_study(study):
    with pytest.raises(FileError, match="not a packet"):
        study.packet("r1", study.path)


def test_any_raters_name_gives_a_file_inside_the_folder(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(4), ["../r1", "r/1", "r:1", "con"])
    written = study.packets(tmp_path / "out")
    assert {*written, tmp_path / "out" / "How to start.txt"} == set((tmp_path / "out").iterdir())
    assert len(set(written)) == 4
