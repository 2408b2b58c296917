"""Packets coming back: in any order, more than once, diverged, or not as they were sent."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from studies import add_items, labels_of, make_study, rate, text_items, text_settings

from annotator import Packet, Study


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, text_settings(), text_items(4), "r1,r2")


@pytest.fixture
def sent(study, tmp_path):
    return study.packets(tmp_path / "out")


def judge(path, label, *positions):
    with Packet.open(path) as packet:
        tasks = list(packet.tasks(include_done=True))
        for position in positions or range(len(tasks)):
            packet.submit(tasks[position], {"label": label})
    return path


def edit(path, sql):
    with closing(sqlite3.connect(path)) as file:
        file.executescript(sql)


def test_revisions_are_counted_apart_from_new_judgments(study, sent):
    judge(sent[0], "cat")
    collected = study.collect(judge(sent[0], "dog", 0))
    assert (collected.new, collected.revised) == (5, 1)
    assert str(collected).endswith(": 4 new judgments and 1 revision from r1.")
    assert study.record.entries()[0].text.startswith("Collected 4 new judgments and 1 revision from r1.")
    assert str(study.collect(judge(sent[0], "dog", 1, 2))).endswith(": 2 revisions from r1.")


def test_a_folder_is_collected_and_a_second_time_changes_nothing(study, sent):
    returned = [judge(path, "cat").read_bytes() for path in sent]
    assert study.collect(sent[0].parent).new == 8
    before = study.path.read_bytes()
    assert study.collect(*reversed(sent), sent[0]).new == 0
    assert study.path.read_bytes() == before
    assert [path.read_bytes() for path in sent] == returned
    assert labels_of(study) == [("cat", "unanimous")] * 4


def test_a_partly_done_packet_goes_in_and_the_rest_later(study, sent):
    assert study.collect(judge(sent[0], "cat", 0)).new == 1
    assert study.collect(judge(sent[0], "cat")).new == 3


def test_an_older_copy_does_not_undo_a_revision(study, sent, tmp_path):
    older = shutil.copy(judge(sent[0], "cat", 0), tmp_path / "older.packet")
    study.collect(judge(sent[0], "dog", 0), older)
    assert list(study.judgments()["value"]) == ["dog"]


def test_diverged_copies_merge_alike_in_either_order_whatever_the_clocks_said(study, sent, tmp_path):
    home = sent[0]
    office = shutil.copy(sent[0], tmp_path / "office.packet")
    judge(home, "cat", 0, 1)
    judge(office, "dog", 1, 2)
    edit(office, "UPDATE judgments SET created = '1999-01-01T00:00:00+00:00'")
    twin = Study.open(shutil.copy(study.path, tmp_path / "twin.study"))

    collected = study.collect(home, office)
    twin.collect(office, home)
    assert [receipt.conflicts for receipt in collected.receipts] == [0, 1]
    assert "another copy" in str(collected)
    assert (len(study.judgments()), len(study.judgments(history=True))) == (3, 4)
    assert list(study.rows("judgments", history=True)) == list(twin.rows("judgments", history=True))


def test_an_answer_in_one_copy_beats_a_skip_in_another(study, sent, tmp_path):
    with Packet.open(shutil.copy(sent[0], tmp_path / "copy.packet")) as copy:
        copy.skip(next(copy.tasks()))
    study.collect(judge(sent[0], "cat", 0), copy.path)
    assert list(study.judgments()["value"]) == ["cat"]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("UPDATE meta SET value = '\"other\"' WHERE key = 'study'", "another study"),
        ("UPDATE meta SET value = '\"nobody\"' WHERE key = 'rater'", "rater is not known"),
        ("INSERT INTO tasks (id, fields, slots) VALUES ('made-up', 1, '[]')", "never offered to r1"),
        ('UPDATE judgments SET answers = \'{"label":"cow"}\' WHERE rowid = 3', "'cow' is not an option"),
        ("UPDATE judgments SET answers = '{}' WHERE rowid = 3", "has no answer"),
        ("UPDATE judgments SET answers = '[1]'", "never offered"),
        ("UPDATE judgments SET answers = '{'", "damaged"),
        ("UPDATE judgments SET flags = 'odd'", "damaged"),
        ("UPDATE judgments SET revision = 9", "does not exist"),
        ("UPDATE judgments SET guideline = 9", "guideline version"),
        ("UPDATE judgments SET task = 'made-up' WHERE rowid = 1", "has no task"),
        ('UPDATE contents SET body = \'{"text":"Other"}\' WHERE id = 2', "other than what was sent"),
        ("DROP TABLE judgments", "damaged"),
        ("PRAGMA user_version = 99", "newer Annotator"),
        ("PRAGMA application_id = 1", "not an Annotator packet"),
    ],
)
def test_a_bad_packet_is_refused_whole_and_by_name_while_the_others_go_in(study, sent, sql, message):
    edit(judge(sent[0], "cat"), sql)
    (refused,) = study.collect(sent[0], judge(sent[1], "dog")).refused
    assert str(sent[0]) in refused.refusal
    assert message in refused.refusal
    assert list(study.judgments()["rater"]) == ["r2"] * 4


def test_a_judgment_altered_after_it_was_collected_is_refused(study, sent):
    study.collect(judge(sent[0], "cat"))
    edit(sent[0], 'UPDATE judgments SET answers = \'{"label":"dog"}\'')
    assert "altered" in str(study.collect(sent[0]))
    assert set(study.judgments()["value"]) == {"cat"}


def test_missing_files_empty_folders_and_studies_are_named(study, tmp_path):
    (tmp_path / "empty").mkdir()
    collected = study.collect(tmp_path / "gone.packet", tmp_path / "empty", study.path)
    for receipt, words in zip(collected.refused, ("does not exist", "holds no .packet", "is a study"), strict=True):
        assert words in receipt.refusal


def test_a_fresh_packet_carries_earlier_work_and_new_tasks(study, sent):
    study.collect(judge(sent[0], "cat", 0, 1))
    add_items(study, text_items(1, start=5))
    study.assign()
    with Packet.open(study.packet("r1", sent[0])) as fresh:
        assert (fresh.progress().done, fresh.progress().left) == (2, 3)
        rate(fresh, {"label": "dog"})
    collected = study.collect(judge(sent[0], "bird", 0))
    assert (collected.new, collected.receipts[0].conflicts) == (4, 0)
    assert sorted(study.judgments()["value"]) == ["bird", "cat", "dog", "dog", "dog"]


def test_a_leavers_late_packet_is_taken_and_frees_the_stand_in(study, sent):
    study.assign("r1,r3")
    assert study.collect(judge(sent[1], "cat")).new == 4
    assert study.assign().withdrawn == {"r3": 4}


def test_a_judgment_keeps_the_guideline_version_that_its_packet_held(study, sent):
    study.configure(text_settings(), guideline="Kittens are cats.")
    study.collect(judge(sent[0], "cat"), judge(study.packet("r2", sent[1]), "cat"))
    assert {(row["rater"], row["guideline_version"]) for row in study.rows("judgments")} == {("r1", 1), ("r2", 2)}
