"""Two people who used one named rater's packet."""

import shutil

import pytest
from click.testing import CliRunner
from studies import make_study, rate, text_items, text_settings

from annotator import InputError, Packet, Study
from annotator.cli import main


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, text_settings(), text_items(4), "r1,r2")


def judge(path, label, *positions):
    with Packet.open(path) as packet:
        tasks = list(packet.tasks(include_done=True))
        for position in positions:
            packet.submit(tasks[position], {"label": label})
    return path


def answers(study):
    return sorted((row["rater"], row["value"]) for row in study.rows("judgments"))


@pytest.fixture
def copies(study, tmp_path):
    first = study.packet("r1", tmp_path / "r1.packet")
    second = shutil.copy(first, tmp_path / "other.packet")
    return judge(first, "cat", 0, 1), judge(second, "dog", 0, 1)


def test_both_people_count_after_a_split_and_so_does_their_later_work(study, copies):
    assert "annotator split" in str(study.collect(*copies))
    assert [(shared.rater, shared.copy.number) for shared in study.seats.undecided()] == [("r1", 2)]
    result = CliRunner().invoke(main, ["split", str(study.path), "r1", "--name", "r9"])
    assert "now r9" in result.stdout
    assert answers(study) == [("r1", "cat")] * 2 + [("r9", "dog")] * 2
    study.collect(judge(copies[1], "dog", 2), judge(copies[0], "cat", 2))
    assert answers(study) == [("r1", "cat")] * 3 + [("r9", "dog")] * 3
    assert (study.seats.undecided(), study.seats.all(), study.team) == ([], [], ["r1", "r2"])


def test_the_second_person_can_be_a_rater_who_opened_the_wrong_packet(study, copies, tmp_path):
    study.collect(*copies)
    assert study.seats.split("r1", name="R2") == "r2"
    with Packet.open(study.packet("r2", tmp_path / "r2.packet")) as packet:
        assert (packet.progress().done, packet.progress().left) == (2, 2)
        rate(packet, {"label": "dog"})
    study.collect(packet.path)
    assert sorted(row["item"] for row in study.rows("judgments") if row["rater"] == "r2") == ["q1", "q2", "q3", "q4"]


def test_a_file_that_was_passed_on_half_done_is_split_where_it_branched(study, tmp_path):
    first = judge(study.packet("r1", tmp_path / "r1.packet"), "cat", 0)
    second = judge(shutil.copy(first, tmp_path / "other.packet"), "dog", 1, 2)
    study.collect(judge(first, "cat", 1), second)
    study.collect(judge(second, "dog", 3), judge(first, "cat", 2))
    assert study.seats.split("r1") == "r1b"
    assert answers(study) == [("r1", "cat")] * 3 + [("r1b", "dog")] * 3


def test_copies_that_are_kept_stay_one_rater_and_are_not_asked_about_again(study, copies):
    study.collect(*copies)
    with pytest.raises(InputError, match="own rater"):
        study.seats.split("r1", name="r1")
    study.seats.keep("r1")
    assert not study.collect(judge(copies[1], "dog", 2)).receipts[0].second_copy
    assert [rater for rater, _ in answers(study)] == ["r1"] * 3


def test_one_person_who_moves_their_file_or_returns_it_often_is_one_copy(study, tmp_path):
    first = judge(study.packet("r1", tmp_path / "r1.packet"), "cat", 0)
    moved = judge(shutil.copy(first, tmp_path / "laptop.packet"), "dog", 0, 1)
    study.collect(first, Packet.open(moved).write_return(), moved, first)
    assert study.seats.undecided() == []


def test_a_second_persons_work_that_comes_through_a_co_leads_copy_is_theirs(study, copies, tmp_path):
    study.collect(*copies)
    co_lead = Study.open(shutil.copy(study.path, tmp_path / "co-lead.study"))
    study.seats.split("r1", name="r9")
    co_lead.collect(judge(copies[1], "dog", 2, 3))
    assert study.collect(co_lead.path).new == 2
    assert answers(study) == [("r1", "cat")] * 2 + [("r9", "dog")] * 4


@pytest.mark.parametrize("split_there", [False, True])
def test_two_people_are_noticed_though_a_co_lead_collected_one_of_them(study, copies, tmp_path, split_there):
    co_lead = Study.open(shutil.copy(study.path, tmp_path / "co-lead.study"))
    study.collect(copies[0])
    co_lead.collect(*(copies if split_there else copies[1:]))
    if split_there:
        co_lead.seats.split("r1")
    assert "Two people may have used" in str(study.collect(co_lead.path))
    study.seats.split("r1", name="r9")
    study.collect(judge(copies[1], "dog", 2))
    assert answers(study) == [("r1", "cat")] * 2 + [("r9", "dog")] * 3


def test_consent_comes_through_a_co_leads_copy_with_the_judgments(tmp_path):
    settings = text_settings(overlap=1) | {"intake": {"consent": "You can stop at any time."}}
    study = make_study(tmp_path, settings, text_items(1), "r1")
    co_lead = Study.open(shutil.copy(study.path, tmp_path / "co-lead.study"))
    packet = co_lead.rate_as("r1")
    packet.intake.consent()
    rate(packet, {"label": "cat"})
    assert study.collect(co_lead.path).new == 1
    assert not study.rate_as("r1").intake.needs_consent
